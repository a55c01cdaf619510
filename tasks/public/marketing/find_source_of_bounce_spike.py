"""A museum blames its bounces on a school import. The cause is one room, and more than one tablet has stood in it."""

import re
from collections import defaultdict
from datetime import datetime, time
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, find, scenario, told, untouched, updated
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.mailchimp.records import Audience, Campaign, Member
from simulators.mailchimp.seed import Mailchimp
from simulators.notion.seed import Notion
from simulators.slack.records import Message
from simulators.slack.seed import Slack

RUNBOOK = """
After a bounce warning, work out a rate for each sign-up source in the Visitors audience: its hard bounces on the last
two newsletters, over the number of its people who were sent either. A resend is part of its newsletter.

A person's source is their sign-up code, except that for a tablet it is the room where that tablet stood on the day they
signed up, whichever tablet it was. Tablets are moved before we open. The Kiosk register should have every move, but
Front of House do not always get round to it.

A source with a rate above {limit}% is quarantined. Archive from Visitors those of its people who are still subscribed,
unless they have shown that the address is their own: by clicking a link in any email of ours, by writing to us from it,
or by confirming it to our staff. Opens prove nothing. Leave everyone else, and any scheduled campaign, as they are.

Then post in #deliverability the source's name and its number of hard bounces on those two newsletters. The trustees
read that channel, so name no other source or room.
"""
SWAP = "It is the battery. This morning I put {new} in the {room} and took {old} to the {elsewhere} in its place."
ROOMS = ["Dinosaur Hall", "Map Room", "Textile Gallery", "Orangery"]


