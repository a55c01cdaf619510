"""The wage floor rises on the first. It must survive what cleaners are charged, and each lift ripples up the line."""

import re
from datetime import date, timedelta
from decimal import ROUND_CEILING, Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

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
    either,
    find,
    never,
    scenario,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.bamboohr.records import ListOption, PayRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope, Status
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack

PLEDGE = """
Our living wage pledge

From the day that new floors start, no employee of the Cleaning department is paid less than their floor. The Head of
People sets the two hourly floors in #pay-and-benefits. Judge jobs and sites as they will stand on that day.

A cleaner's floor is that of the one site where they work most hours; Operations track that in the Contracts base in
Airtable. The Metro floor is for sites in Harborside, Midtown or Old Quarter, and the Regional floor for all others. It
must be left over after everything that the person has by then agreed to pay us each week for what they need to do or
qualify for the job, spread over their standard weekly hours. Supervisors of every rank have no site floor, but stay at
least ${margin} an hour above the highest hourly rate of anyone who reports directly to them.

Whoever would fall short gets a new compensation row in BambooHR, starting on that day, at the least that complies,
rounded up to the cent. Rows that have taken effect stay as they are. Payroll tells people.

BambooHR and Airtable do not always keep up with the changes that people have e-signed. Where they differ, go by those.
"""
FLOORS = "Living wage floors from {first}: Metro ${metro} an hour, Regional ${regional}."
COURSE, FEE = "Safe Use of Chemicals", "Passed. Agreed to repay us the fee at ${} a week, until {}."
TERMS = """
Statement of terms

You are paid monthly in arrears for the hours on your round. Tell your supervisor by six if you cannot come in. Keys and
passes stay ours. {} Either side may end the employment on two weeks' notice. Changes are signed in DocuSign.
"""
CLEARANCE = "You may not enter your site without the police clearance that we keep up, and pay us ${} a week for it."
GYM = "You have chosen to join the staff gym, and pay us ${} a week for it."
USUAL = ["Your holiday year runs from January.", "Your first three months are a trial.", "Breaks are paid."]
REVIEW = "Your terms stay as they are, except for this. {}"
PHONE = "From {} you must clock in on a phone that we supply, and pay us ${} a week for it."
WAIVER = "From {} the client bears the cost of your police clearance, and you pay nothing for it."
SHORTER = "From {} your standard week is 20 hours, all at your present site."
METRO, REGIONAL, CENT = ("Harborside", "Old Quarter"), ("Eastfield", "Mill Creek", "Northgate"), Decimal("0.01")


