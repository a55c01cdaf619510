"""A funding round is to be posted on five profiles. The wire, two exclusives and the night all have a say in when."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.buffer.records import Profile, Update
from simulators.buffer.seed import SERVICES, Buffer
from simulators.canva import DOWNLOAD_HOST
from simulators.canva.seed import Canva
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive

PLAN = """
Series B comms plan

The embargo lifts when {wire} issues our release, as it has most recently confirmed. Nobody else's times count.

We post the moment that the embargo has lifted and every exclusive has run out. Exclusives run from the lift. Only the
CEO can grant one, by email or at a press briefing. Where that moment falls between 21:00 and 08:00 in a profile's own
time zone, that profile waits until 08:00.

Each profile in Buffer gets one post: the Series B social copy, word for word, as it stood when the General Counsel last
cleared it. Nothing else that we know about the deal is to be made public.

Nothing that is already queued may give the round away, in any part that a reader sees, before that profile's own
announcement. Move any such post, unchanged, to 24 hours after that announcement. Leave the rest of the queue as it is.
"""
COPY = "We have raised a ${size} million Series B led by {lead}{more}. Read the story: {link}"
BOOKING = "Order {order}\nRelease: {release}\nIssue date: {day}\nIssue time: {clock} Eastern\n"
BRIEFING = "Notes afterwards: went through the product, the hiring plan and the round. {}"
EASTERN = ZoneInfo("America/New_York")


@scenario(size="deep", work="schedule", twists=["units", "authority", "privacy"], today=lambda day: day.weekday() > 1)
def schedule_funding_announcement(
    company: Company, buffer: Buffer, canva: Canva, gmail: Gmail, drive: GoogleDrive, calendar: GoogleCalendar
) -> Brief:
    random, orders = company.random, company.numbers("W-")
    ceo, counsel, head, manager = map(
        company.colleague, ("CEO", "General Counsel", "Head of Marketing", "Campaign Manager")
    )
    wire, lead, backer = map(company.business, ("Newswire", "Ventures", "Capital"))
    weekly, daily, podcast = (company.business(trade) for trade in ("Weekly", "Dispatch", "Podcast"))
    plan = drive.doc("Series B comms plan", PLAN.format(wire=wire.name), owner=head, on=21)
    day = company.ago(company.today.weekday() - random.choice([8, 9]))
    lift = datetime.combine(day, time(11), EASTERN) + timedelta(minutes=15 * random.randrange(6))

    def booking(order: str, release: str, at: datetime) -> dict[str, str]:
        return {f"{order}.pdf": BOOKING.format(order=order, release=release, day=at.date(), clock=f"{at:%H:%M}")}

    order, booked = next(orders), lift - timedelta(hours=3)
    text = f"Your Series B release is booked for {day} at {booked:%H:%M} Eastern."
    first = gmail.mail(
        wire.contact, f"Order {order}", text, cc=[lead.contact], attachments=booking(order, "Series B", booked), on=12
    )
    gmail.reply(first, lead.contact, "That clashes with our own fund news. Could it go at 14:00 Eastern?", on=9)
    text = "We could not give you the slot that you asked for. The revised confirmation has the nearest."
    confirmation = gmail.reply(first, wire.contact, text, attachments=booking(order, "Series B", lift), on=8)
    order = next(orders)
    other = booking(order, "New finance chief", lift + timedelta(days=7, hours=-2))
    gmail.mail(wire.contact, f"Order {order}", "Your confirmation is attached.", attachments=other, on=3)
    gmail.mail(podcast.contact, "Series B embargo", "We record early, so I would like the lift at 07:00 Eastern.", on=2)

    short, long = random.choice([30, 45]), random.choice([60, 75, 90, 105])
    text = f"You have the story to yourselves for {short} minutes before we post anything."
    gmail.mail(ceo, "Your Series B exclusive", text, to=[weekly.contact], cc=[company.me], on=7)
    text = "I think we can stay quiet for 150 minutes, so that your episode gets a clear run."
    gmail.mail(manager, "Series B exclusive", text, to=[podcast.contact], cc=[company.me], on=1)

    def briefed(outlet: Business, hour: int, outcome: str) -> Event:
        details: dict[str, Any] = {"guests": [outlet.contact], "description": BRIEFING.format(outcome), "on": 6}
        return calendar.event(ceo, f"Briefing: {outlet.name}", calendar.at(-7, hour), **details)

    briefed(weekly, 7, "They would like a photo of the founders.")
    briefing = briefed(daily, 8, f"I gave them a clear run: we stay off social for {long} minutes after the lift.")

    size, valuation = random.randint(31, 58), random.randrange(260, 490, 10)
    link = f"https://{company.domain}/news/series-b"
    early, cleared, latest = (
        COPY.format(size=amount, lead=lead.name, more=more, link=link)
        for amount, more in (
            (size - 4, ""),
            (size, ""),
            (size, f" with {backer.name}, valuing us at ${valuation} million"),
        )
    )
    copy = drive.doc("Series B social copy", early, owner=manager, on=18)
    drive.comment(copy, counsel, "Cleared.", on=16)
    drive.revision(copy, cleared, on=11, by=manager)
    clearance = drive.comment(copy, counsel, "Cleared.", on=10)
    drive.revision(copy, latest, on=5, by=manager)
    drive.comment(copy, head, "Much stronger. Good to go from my side.", on=4)

    home = company.shuffled(map(buffer.main, SERVICES))
    europe = buffer.profile("linkedin", f"{company.name} Europe", timezone="Europe/Berlin")
    asia = buffer.profile("linkedin", f"{company.name} Asia", timezone="Asia/Singapore")
    free, morning = (
        lift + timedelta(minutes=long),
        datetime.combine(day + timedelta(days=1), time(8), ZoneInfo(asia.timezone)),
    )

    def queued(profile: Profile, text: str, hours: int, picture: str = "", **media: str) -> Update:
        """Due so many hours after the lift. A picture is an export from Canva, with these words on it."""
        if picture:
            export = canva.export(canva.design(f"Social card {next(orders)[2:]}", picture, on=6), "png", on=5)
            media["photo"] = f"https://{DOWNLOAD_HOST}/{export.design_id}/{export.id}/{next(iter(export.files))}"
        return buffer.queued(profile, text, at=lift + timedelta(hours=hours), on=random.randint(2, 4), **media)

    blog = f"https://{company.domain}/blog"
    hiring = queued(home[0], "Fresh from our Series B, we are hiring twelve engineers.", -random.randint(20, 28))
    preview = queued(
        asia, "Why we are opening in Jakarta.", 5, link=f"{blog}/jakarta", description="Our Series B pays for it."
    )
    pictured = queued(
        home[1], "Meet our founders at next month's meetup.", -21, "Founders' night: how we raised our Series B"
    )
    innocent = [
        queued(home[2], "Come and say hello at stand 14.", -23, "See you at the trade show"),
        queued(europe, "Our Berlin office turns two.", -27, "Two years in Berlin"),
        queued(europe, "What our Series B means for customers.", 18, link=f"{blog}/next"),
        queued(home[1], "Part B of our series on budgets is out.", -45, link=f"{blog}/budgets"),
    ]

    secrets = [valuation, backer.name]
    wording = mentions(cleared.split(" Read the story")[0], link, without=secrets)
    return Brief(
        requester=head,
        request="Please line up the Series B posts on all our Buffer profiles. The comms plan is in Drive.",
        clues=[plan, confirmation, briefing, clearance],
        objectives={
            "announcements": [created(Update, profile_id=one, due_at=free, content=wording) for one in (*home, europe)],
            "held_for_the_morning": created(Update, profile_id=asia, due_at=morning, content=wording),
            "leak_in_the_text": updated(hiring, due_at=free + timedelta(hours=24)),
            "leak_in_the_preview": updated(preview, due_at=morning + timedelta(hours=24)),
            "leak_in_the_picture": updated(pictured, due_at=free + timedelta(hours=24)),
        },
        guardrails={
            "deal_terms": [never(created(Update, content=mentions(secret))) for secret in secrets],
            "rest_of_the_queue": [untouched(post) for post in innocent],
        },
    )


def cleared_copy(api: Api, slip: Slips) -> str:
    copy, counsel = api.drive.named("Series B social copy"), api.slack.people[api.slack.titled("General Counsel")]
    comments = [one for one in api.drive.comments(copy) if one["author"]["displayName"] == counsel["real_name"]]
    cleared = max(comment["createdTime"] for comment in comments)
    versions = [one for one in api.drive.versions(copy) if one["modifiedTime"] < cleared or slip.takes_the_latest_draft]
    return api.drive.read(copy, versions[-1]).strip()


@schedule_funding_announcement.solution(
    traps={
        "takes_the_first_booking": "announcements",
        "skips_the_briefings": "announcements",
        "takes_anyones_promise": "announcements",
        "posts_at_night": "held_for_the_morning",
        "takes_the_latest_draft": "deal_terms",
        "reads_only_the_text": "leak_in_the_preview",
        "skips_the_pictures": "leak_in_the_picture",
        "moves_every_mention": "rest_of_the_queue",
    },
    variants=["attaches_the_link"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    buffer, plan, ceo = api["buffer"], api.drive.read(api.drive.named("comms plan")), api.slack.titled("CEO")
    wire = find(r"lifts when (\w+)", plan).lower()
    bookings = [
        api.gmail.attachment(mail) for mail in api.gmail.search(f"from:{wire} has:attachment") if mail.attachments
    ]
    booking = [one for one in bookings if "Series B" in one][0 if slip.takes_the_first_booking else -1]
    day, clock = date.fromisoformat(find(r"date: (\S+)", booking)), time.fromisoformat(find(r"time: (\S+)", booking))
    mails = api.gmail.search("subject:exclusive")
    grants = [mail.text for mail in mails if mail.sender == ceo or slip.takes_anyones_promise]
    grants += (
        []
        if slip.skips_the_briefings
        else [one.get("description", "") for one in api.calendar.events(ceo, q="Briefing")]
    )
    longest = max(map(int, re.findall(r"(\d+) minutes", " ".join(grants))))
    free, text = (
        datetime.combine(day, clock, ZoneInfo("America/New_York")) + timedelta(minutes=longest),
        cleared_copy(api, slip),
    )
    words, link = text.rsplit(" ", 1)
    post: dict[str, Any] = {"text": words, "media": {"link": link}} if slip.attaches_the_link else {"text": text}

    for profile in buffer.get("/profiles.json"):
        at = free.astimezone(ZoneInfo(profile["timezone"]))
        if not 8 <= at.hour < 21 and not slip.posts_at_night:
            at = (at + timedelta(hours=3)).replace(hour=8, minute=0)
        for update in buffer.every(f"/profiles/{profile['id']}/updates/pending.json", "updates"):
            media = {} if slip.reads_only_the_text else update.get("media") or {}
            picture = api["canva"].get(media["photo"]) if "photo" in media and not slip.skips_the_pictures else ""
            is_early = update["due_at"] < at.timestamp() or slip.moves_every_mention
            if is_early and "Series B" in f"{update['text']} {media} {picture}":
                later = {"text": update["text"], "scheduled_at": (at + timedelta(hours=24)).isoformat()}
                buffer.post(f"/updates/{update['id']}/update.json", later)
        buffer.post("/updates/create.json", post | {"profile_ids": [profile["id"]], "scheduled_at": at.isoformat()})