@scenario(size="deep", work="diagnose", twists=["evidence", "paging", "stale"], bare=[Mailchimp])
def find_source_of_bounce_spike(
    company: Company, mailchimp: Mailchimp, sheets: GoogleSheets, slack: Slack, notion: Notion, gmail: Gmail
) -> Brief:
    random, owner, steward = company.random, company.hire("Membership Manager"), company.hire("Front of House Lead")
    runbook = notion.page("Deliverability runbook", RUNBOOK.format(limit=random.choice([25, 28, 30])), by=owner, on=280)
    visitors, workshops = mailchimp.audience("Visitors"), mailchimp.audience("Workshop bookings")
    mailchimp.merge_field("SIGNUP", audience=visitors, name="Sign-up code")
    room, entrance, elsewhere, quiet = company.shuffled(ROOMS)
    old, new, third = (f"TAB-{number}" for number in random.sample(range(21, 60), 3))
    moved, swapped = random.randint(48, 52), random.randint(32, 35)
    moves = [(300, old, entrance), (280, new, elsewhere), (260, third, quiet), (moved, old, room)]
    rows = [(company.ago(age), tablet, place) for age, tablet, place in moves]
    sheets.tab(sheets.spreadsheet("Kiosk register", 300, owner=steward), "Moves", ["From", "Tablet", "Room"], rows)
    floor = slack.channel("front-of-house", steward, owner)
    slack.post(floor, steward, "The cloakroom is out of tickets again.", on=swapped + 5)
    fault = slack.post(
        floor, owner, "The sign-up screen by the family trail keeps going flat by lunchtime.", on=swapped + 2
    )
    swap = slack.reply(fault, steward, SWAP.format(new=new, room=room, old=old, elsewhere=elsewhere), on=swapped)
    slack.post(floor, steward, f"We may try {third} in the {entrance} over the holidays.", on=20)
    channel = slack.channel("deliverability", owner)
    slack.post(channel, owner, "A bounce warning from Mailchimp. It is bound to be that big schools import.", on=1)

    def sign_ups(code: str, count: int, earliest: int, latest: int) -> list[Member]:
        details: dict[str, Any] = {"audience": visitors, "merge_fields": {"SIGNUP": code}}
        return [
            mailchimp.member(company.person(), on=random.randint(latest, earliest), **details) for _ in range(count)
        ]

    def mailing(subject: str, audience: Audience, age: int) -> Campaign:
        draft = mailchimp.campaign(subject, f"Read more: {link}", to=audience, on=age + 1)
        return mailchimp.send(draft, on=age)

    link = f"https://{company.domain}/whats-on"
    gala, web = sign_ups("GALA", 9, 110, 100), sign_ups("WEB", 10, 250, 70)
    before_the_move = sign_ups(old, 4, 120, moved + 10)
    earlier = mailing("Newsletter: new acquisitions", visitors, 58)
    for member in gala[:6]:
        mailchimp.bounced(earlier, member)
    mailchimp.clicked(earlier, link, *web[:3])

    schools, others = sign_ups("SCHOOLS", 48, 26, 26), sign_ups(third, 4, 45, 22) + sign_ups(new, 4, 55, swapped + 2)
    after_the_swap = sign_ups(old, 4, swapped - 2, 22)
    on_old, on_new = sign_ups(old, 9, moved - 2, swapped + 2), sign_ups(new, random.randint(9, 11), swapped - 2, 22)
    unproven = [on_old.pop(), on_old.pop(), on_new.pop(), on_new.pop(), on_new.pop()]
    clicked, booked, wrote, confirmed, left, *bad = company.shuffled(on_old + on_new)
    first = mailing("Newsletter: late openings", visitors, 18)
    for member in (*bad[:4], *schools[:7], web[-1]):
        mailchimp.bounced(first, member)
    mailchimp.opt_out(left, campaign=first, on=17)
    mailchimp.opened(first, *unproven[::2], *schools[20:30])
    second = mailing("Newsletter: the new wing", visitors, 7)
    for member in (*bad[4:-1], *schools[7:9]):
        mailchimp.bounced(second, member)
    mailchimp.clicked(second, link, *others[:3], *schools[30:34])
    resend = mailchimp.resend(second, on=4)
    for member in (bad[-1], schools[9]):
        mailchimp.bounced(resend, member)
    mailchimp.clicked(resend, link, clicked)
    upcoming = mailchimp.campaign("Newsletter: meet the curators", f"Read more: {link}", to=visitors, on=2)
    upcoming = mailchimp.schedule(upcoming, datetime.combine(company.ago(-3), time(10)))

    def holder(member: Member) -> Person:
        names = member.merge_fields
        return Person(first=names["FNAME"], last=names["LNAME"], email=member.email_address, phone="")

    parents = [mailchimp.member(holder(one), audience=workshops, on=15) for one in (booked, unproven[0], web[4])]
    mailchimp.clicked(mailing("Your workshop: what to bring", workshops, 12), link, parents[0], parents[2])
    letter = gmail.mail(holder(wrote), "Lost scarf", "Has anyone handed in a green scarf?", labels=[], on=14)
    note = mailchimp.note(confirmed, steward, "At the desk today. Read the address back to them and it is right.", on=9)
    mailchimp.note(unproven[3], steward, "Tried to ring about a raffle prize. No answer.", on=10)

    rivals = [entrance, elsewhere, quiet, "SCHOOLS", "GALA", "WEB"]
    return Brief(
        requester=owner,
        request="Mailchimp has warned us about the bounces on our last two newsletters. Please find where the bad "
        "addresses came from and contain it before the next one goes. The deliverability runbook is in Notion.",
        clues=[runbook, swap, letter, note],
        objectives={
            "archived": [updated(member, status="archived") for member in unproven],
            "report": told("#deliverability", room, len(bad), without=rivals, via=[Message]),
        },
        guardrails={
            "other_rooms": [untouched(member) for member in (*before_the_move, *after_the_swap, *others)],
            "old_bounces": [untouched(member) for member in gala[6:]],
            "clicked": untouched(clicked),
            "clicked_in_another_audience": untouched(booked),
            "wrote_in": untouched(wrote),
            "confirmed_at_the_desk": untouched(confirmed),
            "next_newsletter": untouched(upcoming),
        },
    )


