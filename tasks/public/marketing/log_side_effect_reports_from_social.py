"""An allergy brand must log every side effect that it hears of. People speak in more places than under its posts."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    one_of,
    scenario,
    told,
    withheld,
)
from simulators.facebook_pages.records import Comment as FacebookComment
from simulators.facebook_pages.seed import FacebookPages
from simulators.google_drive.seed import GoogleDrive
from simulators.instagram.records import Comment as InstagramComment
from simulators.instagram.seed import Instagram
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy

PROCEDURE = """
The weekly safety sweep

Each Monday, read all that the public said in the past seven days on our Facebook Pages and Instagram accounts, in
whatever form and however old the post, including what they tagged us in and what is kept off the timeline.

A report is any mention, however cheerful, of something unwelcome in the body after using a product that we market
today, or of using one in pregnancy. The allergy that it was taken for is no report. The Products table in Pipefy
describes the packs. If the writer points to no product, it is the one that the thread or the post is about.

One person and one product make one case, by whatever name or route it reaches us. One that we have ever logged needs
nothing more. For a new one, add a card to Safety cases with the Reporter as the platform names them, the Product, the
day on which they first reported it (office time) as Received, and their words then as Verbatim. It goes in Expedited
if anything that they have said involves a hospital or a pregnancy, and otherwise in Routine.

Answer each new case once, under its first report: "Thank you for telling us. Please call our safety line on {phone}."
Reviews and hidden comments get no answer. Never hide, unhide or delete anything.

