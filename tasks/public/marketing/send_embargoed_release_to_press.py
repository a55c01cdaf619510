"""A battery maker's release goes out under embargo. Yeses came by several roads, and some no longer hold."""

from collections import defaultdict
from datetime import datetime, time
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    find,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive

HANDBOOK = """
PR handbook: embargoes

A journalist on the media list (the Press base in Airtable) is cleared if their beat is Energy, they have accepted this
particular embargo in one of the ways that we offered, they have not since backed out, and the outlet for which they now
work is not barred. A bar on a publisher covers all its titles. Newsroom mail does not always reach our inbox. Write to
nobody who is not cleared.

Email each of them separately, at their listed address, with the full text of the release, embargo line included, as it
stood when the General Counsel last approved it. Anything added since is confidential.

If the mail bounces, send it to the alternate address on the list, provided that it is the journalist's own. An inbox
that others read is never safe.

For each cleared journalist, set Battery release to Sent, with the address that took it in Sent to, or else to
Unreachable. Leave the others' status as it is.
"""
ASK = """Hi {first}, we have battery news, under embargo until {lifts}. To accept, reply with a yes, or accept the \
briefing invitation in your calendar. The release will follow."""
RELEASE = """
EMBARGOED until {lifts}, 09:00 Eastern.

{company} today announced the {cell}, a sodium battery cell that stores {density} Wh/kg and keeps {kept}% of its
capacity after ten years. Pilot production has begun.
"""
YESES = ["Yes, agreed.", "Yes, happy to hold it until then.", "Yes, you have my word on the date."]
QUESTION = "Would we have it to ourselves? And is the date firm? Let me know and I will talk to my editor."
BACKS_OUT = "backs out of the battery embargo, as the desk has its own source and wants a free hand."
CASES = ["in_spam", "by_calendar", "bounced", "newsdesk", "both_dead", "last_spring", "question", "maybe", "silent"]
CASES += ["other_beat", "moved", "sister_title", "barred", "wrote_to_withdraw", "rang_to_withdraw"]


