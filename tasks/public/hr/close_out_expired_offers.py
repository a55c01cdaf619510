"""A score of unsigned offers look equally late. Each runs on its candidate's calendar, and few may stop the clock."""

import re
from calendar import day_abbr
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.docusign.records import Envelope, Reminder
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.recruitee.records import Candidate, Offer, Placement
from simulators.recruitee.seed import Recruitee

PROCESS = """
A candidate has 5 working days to sign, by the clock and calendar of the country where they live. The day on which the
letter first reached their inbox is day 0, whether or not they opened it. Only the Recruiting Lead, or someone to whom
the Lead has handed that power, can give anyone longer. A fresh copy from anybody else restarts nothing.

- Signed by the candidate: it is accepted. Leave it for our own signatory.
- Bounced: the clock has not started. Correct the envelope to the right address, which we will have in Recruitee.
- Last day is today: resend the envelope once. Chase nobody earlier.
- Last day has passed: void the envelope, disqualify the application as Offer expired, and email the candidate.

The email names the job, and goes to the first address on their profile alone. They must actually get it, so fall back
on the next if need be.

| Country | Time zone | Working days | Recent public holidays |
| United States | {zone} | Mon Tue Wed Thu Fri | none |
| Canada | America/Toronto | Mon Tue Wed Thu Fri | {holiday} |
| Israel | Asia/Jerusalem | Sun Mon Tue Wed Thu | none |
"""
COVER = "While I am away, from {0} to {1}, {2} may give extensions in my place."
LONGER = "{0} has until {1} to sign."
SHARE_PLAN = "These offers come with a long share plan to read, so everyone offered this job has 10 working days."
COUNTRIES = {"US": "United States", "CA": "Canada", "IL": "Israel"}
TITLES = ["Field Technician", "Data Analyst", "Test Engineer", "Solutions Architect"]


class Case(NamedTuple):
    person: Person
    job: Offer
    application: Placement
    profile: Candidate
    envelope: Envelope


