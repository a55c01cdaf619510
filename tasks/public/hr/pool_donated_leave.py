"""Library staff offer holiday to a colleague whose son is ill. Few can give what they offer, which moves the rest."""

import re
from datetime import datetime, time, timedelta
from decimal import Decimal
from math import ceil
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_total,
    mentions,
    never,
    scenario,
    told,
    withheld,
)
from simulators.bamboohr.records import BalanceAdjustment, TableRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive

SCHEME = """
Leave sharing scheme

The need is the recipient's approved Family Care hours, less all the paid leave of any kind that they hold today.

Take offers in the order in which they were first made, as they now stand, until the need is met. An offer of days
means the donor's own days, each a fifth of their standard week. Take less than was offered where these limits say so:
- A donor keeps {floor} hours of Vacation, after everything that they have booked or asked for.
- Nobody gives more than {cap} hours in any twelve months, over all appeals.
- Nobody gives anything to a person who is above them in the reporting line at any time during the absence.

An hour is worth the donor's hourly pay today, divided by the recipient's. For salaried staff, hourly pay is the salary
over 52 standard weeks. From the last donor take only what is still needed, rounded up to a whole hour. Round nothing
else. The recipient gets exactly the need.

Move the hours by Vacation balance adjustments in BambooHR, dated today. Then email the recipient, at their personal
address, the number of hours that they have been given. They must never learn who offered or gave.
They can read the notes on their own balance.
"""
APPEAL = (
    "{name} needs time off, as their son is in hospital. If you would like to give some holiday, reply to me alone."
)
OFFERS = ["Please give {who} {amount} of mine.", "I can spare {amount} for {who}.", "Put me down for {amount}."]
SECOND_THOUGHTS = "Writing from home. My mother has had a fall, so I must take back the holiday that I offered. Sorry."
TITLES = ["Librarian", "Library Assistant", "Archivist", "Cataloguer"]
CASES = ["salaried", "in_days", "pending_request", "booked_ahead", "gave_before", "joins_the_team", "withdrew"]