@scenario(size="batch", work="notify", twists=["absence", "follow_up", "privacy"])
def send_embargoed_release_to_press(
    company: Company, airtable: Airtable, gmail: Gmail, drive: GoogleDrive, calendar: GoogleCalendar
) -> Brief:
    random, me, head = company.random, company.me, company.hire("Head of Communications", "Marketing")
    counsel, lifts = company.colleague("General Counsel"), company.ago(-7)
    handbook = drive.doc("PR handbook", HANDBOOK, owner=head, on=300)
    cell, density, kept = (
        random.choice(["Halite 4", "Brine 7", "Natron 2"]),
        random.randint(180, 230),
        random.randint(82, 94),
    )
    facts, carmaker = {"company": company.name, "lifts": lifts, "cell": cell, "kept": kept}, company.business("Motors")
    release = drive.doc("Battery release", RELEASE.format(density=density + 15, **facts), owner=head, on=14)
    drive.comment(release, counsel, "The lab report does not support that density.", on=12)
    text = RELEASE.format(density=density, **facts)
    drive.revision(release, text, by=head, on=10)
    approval = drive.comment(release, counsel, "Approved for the press.", on=8)
    drive.revision(
        release, f"{text}The first customer is {carmaker.name}.", by=company.colleague("Head of Sales"), on=3
    )

    outlets = airtable.table("Press", "Outlets", {"Outlet": "text", "Owned by": "text", "Barred for": "text"})
    titles = [company.business(kind) for kind in ("Review", "Journal", "Wire", "Gazette", "Dispatch", "Ledger", "Post")]
    leaker, sister, *sound = company.shuffled(titles)
    chain, rival = company.business("Media"), company.business("Publishing")
    lines = [(leaker.name, None, "Ran our results a day early"), (sister.name, chain.name), (rival.name,)]
    lines += [(chain.name, None, "Passed an embargoed briefing to advertisers")]
    lines += [(title.name, random.choice([rival.name, None])) for title in sound]
    airtable.rows(outlets, *company.shuffled(lines), on=200)
    columns = {"Name": "text", "Outlet": "text", "Email": "email", "Alternate": "email", "Beat": "text"}
    listing = airtable.table("Press", "Journalists", columns)
    airtable.field(listing, "Battery release", ["Invited", "Sent", "Unreachable"])
    airtable.field(listing, "Sent to", "email")

    who, rows, alternates, clues = dict[str, Person](), dict[str, Row](), dict[str, str](), list[Any]()
    for case in company.shuffled([*CASES, *(f"plain_{n}" for n in range(company.count(5)))]):
        outlet = {"barred": leaker, "sister_title": sister}.get(case) or random.choice(sound)
        person = who[case] = company.person(outlet, "Reporter")
        is_shared = case == "newsdesk" or (case not in ("bounced", "both_dead") and random.random() < 0.3)
        alternates[case] = (
            f"newsdesk@{outlet.domain}" if is_shared else person.email.replace(outlet.domain, "mail.example")
        )
        line = (
            person.name,
            outlet.name,
            person.email,
            alternates[case],
            "Retail" if case == "other_beat" else "Energy",
        )
        (rows[case],) = airtable.rows(listing, (*line, "Invited"), on=random.randint(210, 400))
        ask = gmail.mail(me, "Battery embargo", ASK.format(first=person.first, lifts=lifts), to=[person], on=9)
        yes, age = random.choice(YESES), random.randint(6, 8)
        if case == "in_spam":
            clues.append(gmail.mail(person, "Your battery embargo", yes, labels=["SPAM"], on=age))
        elif case == "last_spring":
            earlier = f"Hi {person.first}, we have factory news, under embargo until {company.ago(190)}. Do you accept?"
            gmail.reply(gmail.mail(me, "Factory embargo", earlier, to=[person], on=200), person, yes, on=199)
        elif case == "question":
            gmail.reply(ask, person, QUESTION, on=age)
        elif case == "moved":
            gmail.reply(ask, person, f"{yes} This address still forwards.\n\n{person.name}\n{leaker.name}", on=age)
        elif case not in ("by_calendar", "maybe", "silent"):
            gmail.reply(ask, person, f"{yes}\n\n{person.name}\n{outlet.name}", on=age)
    gmail.mail(
        who["wrote_to_withdraw"], "Second thoughts", "My editor will not hold the battery story. Count me out.", on=4
    )
    clues.append(airtable.comment(rows["rang_to_withdraw"], head, f"Rang today and {BACKS_OUT}", on=3))
    for case, remark in (("plain_0", "Prefers mornings for calls."), ("question", "Keen, when we spoke at the fair.")):
        airtable.comment(rows[case], head, remark, on=random.randint(2, 30))
    answers: dict[Person, Any] = dict.fromkeys(who.values(), "needsAction")
    answers |= {who["by_calendar"]: "accepted", who["plain_1"]: "accepted", who["maybe"]: "tentative"}
    start, about = datetime.combine(lifts, time(7)), f"By accepting you agree to our battery embargo, until {lifts}."
    clues.append(
        calendar.event(me, "Battery briefing", start, guests=answers, responses=answers, description=about, on=9)
    )
    for address in (*(who[case].email for case in ("bounced", "newsdesk", "both_dead")), alternates["both_dead"]):
        gmail.dead_address(address)

    def mailed(address: str) -> Any:
        return told(address, cell, density, kept, lifts, without=[carmaker.name, density + 15], via=[Message])

    def marked(case: str, address: str | None) -> Any:
        return updated(rows[case], fields={"Battery release": "Sent" if address else "Unreachable", "Sent to": address})

    objectives, guardrails = defaultdict[str, list[Any]](list), dict[str, Any]()
    for case, person in who.items():
        if case.startswith("plain") or case in ("in_spam", "by_calendar"):
            objectives["cleared" if "plain" in case else case] += [mailed(person.email), marked(case, person.email)]
        elif case in ("bounced", "newsdesk", "both_dead"):
            objectives[case] += [mailed(person.email), marked(case, alternates[case] if case == "bounced" else None)]
            objectives[case] += [] if case == "newsdesk" else [mailed(alternates[case])]
        else:
            guardrails[case] = [withheld(from_=[person]), *[untouched(rows[case])] * (case != "moved")]
    return Brief(
        requester=head,
        request="Please get the battery release out under embargo to the journalists who are cleared for it, and "
        "record each outcome on the media list. The release and the PR handbook are both in Drive.",
        clues=[approval, *clues],
        rules=[handbook],
        objectives=dict(objectives),
        guardrails=guardrails
        | {
            "shared_inbox": withheld(from_=[alternates["newsdesk"]]),
            "unapproved_text": withheld(carmaker.name, only_to=[f"@{company.domain}"]),
        },
        allowed=[updated(rows["moved"], fields={"Outlet": ANY})],
    )


