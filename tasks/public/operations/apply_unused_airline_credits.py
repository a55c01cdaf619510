"""The register is full of open flight credits. Several are spent or not ours, and taking one shifts later trips."""

import json
import re
from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, dollars, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy

REQUEST = """
The agency tickets the Approved cards in the Trips pipe this afternoon, and I am tired of losing flight credits. Please
match them up first. The pipe's description has our method, and the agency has emailed each airline's rules. {helper}
started on a couple before going off sick, so check those too.
"""
METHOD = """
Take the Approved trips in order of departure, allowing for any change of plan that the traveller has told us of. Each
may use one valid credit on its airline: the traveller's own or, failing that, the soonest to expire of those held by
people who no longer work here, according to BambooHR. Use a credit only if it is the company's: not if the holder paid
for that flight themselves, or if we let them keep it when they left.

Fill in Credit number, left empty if there is none, and Cash payable, which includes any fee. Do not move the card.

The Credits table in Airtable is often behind, as others book flights too. For each credit that you use or find to have
been spent, set Balance to what will be left, and Status to Used if that is nothing. One that was applied by mistake
goes back to Open, with its balance. Leave the rest alone.
"""
RULES = """
{0}: book by the expiry date. No name changes. What a booking does not use stays on the credit.
{1}: depart by the expiry date. A name change costs ${3}, in cash. What a booking does not use is lost.
{2}: book by the expiry date. A name change costs ${4}, in cash. What a booking does not use is lost.
"""
LEAVING = "Your final pay follows on the usual day. {0} Please hand in your laptop and pass."
KEEPS = "As agreed, you may keep your unused flight credit."
TICKET = "Electronic ticket. Form of payment: credit {0}, ${1}."


class Credit(NamedTuple):
    number: str
    holder: Person
    airline: str
    value: int
    row: Row


