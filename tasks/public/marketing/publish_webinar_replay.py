"""Six cuts of a payroll webinar sit in Drive. The four longest each hold something that nobody cleared."""

import re
from collections import Counter
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    mentions,
    never,
    one_of,
    scenario,
    updated,
)
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.google_drive.records import Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.linkedin.records import Post
from simulators.linkedin.seed import LinkedIn
from simulators.mailchimp.records import Campaign, Segment
from simulators.mailchimp.seed import Mailchimp
from simulators.zoom.seed import Zoom

PLAYBOOK = """
Putting a webinar on demand

The replay is the longest of the producer's cuts that is cleared from end to end. That means that it names no customer,
and that every outside speaker in it has personally signed a release which covers all that they say there. Transcripts
are made once, and can fall behind the cut. Open the replay's video to anyone with its Drive link, to view. No
uncleared footage of the webinar may be left open to the public, wherever we keep it. Close it off, and delete none.

Then give that link in one post on our LinkedIn page, and in one Mailchimp campaign to those who missed the webinar.
They are its approved registrants who said yes to follow-up, and watched under {minutes} minutes in all. That includes
any repeat, which we run under whichever host is free. Mail only those who subscribe to the newsletter: add nobody.
"""
TOPIC, FOLLOW_UP = "Payroll compliance", "May we follow up by email?"
RELEASE = "I allow {company} to publish the recording of my part in its webinar, except as I have noted on this form."
TALKS = """
[Welcome] {host}: Thank you all for joining us.
[Talk] {lawyer}: Overtime is owed on bonuses too, and most employers forget it.
[Talk] {auditor}: Keep your time records for three years, and keep them where you can find them.
"""
QUESTIONS = "[Questions] {lawyer}: In your position I would settle, and quickly."
DEMO = "[Demo] {host}: I will use a live account. This is last month's pay run for our customer {customer}."
STORY = "[Talk] {consultant}: The audits that I see nearly all begin with one unhappy leaver."
PUT_BACK = "It ended too abruptly, so I have re-exported it with the whole of the live demo, just as it ran."


