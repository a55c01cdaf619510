from typing import Annotated, Literal

from simulators.core import ApiError, Body, Json, JsonText, Text, World, doc
from simulators.facebook_lead_ads import present, rules
from simulators.facebook_lead_ads.records import Checkbox, Disclaimer, Form, FormStatus, Option, Question, QuestionType
from simulators.facebook_lead_ads.routes import api
from simulators.families.meta import Url

LOCALES = (
    "ar_AR cs_CZ da_DK de_DE el_GR en_GB en_US es_ES es_LA fi_FI fr_FR he_IL hi_IN hu_HU id_ID it_IT ja_JP ko_KR "
    "nb_NO nl_NL pl_PL pt_BR pt_PT ro_RO ru_RU sv_SE th_TH tr_TR vi_VN zh_CN zh_HK zh_TW"
)


class NewOption(Body):
    value: Text
    key: str | None = None


class NewQuestion(Body):
    type: QuestionType
    key: Annotated[str | None, doc("Names the answer in a lead's field_data")] = None
    label: Annotated[str | None, doc("Required for CUSTOM and DATE_TIME, and refused for the others")] = None
    options: Annotated[list[NewOption], doc("Makes a CUSTOM question multiple choice")] = []

    def built(self) -> Question:
        options = [Option(key=option.key or rules.key_of(option.value), value=option.value) for option in self.options]
        return rules.question(self.type, self.label, self.key, options)


class PrivacyPolicy(Body):
    url: Url
    link_text: Annotated[str | None, doc(max_length=70)] = None


class NewCheckbox(Body):
    text: Text
    key: str | None = None
    is_required: bool = True
    is_checked_by_default: bool = False


class DisclaimerBody(Body):
    text: Text


class NewDisclaimer(Body):
    title: str | None = None
    body: DisclaimerBody | None = None
    checkboxes: list[NewCheckbox] = []

    def built(self) -> Disclaimer:
        boxes = [Checkbox(key=box.key or rules.key_of(box.text), **box.given("key")) for box in self.checkboxes]
        return Disclaimer(title=self.title, text=self.body.text if self.body else None, checkboxes=tuple(boxes))


class ContextCard(Body):
    title: Text
    style: Literal["LIST_STYLE", "PARAGRAPH_STYLE"]
    content: list[str]
    button_text: str | None = None


class ThankYouPage(Body):
    title: Text
    body: str | None = None
    button_type: Literal["VIEW_WEBSITE", "CALL_BUSINESS", "DOWNLOAD", "NONE"]
    button_text: str | None = None
    website_url: Url | None = None
    business_phone_number: str | None = None


class NewForm(Body):
    name: Text
    questions: Annotated[JsonText[list[NewQuestion]], doc(min_length=1)]
    privacy_policy: JsonText[PrivacyPolicy]
    follow_up_action_url: Annotated[Url | None, doc("Required unless there is a thank_you_page")] = None
    locale: Annotated[str, doc("Such as en_GB or fr_FR")] = "en_US"
    custom_disclaimer: Annotated[JsonText[NewDisclaimer] | None, doc("Consent wording and its tick boxes")] = None
    context_card: Annotated[JsonText[ContextCard] | None, doc("The introduction")] = None
    thank_you_page: JsonText[ThankYouPage] | None = None
    question_page_custom_headline: str | None = None
    tracking_parameters: JsonText[dict[str, str]] | None = None
    is_optimized_for_quality: Annotated[bool, doc("Adds a review step")] = False
    block_display_for_non_targeted_viewer: bool = False


class FormChanges(Body):
    status: FormStatus


@api.edge("/{page_id}/leadgen_forms", present.FORM, query={"fields": "name,status,locale,leads_count"})
def list_forms(world: World, page_id: str) -> list[Form]:
    """List a Facebook Page's lead forms (instant forms, sign-up or enquiry forms), archived ones too, newest first."""
    return rules.forms(world, page_id)[::-1]


@api.post(
    "/{page_id}/leadgen_forms",
    example={
        "name": "Showroom visit",
        "questions": [
            {"type": "EMAIL"},
            {"type": "CUSTOM", "key": "day", "label": "Which day?", "options": [{"key": "sat", "value": "Saturday"}]},
        ],
        "privacy_policy": {"url": "https://shop.example/privacy"},
        "follow_up_action_url": "https://shop.example",
    },
)
def create_form(world: World, page_id: str, body: NewForm) -> Json:
    """Create a lead form (instant form) on a Facebook Page. It is active at once and can never be edited, and its name
    must differ from those of the Page's other forms, archived ones included."""
    locale = next((locale for locale in LOCALES.split() if locale.lower() == body.locale.lower()), None)
    if locale is None:
        raise ApiError(f"locale must be one of: {LOCALES}", field="locale")
    form = rules.add_form(
        world,
        page_id,
        **body.given("questions", "privacy_policy", "locale", "custom_disclaimer"),
        locale=locale,
        questions=[question.built() for question in body.questions],
        privacy_policy_url=body.privacy_policy.url,
        privacy_link_text=body.privacy_policy.link_text,
        disclaimer=body.custom_disclaimer and body.custom_disclaimer.built(),
    )
    return {"id": form.id}


@api.node("/{form_id}", present.FORM, query={"fields": "name,status,questions,legal_content"})
def get_form(world: World, form_id: str) -> Form:
    """Read a Facebook lead form: its questions, and in legal_content its privacy link and consent wording."""
    return world.require(Form, form_id)


@api.post("/{form_id}", example={"status": "ARCHIVED"}, read_back="get_form")
def update_form(world: World, form_id: str, body: FormChanges) -> Json:
    """Archive (close, retire) a Facebook lead form, or reactivate it. Its leads stay readable. Only the status can
    change: for other wording or questions, create a new form."""
    form = world.require(Form, form_id)
    if form.gone():
        raise ApiError("A deleted form cannot be changed.", field="status")
    world.update(form, status=body.status)
    return {"success": True}
