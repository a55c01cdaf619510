"""Draw the committed pools of names from Faker.

Faker's output moves between releases, so tasks read the pools and never call it. Running this again changes every task.
"""

import json
from importlib import import_module
from pathlib import Path
from random import Random

POOLS = Path(__file__).parent.parent / "simulators" / "core" / "names.json"
LOCALES = ("en_US", "en_GB", "en_IE", "en_IN", "en_NZ", "de_DE", "es_MX", "it_IT", "nl_NL", "sv_SE")


def pool(attribute: str, size: int, avoid: set[str]) -> list[str]:
    names: set[str] = set()
    for locale in LOCALES:
        known = list(getattr(import_module(f"faker.providers.person.{locale}").Provider, attribute))
        usable = sorted(name for name in known if name.isascii() and name.isalpha() and 5 <= len(name) <= 10)
        share = size // 2 if locale == "en_US" else size // 12
        names.update(Random(locale).sample(usable, min(share, len(usable))))
    return sorted(name for name in names if name.lower() not in avoid and name == name.capitalize())


def main() -> None:
    # A name that is also an ordinary word would be found in text that does not mean the person.
    words = {word.lower() for word in import_module("faker.providers.lorem.en_US").Provider.word_list}
    words |= {"april", "august", "march", "price", "banks", "bills", "chase", "grant", "mills", "weeks", "english"}
    words |= {word + "s" for word in words}
    first = pool("first_names", 900, words)
    last = pool("last_names", 3000, words | {name.lower() for name in first})
    POOLS.write_text(json.dumps({"first": " ".join(first), "last": " ".join(last)}, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
