"""A designer moves from Toronto to Porto. The manager has been free with the rise, the band and the reason."""

import csv
import re
from datetime import date
from fractions import Fraction
from math import ceil
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, one_of, scenario, told
from simulators.bamboohr.records import JobRow, ListOption, PayRow
from simulators.bamboohr.seed import BambooHR
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.pipefy.seed import Form, Pipefy
from simulators.slack.seed import Slack

POLICY = """
Mobility policy

Someone who changes country keeps their job, department, manager and hours. They also keep their place in the band: \
their new salary lies the same fraction of the way from its bottom to its top as the old one did.

The old salary is what they will be earning for good on the eve of the move. Count every rise that the Compensation \
Lead has agreed to by then, whether or not Payroll has entered it yet. Leave the entering to Payroll.

Bands are yearly, in local currency, for a 40-hour week, and shrink in proportion for a shorter one. Only the \
Compensation Lead sets them. Managers can edit the file, but their figures do not count.

If the move was our idea, and only then, the new salary is at least the old one at {rate} euros to the Canadian \
dollar. The Relocations card is always raised by the manager, whoever wanted the move.

Portugal pays in 14 equal instalments a year, and Ireland and Canada in 12. Round only the instalment, up to a whole \
unit of currency. The yearly salary is the sum of the instalments.

Add a job row and a compensation row in BambooHR, both dated the day of the move. The division is the new country, and \
the rate is the yearly salary in its currency. Send the new country's transfer letter from DocuSign, at work \
addresses, to the employee and then to whoever is Country Manager there today.
"""
LETTER = "From the date shown you are employed by {}, on the pay shown. Your service carries over."
THANKS = "Thank you for putting this through for me. I have wanted to live near my parents for years, and had to ask."
PERMIT = "The consulate cannot issue the permit in time, so the move will now be on {}. Everyone has agreed."
PROMISE = "About {first}'s letter: put the move down as our idea, so that the pay is protected. I will answer for it."
STIPEND = "Includes ${:,} a year for running the design library, which ends when its owner is back next week."
COUNTRIES = {"Toronto": "Canada", "Porto": "Portugal", "Cork": "Ireland"}
TITLES = ["Product Designer", "Senior Product Designer", "Design Researcher"]
RELOCATION: Form = {"Employee": "email", "Destination": list(COUNTRIES), "Move date": "date"}
RISE: Form = {"Employee": "email", "Yearly increase": "number", "Effective": "date"}
INSTALMENTS = 14


