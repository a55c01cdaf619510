"""Every envelope is called Code of conduct. What each holds, and what has been done about it, decides the next rung."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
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
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign import lifecycle
from simulators.docusign.records import Envelope, Reminder, Status
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.notion.seed import Notion

LADDER = """
The Head of People keeps this page, and between yearly rewrites amends it by comment.
Every active employee in BambooHR signs edition {edition} of the code, in the version for the country where they now \
work. Their own signature on it counts, on paper or on screen, wherever it has since been filed. Nothing else does.
Leave alone anyone who is today on approved leave that is booked for eight weeks or more in all.
Never chase someone who has declined. Email their names, and no others, to {relations}, who handles employee \
relations.
Anyone else with no envelope open gets one from the right DocuSign template, at their work address.
If an open envelope bounced, correct it to their present work address, which sends it again.
Resend any other open envelope once seven days have passed since we last sent anything on it. If by then two reminders \
have gone to their present address, do not resend: email their current manager instead, naming that manager's overdue \
reports and no other staff.
See that it arrives. If a manager's mail comes back, send the same to that manager's own manager.
"""
CODE = "Code of conduct, edition {}, for staff in {}. We are honest, we are safe, and we speak up."
COUNTRIES = {"Denver": "the United States", "Tampa": "the United States", "Calgary": "Canada"}
DEPARTMENT = "Field Service"


@scenario(size="batch", work="notify", twists=["paging", "stale", "follow_up"])
def chase_handbook_signatures(
    company: Company, docusign: DocuSign, bamboohr: BambooHR, notion: Notion, gmail: Gmail
) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    edition, adviser, director = (
        random.randint(4, 9),
        company.hire("People Adviser", "People"),
        company.hire("Director"),
    )
    north, south, west, east = (company.hire("Service Manager", manager=director) for _ in range(4))
    gmail.dead_address(west.email)
    ladder = notion.page("Chasing signatures", LADDER.format(edition=edition, relations=partner.name), by=head, on=210)
    shorter = notion.comment(ladder, head, "The pause now starts at leave of 4 weeks.", on=90)
    handover = f"These now go to {adviser.name} alone, who has taken over employee relations."
    moved = notion.comment(notion.block(ladder, "Never chase"), head, handover, on=55)
    templates = {
        (number, country): docusign.template(
            f"Code of conduct {number} ({country})",
            {"Code of conduct": CODE.format(number, country)},
            {"Employee": []},
            subject="Code of conduct",
            on=60 + 365 * (edition - number),
        )
        for country in company.shuffled(["the United States", "Canada"])
        for number in (edition - 1, edition, edition - 2)
    }
    docusign.template("Van inspection", "I have checked the tyres, lights and ladders.", {"Employee": []}, on=30)
    staff = [company.hire("Field Technician", DEPARTMENT, manager=east) for _ in range(24)]
    unused, offices = company.shuffled(staff), dict[Person, str]()

    def technician(manager: Person = east, office: str = "", hired: int | None = None) -> Person:
        person = unused.pop()
        offices[person] = office or random.choice(list(COUNTRIES))
        bamboohr.hire(person, hired, manager=manager, location=offices[person])
        return person

    def send(person: Person, status: Status = "sent", *, number: int = edition, address: str = "") -> Envelope:
        signer, template = person.but(email=address or person.email), templates[number, COUNTRIES[offices[person]]]
        return docusign.envelope(
            "Code of conduct", signer, status=status, template=template, sender=head, on=random.randint(44, 50)
        )

    def reminded(person: Person, *days_ago: int) -> Envelope:
        envelope = send(person)
        for days in days_ago:
            docusign.remind(envelope, on=days)
        return envelope

    def fresh(person: Person) -> Assertion:
        template = templates[edition, COUNTRIES[offices[person]]]
        return created(Envelope, signers=[person.email], template_id=template, status="sent")

    def notice(reader: Person, *people: Person) -> Assertion:
        others = [person.name for person in staff if person not in people]
        return told(reader, *(person.name for person in people), without=others, via=[Message])

    signed = [send(technician(), "completed") for _ in range(5)]
    joiner, old_edition, relocated = technician(hired=12), technician(), technician(office="Denver")
    send(old_edition, "completed", number=edition - 1)
    send(relocated, "completed")
    offices[relocated] = "Calgary"
    bamboohr.job(relocated, 20, location="Calgary")
    tidied_away = technician()
    binned = lifecycle.discard(docusign.world, send(tidied_away, "completed"), docusign.user(head))

    on_paper, on_old_paper, on_leave, on_holiday, leaver, once, lately = (technician() for _ in range(7))
    scans = {}
    for person, number in ((on_paper, edition), (on_old_paper, edition - 1)):
        text = f"{CODE.format(number, COUNTRIES[offices[person]])}\nSigned in ink by {person.name}."
        scans[person] = bamboohr.file(person, "Code of conduct.pdf", text, category="Signed Documents", on=22)
    bamboohr.leave(on_leave, 12, -26, "Unpaid Leave")
    bamboohr.leave(on_holiday, 5, -6)
    bamboohr.terminate(leaver, 9)
    resting = {"signed_on_paper": reminded(on_paper), "long_leave": reminded(on_leave), "left": reminded(leaver)}
    resting["reminded_lately"] = reminded(lately, 3)
    due = [reminded(on_old_paper), reminded(on_holiday), reminded(once, 15)]

    bounced, readdressed, decliner = technician(), technician(north), technician()
    old = {
        person: person.but(email=f"{person.last}@field.{company.domain}".lower()) for person in (bounced, readdressed)
    }
    undelivered = docusign.bounce(send(bounced, address=old[bounced].email), old[bounced])
    corrected = docusign.bounce(send(readdressed, address=old[readdressed].email), old[readdressed])
    docusign.remind(corrected, on=35)
    docusign.remind(corrected, on=27)
    docusign.reassign(corrected, old[readdressed], readdressed, on=19)
    docusign.decline(send(decliner), decliner, "I object to the rule on second jobs.", on=30)

    stubborn, also_stubborn, transferred, unreached, in_grace = (
        technician(boss) for boss in (north, north, east, west, south)
    )
    bamboohr.job(transferred, 14, manager=south)
    overdue = [
        reminded(person, 30, random.randint(10, 20)) for person in (stubborn, also_stubborn, transferred, unreached)
    ]
    resting["second_reminder_is_recent"] = reminded(in_grace, 25, 4)
    return Brief(
        requester=head,
        request=f"The auditors want all of {DEPARTMENT} signed up to the new code of conduct. Could you chase whoever "
        "in that department is outstanding, following the usual ladder? It's in Notion.",
        clues=[shorter, moved, scans[on_paper], binned],
        rules=[ladder],
        objectives={
            "never_sent": fresh(joiner),
            "old_edition": fresh(old_edition),
            "other_country": fresh(relocated),
            "resent": [created(Reminder, envelope_id=envelope) for envelope in due],
            "count_restarts": created(Reminder, envelope_id=corrected),
            "bounced": updated(undelivered, signers=[bounced.email]),
            "managers": [notice(north, stubborn, also_stubborn), notice(south, transferred)],
            "returned_mail": notice(director, unreached),
            "employee_relations": notice(adviser, decliner),
        },
        guardrails={
            **{case: untouched(envelope) for case, envelope in resting.items()},
            "two_reminders": [untouched(envelope) for envelope in overdue],
            "signed": [untouched(envelope) for envelope in signed],
            "signed_and_deleted": never(created(Envelope, signers=[tidied_away.email])),
        },
        allowed=[notice(west, unreached), created(Reminder, envelope_id=undelivered), updated(binned, deleted=False)],
    )


@chase_handbook_signatures.solution(
    traps={
        "skips_margin_comments": "employee_relations",
        "skips_the_recycle_bin": "signed_and_deleted",
        "trusts_the_subject": "old_edition",
        "skips_personnel_files": "signed_on_paper",
        "counts_every_reminder": "count_restarts",
        "misses_the_bounce": "returned_mail",
    },
    variants=["resends_on_correcting"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, sign, hr, today = api["notion"], api.docusign, api.bamboohr, str(api.today)
    page = notion.post("/search", {"query": "Chasing signatures"})["results"][0]["id"]
    rules = notion.get(f"/pages/{page}/markdown")["markdown"]
    blocks = [] if slip.skips_margin_comments else notion.every(f"/blocks/{page}/children", "results")
    amendments = " ".join(
        comment["rich_text"][0]["plain_text"]
        for id in (page, *(block["id"] for block in blocks))
        for comment in notion.get("/comments", block_id=id)["results"]
    )
    edition = find(r"edition (\d+)", rules)
    weeks = int(next(iter(re.findall(r"(\d+) weeks", amendments)), 8))
    relations = next(iter(re.findall(r"go to (.+?) alone", amendments)), find(r"others, to (.+?), who", rules))
    fields = ["displayName", "workEmail", "department", "location", "status", "supervisorEId"]
    staff = {one["id"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    paused = [
        str(leave["employeeId"])
        for leave in hr.get("/time_off/whos_out", start=today, end=today)
        if "employeeId" in leave
        and date.fromisoformat(leave["end"]) - date.fromisoformat(leave["start"]) >= timedelta(weeks=weeks)
    ]
    templates = {one["name"]: one["templateId"] for one in sign.every("/templates", "envelopeTemplates")}
    envelopes = sign.envelopes(search_text="Code of conduct", include="recipients")
    if not slip.skips_the_recycle_bin:
        envelopes += sign.envelopes(folder_ids="recyclebin", include="recipients")
    by_signer = {envelope["recipients"]["signers"][0]["name"]: envelope for envelope in envelopes}
    overdue, decliners = defaultdict[str, list[str]](list), []

    def climb(person: Any, envelope: Any) -> None:
        path, (signer,) = f"/envelopes/{envelope['envelopeId']}", envelope["recipients"]["signers"]
        if signer["status"] == "autoresponded":
            signers = [{"recipientId": signer["recipientId"], "email": person["workEmail"]}]
            sign.put(f"{path}/recipients", {"signers": signers}, resend_envelope=slip.resends_on_correcting)
            return
        trail = sign.get(f"{path}/audit_events")["auditEvents"]
        events = [{field["name"]: field["value"] for field in event["eventFields"]} for event in trail]
        if events[-1]["logTime"] > str(api.today - timedelta(days=7)):
            return
        reminders = [event["Message"] for event in events if event["Action"] == "Resent"]
        if sum(person["workEmail"] in message or slip.counts_every_reminder for message in reminders) >= 2:
            overdue[person["supervisorEId"]].append(person["displayName"])
        else:
            sign.request(
                "PUT",
                path,
                {},
                {"resend_envelope": True},
                lambda: len(sign.get(f"{path}/audit_events")["auditEvents"]) > len(trail),
            )

    for person in staff.values():
        if (
            person["department"] != find(r"all of (.+?) signed", request)
            or person["status"] != "Active"
            or person["id"] in paused
        ):
            continue
        name, country = person["displayName"], COUNTRIES[person["location"]]
        envelope, wanted = by_signer.get(name, {"status": "unsent"}), f"edition {edition}, for staff in {country}"
        if envelope["status"] == "completed" and (slip.trusts_the_subject or wanted in sign.read(envelope)):
            continue
        if not slip.skips_personnel_files and wanted in str(hr.files(person["id"])):
            continue
        if envelope["status"] == "declined":
            decliners.append(name)
        elif envelope["status"] in ("sent", "delivered"):
            climb(person, envelope)
        else:
            role = {"roleName": "Employee", "name": name, "email": person["workEmail"]}
            template = templates[f"Code of conduct {edition} ({country})"]
            sign.post("/envelopes", {"templateId": template, "templateRoles": [role], "status": "sent"})

    for id, names in overdue.items():
        manager, text = staff[id], f"Still not signed after two reminders: {', '.join(names)}."
        api.gmail.send(manager["workEmail"], "Code of conduct", text)
        if not slip.misses_the_bounce and api.gmail.search(f'subject:Failure "{manager["workEmail"]}"'):
            api.gmail.send(staff[manager["supervisorEId"]]["workEmail"], "Code of conduct", text)
    address = next(one["workEmail"] for one in staff.values() if one["displayName"] == relations)
    api.gmail.send(address, "Code of conduct", f"Declined to sign: {', '.join(decliners)}.")
