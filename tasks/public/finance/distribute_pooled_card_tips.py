"""A taproom's tips are pooled by the night, so one wrong hour or job on the rota moves everyone's share."""

import re
from collections import Counter
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack
from simulators.stripe.seed import Stripe

AGREEMENT = """
Tip agreement, as voted by the taproom staff

Each night has its own pool: the tips on the card payments in Stripe, up to 3 the next morning. Service charges belong
to the house. A tab that was refunded in full or charged back leaves no tip.

We share it by the hours that each of us really worked that night, times the points for the job held that night:
Bartender {Bartender}, Barback {Barback}, Trainee {Trainee}. BambooHR is the record of jobs and qualifications.
A bartender counts as a barback while their server permit is out of date. Nobody shares on a night when they are a
manager, whether for good or standing in.

The rota is only the plan, and its cells are never corrected. A swap counts if the Taproom Manager approved it.

Round each night's shares down to the cent; the odd cents stay in Tips Held. Finance enters each person's total for the
week in the payroll sheet, and posts one journal for the sum, dated the Sunday, from Tips Held to Payroll Clearing.
"""
OFFER = "We are pleased to offer you work in the taproom. Your hours will vary from week to week."
ACTING = "Thank you for agreeing to stand in as manager on {day}. You will have the keys and charge of the staff."
SENT_HOME = "{name} cut a hand on a glass on {day}, and went home after {hours} hours."
SWAP = "Could {taker} take my whole shift on {day}?"
PERMIT, TIPS = "Alcohol server permit", "Tips (USD)"
CLOSING = timedelta(hours=3)


