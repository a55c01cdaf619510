from base64 import b64encode

import docusign_esign as ds
import pytest

from simulators.docusign import ACCOUNT_ID


def test_the_client_sends_reads_pages_and_voids_envelopes(serve):
    client = ds.ApiClient(host=serve("docusign").url("https://na4.docusign.net/restapi"))
    client.set_default_header("Authorization", "Bearer dummy")
    api = ds.EnvelopesApi(client)
    tabs = ds.Tabs(sign_here_tabs=[ds.SignHere(anchor_string="Signed:", anchor_units="pixels", anchor_x_offset="20")])
    definition = ds.EnvelopeDefinition(
        email_subject="Lease",
        status="sent",
        documents=[
            ds.Document(document_id="1", name="Lease", document_base64=b64encode(b"One year. Signed:").decode())
        ],
        recipients=ds.Recipients(
            signers=[ds.Signer(recipient_id="1", name="Ada", email="ada@mail.example", tabs=tabs)]
        ),
    )

    id = api.create_envelope(ACCOUNT_ID, envelope_definition=definition).envelope_id
    assert api.list_recipients(ACCOUNT_ID, id).signers[0].status == "sent"
    assert api.get_document(ACCOUNT_ID, "1", id) == b"One year. Signed:"
    pages = [api.list_status_changes(ACCOUNT_ID, from_date="2020-01-01", count=15, start_position=n) for n in (0, 15)]
    assert len({envelope.envelope_id for page in pages for envelope in page.envelopes}) == int(pages[0].total_set_size)
    void = ds.Envelope(status="voided", voided_reason="Wrong term")
    api.update(ACCOUNT_ID, id, envelope=void)
    assert api.get_envelope(ACCOUNT_ID, id).voided_reason == "Wrong term"
    with pytest.raises(ds.ApiException, match="ENVELOPE_CANNOT_VOID_INVALID_STATE"):
        api.update(ACCOUNT_ID, id, envelope=void)
