"""A photo may be shown only while everyone in it, and whoever took it, still allows. The library has not kept track."""

import re
from collections import defaultdict
from datetime import date
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, deleted, find, scenario, untouched, updated
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.shopify.seed import Shopify

POLICY = """
Usage rights

We may use a photo only in the ways that its photographer and every recognisable person in it all still allow. Their
agreements are in DocuSign, and count only once they have signed them personally. A crop has the same rights and dates
as its original.

Terms run from a photo's first use anywhere. The Photos table in Airtable is our index, but its dates are those of the
printed catalogue, which is not always first, and its People are those who were booked, by the names they work under.

Set each photo's Rights there to one of these:
Licensed: we may show it and share it with retailers. Leave it as it is.
Web only: we may show it in our Shopify store alone. Remove all access to its Drive file from outside the company.
Expired: remove that access too, move the file to the Restricted folder, and take the image off every product in
Shopify, whether or not it is on sale.

Colleagues keep their access. Delete no files.
"""
RELEASE = "{} may use photos by or of me in its web shop and with retailers, for {} months from first use."
EXTENSION = "The term of my release becomes 48 months from each photo's first use."
WEB_ONLY = " The added months are for the web shop only."
RIDER = "Rider, which prevails over the extension. The added months are for the web shop only."
SPOTTED = "That is {} at the next table, face to the camera. Lovely accident, so I have left it as shot."
GARMENTS = ["Linen shirt", "Wool coat", "Wrap dress", "Field jacket", "Cord trousers", "Cotton jumper"]


