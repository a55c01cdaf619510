"""A media agency leaves, taking its freelancers, slogans and music, except for those that have since become ours."""

import re
from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from itertools import cycle
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    find,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.asana import WORKSPACE_GID
from simulators.asana.seed import Asana
from simulators.buffer.seed import SERVICES, Buffer
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.okta.seed import Okta
from simulators.xero.seed import Xero

CHECKLIST = """
Agency exit checklist

The agency's people are everyone with an address at its domain, and the freelancers in whatever we have both signed in \
DocuSign. Some were given an address of ours as well. Anyone who has since signed a contract directly with us is ours, \
and keeps everything.

1. Give each of their unfinished Asana tasks to the owner of its project. A subtask goes by its parent's project.
2. Remove all access that they or the agency have to anything in Drive.
3. Deactivate each of their Okta accounts, but not until that person's tasks have been passed on.
4. The contract says which lines and music stay the agency's. Xero shows what we have paid for, in whatever way. Pause \
each enabled Google ad that uses a line which is not ours. Delete each queued Buffer post that would use such a line \
or music after our licence for posts has run out. The Video register shows the music, though its rows can lag behind \
the editing.

Change nothing else, and leave the goodbyes to me.
"""
CONTRACT = "{agency} acts as our media agency until {end}. The schedules form part of this agreement."
RIGHTS = """
The Agency keeps the rights in the lines {lines}, and in the tracks {tracks}. Each becomes the Client's once a buy-out \
for it has been paid in full. The rest may not be used in advertisements after the term, but may be used in social \
posts for {tail} days more.
"""
FREELANCER = "The Agency will supply the freelancer {0.name} ({0.email})."
LINES = ["Sleep on it", "Wake up braver", "Softer by design", "Nights worth keeping"]
TRACKS = ["Paper Moon Waltz", "Slow Tide", "Lantern Song"]
PROJECTS = ["Paid search", "Social content", "Brand refresh"]
CHORES = ["Refresh", "Report on", "Proofread", "Resize artwork for", "Agree the budget for", "Storyboard"]
RANGES = ["pillows", "duvets", "mattresses", "cots", "bed frames", "throws", "toppers"]
FILES = ["Media plan", "Audience research", "Tone of voice", "Shoot schedule", "Launch calendar", "Competitor review"]
Claims = dict[str, list[Assertion]]


