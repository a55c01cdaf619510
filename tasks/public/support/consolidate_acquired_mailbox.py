"""A podcast host's live chats move to Help Scout, after a pilot that misfiled two and while customers write to both."""

import re
from collections import defaultdict
from typing import Any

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
)
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.help_scout.records import Conversation, Customer, Thread
from simulators.help_scout.seed import HelpScout
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.stripe.seed import Stripe

RUNBOOK = """
Every open or snoozed chat moves, with its customer, and is then closed in Intercom. No customer gets a message from \
any of this. Anyone who has refused to have their details passed to us stays behind: close their chat and bring \
nothing over.

We already have a customer if Help Scout holds their Stripe ID or, failing that, their email address. Leave those \
profiles alone. Add the others with their name, their Stripe ID and one address: the one at which they last asked to \
be reached. The old team seldom corrected a profile.

The plan that Stripe bills today picks the mailbox: Network goes to Priority, and all others to Podcasts.

A copy has the chat's title as its subject, the customer's first message, the chat's internal notes as notes (less any \
password), and the Intercom ID field filled in. Open becomes active, and snoozed pending. The Staff tab of the \
Intercom move workbook gives the owner; a leaver's chats go unassigned.

Where the customer has already written to Help Scout on the same matter, whichever folder that ended up in, make no \
copy. Leave a note there with the Intercom ID and make it active, with its mailbox and owner unchanged.

The pilot's copies must meet these rules too: mend them in place. In the end the Mapping tab has one row for each chat \
that has a home in Help Scout. A link ends in the conversation's id.
"""
NOTICE = "One more for Priority: any subscription that is set to cancel, whatever the plan. We may yet keep them."
TITLES = [
    *("Feed fails validation", "Artwork looks blurred", "Upload stalls halfway", "Downloads counted twice"),
    *("Chapters out of order", "Transcript is missing", "Player will not embed", "Trailer shows as an episode"),
    *("Private feed has expired", "Adverts play too loud", "Custom domain is down", "Season numbers are wrong"),
    *("Scheduled episode never went out", "Show notes lose their links", "Guest cannot join", "Audio cuts off early"),
    *("Old episodes have vanished", "Redirect is not working", "Clips have no sound", "Export comes out empty"),
]
CASES = [
    *("address_in_the_chat", "address_in_a_note", "refused_in_the_chat", "refused_in_an_earlier_chat"),
    *("continued", "continued_in_spam", "pilot_was_right", "pilot_customer", "pilot_mailbox"),
    *("set_to_cancel", "by_stripe_id", "by_email", "password", "leaver"),
]
EARLIER = ["Where are my invoices?", "What does the takeover mean for my feed?", "Can I add a co-host?"]
REFUSAL = "Thanks. I have read about the sale, and I do not agree to my details going to the new owners."
MOVED = "Please use {0} for me from now on. I am giving up the other address."
UNSENT: list[dict[str, Any]] = [{"type": "note"}, {"type": "customer"}, {"type": "chat"}, {"imported": True}]
COLUMNS = ["Intercom ID", "Help Scout link"]
LINK = "https://secure.helpscout.net/conversation/{0}"


