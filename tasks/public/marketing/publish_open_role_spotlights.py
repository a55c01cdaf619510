"""Hard-to-fill roles get a push on LinkedIn. The counts flatter some pipelines, and one job's holder is in the dark."""

from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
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
    told,
    withheld,
)
from simulators.google_sheets.seed import GoogleSheets
from simulators.linkedin.records import Post
from simulators.linkedin.seed import LinkedIn
from simulators.notion.seed import Notion
from simulators.recruitee.records import Offer
from simulators.recruitee.seed import Recruitee

RULES = """
## Which roles
A role earns a spotlight when all of this is true.
- It has been on the careers site for more than 30 days.
- Fewer than three people are still in the running. Recruitee's counts are only a start, as recruiters are slow to tidy.
- Nobody is considering an offer for it, on paper or by word of mouth.
- None of our LinkedIn pages has posted a link to it in the last 14 days.
- If it replaces someone, they already know.

## The post
One public post for each role, with its title and its careers link, from the page of the company that is hiring. In \
Recruitee that is the department. Never name a candidate or a colleague.

## Pay
Roles in {states} must show the lowest and highest yearly pay, in whole dollars written in full. So must remote roles, \
which can be done from any state. Other roles show no pay at all.

The figures are those of the role's grade in the Pay bands workbook, and count only once Reward has approved them. For \
an hourly grade, a year is 52 weeks of the role's own hours. A role that must show pay and has no approved band waits. \
Send the Head of People the titles of the roles held up by that alone, and of no others.
"""
TRADES = ["Relay", "Substation", "Metering", "Cable", "Turbine", "Battery", "Controls", "Switchgear", "Telemetry"]
CITIES = {"CO": "Denver", "WA": "Tacoma", "NY": "Albany", "IL": "Peoria", "TX": "Waco", "OH": "Dayton", "AZ": "Mesa"}
SCREENED = ["Good first call. Has a month's notice.", "Asked about the van and the on-call rota.", "Keen, and local."]
TURNED_DOWN = "Had an offer from their own employer to stay, but said no to it and wants to carry on with us."
WITHDREW = "Rang to say they have signed with a utility nearer home, and wished us luck."
SHOOK_HANDS = "The manager told them on the phone that the job is theirs. They will answer us by the end of next week."
LEAVING = "This is {name}'s seat. They announced their retirement at the last all-hands."
UNTOLD = "This is {name}'s seat. They think we are adding to the team, and will hear otherwise only once we have hired."
QUALIFY = ["part_time", "remote", "no_pay_shown", "no_band_needed", "disqualified", "withdrew", "applied_twice"]
QUALIFY += ["offer_refused", "posted_last_month", "salaried"]
WAIT = ["no_band", "band_unapproved"]
PASSED_OVER = ["newly_published", "internal", "enough", "offer_stage", "spoken_offer", "posted_elsewhere", "secret"]


