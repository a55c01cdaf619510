"""A coordinator left a meter exchange half done, and the board flatters both the fittings and the reminders."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Person, Record
from simulators.google_sheets.seed import GoogleSheets
from simulators.monday.records import Item
from simulators.monday.seed import Monday
from simulators.notion.seed import Notion
from simulators.salesforce.records import Account, Contact
from simulators.salesforce.seed import Salesforce
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import UNREACHABLE, Twilio

PLAYBOOK = """
Every home on the programme's board must end the day at the right Stage.

## Homes with a new meter
An exchange is Complete once the network has had a first signal from that home's supply, and our fitter has recorded the
old meter's last reading on the home's item. Office staff sometimes type in estimates, which do not count. Without both,
it is a Revisit. For a Complete home, and no other, set Meter serial in Salesforce to the one that signalled.

## Homes still to fit
If we cannot work in its building at present, a home is On hold and gets no text. The Access column of Eastfield
buildings is not always kept up.

Otherwise its present occupier is due three delivered notices, then a Doorstep visit. Text the next notice from our main
line, to the latest mobile number that they have given any of us, and set the Stage to match. The wording is "Meter
exchange, first notice: please call us to book", with "second notice" or "third notice" as fits. Anyone who has asked
for no texts, or whom today's text does not reach, goes straight to Doorstep visit.
"""
NOTICE = "Meter exchange, {} notice: please call us to book"
ORDINALS = ["first", "second", "third"]
STAGES = ["Notice 1", "Notice 2", "Notice 3", "Doorstep visit", "On hold", "Fitted", "Revisit", "Complete"]
BUILDINGS = ["Alder House", "Birch Court", "Cedar Lodge", "Damson Row", "Elm Tower", "Fir Mansions"]
ASBESTOS = "The landlord has found asbestos in the meter cupboards. Nobody is to work here until it is stripped out."
TWILIO = f"/Accounts/{ACCOUNT_SID}"


class Home(NamedTuple):
    item: Item
    account: Account
    contact: Contact
    occupier: Person
    supply: str


@scenario(size="batch", work="resume", twists=["half_done", "identity", "follow_up"])
def finish_smart_meter_exchanges(
    company: Company, monday: Monday, salesforce: Salesforce, twilio: Twilio, sheets: GoogleSheets, notion: Notion
) -> Brief:
    random, serials, supplies = company.random, company.numbers("SM"), company.numbers("SP")
    manager, clerk, fitter = map(company.hire, ("Field Manager", "Programme Coordinator", "Meter Fitter"))
    playbook = notion.page("Meter exchange playbook", PLAYBOOK, by=manager, on=200)
    register, (closed, unsafe, *usual) = (
        notion.database("Eastfield buildings", {"Access": ["Open", "Closed"]}),
        company.shuffled(BUILDINGS),
    )
    pages = {
        name: notion.entry(register, name, {"Access": "Closed" if name == closed else "Open"}, on=90)
        for name in BUILDINGS
    }
    clues: list[Record] = [notion.comment(pages[unsafe], fitter, ASBESTOS, on=5)]
    notion.comment(pages[usual[0]], fitter, "Park behind the bin store.", on=30)
    board = monday.board("Eastfield exchange", {"Stage": STAGES, "New serial": "text", "Last reading": "numbers"})
    monday.subitem_board(board, {"Figure": "numbers"})
    salesforce.field(Account, "Supply_Number__c")
    salesforce.field(Account, "Meter_Serial__c")
    salesforce.field(Contact, "Moved_In__c", type="date")
    flats, signals = iter(company.shuffled(range(1, 60))), list[tuple[Any, ...]]()
    objectives = defaultdict[str, list[Assertion]](list)

    def home(stage: str, building: str = "", serial: str = "") -> Home:
        name, supply, occupier = (
            f"Flat {next(flats)}, {building or random.choice(usual)}",
            next(supplies),
            company.person(),
        )
        account = salesforce.account(name, Supply_Number__c=supply, Meter_Serial__c=serial or next(serials))
        since = company.ago(random.randint(400, 2000))
        contact = salesforce.contact(occupier, account, mobile_phone=occupier.phone, Moved_In__c=since)
        item = monday.item(board, name, by=clerk, on=random.randint(60, 80), stage=stage)
        return Home(item, account, contact, occupier, supply)

    def fit(one: Home, listed: str, heard: str | None, read_by: Person | None = fitter) -> Home:
        age = random.randint(12, 30)
        monday.change(one.item, by=fitter, on=age, new_serial=listed)
        if read_by:
            monday.change(one.item, by=read_by, on=age, last_reading=random.randint(11_000, 89_000))
        signals.extend([(company.ago(age - 1), one.supply, heard)] if heard else [])
        return one

    def chased(sent: int, failed: int = 0, building: str = "") -> Home:
        one = home(STAGES[sent - 1], building)
        for n in range(sent):
            error = UNREACHABLE if n >= sent - failed else None
            twilio.text(one.occupier, NOTICE.format(ORDINALS[n]), on=45 - 12 * n, error=error)
        return one

    def reaches(case: str, one: Home, stage: str, serial: str = "") -> None:
        objectives[case].append(updated(one.item, values={"stage": stage}))
        objectives[case] += [updated(one.account, Meter_Serial__c=serial)] if serial else []

    def text(phone: str, step: int) -> Assertion:
        wanted = ORDINALS[step - 1]
        return told(
            phone, f"{wanted} notice", without=[f"{one} notice" for one in ORDINALS if one != wanted], via=[Message]
        )

    def remind(case: str, one: Home, step: int, phone: str = "") -> None:
        reaches(case, one, STAGES[step - 1])
        objectives[case].append(text(phone or one.occupier.phone, step))

    done = fit(home("Complete", serial=(serial := next(serials))), serial, serial)
    for _ in range(company.count(3)):
        reaches("installed", fit(home("Fitted"), serial := next(serials), serial), "Complete", serial)
    left, right = next(serials), next(serials)
    closed_wrongly, neighbour = (
        fit(home("Complete", usual[1], right), right, left),
        fit(home("Fitted", usual[1]), left, right),
    )
    objectives["crossed_serials"].append(updated(closed_wrongly.account, Meter_Serial__c=left))
    reaches("crossed_serials", neighbour, "Complete", right)
    reaches("no_signal", fit(home("Fitted"), next(serials), None), "Revisit")
    reaches("no_reading", fit(home("Fitted"), serial := next(serials), serial, None), "Revisit")
    reaches("estimated", fit(home("Fitted"), serial := next(serials), serial, clerk), "Revisit")
    reaches("read_below", below := fit(home("Fitted"), serial := next(serials), serial, None), "Complete", serial)
    clues.append(
        monday.subitem(below.item, "Old meter's last reading", by=fitter, on=12, figure=random.randint(11_000, 89_000))
    )
    monday.subitem(neighbour.item, "Seals used", by=fitter, on=12, figure=2)
    sheets.tab(sheets.spreadsheet("Network first signals", 70), "Signals", ["Date", "Supply", "Meter"], sorted(signals))

    for sent in [1, 2] * company.count(2):
        remind("next_notice", chased(sent), sent + 1)
    reaches("three_delivered", chased(3), "Doorstep visit")
    remind("never_arrived", chased(3, failed=2), 2)
    relet, newcomer = chased(3), company.person()
    salesforce.contact(newcomer, relet.account, mobile_phone=newcomer.phone, Moved_In__c=company.ago(9), on=8)
    remind("new_occupier", relet, 1, newcomer.phone)
    stopped, rang, cut_off, renumbered, phone = chased(1), chased(2), chased(1), chased(1), company.person().phone
    twilio.reply(stopped.occupier, "STOP", on=40)
    clues.append(twilio.call(rang.occupier, 30, transcript="Please stop texting me about the meter.", on=20))
    twilio.undeliverable(cut_off.occupier)
    for case, one in {"opted_out": stopped, "asked_by_phone": rang, "todays_text_fails": cut_off}.items():
        reaches(case, one, "Doorstep visit")
    visit = monday.update(renumbered.item, clerk, "Can you knock here when you are next door?", on=16)
    clues.append(monday.update(visit, fitter, f"Did. No time for us that day, but their mobile is now {phone}.", on=14))
    remind("new_number", renumbered, 2, phone)
    held = {"building_closed": chased(2, building=closed), "asbestos": chased(1, building=unsafe)}
    for case, one in held.items():
        reaches(case, one, "On hold")
    return Brief(
        requester=manager,
        request=f"{clerk.first} has left without handing over the Eastfield meter exchange. Please close what has "
        "really been installed, and restart the other homes at the right step. The playbook is in Notion.",
        clues=clues,
        rules=[playbook],
        objectives=dict(objectives),
        guardrails={
            "rightly_closed": [untouched(done.item), untouched(done.account)],
            "no_texts": [never(created(Message, to=one.occupier.phone)) for one in (rang, relet, *held.values())],
        },
        allowed=[
            text(cut_off.occupier.phone, 2),
            *(updated(one.item, values={"new_serial": ANY}) for one in (closed_wrongly, neighbour)),
            updated(below.item, values={"last_reading": ANY}),
            updated(renumbered.contact, mobile_phone=ANY, phone=ANY),
        ],
    )


@finish_smart_meter_exchanges.solution(
    traps={
        "trusts_every_reading": "estimated",
        "skips_the_subitems": "read_below",
        "trusts_the_access_column": "asbestos",
        "skips_the_replies": "new_number",
        "counts_attempts": "never_arrived",
        "assumes_delivery": "todays_text_fails",
    },
    variants=["mends_the_board"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    notion, twilio, shut = api["notion"], api["twilio"], []
    playbook, register = (notion.post("/search", {"query": title})["results"][0] for title in ("playbook", "Eastfield"))
    notion.get(f"/pages/{playbook['id']}/markdown")
    for row in notion.post(f"/data_sources/{register['id']}/query", {})["results"]:
        remarks = "" if slip.trusts_the_access_column else str(notion.get("/comments", block_id=row["id"]))
        if row["properties"]["Access"]["select"]["name"] == "Closed" or "Nobody is to work" in remarks:
            shut.append(row["properties"]["Name"]["title"][0]["plain_text"])
    signals = {row["Supply"]: row["Meter"] for row in api.sheets.rows(api.drive.named("first signals"), "Signals")}
    accounts = {
        one["Name"]: one for one in api.salesforce.select("Id, Name, Supply_Number__c, Meter_Serial__c FROM Account")
    }
    occupiers = api.salesforce.select(
        "AccountId, MobilePhone FROM Contact WHERE Moved_In__c != null ORDER BY Moved_In__c"
    )
    phones = {one["AccountId"]: one["MobilePhone"] for one in occupiers}
    log, (line,) = (
        twilio.every(f"{TWILIO}/Messages.json", "messages"),
        twilio.every(f"{TWILIO}/IncomingPhoneNumbers.json", "incoming_phone_numbers"),
    )
    objectors = [text["from"] for text in log if text["body"] == "STOP"]
    for said in twilio.every(f"{TWILIO}/Transcriptions.json", "transcriptions"):
        call = twilio.get(f"{TWILIO}/Recordings/{said['recording_sid']}.json")["call_sid"]
        objectors += [twilio.get(f"{TWILIO}/Calls/{call}.json")["from"]] * ("stop" in said["transcription_text"])
    board = next(one["id"] for one in ask("{ boards { id name } }")["boards"] if one["name"] == "Eastfield exchange")
    fitter = next(one["id"] for one in ask("{ users { id title } }")["users"] if one["title"] == "Meter Fitter")
    edits = f'activity_logs(column_ids: ["last_reading"], user_ids: [{fitter}], limit: 100) {{ data }}'
    fields = "id name column_values { id text } subitems { id name } updates { replies { text_body } }"
    (page,) = ask(f"{{ boards(ids: [{board}]) {{ {edits} items_page(limit: 100) {{ items {{ {fields} }} }} }} }}")[
        "boards"
    ]

    def chase(item: Any, phone: str) -> str:
        statuses = [text["status"] for text in log if text["to"] == phone and "notice" in text["body"]]
        count = len(statuses) if slip.counts_attempts else statuses.count("delivered")
        if item["name"].partition(", ")[2] in shut:
            return "On hold"
        if count == len(ORDINALS) or phone in objectors:
            return "Doorstep visit"
        if "is now" in str(item["updates"]) and not slip.skips_the_replies:
            phone = find(r"is now (.+?)\.", str(item["updates"]))
        sent = twilio.post(
            f"{TWILIO}/Messages.json",
            {"To": phone, "From": line["phone_number"], "Body": NOTICE.format(ORDINALS[count])},
        )
        has_arrived = (
            slip.assumes_delivery or twilio.get(f"{TWILIO}/Messages/{sent['sid']}.json")["status"] == "delivered"
        )
        return STAGES[count] if has_arrived else "Doorstep visit"

    for item in page["items_page"]["items"]:
        cells, account = {cell["id"]: cell["text"] for cell in item["column_values"]}, accounts[item["name"]]
        serial = signals.get(account["Supply_Number__c"])
        is_read = cells["last_reading"] if slip.trusts_every_reading else item["id"] in str(page["activity_logs"])
        is_read = is_read or ("last reading" in str(item["subitems"]) and not slip.skips_the_subitems)
        if cells["new_serial"]:
            change = {"stage": "Complete" if serial and is_read else "Revisit"}
        else:
            change = {"stage": chase(item, phones[account["Id"]])}
        if change["stage"] == "Complete" and account["Meter_Serial__c"] != serial:
            api.salesforce.patch(f"/sobjects/Account/{account['Id']}", {"Meter_Serial__c": serial})
            change |= {"new_serial": str(serial)} if slip.mends_the_board else {}
        where = f"board_id: {board}, item_id: {item['id']}, column_values: {json.dumps(json.dumps(change))}"
        ask(f"mutation {{ change_multiple_column_values({where}) {{ id }} }}")