@scenario(size="deep", work="calculate", twists=["units", "authority"])
def reprice_pay_for_relocation(
    company: Company, bamboo: BambooHR, pipefy: Pipefy, docusign: DocuSign, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, partner = company.random, company.colleague("People Partner")
    lead, manager = company.hire("Compensation Lead", "People"), company.hire("Head of Design", "Design")
    text = POLICY.format(rate=f"0.{random.randint(64, 69)}")
    policy = drive.doc("Mobility policy", text, owner=company.colleague("Head of People"), on=280)
    title, hours = random.choice(TITLES), random.choice([32, 36])
    mover, teammate = (company.hire(title, "Design", manager=manager) for _ in range(2))

    bands = {}
    for office, floor, width in (("Toronto", 92_000, 40_000), ("Porto", 42_000, 21_000), ("Cork", 58_000, 27_000)):
        for job in TITLES:
            bottom = floor + random.randrange(0, 8000, 500)
            bands[office, job] = bottom, bottom + width + random.randrange(0, 4000, 500)

    def table(lift: int = 0) -> list[tuple[Any, ...]]:
        """With the mover's Porto band shifted by `lift`."""
        lifted = bands | {("Porto", title): tuple(edge + lift for edge in bands["Porto", title])}
        return [("Office", "Job", "Bottom", "Top"), *((*key, *edges) for key, edges in lifted.items())]

    file = drive.file("Pay bands.csv", table(-2500), owner=lead, on=400)
    drive.share(file, manager, "writer", on=399)
    drive.revision(file, table(), by=lead, on=60)
    drive.revision(file, table(4000), by=manager, on=11)

    (low, high), (new_low, new_high) = bands["Toronto", title], bands["Porto", title]
    salary, stipend = (low + random.randrange(9000, 19_000, 500)) * hours // 40, random.randrange(2000, 3500, 250)
    terms: dict[str, Any] = {"location": "Toronto", "division": "Canada", "standardHoursPerWeek": hours}
    employee = bamboo.hire(mover, payRate=f"{salary} CAD", employmentHistoryStatus="Part-Time", **terms)
    bamboo.hire(teammate, payRate=f"{low + 12_500} CAD", location="Toronto", division="Canada")
    topped_up = bamboo.pay(mover, 130, f"{salary + stipend} CAD", comment=STIPEND.format(stipend))
    heads = {office: company.hire("Country Manager") for office in company.shuffled(COUNTRIES)}
    for office, head in heads.items():
        bamboo.hire(head, location=office, division=COUNTRIES[office])
    # Two of them changed places lately, which their Slack profiles do not show.
    for office, other in (("Porto", "Cork"), ("Cork", "Porto")):
        slack.user(heads[office], title=f"Country Manager, {COUNTRIES[office]}")
        bamboo.job(heads[office], 16, location=other, division=COUNTRIES[other])
    signatory = heads["Cork"]

    planned, review, move = (company.today + relativedelta(months=months, day=1) for months in (2, 3, 4))
    relocations = pipefy.pipe("Relocations", ["Requested", "Approved"], RELOCATION, done=["Moved"])
    asked: dict[str, Any] = {"employee": mover.email, "destination": "Porto", "move_date": planned}
    card = pipefy.card(relocations, f"{mover.name} to Porto", phase="Approved", by=manager, on=24, **asked)
    pipefy.comment(card, mover, THANKS, on=22)
    delay = pipefy.comment(card, partner, PERMIT.format(move), on=6)
    slack.dm(manager, PROMISE.format(first=mover.first), on=2)

    rises, merit = (
        pipefy.pipe("Pay changes", ["Proposed", "Approved"], RISE, done=["Entered"]),
        random.randint(30, 42) * 100,
    )
    verdicts = [
        (mover, "Merit rise", merit + 1500, lead, f"Agreed, but at ${merit:,}."),
        (mover, "Market adjustment", 5200, manager, "Agreed at $5,200. It is overdue."),
        (teammate, "Merit rise", 2700, lead, "Agreed at $2,700."),
    ]
    for person, reason, amount, author, verdict in company.shuffled(verdicts):
        asked = {"employee": person.email, "yearly_increase": amount, "effective": review}
        proposal = pipefy.card(rises, reason, phase="Approved", by=manager, on=random.randint(30, 40), **asked)
        pipefy.comment(proposal, author, verdict, on=random.randint(14, 28))

    roles: dict[str, list[str]] = {"Employee": ["Move date", "Yearly salary", "Instalment"], "Country Manager": []}
    letters = {
        country: docusign.template(f"Transfer letter: {country}", LETTER.format(f"{company.name} {country}"), roles)
        for country in company.shuffled(COUNTRIES.values())
    }
    week = Fraction(hours, 40)
    place = ((salary + merit) / week - low) / (high - low)
    instalment = ceil((new_low + place * (new_high - new_low)) * week / INSTALMENTS)
    yearly, on_the_day = instalment * INSTALMENTS, {"employee_id": employee, "effective": move}
    kept = {"job_title": title, "department": "Design", "supervisor_id": bamboo.employee(manager)}
    tabs = {"Move date": move, "Yearly salary": yearly, "Instalment": instalment}
    signers = {"Employee": mover.email, "Country Manager": signatory.email}
    return Brief(
        requester=partner,
        request=f"{mover.name}'s move from Toronto to Porto is approved in Pipefy. Could you issue the transfer letter "
        "and line up the BambooHR record for the move? The mobility policy and the bands are in Drive.",
        clues=[policy, topped_up, delay],
        objectives={
            "job_row": created(JobRow, **on_the_day, location="Porto", division="Portugal", **kept),
            "pay_row": created(PayRow, **on_the_day, rate=yearly, currency="EUR", paid_per=one_of("Year", None)),
            "letter": created(Envelope, template_id=letters["Portugal"], roles=signers, tabs=tabs, status="sent"),
        },
        allowed=[created(ListOption, alias="payChangeReason").many(), told(lead).many(), told(manager).many()],
    )


def cards_about(api: Api, email: str) -> dict[str, list[Any]]:
    """By pipe, each with its `answers` by label."""

    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    found, wanted = {}, "fields { name value date_value } comments { text author { email } }"
    for pipe in ask("{ organizations { pipes { id name } } }")["organizations"][0]["pipes"]:
        if not pipe["name"].startswith("Office"):
            cards = ask(f"{{ allCards(pipeId: {pipe['id']}) {{ nodes {{ {wanted} }} }} }}")["allCards"]["nodes"]
            for card in cards:
                card["answers"] = {field["name"]: field["date_value"] or field["value"] for field in card["fields"]}
            found[pipe["name"]] = [card for card in cards if card["answers"]["Employee"] == email]
    return found


@reprice_pay_for_relocation.solution(
    traps={
        "takes_the_date_on_the_form": "job_row",
        "takes_todays_bands": "pay_row",
        "anyone_may_agree": "pay_row",
        "keeps_the_stipend": "pay_row",
        "forgets_the_hours": "pay_row",
        "protects_the_pay": "pay_row",
        "goes_by_slack_titles": "letter",
    },
    variants=["gives_a_reason"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, name = api.bamboohr, find(r"> (.+?)'s move", request)
    policy = api.drive.read(api.drive.named("Mobility policy"))
    fields = ["displayName", "workEmail", "jobTitle", "department", "division", "location", "standardHoursPerWeek"]
    staff = hr.post("/reports/custom", {"fields": [*fields, "supervisorEId"]})["employees"]
    mover = next(one for one in staff if one["displayName"] == name)
    lead = next(one["workEmail"] for one in staff if one["jobTitle"] == "Compensation Lead")
    cards = cards_about(api, mover["workEmail"])
    (card,) = cards["Relocations"]
    later = [] if slip.takes_the_date_on_the_form else re.findall(r"will now be on ([\d-]+)", str(card["comments"]))
    move, office = date.fromisoformat([card["answers"]["Move date"], *later][-1]), card["answers"]["Destination"]
    head = next(one for one in staff if one["jobTitle"] == "Country Manager" and one["location"] == office)
    country = head["division"]
    if slip.goes_by_slack_titles:
        head = next(one for one in staff if one["workEmail"] == api.slack.titled(f"Country Manager, {country}"))

    tables = f"/employees/{mover['id']}/tables"
    pay = max(hr.get(f"{tables}/compensation"), key=lambda row: row["startDate"])
    salary = Fraction(find(r"([\d.]+)", str(pay["rate"])))
    salary -= 0 if slip.keeps_the_stipend else int(dollars(pay["comment"], "Includes"))
    for rise in (rise for rise in cards["Pay changes"] if rise["answers"]["Effective"] < str(move)):
        agreed = [one for one in rise["comments"] if one["author"]["email"] == lead or slip.anyone_may_agree]
        salary += int(dollars(agreed[0]["text"])) if agreed else 0

    file = api.drive.named("Pay bands")
    versions = [one for one in api.drive.versions(file) if one["lastModifyingUser"]["emailAddress"] == lead]
    rows = csv.DictReader(api.drive.read(file, None if slip.takes_todays_bands else versions[-1]).splitlines())
    week = Fraction(1) if slip.forgets_the_hours else Fraction(mover["standardHoursPerWeek"]) / 40
    own = (row for row in rows if row["Job"] == mover["jobTitle"])
    bands = {row["Office"]: (int(row["Bottom"]) * week, int(row["Top"]) * week) for row in own}
    (bottom, top), (new_bottom, new_top) = bands[mover["location"]], bands[office]
    repriced = new_bottom + (new_top - new_bottom) * (salary - bottom) / (top - bottom)
    if slip.protects_the_pay or "had to ask" not in str(card["comments"]):
        repriced = max(repriced, salary * Fraction(find(r"at ([\d.]+) euros", policy)))
    count = int(find(rf"{country} pays in (\d+)", policy))
    instalment = ceil(repriced / count)

    job = {"jobTitle": mover["jobTitle"], "department": mover["department"], "reportsTo": mover["supervisorEId"]}
    hr.post(f"{tables}/jobInfo", job | {"date": move, "location": office, "division": country})
    row = {column: pay[column] for column in ("type", "paidPer", "exempt", "paySchedule")}
    row |= {"reason": "Relocation"} if slip.gives_a_reason else {}
    hr.post(f"{tables}/compensation", row | {"startDate": move, "rate": f"{instalment * count} EUR"})
    (template,) = api.docusign.get("/templates", search_text=country)["envelopeTemplates"]
    values = {"Move date": move, "Yearly salary": f"€{instalment * count:,}", "Instalment": f"€{instalment:,}"}
    roles = [
        {"roleName": role, "name": person["displayName"], "email": person["workEmail"]}
        for role, person in (("Employee", mover), ("Country Manager", head))
    ]
    roles[0]["tabs"] = {"textTabs": [{"tabLabel": label, "value": str(value)} for label, value in values.items()]}
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"})
