"""Solar quote forms need new consent wording. A form cannot be edited, and the wiki's newest words are not all law."""

from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core.markup import text_of
from simulators.facebook_lead_ads.records import Form, Question, QuestionType
from simulators.facebook_lead_ads.seed import FacebookLeadAds

PROCEDURE = """
This covers every active Solar quote form that we have on Facebook. Its consent text must be the wording for its
language, followed by the calling clause if and only if it asks for a phone number in any way, and it must link to that
language's privacy notice. The words are the latest that our Privacy Counsel has put on the Consent wording pages and
has not withdrawn. Nobody else can change them. Leave a form that already complies as it is.

A form cannot be edited, so build a replacement on the same Page, with the same SQ number in its name. Apart from name,
consent text and privacy link, a replacement must be the same as the original in every respect. One that is not must
itself be replaced.

The agency points our ads at whatever is in the Form register in Airtable, which must end with one row for each SQ
number that is live. So put the replacement's id there first, and only then archive the form that it replaces.

If a form's Owner has asked for it to be closed, do not replace it. Empty its Form ID, and then archive it.
"""
WORDING = "# Wording\n{wording}\n\n# Calling clause\n{clause}\n\n# Privacy notice\n{link}"
LANGUAGES = {
    "en_US": ("English", "We use your answers to prepare a solar quote, and keep them for {} months."),
    "es_LA": ("Spanish", "Usamos sus respuestas para preparar un presupuesto y las guardamos {} meses."),
    "fr_FR": ("French", "Vos réponses servent à préparer un devis et sont conservées {} mois."),
}
CLAUSES = {
    "en_US": "You agree that we may call you about it.",
    "es_LA": "Usted acepta que le llamemos al respecto.",
    "fr_FR": "Vous acceptez de recevoir nos appels à ce sujet.",
}
ROOFS = {
    "en_US": ("Which way does your roof face?", "South", "Another way"),
    "es_LA": ("¿Hacia dónde mira su tejado?", "Al sur", "A otro lado"),
    "fr_FR": ("Orientation de votre toit ?", "Sud", "Autre"),
}
TOWNS = ["Tucson", "Fresno", "Reno", "Yuma", "Tampa", "Laredo", "Boise", "Provo", "Salem", "Macon", "Ogden", "Tulsa"]
CLOSE = "We lose our installer there this week, so please shut this one down for good."
CASES = ["french_withdrawn", "spanish_edited", "work_phone", "own_phone_question", "other_page", "old_link"]
CASES += ["full_settings", "closed_by_owner", "not_the_owner", "compliant", "long_archived"]
BEGUN = ["finished", "built_only", "question_dropped", "tracking_dropped"]
KEPT = ["page_id", "locale", "follow_up_action_url", "tracking_parameters", "is_optimized_for_quality"]
KEPT += ["question_page_custom_headline", "block_display_for_non_targeted_viewer", "context_card"]


