"""Id formats. Each turns 512 seeded bits into an id that looks like the vendor's and shows no order."""

import string
from collections.abc import Callable
from uuid import UUID

IdFormat = Callable[[int], str]

MIXED = string.ascii_letters + string.digits
UPPER = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"


def token(prefix: str, length: int, alphabet: str = MIXED) -> IdFormat:
    """`prefix`, then `length` characters of `alphabet`."""

    def spell(bits: int) -> str:
        characters = []
        for _ in range(length):
            bits, index = divmod(bits, len(alphabet))
            characters.append(alphabet[index])
        return prefix + "".join(characters)

    return spell


def number(digits: int, prefix: str = "") -> IdFormat:
    """A decimal number of exactly `digits` digits."""
    lowest = 10 ** (digits - 1)
    return lambda bits: f"{prefix}{lowest + bits % (9 * lowest)}"


def uuid(bits: int) -> str:
    return str(UUID(int=bits % 2**128, version=4))
