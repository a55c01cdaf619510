"""A delivery board flatters the foundries that moved their dates, and wrongs the one whose castings we fetched late."""

import json
import re
from collections import Counter, defaultdict
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, updated
from simulators.confluence.seed import Confluence
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.jira.seed import Jira
from simulators.monday.seed import Monday
from simulators.quickbooks.seed import QuickBooks

METHOD = """
Score each foundry on the Foundries board in monday, on the purchase orders placed with it in the period. One taxpayer
is one foundry, however many names it has in QuickBooks.

On time is the percentage of its orders that were complete by the due date, that day included.
- The due date is the first that the foundry confirmed. Only a change that our Buyer asked for by email resets it.
- An order is complete when its last piece reaches us or, if we chose to collect it, on the day that it was ready.
- The Deliveries board is kept for the stores. Promised is overwritten whenever a date moves, and Arrived is the day on
which something first came through the gate.

Defects are the pieces rejected from those orders, in the Jira project NCR, for each million pieces ordered. Leave out
rejects that were caused by our own drawings, and count none twice.

Round both to whole numbers, and enter them. Then set the grade: Probation if on time is under 65 or defects are over
{poor:,}; Preferred if on time is 85 or more and defects are {good:,} or fewer; otherwise Approved. A foundry with fewer
than four orders gets its figures, but keeps its grade.
"""
PUT_BACK = "We have no room for {order} yet. Could you hold it and deliver by {day} instead?"
DELAYED = "Our furnace is being relined, so {order}, confirmed for {first}, will now be with you by {day}."
READY = "We said we would fetch this one ourselves. They had it ready on {}, but our truck was off the road."
GRADES = ["Preferred", "Approved", "Probation"]
FAULTS = ["Porosity", "Cold shuts", "Sand inclusions", "Wall too thin", "Bore off centre"]
DATE_MOVED = ["buyer_moved_the_date", "planner_moved_the_date", "delay_by_email", "delay_by_phone"]
LOOKS_LATE = ["collected_by_note", "collected_by_update"]
OTHERS = ["balance_in_notes", "balance_in_subitems", "drawing_named", "drawing_linked", "reported_twice", "two_names"]


