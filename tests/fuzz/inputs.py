"""Seeded sources of text for a parser: sentences of its grammar, and mutations of text that it has taken."""

import ast
import json
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from lark.lexer import PatternStr

ROOT = Path(__file__).parents[2]
TOKEN = re.compile(r"""\w[\w.]*|"[^"\n]*"|'[^'\n]*'|[<>=!]=|\s+|.""", re.DOTALL)
AWKWARD = [
    *(
        "",
        " ",
        "\t",
        "\n",
        "\r\n",
        "\0",
        "\\",
        "%",
        "%s",
        "{0}",
        "*",
        "**",
        "?",
        "_",
        "(",
        "[",
        "(?",
        "\\u12",
        "\ud800",
    ),
    *("0", "-0", "-1", "1", "2", "00", "1.", ".5", "0.0", "1e999", "1e-999", "1e9", "NaN", "inf", "²", "٣", "1_0"),
    *("9" * 10, "9" * 19, "9" * 40, "9" * 400, "9" * 5000, "-" + "9" * 20, "0." + "0" * 400 + "1", "a" * 3000),
    *("0000-00-00", "0001-01-01", "9999-12-31", "2027-02-30", "2027-03-10", "2027/3/10", "2027-13-01", "2027-03"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2027-03-10T25:00:00Z", "2027-03-10T09:00:00Z"),
    *("2027-03-10 09:00", "99999999999d", "-99999999999w", "-1d", "5y", "1m", "24h", "today", "now", "null", "true"),
    *("é", "İ", "ß", "ﬁ", "😀", "\u202e", "\u00a0", "\u2028", "__class__", "a.b.c", "a..b", "a@b.example", "me"),
    *("%a" * 30 + "%b", "*a" * 30 + "*b", "(a+)+$", "(.*)*x", "a{99999999}"),
]


@cache
def literals(*paths):
    """The strings in some source files: a parser's own name its keywords, and its tests' are good queries."""
    found = [
        node.value
        for path in paths
        for file in sorted(ROOT.glob(path))
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    return list(dict.fromkeys(found))


def words(texts):
    return list(dict.fromkeys(word for text in texts for word in TOKEN.findall(text) if word.strip()))


class Sentences:
    """Expands a lark grammar's rules at random, and fills each terminal with a known word that it matches."""

    def __init__(self, grammar, *pools):
        parser = grammar._parser
        self.rules = defaultdict(list)
        for rule in parser.rules:
            self.rules[rule.origin.name].append([symbol.name for symbol in rule.expansion])
        self.terminals = {terminal.name: self._matching(terminal.pattern, pools) for terminal in parser.terminals}
        self.heights = dict.fromkeys(self.terminals, 0)
        while len(self.heights) < len(self.terminals) + len(self.rules):
            self.heights |= {
                name: 1 + height
                for name, ways in self.rules.items()
                if (height := min(map(self._height, ways))) < float("inf")
            }
        self.gap = (
            " "
            if any(re.fullmatch(parser.get_terminal(t).pattern.to_regexp(), " ") for t in parser.ignore_tokens)
            else ""
        )

    @staticmethod
    def _matching(pattern, pools):
        if isinstance(pattern, PatternStr):
            return [[pattern.value]]
        fits = re.compile(pattern.to_regexp()).fullmatch
        dressed = [[form.format(w) for w in pool for form in ("{}", '"{}"', "'{}'", "{{{}}}", "{}:")] for pool in pools]
        return [found for pool in dressed if (found := list(filter(fits, pool)))] or [[""]]

    def _height(self, symbols):
        return max((self.heights.get(symbol, float("inf")) for symbol in symbols), default=0)

    def draw(self, random, symbol="start", room=None):
        if symbol in self.terminals:
            return random.choice(random.choice(self.terminals[symbol]))
        room = self.heights[symbol] + random.randrange(6) if room is None else room
        ways = [way for way in self.rules[symbol] if self._height(way) < room] or [
            min(self.rules[symbol], key=self._height)
        ]
        return self.gap.join(self.draw(random, part, room - 1) for part in random.choice(ways))


def mutated(random, text, others, pools):
    tokens = TOKEN.findall(text) or [""]
    for _ in range(random.choice((1, 1, 1, 2, 3))):
        at, word = random.randrange(len(tokens)), random.choice(random.choice(pools))
        end = at + random.randint(1, 6)
        match random.randrange(14):
            case 0:
                tokens[at:end] = [""]
            case 1:
                tokens.insert(at, word)
            case 2:
                other = TOKEN.findall(random.choice(others))
                start = random.randrange(len(other) + 1)
                tokens[at:end] = ["", *other[start : start + random.randint(1, 12)]]
            case 3 if random.random() < 0.1:
                tokens[at:end] = ["".join(tokens[at:end])[:200] * random.choice((2, 70, 1000))]
            case 4 if random.random() < 0.1:
                depth, (opening, closing) = random.choice((1, 60, 3000)), random.choice(("()", "[]", "{}", "- "))
                tokens[at:end] = [opening * depth, *tokens[at:end], closing * depth]
            case 5:
                cut = random.randrange(len(tokens[at]) + 1)
                tokens[at] = tokens[at][:cut] + word + tokens[at][cut:]
            case _:
                values = [at for at, token in enumerate(tokens) if re.match(r"""[\d"']""", token)]
                at = random.choice(values) if values and random.random() < 0.5 else at
                quote = tokens[at][:1] * (tokens[at][:1] in "\"'")
                tokens[at] = quote + word.strip(quote) + quote
    return "".join(tokens)[:30_000]


def damaged(random, text):
    """Lines of JSON, with one value replaced or dropped."""
    lines = [json.loads(line) for line in text.splitlines()]
    holder, key = lines, random.choice((0, *[1] * 9))
    while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.85:
        holder = holder[key]
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if random.random() < 0.2:
        del holder[key]
    else:
        odd = [None, True, -1, 0.5, 10**30, [], {}, [[]], [None], {"$id": 1}, [holder[key]], random.choice(AWKWARD)]
        holder[key] = random.choice(odd)
    return "".join(json.dumps(line) + "\n" for line in lines)
