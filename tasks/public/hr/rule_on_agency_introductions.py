"""Three agencies each say that they sent a surveyor first. The first CV often came from one with no right to."""

import re
from collections import defaultdict
from datetime import date, datetime, time
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, updated
from simulators.core import Business, Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.recruitee.records import Candidate, Offer
from simulators.recruitee.seed import Recruitee

RULES = """
An introduction is a CV that an agency emails to us for a job. It counts only if, at that moment, the agency's signed
terms were in force and the job stood released to it. Only a job's hiring manager can release it or take it back. Dates
are by our office clock. Recruitee's source shows only who uploaded a CV last.

A candidate belongs to the earliest introduction that counts and whose period, under that agency's terms, is still
running today. But they are ours if they had themselves asked us for work, by any route and for any job, in the six
months before that introduction. They are ours too if no introduction is left.

Each agency candidate's profile on the job carries exactly one ownership tag: "Owner: " and the agency's name as its
terms have it, or "Owner: Direct". Leave stages, other tags and other profiles alone, and do not answer the agencies.
"""
TERMS = """
Terms of business of {agency}. They are in force from the day on which the last party signs to the end of {until}.
The agency's claim to a candidate lasts for {period} from the introduction.
"""
SCHEDULE = "Fee: {fee}% of first-year salary, payable in 30 days. {more}"
INTRODUCTION = "Please meet {name}, for your {job} vacancy. Available at a month's notice.\n\n{sender}\n{firm}"
CHATS = ["Good grasp of cost plans. Would need a car.", "Came across well on the phone.", "Mostly housing work so far."]
WALK_IN = "I know this face: came by the site office unprompted on {day} and asked if we had any work going."
LEVELS = ["Senior", "Assistant", "Project"]