@scenario(size="long", work="migrate", twists=["identity", "half_done", "privacy", "paging"], bare=[Intercom, Stripe])
def consolidate_acquired_mailbox(
    company: Company, desk: HelpScout, intercom: Intercom, stripe: Stripe, notion: Notion, sheets: GoogleSheets
) -> Brief:
    random, lead, numbers = company.random, company.colleague("Support Lead"), company.numbers()
    host, staff = company.business("Podcasting"), [company.hire("Podcast Support", "Support") for _ in range(3)]
    ours = {company.person(host, first=one.first, last=one.last): one for one in staff}
    leaver, password = company.person(host), f"kestrel{next(numbers)}"
    runbook = notion.page("Closing the Intercom workspace", RUNBOOK, by=lead, on=20)
    notion.comment(runbook, lead, "Reviewed. Their closed chats stay in the archive and need no copy.", on=20)
    notice = notion.comment(notion.block(runbook, "picks the mailbox"), lead, NOTICE, on=19)
    workbook = sheets.spreadsheet("Intercom move", 20)
    roster = [[old.email, new.email] for old, new in ours.items()] + [[leaver.email, "Left at completion"]]
    sheets.tab(workbook, "Staff", ["Intercom teammate", "Help Scout user"], company.shuffled(roster))
    mapping = sheets.tab(workbook, "Mapping", COLUMNS)
    priority, podcasts = desk.mailbox("Priority"), desk.mailbox("Podcasts")
    id_field = {box.id: desk.field("Intercom ID", mailbox=box).id for box in (priority, podcasts)}
    prices = {"Hobby": stripe.price("Hobby", 900), "Network": stripe.price("Network", 9900)}
    desk.customer_property("Stripe ID")
    intercom.attribute("contact", "stripe_id")
    intercom.attribute("contact", "plan")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, list[Assertion]]()
    clues: list[Any] = [notice]
    homes = []

    cases = company.shuffled(CASES + ["copies"] * (len(TITLES) - len(CASES)))
    for case, title in zip(cases, company.shuffled(TITLES), strict=True):
        person, age = company.person(), random.randint(11, 18)
        agent = leaver if case == "leaver" else random.choice(list(ours))
        plan = {"set_to_cancel": "Hobby", "pilot_mailbox": "Network"}.get(case) or random.choice(["Hobby", *prices])
        account = stripe.customer(person)
        subscription = stripe.subscription(account, prices[plan], on=random.randint(20, 27))
        attributes = {"stripe_id": account.id, "plan": random.choice([plan, plan, *prices])}
        contact = intercom.contact(person, custom_attributes=attributes, on=random.randint(200, 700))
        question, address = f"Hello. {title}. Could somebody take a look?", person.email
        teammate = intercom.admin(agent)
        earlier = intercom.conversation(contact, random.choice(EARLIER), assignee=agent, on=random.randint(21, 40))
        intercom.reply(earlier, teammate, "I have sent you the help page on that.")
        thanks = intercom.reply(earlier, contact, REFUSAL if case == "refused_in_an_earlier_chat" else "Thanks.")
        intercom.close(earlier, agent)
        chat = intercom.conversation(contact, question, title=title, assignee=agent, on=age)
        if case == "refused_in_the_chat":
            intercom.reply(chat, contact, "Do not hand my details to the firm that bought you. I do not agree to it.")
        if case.startswith("address"):
            address = f"{person.first.lower()}{next(numbers)}@post.example"
        if case == "address_in_the_chat":
            intercom.reply(chat, contact, MOVED.format(address))
        if case == "address_in_a_note":
            clues.append(intercom.contact_note(contact, agent, f"Rang to say: {MOVED.format(address)}", on=9))
        if case in ("leaver", "by_email"):
            intercom.contact_note(contact, agent, "Records at weekends, so is slow to answer.", on=90)
        bug = f"ENG-{next(numbers)}" if case in ("copies", "password") else ""
        if bug:
            intercom.note(chat, agent, f"Raised as {bug}." + f" Their password is {password}." * (case == "password"))
        if is_snoozed := random.random() < 0.3:
            intercom.snooze(chat, agent, company.ago(-random.randint(2, 9)))
        objectives["sources_closed"].append(updated(chat, state="closed"))
        if case.startswith("refused"):
            clues += [thanks] * (case == "refused_in_an_earlier_chat")
            guardrails[case] = [never(created(Conversation, subject=title))]
            continue

        customer: Any
        if case.startswith("pilot") or case == "by_stripe_id":
            at_work = person.but(email=f"{person.first.lower()}@{company.business('Media').domain}")
            customer = desk.customer(at_work, properties={"stripe-id": account.id}, on=random.randint(60, 500))
        elif case.startswith("continued") or case == "by_email":
            customer = desk.customer(person, on=random.randint(60, 500))
        else:
            profile = {"first_name": person.first, "emails": [address], "properties": {"stripe-id": account.id}}
            customer = created(Customer, last_name=person.last, **profile)
            objectives[case].append(customer)
        if case == "set_to_cancel":
            stripe.amend(subscription, cancel_at_period_end=True, on=6)
        box = priority if plan == "Network" or case == "set_to_cancel" else podcasts
        status, owner = "pending" if is_snoozed else "active", desk.user(ours[agent]) if agent in ours else None

        home: Any
        if case.startswith("pilot"):
            namesake = company.person(company.business("Studios"), first=person.first, last=person.last)
            filed_in = podcasts if case == "pilot_mailbox" else box
            state: dict[str, Any] = {"assignee": owner, "status": status, "fields": {id_field[filed_in.id]: chat.id}}
            filed_under = at_work if case == "pilot_was_right" else namesake
            home = desk.conversation(filed_under, title, question, mailbox=filed_in, on=8, **state)
            sheets.row(mapping, [int(chat.id), LINK.format(home.id)])
            if case == "pilot_customer":
                objectives[case].append(updated(home, customer_id=customer))
            if case == "pilot_mailbox":
                refilled = {id_field[podcasts.id]: None, id_field[priority.id]: chat.id}
                objectives[case].append(updated(home, customer_id=customer, mailbox_id=box, fields=refilled))
            continue
        if case.startswith("continued"):
            again = f"I asked in the chat and heard nothing. {title}."
            folder = "pending" if case == "continued" else "spam"
            home = desk.conversation(person, "Still waiting", again, status=folder, on=random.randint(2, 7))
            objectives[case] += [
                updated(home, status="active"),
                created(Thread, conversation_id=home, type="note", body=mentions(chat.id)),
            ]
        else:
            routing = {"mailbox_id": box, "status": status, "assignee_id": owner, "fields": {id_field[box.id]: chat.id}}
            home = created(Conversation, subject=title, customer_id=customer, **routing)
            objectives[case] += [home, created(Thread, conversation_id=home, body=mentions("somebody take a look"))]
        homes.append(home)
        if bug:
            objectives["notes"].append(created(Thread, conversation_id=home, type="note", body=mentions(bug)))
        objectives["mapping"].append(
            created(Row, cells=dict(zip(COLUMNS, (int(chat.id), mentions(home)), strict=True)))
        )
    desk.user(company.hire("Support Trainee", "Support"))
    for days in (1, 12):
        intercom.close(intercom.conversation(company.person(), "Is there a free trial?", on=days), staff[0])
        desk.conversation(company.person(), "Buy listeners", "Ten thousand plays, cheap.", status="spam", on=days)
    guardrails["customer_messaged"] = [never(created(Thread, type="message", imported=False))]

    return Brief(
        requester=lead,
        request=f"We are closing the Intercom workspace that came with {host.name}. Please bring its live customers "
        "and conversations into Help Scout. Go by the runbook in Notion, and by what I added when we reviewed it.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=guardrails | {"password_copied": [never(created(Thread, body=mentions(password)))]},
        allowed=[created(Thread, conversation_id=home, **kind).many() for home in homes for kind in UNSENT],
    )