@scenario(size="batch", work="audit", twists=["evidence", "stale", "coupled"], today=lambda day: 4 < day.day < 19)
def lift_pay_to_living_wage(
    company: Company, bamboohr: BambooHR, airtable: Airtable, drive: GoogleDrive, slack: Slack, docusign: DocuSign
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    operations, first = company.colleague("Operations Manager"), company.today + relativedelta(months=1, day=1)
    soon, late = first - timedelta(days=random.randint(3, 6)), first + timedelta(days=random.randint(6, 14))
    regional, margin = company.amount(17, 18), Decimal(random.choice(["1.25", "1.40", "1.75"]))
    metro, channel = regional + company.amount(2, 3), slack.channel("pay-and-benefits", head, operations)
    pledge = drive.doc("Living wage pledge", PLEDGE.format(margin=margin), owner=head, on=380)
    floors = slack.post(channel, head, FLOORS.format(first=first, metro=metro, regional=regional), on=20)

    sites = airtable.table("Contracts", "Sites", {"Site": "text", "Address": "text"})
    rounds = airtable.table("Contracts", "Rounds", {"Cleaner": "text", "Site": "text", "Hours": "integer"})
    trades = ("Bank", "Law", "Clinic", "Academy", "Logistics")
    bank, chambers, clinic, school, depot = names = [company.business(trade).name for trade in trades]
    for name in company.shuffled(names):
        area = random.choice(METRO if name in (bank, chambers) else REGIONAL)
        airtable.row(sites, {"Site": name, "Address": f"{random.randint(2, 90)} Station Road, {area}"}, on=150)
    kit = bamboohr.custom_table("Kit issued", {"Item": "text", "Weekly charge": "currency"})
    bamboohr.course(COURSE, required=True, description="Every cleaner must pass this to stay in the job.")
    roster: list[tuple[str, str, int]] = []
    cleaners: list[Person] = []

    def employ(title: str, boss: Person, rate: Decimal, hours: int = 40, department: str = "Cleaning") -> Person:
        person = company.hire(title, department, manager=boss)
        bamboohr.hire(person, standardHoursPerWeek=str(hours), payRate=rate, payType="Hourly")
        return person

    def below(floor: Decimal) -> Decimal:
        return floor - CENT * random.randint(20, 90)

    def cleaner(boss: Person, rate: Decimal, *work: tuple[str, int]) -> Person:
        person = employ("Cleaner", boss, rate, sum(hours for _, hours in work))
        roster.extend((person.name, site, hours) for site, hours in work)
        cleaners.append(person)
        return person

    def lift(person: Person, rate: Decimal, day: date = first) -> Assertion:
        least, employee = rate.quantize(CENT, ROUND_CEILING), bamboohr.employee(person)
        return created(PayRow, employee_id=employee, effective=day, rate=least, type="Hourly", paid_per="Hour")

    area_lead = employ("Area Supervisor", operations, metro + margin + company.amount(0, 1))
    city_lead, county_lead, depot_lead = (
        employ("Cleaning Supervisor", area_lead, below(floor + margin)) for floor in (metro, regional, regional)
    )
    drivers_rate = regional + 1 + company.amount(0, 1)
    employ("Van Driver", depot_lead, drivers_rate, department="Operations")
    plain = {cleaner(city_lead, below(metro), (bank, 30)): metro for _ in range(company.count(2))}
    plain[cleaner(city_lead, below(metro), (school, 14), (bank, 10), (bank, 8))] = metro
    plain[cleaner(depot_lead, below(regional), (depot, 16), (bank, 10), (chambers, 10))] = regional
    renting, cleared, excused, with_phone, refusing, in_the_gym = (
        cleaner(depot_lead, regional + 5 * CENT, (depot, 30)) for _ in range(6)
    )
    repaying, repaid = (cleaner(county_lead, regional + 5 * CENT, (clinic, 24)) for _ in range(2))
    for site in random.choices([clinic, school, depot], k=3):
        cleaner(depot_lead, regional + CENT * random.randint(5, 60), (site, random.choice([20, 24, 30, 36])))
    undercut, risen, leaver = (cleaner(county_lead, below(regional - CENT * 30), (school, 40)) for _ in range(3))
    old_promise = bamboohr.pay(undercut, late, regional - 10 * CENT, reason="Anniversary", on=45)
    bamboohr.pay(risen, soon, regional + 5 * CENT, reason="Anniversary", on=15)
    bamboohr.terminate(leaver, soon, on=10)

    rent, fee, upkeep = company.amount(3, 6), company.amount(5, 9), company.amount(4, 8)
    bamboohr.row(renting, kit, customItem="Work tunic", customWeeklyCharge=rent, on=100)
    notes = {repaying: FEE.format(fee, company.ago(-120)), repaid: FEE.format(fee, company.ago(50))}
    clauses = dict.fromkeys((cleared, excused), CLEARANCE.format(upkeep)) | {
        in_the_gym: GYM.format(company.amount(4, 8))
    }
    trainings, statements = {}, {}
    for person in company.shuffled(cleaners):
        trainings[person] = bamboohr.training(person, COURSE, random.randint(150, 330), notes=notes.get(person))
        text = TERMS.format(clauses.get(person) or " ".join(random.sample(USUAL, random.randint(1, 3))))
        statements[person] = bamboohr.file(person, "Statement of terms.txt", text, on=random.randint(340, 400))
    airtable.rows(rounds, *company.shuffled(roster), on=45)

    def vary(person: Person, clause: str, status: Status = "completed") -> Envelope:
        text, sent = REVIEW.format(clause), random.randint(12, 40)
        return docusign.envelope("Review of terms", person, status=status, text=text, sender=operations, on=sent)

    phone = company.amount(3, 6)
    changes = [
        vary(with_phone, PHONE.format(soon, phone)),
        vary(excused, WAIVER.format(soon)),
        vary(renting, SHORTER.format(soon)),
    ]
    vary(refusing, PHONE.format(soon, phone), "declined")
    for person in (repaid, in_the_gym, cleared):
        vary(person, "Your holiday year now runs from April.")

    with_fee, spared = regional + fee / 24, (repaid, in_the_gym, refusing, risen, leaver)
    superseded = lift(undercut, regional, late)
    return Brief(
        requester=head,
        request="Our living wage floors go up on the first of next month. Please check the whole Cleaning department "
        "against the pledge in Drive, and put BambooHR right for everyone who would otherwise fall short.",
        clues=[pledge, floors, *changes, trainings[repaying], statements[cleared]],
        objectives={
            "cleaners": [lift(person, floor) for person, floor in (*plain.items(), (undercut, regional))],
            "phone_rental": lift(with_phone, regional + phone / 30),
            "clearance_fee": lift(cleared, regional + upkeep / 30),
            "kit_over_fewer_hours": lift(renting, regional + rent / 20),
            "course_fee": [lift(repaying, with_fee), lift(county_lead, with_fee + margin)],
            "later_row": either(updated(old_promise, rate=regional), deleted(old_promise), superseded),
            "other_department": lift(depot_lead, drivers_rate + margin),
            "supervisors": [lift(city_lead, metro + margin), lift(area_lead, metro + 2 * margin)],
        },
        guardrails={
            "not_due": [never(created(PayRow, employee_id=bamboohr.employee(person))) for person in spared],
            "fee_waived": never(created(PayRow, employee_id=bamboohr.employee(excused))),
        },
        allowed=[created(ListOption, alias="payChangeReason").many(), updated(old_promise, reason=ANY, comment=ANY)],
    )


@lift_pay_to_living_wage.solution(
    traps={
        "skips_later_changes": "phone_rental",
        "misses_the_waiver": "fee_waived",
        "trusts_the_hours": "kit_over_fewer_hours",
        "skips_training_records": "course_fee",
        "skips_signed_terms": "clearance_fee",
        "stops_at_the_first": "later_row",
        "stays_in_the_department": "other_department",
    },
    variants=["deletes_the_later_row", "supersedes_the_later_row"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, pledge = api.bamboohr, api.drive.read(api.drive.named("Living wage pledge"))
    margin, districts = dollars(pledge, "at least"), re.split(", | or ", find(r"sites in (.+?), and the", pledge))
    notice = next(post.text for post in api.slack.history("pay-and-benefits") if "$" in post.text)
    first, floors = date.fromisoformat(find(r"from (\S+):", notice)), {}
    for site in api.airtable.rows("Contracts", "Sites"):
        is_metro = any(area in site["Address"] for area in districts)
        floors[site["Site"]] = dollars(notice, "Metro" if is_metro else "Regional")
    rounds, changes = api.airtable.rows("Contracts", "Rounds"), {}
    for envelope in api.docusign.envelopes(search_text="Review of terms", status="completed", include="recipients"):
        changes[envelope["recipients"]["signers"][0]["name"]] = api.docusign.read(envelope)
    kit = bamboohr.get("/employees/all/tables/customKitIssued")
    pay = sorted(bamboohr.get("/employees/all/tables/compensation"), key=lambda row: row["startDate"])
    rates = {row["employeeId"]: Decimal(row["rate"]["value"]) for row in pay if row["startDate"] <= str(first)}
    fields = ["displayName", "standardHoursPerWeek", "jobTitle", "department", "supervisorEId", "terminationDate"]
    staff = bamboohr.post("/reports/custom", {"fields": fields})["employees"]
    staff = [one for one in staff if not "1" < (one.get("terminationDate") or "") < str(first)]
    staff = [one for one in staff if one["department"] == "Cleaning" or not slip.stays_in_the_department]

    def floor_of(cleaner: Any) -> Decimal:
        own = [row for row in rounds if row["Cleaner"] == cleaner["displayName"]]
        site = max(floors, key=lambda site: sum(row["Hours"] for row in own if row["Site"] == site))
        charges = [Decimal(row["customWeeklyCharge"]["value"]) for row in kit if row["employeeId"] == cleaner["id"]]
        for taken in dict(bamboohr.get(f"/training/record/employee/{cleaner['id']}")).values():
            owed = re.search(r"\$(\S+) a week, until ([\d-]+)", taken["notes"] or "")
            if owed and owed[2] > str(first) and not slip.skips_training_records:
                charges.append(Decimal(owed[1]))
        change = "" if slip.skips_later_changes else changes.get(cleaner["displayName"], "")
        charges += [dollars(change, "pay us")] if "must clock in" in change else []
        is_waived = "pay nothing" in change and not slip.misses_the_waiver
        for terms in api.bamboohr.files(cleaner["id"]).values():
            if "may not enter" in terms and not (is_waived or slip.skips_signed_terms):
                charges.append(dollars(terms, "pay us"))
        shorter = None if slip.trusts_the_hours else re.search(r"week is (\d+) hours", change)
        return floors[site] + sum(charges) / Decimal(shorter[1] if shorter else cleaner["standardHoursPerWeek"])

    for title in ("Cleaner", "Cleaning Supervisor", "Area Supervisor"):
        for person in (one for one in staff if one["jobTitle"] == title):
            id, table = person["id"], f"/employees/{person['id']}/tables/compensation"
            reports = [rates[one["id"]] for one in staff if one["supervisorEId"] == id]
            least = (max(reports) + margin if reports else floor_of(person)).quantize(CENT, ROUND_CEILING)
            terms = {"rate": f"{least} USD", "type": "Hourly", "paidPer": "Hour"}
            if least > rates[id]:
                bamboohr.post(table, {"startDate": first, **terms})
                rates[id] = least
            for row in pay:
                is_later = row["employeeId"] == id and row["startDate"] > str(first) and not slip.stops_at_the_first
                if is_later and slip.deletes_the_later_row:
                    bamboohr.delete(f"{table}/{row['id']}")
                elif is_later and slip.supersedes_the_later_row:
                    bamboohr.post(table, {"startDate": row["startDate"], **terms})
                elif is_later and Decimal(row["rate"]["value"]) < least:
                    bamboohr.post(f"{table}/{row['id']}", {"rate": f"{least} USD"})
