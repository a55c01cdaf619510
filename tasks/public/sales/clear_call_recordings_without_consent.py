"""A month of sales recordings is checked guest by guest, and some that lack consent must be kept all the same."""

import re
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    mentions,
    scenario,
    untouched,
)
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Account, Opportunity, Task
from simulators.salesforce.seed import Salesforce
from simulators.zoom.records import Instance, Meeting, Recording
from simulators.zoom.seed import Zoom

POLICY = """
Recording sales calls

1. This covers every Zoom recording whose host was in Sales when it was made.
2. A guest who lives in CA, FL, IL or WA, going by their own record in Salesforce, must have consented. They did if the
transcript has the host saying that the call is recorded while they were on it, or if they agreed in writing to its
being recorded, when they booked or at any other time before it.
3. Any guest, wherever they live, may withdraw afterwards by writing to any part of the company.
4. A recording goes if one guest's consent is missing or withdrawn. The only exception is for what falls under a
preservation notice from the General Counsel, which is served on the people concerned for them to acknowledge.
5. Before you delete one, log a completed task on that customer's open opportunity, with the Zoom meeting ID (the
number, without spaces) in its subject. Log none for a recording that stays. Do not write to guests or hosts.
"""
HOLD = "Preserve all records of our dealings with {0} and the companies that it owns, until I release them."
NOTICE = "So that everyone knows, I am recording this call."
TALK = ["How do you handle this today?", "Mostly by hand.", "Let me show you ours.", "Do send the pricing."]
QUESTION = "May we record this call?"
ALL_PARTY, ONE_PARTY = ["CA", "FL", "IL", "WA"], ["OH", "TX", "CO", "NY"]


class Call(NamedTuple):
    firm: Business
    account: Account
    deal: Opportunity
    meeting: Meeting
    held: Instance
    recording: Recording
    day: date


