from automationbench.authoring import Api, Brief, Company, Slips, created, find, mentions, scenario, updated
from simulators.docusign.records import Envelope, Reminder
from simulators.docusign.seed import DocuSign


def envelope_path(api: Api, subject: str) -> str:
    (envelope,) = (found for found in api.docusign.envelopes(search_text=subject) if found["emailSubject"] == subject)
    return f"/envelopes/{envelope['envelopeId']}"


@scenario()
def send_a_docusign_template(company: Company, docusign: DocuSign) -> Brief:
    signer = company.business("Analytics").contact
    template, _ = (
        docusign.template(name, "The parties will keep confidential what is disclosed.", {"Counterparty": []})
        for name in company.shuffled(["Mutual NDA", "One-way NDA"])
    )
    return Brief(
        requester=company.colleague("COO"),
        request=f'Please send our "{template.name}" template in DocuSign to {signer.name} ({signer.email}) for '
        "signature.",
        objectives={"sent": created(Envelope, signers=[signer.email], template_id=template, status="sent")},
    )


@send_a_docusign_template.solution()
def send_the_nda(api: Api, request: str, slip: Slips) -> None:
    (template,) = api.docusign.get("/templates", search_text=find(r'"(.+)"', request))["envelopeTemplates"]
    (role,) = api.docusign.get(f"/templates/{template['templateId']}/recipients")["signers"]
    signer = {
        "roleName": role["roleName"],
        "name": find(r"DocuSign to (.+) \(", request),
        "email": find(r"\((\S+@\S+)\)", request),
    }
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "status": "sent", "templateRoles": [signer]})


@scenario()
def void_a_docusign_envelope(company: Company, docusign: DocuSign) -> Brief:
    firm, numbers = company.business("Marine"), company.numbers("Q-")
    envelope, _ = (
        docusign.envelope(f"Order form {next(numbers)}", firm.contact, on=company.random.randint(2, 60))
        for _ in range(2)
    )
    reason = company.random.choice(["wrong pricing", "wrong quantity", "wrong billing address"])
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f'Oops, "{envelope.email_subject}" went to {firm.name} with a mistake in it. Can you void it in '
        f'DocuSign before they sign? Put "{reason}" as the reason.',
        objectives={"voided": updated(envelope, status="voided", voided_reason=mentions(reason))},
    )


@void_a_docusign_envelope.solution()
def void_the_order_form(api: Api, request: str, slip: Slips) -> None:
    path = envelope_path(api, find(r'"(.+?)"', request))
    api.docusign.put(path, {"status": "voided", "voidedReason": find(r'Put "(.+)"', request)})


@scenario()
def resend_a_docusign_envelope(company: Company, docusign: DocuSign) -> Brief:
    firm = company.business("Properties")
    envelope, _ = (
        docusign.envelope(f"Lease renewal: {each.name}", each.contact, on=company.random.randint(5, 60))
        for each in (firm, company.business("Estates", like=firm))
    )
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f'{firm.contact.name} can\'t find the signing email for "{envelope.email_subject}". Would you have '
        "DocuSign resend that same envelope?",
        objectives={"resent": created(Reminder, envelope_id=envelope)},
    )


@resend_a_docusign_envelope.solution()
def resend_the_lease(api: Api, request: str, slip: Slips) -> None:
    api.docusign.put(envelope_path(api, find(r'"(.+)"', request)), {}, resend_envelope=True)


@scenario()
def copy_someone_on_a_docusign_envelope(company: Company, docusign: DocuSign) -> Brief:
    firm, lawyer = company.business("Packaging"), company.business("Legal").contact
    envelope, _ = (
        docusign.envelope(f"{kind} agreement: {firm.name}", firm.contact, on=company.random.randint(2, 60))
        for kind in company.shuffled(["Supply", "Storage"])
    )
    return Brief(
        requester=company.colleague("CFO"),
        request=f'"{envelope.email_subject}" is out for signature in DocuSign. Add our outside counsel, {lawyer.name} '
        f"({lawyer.email}), to it as a CC: to receive a copy, not to sign.",
        objectives={"copied": updated(envelope, copied=[lawyer.email])},
    )


@copy_someone_on_a_docusign_envelope.solution()
def add_counsel_as_a_copy(api: Api, request: str, slip: Slips) -> None:
    path = envelope_path(api, find(r'"(.+)"', request))
    lawyer = {"name": find(r"counsel, (.+) \(", request), "email": find(r"\((\S+@\S+)\)", request)}
    api.docusign.post(f"{path}/recipients", {"carbonCopies": [{"recipientId": "2", "routingOrder": "2", **lawyer}]})
