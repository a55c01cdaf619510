"""The board sets a floor for family leave. Each country counts leave its own way, and six have a council to ask."""

import re
from collections import defaultdict
from datetime import date
from fractions import Fraction
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.records import Page
from simulators.notion.seed import Notion

GUIDE = """
The Leave entitlements database covers our sites abroad. Head Office and Remote staff are in the US, and have their own
handbook. A new minimum is whatever the Board's signed minutes say, and starts on the day that they give.

## Who is left
If BambooHR has nobody whose job will be located in a country on that day, set the Status of its entries to Archived.
Keep the pages, and change nothing else in them.

## Comparing
Compare in full-pay weeks, counting all the paid leave that an entry describes: ten weeks at 60% are six. A year has 52
weeks and 12 months, and working days go by the site's working week. An entry that meets the minimum is left alone.
One that falls short becomes the minimum, in Weeks at 100%, with the new Effective date, and stays Published.

## Works councils
Where the Works council register in Drive lists a council, a change needs the consent of whoever chaired it when they
gave it. Any form of writing will do, and the chair may limit it or take it back until we publish. Without it, the entry
keeps its terms and its date, and its Status becomes Awaiting consent. We do not chase councils or announce changes.
"""
TERMS = "a global minimum of {0} weeks of maternity leave and {1} weeks of partner leave, at full pay, from {2}"
PAPER = "Board paper: family leave\n\nThe Board is asked to approve {terms}."
MINUTES = """
Minutes of the Board, {day}

1. The accounts for the last quarter were noted.
2. After debating the cost of the family leave paper, the Board resolved on {terms}. Countries where we hire through an
employer of record are outside this resolution, and their entries stay as they are.

{close}
"""
ASK = "Dear {name}, we ask the council's consent to bring maternity and partner leave up to the Board's new minimum."
ENTRY = "Our site in {country} works a {week}-day week.\nTell your manager eight weeks ahead.\n{more}"
EXTRAS = ["Up to 12 further weeks may be taken unpaid.", "Holiday goes on accruing.", "It may be taken in two blocks."]
COUNCILS = ["Germany", "Netherlands", "France", "Austria", "Belgium", "Spain"]
ELSEWHERE = ["Portugal", "Ireland", "Poland", "Canada", "Mexico", "Japan", "Brazil", "India", "Chile", "Kenya"]
CONSULTED = ["consented", "maternity_only", "never_replied", "former_chair", "consent_withdrawn", "consent_in_comment"]
UNCONSULTED = ["closed", "moving_out", "opening", "employer_of_record", "four_day_week", "six_day_week", "second_tier"]
LEAVES, UNITS = ["Maternity", "Partner"], ["Weeks", "Working days", "Months"]


