from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

from simulators.core import Body, Json, Part, Reply, Request, Router, World, doc
from simulators.mailchimp import APP

Direction = Literal["ASC", "DESC"]


class ConditionInput(Body):
    # The type follows from the field.
    ignored = frozenset({"condition_type"})

    field: Annotated[
        str, doc("A merge tag, EMAIL, static_segment, interests-{category id}, language, gmonkey, timestamp_opt or aim")
    ]
    op: Annotated[
        str,
        doc(
            "is, not, contains, notcontain, starts, ends, greater, less, blank, blank_not. static_segment: static_is, "
            "static_not. interests: interestcontains, interestcontainsall, interestnotcontains. gmonkey (VIP): member, "
            "notmember. aim: sent, open, click, nosent, noopen, noclick"
        ),
    ]
    value: Annotated[str | list[str], doc("A tag's id for static_segment, and a campaign's for aim")] = ""
    extra: Annotated[str | None, doc("The day, where value is 'date'")] = None


class CriteriaInput(Body):
    match: Literal["any", "all"] = "all"
    conditions: list[ConditionInput] = []

    def stored(self) -> Json:
        conditions = [{"field": one.field, "op": one.op, "value": one.extra or one.value} for one in self.conditions]
        return {"match": self.match if len(conditions) > 1 else "all", "conditions": conditions}


def between(moment: datetime | None, since: datetime | None, before: datetime | None) -> bool:
    if moment is None:
        return since is None and before is None
    return (since is None or moment > since) and (before is None or moment < before)


def _pruned(value: Any, paths: list[list[str]], *, keep: bool) -> Any:
    """Only the dotted paths, or all but them."""
    value = APP.wire(value) if isinstance(value, Part) else value
    if isinstance(value, list | tuple):
        return [_pruned(item, paths, keep=keep) for item in value]
    if not isinstance(value, dict):
        return value
    result = {}
    for name, item in value.items():
        below = [path[1:] for path in paths if path[0] == name]
        if below and all(below):
            result[name] = _pruned(item, below, keep=keep)
        elif bool(below) == keep:
            result[name] = item
    return result


def _partial_response(world: World, request: Request, reply: Reply) -> Reply:
    for name in ("fields", "exclude_fields"):
        paths = [
            path.strip().split(".") for key, text in request.query if key == name for path in text.split(",") if path
        ]
        if paths:
            reply = replace(reply, body=_pruned(reply.body, paths, keep=name == "fields"))
    return reply


api = Router(APP, "/3.0", after=_partial_response, accepts=("fields", "exclude_fields"))
