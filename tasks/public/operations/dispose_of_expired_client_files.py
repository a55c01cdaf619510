"""A law firm's yearly clear-out, in which several files that are old enough and signed off must still be kept."""

import re
from collections import defaultdict
from datetime import date
from itertools import chain
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    in_order,
    mentions,
    never,
    scenario,
    untouched,
)
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Pipefy
from simulators.salesforce.records import Account, Contact, CustomRecord
from simulators.salesforce.seed import Salesforce

POLICY = """
A matter's folder is kept for the years that its entry in the Retention schedule lays down, or for any longer period
that we promised the client. The years run from its closure in Salesforce or, if later, the client's eighteenth
birthday, and end on that anniversary. Nothing is done with a folder until then, or while it is under a hold. Only our
General Counsel places or lifts a hold, which covers every matter that involves the company named or one that it owns.

Any other folder is destroyed, provided that the matter's own partner approved that in Pipefy and stands by it, and
that nobody outside the firm still has the use of the file. First add a row to the Destruction log, titled with the
matter's reference and with both dates filled in. Then put the folder in the Drive trash.

If either proviso fails, leave the folder and open a card in the Records review pipe, with the matter's reference as
its title and the reason chosen. The records partner works from that pipe.
"""
LETTER = "Our work on {name} is now complete, and our last bill is enclosed. {0} Thank you for instructing us."
USUAL = "We shall store the file in the usual way."
PROMISE = "As you asked, we shall keep the file for {0} years."
HOLD = "Legal hold. Until I say otherwise, preserve everything to do with {0}."
TYPES = {
    "Commercial": "Covers advice and drafting alike.",
    "Property": "Includes leases.",
    "Employment": "Where the matter went to trial, keep the file for 12 years instead.",
    "Injury": "Includes claims taken over from other firms.",
}


class Matter(NamedTuple):
    reference: str
    record: CustomRecord
    folder: File
    partner: Person
    expiry: date


