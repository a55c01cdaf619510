"""An IT firm's month is drawn from its clients' prepaid hours, once it is settled what was worked and what is free."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, including, scenario, updated
from simulators.freshdesk.records import RESOLVED
from simulators.freshdesk.seed import Freshdesk
from simulators.gmail.seed import Gmail
from simulators.jira.seed import Jira
from simulators.quickbooks.records import Invoice
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce

RULES = """
Managed clients are the Salesforce accounts with an overage rate. This is how we close their month.

1. Count all the time that any of us worked on their tickets in the month, before or after escalation to Jira.
2. A ticket is free if the Problem Manager has found its root cause to be our own change (nobody else's finding \
counts), or if I have written it off in writing and not taken that back. Nobody else can write off. Make a free \
ticket's Freshdesk time entries non-billable.
3. Time that starts outside 8:00 to 18:00, Monday to Friday, in the client's own time zone is out of hours. Holidays \
make no difference. For each ticket and local day, total the ordinary time and the out-of-hours time separately, and \
round each total up to a quarter of an hour. Then multiply the out-of-hours one by 1.5.
4. Draw those totals, in the order in which their work began, from the client's Hours Blocks. Use the block that \
expires first among those still good on the day, then the next. A block is good up to and including the day on which \
it expires. A parent's blocks are shared by its subsidiaries. Update Hours Remaining, unrounded. Hours that expired \
unused stay on their block.
5. What no block covers is overage. Raise one QuickBooks invoice for each client that has any, at its overage rate, \
with the item Support hours and no tax, dated the last day of the month. Finance sends them out.
"""
WRITE_OFF = "Write off all the time on ticket #{0}. They have been patient enough."
RETRACTED = "I take back my write-off. It turns out that they unplugged it themselves."
JOBS = ["Printer offline", "VPN drops", "Mailbox full", "Laptop will not boot", "Backup failed", "Wi-Fi is slow"]
UPDATES = ["Asked for logs.", "Logs received.", "Tried a restart.", "Rang the user.", "Watching it overnight."]
CASES = [
    *("worked_after_escalation", "our_change", "cause_set_by_an_engineer", "written_off_by_mail"),
    *("written_off_in_jira", "write_off_taken_back", "written_off_by_a_manager", "two_blocks", "sisters", "sisters"),
]
FREE = ["our_change", "written_off_by_mail", "written_off_in_jira"]
EVENING, NEXT_DAY, AFTER_ESCALATION = 11, 25, 50  # In hours from 9:00.


def sittings(morning: datetime, spent: dict[int, int]) -> Iterator[tuple[datetime, Decimal]]:
    """A ticket's totals, each with its start. `spent` has the minutes worked so many hours after its first morning."""
    first_day = [[0, 3, 6], [EVENING]] if morning.weekday() < 5 else [[0, 3, 6, EVENING]]
    for together in (*first_day, [NEXT_DAY], [AFTER_ESCALATION]):
        if worked := [hours for hours in together if hours in spent]:
            start, quarters = morning + timedelta(hours=worked[0]), (sum(spent[hours] for hours in worked) + 14) // 15
            is_out_of_hours = worked == [EVENING] or start.weekday() > 4
            yield start, quarters * Decimal("0.375" if is_out_of_hours else "0.25")


@scenario(
    size="long",
    work="calculate",
    twists=["coupled", "units", "authority", "paging"],
    today=lambda day: 5 <= day.day <= 12,
)
def bill_retainer_overage(
    company: Company, desk: Freshdesk, salesforce: Salesforce, gmail: Gmail, jira: Jira, books: QuickBooks
) -> Brief:
    random, end = company.random, company.ago(company.today.day)
    director, analyst = company.hire("Service Director", "Support"), company.hire("Problem Manager", "Support")
    engineer, manager = company.hire("Systems Engineer", "Support"), company.hire("Client Manager", "Support")
    rules = gmail.mail(director, "Closing the managed clients' month", RULES, on=130)
    salesforce.field(Account, "Overage_Rate__c", type="currency")
    salesforce.field(Account, "Time_Zone__c")
    blocks = salesforce.custom_object(
        "Hours_Block__c", Account__c=Account, Expires__c="date", Hours_Remaining__c="double"
    )
    lines = including({"item_id": books.item("Support hours")})
    project, parent = jira.project("ESC", "Escalations"), salesforce.account(company.business("Holdings"), on=700)
    jira.custom_field("Root cause", "Our change", "Client's equipment", "Supplier")
    objectives, clues = defaultdict[str, list[Assertion]](list), list[Any]()
    work, clients = defaultdict[str, list[tuple[str, datetime, dict[int, int]]]](list), {}

    for offset, case in enumerate(company.shuffled(CASES)):
        business, rate = (
            company.business(random.choice(["Dental", "Legal", "Architects"])),
            random.randrange(96, 168, 8),
        )
        zone = ZoneInfo(random.choice(["America/New_York", "America/Chicago", "America/Los_Angeles"]))
        terms: dict[str, Any] = {
            "Overage_Rate__c": rate,
            "Time_Zone__c": zone.key,
            "parent": parent if case == "sisters" else None,
        }
        account = salesforce.account(business, on=random.randint(300, 600), **terms)
        clients[business.name] = books.customer(business), rate, account
        desk.company(business, on=300)
        for turn, day in enumerate(random.sample(range(2, 26), 6)):
            # Each client has its own minute past the hour, so that sisters never start together.
            morning = datetime.combine(end.replace(day=day), time(9, offset), zone)
            twist = "" if turn else case
            ticket = desk.ticket(business.contact, random.choice(JOBS), "Please help.", on=morning - timedelta(hours=1))
            spent: dict[int, int] = {}
            work[case].append((business.name, morning, spent))
            for hours in random.sample([0, 3, 6, EVENING, NEXT_DAY], 2):
                start, minutes = morning + timedelta(hours=hours), random.randint(20, 110)
                entry = desk.time_entry(ticket, engineer, minutes, on=start)
                if twist in FREE:
                    objectives[case].append(updated(entry, billable=False))
                else:
                    spent[hours] = minutes
            if turn == 3:
                desk.time_entry(ticket, engineer, 40, on=datetime.combine(company.today.replace(day=2), time(11), zone))
            notes = [(engineer, UPDATES[step % 5]) for step in range(random.choice([1, 1, 2, 2, 9]))]
            if twist == "write_off_taken_back":
                notes = [
                    (director, WRITE_OFF.format(ticket.id)),
                    *((engineer, text) for text in UPDATES * 2),
                    (director, RETRACTED),
                ]
            if twist == "written_off_by_a_manager":
                notes.append((manager, WRITE_OFF.format(ticket.id)))
            for step, (author, text) in enumerate(notes):
                desk.reply(ticket, author, text, private=True, on=morning + timedelta(minutes=30 * step))
            later = morning + timedelta(hours=AFTER_ESCALATION)
            desk.change(ticket, status=RESOLVED, on=later)
            if twist == "written_off_by_mail":
                clues.append(gmail.mail(director, business.name, WRITE_OFF.format(ticket.id), on=later))
            if turn or case == "written_off_by_mail":
                continue
            issue = jira.issue(project, f"#{ticket.id} {ticket.subject}", by=engineer, on=morning)
            cause = "Our change" if case in ("our_change", "cause_set_by_an_engineer") else "Client's equipment"
            finder = engineer if case == "cause_set_by_an_engineer" else analyst
            jira.edit(issue, by=finder, custom={"Root cause": cause}, on=later)
            if case == "written_off_in_jira":
                clues.append(jira.comment(issue, director, WRITE_OFF.format(ticket.id), on=later))
            if case == "worked_after_escalation":
                clues.append(jira.worklog(issue, analyst, minutes := random.randint(70, 150), "Rebuilt it.", on=later))
                spent[AFTER_ESCALATION] = minutes
            jira.move(issue, "Done", by=analyst, on=later + timedelta(hours=4))

    for case, done in work.items():
        totals = sorted(
            (start, client, hours) for client, morning, spent in done for start, hours in sittings(morning, spent)
        )
        overage = defaultdict[str, Decimal](Decimal)
        used, holder = sum(hours for *_, hours in totals), parent if case == "sisters" else clients[done[0][0]][2]
        left = {
            company.ago(-random.randint(60, 300)): Decimal(int(used) + 9 if case == "two_blocks" else int(used) // 2)
        }
        if case == "two_blocks":
            left = {totals[0][0].date(): Decimal(8)} | left
        held = {
            day: salesforce.custom_record(
                blocks,
                "Prepaid hours",
                Account__c=holder,
                Expires__c=day,
                Hours_Remaining__c=hours,
                on=random.randint(60, 250),
            )
            for day, hours in left.items()
        }
        for start, client, owed in totals:
            for expiry in (expiry for expiry in left if expiry >= start.date()):
                drawn = min(owed, left[expiry])
                left[expiry] -= drawn
                owed -= drawn
            overage[client] += owed
        objectives[case] += [updated(held[day], Hours_Remaining__c=hours) for day, hours in left.items()]
        for client in (client for client in overage if overage[client]):
            customer, rate, _ = clients[client]
            objectives[case].append(
                created(Invoice, customer_id=customer, total=overage[client] * rate, date=end, lines=lines)
            )
    for days in (3, 500):
        idle = salesforce.account(company.business("Surveyors"), Overage_Rate__c=120, on=days + 10)
        unused: dict[str, Any] = {"Expires__c": company.ago(days - 365), "Hours_Remaining__c": 10}
        salesforce.custom_record(blocks, "Prepaid hours", Account__c=idle, on=days, **unused)

    return Brief(
        requester=company.colleague("Controller"),
        request=f"Time to close {end:%B} for the managed IT clients. Please draw down their prepaid hours and invoice "
        f"whatever ran over. {director.name} emailed the rules a few months ago.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
    )


Work = tuple[datetime, str, str, int]
"""When it began by the client's clock, the client, the ticket and the minutes."""


def charged(work: list[Work]) -> list[tuple[datetime, str, Decimal]]:
    """Each rounded total, with its start and its client, in order."""
    minutes, starts = Counter[Any](), dict[Any, datetime]()
    for start, client, ticket, spent in sorted(work):
        key = client, ticket, start.date(), 1 if start.weekday() < 5 and 8 <= start.hour < 18 else Decimal("1.5")
        minutes[key] += spent
        starts.setdefault(key, start)
    return [(start, key[0], Decimal(math.ceil(minutes[key] / 15)) / 4 * key[3]) for key, start in starts.items()]


@bill_retainer_overage.solution(
    traps={
        "skips_worklogs": "worked_after_escalation",
        "trusts_the_root_cause": "cause_set_by_an_engineer",
        "skips_jira_comments": "written_off_in_jira",
        "reads_ten_notes": "write_off_taken_back",
        "takes_any_write_off": "written_off_by_a_manager",
    },
    variants=["bills_a_lump_sum"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, jira, end = api["freshdesk"], api["jira"], api.today - timedelta(days=api.today.day)
    director, analyst = api.slack.titled("Service Director"), api.slack.titled("Problem Manager")
    mailed = [mail.text for mail in api.gmail.search(f"from:{director}")]
    agents = {agent["id"]: agent["contact"]["email"] for agent in desk.every("/agents")}
    columns = "Id, Name, ParentId, Overage_Rate__c, Time_Zone__c"
    accounts = {row["Name"]: row for row in api.salesforce.select(f"{columns} FROM Account WHERE Overage_Rate__c > 0")}
    names = {one["id"]: one["name"] for one in desk.every("/companies") if one["name"] in accounts}
    issues = jira.every("/search/jql", "issues", jql="project = ESC", fields="summary,comment,worklog")
    entries, work = desk.every("/time_entries", executed_after=f"{end.replace(day=1)}T00:00:00Z"), []

    for ticket in desk.every("/tickets", updated_since=f"{end.replace(day=1)}T00:00:00Z"):
        if ticket["company_id"] not in names:
            continue
        notes = desk.every(f"/tickets/{ticket['id']}/conversations")[: 10 if slip.reads_ten_notes else None]
        said = mailed + [
            note["body_text"] for note in notes if agents[note["user_id"]] == director or slip.takes_any_write_off
        ]
        logged, is_ours = [entry for entry in entries if entry["ticket_id"] == ticket["id"]], False
        spans = [
            (entry["executed_at"], 60 * int(entry["time_spent"][:2]) + int(entry["time_spent"][3:])) for entry in logged
        ]
        for issue in (issue for issue in issues if f"#{ticket['id']}" in issue["fields"]["summary"]):
            comments = [] if slip.skips_jira_comments else issue["fields"]["comment"]["comments"]
            said += [str(comment["body"]) for comment in comments if director in str(comment["author"])]
            worklogs = [] if slip.skips_worklogs else issue["fields"]["worklog"]["worklogs"]
            spans += [(log["started"], log["timeSpentSeconds"] // 60) for log in worklogs]
            changes = jira.every(f"/issue/{issue['key']}/changelog", "values")
            findings = [change for change in changes if analyst in str(change["author"]) or slip.trusts_the_root_cause]
            is_ours = "Our change" in str(findings)
        if is_ours or (f"time on ticket #{ticket['id']}" in str(said) and "I take back" not in str(said)):
            for entry in logged:
                desk.put(f"/time_entries/{entry['id']}", {"billable": False})
            continue
        client = names[ticket["company_id"]]
        for began, minutes in spans:
            start = datetime.fromisoformat(began).astimezone(ZoneInfo(accounts[client]["Time_Zone__c"]))
            work += [(start, client, str(ticket["id"]), minutes)] * (start.month == end.month)

    blocks = api.salesforce.select(
        "Id, Account__c, Expires__c, Hours_Remaining__c FROM Hours_Block__c ORDER BY Expires__c"
    )
    left, overage = dict[str, Decimal](), defaultdict[str, Decimal](Decimal)
    for start, client, hours in charged(work):
        holders = accounts[client]["Id"], accounts[client]["ParentId"]
        for block in (one for one in blocks if one["Account__c"] in holders and one["Expires__c"] >= str(start.date())):
            had = left.get(block["Id"], Decimal(block["Hours_Remaining__c"]))
            left[block["Id"]] = max(had - hours, Decimal())
            hours = max(hours - had, Decimal())
        overage[client] += hours
    for id, hours in left.items():
        api.salesforce.patch(f"/sobjects/Hours_Block__c/{id}", {"Hours_Remaining__c": hours})
    customers = {one["DisplayName"]: one["Id"] for one in api.quickbooks.query("Customer")}
    (item,) = api.quickbooks.query("Item", "Name = 'Support hours'")
    for client in (client for client in overage if overage[client]):
        hours, rate = overage[client], accounts[client]["Overage_Rate__c"]
        detail = {"ItemRef": {"value": item["Id"]}} | (
            {} if slip.bills_a_lump_sum else {"Qty": hours, "UnitPrice": rate}
        )
        line = {"DetailType": "SalesItemLineDetail", "Amount": hours * rate, "SalesItemLineDetail": detail}
        api.quickbooks.save(
            "Invoice", {"CustomerRef": {"value": customers[client]}, "TxnDate": str(end), "Line": [line]}
        )
