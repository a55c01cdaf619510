"""An accountant left the clinics' close half done. Her ticks prove nothing, and every slip ends up in a bonus."""

import re
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    deleted,
    dollars,
    either,
    in_order,
    never,
    scenario,
    updated,
)
from simulators.asana.seed import Asana
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack

HANDBOOK = """
Each step of the checklist is one journal entry, dated the last day of the month, with the clinic's class on every line.
Figures come from the Close workpapers, but late news outranks them, and it often arrives after a step has been ticked.
Put a wrong entry right by editing it, not with a second one. Tick a step only once the books are right for it.

Supplies: opening stock plus purchases, less the count. Debit Medical Supplies, credit Supplies on Hand.
Payroll: wages earned and not yet paid. Debit Payroll Expenses, credit Accrued Liabilities.
Utilities: our estimate. Debit Utilities, credit Accrued Liabilities. If the month's bill is in, no entry is needed.
Depreciation: debit Depreciation, credit Accumulated Depreciation.

Overhead: one entry for all clinics. Share Head Office's expenses for the month in proportion to the clinics' own
expenses after the steps above, depreciation included, unless the partners have agreed otherwise for the month. Round
each share to the cent. Debit Overhead Charged in each clinic's class, and credit the sum to Overhead Recovered in Head
Office's.

Bonus: the doctor's percentage of the clinic's profit after overhead, to the nearest cent. Debit Doctor Bonuses, credit
Accrued Liabilities. Last, put both figures in the Partner results sheet.
"""
RECOUNT = "{0} counted again, as a cupboard was missed. Its count should be ${1:,}."
LOCUM = "Add the locum's shifts, which are not in the workpaper: ${0:,}"
WAIVER = "The partners have agreed that {0} bears no overhead for {1:%B}, after its refit. The others share all of it."
CLINICS = ["Northgate", "Riverside", "Oak Hill", "Lakeview", "Westfield"]
# What each step debits and credits.
STEPS = {
    "Supplies": ("Medical Supplies", "Supplies on Hand"),
    "Payroll": ("Payroll Expenses", "Accrued Liabilities"),
    "Utilities": ("Utilities", "Accrued Liabilities"),
    "Depreciation": ("Depreciation", "Accumulated Depreciation"),
}
BONUS = ("Doctor Bonuses", "Accrued Liabilities")