@scenario(size="long", work="audit", twists=["identity", "ordering", "absence"])
def dispose_of_expired_client_files(
    company: Company, notion: Notion, drive: GoogleDrive, salesforce: Salesforce, pipefy: Pipefy, gmail: Gmail
) -> Brief:
    random, references, counsel = company.random, company.numbers("M-"), company.colleague("General Counsel")
    keeper, partners = company.hire("Records Partner"), [company.hire("Partner") for _ in range(3)]
    home = notion.page("Records disposal", POLICY, by=keeper, on=400)
    schedule = notion.database("Retention schedule", {"Years": "number"}, parent=home, on=400)
    log = notion.database("Destruction log", {"Retention ended": "date", "Destroyed": "date"}, parent=home, on=390)
    notion.database("Storage boxes", {"Shelf": "rich_text"}, parent=home, on=100)
    years = dict(zip(TYPES, company.shuffled([6, 7, 7, 8]), strict=True))
    for kind, text in TYPES.items():
        notion.entry(schedule, kind, {"Years": years[kind]}, text, by=keeper, on=380)
    fields: dict[str, Any] = {"Type__c": "string", "Closed__c": "date", "Outcome__c": "string", "Partner__c": "string"}
    matters = salesforce.custom_object(
        "Matter__c", Company__c=Account, Person__c=Contact, Other_Side__c=Account, **fields
    )
    approvals = pipefy.pipe("Disposal approvals", ["Asked"], {"Approver": "short_text"}, done=["Approved"])
    review = pipefy.pipe("Records review", ["New"], {"Reason*": ["Not approved", "In use"]}, done=["Decided"])
    cabinet = drive.folder("Closed matters", on=900)
    cards: dict[str, Card] = {}

    def firm(parent: Account | None = None) -> Account:
        trade = random.choice(["Foods", "Haulage", "Homes", "Plastics"])
        return salesforce.account(company.business(trade), parent=parent, on=random.randint(500, 900))

    def matter(kind: str = "", *, over: int = 0, letter: str = USUAL, asked: bool = True, **facts: Any) -> Matter:
        """Its usual period ran out some time in the year before last, or `over` years before that."""
        kind, reference, partner = kind or random.choice([*TYPES][:2]), next(references), random.choice(partners)
        expiry = date(company.today.year - 2 - over, random.randint(1, 12), random.randint(1, 28))
        closed = expiry - relativedelta(years=years[kind])
        facts = {"Type__c": kind, "Closed__c": closed, "Outcome__c": "Concluded"} | facts
        if "Person__c" not in facts and "Company__c" not in facts:
            facts["Company__c"] = firm()
        record = salesforce.custom_record(matters, reference, Partner__c=partner.name, on=480, **facts)
        folder = drive.folder(reference, folder=cabinet, on=(age := random.randint(20, 800)))
        drive.file("Closing letter.pdf", LETTER.format(letter, name=reference), folder=folder, on=age)
        if asked:
            cards[reference] = pipefy.card(approvals, reference, by=keeper, on=random.randint(25, 40))
        return Matter(reference, record, folder, partner, expiry)

    def injured(born: date) -> Matter:
        return matter("Injury", Person__c=salesforce.contact(company.person(), birthdate=born, on=600))

    held, released, disputed = firm(), firm(), firm()
    namesake = salesforce.account(f"{held.name.split()[0]} Dental", on=700)
    birthday = date(company.today.year - 1, random.randint(1, 12), random.randint(1, 28))
    born = birthday - relativedelta(years=18 + years["Injury"])
    going = {
        "hold_lifted": [matter(Company__c=firm(released))],
        "namesake": [matter(Company__c=namesake)],
        "came_of_age": [injured(born)._replace(expiry=birthday)],
        "expired": [
            matter("Employment"),
            injured(born - relativedelta(years=20)),
            matter("Commercial", Outcome__c="Trial"),
        ],
    }
    going["expired"] += [matter(over=random.randint(0, 1)) for _ in range(company.count(4) + 9)]
    kept = {
        "not_yet_due": matter(over=-3),
        "was_a_child": injured(born + relativedelta(years=4)),
        "went_to_trial": matter("Employment", Outcome__c="Trial"),
        "promise_in_a_note": matter(),
        "promise_in_the_letter": matter(letter=PROMISE.format(15)),
        "held_subsidiary": matter(Company__c=firm(firm(held))),
        "held_opponent": matter(Other_Side__c=firm(held)),
        "lifted_by_a_partner": matter(Company__c=disputed, asked=False),
    }
    unapproved = {"never_asked": matter(asked=False)}
    unapproved |= {case: matter() for case in ("unanswered", "wrong_partner", "approval_withdrawn")}
    in_use = {"on_loan": matter(), "shared_outside": matter()}

    for one in chain(*going.values(), kept.values(), unapproved.values(), in_use.values()):
        if one.reference in cards and one is not unapproved["unanswered"]:
            stand_in = next(partner for partner in partners if partner != one.partner)
            approver = stand_in if one is unapproved["wrong_partner"] else one.partner
            pipefy.move(cards[one.reference], "Approved", on=random.randint(12, 22), approver=approver.name)
    first, second, *_ = company.shuffled(going["expired"])
    pipefy.comment(cards[first.reference], first.partner, "Nothing here that I need.", on=10)
    drive.share(second.folder, second.partner, on=15)
    doubted, outsider = unapproved["approval_withdrawn"], company.business("Law").contact
    ages = zip((held, released, disputed), random.sample(range(200, 450), 3), strict=True)
    holds = [gmail.mail(counsel, "Legal hold", HOLD.format(account.name), on=age) for account, age in ages]
    gmail.reply(holds[2], partners[0], "That one is as good as settled, so treat the hold as lifted.", on=50)
    loan = f"Thank you for lending us the file on {in_use['on_loan'].reference}. We shall need it for some months yet."
    clues: list[Record] = [
        holds[0],
        gmail.reply(holds[1], counsel, "This hold is lifted.", on=90),
        gmail.mail(outsider, "Your file", loan, on=16),
        pipefy.comment(cards[doubted.reference], doubted.partner, "On reflection, I take this approval back.", on=6),
        salesforce.note(kept["promise_in_a_note"].record, "Letter to the client", PROMISE.format(20), on=470),
    ]
    drive.share(in_use["shared_outside"].folder, company.business("Forensics").contact, on=14)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for case, group in going.items():
        for one in group:
            dates = {"Retention ended": one.expiry, "Destroyed": company.today}
            entry = created(Page, title=mentions(one.reference), parent_id=log, properties=dates)
            objectives[case] += [entry, deleted(one.folder)]
            guardrails["logged_first"].append(
                in_order(created(Page, title=mentions(one.reference)), deleted(one.folder))
            )
    for reason, doubtful in (("Not approved", unapproved), ("In use", in_use)):
        for case, one in doubtful.items():
            card = created(Card, title=mentions(one.reference), repo_id=review, values={"reason": reason})
            objectives[case].append(card)
            guardrails["destroyed_in_doubt"].append(never(deleted(one.folder)))
    return Brief(
        requester=keeper,
        request="It is time for the annual records disposal. Please work through the Closed matters folder in Drive, "
        "destroy and log what should go, and send me the doubtful ones. Records disposal in Notion has the procedure.",
        clues=clues,
        rules=[home],
        objectives=dict(objectives),
        guardrails={**guardrails, **{case: untouched(one.folder) for case, one in kept.items()}},
    )


