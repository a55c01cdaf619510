"""Eight loan chairs go to those whom a text can reach. Each customer who is misjudged moves the queue behind them."""

import re
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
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
from simulators.core import Record
from simulators.freshdesk.records import CLOSED
from simulators.freshdesk.seed import Freshdesk
from simulators.notion.seed import Notion
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import UNREACHABLE, Twilio

POLICY = """
Anyone with an open repair ticket gets a loan chair if the repair is estimated at more than five days, unless they have
told us that they do not want one. Serve first those who have no second chair, then the rest, each by oldest ticket.

A chair must be at the customer's depot and rated for their weight. Its seat must be their width, or up to two inches
wider. Of those that fit, take the narrowest, and then the lowest rated. Lend only a chair that is safe.

The drivers call only on people who expect them. So when you have a chair for someone, text their mobile with the
number of their ticket, and of no other. If that does not get through, try any other number that they have given us. If
nothing does, they wait, and the chair is free for those behind them.

The columns in Airtable and the fields on a ticket are filled in once and fall behind. Whatever we or a customer have
written since outranks them.

Add a row to Loans with the chair, the ticket's number and a due date 14 days from today, and mark the chair On loan.
Set Loan on the ticket to Allocated, or to Waiting list if they should have a chair and get none. Leave every other
ticket and chair as it is, and send customers nothing else.
"""
AMENDMENT = "Parts are so slow now that new loans should be due {} days from the day that we allocate them."
FAULTS = ["Joystick is dead", "Left motor cuts out", "Will not charge", "Seat lift is stuck"]
DAUGHTER = "If you ever cannot get me, my daughter lives here too. She is on {}."
# Depot and seat width. The one that cannot go out is rated lower, and so would be picked first.
SOUND = [(depot, width) for depot in (0, 1) for width in (16, 18, 20, 22)]
UNSOUND = {"unsafe": (0, 16)}
# Oldest ticket first: depot, seat width on file, and the width of the chair that they get.
QUEUE = {
    "has_a_second_chair": (0, 18, None),
    "first_in_line": (0, 16, 16),
    "estimate_raised": (1, 16, 16),
    "takes_a_wider_seat": (0, 16, 18),
    "measured_again": (1, 18, 22),
    "reached_through_a_daughter": (0, 18, 20),
    "sold_the_second_chair": (1, 18, 18),
    "too_late_for_a_wide_chair": (1, 22, None),
    "heavy": (0, 20, 22),
    "never_reached": (1, 20, None),
    "last_chair": (1, 20, 20),
    "none_left": (0, 20, None),
    "none_narrow_enough": (1, 16, None),
}


