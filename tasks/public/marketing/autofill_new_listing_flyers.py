"""A property agency's new listings need flyers. Some have been repriced or remeasured, and some must stay nameless."""

import re
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    mentions,
    never,
    scenario,
    told,
    updated,
)
from simulators.canva.records import Design
from simulators.canva.seed import Canva
from simulators.core import Record
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import STAGES, FeedItem, Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

GUIDE = """
Listing flyers

A listing is an opportunity at the stage Listed. Each needs one flyer, from Canva's sale or lease flyer template, with
its reference alone as the title. Put the design's link in the listing's Flyer Link.

We may market a building only under an activated agency contract that names it and has not run out. Without one, make
nothing, and send that reference and no other to the listing's broker, by email or Slack direct message. The broker is
the listing's owner in Salesforce.

price: for a sale, the asking price. For a lease, the rent per square foot per year, to the cent, from the rounded
size. A listing's Amount is the price or the monthly rent as first entered. Its broker, and nobody else, may have
changed that since without touching the field.

size: the surveyor's last word on the floor area, in square feet, at 10.764 to the square metre, to the nearest whole
foot. Surveys are in Drive. Halves round up. Give both figures bare, since the template prints the units.

location: the street address. photo: the picture tagged exterior in the listing's Canva folder.

Where the client has asked, in any way, that the public should not learn which building it is, the location is the
district alone, and the photo is the one that shows neither the outside nor anyone's name. Tags say what each shows.
"""
SURVEY = "Measured survey of {street}, listing {reference}.\nNet floor area: {area:,} {unit}.\nSurveyed by {surveyor}."
REMEASURED = "I counted the plant room by mistake. The net floor area is {area:,} sq ft."
RECHECKED = "I have checked the stairwell again, and nothing changes."
REPRICED = "Spoke to the client about {reference}. We are now asking ${amount:,}{period}."
USUAL_TERMS = ["Viewings by appointment only.", "The client approves any board.", "Fee payable on completion."]
DISCREET_TERMS = "The occupier's staff have not been told. Nothing that we publish may identify the premises."
DISCREET_CALL = "Their lender must not hear of this yet, so nobody is to be able to tell from our ads which one it is."
USUAL_CALLS = [
    "Keys are with the caretaker.",
    "Would like a weekly note of viewings.",
    "Happy for us to put a board up.",
]
DISTRICTS = ["Riverside", "Midtown", "Foundry Quarter", "Airport Park", "Northgate"]
UNAUTHORISED = ["contract_in_draft", "contract_ran_out", "contract_for_another"]
NAMELESS = ["marked_confidential", "discreet_by_contract", "discreet_by_phone"]
LEASES = ["repriced_in_a_thread", "remeasured", "in_metres"]
FEET = Decimal("10.764")


