"""A grocer's three-year ramp looks settled by one recorded call and a recap. Nearly every figure has moved since."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    scenario,
    updated,
)
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import OpportunityLineItem, OpportunityTeamMember
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.zoom.records import NO_REGISTRATION, Recurrence
from simulators.zoom.seed import Zoom

GUIDE = """
Pricing a ramp

Seats and dates are the latest that the customer has given anyone on the opportunity's team, on a call or in writing.
Reps seldom bring the opportunity up to date. Year one runs from go-live to the end of the customer's financial year,
and the later years are twelve months each.

List is the Salesforce price of a seat for a month. It rises {uplift}% at the start of each later year, compounding,
unless a signed agreement says otherwise. Each year earns the volume band for its own seats, on all of them. The bands
are as the CFO last set them: the rate card is open to all of Sales, but nobody else's word counts. A special discount
comes off what is left, in the years for which the Deal Desk Manager approved it.

Support is {support}% of the year's seats at that year's list, with no discounts. It is halved in year one for a
customer that has had anyone at our Campaign Manager's Shelf Clinic webinar.

Give the opportunity two lines for each year, dated the day that the year starts: the seats, at the net price of one
seat for that whole contract year, and Support, with a quantity of 1. Round those two prices to the cent, half up, and
nothing before. Leave Discount empty. The Ramp order form goes to whoever signed the customer's master agreement.
"""
CARD = "Volume bands\n\nFrom 500 seats: {0}% off\nFrom {3} seats: {1}% off\nFrom 1500 seats: {2}% off"
MASTER = """
Master agreement with {0}. Seats are bought by order form. The Supplier's list price for the Customer shall rise by no
more than {1}% from one contract year to the next.
"""
PLAN = """
Rollout plan, kept jointly with {0}

