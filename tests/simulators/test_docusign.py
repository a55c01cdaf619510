from datetime import date
from decimal import Decimal

import pytest

from simulators.docusign.records import Envelope, Reminder
from tests.simulators.bench import Bench


@pytest.fixture
def sign():
    return Bench("docusign")


@pytest.fixture
def buyer(sign):
    return sign.world.organization.customers[1].contact


@pytest.fixture
def cfo(sign):
    return sign.world.organization.titled("CFO")


@pytest.fixture
def order(sign):
    roles = {"Customer": {"Total": "", "Renews": False, "Plan": ["Basic", "Pro"]}, "Company": ["Total"]}
    return sign.seed.template("Order form", "The customer orders the plan below.", roles, copies=["Billing"])


def role(name, person, **tabs):
    return {"roleName": name, "name": person.name, "email": person.email, "tabs": tabs}


def known(sign, id):
    envelope = sign.world.get(Envelope, id)
    return envelope.facts(sign.world) | envelope.implied(sign.world)


def statuses(sign, id):
    return [signer["status"] for signer in sign.get(f"/envelopes/{id}/recipients")["signers"]]


def code(sign, *call, **options):
    return sign.refused(*call, **options).body["errorCode"]


def test_an_envelope_from_a_template_has_its_signers_in_order_and_its_tab_values(sign, order, buyer, cfo):
    tabs = {
        "textTabs": [{"tabLabel": "Total", "value": "900"}],
        "checkboxTabs": [{"tabLabel": "Renews", "selected": "true"}],
    }
    body = {
        "templateId": order.id,
        "status": "sent",
        "templateRoles": [role("Company", cfo), role("Customer", buyer, **tabs)],
    }
    id = sign.ok("POST", "/envelopes", body)["envelopeId"]
    facts = known(sign, id)
    assert facts["signers"] == facts["recipients"] == (buyer.email, cfo.email)
    assert facts["tabs"] == {"Total": "900", "Renews": True}
    assert statuses(sign, id) == ["sent", "created"]
    assert sign.get(f"/envelopes/{id}/recipients/2/tabs")["textTabs"][0]["value"] == "900"
    delivery = sign.world.get(Envelope, id).delivery(sign.world)
    assert delivery.to == facts["recipients"]
    assert "Total: 900" in delivery.text


@pytest.mark.parametrize(
    "tabs",
    [
        {"textTabs": [{"tabLabel": "Amount", "value": "1"}]},
        {"numberTabs": [{"tabLabel": "Total", "value": "1"}]},
        {"listTabs": [{"tabLabel": "Plan", "value": "Gold"}]},
    ],
)
def test_a_tab_value_must_fit_a_tab_of_the_role(sign, order, buyer, tabs):
    body = {"templateId": order.id, "templateRoles": [role("Customer", buyer, **tabs)]}
    assert code(sign, "POST", "/envelopes", body) == "INVALID_TAB_OPERATION"


def test_a_draft_reaches_nobody_and_is_sent_only_when_complete(sign, buyer):
    id = sign.ok("POST", "/envelopes", {"emailSubject": "Terms"})["envelopeId"]
    url = f"/envelopes/{id}"
    sign.ok("POST", f"{url}/recipients", {"signers": [{"name": buyer.name, "email": buyer.email}]})
    assert code(sign, "PUT", url, {"status": "sent"}) == "ENVELOPE_IS_INCOMPLETE"
    sign.ok("PUT", f"{url}/documents", {"documents": [{"documentId": 1, "name": "T", "documentBase64": "TmV0IDMw"}]})
    assert sign.world.get(Envelope, id).delivery(sign.world) is None
    sign.ok("PUT", url, {"status": "sent"})
    assert sign.world.get(Envelope, id).delivery(sign.world).text == "Terms\nNet 30"
    assert code(sign, "PUT", url, {"status": "sent"}) == "ENVELOPE_INVALID_STATUS"


@pytest.mark.parametrize("status", ["created", "sent", "delivered", "completed", "declined", "voided"])
def test_only_an_envelope_out_for_signature_can_be_voided_or_resent(sign, buyer, cfo, status):
    url = f"/envelopes/{sign.seed.envelope('Lease', buyer, cfo, status=status, on=5).id}"
    assert sign.get(url)["status"] == status
    is_out = status in ("sent", "delivered")
    assert sign.send("PUT", url, {}, {"resend_envelope": True}).refused != is_out
    sign.refused("PUT", url, {"status": "voided"})
    assert sign.send("PUT", url, {"status": "voided", "voidedReason": "Wrong rent"}).refused != is_out


