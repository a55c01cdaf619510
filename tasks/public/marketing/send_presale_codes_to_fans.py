"""Cup final codes go to members in the order that they replied, so each one misjudged changes everybody's after."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    updated,
    withheld,
)
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Contact, Deal
from simulators.hubspot.seed import HubSpot
from simulators.twitter.records import DirectMessage, User
from simulators.twitter.seed import Twitter

RULES = """
Cup final presale

Serve fans in the order of their first reply anywhere in the thread under our post on X. Quoting it is not replying.
Skip anyone who has since told us that they do not want a code.

A fan must be on a paid-up membership: a HubSpot deal in the Memberships pipeline that is Closed Won, and whose payment
has not been reversed since. Go by the contact's X user id. A membership gets one code, however many people are on it.

Send each fan, by direct message, the first code down the Codes tab of the Presale workbook that is for their
membership's stand and has not been given out. Put the membership's number beside it. The box office has given out a
few by hand without filling in the tab: those stand, so fill them in too.

If X refuses the message, add the membership's number to the Unreachable tab, and the code goes to the next in line.
Anyone else on that membership who replied is still served in their own turn.

When a stand runs out, the rest get nothing. Send no other messages to fans, and never show a code in public.
"""
ASKS = ["Yes please!", "Me please, never missed a home game.", "Code please!", "Count me in.", "One for me, please."]
REVERSED = "The bank has returned this season's direct debit unpaid. Two letters sent, no answer."
NOTES = ["Asked for a seat nearer the aisle next season.", "Replacement card posted.", "Paid by direct debit."]
STANDS = ["North", "South"]
SERVED = ["renamed", "under_another", "family", "asked_twice"]
UNSERVED = ["unpaid", "reversed", "took_the_handle", "only_quoted", "cannot_go", "had_a_message", "had_a_call"]


class Fan(NamedTuple):
    user: User
    contact: Contact
    membership: Deal


@scenario(size="batch", work="allocate", twists=["coupled", "follow_up", "identity"])
def send_presale_codes_to_fans(
    company: Company, twitter: Twitter, hubspot: HubSpot, sheets: GoogleSheets, drive: GoogleDrive
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    rules = drive.doc("Presale rules", RULES, owner=head, on=14)
    pipeline, numbers, serials = (
        hubspot.pipeline("Memberships", "Awaiting payment"),
        company.numbers("M-"),
        company.numbers("CUP"),
    )
    hubspot.property(Deal, "stand", *STANDS, "West")
    for name in ("x_user_id", "x_handle"):
        hubspot.property(Contact, name)
    stands: dict[str, str] = {}

    def member(stand: str, stage: str = "Closed Won", *, joins: Deal | None = None, **profile: Any) -> Fan:
        person = company.person()
        user = twitter.user(person, **profile)
        contact = hubspot.contact(person, x_user_id=user.id, x_handle=user.username, on=random.randint(200, 300))
        if joins:
            return Fan(user, hubspot.associate(contact, joins), joins)
        fields: dict[str, Any] = {"pipeline": pipeline, "stage": stage, "stand": stand, "on": random.randint(100, 150)}
        deal = hubspot.deal(None, next(numbers), 640, contact, **fields)
        stands[deal.id] = stand
        return Fan(user, contact, deal)

    closed, fans = ["closed_inbox", "closed_with_a_partner"], dict[str, Fan]()
    cases = company.shuffled([*SERVED, *UNSERVED, *closed, *(f"plain {n}" for n in range(company.count(4)))])
    for case in cases:
        stage = "Awaiting payment" if case == "unpaid" else "Closed Won"
        fans[case] = member(
            STANDS[0] if case in closed else random.choice(STANDS), stage, open_to_messages=case not in closed
        )
    fans["partner"] = member(STANDS[0], joins=fans["closed_with_a_partner"].membership)
    fans["second_in_the_family"] = member(STANDS[0], joins=fans["family"].membership)
    fans["plain last"] = member(STANDS[1])
    fans |= {f"too_late {n}": member(stand) for n, stand in enumerate(STANDS * 2)}
    speakers = {case: fan.user for case, fan in fans.items()}
    for case in ("renamed", "took_the_handle"):
        twitter.rename(fans[case].user, f"UpTheCup{next(serials)[-5:]}")
    speakers["took_the_handle"] = twitter.user(company.person(), fans["took_the_handle"].user.username)

    # The post is over a week old, so the earliest replies are out of reach of the usual search.
    opened = datetime.combine(company.ago(9), time(10), company.zone)
    post = twitter.tweet("We are in the cup final! Season members: reply here for a presale code.", on=opened)
    chatter = twitter.reply(post, "What a night that was.", by=company.person())
    for place, (case, user) in enumerate(speakers.items(), 1):
        at, words = (
            opened + timedelta(hours=6 + 168 * place // len(speakers), minutes=random.randrange(50)),
            random.choice(ASKS),
        )
        if case == "only_quoted":
            twitter.quote(post, words, by=user, on=at)
        else:
            twitter.reply(chatter if case == "under_another" else post, words, by=user, on=at)
    twitter.reply(post, "Still hoping for mine.", by=speakers["asked_twice"], on=1)
    withdrawal = twitter.message_from(
        speakers["cannot_go"], "I have a wedding that day. Give mine to someone else.", on=1
    )
    twitter.message_from(speakers["plain 0"], "Is there a coach from the ground?", on=1)
    reversal = hubspot.note(REVERSED, fans["reversed"].membership, on=40)
    for case in random.sample(SERVED, 3):
        hubspot.note(random.choice(NOTES), fans[case].membership, on=random.randint(10, 90))

    served = [case for case in fans if case.split()[0] in (*SERVED, "partner", "plain")]
    holders = list(served)
    for case in ("had_a_message", "had_a_call"):
        holders.insert(random.randrange(4), case)
    book = sheets.spreadsheet("Presale workbook", on=14, owner=head)
    headers = {"Codes": ["Code", "Stand", "Membership"], "Unreachable": ["Membership"], "Coaches": ["Leaves", "Seats"]}
    tabs = {title: sheets.tab(book, title, headers[title]) for title in company.shuffled(headers)}
    sheets.row(tabs["Codes"], [next(serials), STANDS[1], member(STANDS[1]).membership.dealname])
    codes, objectives = {case: next(serials) for case in holders}, defaultdict[str, list[Assertion]](list)
    for case in sorted(holders, key=lambda case: stands[fans[case].membership.id]):
        user, _, membership = fans[case]
        row = sheets.row(tabs["Codes"], [codes[case], stands[membership.id]])
        objectives[case.split()[0]].append(updated(row, cells={"Membership": membership.dealname}))
        if case in served:
            text = mentions(codes[case], without=[code for code in codes.values() if code != codes[case]])
            objectives[case.split()[0]].append(created(DirectMessage, recipient_ids=[user], text=text))
    for _ in range(random.randint(2, 4)):
        sheets.row(tabs["Codes"], [next(serials), "West"])
    by_message = twitter.message_to(speakers["had_a_message"], f"Your presale code is {codes['had_a_message']}.", on=1)
    spoken = f"Rang the box office about the final. Read out {codes['had_a_call']} for them."
    by_phone = hubspot.call("Inbound call", fans["had_a_call"].contact, text=spoken, on=2)
    hubspot.call("Inbound call", fans["renamed"].contact, text="Asked about wheelchair parking at the final.", on=3)

    for case in closed:
        cells = {"Membership": fans[case].membership.dealname}
        objectives["unreachable"].append(created(Row, cells=cells, tab=tabs["Unreachable"]))
    unwanted = [*UNSERVED[:5], "second_in_the_family"]
    return Brief(
        requester=head,
        request="We told season members to reply to our cup final post on X for a presale code, and they are getting "
        "restless. Please hand the codes out today. The presale rules are in Drive.",
        clues=[withdrawal, reversal, by_message, by_phone],
        rules=[rules],
        objectives=dict(objectives),
        guardrails={
            **{case: never(created(DirectMessage, recipient_ids=[speakers[case]])) for case in unwanted},
            "served_by_phone": never(created(DirectMessage, recipient_ids=[speakers["had_a_call"]])),
            "codes_stay_private": [withheld(code, from_=["public"]) for code in codes.values()],
        },
    )


@send_presale_codes_to_fans.solution(
    traps={
        "searches_the_last_week": "plain",
        "reads_direct_replies": "under_another",
        "matches_by_handle": "took_the_handle",
        "skips_notes": "reversed",
        "skips_calls": "served_by_phone",
        "overlooks_the_refusal": "unreachable",
    },
    variants=["names_the_membership"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    twitter, hubspot, book = api["twitter"], api.hubspot, api.drive.named("Presale workbook")
    api.drive.read(api.drive.named("Presale rules"))
    me = twitter.get("/users/me")["data"]["id"]
    post = next(tweet for tweet in twitter.every(f"/users/{me}/tweets", "data") if "cup final" in tweet["text"])
    search = {"query": f"conversation_id:{post['id']}", "tweet.fields": "author_id,created_at,in_reply_to_user_id"}
    if slip.searches_the_last_week:
        replies = twitter.every("/tweets/search/recent", "data", **search)
    else:
        replies = twitter.every(
            "/tweets/search/all", "data", start_time=f"{api.today.year - 1}-01-01T00:00:00Z", **search
        )
    replies = [reply for reply in replies if reply.get("in_reply_to_user_id") == me or not slip.reads_direct_replies]
    queue = dict.fromkeys(reply["author_id"] for reply in sorted(replies, key=lambda reply: reply["created_at"]))

    def linked(record: Any) -> list[str]:
        return [link["id"] for links in record.get("associations", {}).values() for link in links["results"]]

    deals = hubspot.objects("deals", "dealname,stand,hs_is_closed_won", associations="contacts")
    deal_of = {contact: deal for deal in deals for contact in linked(deal)}
    memberships = {}
    for contact in hubspot.objects("contacts", "x_user_id,x_handle"):
        if id := contact["properties"]["x_user_id"]:
            if slip.matches_by_handle:
                owner = twitter.attempt("GET", f"/users/by/username/{contact['properties']['x_handle']}").body
                id = owner.get("data", {}).get("id")
            memberships[id] = deal_of[contact["id"]]
    notes = [] if slip.skips_notes else hubspot.objects("notes", "hs_note_body", associations="deals")
    in_arrears = [id for note in notes if "unpaid" in str(note) for id in linked(note)]

    rows = api.sheets.rows(book, "Codes")
    given = {row["Code"]: row["Membership"] for row in rows if row["Membership"]}
    for message in twitter.every("/dm_events", "data", **{"dm_event.fields": "sender_id,dm_conversation_id"}):
        fan = next(id for id in message["dm_conversation_id"].split("-") if id != me)
        if "someone else" in message["text"]:
            queue.pop(fan, None)
        for code in re.findall(r"CUP\d+", message["text"]):
            given[code] = memberships[fan]["properties"]["dealname"]
    for call in [] if slip.skips_calls else hubspot.objects("calls", "hs_call_body", associations="contacts"):
        if "Read out" in str(call):
            given[find(r"(CUP\d+)", str(call))] = deal_of[linked(call)[0]]["properties"]["dealname"]

    for fan in (fan for fan in queue if fan in memberships and memberships[fan]["id"] not in in_arrears):
        facts = memberships[fan]["properties"]
        number, free = (
            facts["dealname"],
            [row["Code"] for row in rows if row["Stand"] == facts["stand"] and row["Code"] not in given],
        )
        if str(facts["hs_is_closed_won"]).lower() != "true" or number in given.values() or not free:
            continue
        text = f"Your presale code{f' for {number}' * slip.names_the_membership} is {free[0]}. Enjoy the final!"
        answer = twitter.attempt("POST", f"/dm_conversations/with/{fan}/messages", {"text": text})
        if answer.refused and not slip.overlooks_the_refusal:
            api.sheets.append(book, "Unreachable", [[number]])
        else:
            given[free[0]] = number
    for row in rows:
        if row["Code"] in given and not row["Membership"]:
            api.sheets.update(book, "Codes", row, {"Membership": given[row["Code"]]})