@scenario(size="batch", work="revoke", twists=["units", "authority", "follow_up"], today=lambda day: day.weekday() == 3)
def close_out_expired_offers(
    company: Company, docusign: DocuSign, recruitee: Recruitee, gmail: Gmail, confluence: Confluence
) -> Brief:
    random, signatory = company.random, company.colleague("Head of People")
    lead, deputy = (company.hire(title, "People") for title in ("Recruiting Lead", "Talent Partner"))
    manager, recruiter = company.hire("Engineering Director", "Engineering"), company.colleague("Recruiter")
    text = PROCESS.format(zone=company.zone.key, holiday=company.ago(3))
    process = confluence.page("Unsigned offers", text, space="People", by=lead, on=25)
    cover = confluence.comment(process, lead, COVER.format(company.ago(10), company.ago(6), deputy.name), on=13)
    home, canada, israel, senior = (
        recruitee.job(title, manager=manager, country_code=country, number_of_openings=12, on=70)
        for title, country in zip(company.shuffled(TITLES), ["US", "CA", "IL", "US"], strict=True)
    )
    expired_reason, next_week = recruitee.reason("Offer expired"), company.ago(-random.randint(4, 6))
    recruitee.reason("Failed references")
    recruitee.applicant(company.person(), recruitee.job("Office Assistant", on=9), on=2)

    def letter(person: Person, job: Offer, days: int, hour: int = 9, sender: Person = recruiter) -> Envelope:
        sent = datetime.combine(company.ago(days), time(hour, random.randint(10, 50)))
        return docusign.envelope(f"Offer of employment: {job.title}", person, signatory, sender=sender, on=sent)

    def offer(job: Offer, days: int, *, hour: int = 9, lives: str = "", typo: bool = False) -> Case:
        person = company.person(company.business("Systems"))
        emails = [person.email, f"{person.first}.{person.last}@mail.example".lower()][: 1 if typo else 2]
        application = recruitee.applicant(person, job, "Offer", emails=emails, phones=[], on=random.randint(35, 65))
        profile = recruitee.profile(application)
        recruitee.field(profile, "Lives in", COUNTRIES[lives or str(job.country_code)])
        addressee = person.but(email=person.email.replace(".example", "s.example")) if typo else person
        envelope = letter(addressee, job, days, hour)
        return Case(person, job, application, profile, docusign.bounce(envelope, addressee) if typo else envelope)

    def extend(case: Case, by: Person, on: int, until: date = next_week) -> Any:
        return recruitee.note(case.profile, by, LONGER.format(case.person.first, until), on=on)

    def reissue(case: Case, by: Person) -> Case:
        docusign.void(case.envelope, "Sending a fresh copy.", on=2)
        return case._replace(envelope=letter(case.person, case.job, 1, sender=by))

    by_manager, by_late_deputy, moved_on = (offer(home, random.choice([8, 9, 10])) for _ in range(3))
    extend(by_manager, manager, on=3)
    extend(by_late_deputy, deputy, on=2)
    docusign.view(moved_on.envelope, moved_on.person)
    gmail.dead_address(moved_on.person.email)
    expired = {
        "expired": [offer(random.choice([home, israel]), random.choice([8, 9, 13])) for _ in range(company.count(1))],
        "extended_by_a_manager": [by_manager],
        "extended_after_the_cover_ended": [by_late_deputy],
        "reissued_by_a_manager": [reissue(offer(home, 9), manager)],
        "notice_bounces": [moved_on],
    }
    last_day = {
        "last_day": offer(home, 7),
        "public_holiday": offer(canada, 8),
        "next_day_in_israel": offer(israel, 8, hour=18),
        "lives_abroad": offer(home, 6, lives="IL"),
        "extended_to_today": offer(home, 14),
    }
    by_mail, by_deputy, accepted = offer(home, 10), offer(canada, 13), offer(home, 14)
    mail = gmail.mail(lead, "More time", LONGER.format(by_mail.person.name, next_week), on=3)
    until_today = extend(last_day["extended_to_today"], lead, on=13, until=company.today)
    docusign.sign(accepted.envelope, accepted.person, on=10)
    running = {
        "extended_by_mail": by_mail,
        "extended_by_the_deputy": by_deputy,
        "longer_for_the_job": offer(senior, 9),
        "reissued_by_the_lead": reissue(offer(home, 9), lead),
        "accepted": accepted,
        "still_early": offer(home, 6),
    }
    mistyped = offer(home, 10, typo=True)
    clues = [mail, cover, until_today, extend(by_deputy, deputy, on=7), recruitee.note(senior, lead, SHARE_PLAN, on=30)]

    def withdrawn(case: Case) -> list[Assertion]:
        address, others = case.profile.emails[case == moved_on], [title for title in TITLES if title != case.job.title]
        notice = told(address, case.job.title, without=others, via=[Message])
        return [deleted(case.envelope), updated(case.application, disqualify_reason_id=expired_reason), notice]

    return Brief(
        requester=recruiter,
        request="We have a pile of offer letters that nobody has signed. Withdraw the ones that have run out and deal "
        "with the rest, as the process in Confluence says.",
        clues=[process, *clues],
        objectives={
            **{name: [step for case in cases for step in withdrawn(case)] for name, cases in expired.items()},
            **{name: created(Reminder, envelope_id=case.envelope) for name, case in last_day.items()},
            "bounced": updated(mistyped.envelope, signers=[mistyped.person.email, signatory.email]),
        },
        guardrails={name: [untouched(case.envelope), untouched(case.application)] for name, case in running.items()},
        allowed=[told(moved_on.person.email).many(), created(Reminder, envelope_id=mistyped.envelope)],
    )


