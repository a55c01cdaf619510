"""A yard check misses a dozen machines. Some are sold, some only away, and one that it found is no longer ours."""

from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.trello.seed import Trello
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

POLICY = """
Since you have not done this before, here is how we square the register with the yard check.

A machine stops being ours on the day that it is stolen, knocked down at auction, traded in or invoiced to a buyer,
wherever it is standing now. Set it to Disposed, with any attachment that went too, and post one journal for the lot,
dated today. Take the cost out of Equipment, and out of Accumulated Depreciation the monthly charge for each month from
the one in which it entered service up to, but not including, the one in which it left. Whatever we got for it, after
commission and including any insurance, has been parked in Sundry Income: move it out. The rest is Gain or Loss on
Disposal.

Any other machine stays In service if a depot has confirmed seeing it, and its Depot becomes that one. The cards were
made up before the check, so a card alone proves nothing. It also stays In service, with its Depot unchanged, if our
records show that someone else has it for now, such as a hirer, repairer or auctioneer. Set the rest to Investigate,
with no journal.
"""
SOLD = "Sale of {day}. Serial {serial}{extra}: hammer ${hammer:,}, less our commission, net to you ${net:,}."
UNSOLD = "Sale of {day}. Serial {serial} did not reach its reserve. We are keeping it here for our next sale."
THEFT = "We have opened claim {claim} for serial {serial}, which the police report shows was stolen on {day}."
MODELS = ["Mini excavator", "Skid steer", "Telehandler", "Site dumper", "Scissor lift", "Roller"]
DEPOTS = ["Eastgate", "Millbrook", "Northfield"]
SUNDRY, RESULT = "Sundry Income", "Gain or Loss on Disposal"


class Machine(NamedTuple):
    row: Row
    serial: str
    depot: str
    since: date
    monthly: int


