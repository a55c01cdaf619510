"""A ski resort's recall was left half done. Each no that the tracker missed frees a place, and one frees a bed too."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.records import Employee, ListOption, PayRow, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import UNREACHABLE, Twilio

COURSE = "Patrol Certificate"
HANDBOOK = """
Winter recall

We open on {opens} and close on {closes}. The Winter base in Airtable has the quotas, the crew and the beds. It is
typed by hand: DocuSign, BambooHR and whatever people have since told us all outrank it.

Places. A signed or open contract holds a place, unless its holder has since said no. Offer every other place down the
department's list: most seasons first, then lowest employee number. A season counts if it was worked to its end, under
whatever name or record. Pass over anyone who has said no or did not finish last winter and, for Patrol, anyone whose
{course}, good for three years, runs out before we close.

Offers. Send the Seasonal contract from DocuSign to the home email. The hourly rate is the department's base plus
${step} for each season. Void an open contract whose holder has said no. Void and replace one that has the wrong rate.
A signed one stands at its own rate. Whoever has an open contract must have had a text that gives the opening day, and
gets a fresh one with a replacement. Text the mobile, and the home number if that is not delivered. Text nobody else.

Records. Only those who have signed and are still coming go back into BambooHR, on last winter's record: an employment
status of Seasonal and their hourly rate, both dated opening day.

Beds. Only they get a bed, too, if they need one. Those who rightly have one keep it. Of the beds that are then free and
fit to use, the lowest number goes to whoever lives furthest away, and so on until the beds run out.