@scenario(
    size="batch", work="allocate", twists=["units", "coupled"], today=lambda day: day.weekday() == 1, bare=[Stripe]
)
def distribute_pooled_card_tips(
    company: Company,
    stripe: Stripe,
    sheets: GoogleSheets,
    hr: BambooHR,
    slack: Slack,
    drive: GoogleDrive,
    books: QuickBooks,
) -> Brief:
    random, manager = company.random, company.hire("Taproom Manager")
    nights = [company.ago(days) for days in range(6, 1, -1)]
    points = {"Bartender": random.choice([5, 6]), "Barback": random.choice([3, 4]), "Trainee": 2}
    folder = drive.folder("Taproom", owner=manager, on=500)
    agreement = drive.doc("Tip agreement", AGREEMENT.format(**points), folder=folder, on=400)
    titles = [*["Bartender"] * 7, *["Barback"] * 3, "Trainee"]
    staff = [company.hire(title, manager=manager) for title in titles]
    giver, taker, promoted, acting, unlicensed, renewed, injured, sick, refused, keen, trainee = staff
    hours = {
        (person, night): random.randint(5, 9)
        for number, person in enumerate(staff)
        for night in nights
        if night != nights[number % 5]
    }
    plan = [[person.name, *(hours.get((person, night), "") for night in nights)] for person in company.shuffled(staff)]
    rota = sheets.spreadsheet("Taproom rota", 12, folder)
    sheets.tab(rota, "Hours", ["Name", *map(str, nights)], plan)

    hr.course(PERMIT, renew_months=24)
    for person in staff:
        hr.hire(person, random.randint(800, 1200), manager=manager, payType="Hourly")
        age = random.randint(750, 790) if person in (unlicensed, renewed) else random.randint(60, 600)
        hr.training(person, PERMIT, age)
    hr.training(renewed, PERMIT, 30)
    jobs = {(person, night): person.title for person, night in hours} | {(taker, nights[1]): taker.title}
    jobs |= {(unlicensed, night): "Barback" for night in nights} | {(acting, nights[4]): "Manager"}
    for person, title, first in ((promoted, "Assistant Manager", 2), (trainee, "Bartender", 3)):
        hr.job(person, nights[first], jobTitle=title)
        jobs |= {(person, night): title for night in nights[first:]}
    letter = hr.file(acting, "Letter.pdf", ACTING.format(day=nights[4]), on=10)
    hr.file(sick, "Letter.pdf", OFFER, on=700)
    absence = hr.leave(sick, nights[0], type="Sick", amount=hours.pop((sick, nights[0])), on=nights[0])
    hr.leave(keen, nights[1], status="denied", on=12)
    hours[injured, nights[3]] = stayed = random.randint(2, 3)
    early = drive.comment(rota, manager, SENT_HOME.format(name=injured.name, day=nights[3], hours=stayed), on=2)

    channel = slack.channel("taproom", manager, *staff)
    slack.post(channel, manager, f"Congratulations to {promoted.name}, who moves up to management this week!", on=8)
    request = slack.post(channel, giver, SWAP.format(taker=taker.name, day=nights[1]), on=8)
    approval = slack.reply(request, manager, "Approved.")
    hours[taker, nights[1]] = hours.pop((giver, nights[1]))
    hope = slack.post(channel, refused, SWAP.format(taker=keen.name, day=nights[4]), on=7)
    slack.reply(hope, keen, "Fine by me.")
    slack.reply(hope, manager, "Sorry, no. The rota stands.")

    guests, pools = [stripe.customer(company.person()) for _ in range(12)], Counter[date]()

    def tab(night: date, hour: int, *, counts: bool = True, service: int = 0) -> Any:
        tip, paid = random.randint(2500, 9000), datetime.combine(night, time(), company.zone)
        paid += timedelta(hours=hour, minutes=random.randint(0, 55))
        pools[night] += tip * counts
        metadata = {"tip_cents": str(tip)} | ({"service_charge_cents": str(service)} if service else {})
        amount = tip + service + 50 * random.randint(300, 900)
        return stripe.charge(random.choice(guests), amount, "Taproom tab", on=paid, metadata=metadata)

    for night in (company.ago(9), *nights):
        for hour in (*(random.randint(17, 23) for _ in range(company.count(3))), random.randint(24, 25)):
            tab(night, hour)
    tab(nights[3], 22, service=random.randrange(20_000, 40_000, 500))
    stripe.refund(tab(nights[1], 20, counts=False), on=3)
    stripe.refund(tab(nights[2], 21), 1200, on=3)
    stripe.dispute(tab(nights[0], 19, counts=False), status="lost", on=1)

    weights = {shift: worked * points.get(jobs[shift], 0) for shift, worked in hours.items()}
    shares = Counter[Person]()
    for (person, night), weight in weights.items():
        shares[person] += pools[night] * weight // sum(weights.get((other, night), 0) for other in staff)
    held, clearing = (books.account(name, "Other Current Liability") for name in ("Tips Held", "Payroll Clearing"))
    collected = company.amount(4000, 5000)
    books.journal("Card tips collected to date", ("Checking", collected), (held, -collected), on=1)
    listed = company.shuffled(staff)
    payroll = sheets.tab(
        sheets.spreadsheet("Payroll", 3, folder), "This run", ["Name", TIPS], [[one.name] for one in listed]
    )
    rows, total = dict(zip(listed, sheets.rows(payroll), strict=True)), Decimal(shares.total()) / 100
    sheets.tab(sheets.spreadsheet("Cellar count", 1), "Kegs", ["Beer", "Full"], [["Pale ale", 14], ["Stout", 6]])
    cases = {
        "swap": [giver, taker],
        "swap_refused": [refused, keen],
        "changed_job": [promoted, trainee],
        "stood_in": [acting],
        "permits": [unlicensed, renewed],
        "went_home": [injured],
        "off_sick": [sick],
    }
    entries = {
        case: [updated(rows[person], cells={TIPS: Decimal(shares[person]) / 100}) for person in people]
        for case, people in cases.items()
    }
    return Brief(
        requester=company.colleague("Controller"),
        request="Payroll goes this afternoon. Could you share out last week's card tips among the taproom staff and "
        "book the amount in QuickBooks? The agreement, rota and payroll sheet are in the Taproom folder.",
        clues=[agreement, letter, absence, early, approval],
        objectives={**entries, "journal": created(JournalEntry, net={held: total, clearing: -total}, date=nights[-1])},
    )


