"""What is not about one entity: queries, batches and the company's settings."""

from typing import Annotated, Any

from pydantic import ConfigDict, ValidationError

from simulators.core import ApiError, Body, Csv, Json, Request, World, doc
from simulators.core.errors import invalid_input
from simulators.quickbooks import REALM_ID, fault, query, rules
from simulators.quickbooks.entities import OFFERS, Action, Option
from simulators.quickbooks.parts import HOME_CURRENCY
from simulators.quickbooks.records import Company
from simulators.quickbooks.routes import api


class BatchItem(Body):
    """Beside these, the entity under its name, such as Invoice."""

    model_config = ConfigDict(extra="allow")

    id: Annotated[str, doc("Your own label, repeated in the reply", name="bId")]
    operation: Action | None = None
    options: Annotated[Csv[Option] | None, doc(name="optionsData")] = None
    query: Annotated[str | None, doc("In place of an entity", name="Query")] = None

    def run(self, world: World) -> Json:
        entities = self.model_extra or {}
        if self.query and not entities:
            return {"QueryResponse": query.run(world, self.query)}
        for offer in OFFERS:
            if offer.body and list(entities) == [offer.name]:
                body = offer.body.model_validate(entities[offer.name])
                return offer.write(world, body, self.operation, self.options or ())
        raise ApiError("An item needs either a Query or one entity that can be written.", reason="missing")


class Batch(Body):
    items: Annotated[list[BatchItem], doc(name="BatchItemRequest", min_length=1, max_length=30)]


@api.get("/query", query={"query": "SELECT * FROM Invoice WHERE Balance > '0' ORDERBY DueDate MAXRESULTS 20"})
def query_records(world: World, text: Annotated[str, doc(name="query")]) -> Json:
    """List, find or search any records: customers, vendors, invoices, bills, payments, accounts, items, journals.

    Entities are named as in Bill, BillPayment, CreditMemo, JournalEntry, Purchase (expenses) or PurchaseOrder. WHERE
    takes AND, =, <, >, <=, >=, IN and LIKE with values in single quotes, but no OR. Unpaid is Balance > '0', and a
    reference is CustomerRef = 'id'. Memos and lines cannot be filtered on. It gives 100 rows, newest first: page with
    STARTPOSITION 101 MAXRESULTS 100. Inactive names are left out unless you ask for Active IN (true, false). Select
    fields in place of * for a shorter reply.
    """
    return {"QueryResponse": query.run(world, text)}


@api.post("/query", reads=True, example="SELECT Id, Name, AccountType FROM Account")
def query_records_by_post(world: World, request: Request) -> Json:
    """Run the same query as GET, with the statement as a plain text body."""
    return {"QueryResponse": query.run(world, request.text)}


@api.post(
    "/batch",
    example={
        "BatchItemRequest": [
            {"bId": "1", "operation": "create", "Vendor": {"DisplayName": "Oakhurst Joinery"}},
            {"bId": "2", "Query": "SELECT COUNT(*) FROM Vendor"},
        ]
    },
)
def run_batch(world: World, body: Batch) -> Json:
    """Create, update, delete or query up to 30 records in bulk. Each item succeeds or has its own Fault."""

    def attempt(item: BatchItem) -> Any:
        try:
            with world.atomic():
                return item.run(world)
        except (ApiError, ValidationError) as error:
            return {"Fault": fault(error if isinstance(error, ApiError) else invalid_input(error))}

    return {"BatchItemResponse": [{"bId": item.id, **attempt(item)} for item in body.items]}


@api.get("/companyinfo/{id}", using={"id": "realmId"})
def get_company_info(world: World, id: str) -> Json:
    """Read the company's name and fiscal year. The id is the realmId."""
    company, name = rules.find(world, Company, id), world.organization.name
    shown = {"Id": company.id, "CompanyName": name, "LegalName": name, "Country": "US"}
    return {"CompanyInfo": shown | {"FiscalYearStartMonth": "January"}}


@api.get("/preferences")
def get_preferences(world: World) -> Json:
    """Read the accounting settings: the home currency, and the date through which the books are closed, if any."""
    closed = world.require(Company, REALM_ID).books_closed_on
    accounting = {"ClassTrackingPerTxnLine": True, "TrackDepartments": True}
    return {
        "Preferences": {
            "AccountingInfoPrefs": accounting | ({"BookCloseDate": closed} if closed else {}),
            "CurrencyPrefs": {"MultiCurrencyEnabled": True, "HomeCurrency": {"value": HOME_CURRENCY}},
        }
    }
