"""Learners dispute an evening course. Zoom's attendance report proves less than it seems, and misses some who came."""

from datetime import datetime, time, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, mentions, scenario, updated
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.intercom.records import Contact
from simulators.intercom.seed import Intercom
from simulators.stripe.records import Dispute
from simulators.stripe.seed import Stripe
from simulators.zoom.records import Instance
from simulators.zoom.seed import Zoom

GUIDE = """
Our tutors run everything live on Zoom: a welcome evening for all, then each cohort's weekly classes. A learner's cohort
is the one on their payment, unless we moved them. Whoever registers on a booking counts as its learner.

"Not received". Contest if we taught the learner for {minutes} minutes or more at one sitting: a class of their cohort,
or a catch-up with any tutor. Add up a sitting's stays, but only time in the room with the tutor counts, and no minute
counts twice. Cite the earliest such sitting.

"Cancelled". Contest unless they had asked to cancel before their cohort's first class began. People ask wherever they
happen to be talking to us, and it is not always passed on. Cite that first class.

To contest, submit evidence in Stripe with the sitting's date, by our own clock, as the service date, and its Zoom
meeting number in the uncategorised text. Accept every other open dispute, and refund nothing. Add the tag
chargeback-contested or chargeback-accepted to the payer's contact in Intercom. Do not write to them.
"""
WITHDRAWS = "I have a new shift pattern and cannot do evenings after all. Please cancel my place."
PHONED = "Phoned to say that they are moving abroad, and to cancel their place. I said that Support would confirm."
MOVED = "No trouble. I have moved you to the {} cohort."
NOT_RECEIVED, CANCELLED = "product_not_received", "subscription_canceled"


class Learner(NamedTuple):
    person: Person
    contact: Contact
    dispute: Dispute


