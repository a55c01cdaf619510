"""Sponsored staff are checked for renewals and amendments, against typed dates and closed cases gone stale."""

import re
from datetime import date, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail

HANDBOOK = """
Sponsored staff are those with a permit type in BambooHR. The newest scans in their files beat the typed expiry dates:
correct any that differ, and change nothing else there.

Renewal. It is due ahead of the earlier of the permit's and the passport's expiry: Skilled Worker {0} days, Company
Transfer {1} days. Count calendar days, weekends or not. Open a case for each that is due within six months of today.
None is needed for someone who leaves us before that expiry, has gained permanent residence, or has an application
that is with the authorities now. Counsel complete a case when they file, whatever comes of it later.

Amendment. A permit names a city and an occupation family. Open a case, due 14 days from today, for anyone who now
works in another, or whom we have agreed to move to another. A new title in the same family needs nothing.

Families. Engineering: Developer, Software Engineer. Analysis: Data Analyst, Insight Analyst. Product: Product Owner.

Each case is a new task in the Immigration cases project in Asana, with the person's full name in its title and its
Case type set. Assign it to whichever counsel is now taking new cases for the permit's country. They tell the person.
"""
PERMIT = "Work permit, {country}. Holder: {name}. Class: {kind}. City: {city}. Occupation: {family}. Expires {expiry}."
PASSPORT = "Passport of {name}. Expires {expiry}."
STEPS = {"Collect payslips": "The last three months.", "Get the employer's letter": "Signed by the Head of People."}
SETTLED = "Lodged alongside the permit. Permanent residence was granted on {}."
RETURNED = "The authority has sent this back unprocessed, as the form was out of date. We have to start again."
CITIES = {"Canada": ["Toronto", "Vancouver", "Ottawa"], "United Kingdom": ["London", "Leeds", "Bristol"]}
TITLES = {"Developer": "Engineering", "Data Analyst": "Analysis"}


