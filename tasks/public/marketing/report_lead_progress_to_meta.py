"""Meta is told how far its kitchen leads got, but only with permission, only once, and never about their credit."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    exactly,
    find,
    never,
    scenario,
    told,
    updated,
)
from simulators.core import Person
from simulators.facebook_conversions.records import Event
from simulators.facebook_conversions.seed import FacebookConversions
from simulators.facebook_lead_ads.records import Form, Lead
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Contact, Deal
from simulators.hubspot.seed import HubSpot

SPEC = """
Reporting kitchen sales progress to Meta

Each week, from Monday 00:00 office time, we tell the dataset {pixel} which kitchen deals in HubSpot entered Survey,
Design or Deposit for the first time. Each such stage is one event, named after the stage and timed when the deal
entered it. It belongs to the latest lead that the customer submitted on any of our Page's kitchen forms. People are
recognised by email address or phone number, never by name. With no such lead there is no event.

We need the customer's permission: the measurement box ticked on that lead, and no objection since to our sharing their
information with advertising platforms. Once someone has objected we send nothing more, even about earlier days.

Use action_source system_generated, and as event_id the deal's K number and the stage, like K-10000-Survey. user_data
holds the lead_id and nothing else. custom_data holds event_source "crm" and, for a Deposit only, the deal's amount as
the value, with its currency; nothing else. Meta is never to learn the size of a loan, so the Deposit of a kitchen
bought on credit has no value or currency.

The upload tool leaves a receipt in the Meta uploads folder whenever a colleague uses it; you need not make one. What
our dataset has accepted is never sent again. If something went this week for which we had no permission at the time,
give the Privacy Officer the K numbers of those deals, and of no others.

