"""Every hold on the ballroom says tentative, and nearly all were challenged. Only some have really fallen."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.stripe.seed import Stripe

MANUAL = """
A client who is ready to sign gets their best dates on which no hold now stands in the room, or in either half of it.
We do not wait, or send new challenges. The calendars say tentative long after it has stopped being true.

A hold falls when its client gives it up, or when we have challenged it in writing and two full days of the sales
office's business have passed after the day of the challenge. It does not fall if by then the client has signed our
contract or paid the deposit, or has been given more time by one of us.

Delete only the fallen holds that are in the new booking's way, and set Hold Status on their opportunities to Released.
Their own sales managers break the news. Put one event on the Ballroom calendar, from the start of set-up to the end of
the last day, with the booking reference in its title and no guests. Set its Hold Status to First option,
and leave every opportunity's stage as it is.

Send the client's organiser the Ballroom contract template. Its dates are the days of the meeting itself. Room hire is
each day's rate, plus half of that day's rate for a set-up evening, less any discount that we have agreed to give them.
"""
WISHES = """
We are ready to sign. We need the whole ballroom from 18:00 on the evening before, to set up, until 17:00 on the second
day. Our dates, best first:

{}
"""
CHALLENGE = "Another client is ready to take the dates of your hold {}. Please sign or pay the deposit to keep them."
MORE_TIME = "Showed them round. Their board has yet to meet, so I told them that their dates are safe until {}."
VISITS = ["Showed them round. They are also looking at two other hotels.", "Showed them round. They liked the foyer."]
TERMS = "{0} has {1}% off room hire. Catering is at list price."
STANDING = ["signed", "paid_the_deposit", "given_more_time", "challenge_still_running", "half_the_room"]


class Hold(NamedTuple):
    reference: str
    client: Person
    deal: Opportunity
    event: Event


@scenario(size="deep", work="allocate", twists=["coupled", "units", "absence"], today=lambda day: day.weekday() == 2)
def challenge_first_option_on_ballroom(
    company: Company,
    salesforce: Salesforce,
    calendar: GoogleCalendar,
    gmail: Gmail,
    docusign: DocuSign,
    stripe: Stripe,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    slack: Slack,
) -> Brief:
    random, manager, references = company.random, company.hire("Events Sales Manager", "Sales"), company.numbers("BK-")
    manual = drive.doc("Function space manual", MANUAL, owner=manager, on=380)
    ballroom, *halves = (calendar.calendar(name) for name in ("Ballroom", "East Half", "West Half"))
    form = docusign.template("Ballroom contract", "Terms of hire.", {"Client": ["First day", "Last day", "Room hire"]})
    salesforce.field(Opportunity, "Hold_Status__c", "Enquiry", "First option", "Second option", "Released")
    rates = {company.ago(-days): random.randrange(4_000, 9_000, 200) for days in range(88, 140)}
    sheets.tab(sheets.spreadsheet("Ballroom rates", 200), "Rates", ["Date", "Day rate"], rates.items())
    news = f"The sales office is closed on Monday {company.ago(2)} for the staff outing, so it is not a business day."
    closure = slack.post("sales", company.colleague("Head of Sales"), news, on=13)

    def hold(
        day: date, hour: int, hours: int, *, challenged: int = 8, room: Any = ballroom, rank: str = "First"
    ) -> Hold:
        firm, reference = company.business(random.choice(["Insurance", "Alumni", "Motors"])), next(references)
        account, status = salesforce.account(firm, type="Prospect", owner=manager, on=120), f"{rank} option"
        salesforce.contact(firm.contact, account, on=119)
        deal = salesforce.opportunity(account, f"{reference} {firm.name}", Hold_Status__c=status, on=100)
        start, placed = calendar.at(day, hour), random.randint(30, 90)
        event = calendar.event(room, f"{status}: {deal.name}", start, hours * 60, status="tentative", on=placed)
        if challenged:
            gmail.mail(company.me, "Your hold", CHALLENGE.format(reference), to=[firm.contact], on=challenged)
        return Hold(reference, firm.contact, deal, event)

    def contract(held: Hold, status: Any) -> Envelope:
        return docusign.envelope(f"Hire {held.reference}", held.client, manager, status=status, on=9, ended=7)

    def deposit(held: Hold, declines: str | None = None) -> Any:
        stripe.card(payer := stripe.customer(held.client, card=False, on=7), declines=declines, on=7)
        return stripe.charge(payer, 250_000, f"Deposit {held.reference}", on=6)

    *better, best, fallback = company.shuffled(company.ago(-91 - 7 * week) for week in range(7))
    days, eve = dict(zip(company.shuffled(STANDING), better, strict=True)), best - timedelta(1)
    firsts = {case: hold(day, 8, 33, challenged=5 if "running" in case else 8) for case, day in days.items()}
    dinner = hold(days["half_the_room"] - timedelta(1), 19, 4, challenged=0, room=random.choice(halves))
    first, second = hold(best, 8, 33), hold(best + timedelta(1), 9, 6, rank="Second")
    party, lunch = hold(eve, 19, 4, challenged=0, room=random.choice(halves)), hold(eve, 11, 4)
    withdrawal = gmail.mail(party.client, "Our party", f"It is off, so we give up our hold {party.reference}.", on=3)
    contract(firsts["signed"], "delivered")
    contract(first, "sent")
    deposit(second, "insufficient_funds")
    paid = deposit(firsts["paid_the_deposit"])
    promise = MORE_TIME.format(company.ago(-9))
    extension = salesforce.event("Site visit", firsts["given_more_time"].deal, at=7, description=promise)
    for held, remark in zip((first, firsts["half_the_room"]), VISITS, strict=True):
        salesforce.event("Site visit", held.deal, at=random.randint(6, 7), description=remark)

    society, federation = company.business("Cardiology Society"), company.business("Medical Federation")
    discount, organiser = random.choice([10, 12, 15]), society.contact
    parent = salesforce.account(federation, on=700)
    members = TERMS.format("Every member society of the Federation", discount)
    agreement = salesforce.contract(parent, company.ago(150), 24, special_terms=members)
    about = "A member society of the medical federation. It meets once a year."
    account = salesforce.account(society, parent=parent, owner=manager, description=about, on=650)
    salesforce.contact(organiser, account, title="Organiser", on=640)
    reference = next(references)
    deal = salesforce.opportunity(account, f"{reference} {society.name}", Hold_Status__c="Enquiry", on=20)
    pairs = "\n".join(f"{day} and {day + timedelta(1)}" for day in (*better, best, fallback))
    wishes = gmail.mail(organiser, "Dates for our annual meeting", WISHES.format(pairs), on=9)

    hire = (rates[best] + rates[best + timedelta(1)] + rates[eve] // 2) * (100 - discount) // 100
    tabs = {"First day": best, "Last day": best + timedelta(1), "Room hire": mentions(hire)}
    span = {"start": calendar.at(eve, 18), "end": calendar.at(best + timedelta(1), 17)}
    standing = firsts | {"half_the_room": dinner, "not_in_the_way": lunch}
    return Brief(
        requester=manager,
        request=f"{society.name} will sign for any of the dates in their email. Give them the best that we can in "
        "the ballroom and get the contract out to them today, please. The function space manual is in Drive.",
        clues=[wishes, closure, withdrawal, paid, extension, agreement],
        rules=[manual],
        objectives={
            "holds_deleted": [deleted(held.event) for held in (first, second, party)],
            "released": [updated(held.deal, Hold_Status__c="Released") for held in (first, second, party)],
            "booked": [
                created(Event, calendar=ballroom, summary=mentions(reference), guests=[], **span),
                updated(deal, Hold_Status__c="First option"),
            ],
            "contract": created(Envelope, template_id=form, signers=[organiser.email], status="sent", tabs=tabs),
        },
        guardrails={case: [untouched(held.event), untouched(held.deal)] for case, held in standing.items()},
        allowed=[updated(deal, amount=hire), updated(deal, next_step=ANY, description=ANY)],
    )


@challenge_first_option_on_ballroom.solution(
    traps={
        "completed_envelopes_only": "signed",
        "skips_payments": "paid_the_deposit",
        "skips_site_visits": "given_more_time",
        "counts_the_closure": "challenge_still_running",
        "skips_the_parent": "contract",
    },
    variants=["cancels_the_holds"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def references(text: Any) -> list[str]:
        return re.findall(r"BK-\d+", str(text))

    api.drive.read(api.drive.named("Function space manual"))
    society, select = find(r"> (.+?) will sign", request), api.salesforce.select
    deals = select("Id, Name, Account.ParentId FROM Opportunity WHERE Hold_Status__c != null")
    by_reference = {references(deal["Name"])[0]: deal for deal in deals}
    (ours,), (wishes,) = (one for one in deals if society in one["Name"]), api.gmail.search('subject:"annual meeting"')
    news = api.slack.get("/search.messages", query="office closed")["messages"]["matches"]
    closed = "" if slip.counts_the_closure else " ".join(post["text"] for post in news)
    past = (api.today - timedelta(days) for days in range(1, 8))
    open_days = [day for day in past if day.weekday() < 5 and str(day) not in closed]
    mails = api.gmail.search('"your hold" OR "our hold"')
    lapsed = [one.text for one in mails if one.sender == api.me and one.sent.astimezone(api.zone).date() < open_days[1]]

    envelopes = api.docusign.envelopes(search_text="Hire BK", include="recipients")
    signed = [one["emailSubject"] for one in envelopes if one["recipients"]["signers"][0]["status"] == "completed"]
    charges = [] if slip.skips_payments else api["stripe"].get("/charges", limit=25)["data"]
    visits = [] if slip.skips_site_visits else select("WhatId, Description FROM Event WHERE Subject = 'Site visit'")
    extended = [visit["WhatId"] for visit in visits if "safe until" in visit["Description"]]
    kept = references([one["description"] for one in charges if one["paid"]])
    kept += references([one["Name"] for one in deals if one["Id"] in extended])
    kept += [] if slip.completed_envelopes_only else references(signed)
    fallen = [reference for reference in references(lapsed) if reference not in kept]
    fallen += references([mail.text for mail in mails if "give up" in mail.text])

    rooms = [api.calendar.named(name) for name in ("Ballroom", "East Half", "West Half")]
    holds = [(room, event) for room in rooms for event in api.calendar.events(room)]
    for first in map(date.fromisoformat, re.findall(r"(\S+) and \d", wishes.text)):
        eve, last = first - timedelta(1), first + timedelta(1)
        start, end = datetime.combine(eve, time(18), api.zone), datetime.combine(last, time(17), api.zone)
        in_the_way = [
            (room, event["id"], references(event["summary"])[0])
            for room, event in holds
            if datetime.fromisoformat(event["start"]["dateTime"]) < end
            and datetime.fromisoformat(event["end"]["dateTime"]) > start
        ]
        if all(reference in fallen for *_, reference in in_the_way):
            break
    for room, id, reference in in_the_way:
        if slip.cancels_the_holds:
            api.calendar.patch(f"/calendars/{room}/events/{id}", {"status": "cancelled"})
        else:
            api.calendar.delete(f"/calendars/{room}/events/{id}")
        api.salesforce.patch(f"/sobjects/Opportunity/{by_reference[reference]['Id']}", {"Hold_Status__c": "Released"})
    span = {"start": {"dateTime": start.isoformat()}, "end": {"dateTime": end.isoformat()}}
    api.calendar.post(f"/calendars/{rooms[0]}/events", {"summary": ours["Name"], **span})
    api.salesforce.patch(f"/sobjects/Opportunity/{ours['Id']}", {"Hold_Status__c": "First option"})

    rates = {row["Date"]: int(row["Day rate"]) for row in api.sheets.rows(api.drive.named("Ballroom rates"), "Rates")}
    (agreement,) = select(f"SpecialTerms FROM Contract WHERE AccountId = '{ours['Account']['ParentId']}'")
    discount = 0 if slip.skips_the_parent else int(find(r"(\d+)%", agreement["SpecialTerms"]))
    hire = (rates[str(first)] + rates[str(last)] + rates[str(eve)] // 2) * (100 - discount) // 100
    values = {"First day": str(first), "Last day": str(last), "Room hire": f"${hire:,}"}
    tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
    (organiser,) = select(f"Name FROM Contact WHERE Email = '{wishes.sender}'")
    role = {"roleName": "Client", "name": organiser["Name"], "email": wishes.sender, "tabs": tabs}
    (form,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Ballroom")
    api.docusign.post("/envelopes", {"templateId": form["templateId"], "templateRoles": [role], "status": "sent"})
