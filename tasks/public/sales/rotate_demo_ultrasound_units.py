"""By the board, most of the loan scanners are home before next month. Few are, and every booking moves the next."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Business, Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.monday.seed import Monday
from simulators.salesforce.records import Asset
from simulators.salesforce.seed import Salesforce

RULES = """
First come, first served, by Requested. A practice that has since changed its probe queues from the day of the change.

Set Status to No deal if the practice has no open opportunity, and to No agreement unless it has signed our loan
agreement and that is completed. Otherwise book the earliest Start in the month that any scanner can manage, taking the
lowest serial on a tie: fill in Serial, Start and Return, and set Booked. Return is Start plus Nights. It may fall in
the month after. If no Start in the month will do, set No slot.

The scanner must still be ours, and have the requested probe in working order. Its calibration and the practice's
insurance must both last to the Return day. Leave three clear days between loans: back on the 4th, out on the 8th.
The courier works every day.

Loan scanners is filled in when a unit goes out, and its columns are seldom corrected afterwards. Where we have agreed
a later return with the borrower, that stands. Change nothing on that board, and leave the reps to tell the practices.
"""
STATUSES = ["Waiting", "Booked", "No deal", "No agreement", "No slot"]
PROBES = ["Microconvex", "Linear", "Convex", "Cardiac", "Rectal"]
TERMS = "We lend {} an ultrasound scanner for evaluation. The borrower insures it while it is on their premises."
TURNAROUND = timedelta(days=4)


@scenario(size="batch", work="schedule", twists=["coupled", "stale", "absence"], today=lambda day: 10 < day.day < 21)
def rotate_demo_ultrasound_units(
    company: Company, monday: Monday, salesforce: Salesforce, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, rep, serials = company.random, company.colleague("Account Executive"), company.numbers("SN")
    manager, month = company.hire("Demo Fleet Manager", "Sales"), company.today + relativedelta(months=1, day=1)
    columns: dict[str, Any] = {"Probes": "text", "With": "text", "Due back": "date", "Calibrated to": "date"}
    scanners = monday.board("Loan scanners", columns, owner=manager)
    monday.subitem_board(scanners, {"Condition": ["Good", "Scrapped"]})
    columns = {"Requested": "date", "Rep": "people", "Probe": "text", "Nights": "numbers", "Status": STATUSES}
    columns |= {"Serial": "text", "Start": "date", "Return": "date"}
    requests = monday.board("Evaluation requests", columns, owner=manager, description=RULES.strip())

    def day(low: int, high: int) -> date:
        return month + timedelta(days=random.randint(low, high))

    def agreement(practice: Business, tabs: dict[str, Any], signer: Person, status: Any = "completed") -> Record:
        subject, text = f"Loan agreement: {practice.name}", TERMS.format(practice.name)
        on = random.randint(16, 22)
        return docusign.envelope(subject, signer, manager, status=status, text=text, tabs=tabs, sender=rep, on=on)

    kit = {
        "extended_by_mail": ["Microconvex"],
        "extended_in_a_reply": ["Linear"],
        "extended_at_signing": ["Convex"],
        "bought_outright": ["Cardiac"],
        "scrapped_probe": ["Rectal", "Ophthalmic"],
        "short_calibration": ["Cardiac", "Rectal", "Linear"],
        "spare": ["Cardiac", "Rectal", "Microconvex", "Convex"],
    }
    units, clues, both_back = [], list[Record](), day(8, 10)
    fleet, last_back = dict[str, tuple[list[str], date]](), dict[str, date]()
    for case, probes in company.shuffled(kit.items()):
        serial, borrower = next(serials), company.business("Animal Hospital")
        due = both_back if len(probes) > 2 else day(-7, -5)
        back = day(1, 6) if case.startswith("extended") else due
        calibrated = day(24, 27) if case == "short_calibration" else day(90, 300)
        cells: dict[str, Any] = {"with": borrower.name, "due_back": due, "calibrated_to": calibrated}
        units.append(unit := monday.item(scanners, serial, probes=", ".join(probes), on=25, **cells))
        working = [probe for probe in probes if (case, probe) != ("scrapped_probe", "Rectal")]
        for probe in probes:
            monday.subitem(unit, f"{probe} probe", condition="Good" if probe in working else "Scrapped")
        tabs = {"Insured until": day(90, 300), "Return by": back if case == "extended_at_signing" else due}
        agreement(borrower, tabs, borrower.contact)
        account = salesforce.account(borrower, type="Prospect", owner=rep, on=120)
        delivered = monday.update(unit, rep, "Delivered, and the nurses have been shown round it.", on=15)
        if case == "extended_by_mail":
            asked = gmail.mail(borrower.contact, f"Scanner {serial}", "May we keep it for longer?", cc=[manager], on=5)
            clues.append(gmail.reply(asked, manager, f"Of course. Keep {serial} until {back}.", on=4))
        if case == "extended_in_a_reply":
            clues.append(monday.update(delivered, manager, f"I told them: keep {serial} until {back}.", on=6))
        if case == "bought_outright":
            sale: dict[str, Any] = {"serial_number": serial, "status": "Purchased", "purchase_date": company.ago(3)}
            clues.append(salesforce.record(Asset, name="Ultrasound scanner", account=account, on=3, **sale))
        else:
            fleet[serial], last_back[serial] = (working, calibrated), back

    def lend(probe: str, nights: int, insured: date) -> dict[str, Any]:
        """Tries every scanner on each day of the month in turn."""
        days = [month.replace(day=n + 1) for n in range((month + relativedelta(day=31)).day)]
        for start, serial in product(days, sorted(fleet)):
            (working, calibrated), back = fleet[serial], start + timedelta(days=nights)
            clear_days = (start - last_back[serial]).days - 1
            if clear_days >= 3 and probe in working and calibrated >= back and insured >= back:
                last_back[serial] = back
                return {"status": "Booked", "serial": serial, "start": start, "return": back}
        return {"status": "No slot"}

    # The first to ask for each probe is the one whose booking shows whether its scanner was misread.
    queue = company.shuffled(zip(kit, PROBES, strict=False))
    queue += [("ahead_of_the_changer", "Ophthalmic"), ("changed_probe", "Ophthalmic"), ("uninsured", "Ophthalmic")]
    others = ["unsigned", "never_sent", "signed_by_our_rep", "lost_deal", *["later_bookings"] * company.count(5)]
    queue += [(case, random.choice(PROBES)) for case in company.shuffled(others)]
    refusals = dict.fromkeys(others[:3], "No agreement") | {"lost_deal": "No deal"}
    objectives = defaultdict[str, list[Assertion]](list)
    for place, (case, probe) in enumerate(queue):
        practice, age = company.business("Veterinary"), 70 - 2 * place
        nights = 7 if probe == "Ophthalmic" else random.choice([7, 10, 14])
        asked_on, first_choice = (age + 3, "Linear") if case == "changed_probe" else (age, probe)
        cells = {"requested": company.ago(asked_on), "probe": first_choice, "nights": nights, "status": "Waiting"}
        item = monday.item(requests, practice.name, by=rep, on=asked_on, **cells)
        if case == "changed_probe":
            monday.change(item, on=age, by=rep, probe=probe)
        monday.change(item, on=14, by=manager, rep=rep)
        account = salesforce.account(practice, type="Prospect", owner=rep, on=100)
        stage = "Closed Lost" if case == "lost_deal" else "Needs Analysis"
        salesforce.opportunity(
            account, f"{practice.name} - Scanner", company.amount(14_000, 30_000), stage=stage, on=80
        )
        insured = day(1, 4) if case == "uninsured" else day(90, 300)
        if case != "never_sent":
            signer = rep if case == "signed_by_our_rep" else practice.contact
            agreement(practice, {"Insured until": insured}, signer, "sent" if case == "unsigned" else "completed")
        outcome = {"status": refusals[case]} if case in refusals else lend(probe, nights, insured)
        objectives[case].append(updated(item, values=outcome))

    return Brief(
        requester=manager,
        request=f"The vets are queuing for our loan scanners again. Could you work through Evaluation requests on "
        f"monday and share out {month:%B}? My rules are in the board's description.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"scanner_board": [untouched(unit) for unit in units]},
    )


@dataclass
class Scanner:
    serial: str
    probes: list[str]
    free: date
    calibrated: date


def book(fleet: list[Scanner], probe: str, nights: int, insured: date, month: date) -> dict[str, Any]:
    """Takes the best slot out of the fleet's diary."""
    for scanner in sorted(fleet, key=lambda scanner: (max(scanner.free, month), scanner.serial)):
        start = max(scanner.free, month)
        back = start + timedelta(days=nights)
        if probe in scanner.probes and start.month == month.month and back <= min(scanner.calibrated, insured):
            scanner.free = back + TURNAROUND
            return {"status": "Booked", "serial": scanner.serial, "start": start, "return": back}
    return {"status": "No slot"}


