import re
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Literal

from simulators.core import ApiError, Instant, Page, Reply, World, doc
from simulators.okta import APP, present, query
from simulators.okta.records import LogEvent
from simulators.okta.routes import api

FIELDS = (
    *("uuid", "eventType", "displayMessage", "severity", "outcome.result", "outcome.reason"),
    *(f"{party}.{name}" for party in ("actor", "target") for name in ("id", "type", "alternateId", "displayName")),
    *("client.ipAddress", "client.geographicalContext.city", "client.geographicalContext.country"),
    "authenticationContext.externalSessionId",
)


@api.get("/logs", query={"sortOrder": "DESCENDING"}, paging=replace(APP.paging, default=100, maximum=1000))
def list_log_events(
    world: World,
    page: Page,
    since: Instant | None = None,
    until: Instant | None = None,
    filter: Annotated[str | None, doc('Such as eventType sw "group." and target.id eq "00u…"')] = None,
    q: Annotated[str, doc("Keywords, all of which must appear")] = "",
    sort_order: Literal["ASCENDING", "DESCENDING"] = "ASCENDING",
) -> Reply:
    """Search the system log, the audit trail of sign-ins and of who changed what. Without `since`, the last 7 days.

    Event types include user.session.start (a login), user.authentication.sso (use of an app), user.lifecycle.*,
    group.user_membership.add and .remove, and application.user_membership.add and .remove.
    """
    last = until or world.now
    first = since or last - timedelta(days=7)
    if until and first > until:
        raise ApiError("since must be earlier than until.", field="since")
    events = sorted(world.all(LogEvent), key=lambda event: event.published)
    shown = [present.event(event) for event in events if first <= event.published <= last]
    keywords = [re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE) for word in q.split()]
    found = [
        event
        for event in query.matching(shown, filter, FIELDS)
        if all(any(word.search(str(query.value(event, name) or "")) for name in FIELDS) for word in keywords)
    ]
    return present.listing(page, found[::-1] if sort_order == "DESCENDING" else found)