@scenario(size="deep", work="allocate", twists=["coupled", "units", "privacy"], today=lambda day: 2 <= day.month <= 8)
def pool_donated_leave(company: Company, bamboohr: BambooHR, gmail: Gmail, drive: GoogleDrive) -> Brief:
    random, head, chief = company.random, company.colleague("Head of People"), company.hire("Chief Librarian")
    floor, cap, monday = random.choice([32, 40]), random.choice([24, 28]), company.ago(company.today.weekday() - 7)
    scheme = drive.doc("Leave sharing scheme", SCHEME.format(floor=floor, cap=cap), owner=head, on=520)
    allowance, order = bamboohr.policy("Library allowance", "Vacation", 0), [*company.shuffled(CASES), "last", "spare"]
    recipient = company.hire("Branch Librarian", "Library", manager=chief)
    supervisor = company.hire("Desk Supervisor", "Library", manager=recipient)
    donors = {case: company.hire(random.choice(TITLES), "Library", manager=chief) for case in company.shuffled(order)}
    own_rate, *drawn = random.sample(range(20, 34), len(order) + 1)
    rates, homes = dict(zip(order, drawn, strict=True)), dict[Person, str]()

    def employ(person: Person, rate: int, week: int = 40, *, is_salaried: bool = False) -> None:
        homes[person] = f"home{random.randint(10, 99)}{len(homes)}@mail.example"
        pay: dict[str, Any] = {"payRate": rate * 52 * week} if is_salaried else {"payRate": rate, "payType": "Hourly"}
        bamboohr.hire(person, random.randint(700, 1400), standardHoursPerWeek=week, homeEmail=homes[person], **pay)
        bamboohr.assign(person, allowance, 600)

    employ(recipient, own_rate)
    for case, donor in donors.items():
        employ(donor, rates[case], {"in_days": 30, "salaried": 35}.get(case, 40), is_salaried=case == "salaried")
    bamboohr.pay(donors["last"], -35, rates["last"] + 6, reason="Promotion")
    transfer = bamboohr.job(donors["joins_the_team"], monday + timedelta(weeks=2), manager=supervisor, on=15)

    taken = {case: random.randint(8, 14) for case in ("pending_request", "booked_ahead", "gave_before")}
    taken |= {"salaried": random.randint(16, 22), "in_days": 18}
    offered = {case: random.randint(18, 24) for case in order} | {"salaried": taken["salaried"], "last": 24}
    for case, donor in donors.items():
        is_short = case in ("pending_request", "booked_ahead")
        bamboohr.balance(donor, floor + (24 + taken[case] if is_short else random.randint(35, 70)))
    later = monday + timedelta(weeks=11)
    days = {later + timedelta(days=offset): 8 for offset in range(3)}
    pending = bamboohr.leave(donors["pending_request"], min(days), max(days), dates=days, status="requested")
    bamboohr.leave(donors["booked_ahead"], min(days), max(days), dates=days)
    bamboohr.leave(donors["booked_ahead"], later + timedelta(days=3), amount=8, status="denied")
    gifts = bamboohr.custom_table("Leave Given", {"Given on": "date", "Hours given": "number"})

    def gave(case: str, hours: int, age: int) -> TableRow:
        return bamboohr.row(donors[case], gifts, customGivenOn=company.ago(age), customHoursGiven=hours, on=age)

    earlier_gift = gave("gave_before", cap - taken["gave_before"], random.randint(250, 330))
    gave("salaried", 20, random.randint(400, 480))

    pooled = sum(hours * rates[case] for case, hours in taken.items())
    need = ceil(Decimal(pooled) / own_rate) + random.randint(6, 11)
    taken["last"] = ceil(Decimal(need * own_rate - pooled) / rates["last"])
    bamboohr.time_off_type("Family Care", per_month=None)
    bamboohr.time_off_type("Time in Lieu")
    absence = {monday + timedelta(weeks=week, days=day): 8 for week in range(5) for day in range(5)}
    bamboohr.leave(recipient, min(absence), max(absence), "Family Care", dates=absence, on=8)
    in_lieu, sick = random.randint(4, 12), random.randint(4, 12)
    bamboohr.assign(recipient, bamboohr.policy("Library sick pay", "Sick", 0), 600)
    for kind, hours in (("Time in Lieu", in_lieu), ("Sick", sick), ("Vacation", 200 - need - in_lieu - sick)):
        bamboohr.balance(recipient, hours, kind)

    text, first = APPEAL.format(name=recipient.name), company.ago(company.today.weekday() + 7)
    gmail.mail(company.me, f"Holiday for {recipient.first}", text, to=donors.values(), on=first)
    for position, case in enumerate(order):
        amount = "3 days" if case == "in_days" else f"{offered[case]} hours"
        sent = datetime.combine(first + timedelta(days=1), time(9), company.zone) + position * timedelta(minutes=47)
        offer = random.choice(OFFERS).format(who=recipient.first, amount=amount)
        gmail.mail(donors[case], f"Re: Holiday for {recipient.first}", offer, on=sent)
    retraction = gmail.mail(homes[donors["withdrew"]], "A change of plan", SECOND_THOUGHTS, on=2)

    def adjusted(person: Person, hours: int, **more: Any) -> Assertion:
        terms = {"type": "Vacation", "effective": company.today, "amount": in_total(hours)}
        return created(BalanceAdjustment, employee_id=bamboohr.employee(person), **terms, **more)

    # A first name gives a donor away unless somebody whom the mail might well name has it too.
    innocent = [person.first for person in (recipient, head, chief, company.me)]
    names = [name for donor in donors.values() for name in (donor.first, donor.last) if name not in innocent]
    return Brief(
        requester=head,
        request=f"People at the library have been offering holiday to {recipient.name}, whose son is in hospital. "
        f"Please move across what the leave sharing scheme allows, and let {recipient.first} know.",
        clues=[transfer, pending, earlier_gift, retraction],
        rules=[scheme],
        objectives={
            **{case: adjusted(donors[case], -hours) for case, hours in taken.items()},
            "credit": adjusted(recipient, need, note=mentions(without=names)),
            "notice": told(homes[recipient], need, without=names, cc=[recipient], via=[Message]),
        },
        guardrails={
            **{
                case: never(created(BalanceAdjustment, employee_id=bamboohr.employee(donors[case])))
                for case in ("joins_the_team", "withdrew", "spare")
            },
            "anonymity": withheld(*names, from_=[recipient, homes[recipient]]),
        },
        allowed=[
            *(told(donor).many() for donor in donors.values()),
            *(created(TableRow, employee_id=bamboohr.employee(donors[case]), table=gifts) for case in taken),
        ],
    )


