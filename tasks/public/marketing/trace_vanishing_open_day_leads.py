"""A college's open-day leads never reach Admissions. IT blames a token, and not every lost lead should be put back."""

import re
from collections import defaultdict
from datetime import datetime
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
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.facebook_lead_ads.records import Form, Option, Question, QuestionType
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.jira.records import Comment
from simulators.jira.seed import Jira

RUNBOOK = """
# What the sync needs
It reads the nursing forms on our Facebook Page. Each lead becomes a HubSpot contact with first name, last name, email,
phone and campus. It silently drops a lead unless it has answers under the keys first_name, last_name, email,
phone_number and campus. The keys of the campus choices must be HubSpot's values.

| Shown to applicants | Value |
{campuses}

# When a form has been losing leads
Recover its applicants, as the sync would have. Test submissions are not applicants. Someone is already in HubSpot if a
contact has their email address or phone number, and then campus is the only thing to change. Their campus is the one
that they last asked for, in any way. Anyone whom Admissions has deleted stays deleted.

Publish a replacement, with a new name, that differs only in the keys that were wrong. Archive the faulty form only when
all of that is done. Leave sound forms alone.

Comment on IT's ticket about the missing leads, giving the faulty form's id and the question key that was wrong.
"""
THEORY = """
Admissions has had hardly any nursing leads for three weeks. Almost certainly the Page token, which expired on {}. I
renewed it the next day and the sync caught up, so this ought to settle by itself.
"""
CAMPUSES = {"City Infirmary": "central", "Riverside": "east", "Moorland Hospital": "north"}
CHANGED = "Rang in. Has moved house, and would now like to come to {} instead."
ENQUIRED = "Rang in. Asked whether the bus to {} also runs on Saturdays, for a friend."
DETAILS: tuple[QuestionType, ...] = ("FIRST_NAME", "LAST_NAME", "EMAIL", "PHONE")
KEPT = ("page_id", "locale", "privacy_policy_url", "follow_up_action_url", "tracking_parameters")
NEW = ["namesake", "changed_on_the_form"]
KNOWN = ["keyed_in", "keyed_in_wrongly", "same_phone", "second_address", "changed_by_phone", "changed_on_another_form"]


