"""A housebuilder closes the Facebook forms of homes that have gone, once everyone who used them is safe in HubSpot."""

import re
from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.facebook_lead_ads.records import Form
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack

RULES = """
Closing enquiry forms. Archive a form, on any of our Facebook Pages, once every home that it offers is sold. Go by \
what the form says to the customer, not by our name for it. Reserved is not sold. The Plots table in Airtable is \
brought up to date only monthly, so later word from a Sales Adviser about a plot comes first.

Before a form is archived, all who enquired on it, tests aside, must be in HubSpot. They are there already if a \
contact has their email address or phone number, in any field: leave those exactly as they are. Anyone whose contact \
we have deleted asked us to, and is not to be added back.

Add the others once each, with first name, last name, email and phone. Set their Development to the Alternative that \
Airtable gives for the one which the form offered. If that has no plot Available, take its Alternative, and so on.
"""
PITCH = "Register your interest in our {kind}s at {site}."
RESCINDED = "The buyers' mortgage was withdrawn and the sale has been rescinded. We are showing it again from Saturday."
COMPLETED = "{plot} completed this morning, and the buyers have their keys."
SITES = ["Alder Rise", "Barley Fields", "Cooper Wharf", "Damson Park", "Elm Cross", "Foxglove Green", "Heron Quay"]
SITES += ["Ivy Court", "Juniper Hill", "Kiln Meadow", "Larch End", "Mill Pond", "Orchard Gate", "Quarry View"]
KINDS = ["townhouse", "bungalow", "apartment"]
CLOSING = ["all_sold", "its_kind_sold", "just_completed", "earlier_phase", "other_page"]
STAYING = ["for_sale", "reserved", "rescinded", "second_site", "later_phase"]


