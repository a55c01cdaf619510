"""Streamers bill for a game's launch. All of them posted about it, which is less than what they signed up for."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, dollars, find, scenario, updated
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.twitter.records import User
from simulators.twitter.seed import Twitter
from simulators.xero.records import Invoice
from simulators.xero.seed import Xero

RULES = """
Before the streamers' bills come in, here is how to judge them. Each is held to the whole of what they signed in
DocuSign. Only I can ease a term. I do that in writing and under my name, wherever the matter happens to come up, and
I do not redo the contract.

Approve a bill in Xero unless one of these applies. If one does, leave it a draft and set its Reference to the first
code that fits:

HOLD-CONTRACT: there is no contract that both sides have signed.
HOLD-WORK: they did not keep to its terms.
HOLD-FEE: the bill is for more than remains of the fee, after whatever we have already paid toward it.

Change nothing else on a bill, and pay nothing. I will speak to the streamers myself.
"""
CONTRACT = """
{name} will publish {posts} posts about {game} on X, where they are now @{handle}, from {first} to {last} inclusive,
by the clock in {zone}. Each must itself hold both the link {link} and #ad. Replies and reposts do not count.
The fee is ${fee:,} in all.
"""
RIDERS = ["We will supply two review keys.", "We may quote the posts on our store page.", "We will supply a headset."]
EXCLUSIVE = "During those days the creator will publish no paid post for any other game."
PITCHES = [
    "Six hours into {} and I forgot to eat.",
    "The second boss in {} broke me.",
    "Back in {} tonight, come along.",
]
CHATTER = [
    "No stream today, the cat is at the vet.",
    "New microphone. Be honest.",
    "Thank you for the raid last night!",
]
APPROVED = ["early_in_tokyo", "extended_by_mail", "extended_by_dm", "fee_raised", "renamed", "free_to_promote"]
APPROVED += ["billed_the_rest"]
UNKEPT = ["late_in_tokyo", "agents_extension", "colleagues_extension", "a_reply", "a_repost", "disclosed_underneath"]
UNKEPT += ["anothers_link", "exclusive"]
HOLDS = {"unsigned": "HOLD-CONTRACT", "over_the_fee": "HOLD-FEE", "deposit_paid": "HOLD-FEE"}
HOLDS |= dict.fromkeys(UNKEPT, "HOLD-WORK")


@dataclass
class Streamer:
    person: Person
    user: User
    last: date
    fee: int
    bill: Invoice


@scenario(size="batch", work="audit", twists=["absence", "units", "authority"])
def verify_influencer_deliverables_before_payment(
    company: Company, twitter: Twitter, docusign: DocuSign, xero: Xero, gmail: Gmail
) -> Brief:
    random, lead, junior = company.random, company.colleague("Campaign Manager"), company.hire("Community Assistant")
    game, rival = random.sample(["Emberfall", "Tidebreaker", "Hollow Crown", "Starlit Forge"], 2)
    rules, fees = (
        gmail.mail(lead, "Judging the streamers' bills", RULES, on=14),
        xero.account("Creator Fees", "EXPENSE"),
    )
    tags, store = company.numbers(), f"https://{company.domain}/play/"

    def deliver(case: str, user: User, link: str, moments: list[datetime]) -> None:
        """Every post but the last is as agreed."""
        *sound, (at, pitch) = zip(moments, (one.format(game) for one in company.shuffled(PITCHES)), strict=False)
        for moment, words in sound:
            twitter.tweet(f"{words} {link} #ad", by=user, on=moment)
        aside = twitter.tweet(random.choice(CHATTER), by=user, on=moments[0] + timedelta(hours=2))
        if case == "a_reply":
            twitter.reply(aside, f"{pitch} {link} #ad", by=user, on=at)
        elif case == "a_repost":
            twitter.repost(twitter.tweet(f"Play {game} with @{user.username}: {link} #ad", on=at), by=user)
        elif case == "disclosed_underneath":
            twitter.reply(twitter.tweet(f"{pitch} {link}", by=user, on=at), "#ad", by=user)
        else:
            twitter.tweet(f"{pitch} {store + next(tags) if case == 'anothers_link' else link} #ad", by=user, on=at)
        if case in ("exclusive", "free_to_promote"):
            twitter.tweet(
                f"The new game {rival} is out, and they sponsor tonight. #ad", by=user, on=at - timedelta(hours=5)
            )

    def engage(case: str) -> Streamer:
        person, first, link = company.person(), company.ago(random.randint(20, 24)), store + next(tags)
        user, last, fee = (
            twitter.user(person, description="Variety streamer"),
            first + timedelta(days=6),
            random.randrange(1200, 4000, 100),
        )
        zone = "Asia/Tokyo" if "tokyo" in case else random.choice(["Asia/Tokyo", "Europe/Berlin", "America/Denver"])
        starts = [(0, 7) if case == "early_in_tokyo" else (1, 15), (3, 18)][: random.randint(1, 2)]
        ends = (7, 2) if case == "late_in_tokyo" else (8, 16) if "exten" in case else (5, 17)
        moments = [
            datetime.combine(first + timedelta(days=day), time(hour, random.randrange(60)), ZoneInfo(zone))
            for day, hour in (*starts, ends)
        ]
        deliver(case, user, link, moments)
        terms = {"name": person.name, "handle": user.username, "game": game, "first": first, "last": last}
        text = {
            "Contract": CONTRACT.format(posts=len(moments), zone=zone, link=link, fee=fee, **terms).strip(),
            "Rider": EXCLUSIVE if case == "exclusive" else random.choice(RIDERS),
        }
        subject, signed = f"{game} launch: {person.name}", random.randint(36, 50)
        docusign.envelope(
            subject, lead, person, status="delivered" if case == "unsigned" else "completed", text=text, on=signed
        )
        amount = fee + {"over_the_fee": 250, "fee_raised": 300, "billed_the_rest": -500}.get(case, 0)
        line = xero.line(fees, amount, f"{game} launch posts")
        return Streamer(person, user, last, fee, xero.bill(person, line, status="DRAFT", on=random.randint(2, 9)))

    cases = company.shuffled([*APPROVED, *HOLDS, *(f"plain_{n}" for n in range(company.count(2)))])
    cast = {case: engage(case) for case in cases}

    def plea(streamer: Streamer) -> str:
        return f"I have lost my voice. May I have until {streamer.last + timedelta(days=3)} for the last post?"

    clues: list[Record] = []
    for case, answerer in (("extended_by_mail", lead), ("colleagues_extension", junior)):
        ill = cast[case]
        asked = gmail.mail(
            ill.person, f"{game} dates", plea(ill), to=[lead, junior], cc=[company.me], on=ill.last - timedelta(days=1)
        )
        answer = gmail.reply(asked, answerer, f"That is fine. Get well.\n\n{answerer.name}", on=ill.last)
        clues += [answer] * (answerer is lead)
    ill = cast["extended_by_dm"]
    twitter.message_from(ill.user, plea(ill), on=ill.last - timedelta(days=1))
    clues.append(twitter.message_to(ill.user, f"That is fine. Get well. {lead.name}", on=ill.last))
    twitter.message_from(cast["a_reply"].user, "Could I have one more key, for my editor?", on=19)
    twitter.message_to(cast["a_reply"].user, f"It is on its way. {junior.name}", on=18)
    client, agent = cast["agents_extension"], company.person(company.business("Talent"), "Agent")
    notice = f"To confirm, {client.person.name} now has until {client.last + timedelta(days=3)}. No need to reply."
    gmail.mail(agent, f"{game} dates for our client", notice, to=[lead], cc=[company.me], on=client.last)
    raised = cast["fee_raised"]
    clues.append(
        xero.note(
            raised.bill, f"They streamed an extra night, so I agree to a fee of ${raised.fee + 300:,}.", by=lead, on=1
        )
    )
    xero.note(cast["over_the_fee"].bill, "They say that the extra is for editing.", by=junior, on=1)
    for case in ("deposit_paid", "billed_the_rest"):
        deposit = xero.spend(
            cast[case].person, xero.line(fees, 500, f"{game} launch, on signing"), on=random.randint(30, 34)
        )
        clues += [deposit] * (case == "deposit_paid")
    twitter.rename(cast["renamed"].user, f"nightowl{random.randint(100, 999)}")

    objectives = defaultdict[str, list[Assertion]](list)
    for case, streamer in cast.items():
        verdict = {"reference": HOLDS[case]} if case in HOLDS else {"status": "AUTHORISED"}
        objectives["plain" if case.startswith("plain") else case].append(updated(streamer.bill, **verdict))
    return Brief(
        requester=lead,
        request=f"The streamers' bills for the {game} launch are waiting in Xero as drafts. Please go through them the "
        "way I described in my email, so that those who delivered get paid this week.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
    )


def extensions(api: Api, lead: Any, slip: Slips) -> dict[str, str]:
    """The later last days that the lead agreed to, by the streamer's email address or id on X."""
    mails, granted = api.gmail.search("subject:dates"), {}
    for asked in mails:
        answerers = [mail.sender for mail in mails if mail.thread_id == asked.thread_id and "fine" in mail.text]
        if "May I" in asked.text and (lead["email"] in answerers or slip.anyone_may_extend):
            granted[asked.sender] = find(r"until ([\d-]+)", asked.text)
    wanted = {"dm_event.fields": "sender_id,dm_conversation_id"}
    messages = [] if slip.skips_direct_messages else api["twitter"].every("/dm_events", "data", **wanted)
    agreed = [one["dm_conversation_id"] for one in messages if "fine" in one["text"] and lead["name"] in one["text"]]
    for message in messages:
        if "May I" in message["text"] and message["dm_conversation_id"] in agreed:
            granted[message["sender_id"]] = find(r"until ([\d-]+)", message["text"])
    return granted


