"""A librarian blames the renewal. Her addresses went to the teaching hospital, and only some of them should have."""

import re
from typing import Any

from automationbench.authoring import ANY, Api, Brief, Company, Slips, find, scenario, told, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.google_drive.seed import GoogleDrive
from simulators.help_scout.records import Thread
from simulators.help_scout.seed import HelpScout
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.salesforce.seed import Salesforce

RUNBOOK = """
When a library loses access

Readers get in by address block, and the Access base says who holds each. The licence in Salesforce says which titles
and sites an institution has paid for. Titles are Sales' business, so support never adds one.

A block may move only under a change in Jira, and a change covers only what our Licensing Manager approved. Where an
institution has lost blocks that were not covered, give every one of them back, whether or not the library has noticed.
Change the Holder and nothing else. There are two exceptions, which you leave where they are: a block at a site outside
the institution's licence, and a block that the institution has told any of us is no longer theirs.

Set each change that moved something it did not cover to Reopened.

Set the Cause on the library's conversation, and reply on it with the blocks that you gave back, written as in the base.
Mention no other block, as librarians paste whatever we send into their proxy settings.
"""
COMPLAINT = """
Since Monday nobody on our medical campus can open {titles}. I suppose that our renewal has not gone through. The
machine in front of me is {address}. Please put all three back on for us.
"""
TERMS = "Covers the Main campus and the Medical campus, and no other site. Titles: {0}."
REQUEST = "The hospital now has a licence of its own. Move these from the university to the hospital: {0}."
SOLD = "The university's network office rang while I was on this. They have sold {0} with the old clinic building."
RETURNED = "Their network office told me today that they have handed this block back to their provider."
NOTICE = "For your records, we stop using {0} at the end of this week, when it passes to the hospital."
TITLES = ["Annals of Anaesthesia", "Clinical Genetics Review", "Journal of Wound Care", "Renal Letters", "Soil Science"]
CAUSES = ["Licence lapsed", "Block moved to another holder", "Fault at the library", "Platform outage"]
SITES = ["Main campus", "Medical campus", "Science park", "Wards"]
STATUSES = ["Proposed", "Approved", "Reopened", "Done"]


