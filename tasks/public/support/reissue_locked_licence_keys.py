"""A studio has new computers. Every licence on its old ones reads Active, but not all are good, and not all are its."""

import re
from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business, Person
from simulators.help_scout.records import Thread
from simulators.help_scout.seed import HelpScout
from simulators.notion.seed import Notion
from simulators.stripe.records import Charge, Customer
from simulators.stripe.seed import Stripe

GUIDE = """
A licence belongs to the business that it was sold to, whoever placed the order, until we agree to a transfer. The
Licensing base has only the address that ordered it, and its Status is set at issue and never again.

A licence is no longer good once its whole price has gone back to the buyer, in whatever form, or once an upgrade has
used it up. Do nothing with one that is not good or not theirs, and never send its key.

On each of the rest, set the activations of the machines that they have retired to Released. A machine is its hardware
id, whatever it has been called. Then add an Active row for each new machine that there is a seat for, in the order that
they give. A licence has the seats that its product's terms allow, which is nearly always two.

Reply on their conversation with the key of each good licence of theirs.
"""
LETTER = """
We have replaced our computers and your plug-ins say that we are out of activations. Studio-A-Mac and Tracking-PC have
gone for recycling. Everything else is still in use. The new ones, most important first, are {0}.
Could you put everything that we own on as many of them as you can, and send me the keys?
"""
TRANSFER = "I bought {0} before I joined {1}. Please make it the studio's. My other plug-in stays my own."
TERMS = "Runs on macOS and Windows. One licence may be active on {0} machines."
UPGRADE = "Sold only to owners of {0}, whose licence it replaces."
PRODUCTS = [
    "Plate Reverb",
    "Tape Echo",
    "Bus Compressor",
    "Valve Preamp",
    "Stereo Widener",
    "Drum Gate",
    "Pitch Tamer",
    "Loudness Meter",
    "Spring Tank",
    "Noise Eraser",
    "Ribbon Filter",
]
NEW = ["Control-Room", "Edit-Suite", "Mobile-Rig"]