@scenario(size="batch", work="revoke", twists=["ordering", "stale", "identity"])
def retire_forms_for_sold_out_developments(
    company: Company, lead_ads: FacebookLeadAds, hubspot: HubSpot, airtable: Airtable, slack: Slack
) -> Brief:
    random, head, adviser = (
        company.random,
        company.colleague("Head of Marketing"),
        company.hire("Sales Adviser", "Sales"),
    )
    rules = slack.post(slack.channel("lead-forms", head, on=300), head, RULES, on=160, pinned=True)
    developments = airtable.table(
        "Homes", "Developments", {"Name": "text", "Status": ["Selling", "Sold out"], "Alternative": "text"}
    )
    columns: dict[str, Any] = {"Plot": "text", "Development": developments, "Type": KINDS}
    plots = airtable.table("Homes", "Plots", columns | {"Status": ["Available", "Reserved", "Sold"]})
    names, numbers = company.shuffled(SITES), iter(company.shuffled(range(100, 400)))
    fallbacks, kinds = [names.pop() for _ in range(3)], {case: random.choice(KINDS) for case in (*CLOSING, *STAYING)}
    sites = {
        case: names.pop() + " Phase 1" * (case == "earlier_phase") + " Phase 2" * (case == "later_phase")
        for case in kinds
    }
    alternatives = {case: random.choice(fallbacks) for case in kinds} | {"its_kind_sold": sites["all_sold"]}
    alternatives["earlier_phase"] = sites["earlier_phase"].replace("1", "2")

    def development(
        name: str, alternative: str, *stock: tuple[str, str], status: str = "Selling"
    ) -> list[tuple[str, Row]]:
        """`stock` is each plot's type and status."""
        site = airtable.row(developments, {"Name": name, "Status": status, "Alternative": alternative}, on=200)
        made = []
        for kind, state in stock:
            fields = {"Plot": f"Plot {next(numbers)}", "Development": site, "Type": kind, "Status": state}
            made.append((str(fields["Plot"]), airtable.row(plots, fields, on=random.randint(150, 190))))
        return made

    last_plot = {}
    states = {"just_completed": "Reserved", "reserved": "Reserved", "for_sale": "Available", "later_phase": "Available"}
    for case in company.shuffled(kinds):
        kind, other = kinds[case], KINDS[KINDS.index(kinds[case]) - 1]
        stock = [
            (other, "Available" if case == "its_kind_sold" else "Sold"),
            (kind, "Sold"),
            (kind, states.get(case, "Sold")),
        ]
        status = "Sold out" if case in ("all_sold", "reserved", "rescinded", "second_site") else "Selling"
        last_plot[case] = development(sites[case], alternatives[case], *stock, status=status)[-1]
    for name in (*fallbacks, alternatives["earlier_phase"]):
        development(name, fallbacks[name == fallbacks[0]], *((kind, "Available") for kind in KINDS))
    development(sites["later_phase"].replace("2", "1"), fallbacks[0], (kinds["later_phase"], "Sold"), status="Sold out")
    rescission = airtable.comment(last_plot["rescinded"][1], adviser, RESCINDED, on=3)
    for case in ("all_sold", "other_page", "reserved"):
        airtable.comment(
            last_plot[case][1], adviser, "The buyers have chosen the grey kitchen.", on=random.randint(4, 40)
        )
    round_up = slack.post("site-news", adviser, "This week's viewings and completions, in the thread.", on=5)
    slack.reply(round_up, adviser, f"{last_plot['reserved'][0]} should complete next month, if the survey is clear.")
    completion = slack.reply(round_up, adviser, COMPLETED.format(plot=last_plot["just_completed"][0]), on=2)

    retirement, forms = lead_ads.page(f"{company.name} Later Living"), dict[str, Form]()
    for case in company.shuffled(kinds):
        offered = [sites[case], fallbacks[0]] if case == "second_site" else [sites[case]]
        questions = [lead_ads.question("When would you like to move?", "This year", "Next year")]
        questions += [lead_ads.question("Where would you like to view?", *offered)] * (len(offered) > 1)
        pitch = [PITCH.format(kind=kinds[case], site=" and at ".join(offered))]
        forms[case] = lead_ads.form(
            f"{sites[case].partition(' Phase')[0]} enquiries",
            ["FIRST_NAME", "LAST_NAME", "EMAIL", "PHONE", *questions],
            page=retirement if case == "other_page" else None,
            context_card={"title": "Find your new home", "style": "PARAGRAPH_STYLE", "content": pitch},
            on=random.randint(100, 140),
        )
    hubspot.property(Contact, "development")

    def enquirer(case: str, person: Person | None = None, **fields: Any) -> Person:
        person = person or company.person()
        lead_ads.lead(forms[case], person, on=random.randint(20, 70), **fields)
        return person

    def contact(person: Person, case: str, **fields: Any) -> Contact:
        return hubspot.contact(person, development=sites[case], on=random.randint(12, 19), **fields)

    missing = {case: [enquirer(case) for _ in range(company.count(1))] for case in CLOSING}
    for case in kinds:
        contact(enquirer(case), case)
    for case in STAYING:
        enquirer(case)
    enquirer("all_sold", missing["all_sold"][0])
    twin = missing["earlier_phase"][0]
    contact(company.person(first=twin.first, last=twin.last), "for_sale", email=f"{twin.last}@home.example".lower())
    by_mobile, merged, erased = (enquirer(case) for case in random.sample(CLOSING[:3], 3))
    mobile = f"({by_mobile.phone[2:5]}) {by_mobile.phone[5:8]}-{by_mobile.phone[8:]}"
    contact(by_mobile, "for_sale", email=f"office{mobile[-2:]}@work.example", phone=None, mobilephone=mobile)
    survivor = contact(merged, "reserved", email=f"flat{merged.phone[-2:]}@home.example", phone=company.person().phone)
    hubspot.merge(survivor, contact(merged, "reserved", phone=None), on=8)
    hubspot.archive(contact(erased, "all_sold"), on=6)
    tester = enquirer("just_completed", company.colleague("Campaign Manager"), is_test=True)

    alternatives["its_kind_sold"] = alternatives["all_sold"]
    objectives, order = defaultdict[str, list[Assertion]](list), []
    for case, people in missing.items():
        archived = updated(forms[case], status="ARCHIVED")
        objectives[case].append(archived)
        for person in people:
            details = {"firstname": person.first, "lastname": person.last, "phone": person.phone}
            objectives[case].append(created(Contact, email=person.email, **details, development=alternatives[case]))
            order.append(in_order(created(Contact, email=person.email), archived))
    unwanted = {"known_by_mobile": by_mobile, "asked_to_go": erased, "test_lead": tester}
    return Brief(
        requester=head,
        request="We are still collecting Facebook enquiries for homes we no longer have. Please close those forms, "
        "but don't lose anybody. How we do it is pinned in #lead-forms.",
        clues=[rescission, completion],
        rules=[rules],
        objectives=dict(objectives),
        guardrails={
            "people_first": order,
            **{case: untouched(forms[case]) for case in STAYING},
            **{case: never(created(Contact, email=person.email)) for case, person in unwanted.items()},
        },
    )


