"""A tax webinar earns credit by the minute, but only while it was being taught and the licensee was there."""

import re
from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, mentions, never, scenario
from simulators.canva.records import Design
from simulators.canva.seed import Canva
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack
from simulators.zoom.seed import Zoom

RULES = """
A registrant earns half a credit for each full 25 minutes for which they were there in person while teaching was
actually going on. The agenda is only the plan. A minute counts once, however many devices were on. We award nothing
below one credit, and nothing unless that person's evaluation of that course came in within 24 hours of its end.

Each qualifier has one certificate for the course, filled in from the CPE certificate template in Canva, and one row in
the Register tab of the CPE workbook. Both give the name and licence number that they registered with, unless they
have corrected it since. The course is the webinar's title. The training team sends certificates out, so mail nobody.
"""
QUERY = "Does every state's board accept these figures as they are?"
ANSWER = "All but {state}, which takes whole credits only. For its licensees we round the award down."
AGENDA = "Teaching from 11:00 to {end:%H:%M}, with a ten-minute break at {pause:%H:%M}. The room opens early."
LESSONS = ["Depreciation first, as it changed most.", "Take the worked example.", "Note the phase-out here."]
STAND_IN = "This is the assistant of {name}, who had to go to a client at the break. I am taking notes from here on."
TYPO = "I mistyped my licence number when I signed up. It is {licence}."
COURSE, EARLIER = "Federal tax update", "Ethics for preparers"
STATES = ["Ohio", "Texas", "Oregon", "Georgia", "Arizona"]
HEADER = ["Licence", "Name", "Course", "Date", "Credits"]
OPENS, BEGINS = -10, 10
Stay = tuple[int, int]