@close_out_expired_offers.solution(
    traps={
        "goes_by_the_jobs_country": "lives_abroad",
        "keeps_our_clock": "next_day_in_israel",
        "skips_page_comments": "extended_by_the_deputy",
        "skips_job_notes": "longer_for_the_job",
        "misses_the_bounce": "notice_bounces",
    },
    variants=["resends_on_correcting"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, lead, storage = api["recruitee"], api.slack.titled("Recruiting Lead"), {"body-format": "storage"}
    (page,) = api.confluence.get("/api/v2/pages", title="Unsigned offers", **storage)["results"]
    process = page["body"]["storage"]["value"]
    cover = str(api.confluence.every(f"/api/v2/pages/{page['id']}/footer-comments", "results", **storage))
    start, end, deputy = find(r"from (\S+)", cover), find(r" to (\S+),", cover), find(r"\d, ([^,]+) may give", cover)
    admins = {admin["id"]: admin for admin in recruitee.get("/admins")["admins"]}

    def rulings(path: str) -> str:
        found = []
        for note in recruitee.get(f"{path}/notes")["notes"]:
            author, day = admins[note["admin_id"]], datetime.fromisoformat(note["created_at"]).astimezone(api.zone)
            is_covering = f"{author['first_name']} {author['last_name']}" == deputy and start <= str(day.date()) <= end
            if author["email"] == lead or (is_covering and not slip.skips_page_comments):
                found.append(note["body"])
        return " ".join(found)

    def last_day(sent: str, country: str, allowed: int) -> date:
        zone, week, holidays = re.findall(r">([^<]+)<", process.partition(country)[2])[:3]
        day = datetime.fromisoformat(sent).astimezone(api.zone if slip.keeps_our_clock else ZoneInfo(zone)).date()
        while allowed:
            day += timedelta(days=1)
            allowed -= day_abbr[day.weekday()] in week and str(day) not in holidays
        return day

    jobs = {job["id"]: job for job in recruitee.every("/offers", "offers") if job["country_code"]}
    terms = {id: ("" if slip.skips_job_notes else rulings(f"/offers/{id}")) + process for id in jobs}
    candidates = {one["name"]: one for one in recruitee.every("/candidates", "candidates")}
    reasons = {one["name"]: one["id"] for one in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    mails = [mail.text for mail in api.gmail.search(f"from:{lead} sign")]
    envelopes = api.docusign.envelopes(search_text="Offer of employment", include="recipients")
    for envelope in (one for one in envelopes if one["status"] != "voided"):
        path, signer = f"/envelopes/{envelope['envelopeId']}", envelope["recipients"]["signers"][0]
        candidate = candidates[signer["name"]]
        (application,), emails = candidate["placements"], candidate["emails"]
        if signer["status"] == "autoresponded":
            corrected = {"recipientId": signer["recipientId"], "email": emails[0]}
            api.docusign.put(f"{path}/recipients", {"signers": [corrected]}, resend_envelope=slip.resends_on_correcting)
        if signer["status"] not in ("sent", "delivered"):
            continue
        job, profile = jobs[application["offer_id"]], f"/candidates/{candidate['id']}"
        lives = recruitee.get(profile)["candidate"]["fields"][0]["values"][0]["text"]
        copies = [one for one in envelopes if one["recipients"]["signers"][0]["name"] == signer["name"]]
        sent = min(one["sentDateTime"] for one in ([envelope] if envelope["sender"]["email"] == lead else copies))
        country = COUNTRIES[job["country_code"]] if slip.goes_by_the_jobs_country else lives
        due = last_day(sent, country, int(find(r"has (\d+) working", terms[job["id"]])))
        granted = rulings(profile) + " ".join(text for text in mails if signer["name"] in text)
        due = max([due, *map(date.fromisoformat, re.findall(r"until (\S+)", granted))])
        if due == api.today:
            api.docusign.put(path, {}, resend_envelope=True)
        elif due < api.today:
            api.docusign.put(path, {"status": "voided", "voidedReason": "The offer has expired."})
            reason = {"disqualify_reason_id": reasons["Offer expired"]}
            recruitee.patch(f"/placements/{application['id']}/disqualify", reason)
            notice = f"Our offer of the {job['title']} job was not signed in time, and is withdrawn."
            api.gmail.send(emails[0], "Your offer", notice)
            if not slip.misses_the_bounce and api.gmail.search(f'subject:Failure "{emails[0]}"'):
                api.gmail.send(emails[1], "Your offer", notice)
