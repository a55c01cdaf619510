"""Field selection and expansions: X shows a few fields of each object, and the caller asks for the rest."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

from simulators.core import ApiError, Json, NotFound, Page, Record, Request, World, doc
from simulators.twitter import not_found, present, rules
from simulators.twitter.records import DirectMessage, List, Tweet, User


@dataclass(frozen=True)
class Shape:
    always: str
    """The fields that are shown unasked."""
    optional: str
    absent: str = ""
    """Fields that X knows and that nothing here has, so that asking for them adds nothing."""

    def names(self) -> list[str]:
        return f"{self.always} {self.optional} {self.absent}".split()


SHAPES = {
    "tweet.fields": Shape(
        "id text edit_history_tweet_ids",
        "author_id created_at conversation_id in_reply_to_user_id referenced_tweets public_metrics entities "
        "attachments reply_settings lang possibly_sensitive",
        "context_annotations edit_controls geo note_tweet source withheld",
    ),
    "user.fields": Shape(
        "id name username",
        "description location url verified protected created_at public_metrics",
        "entities pinned_tweet_id profile_image_url verified_type withheld",
    ),
    "dm_event.fields": Shape(
        "id event_type text",
        "sender_id dm_conversation_id created_at entities",
        "attachments participant_ids referenced_tweets",
    ),
    "list.fields": Shape("id name", "description private owner_id member_count follower_count created_at"),
    "poll.fields": Shape("id options", "duration_minutes end_datetime voting_status"),
}


@dataclass(frozen=True)
class Subject:
    parameters: tuple[str, ...]
    """The first chooses the record's own fields, and the others those of what is included with it."""
    present: Callable[[World, Any], Json]
    expansions: Shape


SUBJECTS: Mapping[type[Record], Subject] = {
    Tweet: Subject(
        ("tweet.fields", "user.fields", "poll.fields"),
        present.tweet,
        Shape(
            "",
            "author_id in_reply_to_user_id referenced_tweets.id referenced_tweets.id.author_id "
            "entities.mentions.username attachments.poll_ids",
            "attachments.media_keys geo.place_id",
        ),
    ),
    User: Subject(("user.fields",), present.user, Shape("", "", "pinned_tweet_id")),
    DirectMessage: Subject(
        ("dm_event.fields", "user.fields"),
        present.direct_message,
        Shape("", "sender_id", "participant_ids referenced_tweets.id attachments.media_keys"),
    ),
    List: Subject(("list.fields", "user.fields"), present.user_list, Shape("", "owner_id")),
}


class View:
    """Shows records of one kind as a request asks."""

    def __init__(self, world: World, request: Request, kind: type[Record]) -> None:
        self._world, self._request, self._kind = world, request, kind
        self._expansions = self._asked("expansions", SUBJECTS[kind].expansions)
        self._fields = {name: [*shape.always.split(), *self._asked(name, shape)] for name, shape in SHAPES.items()}
        self._fields["tweet.fields"] += self._asked("post.fields", SHAPES["tweet.fields"])
        # An expansion also shows the field that it starts from.
        self._fields[SUBJECTS[kind].parameters[0]] += [name.partition(".")[0] for name in self._expansions]

    def one(self, record: Record) -> Json:
        return {"data": self._show(record), **self._includes([record])}

    def each(self, keys: Iterable[str], find: Callable[[str], Record]) -> Json:
        """A lookup of several, which fail one by one."""
        records, errors = [], []
        for key in dict.fromkeys(keys):
            try:
                records.append(find(key))
            except NotFound as refusal:
                errors.append(not_found(refusal))
        return self._many(records) | ({"errors": errors} if errors else {})

    def page(self, page: Page, records: Sequence[Record], *, least: int = 1) -> Json:
        """An empty page has no `data`."""
        if page.size < least:
            raise ApiError(f"The max_results query parameter must be between {least} and 100.", field="max_results")
        found = page.of(records)
        meta: Json = {"result_count": len(found.items)}
        if found.items and self._kind is Tweet:
            meta |= {"newest_id": found.items[0].id, "oldest_id": found.items[-1].id}
        return self._many(found.items) | {"meta": meta | ({"next_token": found.next} if found.more else {})}

    def _asked(self, parameter: str, shape: Shape) -> list[str]:
        values = [value for key, value in self._request.query if key == parameter]
        names = [name.strip() for value in values for name in value.split(",") if name.strip()]
        for name in names:
            if name not in shape.names():
                raise ApiError(f"The {parameter} value [{name}] is not one of [{', '.join(shape.names())}]")
        return names

    def _chosen(self, shown: Json, parameter: str) -> Json:
        return {name: value for name, value in shown.items() if name in self._fields[parameter] and value is not None}

    def _show(self, record: Record) -> Json:
        subject = SUBJECTS[type(record)]
        return self._chosen(subject.present(self._world, record), subject.parameters[0])

    def _many(self, records: Sequence[Record]) -> Json:
        return {"data": [self._show(record) for record in records], **self._includes(records)} if records else {}

    def _includes(self, records: Sequence[Record]) -> Json:
        related = {found.id: found for record in records for found in self._related(record) if found}
        includes = {
            name: [self._show(record) for record in related.values() if isinstance(record, kind)]
            for name, kind in (("users", User), ("tweets", Tweet))
        }
        if "attachments.poll_ids" in self._expansions:
            polls = [
                poll for record in records if isinstance(record, Tweet) for poll in present.polls(self._world, record)
            ]
            includes["polls"] = [self._chosen(poll, "poll.fields") for poll in polls]
        filled = {name: items for name, items in includes.items() if items}
        return {"includes": filled} if filled else {}

    def _related(self, record: Record) -> Iterator[Record | None]:
        world, asked = self._world, self._expansions
        for name in ("author_id", "in_reply_to_user_id", "sender_id", "owner_id"):
            if name in asked:
                yield world.get(User, getattr(record, name.removeprefix("in_")))
        if not isinstance(record, Tweet):
            return
        if "entities.mentions.username" in asked:
            yield from (user for user in world.all(User) if rules.mentions(world, record, user))
        for id in (record.reply_to_id, record.quoted_id, record.repost_of):
            source = world.get(Tweet, id)
            if source and rules.can_read(world, source.author_id):
                yield source if any(name.startswith("referenced_tweets.id") for name in asked) else None
                yield world.get(User, source.author_id) if "referenced_tweets.id.author_id" in asked else None


def showing(kind: type[Record]) -> Callable[[Callable[..., Json]], Callable[..., Json]]:
    """Give a handler a `view`, and its route the parameters that choose fields and expansions."""
    subject = SUBJECTS[kind]
    shapes = {**{name: SHAPES[name] for name in subject.parameters}, "expansions": subject.expansions}
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(
            name.replace(".", "_"),
            keyword,
            default="",
            annotation=Annotated[str, doc(shape.optional.replace(" ", ",") or None, name=name)],
        )
        for name, shape in shapes.items()
    ]

    def decorate(handler: Callable[..., Json]) -> Callable[..., Json]:
        own = {name: found for name, found in inspect.signature(handler).parameters.items() if name != "view"}

        @wraps(handler)
        def with_view(request: Request, **arguments: Any) -> Json:
            return handler(view=View(arguments["world"], request, kind), **{name: arguments[name] for name in own})

        declared = [inspect.Parameter("request", keyword), *(found.replace(kind=keyword) for found in own.values())]
        with_view.__dict__["__signature__"] = inspect.Signature([*declared, *added])
        return with_view

    return decorate
