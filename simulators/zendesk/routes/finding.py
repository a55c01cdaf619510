"""Search, and views, which are saved searches."""

from typing import Annotated, Any, Literal

from simulators.core import ApiError, Json, Page, Request, Text, World, doc
from simulators.zendesk import APP, present
from simulators.zendesk.records import Organization, Ticket, User, View
from simulators.zendesk.routes import SortOrder, api
from simulators.zendesk.search import Found, search

Query = Annotated[Text, doc('Such as: type:ticket status<solved tags:vip created>2027-01-31 "exact phrase"')]


def _result(world: World, record: Found) -> Json:
    presenters: dict[type, Any] = {Ticket: present.ticket, User: present.user, Organization: present.organization}
    shown: Json = presenters[type(record)](world, record) if type(record) in presenters else APP.wire(record)
    return shown | {"result_type": record.__kind__.name}


@api.get("/search", name="search", query={"query": "type:ticket status<closed"})
def search_everything(
    world: World,
    request: Request,
    page: Page,
    query: Query,
    sort_by: Literal["created_at", "updated_at", "priority", "status", "ticket_type"] | None = None,
    sort_order: SortOrder | None = None,
    filter: Annotated[dict[Literal["type"], str] | None, doc("The same as the keyword type")] = None,
) -> Json:
    """Find support tickets, users, organizations or groups by words and keywords: type, status, priority, tags,
    assignee, requester, group, organization, subject, ticket_type, custom_field_ID, created, updated, solved, email.
    Status, priority and dates also take < and >. A minus excludes, none means empty, and a repeated keyword means OR.
    Deleted and spam tickets show only in /deleted_tickets.
    """
    if request.param("page[size]") or request.param("page[after]"):
        raise ApiError("Search has no cursors: use page and per_page.", field="page")
    found = search(world, f"type:{filter['type']} {query}" if filter else query, sort_by, sort_order)
    return present.listing(world, request, page, "results", found, _result)


@api.get("/search/count", query={"query": "type:ticket status:open"})
def count_search_results(world: World, query: Query) -> Json:
    """Count the support tickets, users or organizations that a search finds."""
    return {"count": len(search(world, query))}


@api.get("/views")
def list_views(world: World, request: Request, page: Page) -> Json:
    """List the views, which are the help desk's saved ticket queues."""

    def show(world: World, view: View) -> Json:
        return APP.wire(view, omit=["query"], active=True)

    return present.listing(world, request, page, "views", world.all(View), show)


@api.get("/views/{view_id}/tickets")
def list_view_tickets(world: World, request: Request, page: Page, view_id: str) -> Json:
    """List the support tickets in a view (queue), oldest first."""
    found = search(world, f"type:ticket {world.require(View, view_id).query}", sort_order="asc")
    return present.listing(world, request, page, "tickets", found, present.ticket)
