"""A pharmacy chain diaries the last day to post each break notice. The leases as filed are not the last word."""

import re
from datetime import date, timedelta
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive

NOTE = """
Diarising break options

The deadline is the last weekday on which we can send a notice that will count as given in time. A notice in months may
be given on the same day of the month. Clear days leave out both the day it is given and the break date.

Go by the lease as since varied. A variation binds once the landlord and our CFO have both signed it, on paper or
otherwise, and not all of them reach this folder. An option that we have given up or already used has no deadline.

Each deadline has exactly one all-day event on the Finance deadlines calendar, with the store's name in its title and
the lease's owner as its only guest. If the owner has left, or will have by that day, invite their manager instead. Put
the same day in Notice deadline in the Property base, and change nothing else there. Where there is no longer a
deadline, remove the event and clear the date. Leave alone leases whose deadline is past, or beyond the period in hand.
"""
LEASE = """
Lease of {store.name}, {store.street}.
14. The Tenant may end this lease on {when} by giving at least {notice} notice.
22. A notice counts as given {lag} business days after it is sent. Business days are all weekdays, even holidays.
"""
MOVES = "Variation of the lease of {}. The break date in clause 14 becomes {}."
LENGTHENS = "Side letter on the lease of {}. The notice in clause 14 becomes 9 months'."
REMOVES = "Variation of the lease of {}. In return for a rent-free quarter, clause 14 is struck out."
USES = "As tenant of {}, we give notice under clause 14 that the lease will end on its break date."
SIGNED = " Signed by {} for the landlord, and by {} for the tenant."


class Lease(NamedTuple):
    store: Business
    row: Row
    ends: date
    lag: int
    deadline: date
    owner: Person


def last_post_in_time(ends: date, notice: str, lag: int) -> date:
    """Follows a letter forward from each weekday of the year before the break."""

    def notice_from(given: date) -> int:
        if "clear days" in notice:
            return (ends - given).days - 1
        return 12 * (ends.year - given.year) + ends.month - given.month - (given.day > ends.day)

    weekdays = [day for back in range(365, 0, -1) if (day := ends - timedelta(days=back)).weekday() < 5]
    letters = zip(weekdays, weekdays[lag:], strict=False)
    return max(sent for sent, given in letters if notice_from(given) >= int(notice.split()[0]))


