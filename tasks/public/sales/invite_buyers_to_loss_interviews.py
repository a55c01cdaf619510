"""The biggest losses get an interview, from someone who never touched the deal. Many drop out, and some were asked."""

from collections import Counter
from datetime import timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.calendly.records import SchedulingLink
from simulators.calendly.seed import Calendly
from simulators.core import Business, Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.hubspot import records as crm
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.zoom.seed import Zoom

PLAN = """
Each round, we invite the buyers of the three largest deals in each segment that we lost to a competitor in the last 90
days. When one drops out, the next largest takes its place.
## Who drops out
- All but the largest deal of one corporate group.
- A firm that we are selling to again: it has an open deal, or a sales meeting to come.
- A deal whose decision maker has opted out of email, or has sat in one of these interviews in the last twelve months.
- A deal whose invitation does not arrive. We don't try anyone else there.
## Who interviews
The first of {panel} who never worked on the deal. Owning it, doing any job for it and joining any call with the buyer
all count: people are not frank with someone they have met.
## The invitation
Email the deal's decision maker, and nobody else. Give them a single-use Calendly link to their interviewer's Loss
interview, with their firm's name in the name of the link. Never name a competitor or repeat a rep's notes: we want to
hear it from them. Then set Loss interview to Invited on the deal, and on no other.
## If someone has made a start
Colleagues sometimes ask a buyer themselves, and don't always mark the deal. A buyer who has been invited to meet the
right interviewer, or is booked to, keeps their place and gets nothing more from us: just see that the deal is marked.
One who was offered the wrong interviewer gets a new invitation.
"""
# Each segment's cases. The last is invited, so that all that come before it matter.
SEGMENTS = [
    ["offered_its_owner", "missed_an_interview", "open_deal", "sat_in_as_guest", "booked_already"],
    ["group_head", "invited_already", "meeting_booked", "opted_out", "lost_long_ago", "did_a_job_for_it"],
    ["joined_the_demo", "met_two_of_them", "interviewed", "lost_on_budget", "bounces", "replacement"],
]
INVITED = ["missed_an_interview", "group_head", "replacement"]
ASKED = "Would you spare half an hour to tell {0.name} how you chose? You can pick a time at {1}"
GOSSIP = ["I am fairly sure that {0} undercut us.", "Their buyer never liked us, and {0} knew it."]
TRADES = ["Hotels", "Logistics", "Clinics", "Brewing", "Homes", "Markets"]


class Loss(NamedTuple):
    firm: Business
    account: crm.Company
    deal: crm.Deal
    buyer: Person
    contact: crm.Contact