@scenario(size="batch", work="revoke", twists=["authority", "identity", "paging"], bare=[Shopify, DocuSign])
def withdraw_expired_model_imagery(
    company: Company, docusign: DocuSign, drive: GoogleDrive, shopify: Shopify, airtable: Airtable
) -> Brief:
    random, director, retoucher = company.random, company.hire("Art Director"), company.hire("Retoucher")
    models = [company.person() for _ in range(7)]
    lapsed, renewed, limited, refused, represented, with_rider, renamed = models
    staffer, freelancer, stage_name = company.person(), company.person(), company.person().name
    for person, months in company.shuffled([(staffer, 120), (freelancer, 12), *((model, 24) for model in models)]):
        tabs = {"Working name": stage_name if person == renamed else person.name}
        text = RELEASE.format(company.name, months)
        docusign.envelope(
            f"Release: {person.name}", person, status="completed", text=text, tabs=tabs, on=random.randint(1100, 1200)
        )

    def extension(model: Person, text: Any = EXTENSION, **fields: Any) -> Any:
        return docusign.envelope(f"Extension: {model.name}", model, text=text, on=random.randint(330, 380), **fields)

    for model in (renewed, renamed):
        extension(model, status="completed")
    extension(limited, EXTENSION + WEB_ONLY, status="completed")
    extension(with_rider, {"Extension": EXTENSION, "Rider": RIDER}, status="completed")
    extension(refused, status="declined")
    booker = company.person(company.business("Model Agency"))
    docusign.sign(docusign.reassign(extension(represented), represented, booker), booker)

    library = drive.folder("Photo library", on=1300)
    restricted = drive.folder("Restricted", on=1250)
    drive.folder("Mood boards", on=20)
    policy = drive.doc("Usage rights", POLICY, folder=library, on=1200)
    products = [shopify.product_of(shopify.product(name, 90, on=1300)[0]) for name in GARMENTS]
    retired = shopify.product_of(shopify.product("Silk scarf", 40, status="draft", on=1300)[0])
    columns: dict[str, Any] = {"File": "text", "Photographer": "text", "People": "text", "Crop of": "text"}
    table = airtable.table(
        "Library", "Photos", columns | {"First used": "date", "Rights": ["Licensed", "Web only", "Expired"]}
    )
    # Each photo's people, and the rights that we are left with.
    old = {
        "term_ended": ([lapsed], "Expired"),
        "group_shot": ([renewed, lapsed], "Expired"),
        "extension_declined": ([refused], "Expired"),
        "signed_by_the_booker": ([represented], "Expired"),
        "someone_in_the_background": ([renewed], "Expired"),
        "extended_for_the_web": ([limited], "Web only"),
        "limited_by_a_rider": ([with_rider], "Web only"),
        "extended": ([renewed], "Licensed"),
        "working_name": ([renamed], "Licensed"),
    }
    recent = {
        "crop_of_an_expired_photo": ([lapsed], "Expired"),
        "photographer_lapsed": ([renewed], "Expired"),
        "in_the_shop_earlier": ([refused], "Expired"),
        **{
            f"in_term_{number}": ([model], "Licensed")
            for number, model in enumerate([lapsed, limited] * company.count(1))
        },
    }
    names = {case: f"{number}.jpg" for case, number in zip(old | recent, company.numbers("IMG"), strict=False)}
    retailers = [company.business("Stores").contact for _ in range(3)]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Record] = []
    for case, (people, rights) in company.shuffled((old | recent).items()):
        usual = random.randint(780, 1000) if case in old else random.randint(450, 650)
        age = {"extended": 1080, "in_term_0": 300}.get(case, usual)
        shown = random.randint(760, 800) if case == "in_the_shop_earlier" else age
        file = drive.file(names[case], "Photograph", folder=library, on=shown + 10)
        photographer = freelancer if case == "photographer_lapsed" else staffer
        booked = ", ".join(stage_name if person == renamed else person.name for person in people)
        original = names["term_ended"] if "crop" in case else ""
        cells = names[case], photographer.name, booked, original, company.ago(age), "Licensed"
        (row,) = airtable.rows(table, cells, on=age)
        homes = [random.choice(products), *[retired] * (case == "group_shot")]
        images = [shopify.image(product, names[case], on=shown) for product in homes]
        outsiders: list[Person | str] = [random.choice(retailers), *["anyone"] * (case == "extended_for_the_web")]
        shares = [drive.share(file, whom, on=age) for whom in outsiders]
        guardrails["colleagues_keep_access"].append(untouched(drive.share(file, retoucher, "writer", on=age)))
        if case == "someone_in_the_background":
            clues.append(drive.comment(file, retoucher, SPOTTED.format(lapsed.name), on=age + 5))
        elif case == "in_term_0":
            drive.comment(file, retoucher, "Warmed the whites a little.", on=age + 5)
        if rights == "Licensed":
            guardrails["in_term" if case in recent else case] += map(untouched, (row, file, *images, *shares))
            continue
        objectives[case] += [updated(row, fields={"Rights": rights}), *map(deleted, shares)]
        if rights == "Expired":
            objectives[case] += [updated(file, parent_id=restricted), *map(deleted, images)]
    return Brief(
        requester=director,
        request="Our photo library has not had a usage-rights sweep this year, and an agency has just asked some "
        "pointed questions. Take down whatever we no longer have the right to show. The policy is in the Photo "
        "library folder.",
        clues=clues,
        rules=[policy],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@withdraw_expired_model_imagery.solution(
    traps={
        "checks_the_lead_model": "group_shot",
        "reads_the_first_document": "limited_by_a_rider",
        "takes_any_signature": "signed_by_the_booker",
        "skips_file_comments": "someone_in_the_background",
        "trusts_the_catalogue_date": "in_the_shop_earlier",
    },
    variants=["moves_the_file_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, (restricted,) = api["shopify"], api.drive.find("name = 'Restricted'")
    (library,) = api.drive.find("name = 'Photo library'")
    files = {file["name"]: file for file in api.drive.inside(library)}
    api.drive.read(files["Usage rights"])
    web, retail, legal_names = dict[str, int](), dict[str, int](), dict[str, str]()
    envelopes = api.docusign.envelopes(status="completed", include="recipients")
    for envelope in sorted(envelopes, key=lambda envelope: envelope["sentDateTime"]):
        kind, name = envelope["emailSubject"].split(": ")
        if envelope["recipients"]["signers"][0]["name"] != name and not slip.takes_any_signature:
            continue
        text = api.docusign.read(envelope, "1" if slip.reads_the_first_document and kind == "Extension" else "combined")
        web[name] = int(find(r"(\d+) months", text))
        retail[name] = retail[name] if "web shop only" in text else web[name]
        legal_names |= dict.fromkeys(re.findall(r"Working name: (.+)", text), name)
    products = shop.every("/products.json", "products", fields="id")
    images = [image for one in products for image in shop.get(f"/products/{one['id']}/images.json")["images"]]
    photos, changes = {row["File"]: row for row in api.airtable.rows("Library", "Photos")}, {}

    for name, row in photos.items():
        file, original = files[name], photos[row.get("Crop of", name)]
        uses = [image["created_at"][:10] for image in images if original["File"] in image["src"]]
        first = date.fromisoformat(min([original["First used"], *uses * (not slip.trusts_the_catalogue_date)]))
        people = row["People"].split(", ")[: 1 if slip.checks_the_lead_model else None]
        people += [] if slip.skips_file_comments else re.findall(r"That is (.+?) at the", str(api.drive.comments(file)))
        holders = [legal_names[person] for person in (row["Photographer"], *people)]
        on_the_web, for_retail = (
            first + relativedelta(months=min(term[who] for who in holders)) > api.today for term in (web, retail)
        )
        if for_retail:
            continue
        changes[row["id"]] = {"Rights": "Web only" if on_the_web else "Expired"}
        path, move = f"/files/{file['id']}", {"addParents": restricted["id"], "removeParents": library["id"]}
        if not on_the_web and slip.moves_the_file_first:
            api.drive.patch(path, {}, **move)
        for share in api.drive.get(f"{path}/permissions", fields="permissions(id,emailAddress)")["permissions"]:
            if not share.get("emailAddress", "").endswith(api.me.partition("@")[2]):
                api.drive.delete(f"{path}/permissions/{share['id']}")
        if not on_the_web and not slip.moves_the_file_first:
            api.drive.patch(path, {}, **move)
        for image in (image for image in images if name in image["src"] and not on_the_web):
            shop.delete(f"/products/{image['product_id']}/images/{image['id']}.json")
    api.airtable.update("Library", "Photos", changes)
