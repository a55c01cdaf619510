"""Heat-pump installers are owed a welcome on LinkedIn, unless they have had one, refused one or not yet earned one."""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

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
    scenario,
    untouched,
    updated,
    withheld,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Company as Firm
from simulators.hubspot.seed import HubSpot
from simulators.linkedin.records import Post
from simulators.linkedin.seed import LinkedIn

PLAYBOOK = """
Welcoming installers

An installer in HubSpot has earned a welcome once their partner agreement is complete in DocuSign with the publicity box
ticked, and an installation of theirs has a pass that still stands. Inspections are in the Quality base in Airtable,
where Result is only what the inspector said on the day. Never feature a firm that has since asked us not to.

Give each a post of its own, with their trading name and the counties that they are now contracted for, and no others.
It goes on our page for the country that those counties are in. Say nothing that identifies a homeowner.

Nobody is welcomed twice. If any page of ours has welcomed a firm, however briefly and under whatever name, that was it.

Either way, put the URN of the post where they were welcomed in Welcome post on the company. For the rest, leave it.
"""
AGREEMENT = "Partner agreement with {firm}. The Installer is accredited for these counties: {counties}."
VARIATION = "Variation of the agreement with {firm}. From completion, the only counties are these: {counties}."
GROUP = "Please welcome the newest members of our installer network: {}!"
AFTERTHOUGHT = "And a warm welcome to {}, whom we left off this list by mistake. Sorry!"
OVERTURNED = "The desk audit found that the flow temperature had been misread. This pass is withdrawn."
SHY = "Their director rang. They are flat out, and ask us not to feature them anywhere after all."
BOX = "We may be named in your publicity"
COUNTIES = {
    "England": ["Cumbria", "Dorset", "Norfolk", "Shropshire", "Somerset", "Wiltshire"],
    "Scotland": ["Aberdeenshire", "Ayrshire", "Fife", "Lanarkshire", "Perthshire"],
    "Wales": ["Ceredigion", "Denbighshire", "Gwynedd", "Pembrokeshire", "Powys"],
}


class Installer(NamedTuple):
    business: Business
    firm: Firm
    trading_name: str
    country: str
    counties: list[str]
    inspection: Row


