import gc
import re

from simulators.core import catalog
from simulators.core.grammar import Grammar


def test_no_grammars_quoted_text_runs_on_to_a_later_quote():
    """lark reads `\\\\"` in a pattern as a bare quote, which once made two clauses parse as one string."""
    for app in catalog.names():
        catalog.operations(app)
    grammars = [found for found in gc.get_objects() if type(found) is Grammar]
    assert len(grammars) > 20
    for terminal in (terminal for grammar in grammars for terminal in grammar._parser.terminals):
        pattern = re.compile(terminal.pattern.to_regexp())
        for quote in "\"'":
            if not pattern.fullmatch("plain words"):
                assert not pattern.fullmatch(f"{quote}a{quote} AND b={quote}c{quote}"), terminal.pattern