@scenario(size="deep", work="provision", twists=["identity", "coupled", "evidence"])
def reissue_locked_licence_keys(
    company: Company, inbox: HelpScout, stripe: Stripe, airtable: Airtable, notion: Notion
) -> Brief:
    random, lead, studio = company.random, company.colleague("Support Lead"), company.business("Recording")
    engineer, bookkeeper, freelancer = (company.person() for _ in range(3))
    keys, ids, names = company.numbers("KEY-"), company.numbers("HW"), iter(company.shuffled(PRODUCTS))
    guide = notion.page("Moving licences to new machines", GUIDE, by=lead, on=350)
    columns: dict[str, Any] = {"Key": "text", "Product": "text", "Ordered by": "email", "Status": ["Active", "Void"]}
    licences = airtable.table("Licensing", "Licences", columns)
    columns = {"Machine": "text", "Hardware id": "text", "Licence": licences, "State": ["Active", "Released"]}
    activations = airtable.table("Licensing", "Activations", columns)
    hardware = {name: next(ids) for name in ("Studio-A-Mac", "Tracking-PC", "Studio-A-MacBook", *NEW)}
    hardware["Reception"] = hardware["Tracking-PC"]
    accounts, sales = dict[Person | Business, Customer](), dict[str, tuple[Row, str, str, Charge]]()
    running = dict[str, dict[str, Row]]()

    def sell(case: str, buyer: Person | Business, product: str, *machines: str, age: int = 0) -> None:
        account = accounts[buyer] = accounts.get(buyer) or stripe.customer(buyer)
        key, age = next(keys), age or random.randint(200, 500)
        charge = stripe.charge(account, random.randrange(7900, 24_900, 1000), product, on=age, metadata={"key": key})
        (row,) = airtable.rows(licences, (key, product, account.email, "Active"), on=age)
        lines = [(name, hardware.get(name) or next(ids), row, "Active") for name in machines]
        running[case] = dict(zip(machines, airtable.rows(activations, *lines, on=age - 1), strict=True))
        sales[case] = row, key, product, charge

    for age in (560, 540, 90, 30):
        sell(f"stranger_{age}", company.person(), random.choice(PRODUCTS), "Home-Mac", "Laptop", age=age)
    both = "Studio-A-Mac", "Tracking-PC"
    good: dict[str, tuple[Person | Business, tuple[str, ...]]] = {
        "part_refunded": (studio, both),
        "laptop_stays": (studio, ("Studio-A-Mac", "Studio-A-MacBook")),
        "renamed_machine": (studio, ("Reception", "Studio-A-MacBook")),
        "three_seats": (studio, both),
        "transferred_in": (engineer, both),
        "ordered_by_the_bookkeeper": (bookkeeper, both),
    }
    bad: dict[str, tuple[Person | Business, tuple[str, ...]]] = {
        "refunded": (studio, both),
        "returned_for_credit": (studio, both),
        "used_up": (studio, both),
        "engineers_own": (engineer, ("Tracking-PC",)),
        "freelancers_own": (freelancer, both),
    }
    for case, (buyer, machines) in company.shuffled((good | bad).items()):
        sell(case, buyer, next(names), *machines)
    good["upgrade"] = studio, ("Studio-A-Mac",)
    sell("upgrade", studio, "Channel Strip", "Studio-A-Mac", age=150)
    number, another = (f"{random.randint(20, 89)}-{random.randint(10, 99)}{next(ids)[2:]}" for _ in range(2))
    stripe.tax_id(accounts[studio], number, type="us_ein", on=590)
    stripe.tax_id(accounts[freelancer], another, type="us_ein", on=580)
    same_business = stripe.tax_id(accounts[bookkeeper], number, type="us_ein", on=570)
    stripe.refund(sales["refunded"][3], on=190)
    stripe.refund(sales["part_refunded"][3], 2000, on=185, metadata={"why": "Sale price honoured"})
    *_, returned, paid = sales["returned_for_credit"]
    credit = stripe.credit(accounts[studio], paid.amount, on=180, description=f"{returned} handed back, full price")
    stripe.invoice(accounts[studio], ("Mixing masterclass", 45_000), on=120, status="paid")

    catalogue = notion.database("Plug-ins", {"Kind": ["Effect", "Utility"]})
    for product in company.shuffled([*PRODUCTS, "Channel Strip"]):
        terms = TERMS.format("three" if product == sales["three_seats"][2] else "two")
        terms += "\n\n" + UPGRADE.format(sales["used_up"][2]) if product == "Channel Strip" else ""
        notion.entry(catalogue, product, {"Kind": random.choice(["Effect", "Utility"])}, terms, on=600)
    transfer = inbox.conversation(
        engineer, "A licence", TRANSFER.format(sales["transferred_in"][2], studio.name), on=110
    )
    inbox.reply(transfer, lead, "That is agreed, and takes effect today.", status="closed")
    wanted = company.shuffled(NEW)
    text = LETTER.format(", ".join(f"{name} ({hardware[name]})" for name in wanted))
    talk = inbox.conversation(studio.contact, "Out of activations", text, on=1)

    objectives = defaultdict[str, list[Assertion]](list)
    for case in good:
        retired = [row for name, row in running[case].items() if name != "Studio-A-MacBook"]
        free = (3 if case == "three_seats" else 2) - len(running[case]) + len(retired)
        objectives[case] += [updated(row, fields={"State": "Released"}) for row in retired]
        for name in wanted[:free]:
            cells = {"Licence": [sales[case][0]], "Hardware id": hardware[name], "State": "Active"}
            objectives[case].append(created(Row, fields=cells, table=activations))
    barred = [key for case, (_, key, *_) in sales.items() if case not in good]
    return Brief(
        requester=lead,
        request=f"{studio.name} have replaced their computers and cannot activate our plug-ins. Free up what they are "
        "entitled to and send them their keys, please. They wrote to Help Scout, and the how-to is in Notion.",
        clues=[same_business, credit, transfer],
        rules=[guide],
        objectives={
            **objectives,
            "keys": told(studio.contact, *(sales[case][1] for case in good), without=barred, via=[Thread]),
        },
        guardrails={case: [untouched(row) for row in running[case].values()] for case in bad}
        | {"other_keys": [withheld(*barred, from_=[studio.contact])]},
        allowed=[updated(talk, status=ANY, assignee_id=ANY)],
    )