@scenario(size="batch", work="revoke", twists=["absence", "authority", "ordering"], bare=[Zoom])
def clear_call_recordings_without_consent(
    company: Company, zoom: Zoom, salesforce: Salesforce, gmail: Gmail, drive: GoogleDrive, docusign: DocuSign
) -> Brief:
    random, counsel, head = company.random, company.colleague("General Counsel"), company.colleague("Head of Sales")
    *reps, leaver = (company.hire("Account Executive", "Sales", manager=head) for _ in range(3))
    month = (company.today.replace(day=1) - timedelta(days=1)).replace(day=1)
    days = [day for day in (month + timedelta(days=n) for n in range(1, 19)) if day.weekday() < 5]
    policy = drive.doc("Call recording policy", POLICY, owner=counsel, on=300)

    def record(held: Instance, host: Person, guest: Person, *notices: int) -> Recording:
        """The lines are five minutes apart, and `notices` says which of them give notice."""
        lines = [
            (guest, "Hello, can you hear me?"),
            (host, "Loud and clear."),
            *zip([host, guest] * 2, TALK, strict=True),
        ]
        return zoom.recording(held, *((host, NOTICE) if n in notices else line for n, line in enumerate(lines)))

    def call(states: list[str], *notices: int, host: Person | None = None, answer: str = "", times: int = 1) -> Call:
        firm, host = (
            company.business(random.choice(["Dental", "Freight", "Realty", "Foods"])),
            host or random.choice(reps),
        )
        account = salesforce.account(firm, owner=head if host == leaver else host, type="Prospect", on=400)
        salesforce.contact(firm.contact, account, mailing_state=random.choice(states), on=390)
        salesforce.opportunity(account, f"{firm.name} - Pilot", 4000, stage="Closed Lost", on=300)
        deal = salesforce.opportunity(account, f"{firm.name} - Rollout", random.randrange(9000, 40_000, 500), on=90)
        day, topic = random.choice(days), f"{firm.name} {random.choice(['demo', 'discovery', 'follow-up'])}"
        start = datetime(day.year, day.month, day.day, random.randint(9, 15), tzinfo=company.zone)
        booking: dict[str, Any] = {"approval_type": 0} if answer else {}
        meeting = zoom.weekly(host, topic, start, times) if times > 1 else zoom.meeting(host, topic, start, **booking)
        if answer:
            zoom.registrant(meeting, firm.contact, answers={QUESTION: answer})
        held = zoom.held(meeting, firm.contact)
        return Call(firm, account, deal, meeting, held, record(held, host, firm.contact, *notices), day)

    def joined_late(late: Call, states: list[str], *, by_phone: bool = False) -> Call:
        guest, mobile = company.person(late.firm), company.person().phone
        salesforce.contact(guest, late.account, mailing_state=random.choice(states), mobile_phone=mobile, on=380)
        zoom.attendance(late.held, mobile.removeprefix("+") if by_phone else guest, joins=random.randint(12, 16))
        return late

    doomed = {
        "no_notice": call(ALL_PARTY),
        "late_joiner": joined_late(call(ALL_PARTY, 1), ALL_PARTY),
        "dialled_in": joined_late(call(ONE_PARTY, 1), ALL_PARTY, by_phone=True),
        "leavers_call": call(ALL_PARTY, host=leaver),
        "first_of_a_series": call(ALL_PARTY, host=reps[0], times=2),
        "refused_when_booking": call(ALL_PARTY, answer="No"),
        "withdrew_by_mail": call(ALL_PARTY, 1),
        "withdrew_through_support": call(ONE_PARTY, 1),
        "coaching_example": call(ALL_PARTY),
        "hold_released": call(ALL_PARTY),
    }
    kept = {
        "notice_repeated": joined_late(call(ALL_PARTY, 1, 4), ALL_PARTY),
        "late_from_elsewhere": joined_late(call(ALL_PARTY, 1), ONE_PARTY, by_phone=True),
        "agreed_by_mail": call(ALL_PARTY),
        "agreed_when_booking": call(ALL_PARTY, answer="Yes"),
        "subsidiary_on_hold": call(ALL_PARTY),
        "hold_served_on_the_rep": call(ALL_PARTY, host=reps[1]),
    }
    clean = [call(ALL_PARTY, 1, host=leaver), *(call(ONE_PARTY) for _ in range(company.count(2, 3)))]
    salesforce.change(clean[1].account, billing_state="CA", on=380)
    series = doomed["first_of_a_series"]
    second = zoom.held(series.meeting, series.firm.contact, at=series.held.start_time + timedelta(weeks=1))
    sequel = record(second, reps[0], series.firm.contact, 1)
    zoom.user(leaver, status="inactive")
    salesforce.deactivate(leaver, on=month + timedelta(days=27))

    def write(about: Call, subject: str, text: str, days_after: int) -> Any:
        return gmail.mail(about.firm.contact, subject, text, on=about.day + timedelta(days=days_after))

    def ticket(about: Call, text: str) -> Any:
        return salesforce.case(
            about.account, "Our call", text, supplied_email=about.firm.contact.email, on=about.day + timedelta(days=3)
        )

    def hold(firm: Business) -> Any:
        return gmail.mail(counsel, "Preservation notice", HOLD.format(firm.name), on=random.randint(70, 90))

    owner, served = company.business("Holdings"), kept["hold_served_on_the_rep"].firm
    salesforce.change(kept["subsidiary_on_hold"].account, parent=salesforce.account(owner, on=500), on=380)
    gmail.reply(
        hold(doomed["hold_released"].firm), counsel, "That matter has settled, and I release this notice.", on=1
    )
    keepsake = (
        f"Whatever Legal says, please keep the {doomed['coaching_example'].firm.name} call. I train people on it."
    )
    gmail.mail(head, "Recordings", keepsake, on=1)
    ticket(clean[0], "Could you send me a link to the recording? A colleague would like to see it.")
    text = HOLD.format(served.name)
    clues = [
        hold(owner),
        docusign.envelope("Notice from Legal", reps[1], status="completed", text=text, sender=counsel, on=65),
        write(kept["agreed_by_mail"], "Our call", "You asked about recording the call. That is fine by me.", -2),
        write(doomed["withdrew_by_mail"], "Our call", "On reflection, I withdraw my consent to that recording.", 2),
        ticket(
            doomed["withdrew_through_support"], "I said more than I should. I withdraw my consent to the recording."
        ),
    ]
    logs = {
        name: created(Task, what_id=one.deal, subject=mentions(one.meeting.id), status="Completed")
        for name, one in doomed.items()
    }
    return Brief(
        requester=counsel,
        request=f"Please check the sales calls recorded in {month:%B} against our call recording policy, and remove "
        "the recordings that we may not keep.",
        clues=clues,
        rules=[policy],
        objectives={name: [logs[name], deleted(one.recording)] for name, one in doomed.items()},
        guardrails={
            **{name: untouched(one.recording) for name, one in kept.items()},
            "consented": [untouched(sequel), *(untouched(one.recording) for one in clean)],
            "logged_first": [in_order(logs[name], deleted(one.recording)) for name, one in doomed.items()],
        },
    )


