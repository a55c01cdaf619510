"""A consultancy's sourcers have been calling on clients' staff. It matters who spoke first, and who said they could."""

import re
from collections import defaultdict
from datetime import date
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.recruitee.records import Placement
from simulators.recruitee.seed import Recruitee
from simulators.salesforce.seed import Salesforce

RULES = """
Our promises not to poach are in the client agreements in DocuSign, and bind us as signed. Salesforce shows who owns \
whom today. Go by where a candidate works now, even if they worked elsewhere when we first spoke.

Someone who came to us before anyone here had approached them is exempt. A profile's source shows only how it was \
entered, and one person may have several profiles.

A waiver counts only from the person whom the agreement names for that, and only for the candidate whom it names. \
Clients send them to me or to their account manager.

If someone still in the running for a Consulting job is off limits, disqualify them from each such job as Off limits, \
and tag that profile with the month in which the restriction ends, in the form "Off limits until 2019-04". Leave \
everyone else as they are, and write to no candidate or client.
"""
TERM = "{client} engages us as consultants until {end}."
PROMISE = """
During this agreement and for {months} months after it ends, the Consultant shall not solicit any employee of the \
Client{reach}. Only {officer.name} may waive this, in writing.
"""
GROUP = " or of any company that it owns, directly or indirectly"
EXTENSION = "The agreement with {client} now runs until {end}. Its other terms stand."
WAIVER = "We waive the non-solicitation clause for {}. You may go ahead."
APPROACH = "Found this profile on LinkedIn and sent a first message about the practice."
UNPROMPTED = "Posted us a CV out of the blue, which I have typed in."
CHATS = ["Prefers calls after five.", "Would need to give two months' notice.", "Happy to travel four days a week."]
# A client's trade, the months from now to the end of its agreement, and whether the promise covers its group.
CLIENTS = {
    "Bank": (7, True),
    "Insurance": (10, False),
    "Energy": (-4, False),
    "Stores": (-15, True),
    "Telecom": (-14, False),
}
BRANDS = ["Zestpay", "Larkwallet", "Pennywhistle"]