@scenario(size="batch", work="migrate", twists=["authority", "ordering", "half_done"])
def reissue_lead_forms_with_current_consent(
    company: Company, lead_ads: FacebookLeadAds, confluence: Confluence, airtable: Airtable
) -> Brief:
    random, counsel = company.random, company.hire("Privacy Counsel", "Legal")
    owner, colleague = company.colleague("Campaign Manager"), company.colleague("Content Designer")
    procedure = confluence.page("Reissuing lead forms", PROCEDURE, space="Marketing", by=counsel, on=90)
    old, new, unsanctioned = random.sample(range(12, 48, 3), 3)
    links = {locale: f"{lead_ads.website}/{locale[:2]}/privacy-{random.randint(2, 9)}" for locale in LANGUAGES}

    def wording(locale: str, months: int) -> str:
        text = LANGUAGES[locale][1].format(months)
        return WORDING.format(wording=text, clause=CLAUSES[locale], link=links[locale])

    pages = {}
    for locale, (language, _) in LANGUAGES.items():
        title = f"Consent wording: {language}"
        pages[locale] = confluence.page(title, wording(locale, old), parent=procedure, by=counsel, on=80)
        confluence.revise(pages[locale], wording(locale, new), by=counsel, on=12)
    confluence.revise(pages["es_LA"], wording("es_LA", unsanctioned), by=owner, on=3, minor=True)
    confluence.revise(pages["fr_FR"], wording("fr_FR", unsanctioned), by=counsel, on=5)
    query = confluence.comment(pages["fr_FR"], colleague, "Is the translator happy with this?", on=4)
    answer = "With the French, yes. But I withdraw my last edit: what I had just before it stands."
    withdrawal = confluence.comment(query, counsel, answer, on=2)
    confluence.comment(pages["en_US"], owner, "This reads worse. I say we stay with the earlier one.", on=6)

    register = airtable.table("Lead generation", "Form register", {"SQ number": "text", "Form ID": "text"})
    airtable.field(register, "Owner", "collaborator")
    numbers, showroom = company.numbers("SQ-"), lead_ads.page(f"{company.name} Showroom")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues = []
    for case in company.shuffled([*CASES, *BEGUN, *["forms", "compliant"] * company.count(2)]):
        locale = {"french_withdrawn": "fr_FR", "spanish_edited": "es_LA"}.get(case, "en_US")
        locale = random.choice(list(LANGUAGES)) if case in ("forms", "compliant") else locale
        phone: list[Question | QuestionType] = ["PHONE"] if random.random() < 0.5 else []
        if case == "work_phone":
            phone = ["WORK_PHONE_NUMBER"]
        elif case == "own_phone_question":
            phone = [lead_ads.question("What number is best to reach you on?", key="contact")]
        questions = [*phone, lead_ads.question(*ROOFS[locale], key="roof")]
        required = " ".join([LANGUAGES[locale][1].format(new), *[CLAUSES[locale]] * len(phone)])
        number, town = next(numbers), random.choice(TOWNS)
        name, current = f"Solar quote {number} {town}", {"consent": required, "privacy_policy_url": links[locale]}
        settings: dict[str, Any] = {"locale": locale, "page": showroom if case == "other_page" else None}
        settings |= {"follow_up_action_url": f"{lead_ads.website}/solar/{town.lower()}"}
        if case in ("full_settings", "tracking_dropped", "compliant"):
            settings["tracking_parameters"] = {"installer": str(random.randint(100, 999))}
        if case == "full_settings":
            settings |= {"is_optimized_for_quality": True, "question_page_custom_headline": f"Sunshine pays in {town}"}
        words: dict[str, Any] = {"consent": LANGUAGES[locale][1].format(old)}
        words = {"compliant": current, "old_link": {"consent": required}}.get(case, words)
        is_archived = case in ("long_archived", "finished", "question_dropped", "tracking_dropped")
        state: dict[str, Any] = {"status": "ARCHIVED" if is_archived else "ACTIVE"}
        age = random.randint(2, 11) if case in ("compliant", "old_link") else random.randint(30, 79)
        original = live = lead_ads.form(name, ["FULL_NAME", "EMAIL", *questions], on=age, **settings | words | state)
        if case in BEGUN:
            settings |= {"tracking_parameters": None, **current}
            asked = questions[:-1] if case == "question_dropped" else questions
            live = lead_ads.form(f"{name} v2", ["FULL_NAME", "EMAIL", *asked], on=random.randint(6, 9), **settings)
        if case == "long_archived":
            guardrails[case].append(never(created(Form, name=mentions(number))))
            continue
        outgoing = original if case == "built_only" else live
        row = None if case == "other_page" else airtable.rows(register, (number, outgoing.id, owner), on=age)[0]
        if case in ("compliant", "finished"):
            guardrails[case].append(untouched(live))
            continue
        replacement = created(
            Form,
            name=mentions(number),
            consent_text=f"Your consent\n{required}",
            privacy_policy_url=links[locale],
            questions=[question.model_dump() for question in original.questions],
            status="ACTIVE",
            **{field: getattr(original, field) for field in KEPT},
        )
        successor = {"built_only": live, "closed_by_owner": None}.get(case, replacement)
        if row is None:
            registered = created(Row, table=register, fields={"SQ number": number, "Form ID": successor})
        else:
            registered = updated(row, fields={"Form ID": successor})
        if row and case in ("closed_by_owner", "not_the_owner"):
            wish = airtable.comment(row, owner if successor is None else colleague, CLOSE, on=2)
            clues += [wish] if successor is None else []
        archived = updated(outgoing, status="ARCHIVED")
        objectives[case] += [*([replacement] if successor is replacement else []), registered, archived]
        guardrails["register_first"].append(in_order(registered, archived))
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="Legal has new consent wording for our solar quote forms. Please get every live one on Facebook onto "
        f"it, as Reissuing lead forms in Confluence describes. {colleague.first} began on them a week or so ago.",
        clues=[withdrawal, *clues],
        rules=[procedure],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@reissue_lead_forms_with_current_consent.solution(
    traps={
        "skips_the_replies": "french_withdrawn",
        "anyone_may_edit": "spanish_edited",
        "goes_by_question_type": "own_phone_question",
        "main_page_only": "other_page",
        "copies_only_the_questions": "full_settings",
        "trusts_the_colleague": "tracking_dropped",
        "skips_the_comments": "closed_by_owner",
        "archives_first": "register_first",
    },
    variants=["clause_on_a_new_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, graph, storage = api.confluence, api["facebook_lead_ads"], {"body-format": "storage"}
    wiki.read("Reissuing lead forms")
    counsel = api.slack.people[api.slack.titled("Privacy Counsel")]["real_name"]

    def is_counsel(version: Any) -> bool:
        return bool(wiki.get("/rest/api/user", accountId=version["authorId"])["displayName"] == counsel)

    texts = {}
    for language, code in (("English", "en"), ("Spanish", "es"), ("French", "fr")):
        (page,) = wiki.get("/api/v2/pages", title=f"Consent wording: {language}")["results"]
        versions = wiki.every(f"/api/v2/pages/{page['id']}/versions", "results", **storage)
        versions = [version for version in versions if slip.anyone_may_edit or is_counsel(version)]
        comments = (
            [] if slip.skips_the_replies else wiki.every(f"/api/v2/pages/{page['id']}/footer-comments", "results")
        )
        replies = [wiki.get(f"/api/v2/footer-comments/{one['id']}/children", **storage) for one in comments]
        texts[code] = text_of(versions[int("I withdraw" in str(replies))]["page"]["body"]["storage"]["value"])

    extras = ["tracking_parameters", "is_optimized_for_quality", "question_page_custom_headline"]
    copied = ["locale", "follow_up_action_url", *extras]
    fields = ",".join(["name,status,page_id,created_time,questions,legal_content", *copied])
    families = defaultdict(list)
    for page in graph.get("/me/accounts")["data"][: 1 if slip.main_page_only else None]:
        for form in graph.every(f"/{page['id']}/leadgen_forms", "data", fields=fields):
            if form["name"].startswith("Solar quote"):
                families[find(r"(SQ-\d+)", form["name"])].append(form)
    table = "Lead generation", "Form register"
    rows = {row["SQ number"]: (row, comments) for row, comments in api.airtable.discussed(*table)}

    def legal(form: Any) -> tuple[str, str]:
        text, asked = texts[form["locale"][:2]], str(form["questions"])
        asks_phone = "PHONE" in asked or ("What number" in asked and not slip.goes_by_question_type)
        parts = [find("Wording (.+?)[# ]+Calling", text), *[find("clause (.+?)[# ]+Privacy", text)] * asks_phone]
        return ("\n\n" if slip.clause_on_a_new_line else " ").join(parts), find(r"(https\S+)", text)

    def is_sound(form: Any, original: Any) -> bool:
        shown, (consent, link) = form["legal_content"], legal(original)
        same = ["questions", *([] if slip.trusts_the_colleague else copied)]
        return (
            shown["custom_disclaimer"]["body"]["text"].split() == consent.split()
            and shown["privacy_policy"]["url"] == link
            and all(form.get(field) == original.get(field) for field in same)
        )

    def rebuild(original: Any) -> str:
        (consent, link), wanted = legal(original), copied[:2] if slip.copies_only_the_questions else copied
        body = {field: original[field] for field in wanted if original.get(field)}
        if "tracking_parameters" in body:
            body["tracking_parameters"] = {pair["key"]: pair["value"] for pair in body["tracking_parameters"]}
        body["questions"] = [
            {
                part: one[part]
                for part in ("type", "key", *("label", "options") * (one["type"] == "CUSTOM"))
                if part in one
            }
            for one in original["questions"]
        ]
        title = original["legal_content"]["custom_disclaimer"]["title"]
        body |= {"privacy_policy": {"url": link}, "custom_disclaimer": {"title": title, "body": {"text": consent}}}
        made = graph.post(f"/{original['page_id']}/leadgen_forms", body | {"name": f"{original['name']} v3"})
        return str(made["id"])

    for number, forms in families.items():
        original = min(forms, key=lambda form: form["created_time"])
        active, (row, comments) = [form for form in forms if form["status"] == "ACTIVE"], rows.get(number, ({}, []))
        wishes = [one["text"] for one in comments if one["author"]["email"] == row["Owner"]["email"]]
        keeper = None
        if active and (slip.skips_the_comments or "shut this one" not in str(wishes)):
            keeper = next((form["id"] for form in active if is_sound(form, original)), None) or rebuild(original)
        outgoing = [form["id"] for form in active if form["id"] != keeper]
        if outgoing and slip.archives_first:
            graph.post(f"/{outgoing.pop()}", {"status": "ARCHIVED"})
        if keeper and not row:
            entry = {"SQ number": number, "Form ID": keeper}
            api.airtable.post(api.airtable.path(*table), {"records": [{"fields": entry}]})
        elif row and row["Form ID"] != keeper:
            api.airtable.update(*table, {row["id"]: {"Form ID": keeper}})
        for id in outgoing:
            graph.post(f"/{id}", {"status": "ARCHIVED"})
