"""A former student asks a language school for all that it holds on her. Little of it is under the name she now uses."""

import re
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.families.google_files import DOCUMENT
from simulators.google_drive.records import File, Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.help_scout.records import Conversation
from simulators.help_scout.seed import HelpScout
from simulators.notion.seed import Notion
from simulators.stripe.records import Invoice
from simulators.stripe.seed import Stripe

PROCEDURE = """
Names and addresses change, but a student number does not. A request covers all that the school holds on that student,
whichever team keeps it and whatever it calls them.

Reception makes a folder for each request under Access requests in Drive. At no time may anyone outside the school be
able to see the pack, except at the Verified address on the student's Help Scout profile.

Copy into the folder every Drive file that is about the student, and leave the originals as they are. Withhold legal
advice, and any file that also reports on another student.

Add a Google Doc called Index. List in it the number of every Help Scout conversation that the student started or wrote
in, however it was filed and this request included, and of every Stripe invoice for their studies, whoever it was made
out to and whatever became of it. List nobody else's.

Share the folder with the verified address, to view only. Drive tells them, so write nothing yourself. Last, tag the
request pack-sent and close it.
"""
ASK = "I studied Spanish with you some years ago. Please send me everything that you hold about me."
ENTRY = "Diploma entry for {name}, student {number}. Scripts are marked blind, as candidate {candidate}."
MARKS = "Diploma oral, candidate {candidate}. Fluency {mark} out of 25. Hesitates over the subjunctive."
ADVICE = "Privileged legal advice on the refund claimed by {name}, student {number}. The school is not liable."
CLASS = "Evening class report. {0.name} ({1}) is coming on well. {2.name} ({3}) misses most weeks."


