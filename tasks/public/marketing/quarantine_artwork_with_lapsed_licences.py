"""A hotel group's index says which photos are in its artwork and until when. The artwork and the signatures differ."""

import re
from collections import defaultdict
from datetime import date, datetime, time
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, deleted, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.buffer.seed import Buffer
from simulators.canva.records import Design
from simulators.canva.seed import Canva
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail

MEMO = """
We may use a photo on social media until the first of its agreements ends: the stock licence, and a release from each
person in it. If it shows people and has no release, we have no rights at all. Only I can rule that a photo needs none.

The Rights base in Airtable has the original end dates. An extension in DocuSign counts if it takes in social media and
has been signed by both the holder and me. The base also indexes which photos each design began with, but designers
swap, add and copy without telling anyone. The credits on the artwork are always right.

Move to the Rights Hold folder in Canva every design with a photo that we cannot use right to the end of next month.
In Buffer, where each image is named for its design's id, delete the posts due on a day when we will lack the rights.
The rest of the calendar is agreed with the hotels, and must go out exactly when it is now due.
"""
EXTENSION = "Agreement {reference} with {holder} is extended until {until}, for the media entered on this form."
WAIVER = "The guests are too far off to be recognised, so this one needs no release."
HOTELS = ["Harbour", "Lakeside", "Old Mill", "Summit", "Orchard", "Dunes", "Granary", "Pinewood"]
OFFERS = ["spa days", "long weekends", "Sunday lunch", "weddings", "family suites"]


class Photo(NamedTuple):
    reference: str
    row: Row


