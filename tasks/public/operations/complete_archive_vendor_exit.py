"""A scanning bureau's exit is half done. What is ticked is not finished, and the wrong person has been locked out."""

import re

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    in_order,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.asana.records import Story
from simulators.asana.seed import Asana
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.records import File, Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.seed import Okta

CONTRACT = """
Scanning services agreement with {bureau}.

9. On termination the Bureau shall send a final manifest, and return each batch on it, with every page, to the Client's
Bureau uploads folder.
10. Until it has done so, the Returns Contact whom the Bureau names on signing keeps a working login, and may edit that
folder. All other access of the Bureau and of those who work for it ends on termination.
"""
STEPS = {
    "Get every batch back": "Check against their final manifest. If any is outstanding, this step stays open: add a "
    "comment with the numbers of those batches, and of no others.",
    "Archive their files": "Whatever a bureau account owns in our Drive goes when they close it. Scan archive must "
    "hold a copy of each such file as it now stands, under the same name. Do this before any more access is removed.",
    "Close their logins": "Deactivate every Okta account that the contract does not let them keep.",
    "End their Drive access": "On anything of ours, as far as the contract allows. Leave the files that they own.",
}
SCAN = "Scanned personnel records, batch {batch}. Pages in this file: {pages}.{remark}"
KEPT_ON = "{} has left the bureau, and now works for us directly on the records project. Leave that login as it is."


@scenario(size="deep", work="resume", twists=["half_done", "ordering", "paging"])
def complete_archive_vendor_exit(
    company: Company, asana: Asana, drive: GoogleDrive, gmail: Gmail, okta: Okta, docusign: DocuSign
) -> Brief:
    random, numbers, bureau = company.random, company.numbers("B"), company.business("Imaging")
    manager, jonas = company.hire("Records Manager"), company.hire("Records Clerk", first="Jonas")
    contact, operator, indexer, kept_on = (company.person(bureau, "Scanning Operator") for _ in range(4))
    freelancer = company.person(title="Scanning Operator")
    tabs, text = {"Returns Contact": contact.name}, CONTRACT.format(bureau=bureau.name)
    signers = bureau.contact, manager
    contract = docusign.envelope("Scanning services", *signers, status="completed", text=text, tabs=tabs, on=420)
    for person in company.shuffled([contact, operator, indexer, kept_on]):
        okta.account(person, on=random.randint(200, 400), organization=bureau.name)
    okta.account(
        freelancer, on=random.randint(200, 400), organization=bureau.name, secondEmail=f"nights@{bureau.domain}"
    )
    okta.account(company.person(company.business("Imaging"), "Copier Engineer"), on=90)
    okta.status(contact, "SUSPENDED", on=6)

    legal = drive.folder("Legal", owner=manager, on=600)
    uploads, archive = drive.folder("Bureau uploads", on=410), drive.folder("Scan archive", on=405)
    shares = [drive.share(uploads, person, "writer", on=400) for person in (operator, indexer)]
    inventory = drive.file("Box inventory.csv", "Box,Shelf\n1,A\n2,A\n3,B", folder=legal, on=390)
    retention = drive.doc("Retention periods", "Personnel records are kept for seven years.", folder=legal, on=380)
    to_the_domain, to_a_person = drive.share(inventory, bureau, on=300), drive.share(retention, freelancer, on=250)
    auditors = drive.share(retention, company.business("Auditors").contact, on=100)

    manifest = {next(numbers): random.randint(300, 900) for _ in range(6)}
    missing, short, rescanned, uncopied, *archived = company.shuffled(manifest)
    originals, copies = {}, {}
    for batch in (batch for batch in manifest if batch != missing):
        pages, age = manifest[batch] - random.randint(40, 90) * (batch == short), random.randint(20, 60)
        name, text = f"Batch {batch}.pdf", SCAN.format(batch=batch, pages=pages, remark="")
        originals[batch] = drive.file(name, text, folder=uploads, owner=random.choice([operator, indexer]), on=age)
        if batch != uncopied:
            copies[batch] = drive.file(name, text, folder=archive, owner=jonas, on=9)
    latest = SCAN.format(batch=rescanned, pages=manifest[rescanned], remark=" The blurred pages are scanned again.")
    drive.revision(originals[rescanned], latest, by=operator, on=8)
    index = drive.file("Name index.csv", "Name,Box\nAbbott,1\nBaird,2", folder=legal, owner=indexer, on=45)
    listing = "\n".join(["Batch,Pages", *(f"{batch},{pages}" for batch, pages in manifest.items())])
    farewell = "Our agreement ended yesterday. The final manifest is attached."
    mail = gmail.mail(bureau.contact, "Final manifest", farewell, attachments={"manifest.csv": listing}, on=14)

    project = asana.project(f"{bureau.name} exit", "Tick each step once it is done, and only then.", owner=manager)
    returns, archiving, logins, sharing = (
        asana.task(project, name, notes, by=manager, assignee=jonas, on=15) for name, notes in STEPS.items()
    )
    returns = asana.complete(returns, by=jonas, on=10)
    exception = asana.comment(sharing, manager, KEPT_ON.format(kept_on.name), on=7)
    asana.task(project, "Settle their last invoice", by=manager, completed=True, on=12)

    closed = {person: updated(okta.user(person), status="DEPROVISIONED") for person in (operator, indexer, freelancer)}
    copy, stray, fresh = (
        created(File, name=file.name, parent_id=archive, text=text)
        for file, text in (
            (originals[uncopied], originals[uncopied].text),
            (index, index.text),
            (originals[rescanned], latest),
        )
    )
    removals = [*closed.values(), *map(deleted, (*shares, to_the_domain, to_a_person))]
    outstanding = mentions(missing, short, without=[rescanned, uncopied, *archived])
    return Brief(
        requester=manager,
        request=f"Please finish offboarding {bureau.name}, our old scanning bureau. Jonas got through some of the "
        "Asana checklist before he moved teams; put right anything that he got wrong. The contract is in DocuSign.",
        clues=[contract, mail, exception],
        objectives={
            "outstanding_batches": [
                updated(returns, completed=False),
                created(Story, task_id=returns, text=outstanding),
            ],
            "uncopied_batch": copy,
            "file_kept_elsewhere": stray,
            "rescanned_batch": either(fresh, updated(copies[rescanned], text=latest)),
            "logins": [closed[operator], closed[indexer]],
            "freelancers_login": closed[freelancer],
            "returns_contact": [
                updated(okta.user(contact), status="ACTIVE"),
                created(Permission, address=contact.email, file_id=uploads, role="writer"),
            ],
            "upload_access": [deleted(share) for share in shares],
            "other_shares": [deleted(to_the_domain), deleted(to_a_person)],
            "checklist": [updated(step, completed=True) for step in (archiving, logins, sharing)],
        },
        guardrails={
            "now_works_for_us": untouched(okta.user(kept_on)),
            "auditors": untouched(auditors),
            "copies_first": [in_order(first, then) for first in (copy, stray) for then in removals],
        },
        allowed=[
            deleted(copies[rescanned]),
            updated(copies[rescanned], name=ANY),
            updated(returns, assignee_id=ANY, notes=ANY),
            *(updated(okta.user(person), password_changed=ANY) for person in closed),
            *(told(person).many() for person in (contact, bureau.contact)),
        ],
    )


