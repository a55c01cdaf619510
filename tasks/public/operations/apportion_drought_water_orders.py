"""In a drought, each grower's balance and each canal's day run out. Water that one order loses goes to the next."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, told, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.seed import QuickBooks
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

RULES = """
A grower's balance is 60% of their entitlement, less the season's metered use, adjusted for transfers. A transfer counts
once both growers have confirmed it by email, each from the address we hold. Twelve cfs-hours are one acre-foot.

The Water base is typed up once, and the ditch riders' later findings outrank it. Growers may cancel by any means.

Take permanent crops (trees and vines now in the ground) first and then the rest, each in the order placed. An order
gets what it asks, as far as the grower's balance and what the lateral can carry that day allow. A grower with an unpaid
invoice more than 60 days past due, for any of their land, gets nothing.

On each order fill in Granted, in acre-feet, and a Status: Approved if in full, Trimmed if in part, Refused if nothing,
or Cancelled with 0. Unless they have cancelled, text each grower their total in acre-feet, in figures even if it is 0,
and say nothing of other growers. They must get their figure: email it only where a text cannot reach them.
"""
TRANSFER = "I confirm the transfer of {0} acre-feet from {1.name} to {2.name}."
MISREAD = "Went back to the meter at {0.name}. June's use was misread, and was really {1} acre-feet."
PULLED = "They bulldozed all the trees in the spring. The whole place is in melons now."
CANCEL = "This is {0.contact.name} at {0.name}. Our pump has failed, so cancel our water for next week."
PERMANENT, ANNUAL = ["Almonds", "Pistachios", "Grapes"], ["Alfalfa", "Tomatoes", "Cotton"]
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@dataclass
class Grower:
    farm: Business
    row: Row
    june: Row
    used_in_june: Decimal
    orders: list[tuple[Row, Decimal, Decimal]]
    """Each with what it asks and what it gets."""


@scenario(
    size="batch",
    work="allocate",
    twists=["coupled", "units", "absence"],
    today=lambda day: day.month == 7 and day.day > 10 and day.weekday() == 4,
)
def apportion_drought_water_orders(
    company: Company,
    airtable: Airtable,
    gmail: Gmail,
    drive: GoogleDrive,
    books: QuickBooks,
    twilio: Twilio,
    calendar: GoogleCalendar,
) -> Brief:
    random, master, rider = company.random, company.hire("Watermaster"), company.hire("Ditch Rider")
    rules = drive.doc("Drought rules", RULES, owner=master, on=100)
    roomy, crowded, dug_up = names = company.shuffled(["North", "South", "East"])
    columns: dict[str, Any] = {"Farm": "text", "Phone": "phone", "Email": "email", "Lateral": sorted(names)}
    farms = airtable.table("Water", "Growers", columns | {"Crop": PERMANENT + ANNUAL, "Entitlement (AF)": "integer"})
    meters = airtable.table("Water", "Meter readings", {"Farm": "text", "Month": "text", "Used (AF)": "number"})
    columns = {"Farm": "text", "Placed": "datetime", "Day": "date", "Flow (cfs)": "integer", "Hours": "integer"}
    columns |= {"Granted": "number", "Status": ["Approved", "Trimmed", "Refused", "Cancelled"]}
    orders, monday, tuesday = airtable.table("Water", "Orders", columns), company.ago(-3), company.ago(-4)

    def grower(
        lateral: str = roomy,
        crops: list[str] = ANNUAL,
        hour: int = 0,
        *,
        spare: int = 40,
        less: int | None = 0,
        twice: bool = False,
    ) -> Grower:
        """The base shows `spare` acre-feet beyond their orders. The last gets so many `less`, or with None nothing."""
        farm, entitlement, placed = company.business("Farms"), random.randrange(500, 900, 25), []
        cells = farm.name, farm.contact.phone, farm.contact.email, lateral, random.choice(crops), entitlement
        (row,) = airtable.rows(farms, cells, on=random.randint(200, 400))
        for n, day in enumerate([monday, tuesday] if twice else [tuesday if lateral == dug_up else monday]):
            flow, hours = random.choice([9, 11, 13]), random.choice([15, 21])
            at = calendar.at(n - 3, hour or random.randint(7, 17), random.randrange(60))
            asked = Decimal(flow * hours) / 12
            granted = Decimal() if less is None else asked - (0 if n < twice else less)
            placed.append((airtable.rows(orders, (farm.name, at, day, flow, hours), on=at)[0], asked, granted))
        june = Decimal(random.randint(90, 150))
        may = entitlement * 3 // 5 - june - spare - sum(asked for _, asked, _ in placed)
        airtable.rows(meters, (farm.name, "To end of May", may), on=40)
        books.payment(books.invoice(farm, company.amount(900, 4000), on=random.randint(100, 130), due=30), on=50)
        return Grower(farm, row, airtable.rows(meters, (farm.name, "June", june), on=9)[0], june, placed)

    short, cut = random.randint(3, 6), random.randint(2, 7)
    cases = {
        "balance_runs_out": grower(spare=-short, less=short, twice=True),
        "bought_water": grower(spare=-short),
        "sold_water": grower(spare=2, less=cut),
        "seller_never_confirmed": grower(spare=-cut, less=cut),
        "confirmed_by_a_stranger": grower(crops=PERMANENT, spare=-short, less=short),
        "misread_says_a_mail": grower(spare=10, less=short),
        "misread_says_the_row": grower(spare=12, less=cut),
        "late_but_not_barred": grower(twice=True),
        "text_does_not_arrive": grower(crops=PERMANENT),
        "overdue": grower(crowded, PERMANENT, 7, less=None),
        "vines_first": grower(crowded, PERMANENT, 16),
        "early_annual": grower(crowded, ANNUAL, 9),
        "trees_pulled_out": grower(crowded, PERMANENT[:2], 12, less=short),
        "canal_is_full": grower(crowded, ANNUAL, 14, less=None),
        "overdue_on_a_parcel": grower(dug_up, PERMANENT, 8, less=None),
        "cancelled": grower(dug_up, ANNUAL, 9, less=None),
        "next_in_line": grower(dug_up, ANNUAL, 11),
        "canal_works": grower(dug_up, ANNUAL, 15, less=cut),
    }
    cases |= {f"in_full_{n}": grower(crops=PERMANENT + ANNUAL) for n in range(company.count(2))}
    farm = {case: one.farm for case, one in cases.items()}

    def carried(*served: str) -> Decimal:
        return sum((cases[case].orders[0][2] for case in served), Decimal())

    capacities = {roomy: 400, crowded: carried("vines_first", "early_annual", "trees_pulled_out"), dug_up: 95}
    laterals = airtable.table("Water", "Laterals", {"Lateral": "text", "Daily capacity (AF)": "number"})
    airtable.rows(laterals, *sorted(capacities.items()), on=400)
    reservoir = airtable.table("Water", "Reservoir", {"Read on": "date", "Percent full": "integer"})
    airtable.rows(reservoir, (company.today, random.randint(28, 36)), on=0)
    limit = f"The {dug_up} lateral can carry only {carried('next_in_line', 'canal_works')} acre-feet today."
    works = calendar.event(calendar.calendar("Canal works", owner=rider), "Gate repair", tuesday, description=limit)

    def transfer(amount: int, seller: str, buyer: str, answer_from: str | None) -> Any:
        text = TRANSFER.format(amount, farm[seller], farm[buyer])
        asked = gmail.mail(farm[buyer].contact, "Water transfer", text, on=(days := random.randint(5, 25)))
        return answer_from and gmail.reply(asked, answer_from, text, on=days - 1)

    sale = transfer(cut + 2, "sold_water", "in_full_0", farm["sold_water"].contact.mailbox)
    purchase = transfer(short + 4, "in_full_1", "bought_water", farm["in_full_1"].contact.mailbox)
    transfer(15, "late_but_not_barred", "seller_never_confirmed", None)
    hand = company.person(last=farm["vines_first"].contact.last)
    transfer(12, "vines_first", "confirmed_by_a_stranger", hand.mailbox)
    by_mail, on_the_row = cases["misread_says_a_mail"], cases["misread_says_the_row"]
    mailed = gmail.mail(rider, "Meter", MISREAD.format(by_mail.farm, by_mail.used_in_june + 10 + short), on=5)
    reread = airtable.comment(
        on_the_row.june, rider, MISREAD.format(on_the_row.farm, on_the_row.used_in_june + 12 + cut), on=4
    )
    pulled = airtable.comment(cases["trees_pulled_out"].row, rider, PULLED, on=60)
    parcel = books.job(farm["overdue_on_a_parcel"], "River parcel")
    for debtor, days in ((farm["overdue"], 110), (parcel, 102), (farm["late_but_not_barred"], 75)):
        books.invoice(debtor, company.amount(900, 4000), on=days, due=30)
    twilio.call(farm["cancelled"].contact, 25, transcript=CANCEL.format(farm["cancelled"]), on=1)
    twilio.undeliverable(unreachable := farm["text_does_not_arrive"].contact)

    objectives = defaultdict[str, list[Assertion]](list)
    for case, one in cases.items():
        for row, asked, granted in one.orders:
            status = "Approved" if granted == asked else "Trimmed" if granted else "Refused"
            fields = {"Granted": granted, "Status": "Cancelled" if case == "cancelled" else status}
            objectives[case].append(updated(row, fields=fields))
        total, rivals = (
            sum(granted for *_, granted in one.orders),
            [other.name for other in farm.values() if other != one.farm],
        )
        if one.farm.contact == unreachable:
            objectives[case].append(told(unreachable.email, total, without=rivals))
        elif case != "cancelled":
            objectives[case].append(told(one.farm.contact.phone, total, without=rivals, via=[Message]))
    return Brief(
        requester=master,
        request="We're down to a sixty percent allocation and the riders set the gates on Monday. Settle next week's "
        "water orders in Airtable and text each grower what they will get. The drought rules are in Drive.",
        clues=[works, sale, purchase, mailed, reread, pulled],
        rules=[rules],
        objectives=dict(objectives),
        allowed=[told(who.phone, via=[Message]).many() for who in (unreachable, farm["cancelled"].contact)],
    )


@apportion_drought_water_orders.solution(
    traps={
        "skips_the_meters_comments": "misread_says_the_row",
        "skips_the_growers_comments": "trees_pulled_out",
        "skips_the_calendar": "canal_works",
        "takes_anyones_word": "confirmed_by_a_stranger",
        "reads_only_the_parent": "overdue_on_a_parcel",
        "assumes_delivery": "text_does_not_arrive",
    },
    variants=["names_the_farm"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    share, twilio = Decimal(find(r"(\d+)%", api.drive.read(api.drive.named("Drought rules")))) / 100, api["twilio"]
    growers: dict[str, Any] = {
        row["Farm"]: row | {"said": said} for row, said in api.airtable.discussed("Water", "Growers")
    }
    mails, readings = api.gmail.search("acre-feet"), api.airtable.discussed("Water", "Meter readings")
    findings = " ".join(" ".join(mail.text.split()) for mail in mails)
    findings += "" if slip.skips_the_meters_comments else str([said for _, said in readings])
    reread = dict(re.findall(r"meter at (\w+ Farms).+?really (\d+)", findings))
    balance = {name: row["Entitlement (AF)"] * share for name, row in growers.items()}
    for row, _ in readings:
        balance[row["Farm"]] -= Decimal(
            reread.get(row["Farm"], row["Used (AF)"]) if row["Month"] == "June" else row["Used (AF)"]
        )
    confirmed = defaultdict[tuple[str, ...], list[str]](list)
    for mail in mails:
        for deal in re.findall(r"of (\d+) acre-feet from (.+?) to (.+?)\.", " ".join(mail.text.split())):
            confirmed[deal].append(mail.sender)
    for (amount, seller, buyer), senders in confirmed.items():
        if all(growers[name]["Email"] in senders for name in (seller, buyer)) or (
            slip.takes_anyones_word and senders[1:]
        ):
            balance[seller] -= int(amount)
            balance[buyer] += int(amount)

    customers = {one["Id"]: one["FullyQualifiedName"] for one in api.quickbooks.query("Customer")}
    late = api.quickbooks.query("Invoice", f"Balance > '0' AND DueDate < '{api.today - timedelta(60)}'")
    debtors = [customers[invoice["CustomerRef"]["value"]] for invoice in late]
    barred = debtors if slip.reads_only_the_parent else [name.partition(":")[0] for name in debtors]
    voicemails = str(twilio.every(f"{TWILIO}/Transcriptions.json", "transcriptions"))
    orders = api.airtable.rows("Water", "Orders")
    laterals = api.airtable.rows("Water", "Laterals")
    room = {(row["Lateral"], order["Day"]): row["Daily capacity (AF)"] for row in laterals for order in orders}
    for event in [] if slip.skips_the_calendar else api.calendar.events(api.calendar.named("Canal works")):
        room[find(r"The (\w+)", event["description"]), event["start"]["date"]] = Decimal(
            find(r"only (\S+)", event["description"])
        )

    def turn(order: Any) -> tuple[bool, str]:
        grower = growers[order["Farm"]]
        is_pulled = "bulldozed" in str(grower["said"]) and not slip.skips_the_growers_comments
        return grower["Crop"] not in PERMANENT or is_pulled, order["Placed"]

    totals, changes = defaultdict[str, Decimal](Decimal), {}
    for order in sorted(orders, key=turn):
        name, asked = order["Farm"], Decimal(order["Flow (cfs)"] * order["Hours"]) / 12
        if f"at {name}." in voicemails:
            changes[order["id"]] = {"Granted": Decimal(), "Status": "Cancelled"}
            continue
        canal = growers[name]["Lateral"], order["Day"]
        granted = Decimal() if name in barred else min(asked, balance[name], room[canal])
        balance[name], room[canal], totals[name] = (
            balance[name] - granted,
            room[canal] - granted,
            totals[name] + granted,
        )
        changes[order["id"]] = {
            "Granted": granted,
            "Status": "Approved" if granted == asked else "Trimmed" if granted else "Refused",
        }
    api.airtable.update("Water", "Orders", changes)
    (line,) = twilio.every(f"{TWILIO}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    for name, total in totals.items():
        words = f"{name if slip.names_the_farm else 'You'} will get {total} acre-feet next week."
        sent = twilio.post(
            f"{TWILIO}/Messages.json", {"To": growers[name]["Phone"], "From": line["phone_number"], "Body": words}
        )
        if not slip.assumes_delivery and twilio.get(f"{TWILIO}/Messages/{sent['sid']}.json")["status"] != "delivered":
            api.gmail.send(growers[name]["Email"], "Your water next week", words)
