"""The vocabulary in which scenarios are written. docs/writing-tasks.md is the guide."""

from automationbench.authoring.api import Api, Slips
from automationbench.authoring.assertions import (
    Assertion,
    created,
    deleted,
    either,
    in_order,
    never,
    told,
    untouched,
    updated,
    withheld,
)
from automationbench.authoring.company import Company
from automationbench.authoring.expectations import ANY, between, exactly, in_total, including, mentions, one_of
from automationbench.authoring.prose import dollars, find
from automationbench.authoring.scenario import Brief, scenario
from simulators.core import cents

__all__ = [
    "ANY",
    "Api",
    "Assertion",
    "Brief",
    "Company",
    "Slips",
    "between",
    "cents",
    "created",
    "deleted",
    "dollars",
    "either",
    "exactly",
    "find",
    "in_order",
    "in_total",
    "including",
    "mentions",
    "never",
    "one_of",
    "scenario",
    "told",
    "untouched",
    "updated",
    "withheld",
]
