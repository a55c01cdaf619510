"""A truck workshop pays a deposit on every rebuilt part. Some old parts went back, and the money never did."""

import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, told, updated
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.trello.seed import Trello
from simulators.xero.seed import Xero

ROUTINE = """
The core round

Every deposit has a card on the Core returns board. The mechanic moves it to Collected on the day that the supplier's
driver takes the old part. Each card that is in On the shelf or Collected, archived or not, goes to one of these:

Credited: all that we were due has come back, in whatever form. A credit counts only once it is approved.
Chase: the core went back in time, and some or all of what we are due has not come.
Ship Now: the core is with us, and there is still time to send it.
Forfeited: we have no core to send, or its time ran out before it went.

The printed terms are the starting point. Reps do give us longer on a job, and their people come and go, so act on the
latest that we have been told.

Send each supplier one email, to whoever now handles its core claims, with the slip numbers and the total owed on them.
Leave out any core that one of us has already chased, by whatever means, and quote no other slip: they open a claim for
each one they see. Change nothing in Xero.
"""
TERMS = """
{firm.name}: core programme. A core must be collected within {days} days of our invoice date. We then repay the deposit
in full, or half of it if the casing is cracked. Send claims to {firm.contact.name}, {firm.contact.email}.
"""
LONGER = "As the truck was off the road so long, the core for {job} can be collected up to {day}."
RANG = "Rang their claims desk to chase the core deposit on this one. They say it is in the queue."
MOVED = "{0.name} has moved to their sales side. Core claims now go to {1.name}, {1.email}."
PARTS = ["Alternator", "Alternator", "Starter motor", "Turbocharger", "Brake caliper", "Air compressor"]
FITTED = ["Fitted and road tested.", "Fitted. Driver will call back for the truck.", "Fitted with new bolts."]
LISTS = ["On the shelf", "Collected", "Ship Now", "Chase", "Credited", "Forfeited"]
ON_THE_SHELF = {
    "in_time": "Ship Now",
    "ran_out": "Forfeited",
    "customer_kept_it": "Forfeited",
    "longer_by_mail": "Ship Now",
    "longer_by_phone": "Ship Now",
}
COLLECTED = {
    "credited": "Credited",
    "cracked_and_credited": "Credited",
    "paid_by_cheque": "Credited",
    "collected_late": "Forfeited",
    "late_by_agreement": "Chase",
    "never_credited": "Chase",
    "credited_short": "Chase",
    "cracked": "Chase",
    "draft_credit": "Chase",
    "archived_early": "Chase",
    "chased_by_mail": "Chase",
    "chased_by_phone": "Chase",
}


