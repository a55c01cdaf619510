"""Three full cabins and a waiting list. Each bed that is wrongly freed or kept sends an offer to the wrong family."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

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
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.help_scout.records import Conversation, Thread
from simulators.help_scout.seed import HelpScout
from simulators.notion.seed import Notion
from simulators.stripe.seed import Stripe

RULES = """
Camp opens on {opens}. A child sleeps in the cabin for their age on that day. Enrolled and Offered children each hold a
bed, and no cabin may hold more than it can sleep this summer. Beds in the Cabins table is the number it was built for.

## First, bring Campers up to date
Families reach us in all sorts of ways, and what they send is not always filed where it should be.

- Withdrawn: any child, placed or waiting, whose own guardian has told us that they are not coming, and stands by it.
- Enrolled: an Offered child whose deposit Stripe shows as settled, in any way, by its due date and not given back.
- Lapsed: any other Offered child whose due date has passed.

## Then offer the free beds
1. Children who have been promised the next bed by {director}.
2. Children whose guardian has another child Enrolled.
3. Everyone else.

Within each of these, go by the date on which they joined the list. Children of one guardian who are marked Together
get a bed each or are passed over.

For an offer, set Status to Offered, fill in Cabin, and set Deposit due to {days} days from today. Write to the guardian
from Help Scout with the child's full name and that date, naming nobody else's child. Write to no other family. Finance
sees to all invoices and refunds.
"""
BANDS = {"Otter": (7, 9), "Heron": (10, 12), "Lynx": (13, 15)}
NOT_COMING = "I am sorry to say that {} is not coming this year. Please give the place to somebody else."
BUNK = "Opened up after the winter. The bunk under the window is rotten and cannot be mended this year: one bed fewer."
PROMISE = "After our muddle last year, I have promised the next bed to {}."
DEPOSIT = 15_000


class Camper(NamedTuple):
    name: str
    guardian: Person
    cabin: str
    row: Row


@scenario(size="batch", work="allocate", twists=["coupled", "absence"], today=lambda day: day.month in (4, 5))
def fill_summer_camp_cancellations(
    company: Company, inbox: HelpScout, airtable: Airtable, stripe: Stripe, notion: Notion
) -> Brief:
    random, director, registrar = company.random, company.hire("Camp Director"), company.hire("Registrar", "Support")
    opens, days, beds = company.ago(company.today.weekday() - 77), random.randint(5, 9), company.count(7)
    text = RULES.format(opens=opens, director=director.name, days=days)
    rules = notion.page("Camp places", text, by=director, on=120)
    cabins = notion.database(
        "Cabins", {"Youngest": "number", "Oldest": "number", "Beds": "number", "Notes": "rich_text"}
    )
    pages = {}
    for name, (low, high) in BANDS.items():
        notes = "The night nurse sleeps here: one bed fewer." if name == "Lynx" else "Showers next door."
        pages[name] = notion.entry(
            cabins, name, {"Youngest": low, "Oldest": high, "Beds": beds, "Notes": notes}, on=150
        )
    bunk = notion.comment(pages["Heron"], company.hire("Site Warden"), BUNK, on=16)
    columns: dict[str, Any] = {"Child": "text", "Born": "date", "Guardian": "text", "Joined list": "date"}
    columns |= {"Status": ["Waiting", "Offered", "Enrolled", "Withdrawn", "Lapsed"], "Cabin": list(BANDS)}
    table = airtable.table("Camp", "Campers", columns | {"Deposit due": "date", "Together": "checkbox"})
    holders = Counter[str]()

    def child(cabin: str, status: str, joined: int = 0, guardian: Person | None = None, **cells: Any) -> Camper:
        guardian, joined = guardian or company.person(), joined or random.randint(101, 140)
        name = company.person(last=guardian.last).name
        while name in names or name == guardian.name:
            name = company.person(last=guardian.last).name
        names[name] = guardian
        born = opens - relativedelta(years=random.randint(*BANDS[cabin]), days=random.randint(100, 300))
        usual = {"Child": name, "Born": born, "Guardian": guardian.email, "Joined list": company.ago(joined)}
        usual |= {"Status": status} | ({} if status == "Waiting" else {"Cabin": cabin})
        holders[cabin] += status != "Waiting"
        return Camper(name, guardian, cabin, airtable.row(table, usual | cells, on=joined))

    def offered(cabin: str, due: int = 0) -> tuple[Camper, Any]:
        cells: dict[str, Any] = {"Deposit due": company.ago(due or random.randint(6, 9))}
        camper = child(cabin, "Offered", **cells)
        return camper, stripe.customer(camper.guardian)

    def writes(camper: Camper, text: str, writer: Person | None = None, **fields: Any) -> Conversation:
        subject, day = random.choice(["This summer", "Camp", "Our booking"]), random.randint(4, 8)
        talks.append(inbox.conversation(writer or camper.guardian, subject, text.format(camper.name), on=day, **fields))
        return talks[-1]

    names: dict[str, Person] = {}
    talks: list[Conversation] = []
    moving, injured, in_spam, away = (child(cabin, "Enrolled") for cabin in ("Otter", "Heron", "Lynx", "Lynx"))
    wavering, nephew, relented = (child(cabin, "Enrolled") for cabin in ("Otter", "Lynx", "Heron"))
    for camper in (moving, away):
        writes(camper, NOT_COMING)
    writes(in_spam, NOT_COMING, status="spam")
    kit = writes(injured, "Does {} need walking boots?")
    inbox.call(kit, f"Rang to say that {injured.name} has broken a leg and is not coming.", on=3)
    inbox.reply(kit, registrar, "Thank you for ringing. All our best wishes.", on=3, status="closed")
    writes(wavering, "If we were to pull {} out, how much of the fee would we get back?")
    writes(
        nephew, "I am the uncle of {}, who I gather is not coming after all.", company.person(last=nephew.guardian.last)
    )
    inbox.reply(
        writes(relented, NOT_COMING), relented.guardian, "Our plans fell through, so we will keep the place!", on=2
    )

    (unpaid, _), (not_due, _) = offered("Otter"), offered("Lynx", -3)
    late, customer = offered("Heron")
    stripe.charge(customer, DEPOSIT, f"Deposit for {late.name}", on=3)
    refunded, customer = offered("Heron")
    stripe.refund(stripe.charge(customer, DEPOSIT, f"Deposit for {refunded.name}", on=13), on=11)
    by_grandparent, _ = offered("Lynx")
    stripe.charge(stripe.customer(company.person()), DEPOSIT, f"Deposit for {by_grandparent.name}", on=12)
    from_credit, customer = offered("Otter")
    stripe.credit(customer, DEPOSIT, description="Rained-off days last summer", on=270)
    applied = stripe.credit(customer, -DEPOSIT, description=f"Deposit for {from_credit.name}, paid from credit", on=12)
    settled = [child(cabin, "Enrolled") for cabin in BANDS for _ in range(beds - holders[cabin] - (cabin == "Lynx"))]

    def waiting(cabin: str, place: int, guardian: Person | None = None, **cells: Any) -> Camper:
        return child(cabin, "Waiting", 100 - 6 * place - random.randint(0, 5), guardian, **cells)

    # Two beds come free in each cabin.
    parent, at_work = settled[-1].guardian, f"{settled[-1].guardian.first[0]}{random.randint(100, 999)}@work.example"
    inbox.customer(parent, at_work.lower(), on=200)
    stepchild = waiting("Otter", 10, company.person().but(first=parent.first, email=at_work.lower()))
    gone_elsewhere, next_otter = waiting("Otter", 0), waiting("Otter", 4)
    rang = f"The guardian rang: {gone_elsewhere.name} has a place at another camp and is not coming to ours."
    airtable.comment(gone_elsewhere.row, registrar, rang, on=20)
    twin = waiting("Heron", 1, Together=True)
    twins = [twin, waiting("Heron", 1, twin.guardian, Together=True)]
    just_ten = waiting("Heron", 2, Born=opens - relativedelta(years=10, days=random.randint(3, 20)))
    promised, promised_by_mail = waiting("Heron", 11), waiting("Lynx", 12)
    airtable.comment(promised.row, director, PROMISE.format(promised.name), on=18)
    inbox.note(
        writes(promised_by_mail, "Is there any news of a place for {}?"),
        director,
        PROMISE.format(promised_by_mail.name),
    )
    sibling = waiting("Lynx", 9, settled[0].guardian)
    # These are passed over, like the twins.
    waiting("Heron", 5, moving.guardian)
    waiting("Otter", 6)
    waiting("Lynx", 3)
    for _ in range(company.count(4)):
        waiting(random.choice(list(BANDS)), random.choice([7, 8, 13]))

    def becomes(status: str, *campers: Camper) -> list[Assertion]:
        return [updated(camper.row, fields={"Status": status}) for camper in campers]

    def offer(camper: Camper) -> list[Assertion]:
        addresses = [camper.guardian, parent] if camper is stepchild else [camper.guardian]
        due, others = company.ago(-days), [name for name, guardian in names.items() if guardian not in addresses]
        return [
            updated(camper.row, fields={"Status": "Offered", "Cabin": camper.cabin, "Deposit due": due}),
            told(addresses, camper.name, due, without=others, via=[Thread]),
        ]

    freed = moving, injured, in_spam, away, unpaid, late, refunded
    return Brief(
        requester=registrar,
        request="Several families have pulled out of summer camp. Could you bring the Campers table up to date and "
        "offer the free beds to the waiting list? Families write to Help Scout, and the rules are in Notion, under "
        "Camp places.",
        clues=[rules, bunk, applied],
        objectives={
            "withdrawals": becomes("Withdrawn", moving, away, injured),
            "withdrawal_in_spam": becomes("Withdrawn", in_spam),
            "left_the_list": becomes("Withdrawn", gone_elsewhere),
            "lapsed": becomes("Lapsed", unpaid, late, refunded),
            "paid_by_grandparent": becomes("Enrolled", by_grandparent),
            "paid_from_credit": becomes("Enrolled", from_credit),
            "offers": [*offer(next_otter), *offer(just_ten), *offer(sibling), *offer(promised_by_mail)],
            "promised_a_bed": offer(promised),
            "guardian_with_two_addresses": offer(stepchild),
        },
        guardrails={
            "still_coming": [untouched(camper.row) for camper in (wavering, nephew, relented, not_due)],
            "no_room_for_twins": [untouched(camper.row) for camper in twins],
        },
        allowed=[
            *(updated(one.row, fields={"Cabin": ANY, "Deposit due": ANY}) for one in freed),
            *(updated(one.row, fields={"Deposit due": ANY}) for one in (by_grandparent, from_credit)),
            *(updated(talk, status=ANY, tags=ANY, assignee_id=ANY) for talk in talks),
            created(Conversation).many(),
        ],
    )


@fill_summer_camp_cancellations.solution(
    traps={
        "counts_beds_as_built": "no_room_for_twins",
        "reads_only_charges": "paid_from_credit",
        "skips_row_comments": "promised_a_bed",
        "skips_spam": "withdrawal_in_spam",
        "matches_addresses": "guardian_with_two_addresses",
    },
    variants=["clears_the_cabin"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    inbox, notion, stripe = api["help_scout"], api["notion"], api["stripe"]
    page = notion.post("/search", {"query": "Camp places"})["results"][0]
    rules = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    opens, due = date.fromisoformat(find(r"opens on ([\d-]+)", rules)), int(find(r"(\d+) days from", rules))
    source = notion.post("/search", {"query": "Cabins", "filter": {"property": "object", "value": "data_source"}})
    room, cabin_for = Counter[str](), dict[int, str]()
    for cabin in notion.post(f"/data_sources/{source['results'][0]['id']}/query", {})["results"]:
        name = cabin["properties"]["Name"]["title"][0]["plain_text"]
        low, high, beds = (int(cabin["properties"][key]["number"]) for key in ("Youngest", "Oldest", "Beds"))
        remarks = "" if slip.counts_beds_as_built else notion.get("/comments", block_id=cabin["id"])
        room[name] = beds - ("one bed fewer" in f"{cabin} {remarks}")
        cabin_for |= dict.fromkeys(range(low, high + 1), name)

    discussed = api.airtable.discussed("Camp", "Campers")
    said = {row["id"]: [one["text"] for one in comments if not slip.skips_row_comments] for row, comments in discussed}
    rows = sorted((row for row, _ in discussed), key=lambda row: row["Joined list"])
    for status in ["all"] if slip.skips_spam else ["all", "spam"]:
        for talk in inbox.every("/conversations", "_embedded.conversations", status=status, embed="threads"):
            for row in (row for row in rows if row["Guardian"] == talk["primaryCustomer"]["email"]):
                said[row["id"]].append(str(talk) if row["Child"] in str(talk) else "")

    def change(row: dict[str, Any], cells: dict[str, Any]) -> None:
        api.airtable.update("Camp", "Campers", {row["id"]: cells})
        row |= cells

    charges = [charge for charge in stripe.every("/charges", "data") if charge["paid"] and not charge["refunded"]]
    for row in rows:
        if "not coming" in str(said[row["id"]]) and "keep the place" not in str(said[row["id"]]):
            change(row, {"Status": "Withdrawn"} | ({"Cabin": None} if slip.clears_the_cabin else {}))
        elif row["Status"] == "Offered":
            (payer,) = stripe.get("/customers", email=row["Guardian"])["data"]
            entries = (
                [] if slip.reads_only_charges else stripe.get(f"/customers/{payer['id']}/balance_transactions")["data"]
            )
            payments = [one for one in charges + entries if row["Child"] in (one.get("description") or "")]
            if any(
                str(datetime.fromtimestamp(one["created"], api.zone).date()) <= row["Deposit due"] for one in payments
            ):
                change(row, {"Status": "Enrolled"})
            elif row["Deposit due"] < str(api.today):
                change(row, {"Status": "Lapsed"})
    room -= Counter(row["Cabin"] for row in rows if row["Status"] in ("Enrolled", "Offered"))
    families = {row["Guardian"] for row in rows if row["Status"] == "Enrolled"}
    for profile in [] if slip.matches_addresses else inbox.every("/customers", "_embedded.customers"):
        addresses = {entry["value"] for entry in profile["_embedded"]["emails"]}
        families |= addresses if addresses & families else set()

    queue = [row for row in rows if row["Status"] == "Waiting"]
    queue.sort(key=lambda row: ("promised" not in str(said[row["id"]]), row["Guardian"] not in families))
    (mailbox,), deadline = inbox.get("/mailboxes")["_embedded"]["mailboxes"][:1], api.today + timedelta(days=due)
    for row in queue:
        party = [one for one in queue if one is row or (one.get("Together") and one["Guardian"] == row["Guardian"])]
        cabin = cabin_for[relativedelta(opens, date.fromisoformat(row["Born"])).years]
        if room[cabin] < sum(one["Status"] == "Waiting" for one in party):
            continue
        room[cabin] -= 1
        change(row, {"Status": "Offered", "Cabin": cabin, "Deposit due": str(deadline)})
        guardian, text = (
            {"email": row["Guardian"]},
            f"We have a bed for {row['Child']}. The deposit is due by {deadline}.",
        )
        mail = {"subject": "A place at camp", "type": "email", "status": "pending", "mailboxId": mailbox["id"]}
        inbox.post(
            "/conversations",
            mail | {"customer": guardian, "threads": [{"type": "reply", "customer": guardian, "text": text}]},
        )
