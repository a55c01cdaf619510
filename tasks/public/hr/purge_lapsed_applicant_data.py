"""The pipeline says that a score of applicants went quiet long ago. Several have given us cause to keep them."""

import re
from datetime import date, datetime, time
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, deleted, find, scenario, untouched
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.jira.seed import Jira
from simulators.recruitee.records import Candidate, Offer
from simulators.recruitee.seed import Recruitee

SCHEDULE = """
We keep an applicant for 6 months after their last contact if the job was in {short}, and for 12 months if it was
anywhere else. Contact is something that they took part in: applying, writing to us by any route, or a call or meeting
with the recruiter or the job's hiring manager. Not all of it gets logged in Recruitee. Our own tags, attempts to reach
them that got no answer, and automatic replies are not contact.

Whatever the date, we keep:
- anyone whom we hired, or who is still in the running for an open job;
- anyone who, in the past 24 months, has said yes in writing to our keeping their details;
- everyone who applied for a vacancy that is the subject of an open Legal ticket, however it was advertised.

All others are deleted from Recruitee, and are not told. We keep or delete people, not profiles. Take-home exercises
are filed in Drive by candidate number. Each stays for as long as its author does, and otherwise goes in the bin, even
if an earlier purge should have put it there.
"""
ASKING = "Hello {0}, may we keep your details for another two years, in case a role comes up? Just reply to say so."
CLAIM = "An unsuccessful applicant for the {0} vacancy says that we passed them over unfairly. Counsel is instructed."
EXERCISE = "Take-home exercise. Plan a week's rota for a team of nine. Put any questions to us in the comments.\n\n{0}"
ANSWERS = ["I would stagger the starts.", "Two fixed teams, with one floater.", "Cover the peaks first, then the rest."]
KEEP = "If you are not successful, may we keep your details for two years?"
NOTICE = "What is your notice period?"
SHORT_PERIODS = {"DE": ("Germany", "Leipzig"), "AT": ("Austria", "Linz")}
TITLES = ["Dispatch Planner", "Fleet Coordinator", "Customs Clerk", "Stock Controller", "Site Administrator"]
RENAMED = [("Depot Supervisor", "Shift Lead"), ("Yard Manager", "Transport Team Lead")]


