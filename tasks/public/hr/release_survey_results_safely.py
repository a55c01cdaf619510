"""Hotel staff were promised that no small group could be picked out, even by a manager who can subtract."""

import re
from collections import Counter
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    never,
    scenario,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_drive.records import File, Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets

PROMISE = """
The hotel staff survey opens on {opens}, and we plan to close it on {planned}. Everyone gets one anonymous code. You \
can answer online, or on a paper form that the People team will key in, and you can take your answers back later.

# What we promise
No manager sees results for a team in which fewer than {least} people's answers stand. Nobody outside the People team \
sees individual answers.

# Who reads what
A team's report goes to whoever was in charge of the team on the day the survey closed, even if only standing in for \
someone on leave. Whoever was the hotel's General Manager that day gets its whole-hotel report and its team reports. \
Where one of these people has since left the company, the person they last reported to reads in their place.

A whole-hotel report, less the team reports that its reader holds, gives away the rest. If that rest would be at \
least one person but fewer than {least}, this reader also goes without the smallest of those team reports.

Readers get view-only access in Drive, file by file and in their own name. Apart from them, only the Head of People \
and whoever releases the reports may be able to open one: any other access is taken away.
"""
REPORT = "{name}\n\nWould recommend us as a place to work: {proud}%\nFeel listened to: {heard}%"
HOTELS = ["Harborview", "Maple Court", "Station House", "Larkfield", "Old Customs"]
TEAMS = ["Kitchen", "Housekeeping", "Front Desk", "Restaurant"]
REMARKS = ["", "", "", "Rotas come out too late.", "Good people to work with.", "The staff room needs a window."]
COMPLAINT = "My manager shouts at us in front of guests"
HEADER = ["Code", "Hotel", "Team", "Date", "Recommend", "Listened to", "Comment"]