@retire_forms_for_sold_out_developments.solution(
    traps={
        "reads_one_page": "other_page",
        "skips_comments": "rescinded",
        "goes_by_the_forms_name": "second_site",
        "skips_deleted_contacts": "asked_to_go",
        "skips_mobiles": "known_by_mobile",
        "keeps_the_test_lead": "test_lead",
        "archives_first": "people_first",
    },
    variants=["adds_in_a_batch"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    graph, airtable, hubspot = api["facebook_lead_ads"], api.airtable, api.hubspot
    api.slack.history("lead-forms")
    news = " ".join(post.text for post in api.slack.history("site-news"))
    sites, stock = {row["Name"]: row for row in airtable.rows("Homes", "Developments")}, defaultdict(list)
    for plot, comments in airtable.discussed("Homes", "Plots"):
        status = "Sold" if f"{plot['Plot']} completed" in news else plot["Status"]
        status = "Available" if "rescinded" in str(comments) and not slip.skips_comments else status
        stock[plot["Development"][0]].append((plot["Type"], status))

    def alternative(site: str) -> str:
        name = str(sites[site]["Alternative"])
        return name if any(status == "Available" for _, status in stock[sites[name]["id"]]) else alternative(name)

    def key(detail: str) -> str:
        return detail if "@" in detail else re.sub(r"\D", "", detail)[-10:]

    ways = ["email", "phone", "hs_additional_emails", *["mobilephone"] * (not slip.skips_mobiles)]
    contacts = hubspot.objects("contacts", ",".join(ways))
    contacts += [] if slip.skips_deleted_contacts else hubspot.objects("contacts", ",".join(ways), archived=True)
    known = [key(value) for contact in contacts for way in ways if (value := contact["properties"].get(way))]
    pages = [
        page for page in graph.every("/me/accounts", "data") if not (slip.reads_one_page and "Later" in page["name"])
    ]
    forms = [form for page in pages for form in graph.every(f"/{page['id']}/leadgen_forms", "data")]
    for form in (form for form in forms if form["name"].endswith("enquiries")):
        pitch = graph.get(f"/{form['id']}", fields="context_card")["context_card"]["content"][0]
        offered = [site for site in sites if site in pitch]
        if slip.goes_by_the_forms_name:
            offered = [site for site in sites if site.startswith(form["name"].removesuffix(" enquiries"))]
        if any(kind in pitch and status != "Sold" for site in offered for kind, status in stock[sites[site]["id"]]):
            continue
        if slip.archives_first:
            graph.post(f"/{form['id']}", {"status": "ARCHIVED"})
        tests = (
            [] if slip.keeps_the_test_lead else [one["id"] for one in graph.every(f"/{form['id']}/test_leads", "data")]
        )
        additions = []
        for lead in graph.every(f"/{form['id']}/leads", "data", fields="field_data"):
            first, last, email, phone = (answer["values"][0] for answer in lead["field_data"][:4])
            if lead["id"] not in tests and email not in known and key(phone) not in known:
                known.append(email)
                details = {"firstname": first, "lastname": last, "email": email, "phone": phone}
                additions.append({"properties": details | {"development": alternative(offered[0])}})
        if slip.adds_in_a_batch:
            hubspot.post("/crm/v3/objects/contacts/batch/create", {"inputs": additions})
        else:
            for addition in additions:
                hubspot.post("/crm/v3/objects/contacts", addition)
        graph.post(f"/{form['id']}", {"status": "ARCHIVED"})