@scenario(size="deep", work="diagnose", twists=["evidence", "ordering", "half_done"])
def trace_vanishing_open_day_leads(
    company: Company, lead_ads: FacebookLeadAds, hubspot: HubSpot, jira: Jira, confluence: Confluence
) -> Brief:
    random, it = company.random, company.colleague("IT Manager")
    table = "\n".join(f"| {label} | {value} |" for label, value in CAMPUSES.items())
    runbook = confluence.page("Lead sync runbook", RUNBOOK.format(campuses=table), space="Marketing", by=it, on=150)
    project = jira.project("SYS", "Student systems", lead=it)
    ticket = jira.issue(project, "Nursing leads missing", THEORY.format(company.ago(9)).strip(), by=it, on=5)
    jira.issue(project, "Prospectus link is slow", "The PDF takes a minute to open.", by=it, on=3)
    hubspot.property(Contact, "campus", *CAMPUSES.values())

    labels, wrong_key = company.shuffled(CAMPUSES), random.choice(["preferred_site", "campus_2", "study_location"])
    choices = {label: f"choice_{n}" for n, label in enumerate(labels, 1)}

    def campus_question(key: str, keys: dict[str, str]) -> Question:
        options = tuple(Option(key=keys[label], value=label) for label in labels)
        return Question(type="CUSTOM", key=key, label="Which campus will you visit?", options=options)

    names = company.shuffled(["Nursing open day", "Nursing open day - Saturday", "Nursing open day (copy)"])
    proper, intake = campus_question("campus", CAMPUSES), lead_ads.question("When would you start?", "Soon", "Later")
    settings: dict[str, Any] = {
        "consent": "We will contact you about your visit.",
        "tracking_parameters": {"school": "nursing"},
    }
    sound = lead_ads.form(names[0], [*DETAILS, proper], on=80, **settings)
    questions: list[Any] = [*DETAILS, campus_question(wrong_key, choices), intake]
    faulty = lead_ads.form(names[1], questions, on=24, **settings)
    quiet = lead_ads.form(names[2], [*DETAILS, proper, intake], on=20, **settings)
    ad = lead_ads.ad(lead_ads.campaign("Nursing recruitment", on=23), faulty, "Come and see the wards", on=23)

    def synced(person: Person, label: str, form: Form, on: int) -> Contact:
        lead_ads.lead(form, person, {"campus": CAMPUSES[label]}, on=on)
        return hubspot.contact(person, campus=CAMPUSES[label], on=on - 1)

    for age in (30, 15, 9, 4):
        synced(company.person(), random.choice(labels), quiet if age < 10 else sound, age)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Any] = []
    for case in company.shuffled([*NEW, *KNOWN, "deleted", "test", *["recovered"] * company.count(3)]):
        person, (asked, other) = company.person(), random.sample(labels, 2)
        answers, age = {wrong_key: choices[asked]}, random.randint(11, 22)
        lead_ads.lead(faulty if case == "test" else ad, person, answers, on=age, is_test=case == "test")
        elsewhere = person.but(email=person.email.replace("@mail", "@home"))
        if case == "namesake":
            hubspot.contact(elsewhere.but(phone=company.person().phone), campus=CAMPUSES[other], on=200)
        elif case == "changed_on_the_form":
            lead_ads.lead(ad, person, {wrong_key: choices[other]}, on=random.randint(2, 8))
            asked = other
        elif case == "deleted":
            hubspot.archive(hubspot.contact(person, campus=CAMPUSES[asked], on=9), on=4)

        if case in ("deleted", "test"):
            guardrails[case].append(never(created(Contact, email=person.email)))
        elif case not in KNOWN:
            who = {"firstname": person.first, "lastname": person.last, "phone": person.phone}
            objectives[case].append(created(Contact, email=person.email, campus=CAMPUSES[asked], **who))
        elif case == "changed_on_another_form":
            guardrails[case].append(untouched(synced(person, other, sound, 7)))
        elif case in ("keyed_in", "changed_by_phone"):
            contact = hubspot.contact(person, campus=CAMPUSES[asked], on=9)
            text = (ENQUIRED if case == "keyed_in" else CHANGED).format(other)
            call = hubspot.call("Open day", contact, text=text, on=random.randint(2, 7))
            if case == "keyed_in":
                guardrails[case].append(untouched(contact))
            else:
                objectives[case].append(updated(contact, campus=CAMPUSES[other]))
                clues.append(call)
        else:
            held: dict[str, dict[str, Any]] = {
                "keyed_in_wrongly": {"email": person.email, "campus": CAMPUSES[other]},
                "same_phone": {
                    "phone": None,
                    "mobilephone": f"({person.phone[2:5]}) {person.phone[5:8]}-{person.phone[8:]}",
                },
                "second_address": {"phone": None, "hs_additional_emails": person.email},
            }
            contact = hubspot.contact(elsewhere, on=random.randint(6, 10), **held[case])
            objectives[case].append(updated(contact, campus=CAMPUSES[asked]))

    replacement = created(
        Form,
        questions=[(proper if one.key == wrong_key else one).model_dump() for one in faulty.questions],
        consent_text=f"Your consent\n{settings['consent']}",
        status="ACTIVE",
        **{name: getattr(faulty, name) for name in KEPT},
    )
    archived, steps = updated(faulty, status="ARCHIVED"), [step for steps in objectives.values() for step in steps]
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="Facebook says our nursing open-day ads get leads, but Admissions sees almost none. Please find "
        "out why and put it right. There is a lead sync runbook in Confluence, and IT has a ticket open in Jira.",
        clues=[runbook, *clues],
        objectives={
            **objectives,
            "replacement": replacement,
            "archived": archived,
            "ticket": created(Comment, issue_id=ticket, body=mentions(faulty.id, wrong_key)),
        },
        guardrails={
            **guardrails,
            "archive_last": [in_order(step, archived) for step in (*steps, replacement)],
            "sound_forms": [untouched(sound), untouched(quiet)],
        },
        listing_is_harmless="The other forms are named only as sound ones, and which form is archived is graded.",
    )


