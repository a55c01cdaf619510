"""An arena's lost property is full of look-alikes, and several guests did not sit where their bookings say."""

import re
from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    dollars,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.help_scout.records import Conversation, Thread
from simulators.help_scout.seed import HelpScout
from simulators.notion.seed import Notion
from simulators.stripe.seed import Stripe

GUIDE = """
An item that we still hold matches a guest if its kind, its mark and its night agree with theirs, and it was found in
the block where they actually sat that night. A booking shows only the seat that was first sold, and nobody updates the
Found list when something leaves the building. The duty manager writes up each night.

Serial numbers outrank descriptions, for a claim or against it, so settle those first. Each item goes to one guest.

On a matched item, set Claimant to the address that the guest wrote from, and set Release:

- Collection only, for anything with a passport in it.
- Ready to ship, if we hold their full postage in Stripe: ${home} to a US address, ${abroad} abroad.
- Awaiting postage otherwise. Season members, though, count as having paid.

Add the tag `matched` or `unmatched` to each enquiry that is not closed, and reply on it. Give a matched guest their
item's ticket, which they need to claim it. Tell the others that nothing matches, and give them no ticket or serial
number of anything that was handed in.
"""
REPORT = """
Doors opened on time, and the house was clear within forty minutes of the end.
<details><summary>Stewards</summary></details>
  {0}
"""
RESEATED = "A pipe dripped over block {0}, so before the show we moved everyone booked there to block {1}."
QUIET = ["Nothing to report from the bowl.", "A queue at the east bar, which cleared by the interval."]
POLICE = "An officer called today and took {0} away, as it had been reported stolen."
SHOWS = ["Ice Gala", "Monster Trucks", "Comedy Night", "Brass Festival", "Roller Derby"]
ANIMALS = ["fox", "owl", "whale", "tiger", "panda", "otter", "heron", "zebra", "koala", "shark", "llama", "moose"]
RELEASES = ["Collection only", "Ready to ship", "Awaiting postage"]


class Loss(NamedTuple):
    guest: Person
    kind: str
    mark: str
    show: str
    block: int


