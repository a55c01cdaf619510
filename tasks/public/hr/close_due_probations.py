"""A contact center has let its probations run out. What each manager said matters less than who they were, and when."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    never,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.records import Goal, PayRow, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy

HANDBOOK = """
Probation in the Contact Center

Probation end in BambooHR is the last day as agreed, with no allowance for absence. Someone who was sick on more than
ten working days of their probation serves one more calendar day for every one of them, the first ten included. Booked
vacation is sickness on any day for which a doctor signed them off. If that takes the last day to today or later,
correct Probation end and do nothing else yet.

The verdict is Pass, Extend or Fail. It counts only if it was given in writing, on or before the last day, by whoever
was the person's manager when they gave it. Most managers use the Pipefy form, but what they write on the person's own
record is as good, and the last verdict that counts is the one that stands.

Extend: needs the approval of a People Partner or the Head of People, also by the last day, and nobody is ever extended
twice. Set Probation end to {weeks} weeks after the last day, and send the extension letter.
Fail: change nothing and send no letter. Give the Head of People the names of those who failed, and no others.
Everyone else is confirmed, whether they passed or simply were not validly extended or failed. Add the status Full-Time
from the day after their last day, and send the confirmation letter with that date.

A Pass that stands also earns a step of ${step} an hour from the same date, except for someone who came to the job from
another of ours. Letters go by DocuSign to the work address. The Pipefy cards are the managers', so leave them be.
"""
CHECK_INS = [
    "Handling time is coming down.",
    "Listened to ten calls together today.",
    "Needs to slow down on security questions.",
]
CHANGE_OF_MIND = "The calls I marked down turn out to be somebody else's. Ignore my form: my verdict is Pass."
EARLIER_LETTERS = {
    True: "Dear {name}, as we discussed, we are extending your probation. It will now end on {end}.",
    False: "Dear {name}, as we discussed, you will work the late shift until {end}. Your other terms are unchanged.",
}


@dataclass
class Starter:
    person: Person
    age: int
    """Days since the stored end of their probation."""
    rate: Decimal
    goal: Goal


@scenario(size="batch", work="route", twists=["absence", "authority"])
def close_due_probations(
    company: Company, bamboohr: BambooHR, pipefy: Pipefy, docusign: DocuSign, drive: GoogleDrive
) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    weeks, step = random.choice([6, 8, 10]), Decimal(random.randrange(55, 130, 5)) / 100
    handbook = drive.doc("Probation handbook", HANDBOOK.format(weeks=weeks, step=f"{step:.2f}"), owner=head, on=260)
    director = company.hire("Contact Center Manager", "Contact Center")
    leader, other_leader = (company.hire("Team Leader", "Contact Center", manager=director) for _ in range(2))
    bamboohr.custom_field("Probation end", "date")
    form: Form = {"Employee*": "short_text", "Verdict*": ["Pass", "Extend", "Fail"]}
    pipe = pipefy.pipe(
        "Probation reviews", ["Submitted"], form, done=["Filed"], members=[partner, leader, other_leader]
    )
    confirmation = docusign.template(
        "Probation confirmation", "Your probation is over.", {"Employee": ["Confirmed from"]}
    )
    extension = docusign.template("Probation extension", "Your probation is extended.", {"Employee": ["New end date"]})
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    everyone: list[Person] = []

    def starter(age: int = 0, *, served: int = 91, department: str = "Contact Center", came_from: str = "") -> Starter:
        person, age = company.hire("Service Agent", department, manager=leader), age or random.randint(6, 14)
        rate, began = Decimal(random.randrange(1800, 2300, 25)) / 100, age + served - 1
        terms: dict[str, Any] = {"payRate": rate, "payType": "Hourly", "customProbationEnd": company.ago(age)}
        if came_from:
            bamboohr.hire(person, began + 500, jobTitle=came_from, department="Operations", **terms)
            bamboohr.job(person, began, jobTitle=person.title, department=department)
            bamboohr.status(person, began, "Probation")
        else:
            bamboohr.hire(person, began, employmentHistoryStatus="Probation", **terms)
        goal = bamboohr.goal(person, "Get through probation", age, percent=80, shared_with=[leader], on=began - 2)
        bamboohr.goal_comment(goal, leader, random.choice(CHECK_INS), on=age + random.randint(40, 60))
        everyone.append(person)
        return Starter(person, age, rate, goal)

    def review(one: Starter, verdict: str, days_early: int = 0) -> Card:
        on = one.age + (days_early or random.randint(6, 10))
        return pipefy.card(pipe, one.person.name, by=leader, on=on, employee=one.person.name, verdict=verdict)

    def book(one: Starter, type: str, weeks_ago: int, days: int) -> list[date]:
        monday = company.ago(company.today.weekday() + 7 * weeks_ago)
        booked = [monday + timedelta(weeks=n // 5, days=n % 5) for n in range(days)]
        bamboohr.leave(one.person, booked[0], booked[-1], type, dates=dict.fromkeys(booked, 8))
        return booked

    def confirm(case: str, one: Starter, *, with_step: bool) -> Starter:
        employee, day = bamboohr.employee(one.person), company.ago(one.age - 1)
        letter = {"template_id": confirmation, "tabs": {"Confirmed from": day}, "status": "sent"}
        objectives[case] += [
            created(StatusRow, employee_id=employee, effective=day, employment_status="Full-Time"),
            created(Envelope, signers=[one.person.email], **letter),
        ]
        pay = {"rate": one.rate + step, "type": one_of("Hourly", None), "paid_per": one_of("Hour", None)}
        objectives[case] += [created(PayRow, employee_id=employee, effective=day, **pay)] * with_step
        return one

    def move_end(case: str, one: Starter, days: int) -> date:
        end = company.ago(one.age - days)
        objectives[case].append(updated(bamboohr.employee(one.person), custom_fields={"customProbationEnd": end}))
        return end

    def extend(case: str, one: Starter, sick_days: int = 0) -> Starter:
        tabs = {"New end date": move_end(case, one, sick_days + 7 * weeks)}
        objectives[case].append(
            created(Envelope, signers=[one.person.email], template_id=extension, tabs=tabs, status="sent")
        )
        return one

    def ask_to_extend(one: Starter, approver: Person, days_early: int) -> None:
        pipefy.comment(review(one, "Extend"), approver, "Approved.", on=one.age + days_early)

    def write_to(one: Starter, *, extending: bool) -> Envelope:
        text = EARLIER_LETTERS[extending].format(name=one.person.name, end=company.ago(one.age))
        subject, on = "A letter from the People team", one.age + 7 * weeks + 3
        return docusign.envelope(subject, one.person, status="completed", text=text, sender=partner, on=on)

    for _ in range(company.count(1)):
        review(confirm("passed", starter(), with_step=True), "Pass")
    review(confirm("internal_mover", starter(came_from="Receptionist"), with_step=False), "Pass")
    review(confirm("failed_too_late", starter(), with_step=False), "Fail", -3)
    transferred = confirm("failed_by_a_former_manager", starter(), with_step=False)
    bamboohr.job(transferred.person, transferred.age + 25, manager=other_leader)
    review(transferred, "Fail")

    no_form = confirm("passed_without_a_form", starter(), with_step=True)
    written = bamboohr.goal_comment(no_form.goal, leader, "Three good months. My verdict is Pass.", on=no_form.age + 2)
    cleared, failed = confirm("verdict_changed", starter(), with_step=True), starter()
    for one in (cleared, failed):
        review(one, "Fail")
    retraction = bamboohr.goal_comment(cleared.goal, leader, CHANGE_OF_MIND, on=cleared.age + 1)

    extended = extend("extended", starter())
    ask_to_extend(extended, partner, 2)
    write_to(extended, extending=False)
    ask_to_extend(confirm("approved_by_the_wrong_person", starter(), with_step=False), director, 3)
    ask_to_extend(confirm("approved_too_late", starter(), with_step=False), partner, -2)
    twice = confirm("extended_before", starter(served=91 + 7 * weeks), with_step=False)
    ask_to_extend(twice, head, 2)
    first_extension = write_to(twice, extending=True)

    # The approval comes after the stored date, and before the true one.
    sick_days = random.randint(12, 14)
    ill = extend("in_time_after_sickness", starter(random.randint(18, 22)), sick_days)
    book(ill, "Sick", 11, sick_days)
    ask_to_extend(ill, partner, -6)
    ten_days, signed_off = confirm("ten_days_sick", starter(), with_step=True), starter(random.randint(4, 8))
    for one, days in ((ten_days, 10), (signed_off, 8)):
        review(one, "Pass")
        book(one, "Sick", 10, days)
    book(ten_days, "Vacation", 6, 5)
    holiday = book(signed_off, "Vacation", 7, 5)
    note = f"{signed_off.person.name} has a chest infection, and is unfit for work from {holiday[1]} to {holiday[4]}."
    fit_note = bamboohr.file(signed_off.person, "Clinic letter.txt", note, on=holiday[4] + timedelta(days=4))
    bamboohr.file(ten_days.person, "Clinic letter.txt", "Hearing is normal, and a headset may be worn.", on=30)
    move_end("sick_on_vacation", signed_off, 8 + 4)

    early, elsewhere = starter(-random.randint(12, 30)), starter(department="Sales")
    review(early, "Pass", 2 - early.age)
    review(elsewhere, "Pass")
    others = [person.last for person in everyone if person != failed.person]
    return Brief(
        requester=partner,
        request="We have fallen behind with probations in the Contact Center. Please deal with everyone there whose "
        "end date has gone by, letters included. The Probation handbook is in Drive.",
        clues=[handbook, written, retraction, first_extension, fit_note],
        objectives={**objectives, "failure_referred": told(head, failed.person.last, without=others)},
        guardrails={
            "no_letter_yet": [
                never(created(Envelope, signers=[one.person.email])) for one in (failed, signed_off, early)
            ],
            "out_of_scope": [untouched(bamboohr.employee(one.person)) for one in (early, elsewhere)],
        },
    )


@close_due_probations.solution(
    traps={
        "reads_only_the_forms": "passed_without_a_form",
        "stops_at_the_form": "verdict_changed",
        "anyone_may_review": "failed_by_a_former_manager",
        "anyone_may_approve": "approved_by_the_wrong_person",
        "skips_earlier_letters": "extended_before",
        "skips_doctors_notes": "sick_on_vacation",
    },
    variants=["refers_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    hr, sign, rules = api.bamboohr, api.docusign, api.drive.read(api.drive.named("Probation handbook"))
    extra, step = timedelta(weeks=int(find(r"(\d+) weeks after", rules))), dollars(rules, "a step of")
    fields = ["displayName", "workEmail", "jobTitle", "department", "payRate", "customProbationEnd"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    names = {str(one["id"]): name for name, one in staff.items()}
    jobs = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    leave = hr.get("/time_off/requests", start=str(api.today - timedelta(days=200)), end=str(api.today))
    pipes = ask("{ organizations { pipes { id name } } }")["organizations"][0]["pipes"]
    pipe = next(one["id"] for one in pipes if one["name"] == "Probation reviews")
    wanted = "id title createdAt createdBy { name } fields { name value } comments { id author_name created_at }"
    cards = {
        card["title"]: card
        for card in ask(f"{{ allCards(pipeId: {pipe}) {{ nodes {{ {wanted} }} }} }}")["allCards"]["nodes"]
    }
    templates = {one["name"]: one["templateId"] for one in sign.every("/templates", "envelopeTemplates")}
    letters = [] if slip.skips_earlier_letters else sign.envelopes(search_text="People team", status="completed")
    earlier = [sign.read(letter) for letter in letters]

    def days_sick(person: Any) -> int:
        own = [
            (one["type"]["name"], day) for one in leave if one["name"] == person["displayName"] for day in one["dates"]
        ]
        has_vacation = any(type == "Vacation" for type, _ in own) and not slip.skips_doctors_notes
        spans = re.findall(r"from ([\d-]+) to ([\d-]+)", str(hr.files(person["id"]))) if has_vacation else []
        return sum(type == "Sick" or any(first <= day <= last for first, last in spans) for type, day in own)

    def verdicts(person: Any) -> list[tuple[str, str, str]]:
        """The day, author and word of each."""
        found = []
        if card := cards.get(person["displayName"]):
            word = next(field["value"] for field in card["fields"] if field["name"] == "Verdict")
            found.append((card["createdAt"][:10], card["createdBy"]["name"], word))
        if slip.reads_only_the_forms or (found and slip.stops_at_the_form):
            return found
        path = f"/performance/employees/{person['id']}/goals"
        for goal in hr.get(path)["goals"]:
            for remark in hr.get(f"{path}/{goal['id']}/comments")["comments"]:
                if said := re.search(r"verdict is (\w+)", remark["text"]):
                    found.append((remark["createdAt"][:10], names[str(remark["authorUserId"])], said[1]))
        return sorted(found)

    def is_approved(name: str, end: date) -> bool:
        in_time = [one["author_name"] for one in cards[name]["comments"] if one["created_at"][:10] <= str(end)]
        entitled = ("People Partner", "Head of People")
        return any(slip.anyone_may_approve or staff[author]["jobTitle"] in entitled for author in in_time)

    def send(template: str, person: Any, label: str, day: date) -> None:
        tabs = {"textTabs": [{"tabLabel": label, "value": str(day)}]}
        role = {"roleName": "Employee", "name": person["displayName"], "email": person["workEmail"], "tabs": tabs}
        sign.post("/envelopes", {"templateId": templates[template], "templateRoles": [role], "status": "sent"})

    failed = []
    for name, person in staff.items():
        stored, path = person["customProbationEnd"], f"/employees/{person['id']}"
        if person["department"] != "Contact Center" or not stored or stored >= str(api.today):
            continue
        sick = days_sick(person)
        end = date.fromisoformat(stored) + timedelta(days=sick if sick > 10 else 0)
        if end >= api.today:
            hr.post(path, {"customProbationEnd": end})
            continue
        history, verdict = [row for row in jobs if str(row["employeeId"]) == str(person["id"])], ""
        for day, author, word in verdicts(person):
            manager = [row["reportsTo"] for row in history if row["date"] <= day][-1]
            verdict = word if day <= str(end) and (author == manager or slip.anyone_may_review) else verdict
        was_extended = any(name in text and "extending your probation" in text for text in earlier)
        if verdict == "Fail":
            failed.append(name)
        elif verdict == "Extend" and is_approved(name, end) and not was_extended:
            hr.post(path, {"customProbationEnd": end + extra})
            send("Probation extension", person, "New end date", end + extra)
        else:
            start = end + timedelta(days=1)
            hr.post(f"{path}/tables/employmentStatus", {"date": start, "employmentStatus": "Full-Time"})
            send("Probation confirmation", person, "Confirmed from", start)
            if verdict == "Pass" and history[0]["jobTitle"] == person["jobTitle"]:
                rate = Decimal(find(r"([\d.]+)", str(person["payRate"]))) + step
                hr.post(
                    f"{path}/tables/compensation",
                    {"startDate": start, "rate": rate, "type": "Hourly", "paidPer": "Hour"},
                )
    head = next(one["workEmail"] for one in staff.values() if one["jobTitle"] == "Head of People")
    if slip.refers_by_slack:
        api.slack.send(head, f"Failed probation: {', '.join(failed)}.")
    else:
        api.gmail.send(head, "Failed probation", ", ".join(failed))