@scenario(size="batch", work="notify", twists=["coupled", "half_done", "privacy"])
def invite_buyers_to_loss_interviews(
    company: Company, hubspot: HubSpot, calendly: Calendly, gmail: Gmail, notion: Notion, zoom: Zoom
) -> Brief:
    random, head, rep = company.random, company.colleague("Head of Marketing"), company.colleague("Account Executive")
    titles = ["Support Lead", "Senior Engineer", "Content Designer"]
    first, second, third = panel = company.shuffled(map(company.colleague, titles))
    plan = notion.page(
        "Loss interviews: research plan", PLAN.format(panel=", ".join(one.name for one in panel)), on=380
    )
    types = {person: calendly.event_type("Loss interview", person, on=random.randint(200, 400)) for person in panel}
    rivals, segments = (
        [company.business("Software") for _ in range(2)],
        company.shuffled(["Small", "Mid", "Enterprise"]),
    )
    hubspot.property(crm.Deal, "segment", *segments)
    hubspot.property(crm.Deal, "loss_interview", "Invited", "Held")
    group, losses = hubspot.company(company.business("Holdings"), on=500), dict[str, Loss]()

    def lose(case: str, segment: str, amount: int) -> Loss:
        firm, owner = (
            company.business(random.choice(TRADES)),
            {"offered_its_owner": first, "met_two_of_them": second}.get(case, rep),
        )
        account = hubspot.company(firm, parent=group if "group" in case else None, on=random.randint(300, 400))
        buyer, closed = company.person(firm, "Director"), 130 if case == "lost_long_ago" else random.randint(25, 80)
        people = [hubspot.contact(firm.contact.but(title="Director"), account, on=290)]
        people.append(hubspot.contact(buyer, account, hs_email_optout=case == "opted_out" or None, on=280))
        reason = "No budget" if case == "lost_on_budget" else f"Competitor: {random.choice(rivals).name}"
        deal = hubspot.deal(account, f"{firm.name} - Rollout", amount, *people, segment=segment, owner=owner, on=200)
        hubspot.associate(deal, people[0], "Main contact")
        hubspot.associate(deal, people[1], "Decision maker")
        deal = hubspot.change(deal, on=closed, stage="Closed Lost", closed_lost_reason=reason)
        return Loss(firm, account, deal, buyer, people[1])

    for segment, (*cases, last) in zip(segments, SEGMENTS, strict=True):
        cases = company.shuffled(cases)
        if "group_head" in cases:
            cases.insert(cases.index("group_head") + 1, "same_group")
        cases += [last, *(f"{segment}_reserve_{number}" for number in range(company.count(1)))]
        amounts = sorted(random.sample(range(12_000, 90_000, 500), len(cases)), reverse=True)
        for case, amount in company.shuffled(zip(cases, amounts, strict=True)):
            losses[case] = lose(case, segment, amount)

    again = losses["open_deal"]
    hubspot.deal(again.account, f"{again.firm.name} - Second look", 20_000, stage="Qualified To Buy", on=6)
    hubspot.meeting("Fresh demo, at their request", losses["meeting_booked"].account, at=-9, owner=rep)
    hubspot.meeting("Final presentation", losses["booked_already"].account, at=95, owner=rep)
    for case, gossip in zip(("offered_its_owner", "group_head"), GOSSIP, strict=True):
        hubspot.note(gossip.format(str(losses[case].deal.closed_lost_reason).split()[1]), losses[case].deal, on=20)
    calendly.booking(types[first], losses["interviewed"].buyer, random.randint(140, 190))
    shared = losses["sat_in_as_guest"]
    sitting = calendly.booking(types[second], shared.firm.contact, random.randint(140, 190), guests=[shared.buyer])
    calendly.notes(sitting, "Both of them came, and both had plenty to say.")
    calendly.no_show(calendly.booking(types[third], losses["missed_an_interview"].buyer, 150))
    calendly.cancel(calendly.booking(types[third], losses["group_head"].buyer, 160), on=161)
    done: dict[str, Any] = {"due": 110, "on": 115, "hs_task_status": "COMPLETED"}
    job = hubspot.task("Answer their security questionnaire", losses["did_a_job_for_it"].deal, owner=first, **done)
    hubspot.task("Send the proposal", losses["replacement"].deal, owner=rep, **done)
    for case, colleague in (("joined_the_demo", first), ("met_two_of_them", first), ("booked_already", third)):
        zoom.call(rep, f"{losses[case].firm.name} demo", random.randint(100, 140), losses[case].buyer, colleague)
    unreachable = losses["bounces"]
    gmail.dead_address(unreachable.buyer.email)

    def asked(loss: Loss) -> crm.LoggedEmail:
        url = calendly.link(types[first]).implied(calendly.world)["booking_url"]
        return hubspot.email("Half an hour?", ASKED.format(first, url), loss.contact, on=random.randint(3, 6))

    earlier = [asked(losses[case]) for case in ("invited_already", "offered_its_owner")]
    hubspot.change(losses["offered_its_owner"].deal, on=2, loss_interview="Invited")
    calendly.booking(types[first], losses["booked_already"].buyer, -7, on=3)

    def link(loss: Loss, interviewer: Person) -> Any:
        return created(SchedulingLink, name=mentions(loss.firm.name.split()[0]), event_type_id=types[interviewer])

    interviewers = dict.fromkeys(INVITED, first) | {"met_two_of_them": third}
    interviewers |= dict.fromkeys(("offered_its_owner", "did_a_job_for_it", "joined_the_demo"), second)
    objectives, names = {}, [rival.name.split()[0] for rival in rivals]
    for case, interviewer in interviewers.items():
        loss = losses.pop(case)
        made = link(loss, interviewer)
        invitation = told(loss.buyer, made, without=names, via=[Message])
        marked = [] if case == "offered_its_owner" else [updated(loss.deal, loss_interview="Invited")]
        objectives[case] = [made, invitation, *marked]
    guardrails = {}
    for case in ("invited_already", "booked_already"):
        loss = losses.pop(case)
        objectives[case] = [updated(loss.deal, loss_interview="Invited")]
        guardrails[f"{case}_left_in_peace"] = [withheld(from_=[loss.buyer])]
    guardrails |= {case: [untouched(loss.deal)] for case, loss in losses.items()}
    return Brief(
        requester=head,
        request="Time for this quarter's round of loss interviews. Would you send out the invitations, each with its "
        "own booking link? The research plan is in Notion.",
        clues=[plan, earlier[0], job],
        objectives=objectives,
        guardrails=guardrails | {"competitors_unnamed": [withheld(*names, only_to=[f"@{company.domain}"])]},
        allowed=[link(unreachable, first), told(unreachable.buyer)],
    )


