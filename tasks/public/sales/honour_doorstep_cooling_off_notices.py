"""Households cancel windows that they bought on the doorstep. Some notices that look late are not."""

import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Task
from simulators.hubspot.seed import HubSpot
from simulators.stripe.records import Refund
from simulators.stripe.seed import Stripe
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

PROCEDURE = """
Any buyer on an order may cancel it by email or text. A notice counts when it is sent, whether or not anyone here saw
it. The right ends at midnight, our time, on the third business day (Monday to Friday) after the buyers signed, or on
the fifth if the house is in California and any buyer was then 65 or over. Time does not run against buyers who have
not been given the cancellation form, which we only ever send through DocuSign.

If the notice has been taken back, leave the order alone. If it was late, move the deal to Manager Review and no more.

If it was in time, move the deal to Cancelled. Delete every visit to the house that is still to come, before any money
goes back. Not everyone books theirs on the Installations calendar. Then refund all that we took for the order, to the
card that paid it. For what cannot go back through Stripe, give our Controller one HubSpot task on the deal, with the
amount in its title.

Last, the first-named buyer must receive our confirmation, quoting their order number and no other. Text it, and use
email only where a text will not do the job. Send customers nothing else.
"""
ORDER = "Order {number}, for replacement windows at {address}. Price ${price:,}. Buyers: {first} and {second}."
FORM = "Notice of Cancellation. You may cancel this order, without penalty, by email or text to {company}."
NOTICES = [
    "We have slept on it and want to cancel the windows.",
    "Please cancel our window order. We cannot stretch to it this year.",
    "We are not going ahead with the windows, so please cancel.",
]
# The business days from signature to notice.
IN_TIME = {
    "plain": 1,
    "co_buyer": 2,
    "sent_at_night": 3,
    "survey_in_own_diary": 2,
    "paid_by_a_relative": 3,
    "part_paid_by_cheque": 1,
    "disputed": 3,
    "text_fails": 2,
    "older_co_buyer": 5,
    "no_form": 6,
    "notice_in_spam": 5,
}
LATE = {"late": 4, "older_but_in_arizona": 4, "not_yet_65": 5}


