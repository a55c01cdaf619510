"""A museum has several saved replies for every question. The one that agrees with the handbook is not always right."""

import re
from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.core import Record
from simulators.help_scout.records import SavedReply
from simulators.help_scout.seed import HelpScout
from simulators.notion.seed import Notion
from simulators.slack.seed import Slack

HANDBOOK = """
The Topics table gives the price, hours and link for each topic in each mailbox. It lags: a price changes as soon as
the Head of Visitor Services says so in writing, wherever that is, to us or to a visitor. Nobody else can change one.
Leave the table's facts for the Head to bring up to date.

## Saved replies
A reply's name starts with its topic's code. Each mailbox should have one reply for a topic, counting those for chat
as well as those for email. Translations, and replies without a code, are not copies and stay as they are.

Keep the copy that is right today in everything it says, and delete the others. Names prove nothing, so do not rename
any. If no copy is right, keep the one that the topic's row gives, and correct it.

Wherever this handbook gives the id of a reply that you delete, put the id of the one that you kept in its place.
"""
EMAIL = """Thank you for writing to the museum. We are always glad to hear from people who plan to come and see us.
{subject} costs ${price}, and is available from {hours}. Details are at {link}"""
CHAT = """Hello, and thanks for your patience while I looked that up. I have it in front of me now, so here you are.
{subject} costs ${price}."""
SPANISH = "Gracias por escribir al museo. El precio es de ${price}. Más información en {link}"
CHANGE = "From today, {subject} costs ${price}."
ASIDES = ["Answer within one working day.", "Offer the large-print guide if it seems useful."]
ALSO = "They often ask a second question. For that, add saved reply {id}."
SUFFIXES = ["", " new", " FINAL", " v2", " (copy)", " updated"]
HOURS = ["10:00 to 17:00", "09:30 to 16:00", "11:00 to 18:00"]
TOPICS = [
    ("Visitors", "ADMIT", "Adult admission"),
    ("Visitors", "PARK", "Parking"),
    ("Visitors", "AUDIO", "The audio guide"),
    ("Visitors", "TOUR", "The public tour"),
    ("Visitors", "DOME", "The planetarium show"),
    ("Schools", "ADMIT", "Admission for a pupil"),
    ("Schools", "CRAFT", "The school workshop"),
    ("Schools", "COACH", "A coach bay"),
    ("Members", "ADMIT", "Admission for a member's guest"),
    ("Members", "TOUR", "The members' vault tour"),
    ("Members", "TALK", "A members' lecture"),
]
AMENDED = ["changed_in_slack", "changed_in_a_comment", "changed_in_a_conversation", "none_is_right"]
CASES = [*AMENDED, "not_the_heads_word", "retracted", "old_hours", "old_link", "chat_version", "chat_only", "cited"]


