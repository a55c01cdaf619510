"""Twelve loan chairs are marked available, and eight are. Each that is misjudged moves the queue behind it."""

import re
from datetime import timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.freshdesk.records import CLOSED
from simulators.freshdesk.seed import Freshdesk
from simulators.notion.seed import Notion

POLICY = """
Anyone with an open repair ticket gets a loan chair if the repair is estimated at more than five days, unless they have
told us that they do not want one. Serve first those who have no second chair, then the rest, each by oldest ticket.

A chair must be at the customer's depot and rated for their weight. Its seat must be their width, or up to two inches
wider. Of those that fit, take the narrowest, and then the lowest rated. Lend only a chair that is really on our shelf,
is safe, and has passed an inspection since it last came back.

The columns in Airtable and the fields on a ticket are filled in once and fall behind. Whatever we or a customer have
written since outranks them.

Add a row to Loans with the chair, the ticket's number and a due date 14 days from today, and mark the chair On loan.
Set Loan on the ticket to Allocated, or to Waiting list if they should have a chair and none is left. Leave every other
ticket and chair as it is. The drivers will ring the customers, so do not write to them.
"""
AMENDMENT = "Parts are so slow now that new loans should be due {} days from the day that we allocate them."
FAULTS = ["Joystick is dead", "Left motor cuts out", "Will not charge", "Seat lift is stuck"]
TAKEN_BACK = "Your driver kindly brought the same loan chair back for my husband, who needs it for three months."
# Depot and seat width. Those that cannot go out are rated lower, and so would be picked first.
SOUND = [(depot, width) for depot in (0, 1) for width in (16, 18, 20, 22)]
UNSOUND = {"unsafe": (0, 16), "lent_again": (0, 18), "not_inspected": (1, 18), "failed_inspection": (1, 20)}
# Oldest ticket first: depot, seat width on file, and the width of the chair that they get.
QUEUE = {
    "has_a_second_chair": (0, 18, None),
    "first_in_line": (0, 16, 16),
    "estimate_raised": (1, 16, 16),
    "takes_a_wider_seat": (0, 16, 18),
    "measured_again": (1, 18, 22),
    "third_in_line": (0, 18, 20),
    "sold_the_second_chair": (1, 18, 18),
    "too_late_for_a_wide_chair": (1, 22, None),
    "heavy": (0, 20, 22),
    "last_chair": (1, 20, 20),
    "none_left": (0, 20, None),
    "none_narrow_enough": (1, 16, None),
}


