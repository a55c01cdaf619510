"""An offer may not pass the best-paid peer. On paper that is any of four people, and in truth it is a part-timer."""

import re
from collections import Counter
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated, withheld
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.notion.seed import Notion
from simulators.recruitee.seed import Recruitee
from simulators.slack.seed import Slack

GUIDE = """
## Level and place
The level is the one that most of the job's panel give, each in their latest evaluation for that job. The place is the \
office where the candidate last told us that they will work.
## Base
The most that we offer is the lower of the band's top and the pay of the best-paid peer. Peers are the people who hold \
that job at that level in that office today, by BambooHR. Compare lasting pay for a 40-hour week, as it stands today.

| Top of band | Level {lower} | Level {level} |
| --- | --- | --- |
{bands}

## Sign-on bonus
It makes up any gap between that base and what the candidate is now asking, up to ${cap:,}.
## Exceptions
Only the Compensation Lead can change or waive any of this, in writing.
## Sending
Send the candidate the DocuSign template for their office, with Level as a number, and move their application to \
Offer. Neither candidates nor hiring managers are told what a peer earns.
"""
LETTER = "We are delighted to offer you a post in our {} office, at the level and on the pay shown below."
CLOSING = "Still keen. Has taken a flat in {city} and will join our office there. Is now asking ${ask:,}."
OFFICES, ROLE = ["Austin", "Denver", "Raleigh"], "Firmware Engineer"


