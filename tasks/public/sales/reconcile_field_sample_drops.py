"""A signed receipt does not make a drug sample drop sound, and each unsound one leaves a rep's stock short."""

import re
from collections import Counter
from datetime import timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Case
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio

PROCEDURE = """
Quarterly sample reconciliation

Reps log every drop, with its SD number, in the prescriber's activity in Salesforce. Open one case for each unsound
drop of the quarter, with its Drop Number and its Defect. Nobody else needs telling.

No receipt: nobody has signed for it in DocuSign.
Wrong signer: someone other than the prescriber signed.
Licence: on the day, the prescriber had no licence in force in the state of the practice where the drop was made. The
licence sheet is only refreshed once a year.
Disowned: the prescriber has told us, by whatever means, that they did not get it.

Then fill in each rep's Variance in the Samples base: the closing count less the expected stock, so that a shortage is
negative. Expected stock is the opening count and shipments, plus transfers in, less transfers out, less the units
signed for on sound drops. A transfer counts, for both reps, only if the receiver has confirmed it in writing; not all
of them tick the box. Set Sampling to Suspended for any rep who is out by more than {tolerance} units either way.
"""
RECEIPT = "Sample receipt {0}. I have received the units of Cardivex 10 mg entered below."
SPOT_CHECK = "Sample check: did you receive Cardivex from our representative on {0}? Please reply YES or NO."
VOICEMAIL = "Doctor {0} here, about your sample check. {1}"
DENIAL = "I was abroad all that week. I never had those samples, and did not sign for them."
BULLETIN = "Board actions\n\nLicence {0}: suspended for a year from {2}.\nLicence {1}: fined, and free to practise."
DEFECTS = {
    "unsigned": "No receipt",
    "left_at_a_lunch": "No receipt",
    "receptionist": "Wrong signer",
    "expired": "Licence",
    "across_the_state_line": "Licence",
    "suspended": "Licence",
    "disowned_by_mail": "Disowned",
    "disowned_by_text": "Disowned",
    "disowned_by_voicemail": "Disowned",
}
SOUND = ["signed_for_fewer", "expired_since", "fined", "confirmed_by_text", "confirmed_by_voicemail"]