@scenario(size="batch", work="reconcile", twists=["paging", "half_done", "absence"])
def recover_alternator_core_deposits(
    company: Company, xero: Xero, trello: Trello, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, manager, mechanic = company.random, company.hire("Workshop Manager"), company.hire("Mechanic")
    jobs, slips, numbers = company.numbers("J"), company.numbers("RS-"), company.numbers("P")
    clerk, folder = company.colleague("Payables Clerk"), drive.folder("Workshop parts", owner=manager, on=600)
    firms = [company.business(trade) for trade in ("Truck Parts", "Rebuilders", "Diesel")]
    windows = dict(zip(firms, company.shuffled([30, 45, 60]), strict=True))
    routine = drive.doc("The core round", ROUTINE, folder=folder, on=300)
    for firm, days in windows.items():
        drive.file(f"{firm.name} terms.pdf", TERMS.format(firm=firm, days=days), folder=folder, on=500)
    desks = {firm: firm.contact for firm in firms} | {firms[2]: company.person(firms[2])}
    handover = MOVED.format(firms[2].contact, desks[firms[2]])
    clues: list[Record] = [xero.note(xero.contact(firms[2]), handover, by=clerk, on=40)]
    account, board = xero.account("Core Deposits", "CURRENT"), trello.board("Core returns", LISTS)
    trello.custom_field(board, "Return slip", "text")
    trello.custom_field(board, "Casing", "list", "Sound", "Cracked")

    extras = ["credited", "never_credited", "in_time"] * company.count(1, 2) + ["credited", "ran_out"]
    # Dealt in turn, so that each supplier has something to be chased for.
    cases = [(case, firms[turn % 3]) for turn, case in enumerate([*ON_THE_SHELF, *COLLECTED, *extras])]
    objectives, allowed = defaultdict[str, list[Assertion]](list), []
    owed, credits = defaultdict[Business, dict[str, Decimal]](dict), defaultdict[Business, list[Any]](list)
    issued = []
    for case, firm in company.shuffled(cases):
        job, slip, part, window = next(jobs), next(slips), random.choice(PARTS), windows[firm]
        deposit = Decimal(random.randrange(120, 640, 4))
        age = random.randint(6, 24) if case in ("in_time", "customer_kept_it") else window + random.randint(18, 28)
        rebuilt = xero.line("Cost of Goods Sold", company.amount(300, 1400), f"{part}, rebuilt")
        core = xero.line(account, deposit, f"Core deposit, {part}")
        bill = xero.bill(firm, rebuilt, core, on=age, number=next(numbers), reference=job)
        remark = (
            "Fitted. The owner took the old one for scrap." if case == "customer_kept_it" else random.choice(FITTED)
        )
        card = trello.card(board, "On the shelf", f"{job} {part}", remark, by=mechanic, on=age - 1)
        custom = {"Casing": "Cracked" if case.startswith("cracked") else "Sound"}
        if case in COLLECTED:
            gone = age - window + (-4 if case in ("collected_late", "late_by_agreement") else random.randint(3, 20))
            card = trello.change(card, list="Collected", by=mechanic, on=gone)
            custom["Return slip"] = slip
            issued.append(slip)
        card = trello.change(card, custom=custom, closed=case == "archived_early", by=mechanic, on=random.randint(2, 4))
        outcome, due = (ON_THE_SHELF | COLLECTED)[case], deposit / 2 if case.startswith("cracked") else deposit
        objectives[case].append(updated(card, id_list=trello.list(board, outcome)))
        allowed += [updated(card, closed=False)] * (case == "archived_early") + [updated(card, due=ANY)]
        repaid = deposit / 2 if case == "credited_short" else due
        line = xero.line(account, repaid, f"Core, {part}, slip {slip}")
        match case:
            case "credited" | "cracked_and_credited" | "credited_short":
                credits[firm].append(line)
                due -= repaid
            case "draft_credit":
                xero.supplier_credit(firm, line, status="DRAFT", on=12)
            case "paid_by_cheque":
                clues.append(xero.receive(firm, line, on=8))
            case "longer_by_mail":
                gmail.mail(desks[firm], f"Job {job}", LONGER.format(job=job, day=company.ago(-9)), on=30)
            case "longer_by_phone" | "late_by_agreement":
                said = LONGER.format(job=job, day=company.ago(-random.randint(4, 12)))
                clues.append(xero.note(bill, f"Their rep rang. {said}", by=clerk, on=age - window + 2))
            case "chased_by_mail":
                gmail.mail(
                    clerk, "Core credit", f"We still await slip {slip}.", to=[desks[firm]], cc=[company.me], on=6
                )
            case "chased_by_phone":
                clues.append(xero.note(bill, RANG, by=clerk, on=5))
        if outcome == "Chase" and not case.startswith("chased"):
            owed[firm][slip] = due
    for firm, lines in credits.items():
        xero.supplier_credit(firm, *lines, number=next(numbers), on=10)
    for age in (200, 160, 1):
        trello.card(board, "Forfeited", f"{next(jobs)} Water pump", "Old one was in pieces.", closed=True, on=age)
    for firm, label in zip(firms, ("first_supplier", "second_supplier", "new_claims_desk"), strict=True):
        others = [slip for slip in issued if slip not in owed[firm]]
        objectives[label].append(told(desks[firm], *owed[firm], sum(owed[firm].values()), without=others))
    return Brief(
        requester=manager,
        request="We pay a deposit on every rebuilt part until the old one goes back, and nobody has done the core "
        "round in months. Would you sort out the Trello board and chase what we are owed? The routine and the "
        "suppliers' terms are in the Workshop parts folder, and the money is all in Xero.",
        clues=clues,
        rules=[routine],
        objectives=dict(objectives),
        allowed=allowed,
    )


def repayments(api: Api, slip: Slips) -> dict[str, Decimal]:
    """What has come back, by return slip."""
    documents = api.xero.all("CreditNotes", page=1)
    documents += (
        [] if slip.reads_only_credit_notes else api.xero.all("BankTransactions", where='Type=="RECEIVE"', page=1)
    )
    lines = [line for one in documents if one["Status"] != "DRAFT" for line in one["LineItems"]]
    return {found: line["LineAmount"] for line in lines for found in re.findall(r"RS-\d+", line.get("Description", ""))}


@recover_alternator_core_deposits.solution(
    traps={
        "reads_only_credit_notes": "paid_by_cheque",
        "lists_open_cards": "archived_early",
        "skips_the_bills_history": "longer_by_phone",
        "assumes_collected_in_time": "collected_late",
        "chases_again": "second_supplier",
        "writes_to_the_printed_name": "new_claims_desk",
    },
    variants=["restores_the_card"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, files = api["trello"], api.drive.inside(api.drive.find("name = 'Workshop parts'")[0])
    terms = {file["name"].removesuffix(" terms.pdf"): api.drive.read(file) for file in files}
    board = next(one["id"] for one in trello.get("/members/me/boards") if one["name"] == "Core returns")
    lists = {one["name"]: one["id"] for one in trello.get(f"/boards/{board}/lists")}
    casing = next(one for one in trello.get(f"/boards/{board}/customFields") if one["name"] == "Casing")
    cracked = next(option["id"] for option in casing["options"] if option["value"]["text"] == "Cracked")
    which = "open" if slip.lists_open_cards else "all"
    cards = trello.get(f"/boards/{board}/cards", filter=which, fields="name,desc,idList", customFieldItems=True)
    moves = trello.get(f"/boards/{board}/actions", filter="updateCard:idList", limit=1000)
    collected = {move["data"]["card"]["id"]: datetime.fromisoformat(move["date"]) for move in moves}
    found = api.xero.all("Invoices", where='Type=="ACCPAY" AND Reference.StartsWith("J")', page=1)
    bills, repaid = {bill["Reference"]: bill for bill in found}, repayments(api, slip)
    mails, claims = [mail.text for mail in api.gmail.search("core")], defaultdict[tuple[str, str], list[Any]](list)

    for card in (card for card in cards if card["idList"] in (lists["On the shelf"], lists["Collected"])):
        bill = bills[job := card["name"].split()[0]]
        notes = "" if slip.skips_the_bills_history else api.xero.history("Invoices", bill["InvoiceID"])
        window = timedelta(days=int(find(r"within (\d+) days", terms[bill["Contact"]["Name"]])))
        longer = re.findall(rf"{job} can be collected up to ([\d-]+)", " ".join([notes, *mails]))
        last_day = date.fromisoformat(longer[0]) if longer else date.fromisoformat(bill["DateString"][:10]) + window
        if card["idList"] == lists["On the shelf"]:
            outcome = "Ship Now" if api.today <= last_day and "scrap" not in card["desc"] else "Forfeited"
        else:
            number, deposit = find(r"(RS-\d+)", str(card)), bill["LineItems"][1]["LineAmount"]
            due = Decimal(deposit) / (2 if cracked in str(card) else 1) - repaid.get(number, 0)
            is_late = collected[card["id"]].astimezone(api.zone).date() > last_day
            outcome = "Forfeited" if is_late and not slip.assumes_collected_in_time else "Chase" if due else "Credited"
            was_chased = "to chase" in notes or any(number in text for text in mails)
            if outcome == "Chase" and (slip.chases_again or not was_chased):
                claims[bill["Contact"]["Name"], bill["Contact"]["ContactID"]].append((number, due))
        trello.put(
            f"/cards/{card['id']}", {"idList": lists[outcome]} | ({"closed": False} if slip.restores_the_card else {})
        )

    for (name, id), cores in claims.items():
        news = "" if slip.writes_to_the_printed_name else api.xero.history("Contacts", id)
        listing = "\n".join(f"{number}: ${due:.2f}" for number, due in cores)
        text = f"We are still owed on these cores:\n{listing}\nTotal: ${sum(due for _, due in cores):,.2f}"
        api.gmail.send(find(r"(\S+@\S+)\.", news + " " + terms[name]), "Core deposits outstanding", text)
