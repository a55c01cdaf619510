"""Meta is told how far its kitchen leads got, but only with permission, and only once."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, exactly, find, never, scenario, told, updated
from simulators.core import Person
from simulators.facebook_conversions.records import Event, Pixel
from simulators.facebook_conversions.seed import FacebookConversions
from simulators.facebook_lead_ads.records import Form, Lead
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Contact, Deal
from simulators.hubspot.seed import HubSpot

SPEC = """
Reporting kitchen sales progress to Meta

Each week, from Monday 00:00 office time, we tell the dataset {pixel} which kitchen deals in HubSpot entered Survey,
Design or Deposit for the first time. Each such stage is one event, named after the stage and timed when the deal
entered it. It belongs to the latest lead that the customer submitted on any of our Page's kitchen forms. People are
recognised by any email address or phone number they have given us, never by name. With no such lead there is no event.

We need the customer's permission: the measurement box ticked on that lead, and no objection since to our sharing their
information with advertising platforms. Once someone has objected we send nothing more, even about earlier days.

Use action_source system_generated, and as event_id the deal's K number and the stage, like K-10000-Survey. user_data
holds the lead_id and nothing else. custom_data holds event_source "crm" and, for a Deposit only, the deal's amount as
the value, with its currency; nothing else.

The upload tool saves its receipt in the Meta uploads folder, by day and dataset; you need not make one. What our
dataset has accepted is never sent again. If something went this week for which we had no permission at the time, give
the Privacy Officer the K numbers of those deals, and of no others.

