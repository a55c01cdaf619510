"""A setup specialist is off sick. Which calls are off, who still wants one, and in which language?"""

import re
from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    never,
    scenario,
    told,
    untouched,
)
from simulators.bamboohr.seed import BambooHR
from simulators.calendly.records import SchedulingLink
from simulators.calendly.seed import Calendly
from simulators.core import Business, Record
from simulators.intercom.records import ConversationPart
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import UNREACHABLE, Twilio

PLAYBOOK = """
Cancel their Calendly setup calls on the days that BambooHR has approved. A call goes ahead only if another setup
specialist is on it and is at work that day.

Everyone who loses a call gets a single-use link to their cover's Setup call, as a reply in their Intercom chat about
the booking. Send no link if their business has another setup call that is going ahead, or if they have told any of us
that they no longer want one.

- Spanish, on any plan: {0.name}
- English, on Enterprise: {1.name}
- English, on Standard: {2.name}

The language on an Intercom profile is only the browser's. If the customer has asked us for another, go by that.

If a cancelled call was due in the next four hours, also text the reminder number on the booking. The text has to
arrive, so if it does not, use the other number that we hold for them.
"""
QUESTION = "Anything we should know?"
ANSWERS = ["We have three sites.", "I will share my screen.", "We are moving off spreadsheets.", "Nothing special."]
OPENERS = ["I have booked my setup call. What should I bring?", "Just booked our setup call. Is an hour enough?"]
SPANISH = "Rang about the import. Asked that we hold any calls in Spanish."
GAVE_UP = "Thanks. By the way, we have set it all up ourselves, so we no longer want the setup call."
RANG_OFF = "Rang the front desk. Their accountant did the import, so they no longer want the setup call."
# The day and hour of each call that is lost. Today is day 0.
SLOTS = [(0, 14), (0, 15), (0, 16), *((day, hour) for day in (1, 2) for hour in (9, 11, 13, 15))]