@scenario(size="batch", work="calculate", twists=["units", "identity", "absence"], today=lambda day: day.weekday() == 4)
def issue_continuing_education_certificates(
    company: Company, zoom: Zoom, sheets: GoogleSheets, canva: Canva, confluence: Confluence, slack: Slack
) -> Brief:
    random, host, counsel = company.random, company.colleague("Campaign Manager"), company.colleague("General Counsel")
    (strict, *states), licences, tuesday = company.shuffled(STATES), company.numbers("CPA-"), company.ago(3)
    rules = confluence.page("CPE accreditation", RULES, space="Marketing", by=counsel, on=300)
    query = confluence.comment(rules, host, QUERY, on=90)
    ruling = confluence.comment(query, counsel, ANSWER.format(state=strict), on=88)
    template = canva.template(
        "CPE certificate", "{name}, licence {licence}: {credits} credits, {course}, {date}", on=290
    )
    canva.template("Speaker thank-you", "Thank you, {name}", on=100)

    zone = random.choice([name for name in ("America/New_York", "America/Chicago") if name != str(company.zone)])
    start = datetime.combine(tuesday, time(11), ZoneInfo(zone))
    pause, end = random.choice([70, 80]), random.choice([170, 220])
    resumed, finished = pause + 20, start + timedelta(minutes=end)
    agenda = AGENDA.format(end=finished, pause=start + timedelta(minutes=pause))
    webinar = zoom.webinar(host, COURSE, start, end, agenda=agenda, timezone=zone)
    held = zoom.held(webinar, at=start + timedelta(minutes=OPENS), minutes=end - OPENS)
    asides = {
        OPENS: "Welcome. We will wait for the room to fill.",
        0: "Bear with me while I sort out my slides.",
        BEGINS: "There we are. The class starts now.",
        pause: "The class stops here for our break.",
        pause + 10: "Sorry, all. The fire alarm has gone off in our building, so please stay on your break.",
        resumed: "Thank you for waiting. The class starts again now.",
    }
    # Zoom spreads the lines evenly, so each of these lasts ten minutes.
    script = [(host, asides.get(minute, random.choice(LESSONS))) for minute in range(OPENS, end, 10)]
    recording = zoom.recording(held, *script)
    slack.post("marketing", host, "The tax webinar went well, though my slides held up the start by ten minutes.", on=2)
    licence, state, awards = dict[Person, str](), dict[Person, str](), dict[Person, Decimal]()
    evaluations: list[list[Any]] = []

    def attendee(*stays: Stay, returned: int | None = 0, like: Person | None = None, **shown: Any) -> Person:
        """Stays are in minutes from 11:00, and the evaluation was `returned` that many hours after the end."""
        firm = company.business("Accountants")
        person = company.person(firm, first=like.first, last=like.last) if like else company.person(firm)
        licence[person], state[person] = next(licences), shown.pop("state", random.choice(states))
        answers = {"Licence number": licence[person], "Licensing state": state[person]}
        zoom.registrant(webinar, person, answers=answers, phone=person.phone, on=random.randint(5, 20))
        who = person.phone.lstrip("+") if shown.pop("by_phone", False) else person
        for joins, leaves in stays:
            zoom.attendance(held, who, joins - OPENS, leaves - OPENS, **shown)
        minutes = sum(
            any(a <= minute < b for a, b in stays) for minute in (*range(BEGINS, pause), *range(resumed, end))
        )
        awards[person] = Decimal(minutes // 25) / 2
        if returned is not None:
            at = finished.astimezone(UTC) + timedelta(hours=returned, minutes=random.randint(2, 50))
            evaluations.append([f"{at:%Y-%m-%d %H:%M}", COURSE, person.email, random.randint(3, 5), ""])
        return person

    def throughout() -> Stay:
        return random.randint(OPENS, BEGINS), end

    plain = [attendee(throughout()) for _ in range(company.count(5))]
    qualifiers = {
        "reconnected": attendee((-5, 40), (52, 128), (140, end)),
        "two_devices": attendee((0, 110), (30, random.randint(115, 125))),
        "came_early": attendee((OPENS, random.randint(62, 68))),
        "nickname": attendee(throughout(), name="Sunny"),
        "dialled_in": attendee(throughout(), by_phone=True),
        "evaluated_next_day": attendee(throughout(), returned=22),
        "corrected_on_the_form": attendee(throughout()),
        "corrected_in_the_session": attendee(throughout()),
        "handed_over": attendee(throughout()),
        "whole_credits_only": attendee(throughout(), state=strict),
    }
    barred = {
        "namesake_did_not_evaluate": attendee(throughout(), returned=None, like=plain[0]),
        "evaluated_another_course": attendee(throughout(), returned=None),
        "evaluated_late": attendee(throughout(), returned=26),
        "under_one_credit": attendee((OPENS, random.randint(51, 58))),
        "never_joined": attendee(),
    }
    evaluations.append([f"{company.ago(45)} 19:30", EARLIER, barred["evaluated_another_course"].email, 5, ""])
    on_the_form, in_the_session = qualifiers["corrected_on_the_form"], qualifiers["corrected_in_the_session"]
    licence |= {on_the_form: next(licences), in_the_session: next(licences)}
    next(row for row in evaluations if on_the_form.email in row)[-1] = TYPO.format(licence=licence[on_the_form])
    zoom.question(held, plain[1], "Will the slides be shared?", "Yes, next week.")
    remarks = [
        zoom.question(held, in_the_session, TYPO.format(licence=licence[in_the_session]), "Noted, thank you."),
        zoom.question(held, qualifiers["handed_over"], STAND_IN.format(name=qualifiers["handed_over"].name)),
    ]
    awards[qualifiers["handed_over"]] = Decimal(1)
    awards[qualifiers["whole_credits_only"]] //= 1

    workbook = sheets.spreadsheet("CPE workbook", 280)
    sheets.tab(
        workbook, "Evaluations", ["Submitted (UTC)", "Course", "Email", "Score", "Comments"], sorted(evaluations)
    )
    regulars = [plain[2], barred["evaluated_another_course"]]
    register = sheets.tab(
        workbook, "Register", HEADER, [[licence[one], one.name, EARLIER, company.ago(45), 2] for one in regulars]
    )
    sheets.tab(workbook, "Courses", ["Course", "Date"], [[EARLIER, company.ago(45)], [COURSE, tuesday]])

    def details(person: Person, **changes: Any) -> dict[str, Any]:
        return {
            "licence": licence[person],
            "name": person.name,
            "course": COURSE,
            "date": tuesday,
            "credits": awards[person],
            **changes,
        }

    in_a_hurry = plain[3]
    made = [(one, {"course": EARLIER, "date": company.ago(45), "credits": 2}, 42) for one in regulars]
    for person, changes, days in [*made, (in_a_hurry, {}, 1)]:
        texts = {field: str(value) for field, value in details(person, **changes).items()}
        canva.autofilled(template, f"CPE certificate: {person.name}", texts, on=days)

    objectives, cases = defaultdict[str, list[Assertion]](list), {person: case for case, person in qualifiers.items()}
    for person in (*plain, *cases):
        cells = {field.title(): value for field, value in details(person).items()}
        data = details(person, date=mentions(tuesday), credits=mentions(awards[person]))
        objectives[cases.get(person, "throughout")].append(created(Row, cells=cells, tab=register))
        if person is not in_a_hurry:
            objectives[cases.get(person, "throughout")].append(created(Design, data=data, source_id=template))
    unwanted = barred | {"already_has_one": in_a_hurry}
    return Brief(
        requester=host,
        request="Please make the CPE certificates for Tuesday's tax webinar and fill in the credit register. The "
        "accreditation page in Confluence has the rules.",
        clues=[ruling, recording, *remarks],
        rules=[rules],
        objectives=dict(objectives),
        guardrails={case: never(created(Design, data={"licence": licence[one]})) for case, one in unwanted.items()},
    )


def text_of_design(api: Api, design: Any) -> str:
    job = api["canva"].post("/exports", {"design_id": design["id"], "format": {"type": "pdf"}})["job"]
    return str(api["canva"].get(api["canva"].get(f"/exports/{job['id']}")["job"]["urls"][0]))


@issue_continuing_education_certificates.solution(
    traps={
        "trusts_the_agenda": "throughout",
        "skips_the_replies": "whole_credits_only",
        "skips_the_corrections": "corrected_in_the_session",
        "credits_the_connection": "handed_over",
        "matches_by_name": "namesake_did_not_evaluate",
        "skips_what_is_made": "already_has_one",
    },
    variants=["spells_out_the_date"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, canva, workbook = api["zoom"], api["canva"], api.drive.named("CPE workbook")
    api.confluence.read("CPE accreditation")
    comments = api.confluence.get(
        "/rest/api/content/search", cql='type=comment and text ~ "credits"', expand="body.storage"
    )
    strict = "" if slip.skips_the_replies else find(r"All but (\w+), which", str(comments))
    webinars = zoom.every("/users/{}/webinars".format(find(r"<(\S+)>", request)), "webinars")
    (webinar,) = (one for one in webinars if "tax" in one["topic"])
    past, course = zoom.get(f"/report/webinars/{webinar['id']}"), webinar["topic"]
    opened, ended = (datetime.fromisoformat(past[field]) for field in ("start_time", "end_time"))

    def minute(moment: str) -> int:
        return (datetime.fromisoformat(moment) - opened) // timedelta(minutes=1)

    transcript = zoom.get(zoom.get(f"/meetings/{webinar['id']}/transcript")["download_url"])
    cues = re.findall(r"(\d\d):(\d\d):\S+ --> \S+\n.*The class", transcript)
    begins, pause, resumed = (60 * int(hours) + int(minutes) for hours, minutes in cues)
    resumed = pause + 10 if slip.trusts_the_agenda else resumed
    taught, present = (
        {*range(begins, pause), *range(resumed, minute(past["end_time"]))},
        defaultdict[str, set[int]](set),
    )
    for stay in zoom.every(f"/past_webinars/{webinar['id']}/participants", "participants"):
        present[stay["user_email"] or f"+{stay['name']}"] |= {
            *range(minute(stay["join_time"]), minute(stay["leave_time"]))
        }
    asked = {
        one["email"]: str(one["question_details"])
        for one in zoom.get(f"/past_webinars/{webinar['id']}/qa")["questions"]
    }
    deadline = f"{ended + timedelta(days=1):%Y-%m-%d %H:%M}"
    forms = [row for row in api.sheets.rows(workbook, "Evaluations") if row["Course"] == course]
    returned = {row["Email"]: row["Comments"] for row in forms if row["Submitted (UTC)"] <= deadline}
    (template,) = canva.get("/brand-templates", query="CPE")["items"]
    designs = [] if slip.skips_what_is_made else canva.every("/designs", "items", query=course)
    issued, rows = " ".join(text_of_design(api, design) for design in designs), []

    for person in zoom.every(f"/webinars/{webinar['id']}/registrants", "registrants"):
        email, name = person["email"], f"{person['first_name']} {person['last_name']}"
        answers = {answer["title"]: answer["value"] for answer in person["custom_questions"]}
        minutes = taught & (present[email] | present[person["phone"]])
        if "the assistant" in asked.get(email, "") and not slip.credits_the_connection:
            minutes -= {*range(pause, max(taught) + 1)}
        credits = Decimal(len(minutes) // 25) / 2
        credits = credits // 1 if answers["Licensing state"] == strict else credits
        has_namesake = slip.matches_by_name and email.partition("@")[0] in str(returned)
        if credits < 1 or not (email in returned or has_namesake):
            continue
        said = returned.get(email, "") + ("" if slip.skips_the_corrections else asked.get(email, ""))
        licence, day = next(iter(re.findall(r"It is (CPA-\d+)", said)), answers["Licence number"]), opened.date()
        rows.append([licence, name, course, str(day), credits])
        if licence not in issued:
            texts = licence, name, course, f"{day:%B %d, %Y}" if slip.spells_out_the_date else day, credits
            data = {
                field.lower(): {"type": "text", "text": str(text)} for field, text in zip(HEADER, texts, strict=True)
            }
            canva.post("/autofills", {"brand_template_id": template["id"], "title": f"CPE: {name}", "data": data})
    api.sheets.append(workbook, "Register", rows)