@consolidate_acquired_mailbox.solution(
    traps={
        "skips_contact_notes": "address_in_a_note",
        "skips_closed_chats": "refused_in_an_earlier_chat",
        "skips_inline_comments": "set_to_cancel",
        "skips_spam": "continued_in_spam",
        "loses_the_field": "pilot_mailbox",
        "copies_notes_whole": "password_copied",
    },
    variants=["adds_customers_by_writing"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, intercom, notion = api["help_scout"], api["intercom"], api["notion"]
    (runbook,) = notion.post("/search", {"query": "Closing the Intercom"})["results"]
    blocks = [] if slip.skips_inline_comments else notion.every(f"/blocks/{runbook['id']}/children", "results")
    remarks = str([notion.get("/comments", block_id=block["id"]) for block in (runbook, *blocks)])
    workbook, me = api.drive.named("Intercom move"), intercom.get("/me")["id"]
    users = {user["email"]: user["id"] for user in desk.every("/users", "_embedded.users")}
    staff = {row["Intercom teammate"]: users.get(row["Help Scout user"]) for row in api.sheets.rows(workbook, "Staff")}
    owners = {int(admin["id"]): staff.get(admin["email"]) for admin in intercom.get("/admins")["admins"]}
    boxes = {box["name"]: box["id"] for box in desk.every("/mailboxes", "_embedded.mailboxes")}
    id_field = {box: desk.every(f"/mailboxes/{box}/fields", "_embedded.fields") for box in boxes.values()}
    network = next(one["id"] for one in api["stripe"].every("/products", "data") if one["name"] == "Network")
    subscriptions = {one["customer"]: one for one in api["stripe"].every("/subscriptions", "data")}
    people = desk.every("/customers", "_embedded.customers")
    known = {held["value"]: one["id"] for one in people for group in one["_embedded"].values() for held in group}
    folders = ["open"] if slip.skips_spam else ["open", "spam"]
    tickets = [one for name in folders for one in desk.every("/conversations", "_embedded.conversations", status=name)]
    contacts = {one["id"]: one for one in intercom.every("/contacts", "data")}
    listed = [
        one for one in intercom.every("/conversations", "conversations") if one["open"] or not slip.skips_closed_chats
    ]
    chats, rows = [intercom.get(f"/conversations/{one['id']}") for one in listed], []

    def add(path: str, body: Any) -> int:
        return int(desk.attempt("POST", path, body).headers["Resource-ID"])

    def change(ticket: Any, path: str, value: Any, op: str = "replace") -> None:
        desk.patch(f"/conversations/{ticket['id']}", {"op": op, "path": path, "value": value})

    def move(chat: Any, contact: Any) -> None:
        account, parts = contact["custom_attributes"]["stripe_id"], chat["conversation_parts"]["conversation_parts"]
        is_leaving = subscriptions[account]["cancel_at_period_end"] and "set to cancel" in remarks
        box = boxes["Priority" if is_leaving or network in str(subscriptions[account]) else "Podcasts"]
        customer = known.get(account) or known.get(contact["email"])
        fields = [{"id": id_field[box][0]["id"], "value": chat["id"]}]
        if pilot := next((one for one in tickets if chat["id"] in str(one["customFields"])), None):
            if pilot["primaryCustomer"]["id"] != customer:
                change(pilot, "/primaryCustomer.id", customer)
            if pilot["mailboxId"] != box:
                change(pilot, "/mailboxId", box, "move")
                if not slip.loses_the_field:
                    desk.put(f"/conversations/{pilot['id']}/fields", {"fields": fields})
            return
        if continued := next((one for one in tickets if chat["title"] in one["preview"]), None):
            desk.post(f"/conversations/{continued['id']}/notes", {"text": f"Began in Intercom as {chat['id']}."})
            change(continued, "/status", "active")
            rows.append([chat["id"], LINK.format(continued["id"])])
            return
        notes = [] if slip.skips_contact_notes else intercom.get(f"/contacts/{contact['id']}/notes")
        address = next(iter(re.findall(r"Please use (\S+) for me", str([notes, parts]))), contact["email"])
        name = dict(zip(("firstName", "lastName"), contact["name"].split(" ", 1), strict=True))
        is_new = customer is None
        if is_new and not slip.adds_customers_by_writing:
            customer = add("/customers", name | {"emails": [{"type": "home", "value": address}]})
        threads = [{"type": "customer", "text": chat["source"]["body"]}]
        for text in (part["body"] for part in parts if part["part_type"] == "note"):
            threads.append(
                {"type": "note", "text": text if slip.copies_notes_whole else find(r"(Raised as \S+\.)", text)}
            )
        copy = {"subject": chat["title"], "type": "email", "mailboxId": box, "fields": fields, "threads": threads}
        copy |= {"customer": {"id": customer} if customer else name | {"email": address}, "imported": True}
        copy |= {
            "status": "active" if chat["state"] == "open" else "pending",
            "assignTo": owners[chat["admin_assignee_id"]],
        }
        rows.append([chat["id"], LINK.format(made := add("/conversations", copy))])
        if is_new:
            customer = customer or desk.get(f"/conversations/{made}")["primaryCustomer"]["id"]
            desk.patch(f"/customers/{customer}/properties", [{"op": "replace", "path": "/stripe-id", "value": account}])

    refused = [chat["source"]["author"]["id"] for chat in chats if "I do not agree" in str(chat)]
    for chat in (chat for chat in chats if chat["open"]):
        if (author := chat["source"]["author"]["id"]) not in refused:
            move(chat, contacts[author])
        intercom.post(f"/conversations/{chat['id']}/parts", {"message_type": "close", "type": "admin", "admin_id": me})
    api.sheets.append(workbook, "Mapping", rows)
