from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, find, scenario, updated
from simulators.families.google_files import FOLDER, File, Permission
from simulators.google_drive.seed import GoogleDrive


@scenario()
def share_a_drive_document(company: Company, drive: GoogleDrive) -> Brief:
    client = company.business("Clinics")
    proposal = drive.doc(f"{client.name} proposal", "Scope, timetable and fees for the first year.")
    drive.doc(f"{client.name} pricing notes", "Internal: how far we can move on fees.")
    role, right = company.random.choice([("reader", "viewer"), ("commenter", "commenter"), ("writer", "editor")])
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f'Hi! Can you give {client.contact.email} {right} access to "{proposal.name}" in Google Drive?',
        objectives={"shared": created(Permission, file_id=proposal, address=client.contact.email, role=role)},
    )


@share_a_drive_document.solution()
def add_the_permission(api: Api, request: str, slip: Slips) -> None:
    file, right = api.drive.named(find('"(.+)"', request)), find(r"(\w+) access", request)
    role = {"viewer": "reader", "editor": "writer"}.get(right, right)
    grant = {"type": "user", "role": role, "emailAddress": find(r"give (\S+)", request)}
    api.drive.post(f"/files/{file['id']}/permissions", grant)


@scenario()
def move_a_drive_file(company: Company, drive: GoogleDrive) -> Brief:
    supplier = company.business("Packaging")
    pending, signed = drive.folder("Awaiting signature"), drive.folder("Countersigned agreements")
    contract, _ = (
        drive.file(f"{firm.name} supply agreement.pdf", f"Supply agreement with {firm.name}.", folder=pending)
        for firm in (supplier, company.business("Pallets", like=supplier))
    )
    return Brief(
        requester=company.colleague("General Counsel"),
        request=f'The {supplier.name} supply agreement is now executed. Kindly move it to the "{signed.name}" folder '
        "in Google Drive.",
        objectives={"moved": updated(contract, parent_id=signed)},
    )


@move_a_drive_file.solution()
def change_the_parent(api: Api, request: str, slip: Slips) -> None:
    file, folder = api.drive.named(find("The (.+) is now", request)), api.drive.named(find('"(.+)"', request))
    (parent,) = api.drive.get(f"/files/{file['id']}", fields="parents")["parents"]
    api.drive.patch(f"/files/{file['id']}", {}, addParents=folder["id"], removeParents=parent)


@scenario()
def create_a_drive_folder(company: Company, drive: GoogleDrive) -> Brief:
    parent, client = drive.folder("Client onboarding"), company.business("Veterinary")
    drive.folder(company.business("Opticians").name, folder=parent)
    return Brief(
        requester=company.colleague("Account Manager"),
        request=f'We signed a new client today! Please make a folder called "{client.name}" inside "{parent.name}" '
        "in Google Drive.",
        objectives={"folder": created(File, name=client.name, mime_type=FOLDER, parent_id=parent)},
    )


@create_a_drive_folder.solution()
def make_the_folder(api: Api, request: str, slip: Slips) -> None:
    parent = api.drive.named(find('inside "(.+?)"', request))
    api.drive.post("/files", {"name": find('called "(.+?)"', request), "mimeType": FOLDER, "parents": [parent["id"]]})


@scenario()
def copy_a_drive_template(company: Company, drive: GoogleDrive) -> Brief:
    folder, name = drive.folder("Induction plans"), f"Induction plan for {company.person().name}"
    template, _ = (
        drive.doc(f"{kind} induction template", f"Week one for {kind.lower()} staff: tour and training.", folder=folder)
        for kind in company.shuffled(["Office", "Remote", "Warehouse"])[:2]
    )
    return Brief(
        requester=company.colleague("People Partner"),
        request=f'New starter! In Google Drive, could you make a copy of "{template.name}" in the same folder '
        f'and call it "{name}"? I\'ll fill it in myself.',
        objectives={"copied": created(File, name=name, parent_id=folder, text=template.text)},
        allowed=[created(Permission, address=company.colleague("People Partner").email)],
    )


@copy_a_drive_template.solution()
def copy_under_the_new_name(api: Api, request: str, slip: Slips) -> None:
    template = api.drive.named(find('copy of "(.+?)"', request))
    api.drive.post(f"/files/{template['id']}/copy", {"name": find('call it "(.+?)"', request)})


@scenario()
def revoke_access_to_a_drive_folder(company: Company, drive: GoogleDrive) -> Brief:
    folder, leaver = drive.folder("Rebrand artwork"), company.person()
    freelancers = company.shuffled([leaver, company.person(first=leaver.first), company.person()])
    access = {person.email: drive.share(folder, person, "writer") for person in freelancers}
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"{leaver.name} ({leaver.email}) has finished freelancing for us. Take away their access to "
        f'"{folder.name}" in Google Drive, please.',
        objectives={"revoked": deleted(access[leaver.email])},
    )


@revoke_access_to_a_drive_folder.solution()
def remove_the_permission(api: Api, request: str, slip: Slips) -> None:
    path = "/files/{}/permissions".format(api.drive.named(find('"(.+)"', request))["id"])
    grants = api.drive.get(path, fields="permissions(id,emailAddress)")["permissions"]
    (grant,) = (found for found in grants if found.get("emailAddress") == find(r"\((\S+@\S+)\)", request))
    api.drive.delete(f"{path}/{grant['id']}")