@scenario(size="batch", work="schedule", twists=["stale", "follow_up", "evidence"], today=lambda day: day.weekday() < 2)
def rebook_sick_specialists_sessions(
    company: Company, calendly: Calendly, bamboohr: BambooHR, intercom: Intercom, notion: Notion, twilio: Twilio
) -> Brief:
    random, lead = company.random, company.hire("Onboarding Lead", "Support")
    team = [company.hire("Setup Specialist", "Support", manager=lead) for _ in range(5)]
    sick, on_holiday, *covers = company.shuffled(team)
    playbook = notion.page("When a setup specialist is away", PLAYBOOK.format(*covers), by=lead, on=120)
    bamboohr.leave(sick, company.today, type="Sick", on=1)
    extension = bamboohr.leave(sick, company.ago(-1), company.ago(-2), type="Sick", on=0)
    bamboohr.leave(on_holiday, company.ago(-2), on=30)
    types = {one: calendly.event_type("Setup call", one, minutes=60, questions=[QUESTION]) for one in team}
    joint = calendly.event_type("Setup call with import", sick, on_holiday, minutes=60, pooling_type="collective")
    now = calendly.world.start.now.astimezone(company.zone)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Record] = [playbook, extension]
    allowed = []

    def at(day: int, hour: int) -> datetime:
        return (now + timedelta(days=day)).replace(hour=hour, minute=0, second=0)

    def elsewhere(business: Business) -> Any:
        """A call next week with someone who is well, booked by another of the business's people."""
        start = at(7 + random.randrange(3), random.randint(9, 16))
        return calendly.booking(types[random.choice(covers)], company.person(business), start, on=random.randint(2, 6))

    no_link = ["withdrew_by_text", "withdrew_in_another_chat", "withdrew_by_phone", "colleague_has_booked"]
    spanish = ["spanish_profile", "spanish_when_booking", "spanish_by_phone"]
    cases = [*no_link, *spanish, "other_call_was_cancelled"]
    slots = dict(zip(cases, random.sample(SLOTS, len(cases)), strict=True))
    slots |= {"text_arrives": (0, 10), "text_fails": (0, 12), "co_host_is_away": (2, 16)}
    going_ahead = {"co_hosted": (1, 16), "specialist_is_a_guest": (2, 10), "back_at_work": (3, 9)}
    for case, (day, hour) in company.shuffled((slots | going_ahead).items()):
        business, plan = company.business("Veterinary"), random.choice(["Standard", "Enterprise"])
        person, mobile = business.contact, company.person().phone
        language = "es" if case == "spanish_profile" else "en"
        account = intercom.company(business, plan=plan, on=20)
        contact = intercom.contact(person, companies=[account], language_override=language, on=20)
        answer = "Please could we do this in Spanish?" if case == "spanish_when_booking" else random.choice(ANSWERS)
        booking = calendly.booking(
            joint if case.startswith("co_host") else types[sick],
            person,
            at(day, hour),
            on=12,
            answers={QUESTION: answer},
            guests=[covers[0]] if case == "specialist_is_a_guest" else [company.person(business)] * (hour % 2),
            text_reminder_number=mobile,
        )
        chat = intercom.conversation(contact, random.choice(OPENERS), assignee=sick, on=random.randint(8, 11))
        intercom.reply(chat, sick, "An hour and your client list will do. See you then.")
        if case in ("withdrew_in_another_chat", "text_arrives", "other_call_was_cancelled"):
            other = intercom.conversation(contact, "Where do I find my invoices?", on=random.randint(3, 6))
            intercom.reply(other, lead, "They are under Settings, then Billing.")
            thanks = intercom.reply(other, contact, GAVE_UP if case in no_link else "Found them, thanks.")
            intercom.close(other, lead)
            clues += [thanks] * (case in no_link)
        match case:
            case "withdrew_by_text":
                clues.append(twilio.reply(mobile, "We no longer want the setup call, thank you.", on=2))
            case "withdrew_by_phone" | "spanish_by_phone":
                clues.append(intercom.contact_note(contact, lead, RANG_OFF if case in no_link else SPANISH, on=4))
            case "colleague_has_booked":
                clues.append(elsewhere(business))
            case "other_call_was_cancelled":
                calendly.cancel(elsewhere(business), "I will be at a conference.", on=1)
            case "text_fails":
                twilio.undeliverable(mobile, UNREACHABLE)
                objectives["second_number"].append(told(person.phone, via=[Message]))
        reply: dict[str, Any] = {"conversation_id": chat, "part_type": "comment"}
        if case in going_ahead:
            guardrails[case].append(untouched(calendly.event_of(booking)))
        else:
            objectives["cancellations"].append(deleted(calendly.event_of(booking)))
        if case in going_ahead or case in no_link:
            guardrails[case].append(never(created(ConversationPart, **reply, body=mentions("calendly.com"))))
            allowed.append(created(ConversationPart, **reply))
            continue
        cover = covers[0 if case in spanish else 1 if plan == "Enterprise" else 2]
        link = created(SchedulingLink, event_type_id=types[cover])
        objectives[case] += [link, created(ConversationPart, **reply, body=mentions(link))]
        if case.startswith("text"):
            objectives[case].append(told(mobile, via=[Message]))
    for _ in range(company.count(4)):
        elsewhere(company.business("Veterinary"))
    intercom.close(intercom.conversation(company.person(), "Do you have a phone app?", on=1), lead)

    return Brief(
        requester=lead,
        request=f"{sick.name} is off sick. Can you sort out their customer setup calls, so that nobody turns up to an "
        "empty room? The playbook for when a specialist is away is in Notion.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[*allowed, *(told(one).many() for one in team)],
    )


