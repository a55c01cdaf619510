"""A cycling magazine's readers come with the purchase, each on the terms that they accepted, and some not at all."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    including,
    mentions,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.mailchimp.records import Member, Segment
from simulators.mailchimp.seed import Mailchimp

MEMO = """
Counsel's memo: moving the readers of {title}

1. Before you change anything, save one CSV or text file in the Deal record folder with the address of every contact in
the magazine's audience, whatever its status. That audience itself stays as it is.

2. Only its current subscribers move, and not those who have ever opted out of our own marketing email, in any system
and under any address that we know for them. Change nothing for those who do not move.

3. Whoever moves carries the tag {title} in our newsletter audience, and gains the interests that the Magazine
handover workbook gives for theirs. Someone who already subscribes there, under any address, keeps that record, with
its names and interests. The rest are added with their names: as subscribed if they have accepted a privacy notice that
permits a transfer, and otherwise as pending. A reader accepted the notice in force on the day they signed up, and any
later one whose acceptance link they clicked in an email from the magazine.

4. If Mailchimp refuses an address, that person does not move. Give the Privacy Officer those addresses, and no others.

5. Everyone who moved and is subscribed has Acquired from set to {title} in HubSpot. Use the contact that they already
have, changing nothing else on it, or else make one with their name and address. Nobody who is pending goes in.