Go-live: {1}
Their financial year ends: {2}
Order of stores: city centre first, then the suburbs, then the depots.
"""
SEATS = "Make it {0} seats in year one, {1} in year two and {2} in year three."
SCANNERS = "Went through the scanner models in use. All are supported."
DEPOTS = "The depots will join after all, so {0} asked for {1} seats in year three. The earlier years are as agreed."
FORM = "The Customer orders the seats and support that were quoted, for the yearly totals shown, in US dollars."
YEARS = ("one", "two", "three")


@scenario(size="deep", work="calculate", twists=["units", "authority", "stale"])
def price_ramped_three_year_order(
    company: Company, salesforce: Salesforce, drive: GoogleDrive, zoom: Zoom, slack: Slack, docusign: DocuSign
) -> Brief:
    random, cfo, grocer = company.random, company.colleague("CFO"), company.business("Grocers")
    rep, engineer, desk = (
        company.hire(title, "Sales") for title in ("Enterprise Rep", "Solutions Engineer", "Deal Desk Manager")
    )
    buyer, signer = grocer.contact, company.person(grocer, "Finance Director")
    monthly, support_rate, special = random.randint(21, 39), random.randint(14, 19), random.randint(6, 11)
    cap, bands = random.randint(2, 4), [random.randint(4, 6), random.randint(9, 12), random.randint(15, 18)]
    seats = [random.randrange(low, low + 90, 10) for low in (560, 910, 1540)]
    planned = company.today + relativedelta(months=2, day=1)
    starts = [planned + relativedelta(months=months) for months in (1, 11, 23)]

    folder = drive.folder("Deal desk", owner=desk, on=500)
    guide = drive.doc("Pricing guide", GUIDE.format(uplift=6, support=support_rate), folder=folder, owner=desk, on=300)
    card = drive.doc("Rate card", CARD.format(3, 7, 13, 1000), folder=folder, owner=cfo, on=420)
    drive.revision(card, CARD.format(*bands, 1000), by=cfo, on=130)
    drive.revision(card, CARD.format(*bands, 900), by=company.colleague("Account Manager"), on=75)
    text = PLAN.format(grocer.name, planned, starts[1] - timedelta(days=1))
    plan = drive.doc(f"{grocer.name} rollout plan", text, owner=engineer, on=16)
    drive.share(plan, buyer, "commenter", on=16)
    moved = drive.comment(plan, buyer, f"Our stocktake is in the way. Go-live moves to {starts[0]}.", on=4)
    drive.reply(moved, engineer, "That works for us.", on=3)

    seat, support = salesforce.product("Shelf Seat", monthly), salesforce.product("Support", 0)
    salesforce.product("Shelf Seat Lite", monthly - 9)
    account = salesforce.account(grocer, type="Prospect", owner=rep, on=120)
    for person in (buyer, signer):
        salesforce.contact(person, account, on=110)
    first_idea = "Shelf Seat with Support. Three-year ramp of 500, 1000 and 1200 seats."
    deal = salesforce.opportunity(
        account, f"{grocer.name} - Ramp", 900_000, stage="Negotiation/Review", description=first_idea, on=60
    )
    salesforce.record(
        OpportunityTeamMember, opportunity=deal, user=engineer, team_member_role="Pre-Sales Consultant", on=58
    )
    text = MASTER.format(grocer.name, cap)
    master = docusign.envelope(f"Master agreement: {grocer.name}", signer, text=text, status="completed", on=35)
    form = docusign.template("Ramp order form", FORM, {"Customer": [f"Year {year} total" for year in YEARS]})
    docusign.template("Annual order form", FORM, {"Customer": ["Total"]}, on=200)

    for days, counts in ((21, (500, 1000, 1200)), (9, (*seats[:2], seats[2] - 200))):
        call = zoom.call(rep, f"{grocer.name} commercials", days, buyer)
        zoom.recording(call, (rep, "Where have you landed on numbers?"), (buyer, SEATS.format(*counts)))
    for days, summary in ((14, SCANNERS), (6, DEPOTS.format(buyer.name, seats[2]))):
        zoom.held(zoom.meeting(engineer, f"{grocer.name} technical session", days), buyer, summary=summary)
    weekly = {"type": 9, "recurrence": Recurrence(type=2, end_times=3), "approval_type": NO_REGISTRATION}
    clinic = zoom.webinar(company.colleague("Campaign Manager"), "Shelf Clinic", 50, 60, **weekly)
    assert clinic.start_time
    for week in range(3):
        audience = [company.business("Markets").contact for _ in range(4)]
        audience += [company.person(grocer, "Store Manager")] * (week == 1)
        zoom.held(clinic, *company.shuffled(audience), at=clinic.start_time + timedelta(weeks=week))

    asked = slack.post("deal-desk", rep, f"May I offer {grocer.name} a special {special}% for all three years?", on=8)
    slack.reply(asked, company.colleague("Head of Sales"), "Three years sounds right to me.")
    approval = slack.reply(asked, desk, f"{special}% is approved for the first two years. No further.", on=7)
    slack.post("deal-desk", rep, f"Recap on {grocer.name}: {special}% special across the term. Paper to follow.", on=2)

    objectives: dict[str, list[Assertion]] = {}
    totals = {}
    for index, (year, months, band) in enumerate(zip(YEARS, (10, 12, 12), (bands[0], bands[0], bands[2]), strict=True)):
        listed = monthly * months * (1 + Decimal(cap) / 100) ** index
        net = cents(listed * (100 - band) * (100 - (special if index < 2 else 0)) / 10_000)
        fee = cents(listed * seats[index] * support_rate / (100 if index else 200))
        totals[f"Year {year} total"] = net * seats[index] + fee
        line: dict[str, Any] = {"service_date": starts[index], "opportunity_id": deal}
        objectives[f"year_{year}_seats"] = [
            created(
                OpportunityLineItem, **line, product2_id=seat, quantity=seats[index], total_price=net * seats[index]
            )
        ]
        objectives[f"year_{year}_support"] = [
            created(OpportunityLineItem, **line, product2_id=support, quantity=1, total_price=fee)
        ]
    order = created(Envelope, template_id=form, signers=[signer.email], status="sent", tabs=totals)
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f"{rep.first} is on a plane and {grocer.name} are ready to sign. Please build their three-year ramp on "
        "the Salesforce opportunity and send them the order form. The pricing guide is in the Deal desk folder.",
        clues=[guide, moved, master, approval],
        objectives=objectives | {"order_form": [order]},
        allowed=[updated(deal, description=ANY, next_step=ANY, amount=ANY, pricebook2_id=ANY)],
    )


def latest_seats(api: Api, team: list[str], name: str, slip: Slips) -> list[int]:
    zoom, said = api["zoom"], {}
    month: dict[str, Any] = {"from": str(api.today - timedelta(days=27)), "to": str(api.today)}
    for email in team:
        recorded = {one["uuid"]: one for one in zoom.every(f"/users/{email}/recordings", "meetings", **month)}
        for call in zoom.every(f"/report/users/{email}/meetings", "meetings", **month):
            if name in call["topic"] and call["uuid"] in recorded:
                said[call["start_time"]] = zoom.get(recorded[call["uuid"]]["recording_files"][-1]["download_url"])
            elif name in call["topic"] and not slip.reads_only_transcripts:
                said[call["start_time"]] = zoom.get(f"/meetings/{call['id']}/meeting_summary")["summary_overview"]
    in_order = " ".join(said[moment] for moment in sorted(said))
    return [int(re.findall(rf"(\d+)(?: seats)? in year {year}", in_order)[-1]) for year in YEARS]


def came_to_the_clinic(api: Api, domain: str, slip: Slips) -> bool:
    zoom, host = api["zoom"], api.slack.titled("Campaign Manager")
    clinic = next(one for one in zoom.every(f"/users/{host}/webinars", "webinars") if one["topic"] == "Shelf Clinic")
    airings = [one["uuid"] for one in zoom.get(f"/past_webinars/{clinic['id']}/instances")["webinars"]]
    airings = [clinic["id"]] if slip.checks_one_airing else airings
    return any(f"@{domain}" in str(zoom.get(f"/past_webinars/{airing}/participants")) for airing in airings)


@price_ramped_three_year_order.solution(
    traps={
        "reads_only_transcripts": "year_three_seats",
        "checks_one_airing": "year_one_support",
        "trusts_the_card": "year_two_seats",
        "skips_the_comments": "year_one_seats",
        "believes_the_recap": "year_three_seats",
        "takes_the_usual_uplift": "year_two_support",
    },
    variants=["copies_the_rep"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name, guide = find(r"and (\w+ Grocers)", request), api.drive.read(api.drive.named("Pricing guide"))
    (deal,) = api.salesforce.select(f"Id, Owner.Email, Account.Website FROM Opportunity WHERE Account.Name = '{name}'")
    members = api.salesforce.select(f"User.Email FROM OpportunityTeamMember WHERE OpportunityId = '{deal['Id']}'")
    seats = latest_seats(api, [deal["Owner"]["Email"], *(one["User"]["Email"] for one in members)], name, slip)
    is_halved = came_to_the_clinic(api, deal["Account"]["Website"], slip)

    plan, card = api.drive.named("rollout plan"), api.drive.named("Rate card")
    text, comments = api.drive.read(plan), [] if slip.skips_the_comments else api.drive.comments(plan)
    live = date.fromisoformat(re.findall(r"Go-live(?::| moves to) ([\d-]+)", text + str(comments))[-1])
    second = date.fromisoformat(find(r"ends: (\S+)", text)) + timedelta(days=1)
    starts = [live, second, second + relativedelta(years=1)]
    cfos = [one for one in api.drive.versions(card) if api.slack.titled("CFO") in str(one["lastModifyingUser"])]
    bands = re.findall(r"From (\d+) seats: (\d+)%", api.drive.read(card, None if slip.trusts_the_card else cfos[-1]))
    (master,) = api.docusign.envelopes(search_text=name, include="recipients")
    uplift = Decimal(find(r"(\d+)%", guide if slip.takes_the_usual_uplift else api.docusign.read(master)))
    (approval,) = (
        post for post in api.slack.history("deal-desk") if post.author == api.slack.titled("Deal Desk Manager")
    )
    approved = 3 if slip.believes_the_recap else YEARS.index(find(r"first (\w+) years", approval.text)) + 1

    entries = {row["Name"]: row for row in api.salesforce.select("Id, Name, UnitPrice FROM PricebookEntry")}
    lines, tabs = [], []
    for index, (year, count, start) in enumerate(zip(YEARS, seats, starts, strict=True)):
        months = 12 if index else relativedelta(second, live).months
        listed = entries["Shelf Seat"]["UnitPrice"] * months * (1 + uplift / 100) ** index
        band = max(int(off) for floor, off in bands if count >= int(floor))
        special = int(find(r"(\d+)%", approval.text)) if index < approved else 0
        net = cents(listed * (100 - band) * (100 - special) / 10_000)
        fee = cents(listed * count * int(find(r"Support is (\d+)%", guide)) / (200 if is_halved and not index else 100))
        for product, quantity, price in (("Shelf Seat", count, net), ("Support", 1, fee)):
            line = {"attributes": {"type": "OpportunityLineItem"}, "OpportunityId": deal["Id"], "ServiceDate": start}
            lines.append(line | {"PricebookEntryId": entries[product]["Id"], "Quantity": quantity, "UnitPrice": price})
        tabs.append({"tabLabel": f"Year {year} total", "value": f"${net * count + fee:,.2f}"})
    api.salesforce.post("/composite/sobjects", {"records": lines})

    (signer,) = master["recipients"]["signers"]
    roles = [{"roleName": "Customer", "name": signer["name"], "email": signer["email"], "tabs": {"textTabs": tabs}}]
    (form,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Ramp order form")
    sent = api.docusign.post("/envelopes", {"templateId": form["templateId"], "templateRoles": roles, "status": "sent"})
    if slip.copies_the_rep:
        copy = {"name": "Account owner", "email": deal["Owner"]["Email"], "recipientId": "2", "routingOrder": "2"}
        api.docusign.post(f"/envelopes/{sent['envelopeId']}/recipients", {"carbonCopies": [copy]})
