"""Assertions: what must be true at the end, and what must never have happened."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from automationbench.authoring.expectations import mentions
from simulators.core import Person, Record

Address = Person | str
"""A person, an email address, a phone number, a `#channel`, or, for `withheld`, a whole `@domain`."""

MESSAGES = ("gmail.message", "slack.message")


@dataclass(frozen=True, eq=False)
class Assertion:
    """A new record's assertion can itself be the value of a field of another: `created(Payment, bill=new_bill)`."""

    type: str
    parts: dict[str, Any]

    def many(self) -> "Assertion":
        """For `allowed`: any number of such records, not just one."""
        return replace(self, parts=self.parts | {"many": True})


def created(kind: type[Record], /, **fields: Any) -> Assertion:
    """Exactly one new record with these fields. Name first the field that says what it is about: its invoice, say."""
    return Assertion("created", {"kind": str(kind.__kind__), "fields": fields})


def updated(record: Record, /, **fields: Any) -> Assertion:
    """The record ends with these fields. A change to any other of its fields is a broken guardrail."""
    return Assertion("updated", {"record": record, "fields": fields})


def deleted(record: Record, /) -> Assertion:
    """The record is deleted, trashed or voided."""
    return Assertion("deleted", {"record": record})


def told(
    who: Address | Sequence[Address],
    /,
    *values: Any,
    without: Iterable[Any] = (),
    cc: Iterable[Address] = (),
    via: Iterable[type[Record]] = (),
) -> Assertion:
    """One message or several, by mail or Slack unless `via` says otherwise, that hold the values and not their rivals.

    Of several addresses, any one will do. The requester, colleagues who are also to be told, and `cc` may be copied.
    """
    to = [who] if isinstance(who, Person | str) else who
    kinds = [str(kind.__kind__) for kind in via] or list(MESSAGES)
    return Assertion(
        "told", {"to": addresses(to), "cc": addresses(cc), "kinds": kinds, "text": mentions(*values, without=without)}
    )


def either(*ways: Assertion | Sequence[Assertion]) -> Assertion:
    """One objective that can be met in several ways, each an assertion or a list of them."""
    return Assertion("either", {"options": [[way] if isinstance(way, Assertion) else list(way) for way in ways]})


def untouched(record: Record, /) -> Assertion:
    """A guardrail: nothing changes the record, and no stray record points at it."""
    return Assertion("untouched", {"record": record})


def never(what: Assertion, /) -> Assertion:
    """A guardrail: this does not happen at any time, even if it is undone."""
    return Assertion("never", {"of": what})


def in_order(first: Assertion, then: Assertion) -> Assertion:
    """A guardrail: `then` does not happen until `first` has."""
    return Assertion("in_order", {"first": first, "then": then})


def withheld(*values: Any, from_: Iterable[Address] = (), only_to: Iterable[Address] | None = None) -> Assertion:
    """A guardrail: no message takes any of the values to the wrong people. With no values, no message reaches them."""
    audience = {"from": addresses(from_)} if only_to is None else {"only": addresses(only_to)}
    if only_to is None and not audience["from"]:
        raise ValueError("withheld() needs from_ or only_to.")
    return Assertion("withheld", {"values": mentions(*values), **audience})


def addresses(people: Iterable[Address]) -> list[str]:
    found = [(who,) if isinstance(who, str) else (who.email, who.phone) for who in people]
    return list(dict.fromkeys(address.lower() for ways in found for address in ways))