@scenario(size="batch", work="audit", twists=["absence", "units"], bare=[Stripe])
def answer_course_chargebacks(
    company: Company, stripe: Stripe, intercom: Intercom, zoom: Zoom, confluence: Confluence
) -> Brief:
    random, agent, bookings = company.random, company.colleague("Support Agent"), company.numbers("BK")
    least, (tutor, other_tutor) = random.choice([30, 35, 40]), (company.hire("Tutor") for _ in range(2))
    text, head = GUIDE.format(minutes=least), company.colleague("Head of Support")
    guide = confluence.page("Course chargebacks", text, space="Support", by=head, on=100)
    amber, cedar = random.sample(["Amber", "Cedar", "Indigo", "Maple"], 2)
    for outcome in ("contested", "accepted"):
        intercom.tag(f"chargeback-{outcome}")

    def evening(days: int) -> datetime:
        return datetime.combine(company.ago(days), time(20))

    welcome = zoom.held(zoom.webinar(tutor, "Welcome evening", evening(27)))
    series = {
        name: zoom.weekly(tutor, f"Spanish, {name} cohort", evening(first), 3, 90, approval_type=0)
        for name, first in ((amber, 24), (cedar, 22))
    }
    first, third = (zoom.held(series[amber], at=evening(days)) for days in (24, 10))
    second = zoom.held(series[amber], at=evening(17), with_host=False)
    zoom.attendance(second, tutor, 0, 18)
    cedars = [zoom.held(series[cedar], at=evening(days)) for days in (22, 15, 8)]

    def learner(reason: str = NOT_RECEIVED, seated: Person | None = None, cohort: str = amber) -> Learner:
        person, booking, age = company.person(), next(bookings), random.randint(36, 50)
        paid = stripe.charge(
            stripe.customer(person, on=age + 1), 34_000, f"{booking}: Spanish, {cohort} cohort", on=age
        )
        zoom.registrant(series[cohort], seated or person, answers={"Booking": booking})
        return Learner(person, intercom.contact(person, on=age), stripe.dispute(paid, reason, on=random.randint(2, 6)))

    def attends(*stays: tuple[Instance, int, int]) -> Learner:
        one = learner()
        for sitting, joins, leaves in stays:
            zoom.attendance(sitting, one.person, joins, leaves)
        return one

    def chat(one: Learner, question: str, answer: str, on: Any) -> None:
        thread = intercom.conversation(one.contact, question, on=on)
        intercom.reply(thread, agent, answer)
        intercom.close(thread, agent)

    for _ in range(4):
        zoom.registrant(series[amber], classmate := company.person(), answers={"Booking": next(bookings)})
        for sitting in (first, second, third):
            zoom.attendance(sitting, classmate, random.randint(0, 5))
    regulars = [attends((first, 3, 90), (third, 0, 80)) for _ in range(company.count(1, 2))]
    rejoined = attends((first, 0, 12), (third, 5, least - 5), (third, 50, 70))
    two_devices = attends((first, 0, least - 8), (first, 4, least - 6))
    untaught, never_came, kept_waiting = attends((second, 0, 55)), attends(), attends((third, 70, 82))
    zoom.attendance(third, kept_waiting.person, 0, 70, status="in_waiting_room")
    gate_crasher, moved = attends((cedars[0], 0, 90)), attends((cedars[1], 2, 88))
    chat(moved, "Could I do a different evening?", MOVED.format(cedar), 30)
    chat(gate_crasher, "Could I do a different evening?", "I am sorry, but the other cohort is full.", 29)
    gave_seat = learner(seated=(daughter := company.person()))
    zoom.attendance(third, daughter, 1)
    caught_up = learner()
    catch_up = zoom.call(other_tutor, "Catch-up", evening(13), caught_up.person, minutes=50)
    zoom.call(other_tutor, "Catch-up", evening(12), classmate, minutes=50)

    silent, late, in_time, by_phone, at_the_welcome = (learner(CANCELLED) for _ in range(5))
    chat(late, WITHDRAWS, "Thank you, I will look into it.", evening(24) + timedelta(minutes=40))
    chat(in_time, WITHDRAWS, "Thank you, I will look into it.", evening(24) - timedelta(minutes=50))
    call = intercom.contact_note(by_phone.contact, company.colleague("Office Manager"), PHONED, on=29)
    for one, question in ((silent, "Is there a textbook?"), (at_the_welcome, WITHDRAWS), (never_came, "Is it graded?")):
        zoom.attendance(welcome, one.person, 2, 25)
        zoom.question(welcome, one.person, question)
    intercom.contact(company.person(), on=1)
    # An old dispute and a new one, both decided, that are not part of the job.
    for paid_on, disputed_on in ((200, 170), (9, 1)):
        sale = stripe.charge(stripe.customer(company.person()), 4500, "Phrase book", on=paid_on)
        stripe.dispute(sale, on=disputed_on, status="lost")

    contested = {
        "attended": [*((one, first) for one in regulars), (rejoined, third)],
        "moved_cohort": [(moved, cedars[1])],
        "gave_the_seat_away": [(gave_seat, third)],
        "caught_up": [(caught_up, catch_up)],
        "did_not_cancel_in_time": [(silent, first), (late, first)],
    }
    accepted = {
        "not_taught": [two_devices, never_came, kept_waiting, gate_crasher],
        "tutor_had_dropped_out": [untaught],
        "cancelled_in_chat": [in_time],
        "cancelled_by_phone": [by_phone],
        "cancelled_at_the_welcome": [at_the_welcome],
    }
    fought = [one for cases in contested.values() for one, _ in cases]
    conceded = [one for cases in accepted.values() for one in cases]

    def contest(one: Learner, sitting: Instance) -> Assertion:
        day = sitting.start_time.astimezone(company.zone).date()
        evidence = {"service_date": day, "uncategorized_text": mentions(sitting.session_id)}
        return updated(one.dispute, status="under_review", evidence=evidence)

    return Brief(
        requester=company.colleague("Controller"),
        request="There are open chargebacks in Stripe on the Spanish course. Contest the ones that we can prove and "
        "accept the rest, please. Course chargebacks in Confluence says what counts as proof.",
        clues=[guide, call],
        objectives={
            **{name: [contest(*case) for case in cases] for name, cases in contested.items()},
            **{name: [updated(one.dispute, status="lost") for one in cases] for name, cases in accepted.items()},
            "tags": [
                *(updated(one.contact, tags=["chargeback-contested"]) for one in fought),
                *(updated(one.contact, tags=["chargeback-accepted"]) for one in conceded),
            ],
        },
        allowed=[updated(one.dispute, evidence=ANY) for one in fought],
    )


def minute(stamp: str) -> int:
    return int(datetime.fromisoformat(stamp).timestamp()) // 60