@rotate_demo_ultrasound_units.solution(
    traps={
        "skips_replies": "extended_in_a_reply",
        "skips_current_agreements": "extended_at_signing",
        "skips_assets": "bought_outright",
        "skips_subitems": "scrapped_probe",
        "skips_the_activity_log": "changed_probe",
        "skips_insurance": "uninsured",
        "takes_any_signature": "signed_by_our_rep",
    },
    variants=["explains_refusals"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def monday(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    def items(board: str, parts: str = "") -> list[Any]:
        page = f"items_page(limit: 100) {{ items {{ id name column_values {{ id text }} {parts} }} }}"
        found = monday(f"{{ boards(ids: [{boards[board]}]) {{ {page} }} }}")["boards"][0]["items_page"]["items"]
        return [item | {cell["id"]: cell["text"] for cell in item["column_values"]} for item in found]

    def signed(practice: str) -> dict[str, date]:
        """The dates on its completed agreement, if it has one."""
        envelope = completed.get(f"Loan agreement: {practice}")
        if not envelope:
            return {}
        form = api.docusign.get(f"/envelopes/{envelope['envelopeId']}/form_data")
        is_ours = form["recipientFormData"][0]["email"].endswith(api.me.partition("@")[2])
        dates = {cell["name"]: date.fromisoformat(cell["value"]) for cell in form["formData"]}
        return {} if is_ours and not slip.takes_any_signature else dates

    boards = {board["name"]: board["id"] for board in monday("{ boards { id name description } }")["boards"]}
    completed = {one["emailSubject"]: one for one in api.docusign.envelopes(status="completed", search_text="Loan")}
    sold = [] if slip.skips_assets else api.salesforce.select("Id, SerialNumber FROM Asset")
    mails, fleet = " ".join(mail.text for mail in api.gmail.search("subject:Scanner")), []
    for unit in items("Loan scanners", "updates { replies { id text_body } } subitems { name column_values { text } }"):
        said = mails + ("" if slip.skips_replies else str(unit["updates"]))
        agreed = [unit["due_back"], *re.findall(rf"{unit['name']} until ([\d-]+)", said)]
        agreed += [] if slip.skips_current_agreements else [str(signed(unit["with"])["Return by"])]
        working = [part for part in unit["subitems"] if "Scrapped" not in str(part) or slip.skips_subitems]
        probes, free = [part["name"].split()[0] for part in working], date.fromisoformat(max(agreed)) + TURNAROUND
        if unit["name"] not in str(sold):
            fleet.append(Scanner(unit["name"], probes, free, date.fromisoformat(unit["calibrated_to"])))

    board, changed = boards["Evaluation requests"], {}
    logs = f'{{ boards(ids: [{board}]) {{ activity_logs(column_ids: ["probe"], limit: 100) {{ data created_at }} }} }}'
    for entry in [] if slip.skips_the_activity_log else reversed(monday(logs)["boards"][0]["activity_logs"]):
        seconds = int(entry["created_at"]) // 10_000_000
        changed[find(r'"pulse_id": ?(\d+)', entry["data"])] = str(date(1970, 1, 1) + timedelta(seconds=seconds))
    deals = api.salesforce.select("Account.Name FROM Opportunity WHERE IsClosed = false")
    for item in sorted(items("Evaluation requests"), key=lambda item: changed.get(item["id"], item["requested"])):
        outcome: dict[str, Any]
        if item["name"] not in [deal["Account"]["Name"] for deal in deals]:
            outcome = {"status": "No deal"}
        elif dates := signed(item["name"]):
            insured, month = dates["Insured until"], api.today + relativedelta(months=1, day=1)
            outcome = book(
                fleet, item["probe"], int(item["nights"]), date.max if slip.skips_insurance else insured, month
            )
        else:
            outcome = {"status": "No agreement"}
        where, values = f"board_id: {board}, item_id: {item['id']}", json.dumps(json.dumps(outcome, default=str))
        monday(f"mutation {{ change_multiple_column_values({where}, column_values: {values}) {{ id }} }}")
        if slip.explains_refusals and outcome["status"] != "Booked":
            monday(f'mutation {{ create_update(item_id: {item["id"]}, body: "Not placed this month.") {{ id }} }}')