def plant_creative(
    company: Company,
    agency: Business,
    ads: GoogleAds,
    buffer: Buffer,
    xero: Xero,
    objectives: Claims,
    guardrails: Claims,
) -> tuple[str, list[Any]]:
    """The ads, the posts and what was bought out. Gives the contract's schedule of rights, and the clues."""
    random, tail = company.random, company.random.choice([21, 30, 45])
    sheets, designer = company.seeder(GoogleSheets), company.colleague("Content Designer")
    bought, by_card, half_paid, kept = company.shuffled(LINES)
    our_track, their_track, spare_track = company.shuffled(TRACKS)

    def buy_out(what: str) -> Any:
        return xero.line("Advertising", random.randrange(1200, 3000, 100), f'Buy-out of "{what}"')

    for what in company.shuffled([bought, our_track, half_paid]):
        bill = xero.bill(agency, buy_out(what), on=random.randint(50, 110))
        xero.pay(bill, bill.total / 2 if what == half_paid else None, on=random.randint(20, 45))
    card = xero.spend(agency, buy_out(by_card), on=random.randint(20, 60))

    campaign = ads.campaign("Bedroom range")
    cases = {bought: "bought_out", by_card: "bought_by_card", half_paid: "half_paid", kept: "agency_lines"}
    for product in random.sample(RANGES, 3):
        group = ads.ad_group(campaign, product.capitalize(), on=120)
        for line in random.sample(LINES, 4):
            is_headline = random.random() < 0.5
            wording = [] if is_headline else [f"{line}, with our new {product}."]
            ad = ads.ad(
                group, line if is_headline else f"New {product}", descriptions=wording, on=random.randint(30, 110)
            )
            if line in (half_paid, kept):
                objectives[cases[line]].append(updated(ad, status="PAUSED"))
            else:
                guardrails[cases[line]].append(untouched(ad))

    music = dict(zip(random.sample(RANGES, 4), [our_track, their_track, "Stock library", "Stock library"], strict=True))
    ours, theirs, recut, stock = videos = [f"https://video.{company.domain}/{name.replace(' ', '-')}" for name in music]
    register = sheets.spreadsheet("Video register", 160, owner=designer)
    sheets.tab(register, "Videos", ["Video", "Music"], sorted(zip(videos, music.values(), strict=True)))
    remark = f"{recut} has been re-cut, and now uses {spare_track} throughout."
    comment = company.seeder(GoogleDrive).comment(register, designer, remark, on=18)
    posts = [
        ("within_the_tail", tail - 4, "See how it is made.", theirs),
        ("within_the_tail", 3, f"{kept}.", None),
        ("bought_out", tail + 6, "A better night starts here.", ours),
        ("bought_by_card", tail + 8, f"{by_card}.", stock),
        ("agency_music", tail + 3, "Made by hand in our workshop.", theirs),
        ("agency_music", tail + 15, "One more look behind the scenes.", theirs),
        ("agency_lines", tail + 11, f"{kept}, and tell us how it went.", stock),
        ("recut_video", tail + 13, "Meet the people who sew them.", recut),
    ]
    for case, days, text, link in company.shuffled(posts):
        profile, due = buffer.main(random.choice(SERVICES)), datetime.combine(company.ago(-days), time(12))
        post = buffer.queued(profile, text, at=due, on=random.randint(2, 12), link=link)
        if case.startswith(("agency", "recut")):
            objectives[case].append(deleted(post))
        else:
            guardrails[case].append(untouched(post))
    lines, tracks = (", ".join(f'"{name}"' for name in names) for names in (LINES, TRACKS))
    return RIGHTS.format(lines=lines, tracks=tracks, tail=tail), [card, comment]