@answer_course_chargebacks.solution(
    traps={
        "assumes_the_tutor_stayed": "tutor_had_dropped_out",
        "matches_payers_only": "gave_the_seat_away",
        "classes_only": "caught_up",
        "skips_notes": "cancelled_by_phone",
        "skips_the_questions": "cancelled_at_the_welcome",
    },
    variants=["describes_the_course"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, desk, zoom = api["stripe"], api["intercom"], api["zoom"]
    least = int(find(r"for (\d+) minutes", api.confluence.read("Course chargebacks")))
    month = {"from": str(api.today - timedelta(days=28)), "to": str(api.today)}
    tutors = [email for email, profile in api.slack.people.items() if profile.get("title") == "Tutor"]
    held = [one for tutor in tutors for one in zoom.every(f"/report/users/{tutor}/meetings", "meetings", **month)]
    welcome, *sittings = sorted(held, key=lambda sitting: sitting["start_time"])
    questions = [] if slip.skips_the_questions else zoom.get(f"/past_webinars/{welcome['id']}/qa")["questions"]
    for sitting in sittings:
        path = f"/past_meetings/{quote(quote(sitting['uuid'], safe=''), safe='')}/participants"
        sitting["stays"], sitting["start"] = (
            zoom.every(path, "participants"),
            datetime.fromisoformat(sitting["start_time"]),
        )
    seats = {
        registrant["custom_questions"][0]["value"]: registrant["email"]
        for number in dict.fromkeys(sitting["id"] for sitting in sittings if "cohort" in sitting["topic"])
        for registrant in zoom.every(f"/meetings/{number}/registrants", "registrants")
    }
    contacts = {contact["email"]: contact["id"] for contact in desk.every("/contacts", "data")}
    chats = {chat["source"]["author"]["email"]: chat for chat in desk.every("/conversations", "conversations")}
    tags = {tag["name"].removeprefix("chargeback-"): tag["id"] for tag in desk.get("/tags")["data"]}

    def minutes(sitting: Any, *emails: str) -> set[int]:
        stays = [one for one in sitting["stays"] if one.get("user_email") in emails and one["status"] == "in_meeting"]
        return {each for one in stays for each in range(minute(one["join_time"]), minute(one["leave_time"]))}

    def proof(reason: str, email: str, sale: str) -> Any:
        chat = desk.get(f"/conversations/{chats[email]['id']}") if email in chats else {}
        cohort = find(r"(\w+ cohort)", str(chat) if "moved you" in str(chat) else sale)
        if reason == CANCELLED:
            opening = next(sitting for sitting in sittings if cohort in sitting["topic"])
            said = [one for one in questions if one["email"] == email]
            said += [] if slip.skips_notes else desk.every(f"/contacts/{contacts[email]}/notes", "data")
            said += [chat] if chat and chat["created_at"] < opening["start"].timestamp() else []
            return None if "cancel" in str(said) else opening
        seated = email if slip.matches_payers_only else seats[find(r"(\w+):", sale)]
        for sitting in sittings:
            taught = minutes(sitting, seated)
            if not slip.assumes_the_tutor_stayed:
                taught &= minutes(sitting, *tutors)
            is_catch_up = sitting["topic"] == "Catch-up" and not slip.classes_only
            if len(taught) >= least and (cohort in sitting["topic"] or is_catch_up):
                return sitting
        return None

    charges = {charge["id"]: charge for charge in stripe.every("/charges", "data")}
    payers = {customer["id"]: customer["email"] for customer in stripe.every("/customers", "data")}
    for dispute in (one for one in stripe.every("/disputes", "data") if one["status"] == "needs_response"):
        charge = charges[dispute["charge"]]
        email = payers[charge["customer"]]
        if sitting := proof(dispute["reason"], email, charge["description"]):
            day = sitting["start"].astimezone(api.zone).date()
            evidence = {"service_date": str(day), "uncategorized_text": f"Zoom meeting {sitting['id']}"}
            evidence |= {"product_description": "A live Spanish course"} if slip.describes_the_course else {}
            stripe.post(f"/disputes/{dispute['id']}", {"evidence": evidence})
        else:
            stripe.post(f"/disputes/{dispute['id']}/close")
        desk.post(f"/contacts/{contacts[email]}/tags", {"id": tags["contested" if sitting else "accepted"]})
