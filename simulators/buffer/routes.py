from random import Random
from typing import Annotated, Literal

from simulators.buffer import APP, present, queue, rules
from simulators.buffer.records import ID, Day, Event, Interaction, Profile, Update
from simulators.core import ApiError, Body, Csv, Instant, Json, Page, Router, World, doc

api = Router(APP, "/1")

Url = Annotated[str, doc(pattern=r"^https?://\S+$")]
Utc = Annotated[bool, doc("Show day and due_time in UTC, and not in the profile's time zone")]
Since = Annotated[Instant | None, doc("Only those created after this Unix time")]


class Schedule(Body):
    days: list[Day]
    times: list[Annotated[str, doc("HH:MM in the profile's time zone", pattern="^([01]?[0-9]|2[0-3]):[0-5][0-9]$")]]


class Schedules(Body):
    schedules: list[Schedule]


class Media(Body):
    link: Url | None = None
    title: str | None = None
    description: str | None = None
    photo: Annotated[Url | None, doc("The URL of an image")] = None
    picture: Annotated[Url | None, doc("Another name for photo")] = None
    thumbnail: Url | None = None


class Wording(Body):
    text: str
    media: Media | None = None
    scheduled_at: Annotated[Instant | None, doc("Unix time or ISO 8601. Without an offset it is UTC")] = None
    now: Annotated[bool, doc("Publish at once")] = False

    def fields(self) -> Json:
        if self.now and self.scheduled_at:
            raise ApiError("Give now or scheduled_at, but not both.", field="now")
        media = self.media.given() if self.media else {}
        if picture := media.pop("picture", None):
            media.setdefault("photo", picture)
        return {"text": self.text, "at": self.scheduled_at, "now": self.now, **media}


class Edit(Wording):
    utc: Utc = False


class NewUpdate(Wording):
    # Links are never shortened or unfurled, which is all that these two would turn off.
    ignored = frozenset({"shorten", "attachment"})

    profile_ids: Annotated[Csv[str], doc(min_length=1)]
    text: str = ""
    top: Annotated[bool, doc("Take the next slot, ahead of the queue")] = False


def listed(world: World, page: Page, updates: list[Update], since: Since, utc: bool) -> Json:
    found = page.of([update for update in updates if since is None or update.created_at > since])
    return {"total": found.total, "updates": [present.update(world, update, utc=utc) for update in found.items]}


def queued(world: World, update_id: str, *, field: str | None = None) -> Update:
    update = world.require(Update, update_id, field=field)
    if update.status != "buffer":
        raise ApiError(f"Update {update.id} is not in the queue: its status is {update.status}.", code="1022")
    return update


def whole_queue(world: World, profile: Profile, utc: bool) -> Json:
    return {
        "success": True,
        "updates": [present.update(world, found, utc=utc) for found in queue.pending(world, profile)],
    }


@api.get("/user.json")
def get_user(world: World) -> Json:
    """See who is signed in to Buffer, with their plan and time zone."""
    company = world.organization
    id = ID(int.from_bytes(company.me.email.encode()))
    return {"id": id, "name": company.me.name, "plan": "business", "timezone": company.timezone}


@api.get("/info/configuration.json")
def get_configuration() -> Json:
    """Look up the character limit of each social network."""
    return {
        "services": {
            service: {"types": {"profile": {"name": present.SERVICE_NAMES[service], "character_limit": limit}}}
            for service, limit in rules.LIMITS.items()
        }
    }


@api.get("/profiles.json")
def list_profiles(world: World) -> list[Json]:
    """List the social media accounts (profiles or channels) in Buffer, with their time zones and posting times."""
    return [present.profile(world, profile) for profile in world.all(Profile)]


@api.get("/profiles/{profile_id}.json")
def get_profile(world: World, profile_id: str) -> Json:
    """Read one social profile."""
    return present.profile(world, world.require(Profile, profile_id))


@api.get("/profiles/{profile_id}/schedules.json")
def get_schedules(world: World, profile_id: str) -> list[Json]:
    """Read a profile's posting schedule: the weekly slots, in its own time zone, that queued posts fill."""
    return present.schedules(world.require(Profile, profile_id))


@api.post(
    "/profiles/{profile_id}/schedules/update.json",
    example={"schedules": [{"days": ["mon", "wed", "fri"], "times": ["09:15", "16:30"]}]},
)
def update_schedules(world: World, profile_id: str, body: Schedules) -> Json:
    """Replace a profile's whole posting schedule. Queued posts that are not pinned to a time move to the new slots."""
    rules.set_schedule(
        world, world.require(Profile, profile_id), [(found.days, found.times) for found in body.schedules]
    )
    return {"success": True}


@api.get("/profiles/{profile_id}/updates/pending.json")
def list_pending_updates(world: World, page: Page, profile_id: str, since: Since = None, utc: Utc = False) -> Json:
    """List a profile's queue: the scheduled posts that have yet to go out, soonest first. due_at is Unix time."""
    return listed(world, page, queue.pending(world, world.require(Profile, profile_id)), since, utc)


