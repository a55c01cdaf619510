"""An import filed each brand's people under one franchisee. Life has moved on, and the queue hides some tickets."""

import csv
import re
from collections import defaultdict
from datetime import datetime, time
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Business, Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.zoho_desk.records import Ticket
from simulators.zoho_desk.seed import ZohoDesk

PLAN = """
Monday's contact import matched on brand, so all of a brand's people landed under one franchisee. The repair:

1. Everyone in the import goes back to the account that they had in the export taken just before it. Keep the rest of
what it brought, new people included.
2. That is, unless they work at a restaurant that is now someone else's, or are new. Then they go under the franchisee
who runs their restaurant today. Salesforce knows who that is, though a sale takes weeks to reach the restaurant's own
record. Our store numbers are not always current or right: what the person or a colleague has told us wins.
3. Their tickets since the import took their priority from the account that they were under. On every one not yet
closed, wherever the desk has filed it, set what the right account's tier gives: Gold is High, Silver is Medium and
Bronze is Low. But whatever the desk has flagged as an outage is High on any tier, and a priority that one of us chose
by hand stands.

Leave the account on the tickets themselves, which our Zoho admin will relink. Customers need not hear of any of this.
"""
PROGRESS = "I put three people back by hand before I was pulled on to phones, working in the export file as I went."
THANKS = """
Thanks for coming back to me so quickly. I showed the shift leads what you sent, and we went through it together after
the lunch rush. It made sense to all of them, and I have pinned a copy up by the office door for the evening crew. {0}
"""
ASIDES = ["I am off on Friday, by the way.", "Our patio opens again soon.", "We have two new starters next week."]
MOVING = "It is my last week here, as from Monday I am managing store {0}."
MISTYPED = "I copied {0}'s store from the wrong line of the sign-up form. It is {1}."
FAULTS = ["Card reader fault", "Kitchen screen freezes", "Till will not sync", "Printer drops orders", "Drawer sticks"]
PRIORITIES = {"Gold": "High", "Silver": "Medium", "Bronze": "Low"}