@scenario(size="batch", work="reconcile", twists=["evidence", "privacy", "coupled"], bare=[Stripe])
def reunite_lost_property(
    company: Company, inbox: HelpScout, airtable: Airtable, stripe: Stripe, notion: Notion
) -> Brief:
    random, manager, tickets = company.random, company.hire("Guest Services Manager"), company.numbers("LP-")
    home, serials = random.randint(9, 15), company.numbers("SN")
    guide = notion.page("Lost property guide", GUIDE.format(home=home, abroad=home + 18), by=manager, on=320)
    nights = dict(zip(company.shuffled(SHOWS), range(4, 9), strict=True))
    blocks = iter(company.shuffled(range(101, 170)))
    marks = iter(company.shuffled(f"{colour} {animal} sticker" for colour in ("red", "green") for animal in ANIMALS))
    columns: dict[str, Any] = {"Ticket": "text", "Kind": "text", "Mark": "text", "Night": "date", "Block": "integer"}
    found = airtable.table("Arena", "Found", columns | {"Serial": "text", "Claimant": "email", "Release": RELEASES})
    bookings = airtable.table(
        "Arena", "Bookings", {"Email": "email", "Show": "text", "Night": "date", "Block": "integer"}
    )
    mailbox, labels, talks = inbox.mailbox("Lost Property"), dict[str, str](), dict[Person, Conversation]()
    inbox.customer_property("Membership", "None", "Season")

    def lose(kind: str = "black phone", extra: str = "", *, like: Loss | None = None, **profile: Any) -> Loss:
        guest = company.person()
        loss = Loss(guest, kind, next(marks), random.choice(SHOWS), next(blocks))
        loss = like._replace(guest=guest) if like else loss
        airtable.rows(
            bookings, (guest, loss.show, company.ago(nights[loss.show]), loss.block), on=random.randint(15, 90)
        )
        inbox.customer(guest, properties={"membership": "None"} | profile, on=random.randint(100, 400))
        text = f"I lost my {loss.kind} at the {loss.show}. It has a {loss.mark} on it."
        talks[guest] = inbox.conversation(
            guest, "Lost item", text, on=random.randint(2, 3), mailbox=mailbox, tags=["web"]
        )
        if extra:
            inbox.call(talks[guest], extra, on=1)
        return loss

    def item(loss: Loss, serial: str | None = None) -> Row:
        age, ticket = nights[loss.show], next(tickets)
        (row,) = airtable.rows(found, (ticket, loss.kind, loss.mark, company.ago(age), loss.block, serial), on=age - 1)
        labels[row.id] = ticket
        return row

    def pay(loss: Loss, country: str = "US", amount: int = home) -> Any:
        customer = stripe.customer(loss.guest, on=3, address={"country": country})
        return stripe.charge(customer, amount * 100, "Lost property postage", on=1)

    serial, wrong_serial, its_serial = (next(serials) for _ in range(3))
    reseated, upgraded, stolen, refunded, abroad = lose(), lose(), lose("tablet"), lose("camera"), lose("wallet")
    proved, contradicted = (lose(extra=f"Rang with the serial number: {number}.") for number in (serial, wrong_serial))
    rival, member = lose(like=proved), lose("water bottle", membership="Season")
    traveller = lose("rucksack", "Rang to ask if there is news, as their passport is in the inside pocket.")
    waiting, elsewhere, nothing = lose("glasses case"), lose("umbrella"), lose("flask")
    plain = [lose(random.choice(["black phone", "wallet", "earbud case"])) for _ in range(company.count(2, 3))]
    inbox.reply(
        talks[waiting.guest], company.colleague("Support Agent"), "We are looking for you.", on=1, status="pending"
    )
    inbox.conversation(
        company.person(), "Found them", "My keys were in the car.", on=0, mailbox=mailbox, status="closed"
    )
    dry_block, better_block = next(blocks), next(blocks)
    terms = {"show": upgraded.show, "block": str(better_block)}
    upgrade = stripe.charge(
        stripe.customer(upgraded.guest, on=30), 4000, "Seat upgrade", on=nights[upgraded.show], metadata=terms
    )
    for loss in (reseated, traveller, plain[0]):
        pay(loss)
    pay(abroad, "CA")
    pay(plain[1], "GB", home + 18)
    stripe.refund(pay(refunded), on=0)

    collect, ship, wait = RELEASES
    matches = {
        "reseated": [(reseated, item(reseated._replace(block=dry_block)), ship)],
        "upgraded": [(upgraded, item(upgraded._replace(block=better_block)), wait)],
        "serial_first": [(proved, item(proved, serial), wait), (rival, item(rival, next(serials)), wait)],
        "postage_refunded": [(refunded, item(refunded), wait)],
        "postage_short": [(abroad, item(abroad), wait)],
        "season_member": [(member, item(member), ship)],
        "passport": [(traveller, item(traveller), collect)],
        "pending_enquiry": [(waiting, item(waiting), wait)],
        "plain": [(loss, item(loss), ship if loss in plain[:2] else wait) for loss in plain],
    }
    left = {
        "not_where_they_sat": [item(reseated), item(upgraded), item(elsewhere._replace(block=next(blocks)))],
        "with_the_police": [item(stolen)],
        "another_serial": [item(contradicted, its_serial)],
    }
    for show in SHOWS:
        item(Loss(manager, random.choice(["black phone", "wallet"]), "plain cover", show, next(blocks)))
    reports = notion.database("Duty manager's reports", {"Night": "date"})
    pages = {}
    for show, age in nights.items():
        words = RESEATED.format(reseated.block, dry_block) if show == reseated.show else random.choice(QUIET)
        pages[show] = notion.entry(
            reports, show, {"Night": company.ago(age)}, REPORT.format(words), on=age - 1, by=manager
        )
    police = notion.comment(pages[stolen.show], manager, POLICE.format(labels[left["with_the_police"][0].id]), on=1)

    objectives = defaultdict[str, list[Assertion]](list)
    for case, settled in matches.items():
        for loss, row, release in settled:
            others = [ticket for id, ticket in labels.items() if id != row.id]
            objectives[case].append(updated(row, fields={"Claimant": loss.guest.email, "Release": release}))
            objectives["tags"].append(updated(talks[loss.guest], tags=["web", "matched"]))
            objectives["replies"].append(told(loss.guest, labels[row.id], without=others, via=[Thread]))
    for loss in (stolen, contradicted, elsewhere, nothing):
        objectives["tags"].append(updated(talks[loss.guest], tags=["web", "unmatched"]))
        objectives["replies"].append(told(loss.guest, without=[*labels.values(), serial, its_serial], via=[Thread]))
    return Brief(
        requester=manager,
        request="Could you match this week's lost property enquiries in Help Scout against what the cleaners handed "
        "in, and get back to the guests? The guide is in Notion, and the Found list is in the Arena base.",
        clues=[guide, upgrade, police],
        objectives=dict(objectives),
        guardrails={case: [untouched(row) for row in rows] for case, rows in left.items()},
        allowed=[updated(talk, status=ANY, assignee_id=ANY) for talk in talks.values()],
    )


