from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from simulators.core import Person, When
from simulators.facebook_lead_ads import rules
from simulators.facebook_lead_ads.records import (
    Ad,
    AdStatus,
    Campaign,
    Checkbox,
    Disclaimer,
    Form,
    Lead,
    Option,
    Question,
    QuestionType,
)
from simulators.families.meta import AD_ACCOUNT_ID
from simulators.families.meta_accounts import MetaSeeder, Page

CONTACT_DETAILS: tuple[QuestionType, ...] = ("FULL_NAME", "EMAIL", "PHONE")
# The form's name, its own question, and the choices.
OFFERS = (
    ("Catalogue request", "How would you like it?", ("By post", "By email")),
    ("Newsletter sign-up", "How often?", ("Weekly", "Monthly")),
    ("Buying guide download", "When do you plan to buy?", ("This month", "This year", "Just looking")),
    ("Webinar recording", "How big is your team?", ("1-10", "11-50", "Over 50")),
    ("Open house guest list", "Morning or afternoon?", ("Morning", "Afternoon")),
)


class FacebookLeadAds(MetaSeeder):
    def question(self, label: str, *choices: str, key: str | None = None) -> Question:
        """A custom question, for `form`."""
        options = [Option(key=rules.key_of(choice), value=choice) for choice in choices]
        return rules.question("CUSTOM", label, key, options)

    def form(
        self,
        name: str,
        questions: Sequence[Question | QuestionType] = CONTACT_DETAILS,
        *,
        page: Page | None = None,
        consent: str | None = None,
        checkboxes: Mapping[str, str] | None = None,
        on: When = 120,
        **fields: Any,
    ) -> Form:
        """`consent` is the disclaimer, and `checkboxes` the wording of its optional boxes by key. `fields` are any
        others of `Form`, such as `status`, `locale` and `privacy_policy_url`."""
        boxes = tuple(Checkbox(key=key, text=text, is_required=False) for key, text in (checkboxes or {}).items())
        usual = {
            "name": name,
            "questions": [rules.question(one) if isinstance(one, str) else one for one in questions],
            "disclaimer": Disclaimer(title="Your consent", text=consent, checkboxes=boxes)
            if consent or boxes
            else None,
            "privacy_policy_url": f"{self.website}/privacy",
            "follow_up_action_url": self.website,
        }
        with self.dated(on):
            return rules.add_form(self.world, (page or self.main_page).id, **usual | fields)

    def lead(
        self,
        source: Form | Ad,
        person: Person,
        answers: Mapping[str, str] | None = None,
        *,
        on: When,
        ticked: Iterable[str] = (),
        **fields: Any,
    ) -> Lead:
        """Contact details come from `person`, and `answers` adds to or replaces them by the question's key. A lead
        straight from a form is organic. One older than 90 days is counted as expired and cannot be read."""
        form = source if isinstance(source, Form) else self.world.require(Form, source.form_id)
        details = {
            "FULL_NAME": person.name,
            "FIRST_NAME": person.first,
            "LAST_NAME": person.last,
            "EMAIL": person.email,
            "WORK_EMAIL": person.email,
            "PHONE": person.phone,
            "JOB_TITLE": person.title,
        }
        known = {question.key: details[question.type] for question in form.questions if details.get(question.type)}
        given = {key: [answer] for key, answer in {**known, **(answers or {})}.items()}
        with self.dated(on):
            return rules.submit(self.world, form, given, ticked, ad_id=None if source is form else source.id, **fields)

    def campaign(self, name: str, *, daily_budget: int = 5000, status: AdStatus = "ACTIVE", on: When = 120) -> Campaign:
        """The budget is in cents."""
        with self.dated(on):
            id = self.world.new_id(Campaign)
            return self.world.add(Campaign(id=id, name=name, status=status, daily_budget=daily_budget, **self._new()))

    def ad(self, campaign: Campaign, form: Form, name: str, *, status: AdStatus = "ACTIVE", on: When = 120) -> Ad:
        with self.world.at(self.after(max(campaign.created_time, form.created_time), on)):
            fields: dict[str, Any] = self._new() | {"campaign_id": campaign.id, "form_id": form.id}
            return self.world.add(Ad(id=self.world.new_id(Ad), name=name, status=status, **fields))

    def _new(self) -> dict[str, Any]:
        return {"account_id": AD_ACCOUNT_ID, "created_time": self.world.now, "updated_time": self.world.now}

    def background(self) -> None:
        random = self.random
        for name, label, choices in OFFERS:
            age, is_over = random.randint(110, 300), random.random() < 0.3
            question = self.question(label, *choices)
            form = self.form(
                name,
                ["FULL_NAME", "EMAIL", question],
                checkboxes={"news": "Email me news and offers."},
                status="ARCHIVED" if is_over else "ACTIVE",
                on=age,
            )
            budget = random.randrange(1500, 9000, 500)
            campaign = self.campaign(name, daily_budget=budget, status="PAUSED" if is_over else "ACTIVE", on=age)
            ads = [self.ad(campaign, form, f"{name} - {format}", on=age) for format in ("image", "video")]
            for _ in self.many(random.randint(5, 10)):
                self.lead(
                    form if random.random() < 0.1 else random.choice(ads),
                    self.names.person(),
                    {question.key: random.choice(question.options).key},
                    on=random.randint(60 if is_over else 10, 105),
                    ticked=["news"] if random.random() < 0.6 else [],
                    platform=random.choice(["fb", "fb", "ig"]),
                )

    def samples(self) -> dict[str, str]:
        form, tested = self.form("Free estimate", checkboxes={"calls": "You may call me."}), self.form("Trial run")
        ad = self.ad(self.campaign("Spring estimates"), form, "Estimate - image")
        leads = [self.lead(ad, self.names.person(), on=age, ticked=["calls"]) for age in (1, 2, 3)]
        return {
            "page_id": form.page_id,
            "form_id": form.id,
            "tested_form_id": tested.id,
            "lead_id": leads[0].id,
            "test_lead_id": self.lead(tested, self.world.organization.me, on=1, is_test=True).id,
            "campaign_id": ad.campaign_id,
            "ad_id": ad.id,
        }