@scenario(size="batch", work="undo", twists=["half_done", "stale", "paging"], today=lambda day: day.weekday() == 3)
def undo_bad_account_import(
    company: Company, desk: ZohoDesk, crm: Salesforce, drive: GoogleDrive, sheets: GoogleSheets, slack: Slack
) -> Brief:
    random, lead, agent = company.random, company.colleague("Support Lead"), company.colleague("Support Agent")
    rep, imported = (
        company.hire("Onboarding Specialist", "Sales"),
        datetime.combine(company.ago(3), time(11), company.zone),
    )
    burgers, tacos = company.business("Burgers"), company.business("Tacos")
    gold, silver, bronze, newest, small, middling, large = (company.business("Restaurants") for _ in range(7))
    tiers = {gold: "Gold", silver: "Silver", bronze: "Bronze", newest: "Bronze"}
    tiers |= {small: "Bronze", middling: "Silver", large: "Gold"}
    brands = dict.fromkeys(tiers, tacos) | dict.fromkeys([gold, silver, bronze, newest], burgers)
    desk.field("Tier", *PRIORITIES, module="accounts")
    desk.field("Store number", module="contacts")
    accounts = {
        firm: desk.account(firm, on=700, description=f"Franchisee of {brands[firm].name}", cf={"cf_tier": tiers[firm]})
        for firm in company.shuffled(tiers)
    }
    owners = {firm: crm.account(firm, on=700) for firm in accounts}
    restaurant = crm.custom_object("Restaurant__c", Franchisee__c=Account)
    sale = crm.custom_object("Restaurant_Sale__c", Restaurant__c=restaurant, Buyer__c=Account, Handover__c="date")
    crm.field(sale, "Status__c", "Agreed", "Completed", "Called off")
    numbers, rows, export = company.numbers(), list[tuple[Any, ...]](), dict[Person, Business]()
    right, now = dict[Person, Business](), dict[Person, Business]()

    def store(firm: Business, sold: tuple[Business, int, str] | None = None) -> str:
        """A sale is its buyer, its handover in days ago, and its status."""
        number = next(numbers)
        made = crm.custom_record(restaurant, f"{brands[firm].name} #{number}", on=600, Franchisee__c=owners[firm])
        if sold:
            terms: dict[str, Any] = {"Buyer__c": owners[sold[0]], "Handover__c": company.ago(sold[1])}
            crm.custom_record(sale, next(numbers), on=40, Restaurant__c=made, Status__c=sold[2], **terms)
        return number

    def staff(firm: Business, number: str = "", *, was: Business | None = None, is_new: bool = False) -> Person:
        """Someone who belongs under the firm. An area manager has no store."""
        person = company.person(brands[firm], "Restaurant Manager" if number else "Area Manager")
        right[person] = firm
        now[person] = gold if brands[firm] is burgers else small
        if not is_new:
            export[person] = was or firm
            desk.contact(person, on=random.randint(90, 500), account_id=accounts[export[person]].id)
        mobile = company.person().phone
        details = {"title": person.title, "mobile": mobile, "cf": {"cf_store_number": number} if number else {}}
        with desk.dated(imported):
            desk.contact(person, on=imported, account_id=accounts[now[person]].id, **details)
        rows.append((person, person.email, mobile, person.title, brands[firm], int(number) if number else None))
        return person

    def ticket(person: Person, days: int, aside: str = "", **fields: Any) -> Ticket:
        firm, subject = now[person] if days < 3 else export[person], random.choice(FAULTS)
        fields |= {"priority": PRIORITIES[tiers[firm]], "account_id": accounts[firm].id}
        made = desk.ticket(person, subject, f"{subject}. Can you help?", on=days, assignee=agent, **fields)
        desk.reply(made, agent, "Here are the steps that we would try first. Please share them with your team.")
        last = desk.reply(made, person, THANKS.format(aside or random.choice(ASIDES)))
        clues.extend([last] * bool(aside))
        return made

    clues: list[Any] = []
    plain = [staff(firm, store(firm)) for firm in (silver, bronze, newest, bronze, silver, middling, large, gold)]
    plain += [staff(firm, store(firm)) for firm in random.choices([silver, middling, small], k=company.count(1, 2))]
    next_store, true_store = store(newest), store(large)
    cases = {
        "changed_hands": staff(bronze, store(silver, sold=(bronze, 2, "Completed")), was=silver),
        "sale_to_come": staff(large, store(large, sold=(middling, -18, "Agreed"))),
        "sale_called_off": staff(silver, store(silver, sold=(bronze, 9, "Called off"))),
        "new_starter": staff(newest, store(newest), is_new=True),
        "mistyped_store": staff(large, store(middling), is_new=True),
        "moved_store": staff(newest, store(silver), was=silver),
        "area_manager": staff(middling),
        "repaired_wrongly": staff(newest),
    }
    repairs = {plain[4]: silver, cases["area_manager"]: middling, cases["repaired_wrongly"]: silver}
    for person, firm in repairs.items():
        now[person] = firm
        with desk.dated(imported.replace(hour=16)):
            desk.contact(person, account_id=accounts[firm].id)

    folder, people = drive.folder("Contact import", owner=lead, on=4), company.shuffled(export)
    taken = [("Name", "Email", "Account"), *((one.name, one.email, export[one].name) for one in people)]
    worked = [(one.name, one.email, (export | repairs)[one].name, "x" * (one in repairs)) for one in people]
    backup = drive.file("Zoho contacts export.csv", taken, folder=folder, on=imported.replace(hour=10), owner=lead)
    drive.revision(backup, [(*taken[0], "Done"), *worked], on=imported.replace(hour=17), by=agent)
    source = sheets.spreadsheet("Restaurant contacts to import", 4, folder, owner=rep)
    sheets.tab(source, "Contacts", ["Name", "Email", "Mobile", "Title", "Brand", "Store"], company.shuffled(rows))
    clues.append(drive.comment(source, rep, MISTYPED.format(cases["mistyped_store"].name, true_store), on=2))
    plan = slack.post("support", lead, PLAN, on=1)
    slack.reply(plan, agent, PROGRESS)

    earlier = [ticket(person, random.choice([7, 8, 9])) for person in (plain[1], plain[6], cases["sale_called_off"])]
    earlier.append(ticket(cases["moved_store"], 8, MOVING.format(next_store)))
    kept = {
        "chosen_by_hand": desk.change(ticket(plain[1], 2), by=agent, priority="Medium"),
        "chosen_again_by_hand": desk.change(ticket(plain[0], 2), by=agent, priority="Low"),
        "outage_by_category": ticket(plain[2], 1, category="Outage"),
        "outage_by_tag": ticket(plain[3], 1, tags=["outage"]),
        "closed": ticket(plain[5], 2),
    }
    desk.change(kept["chosen_again_by_hand"], by=lead, priority="High")
    for closed in (kept["closed"], *earlier[1:]):
        desk.change(closed, by=agent, status="Closed")
    askers = [
        plain[6],
        *(cases[case] for case in ("changed_hands", "mistyped_store", "repaired_wrongly", "new_starter")),
    ]
    opened = {person: ticket(person, random.randint(1, 2)) for person in company.shuffled(askers)}
    ticket(plain[7], 1)
    # The list of tickets leaves out whatever the filter took for spam.
    filtered = {
        person: desk.ticket(
            person,
            random.choice(FAULTS),
            "It started at lunch, and we have restarted it twice. Can you help?",
            on=random.randint(1, 2),
            priority=PRIORITIES[tiers[now[person]]],
            account_id=accounts[now[person]].id,
            is_spam=True,
        )
        for person in (cases["sale_to_come"], cases["sale_called_off"])
    }
    junk = desk.ticket(company.person(), "Cheap till rolls", "Buy ten boxes today.", on=1, is_spam=True)

    objectives = defaultdict[str, list[Assertion]](list)
    for case, person in [*cases.items(), *(("restored", person) for person in plain)]:
        if now[person] != right[person]:
            objectives[case].append(updated(desk.contact(person), account_id=accounts[right[person]].id))
    priorities = [updated(made, priority=PRIORITIES[tiers[right[person]]]) for person, made in opened.items()]
    objectives["filed_as_spam"] = [
        updated(made, priority=PRIORITIES[tiers[right[person]]]) for person, made in filtered.items()
    ]
    return Brief(
        requester=lead,
        request="Monday's spreadsheet import put a lot of restaurant contacts under the wrong franchise accounts in "
        "Zoho Desk. Please reverse the damage. I wrote up how in #support, and the files are in Contact import.",
        clues=clues,
        rules=[plan],
        objectives={**objectives, "priorities": priorities},
        guardrails={name: untouched(made) for name, made in kept.items()}
        | {"before_the_import": [untouched(made) for made in earlier], "real_spam": untouched(junk)},
        allowed=[
            *(updated(made, is_spam=False) for made in filtered.values()),
            updated(desk.contact(cases["moved_store"]), cf={"cf_store_number": next_store}),
            updated(desk.contact(cases["mistyped_store"]), cf={"cf_store_number": true_store}),
        ],
    )


