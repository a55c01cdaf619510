"""The rules of forms, leads and ads. The routes and the seed builders both go through here."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from simulators.core import ApiError, World
from simulators.facebook_lead_ads.records import Ad, Campaign, Form, Lead, Option, Question, QuestionType

A = TypeVar("A", Ad, Campaign)

RETENTION = timedelta(days=90)
USUAL_KEYS = {"PHONE": "phone_number", "ZIP": "zip_code", "DOB": "date_of_birth"}


def key_of(text: str) -> str:
    return "_".join(text.lower().split())


def question(
    type: QuestionType, label: str | None = None, key: str | None = None, options: Sequence[Option] = ()
) -> Question:
    """Meta words the standard questions itself. A key that is not given follows from the wording."""
    if type in ("CUSTOM", "DATE_TIME"):
        if not label:
            raise ApiError(f"A {type} question needs a label.", reason="missing", field="questions")
    elif label:
        raise ApiError(f"Parameter label cannot be specified for the non-custom question {type}.", field="questions")
    if options and type != "CUSTOM":
        raise ApiError("Only a CUSTOM question can have options.", field="questions")
    label = label or USUAL_KEYS.get(type, type).replace("_", " ").capitalize()
    return Question(type=type, key=key or key_of(label), label=label, options=tuple(options))


def add_form(world: World, page_id: str, **fields: Any) -> Form:
    form = Form(id=world.new_id(Form), page_id=page_id, created_time=world.now, **fields)
    if any(other.name == form.name for other in forms(world, page_id)):
        raise ApiError("Form name already exists. Archived forms keep theirs.", field="name", subcode=1892019)
    if not (form.follow_up_action_url or form.thank_you_page):
        raise ApiError("Missing required parameter: follow_up_action_url or thank_you_page", reason="missing")
    for keys in ([question.key for question in form.questions], [box.key for box in form.checkboxes]):
        if repeated := next((key for key in keys if keys.count(key) > 1), None):
            raise ApiError(f"The key {repeated} is used twice.", field="questions")
    return world.add(form)


def forms(world: World, page_id: str) -> list[Form]:
    return [form for form in world.all(Form, page_id=page_id) if not form.gone()]


def submit(
    world: World, form: Form, answers: Mapping[str, Sequence[str]], ticked: Iterable[str], **fields: Any
) -> Lead:
    keys, boxes = [question.key for question in form.questions], [box.key for box in form.checkboxes]
    ticked = sorted(set(ticked))
    if unknown := [*(key for key in answers if key not in keys), *(key for key in ticked if key not in boxes)]:
        raise ApiError(f"The form has no question or checkbox with the key {unknown[0]}.", field="field_data")
    fields |= {"answers": {key: answers[key] for key in keys if key in answers}, "ticked": ticked}
    return world.add(Lead(id=world.new_id(Lead), form_id=form.id, created_time=world.now, **fields))


def is_kept(world: World, lead: Lead) -> bool:
    return world.now - lead.created_time <= RETENTION


def change(world: World, record: A, **changes: Any) -> A:
    """Archiving is for good: an archived campaign or ad can only be renamed or deleted."""
    after = record.but(**changes)
    if record.gone():
        raise ApiError("A deleted campaign or ad cannot be edited.")
    if record.status == "ARCHIVED" and not after.gone() and after != record.but(name=after.name):
        raise ApiError("An archived campaign or ad can only be renamed or deleted.")
    if isinstance(record, Campaign) and after.status in ("ARCHIVED", "DELETED"):
        with world.consequences():
            for ad in world.all(Ad, campaign_id=record.id):
                world.update(ad, status=ad.status if ad.gone() else after.status)
    return world.update(record, **changes, updated_time=world.now)


def effective_status(world: World, record: Ad | Campaign) -> str:
    if isinstance(record, Ad) and record.status == "ACTIVE":
        return "CAMPAIGN_PAUSED" if world.require(Campaign, record.campaign_id).status == "PAUSED" else "ACTIVE"
    return record.status