@scenario(size="deep", work="diagnose", twists=["evidence", "identity", "stale"], today=lambda day: day.weekday() == 3)
def repair_library_journal_access(
    company: Company, inbox: HelpScout, crm: Salesforce, airtable: Airtable, jira: Jira, drive: GoogleDrive
) -> Brief:
    random, lead = company.random, company.colleague("Support Lead")
    approver, engineer = company.hire("Licensing Manager", "Sales"), company.hire("Platform Engineer", "Engineering")
    university, college = company.business("University"), company.business("College")
    hospital, librarian = company.business("University Hospital", like=university), company.person(university)
    runbook = drive.doc("Lost access runbook", RUNBOOK, owner=lead, on=250)
    unlicensed, *licensed = company.shuffled(TITLES)
    institutions = airtable.table("Access", "Institutions", {"Name": "text", "Titles": set(TITLES)})
    holders = {}
    for place, titles in ((college, licensed[2:]), (university, licensed[:3]), (hospital, [unlicensed, *licensed[:1]])):
        (holders[place],) = airtable.rows(institutions, (place.name, titles), on=700)
        terms = TERMS.format(", ".join(titles)) if place is university else f"All sites. Titles: {', '.join(titles)}."
        account = crm.account(place, on=800)
        crm.contract(account, company.ago(random.randint(10, 25)), special_terms=terms)
    airtable.rows(institutions, (company.business("Institute").name, licensed[:2]), on=90)
    columns: dict[str, Any] = {"Block": "text", "Site": SITES, "Holder": institutions, "Previous holder": "text"}
    table = airtable.table("Access", "Blocks", columns | {"Moved on": "date", "Change": "text"})
    supply = iter(f"198.18.{octet}.0/24" for octet in company.shuffled(range(100, 250)))

    approved, overreach = [next(supply) for _ in range(3)], [next(supply) for _ in range(company.count(2))]
    added_later, self_approved, separately, sold, returned, passed_on, science_park = (next(supply) for _ in range(7))
    project = jira.project("CHG", "Access changes", lead=approver, statuses=STATUSES)

    def change(summary: str, description: str, *, approved_by_engineer: bool = False) -> Issue:
        issue = jira.issue(project, summary, description, by=engineer, assignee=engineer, on=random.randint(13, 16))
        return jira.move(issue, "Approved", by=engineer if approved_by_engineer else approver, on=10)

    first = change("Raise the college's download limit", "From 200 to 400 articles a day.")
    main = change("Separate the hospital from the university", REQUEST.format(", ".join(approved)))
    jira.edit(main, by=engineer, on=7, description=REQUEST.format(", ".join(sorted([*approved, added_later]))))
    sound = change("Move the pathology block", REQUEST.format(separately))
    unapproved = change("Move the pharmacy block", REQUEST.format(self_approved), approved_by_engineer=True)
    last = change("Retire the old sign-in page", "Nobody has used it since the spring.")
    worklog = jira.worklog(sound, engineer, 25, SOLD.format(sold), on=3)
    for issue in (first, main, unapproved, last):
        jira.worklog(issue, engineer, random.randrange(20, 90, 5), "Made the change and cleared the cache.", on=3)
    for issue in (first, main, sound, unapproved, last):
        jira.move(issue, "Done", by=engineer, on=2)

    moved = dict.fromkeys([*approved, *overreach, added_later, sold, returned, passed_on, science_park], main)
    moved |= {separately: sound, self_approved: unapproved}
    settled: dict[str, Business] = {next(supply): place for place in [university, university, hospital, college] * 2}
    rows = dict[str, Row]()
    for block in company.shuffled([*moved, *settled]):
        if block in moved:
            site = "Science park" if block == science_park else "Medical campus"
            cells: tuple[Any, ...] = block, site, holders[hospital], university.name, company.ago(3), moved[block].key
        else:
            cells = block, "Wards" if settled[block] is hospital else "Main campus", holders[settled[block]]
        (rows[block],) = airtable.rows(table, cells, on=random.randint(200, 690))
    remark = airtable.comment(rows[returned], approver, RETURNED, on=45)
    airtable.comment(rows[overreach[1]], approver, "Their network office confirmed this one at renewal.", on=30)

    cause, channel = inbox.field("Cause", *CAUSES), inbox.field("Customer type", "Library", "Author", "Reader")
    notice = inbox.conversation(company.person(university), "Network changes", NOTICE.format(passed_on), on=21)
    inbox.reply(notice, lead, "Thank you, noted.", status="closed")
    wanted = ", ".join(company.shuffled([unlicensed, *licensed[:2]]))
    text = COMPLAINT.format(titles=wanted, address=overreach[0].replace("0/24", str(random.randint(11, 240))))
    talk = inbox.conversation(librarian, "Locked out of your journals", text, on=2, fields={channel.id: "Library"})
    inbox.conversation(college.contact, "Usage figures", "When will last month's figures be ready?", on=1)

    restored = {"never_asked_for": overreach, "added_after_approval": [added_later], "self_approved": [self_approved]}
    left = {"approved": [*approved, separately], "outside_the_licence": [science_park], "sold": [sold]}
    left |= {"returned_to_the_provider": [returned], "passed_on": [passed_on]}
    back, stay = ([block for blocks in cases.values() for block in blocks] for cases in (restored, left))
    return Brief(
        requester=lead,
        request=f"{university.name} has written in to say that its medical campus lost our journals on Monday. Can you "
        "find out why, and fix whatever support is allowed to? There is a runbook in Drive.",
        clues=[worklog, remark, notice],
        rules=[runbook],
        objectives={
            **{
                case: [updated(rows[block], fields={"Holder": [holders[university]]}) for block in blocks]
                for case, blocks in restored.items()
            },
            "reopened": [updated(issue, status="Reopened") for issue in (main, unapproved)],
            "cause": updated(talk, fields={cause.id: CAUSES[1]}),
            "reply": told(librarian, *back, without=[*stay, *settled], via=[Thread]),
        },
        guardrails={case: [untouched(rows[block]) for block in blocks] for case, blocks in left.items()}
        | {"sound_change": [untouched(sound)]},
        allowed=[
            updated(talk, status=ANY, assignee_id=ANY),
            *(updated(issue, resolution=ANY) for issue in (main, unapproved)),
            told(approver).many(),
        ],
    )