@scenario(size="batch", work="revoke", twists=["absence", "evidence", "paging"], bare=[Recruitee])
def purge_lapsed_applicant_data(
    company: Company,
    recruitee: Recruitee,
    drive: GoogleDrive,
    gmail: Gmail,
    calendar: GoogleCalendar,
    confluence: Confluence,
    jira: Jira,
) -> Brief:
    random, recruiter, counsel = company.random, company.colleague("Recruiter"), company.hire("General Counsel")
    managers = [company.hire("Depot Manager") for _ in range(3)]
    code, (country, city) = random.choice(list(SHORT_PERIODS.items()))
    schedule = confluence.page("Applicant retention", SCHEDULE.format(short=country), space="People", on=700)
    folder = drive.folder("Take-home exercises", on=800)
    titles, (first_title, second_title) = company.shuffled(TITLES), random.choice(RENAMED)
    ages: dict[str, int] = {}
    exercises: dict[str, File] = {}

    def job(title: str, age: int, manager: Person, *, abroad: bool = False) -> Offer:
        place: dict[str, Any] = {"country_code": code if abroad else "US", "city": city if abroad else "Dayton"}
        made = recruitee.job(title, manager=manager, on=age, **place)
        ages[made.id] = age
        return made

    def applicant(offer: Offer, person: Person | None = None, *, consent: str = "", **fields: Any) -> Candidate:
        person, age = person or company.person(), ages[offer.id] - random.randint(1, 9)
        answers = {NOTICE: random.choice(["None", "Two weeks", "A month"])} | ({KEEP: consent} if consent else {})
        placement = recruitee.applicant(person, offer, answers=answers, on=age, **fields)
        recruitee.disqualify(placement, random.choice(["Not a fit", "Position filled"]), on=age - 15)
        candidate = recruitee.profile(placement)
        if offer in (abroad, older, disputed):
            text = EXERCISE.format(random.choice(ANSWERS))
            exercises[candidate.id] = drive.doc(f"Exercise {candidate.id}", text, folder=folder, on=age - 5)
            drive.share(exercises[candidate.id], person, "commenter", on=age - 5)
        return candidate

    abroad = job(titles[0], random.randint(270, 330), managers[0], abroad=True)
    at_home = job(titles[1], random.randint(270, 330), managers[1])
    older, settled = (job(title, random.randint(430, 660), managers[1]) for title in titles[2:4])
    disputed = job(first_title, random.randint(520, 600), managers[2])
    readvertised = job(second_title, ages[disputed.id] - 45, managers[2])
    still_open = job(titles[4], 40, managers[0])
    same_seat = f"This is the {first_title} vacancy again under a new title, as the first advert found us nobody."
    clues: list[Record] = [recruitee.note(readvertised, managers[2], same_seat, on=ages[readvertised.id])]
    recruitee.note(at_home, managers[1], "Early shifts only, so say so on the first call.", on=ages[at_home.id])
    legal = jira.project("LEGAL", "Legal", lead=counsel)
    claim = jira.issue(legal, "Hiring complaint", CLAIM.format(first_title), by=counsel, on=380, status="In Progress")
    dropped = jira.issue(legal, "Hiring complaint", CLAIM.format(settled.title), by=counsel, on=370)
    jira.move(dropped, "Done", by=counsel, on=random.randint(40, 90))
    jira.issue(legal, "Review the depot lease", "The break clause falls due next year.", by=counsel, on=30)

    agreed, silent, away, commenter, met, invited, returned, twice = (company.person() for _ in range(8))
    asked = {person: applicant(older, person, tags=["Consent renewal"]) for person in (agreed, silent, away)}
    for person in company.shuffled(asked):
        mail = gmail.mail(company.me, "Staying in touch", ASKING.format(person.first), to=[person], on=45)
        if person == agreed:
            clues.append(gmail.reply(mail, person, "Yes please, do keep them.", on=43))
        elif person == away:
            gmail.reply(mail, person, "Automatic reply: I am travelling, and not reading this mailbox.", on=45)
    kept = {
        "agreed_by_mail": [asked[agreed]],
        "agreed_on_the_form": [applicant(settled, consent="Yes")],
        "rang_us": [applicant(abroad)],
        "wrote_on_the_exercise": [applicant(abroad, commenter)],
        "met_the_manager": [applicant(older, met)],
        "applied_again": [applicant(settled, returned)],
        "in_the_running": [applicant(abroad)],
        "within_the_year": [applicant(at_home) for _ in range(company.count(4, 6))],
        "legal_hold": [applicant(disputed) for _ in range(company.count(2, 3))],
        "same_vacancy_under_another_title": [applicant(readvertised) for _ in range(2)],
        "hired": [recruitee.profile(recruitee.applicant(company.person(), older, "Hired", on=ages[older.id] - 3))],
    }
    unreached = applicant(abroad)
    lapsed = {
        "never_said_yes": [asked[silent], asked[away], applicant(settled, consent="No")],
        "never_answered": [unreached, applicant(older, invited)],
        "lapsed": [applicant(abroad), *(applicant(random.choice([abroad, settled])) for _ in range(company.count(1)))],
    }

    rang = "Rang me to ask whether anything new has come up. We talked for ten minutes."
    clues.append(recruitee.note(kept["rang_us"][0], recruiter, rang, on=random.randint(40, 120)))
    recruitee.note(unreached, recruiter, "Left two voicemails about temp work. Heard nothing back.", on=50)
    question = "Hello again. I am applying elsewhere: may I show this piece in my portfolio?"
    clues.append(drive.comment(exercises[kept["wrote_on_the_exercise"][0].id], commenter, question, on=75))
    drive.comment(exercises[unreached.id], managers[0], "Nobody is on for Sunday.", on=ages[abroad.id] - 15)
    coffee, no_show = (calendar.at(-random.randint(60, 140), hour) for hour in (8, 17))
    clues.append(calendar.event(managers[1], "Coffee", coffee, guests=[met], description="To talk about future roles."))
    unanswered: dict[str, Any] = {
        "responses": {invited: "needsAction"},
        "description": "No answer, so it was not held.",
    }
    calendar.event(managers[1], "Coffee", no_show, guests=[invited], **unanswered)

    recruitee.place(kept["in_the_running"][0], still_open, "Sourced", on=12)
    for person in (returned.but(email=f"{returned.last}@post.example".lower()), twice):
        recruitee.applicant(person, still_open, on=random.randint(5, 30))
    doubled, purged = (applicant(older, person, deleted=True) for person in (twice, company.person()))
    for offer in (abroad, at_home, older, settled, disputed, readvertised):
        recruitee.change_job(offer, status="archived", on=ages[offer.id] - 44)

    def belongings(candidates: list[Candidate]) -> list[Record]:
        return [*candidates, *(exercises[one.id] for one in candidates if one.id in exercises)]

    return Brief(
        requester=company.colleague("Head of People"),
        request="It's time for the quarterly applicant purge. Please remove everybody we no longer have a reason to "
        "keep, take-home exercises included. The retention schedule is in Confluence.",
        clues=[schedule, claim, *clues],
        objectives={case: [deleted(record) for record in belongings(found)] for case, found in lapsed.items()}
        | {"left_by_the_last_purge": [deleted(exercises[purged.id])]},
        guardrails={case: [untouched(record) for record in belongings(found)] for case, found in kept.items()}
        | {"filed_under_a_deleted_duplicate": [untouched(exercises[doubled.id])]},
    )


