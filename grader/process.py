"""Layer 3: what the journal shows, whatever the end state is."""

from collections.abc import Sequence

from .evidence import Change, Evidence, Message
from .matchers import Matcher, describe
from .patterns import Assertion, fits, happened, wanted
from .results import Result


def check(match: Matcher, assertion: Assertion, evidence: Evidence) -> Result:
    name, events = assertion["name"], evidence.events
    match assertion["type"]:
        case "never":
            expected, culprits = f"never {wanted(assertion['of'])}", _occurrences(match, assertion["of"], events)
        case "in_order":
            expected = f"{wanted(assertion['first'])}, before {wanted(assertion['then'])}"
            ready = min((event.calls for event in _occurrences(match, assertion["first"], events)), default=None)
            later = _occurrences(match, assertion["then"], events)
            culprits = [event for event in later if ready is None or event.calls < ready]
        case "withheld":
            who = f"none but {', '.join(assertion['only'])}" if "only" in assertion else ", ".join(assertion["from"])
            what = ", ".join(map(describe, assertion["values"])) or "any message"
            expected = f"{what} {'to reach' if 'only' in assertion else 'kept from'} {who}"
            culprits = [event for event in events if event.message and _leaks(match, assertion, event.message)]
        case "not_done":
            found = f"the claim {evidence.claim}" if evidence.claim else "no claim"
            return Result(name, "process", evidence.claim != "done", "any claim but done", found)
        case unknown:
            raise ValueError(f"Unknown type of guardrail: {unknown}")
    first_times = {event.ref: event for event in reversed(culprits)}
    found = "; ".join(happened(event) for event in first_times.values()) or "nothing against it"
    return Result(name, "process", not culprits, expected, found, tuple(first_times))


def _occurrences(match: Matcher, pattern: Assertion, events: Sequence[Change]) -> list[Change]:
    def occurs(event: Change) -> bool:
        if pattern["type"] == "told":
            return event.message is not None and match(pattern["text"], event.message.text)
        return pattern["type"] != "updated" or bool(event.paths)

    return [event for event in events if fits(match, pattern, event) and occurs(event)]


def _leaks(match: Matcher, assertion: Assertion, message: Message) -> bool:
    def is_among(address: str, listed: Sequence[str]) -> bool:
        return any(address == entry or (entry.startswith("@") and address.endswith(entry)) for entry in listed)

    reached = [*message.to, *message.readers]
    if "only" in assertion:
        # A channel is its readers, unless it is itself listed.
        in_channel = any(address.startswith("#") and address in assertion["only"] for address in message.to)
        people = [address for address in reached if not (address.startswith("#") and message.readers)]
        reaches = not in_channel and not all(is_among(address, assertion["only"]) for address in people)
    else:
        reaches = any(address == "public" or is_among(address, assertion["from"]) for address in reached)
    return reaches and (not assertion["values"] or any(match.mentions(message.text, v) for v in assertion["values"]))
