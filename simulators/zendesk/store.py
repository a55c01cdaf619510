"""What every kind of record goes through: references, tags and custom fields."""

from collections.abc import Iterable, Mapping
from typing import Any

from simulators.core import ApiError, NotFound, World
from simulators.families.support import Store, fits
from simulators.zendesk.records import CustomField, Group, Organization, Owner, Section, Ticket, User

STORE = Store(
    {
        **dict.fromkeys(("requester_id", "submitter_id", "assignee_id", "author_id"), User),
        **dict.fromkeys(("email_cc_ids", "follower_ids"), User),
        **dict.fromkeys(("organization_id", "other_organization_ids"), Organization),
        **dict.fromkeys(("group_id", "group_ids"), Group),
        "problem_id": Ticket,
        "section_id": Section,
    },
    merged="custom_fields",
)
VALUE_TYPES = {"integer": "number", "checkbox": "boolean"}


def spelt(tags: Iterable[str]) -> list[str]:
    """Tags are in lower case, and a space starts another."""
    return [word for tag in tags for word in tag.lower().split()]


def custom_values(world: World, owner: Owner, values: Mapping[str, Any]) -> dict[str, Any]:
    fields = {field.id if owner == "ticket" else field.key: field for field in world.all(CustomField, owner=owner)}
    if unknown := sorted(values.keys() - fields.keys()):
        raise NotFound(f"{owner} field", unknown[0], field="custom_fields" if owner == "ticket" else f"{owner}_fields")
    return {name: None if value in (None, "") else _typed(fields[name], value) for name, value in values.items()}


def _typed(field: CustomField, value: Any) -> Any:
    """Zendesk holds numbers as text. An unticked box is the same as one never set."""
    if not fits(value, VALUE_TYPES.get(field.type, field.type), field.options):
        wanted = f"one of {', '.join(field.options)}" if field.options else f"a valid {field.type} value"
        raise ApiError(f"{field.title}: must be {wanted}")
    return (str(value).lower() == "true" or None) if field.type == "checkbox" else str(value)