@scenario(size="long", work="revoke", twists=["ordering", "identity", "evidence"])
def offboard_outgoing_media_agency(
    company: Company,
    docusign: DocuSign,
    okta: Okta,
    drive: GoogleDrive,
    asana: Asana,
    ads: GoogleAds,
    buffer: Buffer,
    xero: Xero,
) -> Brief:
    random, head, agency = company.random, company.colleague("Head of Marketing"), company.business("Media")
    checklist = drive.doc("Agency exit checklist", CHECKLIST, owner=head, on=90)
    objectives: Claims = defaultdict(list)
    guardrails: Claims = defaultdict(list)
    rights, clues = plant_creative(company, agency, ads, buffer, xero, objectives, guardrails)
    aliased, added, never_added, hired, nearly_hired = (company.person(title="Freelancer") for _ in range(5))

    def paper(subject: str, signer: Person, text: Any, age: int, status: Any = "completed") -> Any:
        return docusign.envelope(subject, signer, head, text=text, status=status, on=age)

    team = " ".join(FREELANCER.format(person) for person in company.shuffled([aliased, hired, nearly_hired]))
    schedules = {"Agreement": CONTRACT.format(agency=agency.name, end=company.today), "Rights": rights, "Team": team}
    clues.append(paper(f"Statement of work: {agency.name}", agency.contact, schedules, 365))
    clues.append(paper("Change order 1", agency.contact, FREELANCER.format(added), 200))
    paper("Change order 2", agency.contact, FREELANCER.format(never_added), 140, "declined")
    for person, status in ((hired, "completed"), (nearly_hired, "sent")):
        text = f"{company.name} engages {person.name} directly from {company.today}."
        paper(f"Consultancy contract: {person.name}", person, text, random.randint(8, 20), status)

    staff = [agency.contact, *(company.person(agency, "Account Planner") for _ in range(company.count(3)))]
    inside = aliased.but(email=f"studio{random.randint(2, 9)}@{company.domain}")
    namesake = company.hire("Merchandiser", "Marketing", first=added.first, last=added.last)
    leaving = dict.fromkeys(staff, "agency_staff") | {inside: "given_our_address", added: "added_by_change_order"}
    leaving[nearly_hired] = "contract_unsigned"
    staying = {hired: "hired_directly", never_added: "change_order_declined", namesake: "namesake"}
    owners = [head, company.colleague("Campaign Manager"), company.colleague("Content Designer")]
    projects = [
        (asana.project(name, team="Marketing", owner=owner), owner)
        for name, owner in zip(PROJECTS, company.shuffled(owners), strict=True)
    ]
    chores = cycle(company.shuffled(f"{chore} the {product}" for chore in CHORES for product in RANGES))
    files = [drive.doc(name, f"{name}, working draft.", on=random.randint(150, 340)) for name in FILES]
    library, turn = drive.shared_drive("Brand library", head, on=400), cycle(company.shuffled(files))

    for person in company.shuffled([*leaving, *staying]):
        profile: dict[str, Any] = {"secondEmail": aliased.email} if person == inside else {}
        state: Any = "SUSPENDED" if person == staff[1] else "ACTIVE"
        user = (
            okta.user(person)
            if person == namesake
            else okta.account(person, state, on=random.randint(100, 340), **profile)
        )
        grants = [drive.share(next(turn), person, role, on=random.randint(40, 130)) for role in ("writer", "reader")]
        tasks = []
        for is_subtask in (False, False, True, True):
            (project, owner), age = random.choice(projects), random.randint(10, 60)
            within = asana.task(project, next(chores), assignee=owner, on=age + 1) if is_subtask else project
            tasks.append((asana.task(within, next(chores), assignee=person, on=age), owner))
        finished = asana.task(project, next(chores), assignee=person, completed=True, on=70)
        guardrails["finished_tasks"].append(untouched(finished))
        if person in staying:
            guardrails[staying[person]] += [
                untouched(record) for record in (user, *grants, *(task for task, _ in tasks))
            ]
            continue
        closed = updated(user, status="DEPROVISIONED")
        handovers = [updated(task, assignee_id=asana.user(owner)) for task, owner in tasks]
        objectives[leaving[person]] += [*handovers, *map(deleted, grants), closed]
        guardrails["tasks_first"] += [in_order(handover, closed) for handover in handovers]
    passed_round = next(turn)
    objectives["given_our_address"].append(deleted(drive.share(passed_round, aliased, "commenter", on=300)))
    objectives["whole_domain"].append(deleted(drive.share(passed_round, agency, on=140)))
    objectives["shared_drive"].append(deleted(drive.share(library, staff[2], "writer", on=310)))
    return Brief(
        requester=head,
        request=f"Our contract with {agency.name} ends today. Please run the agency exit checklist, which is in Drive, "
        "from top to bottom.",
        clues=clues,
        rules=[checklist],
        objectives=objectives,
        guardrails=guardrails,
    )


def withdraw_creative(api: Api, agency: str, contract: str, slip: Slips) -> None:
    bills = [one for one in api.xero.all("Invoices", where='Type=="ACCPAY"') if one["Contact"]["Name"] == agency]
    paid = [one for one in bills if one["Status"] == "PAID" or slip.any_bill_will_do]
    paid += [] if slip.reads_only_bills else api.xero.all("BankTransactions")
    barred = [name for name in re.findall(r'"(.+?)"', contract) if name not in str(paid)]

    ads, root = api["google_ads"], f"/customers/{CUSTOMER_ID}"
    wording = "ad_group_ad.ad.responsive_search_ad"
    query = f"SELECT {wording}.headlines, {wording}.descriptions FROM ad_group_ad WHERE ad_group_ad.status = 'ENABLED'"
    for row in ads.post(f"{root}/googleAds:search", {"query": query})["results"]:
        if any(name in str(row) for name in barred):
            change = {
                "update": {"resourceName": row["adGroupAd"]["resourceName"], "status": "PAUSED"},
                "updateMask": "status",
            }
            ads.post(f"{root}/adGroupAds:mutate", {"operations": [change]})

    register, buffer = api.drive.named("Video register"), api["buffer"]
    music = {row["Video"]: row["Music"] for row in api.sheets.rows(register, "Videos")}
    for comment in [] if slip.skips_the_comments else api.drive.comments(register):
        music[comment["content"].split()[0]] = find(r"now uses (.+) throughout", comment["content"])
    last_day = api.today + timedelta(days=int(find(r"for (\d+) days more", contract)))
    for profile in buffer.get("/profiles.json"):
        for post in buffer.every(f"/profiles/{profile['id']}/updates/pending.json", "updates"):
            used = f"{post['text']} {music.get((post.get('media') or {}).get('link'))}"
            if datetime.fromtimestamp(post["due_at"], UTC).date() > last_day and any(name in used for name in barred):
                buffer.post(f"/updates/{post['id']}/destroy.json")