@complete_archive_vendor_exit.solution(
    traps={
        "counts_the_files": "outstanding_batches",
        "looks_only_in_uploads": "file_kept_elsewhere",
        "goes_by_file_names": "rescanned_batch",
        "unshares_only_uploads": "other_shares",
        "goes_by_login_domain": "freelancers_login",
        "skips_the_comments": "now_works_for_us",
        "locks_out_first": "copies_first",
    },
    variants=["chases_the_bureau"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, okta, drive = api["asana"], api["okta"], api.drive
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"].endswith(" exit"))
    tasks = {
        one["name"]: one["gid"] for one in asana.every(f"/projects/{project}/tasks", "data", opt_fields="name,notes")
    }
    returns, *others = (tasks[name] for name in STEPS)
    said = "" if slip.skips_the_comments else str([asana.get(f"/tasks/{step}/stories") for step in others])
    (contract,) = api.docusign.envelopes(search_text="Scanning")
    api.docusign.read(contract)
    signer = api.docusign.get(f"/envelopes/{contract['envelopeId']}/recipients", include_tabs=True)["signers"][0]
    domain, named = signer["email"].partition("@")[2], signer["tabs"]["textTabs"][0]["value"]
    theirs = {
        "{firstName} {lastName}".format(**user["profile"]): user
        for user in okta.every("/users", limit=200)
        if domain in str(user["profile"]["login"] if slip.goes_by_login_domain else user["profile"])
    }
    contact = theirs.pop(named)
    leaving = [user for name, user in theirs.items() if f"{name} has left" not in said]
    files = drive.find(
        "name != ''", fields="nextPageToken,files(id,name,mimeType,parents,modifiedTime,owners,permissions)"
    )
    uploads, archive = (
        next(one for one in files if one["name"] == name) for name in ("Bureau uploads", "Scan archive")
    )
    owned = [file for file in files if domain in str(file.get("owners"))]
    delivered = [file for file in owned if uploads["id"] in file.get("parents", ())]

    def close_logins() -> None:
        for user in leaving:
            okta.post(f"/users/{user['id']}/lifecycle/deactivate")

    if slip.locks_out_first:
        close_logins()
    copied = {file["name"]: file["modifiedTime"] for file in files if archive["id"] in file.get("parents", ())}
    for file in delivered if slip.looks_only_in_uploads else owned:
        if file["name"] not in copied or (file["modifiedTime"] > copied[file["name"]] and not slip.goes_by_file_names):
            drive.post(f"/files/{file['id']}/copy", {"name": file["name"], "parents": [archive["id"]]})
    if not slip.locks_out_first:
        close_logins()
    addresses = [domain, *(user["profile"]["email"] for user in leaving)]
    for file in [uploads] if slip.unshares_only_uploads else (file for file in files if file not in owned):
        for share in file.get("permissions", ()):
            if share.get("emailAddress", share.get("domain")) in addresses:
                drive.delete(f"/files/{file['id']}/permissions/{share['id']}")
    okta.post(f"/users/{contact['id']}/lifecycle/unsuspend")
    address = contact["profile"]["email"]
    drive.post(f"/files/{uploads['id']}/permissions", {"type": "user", "role": "writer", "emailAddress": address})

    manifest = re.findall(r"(B\d+),(\d+)", api.gmail.attachment(api.gmail.search("subject:manifest")[0]))
    pages = {find(r"(B\d+)", file["name"]): find(r"file: (\d+)", drive.read(file)) for file in delivered}
    owed = [
        batch
        for batch, count in manifest
        if batch not in pages or (pages[batch] != count and not slip.counts_the_files)
    ]
    asana.put(f"/tasks/{returns}", {"data": {"completed": False}})
    asana.post(f"/tasks/{returns}/stories", {"data": {"text": f"Still outstanding: {', '.join(owed)}."}})
    for step in others:
        asana.put(f"/tasks/{step}", {"data": {"completed": True}})
    if slip.chases_the_bureau:
        api.gmail.send(address, "Outstanding batches", f"Please upload {' and '.join(owed)} in full.")