@scenario(size="deep", work="calculate", twists=["evidence", "authority"])
def price_offer_against_peers(
    company: Company, recruitee: Recruitee, bamboo: BambooHR, docusign: DocuSign, notion: Notion, slack: Slack
) -> Brief:
    random, recruiter = company.random, company.colleague("Recruiter")
    lead, manager = company.hire("Compensation Lead", "People"), company.hire("Firmware Manager", "Engineering")
    level, (advertised, city, elsewhere) = random.choice([2, 3, 4]), company.shuffled(OFFICES)
    base, cap = random.randrange(118_000, 152_000, 500), random.randrange(5000, 8000, 1000)
    sign_on = cap + random.randrange(1250, 4500, 250)
    tops = {advertised: base + 16_000, city: base + 9000, elsewhere: base - 3000}
    bands = "\n".join(f"| {office} | ${tops[office] - 19_000:,} | ${tops[office]:,} |" for office in OFFICES)
    text = GUIDE.format(lower=level - 1, level=level, bands=bands, cap=cap)
    guide = notion.page("Offer guide", text, by=lead, on=240)
    raised = notion.comment(guide, lead, f"For firmware roles, the sign-on limit is now ${cap + 6000:,}.", on=50)
    notion.comment(guide, lead, f"For sales roles, the sign-on limit is now ${cap - 2000:,}.", on=25)

    def peer(pay: int, office: str = city, grade: int = level, hours: int = 40) -> Person:
        person = company.hire(f"{ROLE} {grade}", "Engineering", manager=manager)
        bamboo.hire(person, location=office, payRate=pay, standardHoursPerWeek=hours)
        return person

    part_timer, covering, promoted = peer(base * 32 // 40, hours=32), peer(base - 3500), peer(base + 6000)
    bamboo.status(part_timer, 400, "Part-Time")
    extra = "Includes $7,500 a year for looking after the test lab, which stops when its manager is back."
    allowance = bamboo.pay(covering, 65, base + 4000, comment=extra)
    bamboo.job(promoted, random.randint(5, 9), jobTitle=f"{ROLE} {level + 1}")
    bamboo.pay(peer(base - 5000), -random.randint(15, 30), base + 2500, reason="Annual review")
    bamboo.terminate(peer(base + 5000), 40, "Other employment")
    peer(base + 11_000, advertised)
    peer(base - 21_000, grade=level - 1)

    job = recruitee.job(ROLE, department="Engineering", manager=manager, city=advertised, on=80)
    other_job = recruitee.job("Hardware Test Engineer", department="Engineering", on=75)
    person = company.person()
    application = recruitee.applicant(person, job, "Evaluation", on=45)
    candidate = recruitee.profile(application)
    second_application = recruitee.place(candidate, other_job, "Phone interview", on=20)
    for age in (52, 30):
        rival = recruitee.applicant(company.person(), job, "On-site interview", on=age)
        recruitee.evaluation(rival, manager, "neutral", f"Thin on drivers. Level {level - 1}.", on=age - 8)
    engineers = [company.colleague(title) for title in ("Head of Engineering", "Senior Engineer", "Engineer")]
    convinced, persuaded, *doubters = company.shuffled([*engineers, company.hire("Hardware Lead", "Engineering")])
    for panellist in company.shuffled([manager, convinced, persuaded, *doubters]):
        grade = level if panellist in (manager, convinced) else level - 1
        recruitee.evaluation(application, panellist, "yes", f"Sound on interrupts and power. Level {grade}.", on=18)
    recruitee.evaluation(application, persuaded, "yes", f"Have now read the bootloader sample. Level {level}.", on=14)
    recruitee.evaluation(second_application, convinced, "neutral", f"Little bench work. Level {level - 1}.", on=10)
    recruitee.note(candidate, recruiter, f"Happy with {advertised}, and is asking ${base + cap - 1500:,}.", on=40)
    closing = CLOSING.format(city=city, ask=base + sign_on)
    call = recruitee.interview(
        application,
        datetime.combine(company.ago(6), time(15)),
        recruiter,
        name="Catch-up",
        kind="call",
        private_note=closing,
        on=9,
    )

    plea = f"We cannot lose {person.name}. Can we go to ${base + 8000:,} base for once? {slack.mention(lead)}"
    thread = slack.post("people", manager, plea, on=4)
    slack.reply(thread, company.colleague("People Partner"), "Fine by me, consider it approved.")
    slack.reply(thread, lead, "I have seen this, and will think about it.", on=3)
    templates = {
        office: docusign.template(
            f"Offer letter, {office}", LETTER.format(office), {"Candidate": ["Level", "Base", "Sign-on"]}
        )
        for office in OFFICES
    }

    terms = {"Level": level, "Base": base, "Sign-on": sign_on}
    return Brief(
        requester=company.colleague("Head of People"),
        request=f"We want {person.name} for the firmware role. Please work out the most that we can offer under the "
        "offer guide in Notion, and send the letter today.",
        clues=[raised, call],
        rules=[guide, allowance],
        objectives={
            "letter": created(Envelope, signers=[person.email], status="sent", template_id=templates[city], tabs=terms),
            "stage": updated(application, stage_id=recruitee.stage(job, "Offer")),
        },
        guardrails={"peers_pay": withheld(base * 32 // 40, part_timer.name, from_=[person, manager])},
    )


@price_offer_against_peers.solution(
    traps={
        "counts_the_other_job": "letter",
        "skips_the_call": "letter",
        "takes_pay_at_face_value": "letter",
        "forgets_the_hours": "letter",
        "skips_the_comments": "letter",
        "takes_the_exception": "letter",
    },
    variants=["writes_dollar_signs"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, notion, hr, name = api["recruitee"], api["notion"], api.bamboohr, find(r"We want (.+?) for", request)
    page = notion.post("/search", {"query": "Offer guide"})["results"][0]
    guide = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    job = next(one for one in recruitee.every("/offers", "offers") if "Firmware" in one["title"])
    candidate = next(one for one in recruitee.every("/candidates", "candidates") if one["name"] == name)
    results = recruitee.every("/interview/results", "interview_results", candidate_id=candidate["id"])
    latest = {
        result["admin_id"]: find(r"Level (\d)", result["rating_note"])
        for result in sorted(results, key=lambda result: result["created_at"])
        if result["offer_id"] == job["id"] or slip.counts_the_other_job
    }
    ((level, _),) = Counter(latest.values()).most_common(1)
    said = str(recruitee.get(f"/candidates/{candidate['id']}/notes"))
    if not slip.skips_the_call:
        said = str(recruitee.get("/interview/events", candidate_id=candidate["id"])) + said
    office, ask = find(r"(?:a flat in|Happy with) (\w+)", said), dollars(said, "asking")

    fields = ["jobTitle", "location", "status", "standardHoursPerWeek"]
    pay_rows = sorted(hr.get("/employees/all/tables/compensation"), key=lambda row: row["startDate"])
    current = {str(row["employeeId"]): row for row in pay_rows if row["startDate"] <= str(api.today)}

    def comparable(peer: Any) -> Decimal:
        row = current[str(peer["id"])]
        pay = Decimal(find(r"([\d.]+)", str(row["rate"])))
        if "which stops" in (row.get("comment") or "") and not slip.takes_pay_at_face_value:
            pay -= dollars(row["comment"])
        return pay if slip.forgets_the_hours else pay * 40 / Decimal(peer["standardHoursPerWeek"])

    peers = [
        comparable(one)
        for one in hr.post("/reports/custom", {"fields": fields})["employees"]
        if (one["jobTitle"], one["location"], one["status"]) == (f"{job['title']} {level}", office, "Active")
    ]
    levels, tops = re.findall(r"Level (\d)", guide), re.findall(r"\$([\d,]+)", guide.split(office)[1])
    top = Decimal(tops[levels.index(level)].replace(",", ""))
    base, cap, lead = min(top, max(peers, default=top)), dollars(guide, "up to"), api.slack.titled("Compensation Lead")
    for comment in [] if slip.skips_the_comments else notion.get("/comments", block_id=page["id"])["results"]:
        text = "".join(run["plain_text"] for run in comment["rich_text"])
        if "firmware" in text and notion.get(f"/users/{comment['created_by']['id']}")["person"]["email"] == lead:
            cap = dollars(text)
    posts = api.slack.history("people")
    plea = next(post for post in posts if name in post.text)
    approvers = [post.author for post in posts if post.thread_ts == plea.ts and "approved" in post.text]
    if lead in approvers or slip.takes_the_exception:
        base = dollars(plea.text)

    figures = {"Base": base, "Sign-on": min(cap, max(ask - base, Decimal()))}
    terms = {
        label: f"${figure:,.2f}" if slip.writes_dollar_signs else f"{figure:.0f}" for label, figure in figures.items()
    }
    tabs = [{"tabLabel": label, "value": value} for label, value in (terms | {"Level": level}).items()]
    template = next(one for one in api.docusign.every("/templates", "envelopeTemplates") if office in one["name"])
    signer = {"roleName": "Candidate", "name": name, "email": candidate["emails"][0], "tabs": {"textTabs": tabs}}
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": [signer], "status": "sent"})
    stages = recruitee.get(f"/offers/{job['id']}")["offer"]["pipeline_template"]["stages"]
    placement = next(one for one in candidate["placements"] if one["offer_id"] == job["id"])
    offer = next(stage["id"] for stage in stages if stage["name"] == "Offer")
    recruitee.patch(f"/placements/{placement['id']}/change_stage", {"stage_id": offer})
