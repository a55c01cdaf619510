"""Grades an episode: pure functions of data, with no model, network or clock. docs/grading.md has the rules.

Imports inside this package are relative, because the harness loads it under a private name.
"""

from .evidence import Change, Evidence, Message
from .grading import grade
from .results import Grade, Result

__all__ = ["Change", "Evidence", "Grade", "Message", "Result", "grade"]