@trace_vanishing_open_day_leads.solution(
    traps={
        "skips_the_bin": "deleted",
        "takes_every_lead": "test",
        "skips_the_calls": "changed_by_phone",
        "reads_one_form": "changed_on_another_form",
        "skips_mobile_numbers": "same_phone",
        "fixes_only_the_question": "replacement",
        "archives_first": "archive_last",
    },
    variants=["form_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    graph, hubspot, runbook = api["facebook_lead_ads"], api.hubspot, api.confluence.read("Lead sync runbook")
    page = graph.get("/me/accounts")["data"][0]["id"]
    fields = "name,questions,legal_content,follow_up_action_url,tracking_parameters"
    forms = [form for form in graph.every(f"/{page}/leadgen_forms", "data", fields=fields) if "Nursing" in form["name"]]
    (faulty,) = (form for form in forms if "campus" not in [question["key"] for question in form["questions"]])
    question = next(one for one in faulty["questions"] if "campus" in one["label"])
    values = {one["value"]: find(rf"{one['value']}\W+(\w+)", runbook) for one in question["options"]}
    meant = {one["key"]: values[one["value"]] for one in question["options"]}

    def publish() -> None:
        options = [{"key": value, "value": label} for label, value in values.items()]
        mended = {"key": "campus"} | ({} if slip.fixes_only_the_question else {"options": options})
        questions = [one | mended if one is question else one for one in faulty["questions"]]
        parts = {"CUSTOM": ("type", "key", "label", "options")}
        legal = faulty["legal_content"]
        body = {
            "name": f"{faulty['name']} v2",
            "questions": [{part: one[part] for part in parts.get(one["type"], ("type", "key"))} for one in questions],
            "privacy_policy": {"url": legal["privacy_policy"]["url"]},
            "custom_disclaimer": legal["custom_disclaimer"],
            "follow_up_action_url": faulty["follow_up_action_url"],
            "tracking_parameters": {pair["key"]: pair["value"] for pair in faulty["tracking_parameters"]},
        }
        graph.post(f"/{page}/leadgen_forms", body)

    if slip.archives_first:
        graph.post(f"/{faulty['id']}", {"status": "ARCHIVED"})
    if slip.form_first:
        publish()
    tests = [] if slip.takes_every_lead else [lead["id"] for lead in graph.every(f"/{faulty['id']}/test_leads", "data")]
    wishes, lost = defaultdict(list), {}
    for form in [faulty] if slip.reads_one_form else forms:
        for lead in graph.every(f"/{form['id']}/leads", "data"):
            answers = {answer["name"]: answer["values"][0] for answer in lead["field_data"]}
            campus = answers.get("campus") or meant[answers[question["key"]]]
            wishes[answers["email"]].append((datetime.fromisoformat(lead["created_time"]), campus))
            if form is faulty and lead["id"] not in tests:
                lost[answers["email"]] = answers

    ways = "email,hs_additional_emails,phone" + ("" if slip.skips_mobile_numbers else ",mobilephone")
    contacts = hubspot.objects("contacts", f"{ways},campus")
    contacts += [] if slip.skips_the_bin else hubspot.objects("contacts", ways, archived=True)
    calls = (
        [] if slip.skips_the_calls else hubspot.objects("calls", "hs_call_body,hs_timestamp", associations="contacts")
    )

    def is_theirs(contact: Any, answers: Any) -> bool:
        details = [contact["properties"].get(way) or "" for way in ways.split(",")]
        numbers = [re.sub(r"\D", "", detail)[-10:] for detail in details]
        return answers["email"] in details or answers["phone_number"][-10:] in numbers

    for email, answers in lost.items():
        contact = next((one for one in contacts if is_theirs(one, answers)), None)
        for call in (call for call in calls if contact and contact["id"] in str(call.get("associations"))):
            for label in re.findall(r"come to (.+) instead", call["properties"]["hs_call_body"]):
                wishes[email].append((datetime.fromisoformat(call["properties"]["hs_timestamp"]), values[label]))
        _, campus = max(wishes[email])
        if contact is None:
            who = {
                "firstname": answers["first_name"],
                "lastname": answers["last_name"],
                "phone": answers["phone_number"],
            }
            hubspot.post("/crm/v3/objects/contacts", {"properties": who | {"email": email, "campus": campus}})
        elif not contact["archived"] and contact["properties"]["campus"] != campus:
            hubspot.patch(f"/crm/v3/objects/contacts/{contact['id']}", {"properties": {"campus": campus}})
    if not slip.form_first:
        publish()
    graph.post(f"/{faulty['id']}", {"status": "ARCHIVED"})
    (ticket,) = api.jira.every("/search/jql", "issues", jql='summary ~ "Nursing leads"', fields="summary")
    cause = f"Not the token: form {faulty['id']} asked for the campus under the key {question['key']}."
    api.jira.post(f"/issue/{ticket['key']}/comment", {"body": api.jira.document(cause)})