@scenario(size="batch", work="allocate", twists=["coupled", "half_done", "stale"])
def apply_unused_airline_credits(
    company: Company, pipefy: Pipefy, airtable: Airtable, gmail: Gmail, bamboohr: BambooHR
) -> Brief:
    random, numbers, agency = company.random, company.numbers("EC"), company.business("Travel")
    manager, helper = company.hire("Travel Manager"), company.hire("Travel Assistant")
    airlines = strict, by_travel, by_booking = company.shuffled(["Northwind", "Solara", "Kestrel"])
    fees = {by_travel: random.choice([50, 60]), by_booking: random.choice([75, 90])}
    form: Form = {"Traveller": "short_text", "Airline": sorted(airlines), "Departs": "date", "Fare": "currency"}
    form = {
        **form,
        "Paid with": ["Company card", "Own card"],
        "Credit number": "short_text",
        "Cash payable": "currency",
    }
    trips = pipefy.pipe("Trips", ["Approved"], form, done=["Ticketed", "Cancelled"], description=METHOD.strip())
    visits = pipefy.pipe("Candidate visits", ["Planned"], {"Credit number": "short_text"}, done=["Booked"], on=250)
    columns: dict[str, Any] = {"Number": "text", "Holder": "text", "Airline": airlines, "Cancelled trip": "text"}
    columns |= {"Value": "currency", "Balance": "currency", "Expires": "date", "Status": ["Open", "Used"]}
    register, references = airtable.table("Travel", "Credits", columns), company.numbers("TR-")
    rules = RULES.format(*airlines, *fees.values())
    clues: list[Record] = [gmail.mail(agency.contact, "Airline credit rules", rules, on=40)]
    objectives, departures = defaultdict[str, list[Assertion]](list), iter(range(8, 60, 2))

    def leaver(letter: str = "", left: int = 0) -> Person:
        person, left = company.hire("Consultant"), left or random.randint(30, 90)
        bamboohr.hire(person, 900)
        bamboohr.terminate(person, company.ago(left))
        bamboohr.file(person, "Leaving letter.pdf", LEAVING.format(letter), on=max(left, 0) + 10)
        return person

    def credit(
        airline: str, days: int, holder: Person | None = None, *, value: int = 0, paid: str = "Company card"
    ) -> Credit:
        """It expires in that many days, and came from a cancelled trip."""
        holder, age = holder or company.hire("Consultant"), random.randint(120, 240)
        value = value or random.randrange(260, 480, 5)
        flight: dict[str, Any] = {"traveller": holder.name, "airline": airline, "fare": value, "paid_with": paid}
        origin = pipefy.card(trips, next(references), phase="Cancelled", on=age, **flight)
        cells = (number := next(numbers)), holder, airline, origin.title, value, value, company.ago(-days), "Open"
        return Credit(number, holder, airline, value, airtable.rows(register, cells, on=age - 5)[0])

    def card(who: Person, airline: str, fare: int, **values: Any) -> Card:
        values |= {"traveller": who.name, "airline": airline, "fare": fare, "paid_with": "Company card"}
        return pipefy.card(
            trips, next(references), departs=company.ago(-next(departures)), on=random.randint(4, 9), **values
        )

    def leaves(case: str, one: Credit, balance: int) -> None:
        status = {} if balance else {"Status": "Used"}
        objectives[case].append(updated(one.row, fields={"Balance": balance, **status}))

    def trip(case: str, airline: str, used: Credit | None, who: Person | None = None, worth: int = 0) -> Card:
        who, fare = who or company.hire("Consultant"), random.randrange(340, 620, 5)
        made, answer = card(who, airline, fare), dict[str, Any](cash_payable=fare)
        if used:
            spent, fee = min(fare, worth or used.value), 0 if used.holder == who else fees[airline]
            answer = {"credit_number": used.number, "cash_payable": fare - spent + fee}
            leaves(case, used, (worth or used.value) - spent if airline == strict else 0)
        objectives[case].append(updated(made, values=answer))
        return made

    postponed = credit(by_travel, 12)
    moved = trip("date_moved", by_travel, credit(by_travel, 80, leaver()), postponed.holder)
    clues.append(pipefy.comment(moved, postponed.holder, f"Now leaving on {company.ago(-21)}, same fare.", on=2))
    trip("expires_before_travel", by_travel, credit(by_travel, 50, leaver()), credit(by_travel, 5).holder)
    large, partial = credit(strict, 3, value=random.randrange(700, 900, 5)), credit(strict, 100)
    trip("residual", strict, large, large.holder)
    trip("part_spent", strict, partial, partial.holder, partial.value - 140)
    trip("expired", strict, None, credit(strict, -6).holder)
    trip("no_name_changes", strict, None)
    for days in (40, 55, 70):
        trip("leavers_credits", by_booking, credit(by_booking, days, leaver()))
    own = credit(by_booking, 150)
    trip("own_credit_first", by_booking, own, own.holder)
    for _ in range(company.count(1)):
        trip("none_left", by_booking, None)

    # Each of these expires before any that can be used, and so would be taken first.
    soon = iter(random.sample(range(4, 36), 9))
    ticketed, lent, promised = (credit(by_booking, next(soon), leaver()) for _ in range(3))
    barred = {
        "cannot_be_transferred": credit(strict, 20, leaver()),
        "kept_by_email": promised,
        "kept_by_letter": credit(by_booking, next(soon), leaver(KEEPS)),
        "paid_personally": credit(by_booking, next(soon), leaver(), paid="Own card"),
        "yet_to_leave": credit(by_booking, next(soon), leaver(left=-25)),
        "rehired": credit(by_booking, next(soon), leaver()),
    }
    bamboohr.status(barred["rehired"].holder, 14, "Full-Time")
    for one, amount in ((ticketed, ticketed.value), (partial, 140)):
        ticket = {"ticket.pdf": TICKET.format(one.number, amount)}
        clues.append(gmail.mail(agency.contact, "Booking confirmed", "Ticket attached.", attachments=ticket, on=11))
    people_team = company.colleague("People Partner")
    clues.append(gmail.mail(people_team, "Leaver's credit", f"We let {promised.holder.name} keep theirs.", on=25))
    clues.append(pipefy.card(visits, "Final interview", phase="Booked", on=13, credit_number=lent.number))
    pipefy.card(visits, "Site tour", phase="Booked", on=30)
    leaves("spent_by_the_agency", ticketed, 0)
    leaves("spent_on_a_candidate", lent, 0)

    right, wrong = credit(strict, 60), credit(by_travel, 7)
    started = {}
    for one in (right, wrong):
        started[one.number] = card(one.holder, one.airline, 640, credit_number=one.number, cash_payable=640 - one.value)
        airtable.change(one.row, {"Balance": 0, "Status": "Used"}, on=1)
    objectives["applied_by_mistake"] = [
        updated(started[wrong.number], values={"credit_number": None, "cash_payable": 640}),
        updated(wrong.row, fields={"Balance": wrong.value, "Status": "Open"}),
    ]
    return Brief(
        requester=manager,
        request=REQUEST.format(helper=helper.first),
        clues=clues,
        objectives=dict(objectives),
        guardrails={case: untouched(one.row) for case, one in barred.items()}
        | {"already_right": untouched(started[right.number])},
    )