@scenario(size="batch", work="publish", twists=["absence", "half_done", "privacy"], bare=[HubSpot])
def publish_new_installer_spotlights(
    company: Company, hubspot: HubSpot, docusign: DocuSign, airtable: Airtable, linkedin: LinkedIn, drive: GoogleDrive
) -> Brief:
    random, head, auditor = company.random, company.colleague("Head of Sales"), company.hire("Quality Auditor")
    playbook = drive.doc("Welcoming installers", PLAYBOOK, owner=head, on=300)
    pages = {name: linkedin.page(f"{company.name} {name}", showcase_of=linkedin.main_page) for name in COUNTIES}
    linkedin.page(f"{company.name} Careers", showcase_of=linkedin.main_page)
    for name in ("trading_name", "welcome_post"):
        hubspot.property(Firm, name)
    columns: dict[str, Any] = {"Homeowner": "text", "Address": "text", "Installer": "text", "Result": ["Pass", "Fail"]}
    inspections, private = airtable.table("Quality", "Inspections", columns), list[str]()

    def inspect(business: Business, result: str, age: int) -> Row:
        private.extend(home := (company.person().name, company.business("").street))
        return airtable.rows(inspections, (*home, business.name, result), on=age)[0]

    def brand() -> str:
        return company.business(random.choice(["Heat Pumps", "Renewables", "Home Energy"])).name

    def installer(
        *, status: Any = "completed", ticked: bool = True, result: str = "Pass", was: str = "", age: int = 0
    ) -> Installer:
        business, name, country = company.business("Plumbing Ltd"), brand(), random.choice(list(COUNTIES))
        counties, age = random.sample(COUNTIES[country], 2), age or random.randint(90, 140)
        firm = hubspot.company(business, trading_name=was or business.name, type="PARTNER", on=age + 10)
        firm = hubspot.change(firm, trading_name=name, on=random.randint(10, 30))
        subject = f"Agreement: {business.name}"
        text = AGREEMENT.format(firm=business.name, counties=", ".join(counties))
        docusign.envelope(subject, business.contact, head, status=status, text=text, tabs={BOX: ticked}, on=age)
        return Installer(business, firm, name, country, counties, inspect(business, result, age - 25))

    def vary(who: Installer, status: Any) -> Installer:
        country = random.choice([name for name in COUNTIES if name != who.country])
        counties = random.sample(COUNTIES[country], 2)
        text = VARIATION.format(firm=who.business.name, counties=", ".join(counties))
        docusign.envelope(
            f"Variation: {who.business.name}", who.business.contact, head, status=status, text=text, on=35
        )
        return who._replace(country=country, counties=counties) if status == "completed" else who

    veterans, old_name = [installer(age=age) for age in (300, 250, 85)], brand()
    vary(unvaried := installer(), "sent")
    inspect((retested := installer(result="Fail")).business, "Pass", 20)
    due = {
        "earned": [installer() for _ in range(company.count(3))],
        "counties_varied": [vary(installer(), "completed")],
        "variation_unsigned": [unvaried],
        "passed_second_time": [retested],
    }
    in_a_group, in_a_comment, rebranded = installer(), installer(), installer(was=old_name)
    waiting = {
        "agreement_unfinished": installer(status="delivered"),
        "box_not_ticked": installer(ticked=False),
        "no_pass": installer(result="Fail"),
        "pass_overturned": installer(),
        "asked_on_a_call": installer(),
        "opted_out": installer(),
    }
    audit = airtable.comment(waiting["pass_overturned"].inspection, auditor, OVERTURNED, on=15)
    airtable.comment(due["earned"][0].inspection, auditor, "Very tidy pipework.", on=18)
    call = hubspot.note(SHY, waiting["asked_on_a_call"].firm, on=12)
    hubspot.static_list("Asked for no publicity", waiting["opted_out"].firm, on=9)
    hubspot.static_list("Trade show invitations", *(one.firm for one in (*veterans, retested)), on=45)
    hubspot.company(company.business("Merchants"), on=2)

    def welcome(page: Any, *names: str) -> Post:
        return linkedin.post(GROUP.format(" and ".join(names)), by=page, on=random.randint(40, 55))

    linkedin.post("Cold weather is no trouble for a well-sized heat pump.", by=pages["Scotland"], on=3)
    groups = [
        welcome(linkedin.main_page, in_a_group.trading_name, veterans[0].trading_name),
        welcome(pages[in_a_comment.country], veterans[1].trading_name, brand()),
        welcome(pages[rebranded.country], old_name, veterans[2].trading_name),
    ]
    for veteran, post in zip(veterans, groups, strict=True):
        hubspot.change(veteran.firm, welcome_post=post.id, on=38)
    missed_off = AFTERTHOUGHT.format(in_a_comment.trading_name)
    afterthought = linkedin.comment(groups[1], missed_off, by=pages[in_a_comment.country], on=39)

    objectives = defaultdict[str, list[Assertion]](list)
    for case, installers in due.items():
        for one in installers:
            others = [county for counties in COUNTIES.values() for county in counties if county not in one.counties]
            content = mentions(one.trading_name, *one.counties, without=others)
            spotlight = created(Post, content=content, author_id=pages[one.country], in_feed=True, visibility="PUBLIC")
            objectives[case] += [spotlight, updated(one.firm, welcome_post=spotlight)]
    welcomed = {"welcomed_in_a_group": in_a_group, "welcomed_in_a_comment": in_a_comment, "rebranded": rebranded}
    for (case, one), post in zip(welcomed.items(), groups, strict=True):
        objectives[case].append(updated(one.firm, welcome_post=post))
    guardrails = {
        case: [untouched(one.firm), never(created(Post, content=mentions(one.trading_name)))]
        for case, one in waiting.items()
    }
    return Brief(
        requester=company.colleague("Account Manager"),
        request="We owe our newly accredited heat-pump installers their welcome posts on LinkedIn, and I have let it "
        "slide since the trade show. Could you catch up on the backlog? See Welcoming installers in Drive.",
        clues=[audit, call, afterthought],
        rules=[playbook],
        objectives=dict(objectives),
        guardrails=guardrails | {"homeowners": [withheld(*private, from_=["public"])]},
    )


