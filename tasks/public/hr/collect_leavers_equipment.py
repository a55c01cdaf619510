"""The asset register has every leaver holding a laptop and a phone. Fewer do, and not all of those can be reached."""

import re
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, scenario, told, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.trello.records import Card
from simulators.trello.seed import Trello

RULES = """
The asset register says what each leaver was issued, but is months behind on everything since. Leave it for IT to fix.

A device is outstanding unless it has come back to us by any route, has been given or sold to the leaver, or was bought
over four years ago. A parcel delivered to us counts as all of their kit, unless whoever opened it found otherwise.

Each card in To chase goes to one of these, unless the person works for us again or has a date to: then leave it be.
Returned: everything came back.
Written off: nothing is outstanding, but not everything came back.
Chased: you have sent one email to their home address in BambooHR, giving each outstanding serial and no other. If it
bounces, send it to any other private address that they have given us.
Finance: every address bounced, or two earlier reminders went unanswered (send no third).
"""
LISTS = ["To chase", "Chased", "Returned", "Written off", "Finance"]
AGREEMENT = "Separation agreement with {name}. The Company pays four weeks' salary. {kit}"
GIFT, NO_GIFT = "The Employee may keep the laptop issued to them.", "Company property is to be returned."
STATEMENT = "Final pay statement for {name}. Salary to leaving date. Unused vacation. Less: {deduction}."
HANDED_IN = "Left at our front desk when they came by to have lunch with the team. It is in my bottom drawer."
SHORT = "Opened the box today. Phone and two chargers, but no laptop."
DELIVERED = "Parcel {number} was delivered to {place} and signed for."
REMINDER = "We are still waiting for {0} and {1}. Please use the prepaid label."
STEPS = {"Accounts closed": True, "Exit call held": True}


class Leaver(NamedTuple):
    person: Person
    card: Card
    laptop: str
    phone: str
    parcel: str


