"""Every visit on January's snow bill fell on a wintry day. Each branch's and storm's history leaves fewer owed."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    one_of,
    scenario,
    updated,
)
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.trello.seed import Trello
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio
from simulators.xero.records import Allocation, CreditNote
from simulators.xero.seed import Xero

CONTRACT = """
Snow clearance agreement with {name}

1. A storm is a run of consecutive days with snowfall at the branch's weather station. Its depth is their total, as
the station finally reports it.
2. Ploughing is paid once per branch per storm, for the first visit: ${prices[0]} from 2 inches, ${prices[1]} from 6
and ${prices[2]} from 10. A further visit is paid, at ${prices[0]}, only if that branch's manager had called the crew
back by text or voicemail to the Bank's number, between the first visit and the further one.
3. Salting is ${salt} a visit, on days when the station's low is at or below freezing.
4. No visit is paid unless the crew texted the Bank's number on finishing it.
5. No visit is paid at a branch that on that day was closed or was on the flat fee. The Bank may put a branch on or off
the flat fee at any time, with effect from the day it does so on its Branches board.
6. A charge that the Contractor has agreed to drop is not payable.
"""
METHOD = """One card for each visit billed, archived when its month is settled. To check a bill, put in Allowed what we
owe for each visit (0 if nothing) and add one label: Pay (in full), Reduce or Refuse (nothing owed). Leave the cards
where they are. Then enter one approved supplier credit note in Xero for all we do not owe, to the bill's account."""
REVISED = "The station has revised its snowfall for {station} on {day} to {depth} cm. Drift had got into the gauge."
DROPPED = "Spoke to their owner about the bollard they flattened. He agrees to drop visit {} from this bill."
CALLBACK = "The lot at {} has filled in again. Please send the plough back."
BRANCHES = ["Maple Street", "Harbor Road", "Union Square", "Northgate", "Elm Park", "Station Lane", "Kingsway"]
STATIONS = ["Airport", "Reservoir"]
CENTIMETRES = [(7, 14), (17, 24), (27, 34)]
DAY = timedelta(days=1)