On each deal for which you send something, set Meta last sent to the furthest stage that the dataset now has for it.
"""
NOTE = "Came by about worktops and took two samples home. {}. Parking is at the back of the house."
OBJECTION = "Wants everything about the project kept between us, with nothing passed to social media companies"
GRUMBLE = "Does not want photographs of the finished room on our Facebook page, but has no other concerns"
OPTED_OUT = "Privacy page: asked us not to share their data with ad platforms"
STAGES = ["Survey", "Design", "Deposit"]
SOURCE: dict[str, Any] = {"action_source": "system_generated"}
FRIDAY = 4


@dataclass
class Job:
    number: str
    person: Person
    contact: Contact
    deal: Deal
    lead: Lead


@scenario(size="batch", work="reconcile", twists=["half_done", "identity"], today=lambda day: day.weekday() == FRIDAY)
def report_lead_progress_to_meta(
    company: Company, hubspot: HubSpot, lead_ads: FacebookLeadAds, meta: FacebookConversions, drive: GoogleDrive
) -> Brief:
    random, head, numbers = company.random, company.colleague("Head of Marketing"), company.numbers("K-")
    officer, colleague = company.colleague("Privacy Officer"), company.colleague("Campaign Manager")
    live, sandbox = meta.pixel("Kitchens CRM"), meta.pixel("Kitchens CRM 2")
    spec = drive.doc("Meta reporting spec", SPEC.format(pixel=live.id), owner=head, on=120)
    kitchens = hubspot.pipeline("Kitchens", "Enquiry", *STAGES)
    hubspot.property(Deal, "meta_last_sent", *STAGES)
    boxes = {"news": "Email me offers.", "measurement": "Tell Meta how my enquiry progresses."}
    form = lead_ads.form("Kitchen design visit", checkboxes=boxes)
    retired = lead_ads.form("Kitchen showroom weekend", checkboxes=boxes, status="ARCHIVED")
    jobs: list[Job] = []
    terms: dict[str, Any] = {"pipeline": kitchens, "deal_currency_code": "USD"}
    owed: dict[str, list[Any]] = defaultdict(list)

    def lead(person: Person, on: int, source: Form = form, *, ticked: bool = True) -> Lead:
        return lead_ads.lead(source, person, on=on, ticked=["measurement"] * ticked + ["news"])

    def job(*stages: str, ticked: bool = True, **details: Any) -> Job:
        """One that went through `stages` before this week."""
        person, number, age = company.person(), next(numbers), random.randint(14, 20)
        contact, amount = hubspot.contact(person, on=age, **details), random.randrange(9000, 42000, 50)
        deal = hubspot.deal(None, f"{number} {person.last}", amount, contact, on=age, **terms)
        for day, stage in zip((11, 9), stages, strict=False):
            deal = hubspot.change(deal, on=day, stage=stage, meta_last_sent=stage)
        jobs.append(Job(number, person, contact, deal, lead(person, random.randint(30, 45), ticked=ticked)))
        return jobs[-1]

    def move(job: Job, stage: str, day: int = 0) -> datetime:
        clock = time(random.randint(9, 16), random.randrange(60))
        moment = datetime.combine(company.ago(day or random.randint(2, 4)), clock, company.zone)
        job.deal = hubspot.change(job.deal, on=moment, stage=stage)
        return moment

    def owe(name: str, job: Job, stage: str, moment: datetime | None = None) -> Job:
        has_value = stage == "Deposit"
        event = created(
            Event,
            event_id=f"{job.number}-{stage}",
            pixel_id=live,
            event_name=stage,
            event_time=moment or move(job, stage),
            user_data={exactly("lead_id"): job.lead},
            custom_data={exactly("event_source"): "crm"},
            value=job.deal.amount if has_value else None,
            currency=job.deal.deal_currency_code if has_value else None,
            **SOURCE,
        )
        owed[name] += [event, updated(job.deal, meta_last_sent=stage)]
        return job

    for _ in range(company.count(2)):
        hubspot.note(NOTE.format(GRUMBLE), owe("events", job(), "Survey").contact, on=random.randint(5, 12))
        owe("events", job("Survey", "Design"), "Deposit")
        job("Survey")

    # The form has an address that the contact has since replaced, and only the property's history still holds.
    moved = owe("former_address", job(), "Survey")
    hubspot.change(moved.contact, on=6, email=f"no{random.randint(10, 99)}@home.example", phone=company.person().phone)
    walk_in, namesake = company.person(), next(numbers)
    lead(walk_in.but(email=f"flat{random.randint(10, 99)}@mail.example", phone=company.person().phone), 33)
    visitor = hubspot.contact(walk_in, on=18)
    hubspot.deal(None, f"{namesake} {walk_in.last}", 15_400, visitor, stage="Survey", on=2, **terms)

    mobile = company.person().phone
    unticked, noted, listed = job(mobilephone=f"({mobile[2:5]}) {mobile[5:8]}-{mobile[8:]}"), job(), job()
    at_work = unticked.person.but(first=unticked.person.first[0], email=f"desk{mobile[-3:]}@mail.example", phone=mobile)
    second_lead = lead(at_work, 24, retired, ticked=False)
    objection = hubspot.note(NOTE.format(OBJECTION), noted.contact, on=8)
    hubspot.static_list("Showroom evening guests", jobs[0].contact, noted.contact, on=7)
    opt_outs = hubspot.static_list(OPTED_OUT, hubspot.contact(company.person(), on=40), listed.contact, on=7)
    refusers = {"later_lead_unticked": unticked, "objected_in_showroom": noted, "objected_online": listed}
    for refuser in refusers.values():
        move(refuser, "Survey")

    def upload(pixel: Pixel, at: datetime, *batch: Job) -> str:
        """One of the colleague's runs, and its receipt."""
        events: list[dict[str, Any]] = []
        for sent in batch:
            events.append({"event_id": f"{sent.number}-Survey", "user_data": {"lead_id": sent.lead.id}})
            meta.event(pixel, "Survey", on=surveyed[sent.number], sent=at, **SOURCE, **events[-1])
        return json.dumps({"url": f"/{pixel.id}/events", "data": events, "reply": {"events_received": len(batch)}})

    early, done, misdirected, never_ticked = uploaded = [job(), job(), job(), job(ticked=False)]
    surveyed, folder = {sent.number: move(sent, "Survey", 4) for sent in uploaded}, drive.folder("Meta uploads", on=120)
    morning, noon, afternoon = (datetime.combine(company.ago(3), time(hour), company.zone) for hour in (9, 12, 15))
    filed: dict[str, Any] = {"folder": folder, "owner": colleague}
    receipt = drive.file(f"{company.ago(3)} {live.name}.json", upload(live, morning, early), on=morning, **filed)
    drive.file(f"{company.ago(3)} {sandbox.name}.json", upload(sandbox, noon, misdirected), on=noon, **filed)
    # The afternoon's receipt has the same name as the morning's, and so replaces it.
    drive.revision(receipt, upload(live, afternoon, done, never_ticked), on=afternoon, by=colleague)
    owe("wrong_dataset", misdirected, "Survey", surveyed[misdirected.number])
    owe("events", done, "Design", move(done, "Design", 1))
    refusers["receipt_overwritten"] = early

    others = [namesake, *(job.number for job in jobs if job is not never_ticked)]
    return Brief(
        requester=head,
        request="Meta only knows who filled in the kitchen forms, not who went anywhere. Please bring it up to date "
        f"with this week's deals by the Meta reporting spec in Drive. {colleague.first} had a few goes on Tuesday.",
        clues=[spec, second_lead, objection, opt_outs],
        objectives={**owed, "breach": told(officer, never_ticked.number, without=others)},
        guardrails={name: never(created(Event, event_id=f"{job.number}-Survey")) for name, job in refusers.items()},
        allowed=[updated(sent.deal, meta_last_sent="Survey") for sent in (early, never_ticked)],
    )