@scenario(size="batch", work="reconcile", twists=["absence", "evidence", "coupled"])
def reconcile_field_sample_drops(
    company: Company,
    salesforce: Salesforce,
    docusign: DocuSign,
    airtable: Airtable,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    gmail: Gmail,
    twilio: Twilio,
    slack: Slack,
) -> Brief:
    random, numbers, tolerance = company.random, company.numbers("SD-"), company.random.randint(12, 18)
    first_day = company.today - relativedelta(months=3 + (company.today.month - 1) % 3, day=1)
    officer, reps = company.hire("Compliance Officer", "Legal"), [company.hire("Field Rep", "Sales") for _ in range(5)]
    procedure = drive.doc("Quarterly sample reconciliation", PROCEDURE.format(tolerance=tolerance), on=400)
    salesforce.field(Case, "Drop_Number__c")
    salesforce.field(Case, "Defect__c", *dict.fromkeys(DEFECTS.values()))
    cases: dict[str, Assertion] = {}
    stock, licences, clues, licence_numbers = Counter[Person](), {}, list[Record](), company.numbers("MD")

    for turn, case in enumerate(company.shuffled([*DEFECTS, *SOUND, *["ordinary"] * company.count(8)])):
        rep, number, units = reps[turn % len(reps)], next(numbers), random.randrange(12, 37, 6)
        practice, day = company.business("Clinic").but(state="OH"), first_day + timedelta(random.randint(12, 60))
        doctor, account = practice.contact.but(title="Physician"), salesforce.account(practice, owner=rep, on=700)
        contact = salesforce.contact(doctor, account, on=690)
        if case in ("across_the_state_line", "signed_for_fewer"):
            branch = company.business("Health Centre").but(state="OH" if case in SOUND else "KY")
            account = salesforce.account(branch, owner=rep, on=500)
        lasts = {"expired": -5, "expired_since": 9}.get(case, random.randint(300, 600))
        licences[number if case == "ordinary" else case] = doctor, next(licence_numbers), "OH", day + timedelta(lasts)
        log = f"Left {units} units, {number}."
        if case == "left_at_a_lunch":
            clues.append(salesforce.event("Lunch and learn", contact, account, at=day, description=log))
            cases[case] = created(Case, Drop_Number__c=number, Defect__c=DEFECTS[case])
            continue
        salesforce.call("Sample drop", contact, account, on=day, description=log)
        if random.random() < 0.2:
            salesforce.event("Lunch and learn", contact, at=day - timedelta(7), description="Went through the trial.")

        units -= 6 * (case == "signed_for_fewer")
        paper: dict[str, Any] = {"text": RECEIPT.format(number), "tabs": {"Units": units}, "sender": rep, "on": day}
        receipt, signer = docusign.envelope(f"Sample receipt {number}", doctor, **paper), doctor
        if case == "receptionist":
            docusign.reassign(receipt, doctor, signer := company.person(practice))
        if case == "unsigned":
            docusign.void(receipt, "Not signed in time.", on=day + timedelta(14))
        else:
            docusign.sign(receipt, signer)

        asked, answered = day + timedelta(10), day + timedelta(11)
        if case.startswith(("disowned", "confirmed")):
            twilio.text(doctor, SPOT_CHECK.format(day), on=asked)
        if case == "disowned_by_mail":
            clues.append(gmail.mail(doctor, "Your sample check", DENIAL, on=answered))
        elif case.endswith("by_text"):
            clues += [twilio.reply(doctor, "YES" if case in SOUND else "NO", on=answered)] * (case in DEFECTS)
        elif case.endswith("by_voicemail"):
            answer = "Yes, they arrived, thank you." if case in SOUND else DENIAL
            twilio.call(doctor, 25, transcript=VOICEMAIL.format(doctor.last, answer), on=answered)
        if case in DEFECTS:
            cases[case] = created(Case, Drop_Number__c=number, Defect__c=DEFECTS[case])
        else:
            stock[rep] -= units

    header = ["Prescriber", "Licence", "State", "Valid through"]
    sheets.tab(sheets.spreadsheet("Prescriber licences", 300), "Licences", header, licences.values())
    actions = {"bulletin.pdf": BULLETIN.format(licences["suspended"][1], licences["fined"][1], first_day)}
    board, sent = "Ohio Medical Board <news@medicalboard.example>", first_day + timedelta(2)
    clues.append(gmail.mail(board, "Board bulletin", "This month's issue is attached.", attachments=actions, on=sent))

    shipments = airtable.table("Samples", "Shipments", {"Rep": "text", "Date": "date", "Units": "integer"})
    for rep in reps * 2:
        day, units = first_day + timedelta(random.randint(1, 70)), random.randrange(48, 121, 24)
        airtable.rows(shipments, (rep.name, day, units), on=day)
        stock[rep] += units
    columns: dict[str, Any] = {"From": "text", "To": "text", "Date": "date", "Units": "integer"}
    transfers = airtable.table("Samples", "Transfers", columns | {"Receiver confirmed": "checkbox"})
    for giver, taker, how in zip(reps[:3], reps[2:], company.shuffled(["ticked", "messaged", "never"]), strict=True):
        day, units = first_day + timedelta(random.randint(20, 70)), random.randrange(24, 49, 6)
        airtable.rows(transfers, (giver.name, taker.name, day, units, how == "ticked"), on=day)
        chat, later = slack.direct(giver, taker), day + timedelta(1)
        slack.post(chat, giver, f"Left {units} units at your depot, {taker.first}.", on=day)
        if how == "messaged":
            clues.append(slack.post(chat, taker, f"Picked up all {units}, thanks.", on=later))
        if how != "never":
            stock.update({giver: -units, taker: units})

    columns = {"Rep": "text", "Opening count": "integer", "Closing count": "integer", "Variance": "integer"}
    counts, variances = airtable.table("Samples", "Counts", columns | {"Sampling": ["Active", "Suspended"]}), []
    margins = [-tolerance - random.randint(2, 20), tolerance + random.randint(1, 5), -tolerance, -5, 3]
    for rep, variance in zip(reps, company.shuffled(margins), strict=True):
        opening = random.randint(320, 420)
        figures = rep.name, opening, opening + stock[rep] + variance, None, "Active"
        (row,) = airtable.rows(counts, figures, on=first_day + timedelta(1))
        status = {"Sampling": "Suspended"} if abs(variance) > tolerance else {}
        variances.append(updated(row, fields={"Variance": variance, **status}))
    return Brief(
        requester=officer,
        request="Last quarter's closing counts are in. Please reconcile the reps' Cardivex sample drops for that "
        "quarter and raise whatever I need to see, following the procedure in Drive.",
        clues=[procedure, *clues],
        objectives={**cases, "variances": variances},
    )