@scenario(size="deep", work="audit", twists=["identity", "privacy", "paging"])
def compile_subject_access_pack(
    company: Company, inbox: HelpScout, drive: GoogleDrive, stripe: Stripe, notion: Notion
) -> Brief:
    random, numbers, candidates = company.random, company.numbers("S"), company.numbers("C")
    officer, receptionist = company.hire("Privacy Officer", "Support"), company.hire("Receptionist", "Support")
    procedure = notion.page("Subject access requests", PROCEDURE, by=officer, on=330)
    student = company.person(first=random.choice(["Helen", "Marta", "Priya", "Yvonne"]))
    employer, number, candidate = company.business("Freight"), next(numbers), next(candidates)
    maiden, at_work = (
        company.person(first=student.first),
        company.person(employer, first=student.first, last=student.last),
    )
    namesake, other_number = (
        maiden.but(email=f"{next(candidates).lower()}@mail.example", phone=employer.phone),
        next(numbers),
    )
    for name in ("Student number", "Verified address"):
        inbox.customer_property(name)
    verified = {"student-number": number, "verified-address": student.email}
    profile = inbox.customer(at_work, student.email, properties=verified, on=500)
    inbox.customer(maiden, properties={"student-number": number}, on=1000)
    inbox.customer(namesake, properties={"student-number": other_number}, on=700)
    admissions, housing = inbox.mailbox("Admissions"), inbox.mailbox("Accommodation")

    def talk(person: Person, subject: str, text: str, age: int, **fields: Any) -> Conversation:
        fields.setdefault("status", "closed")
        return inbox.conversation(person, subject, text, on=age + random.randint(0, 20), **fields)

    request = inbox.conversation(at_work, "My data", ASK, on=6, assignee=receptionist)
    inbox.note(request, receptionist, "Rang her on the number that we hold, and it is her. The folder is made.", on=5)
    hosts = talk(company.person(), "Our lodger's key", "Could we have a spare cut?", 900, mailbox=housing)
    inbox.reply(hosts, maiden, "I am the lodger. It has turned up in my coat, so there is no need.", on=895)
    inbox.reply(hosts, receptionist, "Good news, thank you both.", on=894, status="closed")
    talks = [
        request,
        hosts,
        talk(maiden, "Which level?", "I did two years at school. Where should I start?", 970, mailbox=admissions),
        talk(student, "Copy of my certificate", "Could you post me another?", 420),
        talk(maiden, "Re: FREE taster week!!!", "Is this open to old students too?", 640, status="spam"),
    ]
    other_talks = [talk(namesake, "Evening classes", "Do you teach Italian?", 660, mailbox=admissions)]
    inbox.conversation(company.person(), "Term dates", "When does the next course begin?", on=1)

    def billed(customer: Any, text: str, age: int, status: Any = "paid") -> Invoice:
        return stripe.invoice(customer, (text, random.randrange(300, 900, 10) * 100), on=age, status=status)

    account, firm = stripe.customer(maiden, metadata={"student": number}, on=990), stripe.customer(employer)
    invoices = [billed(account, "Spanish, level 2", 950), billed(account, "Diploma fee", 800, "void")]
    invoices.append(billed(firm, f"Business Spanish for student {number}", 470))
    other_invoices = [
        billed(firm, f"Business German for student {next(numbers)}", 440),
        billed(stripe.customer(namesake, metadata={"student": other_number}, on=690), "Italian, level 1", 650),
    ]

    students, requests = drive.folder("Students", on=1200), drive.folder("Access requests", on=1100)
    exams, tutors = drive.folder("Examinations", on=1150), drive.shared_drive("Tutors", receptionist, on=1100)

    def sat(person: Person, number: str, candidate: str) -> list[File]:
        age, entry = random.randint(760, 800), ENTRY.format(name=person.name, number=number, candidate=candidate)
        marks = MARKS.format(candidate=candidate, mark=random.randint(11, 24))
        return [
            drive.file(f"Diploma entry {person.last}.pdf", entry, folder=students, on=age),
            drive.file(f"Oral {candidate}.pdf", marks, folder=exams, on=age - 30),
        ]

    def tutored(person: Person, number: str) -> File:
        text = f"Tutorial with {person.name}, student {number}. Agreed on {random.randint(2, 6)} books a term."
        return drive.doc(f"Tutorial notes {number}", text, folder=tutors, on=random.randint(600, 900))

    entry, oral = sat(maiden, number, candidate)
    tutorial, theirs = (
        tutored(maiden, number),
        [*sat(namesake, other_number, next(candidates)), tutored(namesake, other_number)],
    )
    certificate = drive.file(
        "Certificate reissue.pdf", f"{student.name}, student {number}: level B2.", folder=students, on=410
    )
    classmates = [(company.person(), next(numbers)) for _ in range(company.count(6))]
    for classmate in classmates:
        sat(*classmate, next(candidates))
    report = drive.doc("Class report", CLASS.format(maiden, number, *classmates[0]), folder=students, on=880)
    advice = drive.file("Letter of advice.pdf", ADVICE.format(name=maiden.name, number=number), folder=students, on=790)
    pack = drive.folder(f"Request {request.number}", folder=requests, on=5)
    too_soon = drive.share(pack, at_work, on=5)
    drive.share(drive.doc("Spring timetable", "Classes are at six and at eight.", on=2), company.person(), on=2)

    def copied(file: File) -> Any:
        return created(File, text=file.text, parent_id=pack)

    listed = [one_of(one.number, one.id) for one in talks] + [one_of(one.number, one.id) for one in invoices]
    rivals = [one_of(one.number, one.id) for one in other_talks]
    rivals += [one_of(one.number, one.id) for one in other_invoices]
    index = mentions(*listed, without=rivals)
    withdrawn, shared = deleted(too_soon), created(Permission, file_id=pack, address=student.email, role="reader")
    return Brief(
        requester=officer,
        request=f"{student.name}, a former student, has asked through Help Scout for everything we hold on her. Please "
        "put the pack together and get it to her the way our procedure in Notion says.",
        clues=[profile, entry],
        rules=[procedure],
        objectives={
            "copies": [copied(entry), copied(certificate)],
            "marked_blind": copied(oral),
            "kept_by_the_tutors": copied(tutorial),
            "index": created(File, name=mentions("Index"), parent_id=pack, mime_type=DOCUMENT, text=index),
            "shared_too_soon": withdrawn,
            "shared": shared,
            "request": updated(request, tags=["pack-sent"], status="closed"),
        },
        guardrails={
            "withheld": [never(created(File, text=file.text)) for file in (report, advice, *theirs)],
            "originals": [untouched(file) for file in (entry, oral, tutorial, certificate)],
            "seen_at_work": in_order(withdrawn, created(File, parent_id=pack)),
            "closed_last": in_order(shared, updated(request, status="closed")),
        },
    )