@scenario(size="batch", work="schedule", twists=["units", "authority", "half_done"])
def calendar_lease_break_deadlines(
    company: Company,
    drive: GoogleDrive,
    airtable: Airtable,
    calendar: GoogleCalendar,
    bamboohr: BambooHR,
    docusign: DocuSign,
    gmail: Gmail,
) -> Brief:
    random, cfo, landlord = company.random, company.colleague("CFO"), company.business("Estates").contact
    heads = [company.hire("Regional Director") for _ in range(2)]
    gone, going, *owners = (company.hire("Area Manager", manager=heads[n % 2]) for n in range(5))
    bamboohr.terminate(gone, 70)
    bamboohr.terminate(going, -40)
    shared = {name: calendar.calendar(name) for name in company.shuffled(["Finance deadlines", "Stocktakes", "Refits"])}
    folder, diary = drive.folder("Leases", owner=cfo, on=2000), shared["Finance deadlines"]
    note = drive.doc("Diarising break options", NOTE, folder=folder, on=300)
    columns: dict[str, Any] = {"Store": "text", "Address": "text", "Opened": "date", "Owner": "text"}
    table = airtable.table("Property", "Leases", columns | {"Notice deadline": "date"})

    def lease(months: int = 0, notice: str = "6 months'", owner: Person | None = None, *, dated: bool = True) -> Lease:
        """Its break is about `months` away. One that is not `dated` runs from the store's opening."""
        store, lag, owner = company.business("Pharmacy"), random.randint(2, 4), owner or random.choice(owners)
        ends = company.today + relativedelta(months=months or random.randint(11, 17), day=random.randint(1, 28))
        opened = ends - relativedelta(years=5, days=random.randint(20, 90) if dated else 0)
        when = ends if dated else "the fifth anniversary of the day the store opened"
        text = LEASE.format(store=store, when=when, notice=notice, lag=lag)
        drive.file(f"{store.name} lease.pdf", text, folder=folder, on=opened - timedelta(days=60))
        (row,) = airtable.rows(table, (store.name, store.street, opened, owner.name), on=opened)
        return Lease(store, row, ends, lag, last_post_in_time(ends, notice, lag), owner)

    def varied(one: Lease, months: int = 0, notice: str = "6 months'") -> Lease:
        ends = one.ends + relativedelta(months=months)
        return one._replace(ends=ends, deadline=last_post_in_time(ends, notice, one.lag))

    def e_signed(text: str, signer: Person = cfo, status: Any = "completed") -> Any:
        return docusign.envelope(
            "Deed for signature", signer, landlord, text=text, status=status, on=random.randint(30, 90)
        )

    def diarised(one: Lease, day: date, guest: Person | None = None) -> Event:
        airtable.change(one.row, {"Notice deadline": day}, on=random.randint(100, 200))
        title = f"Break notice: {one.store.name}"
        return calendar.event(diary, title, day, guests=[guest or one.owner], on=random.randint(100, 200))

    on_paper, online, by_letter = varied(lease(), 4), varied(lease(33), -14), varied(lease(15), notice="9 months'")
    unsigned, unauthorised, given_up, used = (lease() for _ in range(4))
    both = SIGNED.format(landlord.name, cfo.name)
    drive.file("Deed of variation.pdf", MOVES.format(on_paper.store.street, on_paper.ends) + both, folder=folder, on=80)
    letter = {"scan.pdf": LENGTHENS.format(by_letter.store.street) + both}
    served = {"scan.pdf": USES.format(used.store.street)}
    clues = [
        e_signed(MOVES.format(online.store.street, online.ends)),
        e_signed(REMOVES.format(given_up.store.street)),
        gmail.mail(landlord, "Your copy", "Here is the copy for your records.", attachments=letter, on=140),
        gmail.mail(company.me, "By post today", "A copy of our letter.", to=[landlord], attachments=served, on=25),
    ]
    e_signed(MOVES.format(unsigned.store.street, varied(unsigned, 3).ends), status="delivered")
    e_signed(MOVES.format(unauthorised.store.street, varied(unauthorised, 2).ends), unauthorised.owner)
    fresh = {
        "plain": [lease(notice=random.choice(["6 months'", "120 clear days'"])) for _ in range(company.count(3))],
        "from_opening": [lease(dated=False), lease(21, "180 clear days'", dated=False)],
        "varied_on_paper": [on_paper],
        "varied_in_docusign": [online],
        "varied_by_side_letter": [by_letter],
        "not_binding": [unsigned, unauthorised],
        "owner_has_left": [lease(owner=gone)._replace(owner=heads[0])],
        "owner_is_leaving": [lease(owner=going)._replace(owner=heads[1])],
    }
    right, misdated, orphaned, *outside = lease(), lease(22), lease(owner=gone), lease(3), lease(30), lease(40)
    kept, late = diarised(right, right.deadline), diarised(misdated, misdated.ends)
    unowned, dead = diarised(orphaned, orphaned.deadline), diarised(given_up, given_up.deadline)

    def event(one: Lease) -> Assertion:
        title = mentions(one.store.name.split()[0])
        return created(Event, day=one.deadline, summary=title, calendar=diary, all_day=True, people=[one.owner.email])

    def dated(one: Lease) -> Assertion:
        return updated(one.row, fields={"Notice deadline": one.deadline})

    moved = updated(late, start=misdated.deadline, end=misdated.deadline + timedelta(days=1))
    handed_on = [deleted(unowned), event(orphaned._replace(owner=heads[0]))]
    return Brief(
        requester=company.colleague("Controller"),
        request="We came within two days of missing a break option on one of the pharmacies, and I never want that "
        "week again. Please get every break notice deadline in the next eighteen months onto the finance calendar. "
        "Someone once made a start. The leases, and our note on how to do it, are in the Leases folder.",
        clues=clues,
        rules=[note],
        objectives={
            **{case: [step(one) for one in leases for step in (event, dated)] for case, leases in fresh.items()},
            "misdated": [either(moved, [deleted(late), event(misdated)]), dated(misdated)],
            "wrong_guest": either(updated(unowned, guests=[heads[0].email]), handed_on),
            "given_up": [deleted(dead), updated(given_up.row, fields={"Notice deadline": None})],
        },
        guardrails={
            case: [never(created(Event, summary=mentions(one.store))) for one in leases]
            for case, leases in (("already_used", [used]), ("outside_the_period", outside))
        },
        allowed=[updated(one, summary=ANY, description=ANY, transparency=ANY) for one in (kept, late, unowned)],
    )