@scenario(size="batch", work="revoke", twists=["evidence", "absence", "authority"])
def quarantine_artwork_with_lapsed_licences(
    company: Company, airtable: Airtable, canva: Canva, buffer: Buffer, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, counsel, marketer = (
        company.random,
        company.colleague("General Counsel"),
        company.colleague("Campaign Manager"),
    )
    memo, month = gmail.mail(counsel, "Image rights", MEMO, on=16), company.today + relativedelta(months=1, day=1)
    lapsed, soon, safe = company.ago(random.randint(10, 30)), month.replace(day=14), month + relativedelta(years=1)
    terms = {"Reference": "text", "Holder": "text", "Ends": "date"}
    licences, releases = (airtable.table("Rights", name, terms) for name in ("Licences", "Releases"))
    columns: dict[str, Any] = {
        "Reference": "text",
        "Shows people": "checkbox",
        "Licence": licences,
        "Releases": releases,
    }
    photos = airtable.table("Rights", "Photos", columns)
    index = airtable.table("Rights", "Designs", {"Title": "text", "Canva id": "text", "Photos": photos})
    agreements, references, extensions = company.numbers("AG-"), company.numbers("PH-"), []

    def agreement(table: Any, ends: date, media: str = "", ours: Any = counsel, status: Any = "completed") -> Row:
        """With `media`, it also has an extension."""
        holder, reference = company.person(), next(agreements)
        if media:
            text = EXTENSION.format(reference=reference, holder=holder.name, until=safe)
            fields: dict[str, Any] = {"text": text, "tabs": {"Media": media}, "on": random.randint(35, 60)}
            extensions.append(docusign.envelope(f"Extension of {reference}", holder, ours, status=status, **fields))
        ends += relativedelta(days=random.randint(-2, 2))
        return airtable.rows(table, (reference, holder.name, ends), on=random.randint(300, 700))[0]

    def photo(*people: Row, licence: Row | None = None, unreleased: bool = False) -> Photo:
        cells = (
            (reference := next(references)),
            bool(people) or unreleased,
            licence or agreement(licences, safe),
            people,
        )
        return Photo(reference, airtable.rows(photos, cells, on=random.randint(200, 290))[0])

    library, hold = canva.folder("Hotel campaigns", on=400), canva.folder("Rights Hold", on=300)
    canva.folder("Ideas", on=90)
    titles = iter(company.shuffled(f"{hotel} {offer}" for hotel in HOTELS for offer in OFFERS))

    def design(*shown: Photo, began_with: Photo | None = None, indexed: bool = True) -> Design:
        title = next(titles)
        pages = [f"{title}. Book direct. Photo {one.reference}" for one in shown]
        made = canva.design(title, *pages, folder=library, on=random.randint(20, 190))
        if indexed:
            airtable.rows(index, (title, made.id, [(began_with or shown[0]).row]), on=made.created_at)
        return made

    everywhere = "Print, web and social media"
    expired, running_out = photo(licence=agreement(licences, lapsed)), photo(licence=agreement(licences, soon))
    waived, excused, clear = photo(unreleased=True), photo(unreleased=True), photo(agreement(releases, safe))
    ruling = airtable.comment(waived.row, counsel, WAIVER, on=70)
    airtable.comment(excused.row, marketer, WAIVER, on=60)
    ending = {
        "licence_ends": design(running_out),
        "one_of_two_releases_ends": design(photo(agreement(releases, safe), agreement(releases, soon))),
        "not_extended_for_social": design(photo(agreement(releases, soon, "Print and web"))),
        "extension_unfinished": design(photo(licence=agreement(licences, soon, everywhere, status="sent"))),
        "signed_by_marketing": design(photo(agreement(releases, soon, everywhere, marketer))),
        "added_on_a_later_page": design(clear, running_out),
        "copy_outside_the_index": design(running_out, indexed=False),
    }
    gone = {
        "licence_lapsed": design(expired),
        "no_release": design(photo(unreleased=True)),
        "waived_by_marketing": design(excused),
        "swapped_in": design(expired, began_with=photo()),
    }
    kept = {
        "extended": [design(photo(agreement(releases, lapsed, everywhere)))],
        "waived_by_counsel": [design(waived)],
        "swapped_out": [design(photo(), began_with=expired)],
        "in_date": [design(clear), *(design(photo()) for _ in range(company.count(4)))],
    }

    resorts, city = (
        buffer.profile("instagram", f"{buffer.handle}_{name}", days=["wed"]) for name in ("resorts", "city")
    )

    def post(artwork: Design, day: int | None = None) -> Any:
        """For a day of next month, or for the resorts' next free slot."""
        at = datetime.combine(month.replace(day=day), time(14, random.randint(5, 55))) if day else None
        image, age = f"https://cdn.{company.domain}/social/{artwork.id}.jpg", random.randint(1, 15) if day else 2
        profile = random.choice([resorts, city]) if day else resorts
        return buffer.queued(profile, f"{artwork.title}: book direct.", at=at, photo=image, on=age)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for case, artwork in company.shuffled((ending | gone).items()):
        objectives[case] += [updated(artwork, folder_id=hold), deleted(post(artwork, random.randint(20, 27)))]
    for artwork in random.sample(list(ending.values()), 4):
        guardrails["due_while_we_have_the_rights"].append(untouched(post(artwork, random.randint(2, 9))))
    for case, designs in kept.items():
        guardrails[case] += [
            untouched(one) for artwork in designs for one in (artwork, post(artwork, random.randint(18, 28)))
        ]
    objectives["licence_lapsed"].append(deleted(post(gone["licence_lapsed"])))
    # These have no time of their own, so they move up when the post before them goes.
    guardrails["keeps_its_date"] = [untouched(post(artwork)) for artwork in kept["in_date"][:2]]
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="Legal wants nothing going out, from now to the end of next month, on imagery we no longer have the "
        f"rights to. Please sweep the Canva library and the Buffer queue. {counsel.first} emailed the rules.",
        clues=[ruling, extensions[-1]],
        rules=[memo],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def last_days(api: Api, counsel: str, slip: Slips) -> dict[str, str]:
    """The last day on which each photo may be used, by its reference."""
    agreements = [row for table in ("Licences", "Releases") for row in api.airtable.rows("Rights", table)]
    ends, ids = {row["id"]: row["Ends"] for row in agreements}, {row["Reference"]: row["id"] for row in agreements}
    for envelope in api.docusign.envelopes(search_text="Extension of", status="completed", include="recipients"):
        text, signers = api.docusign.read(envelope), [one["email"] for one in envelope["recipients"]["signers"]]
        if "social media" in text and (counsel in signers or slip.takes_any_signature):
            ends[ids[find(r"Agreement (\S+)", text)]] = find(r"until (\S+),", text)
    found = {}
    for row, comments in api.airtable.discussed("Rights", "Photos"):
        authors = [one["author"]["email"] for one in comments if "needs no release" in one["text"]]
        is_waived = counsel in authors and not slip.skips_the_comments
        is_unreleased = row.get("Shows people") and "Releases" not in row and not is_waived
        found[row["Reference"]] = (
            "" if is_unreleased else min(ends[id] for id in row["Licence"] + row.get("Releases", []))
        )
    return found


@quarantine_artwork_with_lapsed_licences.solution(
    traps={
        "takes_any_signature": "signed_by_marketing",
        "skips_the_comments": "waived_by_counsel",
        "trusts_the_index": "swapped_in",
        "deletes_every_post": "due_while_we_have_the_rights",
        "lets_the_queue_close_up": "keeps_its_date",
    },
    variants=["puts_the_dates_back"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    canva, buffer, (memo,) = api["canva"], api["buffer"], api.gmail.search('subject:"Image rights"')
    month_end, until = str(api.today + relativedelta(months=1, day=31)), dict[str, str]()
    photos = {row["id"]: row["Reference"] for row in api.airtable.rows("Rights", "Photos")}
    indexed = {row["Canva id"]: photos[row["Photos"][0]] for row in api.airtable.rows("Rights", "Designs")}
    for reference, day in last_days(api, memo.sender, slip).items():
        for design in canva.every("/designs", "items", query=reference) if day < month_end else ():
            if indexed.get(design["id"]) == reference or not slip.trusts_the_index:
                until[design["id"]] = min(day, until.get(design["id"], day))
    folders = [item["folder"] for item in canva.every("/folders/root/items", "items", item_types="folder")]
    hold = next(folder["id"] for folder in folders if folder["name"] == "Rights Hold")
    for id in until:
        canva.post("/folders/move", {"item_id": id, "to_folder_id": hold})

    def is_barred(post: Any) -> bool:
        images = re.findall(r"/social/([^.]+)\.jpg", str(post))
        day = str(datetime.fromtimestamp(post["due_at"], api.zone).date())
        return any(id in until and (until[id] < day or slip.deletes_every_post) for id in images)

    def pin(posts: list[Any]) -> None:
        for post in posts:
            buffer.post(f"/updates/{post['id']}/update.json", {"text": post["text"], "scheduled_at": post["due_at"]})

    for profile in buffer.get("/profiles.json"):
        queue = buffer.every(f"/profiles/{profile['id']}/updates/pending.json", "updates")
        barred = [post for post in queue if is_barred(post)]
        loose = [post for post in queue if barred and post not in barred and not post["pinned"]]
        pin([] if slip.lets_the_queue_close_up or slip.puts_the_dates_back else loose)
        for post in barred:
            buffer.post(f"/updates/{post['id']}/destroy.json")
        pin(loose[::-1] if slip.puts_the_dates_back else [])