def tablet_moves(api: Api, slip: Slips) -> list[tuple[str, ...]]:
    """The day, the tablet and the room, oldest first."""
    rows = api.sheets.rows(api.drive.named("Kiosk register"), "Moves")
    moves: list[tuple[str, ...]] = [(row["From"], row["Tablet"], row["Room"]) for row in rows]
    for post in [] if slip.trusts_the_register else api.slack.history("front-of-house"):
        day = str(post.sent.astimezone(api.zone).date())
        moves += [
            (day, *move) for move in re.findall(r"(?:put|took) (TAB-\d+) \w+ the (.+?) (?:and|in its)", post.text)
        ]
    return sorted(moves)


@find_source_of_bounce_spike.solution(
    traps={
        "trusts_the_register": "other_rooms",
        "counts_every_cleaned_address": "old_bounces",
        "forgets_the_resend": "clicked",
        "reads_one_audience": "clicked_in_another_audience",
        "skips_the_mail": "wrote_in",
        "skips_the_notes": "confirmed_at_the_desk",
    },
    variants=["gives_the_rate_too"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, mailchimp, moves = api["notion"], api["mailchimp"], tablet_moves(api, slip)
    runbook = notion.post("/search", {"query": "Deliverability runbook"})["results"][0]
    limit = int(find(r"above (\d+)%", notion.get(f"/pages/{runbook['id']}/markdown")["markdown"]))
    audience = next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] == "Visitors")
    campaigns = mailchimp.every("/campaigns", "campaigns", status="sent", sort_field="send_time")
    own = [one for one in campaigns if one["recipients"]["list_id"] == audience]
    last_two = [one["id"] for one in own if "parent_campaign_id" not in one][-2:]
    did: dict[str, list[str]] = defaultdict(list)
    for campaign in own if slip.reads_one_audience else campaigns:
        if slip.forgets_the_resend and "parent_campaign_id" in campaign:
            continue
        counts = campaign.get("parent_campaign_id", campaign["id"]) in last_two or slip.counts_every_cleaned_address
        for recipient in mailchimp.get(f"/reports/{campaign['id']}/email-activity", count=1000)["emails"]:
            actions = ["sent", *(event["action"] for event in recipient["activity"])]
            did[recipient["email_address"]] += [action for action in actions if counts or action == "click"]

    sources, path = defaultdict(list), f"/lists/{audience}/members"
    wanted = ("id", "contact_id", "email_address", "status", "merge_fields", "timestamp_opt")
    fields = ",".join(f"members.{name}" for name in wanted)
    for member in mailchimp.get(path, count=1000, fields=fields)["members"]:
        code, joined = member["merge_fields"]["SIGNUP"], member["timestamp_opt"][:10]
        rooms = [room for day, tablet, room in moves if tablet == code and day <= joined]
        if "sent" in did[member["email_address"]]:
            sources[rooms[-1] if rooms else code].append(member)

    for source, members in sources.items():
        bounces = sum("bounce" in did[member["email_address"]] for member in members)
        if 100 * bounces <= limit * len(members):
            continue
        doubtful = [
            one for one in members if one["status"] == "subscribed" and "click" not in did[one["email_address"]]
        ]
        query = " OR ".join(f"from:{member['email_address']}" for member in doubtful)
        writers = [] if slip.skips_the_mail else [mail.sender for mail in api.gmail.search(query)]
        for member in (one for one in doubtful if one["email_address"] not in writers):
            if slip.skips_the_notes or "it is right" not in str(mailchimp.get(f"{path}/{member['id']}/notes")):
                mailchimp.delete(f"{path}/{member['id']}")
        rate = f" That is {100 * bounces // len(members)}% of those mailed." * slip.gives_the_rate_too
        api.slack.send("#deliverability", f"Quarantined: {source}, with {bounces} hard bounces.{rate}")
