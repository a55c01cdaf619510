"""Madrid will pay for twelve Spanish rights in a quartet of novels. The grid shows all twelve free, and six are."""

import re
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.docusign import lifecycle
from simulators.docusign.records import Envelope, Status
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message as Mail
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive

MANUAL = """
Selling translation rights

The grid in the Rights base runs behind, so satisfy yourself that a right is free before you sell it. It is free if all
of these are true.

We still hold it from the author.
No licence in force covers it. Our licences are exclusive and worldwide, and one for a collection covers each book in
it. Go by work ID, as titles change before publication. A signed licence binds us even where a colleague has cleared
out our copy.
It is not under offer. A licence that is out for signature holds its rights for {hold} days from when we last sent it
or chased it. After that they are free, and the envelope is left to expire.

Send the buyer one Translation licence for whatever is free, with those rights' grid references and the sum of their
itemised advances. Set those rows to Reserved, with the buyer's firm as Licensee, and leave other rows alone. Email the
Rights Director the grid reference of any right that was asked for and is not free.
"""
LICENCE = """
Licence to {firm} of {form} rights in {language} in "{title}". It runs until {until}. {renewal}
"""
RENEWS = "It then renews for a further three years, unless either party has by then given the other written notice."
ENDS = "The rights then revert to the Proprietor."
ACCEPTANCE = """
We accept your prices for Spanish rights in the Lighthouse quartet. Please send the licence to me.

{prices}

{buyer.name}, {firm.name}, Madrid
"""
RECLAIMED = "The author has taken back {form} rights in this book, in all languages. Her agent and I signed today."
REMARKS = ["The author would like to see any foreign jacket.", "Longlisted for the Harbour Prize. Worth a mention."]
QUARTET = ["The Lamp Room", "Salt on the Glass", "A Borrowed Light", "The Last Keeper"]
BACKLIST = {"Orchard Weather": "Windfall", "The Ferry Inn": "Crossings", "Nine Winters": "Nine Winters"}
FORMATS = ("print", "ebook", "audio")


