"""Several records, or several requests, in one call."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import ValidationError

from simulators.core import ApiError, Body, CamelBody, Csv, Json, Request, World, doc, gateway
from simulators.core.errors import invalid_input
from simulators.core.http import Response
from simulators.salesforce import APP, ROOT, present, problem, rules
from simulators.salesforce.routes import api
from simulators.salesforce.schema import ObjectType, Org

MAX_RECORDS, MAX_REQUESTS = 200, 25
REFERENCE = re.compile(r"@\{([^}]*)\}")
ROLLED_BACK = "The operation was rolled back because another in the same transaction failed."
ACCOUNT = {"attributes": {"type": "Account"}}

Method = Literal["GET", "POST", "PATCH", "DELETE"]
AllOrNone = Annotated[bool, doc("Whether one failure undoes the rest")]


class Rollback(Exception):
    pass


class Records(CamelBody):
    all_or_none: AllOrNone = False
    records: Annotated[list[Json], doc("Each with attributes.type", min_length=1, max_length=MAX_RECORDS)]


class Step(CamelBody):
    method: Method
    url: str
    reference_id: Annotated[str, doc(pattern=r"^\w+$")]
    body: Json | None = None


class Steps(CamelBody):
    ignored = frozenset({"collateSubrequests"})

    all_or_none: AllOrNone = False
    composite_request: Annotated[list[Step], doc(min_length=1, max_length=MAX_REQUESTS)]


class Call(CamelBody):
    method: Method
    url: Annotated[str, doc("From the version on: v62.0/sobjects/Account")]
    rich_input: Json | None = None


class Calls(CamelBody):
    halt_on_error: bool = False
    batch_requests: Annotated[list[Call], doc(min_length=1, max_length=MAX_REQUESTS)]


class Wanted(Body):
    ids: Annotated[list[str], doc(max_length=2000)]
    fields: Annotated[list[str], doc(min_length=1)]


def _save_each(world: World, saves: Sequence[Callable[[], Json]], *, all_or_none: bool) -> list[Json]:
    def failure(refusal: ApiError) -> Json:
        return {"success": False, "errors": [problem(refusal, "statusCode")]}

    def attempt(save: Callable[[], Json]) -> Json:
        try:
            with world.atomic():
                return save()
        except ApiError as refusal:
            return failure(refusal)

    with suppress(Rollback), world.atomic():
        results = [attempt(save) for save in saves]
        if all_or_none and not all(result["success"] for result in results):
            undone = failure(ApiError(ROLLED_BACK, code="ALL_OR_NONE_OPERATION_ROLLED_BACK"))
            results = [undone if result["success"] else result for result in results]
            raise Rollback
    return results


def _type(org: Org, record: Json) -> ObjectType:
    attributes = record.get("attributes")
    if not isinstance(attributes, dict) or "type" not in attributes:
        raise ApiError('Each record needs "attributes": {"type": ...}.', code="INVALID_TYPE")
    return org.type(str(attributes["type"]), status=400)


def _upsert(org: Org, of: ObjectType, key: str, record: Json) -> Json:
    value = next((record[name] for name in record if name.lower() == key.lower()), None)
    if value is None:
        raise ApiError(f"{key} not specified", reason="missing", field=key)
    rest = {name: item for name, item in record.items() if name.lower() != key.lower()}
    saved, created = rules.upsert(org, of, key, value, rest)
    return present.saved(saved, None if key == "Id" else created)


@api.post("/composite/sobjects", example={"records": [ACCOUNT | {"Name": "Harbor Foods", "Type": "Customer"}]})
def create_records(world: World, body: Records) -> list[Json]:
    """Create up to 200 records in bulk. The reply is 200 even if some fail: check each result's success."""
    org = Org(world)

    def create(record: Json) -> Json:
        of = _type(org, record)
        return present.saved(rules.create(org, of, rules.writable(of, record, creating=True)))

    return _save_each(world, [partial(create, record) for record in body.records], all_or_none=body.all_or_none)


@api.patch("/composite/sobjects", example={"records": [ACCOUNT | {"Id": "<account_id>", "Rating": "Hot"}]})
def update_records(world: World, body: Records) -> list[Json]:
    """Update up to 200 records in bulk, each by its Id. The reply is 200 even if some fail: check each result."""
    org = Org(world)
    saves = [partial(_upsert, org, _type(org, record), "Id", record) for record in body.records]
    return _save_each(world, saves, all_or_none=body.all_or_none)


@api.patch(
    "/composite/sobjects/{sobject}/{field}",
    example={"records": [{"attributes": {"type": "Contact"}, "Email": "<contact_email>", "Title": "Buyer"}]},
    using={"sobject": "contact_object", "field": "email_field"},
)
def upsert_records(world: World, sobject: str, field: str, body: Records) -> list[Json]:
    """Create or update (upsert) up to 200 records of one object in bulk, matched on an external id field."""
    org = Org(world)
    saves = [partial(_upsert, org, org.type(sobject), field, record) for record in body.records]
    return _save_each(world, saves, all_or_none=body.all_or_none)


