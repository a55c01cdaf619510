"""The parts of request bodies, which the seed builders fill in too. Numbers and booleans may arrive as text."""

from base64 import b64decode
from typing import Annotated, Any

from pydantic import BeforeValidator

from simulators.core import ApiError, CamelBody, Email, Text, doc
from simulators.core.markup import text_of
from simulators.docusign.records import Document, Notification, TabGroup

ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

Days = Annotated[int, doc(ge=0, le=999)]
Subject = Annotated[str, doc(max_length=100)]


class ListItem(CamelBody):
    ignored = frozenset({"text"})

    value: Text
    selected: bool = False


class TabInput(CamelBody):
    # Documents are text, so looks do not matter. The last three are read-only.
    ignored = frozenset(
        {"anchorUnits", "anchorXOffset", "anchorYOffset", "width", "height", "font", "fontSize", "fontColor", "bold"}
        | {"scaleValue", "name", "tabOrder", "recipientId", "tabType", "status"}
    )

    tab_id: str | None = None
    tab_label: str | None = None
    value: str | None = None
    selected: Annotated[bool | None, doc("For a checkbox")] = None
    list_items: list[ListItem] | None = None
    required: bool | None = None
    locked: Annotated[bool | None, doc("The signer cannot change the value")] = None
    anchor_string: Annotated[str | None, doc("Places a new tab at this text. Or give documentId and pageNumber")] = None
    anchor_ignore_if_not_present: bool = True
    document_id: str | None = None
    page_number: Annotated[int | None, doc(ge=1)] = None
    x_position: int | None = None
    y_position: int | None = None

    def fields(self) -> dict[str, Any]:
        fields = self.model_dump(
            exclude_none=True, exclude={"tab_id", "selected", "list_items", "anchor_ignore_if_not_present"}
        )
        if self.selected is not None:
            fields["value"] = "true" if self.selected else ""
        if self.list_items is not None:
            fields["choices"] = [item.value for item in self.list_items]
            if chosen := [item.value for item in self.list_items if item.selected]:
                fields["value"] = chosen[0]
        return fields


Tabs = Annotated[dict[TabGroup, list[TabInput]], doc("Fields on the documents, by type")]


class RecipientInput(CamelBody):
    ignored = frozenset({"status", "recipientType", "sentDateTime", "deliveredDateTime", "deliveryMethod"})

    recipient_id: Text | None = None
    name: Text | None = None
    email: Email | None = None
    role_name: str | None = None
    routing_order: Annotated[int | None, doc("Lower numbers sign first", ge=1, le=999)] = None
    note: Annotated[str | None, doc("A private message to this recipient")] = None
    tabs: Tabs = {}

    def fields(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"recipient_id", "tabs"})


class Recipients(CamelBody):
    ignored = frozenset({"recipientCount", "currentRoutingOrder"})

    signers: list[RecipientInput] = []
    carbon_copies: Annotated[list[RecipientInput], doc("Those who only receive a copy")] = []

    def each(self) -> list[tuple[RecipientInput, bool]]:
        """With whether they sign."""
        return [*((given, True) for given in self.signers), *((given, False) for given in self.carbon_copies)]


class Html(CamelBody):
    source: Text


class DocumentId(CamelBody):
    document_id: Annotated[str, doc(pattern=r"^[1-9][0-9]{0,8}$")]


class DocumentInput(DocumentId):
    ignored = frozenset({"order", "transformPdfFields"})

    name: Text
    document_base64: Annotated[str | None, doc("A text or HTML file, in base64")] = None
    file_extension: str = "txt"
    html_definition: Annotated[Html | None, doc("The content as HTML, in place of documentBase64")] = None

    def document(self) -> Document:
        try:
            text = (
                self.html_definition.source if self.html_definition else b64decode(self.document_base64 or "").decode()
            )
        except ValueError:
            raise ApiError(f"{self.name} is not text in base64.", code="UNABLE_TO_LOAD_DOCUMENT") from None
        if not text.strip():
            raise ApiError(f"{self.name} has no content.", reason="missing", code="NO_DOCUMENT_RECEIVED")
        is_html = self.html_definition or "htm" in self.file_extension.lower()
        return Document(document_id=self.document_id, name=self.name, text=text_of(text) if is_html else text)


class CustomField(CamelBody):
    ignored = frozenset({"show", "required"})

    field_id: str | None = None
    name: Text | None = None
    value: Annotated[str, doc(max_length=100)] = ""


class CustomFields(CamelBody):
    text_custom_fields: list[CustomField]

    def by_name(self) -> dict[str, str]:
        if not all(field.name for field in self.text_custom_fields):
            raise ApiError("A new custom field needs a name.", reason="missing")
        return {str(field.name): field.value for field in self.text_custom_fields}


class Reminders(CamelBody):
    reminder_enabled: bool | None = None
    reminder_delay: Annotated[Days | None, doc("Days until the first")] = None
    reminder_frequency: Annotated[Days | None, doc("Days between them")] = None


class Expirations(CamelBody):
    expire_enabled: bool | None = None
    expire_after: Annotated[Days | None, doc("Days from sending")] = None
    expire_warn: Days | None = None


class NotificationInput(CamelBody):
    use_account_defaults: bool = False
    reminders: Reminders | None = None
    expirations: Expirations | None = None

    def over(self, current: Notification) -> Notification:
        if self.use_account_defaults:
            return Notification()
        for part in filter(None, (self.reminders, self.expirations)):
            current = current.but(**part.model_dump(exclude_none=True))
        return current


class Contents(CamelBody):
    """What a new envelope or template holds."""

    email_subject: Subject | None = None
    email_blurb: Annotated[str | None, doc("The email's message")] = None
    documents: list[DocumentInput] = []
    recipients: Recipients | None = None
    custom_fields: Annotated[CustomFields | None, doc("The sender's own references, which signers do not see")] = None
    notification: NotificationInput | None = None
