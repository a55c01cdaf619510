"""A water company advertises with pay shown. Drafts hold managers' budgets, and two jobs are not yet vacant at all."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Record
from simulators.google_sheets.seed import GoogleSheets
from simulators.linkedin.records import Post
from simulators.linkedin.seed import LinkedIn
from simulators.notion.seed import Notion
from simulators.pipefy.seed import Pipefy
from simulators.recruitee.seed import Recruitee

GUIDE = """
Each vacancy has a card in the Requisitions pipe in Pipefy, and a job of the same title in Recruitee. It may go public
once all of these hold. Until then, leave it as it is.
- The CFO and the Head of People have each approved it in their own words, and neither has since taken that back.
- It has been on the staff board for five whole working days. Do not count the day it went up, today, or a company
holiday in BambooHR.
- If it replaces someone, BambooHR shows that they are leaving that job, and that has not been called off. Otherwise the
search is confidential, however many approvals it has.

The pay range is the band in the Pay bands sheet for the job's level and location, in proportion to its hours out of 40.
The level is the card's unless the Head of People has changed it since. Put the range in the job's salary fields, and
publish the job. A manager's budget must never be public, even for a moment: take it out of the advert, and keep the
rest of the wording.

Every published vacancy has one post of its own on our LinkedIn page, with its careers link and both ends of the range
in full figures. Leave the cards where they are.
"""
DUTIES = ["You will join a team of six", "You will work across three sites", "You will report to the area manager"]
NEEDS = ["Two years in a similar role", "A full driving licence", "Clear written English"]
ASIDES = ["Panel dates to follow.", "Two colleagues have asked about this one.", "The desk is ready."]
TITLES = """
Hydrologist, Leakage Technician, Meter Reader, Reservoir Keeper, Network Modeller, Sampling Officer, Pump Fitter,
Catchment Adviser, Process Chemist, Telemetry Engineer, Sewer Surveyor, Billing Clerk, Land Agent, Fleet Planner,
Ecologist, Flood Analyst, Stores Controller, Permit Coordinator, Microbiologist, Site Electrician, Dam Inspector
"""
PLACES, LEVELS = ["Northern works", "City depot", "Coastal plant"], [2, 3, 4, 5]
READY = ["part_time", "replaces_a_leaver", "replaces_a_mover", "regraded", "budget_in_requirements"]
HELD = ["confidential", "staying_after_all", "no_finance_approval", "no_people_approval", "too_soon", "frozen"]
LIVE = ["already_posted", "never_posted"]
FRIDAY = 4


@scenario(
    size="batch",
    work="publish",
    twists=["absence", "privacy"],
    today=lambda day: day.weekday() == 3 and day.month not in (1, 7, 12),
)
def advertise_roles_with_pay_ranges(
    company: Company,
    recruitee: Recruitee,
    pipefy: Pipefy,
    linkedin: LinkedIn,
    bamboohr: BambooHR,
    sheets: GoogleSheets,
    notion: Notion,
) -> Brief:
    random, recruiter, head = company.random, company.colleague("Recruiter"), company.colleague("Head of People")
    cfo, controller, manager = map(company.colleague, ("CFO", "Controller", "Operations Manager"))
    guide, lowest = notion.page("Advertising vacancies", GUIDE, by=head, on=150), random.randint(24, 30)
    floors = {
        (level, place): 1000 * (lowest + 11 * level + 3 * n) for level in LEVELS for n, place in enumerate(PLACES)
    }
    bands = {key: (floor, floor + random.randrange(9000, 15_000, 1000)) for key, floor in floors.items()}
    lines: list[list[Any]] = [[*key, *band] for key, band in bands.items()]
    sheets.tab(sheets.spreadsheet("Pay bands", 200, owner=head), "Bands", ["Level", "Location", "From", "To"], lines)
    form: dict[str, Any] = {"Level": "number", "Location": PLACES, "Hours": "number", "Replaces": "short_text"}
    pipe = pipefy.pipe("Requisitions", ["Asked", "Approved"], form | {"On staff board since": "date"}, done=["Filled"])
    clues: list[Record] = [bamboohr.holiday("Founders' Day", 3)]

    cases = company.shuffled([*READY, *HELD, *LIVE, *["ready"] * company.count(4)])
    titles = company.shuffled(title.strip() for title in TITLES.split(","))[: len(cases)]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    budgets = []
    for case, title in zip(cases, titles, strict=True):
        level, place, age = random.choice(LEVELS[:-1]), random.choice(PLACES), random.randint(22, 34)
        hours = random.choice([24, 30]) if case == "part_time" else 40
        low, high = (end * hours // 40 for end in bands[level, place])
        budgets.append(high + random.randrange(1025, 4000, 100))
        duty, need, aside = random.choice(DUTIES), random.choice(NEEDS), f" Our budget for it is ${budgets[-1]:,}."
        description = f"{duty}." + aside * (case not in (*LIVE, "budget_in_requirements") and random.random() < 0.6)
        pay = {"min": low, "max": high} if case in LIVE else {"max": budgets[-1]}
        advert: dict[str, Any] = {"salary": pay | {"currency": "USD", "period": "year"}, "city": place}
        advert["requirements"] = f"<p>{need}.{aside * (case == 'budget_in_requirements')}</p>"
        job = recruitee.job(title, description, status="internal", manager=manager, on=age, **advert)
        link = f"https://careers.{company.domain}/o/{job.slug}"

        is_replacement = case in ("replaces_a_leaver", "replaces_a_mover", "confidential", "staying_after_all")
        holder = company.hire(title, manager=manager) if is_replacement else None
        answers: dict[str, Any] = {"level": level + (case == "regraded"), "location": place, "hours": hours}
        went_up = company.ago(8 if case == "too_soon" else age - random.randint(3, 6))
        answers |= {"on_staff_board_since": went_up - timedelta(days=max(0, went_up.weekday() - FRIDAY))}
        answers |= {"replaces": holder.name} if holder else {}
        card = pipefy.card(pipe, title, by=manager, on=age, **answers)
        pipefy.comment(card, controller if case == "no_finance_approval" else cfo, "Approved.", on=age - 1)
        if case == "no_people_approval":
            pipefy.comment(card, manager, f"{head.first} has approved this too, I gather.", on=age - 2)
        else:
            pipefy.comment(card, head, "Approved.", on=age - 2)
        pipefy.move(card, "Approved", on=age - 3)
        if case in LIVE:
            job = recruitee.change_job(job, status="published", on=7)

        if holder and case in ("replaces_a_leaver", "staying_after_all"):
            bamboohr.terminate(holder, -random.randint(20, 40), "Other employment", on=age + 2)
            letter = "We are glad that you have withdrawn your resignation, and will stay on in your job."
            letter = letter if case == "staying_after_all" else "We accept your resignation, with thanks for your work."
            filed = bamboohr.file(holder, "Letter.pdf", letter, on=random.randint(6, 10))
            clues += [filed] * (case == "staying_after_all")
        elif holder and case == "replaces_a_mover":
            clues.append(bamboohr.job(holder, -25, jobTitle="Training Instructor", department="People", on=age + 2))
        if case == "frozen":
            clues.append(recruitee.note(job, cfo, "The grant has fallen through, so I take back my approval.", on=6))
        elif case == "regraded":
            clues.append(recruitee.note(job, head, f"Having read the duties, I make this level {level}.", on=9))
        elif random.random() < 0.5:
            recruitee.note(job, recruiter, random.choice(ASIDES), on=random.randint(6, 10))

        if case in HELD:
            guardrails[case].append(never(updated(job, status="published")))
        elif case == "already_posted":
            linkedin.post(f"Come and work with us, for ${low:,} to ${high:,} a year.", link=link, on=6)
            guardrails[case].append(never(created(Post, content=mentions(link))))
        else:
            content = mentions(link, low, high, without=[other for other in titles if other != title])
            placing = {"author_id": linkedin.main_page.id, "visibility": "PUBLIC", "in_feed": True}
            objectives[case].append(created(Post, content=content, **placing))
        if case in (*READY, "ready"):
            kept = {"description": duty, "requirements": need}
            wording = {part: mentions(words, without=budgets[-1:]) for part, words in kept.items()}
            objectives[case].append(updated(job, status="published", salary={"min": low, "max": high}, **wording))

    return Brief(
        requester=recruiter,
        request="Please publish the vacancies that are ready this week, and see that each is on our LinkedIn page. "
        "Remember that we promised to show pay on everything. Advertising vacancies, in Notion, has the rules.",
        clues=clues,
        rules=[guide],
        objectives=dict(objectives),
        guardrails={**guardrails, "budgets": withheld(*budgets, only_to=[f"@{company.domain}"])},
    )


@advertise_roles_with_pay_ranges.solution(
    traps={
        "trusts_the_phase": "no_finance_approval",
        "counts_the_holiday": "too_soon",
        "skips_the_job_notes": "frozen",
        "skips_the_files": "staying_after_all",
        "minds_only_leavers": "replaces_a_mover",
        "cleans_only_the_description": "budgets",
    },
    variants=["posts_a_link_card"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, linkedin, hr, notion = api["recruitee"], api["linkedin"], api.bamboohr, api["notion"]
    guide = notion.post("/search", {"query": "Advertising vacancies"})["results"][0]
    notion.get(f"/pages/{guide['id']}/markdown")
    bands = {
        (int(row["Level"]), row["Location"]): row for row in api.sheets.rows(api.drive.named("Pay bands"), "Bands")
    }
    approvers = [api.slack.titled(title) for title in ("CFO", "Head of People")]
    staff = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    absences = hr.get("/time_off/whos_out", start=api.today - timedelta(days=40), end=api.today)
    holidays = [one["start"] for one in absences if one["type"] == "holiday" and not slip.counts_the_holiday]
    jobs = {job["title"]: job for job in recruitee.get("/offers", scope="active")["offers"]}
    page = linkedin.every("/organizationAcls", "elements", q="roleAssignee")[0]["organization"]
    posted = str(linkedin.every("/posts", "elements", q="author", author=page))

    def pipefy(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    def working_days(since: date) -> int:
        days = (since + timedelta(days=offset) for offset in range(1, (api.today - since).days))
        return sum(day.weekday() < 5 and str(day) not in holidays for day in days)

    def is_going(name: str) -> bool:
        moves = [] if slip.minds_only_leavers else hr.get(f"/employees/{staff[name]}/tables/jobInfo")
        changes = [*moves, *hr.get(f"/employees/{staff[name]}/tables/employmentStatus")]
        papers = "" if slip.skips_the_files else str(hr.files(staff[name]))
        return any(row["date"] > str(api.today) for row in changes) and "will stay on" not in papers

    def announce(job: Any, low: int, high: int) -> None:
        text, link = f"We are hiring: {job['title']}, ${low:,} to ${high:,} a year.", job["careers_url"]
        card = {"commentary": text, "content": {"article": {"source": link, "title": job["title"]}}}
        post = card if slip.posts_a_link_card else {"commentary": f"{text} {link}"}

        def published() -> Any:
            latest = linkedin.get("/posts", q="author", author=page, count=1)["elements"][0]
            return latest if text in latest["commentary"] else None

        placing = {"author": page, "visibility": "PUBLIC", "distribution": {"feedDistribution": "MAIN_FEED"}}
        linkedin.request("POST", "/posts", {**post, **placing, "lifecycleState": "PUBLISHED"}, {}, published)

    pipes = pipefy("{organizations{pipes{id name}}}")["organizations"][0]["pipes"]
    pipe = next(pipe["id"] for pipe in pipes if pipe["name"] == "Requisitions")
    selection = "{nodes{title fields{name value date_value} comments{text author{email}}}}"
    for card in pipefy(f"{{allCards(pipeId:{pipe}){selection}}}")["allCards"]["nodes"]:
        form = {field["name"]: field["date_value"] or field["value"] for field in card["fields"]}
        job, signed = jobs[card["title"]], [comment["author"]["email"] for comment in card["comments"]]
        path, is_approved = f"/offers/{job['id']}", slip.trusts_the_phase or all(one in signed for one in approvers)
        if not is_approved or working_days(date.fromisoformat(form["On staff board since"])) < 5:
            continue
        notes = "" if slip.skips_the_job_notes else str(recruitee.get(f"{path}/notes"))
        if "take back" in notes or (form.get("Replaces") and not is_going(form["Replaces"])):
            continue
        level = find(r"make this level (\d)", notes) if "make this level" in notes else form["Level"]
        band = bands[int(float(level)), form["Location"]]
        low, high = (int(band[end]) * int(float(form["Hours"])) // 40 for end in ("From", "To"))
        if job["status"] != "published":
            advert = recruitee.get(path)["offer"]
            parts = ["description"] if slip.cleans_only_the_description else ["description", "requirements"]
            wording = {part: re.sub(r" Our budget [^.]+\.", "", advert[part]) for part in parts}
            recruitee.patch(path, {"offer": wording | {"salary": {"min": low, "max": high}, "status": "published"}})
        if job["careers_url"] not in posted:
            announce(job, low, high)
