"""What X finds in the text of a post, and how it counts its length."""

import re

URL = re.compile(r"https?://\S*[^\s.,;:!?)]")
MENTION = re.compile(r"(?<![\w/])@([A-Za-z0-9_]{1,15})\b")
HASHTAG = re.compile(r"(?<![\w/&])#(\w*[^\W\d]\w*)")

LINK_LENGTH = 23
NARROW = (range(0x1100), range(0x2000, 0x200E), range(0x2010, 0x2020), range(0x2032, 0x2038))


def length(text: str) -> int:
    """Every link counts as 23, and an emoji or an East Asian character as two."""
    plain, links = URL.subn("", text)
    return links * LINK_LENGTH + sum(1 if any(ord(letter) in span for span in NARROW) else 2 for letter in plain)


def mentions(text: str) -> list[str]:
    return [name.lower() for name in MENTION.findall(text)]