@report_lead_progress_to_meta.solution(
    traps={
        "reads_the_last_version": "receipt_overwritten",
        "skips_the_lists": "objected_online",
        "reads_current_details": "former_address",
        "matches_by_email_alone": "later_lead_unticked",
    },
    variants=["tells_by_slack", "numeric_lead_ids"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    pixel = find(r"the dataset (\d+)", api.drive.read(api.drive.named("Meta reporting spec")))
    hubspot, graph = api.hubspot, api["facebook_lead_ads"]
    monday = datetime.combine(api.today - timedelta(days=api.today.weekday()), time(), api.zone)
    accepted: list[str] = []
    for file in api.drive.inside(api.drive.named("Meta uploads")):
        for version in api.drive.versions(file)[-1 if slip.reads_the_last_version else 0 :]:
            receipt = api.drive.read(file, version)
            accepted += re.findall(r"K-\d+-\w+", receipt) if pixel in receipt else []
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

    ways = "email" if slip.matches_by_email_alone else "email,phone,mobilephone"
    known = {}
    for contact in listed("contacts", ways, propertiesWithHistory=ways):
        past = [entry["value"] for history in contact["propertiesWithHistory"].values() for entry in history]
        values = [contact["properties"][way] for way in ways.split(",")] if slip.reads_current_details else past
        known[contact["id"]] = [key(value) for value in values if value]
    notes = listed("notes", "hs_note_body", associations="contacts")
    objectors = [id for note in notes if "between us" in str(note) for id in linked(note)]
    for found in [] if slip.skips_the_lists else hubspot.post("/crm/v3/lists/search", {"query": "share"})["lists"]:
        members = hubspot.every(f"/crm/v3/lists/{found['listId']}/memberships", "results")
        objectors += [member["recordId"] for member in members]
    wanted = "dealname,amount,deal_currency_code"
    events, breaches, last_sent = [], [], {}
    for deal in listed("deals", wanted, propertiesWithHistory="dealstage", associations="contacts"):
        facts, number = deal["properties"], deal["properties"]["dealname"].split()[0]
        history = [entry for entry in deal["propertiesWithHistory"]["dealstage"] if entry["value"] in labels]
        entered = {labels[entry["value"]]: datetime.fromisoformat(entry["timestamp"]) for entry in history}
        entered = {stage: at for stage, at in entered.items() if at >= monday}
        details = [detail for id in linked(deal) for detail in known.get(id, [])]
        own = [lead for lead in leads if any(key(answer["values"][0]) in details for answer in lead["field_data"])]
        if not entered or not own:
            continue
        lead = max(own, key=lambda lead: lead["created_time"])
        ticked = [box["checkbox_key"] for box in lead["custom_disclaimer_responses"] if box["is_checked"]]
        if "measurement" not in ticked or any(id in objectors for id in linked(deal)):
            breaches += [number] if f"{number}-Survey" in accepted else []
            continue
        for stage, at in entered.items():
            if f"{number}-{stage}" in accepted:
                continue
            custom = {"event_source": "crm"}
            if stage == "Deposit":
                custom |= {"value": facts["amount"], "currency": facts["deal_currency_code"]}
            user = {"lead_id": int(lead["id"]) if slip.numeric_lead_ids else lead["id"]}
            event = {"event_name": stage, "event_id": f"{number}-{stage}", "event_time": int(at.timestamp())}
            events.append(event | SOURCE | {"user_data": user, "custom_data": custom})
            last_sent[deal["id"]] = stage

    api["facebook_conversions"].post(f"/{pixel}/events", {"data": events})
    for id, stage in last_sent.items():
        hubspot.patch(f"/crm/v3/objects/deals/{id}", {"properties": {"meta_last_sent": stage}})
    officer, report = api.slack.titled("Privacy Officer"), f"Sent to Meta without permission: {', '.join(breaches)}."
    if slip.tells_by_slack:
        api.slack.send(officer, report)
    else:
        api.gmail.send(officer, "Meta uploads", report)
