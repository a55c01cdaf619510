"""Records as Buffer's API shows them."""

from zoneinfo import ZoneInfo

from simulators.buffer import APP
from simulators.buffer.records import Interaction, Profile, Update
from simulators.core import Json, World

SERVICE_NAMES = {"twitter": "Twitter", "linkedin": "LinkedIn", "facebook": "Facebook", "instagram": "Instagram"}
MEDIA = ("link", "title", "description", "photo", "thumbnail")


def schedules(profile: Profile) -> list[Json]:
    """Days with the same times are shown together."""
    days: dict[tuple[str, ...], list[str]] = {}
    for day, times in profile.schedule.items():
        days.setdefault(times, []).append(day)
    return [{"days": alike, "times": times} for times, alike in days.items()]


def profile(world: World, profile: Profile) -> Json:
    statuses = [update.status for update in world.all(Update, profile_id=profile.id)]
    return APP.wire(
        profile,
        omit=["schedule", "followers"],
        formatted_service=SERVICE_NAMES[profile.service],
        schedules=schedules(profile),
        counts={"pending": statuses.count("buffer"), "sent": statuses.count("sent")},
        statistics={"followers": profile.followers},
    )


def update(world: World, update: Update, *, utc: bool = False) -> Json:
    profile = world.require(Profile, update.profile_id)
    due = update.due_at.astimezone(ZoneInfo("UTC" if utc else profile.timezone))
    ordinal = "th" if 11 <= due.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(due.day % 10, "th")
    return APP.wire(
        update,
        omit=MEDIA,
        profile_service=profile.service,
        day=f"{due:%A} {due.day}{ordinal} {due:%B}",
        due_time=f"{due.hour % 12 or 12}:{due:%M} {'am' if due.hour < 12 else 'pm'}",
        scheduled_at=update.due_at if update.pinned else None,
        sent_at=update.due_at if update.status == "sent" else None,
        media={name: value for name in MEDIA if (value := getattr(update, name))} or None,
        statistics=update.statistics or None,
    )


def interaction(interaction: Interaction) -> Json:
    return APP.wire(interaction, omit=["update_id", "username"], user={"username": interaction.username})