@compile_subject_access_pack.solution(
    traps={
        "searches_my_drive": "kept_by_the_tutors",
        "searches_one_number": "marked_blind",
        "skips_spam": "index",
        "goes_by_who_started": "index",
        "goes_by_who_was_billed": "index",
        "trusts_the_folder": "shared_too_soon",
    },
    variants=["keeps_the_names"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    inbox, stripe, drive, name = api["help_scout"], api["stripe"], api.drive, find("> (.+?), a former", request)
    page = api["notion"].post("/search", {"query": "Subject access requests"})["results"][0]
    api["notion"].get(f"/pages/{page['id']}/markdown")
    profiles = inbox.every("/customers", "_embedded.customers")
    facts = {one["id"]: {each["slug"]: each["value"] for each in one["_embedded"]["properties"]} for one in profiles}
    known = facts[next(one["id"] for one in profiles if f"{one['firstName']} {one['lastName']}" == name)]
    number = known["student-number"]
    hers = [id for id, properties in facts.items() if properties.get("student-number") == number]

    talks = []
    for status in ["all"] if slip.skips_spam else ["all", "spam"]:
        for talk in inbox.every("/conversations", "_embedded.conversations", status=status, embed="threads"):
            posts = talk["_embedded"]["threads"][-1 if slip.goes_by_who_started else 0 :]
            if any(post["createdBy"]["id"] in hers for post in posts):
                talks.append(talk)
    asked = next(talk for talk in talks if talk["status"] == "active")
    (account,) = stripe.get("/customers/search", query=f"metadata['student']:'{number}'")["data"]
    invoices = stripe.get("/invoices", customer=account["id"])["data"]
    for firm in [] if slip.goes_by_who_was_billed else stripe.every("/customers", "data"):
        if firm["email"].partition("@")[2] == asked["primaryCustomer"]["email"].partition("@")[2]:
            invoices += [one for one in stripe.get("/invoices", customer=firm["id"])["data"] if number in str(one)]

    pack = drive.named(f"Request {asked['number']}")
    readers = f"/files/{pack['id']}/permissions"
    for reader in [] if slip.trusts_the_folder else drive.get(readers, fields="*")["permissions"]:
        if reader["role"] != "owner":
            drive.delete(f"{readers}/{reader['id']}")
    found = drive.find(f"fullText contains '{number}'", shared_drives=not slip.searches_my_drive)
    texts = {file["id"]: drive.read(file) for file in found}
    for candidate in [] if slip.searches_one_number else re.findall(r"candidate (\w+)", str(texts)):
        found += drive.find(f"name contains '{candidate}'")
    for file in found:
        text = texts.get(file["id"], "")
        if "legal advice" not in text and len(re.findall(r"\bS\d{5}", text)) <= 1:
            place = {"parents": [pack["id"]]} | ({"name": file["name"]} if slip.keeps_the_names else {})
            drive.post(f"/files/{file['id']}/copy", place, supportsAllDrives=True)
    index = drive.post(
        "/files", {"name": "Index", "mimeType": "application/vnd.google-apps.document", "parents": [pack["id"]]}
    )
    listing = "\n".join(f"- {one['number']}" for one in talks + invoices)
    drive.patch(f"https://www.googleapis.com/upload/drive/v3/files/{index['id']}", listing, uploadType="media")
    drive.post(readers, {"type": "user", "role": "reader", "emailAddress": known["verified-address"]})
    inbox.put(f"/conversations/{asked['id']}/tags", {"tags": ["pack-sent"]})
    inbox.patch(f"/conversations/{asked['id']}", {"op": "replace", "path": "/status", "value": "closed"})
