"""Interns pick teams in order of merit, from winter's bids. Since then hosts, dates and one score have all changed."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.notion.seed import Notion
from simulators.recruitee.seed import Recruitee

GUIDE = """
The Internships base in Airtable holds the teams' bids and the interns' choices, scores and skills as they stood two
months ago. Whatever we have learnt since outranks it.

Place only those who have signed a contract and are still coming, and leave everyone else as they are. They choose in
order of assessment score, highest first. Each gets the first of their three choices for which all of these hold.
- The team still has a seat.
- They have the skill that it needs, if it names one.
- Its host will be working in that team for at least eight of the weeks in the intern's latest signed contract. A week
that the host spends on approved leave does not count, and nobody may stand in for a host.
- They have not told us that its host is a relative.

Link the team on the intern's row, set the row to Placed, and add the team's name as a tag on their Recruitee profile.
If no choice works, set the row to Unplaced: never give anyone a team that they did not choose. Leave the bids alone.
I will tell interns and hosts myself.
"""
FAMILY = "Is anyone in your family employed here?"
CHATS = [
    "Rang to ask about the dress code.",
    "Has found a room for the summer, ten minutes from the office.",
    "Reference received from their tutor. Nothing of concern.",
    "Asked whether the score could be looked at again. It was, and it stands.",
]
TEAMS = ["Robotics", "Batteries", "Optics", "Acoustics", "Firmware", "Coatings", "Sensors", "Thermal", "Tooling"]
SKILLS = ["Python", "CAD", "Soldering", "Statistics"]
WEEK, TO_FRIDAY = timedelta(weeks=1), timedelta(days=4)


@scenario(size="batch", work="allocate", twists=["coupled", "stale"], today=lambda day: day.month == 4)
def match_interns_to_teams(
    company: Company, airtable: Airtable, recruitee: Recruitee, bamboohr: BambooHR, docusign: DocuSign, notion: Notion
) -> Brief:
    random, lead, recruiter = (
        company.random,
        company.hire("Early Careers Lead", "People"),
        company.colleague("Recruiter"),
    )
    guide, june = notion.page("Placing summer interns", GUIDE, by=lead, on=110), date(company.today.year, 6, 7)
    summer, ordinary = june - timedelta(days=june.weekday()), 4 + company.count(1)
    popular, family, technical, away, moving, leaving, holidaying, large, quiet = company.shuffled(TEAMS)
    (needed, rare, *common), seats = company.shuffled(SKILLS), {technical: 2, leaving: 2, holidaying: 2}
    seats[large] = 1 + ordinary
    bids = airtable.table("Internships", "Teams", {"Team": "text", "Host": "text", "Seats": "integer", "Needs": "text"})
    hosts, teams = {team: company.hire("Team Lead", team) for team in TEAMS}, {}
    for team, host in hosts.items():
        bid = [team, host.name, seats.get(team, 1), {technical: needed, quiet: rare}.get(team)]
        (teams[team],) = airtable.rows(bids, bid, on=random.randint(62, 70))

    def weeks(first: int, last: int) -> tuple[date, date]:
        return summer + first * WEEK, summer + last * WEEK + TO_FRIDAY

    bamboohr.leave(hosts[holidaying], *weeks(6, 7))
    clues: list[Record] = [
        bamboohr.leave(hosts[away], *weeks(-4, 3), "Parental Leave", on=12),
        bamboohr.terminate(hosts[leaving], weeks(0, 4)[1], "Other employment", on=9),
        bamboohr.job(hosts[moving], summer + 7 * WEEK, department="Sales", jobTitle="Solutions Engineer", on=14),
    ]

    # In the true order of choosing: each one's first choices, of which the last is the one that they get.
    placed = [
        ("marked_again", [leaving, popular]),
        ("host_on_leave", [popular, away, holidaying]),
        ("hosts_relative", [family, large]),
        ("host_moves_on", [moving, family]),
        ("learnt_since", [technical]),
        ("lacks_the_skill", [technical, holidaying]),
        ("starts_later", [away]),
        ("seat_given_up", [holidaying, technical]),
        ("starts_early", [popular, moving]),
        *(("in_turn", [random.choice([popular, family, leaving]), large]) for _ in range(ordinary)),
    ]
    unplaced = [("no_seat_left", [large, leaving, holidaying]), ("no_seat_left", [quiet, technical, family])]
    absent = [
        ("declined", [popular]),
        ("never_signed", [family]),
        ("declined", [holidaying]),
        ("withdrew", [technical]),
    ]
    order = [*absent[:2], *placed[:3], *absent[2:], *placed[3:], *unplaced]
    scores = sorted(random.sample(range(55, 99), len(order)), reverse=True)
    columns: dict[str, Any] = {"Name": "text", "Score": "integer", "Skills": "text"}
    columns |= {f"Choice {rank}": TEAMS for rank in (1, 2, 3)} | {"Team": bids}
    interns = airtable.table("Internships", "Interns", columns | {"Status": ["Waiting", "Placed", "Unplaced"]})
    job, cousin = recruitee.job("Summer Intern", on=160), company.colleague("Controller")

    def contract(person: Person, span: tuple[date, date], age: int, status: Any = "completed") -> Record:
        tabs, text = {"First day": str(span[0]), "Last day": str(span[1])}, "We engage you for the dates entered here."
        return docusign.envelope("Internship contract", person, status=status, text=text, tabs=tabs, on=age)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed: list[Assertion] = []
    for (case, wanted), score in company.shuffled(zip(order, scores, strict=True)):
        person = company.person(last=hosts[family].last if case == "host_moves_on" else None)
        kin = {"hosts_relative": hosts[family], "lacks_the_skill": cousin}.get(case)
        answers = {FAMILY: f"Yes, {kin.name} is my cousin." if kin else "No."}
        applied = recruitee.applicant(
            person, job, "Offer", answers=answers, tags=["Intern"], on=random.randint(90, 130)
        )
        profile, status = recruitee.profile(applied), {"declined": "declined", "never_signed": "sent"}.get(case)
        dates = weeks(-2, 7) if case == "starts_early" else weeks(0, 9)
        contract(person, dates, random.randint(25, 40), status or "completed")
        news = {
            "marked_again": f"The appeal is upheld: a page had been missed. The assessment score is now {score}.",
            "withdrew": "Rang to say that they have taken a research post instead, and will not be joining us.",
        }.get(case)
        note = recruitee.note(profile, recruiter, news or random.choice(CHATS), on=random.randint(5, 20))
        clues += [note] if news else []
        if case == "starts_later":
            clues.append(contract(person, weeks(2, 11), 8))
        if case == "learnt_since":
            clues.append(recruitee.field(profile, "Courses since applying", f"Passed our {needed} test last week."))

        skills = [random.choice(common), *[needed] * (case in ("seat_given_up", "withdrew", "no_seat_left"))]
        choices = [*wanted, *company.shuffled(team for team in TEAMS if team not in wanted)][:3]
        typed = random.randint(48, 54) if case == "marked_again" else score
        cells = [person.name, typed, ", ".join(skills), *choices, [], "Waiting"]
        (row,) = airtable.rows(interns, cells, on=random.randint(62, 70))
        if (case, wanted) in placed:
            objectives[case].append(updated(row, fields={"Team": [teams[wanted[-1]]], "Status": "Placed"}))
            objectives[case].append(updated(profile, tags=["Intern", wanted[-1]]))
        elif (case, wanted) in unplaced:
            objectives[case].append(updated(row, fields={"Status": "Unplaced"}))
        else:
            guardrails[case].append(untouched(row))
        if stale := {"marked_again": "Score", "learnt_since": "Skills"}.get(case):
            allowed.append(updated(row, fields={stale: ANY}))

    return Brief(
        requester=lead,
        request="The interns' preferences and the teams' bids are all in. Could you place this summer's interns with "
        "their host teams? I wrote up the method in Notion, under Placing summer interns.",
        clues=clues,
        rules=[guide],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@match_interns_to_teams.solution(
    traps={
        "trusts_the_scores": "marked_again",
        "a_signature_is_enough": "withdrew",
        "skips_the_application": "hosts_relative",
        "trusts_the_skills": "learnt_since",
        "skips_job_history": "host_moves_on",
        "reads_the_first_contract": "starts_later",
    },
    variants=["a_row_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, hr, notion = api["recruitee"], api.bamboohr, api["notion"]
    page = notion.post("/search", {"query": "Placing summer interns"})["results"][0]
    notion.get(f"/pages/{page['id']}/markdown")
    teams = {team["Team"]: team for team in api.airtable.rows("Internships", "Teams")}
    staff = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    jobs = [] if slip.skips_job_history else hr.get("/employees/all/tables/jobInfo")
    statuses = hr.get("/employees/all/tables/employmentStatus")
    leave = hr.get("/time_off/requests", start=api.today, end=api.today + 26 * WEEK, status="approved")
    profiles = {one["name"]: one["id"] for one in recruitee.every("/candidates", "candidates")}
    signed = api.docusign.envelopes(search_text="Internship contract", status="completed", include="recipients")
    signed.sort(key=lambda envelope: envelope["sentDateTime"], reverse=slip.reads_the_first_contract)
    contracts = {envelope["recipients"]["signers"][0]["name"]: envelope["envelopeId"] for envelope in signed}

    def weeks_hosted(team: Any, mondays: list[str]) -> int:
        host = staff[team["Host"]]
        ends = [row["date"] for row in jobs if row["employeeId"] == host and row["department"] != team["Team"]]
        ends += [row["date"] for row in statuses if row["employeeId"] == host and row["terminationTypeId"]]
        absences = [(one["start"], one["end"]) for one in leave if one["employeeId"] == host]
        absences += [(end, str(date.max)) for end in ends]
        return sum(not any(start <= monday <= end for start, end in absences) for monday in mondays)

    queue: list[dict[str, Any]] = []
    for row in api.airtable.rows("Internships", "Interns"):
        if row["Name"] not in contracts:
            continue
        path = f"/candidates/{profiles[row['Name']]}"
        notes, profile = str(recruitee.get(f"{path}/notes")), recruitee.get(path)["candidate"]
        if "not be joining" in notes and not slip.a_signature_is_enough:
            continue
        if "score is now" in notes and not slip.trusts_the_scores:
            row["Score"] = int(find(r"score is now (\d+)", notes))
        learnt = [] if slip.trusts_the_skills else re.findall(r"Passed our (\w+) test", str(profile["fields"]))
        form = api.docusign.get(f"/envelopes/{contracts[row['Name']]}/form_data")["formData"]
        first, last = sorted(date.fromisoformat(tab["value"]) for tab in form)
        row["mondays"] = [str(first + number * WEEK) for number in range((last - first) // WEEK + 1)]
        row["declared"] = "" if slip.skips_the_application else str(profile["open_question_answers"])
        queue.append(row | {"path": path, "skills": [*row["Skills"].split(", "), *learnt]})

    def suits(team: Any, intern: Any) -> bool:
        is_skilled = "Needs" not in team or team["Needs"] in intern["skills"]
        is_hosted = weeks_hosted(team, intern["mondays"]) >= 8
        return team["Seats"] > 0 and is_skilled and is_hosted and team["Host"] not in intern["declared"]

    outcomes: dict[str, dict[str, Any]] = {}
    for intern in sorted(queue, key=lambda intern: -intern["Score"]):
        choices = (teams[intern[f"Choice {rank}"]] for rank in (1, 2, 3))
        if team := next((team for team in choices if suits(team, intern)), None):
            team["Seats"] -= 1
            recruitee.post(f"{intern['path']}/tags", {"tag": team["Team"]})
        outcomes[intern["id"]] = {"Team": [team["id"]], "Status": "Placed"} if team else {"Status": "Unplaced"}
    for batch in [{id: cells} for id, cells in outcomes.items()] if slip.a_row_at_a_time else [outcomes]:
        api.airtable.update("Internships", "Interns", batch)
