"""What every CRM record has: custom properties, associations and a history."""

from datetime import UTC, date, datetime, time
from typing import Any, ClassVar

from pydantic import AwareDatetime

from simulators.core import EMPTY, Derived, Harmless, Map, Part, Record, World, ids
from simulators.hubspot.properties import DataType, Definition, Option

ID = ids.number(11)
PRIMARY = "Primary"
LINKED = ("company", "contact", "deal", "ticket")


class Property(Record):
    """A custom property. Under the name of a standard one, it replaces that one's options."""

    object: str
    name: str
    label: str
    type: DataType = "string"
    field_type: str = "text"
    group_name: str
    description: str = ""
    options: tuple[Option, ...] = ()
    has_unique_value: bool = False
    archived: bool = False

    def definition(self) -> Definition:
        return Definition(
            name=self.name,
            type=self.type,
            options=self.options if self.type == "enumeration" else (),
            multiple=self.field_type == "checkbox",
            unique=self.has_unique_value,
        )

    def gone(self) -> bool:
        return self.archived

    def shown_as(self) -> str:
        return self.name


class Link(Part):
    """An association. The more specific of its two records holds it: a deal holds those to its contacts."""

    kind: str
    id: str
    labels: tuple[str, ...] = ()


class Superseded(Part):
    name: str
    value: str | None
    until: AwareDatetime


class CrmObject(Record):
    """A subclass's own fields are its standard properties, under their internal names."""

    plural: ClassVar[str]
    type_id: ClassVar[str]
    stamps: ClassVar[tuple[str, str]] = ("createdate", "hs_lastmodifieddate")
    """What this type calls its times of creation and change, which every reply has."""
    shown: ClassVar[tuple[str, ...]] = ()
    """The properties of a reply that asks for none."""
    searched: ClassVar[tuple[str, ...]]
    """The properties that a search's free text is looked for in."""

    custom: Map[str] = EMPTY
    links: tuple[Link, ...] = ()
    history: Harmless[tuple[Superseded, ...]] = ()
    merged_into: str | None = None
    archived: bool = False
    created_at: Derived[AwareDatetime]
    updated_at: Harmless[AwareDatetime]

    def value(self, definition: Definition) -> Any:
        if definition.attribute:
            return getattr(self, definition.attribute)
        return definition.typed(self.custom[definition.name]) if definition.name in self.custom else None

    def linked(self, kind: str) -> tuple[str, ...]:
        """The ids that it holds associations to, the primary company first."""
        links = sorted(self.links, key=lambda link: (PRIMARY not in link.labels, link.id))
        return tuple(link.id for link in links if link.kind == kind)

    def facts(self, world: World) -> dict[str, Any]:
        """Each custom property is a fact under its name. Associations are `company_ids`, `contact_ids`, `deal_ids`
        and `ticket_ids`, and `labels` by id.
        """
        found = {name: value for name, value in self.__dict__.items() if name not in ("custom", "links", "history")}
        for added in world.all(Property, object=self.plural):
            # A property that the agent creates must not show as a change to records that have no value for it.
            if added.name in self.custom or added.id in world.start.tables.get(Property, ()):
                found.setdefault(added.name, self.value(added.definition()))
        labels = {link.id: tuple(label for label in link.labels if label != PRIMARY) for link in self.links}
        found["labels"] = {id: names for id, names in labels.items() if names}
        return found | {f"{kind}_ids": self.linked(kind) for kind in LINKED}

    def implied(self, world: World) -> dict[str, Any]:
        """The blank properties that are not yet facts, so that a setup can assert on one that it has just defined."""
        facts = self.facts(world)
        return {added.name: None for added in world.all(Property, object=self.plural) if added.name not in facts}

    def gone(self) -> bool:
        return self.archived


def day_of(world: World, moment: datetime | None) -> date | None:
    """The day that a time means. Midnight UTC is how a bare date is stored."""
    return moment and moment.astimezone(UTC if moment.astimezone(UTC).time() == time() else world.zone).date()