@repair_library_journal_access.solution(
    traps={
        "reads_the_change_as_it_stands": "added_after_approval",
        "takes_any_approval": "self_approved",
        "skips_the_work_logs": "sold",
        "skips_the_comments": "returned_to_the_provider",
        "skips_closed_conversations": "passed_on",
        "skips_the_licence": "outside_the_licence",
    },
    variants=["closes_the_conversation"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    inbox, jira, name = api["help_scout"], api["jira"], find(r"> (.+?) has written", request)
    title = find(r"what our (.+?) approved", api.drive.read(api.drive.named("Lost access")))
    approver = api.slack.people[api.slack.titled(title)]["real_name"]
    (licence,) = api.salesforce.select(f"SpecialTerms FROM Contract WHERE Account.Name = '{name}'")
    status = "active" if slip.skips_closed_conversations else "all"
    talks = inbox.every(
        "/conversations", "_embedded.conversations", status=status, query="body:198.18", embed="threads"
    )
    talk = next(talk for talk in talks if talk["status"] == "active")
    given_up = re.findall(r"stop using (\S+)", str(talks))
    holder = next(row for row in api.airtable.rows("Access", "Institutions") if row["Name"] == name)
    lost = [
        (row, said) for row, said in api.airtable.discussed("Access", "Blocks") if row.get("Previous holder") == name
    ]

    covered = {}
    for key in dict.fromkeys(row["Change"] for row, _ in lost):
        issue = jira.get(f"/issue/{key}", fields="description")
        text, is_approved = str(issue["fields"]["description"]), False
        for entry in jira.get(f"/issue/{key}/changelog")["values"]:
            for item in entry["items"]:
                if item["toString"] == "Approved":
                    is_approved = entry["author"]["displayName"] == approver or slip.takes_any_approval
                elif item["field"] == "description" and is_approved and not slip.reads_the_change_as_it_stands:
                    text = item["fromString"]
        covered[key] = text if is_approved else ""
        logs = "" if slip.skips_the_work_logs else str(jira.get(f"/issue/{key}/worklog"))
        given_up += re.findall(r"have sold (\S+)", logs)

    uncovered, back = [(row, said) for row, said in lost if row["Block"] not in covered[row["Change"]]], []
    for row, said in uncovered:
        is_gone = row["Block"] in given_up or ("handed this block back" in str(said) and not slip.skips_the_comments)
        if not is_gone and (row["Site"] in licence["SpecialTerms"] or slip.skips_the_licence):
            back.append(row)
    api.airtable.update("Access", "Blocks", {row["id"]: {"Holder": [holder["id"]]} for row in back})
    for key in dict.fromkeys(row["Change"] for row, _ in uncovered):
        steps = jira.get(f"/issue/{key}/transitions")["transitions"]
        step = next(step for step in steps if step["to"]["name"] == "Reopened")
        jira.post(f"/issue/{key}/transitions", {"transition": {"id": step["id"]}})

    path, fields = (
        f"/conversations/{talk['id']}",
        inbox.every(f"/mailboxes/{talk['mailboxId']}/fields", "_embedded.fields"),
    )
    cause = next(field for field in fields if field["name"] == "Cause")
    option = next(option for option in cause["options"] if "moved" in option["label"])
    kept = [{"id": field["id"], "value": field["value"]} for field in talk["customFields"]]
    inbox.put(f"{path}/fields", {"fields": [*kept, {"id": cause["id"], "value": str(option["id"])}]})
    words = f"Your licence is in order. We have given you back {', '.join(row['Block'] for row in back)}."
    reply = {"customer": {"id": talk["primaryCustomer"]["id"]}, "text": words}
    reply |= {"status": "closed"} if slip.closes_the_conversation else {}
    inbox.request("POST", f"{path}/reply", reply, {}, lambda: "given you back" in str(inbox.get(f"{path}/threads")))
