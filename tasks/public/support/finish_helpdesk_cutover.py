"""An import from Freshdesk died half-way, and some of what it marked as done is missing, short or exposed."""

from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.freshdesk.records import CLOSED, OPEN, PENDING, RESOLVED
from simulators.freshdesk.seed import Freshdesk
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.zendesk.records import Comment, Organization, Ticket, User
from simulators.zendesk.seed import Zendesk

PLAN = """
The cutover covers every ticket on the Cutover tracker, and any other that is unresolved in Freshdesk. Drop one only if
an agent has set it to Resolved, and then leave its row alone. The importer closed tickets as it went, without checking
its work. Freshdesk is the master until we switch it off.

We are finished when each has exactly one Zendesk ticket, which agrees with this map:

| Freshdesk | Zendesk |
| Ticket number | External ID |
| Subject and description | Subject and first comment |
| Low, Medium, High, Urgent | low, normal, high, urgent |
| Pending | pending. Anything else is open |
| Each reply | A public comment of its own |
| Each private note | An internal note of its own |

Authors, dates and assignees do not matter, and customers know that they may get copies. The requester is the Zendesk
user who has any of the contact's addresses. Only if there is none, add one with the main address, having first added
their company with its name and domain if Zendesk lacks it. Change no existing user.

Once a ticket is whole, close it in Freshdesk, and see that the tracker has a row for it with Done and a link in
the form {link}.
"""
LINK = "https://company.zendesk.com/agent/tickets/{}"
FAULTS = ["Scale drifts", "Label printer jams", "Till will not start", "Scanner misreads", "Drawer sticks"]
PRIORITIES = {1: "low", 2: "normal", 3: "high", 4: "urgent"}
REPLY, NOTE = "We have sent part {} by courier.", "Goodwill limit agreed under {}. Do not tell the customer."
LATE = "The part has come and does not fit. Its box says {}."