@scenario(size="batch", work="audit", twists=["stale", "evidence"])
def open_visa_renewal_cases(
    company: Company, bamboohr: BambooHR, asana: Asana, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    leads = {"Skilled Worker": random.choice([105, 120]), "Company Transfer": random.choice([60, 75])}
    handbook = confluence.page("Mobility handbook", HANDBOOK.format(*leads.values()), space="People", by=head, on=250)
    former, successor, british = (company.hire("Immigration Counsel", "Legal") for _ in range(3))
    project = asana.project(
        "Immigration cases",
        "Renewals and amendments for sponsored staff. Counsel post here when their cover changes.",
        members=[former, successor, british],
        custom_fields=[asana.custom_field("Case type", "Renewal", "Amendment")],
        on=500,
    )
    cover = "For new cases, {} takes Canada and {} takes the United Kingdom."
    asana.status_update(project, former, "on_track", cover.format(former.name, british.name), on=440)
    handover = asana.status_update(project, former, "on_track", cover.format(successor.name, british.name), on=12)
    bamboohr.custom_field("Permit type", tuple(leads))
    for name in ("Permit expiry", "Passport expiry"):
        bamboohr.custom_field(name, "date")
    countries: dict[Person, str] = {}
    dues: dict[Person, date] = {}
    corrections: list[Assertion] = []

    def sponsor(
        *, soon: bool, limit: str = "Permit", mistyped: bool = False, remote: bool = False, lives_away: bool = False
    ) -> Person:
        """`limit` is the document that runs out first. A mistyped date is on the wrong side of the six months."""
        title, kind = random.choice(list(TITLES)), random.choice(list(leads))
        country = list(CITIES)[len(countries) % 2]
        person, city = company.hire(title, "Engineering"), CITIES[country][0]
        countries[person] = country
        dues[person] = company.ago(-random.randint(*(20, 165) if soon else (200, 380)))
        expiries = {document: company.ago(-random.randint(700, 1400)) for document in ("Permit", "Passport")}
        expiries[limit] = dues[person] + timedelta(days=leads[kind])
        typed = {f"custom{document}Expiry": expiry for document, expiry in expiries.items()}
        if mistyped:
            typed[f"custom{limit}Expiry"] += relativedelta(years=1) if soon else company.ago(-90) - dues[person]
        home = CITIES[country][2] if lives_away else city
        fields: dict[str, Any] = {"location": "Remote" if remote else city, "city": home, "country": country, **typed}
        employee = bamboohr.hire(person, random.randint(700, 1200), customPermitType=kind, **fields)
        holder = {"name": person.name, "country": country, "kind": kind, "city": city, "family": TITLES[title]}
        bamboohr.file(person, "Work permit.pdf", PERMIT.format(**holder, expiry=expiries["Permit"]), on=380)
        bamboohr.file(person, "Passport.pdf", PASSPORT.format(**holder, expiry=expiries["Passport"]), on=380)
        if mistyped:
            corrections.append(updated(employee, custom_fields={f"custom{limit}Expiry": expiries[limit]}))
        return person

    filed, returned, resident, quietly_resident, leaver, late_leaver = (sponsor(soon=True) for _ in range(6))
    relocating, changing_family, retitled = (sponsor(soon=False) for _ in range(3))
    short_passport, misread = sponsor(soon=True, limit="Passport"), sponsor(soon=True, mistyped=True)
    not_yet = sponsor(soon=False, limit="Passport", mistyped=True)
    moved_house = sponsor(soon=False, remote=True, lives_away=True)
    homeworker, commuter = sponsor(soon=False, remote=True), sponsor(soon=False, lives_away=True)
    plain = [sponsor(soon=True) for _ in range(company.count(2))]
    bamboohr.terminate(leaver, dues[leaver] + timedelta(days=30), "End of fixed term", on=90)
    bamboohr.terminate(late_leaver, dues[late_leaver] + timedelta(days=170), "End of fixed term", on=90)
    move = bamboohr.job(relocating, -random.randint(30, 60), location=CITIES[countries[relocating]][1], on=20)
    bamboohr.job(changing_family, random.randint(5, 20), jobTitle="Product Owner")
    bamboohr.job(retitled, 40, jobTitle="Software Engineer" if retitled.title == "Developer" else "Insight Analyst")

    clues: list[Record] = [handbook, handover, move]
    for person in company.shuffled([filed, returned, resident, quietly_resident, short_passport, commuter, retitled]):
        counsel = former if countries[person] == "Canada" else british
        opened = random.randint(45, 60) if person in (filed, returned) else random.randint(425, 438)
        values: dict[str, Any] = {"by": head, "on": opened, "assignee": counsel}
        task = asana.task(project, f"Permit renewal: {person.name}", custom={"Case type": "Renewal"}, **values)
        steps = STEPS | (
            {"Residence application": SETTLED.format(company.ago(35))} if person == quietly_resident else {}
        )
        for name, notes in list(steps.items())[-2:]:
            step = asana.task(task, name, notes, **values)
            asana.complete(step, by=counsel, on=34 if "granted" in notes else opened - 5)
        clues += [step] * (person == quietly_resident)
        asana.complete(task, by=counsel, on=opened - 20)
        if person in (filed, returned):
            gmail.mail(counsel, "Renewal filed", f"We filed the renewal for {person.name} today.", on=opened - 20)
        if person == filed:
            asana.comment(task, counsel, "The authority has acknowledged it. Expect four months.", on=8)
        if person == returned:
            clues.append(asana.comment(task, counsel, RETURNED, on=9))
        if person == resident:
            clues.append(gmail.mail(counsel, "Good news", f"{person.name} now has permanent residence.", on=50))

    def case(person: Person, kind: str = "Renewal") -> Assertion:
        return created(
            Task,
            name=mentions(person.name),
            project_ids=[project],
            custom={"Case type": kind},
            due_on=dues[person] if kind == "Renewal" else company.ago(-14),
            assignee=(successor if countries[person] == "Canada" else british).email,
            completed=False,
        )

    spared = {
        "already_filed": [filed],
        "permanent_residents": [resident, quietly_resident],
        "not_needed": [leaver, not_yet, retitled, homeworker, commuter],
    }
    return Brief(
        requester=head,
        request="It's time for the half-yearly check of our sponsored staff. Please go through them against the "
        "mobility handbook in Confluence and open a case for everyone who needs immigration action.",
        clues=clues,
        objectives={
            "renewals": [case(person) for person in (*plain, late_leaver, short_passport)],
            "scan_beats_field": case(misread),
            "application_returned": case(returned),
            "new_family": case(changing_family, "Amendment"),
            "agreed_move": case(relocating, "Amendment"),
            "works_from_a_new_home": case(moved_house, "Amendment"),
            "typed_dates": corrections,
        },
        guardrails={
            reason: [never(created(Task, name=mentions(person.name))) for person in people]
            for reason, people in spared.items()
        },
    )


@open_visa_renewal_cases.solution(
    traps={
        "skips_case_comments": "application_returned",
        "skips_subtasks": "permanent_residents",
        "reads_only_current_jobs": "agreed_move",
        "ignores_home_addresses": "works_from_a_new_home",
        "trusts_typed_dates": "scan_beats_field",
    },
    variants=["titles_by_name_alone"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, handbook = api["asana"], api.confluence.read("Mobility handbook")
    (project,) = (one for one in asana.every("/projects", "data") if one["name"] == "Immigration cases")
    (setting,) = asana.get(f"/projects/{project['gid']}/custom_field_settings")["data"]
    kinds = {option["name"]: option["gid"] for option in setting["custom_field"]["enum_options"]}
    updates = asana.every("/status_updates", "data", parent=project["gid"], opt_fields="text,created_at")
    cover = max(updates, key=lambda update: update["created_at"])["text"]
    counsel = {country: name for name, country in re.findall(r"(?:,|and) (.+?) takes (?:the )?(Canada|U[\w ]+)", cover)}
    news = {mail.text for mail in api.gmail.search('"permanent residence" OR subject:"Renewal filed"')}
    for task in asana.every(f"/projects/{project['gid']}/tasks", "data"):
        name, path = task["name"].partition(": ")[2], f"/tasks/{task['gid']}"
        if not slip.skips_case_comments and "sent this back" in str(asana.every(f"{path}/stories", "data")):
            news = {text for text in news if name not in text}
        steps = [] if slip.skips_subtasks else asana.every(f"{path}/subtasks", "data", opt_fields="name,notes")
        if "residence was granted" in str(steps):
            news.add(name)

    fields = ["displayName", "workEmail", "city", "terminationDate", "customPermitType"]
    typed = {"Work permit.pdf": "customPermitExpiry", "Passport.pdf": "customPassportExpiry"}
    staff = api.bamboohr.post("/reports/custom", {"fields": [*fields, *typed.values()]})["employees"]
    emails = {one["displayName"]: one["workEmail"] for one in staff}
    rows = sorted(api.bamboohr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    jobs = {row["employeeId"]: row for row in rows if row["date"] <= str(api.today) or not slip.reads_only_current_jobs}
    for person in (one for one in staff if one.get("customPermitType")):
        name, scans, job = person["displayName"], api.bamboohr.files(person["id"]), jobs[person["id"]]
        expiries = {field: find(r"Expires (\S+)\.", scans[file]) for file, field in typed.items()}
        if wrong := {field: expiry for field, expiry in expiries.items() if person[field] != expiry}:
            api.bamboohr.post(f"/employees/{person['id']}", wrong)
        expiry = min(person[field] if slip.trusts_typed_dates else scanned for field, scanned in expiries.items())
        lead = int(find(person["customPermitType"] + r" (\d+) days", handbook))
        due, permit, cases = date.fromisoformat(expiry) - timedelta(days=lead), scans["Work permit.pdf"], {}
        is_covered = any(name in text for text in news) or "1" < (person.get("terminationDate") or "") < expiry
        if due <= api.today + relativedelta(months=6) and not is_covered:
            cases["Renewal"] = due
        home = "" if slip.ignores_home_addresses else person["city"]
        city = home if job["location"] == "Remote" else job["location"]
        family = find(rf"(\w+): [^.:]*{job['jobTitle']}", handbook)
        if f"City: {city}" not in permit or f"Occupation: {family}" not in permit:
            cases["Amendment"] = api.today + timedelta(days=int(find(r"due (\d+) days from", handbook)))
        for kind, day in cases.items():
            task = {
                "name": name if slip.titles_by_name_alone else f"{kind}: {name}",
                "projects": [project["gid"]],
                "assignee": emails[counsel[find(r"permit, (.+?)\.", permit)]],
                "due_on": day,
                "custom_fields": {setting["custom_field"]["gid"]: kinds[kind]},
            }
            asana.post("/tasks", {"data": task})