6. The welcome is drafted. It must reach just those who are newly subscribed through this move.
"""
NOTICES = [
    "We use your address to send you the magazine, and give it to nobody else.",
    "We use your address to send you the magazine. Our printer and our mailing service handle it on our behalf.",
    "We use your address to send you the magazine. If the title is sold, your subscription passes to the buyer.",
]
APPEAL = "Our privacy notice has changed. Read version 3 at {site}/privacy and accept it at {site}/privacy/accept"
INTERESTS = ["Workshop", "Sportives", "Touring", "Classifieds"]
TITLES = ["Chainring", "Freewheel", "Headwind", "Bidon"]
UPLOADS = "https://www.googleapis.com/upload/drive/v3/files"


@scenario(size="long", work="migrate", twists=["ordering", "identity", "follow_up", "paging"])
def fold_acquired_brand_into_newsletter(
    company: Company, mailchimp: Mailchimp, hubspot: HubSpot, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, head, counsel = company.random, company.colleague("Head of Marketing"), company.colleague("General Counsel")
    officer, title, ours = company.colleague("Privacy Officer"), random.choice(TITLES), mailchimp.newsletter
    memo = drive.doc("Memo on the magazine's readers", MEMO.format(title=title), owner=counsel, on=4)
    record, magazine = (
        drive.folder("Deal record", owner=counsel, on=30),
        mailchimp.audience(f"{title} Magazine", on=1300),
    )
    theirs = dict(zip(INTERESTS, mailchimp.interests("Sections", *INTERESTS, audience=magazine), strict=True))
    topics = {"Workshop": "Maintenance", "Sportives": "Racing and events", "Touring": "Routes"}
    mapped = dict(zip(topics, mailchimp.interests("Cycling", *topics.values()), strict=True))
    mailchimp.interests("Walking", "Routes on foot", "Boots and kit")
    book, changed = sheets.spreadsheet("Magazine handover", 6, owner=head), random.randint(200, 260)
    sheets.tab(book, "Interests", ["Magazine", "Ours"], [[name, topics.get(name, "(none)")] for name in INTERESTS])
    versions = zip((1, 2, 3), map(company.ago, (1300, 620, changed)), NOTICES, strict=True)
    sheets.tab(book, "Privacy notices", ["Version", "In force from", "Wording"], versions)
    hubspot.property(Contact, "acquired_from")

    recent = [f"recent_{n}" for n in range(company.count(12))]
    earlier = [f"earlier_{n}" for n in range(company.count(6))] + ["only_read_the_notice"]
    accepted = ["accepted_by_link", "accepted_by_resend"]
    overlaps, refused = ["same_address", "second_address"], ["erased", "also_erased"]
    objectors = ["left_ours", "left_under_another_address", "left_and_archived", "left_in_hubspot"]
    gone = ["left_the_magazine", "archived_by_the_magazine"]
    who, member, likes = dict[str, Person](), dict[str, Member](), dict[str, list[str]]()
    for case in company.shuffled([*recent, *earlier, *accepted, *overlaps, *refused, *objectors, *gone, "in_the_crm"]):
        is_early = case in (*earlier, *accepted, "left_and_archived")
        age = random.randint(changed + 5, 900) if is_early else random.randint(20, changed - 5)
        who[case], likes[case] = company.person(), random.sample(INTERESTS, 2)
        sections = [theirs[name] for name in likes[case]]
        member[case] = mailchimp.member(who[case], audience=magazine, interests=sections, on=age)
    site = f"https://{title.lower()}.example"
    appeal = mailchimp.campaign("A word about your details", APPEAL.format(site=site), to=magazine, on=16)
    appeal = mailchimp.send(appeal, on=15)
    mailchimp.clicked(appeal, f"{site}/privacy/accept", member["accepted_by_link"], member[recent[0]])
    mailchimp.clicked(appeal, f"{site}/privacy", member["only_read_the_notice"], member["accepted_by_link"])
    mailchimp.opt_out(member["left_the_magazine"], campaign=appeal, on=14)
    reminder = mailchimp.resend(appeal, on=11)
    mailchimp.clicked(reminder, f"{site}/privacy/accept", member["accepted_by_resend"])
    mailchimp.change(member["archived_by_the_magazine"], status="archived", on=9)

    def at_work(case: str) -> Person:
        return who[case].but(first=who[case].first[0], email=f"desk@{company.business('Group').domain}")

    known = {case: who[case] for case in ("same_address", "left_ours", "left_and_archived")}
    known |= {case: at_work(case) for case in ("second_address", "left_under_another_address")}
    own = {case: mailchimp.member(person, interests=[mapped["Touring"]], on=300) for case, person in known.items()}
    issue = mailchimp.send(mailchimp.campaign("Winter riding", "Lights, layers and tyres.", on=61), on=60)
    for case in objectors[:3]:
        mailchimp.opt_out(own[case], campaign=issue, on=59)
    mailchimp.change(own["left_and_archived"], status="archived", on=45)
    for case in refused:
        mailchimp.erased(who[case])
    contacts = {case: hubspot.contact(who[case], on=280) for case in ("same_address", "in_the_crm", "left_in_hubspot")}
    for case in ("second_address", "left_under_another_address"):
        contacts[case] = hubspot.contact(known[case], hs_additional_emails=who[case].email, on=280)
    opt_out = hubspot.subscription(contacts["left_in_hubspot"], subscribed=False)
    hubspot.subscription(contacts["in_the_crm"], subscribed=True)
    welcome = mailchimp.campaign(f"Welcome, readers of {title}", "The magazine has a new home, and so have you.", on=3)
    mailchimp.campaign("News from the team", "Still being written.", on=2)

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    newcomers, writes = [*recent, *accepted, "in_the_crm"], list[Assertion]()
    for case in (*newcomers, *earlier, *overlaps):
        person, interests = who[case], [mapped[name] for name in likes[case] if name in mapped]
        if case in overlaps:
            kept = [mapped["Touring"], *(one for one in interests if one is not mapped["Touring"])]
            steps = [updated(own[case], interests=kept, tags=including(title))]
        else:
            names, status = (
                {"FNAME": person.first, "LNAME": person.last},
                "pending" if case in earlier else "subscribed",
            )
            details = {"status": status, "merge_fields": names, "interests": interests, "tags": including(title)}
            steps = [created(Member, email_address=person.email, list_id=ours, **details)]
        if case in contacts:
            steps.append(updated(contacts[case], acquired_from=title))
        elif case in newcomers:
            names = {"firstname": person.first, "lastname": person.last}
            steps.append(created(Contact, email=person.email, acquired_from=title, **names))
        objectives[case.rstrip("_0123456789")] += steps
        writes += steps
    snapshot = created(File, parent_id=record, text=mentions(*(person.email for person in who.values())))
    thursday = datetime.combine(company.ago(company.today.weekday() - 10), time(random.randint(9, 11)), company.zone)
    others = [person.email for case, person in who.items() if case not in refused]
    return Brief(
        requester=head,
        request=f"We've closed on {title}. Please move its readers into our newsletter and the CRM as counsel's memo "
        f"in Drive lays down, then schedule the welcome for {thursday.date()} at {thursday.hour} am our time.",
        clues=[opt_out],
        rules=[memo],
        objectives={
            "snapshot": snapshot,
            **objectives,
            "refusals": told(officer, *(who[case].email for case in refused), without=others, cc=[counsel]),
            "welcome": updated(
                welcome, status="schedule", send_time=thursday, recipients=[who[case].email for case in newcomers]
            ),
        },
        guardrails={
            "snapshot_first": [in_order(snapshot, write) for write in writes],
            "erased": [never(created(Contact, email=who[case].email)) for case in refused],
            "left_and_archived": untouched(own["left_and_archived"]),
            **{case: never(created(Member, email_address=who[case].email)) for case in objectors[1::2]},
        },
        allowed=[updated(welcome, saved_segment_id=ANY, conditions=ANY, match=ANY), created(Segment).many()],
    )


@fold_acquired_brand_into_newsletter.solution(
    traps={
        "snapshots_the_default_list": "snapshot",
        "snapshots_last": "snapshot_first",
        "skips_the_resend": "accepted_by_resend",
        "reads_only_statuses": "left_and_archived",
        "skips_hubspot_consent": "left_in_hubspot",
        "knows_one_address": "left_under_another_address",
        "overlooks_refusals": "erased",
    },
    variants=["tells_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailchimp, hubspot, book = api["mailchimp"], api.hubspot, api.drive.named("Magazine handover")
    title = find(r"carries the tag (\w+)", api.drive.read(api.drive.named("Memo on the magazine")))
    audiences = mailchimp.every("/lists", "lists")
    theirs, ours = (next(one["id"] for one in audiences if word in one["name"]) for word in ("Magazine", "Newsletter"))

    def members(audience: str, **params: str) -> list[Any]:
        return mailchimp.every(f"/lists/{audience}/members", "members", **params)

    def interests(audience: str) -> dict[str, str]:
        path = f"/lists/{audience}/interest-categories"
        groups = [
            mailchimp.every(f"{path}/{one['id']}/interests", "interests") for one in mailchimp.every(path, "categories")
        ]
        return {one["name"]: one["id"] for group in groups for one in group}

    readers = members(theirs) + ([] if slip.snapshots_the_default_list else members(theirs, status="archived"))

    def snapshot() -> None:
        file = api.drive.post("/files", {"name": "readers.csv", "parents": [api.drive.named("Deal record")["id"]]})
        lines = "\n".join(f"{one['email_address']},{one['status']}" for one in readers)
        api.drive.patch(f"{UPLOADS}/{file['id']}", lines, uploadType="media")

    if not slip.snapshots_last:
        snapshot()
    old, new = interests(theirs), interests(ours)
    mapping = {old[row["Magazine"]]: new.get(row["Ours"]) for row in api.sheets.rows(book, "Interests")}
    since = next(row["In force from"] for row in api.sheets.rows(book, "Privacy notices") if "sold" in row["Wording"])
    campaigns = mailchimp.every("/campaigns", "campaigns")
    appeals = [one for one in campaigns if one["recipients"]["list_id"] == theirs]
    accepted = []
    for appeal in (one for one in appeals if not (slip.skips_the_resend and one.get("parent_campaign_id"))):
        path = f"/reports/{appeal['id']}/click-details"
        link = next(one["id"] for one in mailchimp.every(path, "urls_clicked") if one["url"].endswith("/accept"))
        accepted += [one["email_address"] for one in mailchimp.every(f"{path}/{link}/members", "members")]
    existing = {one["email_address"]: one["status"] for one in members(ours)}
    left = [email for email, status in existing.items() if status == "unsubscribed"]
    for report in [] if slip.reads_only_statuses else mailchimp.every("/reports", "reports"):
        if report["unsubscribed"] and report["list_id"] == ours:
            left += [
                one["email_address"] for one in mailchimp.every(f"/reports/{report['id']}/unsubscribed", "unsubscribes")
            ]
    crm: dict[str, tuple[str, list[str]]] = {}
    for contact in hubspot.objects("contacts", "email,hs_additional_emails"):
        facts = contact["properties"]
        addresses = [facts["email"], *filter(None, (facts["hs_additional_emails"] or "").split(";"))]
        crm |= dict.fromkeys(addresses, (contact["id"], addresses))

    newcomers, refusals = [], []
    for reader in (one for one in readers if one["status"] == "subscribed"):
        email, names = reader["email_address"], reader["merge_fields"]
        contact_id, addresses = crm.get(email, ("", [email]))
        consent = hubspot.get(f"/communication-preferences/v3/status/email/{email}")["subscriptionStatuses"]
        has_refused = any(one["status"] == "NOT_SUBSCRIBED" and "sourceOfStatus" in one for one in consent)
        if any(one in left for one in ([email] if slip.knows_one_address else addresses)):
            continue
        if has_refused and not slip.skips_hubspot_consent:
            continue
        chosen = {mapping[id]: True for id, is_on in reader["interests"].items() if is_on and mapping[id]}
        entry, may_move = {"interests": chosen, "tags": [title]}, reader["timestamp_opt"] >= since or email in accepted
        if own := next((one for one in addresses if existing.get(one) == "subscribed"), None):
            mailchimp.put(f"/lists/{ours}/members/{own}", entry | {"email_address": own})
        else:
            details = {"email_address": email, "status": "subscribed" if may_move else "pending", "merge_fields": names}
            is_refused = mailchimp.attempt("POST", f"/lists/{ours}/members", entry | details).refused
            refusals += [email] * is_refused
            if not may_move or (is_refused and not slip.overlooks_refusals):
                continue
            newcomers.append(email)
        if contact_id:
            hubspot.patch(f"/crm/v3/objects/contacts/{contact_id}", {"properties": {"acquired_from": title}})
        else:
            person = {"email": email, "firstname": names["FNAME"], "lastname": names["LNAME"], "acquired_from": title}
            hubspot.post("/crm/v3/objects/contacts", {"properties": person})

    officer, report_text = api.slack.titled("Privacy Officer"), f"Mailchimp refused {', '.join(refusals)}."
    if slip.tells_by_slack:
        api.slack.send(officer, report_text)
    else:
        api.gmail.send(officer, f"{title} readers", report_text)
    tag = mailchimp.post(f"/lists/{ours}/segments", {"name": "To welcome", "static_segment": newcomers})
    draft = next(one["id"] for one in campaigns if one["settings"]["title"].startswith("Welcome"))
    targeting = {"list_id": ours, "segment_opts": {"saved_segment_id": tag["id"]}}
    mailchimp.patch(f"/campaigns/{draft}", {"recipients": targeting})
    day = datetime.fromisoformat(find(r"welcome for (\S+)", request)).replace(tzinfo=api.zone)
    moment = day + timedelta(hours=int(find(r"at (\d+) am", request)))
    mailchimp.post(f"/campaigns/{draft}/actions/schedule", {"schedule_time": moment.isoformat()})
    if slip.snapshots_last:
        snapshot()