@scenario(size="batch", work="calculate", twists=["authority", "identity", "stale"])
def regrade_casting_suppliers(
    company: Company, monday: Monday, books: QuickBooks, jira: Jira, gmail: Gmail, wiki: Confluence
) -> Brief:
    random, manager, numbers = company.random, company.hire("Purchasing Manager"), company.numbers("PO-")
    buyer, planner, storekeeper = map(company.hire, ("Buyer", "Production Planner", "Storekeeper"))
    good, poor = random.randrange(2000, 3500, 500), random.randrange(7000, 9500, 500)
    method = wiki.page("Grading our foundries", METHOD.format(good=good, poor=poor), by=manager, on=400)
    foundries = monday.board("Foundries", {"Grade": GRADES, "On time": "numbers", "Defects": "numbers"}, on=500)
    deliveries = monday.board("Deliveries", {"Promised": "date", "Arrived": "date", "Notes": "text"}, on=500)
    monday.subitem_board(deliveries, {"Pieces": "numbers"})
    monday.item(monday.board("Patterns on loan", {"Since": "date"}, on=490), "Pump housing", on=480)
    rejects, drawings = jira.project("NCR", "Nonconformances"), jira.project("DES", "Design office")
    jira.custom_field("Pieces rejected", type="number")
    casting, taxpayers = books.item("Iron casting", cost=14), company.numbers("47-21")
    clues: list[Record] = [method]

    def reject(order: str, pieces: int, age: int, remark: str = "Found at goods inwards.") -> Any:
        summary, custom = f"{random.choice(FAULTS)} on {order}", {"Pieces rejected": pieces}
        return jira.issue(rejects, summary, remark, by=storekeeper, on=age, status="Done", custom=custom)

    def supply(firm: Business, case: str, age: int) -> tuple[bool, int, int]:
        """Plants an order. Gives whether it was on time, the pieces ordered, and the rejects that count."""
        order, pieces, due = next(numbers), random.randrange(200, 900, 20), age - random.randint(25, 35)
        first, moved, is_late = company.ago(due), company.ago(due - 12), case in LOOKS_LATE or case == "late"
        arrived = due - random.randint(2, 9) if is_late or case in DATE_MOVED else due + random.randint(0, 4)
        books.purchase_order(firm, books.line(casting, 14, quantity=pieces), on=age, number=order)
        item = monday.item(deliveries, order, by=storekeeper, on=age - 1, promised=first)
        if case in DATE_MOVED:
            monday.change(item, by=storekeeper, on=due + 7, promised=moved)
        notes = {
            "collected_by_note": f"We collected. Ready on {first}.",
            "balance_in_notes": f"Half the order. The rest came on {moved}.",
        }
        monday.change(item, by=storekeeper, on=due - 13, arrived=company.ago(arrived), notes=notes.get(case))
        subject, change = f"Delivery of {order}", {"order": order, "first": first, "day": moved}
        if case in ("buyer_moved_the_date", "planner_moved_the_date"):
            asker, text = buyer if case == "buyer_moved_the_date" else planner, PUT_BACK.format(**change)
            asked = gmail.mail(asker, subject, text, to=[firm.contact], cc=[company.me], on=due + 8)
            gmail.reply(asked, firm.contact, "Certainly.", on=due + 7)
            clues.extend([asked] * (asker == buyer))
        elif case == "delay_by_email":
            gmail.mail(firm.contact, subject, DELAYED.format(**change), cc=[buyer], on=due + 7)
        elif case == "collected_by_update":
            clues.append(monday.update(item, storekeeper, READY.format(first), on=arrived))
        elif case == "balance_in_subitems":
            for name, days, share in (("First drop", arrived, pieces - 60), ("Second drop", due - 6, 60)):
                monday.subitem(item, name, by=storekeeper, on=days, date0=company.ago(days), pieces=share)
        elif case == "drawing_named":
            reject(order, random.randint(30, 60), due - 14, "Cast as drawn: our drawing gave the wrong core size.")
        elif case == "drawing_linked":
            error = jira.issue(drawings, "Reissue drawing with the datum corrected", on=due - 16, status="Done")
            clues.append(jira.link(reject(order, random.randint(30, 60), due - 14), "is caused by", error))
        has_rejects = case == "reported_twice" or (case in ("", "late") and random.random() < 0.2)
        scrap = random.randint(4, 18) * has_rejects
        report = reject(order, scrap, due - 14) if scrap else None
        if report and case == "reported_twice":
            jira.link(reject(order, scrap, due - 15, "Raised by the night shift."), "duplicates", report)
        return case not in ("late", *DATE_MOVED[1:], "balance_in_notes", "balance_in_subitems"), pieces, scrap

    objectives = defaultdict[str, list[Assertion]](list)
    for case in company.shuffled([*DATE_MOVED, *LOOKS_LATE, *OTHERS, *["low_volume", "plain"] * company.count(3)]):
        firm, taxpayer = company.business(random.choice(["Foundry", "Castings", "Ironworks"])), next(taxpayers)
        books.vendor(firm, tax_identifier=taxpayer)
        held = random.choice(GRADES[::2] if case == "low_volume" else GRADES)
        row = monday.item(foundries, firm.name, on=random.randint(300, 450), grade=held)
        usual = random.choices(["", "late"], [5, 1], k=2 if case == "low_volume" else random.randint(3, 4))
        orders = [supply(firm, kind, random.randint(62, 230)) for kind in (*usual, case)]
        if case == "two_names":
            books.vendor(works := company.business("Metal Works"), tax_identifier=taxpayer)
            orders += [supply(works, kind, random.randint(62, 230)) for kind in ("late", "reported_twice")]
        if case == "plain":
            supply(firm, "late", random.randint(250, 290))
        punctual, pieces, scrap = (sum(column) for column in zip(*orders, strict=True))
        on_time, defects = int(100 * punctual / len(orders) + 0.5), int(1e6 * scrap / pieces + 0.5)
        is_poor, is_good = on_time < 65 or defects > poor, on_time >= 85 and defects <= good
        grade = held if len(orders) < 4 else "Probation" if is_poor else "Preferred" if is_good else "Approved"
        objectives[case].append(updated(row, values={"on_time": on_time, "defects": defects, "grade": grade}))

    return Brief(
        requester=manager,
        request=f"The half-year grading of our foundries is due, for orders placed from {company.ago(240)} to "
        f"{company.ago(58)}. Please work out the scores and update who is preferred, approved or on probation. The "
        "method is in Confluence.",
        clues=clues,
        objectives=dict(objectives),
    )


def ask(api: Api, query: str) -> Any:
    return api["monday"].post("", {"query": query})["data"]