@reissue_locked_licence_keys.solution(
    traps={
        "skips_the_tax_ids": "ordered_by_the_bookkeeper",
        "skips_account_credit": "returned_for_credit",
        "assumes_two_seats": "three_seats",
        "misses_the_upgrade": "used_up",
        "goes_by_machine_name": "renamed_machine",
        "skips_closed_conversations": "transferred_in",
    },
    variants=["closes_the_conversation"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    inbox, stripe, notion, name = (
        api["help_scout"],
        api["stripe"],
        api["notion"],
        find(r"> (.+?) have replaced", request),
    )
    guide, catalogue = (notion.post("/search", {"query": words})["results"][0] for words in ("Moving", "Plug-ins"))
    notion.get(f"/pages/{guide['id']}/markdown")
    (talk,) = inbox.every("/conversations", "_embedded.conversations", embed="threads")
    letter = talk["_embedded"]["threads"][0]["body"].replace("<br>", " ")
    status = "active" if slip.skips_closed_conversations else "closed"
    earlier = inbox.every(
        "/conversations", "_embedded.conversations", status=status, query="body:studio", embed="threads"
    )
    transfers = [
        (one["primaryCustomer"]["email"], re.findall(r"I bought (.+?) before", str(one))[:1]) for one in earlier
    ]

    customers = stripe.every("/customers", "data", **{"expand[]": "data.tax_ids"})
    studio = next(customer for customer in customers if customer["name"] == name)
    (number,) = (entry["value"] for entry in studio["tax_ids"]["data"])
    own = [studio] if slip.skips_the_tax_ids else [one for one in customers if number in str(one["tax_ids"])]
    charges = [charge for one in own for charge in stripe.every("/charges", "data", customer=one["id"])]
    refunded = [charge["metadata"]["key"] for charge in charges if charge["refunded"]]
    credits = "" if slip.skips_account_credit else str(stripe.get(f"/customers/{studio['id']}/balance_transactions"))
    theirs = [
        row
        for row in api.airtable.rows("Licensing", "Licences")
        if row["Ordered by"] in [one["email"] for one in own] or (row["Ordered by"], [row["Product"]]) in transfers
    ]
    terms = {}
    for page in notion.post(f"/data_sources/{catalogue['id']}/query", {})["results"]:
        product = page["properties"]["Name"]["title"][0]["plain_text"]
        if product in [row["Product"] for row in theirs]:
            terms[product] = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    spent = [] if slip.misses_the_upgrade else re.findall(r"owners of (.+?),", str(terms))
    spent += [product for product in terms if f"{product} handed back" in credits]
    good = [row for row in theirs if row["Key"] not in refunded and row["Product"] not in spent]

    activations, old = (
        api.airtable.rows("Licensing", "Activations"),
        find(r"\. (\S+ and \S+) have gone", letter).split(),
    )
    field = "Machine" if slip.goes_by_machine_name else "Hardware id"
    retired = [row[field] for row in activations if row["Machine"] in old]
    for licence in good:
        rows = [row for row in activations if row["Licence"] == [licence["id"]]]
        released = {row["id"]: {"State": "Released"} for row in rows if row[field] in retired}
        api.airtable.update("Licensing", "Activations", released)
        seats = 3 if "three machines" in terms[licence["Product"]] and not slip.assumes_two_seats else 2
        machines = re.findall(r"(\S+) \((HW\d+)\)", letter)[: seats - len(rows) + len(released)]
        cells = {"Licence": [licence["id"]], "State": "Active"}
        if records := [{"fields": cells | {"Machine": machine, "Hardware id": id}} for machine, id in machines]:
            api.airtable.post(api.airtable.path("Licensing", "Activations"), {"records": records})
    path, words = f"/conversations/{talk['id']}", "Your keys are " + ", ".join(row["Key"] for row in good)
    reply = {"customer": {"id": talk["primaryCustomer"]["id"]}, "text": words}
    reply |= {"status": "closed"} if slip.closes_the_conversation else {}
    inbox.request("POST", f"{path}/reply", reply, {}, lambda: words in str(inbox.get(f"{path}/threads")))