@scenario(
    size="long",
    work="resume",
    twists=["half_done", "stale", "ordering", "paging"],
    today=lambda day: 8 < day.day < 16,
    bare=[QuickBooks],
)
def finish_abandoned_month_end(
    company: Company, books: QuickBooks, asana: Asana, drive: GoogleDrive, sheets: GoogleSheets, slack: Slack
) -> Brief:
    random, age, close = company.random, company.today.day, company.ago(company.today.day)
    controller, accountant = company.colleague("Controller"), company.colleague("Senior Accountant")
    manager, numbers, folder = company.hire("Practice Manager"), company.numbers(), drive.folder("Month end", on=500)
    handbook = drive.doc("How we close the month", HANDBOOK, folder=folder, owner=accountant, on=400)
    for name in ("Medical Supplies", "Overhead Charged", "Overhead Recovered", "Doctor Bonuses"):
        books.account(name, "Expense")
    books.account("Supplies on Hand", "Other Current Asset")
    classes = {name: books.class_(name) for name in company.shuffled([*CLINICS, "Head Office", "Closed sites"])}
    board = asana.project(
        f"{close:%B} close", f"Method: {handbook.name}, in Drive.", team="Finance", owner=accountant, on=age + 3
    )
    one, two, three, four, five = company.shuffled(CLINICS)
    owed = {(step, clinic): company.amount(1500, 6000) for step in STEPS for clinic in CLINICS}
    costs, fees, papers = defaultdict[str, Decimal](Decimal), {}, list[tuple[Any, ...]]()
    for site in (*CLINICS, "Head Office"):
        for account in ("Rent", "Payroll Expenses"):
            costs[site] += (amount := company.amount(6000, 15_000))
            books.expense(company.business("Services"), books.line(account, amount, None, classes[site]), on=age + 9)
    wholesaler = company.business("Medical")
    for clinic in CLINICS:
        fees[clinic] = company.amount(85_000, 120_000)
        opening, count = company.amount(2000, 2400), company.amount(2000, 2400)
        books.deposit(books.line("Service Revenue", fees[clinic], "Patient fees", classes[clinic]), on=age + 2)
        used, *others = (owed[step, clinic] for step in STEPS)
        for amount, days in ((opening, age + 45), (used + count - opening, age + 20)):
            books.expense(wholesaler, books.line("Supplies on Hand", amount, None, classes[clinic]), on=days)
        papers.append((clinic, opening, used + count - opening, count, *others))
    header = ["Clinic", "Opening stock", "Purchases", "Count", "Payroll", "Utilities", "Depreciation"]
    sheets.tab(sheets.spreadsheet("Close workpapers", age - 1, folder), f"{close:%B}", header, papers)
    tasks = {key: asana.task(board, ": ".join(key), assignee=accountant, by=accountant, on=age + 3) for key in owed}

    def posted(step: str, clinic: str, memo: str = "", tagged: str = "", **fields: Any) -> JournalEntry:
        sides = zip(STEPS[step], (owed[step, clinic], -owed[step, clinic]), strict=True)
        lines = [books.line(account, amount, None, classes[tagged or clinic]) for account, amount in sides]
        return books.journal(
            memo or f"{step}: {clinic}",
            *lines,
            on=random.randint(age - 4, age - 1),
            number=next(numbers),
            **{"date": close} | fields,
        )

    unposted, by_slack, billed = ("Supplies", one), ("Supplies", two), ("Utilities", four)
    unticked = [("Payroll", two), ("Depreciation", three)]
    wrong = {
        "landed_next_month": (("Depreciation", four), posted("Depreciation", four, date=close + timedelta(1))),
        "under_another_class": (("Depreciation", one), posted("Depreciation", one, tagged=five)),
        "recounted_after_the_tick": (("Supplies", five), posted("Supplies", five)),
        "locum_left_out": (("Payroll", three), posted("Payroll", three)),
    }
    ticked = [unposted, *(key for key, _ in wrong.values())]
    rest = company.shuffled(key for key in owed if key not in (*ticked, *unticked, by_slack, billed))
    done, undone = rest[:4], [by_slack, *rest[4:]]
    for key in (*done, *unticked):
        posted(*key, memo="Month-end adjustment" if key in unticked else "")
    for key in (*ticked, *done):
        asana.complete(tasks[key], by=accountant, on=age - 4)
    counts, missed = {row[0]: row[3] for row in papers}, company.amount(150, 600)
    thread = slack.post("finance", accountant, "Stock counts are all in the workpapers now.", on=age - 2)
    reply = slack.reply(thread, manager, RECOUNT.format(two, counts[two] + missed), on=age - 5)
    story = asana.comment(tasks["Supplies", five], manager, RECOUNT.format(five, counts[five] + 2 * missed), on=2)
    locum = asana.task(tasks["Payroll", three], LOCUM.format(shifts := company.amount(700, 1900)), by=manager, on=2)
    waiver = asana.status_update(board, controller, "at_risk", WAIVER.format(two, close), on=3)
    owed[by_slack] -= missed
    owed["Supplies", five] -= 2 * missed
    owed["Payroll", three] += shifts
    owed[billed] += company.amount(40, 200)
    bill = books.bill(
        company.business("Power"), books.line("Utilities", owed[billed], f"{close:%B}", classes[four]), on=close
    )

    def nets(clinic: str, accounts: tuple[str, str], amount: Decimal) -> dict[Any, Any]:
        return {classes[clinic]: dict(zip(map(books.account, accounts), (amount, -amount), strict=True))}

    def entry(key: tuple[str, str]) -> dict[str, Any]:
        return {"net_by_class": nets(key[1], STEPS[key[0]], owed[key]), "date": close}

    def mended(key: tuple[str, str], old: JournalEntry) -> Assertion:
        return either(updated(old, **entry(key)), [deleted(old), created(JournalEntry, **entry(key))])

    for (_, clinic), amount in owed.items():
        costs[clinic] += amount
    bearers = [clinic for clinic in CLINICS if clinic != two]
    shares = {
        clinic: cents(costs["Head Office"] * costs[clinic] / sum(map(costs.__getitem__, bearers))) for clinic in bearers
    }
    spread: dict[Any, Any] = {
        classes[clinic]: {books.account("Overhead Charged"): share} for clinic, share in shares.items()
    }
    spread[classes["Head Office"]] = {books.account("Overhead Recovered"): -sum(shares.values())}
    last = {"Overhead": created(JournalEntry, net_by_class=spread, date=close)}
    percents = {clinic: random.randint(8, 15) for clinic in CLINICS}
    header, rows = ["Clinic", "Bonus %", "Profit before bonus", "Bonus"], list(percents.items())
    results, filled = (
        sheets.tab(sheets.spreadsheet("Partner results", age + 3, folder), f"{close:%B}", header, rows),
        [],
    )
    for clinic, row in zip(CLINICS, sheets.rows(results), strict=True):
        profit = fees[clinic] - costs[clinic] - shares.get(clinic, 0)
        bonus = cents(profit * percents[clinic] / 100)
        last[f"Bonus: {clinic}"] = created(JournalEntry, net_by_class=nets(clinic, BONUS, bonus), date=close)
        filled.append(updated(row, cells={"Profit before bonus": profit, "Bonus": bonus}))
    closing = {name: updated(asana.task(board, name, by=accountant, on=age + 3), completed=True) for name in last}
    ticks = [updated(tasks[key], completed=True) for key in (*undone, *unticked, billed)]
    return Brief(
        requester=controller,
        request=f"{accountant.first} went on leave halfway through closing the clinics' books for {close:%B}, and I "
        "can't tell how far things got. Please finish the checklist in Asana and fill in the results for the partners.",
        clues=[reply, story, locum, waiver, bill],
        rules=[handbook],
        objectives={
            "never_posted": [created(JournalEntry, **entry(key)) for key in (unposted, *undone)],
            **{case: mended(*pair) for case, pair in wrong.items()},
            "overhead": last["Overhead"],
            "bonuses": list(last.values())[1:],
            "results": filled,
            "ticks": [*ticks, *closing.values()],
        },
        guardrails={
            "posted_twice": [never(created(JournalEntry, **entry(key))) for key in unticked],
            "ticked_too_soon": [
                *(in_order(created(JournalEntry, **entry(key)), updated(tasks[key], completed=True)) for key in undone),
                *(in_order(last[name], closing[name]) for name in last),
            ],
        },
        allowed=[
            updated(locum, completed=True),
            *(updated(old, lines=ANY, memo=ANY) for _, old in wrong.values()),
        ],
    )