@scenario(size="batch", work="deduplicate", twists=["stale", "authority", "paging"])
def prune_saved_reply_library(company: Company, desk: HelpScout, notion: Notion, slack: Slack) -> Brief:
    random, head = company.random, company.hire("Head of Visitor Services", "Support")
    agent, channel = company.colleague("Support Agent"), slack.channel("front-of-house", head)
    handbook = notion.page("Visitor handbook", HANDBOOK, by=head, on=500)
    columns: dict[str, Any] = {"Mailbox": ["Visitors", "Schools", "Members"], "Price": "number", "Hours": "rich_text"}
    table = notion.database("Topics", columns | {"Link": "url", "Saved reply": "rich_text"}, parent=handbook, on=490)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Record] = []
    kept, listed, facts = dict[str, SavedReply](), dict[str, SavedReply](), dict[str, Any]()

    for case, (inbox, code, subject) in zip(company.shuffled(CASES), TOPICS, strict=True):
        mailbox, (hours, old_hours) = desk.mailbox(inbox), random.sample(HOURS, 2)
        price, link = random.randint(19, 29), f"https://{company.domain}/{inbox}/{code}".lower()
        other, older = price + random.randint(2, 5), price - 1
        tabled = {"subject": subject, "price": price, "hours": hours, "link": link}
        right = tabled | {"price": other} if case in AMENDED else tabled
        wrong = tabled if case in AMENDED else tabled | {"price": other}
        if case == "old_hours":
            wrong = tabled | {"hours": old_hours}
        elif case == "old_link":
            wrong = tabled | {"link": f"https://{company.domain}/info/{code}".lower()}
        versions = {"kept": right, "rival": right if case == "chat_version" else wrong}
        if case == "none_is_right":
            versions = {"kept": tabled, "rival": tabled | {"price": older}}
        if case in ("changed_in_slack", "old_link", "cited"):
            versions |= {f"older_{n}": tabled | {"price": older - n} for n in range(company.count(1))}
        suffixes, copies = company.shuffled(SUFFIXES), {}
        for role in company.shuffled(versions):
            name, text = f"{code} {subject}{suffixes.pop()}", EMAIL.format(**versions[role])
            copies[role] = desk.saved_reply(name, text, mailbox=mailbox)
            if case in ("chat_version", "old_hours"):
                said = wrong if role == "rival" else right
                copies[role] = desk.world.update(copies[role], chat_text=CHAT.format(**said))
        if case == "chat_only":
            chat = desk.saved_reply(f"{code} {subject}{suffixes.pop()}", "", mailbox=mailbox)
            copies["chat"] = desk.world.update(chat, text="", chat_text=CHAT.format(**wrong))
        if (inbox, code) == ("Visitors", "ADMIT"):
            spanish = desk.saved_reply(f"{code} en español", SPANISH.format(**right), mailbox=mailbox)
            guardrails["translation"].append(untouched(spanish))

        kept[case] = copies.pop("kept")
        listed[case] = kept[case] if case in ("none_is_right", "chat_only", "retracted") else copies["rival"]
        facts[case] = code, {"Mailbox": inbox, "Price": price, "Hours": hours, "Link": link}, subject, other
        objectives[case] += [deleted(copy) for copy in copies.values()]
        if case == "none_is_right":
            objectives[case].append(updated(kept[case], text=mentions(other, hours, link, without=[price])))
        else:
            guardrails[f"{case}_survivor"].append(untouched(kept[case]))

    for case, (code, cells, subject, other) in facts.items():
        body = ALSO.format(id=listed["old_hours"].id) if case == "cited" else random.choice(ASIDES)
        row = notion.entry(
            table, code, cells | {"Saved reply": listed[case].id}, body, by=head, on=random.randint(90, 400)
        )
        changes: dict[str, Any] = {} if listed[case] is kept[case] else {"properties": {"Saved reply": kept[case].id}}
        if case == "cited":
            changes["text"] = mentions(kept["old_hours"].id, without=[listed["old_hours"].id])
        objectives[case] += [updated(row, **changes)] if changes else []
        news, day = CHANGE.format(subject=subject.lower(), price=other), random.randint(12, 60)
        match case:
            case "changed_in_slack" | "none_is_right":
                clues.append(slack.post(channel, head, news, on=day))
            case "not_the_heads_word":
                slack.post(channel, agent, news, on=day)
            case "retracted":
                slack.reply(
                    slack.post(channel, head, news, on=day), head, "Scrap that: the trustees said no.", on=day - 2
                )
            case "changed_in_a_comment":
                clues.append(notion.comment(row, head, news, on=day))
            case "changed_in_a_conversation" | "old_link":
                visitor, mailbox = company.person(), desk.mailbox(cells["Mailbox"])
                asked = desk.conversation(visitor, "Our visit", "What should we budget for?", on=day, mailbox=mailbox)
                if case == "old_link":
                    desk.reply(asked, agent, "Everything is listed on our website.")
                else:
                    clues.append(desk.reply(asked, head, f"You are the first to hear of a change for everyone. {news}"))
                desk.reply(asked, visitor, "Thank you, see you soon.", status="closed")

    return Brief(
        requester=company.colleague("Support Lead"),
        request="Our saved replies in Help Scout have been breeding. Can you get the Visitors, Schools and Members "
        "mailboxes down to one per topic, and fix the handbook's references to them? The Visitor handbook in Notion "
        "says how to choose.",
        clues=clues,
        rules=[handbook],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def heads_words(api: Api, mailboxes: dict[str, int], rows: list[Any], slip: Slips) -> str:
    desk, notion, head = api["help_scout"], api["notion"], api.slack.titled("Head of Visitor Services")
    posts = [post for post in api.slack.history("front-of-house") if post.author == head or slip.believes_anyone]
    scrapped = [post.thread_ts for post in posts if "Scrap that" in post.text]
    words = [post.text for post in posts if post.thread_ts not in scrapped]
    for row in [] if slip.skips_the_comments else rows:
        words += [one["rich_text"][0]["plain_text"] for one in notion.get("/comments", block_id=row["id"])["results"]]
    where = {"mailbox": ",".join(map(str, mailboxes.values())), "status": "active" if slip.lists_active_mail else "all"}
    for conversation in desk.every("/conversations", "_embedded.conversations", **where):
        threads = desk.every(f"/conversations/{conversation['id']}/threads", "_embedded.threads")
        words += [thread["body"] for thread in threads if thread["createdBy"]["email"] == head and thread.get("body")]
    return " ".join(words)


@prune_saved_reply_library.solution(
    traps={
        "believes_anyone": "not_the_heads_word",
        "skips_the_comments": "changed_in_a_comment",
        "lists_active_mail": "changed_in_a_conversation",
        "lists_email_replies": "chat_only",
        "skips_the_row_pages": "cited",
    },
    variants=["corrects_in_plain_text"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, notion = api["help_scout"], api["notion"]
    (handbook,) = notion.post("/search", {"query": "Visitor handbook"})["results"]
    notion.get(f"/pages/{handbook['id']}/markdown")
    found = notion.post("/search", {"query": "Topics", "filter": {"property": "object", "value": "data_source"}})
    rows = notion.post(f"/data_sources/{found['results'][0]['id']}/query", {})["results"]
    mailboxes = {
        one["name"]: one["id"] for one in desk.every("/mailboxes", "_embedded.mailboxes") if one["name"] != "Support"
    }
    chat = {"includeChatReplies": not slip.lists_email_replies}
    library = {name: desk.get(f"/mailboxes/{id}/saved-replies", **chat) for name, id in mailboxes.items()}
    words, heirs = heads_words(api, mailboxes, rows, slip), {}

    for row in rows:
        cells = row["properties"]
        code, inbox = cells["Name"]["title"][0]["plain_text"], cells["Mailbox"]["select"]["name"]
        hours, listed = (cells[name]["rich_text"][0]["plain_text"] for name in ("Hours", "Saved reply"))
        path = f"/mailboxes/{mailboxes[inbox]}/saved-replies"
        named = (one for one in library[inbox] if one["name"].startswith(f"{code} ") and "español" not in one["name"])
        copies = {str(one["id"]): desk.get(f"{path}/{one['id']}") for one in named}
        subject = find(r"<br>(.+?) costs", copies[listed]["text"]).lower()
        price = next(iter(re.findall(rf"today, {subject} costs \$(\d+)", words)), str(int(cells["Price"]["number"])))
        right = [
            id
            for id, copy in copies.items()
            if set(re.findall(r"\$(\d+)", str(copy))) == {price}
            and hours in copy["text"]
            and cells["Link"]["url"] in copy["text"]
        ]
        (survivor,) = right or [listed]
        if not right:
            text = re.sub(r"\$\d+", f"${price}", copies[survivor]["text"])
            text = re.sub("<.+?>", " ", text) if slip.corrects_in_plain_text else text
            desk.put(f"{path}/{survivor}", {"name": copies[survivor]["name"], "text": text})
        for id in (id for id in copies if id != survivor):
            desk.delete(f"{path}/{id}")
            heirs[id] = survivor
        if survivor != listed:
            cell = {"rich_text": [{"text": {"content": survivor}}]}
            notion.patch(f"/pages/{row['id']}", {"properties": {"Saved reply": cell}})

    for row in [] if slip.skips_the_row_pages else rows:
        (block,) = notion.get(f"/blocks/{row['id']}/children")["results"]
        text = block["paragraph"]["rich_text"][0]["plain_text"]
        for old in (old for old in heirs if old in text):
            spans = [{"text": {"content": text.replace(old, heirs[old])}}]
            notion.patch(f"/blocks/{block['id']}", {"paragraph": {"rich_text": spans}})
