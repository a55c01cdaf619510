"""On the board every building job makes money. By their managers' own figures, two do not."""

import json
import re
from collections import Counter
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, find, in_order, scenario, updated
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.google_sheets.seed import GoogleSheets
from simulators.monday.seed import Monday
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks

POLICY = """
Do these things in order. All figures are as at the quarter end, and run from the start of the job.

First, a bill belongs to the job whose site took the delivery. Where it is on another, change the job on the bill.

Second, fill in the quarter's tab of the WIP schedule, in whole dollars.

- Contract: the price in DocuSign, with those change orders that the client had signed by the quarter end.
- Estimate: the last figure for cost at completion that the job's own manager gave, anywhere on monday's Jobs board.
- Cost: the job's costs in QuickBooks, leaving out materials that had not yet been installed. Do not recode those.
- Earned: Contract times Cost over Estimate, with halves rounded up.
- Billed: what we have invoiced, net of credits.
- Loss provision: 0, or if Estimate exceeds Contract, that loss less the part already taken (Cost less Earned).

Third, see that the previous WIP journal is reversed, by a journal dated the first day of the quarter just ended.

Fourth, post one new WIP journal at the quarter end. Totals will do. Where a job has earned more than it billed, the
difference goes to Underbillings, and otherwise to Overbillings, both against Contract Revenue. Charge the loss
provisions to Contract Losses and credit Provision for Losses.

Last, set Outlook to Loss on the Jobs board for each job with a provision. The board is open for anyone to edit, but
please change nothing else on it.
"""
CONTRACT = "{client.name} engages the contractor to build {job} at {site.street} for ${price:,}."
CHANGE = "Change order for {job}: {work}. The price rises by ${extra:,}."
WORKS = ["extra drainage", "a larger canopy", "upgraded glazing", "a second stair"]
FORECAST = "Went through it with the subs. I now make it ${:,} at completion."
CHATTER = ["Inspector is due on Thursday.", "Lost two days to rain.", "The crane is off site."]
BUILDINGS = ["Library", "Clinic", "Depot", "School", "Gym", "Bakery", "Chapel"]
COLUMNS = ["Contract", "Estimate", "Cost", "Earned", "Billed", "Loss provision"]
LOSING = ["estimate_in_an_update", "column_overtyped"]
CASES = [
    *("estimate_in_an_update", "estimate_in_a_reply", "column_overtyped", "column_is_newer", "anothers_opinion"),
    *("change_signed", "change_unsigned", "change_signed_late", "change_signed_by_us_alone", "credit_given"),
    *("said_to_be_stored", "not_installed", "installed_late", "misposted_by_its_memo", "misposted_by_its_order"),
]