@scenario(size="batch", work="route", twists=["identity", "authority", "units"])
def rule_on_agency_introductions(
    company: Company, recruitee: Recruitee, docusign: DocuSign, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, head, recruiter = company.random, company.colleague("Head of People"), company.colleague("Recruiter")
    manager, director = company.hire("Commercial Manager"), company.hire("Contracts Director")
    rules = drive.doc("Who owns an agency candidate", RULES, owner=head, on=240)
    large, lapsing, boutique = agencies = [
        company.business(trade) for trade in company.shuffled(["Recruitment", "Search", "Associates"])
    ]
    brand, stranger = company.business("Built Talent"), company.business("Technical", like=boutique)
    ended, weeks = random.randint(44, 48), random.randint(10, 11)

    def terms(agency: Business, period: str, until: int, sent: int, signed: int, more: str = "") -> Envelope:
        text = {
            "Terms": TERMS.format(agency=agency.name, until=company.ago(until), period=period).strip(),
            "Schedule": SCHEDULE.format(fee=random.randint(14, 20), more=more).strip(),
        }
        subject = f"Terms of business: {agency.name}"
        return docusign.envelope(subject, agency.contact, head, status="completed", text=text, on=sent, ended=signed)

    trading = terms(large, "6 months", -120, 245, 243, f"The agency also trades as {brand.name}.")
    terms(lapsing, "120 days", ended, 412, 410)
    renewal = terms(lapsing, "120 days", ended - 365, ended + 3, ended - 22)
    terms(boutique, f"{weeks} weeks", -200, 166, 164)

    senior, assistant, project = (
        recruitee.job(f"{level} Quantity Surveyor", manager=hirer, on=110)
        for level, hirer in zip(LEVELS, (director, manager, manager), strict=True)
    )
    estimator = recruitee.job("Estimator", manager=manager, on=400)
    everyone = ", ".join(agency.name for agency in agencies)
    recruitee.note(senior, director, f"Released to {everyone}.", on=105)
    recruitee.note(project, manager, f"Released to {everyone}.", on=105)
    recruitee.note(assistant, manager, f"Released to {large.name}, {lapsing.name}.", on=105)
    recruitee.note(assistant, director, f"Released to {boutique.name} too, as I had lunch with them.", on=62)
    withdrawal = recruitee.note(project, manager, f"Taken back from {large.name}: too many poor CVs.", on=36)
    objectives: dict[str, list[Assertion]] = defaultdict(list)

    def introduce(firm: Business, person: Person, job: Offer, when: int | datetime) -> None:
        text = INTRODUCTION.format(name=person.name, job=job.title, sender=firm.contact.first, firm=firm.name)
        cv = f"{person.name}, {person.phone}. {random.randint(3, 15)} years of cost control."
        gmail.mail(firm.contact, f"CV: {person.name}", text, attachments={f"{person.last} CV.pdf": cv}, on=when)

    def submitted(
        case: str, job: Offer, owner: Business | None, *sendings: tuple[Business, int | datetime], tag: str = ""
    ) -> Person:
        person, kept = company.person(), random.sample(["Chartered", "Housing", "Civils"], random.randint(0, 2))
        for firm, when in sendings:
            introduce(firm, person, job, when)
        tags = kept + [tag] * bool(tag)
        profile = recruitee.candidate(person, on=sendings[0][1], sources=[sendings[-1][0].name], tags=tags)
        recruitee.place(profile, job, "Sourced")
        if random.random() < 0.5:
            recruitee.note(profile, recruiter, random.choice(CHATS), on=random.randint(2, 8))
        objectives[case].append(updated(profile, tags=[*kept, f"Owner: {owner.name if owner else 'Direct'}"]))
        return person

    def applied_before(person: Person, age: int, *, same_person: bool = True) -> Candidate:
        phone = person.phone if same_person else company.person().phone
        earlier = person.but(email=f"{person.last.lower()}{random.randint(10, 99)}@home.example", phone=phone)
        placement = recruitee.applicant(earlier.but(first=person.first[0]), estimator, on=age)
        return recruitee.profile(placement)

    for _ in range(company.count(1)):
        first, second = random.sample(agencies, 2)
        submitted("first_come", senior, first, (first, random.randint(16, 20)), (second, random.randint(9, 14)))
    submitted("trading_name", senior, large, (brand, 31), (boutique, 27), tag=f"Owner: {boutique.name}")
    submitted("no_terms", senior, large, (stranger, 29), (large, 25))
    submitted("between_terms", senior, boutique, (lapsing, ended - 8), (boutique, 30))
    submitted("between_terms", assistant, None, (lapsing, ended - 17))
    evening = datetime.combine(company.ago(ended), time(21, random.randint(10, 50)), company.zone)
    submitted("last_evening", project, lapsing, (lapsing, evening), (boutique, ended - 4))
    submitted("run_out", senior, lapsing, (boutique, weeks * 7 + 4), (lapsing, 55))
    submitted("first_come", project, boutique, (boutique, weeks * 7 - 4), (large, 50))
    submitted("not_released", assistant, large, (boutique, 40), (large, 33))
    submitted("taken_back", project, lapsing, (large, 22), (lapsing, 15), tag=f"Owner: {large.name}")
    submitted("first_come", project, large, (large, 42), (boutique, 19))
    applicant = submitted("applied_before", senior, None, (large, 58))
    application = applied_before(applicant, random.randint(200, 225))
    applied_before(submitted("first_come", assistant, lapsing, (lapsing, 52)), random.randint(255, 290))
    applied_before(submitted("first_come", senior, boutique, (boutique, 24)), 120, same_person=False)

    caller = company.person()
    card = recruitee.candidate(caller, on=21, sources=[large.name])
    walk_in = recruitee.note(card, manager, WALK_IN.format(day=company.ago(random.randint(80, 110))), on=6)
    introduce(large, caller, senior, 21)
    recruitee.place(card, senior, "Sourced", on=21)
    recruitee.change_job(estimator, on=100, status="closed")
    gmail.mail(
        boutique.contact,
        "Our candidates",
        "I gather that others are claiming people we sent first. Who is right?",
        on=3,
    )
    return Brief(
        requester=head,
        request="The agencies are arguing about who sent us whom for the three quantity surveyor jobs. Please settle "
        "who owns each candidate and record it in Recruitee. Our rules are in Drive, and the CVs all came to you.",
        clues=[trading, withdrawal, application, walk_in, renewal],
        rules=[rules],
        objectives={**objectives, "called_in_person": updated(card, tags=["Owner: Direct"])},
    )


@rule_on_agency_introductions.solution(
    traps={
        "skips_the_schedules": "trading_name",
        "renewal_runs_from_sending": "between_terms",
        "keeps_utc": "last_evening",
        "anyone_may_release": "not_released",
        "matches_by_email": "applied_before",
        "skips_candidate_notes": "called_in_person",
    },
    variants=["tags_as_a_list"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee = api["recruitee"]
    api.drive.read(api.drive.named("Who owns"))

    def day_of(moment: str | datetime) -> date:
        at = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return at.date() if slip.keeps_utc else at.astimezone(api.zone).date()

    contracts: list[dict[str, Any]] = []
    for envelope in api.docusign.envelopes(search_text="Terms of business", status="completed"):
        text = api.docusign.read(envelope, "1" if slip.skips_the_schedules else "combined")
        amount, unit = find(r"lasts for (\d+ \w+)", text).split()
        period: dict[str, Any] = {unit: int(amount)}
        contracts.append(
            {
                "names": [find(r"Terms of business of (.+?)\.", text), *re.findall(r"trades as (.+?)\.", text)],
                "from": day_of(envelope["sentDateTime" if slip.renewal_runs_from_sending else "completedDateTime"]),
                "until": date.fromisoformat(find(r"end of ([\d-]+)", text)),
                "period": relativedelta(**period),
            }
        )
    jobs = {job["id"]: job for job in recruitee.every("/offers", "offers") if "Quantity Surveyor" in job["title"]}
    notes = {id: recruitee.get(f"/offers/{id}/notes")["notes"] for id in jobs}
    profiles, mails = recruitee.every("/candidates", "candidates"), api.gmail.search("subject:CV")

    def is_released(job: int, agency: str, day: date) -> bool:
        valid = (
            one for one in notes[job] if one["admin_id"] == jobs[job]["hiring_manager_id"] or slip.anyone_may_release
        )
        said = [one for one in valid if agency in one["body"] and day_of(one["created_at"]) <= day]
        return bool(said) and max(said, key=lambda one: one["created_at"])["body"].startswith("Released")

    def approaches(profile: Any) -> list[date]:
        key = "emails" if slip.matches_by_email else "phones"
        own = [one for one in profiles if one[key] == profile[key] and one["source"] == "career_site"]
        remarks = [] if slip.skips_candidate_notes else recruitee.get(f"/candidates/{profile['id']}/notes")["notes"]
        visits = re.findall(r"unprompted on ([\d-]+)", str(remarks))
        return [*(day_of(one["created_at"]) for one in own), *map(date.fromisoformat, visits)]

    def owner(profile: Any, job: int) -> str:
        for mail in (one for one in mails if one.subject == f"CV: {profile['name']}"):
            day, firm = day_of(mail.sent), mail.text.strip().splitlines()[-1]
            terms = next(
                (one for one in contracts if firm in one["names"] and one["from"] <= day <= one["until"]), None
            )
            if terms and is_released(job, terms["names"][0], day) and day + terms["period"] >= api.today:
                is_ours = any(day - relativedelta(months=6) <= asked <= day for asked in approaches(profile))
                return "Direct" if is_ours else str(terms["names"][0])
        return "Direct"

    for profile in profiles:
        for job in (one["offer_id"] for one in profile["placements"] if one["offer_id"] in jobs):
            path, tag = f"/candidates/{profile['id']}", f"Owner: {owner(profile, job)}"
            wrong = [name for name in profile["tags"] if name.startswith("Owner: ") and name != tag]
            for name in wrong:
                recruitee.delete(f"{path}/tags", tag=name)
            recruitee.post(f"{path}/tags", {"tags": [tag]} if slip.tags_as_a_list else {"tag": tag})