@scenario(size="batch", work="publish", twists=["authority", "absence", "units"], today=lambda day: day.day <= 26)
def update_country_handbook_pages(
    company: Company, notion: Notion, gmail: Gmail, drive: GoogleDrive, sheets: GoogleSheets, bamboohr: BambooHR
) -> Brief:
    random, head, secretary = company.random, company.colleague("Head of People"), company.hire("Company Secretary")
    starts, met = company.today + relativedelta(months=2, day=1), company.today + relativedelta(months=-1, day=12)
    met -= relativedelta(days=max(0, met.weekday() - 4))
    maternity, partner = random.randint(18, 22), random.randint(6, 8)
    floors = dict(zip(LEAVES, (maternity, partner), strict=True))
    proposed = TERMS.format(maternity + 4, partner + 2, starts - relativedelta(months=1))
    drive.doc("Board paper: family leave", PAPER.format(terms=proposed), owner=head, on=met - relativedelta(days=7))
    jotted, close = TERMS.format(maternity, partner + 2, starts), f"Taken by {secretary.name}, for the chair to sign."
    drive.doc(f"Board minutes {met}", MINUTES.format(day=met, terms=jotted, close=close), owner=secretary, on=met)
    board, close = drive.shared_drive("Board", secretary, on=700), f"Signed, {company.person().name}, chair."
    signed = MINUTES.format(day=met, terms=TERMS.format(maternity, partner, starts), close=close)
    minutes = drive.file(f"Board minutes {met}.pdf", signed, folder=board, on=met + relativedelta(days=3))

    guide = notion.page("Keeping the country handbook", GUIDE, by=head, on=400)
    columns: dict[str, Any] = {"Length": "number", "Unit": UNITS, "Pay %": "number", "Effective": "date"}
    columns |= {"Employer": ["Own entity", "Employer of record"]}
    columns |= {"Status": ["Published", "Awaiting consent", "Archived"]}
    handbook = notion.database("Leave entitlements", columns, parent=guide, by=head, on=390)
    plain = [f"plain_{number}" for number in range(company.count(1))]
    countries = dict(zip(CONSULTED, company.shuffled(COUNCILS), strict=True))
    countries |= dict(zip([*UNCONSULTED, *plain], company.shuffled(ELSEWHERE), strict=False))
    generous = [("consented", "Maternity"), ("never_replied", "Partner"), (plain[0], "Partner")]

    def terms(case: str, leave: str) -> tuple[int, str, int]:
        floor = floors[leave]
        if (case, leave) in generous:
            return random.choice([(floor // 4 + 1, "Months", 100), (2 * floor, "Weeks", 60)])
        match case:
            case "four_day_week":
                return 4 * floor + 2, "Working days", 100
            case "six_day_week":
                return 5 * floor + 2, "Working days", 100
            case "second_tier":
                return floor - 2, "Weeks", 100
        short = [(floor - 2, "Weeks", 100), (floor + 2, "Weeks", 60), (5 * floor - 5, "Working days", 100)]
        return random.choice([*short, (floor // 5, "Months", 100)])

    entries: dict[tuple[str, str], Page] = {}
    for case, leave in company.shuffled((case, leave) for case in countries for leave in LEAVES):
        week = {"four_day_week": 4, "six_day_week": 6}.get(case, 5)
        is_tiered = (case, leave) == ("second_tier", "Maternity")
        more = "A further 6 weeks follow at 50% of pay." if is_tiered else random.choice(EXTRAS)
        employer, age = "Employer of record" if case == "employer_of_record" else "Own entity", random.randint(90, 380)
        values = dict(zip(columns, (*terms(case, leave), company.ago(age), employer, "Published"), strict=True))
        text = ENTRY.format(country=countries[case], week=week, more=more)
        entries[case, leave] = notion.entry(handbook, f"{countries[case]}: {leave} leave", values, text, on=age)

    def employ(case: str, title: str = "Field Engineer", hired: date | None = None) -> Person:
        person = company.hire(title)
        bamboohr.hire(person, hired, location=countries[case])
        return person

    residents = {case: employ(case) for case in company.shuffled(countries) if case != "opening"}
    employ("opening", hired=starts - relativedelta(days=10))
    bamboohr.terminate(residents["closed"], random.randint(30, 80), "Redundancy", voluntary=False)
    transfer = bamboohr.job(residents["moving_out"], starts - relativedelta(days=14), location=countries["consented"])

    successor, country_manager = employ("former_chair"), employ("never_replied", "Country Manager")
    seats: list[list[Any]] = [
        [countries[case], residents[case].name, residents[case].email, company.ago(300), ""] for case in CONSULTED
    ]
    seats[CONSULTED.index("former_chair")][-1] = company.ago(10)
    seats.append([countries["former_chair"], successor.name, successor.email, company.ago(9), ""])
    register = sheets.spreadsheet("Works council register", 500, owner=head)
    sheets.tab(register, "Chairs", ["Country", "Chair", "Email", "From", "Until"], sorted(seats, key=str))
    asks = {
        case: gmail.mail(
            company.me, f"Family leave in {countries[case]}", ASK.format(name=chair.first), to=[chair], on=11
        )
        for case, chair in residents.items()
        if case in CONSULTED
    }
    for case in ("consented", "former_chair", "consent_withdrawn"):
        gmail.reply(asks[case], residents[case], "The council has met, and consents to both changes.", on=7)
    letter = {"Decision.pdf": "The council consents to the maternity change. On partner leave it has yet to decide."}
    thanks = "Thank you for this welcome proposal. Our decision is attached."
    gmail.reply(asks["maternity_only"], residents["maternity_only"], thanks, attachments=letter, on=5)
    hearsay = "I saw the chair in the canteen, and I am sure that the council consents to both changes. Go ahead."
    gmail.mail(country_manager, f"Family leave in {countries['never_replied']}", hearsay, on=4)
    remarks = {
        ("consent_withdrawn", "Partner"): "Members have objected, so I take back our consent for this entry alone.",
        ("consent_in_comment", "Maternity"): "The council consents to raising this entry to the Board's minimum.",
        ("consent_in_comment", "Partner"): "The council consents to raising this entry to the Board's minimum.",
        ("consented", "Partner"): "Could this page be translated at some point?",
    }
    comments = [notion.comment(entries[key], residents[key[0]], text, on=3) for key, text in remarks.items()]

    waiting = [("maternity_only", "Partner"), ("never_replied", "Maternity"), ("consent_withdrawn", "Partner")]
    waiting += [("former_chair", leave) for leave in LEAVES]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed = []
    for key, entry in entries.items():
        case, leave = key
        if key in generous:
            guardrails["already_better"].append(untouched(entry))
        elif case in ("employer_of_record", "four_day_week") or key == ("second_tier", "Maternity"):
            guardrails[case].append(untouched(entry))
        elif case in ("closed", "moving_out"):
            objectives[case].append(updated(entry, properties={"Status": "Archived"}))
        elif key in waiting:
            objectives[case].append(updated(entry, properties={"Status": "Awaiting consent"}))
        else:
            raised = {"Length": floors[leave], "Unit": "Weeks", "Pay %": 100, "Effective": starts}
            name = case if case in ("opening", "six_day_week", "consent_in_comment") else "raised"
            objectives[name].append(updated(entry, properties=raised))
            allowed.append(updated(entry, text=ANY))
    return Brief(
        requester=head,
        request="The board approved better family leave last month. Please bring every country's entries in Notion "
        "into line. Keeping the country handbook explains how.",
        clues=[minutes, transfer, *comments[:-1]],
        rules=[guide],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@update_country_handbook_pages.solution(
    traps={
        "takes_the_unsigned_minutes": "raised",
        "reads_only_the_columns": "second_tier",
        "assumes_five_days": "six_day_week",
        "skips_the_comments": "consent_withdrawn",
        "ignores_terms_of_office": "former_chair",
        "counts_heads_today": "moving_out",
    },
    variants=["explains_in_comments"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion = api["notion"]
    guide, table = (notion.post("/search", {"query": words})["results"][0] for words in ("Keeping", "Leave entitle"))
    notion.get(f"/pages/{guide['id']}/markdown")
    versions = [api.drive.read(file) for file in api.drive.find("name contains 'Board minutes'", shared_drives=True)]
    minutes = next(text for text in versions if ("Signed," in text) != slip.takes_the_unsigned_minutes)
    starts = find(r"full pay, from ([\d-]+)", minutes)
    day = str(api.today) if slip.counts_heads_today else starts

    def in_force(name: str) -> dict[str, Any]:
        rows = sorted(api.bamboohr.get(f"/employees/all/tables/{name}"), key=lambda row: row["date"])
        return {row["employeeId"]: row for row in rows if row["date"] <= day}

    jobs, statuses = in_force("jobInfo"), in_force("employmentStatus")
    staffed = [job["location"] for id, job in jobs.items() if statuses[id]["employmentStatus"] != "Terminated"]
    seats = api.sheets.rows(api.drive.named("Works council register"), "Chairs")
    mails = api.gmail.search("subject:Family leave")
    emails = {user["id"]: user.get("person", {}).get("email") for user in notion.every("/users", "results")}

    def has_consent(entry: Any, country: str, leave: str) -> bool:
        chairs = {seat["Email"]: seat["Until"] or "9999" for seat in seats if seat["Country"] == country}
        if not chairs:
            return True
        said = [
            api.gmail.attachment(mail) if mail.attachments else mail.text
            for mail in mails
            if mail.sender in chairs and (str(mail.sent.date()) <= chairs[mail.sender] or slip.ignores_terms_of_office)
        ]
        comments = [] if slip.skips_the_comments else notion.get("/comments", block_id=entry["id"])["results"]
        said += [one["rich_text"][0]["plain_text"] for one in comments if emails[one["created_by"]["id"]] in chairs]
        verdicts = [words for words in said if "consent" in words]
        return bool(verdicts and re.search(f"consents to (both|raising|the {leave})", verdicts[-1]))

    def full_pay_weeks(entry: Any) -> Fraction:
        facts, text = entry["properties"], notion.get(f"/pages/{entry['id']}/markdown")["markdown"]
        week = 5 if slip.assumes_five_days else int(find(r"(\d)-day week", text))
        weeks_in = {"Weeks": Fraction(1), "Months": Fraction(52, 12), "Working days": Fraction(1, week)}
        length = weeks_in[facts["Unit"]["select"]["name"]] * int(facts["Length"]["number"])
        tiers = [] if slip.reads_only_the_columns else re.findall(r"further (\d+) weeks follow at (\d+)%", text)
        return (length * int(facts["Pay %"]["number"]) + sum(int(more) * int(pay) for more, pay in tiers)) / 100

    for entry in notion.every(f"/data_sources/{table['id']}/query", "results", {}):
        country, title = entry["properties"]["Name"]["title"][0]["plain_text"].split(": ")
        floor, changes = int(find(rf"(\d+) weeks of {title.lower()}", minutes)), dict[str, Any]()
        if entry["properties"]["Employer"]["select"]["name"] == "Employer of record":
            continue
        if country not in staffed:
            changes = {"Status": {"select": {"name": "Archived"}}}
        elif full_pay_weeks(entry) >= floor:
            continue
        elif has_consent(entry, country, title.split()[0].lower()):
            changes = {"Length": {"number": floor}, "Unit": {"select": {"name": "Weeks"}}, "Pay %": {"number": 100}}
            changes["Effective"] = {"date": {"start": starts}}
        else:
            changes = {"Status": {"select": {"name": "Awaiting consent"}}}
            if slip.explains_in_comments:
                note = [{"text": {"content": "This waits for the works council."}}]
                notion.post("/comments", {"parent": {"page_id": entry["id"]}, "rich_text": note})
        notion.patch(f"/pages/{entry['id']}", {"properties": changes})