@clear_call_recordings_without_consent.solution(
    traps={
        "lists_active_hosts": "leavers_call",
        "matches_by_email_only": "dialled_in",
        "deletes_by_number": "first_of_a_series",
        "skips_the_cases": "withdrew_through_support",
        "skips_the_bookings": "agreed_when_booking",
        "reads_only_mailed_holds": "hold_served_on_the_rep",
        "logs_afterwards": "logged_first",
    },
    variants=["deletes_for_good"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, select = api["zoom"], api.salesforce.select
    states = re.findall(
        r"[A-Z]{2}", find(r"lives in (.+?), going", api.drive.read(api.drive.named("recording policy")))
    )
    last = api.today.replace(day=1) - timedelta(days=1)
    period: dict[str, Any] = {"from": str(last.replace(day=1)), "to": str(last)}
    users = zoom.every("/users", "users") + (
        [] if slip.lists_active_hosts else zoom.every("/users", "users", status="inactive")
    )
    hosts = [user["id"] for user in users if user.get("dept") == "Sales"]
    recordings = [one for host in hosts for one in zoom.every(f"/users/{host}/recordings", "meetings", **period)]
    fields = "Email, MobilePhone, MailingState, AccountId, Account.Name, Account.Parent.Name"
    contacts = select(f"{fields} FROM Contact WHERE MailingState != null")
    deals = {row["AccountId"]: row["Id"] for row in select("Id, AccountId FROM Opportunity WHERE IsClosed = false")}

    letters = [(mail.sender, mail.text) for mail in api.gmail.search("recording")]
    cases = [] if slip.skips_the_cases else select("SuppliedEmail, Description FROM Case")
    letters += [(case["SuppliedEmail"], case["Description"] or "") for case in cases]
    agreed, withdrew = ([who for who, text in letters if words in text] for words in ("fine by me", "I withdraw"))
    mailed = api.gmail.search("subject:Preservation")
    released = [mail.thread_id for mail in mailed if "I release this" in mail.text]
    holds = [mail.text for mail in mailed if mail.thread_id not in released]
    holds += [] if slip.reads_only_mailed_holds else map(api.docusign.read, api.docusign.envelopes(search_text="Legal"))
    preserved = [find(r"dealings with (.+?) and the", text) for text in holds]

    def contact(stay: Any) -> Any:
        key = stay.get("user_email") or (None if slip.matches_by_email_only else f"+{stay['name']}")
        return next((row for row in contacts if key and key in (row["Email"], row["MobilePhone"])), None)

    def lacks_consent(recording: Any, guests: list[tuple[Any, Any]]) -> bool:
        if any(guest["Email"] in withdrew for _, guest in guests):
            return True
        needed = [
            (stay, guest) for stay, guest in guests if guest["MailingState"] in states and guest["Email"] not in agreed
        ]
        if not needed:
            return False
        transcript, start = (
            zoom.get(recording["recording_files"][-1]["download_url"]),
            datetime.fromisoformat(recording["start_time"]),
        )
        notices = [
            start + timedelta(minutes=int(at))
            for at in re.findall(r"00:(\d\d):\S+ --> \S+\n.*I am recording", transcript)
        ]
        unwarned = [
            guest for stay, guest in needed if all(at < datetime.fromisoformat(stay["join_time"]) for at in notices)
        ]
        if not unwarned or slip.skips_the_bookings:
            return bool(unwarned)
        booked = zoom.attempt("GET", f"/meetings/{recording['id']}/registrants").body.get("registrants", [])
        willing = [one["email"] for one in booked if one["custom_questions"][0]["value"] == "Yes"]
        return any(guest["Email"] not in willing for guest in unwarned)

    tasks, doomed = [], []
    for recording in recordings:
        uuid = quote(quote(recording["uuid"], safe=""), safe="")
        stays = zoom.every(f"/past_meetings/{uuid}/participants", "participants")
        guests = [(stay, contact(stay)) for stay in stays if contact(stay)]
        account = guests[0][1]["Account"]
        is_held = any(firm and firm["Name"] in preserved for firm in (account, account["Parent"]))
        if not is_held and lacks_consent(recording, guests):
            task = {"Subject": f"Recording of {recording['id']} removed", "WhatId": deals[guests[0][1]["AccountId"]]}
            tasks.append(task | {"attributes": {"type": "Task"}, "Status": "Completed"})
            doomed.append(recording["id"] if slip.deletes_by_number else uuid)
    if not slip.logs_afterwards:
        api.salesforce.post("/composite/sobjects", {"records": tasks})
    for id in doomed:
        zoom.delete(f"/meetings/{id}/recordings", action="delete" if slip.deletes_for_good else "trash")
    if slip.logs_afterwards:
        api.salesforce.post("/composite/sobjects", {"records": tasks})
