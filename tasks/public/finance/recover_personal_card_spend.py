"""Consultants' card charges are sorted by where each of them really was, who travelled, and who had said yes."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal
from itertools import cycle
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.quickbooks.records import Purchase
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.records import Message
from simulators.slack.seed import Slack

POLICY = """
## What is personal
Meals, rooms and fares are business only if they are the cardholder's own, and are for a day that the cardholder spent,
or is to spend, on site with a client. A night belongs to the day it begins. Calendars are a start, but people
forget to keep them up, and a day of approved leave is never a client day. Software is always business.
Anything else is personal, unless whoever was then the cardholder's line manager agreed to it before it was charged.
## What we do about it
Edit the expense in QuickBooks, so that the personal line is on Employee Receivables. No journals, please. Leave alone
any charge for which we have since had the money back, from anyone.
Then send each person who owes anything a direct message in Slack with their total. It is nobody else's business.
"""
DAY = timedelta(days=1)
ON_THE_TRIP = ["client_dinner", "leave_in_the_trip", "leave_cancelled", "companion_in_the_memo", "booked_ahead"]
ON_THE_TRIP += ["companion_on_the_ticket", "own_ticket", "own_ticket", "stayed_on"]
AT_HOME = ["no_trip", "no_trip", "day_not_in_the_calendar", "remote_day", "refunded", "taken_from_pay", "software"]
AT_HOME += ["agreed", "agreed_afterwards"]
PERSONAL = ["leave_in_the_trip", "companion_in_the_memo", "companion_on_the_ticket", "stayed_on", "no_trip"]
PERSONAL += ["remote_day", "agreed_afterwards", "agreed_by_the_next_manager"]


@scenario(size="batch", work="audit", twists=["evidence", "authority", "privacy"], today=lambda day: 3 < day.day < 18)
def recover_personal_card_spend(
    company: Company, books: QuickBooks, bamboohr: BambooHR, calendar: GoogleCalendar, slack: Slack, notion: Notion
) -> Brief:
    random, controller = company.random, company.colleague("Controller")
    first = (company.today.replace(day=1) - DAY).replace(day=1)
    mondays = [first + (-first.weekday() % 7 + 7 * week) * DAY for week in range(3)]
    next_trip = mondays[0] + 63 * DAY
    manager, next_manager = (company.hire("Practice Lead", "Consulting") for _ in range(2))
    team = [company.hire("Consultant", "Consulting", manager=manager) for _ in range(6)]
    policy, clues = notion.page("Company cards", POLICY, by=controller, on=260), list[Record]()
    receivable = books.account("Employee Receivables", "Other Current Asset")
    chat, receipts = slack.channel("consulting", manager, *team), slack.channel("receipts", *team)
    cards = {person: books.account(f"Visa, {person.name}", "Credit Card") for person in team}
    weeks, clients = {person: random.sample(mondays, 2) for person in team}, {}
    for person, (away, _) in weeks.items():
        clients[person] = company.business("Manufacturing")
        calendar.event(person, f"On site at {clients[person].name}", away, days=4)
    bamboohr.job(moved := random.choice(team), company.today.replace(day=1), manager=next_manager)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    owed, allowed, days_used = defaultdict[Person, Decimal](Decimal), list[Assertion](), Counter[tuple[Person, date]]()
    quotable = list[Decimal]()

    def draw_price(person: Person) -> Decimal:
        """No charge or total may equal another person's, or telling one of them would give the other's away."""
        while True:
            price = company.amount(60, 190)
            figures = [so_far + charge for so_far in (0, owed.get(person, 0)) for charge in (price, price * 3)]
            if not any(figure in quotable for figure in figures):
                quotable.extend(figures)
                return price

    def plant(case: str, person: Person, day: date) -> Purchase:
        """One charge, with whatever decides it. Any personal part is its last line."""
        merchant, price = company.business("Bistro"), draw_price(person)
        lines = [books.line("Meals", price, f"Dinner on {day}")]
        if case.startswith(("companion", "own_ticket", "booked")):
            merchant, flown = company.business("Air"), next_trip if case == "booked_ahead" else day
            flyer = company.person() if case.startswith("companion") else person
            named = f", passenger {flyer.name}" * (case == "companion_in_the_memo")
            lines = [books.line("Travel", price * 3, f"Flight on {flown}{named}")]
            ticket = {"ticket.txt": f"{merchant.name}, {flown}. Passenger: {flyer.name}. Fare ${price * 3}."}
            slack.post(receipts, person, "Ticket attached.", files=ticket, on=day)
        if case == "booked_ahead":
            calendar.event(person, f"On site at {clients[person].name}", next_trip, days=2)
        elif case == "stayed_on":
            merchant, nights = company.business("Hotel"), (day, weeks[person][0] + 4 * DAY)
            lines = [books.line("Travel", price, f"Room, night of {night}") for night in nights]
            day = nights[-1] + DAY
        elif case == "software":
            merchant, lines = (
                company.business("Cloud"),
                [books.line("Dues and Subscriptions", price, "Diagram software")],
            )
        elif case.startswith("leave"):
            bamboohr.leave(person, day, dates={day: 8}, status="canceled" if case == "leave_cancelled" else "approved")
        elif case in ("day_not_in_the_calendar", "remote_day"):
            where = "remotely" if case == "remote_day" else "on site"
            work = books.line("Service Revenue", 1800, f"{person.name}, one day {where}", service_date=day)
            invoice = books.invoice(clients[person], work, on=day + 3 * DAY)
            clues.extend([invoice] * (case != "remote_day"))
        elif case == "refunded":
            books.expense(merchant, *lines, on=day + 4 * DAY, bank=cards[person], credit=True)
        elif case == "taken_from_pay":
            recovered = books.line("Meals", -price, f"{person.name}: dinner at {merchant.name}, deducted from pay")
            clues.append(books.journal("Payroll adjustments", ("Accrued Liabilities", price), recovered, on=2))
        elif case.startswith("agreed"):
            asked = day + (2 if case == "agreed_afterwards" else -3) * DAY
            post = slack.post(
                chat, person, f"Is it all right for dinner at {merchant.name} to go on my card?", on=asked
            )
            slack.reply(post, next_manager if case == "agreed_by_the_next_manager" else manager, "Yes, that is fine.")
        return books.expense(merchant, *lines, on=day, bank=cards[person])

    cases = [*ON_THE_TRIP, *AT_HOME, *["client_dinner"] * company.count(2)]
    turns = [*zip(company.shuffled(cases), cycle(team), strict=False)]
    for case, person in [("agreed_by_the_last_manager", moved), ("agreed_by_the_next_manager", moved), *turns]:
        monday = weeks[person][case not in ON_THE_TRIP]
        day = monday + days_used[person, monday] * DAY
        days_used[person, monday] += 1
        charge = plant(case, person, day)
        if case in PERSONAL:
            personal = charge.lines[-1].amount
            owed[person] += personal
            net = {cards[person]: -charge.total, receivable: personal, books.account("Travel"): charge.total - personal}
            objectives[case].append(updated(charge, net=net))
            allowed.append(updated(charge, lines=ANY, memo=ANY))
        else:
            guardrails[case].append(untouched(charge))

    return Brief(
        requester=controller,
        request=f"Time for the card review: the six consultants, charges dated in {first:%B}. Move anything personal "
        "to their receivable and tell them what they owe. The card policy is in Notion.",
        clues=clues,
        rules=[policy],
        objectives={**objectives, "told": [told(person, total, via=[Message]) for person, total in owed.items()]},
        guardrails={
            **guardrails,
            "private": [withheld(total, only_to=[person, controller, company.me]) for person, total in owed.items()],
        },
        allowed=allowed,
    )


def client_days(api: Api, slip: Slips, person: Any, invoices: list[Any], leave: list[Any]) -> list[str]:
    days = []
    for trip in api.calendar.events(person["workEmail"], q="On site"):
        start, end = (date.fromisoformat(trip[side]["date"]) for side in ("start", "end"))
        days += [str(start + n * DAY) for n in range((end - start).days)]
    for line in (line for invoice in invoices for line in invoice["Line"] if not slip.trusts_the_calendars):
        if line.get("Description") == f"{person['displayName']}, one day on site":
            days.append(line["SalesItemLineDetail"]["ServiceDate"])
    off = [day for request in leave if request["employeeId"] == person["id"] for day in request["dates"]]
    return [day for day in days if day not in off]


@recover_personal_card_spend.solution(
    traps={
        "trusts_the_calendars": "day_not_in_the_calendar",
        "skips_the_tickets": "companion_on_the_ticket",
        "skips_the_journals": "taken_from_pay",
        "goes_by_todays_manager": "agreed_by_the_next_manager",
        "posts_in_the_channel": "private",
    },
    variants=["notes_it_in_the_memo"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, hr, first = api.quickbooks, api.bamboohr, (api.today.replace(day=1) - DAY).replace(day=1)
    page = api["notion"].post("/search", {"query": "Company cards"})["results"][0]
    api["notion"].get(f"/pages/{page['id']}/markdown")
    (receivable,) = books.query("Account", "Name = 'Employee Receivables'")
    charges, invoices, journals = (
        books.query(kind, f"TxnDate >= '{first}'") for kind in ("Purchase", "Invoice", "JournalEntry")
    )
    repaid = str([one for one in charges if one.get("Credit")] + ([] if slip.skips_the_journals else journals))
    leave = hr.get("/time_off/requests", start=str(first), end=str(api.today), status="approved")
    posts, tickets = api.slack.history("consulting"), []
    for post in api.slack.every("/conversations.history", "messages", channel=api.slack.channel("receipts")):
        tickets += [str(api.slack.get("/files.info", file=file["id"])) for file in post.get("files", ())]

    for person in (one for one in hr.get("/employees/directory")["employees"] if one["jobTitle"] == "Consultant"):
        name, total, days = person["displayName"], Decimal(), client_days(api, slip, person, invoices, leave)
        jobs = sorted(hr.get(f"/employees/{person['id']}/tables/jobInfo"), key=lambda job: job["date"])
        manager = [job["reportsTo"] for job in jobs if job["date"] <= str(first) or slip.goes_by_todays_manager][-1]
        yeses = [post for post in posts if api.slack.people[post.author]["real_name"] == manager and "Yes" in post.text]
        for charge in (one for one in charges if name in one["AccountRef"]["name"]):
            merchant = charge["EntityRef"]["name"]
            asked = [post.ts for post in posts if merchant in post.text]
            is_agreed = any(yes.thread_ts in asked and str(yes.sent.date()) < charge["TxnDate"] for yes in yeses)
            ticket = str([one for one in tickets if merchant in one and not slip.skips_the_tickets])
            personal = [
                line
                for line in charge["Line"]
                if any(day not in days for day in re.findall(r"[\d-]{10}", line["Description"]))
                or any(flyer != name for flyer in re.findall(r"[Pp]assenger:? (\w+ \w+)", line["Description"] + ticket))
            ]
            if personal and not is_agreed and merchant not in repaid:
                for line in personal:
                    line["AccountBasedExpenseLineDetail"]["AccountRef"] = {"value": receivable["Id"]}
                    total += line["Amount"]
                edit = {key: charge[key] for key in ("Id", "SyncToken", "PaymentType", "AccountRef", "Line")} | {
                    "sparse": True
                }
                books.save("Purchase", edit | ({"PrivateNote": "Personal"} if slip.notes_it_in_the_memo else {}))
        if total:
            to = "#consulting" if slip.posts_in_the_channel else person["workEmail"]
            api.slack.send(to, f"{name}, your personal card charges for {first:%B} come to ${total:,.2f}.")