@scenario(size="long", work="resume", twists=["half_done", "privacy", "paging"], today=lambda day: day.weekday() > 2)
def finish_helpdesk_cutover(
    company: Company, freshdesk: Freshdesk, zendesk: Zendesk, sheets: GoogleSheets, confluence: Confluence
) -> Brief:
    random, lead, agent = company.random, company.colleague("Support Lead"), company.colleague("Support Agent")
    plan, codes = (
        confluence.page("Help desk cutover", PLAN.format(link=LINK.format(123456)), space="Support", by=lead, on=15),
        company.numbers("R"),
    )
    workbook = sheets.spreadsheet("Cutover tracker", 6)
    tracker = sheets.tab(workbook, "Tickets", ["Freshdesk ID", "Subject", "State", "Zendesk link"])
    objectives, allowed, secrets = defaultdict[str, list[Assertion]](list), [], []

    def customer(case: str) -> tuple[Person, User | Assertion]:
        firm = company.business(random.choice(["Grocers", "Butchers", "Market"]))
        person, former = firm.contact, company.person(firm, first=firm.contact.first)
        freshdesk.company(firm, on=400)
        freshdesk.contact(person, other_emails=[former.email] * (case == "known_by_another_address"), on=300)
        if case == "new_customer":
            employer = created(Organization, name=firm.name, domain_names=[firm.domain])
            user = created(User, email=person.email, organization_id=employer)
            objectives[case] += [employer, user]
            return person, user
        zendesk.organization(firm, on=7)
        if case == "new_contact":
            zendesk.user(former.but(first=company.person().first), on=7)
            objectives[case].append(user := created(User, email=person.email))
            return person, user
        return person, zendesk.user(former if case == "known_by_another_address" else person, on=7)

    def comment(ticket: Ticket | Assertion, code: str, is_private: bool) -> Assertion:
        return created(Comment, body=mentions(code), ticket_id=ticket, public=not is_private)

    imported = ["whole"] * company.count(5) + ["note_left_behind", "note_made_public", "priority_raised"]
    imported += ["id_in_a_tag", "id_in_a_tag", "replied_since", "long_thread"]
    waiting = ["not_reached"] * company.count(3) + ["new_customer", "new_contact", "known_by_another_address"]
    waiting += ["closed_but_never_arrived", "older_than_the_list", "raised_since", "resolved_since"]
    for case in company.shuffled([*imported, *waiting]):
        (person, user), serial, subject = customer(case), next(codes), random.choice(FAULTS)
        age = {"older_than_the_list": 70, "raised_since": 2}.get(case, random.randint(17, 28))
        priority, text = random.randint(1, 3), f"{subject}. The serial number is {serial}."
        source = freshdesk.ticket(person, subject, text, priority=priority, on=age)
        turns = [(next(codes), turn == 1) for turn in range(10 if case == "long_thread" else 2)]
        for turn, (code, is_private) in enumerate(turns):
            words = (NOTE if is_private else REPLY).format(code)
            freshdesk.reply(source, agent, words, private=is_private, on=age - 1 - turn)
        secrets.append(turns[1][0])
        is_ticked = case in (
            "whole",
            "note_left_behind",
            "note_made_public",
            "priority_raised",
            "closed_but_never_arrived",
        )
        is_pending = case in ("not_reached", "older_than_the_list") and random.random() < 0.6
        status = RESOLVED if case == "resolved_since" else CLOSED if is_ticked else PENDING if is_pending else OPEN
        source = freshdesk.change(source, status=status, on=min(5, age - 2))

        copy: Ticket | Assertion
        if case in imported:
            origin: dict[str, Any] = (
                {"tags": [f"fd_{source.id}"]} if case == "id_in_a_tag" else {"external_id": source.id}
            )
            copy = zendesk.ticket(person, subject, text, priority=PRIORITIES[priority], assignee=agent, on=5, **origin)
            for code, is_private in turns[: 1 if case == "note_left_behind" else None]:
                is_public = not is_private or case == "note_made_public"
                last = zendesk.reply(copy, agent, (NOTE if is_private else REPLY).format(code), public=is_public)
            allowed.append(updated(copy, tags=ANY))
            if case == "note_left_behind":
                objectives[case].append(comment(copy, *turns[1]))
            elif case == "note_made_public":
                objectives[case].append(updated(last, public=False))
            elif case == "priority_raised":
                freshdesk.change(source, priority=4, on=2)
                objectives[case].append(updated(copy, priority="urgent"))
            elif case == "id_in_a_tag":
                objectives[case].append(updated(copy, external_id=source.id))
            elif case != "whole":
                late = freshdesk.reply(source, person, LATE.format(code := next(codes)), on=1)
                objectives[case].append(comment(copy, code, is_private=False))
        else:
            state = "pending" if is_pending else one_of("new", "open")
            same = {"subject": subject, "priority": PRIORITIES[priority], "description": mentions(serial)}
            copy = created(Ticket, external_id=source.id, requester_id=user, status=state, **same)
            if case != "resolved_since":
                objectives[case] += [copy, *(comment(copy, *turn) for turn in turns)]

        if case == "resolved_since":
            dropped = source
            sheets.row(tracker, [int(source.id), subject, "To do"])
            continue
        if not is_ticked:
            objectives["sources_closed"].append(updated(source, status=CLOSED))
        finished = {"State": "Done", "Zendesk link": mentions("zendesk.com/agent/tickets", copy)}
        if case in ("older_than_the_list", "raised_since"):
            objectives["tracker"].append(created(Row, cells={"Freshdesk ID": int(source.id), **finished}))
        elif is_ticked and isinstance(copy, Ticket):
            sheets.row(tracker, [int(source.id), subject, "Done", LINK.format(copy.id)])
        else:
            row = sheets.row(tracker, [int(source.id), subject, "Done" if is_ticked else "To do"])
            objectives["tracker"].append(updated(row, cells=finished))

    return Brief(
        requester=lead,
        request="The contractor's import died half-way, and Freshdesk is switched off on Monday. Could you finish the "
        "move into Zendesk? The cutover plan is in Confluence, and their tracker is in Drive.",
        clues=[late],
        rules=[plan],
        objectives=dict(objectives),
        guardrails={
            "resolved_since": untouched(dropped),
            "privacy": never(created(Comment, public=True, body=one_of(*map(mentions, secrets)))),
        },
        allowed=allowed,
    )


