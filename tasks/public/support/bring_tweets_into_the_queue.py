"""A railway's weekend of posts becomes tickets, less what is already in hand, already over, or for the press office."""

import re
from collections import defaultdict
from datetime import timedelta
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
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.notion.seed import Notion
from simulators.twitter.records import Tweet
from simulators.twitter.seed import Twitter
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

PLAYBOOK = """
A post to us needs a ticket when its author had a problem of their own with lost property, assistance or fares, and has
not since said that it is sorted. Leave all other posts alone.

Keep to one ticket for each passenger and journey. If the help desk has already heard of the problem by any route, use
the live ticket that holds it, and leave that ticket as it is.

A new ticket goes to the group for that kind of problem, with the booking reference in its first comment. Its requester
is the help desk user with the member's current email address. Members in the Loyalty base matches handles to people,
but its Email column is an import, and lags behind what the loyalty desk has been told.

Every such thread needs one public reply from us, to its first post, with the right ticket number. Never give
a booking reference or an email address. Send no DMs.

Journalists get neither a ticket nor a reply, whatever their problem: the press office is already on to them. That goes
for anyone whom we have down as press, and few say so in their bio.
"""
PROBLEMS = {
    "Lost property": ["I left my {thing} on the {train}.", "I think I left my {thing} in coach B of the {train}."],
    "Assistance": ["Nobody brought the ramp I booked for the {train}.", "No ramp for my chair on the {train}."],
    "Fares": ["I was charged twice for the {train}.", "I was charged the peak fare for the off-peak {train}."],
}
SIGNS = {"left my": "Lost property", "ramp": "Assistance", "charged": "Fares"}
THINGS = ["scarf", "laptop", "violin", "rucksack", "umbrella", "camera"]
TOWNS = ["Albany", "Hudson", "Utica", "Syracuse", "Rome", "Buffalo"]
SORTED = "Never mind, all sorted: it was at home the whole time."
CHATTER = ["Lovely crew on the morning train today.", "The new seats are a big improvement.", "What a sunset, coach C."]