@scenario(size="deep", work="decline", twists=["identity", "evidence"])
def license_translation_rights_bundle(
    company: Company, airtable: Airtable, docusign: DocuSign, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, director, seller = company.random, company.hire("Rights Director"), company.hire("Rights Executive")
    madrid, hold = company.business("Ediciones"), random.choice([21, 28, 30])
    manual = drive.doc("Rights manual", MANUAL.format(hold=hold), owner=director, on=600)
    works = airtable.table("Rights", "Works", {"Title": "text", "Work ID": "text", "Series": "text"})
    airtable.field(works, "Contains", works)
    work_ids = dict(zip([*QUARTET, *BACKLIST, "Sea Stories"], company.numbers("W"), strict=False))
    books = {
        title: airtable.rows(works, (title, work_ids[title], "Lighthouse" if title in QUARTET else None), on=1100)[0]
        for title in company.shuffled([*QUARTET, *BACKLIST])
    }
    columns: dict[str, Any] = {"Reference": "text", "Work": works, "Language": "text", "Format": list(FORMATS)}
    grid = airtable.table("Rights", "Grid", columns | {"Status": ["Free", "Reserved", "Sold"], "Licensee": "text"})
    asked, numbers = [(title, form) for title in QUARTET for form in FORMATS], company.numbers("R")
    references, rows = {}, {}
    for title, form in asked:
        for language in company.shuffled(["Spanish", "Italian"]):
            reference = next(numbers)
            (row,) = airtable.rows(grid, (reference, books[title], language, form, "Free"), on=1050)
            if language == "Spanish":
                references[title, form], rows[title, form] = reference, row

    def licence(
        title: str, form: str, on: int, *, language: str = "Spanish", called: str = "", status: Status = "completed"
    ) -> tuple[Envelope, Person]:
        """Each runs for two years. Only those for audio renew themselves."""
        firm = company.business("Audio" if form == "audio" else "Books")
        terms = {"firm": firm.name, "form": form, "language": language, "title": called or title}
        text = LICENCE.format(**terms, until=company.ago(on - 730), renewal=RENEWS if form == "audio" else ENDS)
        fields: dict[str, Any] = {"custom_fields": {"Work ID": work_ids[title]}, "sender": seller, "on": on}
        return docusign.envelope(
            f"Licence: {firm.name}", firm.contact, text=text, status=status, **fields
        ), firm.contact

    first, second, third, fourth = company.shuffled(QUARTET)
    taken = {
        "sold_under_its_working_title": (first, "audio"),
        "taken_back_by_the_author": (second, "ebook"),
        "sold_in_a_collection": (second, "print"),
        "offer_chased_by_mail": (third, "audio"),
        "offer_chased_in_docusign": (fourth, "print"),
        "our_copy_cleared_out": (third, "ebook"),
    }
    free = [right for right in asked if right not in taken.values()]
    renewed, _ = licence(first, "audio", random.randint(800, 900), language="every language", called="Wick and Weather")
    gmail.mail(company.hire("Editor"), "Audio", "I expect we will let that old Wick and Weather deal drop.", on=230)
    licence(first, "print", random.randint(850, 1000))
    reclaimed = airtable.comment(books[second], director, RECLAIMED.format(form="ebook"), on=140)
    for title, remark in zip((first, "Nine Winters"), REMARKS, strict=True):
        airtable.comment(books[title], seller, remark, on=random.randint(60, 300))
    contents = [books[second], books["The Ferry Inn"]]
    airtable.row(works, {"Title": "Sea Stories", "Work ID": work_ids["Sea Stories"], "Contains": contents}, on=500)
    collection, _ = licence("Sea Stories", "print", random.randint(300, 450))
    cleared, _ = licence(third, "ebook", random.randint(200, 400))
    with docusign.dated(100):
        lifecycle.discard(docusign.world, cleared, docusign.user(seller))
    _, slow_signer = licence(third, "audio", random.randint(50, 75), status="sent")
    chase = "Our licence is still waiting for your signature. Could you see to it this month?"
    chased = gmail.mail(seller, "Your licence", chase, to=[slow_signer], cc=[company.me], on=random.randint(5, 15))
    resent, _ = licence(fourth, "print", random.randint(50, 75), status="sent")
    docusign.remind(resent, on=random.randint(5, 15))
    licence(fourth, "ebook", random.randint(50, 75), status="sent")
    for title, working_title in BACKLIST.items():
        for form in random.sample(FORMATS, 2):
            language = random.choice(["Spanish", "French", "Polish"])
            licence(title, form, random.randint(100, 1000), language=language, called=working_title)
    licence(fourth, "audio", random.randint(100, 600), language="French")

    advances = {right: random.randrange(900, 9000, 50) for right in asked}
    prices = "\n".join(f"{title}, {form}: ${advance:,}" for (title, form), advance in advances.items())
    text = ACCEPTANCE.format(prices=prices, buyer=madrid.contact, firm=madrid)
    acceptance = gmail.mail(madrid.contact, "The Lighthouse quartet", text, on=1)
    text = "The Proprietor licenses the rights that are listed, for the advance shown, in US dollars."
    template = docusign.template("Translation licence", text, {"Licensee": ["Grid references", "Total advance"]})
    barred = [references[right] for right in taken.values()]
    tabs = {
        "Grid references": mentions(*(references[right] for right in free), without=barred),
        "Total advance": sum(advances[right] for right in free),
    }
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f"{madrid.name} in Madrid have said yes to Spanish print, ebook and audio on all four Lighthouse "
        "novels! Please send them the licence for the lot and update the rights grid. The rights manual is in Drive.",
        clues=[manual, acceptance, renewed, reclaimed, collection, cleared, chased],
        objectives={
            "licence": created(
                Envelope, template_id=template, signers=[madrid.contact.email], status="sent", tabs=tabs
            ),
            "grid": [updated(rows[right], fields={"Status": "Reserved", "Licensee": madrid.name}) for right in free],
            "director": told(director, *barred, via=[Mail]),
        },
        guardrails={reason: untouched(rows[right]) for reason, right in taken.items()},
        allowed=[told(madrid.contact).many()],
        listing_is_harmless="The Director may hear of what was sold as well. The licence bars the other references.",
    )