@rebook_sick_specialists_sessions.solution(
    traps={
        "trusts_any_co_host": "co_host_is_away",
        "reads_one_chat": "withdrew_in_another_chat",
        "skips_contact_notes": "spanish_by_phone",
        "misses_the_phone_call": "withdrew_by_phone",
        "matches_by_address": "colleague_has_booked",
        "assumes_delivery": "second_number",
    },
    variants=["gives_a_reason"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendly, intercom, twilio, account = api["calendly"], api["intercom"], api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    page = api["notion"].post("/search", {"query": "setup specialist"})["results"][0]
    playbook, sick = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"], find(r"> (.+?) is off", request)
    covers = dict(re.findall(r"on (any plan|Enterprise|Standard): (.+)", playbook))
    week = {"start": str(api.today), "end": str(api.today + timedelta(14))}
    leave = api.bamboohr.get("/time_off/requests", **week, status="approved")
    organization = calendly.get("/users/me")["resource"]["current_organization"]
    listed = calendly.every("/event_types", "collection", organization=organization)
    types = {one["profile"]["name"]: one["uri"] for one in listed if one["name"] == "Setup call"}
    specialists = {email: one["real_name"] for email, one in api.slack.people.items() if one["real_name"] in types}

    lost, ahead = [], []
    since = f"{api.today}T00:00:00Z"
    for event in calendly.every("/scheduled_events", "collection", organization=organization, min_start_time=since):
        start = datetime.fromisoformat(event["start_time"]).astimezone(api.zone)
        away = [one["name"] for one in leave if one["start"] <= str(start.date()) <= one["end"]]
        away = [name for name in away if name == sick or not slip.trusts_any_co_host]
        people = [one["user_email"] for one in event["event_memberships"]] + [
            one["email"] for one in event["event_guests"]
        ]
        if event["status"] == "active":
            (invitee,) = calendly.every(f"{event['uri']}/invitees", "collection")
            if any(specialists[email] not in away for email in people if email in specialists):
                ahead.append(invitee["email"] if slip.matches_by_address else invitee["email"].partition("@")[2])
            else:
                calendly.post(
                    f"{event['uri']}/cancellation", {"reason": "Your host is away."} if slip.gives_a_reason else {}
                )
                lost.append((start, invitee))

    contacts = {one["email"]: one for one in intercom.every("/contacts", "data")}
    plans = {one["id"]: one["plan"].get("name") for one in intercom.every("/companies", "data")}
    chats, me = intercom.every("/conversations", "conversations"), intercom.get("/me")["id"]
    texts = twilio.every(f"{account}/Messages.json", "messages")
    sender = twilio.get(f"{account}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]
    for start, invitee in lost:
        contact, mobile = contacts[invitee["email"]], invitee["text_reminder_number"]
        for number in (mobile, contact["phone"]) if start.date() == api.today and start.hour < 13 else ():
            text = {"To": number, "From": sender, "Body": "Sorry, today's setup call is off. We have sent you a link."}
            sid = twilio.post(f"{account}/Messages.json", text)["sid"]
            if slip.assumes_delivery or twilio.get(f"{account}/Messages/{sid}.json")["status"] == "delivered":
                break
        theirs = [chat for chat in chats if chat["source"]["author"]["id"] == contact["id"]]
        (about,) = (chat for chat in theirs if "setup call" in chat["source"]["body"])
        others = [
            intercom.get(f"/conversations/{one['id']}") for one in theirs if one != about and not slip.reads_one_chat
        ]
        notes = [] if slip.skips_contact_notes else intercom.every(f"/contacts/{contact['id']}/notes", "data")
        notes = [note for note in notes if not (slip.misses_the_phone_call and "front desk" in note["body"])]
        said = str([invitee["questions_and_answers"], others, notes, [one for one in texts if one["from"] == mobile]])
        if "no longer want" in said or invitee["email"].partition("@")[2] in ahead:
            continue
        is_spanish = contact["language_override"] == "es" or "in Spanish" in said
        cover = covers["any plan" if is_spanish else plans[contact["companies"]["data"][0]["id"]]]
        link = calendly.post(
            "/scheduling_links", {"owner": types[cover], "owner_type": "EventType", "max_event_count": 1}
        )
        body = f"Sorry, we have had to cancel. Please book with {cover}: {link['resource']['booking_url']}"
        intercom.post(
            f"/conversations/{about['id']}/reply",
            {"message_type": "comment", "type": "admin", "admin_id": me, "body": body},
        )