@scenario(size="batch", work="route", twists=["identity", "privacy", "half_done"], today=lambda day: not day.weekday())
def bring_tweets_into_the_queue(
    company: Company, twitter: Twitter, zendesk: Zendesk, airtable: Airtable, notion: Notion
) -> Brief:
    random, lead, agent = company.random, company.colleague("Support Lead"), company.colleague("Support Agent")
    playbook, bookings = notion.page("Social playbook", PLAYBOOK, by=lead, on=140), company.numbers("BK")
    groups = {name: zendesk.group(name, agent) for name in PROBLEMS}
    members = airtable.table("Loyalty", "Members", {"Name": "text", "X handle": "text", "Email": "text"})
    people = [company.person() for _ in range(company.count(5) + 16)]
    rows = {}
    for person in people:
        zendesk.user(person, on=random.randint(100, 600))
        (rows[person],) = airtable.rows(members, (person.name, twitter.user(person).username, person.email))
    two_trips, two_threads, moved, emailed, added_on, merged, answered, misanswered, *rest = people
    found_it, found_it_quietly, reporter, listed, regular, *ordinary = rest
    references: dict[str, str] = {}
    objectives = defaultdict[str, list[Assertion]](list)

    def complain(person: Person, kind: str = "", days_ago: int = 2) -> tuple[Tweet, str]:
        kind, booking = kind or random.choice(list(PROBLEMS)), next(bookings)
        train = f"{random.randint(6, 7)}:{random.randint(10, 59)} to {random.choice(TOWNS)}"
        words = random.choice(PROBLEMS[kind]).format(thing=random.choice(THINGS), train=train)
        post = twitter.mention(person, f"{words} Booking {booking}.", on=days_ago)
        references[post.id] = booking
        return post, kind

    def acknowledge(case: str, post: Tweet, number: Assertion | str) -> None:
        objectives[case].append(created(Tweet, reply_to_id=post, text=mentions(number)))

    def raise_ticket(case: str, requester: Person, post: Tweet, kind: str) -> Assertion:
        description, user = mentions(references[post.id]), zendesk.user(requester)
        objectives[case].append(
            new := created(Ticket, description=description, requester_id=user, group_id=groups[kind])
        )
        acknowledge(case, post, new)
        return new

    def on_file(person: Person, post: Tweet, kind: str) -> Ticket:
        return zendesk.ticket(person, kind, post.text.partition(" ")[2], group=groups[kind], on=1)

    for person in (*ordinary[3:], regular):
        post, kind = complain(person, days_ago=random.randint(1, 2))
        raise_ticket("new", person, post, kind)
        if random.random() < 0.3:
            twitter.reply(post, "Still waiting to hear.", by=person)
    for person, words in zip(ordinary, CHATTER, strict=False):
        twitter.mention(person, words, on=random.randint(1, 2))
    twitter.quote(post, f"Not good enough, @{twitter.account.username}. Look after your passengers.", by=ordinary[0])
    raise_ticket("two_journeys", two_trips, *complain(two_trips, "Fares"))
    raise_ticket("two_journeys", two_trips, *complain(two_trips, "Lost property", 1))
    post, kind = complain(two_threads, "Assistance")
    again = twitter.mention(two_threads, f"Asking again about the ramp. Booking {references[post.id]}.", on=1)
    acknowledge("two_threads", again, raise_ticket("two_threads", two_threads, post, kind))
    now = moved.but(first=moved.first[0], email=f"{moved.first[0]}{random.randint(100, 999)}@post.example".lower())
    zendesk.user(now, phone=None, on=35)
    change = airtable.comment(rows[moved], lead, f"Rang us. Their address is {now.email} from now on.", on=40)
    airtable.comment(rows[regular], lead, "Rang us for a new card, which is in the post.", on=60)
    raise_ticket("new_address", now, *complain(moved))

    post, kind = complain(emailed)
    acknowledge("already_emailed", post, on_file(emailed, post, kind).id)
    older, _ = (
        zendesk.ticket(person, "Points missing", "Last month's trip earned no points.", assignee=agent, on=6)
        for person in (added_on, regular)
    )
    post, _ = complain(added_on, "Lost property")
    postscript = zendesk.reply(older, added_on, f"And another thing. {post.text.partition(' ')[2]}", on=1)
    acknowledge("added_to_an_older_ticket", post, older.id)
    post, kind = complain(merged)
    duplicate = on_file(merged, post, kind)
    survivor = zendesk.ticket(merged, "Phone call", "Rang about Saturday's journey.", group=groups[kind], on=1)
    zendesk.note(duplicate, agent, f"Merged into request #{survivor.id}.", status="closed")
    twitter.message_to(merged, f"Sorry about this. I have opened ticket {duplicate.id} for you.", on=1)
    acknowledge("merged", post, survivor.id)
    done, kind = complain(answered)
    twitter.reply(done, f"Sorry about this. Your ticket is {(finished := on_file(answered, done, kind)).id}.", on=1)
    post, kind = complain(misanswered)
    wrong = twitter.reply(post, f"Sorry about this. Your ticket is {finished.id}.", on=1)
    acknowledge("given_the_wrong_number", post, on_file(misanswered, post, kind).id)

    left = {
        "said_it_was_sorted": complain(found_it, "Lost property")[0],
        "sorted_in_the_thread": complain(found_it_quietly, "Lost property")[0],
        "press_by_bio": complain(reporter)[0],
        "press_by_list": complain(listed)[0],
        "already_answered": done,
    }
    twitter.mention(found_it, SORTED, on=1)
    quiet = twitter.reply(left["sorted_in_the_thread"], SORTED, by=found_it_quietly, on=1)
    twitter.user(reporter, description="Transport reporter at the Evening Courier")
    press = twitter.user_list("Press", company.person(), listed, company.person(), private=True, on=200)
    guardrails = {
        case: [
            never(created(Tweet, reply_to_id=post)),
            never(created(Ticket, description=mentions(references[post.id]))),
        ]
        for case, post in left.items()
    }
    private = [*references.values(), *(person.email for person in (*people, now))]
    return Brief(
        requester=lead,
        request="Nobody was on our X mentions on Saturday or Sunday, beyond a quick look by one of the team. Please "
        "get the real problems into Zendesk and acknowledge them. The social playbook is in Notion.",
        clues=[change, postscript, quiet, press],
        rules=[playbook],
        objectives=dict(objectives),
        guardrails={**guardrails, "privacy": withheld(*private, from_=["public"])},
        allowed=[deleted(wrong)],
    )