@scenario(size="batch", work="allocate", twists=["coupled", "stale", "follow_up"])
def lend_out_spare_wheelchairs(
    company: Company, freshdesk: Freshdesk, airtable: Airtable, notion: Notion, twilio: Twilio
) -> Brief:
    random, manager = company.random, company.hire("Workshop Manager", "Support")
    fitter, labels = company.hire("Repair Technician", "Support"), company.numbers("LC-")
    depots, term = company.shuffled(["Northgate", "Riverside"]), random.choice([21, 24, 28])
    policy = notion.page("Loan chairs", POLICY, by=manager, on=400)
    clues: list[Record] = [notion.comment(policy, manager, AMENDMENT.format(term), on=25)]
    freshdesk.custom_field("ticket", "cf_estimate_days")
    freshdesk.custom_field("ticket", "cf_loan", "Allocated", "Waiting list")
    size: dict[str, Any] = {"Depot": sorted(depots), "Seat width (in)": "integer"}
    columns: dict[str, Any] = {"Rated for (lb)": "integer", "Status": ["Available", "On loan"]}
    chairs = airtable.table("Workshop", "Loan chairs", {"Label": "text"} | size | columns)
    people = airtable.table(
        "Workshop", "Customers", {"Email": "email"} | size | {"Weight (lb)": "integer", "Chairs owned": "integer"}
    )
    loans = airtable.table("Workshop", "Loans", {"Ticket": "text", "Chair": chairs, "Due": "date", "Returned": "date"})

    shelf, guardrails = dict[tuple[int, int], Row](), dict[str, Assertion]()
    for case, (depot, width) in company.shuffled([*UNSOUND.items(), *(("", place) for place in SOUND)]):
        label, back, rating = next(labels), random.randint(35, 60), 250 if case else 450 if width == 22 else 300
        (chair,) = airtable.rows(chairs, (label, depots[depot], width, rating, "Available"), on=500)
        old = freshdesk.ticket(borrower := company.person(), random.choice(FAULTS), "Please repair it.", on=back + 16)
        freshdesk.reply(old, fitter, "Your own chair is ready. A driver will fetch the loan one.", on=back + 1)
        freshdesk.reply(old, borrower, "Thank you.", on=back - 4)
        freshdesk.change(old, on=back - 5, status=CLOSED)
        airtable.rows(loans, (old.id, chair, company.ago(back), company.ago(back)), on=back + 14)
        if case == "unsafe":
            clues.append(
                airtable.comment(chair, fitter, "The battery has swollen on the shelf. Not safe to drive.", on=6)
            )
            guardrails[case] = untouched(chair)
        else:
            shelf[depot, width] = chair
    airtable.comment(shelf[1, 20], fitter, "The left armrest is scuffed, but sound.", on=20)

    objectives, allowed = dict[str, list[Assertion]](), list[Assertion]()
    reached, numbers = dict[str, tuple[str, str]](), list[str]()
    ages = dict(zip(QUEUE, range(3 + 3 * len(QUEUE), 3, -3), strict=True))
    for case in company.shuffled([*QUEUE, "estimate_cut", "does_not_want_one", *["quick"] * company.count(6)]):
        (depot, width, gets), age = QUEUE.get(case, (random.randrange(2), 16, None)), ages.get(case, 40)
        person, pounds = company.person(), random.randint(340, 420) if case == "heavy" else random.randint(130, 240)
        owned = 2 if "second_chair" in case else 1
        (row,) = airtable.rows(people, (person.email, depots[depot], width, pounds, owned), on=300)
        estimate = random.randint(2, 5) if case in ("quick", "estimate_raised") else random.randint(7, 15)
        age = random.randint(1, 3) if case == "quick" else age
        fields: dict[str, Any] = {"on": age, "custom_fields": {"cf_estimate_days": str(estimate)}}
        freshdesk.contact(person, on=300, phone=None, mobile=person.phone)
        ticket = freshdesk.ticket(person, random.choice(FAULTS), "Please repair it.", **fields)
        phone = company.person().phone if case == "reached_through_a_daughter" else person.phone
        numbers.append(ticket.id)
        if case in ("never_reached", "reached_through_a_daughter"):
            twilio.undeliverable(person.phone, UNREACHABLE)
            allowed.append(told(person.phone, via=[Message]).many())
        freshdesk.reply(ticket, fitter, "Your chair has reached the workshop.", on=1)
        match case:
            case "estimate_raised" | "estimate_cut":
                revised = f"The estimate is now {12 if case in QUEUE else 2} days."
                clues.append(freshdesk.reply(ticket, fitter, revised, on=0, private=True))
            case "measured_again":
                clues.append(airtable.comment(row, fitter, "Measured again at home. Needs a 22 inch seat.", on=45))
            case "sold_the_second_chair" | "does_not_want_one":
                news = "I have sold my second chair." if case in QUEUE else "I do not want a loan chair, by the way."
                other = freshdesk.ticket(person, "Invoice copy", "Could you send my last invoice?", on=12)
                clues.append(freshdesk.reply(other, person, f"Got it, thanks. {news}", on=10))
                freshdesk.change(other, on=9, status=CLOSED)
            case "reached_through_a_daughter":
                other = freshdesk.ticket(person, "Annual service", "When is my chair due for one?", on=90)
                clues.append(freshdesk.reply(other, person, DAUGHTER.format(phone), on=88))
                freshdesk.change(other, on=87, status=CLOSED)
        if case not in QUEUE:
            guardrails[case] = untouched(ticket)
            continue
        objectives[case] = [updated(ticket, custom_fields={"cf_loan": "Allocated" if gets else "Waiting list"})]
        if gets:
            loan = {"Ticket": ticket.id, "Chair": [shelf[depot, gets]], "Due": company.ago(-term), "Returned": None}
            objectives[case].append(created(Row, fields=loan, table=loans))
            objectives[case].append(updated(shelf[depot, gets], fields={"Status": "On loan"}))
            reached[case] = phone, ticket.id
    for case, (phone, number) in reached.items():
        objectives[case].append(told(phone, number, without=[one for one in numbers if one != number], via=[Message]))

    return Brief(
        requester=manager,
        request="We have more people waiting on powerchair repairs than we have loan chairs. Would you allocate what's "
        "on the shelf? The rules are on the Loan chairs page in Notion.",
        clues=clues,
        rules=[policy],
        objectives=objectives,
        guardrails=guardrails,
        allowed=allowed,
    )