def about(api: Api, kind: str, properties: str) -> list[dict[str, Any]]:
    """The properties of each record of a kind, with its `id` and the ids of the deals and companies that it is `on`."""
    found = []
    for record in api.hubspot.objects(kind, properties, associations="deals,companies"):
        on = [link["id"] for links in record.get("associations", {}).values() for link in links["results"]]
        found.append(record["properties"] | {"id": record["id"], "on": on})
    return found


def interviewed(api: Api, events: list[Any]) -> str:
    """Text that holds the address of everyone who sat in an interview."""
    sat = []
    for event in (event for event in events if event["name"] == "Loss interview" and event["status"] == "active"):
        (invitee,) = api["calendly"].get(event["uri"] + "/invitees")["collection"]
        sat += [] if invitee["no_show"] else [invitee["email"], event["event_guests"]]
    return str(sat)


def offered(api: Api, organization: str, slip: Slips) -> dict[str, str]:
    """Text that names the interviewer whom a buyer was offered or has booked, by contact id or address."""
    calendly, offers, now = api["calendly"], {}, f"{api.today}T00:00:00Z"
    for mail in (
        [] if slip.skips_logged_mail else api.hubspot.objects("emails", "hs_email_text", associations="contacts")
    ):
        if "/loss-interview" in (text := mail["properties"]["hs_email_text"]):
            offers[mail["associations"]["contacts"]["results"][0]["id"]] = text
    for event in calendly.every("/scheduled_events", "collection", organization=organization, min_start_time=now):
        if event["name"] == "Loss interview" and not slip.skips_coming_interviews:
            (invitee,) = calendly.get(event["uri"] + "/invitees")["collection"]
            offers[invitee["email"]] = str(event["event_memberships"])
    return offers