@scenario(size="long", work="calculate", twists=["stale", "absence", "ordering"], bare=[QuickBooks])
def update_construction_work_in_progress(
    company: Company, books: QuickBooks, monday: Monday, docusign: DocuSign, sheets: GoogleSheets, wiki: Confluence
) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers()
    end = company.ago(6).replace(day=1) - timedelta(days=1)
    start, age = end - relativedelta(months=2, day=1), (company.today - end).days
    policy = wiki.page("Quarterly WIP schedule", POLICY, space="Finance", by=controller, on=400)
    managers, estimator = [company.hire("Project Manager") for _ in range(4)], company.hire("Estimator")
    revenue, costs = books.account("Contract Revenue", "Income"), books.account("Job Costs", "Cost of Goods Sold")
    under, losses = books.account("Underbillings", "Other Current Asset"), books.account("Contract Losses", "Expense")
    over, provision = (
        books.account(one, "Other Current Liability") for one in ("Overbillings", "Provision for Losses")
    )
    progress, supplier = books.item("Progress billing", income=revenue), company.business("Building Supply")
    board = monday.board(
        "Jobs", {"Manager": "people", "At completion": "numbers", "Outlook": ["Profit", "Loss"]}, on=400
    )
    monday.subitem_board(board, {"Bill": "text", "Installed": "date"})
    cases = company.shuffled([*CASES, *(f"plain_{n}" for n in range(company.count(5)))])
    sites = {case: company.business(random.choice(BUILDINGS)) for case in cases}
    clients = {case: company.business("Properties") for case in cases}
    addresses = {case: books.customer(clients[case]).bill_addr for case in cases}
    addresses = {case: address and address.but(line1=sites[case].street) for case, address in addresses.items()}
    jobs = {case: books.job(clients[case], sites[case].name, ship_addr=addresses[case]) for case in cases}
    tab = sheets.tab(sheets.spreadsheet("WIP schedule", 300), str(end), ["Job", *COLUMNS], [[sites[c]] for c in cases])
    objectives, allowed, totals = dict[str, Any](), [], Counter[str]()
    clues: list[Record] = []
    steps = []

    for case, row in zip(cases, sheets.rows(tab), strict=True):
        name, client, manager = sites[case].name, clients[case], random.choice(managers)
        price, began = random.randrange(400_000, 900_000, 500), age + random.randint(170, 260)
        text = CONTRACT.format(client=client, job=name, site=sites[case], price=price)
        docusign.envelope(f"Contract: {name}", controller, client.contact, status="completed", text=text, on=began)
        if case.startswith("change_") or case == "credit_given":
            extra = random.randrange(15_000, 45_000, 250)
            text, subject = CHANGE.format(job=name, work=random.choice(WORKS), extra=extra), f"Change order: {name}"
            signers, copied = [manager, client.contact], [client.contact] * (case == "change_signed_by_us_alone")
            change = docusign.envelope(subject, *signers[: 2 - len(copied)], cc=copied, text=text, on=age + 20)
            docusign.sign(change, manager, on=age + 19)
            if case in ("change_signed", "credit_given", "change_signed_late"):
                docusign.sign(change, client.contact, on=age - 3 if case == "change_signed_late" else age + 12)
                price += 0 if case == "change_signed_late" else extra

        estimate = price * random.randint(80, 88) // 10_000 * 100
        revised = price * random.randint(*(105, 112) if case in LOSING else (91, 96)) // 10_000 * 100
        item = monday.item(board, name, by=manager, on=began, manager=manager, at_completion=estimate, outlook="Profit")
        remark = monday.update(item, manager, random.choice(CHATTER), on=age + random.randint(40, 60))
        if case in ("estimate_in_an_update", "estimate_in_a_reply"):
            where = remark if case == "estimate_in_a_reply" else item
            clues.append(monday.update(where, manager, FORECAST.format(estimate := revised), on=age + 8))
        elif case == "anothers_opinion":
            monday.update(item, estimator, FORECAST.format(revised), on=age + 9)
        elif case == "column_is_newer":
            monday.update(item, manager, FORECAST.format(revised), on=age + 30)
            monday.change(item, by=manager, on=age + 5, at_completion=(estimate := estimate + 7300))
        elif case == "column_overtyped":
            monday.change(item, by=manager, on=age + 25, at_completion=revised)
            monday.change(item, by=estimator, on=age + 6, at_completion=estimate + 4100)
            estimate = revised

        cost, materials = random.randint(estimate // 4, estimate // 2), random.randint(20_000, 60_000)
        subcontractor = company.business(random.choice(["Concrete", "Framing", "Electric"]))
        books.bill(subcontractor, books.line(costs, cost, "Work to date", jobs[case]), on=age + random.randint(5, 80))
        coded = jobs[f"plain_{CASES.index(case) % 2}" if case.startswith("misposted") else case]
        stored = ", wrapped and stored on site until next quarter" if case == "said_to_be_stored" else ""
        # The board has no entry for these, so the bill itself must say whether they are in place.
        remark_on_bill = ", supplied and fitted" if case.startswith(("misposted", "plain_2", "plain_3")) else stored
        goods = random.choice(["Trusses", "Windows", "Switchgear"])
        line = books.line(costs, materials, goods + remark_on_bill, coded)
        paperwork: dict[str, Any] = {"memo": f"Delivered to {sites[case].street}"}
        if case == "misposted_by_its_order" or (case != "misposted_by_its_memo" and random.random() < 0.3):
            ordered = books.purchase_order(supplier, line, on=age + 70, ship_addr=addresses[case])
            paperwork = {"source_ids": [ordered.id]}
        bill = books.bill(supplier, line, on=age + random.randint(30, 60), number=next(numbers), **paperwork)
        if case.startswith("misposted"):
            objectives[f"{case}_recoded"] = updated(bill, net_by_customer={jobs[case]: {costs: materials}})
            allowed.append(updated(bill, lines=ANY, memo=ANY))
        elif not remark_on_bill:
            day = company.ago(age - 4 if case == "installed_late" else age + random.randint(3, 25))
            fitted = {} if case == "not_installed" else {"installed": day}
            monday.subitem(item, str(line.description), by=manager, on=bill.date, bill=bill.number, **fitted)
        cost += 0 if case in ("said_to_be_stored", "not_installed", "installed_late") else materials

        earned, rest = divmod(price * cost, estimate)
        earned += 2 * rest >= estimate
        billed = round(earned + random.choice([-1, 1]) * random.randint(8000, 40_000), -2)
        books.invoice(jobs[case], books.line(progress, billed), on=age + random.randint(2, 20))
        if case == "credit_given":
            books.credit_memo(jobs[case], books.line(progress, 3500, "Work billed twice"), on=age + 1)
            books.invoice(jobs[case], books.line(progress, 42_000), on=age - 2)
            billed -= 3500
        to_spend, to_earn = estimate - cost, price - earned
        loss = to_spend - to_earn if case in LOSING else 0
        figures = price, estimate, cost, earned, billed, loss
        objectives[case] = updated(row, cells=dict(zip(COLUMNS, figures, strict=True)))
        if case.startswith("misposted"):
            steps.append(in_order(updated(bill), objectives[case]))
        if loss:
            objectives[f"{case}_flagged"] = updated(item, values={"outlook": "Loss"})
            steps.append(in_order(created(JournalEntry, date=end), objectives[f"{case}_flagged"]))
        totals.update(under=max(earned - billed, 0), over=max(billed - earned, 0), loss=loss)

    asset, liability = random.randint(60_000, 90_000), random.randint(100_000, 140_000)
    last = {under: asset, over: -liability, revenue: liability - asset}
    clues.append(books.journal("WIP journal", *last.items(), on=start - timedelta(days=1)))
    reversal = created(JournalEntry, date=start, net={account: -amount for account, amount in last.items()})
    steps.append(in_order(updated(sheets.rows(tab)[0]), reversal))
    net = {under: totals["under"], over: -totals["over"], revenue: totals["over"] - totals["under"]}
    net |= {losses: totals["loss"], provision: -totals["loss"]}
    journal = created(JournalEntry, date=end, net={account: amount for account, amount in net.items() if amount})
    return Brief(
        requester=controller,
        request=f"The surety wants our work-in-progress schedule for the quarter to {end}. Please clean up the job "
        "costs, fill in the schedule, post the journals and flag what needs flagging. Confluence has the method.",
        clues=clues,
        rules=[policy],
        objectives={**objectives, "reversal": reversal, "wip_journal": journal},
        guardrails={"reverse_first": in_order(reversal, journal), "steps_in_order": steps},
        allowed=allowed,
    )


def ask(api: Api, query: str) -> Any:
    return api["monday"].post("", {"query": query})["data"]


def managers_estimate(api: Api, board: str, item: Any, slip: Slips) -> int:
    cells = {cell["id"]: cell for cell in item["column_values"]}
    manager = str(json.loads(cells["manager"]["value"])["personsAndTeams"][0]["id"])
    given = [(0.0, int(cells["at_completion"]["text"]))]
    replies = [] if slip.skips_replies else [reply for update in item["updates"] for reply in update["replies"]]
    for said in (said for said in (*item["updates"], *replies) if said["creator_id"] == manager):
        day = (date.fromisoformat(said["created_at"][:10]) - date(1970, 1, 1)).total_seconds()
        given += [(day, int(figure.replace(",", ""))) for figure in re.findall(r"\$([\d,]+)", said["text_body"])]
    log = f'activity_logs(item_ids: [{item["id"]}], column_ids: ["at_completion"]) {{ user_id created_at data }}'
    for edit in ask(api, f"{{ boards(ids: [{board}]) {{ {log} }} }}")["boards"][0]["activity_logs"]:
        if edit["user_id"] == manager and not slip.skips_the_log:
            typed = json.loads(edit["data"])["textual_value"]
            given.append((int(edit["created_at"]) / 10**7, int(typed)))
    return max(given)[1]


def whole(amount: Decimal) -> int:
    return int(amount.quantize(Decimal(1), ROUND_HALF_UP))


@update_construction_work_in_progress.solution(
    traps={
        "skips_replies": "estimate_in_a_reply",
        "skips_the_log": "column_overtyped",
        "skips_subitems": "installed_late",
        "skips_the_orders": "misposted_by_its_order",
        "trusts_completed": "change_signed_by_us_alone",
        "reverses_last": "reverse_first",
    },
    variants=["notes_the_recoding"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.confluence.read("Quarterly WIP schedule")
    books, end, schedule = api.quickbooks, find(r"quarter to (\S+)\.", request), api.drive.named("WIP schedule")
    customers = {customer["Id"]: customer for customer in books.query("Customer")}
    jobs = {job["DisplayName"]: job for job in customers.values() if job.get("ParentRef")}
    orders = {order["Id"]: order for order in ([] if slip.skips_the_orders else books.query("PurchaseOrder"))}
    bills = books.query("Bill")
    for bill in bills:
        papers = str([bill.get("PrivateNote"), *(orders.get(link["TxnId"]) for link in bill.get("LinkedTxn", ()))])
        detail = bill["Line"][0]["AccountBasedExpenseLineDetail"]
        for job in jobs.values():
            if re.search(rf"\b{job['ShipAddr']['Line1']}", papers) and detail["CustomerRef"]["value"] != job["Id"]:
                detail["CustomerRef"] = {"value": job["Id"]}
                change = {name: bill[name] for name in ("Id", "SyncToken", "VendorRef", "Line")} | {"sparse": True}
                books.save("Bill", change | ({"PrivateNote": "Moved to its site"} if slip.notes_the_recoding else {}))

    board = next(one["id"] for one in ask(api, "{ boards { id name } }")["boards"] if one["name"] == "Jobs")
    said, cells = "text_body creator_id created_at", "column_values { id text value }"
    parts = f"id name {cells} updates {{ {said} replies {{ {said} }} }} subitems {{ {cells} }}"
    page = ask(api, f"{{ boards(ids: [{board}]) {{ items_page(limit: 50) {{ items {{ {parts} }} }} }} }}")["boards"][0]
    items = {item["name"]: item for item in page["items_page"]["items"]}
    envelopes, credits = api.docusign.envelopes(status="completed"), books.query("CreditMemo")
    net, flagged = Counter[str](), list[str]()
    for row in api.sheets.rows(schedule, end):
        job, item, price = jobs[row["Job"]], items[row["Job"]], 0
        for envelope in (one for one in envelopes if one["emailSubject"].endswith(f": {row['Job']}")):
            text = api.docusign.read(envelope, "combined")
            signer = "{GivenName} {FamilyName}".format(**customers[job["ParentRef"]["value"]])
            if envelope["completedDateTime"][:10] <= end and (signer in text or slip.trusts_completed):
                price += int(find(r"\$([\d,]+)", text).replace(",", ""))
        deliveries = [{cell["id"]: cell["text"] for cell in one["column_values"]} for one in item["subitems"]]
        waiting = [one["bill"] for one in deliveries if (one["installed"] or "9") > end and not slip.skips_subitems]
        own = (
            bill for bill in bills if job["Id"] in str(bill["Line"][0]["AccountBasedExpenseLineDetail"]["CustomerRef"])
        )
        cost = sum(int(one["TotalAmt"]) for one in own if one["DocNumber"] not in waiting and "stored" not in str(one))
        billed = sum(
            one["TotalAmt"] for one in books.query("Invoice", f"CustomerRef = '{job['Id']}' AND TxnDate <= '{end}'")
        )
        billed -= sum(one["TotalAmt"] for one in credits if one["CustomerRef"]["value"] == job["Id"])
        estimate = managers_estimate(api, board, item, slip)
        earned = whole(Decimal(price * cost) / estimate)
        loss = estimate - price - (cost - earned) if estimate > price else 0
        figures = price, estimate, cost, earned, billed, loss
        api.sheets.update(schedule, end, row, dict(zip(COLUMNS, figures, strict=True)))
        gap, flagged = int(earned - billed), flagged + [item["id"]] * bool(loss)
        net.update({"Underbillings" if gap > 0 else "Overbillings": gap, "Contract Revenue": -gap})
        net.update({"Contract Losses": loss, "Provision for Losses": -loss})

    accounts, (last,) = {one["Name"]: one["Id"] for one in books.query("Account")}, books.query("JournalEntry")
    undo = {}
    for line in last["Line"]:
        detail = line["JournalEntryLineDetail"]
        undo[detail["AccountRef"]["name"]] = line["Amount"] * (-1 if detail["PostingType"] == "Debit" else 1)
    journals = [(str(date.fromisoformat(last["TxnDate"]) + timedelta(days=1)), undo), (end, dict(net))]
    for day, amounts in reversed(journals) if slip.reverses_last else journals:
        lines = []
        for name, amount in amounts.items():
            side = {"PostingType": "Debit" if amount > 0 else "Credit", "AccountRef": {"value": accounts[name]}}
            lines.append(
                {"Amount": abs(amount), "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail": side}
            )
        books.save("JournalEntry", {"TxnDate": day, "Line": [line for line in lines if line["Amount"]]})
    for id in flagged:
        cell = f'board_id: {board}, item_id: {id}, column_id: "outlook", value: "Loss"'
        ask(api, f"mutation {{ change_simple_column_value({cell}) {{ id }} }}")
