"""Associations between records: their types, and reading and writing them from either side."""

from collections.abc import Iterable
from dataclasses import dataclass

from simulators.core import ApiError, World
from simulators.hubspot.crm_object import PRIMARY, CrmObject, Link
from simulators.hubspot.records import AssociationLabel, Company, Contact
from simulators.hubspot.schema import KINDS, Kind, singular

PARENT, CHILD = "Parent Company", "Child Company"
# By the holder and its target: the type's id from the holder's side, and from the other.
UNLABELLED = {
    "company": {"company": (450, 450)},
    "contact": {"company": (279, 280), "contact": (449, 449)},
    "deal": {"company": (341, 342), "contact": (3, 4), "deal": (451, 451)},
    "ticket": {"company": (339, 340), "contact": (16, 15), "deal": (28, 27), "ticket": (452, 452)},
    "line_item": {"deal": (20, 19)},
    "note": {"company": (190, 189), "contact": (202, 201), "deal": (214, 213), "ticket": (228, 227)},
    "task": {"company": (192, 191), "contact": (204, 203), "deal": (216, 215), "ticket": (230, 229)},
    "call": {"company": (182, 181), "contact": (194, 193), "deal": (206, 205), "ticket": (220, 219)},
    "meeting": {"company": (188, 187), "contact": (200, 199), "deal": (212, 211), "ticket": (226, 225)},
    "email": {"company": (186, 185), "contact": (198, 197), "deal": (210, 209), "ticket": (224, 223)},
}
PRIMARY_COMPANY = {"contact": (1, 2), "deal": (5, 6), "ticket": (26, 25)}

Labels = tuple[str, ...]


@dataclass(frozen=True)
class AssociationType:
    id: int
    label: str | None = None
    category: str = "HUBSPOT_DEFINED"


def oriented(one: Kind, other: Kind) -> tuple[str, str]:
    """The names of the kind that holds their associations, and of its target."""
    holder, target = (singular(kind) for kind in sorted((one, other), key=KINDS.index, reverse=True))
    if target not in UNLABELLED.get(holder, ()):
        raise ApiError(f"{one.plural} cannot be associated with {other.plural}.")
    return holder, target


def types(world: World, source: Kind, to: Kind) -> list[AssociationType]:
    """The unlabelled type comes first."""
    holder, target = oriented(source, to)
    side = int(singular(source) != holder)
    found = [AssociationType(UNLABELLED[holder][target][side])]
    if target == "company" and holder in PRIMARY_COMPANY:
        found.append(AssociationType(PRIMARY_COMPANY[holder][side], PRIMARY))
    if holder == "company":
        found += [AssociationType(14, PARENT), AssociationType(13, CHILD)]
    labels = world.all(AssociationLabel, holder=holder, target=target)
    return found + [AssociationType(int(label.id) + side, label.label, "USER_DEFINED") for label in labels]


def define(world: World, source: Kind, to: Kind, label: str) -> AssociationLabel:
    if label.casefold() in (str(known.label).casefold() for known in types(world, source, to)):
        raise ApiError(f"An association label named {label} already exists.", status=409, reason="conflict")
    holder, target = oriented(source, to)
    id = str(1000 + 2 * world.count("hubspot.association_type"))
    return world.add(AssociationLabel(id=id, holder=holder, target=target, label=label))


def related(world: World, record: CrmObject, to: Kind) -> dict[str, Labels]:
    """The ids of the associated records, each with its labels as seen from `record`."""
    _, target = oriented(type(record), to)
    current = world.require(type(record), record.id)
    found = {link.id: link.labels for link in current.links if link.kind == singular(to)}
    if target == singular(type(record)):
        for other in world.all(to, archived=False):
            for link in other.links:
                if (link.kind, link.id) == (target, record.id):
                    found[other.id] = _turned(link.labels)
    return found


def associate(
    world: World, record: CrmObject, other: CrmObject, labels: Iterable[str] = (), *, replace: bool = False
) -> None:
    """With `replace`, the pair loses its other labels. A company stays primary until another is made so."""
    if record.id == other.id:
        raise ApiError("A record cannot be associated with itself.")
    before = related(world, record, type(other)).get(other.id, ())
    wanted = tuple(sorted({*labels, *(label for label in before if label == PRIMARY or not replace)}))
    if PARENT in wanted and CHILD in wanted:
        raise ApiError("A company cannot be both the parent and the child of another.")
    if _rank(record, wanted) < _rank(other, _turned(wanted)):
        record, other, wanted = other, record, _turned(wanted)
    if PARENT in wanted:
        _check_parent(world, record, other)
    _hold(world, other, _without(world, other, record))
    rest = _without(world, record, other)
    if PRIMARY in wanted:
        rest = [link.but(labels=[label for label in link.labels if label != PRIMARY]) for link in rest]
    _hold(world, record, [*rest, Link(kind=singular(type(other)), id=other.id, labels=wanted)])


def dissociate(world: World, record: CrmObject, other: CrmObject) -> None:
    oriented(type(record), type(other))
    _hold(world, record, _without(world, record, other))
    _hold(world, other, _without(world, other, record))


def partners(kind: Kind) -> list[Kind]:
    """The kinds that one can be associated with."""
    name = singular(kind)
    return [to for to in KINDS if singular(to) in UNLABELLED.get(name, ()) or name in UNLABELLED.get(singular(to), ())]


def everything(world: World, record: CrmObject) -> list[tuple[CrmObject, Labels]]:
    kinds = partners(type(record))
    return [(world.require(to, id), labels) for to in kinds for id, labels in related(world, record, to).items()]


def _rank(record: CrmObject, labels: Labels) -> tuple[int, bool, str]:
    """The higher of a pair holds their association. Of two companies, that is the child."""
    return KINDS.index(type(record)), PARENT in labels, record.id


def _turned(labels: Labels) -> Labels:
    return tuple(sorted({PARENT: CHILD, CHILD: PARENT}.get(label, label) for label in labels))


def _without(world: World, record: CrmObject, other: CrmObject) -> list[Link]:
    links = world.require(type(record), record.id).links
    return [link for link in links if (link.kind, link.id) != (singular(type(other)), other.id)]


def _check_parent(world: World, child: CrmObject, parent: CrmObject) -> None:
    if world.require(Company, child.id).hs_parent_company_id not in (None, parent.id):
        raise ApiError(f"Company {child.id} already has a parent company. Remove that association first.")
    ancestor = world.get(Company, parent.id)
    while ancestor:
        if ancestor.hs_parent_company_id == child.id:
            raise ApiError("A company cannot be its own ancestor.")
        ancestor = world.get(Company, ancestor.hs_parent_company_id)


def _hold(world: World, record: CrmObject, links: list[Link]) -> None:
    """A record that has companies always has a primary one."""
    companies = [link for link in links if link.kind == "company"]
    if companies and singular(type(record)) in PRIMARY_COMPANY and not _labelled(links, PRIMARY):
        first = companies[0]
        links = [first.but(labels=sorted([*first.labels, PRIMARY])) if link is first else link for link in links]
    follows = {}
    if isinstance(record, Contact):
        follows["associatedcompanyid"] = _labelled(links, PRIMARY)
    if isinstance(record, Company):
        follows["hs_parent_company_id"] = _labelled(links, PARENT)
    world.update(record, links=sorted(links, key=lambda link: link.id), **follows)


def _labelled(links: list[Link], label: str) -> str | None:
    return next((link.id for link in links if label in link.labels), None)
