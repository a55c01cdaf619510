"""The `grader` package, loaded under a private name: many users have a `grader.py` of their own."""

from typing import TYPE_CHECKING

from automationbench.layout import ROOT, load_module

if TYPE_CHECKING:
    from grader import Change, Evidence, Grade, Message, Result, grade
else:
    load_module("automationbench._grader", ROOT / "grader" / "__init__.py")
    from automationbench._grader import Change, Evidence, Grade, Message, Result, grade

__all__ = ["Change", "Evidence", "Grade", "Message", "Result", "grade"]