@scenario(
    size="batch", work="reconcile", twists=["units", "evidence"], today=lambda day: day.month == 2 and day.day > 7
)
def verify_snow_contractor_visits(
    company: Company, trello: Trello, twilio: Twilio, xero: Xero, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, head, numbers = company.random, company.hire("Head of Premises"), company.numbers("V")
    contractor, january = company.business("Snow Services"), date(company.today.year, 1, 1)
    prices, salt = [random.randrange(low, low + 90, 5) for low in (180, 310, 470)], random.randrange(70, 120, 5)
    folder = drive.folder("Winter maintenance", owner=head, on=200)
    terms = CONTRACT.format(name=contractor.name, prices=prices, salt=salt)
    contract = drive.file("Snow clearance agreement.pdf", terms, folder=folder, on=120)
    storms = [january + DAY * offset for offset in (0, random.randint(8, 11), random.randint(22, 26))]
    thaw, frost, mid_month = (january + DAY * offset for offset in (4, 19, 15))
    band = {(station, end): random.randrange(2) for station in STATIONS for end in storms}
    band["Reservoir", storms[2]] = 0
    snow = defaultdict[tuple[str, date], int](int)
    for (station, end), index in band.items():
        snow[station, end - DAY] = random.randint(3, 5)
        snow[station, end] = random.randint(*CENTIMETRES[index]) - snow[station, end - DAY]
    final = snow["Reservoir", storms[2]]
    snow["Reservoir", storms[2]] += 10
    readings: list[list[Any]] = [
        [day, station, snow[station, day], 2 if (station, day) == ("Airport", thaw) else -random.randint(1, 12)]
        for day in (january + DAY * offset for offset in range(-4, 31))
        for station in STATIONS
    ]
    weather = sheets.spreadsheet("Weather log", 110, folder)
    sheets.tab(weather, "Daily", ["Date", "Station", "Snowfall (cm)", "Low (C)"], readings)
    revised = drive.comment(weather, head, REVISED.format(station="Reservoir", day=storms[2], depth=final), on=5)

    names = company.shuffled(BRANCHES)
    by_text, by_voice, by_teller, switched, closed, early, flat = names
    stations = {name: STATIONS[index % 2] for index, name in enumerate(names)}
    managers = {name: company.hire("Branch Manager") for name in names}
    board = trello.board("Branches", ["Per visit", "Flat fee"], members=[head])
    for name in BRANCHES:
        about = f"Weather station: {stations[name]}. Manager: {managers[name].name}, {managers[name].phone}."
        plan = "Flat fee" if name in (flat, switched) else "Per visit"
        card = trello.card(board, plan, name, about, by=head, on=150)
        if name == switched:
            trello.change(card, list="Per visit", by=head, on=mid_month)
        trello.change(card, desc=about + f" Closed for good on {mid_month}." * (name == closed), by=head, on=6)
    trello.card(board, "Per visit", "Foundry Row", "Opens in April. Nothing to clear until then.", by=head, on=2)
    board = trello.board("Snow visits", ["Billed"], members=[head], desc=METHOD)
    field = trello.custom_field(board, "Allowed", "number")
    labels = {name: trello.label(board, name) for name in ("Pay", "Reduce", "Refuse")}
    crew, visits = company.person(contractor), list[tuple[str, str, str, int, int]]()

    def at(day: date, hour: int) -> datetime:
        return datetime.combine(day, time(hour, random.randrange(60)), company.zone)

    def visit(case: str, name: str, when: datetime, billed: int, owed: int, work: str = "Ploughed") -> str:
        if case != "never_reported":
            twilio.reply(crew, f"{work} {name}. Done.", on=when)
        visits.append((case, number := next(numbers), f"{work} {name} on {when:%Y-%m-%d at %H:%M}", billed, owed))
        return number

    exceptions = {(switched, 0): "on_the_flat_fee_then", (switched, 1): "on_the_flat_fee_then", (closed, 2): "closed"}
    exceptions |= {(early, 0): "ploughed_in_december", (by_teller, 2): "never_reported", (flat, 1): "flat_fee"}
    for name, storm in ((name, storm) for name in names for storm in range(3) if name != flat or storm == 1):
        due, when = prices[band[stations[name], storms[storm]]], at(storms[storm], 6)
        if (name, storm) in exceptions:
            visit(exceptions[name, storm], name, when, due, 0)
        elif (stations[name], storm) == ("Reservoir", 2):
            visit("reading_revised", name, when, prices[1], due)
        elif (name, storm) in ((by_text, 0), (closed, 1)):
            visit("band_inflated", name, when, prices[prices.index(due) + 1], due)
        else:
            visit("as_billed", name, when, due, due)
    eve = at(january - DAY, 15)
    twilio.reply(crew, f"Ploughed {early}. Done.", on=eve)
    billed = f"Ploughed {early} on {eve:%Y-%m-%d at %H:%M}. Billed ${prices[band[stations[early], january]]}."
    trello.change(trello.card(board, "Billed", next(numbers), billed, on=january + 3 * DAY), closed=True, on=frost)
    twilio.reply(managers[by_text], CALLBACK.format(by_text), on=at(storms[1], 11))
    twilio.call(managers[by_voice], transcript=CALLBACK.format(by_voice), on=at(storms[1], 12))
    twilio.reply(company.hire("Teller"), CALLBACK.format(by_teller), on=at(storms[1], 11))
    twilio.reply(managers[early], CALLBACK.format(early), on=at(storms[1], 17))
    for name in (by_text, by_voice, by_teller, early):
        called = name in (by_text, by_voice)
        visit("called_back" if called else "not_called_back", name, at(storms[1], 14), prices[0], prices[0] * called)
    visit("salted_in_a_thaw", by_text, at(thaw, 7), salt, 0, "Salted")
    visit("as_billed", by_voice, at(thaw, 7), salt, salt, "Salted")
    dropped = visit("charge_dropped", early, at(frost, 7), salt, 0, "Salted")
    for offset in range(company.count(2)):
        visit("as_billed", by_teller, at(frost - DAY * offset, 7), salt, salt, "Salted")

    objectives = defaultdict[str, list[Assertion]](list)
    for case, number, words, charge, owed in company.shuffled(visits):
        card = trello.card(board, "Billed", number, f"{words}. Billed ${charge}.", by=head, on=4)
        label = labels["Pay" if owed == charge else "Reduce" if owed else "Refuse"]
        objectives[case].append(updated(card, custom_fields={field.id: owed}, id_labels=[label]))
    account, total = xero.account("Snow Clearance", "EXPENSE"), sum(charge for *_, charge, _ in visits)
    bill = xero.bill(contractor, xero.line(account, total, "Visits in January, as listed"), on=5)
    waiver = xero.note(bill, DROPPED.format(dropped), by=head, on=3)
    excess = total - sum(owed for *_, owed in visits)
    net = {account: -excess, xero.account("Accounts Payable"): excess}
    approved = one_of("AUTHORISED", "PAID")
    return Brief(
        requester=head,
        request=f"{contractor.name} have billed January's visits to our branches. Check each on the Snow visits board "
        "in Trello (its description says how) and enter a credit for whatever we should not pay. The contract and the "
        "weather log are in the Winter maintenance folder.",
        clues=[contract, revised, waiver],
        objectives={
            **objectives,
            "credit": created(CreditNote, contact_id=bill.contact_id, type="ACCPAYCREDIT", status=approved, net=net),
        },
        allowed=[created(Allocation, invoice_id=bill)],
    )


@verify_snow_contractor_visits.solution(
    traps={
        "takes_the_plan_as_it_is_now": "on_the_flat_fee_then",
        "starts_at_new_year": "ploughed_in_december",
        "takes_the_first_reading": "reading_revised",
        "skips_voicemail": "called_back",
        "skips_bill_history": "charge_dropped",
    },
    variants=["allocates_the_credit"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, twilio, root = api["trello"], api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    contract, weather = api.drive.read(api.drive.named("Snow clearance")), api.drive.named("Weather log")
    *prices, _, salt = map(int, re.findall(r"\$(\d+)", contract))
    log = {(row["Station"], date.fromisoformat(row["Date"])): row for row in api.sheets.rows(weather, "Daily")}
    for comment in [] if slip.takes_the_first_reading else api.drive.comments(weather):
        for station, on, depth in re.findall(r"for (\w+) on (\S+) to (\d+) cm", comment["content"]):
            log[station, date.fromisoformat(on)]["Snowfall (cm)"] = depth
    texts = twilio.every(f"{root}/Messages.json", "messages")
    heard = [(parsedate_to_datetime(text["date_sent"]), text["from"], text["body"]) for text in texts]
    for said in [] if slip.skips_voicemail else twilio.every(f"{root}/Transcriptions.json", "transcriptions"):
        recording = twilio.get(f"{root}/Recordings/{said['recording_sid']}.json")
        call = twilio.get(f"{root}/Calls/{recording['call_sid']}.json")
        heard.append((parsedate_to_datetime(call["start_time"]), call["from"], said["transcription_text"]))
    bills = api.xero.all("Invoices", page=1, where='Type=="ACCPAY"')
    (bill,) = (bill for bill in bills if request.count(bill["Contact"]["Name"]))
    notes = "" if slip.skips_bill_history else api.xero.history("Invoices", bill["InvoiceID"])
    boards = {board["name"]: f"/boards/{board['id']}" for board in trello.get("/members/me/boards")}
    branches = {card["name"]: card for card in trello.get(f"{boards['Branches']}/cards")}
    plans = {plan["id"]: plan["name"] for plan in trello.get(f"{boards['Branches']}/lists")}
    actions = [] if slip.takes_the_plan_as_it_is_now else trello.get(f"{boards['Branches']}/actions")
    ploughed = dict[tuple[str, date], datetime]()

    def owed(card: Any) -> int:
        work, name, stamp = re.findall(r"(\w+) (.+) on (.+?)\.", card["desc"])[0]
        when, branch = datetime.strptime(stamp, "%Y-%m-%d at %H:%M").replace(tzinfo=api.zone), branches[name]
        day, station, plan = when.date(), find(r"station: (\w+)", branch["desc"]), plans[branch["idList"]]
        for action in actions:
            if action["data"]["card"]["name"] == name and "listBefore" in action["data"] and action["date"] > str(day):
                plan = action["data"]["listBefore"]["name"]
        is_closed = "Closed" in branch["desc"] and find(r"good on (\S+)\.", branch["desc"]) <= str(day)
        is_reported = any(
            sent.astimezone(api.zone).date() == day and f"{work} {name}" in text for sent, _, text in heard
        )
        if is_closed or plan == "Flat fee" or not is_reported or card["name"] in notes:
            return 0
        if work == "Salted":
            return salt if int(log[station, day]["Low (C)"]) <= 0 else 0
        while int(log[station, day - DAY]["Snowfall (cm)"]):
            day -= DAY
        if (first := ploughed.setdefault((name, day), when)) < when:
            return prices[0] * any(first < sent < when and phone in branch["desc"] for sent, phone, _ in heard)
        inches = 0.0
        while fall := int(log[station, day]["Snowfall (cm)"]):
            inches += fall / 2.54
            day += DAY
        return max(price * (inches >= least) for price, least in zip(prices, (2, 6, 10), strict=True))

    board, excess = boards["Snow visits"], 0
    (field,) = trello.get(f"{board}/customFields")
    labels = {label["name"]: label["id"] for label in trello.get(f"{board}/labels")}
    cards = trello.get(f"{board}/cards", filter="open" if slip.starts_at_new_year else "all", fields="name,desc,closed")
    for card in sorted(cards, key=lambda card: find(r" on (.+)", card["desc"])):
        amount, billed = owed(card), int(dollars(card["desc"]))
        if not card["closed"]:
            label = "Pay" if amount == billed else "Reduce" if amount else "Refuse"
            trello.put(f"/cards/{card['id']}/customField/{field['id']}/item", {"value": {"number": str(amount)}})
            trello.put(f"/cards/{card['id']}", {"idLabels": labels[label]})
            excess += billed - amount
    line = {"Description": "January visits", "UnitAmount": excess, "AccountCode": bill["LineItems"][0]["AccountCode"]}
    contact = {"ContactID": bill["Contact"]["ContactID"]}
    note = {"Type": "ACCPAYCREDIT", "Contact": contact, "Status": "AUTHORISED", "LineItems": [line]}
    credit = api.xero.create("CreditNotes", note)
    if slip.allocates_the_credit:
        allocation = {"Invoice": {"InvoiceID": bill["InvoiceID"]}, "Amount": excess}
        api.xero.put(f"/CreditNotes/{credit['CreditNoteID']}/Allocations", {"Allocations": [allocation]})
