"""Every call to the vet helpline shows as completed, even those that were only hold music. Who is owed what?"""

import re
from collections import defaultdict
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_total,
    scenario,
    untouched,
    updated,
)
from simulators.freshdesk.seed import Freshdesk
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.stripe.records import Refund
from simulators.stripe.seed import Stripe
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio

TERMS = """
Owners pay for a consultation and then ring us. While they hold, Twilio rings the duty vet on {vet} as a call \
of its own.

If the vet never picked up, the whole fee is due back.

If the vet's call ended within two minutes, half the fee is due back, unless a vet rang the owner within fifteen \
minutes of the drop, on any of their numbers, and spoke to them. Vets sometimes use their own phones for this, and we \
take their word if they have recorded it.

Otherwise nothing is due. Whatever an owner has already had back for that consultation, as money or as credit, comes \
off what is due. Refund the rest to the payment for that consultation.

On every ticket tagged helpline, set Outcome to what was due in all, even if a colleague has paid it. Leave the status \
alone and send nothing: the practice manager writes to each owner.
"""
RULING = "Not for an emergency consultation. Where half would be due on one of those, the whole fee is."
RANG_BACK = "Line dropped, so I rang straight back from my own mobile and we finished the consultation."
VOICEMAIL = "The person you are calling is not available. [tone] Hello, this is the vet. Sorry we were cut off."
SPOKE = "Hello again, sorry we were cut off. - That's all right. As I was saying, she is off her food."
COMPLAINT = "I paid for my call on {0:%Y-%m-%d} at about {0:%H:%M} {1} time and got no help. I want my money back."
ZONES = {"Eastern": "America/New_York", "Central": "America/Chicago", "Pacific": "America/Los_Angeles"}
FULL, HALF, NONE = "Full refund", "Half refund", "No refund"
# What became of the vet's call, and what is due.
CASES = {
    "second_call_of_the_day": ("unanswered", FULL),
    "half_refunded_already": ("unanswered", FULL),
    "earlier_refund_failed": ("unanswered", FULL),
    "given_credit": ("unanswered", FULL),
    "credit_for_something_else": ("unanswered", FULL),
    "settled_already": ("dropped", HALF),
    "emergency": ("dropped", FULL),
    "rung_back_late": ("dropped", HALF),
    "rung_back_to_voicemail": ("dropped", HALF),
    "rung_back": ("dropped", NONE),
    "rung_back_on_the_mobile": ("dropped", NONE),
    "vet_left_a_note": ("dropped", NONE),
    "vet_logged_the_time": ("dropped", NONE),
    "never_connected": ("unanswered", FULL),
    "dropped": ("dropped", HALF),
    "connected": ("connected", NONE),
}