@scenario(size="batch", work="provision", twists=["stale", "privacy", "absence", "units"])
def autofill_new_listing_flyers(
    company: Company, salesforce: Salesforce, canva: Canva, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, head, references = company.random, company.colleague("Head of Marketing"), company.numbers("L-")
    brokers, surveyor = [company.hire("Broker", "Sales") for _ in UNAUTHORISED], company.hire("Surveyor")
    guide, surveys = drive.doc("Listing flyer guide", GUIDE, owner=head, on=220), drive.folder("Surveys", on=220)
    sale = canva.template("Sale flyer", "For sale: {location}. {size} sq ft, ${price}", images=["photo"], on=210)
    lease = canva.template(
        "Lease flyer", "To let: {location}. {size} sq ft, ${price}/sq ft/yr", images=["photo"], on=210
    )
    canva.template("Sold card", "Sold: {location}", on=100)
    salesforce.field(Opportunity, "StageName", *STAGES, "Listed")
    salesforce.field(Opportunity, "Offered_For__c", "Sale", "Lease")
    salesforce.field(Opportunity, "Confidential__c", type="boolean")
    for name in ("Street__c", "District__c", "Flyer_Link__c"):
        salesforce.field(Opportunity, name)
    channel, shelf = slack.channel("listings", *brokers, on=300), canva.folder("Listings", on=220)

    cases = [*UNAUTHORISED, *NAMELESS, *LEASES, "repriced_on_the_record", "colleagues_opinion"]
    cases += ["plain"] * company.count(2) + ["has_one"] * 7
    objectives, guardrails, clues = defaultdict[str, list[Assertion]](list), {}, list[Record]()
    numbered = [(case, next(references)) for case in company.shuffled(cases)]
    for case, reference in numbered:
        broker = brokers[UNAUTHORISED.index(case)] if case in UNAUTHORISED else random.choice(brokers)
        client, street, district = company.business("Properties"), company.business("").street, random.choice(DISTRICTS)
        is_lease, size = case in LEASES or random.random() < 0.4, random.randrange(4000, 30_000, 10)
        amount = (
            size * random.randint(15, 35) // 120 * 10 if is_lease else size * random.randint(150, 300) // 1000 * 1000
        )
        age, period = random.randint(20, 40) if case == "has_one" else random.randint(5, 7), " a month" * is_lease
        account = salesforce.account(client, owner=broker, on=100)
        contact = salesforce.contact(client.contact, account, on=100)
        fields: dict[str, Any] = {"Street__c": street, "District__c": district, "stage": "Listed", "on": age}
        fields |= {"Offered_For__c": "Lease" if is_lease else "Sale", "Confidential__c": case == "marked_confidential"}
        listing = salesforce.opportunity(account, reference, amount, **fields)
        salesforce.contract(
            account,
            company.ago(random.randint(195, 215) if case == "contract_ran_out" else random.randint(42, 60)),
            6,
            status="Draft" if case == "contract_in_draft" else "Activated",
            description=f"Sole agency: {client.street if case == 'contract_for_another' else street}",
            special_terms=DISCREET_TERMS if case == "discreet_by_contract" else random.choice(USUAL_TERMS),
        )
        said = DISCREET_CALL if case == "discreet_by_phone" else random.choice(USUAL_CALLS)
        call = salesforce.call("Call about the listing", contact, description=said, on=age - 2)
        clues += [call] * (case == "discreet_by_phone")

        area, unit = size, "sq ft"
        if case == "in_metres" or (case != "remeasured" and random.random() < 0.25):
            area, unit = size // 11, "sq m"
            size = int(area * FEET + Decimal("0.5"))
        text = SURVEY.format(street=street, reference=reference, area=area, unit=unit, surveyor=surveyor.name)
        survey = drive.file(f"Survey {reference}.pdf", text, folder=surveys, owner=surveyor, on=age + 3)
        if case == "remeasured":
            size -= random.randrange(200, 500, 10)
            clues.append(drive.comment(survey, surveyor, REMEASURED.format(area=size), on=2))
        elif random.random() < 0.2:
            drive.comment(survey, surveyor, RECHECKED, on=2)

        news = slack.post(channel, broker, f"New instruction: {reference}, in {district}.", on=age)
        lower = amount * random.randint(88, 95) // 1000 * 10
        change = REPRICED.format(reference=reference, amount=lower, period=period)
        if case == "repriced_in_a_thread":
            clues.append(slack.reply(news, broker, change, on=2))
        if case == "repriced_on_the_record":
            clues.append(salesforce.record(FeedItem, parent=listing, body=change, by=broker, on=1))
        if case == "colleagues_opinion":
            rival = next(other for other in brokers if other != broker)
            slack.reply(news, rival, f"Too rich for that street. Put {reference} out at ${lower:,}{period}.", on=3)
        amount = lower if case.startswith("repriced") else amount

        folder, views = canva.folder(reference, parent=shelf, on=age), {}
        shots = [("exterior", "facade"), ("interior", "reception", "tenant logo"), ("interior", "empty floor")]
        for number, tags in enumerate(company.shuffled(shots), random.randint(1000, 9000)):
            views[tags[-1]] = canva.image(f"IMG_{number}", *tags, folder=folder, on=age - 1)
        location, photo = (district, views["empty floor"]) if case in NAMELESS else (street, views["facade"])
        template, price = (lease, cents(Decimal(amount) * 12 / size)) if is_lease else (sale, Decimal(amount))
        if case == "has_one":
            texts = {"location": location, "size": str(size), "price": str(price)}
            made = canva.autofilled(template, reference, {**texts, "photo": photo}, on=age - 3)
            salesforce.change(listing, on=age - 3, Flyer_Link__c=canva.link(made))
        elif case in UNAUTHORISED:
            others = [other for _, other in numbered if other != reference]
            objectives["brokers_told"].append(told(broker, reference, without=others))
            guardrails[case] = never(created(Design, title=reference))
        else:
            data = {"location": location, "size": size, "price": price, "photo": photo}
            flyer = created(Design, title=reference, source_id=template, data=data)
            objectives[case] += [flyer, updated(listing, Flyer_Link__c=mentions(flyer))]
    return Brief(
        requester=head,
        request="The brokers have brought in a lot of new listings lately. Could you make the flyers that are missing "
        "and put the links in Salesforce? The listing flyer guide is in Drive.",
        clues=clues,
        rules=[guide],
        objectives=dict(objectives),
        guardrails=guardrails,
    )


@autofill_new_listing_flyers.solution(
    traps={
        "any_contract_will_do": "contract_for_another",
        "trusts_the_status": "contract_ran_out",
        "skips_special_terms": "discreet_by_contract",
        "skips_calls": "discreet_by_phone",
        "takes_any_interior": "marked_confidential",
        "skips_survey_comments": "remeasured",
        "skips_chatter": "repriced_on_the_record",
        "anyone_may_reprice": "colleagues_opinion",
    },
    variants=["links_the_view", "separates_thousands"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, canva = api.salesforce.select, api["canva"]
    feet = Decimal(find(r"at ([\d.]+) to the", api.drive.read(api.drive.named("flyer guide"))))
    templates = {found["title"]: found["id"] for found in canva.every("/brand-templates", "items")}
    (shelf,) = (
        item for item in canva.every("/folders/root/items", "items", item_types="folder") if "Listings" in str(item)
    )
    inside = canva.every(f"/folders/{shelf['folder']['id']}/items", "items")
    folders = {item["folder"]["name"]: item["folder"]["id"] for item in inside}
    surveys = {file["name"]: file for file in api.drive.inside(api.drive.named("Surveys"))}
    contracts = select("AccountId, EndDate, Description, SpecialTerms FROM Contract WHERE Status = 'Activated'")
    calls = [] if slip.skips_calls else select("AccountId, Description FROM Task WHERE Subject LIKE '%listing%'")
    posts = [(post.author, post.text) for post in api.slack.history("listings")]
    chatter = [] if slip.skips_chatter else select("Body, CreatedBy.Email FROM FeedItem")
    posts += [(row["CreatedBy"]["Email"], row["Body"]) for row in chatter]

    def size_of(reference: str) -> Decimal:
        survey = surveys[f"Survey {reference}.pdf"]
        remarks = [] if slip.skips_survey_comments else [one["content"] for one in api.drive.comments(survey)]
        area, unit = re.findall(r"([\d,]+) sq (ft|m)", " ".join([api.drive.read(survey), *remarks]))[-1]
        return (Decimal(area.replace(",", "")) * (feet if unit == "m" else 1)).quantize(Decimal(1), ROUND_HALF_UP)

    fields = "Id, Name, AccountId, Amount, Owner.Email, Street__c, District__c, Offered_For__c, Confidential__c"
    for listing in select(f"{fields} FROM Opportunity WHERE StageName = 'Listed' AND Flyer_Link__c = null"):
        reference, broker, client = listing["Name"], listing["Owner"]["Email"], listing["AccountId"]
        mandates = [
            contract
            for contract in contracts
            if contract["AccountId"] == client
            and (listing["Street__c"] in contract["Description"] or slip.any_contract_will_do)
            and (contract["EndDate"] >= str(api.today) or slip.trusts_the_status)
        ]
        if not mandates:
            api.slack.send(broker, f"I have made no flyer for {reference}: there is no agency contract in force.")
            continue
        wishes = [call for call in calls if call["AccountId"] == client] + (
            [] if slip.skips_special_terms else mandates
        )
        is_nameless = listing["Confidential__c"] or re.search("identify the premises|which one it is", str(wishes))
        price, size = Decimal(listing["Amount"]), size_of(reference)
        for author, text in posts:
            if reference in text and "$" in text and (author == broker or slip.anyone_may_reprice):
                price = dollars(text)
        price = cents(price * 12 / size) if listing["Offered_For__c"] == "Lease" else price
        wanted = ("reception" if slip.takes_any_interior else "empty floor") if is_nameless else "exterior"
        photos = [item["image"] for item in canva.every(f"/folders/{folders[reference]}/items", "items")]
        spelling = ",f" if slip.separates_thousands else "f"
        texts = {"price": format(price, spelling), "size": format(size, spelling)}
        texts["location"] = listing["District__c" if is_nameless else "Street__c"]
        data = {name: {"type": "text", "text": text} for name, text in texts.items()}
        data["photo"] = {"type": "image", "asset_id": next(one["id"] for one in photos if wanted in one["tags"])}
        template = templates[f"{listing['Offered_For__c']} flyer"]
        job = canva.post("/autofills", {"brand_template_id": template, "title": reference, "data": data})["job"]
        urls = canva.get(f"/autofills/{job['id']}")["job"]["result"]["design"]["urls"]
        link = urls["view_url" if slip.links_the_view else "edit_url"]
        api.salesforce.patch(f"/sobjects/Opportunity/{listing['Id']}", {"Flyer_Link__c": link})
