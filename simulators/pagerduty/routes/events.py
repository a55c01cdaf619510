import json
from contextlib import suppress
from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Json, Router, Text, World, doc, ids
from simulators.pagerduty import APP, response
from simulators.pagerduty.records import Service

api = Router(APP, origin="https://events.pagerduty.com")


class Payload(Body):
    summary: Annotated[str, doc(min_length=1, max_length=1024)]
    source: Text
    severity: Literal["critical", "error", "warning", "info"]
    timestamp: str | None = None
    component: str | None = None
    group: str | None = None
    event_class: Annotated[str | None, doc(name="class")] = None
    custom_details: dict[str, Any] | None = None


class Event(Body):
    routing_key: Annotated[str, doc("A service's integration_key, shown with include[]=integrations")]
    event_action: Literal["trigger", "acknowledge", "resolve"]
    dedup_key: Annotated[str | None, doc("The incident_key of the incident to act on")] = None
    payload: Payload | None = None


@api.post(
    "/v2/enqueue",
    example={
        "routing_key": "<routing_key>",
        "event_action": "trigger",
        "payload": {"summary": "Disk is full", "source": "db-1", "severity": "critical"},
    },
    status=202,
)
def send_event(world: World, body: Event) -> Json:
    """Send a monitoring alert that triggers, acknowledges or resolves an incident.

    It is accepted but does nothing if the service is disabled or in maintenance, or if nobody is on call.
    """
    service = world.first(Service, integration_key=body.routing_key)
    if service is None:
        raise ApiError("Invalid routing key", field="routing_key")
    needed = "payload" if body.event_action == "trigger" else "dedup_key"
    if not getattr(body, needed):
        raise ApiError(f"'{needed}' is missing or blank", reason="missing", field=needed)
    key = body.dedup_key or ids.token("", 32, ids.HEX)(world.draw("pagerduty.dedup_key"))
    if body.payload and body.event_action == "trigger":
        details = json.dumps(body.payload.model_dump(by_alias=True, exclude_none=True, exclude={"summary"}))
        with suppress(ApiError), world.atomic():
            response.trigger(world, None, service, body.payload.summary, incident_key=key, details=details)
    elif incident := response.open_with_key(world, service, key):
        response.set_status(world, None, incident, "resolved" if body.event_action == "resolve" else "acknowledged")
    return {"status": "success", "message": "Event processed", "dedup_key": key}