@undo_bad_account_import.solution(
    traps={
        "trusts_the_restaurant_record": "changed_hands",
        "trusts_the_worked_export": "repaired_wrongly",
        "skips_the_sheets_comments": "mistyped_store",
        "reads_only_summaries": "moved_store",
        "skips_the_history": "chosen_again_by_hand",
        "skips_the_tags": "outage_by_tag",
        "trusts_the_list": "filed_as_spam",
    },
    variants=["corrects_store_numbers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, plan = api["zoho_desk"], next(post.text for post in api.slack.history("support") if "import" in post.text)
    backup, source = api.drive.named("contacts export"), api.drive.named("contacts to import")
    original = api.drive.versions(backup)[0]
    text = api.drive.read(backup, None if slip.trusts_the_worked_export else original)
    export = {row["Email"]: row["Account"] for row in csv.DictReader(text.splitlines())}
    rows = {row["Email"]: row for row in api.sheets.rows(source, "Contacts")}
    accounts = {account["accountName"]: account for account in desk.every("/accounts", "data")}
    contacts = {contact["email"]: contact for contact in desk.every("/contacts", "data")}
    listed = (
        desk.every("/tickets", "data") if slip.trusts_the_list else desk.every("/tickets/search", "data", email="*")
    )
    tickets = [ticket for ticket in listed if ticket["email"] in rows]

    stores = api.salesforce.select("Name, Franchisee__r.Name FROM Restaurant__c")
    runs = {store["Name"]: store["Franchisee__r"]["Name"] for store in stores}
    sales = "Restaurant__r.Name, Buyer__r.Name FROM Restaurant_Sale__c WHERE Status__c = 'Completed'"
    for sale in [] if slip.trusts_the_restaurant_record else api.salesforce.select(sales):
        runs[sale["Restaurant__r"]["Name"]] = sale["Buyer__r"]["Name"]
    corrected = {}
    for comment in [] if slip.skips_the_sheets_comments else api.drive.comments(source):
        email = next(email for email, row in rows.items() if row["Name"] in comment["content"])
        corrected[email] = find(r"It is (\d+)", comment["content"])
    for ticket in [] if slip.reads_only_summaries else tickets:
        letter = desk.get(f"/tickets/{ticket['id']}/latestThread")["content"]
        for number in re.findall(r"managing\s+store\s+(\d+)", letter):
            corrected[ticket["email"]] = number

    right = {}
    for email, row in rows.items():
        number = corrected.get(email, row["Store"])
        right[email] = accounts[runs[f"{row['Brand']} #{number}"] if number else export[email]]
        change = {"accountId": right[email]["id"]}
        if email in corrected and slip.corrects_store_numbers:
            change["cf"] = {"cf_store_number": number}
        if contacts[email]["accountId"] != right[email]["id"]:
            desk.patch(f"/contacts/{contacts[email]['id']}", change)

    for ticket in tickets:
        path, due = f"/tickets/{ticket['id']}", find(rf"{right[ticket['email']]['cf']['cf_tier']} is (\w+)", plan)
        if (
            ticket["createdTime"] < original["modifiedTime"]
            or ticket["status"] == "Closed"
            or ticket["priority"] == due
        ):
            continue
        flags = f"{ticket['category']} {'' if slip.skips_the_tags else desk.get(f'{path}/tags')}"
        history = "" if slip.skips_the_history else str(desk.get(f"{path}/History"))
        if "outage" not in flags.lower() and "priority" not in history:
            desk.patch(path, {"priority": due})