@api.get("/profiles/{profile_id}/updates/sent.json")
def list_sent_updates(
    world: World,
    page: Page,
    profile_id: str,
    since: Since = None,
    utc: Utc = False,
    filter: Annotated[Literal["all", "default"], doc("all adds those that failed to send")] = "default",
) -> Json:
    """List the posts that a profile has published, latest first, with their clicks, reach and other statistics."""
    statuses = ("sent", "error") if filter == "all" else ("sent",)
    updates = world.all(Update, profile_id=world.require(Profile, profile_id).id)
    past = sorted(
        (found for found in updates if found.status in statuses), key=lambda found: found.due_at, reverse=True
    )
    return listed(world, page, past, since, utc)


@api.post("/profiles/{profile_id}/updates/reorder.json", example={"order": ["<update_id>"]})
def reorder_updates(
    world: World,
    profile_id: str,
    order: Annotated[Csv[str], doc("Update ids, first to last. Those left out follow them", min_length=1)],
    offset: Annotated[int, doc("How many others stay ahead of them", ge=0)] = 0,
    utc: Utc = False,
) -> Json:
    """Change the order of a profile's queue. The posts named take its slots in turn, and lose any time of their own."""
    profile, updates = world.require(Profile, profile_id), [queued(world, id, field="order") for id in order]
    if len(set(order)) < len(order) or any(update.profile_id != profile.id for update in updates):
        raise ApiError("order must name updates of this profile, each once.", field="order")
    queue.reorder(world, profile, updates, offset)
    return whole_queue(world, profile, utc)


@api.post("/profiles/{profile_id}/updates/shuffle.json")
def shuffle_updates(
    world: World,
    profile_id: str,
    count: Annotated[int, doc("How many updates to show", ge=1, le=100)] = 100,
    utc: Utc = False,
) -> Json:
    """Shuffle a profile's queue into a random order. Posts that are pinned to a time stay."""
    profile = world.require(Profile, profile_id)
    updates = queue.floating(world, profile)
    Random(world.draw("buffer.shuffle")).shuffle(updates)
    queue.reorder(world, profile, updates)
    shown = whole_queue(world, profile, utc)
    return shown | {"updates": shown["updates"][:count]}


@api.post(
    "/updates/create.json",
    example={"profile_ids": ["<profile_id>"], "text": "Our sale starts today.", "scheduled_at": "2030-01-15T14:00:00Z"},
)
def create_update(world: World, body: NewUpdate) -> Json:
    """Schedule or queue a social media post, making one update for each profile. It takes the next free slot of the
    schedule, unless scheduled_at pins it to a time or now publishes it. Instagram needs media.photo."""
    if body.top and (body.now or body.scheduled_at):
        raise ApiError("top cannot go with now or scheduled_at.", field="top")
    made = []
    for profile in (world.require(Profile, id, field="profile_ids") for id in dict.fromkeys(body.profile_ids)):
        update = rules.add(world, profile, **body.fields())
        if body.top:
            queue.reorder(world, profile, [update])
        made.append(present.update(world, world.require(Update, update.id)))
    return {"success": True, "updates": made}


@api.get("/updates/{update_id}.json")
def get_update(world: World, update_id: str) -> Json:
    """Read one queued or sent post."""
    return present.update(world, world.require(Update, update_id))


@api.post("/updates/{update_id}/update.json", example={"text": "Doors open at ten.", "scheduled_at": 1894716000})
def edit_update(world: World, update_id: str, body: Edit) -> Json:
    """Edit or reschedule a queued post. text is always required, so repeat it to change only the time. Media that is
    not given stays. A post that has been sent cannot be edited."""
    update = rules.edit(world, world.require(Update, update_id), **body.fields())
    return {"success": True, "update": present.update(world, update, utc=body.utc)}


@api.post("/updates/{update_id}/share.json")
def share_update(world: World, update_id: str) -> Json:
    """Publish a queued post right now, or retry one that failed. It cannot be taken back."""
    rules.edit(world, world.require(Update, update_id), now=True)
    return {"success": True}


@api.post("/updates/{update_id}/move_to_top.json")
def move_update_to_top(world: World, update_id: str) -> Json:
    """Move a queued post to the next slot, ahead of the others."""
    update = queued(world, update_id)
    queue.reorder(world, world.require(Profile, update.profile_id), [update])
    return {"success": True, "update": get_update(world, update_id)}


@api.post("/updates/{update_id}/destroy.json")
def delete_update(world: World, update_id: str) -> Json:
    """Delete or cancel a queued post for good. Later posts that are not pinned to a time move up a slot."""
    rules.destroy(world, world.require(Update, update_id))
    return {"success": True}


@api.get("/updates/{update_id}/interactions.json", using={"update_id": "sent_update_id"}, query={"event": "retweet"})
def list_interactions(world: World, page: Page, update_id: str, event: Event) -> Json:
    """See who engaged with a sent post: favorite, retweet or mention on X, and like, comment or share elsewhere."""
    found = page.of(world.all(Interaction, update_id=world.require(Update, update_id).id, event=event))
    return {"total": found.total, "interactions": [present.interaction(item) for item in found.items]}


@api.get("/links/shares.json", query={"url": "<link>"})
def count_link_shares(world: World, url: Url) -> Json:
    """Count how often a link has been shared through Buffer."""
    sent = world.all(Update, status="sent")
    return {"shares": sum(url in (update.link, *update.text.split()) for update in sent)}
