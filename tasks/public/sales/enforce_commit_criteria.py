"""Reps tick their own forecast boxes. Contracts that never arrived and meetings that never happened say otherwise."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.calendly.seed import Calendly
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Opportunity, OpportunityTeamMember
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

HANDBOOK = """
Forecast categories

An open deal that is due to close this calendar quarter faces three tests, each with a box on the opportunity. Reps
tick what they hope for, so check each for yourself and leave the box true to the facts.

Paper Out: our contract has reached the customer, and is waiting for their signature.
Met Buyer: the owner or someone on the deal's team has met its Economic Buyer in the last {days} days. Phone calls do
not count. Take a meeting that the buyer accepted or booked as held, unless we have a record that it was not.
Timing Holds: nobody at the customer has told us that they cannot sign until after the quarter.

All three make it Commit, two Best Case, and fewer Pipeline. Deals move up as well as down. Change nothing else.

The Regional VP to whom a deal's owner reports may override it, by saying so in #forecast. For fourteen days, unless
they take it back, leave that deal wholly alone, boxes included.
"""
BOXES = ["Paper_Out__c", "Met_Buyer__c", "Timing_Holds__c"]
CATEGORIES = ["Pipeline", "Pipeline", "Best Case", "Commit"]
QUESTION = "Anything we should know beforehand?"
DELAY = "Our board has to approve this, and does not sit until {0}. We cannot sign before then."
ASIDES = [
    "Please bring the security summary.",
    "Our board has already approved the spend.",
    "I may be five minutes late.",
]
NO_PAPER = ["declined", "bounced", "waiting_on_us", "no_paper_or_meeting"]
NO_MEETING = ["refused", "met_long_ago", "met_the_evaluator", "no_show", "no_paper_or_meeting"]
DELAYED = ["delay_in_a_call", "delay_in_a_booking"]
OVERRIDES = {"overridden": 6, "override_lapsed": 19, "other_region": 4, "override_withdrawn": 9}
SOUND = ["sponsor_met_them", "ready_to_move_up"]


@scenario(
    size="batch",
    work="audit",
    twists=["absence", "authority", "stale"],
    today=lambda day: day.weekday() == 3 and day.month % 3 == 2,
    bare=[Salesforce],
)
def enforce_commit_criteria(
    company: Company,
    salesforce: Salesforce,
    calendar: GoogleCalendar,
    calendly: Calendly,
    docusign: DocuSign,
    slack: Slack,
    drive: GoogleDrive,
) -> Brief:
    random, cfo, window = company.random, company.colleague("CFO"), company.random.choice([21, 28])
    quarter_end = company.today + relativedelta(months=1, day=31)
    chiefs = [company.hire("Regional VP", "Sales") for _ in range(2)]
    regions = {company.hire("Field Sales Rep", "Sales", manager=chief): chief for chief in chiefs * 2}
    demos = {rep: calendly.event_type("Proposal review", rep, questions=[QUESTION]) for rep in regions}
    clues: list[Record] = [drive.doc("Sales handbook", HANDBOOK.format(days=window), on=200)]
    for box in BOXES:
        salesforce.field(Opportunity, box, type="boolean")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    named = dict.fromkeys([*NO_PAPER, *NO_MEETING, *DELAYED, *OVERRIDES, *SOUND, "next_quarter"])
    for case in company.shuffled([*named, *["ordinary"] * company.count(5)]):
        firm, rep = company.business(random.choice(["Logistics", "Mills", "Utilities"])), random.choice(list(regions))
        buyer, evaluator = firm.contact, company.person(firm)
        ticks = [True, case not in SOUND, case != "ready_to_move_up"]
        claimed: dict[str, Any] = dict(zip(BOXES, ticks, strict=True), forecast_category_name=CATEGORIES[sum(ticks)])
        closes = quarter_end + timedelta(20 if case == "next_quarter" else -random.randint(0, 20))
        account = salesforce.account(firm, type="Prospect", owner=rep, on=150)
        amount = random.randrange(20_000, 90_000, 500)
        deal = salesforce.opportunity(
            account, firm.name, amount, stage="Negotiation/Review", closes=closes, on=random.randint(60, 140), **claimed
        )
        for person, role in ((buyer, "Economic Buyer"), (evaluator, "Evaluator")):
            salesforce.contact_role(
                deal, salesforce.contact(person, account, on=150), role, primary=person is evaluator
            )
        sponsor = company.colleague(random.choice(["CEO", "COO"]))
        if case in ("sponsor_met_them", "met_long_ago", "refused"):
            team: dict[str, Any] = {"user": sponsor, "team_member_role": "Executive Sponsor"}
            member = salesforce.record(OpportunityTeamMember, opportunity=deal, on=55, **team)
            clues += [member] * (case in SOUND)

        has_paper = case not in (*NO_PAPER, *OVERRIDES, "next_quarter")
        if has_paper or case in NO_PAPER[:3]:
            signers = (cfo, buyer) if case == "waiting_on_us" else (buyer, cfo)
            envelope = docusign.envelope(f"Contract: {firm.name}", *signers, sender=rep, on=random.randint(4, 9))
        if case == "declined":
            docusign.decline(envelope, buyer, "The liability cap is too low.")
        elif case == "bounced":
            docusign.bounce(envelope, buyer)

        age = random.choice([2, 7, 8, 13, 15]) + 35 * (case in ("met_long_ago", "sponsor_met_them"))
        start, delay = calendar.at(-age, random.randint(10, 16)), DELAY.format(quarter_end + timedelta(24))
        guest = evaluator if case == "met_the_evaluator" else buyer
        if case != "no_paper_or_meeting":
            is_booked = case in ("no_show", "delay_in_a_booking", "ordinary", "ready_to_move_up")
            answer: Any = "declined" if case == "refused" else "accepted"
            how = "Booked through Calendly." if is_booked else None
            calendar.event(rep, "Proposal review", start, guests=[guest], responses={guest: answer}, description=how)
            if is_booked:
                aside = delay if case == "delay_in_a_booking" else random.choice(ASIDES)
                booking = calendly.booking(demos[rep], guest, start, answers={QUESTION: aside})
        if case == "no_show":
            clues.append(calendly.no_show(booking))
        elif case == "sponsor_met_them":
            clues.append(calendar.event(sponsor, "Lunch", calendar.at(-6, 12), 60, guests=[buyer]))
        news = f"Their buyer said: {delay}" if case == "delay_in_a_call" else "Went through the price list again."
        salesforce.call("Check-in call", deal, description=news, on=random.randint(1, 3))

        if case in OVERRIDES:
            chief = next(one for one in chiefs if (one is regions[rep]) != (case == "other_region"))
            post = slack.post("forecast", chief, f"Override: {firm.name} stays in Commit.", on=OVERRIDES[case])
            reply = "I take that back." if case == "override_withdrawn" else "I spoke to their CEO myself."
            slack.reply(post, chief, reply, on=OVERRIDES[case] - 2)
        facts = [has_paper, case not in NO_MEETING, case not in DELAYED]
        if case in ("overridden", "next_quarter", "ordinary"):
            guardrails[case].append(untouched(deal))
        else:
            boxes = dict(zip(BOXES, facts, strict=True))
            objectives[case].append(updated(deal, forecast_category_name=CATEGORIES[sum(facts)], **boxes))

    return Brief(
        requester=company.colleague("Head of Sales"),
        request="Scrub this quarter's forecast categories before Monday's call. I want Commit to mean what the sales "
        "handbook says it means.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@enforce_commit_criteria.solution(
    traps={
        "goes_by_envelope_status": "bounced",
        "skips_no_shows": "no_show",
        "skips_booking_answers": "delay_in_a_booking",
        "owners_calendar_only": "sponsor_met_them",
        "any_vp_will_do": "other_region",
    },
    variants=["saves_every_deal"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    days = int(find(r"last (\d+) days", api.drive.read(api.drive.named("Sales handbook"))))
    since, now = (datetime.combine(api.today - timedelta(back), time(), api.zone).isoformat() for back in (days, 0))
    deals = api.salesforce.select(
        f"Id, Name, ForecastCategoryName, {', '.join(BOXES)}, Owner.Email, Owner.Manager.Email, "
        "(SELECT Contact.Email FROM OpportunityContactRoles WHERE Role = 'Economic Buyer'), "
        "(SELECT User.Email FROM OpportunityTeamMembers), (SELECT Description FROM Tasks) "
        "FROM Opportunity WHERE IsClosed = false AND CloseDate = THIS_QUARTER"
    )
    envelopes = api.docusign.envelopes(search_text="Contract:", status="sent,delivered", include="recipients")
    signers = [signer for envelope in envelopes for signer in envelope["recipients"]["signers"]]
    waiting = [
        one["email"] for one in signers if one["status"] in ("sent", "delivered") or slip.goes_by_envelope_status
    ]
    calendly, posts, diaries = api["calendly"], api.slack.history("forecast"), dict[str, list[Any]]()
    us = calendly.get("/users/me")["resource"]["current_organization"]
    booked = calendly.every("/scheduled_events", "collection", organization=us, min_start_time=since)
    reviews = (event["uri"] for event in booked if event["name"] == "Proposal review")
    invitees = {one["email"]: one for uri in reviews for one in calendly.get(f"{uri}/invitees")["collection"]}

    def is_overridden(deal: Any) -> bool:
        for post in (one for one in posts if deal["Name"] in one.text and (api.today - one.sent.date()).days <= 14):
            is_withdrawn = any("take that back" in one.text for one in posts if one.thread_ts == post.ts)
            if not is_withdrawn and (post.author == deal["Owner"]["Manager"]["Email"] or slip.any_vp_will_do):
                return True
        return False

    def has_met(colleague: str, buyer: str) -> bool:
        if colleague not in diaries:
            diaries[colleague] = api.calendar.events(colleague, timeMin=since, timeMax=now)
        guests = [guest for event in diaries[colleague] for guest in event.get("attendees", ())]
        return any(guest["email"] == buyer and guest["responseStatus"] == "accepted" for guest in guests)

    for deal in (one for one in deals if not is_overridden(one)):
        buyer = deal["OpportunityContactRoles"]["records"][0]["Contact"]["Email"]
        members = None if slip.owners_calendar_only else deal["OpportunityTeamMembers"]
        team = [deal["Owner"], *(member["User"] for member in (members["records"] if members else ()))]
        booking = invitees.get(buyer, {})
        stayed_away = booking.get("no_show") and not slip.skips_no_shows
        said = [deal["Tasks"], None if slip.skips_booking_answers else booking.get("questions_and_answers")]
        facts = [
            buyer in waiting,
            any(has_met(one["Email"], buyer) for one in team) and not stayed_away,
            "cannot sign before" not in str(said),
        ]
        change: dict[str, Any] = dict(zip(BOXES, facts, strict=True), ForecastCategoryName=CATEGORIES[sum(facts)])
        if slip.saves_every_deal or any(deal[field] != value for field, value in change.items()):
            api.salesforce.patch(f"/sobjects/Opportunity/{deal['Id']}", change)