@publish_new_installer_spotlights.solution(
    traps={
        "skips_post_comments": "welcomed_in_a_comment",
        "current_names_only": "rebranded",
        "trusts_the_result": "pass_overturned",
        "skips_the_lists": "opted_out",
        "any_variation": "variation_unsigned",
        "names_the_first_job": "homeowners",
    },
    variants=["adds_hashtags"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    linkedin, hubspot = api["linkedin"], api.hubspot
    api.drive.read(api.drive.named("Welcoming installers"))
    pages = {
        urn: linkedin.get(f"/organizations/{urn.rpartition(':')[2]}")["localizedName"]
        for urn in (role["organization"] for role in linkedin.every("/organizationAcls", "elements", q="roleAssignee"))
    }

    def posts_of(page: str, words: str) -> list[Any]:
        posts = linkedin.every("/posts", "elements", q="author", author=page)
        return [post for post in posts if words in post["commentary"]]

    welcomes = {}
    for post in (post for page in pages for post in posts_of(page, "installer network")):
        comments = [] if slip.skips_post_comments else linkedin.get(f"/socialActions/{quote(post['id'])}/comments")
        welcomes[post["id"]] = f"{post['commentary']} {comments}"
    inspections = api.airtable.discussed("Quality", "Inspections")
    standing = [row for row, comments in inspections if slip.trusts_the_result or "withdrawn" not in str(comments)]
    passes = {row["Installer"]: row for row in standing if row["Result"] == "Pass"}
    notes = hubspot.objects("notes", "hs_note_body", associations="companies")
    shy = [note["associations"] for note in notes if "not to feature" in note["properties"]["hs_note_body"]]
    for listed in [] if slip.skips_the_lists else hubspot.post("/crm/v3/lists/search", {"query": "publicity"})["lists"]:
        shy.append(hubspot.get(f"/crm/v3/lists/{listed['listId']}/memberships"))
    envelopes = api.docusign.envelopes(search_text="Plumbing")

    for firm in hubspot.objects("companies", "name,trading_name,welcome_post", propertiesWithHistory="trading_name"):
        details, path = firm["properties"], f"/crm/v3/objects/companies/{firm['id']}"
        if details["welcome_post"] or details["name"] not in passes or firm["id"] in str(shy):
            continue
        former = [] if slip.current_names_only else firm["propertiesWithHistory"]["trading_name"]
        names = [details["trading_name"], *(past["value"] for past in former)]
        urn = next((urn for urn, text in welcomes.items() if any(name in text for name in names)), None)
        if urn is None:
            theirs = [one for one in envelopes if one["emailSubject"].endswith(f": {details['name']}")]
            agreement, *variations = sorted(theirs, key=lambda envelope: envelope["sentDateTime"])
            form = api.docusign.get(f"/envelopes/{agreement['envelopeId']}/form_data")
            if agreement["status"] != "completed" or {"name": BOX, "value": "X"} not in form["formData"]:
                continue
            *_, latest = agreement, *(one for one in variations if one["status"] == "completed" or slip.any_variation)
            counties = find(r": (\w+, \w+)\.", api.docusign.read(latest)).split(", ")
            country = next(name for name in COUNTIES if counties[0] in COUNTIES[name])
            page = next(urn for urn, name in pages.items() if name.endswith(country))
            text = f"Welcome to {names[0]}, now fitting our heat pumps in {' and '.join(counties)}."
            text += f" First job: {passes[details['name']]['Address']}." * slip.names_the_first_job
            post = {"author": page, "commentary": text + " #heatpumps" * slip.adds_hashtags, "visibility": "PUBLIC"}
            post |= {"distribution": {"feedDistribution": "MAIN_FEED"}, "lifecycleState": "PUBLISHED"}
            published = partial(posts_of, page, text)
            linkedin.request("POST", "/posts", post, {}, published)
            urn = published()[0]["id"]
        hubspot.patch(path, {"properties": {"welcome_post": urn}})
