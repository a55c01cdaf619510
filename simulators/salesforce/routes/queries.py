import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Annotated, Literal

from simulators.core import ApiError, Csv, Json, Request, World, doc
from simulators.salesforce import APP, ROOT
from simulators.salesforce.query import soql, sosl
from simulators.salesforce.query.syntax import SOSL, Search, Statements, listing
from simulators.salesforce.routes import api
from simulators.salesforce.schema import Org

SMALLEST_BATCH = 200
ACCOUNTS = (
    "SELECT Id, Name, Owner.Name, (SELECT Title FROM Notes), (SELECT Field, NewValue FROM Histories) "
    "FROM Account WHERE Type = 'Customer' ORDER BY Name"
)
OPPORTUNITIES = (
    "SELECT Name, IsDeleted, Pricebook2Id, (SELECT PricebookEntryId, Product2Id FROM OpportunityLineItems), "
    "(SELECT Role FROM OpportunityContactRoles), (SELECT StageName FROM OpportunityHistories), "
    "(SELECT Field FROM Histories) FROM Opportunity WHERE CloseDate > LAST_YEAR"
)


def locator(q: str, offset: int, size: int, *, deleted: bool = False) -> str:
    """It holds the query itself, so that reading a page writes nothing."""
    return f"01g{urlsafe_b64encode(f'{deleted:d} {size} {q}'.encode()).decode().rstrip('=')}-{offset}"


def _batch(world: World, q: str, offset: int, size: int, *, deleted: bool) -> Json:
    total, rows = soql.run(Org(world), q, deleted=deleted)
    end = offset + size
    following = {"nextRecordsUrl": f"{ROOT}/query/{locator(q, end, size, deleted=deleted)}"} if end < len(rows) else {}
    return {"totalSize": total, "done": not following, **following, "records": rows[offset:end]}


def _batch_size(request: Request) -> int:
    asked = re.search(r"batchSize=([0-9]{1,9})", request.headers.get("sforce-query-options", ""))
    return min(max(int(asked[1]), SMALLEST_BATCH), APP.paging.maximum) if asked else APP.paging.default


@api.get("/query", query={"q": ACCOUNTS})
def query(world: World, request: Request, q: Annotated[str, doc("A SOQL statement")]) -> Json:
    """List, find, filter or count CRM records with SOQL: accounts, contacts, leads, opportunities (deals), cases,
    campaigns and their members, contracts, products, assets, tasks, events, notes, users, queues (Group) and custom
    objects. Supports IN, LIKE, Parent.Field, child subqueries, GROUP BY, aggregates and dates such as LAST_N_DAYS:30.
    Dates take no quotes. FIELDS(ALL) with LIMIT 200 or less shows every field, custom ones (Name__c) included. Long
    text such as Description cannot be filtered. If done is false, GET nextRecordsUrl. Records in the recycle bin show
    only in queryAll."""
    return _batch(world, q, 0, _batch_size(request), deleted=False)


@api.get("/queryAll", query={"q": OPPORTUNITIES})
def query_all(world: World, request: Request, q: Annotated[str, doc("A SOQL statement")]) -> Json:
    """Run a SOQL query that also returns deleted records from the recycle bin, which have IsDeleted true."""
    return _batch(world, q, 0, _batch_size(request), deleted=True)


@api.get("/query/{locator}")
def query_more(world: World, locator: str) -> Json:
    """Get the next page of a SOQL query's results, at the nextRecordsUrl of the page before."""
    encoded, _, offset = locator.removeprefix("01g").rpartition("-")
    try:
        deleted, size, q = urlsafe_b64decode(encoded + "==").decode().split(" ", 2)
        start, length = abs(int(offset)), abs(int(size))
    except ValueError:
        raise ApiError("invalid query locator", code="INVALID_QUERY_LOCATOR") from None
    return _batch(world, q, start, length, deleted=deleted == "1")


@api.get("/search", query={"q": "FIND {billing} IN ALL FIELDS RETURNING Case(Id, Subject), CaseComment, Group(Name)"})
def search(world: World, q: Annotated[str, doc("A SOSL statement")]) -> Json:
    """Search the text of records of several objects at once with SOSL, descriptions and notes included. Words match
    whole; end one with * for a prefix."""
    return sosl.run(Org(world), SOSL.parse(q, Statements()))


@api.get("/parameterizedSearch", query={"q": "Billing", "sobject": "Group", "fields": "Id,Name"})
def parameterized_search(
    world: World,
    q: Annotated[str, doc("The words to find")],
    sobject: Annotated[Csv[str] | None, doc("The objects to search; all by default")] = None,
    fields: Annotated[Csv[str] | None, doc("The fields to return, which each sobject must have")] = None,
    within: Annotated[Literal["ALL", "NAME", "EMAIL", "PHONE"], doc(name="in")] = "ALL",
    limit: Annotated[int, doc(name="overallLimit", ge=1, le=2000)] = 2000,
) -> Json:
    """Look up records by name, email address, phone number or keyword, without writing SOSL."""
    if fields and not sobject:
        raise ApiError("fields needs at least one sobject.", reason="missing", field="sobject")
    targets = tuple(listing(name, tuple(fields or ["Id"])) for name in sobject or ())
    return sosl.run(Org(world), Search(q, within, targets, limit))