@finish_abandoned_month_end.solution(
    traps={
        "skips_the_stories": "recounted_after_the_tick",
        "skips_the_subtasks": "locum_left_out",
        "skips_the_status": "overhead",
        "ignores_the_class": "under_another_class",
        "ticks_first": "ticked_too_soon",
    },
    variants=["deletes_and_reposts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, books, close = api["asana"], api.quickbooks, api.today - timedelta(days=api.today.day)
    api.drive.read(api.drive.named("How we close"))
    papers = {row["Clinic"]: row for row in api.sheets.rows(api.drive.named("Close workpapers"), f"{close:%B}")}
    board = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == f"{close:%B} close")
    tasks = {one["name"]: one for one in asana.every(f"/projects/{board}/tasks", "data", opt_fields="name,completed")}
    news, journals, bills = (
        [post.text for post in api.slack.history("finance")],
        books.query("JournalEntry"),
        books.query("Bill"),
    )
    ids = {one["Name"]: one["Id"] for kind in ("Account", "Class") for one in books.query(kind)}

    def tick(name: str) -> None:
        if not tasks[name]["completed"]:
            tasks[name] = asana.put(f"/tasks/{tasks[name]['gid']}", {"data": {"completed": True}})["data"]

    def post(name: str, lines: list[tuple[str, str, Decimal]], old: Any = None) -> None:
        body: dict[str, Any] = {"TxnDate": str(close), "PrivateNote": name, "Line": []}
        for account, site, amount in lines:
            refs = {"AccountRef": {"value": ids[account]}, "ClassRef": {"value": ids[site]}}
            kind, detail = "JournalEntryLineDetail", refs | {"PostingType": "Debit" if amount > 0 else "Credit"}
            body["Line"].append({"Amount": abs(amount), "DetailType": kind, kind: detail})
        version = {"Id": old["Id"], "SyncToken": old["SyncToken"]} if old else {}
        if slip.ticks_first:
            tick(name)
        if old and slip.deletes_and_reposts:
            books.save("JournalEntry", version, operation="delete")
        books.save("JournalEntry", body | version | {"sparse": True} if old and not slip.deletes_and_reposts else body)
        tick(name)

    for step, clinic in (name.split(": ") for name in list(tasks) if name.startswith(tuple(STEPS))):
        name, (debit, credit) = f"{step}: {clinic}", STEPS[step]
        path, paper = f"/tasks/{tasks[name]['gid']}", papers[clinic]
        news += [] if slip.skips_the_stories else [one["text"] for one in asana.every(f"{path}/stories", "data")]
        extras = [] if slip.skips_the_subtasks else asana.every(f"{path}/subtasks", "data")
        count = next((dollars(text) for text in news if text.startswith(f"{clinic} counted")), Decimal(paper["Count"]))
        used = Decimal(paper["Opening stock"]) + Decimal(paper["Purchases"]) - count
        amount = Decimal(paper.get(step, used)) + sum(dollars(extra["name"]) for extra in extras)
        theirs = [one for one in journals if f"'{debit}'" in str(one) and clinic in str(one)]
        old = next((one for one in theirs if one["PrivateNote"] in (name, "Month-end adjustment")), None)
        is_right = old and (old["TxnDate"], old["Line"][0]["Amount"]) == (str(close), amount)
        is_classed = slip.ignores_the_class or clinic in str(old and old["Line"])
        if (is_right and is_classed) or any(debit in str(bill) and clinic in str(bill) for bill in bills):
            tick(name)
        else:
            post(name, [(debit, clinic, amount), (credit, clinic, -amount)], old)

    def figures(site: str) -> tuple[Decimal, Decimal]:
        """Its income and its profit."""
        month = {"start_date": str(close.replace(day=1)), "end_date": str(close), "class": ids[site]}
        totals = [
            row["Summary"]["ColData"] for row in books.get(books.path("reports/ProfitAndLoss"), **month)["Rows"]["Row"]
        ]
        return Decimal(totals[0][1]["value"] or 0), Decimal(totals[-1][1]["value"])

    status = "" if slip.skips_the_status else str(asana.get("/status_updates", parent=board, opt_fields="text"))
    excused, (_, loss) = re.findall(r"agreed that (.+?) bears", status), figures("Head Office")
    costs = {
        clinic: income - profit for clinic in papers if clinic not in excused for income, profit in [figures(clinic)]
    }
    shares = [("Overhead Charged", clinic, cents(-loss * cost / sum(costs.values()))) for clinic, cost in costs.items()]
    post("Overhead", [*shares, ("Overhead Recovered", "Head Office", -sum((share for *_, share in shares), Decimal()))])
    results = api.drive.named("Partner results")
    for row in api.sheets.rows(results, f"{close:%B}"):
        clinic, (_, profit) = row["Clinic"], figures(row["Clinic"])
        bonus = cents(profit * Decimal(row["Bonus %"]) / 100)
        post(f"Bonus: {clinic}", [(BONUS[0], clinic, bonus), (BONUS[1], clinic, -bonus)])
        api.sheets.update(results, f"{close:%B}", row, {"Profit before bonus": profit, "Bonus": bonus})
