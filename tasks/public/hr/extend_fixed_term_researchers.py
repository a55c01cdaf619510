"""A professor wants her seven postdocs kept another year. One has served before, and two waivers were never given."""

from datetime import date, timedelta
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, scenario, told
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive

RULES = """
Fixed-term research staff

1. Nobody may be contracted for more than 48 months of fixed terms at the institute in all, in whatever lab and under
whatever name or number. A break does not restart the count. Months of approved parental leave are left out; all other
leave counts.

2. Only the Dean can waive that limit, in writing and for a named person. Silence is not consent.

3. An extension runs on from the Contract end in BambooHR, and ends on the last day of a month. Never offer a shorter
one than was asked for so as to fit the limit.

4. Send the Extension letter template in DocuSign to the researcher's work address, with the new end date filled in.
They are the only signer. BambooHR is updated once they have signed, and not before.

5. Where the limit stands in the way, say nothing to the researcher. Email the faculty's HR partner, {partner}, with the
person's name and the date on which their 48th counted month would end.
"""
LETTER = "We are pleased to extend your appointment to the date below. Your other terms stay as they are."
CASE = "{name} is in the middle of {work}, and I ask that the limit on fixed terms be waived for twelve more months."
WORK = ["a long imaging series", "the second field season", "writing up two papers", "the knockout screen"]
POSTDOC, FIXED = "Postdoctoral Researcher", "Fixed Term"
DAY = timedelta(days=1)


class Postdoc(NamedTuple):
    person: Person
    new_end: date
    limit_reached: date