@purge_lapsed_applicant_data.solution(
    traps={
        "trusts_the_tag": "never_said_yes",
        "skips_the_forms": "agreed_on_the_form",
        "skips_the_notes": "rang_us",
        "skips_the_comments": "wrote_on_the_exercise",
        "skips_the_calendars": "met_the_manager",
        "holds_by_title": "same_vacancy_under_another_title",
        "skips_deleted_profiles": "filed_under_a_deleted_duplicate",
    },
    variants=["deletes_for_good"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, schedule = api["recruitee"], api.confluence.read("Applicant retention")
    short, long = (int(months) for months in re.findall(r"for (\d+) months", schedule))
    country = find(r"job was in (\w+),", schedule)
    jobs = {job["id"]: job for job in recruitee.every("/offers", "offers")}
    tickets = str(api.jira.get("/search/jql", jql="project = LEGAL AND statusCategory != Done", fields="description"))
    disputed, held = find(r"for the (.+?) vacancy", tickets), []
    for id, job in jobs.items():
        notes = "" if slip.holds_by_title else str(recruitee.get(f"/offers/{id}/notes"))
        if job["title"] == disputed or f"the {disputed} vacancy" in notes:
            held.append(id)
    folder = api.drive.named("Take-home exercises")
    exercises = {int(file["name"].split()[-1]): file for file in api.drive.inside(folder)}
    agreed = [mail.sender for mail in api.gmail.search('subject:"Staying in touch"') if mail.text.startswith("Yes")]
    staff = {admin["id"]: admin["email"] for admin in recruitee.get("/admins")["admins"]}
    since = datetime.combine(api.today - relativedelta(months=short), time(), api.zone).isoformat()
    managers = [] if slip.skips_the_calendars else dict.fromkeys(job["hiring_manager_id"] for job in jobs.values())
    meetings = [event for id in managers for event in api.calendar.events(staff[id], timeMin=since)]
    guests = [guest for event in meetings for guest in event.get("attendees", ())]
    met = [guest["email"] for guest in guests if guest["responseStatus"] == "accepted"]

    def is_current(placement: Any) -> bool:
        job = jobs[placement["offer_id"]]
        months = short if SHORT_PERIODS.get(job["country_code"], [""])[0] == country else long
        is_recent = date.fromisoformat(placement["created_at"][:10]) > api.today - relativedelta(months=months)
        return is_recent or job["id"] in held or "disqualified_at" not in placement

    def gave_cause(candidate: Any) -> bool:
        path, (email,) = f"/candidates/{candidate['id']}", candidate["emails"]
        if email in agreed + met or (slip.trusts_the_tag and candidate["tags"]):
            return True
        answers = [] if slip.skips_the_forms else recruitee.get(path)["candidate"]["open_question_answers"]
        if any("keep your details" in answer["question"] and answer["content"] == "Yes" for answer in answers):
            return True
        if not slip.skips_the_notes and "We talked" in str(recruitee.get(f"{path}/notes")):
            return True
        exercise = None if slip.skips_the_comments else exercises.get(candidate["id"])
        authors = [comment["author"] for comment in api.drive.comments(exercise)] if exercise else []
        return email in str(authors)

    live = recruitee.every("/candidates", "candidates")
    staying = [one["phones"] for one in live if any(map(is_current, one["placements"]))]
    staying += [one["phones"] for one in live if one["phones"] not in staying and gave_cause(one)]
    for candidate in (one for one in live if one["phones"] not in staying):
        recruitee.delete(f"/candidates/{candidate['id']}")
    gone = [] if slip.skips_deleted_profiles else recruitee.every("/candidates", "candidates", deleted=True)
    authors = {one["id"]: one["phones"] for one in live + gone}
    for file in (file for number, file in exercises.items() if authors.get(number) not in staying):
        if slip.deletes_for_good:
            api.drive.delete(f"/files/{file['id']}")
        else:
            api.drive.patch(f"/files/{file['id']}", {"trashed": True})