On each deal for which you send something, set Meta last sent to the furthest stage that the dataset now has for it.
"""
NOTE = "Came by about worktops and took two samples home. {}. Parking is at the back of the house."
OBJECTION = "Wants everything about the project kept between us, with nothing passed to social media companies"
GRUMBLE = "Does not want photographs of the finished room on our Facebook page, but has no other concerns"
LETTER = """
Hello, thank you for showing us round, and for the samples, which we have now seen in daylight. We are leaning towards
the paler one, and would like to keep the old range if it fits. I would prefer that the site where I first saw your
advert learned nothing further about me. Could the fitter also look at the pantry door?
"""
STAGES = ["Survey", "Design", "Deposit"]
FRIDAY = 4


@dataclass
class Job:
    number: str
    person: Person
    contact: Contact
    deal: Deal
    lead: Lead


@scenario(
    size="batch",
    work="reconcile",
    twists=["privacy", "half_done", "identity", "paging"],
    today=lambda day: day.weekday() == FRIDAY,
)
def report_lead_progress_to_meta(
    company: Company,
    hubspot: HubSpot,
    lead_ads: FacebookLeadAds,
    meta: FacebookConversions,
    drive: GoogleDrive,
    gmail: Gmail,
) -> Brief:
    random, head, numbers = company.random, company.colleague("Head of Marketing"), company.numbers("K-")
    officer, colleague = company.colleague("Privacy Officer"), company.colleague("Campaign Manager")
    live, sandbox = meta.pixel("Kitchens CRM"), meta.pixel("Kitchens CRM 2")
    spec = drive.doc("Meta reporting spec", SPEC.format(pixel=live.id), owner=head, on=120)
    kitchens, fitting = hubspot.pipeline("Kitchens", "Enquiry", *STAGES), hubspot.pipeline("Fitting", "To schedule")
    hubspot.property(Deal, "meta_last_sent", *STAGES)
    boxes = {"news": "Email me offers.", "measurement": "Tell Meta how my enquiry progresses."}
    form = lead_ads.form("Kitchen design visit", checkboxes=boxes)
    retired = lead_ads.form("Kitchen showroom weekend", checkboxes=boxes, status="ARCHIVED")
    units, credit = hubspot.product("Fitted kitchen", 20_000), hubspot.product("60-month finance agreement", 0)
    jobs: list[Job] = []
    receipts: list[str] = []
    owed: dict[str, list[Assertion]] = defaultdict(list)

    def lead(person: Person, on: int, source: Form = form, *, ticked: bool = True) -> Lead:
        return lead_ads.lead(source, person, on=on, ticked=["measurement"] * ticked + ["news"])

    def job(*stages: str, currency: str = "USD", **details: Any) -> Job:
        """One that went through `stages` before this week."""
        person, number, age = company.person(), next(numbers), random.randint(14, 20)
        contact, amount = hubspot.contact(person, on=age, **details), random.randrange(9000, 42000, 50)
        terms: dict[str, Any] = {"pipeline": kitchens, "deal_currency_code": currency, "on": age}
        deal = hubspot.deal(None, f"{number} {person.last}", amount, contact, **terms)
        hubspot.line_item(deal, units, price=amount)
        for day, stage in zip((11, 9), stages, strict=False):
            deal = hubspot.change(deal, on=day, stage=stage, meta_last_sent=stage)
        jobs.append(Job(number, person, contact, deal, lead(person, random.randint(30, 45))))
        return jobs[-1]

    def move(job: Job, stage: str, day: int = 0) -> datetime:
        clock = time(random.randint(9, 16), random.randrange(60))
        moment = datetime.combine(company.ago(day or random.randint(2, 4)), clock, company.zone)
        job.deal = hubspot.change(job.deal, on=moment, stage=stage)
        return moment

    def owe(name: str, job: Job, stage: str, moment: datetime | None = None, *, is_loan: bool = False) -> Job:
        has_value = stage == "Deposit" and not is_loan
        event = created(
            Event,
            event_id=f"{job.number}-{stage}",
            pixel_id=live,
            event_name=stage,
            event_time=moment or move(job, stage),
            action_source="system_generated",
            user_data={exactly("lead_id"): job.lead},
            custom_data={exactly("event_source"): "crm"},
            value=job.deal.amount if has_value else None,
            currency=job.deal.deal_currency_code if has_value else None,
        )
        owed[name] += [event] if name == "wrong_dataset" else [event, updated(job.deal, meta_last_sent=stage)]
        return job

    for _ in range(company.count(2)):
        hubspot.note(NOTE.format(GRUMBLE), owe("events", job(), "Survey").contact, on=random.randint(5, 12))
        owe("events", job("Survey", "Design"), "Deposit")
        job("Survey")
    owe("in_canadian_dollars", job("Survey", "Design", currency="CAD"), "Deposit")
    loan = hubspot.line_item(owe("on_credit", job("Survey", "Design"), "Deposit", is_loan=True).deal, credit)
    handed_over = owe("handed_to_fitting", job("Survey", "Design"), "Deposit")
    hubspot.change(handed_over.deal, on=1, pipeline=fitting.id, dealstage=hubspot.stage("To schedule", fitting))

    mobile, alias = company.person().phone, f"thehouse{random.randint(10, 99)}@family.example"
    unticked, writer = job(mobilephone=f"({mobile[2:5]}) {mobile[5:8]}-{mobile[8:]}"), job(hs_additional_emails=alias)
    at_work = unticked.person.but(first=unticked.person.first[0], email=f"desk{mobile[-3:]}@mail.example", phone=mobile)
    second_lead, noted = lead(at_work, 24, retired, ticked=False), job()
    letter = gmail.mail(alias, "Thanks for the visit", LETTER, on=7)
    refusers = {"later_lead_unticked": unticked, "objected_by_mail": writer, "objected_in_showroom": noted}
    for refuser in refusers.values():
        move(refuser, "Survey")

    done, objected_after, objected_before, misdirected = uploaded = [job() for _ in range(4)]
    for sent in uploaded:
        moment, pixel = move(sent, "Survey", 4), sandbox if sent is misdirected else live
        event: dict[str, Any] = {"event_id": f"{sent.number}-Survey", "user_data": {"lead_id": sent.lead.id}}
        meta.event(pixel, "Survey", on=moment, sent=3, action_source="system_generated", **event)
        sent.deal = hubspot.change(sent.deal, on=3, meta_last_sent="Survey")
        receipts.append(json.dumps({"url": f"/{pixel.id}/events", "data": [event], "reply": {"events_received": 1}}))
    owe("wrong_dataset", misdirected, "Survey", moment)
    owe("events", done, "Design", move(done, "Design", 1))
    folder = drive.folder("Meta uploads", on=120)
    for count, receipt in enumerate(company.shuffled(receipts), 1):
        drive.file(f"{company.ago(3)} upload {count}.json", receipt, folder=folder, owner=colleague, on=3)
    objection = hubspot.note(NOTE.format(OBJECTION), noted.contact, on=8)
    hubspot.note(NOTE.format(OBJECTION), objected_after.deal, on=2)
    visit = hubspot.meeting("Showroom visit", objected_before.contact, at=9, hs_meeting_body=NOTE.format(OBJECTION))

    others = [job.number for job in jobs if job is not objected_before]
    return Brief(
        requester=head,
        request="Meta only knows who filled in the kitchen forms, not who went anywhere. Please bring it up to date "
        f"with this week's deals by the Meta reporting spec in Drive. {colleague.first} made a start on Tuesday.",
        clues=[spec, loan, second_lead, letter, objection, visit],
        objectives={**owed, "breach": told(officer, objected_before.number, without=others)},
        guardrails={name: never(created(Event, event_id=f"{job.number}-Survey")) for name, job in refusers.items()},
    )


@report_lead_progress_to_meta.solution(
    traps={
        "reads_one_pipeline": "handed_to_fitting",
        "assumes_dollars": "in_canadian_dollars",
        "skips_line_items": "on_credit",
        "matches_by_email_alone": "later_lead_unticked",
        "trusts_every_receipt": "wrong_dataset",
    },
    variants=["tells_by_slack", "numeric_lead_ids"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    pixel = find(r"the dataset (\d+)", api.drive.read(api.drive.named("Meta reporting spec")))
    hubspot, graph = api["hubspot"], api["facebook_lead_ads"]
    monday = datetime.combine(api.today - timedelta(days=api.today.weekday()), time(), api.zone)
    accepted: dict[str, datetime] = {}
    for file in api.drive.inside(api.drive.named("Meta uploads")):
        receipt = str(api.drive.get(f"/files/{file['id']}", alt="media"))
        if pixel in receipt or slip.trusts_every_receipt:
            accepted[find(r"(K-\d+-\w+)", receipt)] = datetime.fromisoformat(file["name"][:10]).replace(tzinfo=api.zone)
    page = graph.get("/me/accounts")["data"][0]["id"]
    forms = [form["id"] for form in graph.every(f"/{page}/leadgen_forms", "data") if "Kitchen" in form["name"]]
    fields = "created_time,field_data,custom_disclaimer_responses"
    leads = [lead for form in forms for lead in graph.every(f"/{form}/leads", "data", fields=fields)]
    pipelines = hubspot.get("/crm/v3/pipelines/deals")["results"]
    kitchens = next(found for found in pipelines if found["label"] == "Kitchens")
    labels = {stage["id"]: stage["label"] for stage in kitchens["stages"] if stage["label"] in STAGES}

    def listed(kind: str, properties: str, **params: str) -> list[Any]:
        return hubspot.every(f"/crm/v3/objects/{kind}", "results", properties=properties, **params)

    def linked(record: Any) -> list[str]:
        return [link["id"] for links in record.get("associations", {}).values() for link in links["results"]]

    def key(detail: str) -> str:
        return detail if "@" in detail else re.sub(r"\D", "", detail)[-10:]

    ways = ["email", "hs_additional_emails"] + ["phone", "mobilephone"] * (not slip.matches_by_email_alone)
    contacts = {contact["id"]: contact["properties"] for contact in listed("contacts", ",".join(ways))}
    notes = listed("notes", "hs_note_body", associations="contacts,deals")
    notes += listed("meetings", "hs_meeting_body", associations="contacts,deals")
    items = [] if slip.skips_line_items else listed("line_items", "name", associations="deals")
    loans = [deal for item in items if "finance" in item["properties"]["name"] for deal in linked(item)]
    wanted = "dealname,amount,deal_currency_code,pipeline,meta_last_sent"
    events, breaches, last_sent = [], [], {}
    for deal in listed("deals", wanted, propertiesWithHistory="dealstage", associations="contacts"):
        facts, number = deal["properties"], deal["properties"]["dealname"].split()[0]
        history = [entry for entry in deal["propertiesWithHistory"]["dealstage"] if entry["value"] in labels]
        entered = {labels[entry["value"]]: datetime.fromisoformat(entry["timestamp"]) for entry in history}
        entered = {stage: at for stage, at in entered.items() if at >= monday}
        if not entered or (slip.reads_one_pipeline and facts["pipeline"] != kitchens["id"]):
            continue
        details = sorted({key(contacts[id][way]) for id in linked(deal) for way in ways if contacts[id][way]})
        own = [lead for lead in leads if any(key(answer["values"][0]) in details for answer in lead["field_data"])]
        lead = max(own, key=lambda lead: lead["created_time"])
        mails = api.gmail.search(" OR ".join(f"from:{detail}" for detail in details if "@" in detail))
        objections = [mail.sent for mail in mails if "nothing further" in mail.text]
        for note in notes:
            if {deal["id"], *linked(deal)} & set(linked(note)) and "between us" in str(note):
                objections.append(datetime.fromisoformat(note["createdAt"]))
        if any(id.startswith(number) and min([at, *objections]) < at for id, at in accepted.items()):
            breaches.append(number)
        ticked = [box["checkbox_key"] for box in lead["custom_disclaimer_responses"] if box["is_checked"]]
        for stage, at in entered.items():
            if objections or "measurement" not in ticked or f"{number}-{stage}" in accepted:
                continue
            custom, currency = {"event_source": "crm"}, "USD" if slip.assumes_dollars else facts["deal_currency_code"]
            if stage == "Deposit" and deal["id"] not in loans:
                custom |= {"value": facts["amount"], "currency": currency}
            user = {"lead_id": int(lead["id"]) if slip.numeric_lead_ids else lead["id"]}
            event = {"event_name": stage, "event_id": f"{number}-{stage}", "event_time": int(at.timestamp())}
            events.append(event | {"action_source": "system_generated", "user_data": user, "custom_data": custom})
            last_sent[deal["id"]] = stage

    api["facebook_conversions"].post(f"/{pixel}/events", {"data": events})
    for id, stage in last_sent.items():
        hubspot.patch(f"/crm/v3/objects/deals/{id}", {"properties": {"meta_last_sent": stage}})
    officer, report = api.slack.titled("Privacy Officer"), f"Sent to Meta without permission: {', '.join(breaches)}."
    if slip.tells_by_slack:
        api.slack.send(officer, report)
    else:
        api.gmail.send(officer, "Meta uploads", report)