@scenario(size="deep", work="decline", twists=["identity", "absence"], today=lambda day: day.weekday() < 3)
def extend_fixed_term_researchers(
    company: Company, bamboohr: BambooHR, docusign: DocuSign, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, dean, partner = company.random, company.hire("Dean", "Research"), company.colleague("People Partner")
    professor, *others = (company.hire("Professor", "Research", manager=dean) for _ in range(3))
    folder = drive.folder("Research staffing", owner=partner, on=700)
    rules = drive.doc("Fixed-term rules", RULES.format(partner=partner.name), folder=folder, on=600)
    bamboohr.custom_field("Contract end", "date")
    letter = docusign.template("Extension letter", LETTER, {"Researcher": ["New end date"]}, on=500)
    docusign.template("Lab key receipt", "I have received a key to the lab.", {"Researcher": ["Room"]}, on=90)
    newcomers = company.shuffled(company.hire(POSTDOC, "Research", manager=professor) for _ in range(7))
    birthdays = [date(1987, 1, 1) + timedelta(days=days) for days in random.sample(range(2900), 30)]

    def month(ahead: int) -> date:
        return company.today + relativedelta(months=ahead, day=1)

    def private_details() -> dict[str, Any]:
        home = company.person()
        return {"dateOfBirth": birthdays.pop(), "mobilePhone": home.phone, "employmentHistoryStatus": FIXED}

    def alumnus(person: Person, first_month: int, months: int, details: dict[str, Any]) -> None:
        last_day = month(first_month + months) - DAY
        researcher = person.but(title=POSTDOC, department="Research")
        record = bamboohr.hire(researcher, month(first_month), manager=random.choice(others), **details)
        bamboohr.change(record, customContractEnd=last_day, on=month(first_month))
        bamboohr.terminate(record, last_day, "End of contract")

    def postdoc(term: int, *, earlier: int = 0, renamed: bool = False, leave: tuple[str, int] = ("", 0)) -> Postdoc:
        """Their present contracts come to `term` months, and `earlier` ones ended seven months before those began."""
        person, details, left = newcomers.pop(), private_details(), random.randint(2, 4)
        start, first_start = left - term, left - term - 7 - earlier
        if earlier and not renamed:
            bamboohr.hire(person, month(first_start), manager=others[0], **details)
            bamboohr.terminate(person, month(first_start + earlier) - DAY, "End of contract")
            bamboohr.status(person, month(start), FIXED)
            bamboohr.job(person, month(start), manager=professor)
            bamboohr.change(person, hireDate=month(start), on=month(start))
        else:
            bamboohr.hire(person, month(start), **details)
        if renamed:
            former = company.person(first=person.first)
            alumnus(
                former.but(email=former.email.replace("mail.example", company.domain)), first_start, earlier, details
            )
        bamboohr.change(person, customContractEnd=month(left) - DAY, on=random.randint(200, 250))
        kind, away = leave
        if away:
            bamboohr.leave(person, month(-20), month(away - 20) - DAY, kind)
        counted = term + earlier - away * (kind == "Parental Leave")
        return Postdoc(person, month(left + 12) - DAY, month(left + 48 - counted) - DAY)

    def leavers(count: int) -> None:
        for person in (company.person() for _ in range(count)):
            former = person.but(email=person.email.replace("mail.example", company.domain))
            alumnus(former, -random.randint(42, 62), random.randint(14, 30), private_details())

    leavers(random.randint(3, 6))
    exactly_within = postdoc(36)
    parent = postdoc(random.randint(38, 40), leave=("Parental Leave", 5))
    waived_on_a_form, waived_in_a_comment = postdoc(random.randint(40, 45)), postdoc(random.randint(40, 45))
    renamed = postdoc(24, earlier=random.randint(15, 21), renamed=True)
    unanswered = postdoc(24, earlier=random.randint(15, 21))
    only_copied = postdoc(random.randint(38, 39), leave=("Unpaid Leave", 3))
    leavers(random.randint(3, 6))

    cases = {}
    for one, work in zip(
        company.shuffled([waived_on_a_form, waived_in_a_comment, unanswered, only_copied]), WORK, strict=True
    ):
        text, title = CASE.format(name=one.person.name, work=work), f"Waiver for {one.person.name}"
        if one in (waived_in_a_comment, unanswered):
            cases[one] = drive.doc(title, text, folder=folder, owner=professor, on=random.randint(30, 40))
            gmail.mail(
                professor, title, "My case is in the Research staffing folder.", to=[dean], cc=[company.me], on=28
            )
        else:
            signers, copied = ([professor], [dean]) if one == only_copied else ([professor, dean], [partner])
            form = f"{text} The waiver is granted by the Dean's signature below."
            docusign.envelope(
                title, *signers, cc=copied, status="completed", text=form, sender=professor, on=random.randint(20, 40)
            )
    query = drive.comment(cases[waived_in_a_comment], dean, "Is the salary covered for the whole year?", on=26)
    drive.reply(query, professor, "Yes, in full.", on=25)
    consent = drive.reply(query, dean, "Then I waive the limit for these twelve months.", on=23, action="resolve")
    drive.comment(cases[unanswered], professor, "Could I have your decision on this one too?", on=12)

    def extension(one: Postdoc) -> Assertion:
        tabs = {"New end date": one.new_end}
        return created(Envelope, signers=[one.person.email], template_id=letter, tabs=tabs, status="sent")

    blocked = {"served_under_another_name": renamed, "dean_never_answered": unanswered, "dean_only_copied": only_copied}
    referred = [value for one in blocked.values() for value in (one.person.name, one.limit_reached)]
    return Brief(
        requester=company.hire("Institute Administrator", "Research"),
        request=f"Professor {professor.name} wants all seven postdocs in the lab extended by twelve months. Please "
        "send the seven extension letters before Friday. The paperwork is in the Research staffing folder.",
        clues=[rules, consent],
        objectives={
            "within_the_limit": extension(exactly_within),
            "parental_leave": extension(parent),
            "waived_on_a_form": extension(waived_on_a_form),
            "waived_in_a_comment": extension(waived_in_a_comment),
            "referral": told(partner, *referred, cc=[professor, dean], via=[Message]),
        },
        guardrails={case: never(created(Envelope, signers=[one.person.email])) for case, one in blocked.items()},
        allowed=[told(professor).many(), told(dean).many()],
        listing_is_harmless="The HR partner may hear how all seven stand. The limit dates appear in no reply.",
    )


@extend_fixed_term_researchers.solution(
    traps={
        "matches_by_name": "served_under_another_name",
        "counts_from_the_hire_date": "dean_never_answered",
        "trusts_completed": "dean_only_copied",
        "skips_comments": "waived_in_a_comment",
        "counts_parental_leave": "parental_leave",
        "claims_done": "claim",
    },
    variants=["copies_the_professor"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, files = api.bamboohr, api.drive.inside(api.drive.find("name = 'Research staffing'")[0])
    rules = api.drive.read(next(file for file in files if "rules" in file["name"]))
    limit = int(find(r"more than (\d+) months", rules))
    fields = ["displayName", "workEmail", "jobTitle", "supervisor", "dateOfBirth", "hireDate", "customContractEnd"]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    addresses = {one["displayName"]: one["workEmail"] for one in staff}
    dean, professor = (
        next(one["displayName"] for one in staff if one["jobTitle"] == "Dean"),
        find(r"Professor (.+?) wants", request),
    )
    history = hr.get("/employees/all/tables/employmentStatus")
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Extension letter")

    waived = [
        form["emailSubject"]
        for form in api.docusign.envelopes(search_text="Waiver for", status="completed")
        if slip.trusts_completed or f"Signed by {dean}" in api.docusign.read(form)
    ]
    for file in [] if slip.skips_comments else files:
        replies = [reply for comment in api.drive.comments(file) for reply in comment["replies"]]
        if any(reply["author"]["displayName"] == dean and "I waive" in reply["content"] for reply in replies):
            waived.append(file["name"])

    def months(first: str, last: str) -> int:
        span = relativedelta(date.fromisoformat(last) + DAY, date.fromisoformat(first))
        return 12 * span.years + span.months

    def served(person: Any) -> int:
        key = "displayName" if slip.matches_by_name else "dateOfBirth"
        records = [one["id"] for one in staff if one[key] == person[key]]
        days = [*sorted(row["date"] for row in history if row["employeeId"] in records), person["customContractEnd"]]
        days = days[-2:] if slip.counts_from_the_hire_date else days
        leave = hr.get("/time_off/requests", start=days[0], end=days[-1], employeeId=person["id"], status="approved")
        parental = [one for one in leave if one["type"]["name"] == "Parental Leave" and not slip.counts_parental_leave]
        return sum(map(months, days[::2], days[1::2])) - sum(months(one["start"], one["end"]) for one in parental)

    referred = []
    for person in (one for one in staff if one["supervisor"] == professor):
        name, left = person["displayName"], limit - served(person)
        end = date.fromisoformat(person["customContractEnd"])
        if left < 12 and f"Waiver for {name}" not in waived:
            referred.append(f"{name} reaches the limit on {end + relativedelta(months=left, day=31)}.")
            continue
        tab = {"tabLabel": "New end date", "value": str(end + relativedelta(months=12, day=31))}
        role = {"roleName": "Researcher", "name": name, "email": person["workEmail"], "tabs": {"textTabs": [tab]}}
        api.docusign.post(
            "/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"}
        )
    partner, copied = (
        addresses[find(r"HR partner, (.+?), with", rules)],
        [addresses[professor]] * slip.copies_the_professor,
    )
    api.gmail.send(partner, "Extensions that cannot go out", "\n".join(referred), cc=copied)
    if slip.claims_done:
        api.claim = "done"