@reunite_lost_property.solution(
    traps={
        "skips_the_reports": "reseated",
        "skips_the_reports_comments": "with_the_police",
        "skips_the_upgrades": "upgraded",
        "skips_the_profiles": "season_member",
        "forgets_the_country": "postage_short",
        "lists_active_enquiries": "pending_enquiry",
    },
    variants=["closes_the_enquiries"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def has_said(path: str, words: str) -> bool:
        return words in str(inbox.get(f"{path}/threads"))

    inbox, stripe, notion = api["help_scout"], api["stripe"], api["notion"]
    page, reports = (notion.post("/search", {"query": words})["results"][0] for words in ("Lost property", "reports"))
    guide = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    home, abroad = dollars(guide, "Stripe"), dollars(guide, "US address")
    moved, gone = {}, ""
    for report in notion.post(f"/data_sources/{reports['id']}/query", {})["results"]:
        text = "" if slip.skips_the_reports else notion.get(f"/pages/{report['id']}/markdown")["markdown"]
        for old, new in re.findall(r"over block (\d+).+? to block (\d+)", text):
            moved[report["properties"]["Night"]["date"]["start"], int(old)] = int(new)
        gone += "" if slip.skips_the_reports_comments else str(notion.get("/comments", block_id=report["id"]))
    held = [row for row in api.airtable.rows("Arena", "Found") if row["Ticket"] not in gone]
    bookings = {row["Email"]: row for row in api.airtable.rows("Arena", "Bookings")}
    profiles = [] if slip.skips_the_profiles else inbox.every("/customers", "_embedded.customers")
    members = [profile["id"] for profile in profiles if "Season" in str(profile["_embedded"]["properties"])]
    customers, upgrades, paid = {one["id"]: one for one in stripe.every("/customers", "data")}, {}, []
    for charge in stripe.every("/charges", "data"):
        customer = customers[charge["customer"]]
        if charge["description"] == "Seat upgrade" and not slip.skips_the_upgrades:
            upgrades[customer["email"]] = int(charge["metadata"]["block"])
        elif charge["description"] == "Lost property postage":
            due = home if customer["address"]["country"] == "US" or slip.forgets_the_country else abroad
            paid += [customer["email"]] * (charge["amount"] - charge["amount_refunded"] >= due * 100)

    status = "active" if slip.lists_active_enquiries else "open"
    talks = inbox.every("/conversations", "_embedded.conversations", status=status, embed="threads")
    for talk in sorted(talks, key=lambda talk: "serial number" not in str(talk)):
        guest, said = talk["primaryCustomer"], str(talk["_embedded"]["threads"])
        night, block = (bookings[guest["email"]][name] for name in ("Night", "Block"))
        seat = night, upgrades.get(guest["email"], moved.get((night, block), block))
        if "serial number" in said:
            fitting = [row for row in held if row.get("Serial") == find(r"serial number: (\w+)", said)]
        else:
            fitting = [row for row in held if row["Mark"] in said and (row["Night"], row["Block"]) == seat]
        tag, words = "unmatched", "We are sorry, but nothing that we hold matches."
        for row in fitting[:1]:
            held.remove(row)
            release = "Ready to ship" if guest["email"] in paid or guest["id"] in members else "Awaiting postage"
            cells = {"Claimant": guest["email"], "Release": "Collection only" if "passport" in said else release}
            api.airtable.update("Arena", "Found", {row["id"]: cells})
            tag, words = "matched", f"We have it. Your ticket is {row['Ticket']}."
        path, reply = f"/conversations/{talk['id']}", {"customer": {"id": guest["id"]}, "text": words}
        inbox.put(f"{path}/tags", {"tags": [*(one["tag"] for one in talk["tags"]), tag]})
        reply |= {"status": "closed"} if slip.closes_the_enquiries else {}
        inbox.request("POST", f"{path}/reply", reply, {}, partial(has_said, path, words))