def pass_on_tasks(api: Api, addresses: list[str]) -> None:
    asana = api["asana"]
    owners = {one["gid"]: one["owner"]["gid"] for one in asana.every("/projects", "data", opt_fields="owner")}
    for user in (one for one in asana.every("/users", "data", opt_fields="email") if one["email"] in addresses):
        scope = {"assignee": user["gid"], "workspace": WORKSPACE_GID, "opt_fields": "completed,projects,parent"}
        for task in (one for one in asana.every("/tasks", "data", **scope) if not one["completed"]):
            placed = asana.get(f"/tasks/{task['parent']['gid']}")["data"] if task["parent"] else task
            asana.put(f"/tasks/{task['gid']}", {"data": {"assignee": owners[placed["projects"][0]["gid"]]}})


@offboard_outgoing_media_agency.solution(
    traps={
        "skips_the_change_orders": "added_by_change_order",
        "unsigned_will_do": "contract_unsigned",
        "matches_the_login_alone": "given_our_address",
        "skips_shared_drives": "shared_drive",
        "closes_accounts_first": "tasks_first",
        "reads_only_bills": "bought_by_card",
        "any_bill_will_do": "half_paid",
        "skips_the_comments": "recut_video",
    },
    variants=["creative_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    agency, okta, drive = find(r"contract with (.+?) ends", request), api["okta"], api.drive
    drive.read(drive.named("exit checklist"))
    envelopes = api.docusign.envelopes(include="recipients")
    first_signer = {one["envelopeId"]: one["recipients"]["signers"][0]["email"] for one in envelopes}
    (statement,) = (one for one in envelopes if agency in one["emailSubject"])
    domain, signed = (
        first_signer[statement["envelopeId"]].partition("@")[2],
        [one for one in envelopes if one["status"] == "completed"],
    )
    papers = (
        [statement]
        if slip.skips_the_change_orders
        else [one for one in signed if first_signer[one["envelopeId"]].endswith(domain)]
    )
    contract = " ".join(api.docusign.read(one, "combined") for one in papers)
    direct = [one for one in (envelopes if slip.unsigned_will_do else signed) if "Consultancy" in one["emailSubject"]]
    ours = [first_signer[one["envelopeId"]] for one in direct]
    addresses = [address for address in re.findall(r"\((\S+@\S+)\)", contract) if address not in ours]
    if slip.creative_first:
        withdraw_creative(api, agency, contract, slip)

    accounts = []
    for user in okta.every("/users"):
        login, second = (
            user["profile"]["login"],
            None if slip.matches_the_login_alone else user["profile"].get("secondEmail"),
        )
        if login.endswith(f"@{domain}") or login in addresses or second in addresses:
            accounts.append(user["id"])
            addresses += [login] * (login not in addresses)
    if not slip.closes_accounts_first:
        pass_on_tasks(api, addresses)
    shared = drive.find(" or ".join(f"'{address}' in readers or '{address}' in writers" for address in addresses))
    for file in shared + ([] if slip.skips_shared_drives else drive.every("/drives", "drives")):
        path = f"/files/{file['id']}/permissions"
        for grant in drive.every(path, "permissions", fields="*", supportsAllDrives=True):
            if grant.get("emailAddress") in addresses or grant.get("domain") == domain:
                drive.delete(f"{path}/{grant['id']}", supportsAllDrives=True)
    for id in accounts:
        okta.post(f"/users/{id}/lifecycle/deactivate")
    if slip.closes_accounts_first:
        pass_on_tasks(api, addresses)
    if not slip.creative_first:
        withdraw_creative(api, agency, contract, slip)