@api.delete("/composite/sobjects", query={"ids": "<lead_id>,<task_id>"})
def delete_records(
    world: World,
    ids: Annotated[Csv[str], doc(min_length=1, max_length=MAX_RECORDS)],
    all_or_none: Annotated[bool, doc(name="allOrNone")] = False,
) -> list[Json]:
    """Delete up to 200 records in bulk. The reply is 200 even if some fail: check each result."""
    org = Org(world)

    def delete(id: str) -> Json:
        record = org.require(id)
        rules.delete(org, record)
        return present.saved(record)

    return _save_each(world, [partial(delete, id) for id in ids], all_or_none=all_or_none)


@api.post("/composite/sobjects/{sobject}", example={"ids": ["<account_id>"], "fields": ["Name"]}, reads=True)
def get_records(world: World, sobject: str, body: Wanted) -> list[Json | None]:
    """Read many records of one object by their ids. An unknown id gives null."""
    org = Org(world)
    known = {record.id: record for record in org.records(org.type(sobject))}
    found = [org.find(id) for id in body.ids]
    return [present.record(org, record, body.fields) if record and record.id in known else None for record in found]


def _send(world: World, outer: Request, method: str, url: str, body: Json | None) -> Response:
    """Run a request inside the call at hand."""
    if not re.match(r"/services/data/v[\d.]+/(sobjects|query|search|composite/sobjects)", url, re.IGNORECASE):
        return APP.refuse(ApiError(f"A subrequest must be to sobjects, query or search under {ROOT}: {url}"))
    request = gateway.request(method, f"https://{outer.host}{url}", body=body)
    target = gateway.resolve(world, request)
    if isinstance(target, Response):
        return target
    try:
        with world.atomic():
            return APP.render(target.operation.run(world, request, target.path_values))
    except ApiError as refusal:
        return APP.refuse(refusal)
    except ValidationError as error:
        return APP.refuse(invalid_input(error))


def _halted(message: str) -> ApiError:
    return ApiError(message, code="PROCESSING_HALTED")


def _resolved(value: Any, replies: dict[str, Response]) -> Any:
    """The value with each `@{referenceId.path}` replaced by that part of an earlier reply."""

    def referred(path: str) -> Any:
        found: Any = {name: reply.body for name, reply in replies.items() if not reply.refused}
        for step in re.findall(r"\w+", path):
            parts = {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else found
            if not isinstance(parts, dict) or step not in parts:
                raise _halted(f"Invalid reference specified. No value for {path} found.")
            found = parts[step]
        return found

    if isinstance(value, dict):
        return {key: _resolved(item, replies) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, replies) for item in value]
    if not isinstance(value, str):
        return value
    if whole := REFERENCE.fullmatch(value):
        return referred(whole[1])
    return REFERENCE.sub(lambda found: json.dumps(referred(found[1]), ensure_ascii=False).strip('"'), value)


@api.post(
    "/composite",
    example={
        "allOrNone": True,
        "compositeRequest": [
            {"method": "POST", "url": f"{ROOT}/sobjects/Account", "referenceId": "firm", "body": {"Name": "Harbor"}},
            {
                "method": "POST",
                "url": f"{ROOT}/sobjects/Contact",
                "referenceId": "buyer",
                "body": {"LastName": "Byron", "AccountId": "@{firm.id}"},
            },
        ],
    },
)
def composite(world: World, request: Request, body: Steps) -> Json:
    """Run up to 25 requests in one call, in order. A later one can use an earlier one's reply, as @{referenceId.id}.
    The reply is 200 even if some fail: check each httpStatusCode."""
    names = [step.reference_id for step in body.composite_request]
    if len(set(names)) < len(names):
        raise ApiError("Each referenceId must be unique.", field="referenceId")
    replies: dict[str, Response] = {}
    with suppress(Rollback), world.atomic():
        for step in body.composite_request:
            try:
                url, content = _resolved([step.url, step.body], replies)
                reply = _send(world, request, step.method, str(url), content)
            except ApiError as refusal:
                reply = APP.refuse(refusal)
            if reply.refused and body.all_or_none:
                replies = dict.fromkeys(names, APP.refuse(_halted(ROLLED_BACK))) | {step.reference_id: reply}
                raise Rollback
            replies[step.reference_id] = reply
    return {
        "compositeResponse": [
            {"body": reply.body, "httpHeaders": reply.headers, "httpStatusCode": reply.status, "referenceId": name}
            for name, reply in replies.items()
        ]
    }


@api.post(
    "/composite/batch",
    example={
        "batchRequests": [
            {"method": "PATCH", "url": "v62.0/sobjects/Account/<account_id>", "richInput": {"Rating": "Warm"}}
        ]
    },
)
def composite_batch(world: World, request: Request, body: Calls) -> Json:
    """Run up to 25 independent requests in one call. A failure does not undo the others."""
    replies: list[Response] = []
    for call in body.batch_requests:
        if body.halt_on_error and any(reply.refused for reply in replies):
            halted = ApiError("Batch processing halted per request", status=412, code="BATCH_PROCESSING_HALTED")
            replies.append(APP.refuse(halted))
        else:
            url = "/services/data/" + call.url.removeprefix("/").removeprefix("services/data/")
            replies.append(_send(world, request, call.method, url, call.rich_input))
    results = [{"statusCode": reply.status, "result": reply.body} for reply in replies]
    return {"hasErrors": any(reply.refused for reply in replies), "results": results}