def kept_to(api: Api, contract: str, user: str, extended_to: str | None, slip: Slips) -> bool:
    zone = ZoneInfo("UTC" if slip.reads_utc else find(r"clock in (\S+)\.", contract))
    first, last = find(r"from ([\d-]+)", contract), extended_to or find(r"to ([\d-]+) inclusive", contract)
    wanted = {"tweet.fields": "created_at,referenced_tweets"}
    posts = [
        post["text"]
        for post in api["twitter"].every(f"/users/{user}/tweets", "data", **wanted)
        if first <= str(datetime.fromisoformat(post["created_at"]).astimezone(zone).date()) <= last
        and (slip.counts_replies or not post.get("referenced_tweets"))
    ]
    link, paid = find(r"the link (\S+)", contract), [post for post in posts if "#ad" in post]
    if "any other game" in contract and any("they sponsor" in post for post in paid):
        return False
    return sum(link in post for post in paid) >= int(find(r"publish (\d) posts", contract))


@verify_influencer_deliverables_before_payment.solution(
    traps={
        "reads_utc": "late_in_tokyo",
        "counts_replies": "a_reply",
        "anyone_may_extend": "colleagues_extension",
        "skips_direct_messages": "extended_by_dm",
        "skips_the_rider": "exclusive",
        "skips_the_history": "fee_raised",
        "skips_the_bank": "deposit_paid",
    },
    variants=["notes_each_hold"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    (rules,), game = api.gmail.search("subject:judging"), find(r"for the (.+?) launch", request)
    lead = {"name": find(r"From: (.+?) \(", request), "email": rules.sender}
    granted, spent = (
        extensions(api, lead, slip),
        [] if slip.skips_the_bank else api.xero.all("BankTransactions", page=1),
    )
    envelopes = api.docusign.envelopes(search_text=game, status="completed", include="recipients")
    signed = {envelope["recipients"]["signers"][1]["name"]: envelope for envelope in envelopes}
    users = {user["name"]: user["id"] for user in api["twitter"].every("/users/search", "data", query="streamer")}

    def hold(bill: Any) -> str | None:
        name = bill["Contact"]["Name"]
        if name not in signed:
            return "HOLD-CONTRACT"
        contract = api.docusign.read(signed[name], "1" if slip.skips_the_rider else "combined")
        email = signed[name]["recipients"]["signers"][1]["email"]
        if not kept_to(api, contract, users[name], granted.get(email) or granted.get(users[name]), slip):
            return "HOLD-WORK"
        notes = (
            [] if slip.skips_the_history else api.xero.get(f"/Invoices/{bill['InvoiceID']}/History")["HistoryRecords"]
        )
        agreed = [
            note["Details"]
            for note in notes
            if note.get("User") == lead["name"] and re.search(r"\$\d", note["Details"])
        ]
        paid = sum(payment["Total"] for payment in spent if payment["Contact"]["Name"] == name)
        return "HOLD-FEE" if bill["Total"] > dollars([contract, *agreed][-1]) - paid else None

    for bill in api.xero.all("Invoices", page=1, Statuses="DRAFT"):
        if game in str(bill["LineItems"]):
            code, path = hold(bill), f"/Invoices/{bill['InvoiceID']}"
            api.xero.post(path, {"Reference": code} if code else {"Status": "AUTHORISED"})
            if code and slip.notes_each_hold:
                api.xero.put(f"{path}/History", {"HistoryRecords": [{"Details": "Held after checking the contract."}]})