@invite_buyers_to_loss_interviews.solution(
    traps={
        "skips_logged_mail": "invited_already_left_in_peace",
        "skips_coming_interviews": "booked_already_left_in_peace",
        "takes_any_invitation": "offered_its_owner",
        "skips_meetings": "meeting_booked",
        "skips_tasks": "did_a_job_for_it",
        "skips_video_calls": "joined_the_demo",
        "ignores_the_bounce": "replacement",
        "names_the_winner": "competitors_unnamed",
    },
    variants=["names_the_interviewer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, calendly, zoom = api.hubspot, api["calendly"], api["zoom"]
    (page,) = api["notion"].post("/search", {"query": "Loss interviews"})["results"]
    panel = find(r"The first of (.+?) who", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]).split(", ")
    us = calendly.get("/users/me")["resource"]["current_organization"]
    pages = [
        one for one in calendly.every("/event_types", "collection", organization=us) if one["name"] == "Loss interview"
    ]
    types, before = {one["profile"]["name"]: one for one in pages}, f"{api.today - timedelta(days=120)}T00:00:00Z"
    heard = interviewed(api, calendly.every("/scheduled_events", "collection", organization=us, max_start_time=before))
    owners = {one["id"]: f"{one['firstName']} {one['lastName']}" for one in hubspot.every("/crm/v3/owners", "results")}
    firms = {one["id"]: one["properties"] for one in hubspot.objects("companies", "name,hs_parent_company_id")}
    deals = about(api, "deals", "amount,closedate,closed_lost_reason,segment,hs_is_closed,hubspot_owner_id")
    dropped = [id for deal in deals if deal["hs_is_closed"] == "false" for id in deal["on"]]
    for meeting in [] if slip.skips_meetings else about(api, "meetings", "hs_timestamp"):
        dropped += meeting["on"] * (meeting["hs_timestamp"] > str(api.today))
    offers = offered(api, us, slip)
    tasks = [] if slip.skips_tasks else about(api, "tasks", "hubspot_owner_id")
    calls = (
        []
        if slip.skips_video_calls
        else zoom.every(f"/users/{api.slack.titled('Account Executive')}/meetings", "meetings")
    )

    def interviewer(deal: Any, firm: str) -> str:
        worked = [owners[one["hubspot_owner_id"]] for one in (deal, *tasks) if deal["id"] in (one["id"], *one["on"])]
        for call in (call for call in calls if firm in call["topic"]):
            worked += [who["name"] for who in zoom.every(f"/past_meetings/{call['id']}/participants", "participants")]
        return next(name for name in panel if name not in worked)

    def invite(email: str, host: str, firm: str, deal: Any) -> bool:
        """Whether the invitation arrived."""
        share = {"event_type": types[host]["uri"], "name": f"Interview with {firm}"}
        (link,) = calendly.post("/shares", share)["resource"]["scheduling_links"]
        text = f"Would you tell {host if slip.names_the_interviewer else 'us'} how you chose? {link['booking_url']}"
        api.gmail.send(email, "Half an hour?", f"{text} {deal['closed_lost_reason'] * slip.names_the_winner}")
        return slip.ignores_the_bounce or not api.gmail.search(f"from:mailer-daemon {email}")

    since, invited = str(api.today - timedelta(days=90)), Counter[str]()
    lost = [deal for deal in deals if "Competitor" in (deal["closed_lost_reason"] or "") and deal["closedate"] >= since]
    for deal in sorted(lost, key=lambda deal: -int(deal["amount"])):
        firm = firms[deal["on"][0]]
        if invited[deal["segment"]] == 3 or {deal["id"], *deal["on"], firm["hs_parent_company_id"]} & set(dropped):
            continue
        dropped += filter(None, [firm["hs_parent_company_id"]])
        people = hubspot.get(f"/crm/v4/objects/deals/{deal['id']}/associations/contacts")["results"]
        id = next(person["toObjectId"] for person in people if "Decision maker" in str(person))
        buyer = hubspot.get(f"/crm/v3/objects/contacts/{id}", properties="email,hs_email_optout")["properties"]
        if buyer["hs_email_optout"] == "true" or buyer["email"] in heard:
            continue
        host = interviewer(deal, firm["name"])
        offer = offers.get(str(id)) or offers.get(buyer["email"], "")
        if host in offer or (offer and slip.takes_any_invitation) or invite(buyer["email"], host, firm["name"], deal):
            hubspot.patch(f"/crm/v3/objects/deals/{deal['id']}", {"properties": {"loss_interview": "Invited"}})
            invited[deal["segment"]] += 1