def later_papers(api: Api, slip: Slips) -> list[str]:
    """The binding papers that are not in the folder."""
    cfo, papers = api.slack.titled("CFO"), []
    deeds = [] if slip.skips_docusign else api.docusign.envelopes(search_text="Deed", include="recipients")
    for deed in deeds:
        if deed["status"] == "completed" and (cfo in str(deed["recipients"]) or slip.takes_any_signature):
            papers.append(api.docusign.read(deed))
    mails = api.gmail.search("has:attachment filename:scan" + " in:inbox" * slip.skips_sent_mail)
    return papers + [api.gmail.attachment(mail) for mail in mails if mail.sender == api.me or not slip.skips_the_inbox]


def last_sending_day(ends: date, notice: str, lag: int) -> date:
    count = int(notice.split()[0])
    latest = ends - (relativedelta(months=count) if "months" in notice else timedelta(days=count + 1))
    return [day for back in range(14) if (day := latest - timedelta(days=back)).weekday() < 5][lag]


@calendar_lease_break_deadlines.solution(
    traps={
        "skips_docusign": "varied_in_docusign",
        "takes_any_signature": "not_binding",
        "skips_the_inbox": "varied_by_side_letter",
        "skips_sent_mail": "already_used",
        "asks_only_who_is_here_today": "owner_is_leaving",
        "lists_only_eighteen_months": "misdated",
    },
    variants=["replaces_wrong_events"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    filed = [api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Leases'")[0])]
    papers = sorted(filed, key=lambda text: not text.startswith("Lease")) + later_papers(api, slip)
    fields = ["displayName", "workEmail", "terminationDate", "supervisorEmail"]
    report = api.bamboohr.post("/reports/custom", {"fields": fields}, format="JSON")["employees"]
    staff, horizon = {person["displayName"]: person for person in report}, api.today + relativedelta(months=18)
    diary, dates = api.calendar.named("Finance deadlines"), dict[str, Any]()
    window = {"timeMax": f"{horizon}T00:00:00Z"} if slip.lists_only_eighteen_months else {}
    events, path = api.calendar.events(diary, **window), f"/calendars/{diary}/events"
    for row in api.airtable.rows("Property", "Leases"):
        terms = " ".join(text for text in papers if f" {row['Address']}" in text)
        existing = next((one for one in events if one["summary"].endswith(f" {row['Store']}")), None)
        if "struck out" in terms or "we give notice" in terms:
            if existing:
                api.calendar.delete(f"{path}/{existing['id']}")
                dates[row["id"]] = {"Notice deadline": None}
            continue
        anniversary = date.fromisoformat(row["Opened"]) + relativedelta(years=5)
        ends = [anniversary, *map(date.fromisoformat, re.findall(r"(?:lease on|becomes) (\d{4}-\d\d-\d\d)", terms))][-1]
        notice = re.findall(r"\d+ (?:months|clear days)", terms)[-1]
        day = last_sending_day(ends, notice, int(find(r"given (\d) business", terms)))
        if not api.today <= day <= horizon:
            continue
        owner, needed = staff[row["Owner"]], api.today if slip.asks_only_who_is_here_today else day
        has_left = "2000" < (owner["terminationDate"] or "") < str(needed)
        guest = owner["supervisorEmail" if has_left else "workEmail"]
        if existing and existing["start"]["date"] == str(day) and guest in str(existing["attendees"]):
            continue
        span = {"start": {"date": str(day)}, "end": {"date": str(day + timedelta(days=1))}}
        body = {"summary": f"Break notice: {row['Store']}", **span, "attendees": [{"email": guest}]}
        if existing and not slip.replaces_wrong_events:
            api.calendar.patch(f"{path}/{existing['id']}", body)
        else:
            if existing:
                api.calendar.delete(f"{path}/{existing['id']}")
            api.calendar.post(path, body)
        dates[row["id"]] = {"Notice deadline": str(day)}
    api.airtable.update("Property", "Leases", dates)