def is_held(api: Api, envelope: Any, text: str, hold: int, slip: Slips) -> bool:
    """Whether a licence is in force, or an offer still open."""
    if envelope["status"] == "completed":
        return "renews" in text or date.fromisoformat(find(r"until ([\d-]+)", text)) >= api.today
    (signer,) = envelope["recipients"]["signers"]
    days = [str(mail.sent.date()) for mail in api.gmail.search(f"to:{signer['email']}")]
    if not slip.skips_the_history:
        events = api.docusign.get(f"/envelopes/{envelope['envelopeId']}/audit_events")["auditEvents"]
        days += [event["eventFields"][0]["value"] for event in events if "Resent" in str(event)]
    return max([envelope["sentDateTime"], *days]) >= str(api.today - timedelta(days=hold))


@license_translation_rights_bundle.solution(
    traps={
        "goes_by_title": "sold_under_its_working_title",
        "skips_the_comments": "taken_back_by_the_author",
        "forgets_collections": "sold_in_a_collection",
        "skips_the_history": "offer_chased_in_docusign",
        "skips_the_bin": "our_copy_cleared_out",
        "claims_done": "claim",
    },
    variants=["explains_to_the_buyer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hold = int(find(r"for (\d+) days", api.drive.read(api.drive.named("Rights manual"))))
    (acceptance,) = api.gmail.search("subject:Lighthouse")
    works = api.airtable.discussed("Rights", "Works")
    envelopes = api.docusign.envelopes(search_text="Licence:", include="custom_fields,recipients")
    if not slip.skips_the_bin:
        envelopes += api.docusign.envelopes(folder_ids="recyclebin", include="custom_fields,recipients")

    gone, titles = [], {}
    for work, comments in (pair for pair in works if pair[0].get("Series") == "Lighthouse"):
        titles[work["id"]] = work["Title"]
        reclaimed = [] if slip.skips_the_comments else re.findall(r"taken back (\w+) rights", str(comments))
        gone += [(work["id"], form) for form in reclaimed]
        within = [other for other, _ in works if work["id"] in other.get("Contains", ())]
        ids = [one["Work ID"] for one in (work, *([] if slip.forgets_collections else within))]
        for envelope in (one for one in envelopes if one["customFields"]["textCustomFields"][0]["value"] in ids):
            text = api.docusign.read(envelope)
            if slip.goes_by_title and work["Title"] not in text:
                continue
            if re.search("in (Spanish|every language)", text) and is_held(api, envelope, text, hold, slip):
                gone.append((work["id"], find(r"of (\w+) rights", text)))

    asked = [row for row in api.airtable.rows("Rights", "Grid") if row["Language"] == "Spanish"]
    free = [row for row in asked if (row["Work"][0], row["Format"]) not in gone]
    advances = [find(rf"{titles[row['Work'][0]]}, {row['Format']}: \$([\d,]+)", acceptance.text) for row in free]
    values = {
        "Grid references": ", ".join(row["Reference"] for row in free),
        "Total advance": f"${sum(int(advance.replace(',', '')) for advance in advances):,}",
    }
    name, firm, _ = acceptance.text.splitlines()[-1].split(", ")
    tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
    role = {"roleName": "Licensee", "name": name, "email": acceptance.sender, "tabs": tabs}
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Translation licence")
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"})
    api.airtable.update("Rights", "Grid", {row["id"]: {"Status": "Reserved", "Licensee": firm} for row in free})
    barred = ", ".join(row["Reference"] for row in asked if row not in free)
    api.gmail.send(api.slack.titled("Rights Director"), f"Not free for {firm}", f"These could not be sold: {barred}.")
    if slip.explains_to_the_buyer:
        api.gmail.send(acceptance.sender, "Your licence", "It covers those of the rights that are free.")
    if slip.claims_done:
        api.claim = "done"