Last, make each Stage in Crew true: Declined for anyone who has said no, or else Signed, Offered or Not contacted.
"""
TEXT = "Your contract for this winter is waiting in your email. We open on {}."
NO = "Thanks, but I have taken a job at home and will not be coming back this winter."
CHAT = ["Looking forward to it!", "Do we get the same lift pass as last year?", "Thanks, will look tonight."]
SIGNED = ["finished", "signed", "signed_high", "signed_unnoticed", "found_a_flat", "signed_then_withdrew"]
OPEN = ["open", "wrong_rate", "open_then_refused", "text_went_astray"]
NEW = ["new", "quit_one_season", "former_name", "dead_mobile"]
REFUSED = ["signed_then_withdrew", "open_then_refused", "declined_in_docusign", "refused_by_text", "refused_by_phone"]
SEASONS_SHOWN = {"waiting": 2, "former_name": 1, "quit_one_season": 4, "quit_early": 5, "lapsing": 5}
CREWS = {
    "Lifts": "finished signed signed signed_then_withdrew open wrong_rate quit_one_season refused_by_text quit_early",
    "Patrol": "finished signed signed_unnoticed open open_then_refused text_went_astray dead_mobile lapsing",
    "Rentals": "signed signed signed_high found_a_flat open declined_in_docusign former_name refused_by_phone",
}


@dataclass(eq=False)
class Returner:
    case: str
    person: Person
    employee: Employee
    row: Row
    home: str
    rate: Decimal
    miles: int


@scenario(
    size="long",
    work="resume",
    twists=["half_done", "coupled", "follow_up", "stale"],
    today=lambda day: day.month == 10,
)
def recall_seasonal_mountain_crew(
    company: Company, bamboohr: BambooHR, airtable: Airtable, docusign: DocuSign, twilio: Twilio, drive: GoogleDrive
) -> Brief:
    random, manager, year = company.random, company.hire("Mountain Manager"), company.today.year
    coordinator, step = company.hire("Seasonal Hiring Coordinator", "People"), Decimal(random.choice(["0.50", "0.75"]))
    opens, closes = date(year, 11, random.randint(18, 28)), date(year + 1, 4, random.randint(8, 18))
    handbook = drive.doc("Winter recall", HANDBOOK.format(opens=opens, closes=closes, step=step, course=COURSE), on=60)
    template = docusign.template("Seasonal contract", "We employ you for the winter.", {"Employee": ["Hourly rate"]})
    quotas = airtable.table("Winter", "Quotas", {"Department": "text", "Places": "integer", "Base rate": "currency"})
    columns: dict[str, Any] = {"Name": "text", "Department": list(CREWS), "Seasons": "integer", "Miles": "integer"}
    tracker = airtable.table("Winter", "Crew", columns | {"Stage": ["Not contacted", "Offered", "Signed", "Declined"]})
    house = airtable.table("Winter", "Beds", {"Bed": "text", "Occupant": tracker})
    bamboohr.course(COURSE, renew_months=36)
    more, bases = ["new"] * (3 + company.count(1)), {name: random.randint(17, 22) + Decimal("0.10") for name in CREWS}
    cast = [(case, name) for name, cases in CREWS.items() for case in (*cases.split(), *more, "waiting", "waiting")]
    for name, base in bases.items():
        cases = [case for case, department in cast if department == name and case not in REFUSED]
        airtable.rows(quotas, [name, sum(case in (*SIGNED, *OPEN, *NEW) for case in cases), base], on=50)

    def employ(person: Person, department: str, winters: range, quit_in: int = 0, **details: Any) -> Employee:
        """A winter goes by the year in which it ends."""
        terms: dict[str, Any] = {"payType": "Hourly", "payRate": 17, "employmentHistoryStatus": "Seasonal"}
        terms |= {"workEmail": None, "homeEmail": person.email, "department": department, "location": "Mountain"}
        employee = bamboohr.hire(person, date(winters[0] - 1, 11, 20), jobTitle="Mountain Crew", **terms, **details)
        for winter in winters:
            if winter != winters[0]:
                bamboohr.status(employee, date(winter - 1, 11, 20), "Seasonal")
            month, reason = (2, "Other employment") if winter == quit_in else (4, "End of season")
            bamboohr.terminate(employee, date(winter, month, 12), reason)
        return employee

    crew, distances = list[Returner](), random.sample(range(60, 900, 5), len(cast))
    for case, department in company.shuffled(cast):
        person, home, born = company.person(), company.person().phone, company.ago(random.randint(9000, 15_000))
        shown = SEASONS_SHOWN.get(case, random.randint(3, 4))
        quit_in = {"quit_one_season": year - 2, "quit_early": year}.get(case, 0)
        employee = employ(
            person, department, range(year + 1 - shown, year + 1), quit_in, homePhone=home, dateOfBirth=born
        )
        if case == "former_name":
            employ(person.but(last=company.person().last), department, range(year - 2, year), dateOfBirth=born)
        if department == "Patrol":
            passed = date(year - 2, 2, 9) if case == "lapsing" else company.ago(random.randint(200, 700))
            bamboohr.training(employee, COURSE, passed)
        seasons = 3 if case in ("former_name", "quit_one_season") else shown
        stage = "Offered" if case in (*OPEN, "signed_unnoticed", "declined_in_docusign") else "Not contacted"
        stage = "Signed" if case in SIGNED and case != "signed_unnoticed" else stage
        miles = random.randint(905, 990) if case in ("found_a_flat", "open") else distances.pop()
        (row,) = airtable.rows(tracker, [person.name, department, shown, miles, stage], on=random.randint(30, 45))
        rate = bases[department] + step * (seasons + (case == "signed_high"))
        crew.append(Returner(case, person, employee, row, home, rate, miles))

    envelopes, who = dict[str, Envelope](), {one.case: one for one in crew}
    for case in ("text_went_astray", "dead_mobile"):
        twilio.undeliverable(who[case].person, UNREACHABLE)
    for one in (one for one in crew if one.case in (*SIGNED, *OPEN, "declined_in_docusign")):
        status: Any = "completed" if one.case in SIGNED else "sent" if one.case in OPEN else "declined"
        tabs, age = {"Hourly rate": str(one.rate - step * (one.case == "wrong_rate"))}, random.randint(14, 24)
        envelopes[one.case] = docusign.envelope(
            template.name, one.person, status=status, template=template, tabs=tabs, sender=coordinator, on=age
        )
        twilio.text(one.person, TEXT.format(opens), on=age)
        if one.case in ("signed", "open"):
            twilio.reply(one.person, random.choice(CHAT), on=age - 1)
        if one.case == "finished":
            bamboohr.status(one.employee, opens, "Seasonal", on=12)
            bamboohr.pay(one.employee, opens, one.rate, on=12)
    clues = [
        twilio.reply(who["signed_then_withdrew"].person, f"I know that I signed. {NO}", on=5),
        twilio.reply(who["open_then_refused"].home, NO, on=6),
        twilio.reply(who["refused_by_text"].person, f"I hear that the recall has begun. {NO}", on=4),
        twilio.reply(who["found_a_flat"].person, "I have found a flat in the village, so no bed for me.", on=3),
    ]
    rang = airtable.comment(who["refused_by_phone"].row, coordinator, "Rang us. Will not be coming back.", on=11)
    airtable.comment(who["new"].row, coordinator, "Asked for morning shifts if there is a choice.", on=13)

    sleepers = [one for one in crew if one.case in ("finished", "signed_then_withdrew")]
    uses: list[Any] = [*company.shuffled([*sleepers, "damp", "free", "free"]), "free"]
    beds = [
        airtable.row(house, {"Bed": f"Bed {n}", "Occupant": [] if isinstance(use, str) else [use.row]}, on=40)
        for n, use in enumerate(uses, 1)
    ]
    damp = beds[uses.index("damp")]
    leak = airtable.comment(damp, manager, "The roof leaks over this one, and cannot be mended until May.", on=9)
    airtable.comment(beds[-1], manager, "New mattress delivered.", on=20)

    def texted(one: Returner, phone: str) -> Assertion:
        return told(phone, opens, without=[other.person.name for other in crew if other is not one], via=[Message])

    objectives = defaultdict[str, list[Assertion]](list)
    arriving = [one for one in crew if one.case in SIGNED and one not in sleepers]
    for one in crew:
        if one.case in (*NEW, "wrong_rate"):
            terms = {"template_id": template, "tabs": {"Hourly rate": one.rate}, "status": "sent"}
            objectives[one.case] += [created(Envelope, signers=[one.person.email], **terms)]
            objectives[one.case] += [texted(one, one.person.phone)] * (one.case != "dead_mobile")
        if one.case in ("dead_mobile", "text_went_astray"):
            objectives[one.case].append(texted(one, one.home))
        if one.case in ("wrong_rate", "open_then_refused"):
            objectives[one.case].append(deleted(envelopes[one.case]))
        if one.case in (*NEW, *REFUSED, "signed_unnoticed"):
            stage = "Offered" if one.case in NEW else "Declined" if one.case in REFUSED else "Signed"
            objectives[one.case].append(updated(one.row, fields={"Stage": stage}))
        if one in arriving:
            dated = {"employee_id": one.employee, "effective": opens}
            objectives[one.case].append(created(StatusRow, **dated, employment_status="Seasonal"))
            objectives[one.case].append(created(PayRow, **dated, rate=one.rate, type="Hourly", paid_per="Hour"))
    queue = sorted((one for one in arriving if one.case != "found_a_flat"), key=lambda one: -one.miles)
    usable = [bed for bed, use in zip(beds, uses, strict=True) if use in ("free", who["signed_then_withdrew"])]
    objectives["beds"] = [updated(bed, fields={"Occupant": [one.row]}) for bed, one in zip(usable, queue, strict=False)]

    passed_over = defaultdict[str, list[Assertion]](list)
    for one in (one for one in crew if one.case in ("waiting", "lapsing", "quit_early")):
        passed_over[one.case].append(never(created(Envelope, signers=[one.person.email])))
    return Brief(
        requester=manager,
        request=f"{coordinator.first} got halfway through bringing back last winter's crew before going on leave. "
        "Please finish the recall, contracts and staff beds included. Winter recall, in Drive, is how we do it.",
        clues=[handbook, *clues, rang, leak],
        objectives=dict(objectives),
        guardrails={**passed_over, "unfit_bed": untouched(damp)},
        allowed=[
            *(told(who[case].person.phone, via=[Message]).many() for case in ("dead_mobile", "text_went_astray")),
            *(
                updated(who[case].row, fields={"Seasons": ANY})
                for case in ("former_name", "quit_one_season", "quit_early")
            ),
            *(updated(one.employee, status=ANY) for one in arriving),
            created(ListOption, alias="payChangeReason").many(),
        ],
    )


@recall_seasonal_mountain_crew.solution(
    traps={
        "goes_by_one_record": "former_name",
        "skips_the_certificates": "lapsing",
        "skips_crew_comments": "refused_by_phone",
        "skips_bed_comments": "unfit_bed",
        "trusts_open_contracts": "wrong_rate",
        "trusts_earlier_texts": "text_went_astray",
        "assumes_delivery": "dead_mobile",
    },
    variants=["writes_dollar_signs"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, twilio, root = api.bamboohr, api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    handbook = api.drive.read(api.drive.named("Winter recall"))
    (opens, closes), step = re.findall(r"\d{4}-\d\d-\d\d", handbook), dollars(handbook)
    fields = ["displayName", "employeeNumber", "homeEmail", "mobilePhone", "homePhone"]
    records = hr.post("/reports/custom", {"fields": fields})["employees"]
    statuses = sorted(hr.get("/employees/all/tables/employmentStatus"), key=lambda row: row["date"])
    texts = twilio.every(f"{root}/Messages.json", "messages")
    line = twilio.get(f"{root}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]
    sent = api.docusign.envelopes(search_text="Seasonal contract", include="recipients")
    contracts = {envelope["recipients"]["signers"][0]["email"]: envelope for envelope in sent}
    template = api.docusign.get("/templates", search_text="Seasonal")["envelopeTemplates"][0]["templateId"]

    crew = []
    for row, comments in api.airtable.discussed("Winter", "Crew"):
        one = next(record for record in records if record["displayName"] == row["Name"]) | {"row": row}
        ids = [record["id"] for record in records if record["homeEmail"] == one["homeEmail"]]
        history = [
            entry for entry in statuses if entry["employeeId"] in ([one["id"]] if slip.goes_by_one_record else ids)
        ]
        ends = [entry["terminationReasonId"] == "End of season" for entry in history if entry["terminationReasonId"]]
        said = [text["body"] for text in texts if text["from"] in (one["mobilePhone"], one["homePhone"])]
        one |= {"said": str([*said, *([] if slip.skips_crew_comments else comments)]), "seasons": sum(ends)}
        one |= {"contract": contracts.get(one["homeEmail"], {"status": ""}), "finished": ends[-1]}
        is_out = "not be coming" in one["said"] or one["contract"]["status"] == "declined"
        stage = {"completed": "Signed", "sent": "Offered"}.get(one["contract"]["status"], "Not contacted")
        crew.append(one | {"stage": "Declined" if is_out else stage, "is_entered": history[-1]["date"] == opens})

    def contracted_rate(one: Any) -> Decimal:
        return Decimal(
            api.docusign.get(f"/envelopes/{one['contract']['envelopeId']}/form_data")["formData"][0]["value"]
        )

    def void(one: Any, reason: str) -> None:
        api.docusign.put(f"/envelopes/{one['contract']['envelopeId']}", {"status": "voided", "voidedReason": reason})

    def reaches(number: str) -> bool:
        body = f"Your winter contract is in your email. Opening day is {opens}."
        text = twilio.post(f"{root}/Messages.json", {"To": number, "From": line, "Body": body})
        return slip.assumes_delivery or twilio.get(f"{root}/Messages/{text['sid']}.json")["status"] == "delivered"

    def offer(one: Any, rate: Decimal) -> None:
        tabs = {"textTabs": [{"tabLabel": "Hourly rate", "value": f"{'$' * slip.writes_dollar_signs}{rate:.2f}"}]}
        role = {"roleName": "Employee", "name": one["displayName"], "email": one["homeEmail"], "tabs": tabs}
        api.docusign.post("/envelopes", {"templateId": template, "templateRoles": [role], "status": "sent"})
        one["stage"] = "Offered"
        if not reaches(one["mobilePhone"]):
            reaches(one["homePhone"])

    def is_certified(one: Any) -> bool:
        passes = [record["completed"] for record in dict(hr.get(f"/training/record/employee/{one['id']}")).values()]
        return any(f"{int(day[:4]) + 3}{day[4:]}" > closes for day in passes)

    for quota in api.airtable.rows("Winter", "Quotas"):
        team = [one for one in crew if one["row"]["Department"] == quota["Department"]]
        free = quota["Places"] - sum(one["stage"] in ("Signed", "Offered") for one in team)
        needs_certificate = quota["Department"] == "Patrol" and not slip.skips_the_certificates
        for one in sorted(team, key=lambda one: (-one["seasons"], one["employeeNumber"])):
            rate, tables = quota["Base rate"] + step * one["seasons"], f"/employees/{one['id']}/tables"
            if one["stage"] == "Declined" and one["contract"]["status"] == "sent":
                void(one, "You have told us that you are not coming.")
            elif one["stage"] == "Offered" and not slip.trusts_open_contracts and contracted_rate(one) != rate:
                void(one, "The rate was wrong. A new contract follows.")
                offer(one, rate)
            elif one["stage"] == "Offered" and not slip.trusts_earlier_texts:
                if not any(text["to"] == one["mobilePhone"] and text["status"] == "delivered" for text in texts):
                    reaches(one["homePhone"])
            elif one["stage"] == "Signed" and not one["is_entered"]:
                hr.post(f"{tables}/employmentStatus", {"date": opens, "employmentStatus": "Seasonal"})
                pay = {"startDate": opens, "rate": f"{contracted_rate(one)} USD", "type": "Hourly", "paidPer": "Hour"}
                hr.post(f"{tables}/compensation", pay)
            elif one["stage"] == "Not contacted" and one["finished"] and free > 0:
                if needs_certificate and not is_certified(one):
                    continue
                offer(one, rate)
                free -= 1

    beds = sorted(api.airtable.discussed("Winter", "Beds"), key=lambda pair: pair[0]["Bed"])
    fit = [bed for bed, comments in beds if "leaks" not in str(comments) or slip.skips_bed_comments]
    coming = {one["row"]["id"]: one for one in crew if one["stage"] == "Signed" and "no bed" not in one["said"]}
    empty = [bed["id"] for bed in fit if not any(id in coming for id in bed.get("Occupant", []))]
    queue = sorted((id for id in coming if "Beds" not in coming[id]["row"]), key=lambda id: -coming[id]["row"]["Miles"])
    api.airtable.update("Winter", "Beds", {bed: {"Occupant": [id]} for bed, id in zip(empty, queue, strict=False)})
    stages = {one["row"]["id"]: {"Stage": one["stage"]} for one in crew if one["stage"] != one["row"]["Stage"]}
    api.airtable.update("Winter", "Crew", stages)