def ask(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


def later(day: date, years: int) -> date:
    return day.replace(year=day.year + years)


@dispose_of_expired_client_files.solution(
    traps={
        "reads_only_the_years": "went_to_trial",
        "skips_the_letters": "promise_in_the_letter",
        "looks_only_at_clients": "held_opponent",
        "skips_card_comments": "approval_withdrawn",
        "skips_the_sharing": "shared_outside",
        "logs_afterwards": "logged_first",
    },
    variants=["assigns_the_cards"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, names = api["notion"], ("Records disposal", "Retention schedule", "Destruction log")
    policy, schedule, log = (notion.post("/search", {"query": name})["results"][0]["id"] for name in names)
    notion.get(f"/pages/{policy}/markdown")
    years, after_trial = {}, {}
    for entry in notion.every(f"/data_sources/{schedule}/query", "results", {}):
        kind = entry["properties"]["Name"]["title"][0]["plain_text"]
        years[kind] = entry["properties"]["Years"]["number"]
        after_trial[kind] = (
            "" if slip.reads_only_the_years else notion.get(f"/pages/{entry['id']}/markdown")["markdown"]
        )
    accounts = {row["Id"]: row for row in api.salesforce.select("Id, Name, ParentId FROM Account")}
    people = api.salesforce.select("Id, Birthdate FROM Contact WHERE Birthdate != null")
    born = {row["Id"]: row["Birthdate"] for row in people}
    notes = {row["ParentId"]: row["Body"] for row in api.salesforce.select("ParentId, Body FROM Note")}
    counsel = api.slack.titled("General Counsel")
    last_word = {mail.thread_id: mail.text for mail in api.gmail.search("subject:hold") if mail.sender == counsel}
    on_hold = re.findall(r"to do with (.+?)\.", " ".join(" ".join(last_word.values()).split()))
    lent = str(api.gmail.search("lending"))
    (organization,) = ask(api, "{ organizations { pipes { id name } users { id email } } }")["organizations"]
    pipes = {pipe["name"]: pipe["id"] for pipe in organization["pipes"]}
    parts = "title fields { value } comments { id text }"
    cards = ask(api, f"{{ allCards(pipeId: {pipes['Disposal approvals']}) {{ nodes {{ {parts} }} }} }}")["allCards"]
    standing = (card for card in cards["nodes"] if "approval back" not in str(card) or slip.skips_card_comments)
    approvers = {card["title"]: card["fields"][0]["value"] for card in standing if card["fields"]}
    folders = {folder["name"]: folder for folder in api.drive.inside(api.drive.named("Closed matters"))}
    filed = api.drive.find("name = 'Closing letter.pdf'", fields="nextPageToken,files(id,mimeType,parents)")
    letters = {file["parents"][0]: file for file in filed}

    def is_held(id: str | None) -> bool:
        return id is not None and (accounts[id]["Name"] in on_hold or is_held(accounts[id]["ParentId"]))

    columns = "Id, Name, Type__c, Closed__c, Outcome__c, Partner__c, Company__c, Person__c, Other_Side__c"
    for matter in api.salesforce.select(f"{columns} FROM Matter__c"):
        name, folder = matter["Name"], folders[matter["Name"]]
        words = notes.get(matter["Id"], "") + after_trial[matter["Type__c"]] * (matter["Outcome__c"] == "Trial")
        words += "" if slip.skips_the_letters else api.drive.read(letters[folder["id"]])
        adult = later(date.fromisoformat(born.get(matter["Person__c"], "1900-01-01")), 18)
        period = max([years[matter["Type__c"]], *map(int, re.findall(r"for (\d+) years", words))])
        expiry = later(max(adult, date.fromisoformat(matter["Closed__c"])), period)
        opponent = None if slip.looks_only_at_clients else matter["Other_Side__c"]
        if expiry > api.today or is_held(matter["Company__c"]) or is_held(opponent):
            continue
        path = f"/files/{folder['id']}"
        grants = [] if slip.skips_the_sharing else api.drive.get(f"{path}/permissions", fields="*")["permissions"]
        in_use = name in lent or any(grant["emailAddress"].split("@")[1] not in api.me for grant in grants)
        if in_use or approvers.get(name) != matter["Partner__c"]:
            reason = f'{{field_id: "reason", field_value: "{"In use" if in_use else "Not approved"}"}}'
            card = f'pipe_id: {pipes["Records review"]}, title: "{name}", fields_attributes: [{reason}]'
            keeper = next(user["id"] for user in organization["users"] if user["email"] in request)
            card += f", assignee_ids: [{keeper}]" * slip.assigns_the_cards
            ask(api, f"mutation {{ createCard(input: {{{card}}}) {{ card {{ id }} }} }}")
            continue
        row = {"Retention ended": {"date": {"start": str(expiry)}}, "Destroyed": {"date": {"start": str(api.today)}}}
        title = {"Name": {"title": [{"text": {"content": name}}]}}
        if slip.logs_afterwards:
            api.drive.patch(path, {"trashed": True})
        notion.post("/pages", {"parent": {"data_source_id": log}, "properties": {**title, **row}})
        api.drive.patch(path, {"trashed": True})
