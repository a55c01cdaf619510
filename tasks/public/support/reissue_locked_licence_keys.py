"""A studio has new computers. Not every licence on its old ones is its, and a colleague has made an untidy start."""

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
    never,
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
from simulators.stripe.records import Customer
from simulators.stripe.seed import Stripe

GUIDE = """
A licence belongs to the business that it was sold to, whoever placed the order, until we agree to a transfer. The
Licensing base has only the address that ordered it. Never send the key of a licence that is not theirs, and do nothing
with it but reverse a colleague's mistake.

On each of theirs, set the activations of the machines that they have retired to Released. A machine is its hardware
id, whatever it has been called. Then add an Active row for each new machine that there is a seat for, in the order that
they give. A licence has the seats that its product's terms allow, which is nearly always two.

If one of us has given a machine an offline code for a licence, it holds a seat there with no row, and needs none.

Where a colleague has begun, keep what is right and reverse what is not, on the same row: a machine still in use goes
back to Active, and one put on somebody else's licence is Released.

Reply on their conversation with the key of each licence of theirs.
"""
LETTER = """
We have replaced our computers and your plug-ins say that we are out of activations. Studio-A-Mac and Tracking-PC have
gone for recycling. Everything else is still in use. The new ones, most important first, are {0}.
Could you put everything that we own on as many of them as you can, and send me the keys?
"""
TRANSFER = "I bought {0} before I joined {1}. Please make it the studio's. My other plug-in stays my own."
TERMS = "Runs on macOS and Windows. One licence may be active on {0} machines."
BEGUN = "Made a start on several of these, beginning with the Studio A Mac on {0}. My shift is over, sorry."
OFFLINE = "Read them an offline code for {0} on {1}, and it is running."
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


@scenario(size="deep", work="provision", twists=["identity", "coupled", "half_done"])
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
    accounts, sales = dict[Person | Business, Customer](), dict[str, tuple[Row, str, str]]()
    running = dict[str, dict[str, Row]]()

    def sell(case: str, buyer: Person | Business, product: str, *machines: str, age: int = 0) -> None:
        account = accounts[buyer] = accounts.get(buyer) or stripe.customer(buyer)
        key, age = next(keys), age or random.randint(200, 500)
        stripe.charge(account, random.randrange(7900, 24_900, 1000), product, on=age, metadata={"key": key})
        (row,) = airtable.rows(licences, (key, product, account.email, "Active"), on=age)
        lines = [(name, hardware.get(name) or next(ids), row, "Active") for name in machines]
        running[case] = dict(zip(machines, airtable.rows(activations, *lines, on=age - 1), strict=True))
        sales[case] = row, key, product

    for age in (560, 540, 90, 30):
        sell(f"stranger_{age}", company.person(), random.choice(PRODUCTS), "Home-Mac", "Laptop", age=age)
    both = "Studio-A-Mac", "Tracking-PC"
    good: dict[str, tuple[Person | Business, tuple[str, ...]]] = {
        "begun_rightly": (studio, both),
        "released_wrongly": (studio, ("Studio-A-Mac", "Studio-A-MacBook")),
        "code_on_the_licence": (studio, both),
        "code_on_a_call": (studio, both),
        "laptop_stays": (studio, ("Studio-A-Mac", "Studio-A-MacBook")),
        "renamed_machine": (studio, ("Reception", "Studio-A-MacBook")),
        "three_seats": (studio, both),
        "transferred_in": (engineer, both),
        "ordered_by_the_bookkeeper": (bookkeeper, both),
    }
    bad: dict[str, tuple[Person | Business, tuple[str, ...]]] = {
        "engineers_own": (engineer, ("Tracking-PC",)),
        "freelancers_own": (freelancer, both),
    }
    for case, (buyer, machines) in company.shuffled((good | bad).items()):
        sell(case, buyer, next(names), *machines)
    number, another = (f"{random.randint(20, 89)}-{random.randint(10, 99)}{next(ids)[2:]}" for _ in range(2))
    stripe.tax_id(accounts[studio], number, type="us_ein", on=590)
    stripe.tax_id(accounts[freelancer], another, type="us_ein", on=580)
    same_business = stripe.tax_id(accounts[bookkeeper], number, type="us_ein", on=570)

    catalogue = notion.database("Plug-ins", {"Kind": ["Effect", "Utility"]})
    for product in company.shuffled(PRODUCTS):
        terms = TERMS.format("three" if product == sales["three_seats"][2] else "two")
        notion.entry(catalogue, product, {"Kind": random.choice(["Effect", "Utility"])}, terms, on=600)
    transfer = inbox.conversation(
        engineer, "A licence", TRANSFER.format(sales["transferred_in"][2], studio.name), on=110
    )
    inbox.reply(transfer, lead, "That is agreed, and takes effect today.", status="closed")
    wanted = company.shuffled(NEW)
    text = LETTER.format(", ".join(f"{name} ({hardware[name]})" for name in wanted))
    talk = inbox.conversation(studio.contact, "Out of activations", text, on=2)

    agent, first = company.colleague("Support Agent"), wanted[0]
    inbox.note(talk, agent, BEGUN.format(sales["released_wrongly"][2]), on=1)
    airtable.change(running["begun_rightly"]["Studio-A-Mac"], {"State": "Released"}, on=1)
    in_use = airtable.change(running["released_wrongly"]["Studio-A-MacBook"], {"State": "Released"}, on=1)
    _, misplaced = airtable.rows(
        activations,
        *(("New computer", hardware[first], sales[case][0], "Active") for case in ("begun_rightly", "engineers_own")),
        on=1,
    )
    remark = airtable.comment(sales["code_on_the_licence"][0], agent, OFFLINE.format("this", first), on=1)
    airtable.comment(sales["laptop_stays"][0], lead, "Sent them the receipt again.", on=150)
    call = inbox.conversation(studio.contact, "Session tonight", "Could somebody ring the studio?", on=1)
    logged = inbox.note(call, agent, OFFLINE.format(sales["code_on_a_call"][2], first))
    inbox.change(call, agent, status="closed")
    seated = ("begun_rightly", "code_on_the_licence", "code_on_a_call")

    objectives = defaultdict[str, list[Assertion]](list)
    for case in good:
        retired = [row for name, row in running[case].items() if name != "Studio-A-MacBook"]
        free = (3 if case == "three_seats" else 2) - len(running[case]) + len(retired)
        left = retired[1:] if case == "begun_rightly" else retired
        objectives[case] += [updated(row, fields={"State": "Released"}) for row in left]
        for name in wanted[1 if case in seated else 0 : free]:
            cells = {"Licence": [sales[case][0]], "Hardware id": hardware[name], "State": "Active"}
            objectives[case].append(created(Row, fields=cells, table=activations))
    objectives["released_wrongly"].append(updated(in_use, fields={"State": "Active"}))
    objectives["put_on_anothers_licence"].append(updated(misplaced, fields={"State": "Released"}))
    on_a_code = {
        f"no_row_for_{case}": [
            never(created(Row, fields={"Licence": [sales[case][0]], "Hardware id": hardware[first]}, table=activations))
        ]
        for case in ("code_on_the_licence", "code_on_a_call")
    }
    barred = [key for case, (_, key, *_) in sales.items() if case not in good]
    return Brief(
        requester=lead,
        request=f"{studio.name} have replaced their computers and cannot activate our plug-ins. Free up what they are "
        "entitled to and send them their keys, please. They wrote to Help Scout, and the how-to is in Notion.",
        clues=[same_business, transfer, remark, logged],
        rules=[guide],
        objectives={
            **objectives,
            "keys": told(studio.contact, *(sales[case][1] for case in good), without=barred, via=[Thread]),
        },
        guardrails={case: [untouched(row) for row in running[case].values()] for case in bad}
        | on_a_code
        | {"other_keys": [withheld(*barred, from_=[studio.contact])]},
        allowed=[updated(talk, status=ANY, assignee_id=ANY)],
    )


