from typing import Annotated

from simulators.core import ApiError, CamelBody, Json, Reply, World, doc
from simulators.docusign import assembly, lifecycle, present
from simulators.docusign.inputs import DocumentId, DocumentInput
from simulators.docusign.records import AuditEvent, Envelope
from simulators.docusign.routes import ENVELOPE, api

DOCUMENTS = ENVELOPE + "/documents"


class NewDocuments(CamelBody):
    documents: Annotated[list[DocumentInput], doc(min_length=1)]


class DocumentIds(CamelBody):
    documents: Annotated[list[DocumentId], doc(min_length=1)]


def _unsigned(world: World, envelope_id: str) -> Envelope:
    envelope = lifecycle.editable(world, envelope_id)
    if any(party.signed_date_time for party in envelope.parties):
        message = "Someone has signed, so the documents are fixed. Void the envelope and send a new one."
        raise ApiError(message, code="DOCUMENT_UPLOAD_NOT_ALLOWED")
    return envelope


@api.get(DOCUMENTS)
def list_documents(world: World, envelope_id: str) -> Json:
    """List the documents in an envelope."""
    return {"envelopeId": envelope_id, "envelopeDocuments": present.documents(world.require(Envelope, envelope_id))}


@api.get(DOCUMENTS + "/{document_id}")
def download_document(
    world: World,
    envelope_id: str,
    document_id: str,
    certificate: Annotated[bool, doc("Add the certificate of completion to `combined`")] = False,
) -> Reply:
    """Download and read a contract's text, with its filled fields and signatures. The id `combined` gives all of the
    envelope's documents, and `certificate` the record of its signing."""
    envelope = world.require(Envelope, envelope_id)
    record = present.certificate(envelope, world.all(AuditEvent, envelope_id=envelope_id))
    if document_id == "certificate":
        return present.download(envelope, [], record)
    if document_id == "combined":
        return present.download(envelope, envelope.documents, *([record] if certificate else []))
    return present.download(envelope, [assembly.document(envelope, document_id)])


@api.put(
    DOCUMENTS,
    example={"documents": [{"documentId": "3", "name": "Parking", "htmlDefinition": {"source": "<p>Use bay 4.</p>"}}]},
    read_back="list_documents",
)
def put_documents(world: World, envelope_id: str, body: NewDocuments) -> Json:
    """Add documents to an envelope that nobody has signed yet, or replace those with the same documentId."""
    changed = assembly.with_documents(_unsigned(world, envelope_id), [given.document() for given in body.documents])
    lifecycle.correct(world, changed, lifecycle.me(world), "documents")
    return list_documents(world, envelope_id)


@api.delete(DOCUMENTS, example={"documents": [{"documentId": "2"}]})
def delete_documents(world: World, envelope_id: str, body: DocumentIds) -> Json:
    """Remove documents, and the tabs on them, from an envelope that nobody has signed yet."""
    envelope = _unsigned(world, envelope_id)
    for given in body.documents:
        envelope = assembly.without_document(envelope, assembly.document(envelope, given.document_id))
    lifecycle.correct(world, envelope, lifecycle.me(world), "documents")
    return list_documents(world, envelope_id)
