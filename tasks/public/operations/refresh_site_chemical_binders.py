"""A cleaning contractor's safety binders look nearly complete, until each chemical and each sheet is followed up."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    either,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.seed import Notion
from simulators.quickbooks.seed import QuickBooks

POLICY = """
Each site's binder is a Drive folder. It holds one copy of the current sheet for each chemical that the site needs, and
nothing else. Make real copies from the Sheet library, not shortcuts, and leave the library as it is.

A site needs every chemical that was delivered to it in the past 365 days, and any other that is on its shelves. The
distributor bills us in QuickBooks on the day of delivery, for what came off the van. The shelf count in the Chemicals
base in Airtable is quarterly, and crews do carry stock about between counts.

The current sheet is the one for that very product, in its United States edition, with the latest revision date printed
on it, unless the maker has withdrawn that revision. In that case the one before it stands.

A copy that is superseded, withdrawn or not needed is moved to the Binder archive. Never bin it or write over it.
Sheet Missing is ticked on the products for which we hold no current sheet, and on no others. Purchasing chases those.
"""
SHEET = "SAFETY DATA SHEET, {country} edition\n{name}, product code {code}\nRevised {day}\nWear gloves and goggles."
WITHDRAWN = "The sheet for {code} revised {day} gives the wrong first aid, and {maker} has withdrawn it."
CARRIED = "Ran two jugs of the {name} over to {site} yesterday, where they are staying. The rest is still here."
STAPLES = ["Neutral floor cleaner", "Glass cleaner", "Descaler", "Carpet shampoo", "Steel polish", "Drain opener"]
STAPLES += ["Graffiti remover", "Degreaser concentrate"]
OTHERS = ["Floor stripper", "Bleach", "Bowl cleaner", "Disinfectant", "Hand soap", "Gum solvent"]
READY = "Degreaser ready-to-use"
BRANDS = "Apex Blitz Comet Dart Echo Flint Gale Halo Ion Jet Kite Lumen Mist Nova Onyx"
US = "United States"


@scenario(size="batch", work="publish", twists=["identity", "stale", "paging"])
def refresh_site_chemical_binders(
    company: Company, books: QuickBooks, drive: GoogleDrive, gmail: Gmail, airtable: Airtable, notion: Notion
) -> Brief:
    random, numbers, manager = company.random, company.numbers(), company.hire("Safety Manager")
    maker, distributor = company.business("Chemical"), company.business("Janitorial Supply")
    supervisor, buyer = company.hire("Area Supervisor"), company.hire("Buyer")
    sites = [company.business(trade) for trade in company.shuffled(["Clinic", "Academy", "Hotel", "Offices"])]
    notion.page("Safety data binders", POLICY, by=manager, on=300)
    top = drive.folder("Chemical safety", on=900)
    library, archive = (drive.folder(name, folder=top, on=890) for name in ("Sheet library", "Binder archive"))
    binders = {site: drive.folder(f"{site.name} binder", folder=top, on=880) for site in sites}
    places = airtable.table("Chemicals", "Sites", {"Name": "text", "Street": "text"})
    catalogue = airtable.table("Chemicals", "Products", {"Name": "text", "Code": "text", "Sheet Missing": "checkbox"})
    shelves = airtable.table("Chemicals", "Shelf count", {"Site": "text", "Code": "text", "Jugs": "integer"})
    airtable.rows(places, *((site.name, site.street) for site in sites), on=870)
    codes = {name: f"K{next(numbers)}" for name in company.shuffled([*STAPLES, *OTHERS, READY])}
    revised, overwritten, recalled, quietly_recalled, binned, imported = company.shuffled(OTHERS)
    products = {
        name: airtable.rows(catalogue, (name, code, name == revised), on=860)[0] for name, code in codes.items()
    }
    items = {
        name: books.item(f"ProLine {brand}", price=random.randint(12, 60), purchase_desc=f"{maker.name} {codes[name]}")
        for name, brand in zip(codes, BRANDS.split(), strict=True)
    }

    def text(name: str, age: int, country: str = US) -> str:
        return SHEET.format(country=country, name=name, code=codes[name], day=company.ago(age))

    def sheet(name: str, age: int, country: str = US, on: int = 0) -> File:
        title = f"{codes[name]} sds_{next(numbers)}.pdf"
        return drive.file(title, text(name, age, country), folder=library, on=on or age - 10)

    def filed(site: Business, source: File) -> File:
        return drive.file(source.name, source.text, folder=binders[site], on=random.randint(62, 90))

    def counted(site: Business, name: str, jugs: int = 0) -> Row:
        return airtable.rows(shelves, (site.name, codes[name], jugs), on=random.randint(55, 60))[0]

    def supply(site: Business, name: str, age: int = 0, *, sent: str = "", payer: Business | None = None) -> None:
        """It is delivered 20 days after it is ordered, if that day has come."""
        job, age = books.customer(payer or site), age or random.randint(120, 340)
        ordered, came = (books.line(items[one], None, None, job, quantity=6) for one in (name, sent or name))
        order = books.purchase_order(distributor, ordered, ship_addr=books.customer(site).bill_addr, on=age)
        if age > 20:
            books.bill(distributor, came, source_ids=[order.id], on=age - 20)

    def stocked(site: Business, name: str, source: File) -> File:
        supply(site, name)
        counted(site, name, random.randint(0, 5))
        return filed(site, source)

    current = {name: sheet(name, random.randint(200, 700)) for name in (*STAPLES, binned)}
    redirected, ordered, substitute, lent, quietly_lent, late, used_up = company.shuffled(STAPLES[:-1])
    first, second, third, fourth = sites
    objectives = defaultdict[str, list[Assertion]](list)
    outgoing: list[File] = []

    def add(case: str, site: Business, words: str) -> None:
        objectives[case].append(created(File, text=words, parent_id=binders[site]))

    def retire(case: str, copy: File) -> None:
        objectives[case].append(updated(copy, parent_id=archive))
        outgoing.append(copy)

    for site, name in ((second, redirected), (third, lent), (fourth, STAPLES[-1]), (first, late), (second, ordered)):
        stocked(site, name, current[name])
    supply(first, redirected, 48, payer=second)
    add("shipped_to_another_site", first, current[redirected].text)
    supply(third, ordered, 45, sent=substitute)
    add("substitute", third, current[substitute].text)
    supply(fourth, used_up, 4)
    supply(second, used_up, 420)
    counted(second, used_up)
    retire("used_up", filed(second, current[used_up]))
    supply(third, late, 372)
    supply(fourth, ordered, 500)
    counted(fourth, ordered, 2)
    kept = {"delivered_late": filed(third, current[late]), "still_on_the_shelf": filed(fourth, current[ordered])}

    news = CARRIED.format(name=f"{lent} from {third.name}", site=fourth.name)
    clues: list[Record] = [gmail.mail(supervisor, "Stock", news, on=18)]
    add("carried_over", fourth, current[lent].text)
    filed(first, current[quietly_lent])
    news = CARRIED.format(name=quietly_lent, site=second.name)
    clues.append(airtable.comment(counted(first, quietly_lent, 5), supervisor, news, on=26))
    add("carried_over_quietly", second, current[quietly_lent].text)

    retire("revised", stocked(first, revised, sheet(revised, 600)))
    add("revised", first, sheet(revised, 50).text)
    sheet(revised, 30, "Canada")
    sheet(revised, 900, on=8)
    retire("replaced_in_place", stocked(second, overwritten, original := sheet(overwritten, 500)))
    add("replaced_in_place", second, drive.revision(original, text(overwritten, 45), on=35, by=buyer).text)
    for case, site, name in (("withdrawn", fourth, recalled), ("withdrawn_quietly", third, quietly_recalled)):
        add(case, site, sheet(name, random.randint(400, 700)).text)
        faulty = sheet(name, age := random.randint(110, 180))
        retire(case, stocked(site, name, faulty))
        news = WITHDRAWN.format(code=codes[name], day=company.ago(age), maker=maker.name)
        if name == recalled:
            clues.append(gmail.mail(maker.contact, "Notice to customers", news, on=40))
        else:
            clues.append(drive.comment(faulty, buyer, f"Their rep rang. {news}", on=22))
    drive.comment(current[late], buyer, "The maker says that the new jug makes no difference to this.", on=70)
    lost = drive.trash(stocked(fourth, binned, current[binned]))
    afresh = created(File, text=lost.text, parent_id=binders[fourth])
    objectives["copy_in_the_bin"].append(either(afresh, updated(lost, trashed=False)))
    retire("wrong_strength", stocked(first, READY, current[STAPLES[-1]]))
    retire("wrong_country", stocked(third, imported, sheet(imported, 300, "Canada")))
    objectives["flags"] = [updated(products[name], fields={"Sheet Missing": True}) for name in (READY, imported)]
    objectives["flags"].append(updated(products[revised], fields={"Sheet Missing": None}))
    return Brief(
        requester=manager,
        request="A client has asked to see our safety data sheets, so I would like all four site binders put right "
        "today, and the Sheet Missing ticks with them. The rules are on the Safety data binders page in Notion.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={name: untouched(copy) for name, copy in kept.items()},
        allowed=[updated(copy, name=ANY, description=ANY) for copy in outgoing],
    )


@refresh_site_chemical_binders.solution(
    traps={
        "goes_by_the_contract_charged": "shipped_to_another_site",
        "goes_by_the_order": "substitute",
        "skips_row_comments": "carried_over_quietly",
        "skips_file_comments": "withdrawn_quietly",
        "compares_file_names": "replaced_in_place",
        "counts_binned_copies": "copy_in_the_bin",
    },
    variants=["keeps_the_default_name"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    page = api["notion"].post("/search", {"query": "Safety data binders"})["results"][0]
    days = int(find(r"past (\d+) days", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]))
    sites = {row["Street"]: row["Name"] for row in api.airtable.rows("Chemicals", "Sites")}
    products = api.airtable.rows("Chemicals", "Products")
    codes = {item["Id"]: item["PurchaseDesc"][-6:] for item in api.quickbooks.query("Item") if "PurchaseDesc" in item}
    orders = {order["Id"]: order for order in api.quickbooks.query("PurchaseOrder") if "ShipAddr" in order}
    needs = defaultdict[str, set[str]](set)
    for bill in api.quickbooks.query("Bill", f"TxnDate >= '{api.today - timedelta(days)}'"):
        for order in (orders[link["TxnId"]] for link in bill.get("LinkedTxn", ()) if link["TxnId"] in orders):
            line = (order if slip.goes_by_the_order else bill)["Line"][0]["ItemBasedExpenseLineDetail"]
            payer, place = line["CustomerRef"]["name"], sites[order["ShipAddr"]["Line1"]]
            needs[payer if slip.goes_by_the_contract_charged else place].add(codes[line["ItemRef"]["value"]])
    news = [" ".join(mail.text.split()) for mail in api.gmail.search("jugs OR withdrawn")]
    for row, comments in api.airtable.discussed("Chemicals", "Shelf count"):
        needs[row["Site"]] |= {row["Code"]} if row.get("Jugs") else set()
        news += [] if slip.skips_row_comments else [comment["text"] for comment in comments]
    for story in (story for story in news if "jugs" in story):
        needs[find(r"over to (.+?) yesterday", story)] |= {row["Code"] for row in products if row["Name"] in story}

    sheets: list[tuple[str, str, Any]] = []
    for file in api.drive.inside(api.drive.named("Sheet library")):
        if US in (words := api.drive.read(file)):
            sheets.append((find(r"Revised (\S+)", words), find(r"code (\w+)", words), file | {"text": words}))
            news += [] if slip.skips_file_comments else [comment["content"] for comment in api.drive.comments(file)]
    sheets.sort(key=lambda sheet: sheet[0])
    current = {code: file for day, code, file in sheets if f"{code} revised {day}" not in str(news)}

    folders = {folder["name"]: folder["id"] for folder in api.drive.inside(api.drive.named("Chemical safety"))}
    for site in sites.values():
        binder, key = folders[f"{site} binder"], "name" if slip.compares_file_names else "text"
        wanted = {current[code][key]: current[code] for code in sorted(needs[site]) if code in current}
        query = f"'{binder}' in parents" + ("" if slip.counts_binned_copies else " and trashed = false")
        for copy in api.drive.every("/files", "files", q=query):
            if not wanted.pop(copy["name"] if key == "name" else api.drive.read(copy), None):
                api.drive.patch(f"/files/{copy['id']}", {}, addParents=folders["Binder archive"], removeParents=binder)
        for file in wanted.values():
            name = {} if slip.keeps_the_default_name else {"name": file["name"]}
            api.drive.post(f"/files/{file['id']}/copy", {"parents": [binder], **name})
    wrong = (row for row in products if row.get("Sheet Missing", False) == (row["Code"] in current))
    api.airtable.update(
        "Chemicals", "Products", {row["id"]: {"Sheet Missing": row["Code"] not in current} for row in wrong}
    )