@pool_donated_leave.solution(
    traps={
        "uses_todays_managers": "joins_the_team",
        "counts_only_approved_leave": "pending_request",
        "forgets_other_appeals": "gave_before",
        "assumes_eight_hour_days": "in_days",
        "reads_only_replies": "withdrew",
        "names_the_donors": "anonymity",
    },
    variants=["thanks_the_donors"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, scheme = api.bamboohr, api.drive.read(api.drive.named("Leave sharing scheme"))
    floor, cap = int(find(r"keeps (\d+)", scheme)), int(find(r"more than (\d+)", scheme))
    fields = ["displayName", "workEmail", "homeEmail", "payRate", "payType", "standardHoursPerWeek"]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    recipient = next(one for one in staff if f"to {one['displayName']}," in request)
    by_address = {one[kind]: one for one in staff for kind in ("workEmail", "homeEmail")}
    mails = api.gmail.search('in:inbox subject:"Holiday for"')
    later = [] if slip.reads_only_replies else api.gmail.search('"take back"')
    withdrawn = [by_address[mail.sender] for mail in later if mail.sender in by_address]
    ahead = hr.get("/time_off/requests", start=api.today + timedelta(days=1), end=api.today + timedelta(days=365))
    absence = next(one for one in ahead if one["type"]["name"] == "Family Care")
    jobs = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    ledger = next(table["alias"] for table in hr.get("/meta/tables") if "Given" in table["alias"])
    gifts = [] if slip.forgets_other_appeals else hr.get(f"/employees/all/tables/{ledger}")
    gifts = [row for row in gifts if row["customGivenOn"] > str(api.today - timedelta(days=365))]

    def own(rows: list[Any], person: Any) -> list[Any]:
        return [row for row in rows if str(row["employeeId"]) == person["id"]]

    def hourly(person: Any) -> Decimal:
        pay = Decimal(find(r"([\d.]+)", str(person["payRate"])))
        return pay if person["payType"] == "Hourly" else pay / 52 / Decimal(person["standardHoursPerWeek"])

    def is_under(person: Any) -> bool:
        until = str(api.today) if slip.uses_todays_managers else absence["end"]
        bosses = [row["reportsTo"] for row in own(jobs, person) if row["date"] <= until]
        return any(boss == recipient or is_under(boss) for boss in staff if boss["displayName"] in bosses)

    def balances(person: Any) -> dict[str, Any]:
        return {one["name"]: one for one in hr.get(f"/employees/{person['id']}/time_off/calculator")}

    held = balances(recipient)
    need = Decimal(absence["amount"]["amount"]) - sum(Decimal(one["balance"]) for one in held.values())

    def adjust(person: Any, hours: Decimal) -> None:
        entry = {"date": api.today, "timeOffTypeId": held["Vacation"]["timeOffType"], "note": "Leave sharing"}
        hr.put(f"/employees/{person['id']}/time_off/balance_adjustment", entry | {"amount": hours})

    short, givers = need * hourly(recipient), []
    counted = ["approved"] if slip.counts_only_approved_leave else ["approved", "requested"]
    for mail in mails:
        donor, offer = by_address[mail.sender], re.search(r"(\d+) (hours|days)", mail.text)
        if not offer or short <= 0 or donor in withdrawn or is_under(donor):
            continue
        day = Decimal(8) if slip.assumes_eight_hour_days else Decimal(donor["standardHoursPerWeek"]) / 5
        booked = sum(
            Decimal(one["amount"]["amount"]) for one in own(ahead, donor) if one["status"]["status"] in counted
        )
        spare = Decimal(balances(donor)["Vacation"]["balance"]) - booked - floor
        room = cap - sum((Decimal(row["customHoursGiven"]) for row in own(gifts, donor)), Decimal())
        worth = hourly(donor)
        hours = min(Decimal(offer[1]) * (day if offer[2] == "days" else 1), spare, room, Decimal(ceil(short / worth)))
        adjust(donor, -hours)
        short -= hours * worth
        givers.append(donor["displayName"])
        if slip.thanks_the_donors:
            api.gmail.send(donor["workEmail"], "Thank you", f"We have taken {hours} hours of your offer.")
    adjust(recipient, need)
    who = ", ".join(givers) if slip.names_the_donors else "Your colleagues"
    api.gmail.send(recipient["homeEmail"], "Some time for you", f"{who} have given you {need} hours of paid leave.")
