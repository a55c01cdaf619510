from typing import Annotated, Literal

from simulators.core import CamelBody, Csv, Json, Page, Reply, Text, World, doc
from simulators.core.filters import ordered
from simulators.docusign import assembly, lifecycle, present
from simulators.docusign.inputs import Contents, Subject
from simulators.docusign.records import Template
from simulators.docusign.routes import Include, api

TEMPLATE = "/templates/{template_id}"
ORDERS = {"name": "name", "modified": "last_modified_date_time"}
NEW_TEMPLATE = {
    "name": "Key receipt",
    "emailSubject": "Please sign for your key",
    "documents": [{"documentId": "1", "name": "Receipt", "documentBase64": "SSBoYXZlIG9uZSBrZXkuIFNpZ25lZDo="}],
    "recipients": {"signers": [{"roleName": "Holder", "tabs": {"signHereTabs": [{"anchorString": "Signed:"}]}}]},
}


class NewTemplate(Contents):
    # An administrator sees every template, shared or not.
    ignored = frozenset({"shared", "status"})

    name: Text
    description: str = ""


class TemplateChanges(CamelBody):
    name: Text | None = None
    description: str | None = None
    email_subject: Subject | None = None
    email_blurb: str | None = None


@api.get("/templates")
def list_templates(
    world: World,
    page: Page,
    search_text: Annotated[str, doc("Within the name or description")] = "",
    template_ids: Csv[str] | None = None,
    include: Include = None,
    order_by: Literal["name", "modified"] = "name",
    order: Literal["asc", "desc"] = "asc",
) -> Json:
    """List the templates: standard contracts and forms that are ready to send for signature."""
    wanted = [
        template
        for template in world.all(Template)
        if search_text.casefold() in f"{template.name}\n{template.description}".casefold()
        and (not template_ids or template.id in template_ids)
    ]
    found = page.of(ordered(wanted, [(ORDERS[order_by], order == "desc")], getattr))
    return present.page(found, envelopeTemplates=[present.template(world, item, include or ()) for item in found.items])


@api.get(TEMPLATE)
def get_template(world: World, template_id: str, include: Include = None) -> Json:
    """Get a template with its documents, its roles, and the fields (tabs) that each role has."""
    parts = ["tabs", "documents", "custom_fields", *(include or ())]
    return present.template(world, world.require(Template, template_id), parts)


@api.post("/templates", example=NEW_TEMPLATE, status=201)
def create_template(world: World, body: NewTemplate) -> Json:
    """Create a reusable template. Its recipients are roles: give each a roleName, and no name or email."""
    made = lifecycle.create_template(world, lifecycle.me(world), body, name=body.name, description=body.description)
    return {"templateId": made.id, "name": made.name, "uri": f"/templates/{made.id}"}


@api.put(TEMPLATE, example={"description": "For anyone who goes past reception"}, read_back="get_template")
def update_template(world: World, template_id: str, body: TemplateChanges) -> Json:
    """Change a template's name, description or email. Envelopes already made from it do not change."""
    lifecycle.save(world, world.require(Template, template_id).but(**body.model_dump(exclude_none=True)))
    return {"envelopeId": template_id}


@api.get(TEMPLATE + "/recipients", query={"include_tabs": True})
def list_template_roles(world: World, template_id: str, include_tabs: bool = False) -> Json:
    """List a template's recipient roles, in signing order."""
    return present.recipients(world.require(Template, template_id).routed, with_tabs=include_tabs)


@api.get(TEMPLATE + "/recipients/{recipient_id}/tabs")
def list_template_tabs(world: World, template_id: str, recipient_id: str) -> Json:
    """List the fields (tabs) of one of a template's roles."""
    return present.tabs(assembly.recipient(world.require(Template, template_id), recipient_id).tabs, recipient_id)


@api.get(TEMPLATE + "/documents")
def list_template_documents(world: World, template_id: str) -> Json:
    """List the documents in a template."""
    return {"templateId": template_id, "templateDocuments": present.documents(world.require(Template, template_id))}


@api.get(TEMPLATE + "/documents/{document_id}")
def download_template_document(world: World, template_id: str, document_id: str) -> Reply:
    """Download and read the wording of a template's document. The id `combined` gives all of them."""
    template = world.require(Template, template_id)
    chosen = template.documents if document_id == "combined" else [assembly.document(template, document_id)]
    return present.download(template, chosen)
