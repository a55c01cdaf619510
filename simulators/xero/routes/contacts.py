from typing import Annotated, Literal

from simulators.core import Csv, Email, Json, Page, Request, Text, World, doc
from simulators.families.ledgers import lean
from simulators.xero import present, rules
from simulators.xero.bodies import Fields
from simulators.xero.endpoint import Endpoint, Order, Where
from simulators.xero.parts import Standing, TermType
from simulators.xero.records import Contact
from simulators.xero.routes import api

SEARCHED = ("name", "first_name", "last_name", "contact_number", "company_number", "email_address")
DETAIL = ("Addresses", "Phones", "ContactPersons", "Balances", "PaymentTerms")


class AddressFields(Fields):
    address_type: Literal["POBOX", "STREET"] = "POBOX"
    address_line1: str | None = None
    address_line2: str | None = None
    city: str | None = None
    region: str | None = None
    postal_code: str | None = None
    country: str | None = None
    attention_to: str | None = None


class PhoneFields(Fields):
    phone_type: Literal["DEFAULT", "DDI", "MOBILE", "FAX"] = "DEFAULT"
    phone_number: str | None = None
    phone_area_code: str | None = None
    phone_country_code: str | None = None


class PersonFields(Fields):
    first_name: str | None = None
    last_name: str | None = None
    email_address: Email | None = None
    include_in_emails: bool = False


class TermFields(Fields):
    day: Annotated[int, doc(ge=0, le=999)]
    type: TermType


class PaymentTerms(Fields):
    sales_terms: Annotated[TermFields | None, doc(name="Sales")] = None
    bill_terms: Annotated[TermFields | None, doc(name="Bills")] = None


class ContactFields(Fields):
    id: Annotated[str | None, doc(name="ContactID")] = None
    name: Annotated[Text | None, doc("Unique among active contacts", max_length=255)] = None
    status: Annotated[Standing | None, doc(name="ContactStatus")] = None
    contact_number: Annotated[str | None, doc("An id from another system")] = None
    account_number: str | None = None
    company_number: Annotated[str | None, doc("Company registration number")] = None
    tax_number: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    email_address: Email | Literal[""] | None = None
    bank_account_details: Annotated[str | None, doc("The bank account that they are paid to")] = None
    default_currency: str | None = None
    addresses: Annotated[list[AddressFields], doc("Each replaces the address of its type")] = []
    phones: Annotated[list[PhoneFields], doc("Each replaces the number of its type")] = []
    contact_persons: Annotated[list[PersonFields], doc("Replaces them all", max_length=5)] = []
    payment_terms: PaymentTerms | None = None


def save(world: World, existing: Contact | None, body: ContactFields) -> Contact:
    fields: Json = {name: None if value == "" else value for name, value in body.given("id").items()}
    fields |= fields.pop("payment_terms", {})
    for name, type in (("addresses", "address_type"), ("phones", "phone_type")):
        parts = [*getattr(existing, name, ()), *getattr(body, name)]
        fields[name] = list({getattr(part, type): part.model_dump() for part in parts}.values())
    return rules.save_contact(world, existing, **fields)


contacts = Endpoint(api, "Contacts", Contact, present.contact, key="contact_number")


@api.get("/Contacts", query={"page": 1})
def list_contacts(
    world: World,
    request: Request,
    page: Page,
    where: Where = None,
    order: Order = None,
    ids: Annotated[Csv[str] | None, doc(name="IDs")] = None,
    term: Annotated[str, doc("Part of a name, contact number, company number or email", name="searchTerm")] = "",
    include_archived: Annotated[bool, doc(name="includeArchived")] = False,
    summary_only: Annotated[bool, doc("Leaves out addresses, phones and balances", name="summaryOnly")] = False,
) -> Json:
    """List or search customers and suppliers (vendors), with what each owes or is owed.

    Archived ones are left out unless includeArchived is true.
    """

    def is_wanted(contact: Contact) -> bool:
        is_listed = contact.id in map(str.lower, ids) if ids else include_archived or contact.status == "ACTIVE"
        return is_listed and any(term.casefold() in (getattr(contact, name) or "").casefold() for name in SEARCHED)

    reply = contacts.search(world, request, filter(is_wanted, world.all(Contact)), where, order, page)
    if summary_only:
        reply["Contacts"] = [lean(shown | dict.fromkeys(DETAIL)) for shown in reply["Contacts"]]
    return reply


contacts.get("Read a customer or supplier by id or contact number: bank details, tax number, terms and balances.")
contacts.create(
    "Add customers or suppliers (vendors). POST to this URL also updates, by ContactID or ContactNumber.",
    ContactFields,
    save,
    example={
        "Contacts": [
            {
                "Name": "Larkfield Dairy",
                "EmailAddress": "accounts@larkfield.example",
                "PaymentTerms": {"Sales": {"Day": 30, "Type": "DAYSAFTERBILLDATE"}},
            }
        ]
    },
    also=("POST",),
    read_back="get_contact",
)
contacts.update(
    "Change a customer's or supplier's name, email, address, bank details or payment terms, or archive them.",
    ContactFields,
    save,
    example={"Contacts": [{"EmailAddress": "payables@mail.example"}]},
    read_back="get_contact",
)
