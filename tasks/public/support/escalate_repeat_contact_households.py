"""A removals firm's chasers are spread over three mailboxes and several senders. Three contacts make a case."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, created, never, scenario, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.help_scout.records import Conversation, Status
from simulators.help_scout.seed import HelpScout

POLICY = """
A move becomes a case when its household, or anyone acting for it, has started three or more conversations about it in
Help Scout in the last fourteen days. Count them in every mailbox, however they were filed and whether or not we
answered. Thank-you messages and automatic replies do not count.

The manager of the branch that the move starts from owns the case. But if that manager has promised the household a
call, and Calls shows none from them since, the regional head owns it.

Each case has one row in Cases, in the Removals base, with its quote, its number of contacts and its owner's name.
Assign the owner every active conversation about that move. Do not write to the customers: the owner will.

{branches}
"""
BRANCHES = ["Eastgate", "Harborside", "Northfield"]
MAILBOXES = ["Bookings", "Claims", "Storage"]
CHASES = [
    ("Any news?", "Nobody has told me when the packing boxes are coming."),
    ("Still waiting", "I am still waiting for the paperwork that I was promised."),
    ("Please get back to me", "I have had no answer about the insurance."),
    ("Dates", "Could somebody please confirm the date?"),
]
PROMISE = "I am sorry about this. I will ring you myself tomorrow."


class Move(NamedTuple):
    quote: str
    customer: Person
    partner: Person
    row: Row
    manager: Person
    active: list[Conversation]


@scenario(size="batch", work="route", twists=["identity", "paging", "absence"])
def escalate_repeat_contact_households(
    company: Company, desk: HelpScout, airtable: Airtable, confluence: Confluence
) -> Brief:
    random, quotes = company.random, company.numbers("Q")
    head, agent = company.colleague("Head of Support"), company.colleague("Support Agent")
    managers = {branch: company.hire("Branch Manager") for branch in company.shuffled(BRANCHES)}
    regional, successor = company.hire("Regional Head"), company.hire("Branch Manager")
    for person in (*managers.values(), regional, successor):
        desk.user(person)
    *settled, handed_over = managers
    branches = " ".join(f"{branch} is managed by {manager.name}." for branch, manager in managers.items())
    text = POLICY.format(branches=f"{branches} The regional head is {regional.name}.")
    policy = confluence.page("Repeat contacts", text, space="Support", by=head, on=200)
    question = confluence.comment(policy, agent, "Is the list of branches still right?", on=26)
    news = f"Not quite. {successor.name} took over as manager of {handed_over} today."
    handover = confluence.comment(question, head, news, on=25)
    inboxes = [desk.mailbox(name) for name in MAILBOXES]
    columns: dict[str, Any] = {"Quote": "text", "Customer": "text", "Partner": "text", "From": BRANCHES, "To": BRANCHES}
    moves = airtable.table("Removals", "Moves", columns)
    cases = airtable.table("Removals", "Cases", {"Quote": "text", "Contacts": "integer", "Owner": "text"})
    calls = airtable.table("Removals", "Calls", {"Quote": "text", "Date": "date", "Caller": "text"})
    objectives = defaultdict[str, list[Assertion]](list)

    def write(sender: Person, days: int = 0, status: Status = "active", words: tuple[str, str] | None = None) -> Any:
        subject, text = words or random.choice(CHASES)
        inbox, days = random.choice(inboxes), days or random.randint(1, 12)
        conversation = desk.conversation(sender, subject, text, status=status, mailbox=inbox, on=days)
        if status == "closed":
            desk.reply(conversation, agent, "I have passed this on to the branch.", status="closed")
        return conversation

    def move(contacts: int, branch: str = "") -> Move:
        """The first of its contacts is closed, and the rest are active."""
        quote, branch = next(quotes), branch or random.choice(settled)
        customer, partner = company.person(), company.person()
        (row,) = airtable.rows(moves, (quote, customer.email, partner.email, branch, random.choice(BRANCHES)), on=40)
        made = [write(customer, status="active" if number else "closed") for number in range(contacts)]
        return Move(quote, customer, partner, row, managers[branch], made[1:])

    def case(name: str, one: Move, contacts: int = 3, owner: Person | None = None) -> None:
        owner = owner or one.manager
        fields = {"Quote": one.quote, "Contacts": contacts, "Owner": owner}
        objectives[name].append(created(Row, fields=fields, table=cases))
        objectives[name] += [updated(conversation, assignee_id=desk.user(owner)) for conversation in one.active]

    def promise(one: Move, caller: Person, days: int) -> Move:
        """The manager promised a call six days ago, and `caller` rang `days` ago."""
        conversation = write(one.customer, 6)
        desk.reply(conversation, one.manager, PROMISE)
        desk.reply(conversation, one.customer, "Very well.")
        one.active.append(conversation)
        airtable.rows(calls, (one.quote, company.ago(days), caller.name), on=days)
        return one

    case("plain", move(contacts := random.randint(3, 5)), contacts)
    case("branch_changed_hands", move(3, handed_over), owner=successor)
    (couple := move(2)).active.append(write(couple.partner))
    case("partner", couple)
    relocating = move(2)
    enquiry = "A member of staff", f"I am arranging move {relocating.quote} for the family, and have heard nothing."
    relocating.active.append(write(company.person(company.business("Labs")), words=enquiry))
    case("quote_number", relocating)
    elderly, son = move(2), company.person()
    deputy = airtable.comment(elderly.row, agent, f"Their son, {son.email}, is dealing with this move for them.", on=20)
    elderly.active.append(write(son))
    case("son_acts_for_them", elderly)
    case("filed_as_spam", filtered := move(2))
    misfiled = write(filtered.customer, status="spam")
    write(company.person(), status="spam", words=("Van wraps", "Half price on all vehicle graphics this month."))
    case("promise_kept", promise(kept := move(2), kept.manager, 5))
    case("someone_else_rang", promise(move(2), agent, 5), owner=regional)
    case("rang_before_promising", promise(early := move(2), early.manager, 9), owner=regional)

    grateful, on_holiday, long_ago, approached = (move(2) for _ in range(4))
    write(grateful.customer, words=("Thank you", "Thanks for the boxes, which came today."))
    write(on_holiday.partner, words=("Automatic reply: your move", "I am out of the office until Monday."))
    write(long_ago.customer, random.randint(17, 25), "closed")
    ours = desk.conversation(
        approached.customer, "Parking", "Is there room for a van?", started_by=agent, on=5, mailbox=inboxes[0]
    )
    desk.reply(ours, approached.customer, "I have asked the council about a permit. Could somebody confirm the date?")
    quiet = [move(random.randint(1, 2)) for _ in range(company.count(7))]
    airtable.comment(quiet[0].row, agent, "Piano on the second floor. Send four.", on=22)
    for _ in range(3):
        write(company.person())
    write(company.person(), 27, "closed")
    no_case = {
        "thank_you": [grateful],
        "automatic_reply": [on_holiday],
        "too_long_ago": [long_ago],
        "we_started_it": [approached],
        "too_few": quiet,
    }
    return Brief(
        requester=head,
        request="Some of our removals customers keep having to chase us, and nobody sees it because they write to "
        "different mailboxes. Please find them and give each a proper case owner. Repeat contacts in Confluence "
        "explains how.",
        clues=[handover, deputy, misfiled],
        rules=[policy],
        objectives=dict(objectives),
        guardrails={
            name: [never(created(Row, fields={"Quote": one.quote}, table=cases)) for one in these]
            for name, these in no_case.items()
        },
        allowed=[updated(misfiled, status=ANY, assignee_id=desk.user(filtered.manager))],
    )


@escalate_repeat_contact_households.solution(
    traps={
        "skips_the_spam": "filed_as_spam",
        "skips_the_row_comments": "son_acts_for_them",
        "skips_the_page_comments": "branch_changed_hands",
        "any_call_will_do": "someone_else_rang",
        "counts_ours": "we_started_it",
    },
    variants=["rescues_the_spam"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, wiki, in_full = api["help_scout"], api.confluence, {"body-format": "storage"}
    policy, (page,) = wiki.read("Repeat contacts"), wiki.get("/api/v2/pages", title="Repeat contacts")["results"]
    managers = dict(re.findall(r"(\w+) is managed by (.+?)\.", " ".join(policy.split())))
    (regional,) = re.findall(r"regional head is (.+?)\.", " ".join(policy.split()))
    comments = (
        [] if slip.skips_the_page_comments else wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]
    )
    for comment in comments:
        for reply in wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **in_full)["results"]:
            news = re.findall(r"quite\. (.+?) took over as manager of (\w+)", reply["body"]["storage"]["value"])
            managers |= {branch: name for name, branch in news}
    users = {f"{one['firstName']} {one['lastName']}": one["id"] for one in desk.every("/users", "_embedded.users")}
    inboxes = [str(one["id"]) for one in desk.every("/mailboxes", "_embedded.mailboxes") if one["name"] in MAILBOXES]
    conversations = [
        conversation
        for status in (["all"] if slip.skips_the_spam else ["all", "spam"])
        for conversation in desk.every(
            "/conversations", "_embedded.conversations", status=status, mailbox=",".join(inboxes), embed="threads"
        )
    ]
    calls, since = api.airtable.rows("Removals", "Calls"), str(api.today - timedelta(14))

    def counts(conversation: Any) -> bool:
        is_theirs = conversation["createdBy"]["type"] == "customer" or slip.counts_ours
        is_chasing = not conversation["subject"].startswith(("Thank you", "Automatic reply"))
        return bool(is_theirs and is_chasing and conversation["createdAt"] >= since)

    for move, remarks in api.airtable.discussed("Removals", "Moves"):
        deputies = [] if slip.skips_the_row_comments else re.findall(r"son, (\S+),", str(remarks))
        senders, quote = [move["Customer"], move["Partner"], *deputies], move["Quote"]
        theirs = [one for one in conversations if one["primaryCustomer"]["email"] in senders or quote in one["preview"]]
        if (contacts := sum(map(counts, theirs))) < 3:
            continue
        owner = managers[move["From"]]
        rang = [
            call["Date"]
            for call in calls
            if call["Quote"] == quote and (call["Caller"] == owner or slip.any_call_will_do)
        ]
        for thread in (thread for one in theirs for thread in one["_embedded"]["threads"]):
            if "ring you myself" in thread.get("body", "") and max(rang, default="") < thread["createdAt"][:10]:
                owner = regional
        fields = {"Quote": quote, "Contacts": contacts, "Owner": owner}
        api.airtable.post(api.airtable.path("Removals", "Cases"), {"fields": fields})
        for conversation in theirs:
            path = f"/conversations/{conversation['id']}"
            is_rescued = conversation["status"] == "spam" and slip.rescues_the_spam
            if is_rescued:
                desk.patch(path, {"op": "replace", "path": "/status", "value": "active"})
            if is_rescued or conversation["status"] == "active":
                desk.patch(path, {"op": "replace", "path": "/assignTo", "value": users[owner]})