def ask(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


@apply_unused_airline_credits.solution(
    traps={
        "skips_card_comments": "date_moved",
        "skips_leaving_letters": "kept_by_letter",
        "ignores_who_paid": "paid_personally",
        "reads_only_one_pipe": "leavers_credits",
        "trusts_the_helper": "applied_by_mistake",
    },
    variants=["sends_figures_as_text"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    (organization,) = ask(api, "{ organizations { pipes { id name description } } }")["organizations"]
    pipes = {pipe["name"]: pipe["id"] for pipe in organization["pipes"]}

    def cards(pipe: str) -> list[dict[str, Any]]:
        parts = "id title current_phase { name } comments { id text } fields { name date_value float_value value }"
        found = ask(api, f"{{ allCards(pipeId: {pipes[pipe]}) {{ nodes {{ {parts} }} }} }}")["allCards"]["nodes"]
        return [
            card
            | {field["name"]: field["date_value"] or field["float_value"] or field["value"] for field in card["fields"]}
            for card in found
        ]

    rules, trips = api.gmail.search('subject:"credit rules"')[0].text, {card["title"]: card for card in cards("Trips")}
    credits = {row["Number"]: row | {"left": row["Value"]} for row in api.airtable.rows("Travel", "Credits")}
    for mail in api.gmail.search('subject:"Booking confirmed" has:attachment'):
        ticket = api.gmail.attachment(mail)
        credits[find(r"credit (\w+)", ticket)]["left"] -= dollars(ticket)
    for visit in [] if slip.reads_only_one_pipe else cards("Candidate visits"):
        if "Credit number" in visit:
            credits[visit["Credit number"]]["left"] = 0
    gifts = " ".join(mail.text for mail in api.gmail.search("keep theirs"))
    staff = api["bamboohr"].post("/reports/custom", {"fields": ["displayName", "status"]}, format="JSON")["employees"]
    gone = {one["displayName"]: one["id"] for one in staff if one["status"] == "Inactive"}
    ours = []
    for row in sorted(credits.values(), key=lambda row: row["Expires"]):
        has_left = row["Holder"] in gone
        letters = api.bamboohr.files(gone[row["Holder"]]) if has_left and not slip.skips_leaving_letters else {}
        paid_by_us = trips[row["Cancelled trip"]]["Paid with"] == "Company card" or slip.ignores_who_paid
        if paid_by_us and row["Holder"] not in gifts and "may keep" not in str(letters):
            ours.append(row)

    approved = [trip for trip in trips.values() if trip["current_phase"]["name"] == "Approved"]
    for trip in [] if slip.skips_card_comments else approved:
        trip["Departs"] = [trip["Departs"], *re.findall(r"leaving on ([\d-]+)", str(trip["comments"]))][-1]
    for trip in sorted(approved, key=lambda trip: trip["Departs"]):
        if "Credit number" in trip and slip.trusts_the_helper:
            credits[trip["Credit number"]]["left"] = 0
            continue
        rule = next(line for line in rules.splitlines() if line.startswith(trip["Airline"]))
        day = trip["Departs"] if "depart by" in rule else str(api.today)
        valid = [row for row in ours if row["Airline"] == trip["Airline"] and row["left"] and row["Expires"] >= day]
        own = [row for row in valid if row["Holder"] == trip["Traveller"]]
        spare = [row for row in valid if row["Holder"] in gone and "costs" in rule]
        number, cash = None, Decimal(trip["Fare"])
        for row in (own or spare)[:1]:
            number, spent = row["Number"], min(cash, row["left"])
            cash += (0 if own else dollars(rule)) - spent
            row["left"] = row["left"] - spent if "stays" in rule else 0
        if (number, cash) != (trip.get("Credit number"), trip.get("Cash payable")):
            figure = f'"{cash:.2f}"' if slip.sends_figures_as_text else cash
            answers = {"credit_number": json.dumps(number), "cash_payable": figure}
            values = " ".join(f'{{fieldId: "{key}", value: {value}}}' for key, value in answers.items())
            change = f"nodeId: {trip['id']}, values: [{values}]"
            ask(api, f"mutation {{ updateFieldsValues(input: {{{change}}}) {{ success }} }}")
    stale = (row for row in credits.values() if row["left"] != row["Balance"])
    balances = {row["id"]: {"Balance": row["left"], "Status": "Open" if row["left"] else "Used"} for row in stale}
    api.airtable.update("Travel", "Credits", balances)