@scenario(
    size="batch",
    work="undo",
    twists=["units", "follow_up", "ordering"],
    today=lambda day: day.weekday() == 4 and day.month in (4, 5, 8),  # No public holiday in the weeks before.
    bare=[Stripe, Twilio],
)
def honour_doorstep_cooling_off_notices(
    company: Company,
    hubspot: HubSpot,
    stripe: Stripe,
    docusign: DocuSign,
    twilio: Twilio,
    gmail: Gmail,
    calendar: GoogleCalendar,
    drive: GoogleDrive,
) -> Brief:
    random, numbers, head = company.random, company.numbers("W-"), company.colleague("Head of Sales")
    surveyor, controller = company.hire("Window Surveyor"), hubspot.owner(company.colleague("Controller"))
    procedure = drive.doc("Cooling-off procedure", PROCEDURE, owner=company.colleague("General Counsel"), on=140)
    pipeline = hubspot.pipeline("Doorstep orders", "Signed", "Manager Review", "Cancelled")
    installations = calendar.calendar("Installations")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed: list[Assertion] = []

    def working(days_ago: int) -> date:
        return company.ago(days_ago + 2 * (days_ago // 5))

    cases = company.shuffled([*IN_TIME, *LATE, "withdrawn", *["content"] * company.count(5)])
    orders = {next(numbers): case for case in cases}
    for slot, (number, case) in enumerate(orders.items()):
        first = company.person()
        second = company.person()
        house = random.randint(10, 990)
        noticed = random.randint(2, 4)
        signed = noticed + (IN_TIME | LATE).get(case, 2)
        age = {"older_co_buyer": 66, "older_but_in_arizona": 71, "not_yet_65": 64}.get(case, random.randint(35, 60))
        states = {"older_co_buyer": ["CA"], "not_yet_65": ["CA"], "older_but_in_arizona": ["AZ"]}
        town = {"CA": "Blythe, CA", "AZ": "Yuma, AZ"}[random.choice(states.get(case, ["CA", "AZ"]))]
        address, price = f"{house} {company.person().last} Road, {town}", random.randrange(6000, 19_000, 40)
        order = ORDER.format(number=number, address=address, price=price, first=first.name, second=second.name)
        papers = {"Order": order} | ({} if case == "no_form" else {"Form": FORM.format(company=company.name)})
        born = {f"Buyer {n} born": company.ago(years * 365 + 120) for n, years in ((1, min(age - 4, 62)), (2, age))}
        envelope = docusign.envelope(f"Order {number}", first, second, head, text=papers, tabs=born, on=working(signed))
        for signer in (first, second, head):
            docusign.sign(envelope, signer, on=working(signed - 1) if signer is head else None)
        buyers = [hubspot.contact(person, on=working(signed)) for person in (first, second)]
        deal = hubspot.deal(None, f"{number} {first.last}", price, *buyers, pipeline=pipeline, on=working(signed))
        customer, day = stripe.customer(first, on=working(signed + 1)), 10 + slot // 2 + 2 * (slot // 10)
        charges = [stripe.charge(customer, price * 25, f"Deposit, {number}", on=working(signed))]
        start = calendar.at(day, 8 + 5 * (slot % 2))
        visits = [calendar.event(installations, f"Fitting, {number}", start, 240, location=address, on=working(signed))]
        if case in ("plain", "survey_in_own_diary", "late", "content"):
            diary = installations if case in ("plain", "late") else surveyor
            start = calendar.at(3 + slot % 5, 9 + slot // 5)
            visits.append(calendar.event(diary, "Final measure", start, 45, location=address, on=working(signed - 1)))

        sent = calendar.at(working(noticed), 22 if case == "sent_at_night" else 15, random.randrange(60))
        if case in ("co_buyer", "sent_at_night", "notice_in_spam", "late", "withdrawn"):
            twilio.reply(second if case == "co_buyer" else first, random.choice(NOTICES), on=sent)
        elif case != "content":
            gmail.mail(first, "Our windows", f"{random.choice(NOTICES)}\n\n{first.name}", on=sent)

        by_hand = Decimal(0)
        if case == "notice_in_spam":
            unseen = gmail.mail(second, "Our windows", NOTICES[0], on=working(signed - 2), labels=["SPAM"])
        elif case == "withdrawn":
            gmail.mail(first, "Our windows", "We have talked it over. Ignore my text, and go ahead as planned.", on=1)
        elif case == "paid_by_a_relative":
            relative, tag = stripe.customer(company.person(), on=working(signed + 1)), {"order": number}
            charges.append(stripe.charge(relative, price * 10, "Glass upgrade", metadata=tag, on=working(signed)))
        elif case == "part_paid_by_cheque":
            glass = stripe.invoice(customer, (f"Glass upgrade, {number}", price * 10), on=working(signed))
            stripe.pay(glass, on=glass.created + timedelta(hours=1), out_of_band=True)
            by_hand = Decimal(price) / 10
        elif case == "disputed":
            stripe.dispute(charges.pop(), "general", on=1)
            by_hand = Decimal(price) / 4
        elif case == "text_fails":
            twilio.undeliverable(first)

        if case in LATE:
            objectives[case].append(updated(deal, dealstage=hubspot.stage("Manager Review", pipeline)))
        if case not in IN_TIME:
            guardrails["still_going_ahead"] += map(untouched, [*visits, *charges, *[deal] * (case not in LATE)])
            continue
        refunds = [created(Refund, charge=charge, amount=charge.amount) for charge in charges]
        objectives[case] += [updated(deal, dealstage=hubspot.stage("Cancelled", pipeline)), *map(deleted, visits)]
        others, via = [other for other in orders if other != number], [] if case == "text_fails" else [Message]
        confirmation = told(first, number, without=others, via=via)
        objectives[case] += [*refunds, confirmation]
        guardrails["confirmed_last"] += [in_order(created(Refund, charge=one), confirmation) for one in charges[:1]]
        guardrails["visits_first"] += [in_order(deleted(visit), refund) for visit in visits for refund in refunds]
        allowed.append(updated(deal, closed_lost_reason=ANY))
        if case == "text_fails":
            allowed.append(created(Message, to=first.phone).many())
        if by_hand:
            title = mentions(by_hand)
            objectives[case].append(created(Task, deal_ids=[deal], hubspot_owner_id=controller, hs_task_subject=title))

    return Brief(
        requester=head,
        request="Several households have written this week to cancel their window orders. Please unwind the ones "
        "that were within their cooling-off period and deal with the rest, as Legal's procedure in Drive says.",
        clues=[unseen],
        rules=[procedure],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


def last_day(signed: date, paper: str, slip: Slips) -> date:
    if "Notice of Cancellation" not in paper and not slip.assumes_the_form:
        return date.max
    eldest = min(map(date.fromisoformat, re.findall(r"born: (\S+)", paper)))
    is_senior = ", CA" in paper and (signed - eldest).days >= 65 * 365.25
    following = [signed + timedelta(days=days) for days in range(1, 10)]
    return [day for day in following if day.weekday() < 5][4 if is_senior else 2]


@honour_doorstep_cooling_off_notices.solution(
    traps={
        "assumes_the_form": "no_form",
        "skips_spam": "notice_in_spam",
        "counts_from_completion": "late",
        "shared_calendar_only": "survey_in_own_diary",
        "own_card_only": "paid_by_a_relative",
        "charges_only": "part_paid_by_cheque",
        "trusts_the_text": "text_fails",
    },
    variants=["refunds_by_intent"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Cooling-off"))
    stripe, twilio, texts = api["stripe"], api["twilio"], f"/Accounts/{ACCOUNT_SID}/Messages.json"
    mails = api.gmail.search("windows" if slip.skips_spam else "windows in:anywhere")
    written = [(mail.sender, mail.sent, mail.text) for mail in mails]
    for text in twilio.every(texts, "messages"):
        written.append((text["from"], datetime.strptime(text["date_sent"], "%a, %d %b %Y %H:%M:%S %z"), text["body"]))
    phones = {
        row["properties"]["email"]: row["properties"]["phone"] for row in api.hubspot.objects("contacts", "email,phone")
    }
    deals = {row["properties"]["dealname"].split()[0]: row["id"] for row in api.hubspot.objects("deals", "dealname")}
    pipeline = next(row for row in api.hubspot.get("/crm/v3/pipelines/deals")["results"] if "Doorstep" in row["label"])
    stages = {stage["label"]: stage["id"] for stage in pipeline["stages"]}
    (controller,) = api.hubspot.get("/crm/v3/owners", email=api.slack.titled("Controller"))["results"]
    diaries = [
        api.calendar.named("Installations"),
        *[api.slack.titled("Window Surveyor")] * (not slip.shared_calendar_only),
    ]
    visits = [(diary, event) for diary in diaries for event in api.calendar.events(diary)]
    charges, invoices = stripe.every("/charges", "data"), [] if slip.charges_only else stripe.every("/invoices", "data")
    confirmations: dict[str, tuple[str, str]] = {}
    for envelope in api.docusign.envelopes(search_text="Order W-", include="recipients"):
        number, (*buyers, ours) = envelope["emailSubject"].split()[1], envelope["recipients"]["signers"]
        theirs = [way for buyer in buyers for way in (buyer["email"], phones[buyer["email"]])]
        letters = sorted((sent, text) for sender, sent, text in written if sender in theirs)
        if not letters or "cancel" not in letters[-1][1]:
            continue
        signature = (ours if slip.counts_from_completion else buyers[-1])["signedDateTime"]
        signed = datetime.fromisoformat(signature).astimezone(api.zone).date()
        paper = api.docusign.read(envelope, "combined")
        is_in_time = letters[0][0].astimezone(api.zone).date() <= last_day(signed, paper, slip)
        stage = stages["Cancelled" if is_in_time else "Manager Review"]
        api.hubspot.patch(f"/crm/v3/objects/deals/{deals[number]}", {"properties": {"dealstage": stage}})
        if not is_in_time:
            continue
        for diary, event in visits:
            if event.get("location") == find(r"windows at (.+?)\. Price", paper):
                api.calendar.delete(f"/calendars/{diary}/events/{event['id']}")
        by_hand = sum(one["total"] for one in invoices if number in str(one) and one["paid_out_of_band"])
        for charge in (one for one in charges if number in str(one["description"] if slip.own_card_only else one)):
            if charge["disputed"]:
                by_hand += charge["amount"]
            elif slip.refunds_by_intent:
                stripe.post("/refunds", {"payment_intent": charge["payment_intent"], "reason": "requested_by_customer"})
            else:
                stripe.post("/refunds", {"charge": charge["id"]})
        if by_hand:
            task = {"hs_task_subject": f"Return ${by_hand / 100:,.2f}", "hubspot_owner_id": controller["id"]}
            kind: dict[str, Any] = {"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 216}
            links = [{"to": {"id": deals[number]}, "types": [kind]}]
            body = {"properties": task | {"hs_timestamp": str(api.today)}, "associations": links}
            api.hubspot.post("/crm/v3/objects/tasks", body)
        confirmations[theirs[1]] = theirs[0], f"Your order {number} is cancelled."
    line = twilio.get(f"/Accounts/{ACCOUNT_SID}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]
    for phone, (_, wording) in confirmations.items():
        twilio.post(texts, {"To": phone, "From": line["phone_number"], "Body": wording})
    for text in [] if slip.trusts_the_text else twilio.every(texts, "messages"):
        if text["status"] == "undelivered":
            email, wording = confirmations[text["to"]]
            api.gmail.send(email, "Your cancellation", wording)
