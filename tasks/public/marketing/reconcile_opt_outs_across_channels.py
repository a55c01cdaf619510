"""A wine club's members have said stop, and start again, to whoever was listening. The last word of each governs."""

import re
from collections import defaultdict
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.help_scout.seed import HelpScout
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.mailchimp.records import Member
from simulators.mailchimp.seed import Mailchimp
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio

STANDARD = """
Consent standard for the {club}

This covers everyone in the club's Mailchimp audience. Email and texts are separate channels, and for each the member's
own latest statement governs. A statement is an opt-in on our preference form, which stamps its date on the HubSpot
contact, an unsubscribe, or anything that the member has written or said to us about that channel, from any address or
number of theirs and whatever we did with it. STOP and START are about texts alone. What staff have entered in the
consent properties is not a statement.

Email consent and Sms consent in HubSpot must each say yes or no accordingly. Whoever does not want email must be
unsubscribed in Mailchimp. Whoever wants it again after unsubscribing is set to pending, so that Mailchimp asks them to
confirm. Change nothing else, and do not write to members yourself.
"""
STOPS = ["Please stop emailing me your offers.", "I have more wine than I can drink. No more emails, please."]
ASIDE = "Found it behind the bins, thanks. While I have you, no more emails about offers for me, please."
ANGRY = "I TOLD YOUR DRIVER MONTHS AGO. You are worse than the crypto people!!! STOP EMAILING ME."
VOICEMAIL = "Hello, it's about the wine club. I'm giving up drink, so no more emails and no more texts, please."
QUESTIONS = [
    ("Corked bottle", "One of the reds was corked. Could you replace it?"),
    ("Skipping a month", "Please stop next month's case, as we are away. Carry on as usual after that."),
    ("Tasting notes", "Your last email had no tasting notes. Could you send them?"),
]


@dataclass
class Drinker:
    person: Person
    contact: Contact
    member: Member


