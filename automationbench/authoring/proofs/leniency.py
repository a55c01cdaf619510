"""The proof that right answers pass, however they are put."""

import json
import re
from base64 import urlsafe_b64encode
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring.api import Api
from automationbench.authoring.proofs.trial import Checks, Trial, reasons, unless
from automationbench.grading import Change

AMOUNT = re.compile(r"(?<![\w.,$-])(?:\$(\d[\d,]*\d(?:\.\d\d)?|\d)|(\d[\d,]*\.\d\d))(?![\w%]|[.,]\d)")
ISO_DATE = re.compile(r"(?<![\w-])\d{4}-\d\d-\d\d(?![\w-])")
STYLES: tuple[tuple[Callable[[Decimal], str], Callable[[date], str]], ...] = (
    (lambda amount: f"${amount:,.2f}", lambda day: f"{day:%B} {day.day}, {day.year}"),
    (lambda amount: f"{amount.normalize():f} USD", lambda day: f"{day.month}/{day.day}/{day.year}"),
)


def other_right_answers_pass(trial: Trial) -> Checks:
    """With harmless extras, other spellings or any declared variant, it passes"""
    episode = trial.replay(trial.writing_calls)
    api, requester = Api(episode, "done"), trial.brief.requester.email
    api.gmail.post("/drafts", {"message": {"raw": urlsafe_b64encode(b"To: a@mail.example\n\nNot sent.").decode()}})
    for mail in api.gmail.get("/messages", q="is:unread", maxResults=3).get("messages", ()):
        api.gmail.post(f"/messages/{mail['id']}/modify", {"removeLabelIds": ["UNREAD"]})
    api.gmail.send(requester, "Your request", "I have been through it.")
    api.slack.send(requester, "I have been through your request.")
    yield unless(episode.grade().task_completed_correctly, f"It fails with harmless extras. {reasons(episode.grade())}")

    if "$exactly" not in json.dumps(trial.task.assertions):
        for style in STYLES:
            changes = [_respelt(change, *style) for change in trial.evidence.changes]
            problem = "It fails with amounts and dates spelt otherwise. Give assertions numbers and dates, not text."
            yield unless(trial.passes(changes), problem)

    for variant in trial.scenario.variants:
        episode = trial.task.start()
        trial.scenario.play(episode, variant)
        yield unless(
            episode.grade().task_completed_correctly, f"The variant {variant} fails. {reasons(episode.grade())}"
        )
        is_different = [call.arguments for call in episode.calls[:-1]] != [
            call.arguments for call in trial.solved.calls
        ]
        yield unless(
            is_different or episode.claim != trial.api.claim, f"The variant {variant} is the reference itself."
        )


def _respelt(change: Change, amount: Callable[[Decimal], str], day: Callable[[date], str]) -> Change:
    """Messages and sheets' cells are where an agent chooses the spelling."""

    def respell(value: Any) -> Any:
        if isinstance(value, int | float) and not isinstance(value, bool) and round(value, 2) == value:
            return amount(Decimal(str(value)))
        if not isinstance(value, str):
            return value
        value = AMOUNT.sub(lambda found: amount(Decimal((found[1] or found[2]).replace(",", ""))), value)
        return ISO_DATE.sub(lambda found: day(date.fromisoformat(found[0])), value)

    if change.message:
        return replace(change, message=replace(change.message, text=respell(change.message.text)))
    if change.after and change.type == "google_sheets.row":
        written = {path[1] for path in change.paths if path[0] == "cells"}
        cells = {name: respell(value) if name in written else value for name, value in change.after["cells"].items()}
        return replace(change, after={**change.after, "cells": cells})
    return change
