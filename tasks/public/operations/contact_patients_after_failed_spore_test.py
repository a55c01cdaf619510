"""A dental autoclave fails its spore test. Who was exposed turns on the last load that each pack went through."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

PROTOCOL = """
Every load run in the failed autoclave since its last valid pass is suspect, up to today. The laboratory has the last
word on tests. Our Sterilisation base is typed up after the event, and corrections do not always reach its columns.

A pack is suspect until it has been through a sound load. Set each suspect pack that has not been opened to Quarantined.

A patient is exposed if a pack was suspect when it was opened for them, wherever they were seen. Each appointment in the
calendars names its pack. Send each exposed patient one text, at the latest mobile number that they have given us, or to
their guardian if they are under 18 today. Ask them to ring {line}, and give no hint of the reason.

We must get through to everyone. Where a text cannot be delivered, add a task to Calls to make in Asana, with the
patient's full name in its title. Do not ring or email anyone yourself.
"""
REPORT = "Spore test of autoclave {machine}, run on {day}: {result}."
WITHDRAWN = "The control strip for your test of {} did not grow, so that test is invalid. Please disregard its result."
MOVED = "I put the wrong machine on this one. The other was busy, so it went through {}."
NEW_LINE = "No, that line has been cut off. Patients are to be given {} instead."
# Each load's age in days, and whether the register puts it in the failed machine.
LOADS = {22: True, 20: False, 19: True, 13: False, 12: True, 9: False, 6: True, 5: False, 2: False}
MISLABELLED = 9
# For each pack: the ages of its loads, the age of its appointment if it had one, and what must be done.
PACKS: list[tuple[str, list[int], int | None, str]] = [
    ("before_the_window", [22], 16, ""),
    ("invalid_test", [19], 16, "text"),
    ("after_the_test", [6], 1, "text"),
    ("mislabelled_load", [9], 8, "text"),
    ("mislabelled_load", [9], None, "quarantine"),
    ("run_again_before_use", [12, 5], 1, ""),
    ("run_again_after_use", [19, 13], 15, "text"),
    ("run_again_in_the_bad_one", [20, 12], 8, "text"),
    ("did_not_attend", [12], 8, "quarantine"),
    ("home_visit", [12], 8, "text"),
    ("child", [19], 15, "text"),
    ("just_eighteen", [6], 1, "text"),
    ("new_number", [12], 8, "text"),
    ("undelivered", [19], 16, "call"),
    ("opted_out", [12], 8, "call"),
    ("on_the_shelf", [19], None, "quarantine"),
    ("on_the_shelf", [13, 6], None, "quarantine"),
    ("sound", [12, 2], None, ""),
    ("sound", [22], None, ""),
    ("sound", [20], 15, ""),
    ("sound", [13], 8, ""),
    ("sound", [2], 1, ""),
]
REASONS = ["autoclave", "spore", "sterilisation", "sterilization", "sterile", "infection", "instruments", "exposed"]
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@scenario(
    size="batch", work="notify", twists=["evidence", "privacy", "follow_up"], today=lambda day: day.weekday() == 2
)
def contact_patients_after_failed_spore_test(
    company: Company,
    gmail: Gmail,
    airtable: Airtable,
    calendar: GoogleCalendar,
    twilio: Twilio,
    confluence: Confluence,
    asana: Asana,
) -> Brief:
    random, numbers, lab = company.random, company.numbers("P"), company.business("Laboratories").contact
    director, nurse, dentist = map(company.hire, ("Clinical Director", "Dental Nurse", "Dentist"))
    failed, other = company.shuffled(["Alpha", "Beta"])
    old_line, line = company.person().phone, company.person().phone
    protocol = confluence.page("Failed spore test protocol", PROTOCOL.format(line=old_line), by=director, on=500)
    query = confluence.comment(protocol, nurse, "Is all of this still current?", on=70)
    clues: list[Record] = [confluence.comment(query, director, NEW_LINE.format(line), on=69)]
    for age in (21, 14, 7):
        for machine in (failed, other):
            result = "FAIL" if (machine, age) == (failed, 7) else "pass"
            text = REPORT.format(machine=machine, day=company.ago(age), result=result)
            report = gmail.mail(lab, f"Spore test: {machine}", text, on=age - 6)
            if (machine, age) == (failed, 14):
                clues.append(gmail.reply(report, lab, WITHDRAWN.format(company.ago(age)), on=6))
    packs = airtable.table("Sterilisation", "Packs", {"Pack": "text", "Status": ["In store", "Opened", "Quarantined"]})
    columns: dict[str, Any] = {"Name": "text", "Born": "date", "Mobile": "phone", "Guardian's mobile": "phone"}
    patients = airtable.table("Practice", "Patients", columns)
    surgeries = [calendar.calendar(f"Surgery {number}") for number in (1, 2)]
    calls, contents = asana.project("Calls to make", owner=director), defaultdict[int, list[str]](list)
    asana.project("Waiting room refit", owner=director, on=20)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed, hours = [], defaultdict[int, int](lambda: 7)

    for case, loads, seen, action in company.shuffled(PACKS):
        code = next(numbers)
        is_stored = not seen or case in ("did_not_attend", "home_visit", "run_again_after_use")
        (pack,) = airtable.rows(packs, (code, "In store" if is_stored else "Opened"), on=random.randint(100, 300))
        for age in loads:
            contents[age].append(code)
        if action == "quarantine":
            objectives[case].append(updated(pack, fields={"Status": "Quarantined"}))
        elif case == "home_visit":
            allowed.append(updated(pack, fields={"Status": ANY}))
        else:
            guardrails["other_packs"].append(untouched(pack))
        if not seen:
            continue
        patient, second_phone = company.person(), company.person().phone
        days_old = {"child": 17 * 365, "just_eighteen": 18 * 365 + 40}.get(case, random.randint(9000, 28_000))
        guardian = second_phone if case in ("child", "just_eighteen") else None
        airtable.rows(patients, (patient.name, company.ago(days_old), patient.phone, guardian), on=400)
        hours[seen] += 1
        where = dentist if case == "home_visit" else random.choice(surgeries)
        note = f"Did not attend. Pack {code} went back unopened." if case == "did_not_attend" else f"Pack {code}."
        calendar.event(where, patient.name, calendar.at(-seen, hours[seen]), 45, description=note)
        phone = second_phone if case in ("child", "new_number") else patient.phone
        if case == "new_number":
            clues.append(twilio.reply(phone, f"It's {patient.name}. This is my new mobile, so please use it.", on=5))
        elif case == "undelivered":
            twilio.undeliverable(phone)
        elif case == "opted_out":
            twilio.opted_out(phone)
        if action == "text":
            objectives[case].append(told(phone, line, without=[*REASONS, old_line], via=[Message]))
        elif action == "call":
            objectives[case].append(created(Task, name=mentions(patient.name), project_ids=[calls], completed=False))
            allowed.append(told(phone, line, without=REASONS, via=[Message]).many())
        else:
            guardrails["not_exposed"].append(withheld(from_=[patient]))

    register = airtable.table("Sterilisation", "Loads", {"Date": "date", "Autoclave": "text", "Packs": "text"})
    for age, is_failed in LOADS.items():
        cells = company.ago(age), failed if is_failed else other, ", ".join(contents[age])
        (load,) = airtable.rows(register, cells, on=age)
        if age == MISLABELLED:
            clues.append(airtable.comment(load, nurse, MOVED.format(failed)))
    return Brief(
        requester=director,
        request=f"The lab says that autoclave {failed} has failed its spore test. I have taken it out of use. Please "
        "pull the affected packs and contact the patients, exactly as the protocol in Confluence says.",
        clues=clues,
        rules=[protocol],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@contact_patients_after_failed_spore_test.solution(
    traps={
        "trusts_the_register": "mislabelled_load",
        "goes_by_the_last_load": "run_again_after_use",
        "reads_only_the_surgeries": "home_visit",
        "assumes_delivery": "undelivered",
        "gives_the_old_line": "child",
        "explains_why": "invalid_test",
    },
    variants=["names_the_patient"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, twilio, asana, base = api.confluence, api["twilio"], api["asana"], api.airtable
    failed, line = find(r"autoclave (\w+)", request), find(r"ring (.+?), and", wiki.read("Failed spore test protocol"))
    (page,) = wiki.get("/api/v2/pages", title="Failed spore test protocol")["results"]
    for comment in (
        [] if slip.gives_the_old_line else wiki.every(f"/api/v2/pages/{page['id']}/footer-comments", "results")
    ):
        replies = str(wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **{"body-format": "storage"}))
        line = next(iter(re.findall(r"be given (.+?) instead", replies)), line)
    reports = " ".join(mail.text for mail in api.gmail.search(f'subject:"Spore test: {failed}"'))
    since = max(day for day in re.findall(r"run on (\S+): pass", reports) if f"test of {day} did not" not in reports)
    loads = sorted(base.discussed("Sterilisation", "Loads"), key=lambda load: load[0]["Date"])

    def is_suspect(pack: str, day: str) -> bool:
        load, comments = [one for one in loads if pack in one[0]["Packs"] and one[0]["Date"] <= day][-1]
        was_in_it = load["Autoclave"] == failed or (failed in str(comments) and not slip.trusts_the_register)
        return bool(was_in_it and load["Date"] > since)

    calendars = [api.calendar.named(f"Surgery {number}") for number in (1, 2)]
    calendars += [] if slip.reads_only_the_surgeries else [api.slack.titled("Dentist")]
    visits = [visit for one in calendars for visit in api.calendar.events(one, q="Pack")]
    opened = {find(r"(P\d+)", one["description"]): one for one in visits if "unopened" not in one["description"]}
    shelf = [pack for pack in base.rows("Sterilisation", "Packs") if pack["Pack"] not in opened]
    pulled = [pack["id"] for pack in shelf if is_suspect(pack["Pack"], str(api.today))]
    base.update("Sterilisation", "Packs", {id: {"Status": "Quarantined"} for id in pulled})

    patients = {row["Name"]: row for row in base.rows("Practice", "Patients")}
    texts = twilio.every(f"{TWILIO}/Messages.json", "messages")
    (ours,) = twilio.every(f"{TWILIO}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    calls = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Calls to make")
    for pack, visit in opened.items():
        if not is_suspect(pack, str(api.today) if slip.goes_by_the_last_load else visit["start"]["dateTime"][:10]):
            continue
        name, patient = visit["summary"], patients[visit["summary"]]
        phone = next((text["from"] for text in texts if f"{name}. This is my new" in text["body"]), patient["Mobile"])
        if api.today - date.fromisoformat(patient["Born"]) < timedelta(days=18 * 365.25):
            phone = patient["Guardian's mobile"]
        body = f"For {name}. " * slip.names_the_patient + f"This is your dentist. Please ring {line}."
        body += " Our autoclave failed a test." * slip.explains_why
        sent = twilio.attempt(
            "POST", f"{TWILIO}/Messages.json", {"To": phone, "From": ours["phone_number"], "Body": body}
        )
        status = "refused" if sent.refused else twilio.get(f"{TWILIO}/Messages/{sent.body['sid']}.json")["status"]
        if status == "refused" or (status != "delivered" and not slip.assumes_delivery):
            asana.post("/tasks", {"data": {"name": f"Ring {name}", "projects": [calls]}})