@scenario(size="batch", work="reconcile", twists=["units", "half_done"], bare=[Stripe])
def refund_calls_that_never_connected(
    company: Company, desk: Freshdesk, twilio: Twilio, stripe: Stripe, notion: Notion, calendar: GoogleCalendar
) -> Brief:
    random, manager, vet = company.random, company.hire("Practice Manager", "Support"), company.hire("Vet", "Support")
    terms = notion.page("Helpline refund terms", TERMS.format(vet=vet.phone), by=manager, on=120)
    notion.comment(terms, manager, "These apply to members and to other owners alike.", on=120)
    ruling = notion.comment(notion.block(terms, "half the fee"), manager, RULING, on=60)
    desk.custom_field("ticket", "cf_outcome", FULL, HALF, NONE)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Any] = [ruling]

    for turn, case in enumerate(company.shuffled([*CASES, "never_connected", "dropped", "connected", "connected"])):
        (leg, due), owner, mobile = CASES[case], company.person(), company.person().phone
        days, fee = 6 + turn, 200 * random.randint(20, 40)
        began = calendar.at(-days, random.randint(13, 17), random.randint(0, 59))
        desk.contact(owner, mobile=mobile, on=random.randint(40, 300))
        payer, is_emergency = stripe.customer(owner), case in ("emergency", "rung_back", "never_connected")
        label = "Emergency consultation" if is_emergency else "Consultation"
        charge = stripe.charge(payer, fee, label, on=began - timedelta(minutes=4))
        seconds = {"unanswered": 0, "dropped": random.randint(25, 85), "connected": random.randint(150, 700)}[leg]
        twilio.call(owner, seconds + 25 if seconds else random.randint(300, 600), on=began)
        status: Any = "completed" if seconds else random.choice(["no-answer", "busy"])
        twilio.call(vet, seconds, inbound=False, status=status, on=began + timedelta(seconds=20))
        if case == "second_call_of_the_day":
            morning = began - timedelta(hours=3)
            guardrails["other_consultation"].append(
                untouched(stripe.charge(payer, fee, label, on=morning - timedelta(minutes=4)))
            )
            twilio.call(owner, 420, on=morning)
            twilio.call(vet, 395, inbound=False, on=morning + timedelta(seconds=20))
        if case.startswith("rung_back"):
            number = mobile if case == "rung_back_on_the_mobile" else owner.phone
            heard, wait = VOICEMAIL if "voicemail" in case else SPOKE, 40 if case == "rung_back_late" else 6
            twilio.call(
                number, random.randint(70, 200), inbound=False, transcript=heard, on=began + timedelta(minutes=wait)
            )

        zone = random.choice([*ZONES])
        text = COMPLAINT.format(began.astimezone(ZoneInfo(ZONES[zone])), zone)
        ticket = desk.ticket(
            owner, "Helpline call", text, tags=["helpline"], on=began + timedelta(minutes=3 if leg == "dropped" else 20)
        )
        if case == "vet_left_a_note":
            desk.reply(ticket, vet, RANG_BACK, private=True, on=began + timedelta(minutes=25))
        if case == "vet_logged_the_time":
            clues.append(desk.time_entry(ticket, vet, 12, note=RANG_BACK, on=began + timedelta(minutes=5)))
        desk.reply(ticket, manager, "I am sorry. We will look at the call records.", on=days - 1)
        had = {"half_refunded_already": fee // 2, "settled_already": fee // 2, "given_credit": 1500}.get(case, 0)
        if "already" in case:
            stripe.refund(charge, had, on=days - 2)
        if case == "earlier_refund_failed":
            stripe.refund(charge, fee // 2, fails="unknown", on=days - 2)
            desk.reply(ticket, manager, "Refunded half for now.", private=True, on=days - 2)
        if "credit" in case:
            reason = f"Goodwill for the helpline call on {began.date()}" if had else "Referred a friend"
            credit = stripe.credit(payer, 1500, description=reason, on=days - 2)
            clues += [credit] * bool(had)
        if "credit" in case or random.random() < 0.2:
            # The next invoice takes up any credit, so that the customer's balance shows none.
            stripe.invoice(payer, ("Flea treatment", 3400), status="paid", on=days - 4)

        objectives[case].append(updated(ticket, custom_fields={"cf_outcome": due}))
        if owed := {FULL: fee, HALF: fee // 2, NONE: 0}[due] - had:
            objectives[case].append(created(Refund, charge=charge, amount=in_total(owed)))
        else:
            guardrails["nothing_owed"].append(untouched(charge))
    for days in (1, 40):
        desk.ticket(caller := company.person(), "Vaccination dates", "When is the booster due?", on=days)
        stripe.charge(stripe.customer(caller), 5200, "Vaccination", on=days)

    return Brief(
        requester=manager,
        request="Would you go through the complaints about paid helpline calls in Freshdesk, and refund what the call "
        "records support? The refund terms are in Notion, along with the rulings that I have added to them.",
        clues=clues,
        rules=[terms],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@refund_calls_that_never_connected.solution(
    traps={
        "skips_account_credit": "given_credit",
        "skips_time_entries": "vet_logged_the_time",
        "skips_inline_comments": "emergency",
        "skips_transcripts": "rung_back_to_voicemail",
        "knows_one_number": "rung_back_on_the_mobile",
    },
    variants=["refunds_by_intent"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, stripe, notion, account = api["freshdesk"], api["stripe"], api["notion"], f"/Accounts/{ACCOUNT_SID}"
    (terms,) = notion.post("/search", {"query": "Helpline refund terms"})["results"]
    blocks = notion.every(f"/blocks/{terms['id']}/children", "results")
    vet = find(r"duty vet on (\+\d+)", str(blocks))
    rulings = (
        "" if slip.skips_inline_comments else str([notion.get("/comments", block_id=block["id"]) for block in blocks])
    )
    calls, recordings, transcripts = (
        api["twilio"].every(f"{account}/{kind}.json", kind.lower())
        for kind in ("Calls", "Recordings", "Transcriptions")
    )
    machines = [one["recording_sid"] for one in transcripts if "[tone]" in one["transcription_text"]]
    voicemails = [one["call_sid"] for one in recordings if one["sid"] in machines and not slip.skips_transcripts]
    contacts, charges = {one["id"]: one for one in desk.every("/contacts")}, stripe.every("/charges", "data")
    payers = {one["email"]: one["id"] for one in stripe.every("/customers", "data")}
    entries = [] if slip.skips_time_entries else desk.every("/time_entries")

    def calls_to(numbers: list[str], since: datetime) -> list[Any]:
        soon = (
            call
            for call in calls
            if since <= parsedate_to_datetime(call["start_time"]) <= since + timedelta(minutes=15)
        )
        return [call for call in soon if call["to"] in numbers and call["sid"] not in voicemails]

    for ticket in desk.every("/search/tickets", "results", query="\"tag:'helpline'\""):
        ((day, clock, zone),) = re.findall(r"on (\S+) at about (\S+) (\w+)", ticket["description_text"])
        began, owner = (
            datetime.fromisoformat(f"{day} {clock}").replace(tzinfo=ZoneInfo(ZONES[zone])),
            contacts[ticket["requester_id"]],
        )
        theirs = (one for one in charges if one["customer"] == payers[owner["email"]])
        charge = min(theirs, key=lambda one: abs(one["created"] - began.timestamp()))
        (leg,) = calls_to([vet], began)
        due = NONE if leg["status"] == "completed" else FULL
        if due == NONE and int(leg["duration"]) < 120:
            logged = [entry for entry in entries if entry["ticket_id"] == ticket["id"]]
            said = str([desk.every(f"/tickets/{ticket['id']}/conversations"), logged])
            numbers = [owner["phone"]] + ([] if slip.knows_one_number else [owner["mobile"]])
            if not calls_to(numbers, parsedate_to_datetime(leg["end_time"])) and "rang straight back" not in said:
                due = FULL if "Emergency" in charge["description"] and "emergency" in rulings else HALF
        owed = {FULL: charge["amount"], HALF: charge["amount"] // 2, NONE: 0}[due] - charge["amount_refunded"]
        if owed and not slip.skips_account_credit:
            credits = stripe.every(f"/customers/{charge['customer']}/balance_transactions", "data")
            owed += sum(credit["amount"] for credit in credits if "helpline" in str(credit.get("description")))
        if owed:
            payment = (
                {"payment_intent": charge["payment_intent"]} if slip.refunds_by_intent else {"charge": charge["id"]}
            )
            stripe.post("/refunds", payment | {"amount": owed})
        desk.put(f"/tickets/{ticket['id']}", {"custom_fields": {"cf_outcome": due}})