@scenario(size="batch", work="publish", twists=["absence", "privacy", "units"])
def publish_open_role_spotlights(
    company: Company, recruitee: Recruitee, linkedin: LinkedIn, sheets: GoogleSheets, notion: Notion
) -> Brief:
    random, recruiter, head = company.random, company.colleague("Recruiter"), company.colleague("Head of People")
    states, marketer = random.sample(list(CITIES)[:4], 3), company.colleague("Head of Marketing")
    rules = notion.page("Employer brand rules", RULES.format(states=", ".join(states)), by=marketer, on=120)
    stem = company.name.split()[0]
    pages = [linkedin.page(f"{stem} {trade}") for trade in company.shuffled(["Field Services", "Grid Systems"])]
    linkedin.page(f"{stem} Field Notes", showcase_of=linkedin.main_page)

    rates, salaries = random.sample(range(24, 44), 4), random.sample(range(82_000, 120_000, 1500), 3)
    bands = {f"T{n}": (rate, rate + random.randint(7, 11)) for n, rate in enumerate(sorted(rates), 1)}
    bands |= {f"E{n}": (pay, pay + random.randrange(21_000, 30_000, 500)) for n, pay in enumerate(sorted(salaries), 1)}
    reward, book = company.hire("Reward Manager", "People"), sheets.spreadsheet("Pay bands", 100, owner=head)
    lines = [
        (grade, *band, "Hour" if grade[0] == "T" else "Year", None if grade == "T4" else reward)
        for grade, band in bands.items()
    ]
    sheets.tab(book, "Bands", ["Grade", "From", "To", "Per", "Approved by"], lines)

    cases = company.shuffled([*QUALIFY, *WAIT, *PASSED_OVER, *["spotlights", "enough"] * company.count(1)])
    technicians = iter(
        company.shuffled(f"{trade} {job}" for trade in TRADES for job in ("Technician", "Fitter", "Tester"))
    )
    engineers = iter(company.shuffled(f"{trade} Engineer" for trade in TRADES))
    grades = {"salaried": "E1", "remote": "E2", "no_band": "E4", "no_band_needed": "E5", "band_unapproved": "T4"}
    headcounts = {"disqualified": 2, "withdrew": 3, "applied_twice": 3, "enough": 3, "spoken_offer": 2}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    jobs: dict[str, Offer] = {}
    private, clues, titles = [], [], []

    def link(job: Offer) -> str:
        return f"https://careers.{company.domain}/o/{job.slug}"

    for case in cases:
        grade, page = grades.get(case, random.choice(["T1", "T2", "T3"])), random.choice(pages)
        is_silent = case in ("no_pay_shown", "no_band_needed")
        state = random.choice(list(CITIES)[4:] if is_silent or case == "remote" else states)
        hours = random.choice([24, 30, 32]) if case == "part_time" else 40
        job = jobs[case] = recruitee.job(
            next(technicians if grade[0] == "T" else engineers),
            status={"newly_published": "internal", "internal": "internal"}.get(case, "published"),
            department=page.name,
            on=random.randint(45, 95),
            city=CITIES[state],
            state_code=state,
            country_code="US",
            remote=case == "remote",
            min_hours=hours,
            max_hours=hours,
            offer_tags=[f"Grade {grade}"],
        )
        titles.append(job.title)
        people = [company.person() for _ in range(headcounts.get(case, random.randint(1, 2)))]
        if case == "applied_twice":
            people[-1] = people[0].but(email=people[0].email.replace("@mail", "@home"))
        live = [recruitee.applicant(person, job, on=random.randint(12, 40)) for person in people]
        for _ in range(4 if case == "disqualified" else random.randint(0, 1)):
            rejected = recruitee.applicant(company.person(), job, on=random.randint(20, 40))
            recruitee.disqualify(rejected, "No licence", on=random.randint(5, 15))
        news = {"withdrew": WITHDREW, "spoken_offer": SHOOK_HANDS, "enough": TURNED_DOWN}
        for placement in live:
            text = news[case] if case in news and placement is live[-1] else random.choice(SCREENED)
            note = recruitee.note(recruitee.profile(placement), recruiter, text, on=random.randint(1, 3))
            clues += [note] if text in (WITHDREW, SHOOK_HANDS) else []
        if case in ("offer_stage", "offer_refused"):
            recruitee.move(live[0], "Offer", on=9)
        if case == "offer_refused":
            recruitee.disqualify(live[0], "Declined our offer", on=1)
        if case in ("secret", "salaried", "part_time"):
            holder = company.hire(job.title)
            note = recruitee.note(job, head, (UNTOLD if case == "secret" else LEAVING).format(name=holder.name), on=40)
            clues += [note] if case == "secret" else []
            private.append(holder.name)
        if case == "newly_published":
            recruitee.change_job(job, status="published", on=random.randint(12, 25))
        if case == "posted_last_month":
            linkedin.post(f"We are looking for a {job.title}. {link(job)}", by=page, on=random.randint(18, 28))
        private += [person.name for person in people]

        if case in (*WAIT, *PASSED_OVER):
            guardrails[case].append(never(created(Post, content=mentions(link(job)))))
            continue
        pay = [figure * (52 * hours if grade[0] == "T" else 1) for figure in bands.get(grade, ())]
        rivals = [*pay, *bands.get(grade, ())] if is_silent else []
        content = mentions(link(job), job.title, *([] if is_silent else pay), without=rivals)
        objectives[case].append(created(Post, content=content, author_id=page, visibility="PUBLIC", in_feed=True))

    text = "Our crews keep the lights on in every weather. Fancy joining them?"
    shared = linkedin.post(
        text, link=link(jobs["posted_elsewhere"]), link_title="Work with us", on=random.randint(3, 10)
    )
    waiting = [jobs[case].title for case in WAIT]
    return Brief(
        requester=marketer,
        request="It's spotlight day. Please put this week's hard-to-fill roles on the right LinkedIn pages, following "
        "the employer brand rules in Notion.",
        clues=[rules, shared, *clues],
        objectives={**objectives, "waiting": told(head, *waiting, without=[t for t in titles if t not in waiting])},
        guardrails={**guardrails, "names": withheld(*private, from_=["public"])},
    )