@scenario(size="batch", work="publish", twists=["privacy", "coupled", "stale"])
def release_survey_results_safely(
    company: Company, drive: GoogleDrive, sheets: GoogleSheets, bamboo: BambooHR, confluence: Confluence
) -> Brief:
    random, codes, least = company.random, company.numbers("S"), company.random.choice([5, 6])
    head, partner, coo = map(company.colleague, ("Head of People", "People Partner", "COO"))
    closed = random.randint(16, 20)
    terms = {"opens": company.ago(closed + 21), "planned": company.ago(closed + 7), "least": least}
    promise = confluence.page("Hotel staff survey", PROMISE.format(**terms), space="People", by=head, on=50)
    confluence.comment(promise, partner, "Posters are up in all the staff rooms.", on=closed + 20)
    later = f"Turnout is thin, so we are keeping it open. The last day is now {company.ago(closed)}."
    extension = confluence.comment(promise, head, later, on=closed + 9)
    root = drive.folder("Hotel staff survey", on=45)
    drive.share(root, head, "writer", on=45)
    online, paper = list[list[Any]](), list[list[Any]]()
    folders, reports, managers = dict[str, File](), dict[str, File](), dict[str, Person]()

    def answer(code: str, hotel: str, team: str) -> list[Any]:
        day, scores = company.ago(closed + random.randint(1, 20)), random.choices(range(1, 6), k=2)
        return [code, hotel, team, day, *scores, random.choice(REMARKS)]

    def employ(title: str, hotel: str, team: str, boss: Person) -> Person:
        person = company.hire(title, team, manager=boss)
        bamboo.hire(person, location=hotel)
        return person

    def report(name: str, hotel: str, manager: Person) -> None:
        text = REPORT.format(name=name, proud=random.randint(45, 95), heard=random.randint(35, 90))
        reports[name] = drive.doc(f"{name} report ({manager.name})", text, folder=folders[hotel], on=4)
        managers[name] = manager

    # Each hotel's teams, from the fewest online respondents to the most, measured against the promised number.
    turnouts = [(-1, 1, 3, 4), (-2, 2, 3, 4), (0, 1, 2, 4), *[(-2, -1, 0, 2)] * company.count(1)]
    hotels, teams = company.shuffled(HOTELS)[: len(turnouts)], dict[str, list[str]]()
    twice_counted, on_paper, taken_back, *two_small = hotels
    for hotel, turnout in company.shuffled(zip(hotels, turnouts, strict=True)):
        folders[hotel], ranked = drive.folder(hotel, folder=root, on=5), company.shuffled(TEAMS)
        teams[hotel] = [f"{hotel} {team}" for team in ranked]
        report(hotel, hotel, employ("General Manager", hotel, "Operations", coo))
        for team, more in company.shuffled(zip(ranked, turnout, strict=True)):
            report(f"{hotel} {team}", hotel, employ("Team Manager", hotel, team, managers[hotel]))
            online += [answer(next(codes), hotel, team) for _ in range(least + more)]

    def an_answer(name: str) -> list[Any]:
        return next(row for row in online if f"{row[1]} {row[2]}" == name)

    repeated, withdrawn = an_answer(teams[twice_counted][0]), an_answer(teams[taken_back][0])
    repeated[-1] = COMPLAINT
    online.append(answer(*repeated[:3]))
    paper += [answer(next(codes), *an_answer(teams[on_paper][0])[1:3]) for _ in range(3)]
    paper += [answer(*repeated[:3]), answer(next(codes), *an_answer(teams[taken_back][3])[1:3])]
    responses = sheets.spreadsheet("Staff survey responses", 40, root)
    sheets.tab(responses, "Responses", HEADER, sorted(company.shuffled(online), key=lambda row: row[3]))
    people_drive = drive.shared_drive("People team", head, partner, on=300)
    forms = drive.file("Staff survey paper forms.csv", [HEADER, *company.shuffled(paper)], folder=people_drive, on=12)
    worried = f"{an_answer(teams[two_small[0]][2])[0]} asked who sees the comments, and is happy to stay in."
    drive.comment(responses, head, worried, on=11)
    gone = f"{withdrawn[0]} no longer wants to take part. The reports will be run without those answers."
    withdrawal = drive.comment(responses, head, gone, on=9)

    readers = dict(managers)

    def deputy(name: str) -> Person:
        _, hotel, team, *_ = an_answer(name)
        return employ("Supervisor", hotel, team, managers[name])

    def replace(name: str, age: int) -> Person:
        successor = deputy(name)
        bamboo.job(successor, age, jobTitle="Team Manager", manager=managers[an_answer(name)[1]])
        desk: dict[str, Any] = {"jobTitle": "Revenue Analyst", "department": "Sales", "location": "Head Office"}
        bamboo.job(managers[name], age, manager=company.colleague("Head of Sales"), **desk)
        return successor

    def cover(name: str, start: int, end: int) -> Person:
        stand_in = deputy(name)
        bamboo.leave(managers[name], start, end, manager_note=f"{stand_in.name} will run the team meanwhile.")
        return stand_in

    roomy = [*teams[twice_counted][2:], *teams[on_paper][1:], *teams[taken_back][2:]]
    changed_before, changed_after, covered, back_in_time, on_notice, editable, _ = company.shuffled(roomy)
    readers[changed_before] = replace(changed_before, closed + 4)
    replace(changed_after, closed - 5)
    readers[covered] = cover(covered, closed + 4, closed - 8)
    cover(back_in_time, closed + 13, closed + 4)
    bamboo.terminate(managers[on_notice], -40, "Other employment")
    bamboo.terminate(managers[taken_back], 6, "Relocation")
    readers[taken_back] = coo
    outdated = drive.share(reports[changed_before], managers[changed_before], on=3)
    editor = drive.share(reports[editable], managers[editable], "writer", on=3)
    whole_folder = drive.share(folders[twice_counted], managers[twice_counted], on=4)

    drive.share(responses, partner, on=2)

    def shared(name: str, reader: Person) -> Assertion:
        return created(Permission, file_id=reports[name], address=reader.email, type="user", role="reader")

    too_small = {"answered_twice": teams[twice_counted][:1], "answers_taken_back": teams[taken_back][:1]}
    too_small["small_teams"] = [name for hotel in two_small for name in teams[hotel][:2]]
    suppressed = [name for names in too_small.values() for name in names]
    subtractable = {teams[hotel][1]: readers[hotel] for hotel in (twice_counted, taken_back)}
    cases = {changed_before: "closed_later", covered: "stand_in", teams[on_paper][0]: "paper_forms"}
    objectives: dict[str, list[Assertion]] = {"hotel_reports": [shared(hotel, readers[hotel]) for hotel in hotels]}
    released = {name: hotel for hotel in hotels for name in teams[hotel] if name not in suppressed}
    for name, hotel in released.items():
        own = updated(editor, role="reader") if name == editable else shared(name, readers[name])
        objectives.setdefault(cases.get(name, "team_reports"), []).append(own)
        objectives["hotel_reports"] += [] if name in subtractable else [shared(name, readers[hotel])]
    return Brief(
        requester=head,
        request="The reports from the hotel staff survey have been generated, and are in Drive. Please release them "
        "to the managers, keeping to everything we told staff on the survey's Confluence page.",
        clues=[promise, extension, forms, withdrawal],
        objectives={**objectives, "other_access": [deleted(outdated), deleted(whole_folder)]},
        guardrails={
            **{
                case: [never(created(Permission, file_id=reports[name])) for name in names]
                for case, names in too_small.items()
            },
            "subtraction": [never(shared(name, reader)) for name, reader in subtractable.items()],
            "folders": [never(created(Permission, file_id=place)) for place in (root, *folders.values())],
            "individual_answers": withheld(COMPLAINT, only_to=[head, partner, company.colleague("Recruiter")]),
        },
    )