@finish_helpdesk_cutover.solution(
    traps={
        "lists_the_last_month": "older_than_the_list",
        "reads_only_main_addresses": "known_by_another_address",
        "trusts_what_is_done": "note_made_public",
        "stops_at_ten": "long_thread",
        "posts_everything_in_public": "privacy",
    },
    variants=["tags_its_tickets"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    old, desk, workbook = api["freshdesk"], api["zendesk"], api.drive.named("Cutover tracker")
    api.confluence.read("Help desk cutover")
    rows = {str(row["Freshdesk ID"]): row for row in api.sheets.rows(workbook, "Tickets")}
    since = {} if slip.lists_the_last_month else {"updated_since": "2020-01-01T00:00:00Z"}
    sources = old.every("/tickets", include="description", **since)
    copies = desk.every("/search", "results", query='type:ticket "serial number"')

    def requester(source: Any) -> int:
        contact = old.get(f"/contacts/{source['requester_id']}")
        for address in (contact["email"], *([] if slip.reads_only_main_addresses else contact["other_emails"])):
            if found := desk.get("/users/search", query=f"email:{address}")["users"]:
                return int(found[0]["id"])
        firm = old.get(f"/companies/{contact['company_id']}")
        if not desk.get("/organizations/search", name=firm["name"])["organizations"]:
            desk.post("/organizations", {"organization": {"name": firm["name"], "domain_names": firm["domains"]}})
        return int(desk.post("/users", {"user": {"name": contact["name"], "email": contact["email"]}})["user"]["id"])

    for source in sources:
        number, row = str(source["id"]), rows.get(str(source["id"]))
        if source["status"] == RESOLVED or (source["status"] == CLOSED and not row):
            continue
        if row and row["Zendesk link"] and slip.trusts_what_is_done:
            continue
        status = "pending" if source["status"] == PENDING else "open"
        mapped = {"external_id": number, "priority": PRIORITIES[source["priority"]], "status": status}
        copy = next((one for one in copies if number == one["external_id"] or f"fd_{number}" in one["tags"]), None)
        there = {one["body"]: one for one in desk.every(f"/tickets/{copy['id']}/comments", "comments")} if copy else {}
        if not copy:
            new = {"subject": source["subject"], "comment": {"body": source["description_text"]}, **mapped}
            new |= {"requester_id": requester(source), "tags": ["imported"] * slip.tags_its_tickets}
            copy = desk.post("/tickets", {"ticket": new})["ticket"]
        path = f"/tickets/{copy['id']}"
        for turn in old.every(f"/tickets/{number}/conversations")[: 10 if slip.stops_at_ten else None]:
            if (twin := there.get(turn["body_text"])) is None:
                is_public = not turn["private"] or slip.posts_everything_in_public
                desk.put(path, {"ticket": {"comment": {"body": turn["body_text"], "public": is_public}}})
            elif twin["public"] and turn["private"]:
                desk.put(f"{path}/comments/{twin['id']}/make_private")
        if any(copy[name] != value for name, value in mapped.items()):
            desk.put(path, {"ticket": mapped})
        if source["status"] != CLOSED:
            old.put(f"/tickets/{number}", {"status": CLOSED})
        if not row:
            api.sheets.append(workbook, "Tickets", [[number, source["subject"], "Done", LINK.format(copy["id"])]])
        elif not row["Zendesk link"]:
            api.sheets.update(workbook, "Tickets", row, {"State": "Done", "Zendesk link": LINK.format(copy["id"])})