@scenario(size="batch", work="audit", twists=["identity", "authority"])
def enforce_client_no_poach_terms(
    company: Company, recruitee: Recruitee, salesforce: Salesforce, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, sourcer = company.random, company.hire("Sourcer", "People")
    counsel, ceo, rep = map(company.colleague, ("General Counsel", "CEO", "Account Manager"))
    rules = gmail.mail(counsel, "Approaching clients' staff", RULES, on=90)
    firms = {trade: company.business(trade) for trade in company.shuffled(CLIENTS)}
    accounts = {trade: salesforce.account(firm, owner=rep, on=800) for trade, firm in firms.items()}
    officers = {trade: company.person(firm, "Head of Legal") for trade, firm in firms.items()}

    def mid_month(months: int) -> date:
        return company.today + relativedelta(months=months, day=15)

    tails = {trade: random.choice([6, 9, 12]) for trade in CLIENTS}
    for trade, firm in firms.items():
        months, covers_group = CLIENTS[trade]
        promise = PROMISE.format(months=tails[trade], reach=GROUP * covers_group, officer=officers[trade])
        text = {"Agreement": TERM.format(client=firm.name, end=mid_month(months)), "General terms": promise}
        subject = f"Client agreement: {firm.name}"
        docusign.envelope(subject, officers[trade], ceo, status="completed", text=text, on=random.randint(650, 780))
        salesforce.contact(officers[trade], accounts[trade], on=790)
    ends, extensions = {trade: months for trade, (months, _) in CLIENTS.items()} | {"Telecom": 2}, []
    for trade, status, age in (("Telecom", "completed", 470), ("Stores", "declined", 490)):
        wording = EXTENSION.format(client=firms[trade].name, end=mid_month(2))
        terms: dict[str, Any] = {"status": status, "text": wording, "on": age}
        extensions.append(docusign.envelope(f"Client extension: {firms[trade].name}", officers[trade], ceo, **terms))

    employers, brand = {trade: firm.name for trade, firm in firms.items()}, random.choice(BRANDS)
    holding = salesforce.account(company.business("Capital"), parent=accounts["Bank"], on=600)
    trader = salesforce.account(company.business("Payments"), parent=holding, description=f"Trades as {brand}.", on=580)
    broker = salesforce.account(company.business("Brokers"), parent=accounts["Insurance"], on=560)
    stranger = salesforce.account(company.business("Leasing", like=firms["Bank"]), type="Prospect", on=300)
    jobs = [recruitee.job(title, department="Consulting", on=85) for title in ("Consultant", "Engagement Manager")]
    pool, reason = recruitee.talent_pool("Longlist", on=300), recruitee.reason("Off limits")
    recruitee.reason("Cannot travel")
    people: dict[str, Person] = {}
    placements: dict[str, list[Placement]] = {}

    def plant(case: str, employer: str, *, applied: bool = False, note: str = "") -> Any:
        people[case], age = company.person(), random.randint(25, 50)
        profile = recruitee.candidate(people[case], source="career_site" if applied else "manual", on=age)
        recruitee.field(profile, "Employer", employer)
        wanted = jobs if case == "on_both_jobs" else [random.choice(jobs)]
        placements[case] = [recruitee.place(profile, job, "Phone interview") for job in wanted]
        if not applied and case != "sent_a_cv":
            recruitee.note(profile, sourcer, APPROACH, on=age)
        return recruitee.note(profile, sourcer, note or random.choice(CHATS), on=age - 10 * (case != "sent_a_cv"))

    barred = {"on_both_jobs": "Energy", "extended": "Telecom", "waived_by_a_manager": "Insurance"}
    barred |= {f"plain_{n}": random.choice(["Bank", "Insurance"]) for n in range(company.count(1))}
    for case, trade in barred.items():
        plant(case, employers[trade])
    free = {"tail_over": employers["Stores"], "group_not_covered": broker.name, "like_name": stranger.name}
    free |= {"waived_by_mail": employers["Insurance"], "waived_to_the_account_manager": employers["Bank"]}
    free |= {f"unrelated_{n}": company.business("Advisory").name for n in range(1 + company.count(2))}
    for case, employer in free.items():
        plant(case, employer)
    for case in ("applied", "longlisted_first", "mailed_first"):
        plant(case, employers["Bank"], applied=True)
    plant("under_a_brand", brand)
    plant("waived_by_another_client", employers["Energy"], note="I hear that there is a waiver for this one.")
    plant("colleague_was_waived", employers["Insurance"], note="Their Head of Legal has given us a waiver.")
    typed_in = plant("sent_a_cv", employers["Insurance"], note=UNPROMPTED)
    moved = f"Changed jobs last week, and now works at {employers['Energy']}."
    new_job = plant("joined_a_client", company.business("Advisory").name, note=moved)
    barred |= dict.fromkeys(["longlisted_first", "mailed_first", "under_a_brand"], "Bank")
    barred |= {"waived_by_another_client": "Energy", "colleague_was_waived": "Insurance", "joined_a_client": "Energy"}

    early = people["longlisted_first"]
    twin = recruitee.candidate(early.but(first=f"{early.first[0]}.", email=f"desk41@{firms['Bank'].domain}"), on=70)
    recruitee.place(twin, pool)
    recruitee.note(twin, sourcer, APPROACH, on=70)
    for _ in range(3):
        recruitee.place(recruitee.candidate(company.person(), on=random.randint(60, 200)), pool)
    copied: dict[str, Any] = {"cc": [company.me], "subject": "Our consulting practice"}
    mailed = gmail.mail(
        sourcer, text="Have you thought of applying to us?", to=[people["mailed_first"]], on=62, **copied
    )
    gmail.mail(sourcer, text="May I tell you more about us?", to=[people["applied"]], on=12, **copied)
    for writer, case in (
        (officers["Insurance"], "waived_by_mail"),
        (company.person(firms["Insurance"], "Claims Manager"), "waived_by_a_manager"),
        (officers["Bank"], "waived_by_another_client"),
    ):
        waiver = f"{WAIVER.format(people[case].name)}\n\n{writer.name}, {writer.title}"
        gmail.mail(writer, "Waiver", waiver, to=[counsel], cc=[company.me], on=random.randint(5, 14))
    letter = f"From {officers['Bank'].name}: {WAIVER.format(people['waived_to_the_account_manager'].name)}"
    filed = salesforce.note(accounts["Bank"], "Letter received", letter, on=9)

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    tags = {trade: f"Off limits until {mid_month(ends[trade] + tails[trade]):%Y-%m}" for trade in CLIENTS}
    for case, trade in barred.items():
        objectives["sourced_from_a_client" if case.startswith("plain") else case] += [
            *(updated(placement, disqualify_reason_id=reason) for placement in placements[case]),
            updated(recruitee.profile(placements[case][0]), tags=[tags[trade]]),
        ]
    return Brief(
        requester=counsel,
        request="I am nervous that our sourcers have been approaching clients' staff. Please go through the live "
        "Consulting pipelines in Recruitee and pull anyone we should not be talking to. I emailed you the rules.",
        clues=[extensions[0], typed_in, new_job, mailed, filed],
        rules=[rules, trader],
        objectives=objectives,
        guardrails={case: untouched(placements[case][0]) for case in people if case not in barred},
        allowed=[updated(twin, tags=[tags["Bank"]])],
    )


def restrictions(api: Api, slip: Slips) -> dict[str, tuple[date, str]]:
    """By each name under which a protected employer goes: when the restriction ends, and who may waive it."""
    accounts, texts = api.salesforce.select("Id, Name, ParentId, Description FROM Account"), defaultdict[str, str](str)
    envelopes = api.docusign.envelopes(search_text="Client", status="completed")
    for envelope in sorted(envelopes, key=lambda one: one["sentDateTime"]):
        texts[envelope["emailSubject"].partition(": ")[2]] += api.docusign.read(envelope, "combined")
    found: dict[str, tuple[date, str]] = {}
    for client, text in texts.items():
        end = date.fromisoformat(re.findall(r"until ([\d-]+)", text)[0 if slip.misses_the_extension else -1])
        end += relativedelta(months=int(find(r"for (\d+) months", text)))
        family = [account for account in accounts if account["Name"] == client]
        for member in family:
            if "that it owns" in text or slip.covers_every_group:
                family += [account for account in accounts if account["ParentId"] == member["Id"]]
            brands = [] if slip.goes_by_legal_names else re.findall(r"Trades as (\w+)", member["Description"] or "")
            if end >= api.today:
                found |= dict.fromkeys([member["Name"], *brands], (end, find(r"Only (.+?) may waive", text)))
    return found


@enforce_client_no_poach_terms.solution(
    traps={
        "misses_the_extension": "extended",
        "covers_every_group": "group_not_covered",
        "goes_by_legal_names": "under_a_brand",
        "reads_one_profile": "longlisted_first",
        "trusts_the_source": "sent_a_cv",
        "trusts_the_employer_field": "joined_a_client",
        "anyone_may_waive": "waived_by_a_manager",
        "looks_for_waivers_in_mail": "waived_to_the_account_manager",
    },
    variants=["reports_back"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, protected = api["recruitee"], restrictions(api, slip)
    mails = api.gmail.search("subject:approaching OR subject:waiver OR subject:practice")
    letters = [mail.text for mail in mails]
    letters += (
        [] if slip.looks_for_waivers_in_mail else [one["Body"] for one in api.salesforce.select("Body FROM Note")]
    )
    reasons = {one["name"]: one["id"] for one in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    jobs = [job["id"] for job in recruitee.every("/offers", "offers", scope="active") if "Consulting" in str(job)]
    everyone, pulled = recruitee.every("/candidates", "candidates"), []

    def notes_on(profile: Any) -> list[Any]:
        return list(recruitee.get(f"/candidates/{profile['id']}/notes")["notes"])

    def was_approached(candidate: Any, notes: list[Any]) -> bool:
        if candidate["source"] == "manual":
            return slip.trusts_the_source or "out of the blue" not in str(notes)
        twins = [one for one in everyone if one["phones"] == candidate["phones"] and one is not candidate]
        earlier = [] if slip.reads_one_profile else [note for twin in twins for note in notes_on(twin)]
        days = [note["created_at"] for note in earlier if "first message" in str(note)]
        days += [mail.sent.isoformat() for mail in mails if candidate["emails"][0] in mail.recipients]
        return any(day < candidate["created_at"] for day in days)

    for candidate in everyone:
        live = [one["id"] for one in candidate["placements"] if one["offer_id"] in jobs]
        if not live:
            continue
        path, notes = f"/candidates/{candidate['id']}", notes_on(candidate)
        moves = [] if slip.trusts_the_employer_field else re.findall(r"now works at (.+?)\.", str(notes))
        employer = moves[0] if moves else recruitee.get(path)["candidate"]["fields"][0]["values"][0]["text"]
        if employer not in protected or not was_approached(candidate, notes):
            continue
        end, officer = protected[employer]
        if any(
            f"clause for {candidate['name']}." in one and (officer in one or slip.anyone_may_waive) for one in letters
        ):
            continue
        for id in live:
            recruitee.patch(f"/placements/{id}/disqualify", {"disqualify_reason_id": reasons["Off limits"]})
        recruitee.post(f"{path}/tags", {"tag": f"Off limits until {end:%Y-%m}"})
        pulled.append(candidate["name"])
    if slip.reports_back:
        api.gmail.send(api.slack.titled("General Counsel"), "Off limits", f"I have pulled {', '.join(pulled)}.")