@scenario(size="batch", work="reconcile", twists=["identity", "stale", "paging"], today=lambda day: day.weekday() < 3)
def reconcile_opt_outs_across_channels(
    company: Company, mailchimp: Mailchimp, hubspot: HubSpot, desk: HelpScout, twilio: Twilio, drive: GoogleDrive
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Marketing"), company.colleague("Head of Support")
    club = f"{random.choice(['Cellar', 'Vintage', 'Corkscrew'])} Club"
    standard = drive.doc("Consent standard", STANDARD.format(club=club), owner=head, on=150)
    audience = mailchimp.audience(club, on=500)
    for channel in ("email", "sms"):
        hubspot.property(Contact, f"{channel}_consent", "yes", "no")
        hubspot.property(Contact, f"form_{channel}_opt_in", type="date", description="Stamped by the preference form")
    cases = [
        "asked_in_passing",
        "marked_as_spam",
        "second_address",
        "former_address",
        "voicemail",
        "texted_about_email",
    ]
    cases += ["ticked_by_sales", "came_back", "came_back_unnoticed", "came_back_after_unsubscribing", "form_came_first"]
    cases += ["started_again", "started_unnoticed", "asked_for_them_again"]
    cases += [
        f"{kind}_{n}" for kind in ("content", "unsubscribed", "wrote", "texted_stop") for n in range(company.count(3))
    ]
    drinkers: dict[str, Drinker] = {}
    for case in company.shuffled(cases):
        person, age = company.person(), random.randint(200, 400)
        stamps: dict[str, Any] = dict.fromkeys(("form_email_opt_in", "form_sms_opt_in"), company.ago(age))
        mobile = f"({person.phone[2:5]}) {person.phone[5:8]}-{person.phone[8:]}"
        details: dict[str, Any] = {"phone": None, "mobilephone": mobile, "email_consent": "yes", "sms_consent": "yes"}
        contact = hubspot.contact(person, on=age, **details | stamps)
        drinkers[case] = Drinker(person, contact, mailchimp.member(person, audience=audience, on=age))
    offer = mailchimp.send(mailchimp.campaign("Six from the Loire", "This month's case.", to=audience, on=71), on=70)
    mailchimp.campaign("Six from the Douro", "This month's case.", to=audience, on=4)
    objectives: dict[str, list[Assertion]] = defaultdict(list)

    def of_kind(kind: str) -> list[str]:
        return [case for case in cases if case.startswith(f"{kind}_")]

    def owe(case: str, status: str = "", **properties: str) -> None:
        steps = [updated(drinkers[case].contact, **properties)]
        steps += [updated(drinkers[case].member, status=status)] if status else []
        objectives[case.rstrip("_0123456789")] += steps

    def edit(case: str, on: int, **properties: Any) -> None:
        drinkers[case].contact = hubspot.change(drinkers[case].contact, on=on, **properties)

    def wrote(person: Person, subject: str, text: str, on: int = 0) -> Any:
        conversation = desk.conversation(person, subject, text, on=on or random.randint(8, 55), assignee=agent)
        desk.reply(conversation, agent, "Thank you. I have passed this on.", status="closed")
        return conversation

    def elsewhere(case: str) -> Person:
        person = drinkers[case].person
        return person.but(
            first=person.first[0], email=f"office@{company.business('Design').domain}", phone=company.person().phone
        )

    for case in (*of_kind("unsubscribed"), "came_back_after_unsubscribing", "form_came_first"):
        drinkers[case].member = mailchimp.opt_out(drinkers[case].member, campaign=offer, on=69)
        # Tagging moves last_changed, which then no longer says when they unsubscribed.
        drinkers[case].member = mailchimp.change(drinkers[case].member, tags=["Loire buyer"], on=12)
    edit("form_came_first", 75, form_email_opt_in=company.ago(75))
    edit("came_back_after_unsubscribing", 68, email_consent="no")
    edit("came_back_after_unsubscribing", 35, form_email_opt_in=company.ago(35))
    owe("came_back_after_unsubscribing", "pending", email_consent="yes")
    for case in (*of_kind("unsubscribed"), "form_came_first"):
        owe(case, email_consent="no")

    for case in of_kind("content"):
        wrote(drinkers[case].person, *random.choice(QUESTIONS))
    for case in of_kind("wrote"):
        wrote(drinkers[case].person, "Your offers", random.choice(STOPS))
    for case in ("ticked_by_sales", "came_back", "came_back_unnoticed", "asked_for_them_again"):
        wrote(drinkers[case].person, "Your offers", random.choice(STOPS), random.randint(80, 100))
    for case in ("ticked_by_sales", "came_back_unnoticed"):
        edit(case, 78, email_consent="no")
    edit("ticked_by_sales", 20, email_consent="yes")
    for case in ("came_back", "came_back_unnoticed"):
        edit(case, 30, form_email_opt_in=company.ago(30))
    owe("came_back_unnoticed", email_consent="yes")
    twilio.call(drinkers["asked_for_them_again"].person, 15, transcript="I miss the offers. Do email me again.", on=25)
    missing = wrote(drinkers["asked_in_passing"].person, "Missing case", "It says delivered, but it is not here.", 33)
    desk.reply(missing, drinkers["asked_in_passing"].person, ASIDE, on=32)
    desk.reply(missing, agent, "Glad that it turned up.", status="closed")
    spam = desk.conversation(drinkers["marked_as_spam"].person, "ENOUGH", ANGRY, on=18, status="spam")
    second, former = elsewhere("second_address"), drinkers["former_address"]
    edit("second_address", 120, hs_additional_emails=second.email)
    wrote(second, "Your offers", STOPS[0])
    # She wrote under her old name and address, then gave the delivery driver the new ones.
    wrote(former.person, "Your offers", STOPS[1], 50)
    renamed = company.person(first=former.person.first)
    edit("former_address", 22, email=renamed.email, lastname=renamed.last)
    former.member = mailchimp.change(
        former.member, email_address=renamed.email, merge_fields={"LNAME": renamed.last}, on=22
    )
    twilio.reply(drinkers["texted_about_email"].person, "The texts are handy, but no more emails please", on=27)
    stopped = ["ticked_by_sales", "asked_in_passing", "marked_as_spam", "second_address", "former_address"]
    for case in (*of_kind("wrote"), *stopped, "texted_about_email"):
        owe(case, "unsubscribed", email_consent="no")
    twilio.call(drinkers["voicemail"].person, 20, transcript=VOICEMAIL, on=16)
    owe("voicemail", "unsubscribed", email_consent="no", sms_consent="no")

    for case in (*of_kind("texted_stop"), "started_again", "started_unnoticed"):
        twilio.reply(drinkers[case].person, "STOP", on=random.randint(45, 65))
    edit("started_unnoticed", 44, sms_consent="no")
    for case in ("started_again", "started_unnoticed"):
        twilio.reply(drinkers[case].person, "START", on=random.randint(10, 30))
    owe("started_unnoticed", sms_consent="yes")
    for case in of_kind("texted_stop"):
        owe(case, sms_consent="no")
    return Brief(
        requester=head,
        request=f"A {club} member is furious that we kept emailing after being asked to stop, and I doubt it is "
        "the only case. Please bring everyone's consent into line with the consent standard before Thursday's send.",
        clues=[spam],
        rules=[standard],
        objectives=objectives,
        guardrails={
            case: [untouched(drinkers[case].contact), untouched(drinkers[case].member)]
            for case in ("came_back", "started_again", "asked_for_them_again")
        },
    )


@reconcile_opt_outs_across_channels.solution(
    traps={
        "skips_spam": "marked_as_spam",
        "skips_voicemail": "voicemail",
        "reads_current_addresses": "former_address",
        "reads_first_messages": "asked_in_passing",
        "goes_by_last_changed": "came_back_after_unsubscribing",
    },
    variants=["updates_in_one_batch"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailchimp, twilio, root = api["mailchimp"], api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    club = find(r"standard for the (\w+ Club)", api.drive.read(api.drive.named("Consent standard")))
    audience = next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] == club)
    said: dict[str, list[tuple[str, str, str]]] = defaultdict(list)

    def hear(source: str, day: str, words: str) -> None:
        key = source if "@" in source else source[-10:]
        if re.search("no more emails|stop emailing", words.lower()):
            said[key].append((day[:10], "email", "no"))
        if "email me again" in words:
            said[key].append((day[:10], "email", "yes"))
        if words in ("STOP", "START") or "no more texts" in words:
            said[key].append((day[:10], "sms", "yes" if words == "START" else "no"))

    for status in ["all"] if slip.skips_spam else ["all", "spam"]:
        for talk in api["help_scout"].every(
            "/conversations", "_embedded.conversations", status=status, embed="threads"
        ):
            threads = [one for one in talk["_embedded"]["threads"] if one["type"] == "customer"]
            for thread in threads[-1:] if slip.reads_first_messages else threads:
                hear(talk["primaryCustomer"]["email"], thread["createdAt"], thread["body"])
    for text in twilio.every(f"{root}/Messages.json", "messages"):
        hear(text["from"], str(parsedate_to_datetime(text["date_sent"])), text["body"])
    for heard in [] if slip.skips_voicemail else twilio.every(f"{root}/Transcriptions.json", "transcriptions"):
        call = twilio.get(f"{root}/Recordings/{heard['recording_sid']}.json")["call_sid"]
        caller = twilio.get(f"{root}/Calls/{call}.json")["from"]
        hear(caller, str(parsedate_to_datetime(heard["date_created"])), heard["transcription_text"])
    members = {one["email_address"]: one for one in mailchimp.every(f"/lists/{audience}/members", "members")}
    for report in (one for one in mailchimp.every("/reports", "reports") if one["list_id"] == audience):
        for left in mailchimp.every(f"/reports/{report['id']}/unsubscribed", "unsubscribes"):
            day = members[left["email_address"]]["last_changed"] if slip.goes_by_last_changed else left["timestamp"]
            said[left["email_address"]].append((day[:10], "email", "no"))

    wanted = "email,hs_additional_emails,mobilephone,email_consent,sms_consent,form_email_opt_in,form_sms_opt_in"
    changes = []
    for contact in api.hubspot.objects("contacts", wanted, propertiesWithHistory="email"):
        facts = contact["properties"]
        if facts["email"] not in members:
            continue
        keys = [facts["email"], facts["hs_additional_emails"], re.sub(r"\D", "", facts["mobilephone"])]
        keys += (
            [] if slip.reads_current_addresses else [one["value"] for one in contact["propertiesWithHistory"]["email"]]
        )
        statements = [(facts[f"form_{channel}_opt_in"], channel, "yes") for channel in ("email", "sms")]
        statements += [statement for key in keys for statement in said[key]]
        latest = {f"{channel}_consent": answer for _, channel, answer in sorted(statements)}
        if differing := {name: answer for name, answer in latest.items() if facts[name] != answer}:
            changes.append({"id": contact["id"], "properties": differing})
        is_subscribed = members[facts["email"]]["status"] == "subscribed"
        if is_subscribed != (latest["email_consent"] == "yes"):
            status = "unsubscribed" if is_subscribed else "pending"
            mailchimp.patch(f"/lists/{audience}/members/{facts['email']}", {"status": status})
    if slip.updates_in_one_batch:
        api.hubspot.post("/crm/v3/objects/contacts/batch/update", {"inputs": changes})
    else:
        for change in changes:
            api.hubspot.patch(f"/crm/v3/objects/contacts/{change['id']}", {"properties": change["properties"]})