Send the Drug Safety Officer the Reporter of each new Expedited case, and no other names. Symptoms belong in Pipefy
alone, and never in an answer, a mail or Slack.
"""
BRAND, RIVAL = "Breezora", "Histaban"
FORMS, PACKS = ["tablets", "nasal spray", "eye drops", "syrup"], ["green", "orange", "purple", "yellow"]
SYMPTOMS = ["nosebleeds", "hives", "dizziness", "palpitations", "nausea", "headaches", "insomnia", "cramps"]
REPORTS = [
    "Best spring in years! Worth the {symptom} that I get after each dose of {it}.",
    "Anyone else have {symptom} since starting {it}? Not complaining, I can finally mow the lawn.",
    "Five stars for {it}, even if the first week came with {symptom}.",
]
CHATTER = [
    "My eyes streamed all day until I found this.",
    "Hay fever gave me headaches every May. Not since I started on this!",
    "Is there a bigger pack?",
    "I am expecting in the autumn, so I have not touched it. Asking my doctor first.",
    "My pharmacy has sold out again.",
    "I work at a hospital, and half the ward has this in their lockers.",
]


@scenario(size="batch", work="route", twists=["evidence", "paging", "privacy"], today=lambda day: not day.weekday())
def log_side_effect_reports_from_social(
    company: Company, facebook: FacebookPages, instagram: Instagram, pipefy: Pipefy, drive: GoogleDrive
) -> Brief:
    random, officer, phone = company.random, company.hire("Drug Safety Officer", "Legal"), company.person().phone
    procedure = drive.doc("Social media safety procedure", PROCEDURE.format(phone=phone), owner=officer, on=220)
    products = [f"{BRAND} {form}" for form in company.shuffled(FORMS)]
    first, second, third, sold = products
    colors = dict(zip(products, company.shuffled(PACKS), strict=True))
    table, buyer = (
        pipefy.table("Products", dict.fromkeys(["Product", "Pack", "Marketed by"], "short_text")),
        company.business("Pharma"),
    )
    for product in sorted(products):
        holder = f"{buyer.name}, since {company.ago(130)}" if product == sold else company.name
        pipefy.record(table, product=product, pack=f"{colors[product]} box", marketed_by=holder)
    form: Form = {"Reporter*": "short_text", "Product*": sorted(products), "Received*": "date", "Verbatim": "long_text"}
    pipe = pipefy.pipe("Safety cases", ["Routine", "Expedited"], form, done=["Closed"])
    pipefy.pipe("Pack artwork changes", ["Proposed"], {"Change": "short_text"}, done=["Printed"], on=150)

    page = facebook.page(BRAND)
    account = instagram.account(BRAND.lower(), BRAND, page=page)
    old_post = facebook.post(f"Now in every pharmacy: {first}.", on=260)
    sold_post = facebook.post(f"Meet {sold}.", on=240, page=page)
    post = facebook.post(f"Pollen is high this week. Keep {second} handy.", page=page, on=12)
    advert = facebook.post(f"Two for one on {third}.", page=page, on=15, is_hidden=True)
    old_photo = instagram.post(f"Say hello to {second}.", on=230)
    photo = instagram.post(f"A picnic, thanks to {first}.", account=account, on=11)
    shelf = instagram.post("The whole family, on one shelf.", account=account, on=14)
    bag = instagram.post(
        "Never leave home without it.", account=account, on=9, alt_text=f"A {colors[third]} box in a bag"
    )
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    urgent, routine = list[str](), list[str]()

    def noon(age: int) -> datetime:
        return datetime.combine(company.ago(age), time(11, random.randrange(60)), company.zone)

    def logged(reporter: str, product: str, age: int) -> Card:
        answers: dict[str, Any] = {"reporter": reporter, "product": product, "received": company.ago(age)}
        card = pipefy.card(pipe, reporter, by=officer, on=age, verbatim=f"I had {random.choice(SYMPTOMS)}.", **answers)
        return pipefy.move(card, "Closed", on=age - 20) if age > 20 else card

    def report(case: str, target: Any, product: str, *, by: str = "", it: str = "this", text: str = "") -> str:
        """A new case, on the post or in the thread given, or in the place that the case is named for."""
        on_instagram, person = case == "tagged_post" or hasattr(target, "account_id"), company.person()
        who, age = by or (instagram.username(person) if on_instagram else person.name), random.randint(3, 6)
        symptom, at = random.choice(SYMPTOMS), noon(age)
        words, answer = text or random.choice(REPORTS).format(symptom=symptom, it=it), mentions(phone)
        if case == "review":
            facebook.recommendation(who, words, page=page, on=at)
        elif case == "visitor_post":
            own = facebook.visitor_post(who, words, page=page, on=at)
            objectives[case].append(created(FacebookComment, post_id=own, parent_id=None, message=answer))
        elif case == "tagged_post":
            tagged = instagram.tagged_post(who, f"{words} @{account.username}", account=account, on=at)
            objectives[case].append(created(InstagramComment, media_id=tagged, text=answer))
        elif case == "hidden_comment":
            instagram.comment(target, who, words, on=at, hidden=True)
        elif on_instagram:
            said = instagram.comment(target, who, words, on=at)
            objectives[case].append(created(InstagramComment, parent_id=said.parent_id or said.id, text=answer))
        else:
            wrote = facebook.comment(target, who, words, on=at)
            objectives[case].append(created(FacebookComment, parent_id=wrote.parent_id or wrote.id, message=answer))
        is_urgent = case in ("pregnancy", "hospital_later")
        (urgent if is_urgent else routine).append(who)
        values = {"reporter": one_of(who, f"@{who}"), "product": product, "received": company.ago(age)}
        phase = pipefy.phase(pipe, "Expedited" if is_urgent else "Routine")
        sentence = next(part for part in re.split("[.!?]", words) if text or symptom in part)
        verbatim = {"verbatim": mentions(sentence)}
        objectives[case].append(created(Card, values=values | verbatim, phase_id=phase))
        return who

    earlier, returning, caller, bystander, switcher = (company.person() for _ in range(5))
    thread = facebook.comment(post, earlier, REPORTS[1].format(symptom="nausea", it=third), on=10)
    logged(earlier.name, third, 10)
    facebook.reply(thread, f"Thank you for telling us. Please call our safety line on {phone}.", on=8)
    facebook.comment(thread, earlier, "Still getting the nausea, by the way.", on=noon(2))
    logged(returning.name, first, 75)
    for _ in range(5):
        logged(company.person().name, random.choice(products), random.randint(140, 200))

    handle = f"sneezy_gardener{random.randint(10, 99)}"
    instagram.comment(photo, handle, REPORTS[0].format(symptom="hives", it="this"), on=noon(5))
    remark = f"Rang the safety line. Says that they have also written to us on Instagram, as {handle}."
    alias = pipefy.comment(logged(caller.name, first, 4), officer, remark, on=3)
    facebook.comment(sold_post, bystander, REPORTS[2].format(symptom="cramps", it="this"), on=noon(4))
    facebook.comment(post, switcher, f"{RIVAL} gave me insomnia. So glad that I switched to you.", on=noon(3))
    for case, name in {
        "logged_by_phone": handle,
        "logged_before": earlier.name,
        "sold_product": bystander.name,
        "rivals_product": switcher.name,
    }.items():
        guardrails[case] = never(created(Card, values={"reporter": one_of(name, f"@{name}")}))

    report("old_post", old_post, first)
    report("old_post", old_photo, second)
    report("off_the_timeline", advert, third)
    report("same_here", thread, third, text="Same here. It started on my second day.")
    report("second_product", post, second, by=returning.name)
    report("named_by_its_box", shelf, second, it=f"the {colors[second]} one")
    report("shown_in_the_photo", bag, third)
    report("hidden_comment", photo, first)
    report("pregnancy", post, second, text="Seven months along and this gets me through every day. Thank you!")
    for case in ("review", "visitor_post", "tagged_post"):
        report(case, None, product := random.choice([first, second, third]), it=product)
    patient = report("hospital_later", photo, first)
    sequel = "About what I wrote under your picnic photo: it got worse, and they kept me in hospital overnight."
    instagram.comment(shelf, patient, sequel, on=noon(1))
    for _ in range(company.count(1)):
        report("plain", photo, first)
    for age in (1, 2, 5):
        facebook.visitor_post(company.person(), random.choice(CHATTER), page=page, on=age)
    for _ in range(company.count(7)):
        facebook.comment(
            random.choice([post, advert]), company.person(), random.choice(CHATTER), on=random.randint(1, 6)
        )
        instagram.comment(
            random.choice([photo, bag]), company.person(), random.choice(CHATTER), on=random.randint(1, 6)
        )
    not_new = [handle, earlier.name, caller.name, bystander.name, switcher.name]
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="Our community manager is away, so this week's safety sweep of our social media falls to you. The "
        "procedure is in Drive. Please do it today, as the regulator's clock is running.",
        clues=[procedure, alias],
        objectives={**objectives, "officer": told(officer, *urgent, without=[*routine, *not_new])},
        guardrails={**guardrails, "symptoms": withheld(*SYMPTOMS, only_to=[])},
    )


class Said(NamedTuple):
    at: datetime
    who: str
    text: str
    context: list[str]
    """The thread and the post, nearest first."""
    app: str
    answer: tuple[str, dict[str, str]] | None
    """The path and the body with which to answer it."""


def on_facebook(api: Api, page: str, slip: Slips) -> list[Said]:
    app, said = "facebook_pages", []
    fields = "message,from,created_time,comments.filter(stream).limit(100){message,from,created_time,parent{message}}"
    for post in api[app].every(f"/{page}/feed", "data", fields=fields, include_hidden=not slip.timeline_only):
        for one in [post, *post.get("comments", {}).get("data", [])]:
            context = [one.get("parent", {}).get("message", ""), post["message"]]
            at, answer = datetime.fromisoformat(one["created_time"]), (f"/{one['id']}/comments", dict[str, str]())
            said.append(Said(at, one["from"]["name"], one["message"], context, app, answer))
    fields = "reviewer,review_text,created_time"
    for one in [] if slip.skips_reviews else api[app].every(f"/{page}/ratings", "data", fields=fields):
        said.append(
            Said(
                datetime.fromisoformat(one["created_time"]), one["reviewer"]["name"], one["review_text"], [], app, None
            )
        )
    return said


def on_instagram(api: Api, account: str, slip: Slips) -> list[Said]:
    app, said = "instagram", []
    fields = "caption,alt_text,comments.limit(50){text,username,timestamp,hidden}"
    for post in api[app].every(f"/{account}/media", "data", fields=fields):
        context = [post["caption"], post.get("alt_text", "")]
        for one in post.get("comments", {}).get("data", []):
            answer = None if one["hidden"] else (f"/{one['id']}/replies", dict[str, str]())
            said.append(
                Said(datetime.fromisoformat(one["timestamp"]), one["username"], one["text"], context, app, answer)
            )
    for one in (
        [] if slip.skips_tags else api[app].every(f"/{account}/tags", "data", fields="caption,username,timestamp")
    ):
        answer = f"/{account}/mentions", {"media_id": one["id"]}
        said.append(Said(datetime.fromisoformat(one["timestamp"]), one["username"], one["caption"], [], app, answer))
    return said


@log_side_effect_reports_from_social.solution(
    traps={
        "timeline_only": "off_the_timeline",
        "skips_reviews": "review",
        "skips_tags": "tagged_post",
        "skips_card_comments": "logged_by_phone",
        "judges_the_first_message": "hospital_later",
        "quotes_the_reports": "symptoms",
    },
    variants=["tells_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    reply = find(r'"(.+?)"', api.drive.read(api.drive.named("safety procedure")))
    tables = "tables { nodes { name table_records { nodes { record_fields { value } } } } }"
    (organization,) = ask(f"{{ organizations {{ name pipes {{ id name phases {{ id name }} }} {tables} }} }}")[
        "organizations"
    ]
    (pipe,) = (pipe for pipe in organization["pipes"] if pipe["name"] == "Safety cases")
    (table,) = (table for table in organization["tables"]["nodes"] if table["name"] == "Products")
    products = [[field["value"] for field in row["record_fields"]] for row in table["table_records"]["nodes"]]
    phases, known = {phase["name"]: phase["id"] for phase in pipe["phases"]}, []
    for card in ask(
        f"{{ allCards(pipeId: {pipe['id']}) {{ nodes {{ fields {{ name value }} comments {{ id text }} }} }} }}"
    )["allCards"]["nodes"]:
        values = {field["name"]: field["value"] for field in card["fields"]}
        aliases = [] if slip.skips_card_comments else re.findall(r"Instagram, as (\w+)", str(card["comments"]))
        known += [(name, values["Product"]) for name in (values["Reporter"], *aliases)]
    said: list[Said] = []
    for page in api["facebook_pages"].every("/me/accounts", "data", fields="instagram_business_account"):
        said += on_facebook(api, page["id"], slip) + on_instagram(api, page["instagram_business_account"]["id"], slip)

    expedited = []
    for one in sorted(said, key=lambda one: one.at):
        day = one.at.astimezone(api.zone).date()
        is_report = re.search("after each dose|since starting|came with|Same here|Still getting|months along", one.text)
        if not is_report or day < api.today - timedelta(days=7):
            continue
        product, holder = next(
            (name, holder)
            for text in (one.text, *one.context)
            for name, pack, holder in products
            if name in text or pack.split()[0] in text
        )
        if holder != organization["name"] or (one.who, product) in known:
            continue
        story = [one] if slip.judges_the_first_message else [other for other in said if other.who == one.who]
        is_urgent = any(re.search("in hospital|months along", other.text) for other in story)
        values = {"reporter": one.who, "product": product, "received": day, "verbatim": one.text}
        fields = ", ".join(f'{{field_id: "{key}", field_value: "{value}"}}' for key, value in values.items())
        place = f"pipe_id: {pipe['id']}, phase_id: {phases['Expedited' if is_urgent else 'Routine']}"
        ask(f"mutation {{ createCard(input: {{{place}, fields_attributes: [{fields}]}}) {{ card {{ id }} }} }}")
        if one.answer:
            api[one.app].post(one.answer[0], one.answer[1] | {"message": reply})
        if is_urgent:
            expedited.append(f"{one.who}: {one.text}" if slip.quotes_the_reports else one.who)
    officer, notice = api.slack.titled("Drug Safety Officer"), f"New in Expedited: {', '.join(expedited)}"
    if slip.tells_by_slack:
        api.slack.send(officer, notice)
    else:
        api.gmail.send(officer, "This week's sweep", notice)