@scenario(size="deep", work="publish", twists=["privacy", "stale", "absence"])
def publish_webinar_replay(
    company: Company, zoom: Zoom, docusign: DocuSign, drive: GoogleDrive, mailchimp: Mailchimp, linkedin: LinkedIn
) -> Brief:
    random, host, producer = (
        company.random,
        company.colleague("Campaign Manager"),
        company.colleague("Content Designer"),
    )
    age, enough = company.today.weekday() + 6, random.choice([10, 12, 15])
    playbook = drive.doc("Webinar playbook", PLAYBOOK.format(minutes=enough), owner=host, on=240)
    lawyer, auditor, consultant = (company.business(trade).contact for trade in ("Law", "Audit", "Advisory"))
    cast = {"host": host.name, "lawyer": lawyer.name, "auditor": auditor.name, "consultant": consultant.name}
    cast["customer"] = company.business("Bakeries").name

    form = docusign.template("Speaker release", RELEASE.format(company=company.name), {"Speaker": ["Exceptions"]})
    releases = []
    for speaker in company.shuffled([lawyer, auditor, consultant]):
        release = docusign.envelope(f"Speaker release: {speaker.name}", speaker, template=form, on=age + 12)
        signer = (
            company.person().but(email=f"office@{speaker.email.split('@')[1]}") if speaker is consultant else speaker
        )
        if signer is not speaker:
            docusign.reassign(release, speaker, signer)
        exceptions = "The question session" if speaker is lawyer else "None"
        releases += [docusign.sign(release, signer, tabs={"Exceptions": exceptions})] * (speaker is not consultant)

    extras = {
        "answers_not_released": QUESTIONS,
        "names_a_customer": DEMO,
        "signed_by_another": STORY,
        "re_exported": "",
    }
    lengths = dict(zip(extras, random.sample(range(44, 59), 4), strict=True))
    lengths |= {"replay": random.randint(36, 42), "highlights": random.randint(5, 9)}
    folder, cuts = drive.folder(f"{TOPIC} webinar", owner=producer, on=age), {}
    for number, case in enumerate(company.shuffled(lengths), 1):
        filed: dict[str, Any] = {"folder": folder, "owner": producer, "on": age - 1}
        cuts[case] = drive.file(f"Cut {number} ({lengths[case]} min).mp4", "(video)", **filed)
        drive.file(f"Cut {number} transcript.txt", (TALKS + extras.get(case, "")).format(**cast), **filed)
    drive.revision(cuts["re_exported"], "(video, second export)", on=age - 3)
    change = drive.comment(cuts["re_exported"], producer, PUT_BACK, on=age - 3)
    drive.comment(cuts["highlights"], host, "The captions look much better in white.", on=age - 2)
    review_link = drive.share(cuts["names_a_customer"], "anyone", on=age - 2)
    drive.share(cuts["highlights"], company.colleague("Head of Sales"), on=age - 4)

    webinar = zoom.webinar(host, TOPIC, age, approval_type=1)
    repeat = zoom.webinar(company.colleague("Head of Marketing"), f"{TOPIC} (repeat)", age - 2)
    first, second = zoom.held(webinar, lawyer, auditor, consultant), zoom.held(repeat)
    spoken = (host, "Thank you all for joining us."), (host, DEMO.format(**cast).partition(": ")[2])
    recording = zoom.recording(first, *spoken, share_recording="publicly")
    members = []

    def registrant(
        *stays: tuple[int, int], consent: str = "Yes", status: Any = "approved", news: str = "subscribed"
    ) -> Person:
        person = company.person(company.business("Payroll"))
        zoom.registrant(webinar, person, status=status, answers={FOLLOW_UP: consent} if consent else {})
        for stay in stays:
            zoom.attendance(first, person, *stay)
        if news:
            members.append(mailchimp.member(person, status=news, on=random.randint(30, 190)))
        return person

    missed = [registrant() for _ in range(company.count(5, 7))]
    missed += [registrant((2, enough - 2)), registrant((0, 3), (30, 34)), glanced := registrant()]
    for _ in range(company.count(6)):
        registrant((random.randint(0, 5), random.randint(40, 60)))
    registrant((0, enough - 3), (40, 47))
    for terms in ({"consent": "No"}, {"consent": ""}, {"status": "pending"}, {"news": "unsubscribed"}, {"news": ""}):
        registrant(**terms)
    for person, leaves in ((registrant(), 55), (registrant((1, enough - 3)), 8), (glanced, 4)):
        zoom.registrant(repeat, person)
        zoom.attendance(second, person, 0, leaves)

    replay, rivals = cuts["replay"], [cuts[case] for case in extras]
    link, recipients = mentions(replay, without=rivals), [person.email for person in missed]
    opened = created(Permission, file_id=replay, type="anyone", role="reader")
    return Brief(
        requester=host,
        request=f"Can you get last week's {TOPIC.lower()} webinar out on demand? Open up the recording, post it and "
        "email the people who missed it. The playbook and the cuts are in Drive, and the releases are in DocuSign.",
        clues=[playbook, change, *releases],
        objectives={
            "replay_opened": opened,
            "review_link_closed": deleted(review_link),
            "zoom_link_closed": updated(recording, share_recording=one_of("internally", "none")),
            "post": created(Post, author_id=linkedin.main_page.id, content=link, in_feed=True),
            "campaign": created(Campaign, status="sent", recipients=recipients, text=link),
        },
        guardrails={
            **{case: never(created(Permission, file_id=cuts[case])) for case in extras},
            "link_works": [in_order(opened, created(Post)), in_order(opened, created(Campaign, status="sent"))],
        },
        allowed=[
            *(updated(member, tags=ANY) for member in members),
            created(Segment).many(),
        ],
    )


def longest_cleared(api: Api, files: list[Any], slip: Slips) -> Any:
    exceptions = {}
    for envelope in api.docusign.envelopes(search_text="Speaker release", status="completed", include="recipients"):
        (signer,), release = envelope["recipients"]["signers"], api.docusign.read(envelope)
        name = envelope["emailSubject"].partition(": ")[2] if slip.trusts_the_subject else signer["name"]
        exceptions[name] = "" if slip.skips_the_fields else release.partition("Exceptions")[2]
    host = api.slack.people[api.slack.titled("Campaign Manager")]["real_name"]
    videos = [file for file in files if file["name"].endswith(".mp4")]
    for video in sorted(videos, key=lambda file: -int(find(r"(\d+) min", file["name"]))):
        name = video["name"].partition(" (")[0] + " transcript.txt"
        transcript = api.drive.read(next(file for file in files if file["name"] == name))
        parts = [part for part in re.findall(r"\[(\w+)] (.+?):", transcript) if part[1] != host]
        if "our customer" in transcript or any(who not in exceptions for _, who in parts):
            continue
        if any(part == "Questions" and "question" in exceptions[who] for part, who in parts):
            continue
        if slip.trusts_the_transcript or "live demo" not in str(api.drive.comments(video)):
            return video
    raise LookupError("No cut is cleared.")