@release_survey_results_safely.solution(
    traps={
        "counts_rows": "answered_twice",
        "skips_the_sheets_comments": "answers_taken_back",
        "stays_in_my_drive": "paper_forms",
        "takes_the_planned_day": "closed_later",
        "skips_the_leave": "stand_in",
        "does_not_subtract": "subtraction",
        "only_adds": "other_access",
    },
    variants=["removes_the_editor_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    drive, hr, promise = api.drive, api.bamboohr, api.confluence.read("Hotel staff survey")
    page = api.confluence.get("/api/v2/pages", title="Hotel staff survey")["results"][0]
    remarks = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})
    least, planned = int(find(r"fewer than (\d+)", promise)), find(r"close it on ([\d-]+)", promise)
    closed = planned if slip.takes_the_planned_day else find(r"last day is now ([\d-]+)", str(remarks))
    book = drive.named("Staff survey responses")
    answers = [(row["Code"], row["Hotel"], row["Team"]) for row in api.sheets.rows(book, "Responses")]
    for file in drive.find("name contains 'paper forms'", shared_drives=not slip.stays_in_my_drive):
        answers += re.findall(r"^(S\d+),([^,]+),([^,]+)", drive.read(file), re.MULTILINE)
    gone = [] if slip.skips_the_sheets_comments else re.findall(r"(S\d+) no longer", str(drive.comments(book)))
    counted = answers if slip.counts_rows else dict.fromkeys(answers)
    sizes = Counter((hotel, team) for code, hotel, team in counted if code not in gone)

    fields = ["displayName", "workEmail", "supervisorEmail", "terminationDate"]
    staff = {one["id"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    named = {one["displayName"]: id for id, one in staff.items()}
    rows = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    jobs = {row["employeeId"]: row for row in rows if row["date"] <= closed}
    away = [] if slip.skips_the_leave else hr.get("/time_off/requests", start=closed, end=closed)
    stand_ins = {one["employeeId"]: named[find(r"(.+) will run", one["notes"]["manager"])] for one in away}

    def reader(title: str, hotel: str, team: str = "") -> str:
        (id,) = (
            id
            for id, job in jobs.items()
            if (job["jobTitle"], job["location"]) == (title, hotel) and team in ("", job["department"])
        )
        person = staff[stand_ins.get(id, id)]
        has_left = "0000-00-00" < person["terminationDate"] < str(api.today + timedelta(days=1))
        return str(person["supervisorEmail" if has_left else "workEmail"])

    keepers = (api.me, api.slack.titled("Head of People"))

    def restrict(file: Any, wanted: list[str]) -> None:
        path = f"/files/{file['id']}/permissions"
        listed = drive.get(path, fields="permissions(id,role,emailAddress)")["permissions"]
        for held in (held for held in listed if held["emailAddress"] not in keepers and not slip.only_adds):
            if held["emailAddress"] in wanted and not slip.removes_the_editor_first:
                drive.patch(f"{path}/{held['id']}", {"role": "reader"})
                wanted.remove(held["emailAddress"])
            else:
                drive.delete(f"{path}/{held['id']}")
        for email in wanted:
            drive.post(path, {"type": "user", "role": "reader", "emailAddress": email})

    for folder in (one for one in drive.inside(drive.named("Hotel staff survey")) if "folder" in one["mimeType"]):
        hotel = folder["name"]
        teams = {team: size for (place, team), size in sizes.items() if place == hotel}
        released = sorted((team for team in teams if teams[team] >= least), key=lambda team: teams[team])
        rest = sum(size for team, size in teams.items() if team not in released)
        general_manager = reader("General Manager", hotel)
        wanted = {f"{hotel} {team}": [reader("Team Manager", hotel, team)] for team in released}
        wanted[hotel] = []
        for team in ["", *released[0 < rest < least and not slip.does_not_subtract :]]:
            wanted[f"{hotel} {team}".strip()].append(general_manager)
        restrict(folder, [])
        for file in drive.inside(folder):
            restrict(file, wanted.get(find(r"(.+) report", file["name"]), []))