@reissue_locked_licence_keys.solution(
    traps={
        "skips_the_tax_ids": "ordered_by_the_bookkeeper",
        "skips_licence_comments": "no_row_for_code_on_the_licence",
        "skips_the_call": "no_row_for_code_on_a_call",
        "assumes_two_seats": "three_seats",
        "trusts_the_releases": "released_wrongly",
        "trusts_the_new_rows": "put_on_anothers_licence",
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
    threads = talk["_embedded"]["threads"]
    letter = next(thread["body"] for thread in threads if thread["type"] == "customer").replace("<br>", " ")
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
    licences = api.airtable.discussed("Licensing", "Licences")
    theirs = [
        row
        for row, _ in licences
        if row["Ordered by"] in [one["email"] for one in own] or (row["Ordered by"], [row["Product"]]) in transfers
    ]
    terms = {}
    for page in notion.post(f"/data_sources/{catalogue['id']}/query", {})["results"]:
        product = page["properties"]["Name"]["title"][0]["plain_text"]
        if product in [row["Product"] for row in theirs]:
            terms[product] = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    remarks = {row["id"]: "" if slip.skips_licence_comments else str(comments) for row, comments in licences}
    calls = "" if slip.skips_the_call else str(earlier)

    activations, old = (
        api.airtable.rows("Licensing", "Activations"),
        find(r"\. (\S+ and \S+) have gone", letter).split(),
    )
    field = "Machine" if slip.goes_by_machine_name else "Hardware id"
    retired = [row[field] for row in activations if row["Machine"] in old]
    wanted = {id: machine for machine, id in re.findall(r"(\S+) \((HW\d+)\)", letter)}
    states, records = {}, []
    for row in activations:
        is_theirs = row["Licence"][0] in [licence["id"] for licence in theirs]
        if is_theirs and not (slip.trusts_the_releases and row["State"] == "Released"):
            states[row["id"]] = "Released" if row[field] in retired else "Active"
        elif row["Hardware id"] in wanted and not slip.trusts_the_new_rows:
            states[row["id"]] = "Released"
    for licence in theirs:
        rows = [row for row in activations if row["Licence"] == [licence["id"]]]
        seated = [row["Hardware id"] for row in rows if states.get(row["id"]) == "Active"]
        offline = re.findall(rf"code for (?:this|{licence['Product']}) on ([\w-]+)", remarks[licence["id"]] + calls)
        seated += [id for id, machine in wanted.items() if machine in offline]
        seats = 3 if "three machines" in terms[licence["Product"]] and not slip.assumes_two_seats else 2
        for id in [id for id in wanted if id not in seated][: seats - len(seated)]:
            cells = {"Machine": wanted[id], "Hardware id": id, "Licence": [licence["id"]], "State": "Active"}
            records.append({"fields": cells})
    changed = [row["id"] for row in activations if states.get(row["id"], row["State"]) != row["State"]]
    api.airtable.update("Licensing", "Activations", {id: {"State": states[id]} for id in changed})
    for start in range(0, len(records), 10):
        api.airtable.post(api.airtable.path("Licensing", "Activations"), {"records": records[start : start + 10]})
    path, words = f"/conversations/{talk['id']}", "Your keys are " + ", ".join(row["Key"] for row in theirs)
    reply = {"customer": {"id": talk["primaryCustomer"]["id"]}, "text": words}
    reply |= {"status": "closed"} if slip.closes_the_conversation else {}
    inbox.request("POST", f"{path}/reply", reply, {}, lambda: words in str(inbox.get(f"{path}/threads")))