@scenario(size="batch", work="allocate", twists=["coupled", "stale", "evidence"])
def lend_out_spare_wheelchairs(company: Company, freshdesk: Freshdesk, airtable: Airtable, notion: Notion) -> Brief:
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
    inspections = airtable.table(
        "Workshop", "Inspections", {"Label": "text", "Date": "date", "Result": ["Pass", "Fail"]}
    )

    shelf, guardrails = dict[tuple[int, int], Row](), dict[str, Assertion]()
    for case, (depot, width) in company.shuffled([*UNSOUND.items(), *(("", place) for place in SOUND)]):
        label, back, rating = next(labels), random.randint(35, 60), 250 if case else 450 if width == 22 else 300
        (chair,) = airtable.rows(chairs, (label, depots[depot], width, rating, "Available"), on=500)
        old = freshdesk.ticket(borrower := company.person(), random.choice(FAULTS), "Please repair it.", on=back + 16)
        freshdesk.reply(old, fitter, "Your own chair is ready. A driver will fetch the loan one.", on=back + 1)
        last_word = freshdesk.reply(old, borrower, TAKEN_BACK if case == "lent_again" else "Thank you.", on=back - 4)
        freshdesk.change(old, on=back - 5, status=CLOSED)
        airtable.rows(loans, (old.id, chair, company.ago(back), company.ago(back)), on=back + 14)
        days = back + 20 if case == "not_inspected" else back - 1
        airtable.rows(
            inspections, (label, company.ago(days), "Fail" if case == "failed_inspection" else "Pass"), on=days
        )
        if case == "unsafe":
            clues.append(
                airtable.comment(chair, fitter, "The battery has swollen on the shelf. Not safe to drive.", on=6)
            )
        clues += [last_word] * (case == "lent_again")
        if case:
            guardrails[case] = untouched(chair)
        else:
            shelf[depot, width] = chair
    airtable.comment(shelf[1, 20], fitter, "The left armrest is scuffed, but sound.", on=20)

    objectives = dict[str, list[Assertion]]()
    ages = dict(zip(QUEUE, range(3 + 3 * len(QUEUE), 3, -3), strict=True))
    for case in company.shuffled([*QUEUE, "estimate_cut", "does_not_want_one", *["quick"] * company.count(6)]):
        (depot, width, gets), age = QUEUE.get(case, (random.randrange(2), 16, None)), ages.get(case, 40)
        person, pounds = company.person(), random.randint(340, 420) if case == "heavy" else random.randint(130, 240)
        owned = 2 if "second_chair" in case else 1
        (row,) = airtable.rows(people, (person.email, depots[depot], width, pounds, owned), on=300)
        estimate = random.randint(2, 5) if case in ("quick", "estimate_raised") else random.randint(7, 15)
        age = random.randint(1, 3) if case == "quick" else age
        fields: dict[str, Any] = {"on": age, "custom_fields": {"cf_estimate_days": str(estimate)}}
        ticket = freshdesk.ticket(person, random.choice(FAULTS), "Please repair it.", **fields)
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
        if case not in QUEUE:
            guardrails[case] = untouched(ticket)
            continue
        objectives[case] = [updated(ticket, custom_fields={"cf_loan": "Allocated" if gets else "Waiting list"})]
        if gets:
            loan = {"Ticket": ticket.id, "Chair": [shelf[depot, gets]], "Due": company.ago(-term), "Returned": None}
            objectives[case].append(created(Row, fields=loan, table=loans))
            objectives[case].append(updated(shelf[depot, gets], fields={"Status": "On loan"}))

    return Brief(
        requester=manager,
        request="We have more people waiting on powerchair repairs than we have loan chairs. Would you allocate what's "
        "on the shelf? The rules are on the Loan chairs page in Notion.",
        clues=clues,
        rules=[policy],
        objectives=objectives,
        guardrails=guardrails,
    )


@lend_out_spare_wheelchairs.solution(
    traps={
        "skips_chair_comments": "unsafe",
        "trusts_the_returned_date": "lent_again",
        "takes_any_pass": "not_inspected",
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

    loans = {loan["Chair"][0]: loan for loan in airtable.rows("Workshop", "Loans")}
    passed = {row["Label"]: row["Date"] for row in airtable.rows("Workshop", "Inspections") if row["Result"] == "Pass"}
    shelf = []
    for chair, comments in airtable.discussed("Workshop", "Loan chairs"):
        loan = loans[chair["id"]]
        is_inspected = passed.get(chair["Label"], "") > ("" if slip.takes_any_pass else loan["Returned"])
        is_safe = slip.skips_chair_comments or "Not safe" not in str(comments)
        if is_inspected and is_safe and (slip.trusts_the_returned_date or "my husband" not in said(loan["Ticket"])):
            shelf.append(chair)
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
        desk.put(f"/tickets/{number}", {"custom_fields": {"cf_loan": "Allocated" if match else "Waiting list"}})
        if match:
            shelf.remove(match)
            loan = {"Ticket": str(number), "Chair": [match["id"]], "Due": str(due)}
            airtable.post(airtable.path("Workshop", "Loans"), {"records": [{"fields": loan}]})
            airtable.update("Workshop", "Loan chairs", {match["id"]: {"Status": "On loan"}})
            if slip.notes_the_chair:
                desk.post(f"/tickets/{number}/notes", {"body": f"Lending {match['Label']}."})