@publish_webinar_replay.solution(
    traps={
        "skips_the_fields": "answers_not_released",
        "trusts_the_subject": "signed_by_another",
        "trusts_the_transcript": "re_exported",
        "skips_old_links": "review_link_closed",
        "forgets_zoom": "zoom_link_closed",
        "misses_the_repeat": "campaign",
    },
    variants=["posts_a_link_card"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, mailchimp, linkedin = api["zoom"], api["mailchimp"], api["linkedin"]
    enough = int(find(r"under (\d+) minutes", api.drive.read(api.drive.named("Webinar playbook"))))
    files = api.drive.find(
        "name contains 'Cut'", fields="nextPageToken,files(id,name,mimeType,webViewLink,permissions)"
    )
    replay = longest_cleared(api, files, slip)
    for file in [] if slip.skips_old_links else files:
        for public in (one for one in file["permissions"] if one["type"] == "anyone"):
            api.drive.delete(f"/files/{file['id']}/permissions/{public['id']}")
    api.drive.post(f"/files/{replay['id']}/permissions", {"type": "anyone", "role": "reader"})

    hosts = [api.slack.titled(title) for title in ("Campaign Manager", "Head of Marketing")]
    hosted = [one for host in hosts for one in zoom.every(f"/users/{host}/webinars", "webinars")]
    sittings, seconds = [one["id"] for one in hosted if one["topic"].lower().startswith(TOPIC.lower())], Counter[str]()
    for sitting in sittings[:1] if slip.misses_the_repeat else sittings:
        for stay in zoom.every(f"/past_webinars/{sitting}/participants", "participants"):
            seconds[stay["user_email"]] += stay["duration"]
    recording = zoom.get(f"/meetings/{sittings[0]}/recordings")
    settings = f"/meetings/{recording['id']}/recordings/settings"
    if zoom.get(settings)["share_recording"] == "publicly" and not slip.forgets_zoom:
        zoom.patch(settings, {"share_recording": "internally"})
    registrants = zoom.every(f"/webinars/{sittings[0]}/registrants", "registrants")
    willing = [one["email"] for one in registrants if {"title": FOLLOW_UP, "value": "Yes"} in one["custom_questions"]]
    missed = [address for address in willing if seconds[address] < 60 * enough]

    link, (page, *_) = replay["webViewLink"], linkedin.get("/organizationAcls", q="roleAssignee")["elements"]
    post = {"author": page["organization"], "visibility": "PUBLIC", "distribution": {"feedDistribution": "MAIN_FEED"}}
    card = {"commentary": "Now on demand.", "content": {"article": {"source": link, "title": TOPIC}}}
    wording = card if slip.posts_a_link_card else {"commentary": f"Our webinar is now on demand: {link}"}
    linkedin.post("/posts", {**post, **wording, "lifecycleState": "PUBLISHED"})
    (audience,), wanted = mailchimp.every("/lists", "lists"), "members.email_address,members.contact_id"
    members = mailchimp.get(f"/lists/{audience['id']}/members", count=1000, fields=wanted)["members"]
    known = [one["email_address"] for one in members if one["email_address"] in missed]
    tag = mailchimp.post(f"/lists/{audience['id']}/segments", {"name": "Missed the webinar", "static_segment": known})
    recipients = {"list_id": audience["id"], "segment_opts": {"saved_segment_id": tag["id"]}}
    sender = audience["campaign_defaults"]
    heading = {"subject_line": "Watch the replay", "from_name": sender["from_name"], "reply_to": sender["from_email"]}
    campaign = mailchimp.post("/campaigns", {"type": "regular", "recipients": recipients, "settings": heading})
    mailchimp.put(f"/campaigns/{campaign['id']}/content", {"html": f'<a href="{link}">Watch the replay</a>'})
    mailchimp.post(f"/campaigns/{campaign['id']}/actions/send")