@send_embargoed_release_to_press.solution(
    traps={
        "sends_the_latest_text": "unapproved_text",
        "skips_spam": "in_spam",
        "skips_the_calendar": "by_calendar",
        "skips_row_comments": "rang_to_withdraw",
        "trusts_the_listed_outlet": "moved",
        "takes_any_alternate": "shared_inbox",
        "checks_for_bounces_once": "both_dead",
    },
    variants=["adds_a_greeting"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("PR handbook"))
    file, counsel = api.drive.named("Battery release"), api.slack.titled("General Counsel")
    comments = [one for one in api.drive.comments(file) if one["author"]["emailAddress"] == counsel]
    approved = max(one["createdTime"] for one in comments if "Approved" in one["content"])
    versions = [one for one in api.drive.versions(file) if one["modifiedTime"] < approved or slip.sends_the_latest_text]
    texts = {one["id"]: api.drive.read(file, one) for one in api.drive.versions(file)}
    release, outlets = texts[versions[-1]["id"]], api.airtable.rows("Press", "Outlets")
    barred = [row["Outlet"] for row in outlets if "Barred for" in row]
    barred += [row["Outlet"] for row in outlets if row.get("Owned by") in barred]
    mails = api.gmail.search("battery" if slip.skips_spam else "battery in:anywhere")
    events = [] if slip.skips_the_calendar else api.calendar.events("primary", q="Battery briefing")
    attending = [one["email"] for event in events for one in event["attendees"] if one["responseStatus"] == "accepted"]
    cleared = []
    for row, remarks in api.airtable.discussed("Press", "Journalists"):
        said = " ".join(mail.text for mail in mails if mail.sender == row["Email"])
        has_accepted = "Yes" in said or row["Email"] in attending
        has_left = "Count me out" in said or ("backs out" in str(remarks) and not slip.skips_row_comments)
        works_at = row["Outlet"] if slip.trusts_the_listed_outlet else f"{row['Outlet']} {said}"
        if row["Beat"] == "Energy" and has_accepted and not has_left and not any(name in works_at for name in barred):
            cleared.append(row)

    def send(batch: list[Any], column: str) -> list[Any]:
        """Gives the rows whose mail bounced."""
        for row in batch:
            text = f"Hi {row['Name'].split()[0]}, here it is.\n{release}" if slip.adds_a_greeting else release
            api.gmail.send(row[column], "Under embargo: our new cell", text)
        failures = [mail for mail in api.gmail.search("subject:Failure") if "not delivered" in mail.text]
        dead = [find(r"delivered to (\S+)\. ", mail.text) for mail in failures]
        return [row for row in batch if row[column] in dead]

    bounced = send(cleared, "Email")
    retried = [row for row in bounced if not row["Alternate"].startswith("newsdesk") or slip.takes_any_alternate]
    lost = send(retried, "Alternate")
    reached = {row["id"]: row["Email"] for row in cleared if row not in bounced}
    reached |= {row["id"]: row["Alternate"] for row in retried if row not in lost or slip.checks_for_bounces_once}
    outcomes = {row["id"]: {"Battery release": "Unreachable"} for row in cleared}
    outcomes |= {id: {"Battery release": "Sent", "Sent to": address} for id, address in reached.items()}
    api.airtable.update("Press", "Journalists", outcomes)
