from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import Harmless, Map, Part, Record, World, ids
from simulators.families.meta_accounts import AdAccount as AdAccount

FormStatus = Literal["ACTIVE", "ARCHIVED", "DELETED"]
AdStatus = Literal["ACTIVE", "PAUSED", "ARCHIVED", "DELETED"]
QuestionType = Literal[
    "CUSTOM",
    "DATE_TIME",
    "FULL_NAME",
    "FIRST_NAME",
    "LAST_NAME",
    "EMAIL",
    "PHONE",
    "STREET_ADDRESS",
    "CITY",
    "STATE",
    "PROVINCE",
    "COUNTRY",
    "POST_CODE",
    "ZIP",
    "DOB",
    "GENDER",
    "COMPANY_NAME",
    "JOB_TITLE",
    "WORK_EMAIL",
    "WORK_PHONE_NUMBER",
]


class Option(Part):
    key: str
    value: str


class Question(Part):
    type: QuestionType
    key: str
    label: str
    options: tuple[Option, ...] = ()


class Checkbox(Part):
    key: str
    text: str
    is_required: bool = True
    is_checked_by_default: bool = False


class Disclaimer(Part):
    title: str | None = None
    text: str | None = None
    checkboxes: tuple[Checkbox, ...] = ()


class Form(Record, ids=ids.number(14, prefix="13")):
    page_id: str
    name: str
    status: FormStatus = "ACTIVE"
    locale: str = "en_US"
    questions: tuple[Question, ...]
    question_page_custom_headline: str | None = None
    privacy_policy_url: str
    privacy_link_text: str | None = None
    disclaimer: Disclaimer | None = None
    follow_up_action_url: str | None = None
    context_card: Map[Any] | None = None
    thank_you_page: Map[Any] | None = None
    tracking_parameters: Map[str] | None = None
    is_optimized_for_quality: bool = False
    block_display_for_non_targeted_viewer: bool = False
    created_time: AwareDatetime

    @property
    def checkboxes(self) -> tuple[Checkbox, ...]:
        return self.disclaimer.checkboxes if self.disclaimer else ()

    def implied(self, world: World) -> dict[str, Any]:
        disclaimer = self.disclaimer or Disclaimer()
        wording = [disclaimer.title, disclaimer.text, *(box.text for box in self.checkboxes)]
        return {
            "question_keys": tuple(question.key for question in self.questions),
            "question_types": tuple(question.type for question in self.questions),
            "consent_text": "\n".join(filter(None, wording)),
        }

    def gone(self) -> bool:
        return self.status == "DELETED"


class Lead(Record, ids=ids.number(14, prefix="14")):
    form_id: str
    ad_id: str | None = None
    answers: Map[tuple[str, ...]]
    """By the question's key."""
    ticked: tuple[str, ...] = ()
    """The keys of the consent boxes."""
    platform: Literal["fb", "ig"] = "fb"
    is_test: bool = False
    created_time: AwareDatetime


class Campaign(Record, ids=ids.number(14, prefix="1202")):
    account_id: str
    name: str
    status: AdStatus = "ACTIVE"
    daily_budget: int
    """In cents."""
    created_time: AwareDatetime
    updated_time: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.status == "DELETED"


class Ad(Record, ids=ids.number(14, prefix="1203")):
    account_id: str
    campaign_id: str
    form_id: str
    name: str
    status: AdStatus = "ACTIVE"
    created_time: AwareDatetime
    updated_time: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.status == "DELETED"