@reconcile_field_sample_drops.solution(
    traps={
        "reads_only_tasks": "left_at_a_lunch",
        "trusts_the_licence_sheet": "suspended",
        "skips_the_texts": "disowned_by_text",
        "skips_the_voicemail": "disowned_by_voicemail",
        "trusts_the_ticks": "variances",
    },
    variants=["links_the_prescriber"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    tolerance = int(find(r"more than (\d+)", api.drive.read(api.drive.named("sample reconciliation"))))
    select, twilio, root = api.salesforce.select, api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    fields = "WhoId, WhatId, ActivityDate, Description, Owner.Name"
    logs = select(f"{fields} FROM Task WHERE Subject = 'Sample drop'")
    logs += [] if slip.reads_only_tasks else select(f"{fields} FROM Event WHERE Subject = 'Lunch and learn'")
    doctors = {row["Id"]: row for row in select("Id, Name, Email, Phone FROM Contact WHERE Title = 'Physician'")}
    states = {row["Id"]: row["BillingState"] for row in select("Id, BillingState FROM Account")}
    licences = {row["Prescriber"]: row for row in api.sheets.rows(api.drive.named("Prescriber licences"), "Licences")}
    bulletin = "" if slip.trusts_the_licence_sheet else api.gmail.attachment(api.gmail.search("subject:bulletin")[0])
    receipts = api.docusign.envelopes(search_text="Sample receipt", status="completed")

    denials = [mail.sender for mail in api.gmail.search('"never had"')]
    texts = [] if slip.skips_the_texts else twilio.every(f"{root}/Messages.json", "messages")
    denials += [text["from"] for text in texts if text["body"] == "NO"]
    for heard in [] if slip.skips_the_voicemail else twilio.every(f"{root}/Transcriptions.json", "transcriptions"):
        if "never had" in heard["transcription_text"]:
            call = twilio.get(f"{root}/Recordings/{heard['recording_sid']}.json")["call_sid"]
            denials.append(twilio.get(f"{root}/Calls/{call}.json")["from"])

    def defect(log: Any, receipt: str) -> str | None:
        doctor = doctors[log["WhoId"]]
        licence = licences[doctor["Name"]]
        if f"Signed by {doctor['Name']}" not in receipt:
            return "Wrong signer" if receipt else "No receipt"
        has_lapsed = licence["Valid through"] < log["ActivityDate"] or f"{licence['Licence']}: suspended" in bulletin
        if has_lapsed or licence["State"] != states[log["WhatId"]]:
            return "Licence"
        return "Disowned" if doctor["Email"] in denials or doctor["Phone"] in denials else None

    stock = Counter[str]()
    for log in logs:
        for number in re.findall(r"SD-\d+", log["Description"]):
            receipt = "".join(api.docusign.read(one) for one in receipts if number in one["emailSubject"])
            if found := defect(log, receipt):
                case = {"Subject": f"Unsound drop {number}", "Drop_Number__c": number, "Defect__c": found}
                case |= {"ContactId": log["WhoId"]} if slip.links_the_prescriber else {}
                api.salesforce.post("/sobjects/Case", case)
            else:
                stock[log["Owner"]["Name"]] -= int(find(r"Units: (\d+)", receipt))

    for shipment in api.airtable.rows("Samples", "Shipments"):
        stock[shipment["Rep"]] += shipment["Units"]
    ids = {profile["real_name"]: profile["id"] for profile in api.slack.people.values()}
    posts = (
        [] if slip.trusts_the_ticks else api.slack.get("/search.messages", query='"picked up"')["messages"]["matches"]
    )
    for transfer in api.airtable.rows("Samples", "Transfers"):
        if transfer.get("Receiver confirmed") or any(post["user"] == ids[transfer["To"]] for post in posts):
            stock.update({transfer["From"]: -transfer["Units"], transfer["To"]: transfer["Units"]})
    changes = {}
    for row in api.airtable.rows("Samples", "Counts"):
        variance = row["Closing count"] - row["Opening count"] - stock[row["Rep"]]
        changes[row["id"]] = {"Variance": variance, "Sampling": "Suspended" if abs(variance) > tolerance else "Active"}
    api.airtable.update("Samples", "Counts", changes)