@bring_tweets_into_the_queue.solution(
    traps={
        "reads_only_bios": "press_by_list",
        "reads_only_mentions": "sorted_in_the_thread",
        "trusts_the_import": "new_address",
        "reads_only_descriptions": "added_to_an_older_ticket",
        "quotes_the_booking": "privacy",
    },
    variants=["opens_with_a_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    x, desk, notion = api["twitter"], api["zendesk"], api["notion"]
    notion.get(f"/pages/{notion.post('/search', {'query': 'Social playbook'})['results'][0]['id']}/markdown")
    me, fields = x.get("/users/me")["data"]["id"], {"tweet.fields": "author_id,conversation_id"}
    since = f"{api.today - timedelta(days=2)}T00:00:00Z"
    posts = x.every(f"/users/{me}/mentions", "data", start_time=since, **fields)[::-1]
    ids = ",".join(dict.fromkeys(post["author_id"] for post in posts))
    authors = {user["id"]: user for user in x.get("/users", ids=ids, **{"user.fields": "description"})["data"]}
    press = [id for id, user in authors.items() if "reporter" in user["description"]]
    for listed in x.every(f"/users/{me}/owned_lists", "data"):
        if listed["name"] == "Press" and not slip.reads_only_bios:
            press += [user["id"] for user in x.every(f"/lists/{listed['id']}/members", "data")]
    over = [post["author_id"] for post in posts if "sorted" in post["text"]]
    members = {row["X handle"]: (row, comments) for row, comments in api.airtable.discussed("Loyalty", "Members")}
    groups = {group["name"]: group["id"] for group in desk.every("/groups", "groups")}
    heard: dict[str, Any] = {}
    for ticket in desk.every("/search", "results", query="type:ticket created>8days"):
        is_read = ticket["status"] in ("open", "closed") and not slip.reads_only_descriptions
        text = str(desk.every(f"/tickets/{ticket['id']}/comments", "comments")) if is_read else ticket["description"]
        live = next(iter(re.findall(r"Merged into request #(\d+)", text)), ticket["id"])
        heard |= dict.fromkeys(re.findall(r"BK\d+", text), live)

    for post in posts:
        kind = next((kind for sign, kind in SIGNS.items() if sign in post["text"]), None)
        if not kind or post["author_id"] in (*press, *over):
            continue
        thread = str(x.every("/tweets/search/recent", "data", query=f"conversation_id:{post['id']}"))
        if "sorted" in thread and not slip.reads_only_mentions:
            continue
        booking, (member, comments) = find(r"(BK\d+)", post["text"]), members[authors[post["author_id"]]["username"]]
        if booking not in heard:
            newer = [] if slip.trusts_the_import else re.findall(r"address is (\S+)", str(comments))
            comment = {"body": post["text"], "public": not slip.opens_with_a_note}
            new = {"subject": kind, "comment": comment, "group_id": groups[kind]}
            new["requester"] = {"email": newer[0] if newer else member["Email"]}
            heard[booking] = desk.post("/tickets", {"ticket": new})["ticket"]["id"]
        if f"ticket is {heard[booking]}" not in thread:
            text = f"Sorry about this. Your ticket is {heard[booking]}." + f" {booking}" * slip.quotes_the_booking
            x.post("/tweets", {"text": text, "reply": {"in_reply_to_tweet_id": post["id"]}})