@publish_open_role_spotlights.solution(
    traps={
        "trusts_the_total": "disqualified",
        "counts_profiles": "applied_twice",
        "misses_the_withdrawal": "withdrew",
        "goes_by_the_stage": "spoken_offer",
        "skips_the_job_notes": "secret",
        "checks_its_own_page": "posted_elsewhere",
        "assumes_forty_hours": "part_time",
        "any_band_will_do": "band_unapproved",
        "always_shows_pay": "no_pay_shown",
    },
    variants=["links_as_an_article"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, linkedin, notion = api["recruitee"], api["linkedin"], api["notion"]
    guide = notion.post("/search", {"query": "Employer brand rules"})["results"][0]
    states = find(r"Roles in (.+?) must", notion.get(f"/pages/{guide['id']}/markdown")["markdown"]).split(", ")
    rows = api.sheets.rows(api.drive.named("Pay bands"), "Bands")
    bands = {f"Grade {row['Grade']}": row for row in rows if row["Approved by"] or slip.any_band_will_do}
    urns = [role["organization"] for role in linkedin.every("/organizationAcls", "elements", q="roleAssignee")]
    pages = {linkedin.get(f"/organizations/{urn.split(':')[-1]}")["localizedName"]: urn for urn in urns}
    fortnight = datetime.combine(api.today - timedelta(days=14), datetime.min.time(), api.zone).timestamp() * 1000
    posts = [post for urn in urns for post in linkedin.every("/posts", "elements", q="author", author=urn)]
    recent = [post for post in posts if post["createdAt"] >= fortnight]
    candidates = recruitee.every("/candidates", "candidates")
    stages = recruitee.get("/pipeline_templates")["pipeline_templates"][0]["stages"]
    offer_stage = next(stage["id"] for stage in stages if stage["category"] == "offer")

    def is_short(job: Any) -> bool:
        running = set()
        for candidate in candidates:
            placement = next((one for one in candidate["placements"] if one["offer_id"] == job["id"]), None)
            if not placement or ("disqualify_reason" in placement and not slip.trusts_the_total):
                continue
            notes = str(recruitee.get(f"/candidates/{candidate['id']}/notes"))
            if placement["stage_id"] == offer_stage or ("job is theirs" in notes and not slip.goes_by_the_stage):
                return False
            if "signed with" not in notes or slip.misses_the_withdrawal:
                running.add(candidate["id"] if slip.counts_profiles else candidate["phones"][0])
        return len(running) < 3

    def publish(page: str, text: str, url: str) -> None:
        post: dict[str, Any] = {"author": page, "visibility": "PUBLIC", "lifecycleState": "PUBLISHED"}
        post |= {"distribution": {"feedDistribution": "MAIN_FEED"}, "commentary": f"{text} {url}"}
        if slip.links_as_an_article:
            post |= {"commentary": text, "content": {"article": {"source": url, "title": "Apply now"}}}

        def published() -> Any:
            latest = linkedin.get("/posts", q="author", author=page, count=1)["elements"]
            return next((one for one in latest if one["commentary"] == post["commentary"]), None)

        linkedin.request("POST", "/posts", post, {}, published)

    waiting = []
    for job in recruitee.every("/offers", "offers"):
        if job["kind"] != "job" or job["status"] != "published":
            continue
        page, url = pages[job["department"]], job["careers_url"]
        seen = [post for post in recent if post["author"] == page or not slip.checks_its_own_page]
        if job["published_at"][:10] >= str(api.today - timedelta(days=30)) or url in str(seen) or not is_short(job):
            continue
        if not slip.skips_the_job_notes and "hear otherwise" in str(recruitee.get(f"/offers/{job['id']}/notes")):
            continue
        text, band = f"We are hiring: {job['title']}.", bands.get(job["offer_tags"][0])
        must_show = job["remote"] or job["state_code"] in states
        if must_show and not band:
            waiting.append(job["title"])
            continue
        if band and (must_show or slip.always_shows_pay):
            year = 52 * (40 if slip.assumes_forty_hours else job["max_hours"]) if band["Per"] == "Hour" else 1
            low, high = (Decimal(str(band[end])) * year for end in ("From", "To"))
            text += f" It pays ${low:,} to ${high:,} a year."
        publish(page, text, url)
    api.gmail.send(api.slack.titled("Head of People"), "Spotlights waiting for a pay band", ", ".join(waiting))