def test_a_reminder_goes_only_to_whoever_is_due_and_shows_in_the_history(sign, buyer, cfo):
    seed = sign.seed
    envelope = seed.sign(seed.envelope("Lease", buyer, cfo, on=9), buyer, on=8)
    sign.ok("PUT", f"/envelopes/{envelope.id}", {}, {"resend_envelope": True})
    assert [reminder.to for reminder in sign.world.all(Reminder)] == [(cfo.email,)]
    events = sign.get(f"/envelopes/{envelope.id}/audit_events")["auditEvents"]
    actions = [field["value"] for event in events for field in event["eventFields"] if field["name"] == "Action"]
    assert actions == ["Registered", "Sent Invitations", "Viewed", "Signed", "Sent Invitations", "Resent"]


def test_correcting_a_bounced_address_invites_it_and_changes_only_the_signers(sign, buyer, cfo):
    seed = sign.seed
    before = seed.bounce(seed.envelope("Lease", buyer, cfo, tabs={"Rent": 900}, on=9), buyer)
    assert statuses(sign, before.id) == ["autoresponded", "created"]
    change = {"signers": [{"recipientId": "1", "email": "ada@mail.example", "name": "Ada Byron"}]}
    sign.ok("PUT", f"/envelopes/{before.id}/recipients", change, {"resend_envelope": True})
    assert statuses(sign, before.id) == ["sent", "created"]
    after = known(sign, before.id)
    changed = [name for name, value in before.facts(sign.world).items() if value != after[name]]
    assert (changed, sign.world.all(Reminder)) == (["last_modified_date_time", "signers"], [])


def test_a_signature_fixes_the_signer_and_the_documents(sign, buyer, cfo):
    seed = sign.seed
    url = f"/envelopes/{seed.sign(seed.envelope('Lease', buyer, cfo, on=9), buyer).id}"
    change = {"signers": [{"recipientId": "1", "email": "ada@mail.example"}]}
    assert code(sign, "PUT", f"{url}/recipients", change) == "RECIPIENT_UPDATE_FAILED"
    assert (
        code(sign, "DELETE", f"{url}/documents", {"documents": [{"documentId": "1"}]}) == "DOCUMENT_UPLOAD_NOT_ALLOWED"
    )
    sign.ok("DELETE", f"{url}/recipients/2")
    assert sign.get(url)["status"] == "completed"


def test_a_signed_document_downloads_with_its_values_and_signatures(sign, order, buyer, cfo):
    tabs = {"Total": Decimal("1200.50"), "Plan": "Pro"}
    envelope = sign.seed.envelope(
        "Order", buyer, cfo, template=order, tabs=tabs, status="completed", ended=date(2027, 2, 3)
    )
    text = sign.get(f"/envelopes/{envelope.id}/documents/combined")
    assert text.startswith("The customer orders the plan below.\n\nTotal: 1200.50\nPlan: Pro")
    assert f"Signed by {buyer.name} <{buyer.email}> at 2027-02-03" in text
    assert {"name": "Plan", "value": "Pro"} in sign.get(f"/envelopes/{envelope.id}/form_data")["formData"]


def test_the_list_needs_a_start_and_filters_by_the_time_of_a_status(sign, buyer):
    def found(**query):
        return [
            item["emailSubject"] for item in sign.get("/envelopes", search_text="lease", **query).get("envelopes", [])
        ]

    sign.seed.envelope("Old lease", buyer, status="completed", on=60, ended=3, custom_fields={"Deal": "D-17"})
    sign.seed.envelope("New lease", buyer, on=5)
    sign.refused("GET", "/envelopes")
    assert found(from_date="2027-03-01") == ["Old lease", "New lease"]
    assert found(from_date="2027-03-01", from_to_status="Sent") == ["New lease"]
    assert found(from_date="2027-01-01", status="completed,voided", custom_field="Deal=d-%") == ["Old lease"]
    assert found(folder_ids="out_for_signature") == ["New lease"]


def test_deleting_an_envelope_in_progress_voids_it(sign):
    sign.ok("PUT", "/folders/recyclebin", {"envelopeIds": ["<envelope_id>"]})
    assert [item["status"] for item in sign.get("/envelopes", folder_ids="recyclebin")["envelopes"]] == ["voided"]
    assert sign.get("/envelopes", from_date="2020-01-01", search_text="Warehouse tour")["totalSetSize"] == "0"