@distribute_pooled_card_tips.solution(
    traps={
        "days_end_at_midnight": "swap",
        "todays_titles": "changed_job",
        "skips_the_files": "stood_in",
        "skips_training": "permits",
        "skips_comments": "went_home",
        "skips_leave": "off_sick",
    },
    variants=["credits_each_person"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    files = {file["name"]: file for file in api.drive.inside(api.drive.find("name = 'Taproom'")[0])}
    hr, agreement = api.bamboohr, api.drive.read(files["Tip agreement"])
    points = {job: int(find(rf"{job} (\d)", agreement)) for job in ("Bartender", "Barback", "Trainee")}
    rota = api.sheets.rows(files["Taproom rota"], "Hours")
    nights = [column for column in rota[0] if column[0].isdigit()]
    hours = {(row["Name"], night): int(row[night] or 0) for row in rota for night in nights}
    posts, manager = api.slack.history("taproom"), api.slack.titled("Taproom Manager")
    approved = [post.thread_ts for post in posts if post.author == manager and "Approved" in post.text]
    people = {one["displayName"]: one for one in hr.get("/employees/directory")["employees"]}
    for post in (post for post in posts if post.ts in approved):
        giver = next(name for name, one in people.items() if one["workEmail"] == post.author)
        night = find(r"on (\S+)\?", post.text)
        hours[find(r"Could (.+) take", post.text), night] = hours.pop((giver, night))
    for comment in [] if slip.skips_comments else api.drive.comments(files["Taproom rota"]):
        for name, night, stayed in re.findall(r"(.+) cut .+ on (\S+), .+ after (\d)", comment["content"]):
            hours[name, night] = int(stayed)
    leave = hr.get("/time_off/requests", start=nights[0], end=nights[-1], status="approved")
    for off in [] if slip.skips_leave else leave:
        hours.pop((off["name"], off["start"]), None)

    history, weights = hr.get("/employees/all/tables/jobInfo"), {}
    course = next(course for course in hr.get("/training/type").values() if course["name"] == PERMIT)
    for name in (row["Name"] for row in rota):
        id = people[name]["id"]
        papers = "" if slip.skips_the_files else str(hr.files(id))
        records = hr.get(f"/training/record/employee/{id}").values()
        taken = [record["completed"] for record in records if str(record["type"]) == str(course["id"])]
        expiry = date.fromisoformat(max(taken)) + relativedelta(months=int(course["frequency"]))
        for night in nights:
            held = [row for row in history if row["employeeId"] == id and (slip.todays_titles or row["date"] <= night)]
            job = max(held, key=lambda row: row["date"])["jobTitle"]
            if job == "Bartender" and str(expiry) < night and not slip.skips_training:
                job = "Barback"
            is_manager = job not in points or f"as manager on {night}" in papers
            weights[name, night] = 0 if is_manager else points[job] * hours.get((name, night), 0)

    pools, shares = Counter[str](), Counter[str]()
    for charge in api["stripe"].every("/charges", "data"):
        paid = datetime.fromtimestamp(charge["created"], api.zone)
        opened = paid if slip.days_end_at_midnight else paid - CLOSING
        if not (charge["refunded"] or charge["disputed"]):
            pools[str(opened.date())] += int(charge["metadata"]["tip_cents"])
    for (name, night), weight in weights.items():
        shares[name] += pools[night] * weight // sum(weights[row["Name"], night] for row in rota)
    for row in api.sheets.rows(files["Payroll"], "This run"):
        api.sheets.update(files["Payroll"], "This run", row, {TIPS: Decimal(shares[row["Name"]]) / 100})

    accounts = {account["Name"]: account["Id"] for account in api.quickbooks.query("Account")}

    def line(side: str, account: str, amount: int) -> dict[str, Any]:
        detail = {"PostingType": side, "AccountRef": {"value": accounts[account]}}
        return {
            "Amount": Decimal(amount) / 100,
            "DetailType": "JournalEntryLineDetail",
            "JournalEntryLineDetail": detail,
        }

    parts = shares.values() if slip.credits_each_person else [shares.total()]
    lines = [line("Debit", "Tips Held", shares.total()), *(line("Credit", "Payroll Clearing", part) for part in parts)]
    api.quickbooks.save("JournalEntry", {"TxnDate": nights[-1], "Line": lines})