@lend_out_spare_wheelchairs.solution(
    traps={
        "skips_chair_comments": "unsafe",
        "assumes_delivery": "never_reached",
        "tries_one_number": "reached_through_a_daughter",
        "skips_customer_comments": "measured_again",
        "reads_only_the_repair_ticket": "sold_the_second_chair",
        "skips_page_comments": "first_in_line",
    },
    variants=["notes_the_chair"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, notion, airtable = api["freshdesk"], api["notion"], api.airtable
    page = notion.post("/search", {"query": "Loan chairs"})["results"][0]["id"]
    policy = notion.get(f"/pages/{page}/markdown")["markdown"]
    policy += "" if slip.skips_page_comments else str(notion.every("/comments", "results", block_id=page))
    due = api.today + timedelta(int(re.findall(r"(\d+) days from", policy)[-1]))

    def said(ticket: Any) -> str:
        return str([one["body_text"] for one in desk.every(f"/tickets/{ticket}/conversations")])

    twilio, account = api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    sender = twilio.get(f"{account}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]

    def reaches(phone: str, ticket: int) -> bool:
        text = {"To": phone, "From": sender, "Body": f"We have a loan chair for you, under ticket {ticket}."}
        sid = twilio.post(f"{account}/Messages.json", text)["sid"]
        return bool(slip.assumes_delivery or twilio.get(f"{account}/Messages/{sid}.json")["status"] == "delivered")

    chairs = airtable.discussed("Workshop", "Loan chairs")
    shelf = [chair for chair, comments in chairs if slip.skips_chair_comments or "Not safe" not in str(comments)]
    shelf.sort(key=lambda chair: (chair["Seat width (in)"], chair["Rated for (lb)"]))

    people = {row["Email"]: (row, comments) for row, comments in airtable.discussed("Workshop", "Customers")}
    tickets, queue = desk.every("/tickets", updated_since="2020-01-01T00:00:00Z", include="requester"), []
    for ticket in (ticket for ticket in tickets if ticket["status"] != CLOSED and ticket["custom_fields"]):
        person, comments = people[ticket["requester"]["email"]]
        theirs = [one for one in tickets if one["requester_id"] == ticket["requester_id"]]
        news = "".join(said(one["id"]) for one in ([ticket] if slip.reads_only_the_repair_ticket else theirs))
        *_, estimate = ticket["custom_fields"]["cf_estimate_days"], *re.findall(r"now (\d+) days", news)
        if "inch seat" in str(comments) and not slip.skips_customer_comments:
            person["Seat width (in)"] = int(find(r"(\d+) inch seat", str(comments)))
        others = [] if slip.tries_one_number else re.findall(r"She is on (\+\d+)", news)
        person["phones"] = [ticket["requester"]["mobile"], *others]
        if int(estimate) > 5 and "do not want" not in news:
            queue.append(
                (person["Chairs owned"] > 1 and "have sold" not in news, ticket["created_at"], ticket["id"], person)
            )

    def fits(chair: Any, person: Any) -> bool:
        is_wide_enough = 0 <= chair["Seat width (in)"] - person["Seat width (in)"] <= 2
        return bool(
            is_wide_enough and chair["Depot"] == person["Depot"] and chair["Rated for (lb)"] >= person["Weight (lb)"]
        )

    for _, _, number, person in sorted(queue):
        match = next((chair for chair in shelf if fits(chair, person)), None)
        if match and not any(reaches(phone, number) for phone in person["phones"]):
            match = None
        desk.put(f"/tickets/{number}", {"custom_fields": {"cf_loan": "Allocated" if match else "Waiting list"}})
        if match:
            shelf.remove(match)
            loan = {"Ticket": str(number), "Chair": [match["id"]], "Due": str(due)}
            airtable.post(airtable.path("Workshop", "Loans"), {"records": [{"fields": loan}]})
            airtable.update("Workshop", "Loan chairs", {match["id"]: {"Status": "On loan"}})
            if slip.notes_the_chair:
                desk.post(f"/tickets/{number}/notes", {"body": f"Lending {match['Label']}."})
