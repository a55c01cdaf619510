"""Minutes watched are pieced together from Zoom's stays. Whether a viewer is then called rests on more than minutes."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.salesforce.records import Account, CampaignMember, Contact, Lead, Task
from simulators.salesforce.seed import Salesforce
from simulators.zoom.seed import Zoom

PLAYBOOK = """
# Crediting the campaign
Set Minutes Watched and the status of every member, except anyone on the panel of either sitting, who is left as they
are and gets no task. Count the time for which a person was connected from the advertised start onwards. Rejoins add up,
but two devices at once count once. Sittings do not add up: take the better one. People join by whatever means they
have, so go by any address or number that we have on file for them. The status is Attended, or No Show at 0 minutes.

# Follow-up
Give each member who watched {enough} minutes or more one open Salesforce task, on their contact or lead, due a week
from the day you make it. What people told us at any point of the event outranks their minutes: whoever asked to hear
from us gets a task, and whoever asked not to gets none.

The task goes to the owner of an open opportunity in which the person has a part, or else to the owner of their record.
Make none if that rep already has a meeting coming up with them, however it was booked.
"""
TOPIC = "Sales tax changes"
CALL_ME = ["I have to drop off soon. Could somebody ring me about pricing?", "Please ring me about a quote."]
LEAVE_ME = "I am only here for the training credit, so no sales follow-up, please."
QUESTIONS = ["Will the slides be shared?", "Does this apply to freight charges?", "When do the new rates start?"]
DEALS = {"own_deal": "Needs Analysis", "advises_on_a_deal": "Prospecting", "lost_deal": "Closed Lost"}
BREAK, RESUMED, END = 12, 14, 60
Stay = tuple[int, int]


@scenario(size="batch", work="calculate", twists=["paging", "identity"], today=lambda d: d.weekday() == 3)
def credit_webinar_viewers_for_follow_up(
    company: Company, salesforce: Salesforce, zoom: Zoom, confluence: Confluence, calendar: GoogleCalendar
) -> Brief:
    random, host, enough = company.random, company.colleague("Campaign Manager"), company.random.choice([25, 30, 35])
    reps = [company.hire("Account Executive", "Sales") for _ in range(4)]
    playbook = confluence.page("After a webinar", PLAYBOOK.format(enough=enough), space="Marketing", by=host, on=150)
    salesforce.field(CampaignMember, "Minutes_Watched__c", type="int")
    salesforce.field(Contact, "Other_Email__c", type="email")
    campaign = salesforce.campaign(f"{TOPIC} webinar", type="Webinar", on=30)
    starts = calendar.at(-3, 10), calendar.at(-2, 14)
    webinars = [zoom.webinar(host, TOPIC, start) for start in starts]
    # The first sitting dropped and was started again, so Zoom holds it as two instances.
    spans = [(0, -10, BREAK), (0, RESUMED, END), (1, -10, END)]
    held = [zoom.held(webinars[n], at=starts[n] + timedelta(minutes=a), minutes=b - a) for n, a, b in spans]
    accounts = dict[Person, Account]()
    watched, records, members = defaultdict[Person, list[int]](lambda: [0]), dict[Person, Contact | Lead](), {}

    def attend(who: Person | str, sitting: int, *stays: Stay) -> int:
        minutes = set[int]()
        for (n, opened, closed), instance in zip(spans, held, strict=True):
            for joins, leaves in ((max(a, opened), min(b, closed)) for a, b in stays):
                if n == sitting and joins < leaves:
                    zoom.attendance(instance, who, joins - opened, leaves - opened)
                    minutes.update(range(max(joins, 0), leaves))
        return len(minutes)

    def viewer(*stays: Stay, sitting: int = 1, as_: str = "", says: str | None = None, **fields: Any) -> Person:
        firm = company.business(random.choice(["Accounting", "Supply", "Retail", "Imports"]))
        person, owner = firm.contact, random.choice(reps[1:])
        if fields.pop("is_lead", False):
            records[person] = salesforce.lead(person, firm, owner=owner, on=25)
        else:
            account = accounts[person] = salesforce.account(firm, owner=owner, on=300)
            fields.setdefault("mobile_phone", company.person().phone)
            records[person] = salesforce.contact(person, account, on=200, **fields)
        marked = random.choice(["Registered", "Registered", "Attended"])
        members[person] = salesforce.member(campaign, records[person], marked, on=6)
        zoom.registrant(webinars[sitting], person, org=firm.name, comments=says)
        device = person.but(first="iPad", last="", email=as_) if "@" in as_ else as_
        watched[person].append(attend(device or person, sitting, *stays))
        return person

    def long() -> Stay:
        return random.randint(-6, 4), random.randint(enough + 10, END)

    def short() -> Stay:
        return random.randint(0, 4), random.randint(7, 11)

    private, mobile = next(company.numbers("hiker")) + "@mail.example", company.person().phone
    practice = company.business("Partners")
    old = f"accounts@{practice.domain}"
    cases = {
        "restarted_sitting": viewer((-3, enough + random.randint(3, 9)), sitting=0),
        "early_arrival": viewer((-9, enough - random.randint(1, 5))),
        "rejoined": viewer((0, enough - 10), (enough - 5, enough + 5)),
        "two_devices": viewer((2, enough - 4), (5, enough - 2)),
        "both_sittings": viewer((0, enough - 6)),
        "other_address": viewer(long(), as_=private, Other_Email__c=private),
        "address_on_converted_lead": viewer(long(), as_=old),
        "dialled_in": viewer(long(), as_=mobile.lstrip("+"), mobile_phone=mobile),
        "asked_at_sign_up": viewer(short(), says=CALL_ME[1]),
        "asked_in_the_session": viewer(short(), sitting=0),
        "wants_no_call": viewer(long()),
        "own_deal": viewer(long(), sitting=0),
        "advises_on_a_deal": viewer(long()),
        "lost_deal": viewer(long()),
        "meeting_in_salesforce": viewer(long(), sitting=0),
        "meeting_in_the_calendar": viewer(long()),
        "met_last_week": viewer(long()),
    }
    for _ in range(company.count(7)):
        stays = random.choice([[long()], [short()], [], []])
        viewer(*stays, sitting=random.randrange(2), is_lead=True)
    zoom.registrant(webinars[0], twice := cases["both_sittings"])
    watched[twice].append(attend(twice, 0, (20, 35)))
    zoom.panelist(webinars[1], speaker := viewer((-10, END)))
    attend(company.person().phone.lstrip("+"), 1, long())
    contacts = {case: record for case, person in cases.items() if isinstance(record := records[person], Contact)}
    enquiry = salesforce.lead(cases["address_on_converted_lead"].but(email=old), practice, on=220)
    salesforce.convert(enquiry, contacts["address_on_converted_lead"], on=200)

    wishes = [zoom.question(held[0], cases["asked_in_the_session"], CALL_ME[0])]
    wishes += [zoom.question(held[2], cases["wants_no_call"], LEAVE_ME)]
    for case, instance, text in zip(("own_deal", "rejoined", "two_devices"), (1, 2, 2), QUESTIONS, strict=True):
        zoom.question(held[instance], cases[case], text, "Answered live.")
    client = salesforce.account(company.business("Holdings"), owner=reps[0], on=300)
    for case, stage in DEALS.items():
        account = client if case == "advises_on_a_deal" else accounts[cases[case]]
        deal = salesforce.opportunity(account, f"{account.name} - Filing", 9000, stage=stage, owner=reps[0], on=40)
        salesforce.contact_role(deal, contacts[case], "Influencer")
    by_id = {salesforce.user(rep).id: rep for rep in reps}
    salesforce.event(
        "Demo", contacts["meeting_in_salesforce"], at=-5, owner=by_id[contacts["meeting_in_salesforce"].owner_id]
    )
    for case, day in (("meeting_in_the_calendar", 5), ("met_last_week", -8)):
        calendar.event(by_id[contacts[case].owner_id], "Demo", calendar.at(day, 11), guests=[cases[case]])

    objectives, guardrails = defaultdict[str, list[Any]](list), {"panellist": [untouched(members.pop(speaker))]}
    guardrails["panellist"].append(never(created(Task, who_id=records[speaker])))
    labels = {person: case for case, person in cases.items()}
    for person, member in members.items():
        case, minutes, record = labels.get(person, "others"), max(watched[person]), records[person]
        objectives[case].append(
            updated(member, status="Attended" if minutes else "No Show", Minutes_Watched__c=minutes)
        )
        if case.startswith(("meeting_in", "wants_no")):
            guardrails[f"{case}_task"] = [never(created(Task, who_id=record))]
        elif minutes >= enough or case.startswith("asked"):
            owner = salesforce.user(reps[0]).id if case in ("own_deal", "advises_on_a_deal") else record.owner_id
            objectives[case].append(
                created(Task, who_id=record, owner_id=owner, activity_date=company.ago(-7), is_closed=False)
            )
    return Brief(
        requester=host,
        request=f'I ran the "{TOPIC}" webinar twice on Zoom this week. Could you bring its Salesforce campaign up to '
        "date and queue the follow-ups? Someone started marking people from the sign-up list, so don't trust the "
        'statuses. "After a webinar" in Confluence says how we do it.',
        clues=[playbook, *wishes],
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=[updated(campaign, status="Completed")],
    )


@credit_webinar_viewers_for_follow_up.solution(
    traps={
        "latest_instance_only": "restarted_sitting",
        "skips_converted_leads": "address_on_converted_lead",
        "ignores_callers": "dialled_in",
        "skips_the_questions": "asked_in_the_session",
        "skips_the_calendars": "meeting_in_the_calendar_task",
        "skips_the_panel": "panellist",
    },
    variants=["links_the_campaign", "completes_the_campaign"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, sf, topic = api["zoom"], api.salesforce, find(r'ran the "(.+?)"', request)
    enough = int(find(r"watched (\d+) minutes", api.confluence.read("After a webinar")))
    (campaign,) = sf.select(f"Id FROM Campaign WHERE Name LIKE '{topic}%'")
    leads = sf.select("Id, Email, OwnerId, ConvertedContactId FROM Lead")
    contacts = sf.select("Id, Email, OwnerId, Other_Email__c, MobilePhone FROM Contact")
    known = {
        row["Email"]: (None if slip.skips_converted_leads else row["ConvertedContactId"]) or row["Id"] for row in leads
    }
    for row in contacts:
        known |= {
            row[field].lstrip("+"): row["Id"] for field in ("Email", "Other_Email__c", "MobilePhone") if row[field]
        }

    best, said, panel = defaultdict[str | None, int](int), defaultdict[str | None, str](str), []
    webinars = zoom.every("/users/{}/webinars".format(find(r"([\w.-]+@[\w.-]+\w)", request)), "webinars")
    for webinar in (one for one in webinars if one["topic"] == topic):
        id, start, minutes = (
            webinar["id"],
            datetime.fromisoformat(webinar["start_time"]),
            defaultdict[Any, set[int]](set),
        )
        panel += [known.get(one["email"]) for one in zoom.get(f"/webinars/{id}/panelists")["panelists"]]
        for registrant in zoom.every(f"/webinars/{id}/registrants", "registrants"):
            said[known[registrant["email"]]] += registrant.get("comments") or ""
        instances = [one["uuid"] for one in zoom.get(f"/past_webinars/{id}/instances")["webinars"]]
        for uuid in [id] if slip.latest_instance_only else instances:
            for stay in zoom.every(f"/past_webinars/{uuid}/participants", "participants"):
                joins, leaves = (
                    (datetime.fromisoformat(stay[end]) - start) // timedelta(minutes=1)
                    for end in ("join_time", "leave_time")
                )
                who = known.get(stay["user_email"] or ("" if slip.ignores_callers else stay["name"]))
                minutes[who] |= {*range(max(joins, 0), leaves)}
            for asker in [] if slip.skips_the_questions else zoom.get(f"/past_webinars/{uuid}/qa")["questions"]:
                said[known[asker["email"]]] += str(asker["question_details"])
        for who, seen in minutes.items():
            best[who] = max(best[who], len(seen))

    now, people = datetime.combine(api.today, time(), api.zone), {row["Id"]: row for row in leads + contacts}
    roles = sf.select("ContactId, Opportunity.OwnerId FROM OpportunityContactRole WHERE Opportunity.IsClosed = false")
    deal_owners = {role["ContactId"]: role["Opportunity"]["OwnerId"] for role in roles}
    booked = [
        (row["OwnerId"], row["WhoId"]) for row in sf.select("OwnerId, WhoId FROM Event WHERE ActivityDate >= TODAY")
    ]
    for rep in [] if slip.skips_the_calendars else sf.select("Id, Email FROM User WHERE Title = 'Account Executive'"):
        for event in api.calendar.events(rep["Email"], timeMin=now.isoformat()):
            booked += [(rep["Id"], known.get(guest["email"])) for guest in event.get("attendees", ())]
    for member in sf.select(f"Id, ContactId, LeadId FROM CampaignMember WHERE CampaignId = '{campaign['Id']}'"):
        who = member["ContactId"] or member["LeadId"]
        if who in panel and not slip.skips_the_panel:
            continue
        credit = {"Status": "Attended" if best[who] else "No Show", "Minutes_Watched__c": best[who]}
        sf.patch(f"/sobjects/CampaignMember/{member['Id']}", credit)
        owner, is_wanted = deal_owners.get(who, people[who]["OwnerId"]), best[who] >= enough or "ring me" in said[who]
        if is_wanted and "no sales" not in said[who] and (owner, who) not in booked:
            task = {"Subject": "Webinar follow-up", "WhoId": who, "OwnerId": owner}
            task |= {"WhatId": campaign["Id"]} if slip.links_the_campaign and member["ContactId"] else {}
            sf.post("/sobjects/Task", task | {"ActivityDate": str(api.today + timedelta(weeks=1))})
    if slip.completes_the_campaign:
        sf.patch(f"/sobjects/Campaign/{campaign['Id']}", {"Status": "Completed"})
