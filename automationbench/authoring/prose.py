"""For solutions: reads values out of the text of mail and documents."""

import re
from decimal import Decimal


def find(pattern: str, text: str) -> str:
    """What the pattern's first group matches, with the text's line breaks read as spaces."""
    found = re.search(pattern, " ".join(text.split()))
    if found is None:
        raise LookupError(f"Nothing matches {pattern!r} in {text[:80]!r}")
    return found[1]


def dollars(text: str, after: str = "") -> Decimal:
    """The first dollar amount, or the first that follows some words."""
    return Decimal(find(re.escape(after) + r".*?\$(\d[\d,]*(?:\.\d+)?)", text).replace(",", ""))