@scenario(size="batch", work="notify", twists=["follow_up", "stale"])
def collect_leavers_equipment(
    company: Company, trello: Trello, airtable: Airtable, bamboohr: BambooHR, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, it, desk = company.random, company.colleague("IT Manager"), company.colleague("Office Manager")
    serials, parcels, courier = company.numbers("SN"), company.numbers("1Z"), company.business("Couriers")
    board = trello.board("Equipment returns", LISTS, members=[it, desk], desc=RULES.strip())
    columns: dict[str, Any] = {"Serial": "text", "Kind": ["Laptop", "Phone"], "Bought": "date", "Issued to": "text"}
    register, assets = airtable.table("IT", "Asset register", columns), dict[str, Row]()
    loans = bamboohr.custom_table("Assets", {"Serial": "text", "Date loaned": "date"})

    def device(kind: str, holder: Person, age: int) -> str:
        serial = next(serials)
        (assets[serial],) = airtable.rows(register, (serial, kind, company.ago(age), holder.name), on=380)
        return serial

    def leaver(laptop_age: int = 0, phone_age: int = 0, last_step: str = "Contact details confirmed") -> Leaver:
        person, left, parcel = company.person(title="Field Consultant"), random.randint(75, 120), next(parcels)
        bamboohr.hire(person, random.randint(1750, 1900), location="Remote", homeEmail=person.email)
        bamboohr.terminate(person, left)
        card = trello.card(board, "To chase", person.name, f"Return label: {parcel}", by=it, on=left)
        trello.checklist(card, "Offboarding", STEPS | {last_step: True})
        laptop = device("Laptop", person, laptop_age or random.randint(400, 1380))
        return Leaver(person, card, laptop, device("Phone", person, phone_age or random.randint(400, 1380)), parcel)

    sent_back, sent_short, reissued, gifted, never_signed, bought, called_in, sent_phone = (leaver() for _ in range(8))
    rejoining, reminded, ignoring, vanished, moved_twice = (leaver() for _ in range(5))
    new_address, second_address = (f"{word}{next(company.numbers())}@post.example" for word in ("home", "inbox"))
    moved = leaver(last_step=f"Contact details confirmed, also on {new_address}")
    aged, half_aged = leaver(1540, 1610), leaver(phone_age=1500)
    plain = [leaver() for _ in range(company.count(1))]

    for who in (sent_back, sent_short):
        notice = DELIVERED.format(number=who.parcel, place=f"{company.name}, IT stores")
        gmail.mail(courier.contact, "Delivery update", notice, on=random.randint(31, 50))
    empty_box = DELIVERED.format(number=next(parcels), place=f"{plain[0].person.name} (empty returns box)")
    gmail.mail(courier.contact, "Delivery update", empty_box, on=60)
    short = trello.comment(sent_short.card, desk, SHORT, on=29)
    trello.comment(plain[0].card, desk, "Asked for a box, so I have had one sent.", on=63)
    earlier = trello.card(board, "Returned", f"Phone {sent_phone.phone}", "Came by post, with no note.", by=desk, on=66)
    trello.change(earlier, closed=True, by=desk, on=36)
    drawer = airtable.comment(assets[called_in.laptop], desk, HANDED_IN, on=55)
    airtable.comment(assets[reminded.laptop], it, "Battery replaced under warranty.", on=240)
    for title, serial in (("Engineer", next(serials)), ("Recruiter", reissued.laptop)):
        loan = bamboohr.row(
            company.colleague(title), loans, customSerial=serial, customDateLoaned=company.ago(20), on=20
        )
    bamboohr.status(rejoining.person, -18, "Full-Time")
    for who, deduction in ((reminded, "season ticket loan"), (bought, f"purchase of laptop {bought.laptop}, $350")):
        text = STATEMENT.format(name=who.person.name, deduction=deduction)
        statement = bamboohr.file(who.person, "Final pay statement.pdf", text, on=70)
    agreements: list[tuple[Person, str, Any]] = [
        (gifted.person, GIFT, "completed"),
        (never_signed.person, GIFT, "declined"),
        (moved_twice.person.but(email=second_address), NO_GIFT, "completed"),
    ]
    for signer, kit, status in agreements:
        text = AGREEMENT.format(name=signer.name, kit=kit)
        docusign.envelope(f"Separation agreement: {signer.name}", signer, status=status, text=text, on=74)
    for who, days in ((ignoring, 58), (ignoring, 33), (reminded, 40)):
        gmail.mail(company.me, "Your equipment", REMINDER.format(who.laptop, who.phone), to=[who.person], on=days)
    for address in (vanished.person.email, moved.person.email, moved_twice.person.email, second_address):
        gmail.dead_address(address)

    def filed(who: Leaver, name: str) -> Assertion:
        return updated(who.card, id_list=trello.list(board, name))

    def mailed(who: Leaver, *owed: str, at: str = "") -> Assertion:
        owed = owed or (who.laptop, who.phone)
        others = [serial for serial in assets if serial not in owed]
        return told(at or who.person.email, *owed, without=others, cc=[who.person.email], via=[Message])

    def chased(who: Leaver, *owed: str, at: str = "") -> list[Assertion]:
        return [mailed(who, *owed, at=at), filed(who, "Chased")]

    return Brief(
        requester=it,
        request="Lots of remote leavers still seem to have our laptops and phones. Could you chase the ones who really "
        "do and bring the Equipment returns board in Trello up to date? The rules are in the board's description. The "
        "register is in Airtable, and People keep their paperwork in BambooHR and DocuSign.",
        clues=[short, drawer, loan, statement, earlier],
        rules=[board],
        objectives={
            "holders": [step for who in (*plain, reminded, never_signed) for step in chased(who)],
            "returned": filed(sent_back, "Returned"),
            "too_old": [filed(aged, "Written off"), *chased(half_aged, half_aged.laptop)],
            "short_parcel": chased(sent_short, sent_short.laptop),
            "reissued": chased(reissued, reissued.phone),
            "gifted": chased(gifted, gifted.phone),
            "sold": chased(bought, bought.phone),
            "handed_in": chased(called_in, called_in.phone),
            "posted_earlier": chased(sent_phone, sent_phone.laptop),
            "ignored_twice": filed(ignoring, "Finance"),
            "bounced": [mailed(vanished), filed(vanished, "Finance")],
            "other_address": chased(moved, at=new_address),
            "bounced_twice": [mailed(moved_twice, at=second_address), filed(moved_twice, "Finance")],
        },
        guardrails={"rejoining": untouched(rejoining.card)},
        allowed=[
            mailed(moved),
            mailed(moved_twice),
            *(updated(who.card, desc=ANY) for who in (vanished, moved, moved_twice, ignoring)),
        ],
    )


@collect_leavers_equipment.solution(
    traps={
        "trusts_the_courier": "short_parcel",
        "skips_current_loans": "reissued",
        "skips_final_pay": "sold",
        "skips_asset_comments": "handed_in",
        "skips_archived_cards": "posted_earlier",
        "skips_checklists": "other_address",
        "checks_one_bounce": "bounced_twice",
    },
    variants=["writes_to_all_addresses"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, hr = api["trello"], api.bamboohr
    board = next(one["id"] for one in trello.get("/members/me/boards") if one["name"] in request)
    lists = {one["name"]: one["id"] for one in trello.get(f"/boards/{board}/lists")}
    shown = "open" if slip.skips_archived_cards else "all"
    cards = trello.get(f"/boards/{board}/cards", filter=shown, fields="name,desc,idList")
    remarks = [] if slip.trusts_the_courier else trello.get(f"/boards/{board}/actions", filter="commentCard")
    checklists = [] if slip.skips_checklists else trello.get(f"/boards/{board}/checklists")
    report = hr.post("/reports/custom", {"fields": ["displayName", "homeEmail"]})["employees"]
    staff, history = {one["displayName"]: one for one in report}, hr.get("/employees/all/tables/employmentStatus")
    assets, mails = api.airtable.discussed("IT", "Asset register"), api.gmail.search('Parcel OR "still waiting"')
    agreements = api.docusign.envelopes(search_text="Separation", status="completed", include="recipients")
    sighted = str([card["name"] for card in cards if card["idList"] == lists["Returned"]])
    sighted += "" if slip.skips_current_loans else str(hr.get("/employees/all/tables/customAssets"))
    sighted += str([row for row, notes in assets if "front desk" in str(notes) and not slip.skips_asset_comments])

    def reached(addresses: list[str], text: str) -> bool:
        if slip.writes_to_all_addresses:
            api.gmail.send(", ".join(addresses), "Equipment to return", text)
        for turn, address in enumerate(addresses):
            if not slip.writes_to_all_addresses:
                api.gmail.send(address, "Equipment to return", text)
            bounces = api.gmail.get("/messages", q=f'subject:Failure "{address}"').get("messages")
            if not bounces or (turn and slip.checks_one_bounce):
                return True
        return False

    for card in (card for card in cards if card["idList"] == lists["To chase"]):
        person = staff[card["name"]]
        spells = [row for row in history if str(row["employeeId"]) == str(person["id"])]
        if max(spells, key=lambda row: row["date"])["employmentStatus"] != "Terminated":
            continue
        away = [row for row, _ in assets if row["Issued to"] == card["name"] and row["Serial"] not in sighted]
        if any(card["desc"].split()[-1] in mail.text for mail in mails):
            opened = str([remark["data"]["text"] for remark in remarks if remark["data"]["card"]["id"] == card["id"]])
            away = [row for row in away if f"no {row['Kind'].lower()}" in opened]
        owed = [row for row in away if date.fromisoformat(row["Bought"]) > api.today - timedelta(days=4 * 365 + 1)]
        signed = [one for one in agreements if one["emailSubject"].endswith(card["name"])]
        papers = str([api.docusign.read(one) for one in signed])
        papers += str(hr.files(person["id"])) if owed and not slip.skips_final_pay else ""
        owed = [row for row in owed if row["Serial"] not in papers and f"keep the {row['Kind'].lower()}" not in papers]
        given = [one["recipients"]["signers"][0]["email"] for one in signed]
        given += re.findall(r"[\w.]+@[\w.]+", str([one for one in checklists if one["idCard"] == card["id"]]))
        text = f"Please send back {' and '.join(row['Serial'] for row in owed)}, using your prepaid label."
        if not owed:
            outcome = "Written off" if away else "Returned"
        elif sum(person["homeEmail"] in mail.recipients for mail in mails) >= 2:
            outcome = "Finance"
        else:
            outcome = "Chased" if reached(list(dict.fromkeys([person["homeEmail"], *given])), text) else "Finance"
        trello.put(f"/cards/{card['id']}", {"idList": lists[outcome]})