def items(api: Api, board: str, parts: str) -> list[Any]:
    page = f"items_page(limit: 500) {{ items {{ id name column_values {{ id text }} {parts} }} }}"
    found = ask(api, f"{{ boards(ids: [{board}]) {{ {page} }} }}")["boards"][0]["items_page"]["items"]
    return [item | {cell["id"]: cell["text"] for cell in item["column_values"]} for item in found]


def punctual_orders(api: Api, board: str, slip: Slips) -> list[str]:
    log = 'activity_logs(column_ids: ["promised"], limit: 500) { data }'
    (history,) = ask(api, f"{{ boards(ids: [{board}]) {{ {log} }} }}")["boards"]
    edits = [json.loads(edit["data"]) for edit in history["activity_logs"]]
    # The log is newest first, so each order's earliest promise is the one that stays.
    first = {} if slip.skips_the_activity_log else {str(edit["pulse_id"]): edit["textual_value"] for edit in edits}
    buyer, mails, punctual = api.slack.titled("Buyer"), api.gmail.search('subject:"Delivery of PO"'), []
    for item in items(api, board, 'updates { text_body } subitems { column_values(ids: ["date0"]) { text } }'):
        asked = [mail.text for mail in mails if item["name"] in mail.subject and mail.sender == buyer]
        due = find(r"deliver by (\S+)", asked[0]) if asked else first.get(item["id"], item["promised"])
        remarks = f"{item['notes']} {'' if slip.skips_updates else item['updates']}"
        drops = [] if slip.skips_subitems else [drop["column_values"][0]["text"] for drop in item["subitems"] or ()]
        complete = max(re.findall(r"\d{4}-\d\d-\d\d", remarks) or [item["arrived"], *drops])
        punctual += [item["name"]] * (complete <= due)
    return punctual


@regrade_casting_suppliers.solution(
    traps={
        "skips_the_activity_log": "delay_by_phone",
        "skips_subitems": "balance_in_subitems",
        "skips_updates": "collected_by_update",
        "skips_issue_links": "drawing_linked",
        "goes_by_name": "two_names",
    },
    variants=["writes_cell_by_cell"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    method, (start, end) = api.confluence.read("Grading our foundries"), re.findall(r"\d{4}-\d\d-\d\d", request)
    poor, good = (int(figure.replace(",", "")) for figure in re.findall(r"\d,\d{3}", method))
    boards = {board["name"]: board["id"] for board in ask(api, "{ boards { id name } }")["boards"]}
    punctual, rejected = punctual_orders(api, boards["Deliveries"], slip), Counter[str]()
    count = next(field["id"] for field in api["jira"].get("/field") if field["name"] == "Pieces rejected")
    fields = f"summary,description,issuelinks,{count}"
    for issue in api["jira"].every("/search/jql", "issues", jql="project = NCR", fields=fields):
        report, links = issue["fields"], [] if slip.skips_issue_links else issue["fields"]["issuelinks"]
        phrases = [link["type"]["inward" if "inwardIssue" in link else "outward"] for link in links]
        if "our drawing" not in str(report["description"]) and not {"is caused by", "duplicates"} & {*phrases}:
            rejected[report["summary"].split()[-1]] += int(report[count])
    key = "DisplayName" if slip.goes_by_name else "TaxIdentifier"
    taxpayers = {vendor["DisplayName"]: vendor.get(key) for vendor in api.quickbooks.query("Vendor")}
    placed = api.quickbooks.query("PurchaseOrder", f"TxnDate >= '{start}' AND TxnDate <= '{end}'")

    for foundry in items(api, boards["Foundries"], ""):
        orders = [order for order in placed if taxpayers[order["VendorRef"]["name"]] == taxpayers[foundry["name"]]]
        pieces = sum(order["Line"][0]["ItemBasedExpenseLineDetail"]["Qty"] for order in orders)
        on_time = int(100 * sum(order["DocNumber"] in punctual for order in orders) / len(orders) + 0.5)
        defects = int(1e6 * sum(rejected[order["DocNumber"]] for order in orders) / int(pieces) + 0.5)
        cells = {"on_time": str(on_time), "defects": str(defects)}
        if len(orders) >= 4:
            is_poor, is_good = on_time < 65 or defects > poor, on_time >= 85 and defects <= good
            cells["grade"] = "Probation" if is_poor else "Preferred" if is_good else "Approved"
        for some in [{name: cells[name]} for name in cells] if slip.writes_cell_by_cell else [cells]:
            values = json.dumps(json.dumps(some))
            change = f"board_id: {boards['Foundries']}, item_id: {foundry['id']}, column_values: {values}"
            ask(api, f"mutation {{ change_multiple_column_values({change}) {{ id }} }}")