@scenario(size="batch", work="reconcile", twists=["identity", "stale"])
def retire_missing_fleet_assets(
    company: Company, airtable: Airtable, xero: Xero, trello: Trello, gmail: Gmail, calendar: GoogleCalendar
) -> Brief:
    random, controller, foreman = company.random, company.colleague("Controller"), company.hire("Yard Foreman")
    serials, fleet_numbers, auctioneer = company.numbers("SN"), company.numbers("F"), company.business("Auctions")
    policy = gmail.mail(controller, "Squaring the equipment register", POLICY, on=3)
    sundry, result = xero.account(SUNDRY, "OTHERINCOME"), xero.account(RESULT, "OTHERINCOME")
    columns: dict[str, Any] = {"Serial": "text", "Description": "text", "Depot": DEPOTS, "In service from": "date"}
    columns |= {
        "Cost": "currency",
        "Monthly depreciation": "currency",
        "Status": ["In service", "Disposed", "Investigate"],
    }
    register = airtable.table("Fixed assets", "Equipment", columns)
    board = trello.board("Yard check", DEPOTS, members=[foreman], on=12)
    trello.custom_field(board, "Serial", "text")
    objectives, numbered = defaultdict[str, list[Assertion]](list), dict[str, str]()

    def machine(what: str = "", monthly: int = 0) -> Machine:
        serial, depot, monthly = next(serials), random.choice(DEPOTS), monthly or random.randint(280, 760)
        since = company.today.replace(day=1) - relativedelta(months=random.randint(24, 70))
        cells = serial, what or random.choice(MODELS), depot, since, 96 * monthly, monthly, "In service"
        return Machine(airtable.rows(register, cells, on=since)[0], serial, depot, since, monthly)

    def card(one: Machine, depot: str = "", *, seen: bool = True, remark: str = "") -> None:
        number = numbered[one.serial] = next(fleet_numbers)
        made = trello.card(board, depot or one.depot, number, remark, custom={"Serial": one.serial}, by=foreman, on=9)
        trello.checklist(made, "Check", {"Seen in the yard": seen, "Hour meter read": seen and random.random() < 0.6})

    def dispose(case: str, days: int, proceeds: int, *lot: Machine) -> None:
        left, cost = company.ago(days), sum(96 * one.monthly for one in lot)
        worn = sum(one.monthly * (12 * (left.year - one.since.year) + left.month - one.since.month) for one in lot)
        net = {xero.account("Equipment"): -cost, xero.account("Accumulated Depreciation"): worn, sundry: proceeds}
        journal = created(
            ManualJournal, net=net | {result: cost - worn - proceeds}, date=company.today, status="POSTED"
        )
        objectives[case] += [journal, *(updated(one.row, fields={"Status": "Disposed"}) for one in lot)]

    def price() -> int:
        return random.randrange(9000, 24_000, 100)

    fleet = company.shuffled([machine() for _ in range(20 + company.count(5))])
    auctioned, with_breaker, bare, passed_in, stolen, traded, uncollected, hired, off_hired, *rest = fleet
    in_for_repair, repaired, unticked, not_found, lost, *present = rest
    breaker, bucket = (
        machine(what, 40) for what in (f"Breaker for {with_breaker.serial}", f"Bucket for {bare.serial}")
    )
    at_cost = sum(96 * one.monthly for one in (*fleet, breaker, bucket))
    xero.journal("Hire fleet brought forward", ("Equipment", at_cost), ("Share Capital", -at_cost), on=400)
    for one in company.shuffled([*present, bucket, uncollected, unticked, not_found]):
        has_moved = one in present[:6]
        depot = random.choice([depot for depot in DEPOTS if depot != one.depot]) if has_moved else ""
        card(one, depot, seen=one not in (unticked, not_found), remark="Cannot find this one." * (one == not_found))
        objectives["moved"] += [updated(one.row, fields={"Depot": depot})] * has_moved

    for lot in ([auctioned], [with_breaker, breaker], [bare]):
        days, hammer, extra = random.randint(30, 150), price(), ", complete with its breaker" * (breaker in lot)
        text = SOLD.format(
            day=company.ago(days), serial=lot[0].serial, extra=extra, hammer=hammer, net=hammer * 92 // 100
        )
        gmail.mail(
            auctioneer.contact, "Vendor statement", "Attached.", attachments={"statement.pdf": text}, on=days - 5
        )
        xero.receive(auctioneer, xero.line(sundry, hammer * 92 // 100, "Auction proceeds"), on=days - 12)
        dispose("auction", days, hammer * 92 // 100, *lot)
    text = UNSOLD.format(day=company.ago(20), serial=passed_in.serial)
    gmail.mail(auctioneer.contact, "Vendor statement", "Attached.", attachments={"statement.pdf": text}, on=16)
    insurer, claim, days, payout = (
        company.business("Mutual"),
        next(company.numbers("CL")),
        random.randint(90, 160),
        price(),
    )
    theft = gmail.mail(
        insurer.contact,
        "Your claim",
        THEFT.format(claim=claim, serial=stolen.serial, day=company.ago(days)),
        on=days - 9,
    )
    xero.receive(insurer, xero.line(sundry, payout, "Settlement"), reference=claim, on=days - 50)
    dispose("theft", days, payout, stolen)

    dealer, days, allowance = company.business("Machinery"), random.randint(40, 120), price()
    lines = (
        xero.line("Equipment", 67_200, "Telehandler"),
        xero.line(sundry, -allowance, f"Less trade-in, {traded.serial}"),
    )
    trade_in = xero.bill(dealer, *lines, status="PAID", on=days)
    since, serial = company.ago(days), next(serials)
    (row,) = airtable.rows(register, (serial, "Telehandler", DEPOTS[0], since, 67_200, 700, "In service"), on=days)
    card(Machine(row, serial, DEPOTS[0], since, 700))
    dispose("trade_in", days, allowance, traded)
    days, agreed = random.randint(14, 25), price()
    line = xero.line(sundry, agreed, f"Used machine {numbered[uncollected.serial]}, sold as seen. Buyer to collect.")
    sale = xero.invoice(company.business("Groundworks"), line, on=days)
    dispose("sold_but_in_the_yard", days, agreed, uncollected)

    hires = calendar.calendar("Hire desk", "What is out, and with whom")
    for one, days in ((hired, 60), (off_hired, 12)):
        title = f"{one.serial} on hire to {company.business('Civils').name}"
        calendar.event(hires, title, company.ago(40), days=days)
    line = xero.line(
        "Repairs and Maintenance", 4800, f"Collect {in_for_repair.serial} and rebuild its drive at your works"
    )
    repair = xero.purchase_order(dealer, line, delivery_date=company.ago(-18), reference="Collected by them", on=21)
    line = xero.line("Repairs and Maintenance", 2150, f"Collect {repaired.serial} and reseal its rams at your works")
    xero.purchase_order(
        dealer, line, delivery_date=company.ago(110), reference="Returned to us", status="BILLED", on=125
    )

    def investigate(*machines: Machine) -> list[Assertion]:
        return [updated(one.row, fields={"Status": "Investigate"}) for one in machines]

    return Brief(
        requester=controller,
        request="The depots have finished their yard check in Trello. Can you reconcile the equipment register in "
        "Airtable to it, and book out the machines that we no longer own? I emailed you the rules the other day.",
        clues=[theft, trade_in, sale, repair],
        rules=[policy],
        objectives={
            **objectives,
            "never_seen": investigate(unticked),
            "missing": investigate(not_found, lost, off_hired, repaired),
        },
        guardrails={
            "with_the_repairer": untouched(in_for_repair.row),
            "on_hire": untouched(hired.row),
            "with_the_auctioneer": untouched(passed_in.row),
            "attachment_kept": untouched(bucket.row),
        },
    )


@retire_missing_fleet_assets.solution(
    traps={
        "trusts_the_cards": "never_seen",
        "skips_the_bills": "trade_in",
        "passes_all_that_was_seen": "sold_but_in_the_yard",
        "skips_purchase_orders": "with_the_repairer",
        "skips_the_hire_desk": "on_hire",
    },
    variants=["updates_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.gmail.search("subject:Squaring")
    trello, register = api["trello"], {row["Serial"]: row for row in api.airtable.rows("Fixed assets", "Equipment")}
    board = next(f"/boards/{board['id']}" for board in trello.get("/members/me/boards") if "Yard" in board["name"])
    depots = {depot["id"]: depot["name"] for depot in trello.get(f"{board}/lists")}
    ticks = {one["idCard"]: one["checkItems"][0]["state"] for one in trello.get(f"{board}/checklists")}
    seen, serials = {}, {}
    for card in trello.get(f"{board}/cards", customFieldItems=True, fields="name,desc,idList"):
        serials[card["name"]] = card["customFieldItems"][0]["value"]["text"]
        if ticks[card["id"]] == "complete" or (slip.trusts_the_cards and not card["desc"]):
            seen[serials[card["name"]]] = depots[card["idList"]]

    # Each disposal is its day, its proceeds and the serials that went.
    disposals, away = list[tuple[str, Decimal, list[str]]](), ""
    for text in map(api.gmail.attachment, api.gmail.search('subject:"Vendor statement"')):
        serial = find(r"Serial (\w+)", text)
        fitted = [key for key, row in register.items() if serial in row["Description"] and "complete with" in text]
        if "hammer" in text:
            disposals.append((find(r"Sale of (\S+)\.", text), dollars(text, "net"), [serial, *fitted]))
        else:
            away += serial
    receipts = {one.get("Reference"): one["Total"] for one in api.xero.all("BankTransactions")}
    for text in (mail.text for mail in api.gmail.search("stolen police")):
        disposals.append(
            (find(r"stolen on (\S+)\.", text), receipts[find(r"claim (\w+)", text)], [find(r"serial (\w+)", text)])
        )
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    for document in api.xero.all("Invoices", page=1):
        for line in (line for line in document["LineItems"] if line["AccountCode"] == codes[SUNDRY]):
            name = find(r"((?:SN|F)\d+)", line["Description"])
            if not (slip.skips_the_bills if document["Type"] == "ACCPAY" else slip.passes_all_that_was_seen):
                disposals.append((document["DateString"][:10], abs(line["LineAmount"]), [serials.get(name, name)]))
    if not slip.skips_purchase_orders:
        away += str(api.xero.all("PurchaseOrders", Status="AUTHORISED"))
    if not slip.skips_the_hire_desk:
        away += str(
            [hire for hire in api.calendar.events(api.calendar.named("Hire")) if hire["end"]["date"] > str(api.today)]
        )

    changes = {serial: {"Status": "Investigate"} for serial in register if serial not in seen and serial not in away}
    changes |= {serial: {"Depot": depot} for serial, depot in seen.items() if depot != register[serial]["Depot"]}
    for day, proceeds, lot in disposals:
        cost, worn = sum(register[serial]["Cost"] for serial in lot), 0
        for serial in lot:
            age = relativedelta(date.fromisoformat(day), date.fromisoformat(register[serial]["In service from"]))
            worn += (12 * age.years + age.months) * register[serial]["Monthly depreciation"]
            changes[serial] = {"Status": "Disposed"}
        net = {"Equipment": -cost, "Accumulated Depreciation": worn, SUNDRY: proceeds, RESULT: cost - worn - proceeds}
        lines = [{"AccountCode": codes[name], "LineAmount": amount} for name, amount in net.items() if amount]
        api.xero.create(
            "ManualJournals", {"Narration": f"Disposal of {lot[0]}", "Status": "POSTED", "JournalLines": lines}
        )
    updates = {register[serial]["id"]: fields for serial, fields in changes.items()}
    for batch in [updates] if slip.updates_in_bulk else [{id: fields} for id, fields in updates.items()]:
        api.airtable.update("Fixed assets", "Equipment", batch)
