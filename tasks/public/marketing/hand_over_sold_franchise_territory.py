"""A cleaning franchise is sold to its two neighbours. Who gets each customer also decides who gets the ad fund."""

import re
from collections import Counter, defaultdict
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
    never,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.facebook_lead_ads.records import Form, QuestionType
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.gmail.seed import Gmail
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import MICROS, Keyword
from simulators.google_ads.seed import GoogleAds
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Contact, Deal
from simulators.hubspot.seed import HubSpot
from simulators.mailchimp.seed import Mailchimp

DEED = """
Deed of transfer of the Harbor territory from {seller} (the Seller) to {north} (Northside) and {south} (Southside).
Completion is on {completion}. Only a variation that all three have signed changes this deed.

1. Each of the Seller's customers passes to the buyer of the ZIP code where we clean for them, which is that of the job
they booked last. A customer who has objected to the transfer in any way, and has not taken that back, or to whom the
emailed notice was not delivered, passes instead to head office, in the person of {manager}.

2. The new holder owns the HubSpot contact, and any job whose booking was made after Completion. Jobs booked earlier
stay with the Seller. In Mailchimp the tag Harbor gives way to Northside, Southside or Head office. Each buyer is sent
the names of their new customers, and learns nothing of those who pass to head office.

3. Everyone on the Harbor quote form who is not yet in HubSpot is added, with name and email, for the buyer of their ZIP
code. They are not yet customers. Only then is the form archived. Two forms with the same questions replace it, named
Northside quote and Southside quote.

4. The ad fund is what the Seller paid in, less all that Google Ads has ever spent on Harbor campaigns. The buyers share
it by the number of customers that each receives. A buyer's daily budget rises by a thirtieth of their share, rounded
down to a whole dollar. Each enabled Harbor keyword is copied, with its match type and bid, to the ad group of whoever
buys its district. Then pause the Harbor campaign, leaving its contents as they are.
"""
NOTICE = "Your cleaner's business is changing hands. Read more at {0}/transfer or object at {0}/transfer/object"
CALLS = {
    "objected_by_phone": "Moved Friday's clean to ten. Will not have their details handed to another franchisee.",
    "took_it_back": "Has now met the new owner and is happy to go with them after all, despite clicking the link.",
    "plain_0": "Asked whether the price will change under the new owner. Content with the answer.",
}
DISTRICTS = ["Alder Point", "Bayview", "Cannery", "Dockside", "Eastcliff", "Ferry Hill"]
QUESTIONS: list[QuestionType] = ["FULL_NAME", "EMAIL", "ZIP"]
NORTH, SOUTH, OFFICE = "Northside", "Southside", "Head office"


@scenario(size="long", work="migrate", twists=["ordering", "identity", "privacy"])
def hand_over_sold_franchise_territory(
    company: Company,
    docusign: DocuSign,
    hubspot: HubSpot,
    mailchimp: Mailchimp,
    ads: GoogleAds,
    lead_ads: FacebookLeadAds,
    sheets: GoogleSheets,
    gmail: Gmail,
) -> Brief:
    random, manager = company.random, company.hire("Franchise Director")
    seller, north, south = (company.hire("Franchisee", "Franchise") for _ in range(3))
    holders, parties = {NORTH: north, SOUTH: south, OFFICE: manager}, (seller, north, south)
    codes = [str(code) for code in random.sample(range(98_402, 98_470), len(DISTRICTS))]
    buyer = dict(zip(codes, [NORTH] * 4 + [SOUTH] * 2, strict=True))
    districts = dict(zip(codes, company.shuffled(DISTRICTS), strict=True))
    names = {"seller": seller.name, "north": north.name, "south": south.name, "manager": manager.name}
    schedule = "\n".join(f"{code} ({districts[code]}) goes to {buyer[code]}." for code in sorted(codes))
    papers = {"Deed": DEED.format(completion=company.ago(5), **names), "Schedule": schedule}
    deed = docusign.envelope("Harbor transfer: deed", *parties, status="completed", text=papers, on=30)
    buyer[codes[3]] = SOUTH
    variation = docusign.envelope(
        "Harbor transfer: variation", *parties, status="completed", text=f"{codes[3]} now goes to {SOUTH}.", on=16
    )
    docusign.envelope(
        "Harbor transfer: variation", *parties, status="delivered", text=f"{codes[4]} now goes to {NORTH}.", on=9
    )
    hubspot.property(Deal, "service_zip")
    jobs, audience = hubspot.pipeline("Cleaning jobs", "Booked"), mailchimp.audience("Home cleaning customers")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def job(contact: Contact, code: str, on: int, stage: str = "Closed Won") -> Deal:
        return hubspot.deal(
            None,
            f"Clean for {contact.lastname}",
            140,
            contact,
            pipeline=jobs,
            stage=stage,
            on=on,
            owner=seller,
            service_zip=code,
        )

    stay_behind = ["objected_by_link", "objected_by_phone", "objected_from_work", "notice_bounced"]
    cases = [*stay_behind, "took_it_back", "billed_elsewhere", "moved_house", "booked_before", "booked_after"]
    cases += [f"plain_{n}" for n in range(company.count(24))]
    who, contacts, members, passes_to = dict[str, Person](), dict[str, Contact](), dict[str, Any](), dict[str, str]()
    for number, case in enumerate(company.shuffled(cases)):
        who[case], code = company.person(), codes[number % len(codes)]
        across = codes[0] if buyer[code] == SOUTH else codes[5]
        billing = across if case in ("billed_elsewhere", "moved_house") else code
        details: dict[str, Any] = {"owner": seller, "lifecyclestage": "customer", "zip": billing}
        if case == "objected_from_work":
            details["hs_additional_emails"] = f"frontdesk@{company.business('Dental').domain}"
        contacts[case] = hubspot.contact(who[case], on=random.randint(200, 400), **details)
        members[case] = mailchimp.member(who[case], audience=audience, tags=["Harbor"], on=190)
        passes_to[case] = OFFICE if case in stay_behind else buyer[code]
        if case == "moved_house":
            job(contacts[case], across, 120)
        job(contacts[case], code, random.randint(20, 60))
        if case == "booked_before":
            guardrails[case].append(untouched(job(contacts[case], code, 8, "Booked")))
        if case == "booked_after":
            owner = hubspot.owner(holders[buyer[code]])
            objectives[case].append(updated(job(contacts[case], code, 2, "Booked"), hubspot_owner_id=owner))
    for territory in (NORTH, SOUTH):
        mailchimp.member(neighbour := company.person(), audience=audience, tags=[territory], on=100)
        regular = hubspot.contact(neighbour, owner=holders[territory], lifecyclestage="customer", on=100)
        hubspot.deal(None, f"Clean for {neighbour.last}", 140, regular, pipeline=jobs, on=1, owner=holders[territory])
    site, harbor = f"https://{company.domain}", mailchimp.tag("Harbor", audience=audience)
    notice = mailchimp.send(mailchimp.campaign("Notice of transfer", NOTICE.format(site), to=harbor, on=26), on=25)
    mailchimp.clicked(notice, f"{site}/transfer", members["plain_1"], members["plain_2"])
    mailchimp.clicked(notice, f"{site}/transfer/object", members["objected_by_link"], members["took_it_back"])
    mailchimp.bounced(notice, members["notice_bounced"])
    calls = [hubspot.call("Customer rang", contacts[case], text=text, on=12) for case, text in CALLS.items()]
    at_work = str(contacts["objected_from_work"].hs_additional_emails)
    letter = gmail.mail(at_work, "Re: Notice of transfer", "Writing from work. I object to this transfer.", on=21)
    for case, territory in passes_to.items():
        objectives["customers" if case.startswith("plain") else case] += [
            updated(contacts[case], hubspot_owner_id=hubspot.owner(holders[territory])),
            updated(members[case], tags=[territory]),
        ]

    form = lead_ads.form("Harbor quote", QUESTIONS, on=random.randint(130, 280))
    lead_ads.form("Work with us", on=45)
    archiving, key = updated(form, status="ARCHIVED"), form.questions[-1].key
    lead_ads.lead(form, who["plain_3"], {key: codes[0]}, on=70)
    for code in codes[1:5]:
        lead_ads.lead(form, person := company.person(), {key: code}, on=random.randint(2, 14))
        named = {"firstname": person.first, "lastname": person.last}
        added = created(Contact, email=person.email, hubspot_owner_id=hubspot.owner(holders[buyer[code]]), **named)
        objectives["waiting_leads"].append(added)
        guardrails["leads_first"].append(in_order(added, archiving))
    objectives["forms"] += [
        archiving,
        *(created(Form, name=f"{one} quote", question_types=QUESTIONS) for one in (NORTH, SOUTH)),
    ]

    paid = [(company.ago(days), one, random.randrange(3000, 4500, 50)) for days in (170, 110, 50) for one in parties]
    sheets.tab(sheets.spreadsheet("Local ad fund", 200), "Paid in", ["Date", "Franchisee", "Amount"], paid)
    budgets = {one: random.randrange(40, 90, 5) for one in (NORTH, SOUTH)}
    campaigns = {
        one: ads.campaign(f"{one} | Search", budgets.get(one, 35)) for one in company.shuffled([NORTH, SOUTH, "Harbor"])
    }
    groups = {one: ads.ad_group(campaign, "House cleaning", on=180) for one, campaign in campaigns.items()}
    spent, offer = [random.randint(1500, 2000), random.randint(700, 1100)], ads.campaign("Harbor | Oven offer", 20)
    ads.traffic(campaigns["Harbor"], range(6, 60), clicks=700, cost=spent[0])
    ads.traffic(offer, range(100, 130), clicks=300, cost=spent[1])
    ads.remove(offer)
    ads.keyword(groups["Harbor"], f"cheap maids {districts[codes[0]].lower()}", status="PAUSED", on=150)
    for code in codes:
        text, bid = f"house cleaning {districts[code].lower()}", company.amount(2, 4)
        keyword = ads.keyword(groups["Harbor"], text, random.choice(["EXACT", "PHRASE"]), bid=bid, on=170)
        same = {"match_type": keyword.match_type, "cpc_bid_micros": keyword.cpc_bid_micros, "status": "ENABLED"}
        objectives["keywords"].append(
            created(Keyword, text=text, ad_group_id=groups[buyer[code]], negative=False, **same)
        )
    objectives["keywords"].append(updated(campaigns["Harbor"], status="PAUSED"))
    fund, counts = sum(amount for _, one, amount in paid if one is seller) - sum(spent), Counter(passes_to.values())
    for territory in (NORTH, SOUTH):
        rise = fund * counts[territory] // (30 * (counts[NORTH] + counts[SOUTH]))
        objectives["budgets"].append(
            updated(ads.budget_of(campaigns[territory]), amount_micros=(budgets[territory] + rise) * MICROS)
        )
        theirs = [who[case] for case in cases if passes_to[case] == territory]
        objectives["lists"].append(
            told(holders[territory], *theirs, without=[one for one in who.values() if one not in theirs])
        )
    return Brief(
        requester=manager,
        request=f"{seller.name} has sold the Harbor territory to the two neighbours, and it has now completed. Please "
        "split the local marketing between them as the transfer deed in DocuSign says. What each franchisee has paid "
        "in is in the Local ad fund sheet.",
        clues=[deed, variation, calls[0], letter],
        objectives=dict(objectives),
        guardrails={
            **guardrails,
            "not_yet_customers": never(created(Contact, lifecyclestage="customer")),
            "kept_from_buyers": withheld(*(who[case] for case in stay_behind), from_=[north, south]),
        },
    )


@hand_over_sold_franchise_territory.solution(
    traps={
        "goes_by_billing_zip": "billed_elsewhere",
        "skips_the_calls": "objected_by_phone",
        "overlooks_bounces": "notice_bounced",
        "knows_one_address": "objected_from_work",
        "skips_removed_campaigns": "budgets",
        "archives_first": "leads_first",
        "explains_the_gaps": "kept_from_buyers",
    },
    variants=["tells_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, mailchimp, graph, account = (
        api.hubspot,
        api["mailchimp"],
        api["facebook_lead_ads"],
        f"/customers/{CUSTOMER_ID}",
    )
    signed = sorted(
        api.docusign.envelopes(search_text="Harbor transfer", status="completed"), key=lambda one: one["sentDateTime"]
    )
    deed = " ".join(api.docusign.read(one, "combined") for one in signed)
    buyer = dict(re.findall(r"(\d{5}) (?:\(.+?\)|now) goes to (\w+)", deed))
    seller, completion = find(r"from (\w+ \S+) \(the Seller", deed), find(r"Completion is on ([\d-]+)", deed)
    owners = {f"{one['firstName']} {one['lastName']}": one for one in hubspot.every("/crm/v3/owners", "results")}
    holders = {one: owners[find(rf"(\w+ \S+) \({one}\)", deed)] for one in ("Northside", "Southside")}
    holders["Head office"] = owners[find(r"person of (.+?)\.", deed)]

    def contact_of(record: Any) -> str:
        return str(record["associations"]["contacts"]["results"][0]["id"])

    notice = next(one for one in mailchimp.every("/reports", "reports") if "transfer" in one["campaign_title"])
    report = f"/reports/{notice['id']}"
    readers = mailchimp.every(f"/lists/{notice['list_id']}/members", "members")
    hashes = {one["email_address"]: one["id"] for one in readers}
    link = next(
        one["id"] for one in mailchimp.every(f"{report}/click-details", "urls_clicked") if "object" in one["url"]
    )
    held_back = [one["email_address"] for one in mailchimp.every(f"{report}/click-details/{link}/members", "members")]
    held_back += [mail.sender for mail in api.gmail.search('"I object"')]
    if not slip.overlooks_bounces:
        held_back += [
            one["email_address"] for one in mailchimp.every(f"{report}/sent-to", "sent_to") if one["status"] == "hard"
        ]
    calls = [] if slip.skips_the_calls else hubspot.objects("calls", "hs_call_body", associations="contacts")
    said = {contact_of(call): call["properties"]["hs_call_body"] for call in calls}
    deals = hubspot.objects("deals", "service_zip", associations="contacts")
    jobs = sorted((one for one in deals if one["properties"]["service_zip"]), key=lambda one: one["createdAt"])
    contacts = hubspot.objects("contacts", "email,hs_additional_emails,firstname,lastname,zip,hubspot_owner_id")
    received: dict[str, list[str]] = defaultdict(list)
    for contact in (one for one in contacts if one["properties"]["hubspot_owner_id"] == owners[seller]["id"]):
        facts, words = contact["properties"], said.get(contact["id"], "")
        own = [one for one in jobs if contact_of(one) == contact["id"]]
        addresses = [facts["email"]] if slip.knows_one_address else [facts["email"], facts["hs_additional_emails"]]
        has_objected = any(one in held_back for one in addresses) or "Will not have" in words
        code = facts["zip"] if slip.goes_by_billing_zip else own[-1]["properties"]["service_zip"]
        territory = "Head office" if has_objected and "after all" not in words else buyer[code]
        received[territory].append(f"{facts['firstname']} {facts['lastname']}")
        change = {"properties": {"hubspot_owner_id": holders[territory]["id"]}}
        hubspot.patch(f"/crm/v3/objects/contacts/{contact['id']}", change)
        for job in (one for one in own if one["createdAt"][:10] > completion):
            hubspot.patch(f"/crm/v3/objects/deals/{job['id']}", change)
        tags = [{"name": "Harbor", "status": "inactive"}, {"name": territory, "status": "active"}]
        mailchimp.post(f"/lists/{notice['list_id']}/members/{hashes[facts['email']]}/tags", {"tags": tags})

    page = graph.get("/me/accounts")["data"][0]["id"]
    forms = graph.every(f"/{page}/leadgen_forms", "data", fields="name,questions,privacy_policy_url")
    form = next(one for one in forms if one["name"] == "Harbor quote")
    leads = graph.every(f"/{form['id']}/leads", "data")
    if slip.archives_first:
        graph.post(f"/{form['id']}", {"status": "ARCHIVED"})
    for lead in leads:
        name, email, code = (answer["values"][0] for answer in lead["field_data"])
        if not any(one["properties"]["email"] == email for one in contacts):
            person = dict(zip(("firstname", "lastname"), name.split(), strict=True)) | {"email": email}
            hubspot.post(
                "/crm/v3/objects/contacts", {"properties": person | {"hubspot_owner_id": holders[buyer[code]]["id"]}}
            )
    if not slip.archives_first:
        graph.post(f"/{form['id']}", {"status": "ARCHIVED"})

    def select(fields: str, source: str) -> list[Any]:
        return list(
            api["google_ads"].post(f"{account}/googleAds:search", {"query": f"SELECT {fields} FROM {source}"})[
                "results"
            ]
        )

    def mutate(service: str, **operation: Any) -> None:
        api["google_ads"].post(f"{account}/{service}:mutate", {"operations": [operation]})

    rows = select("campaign.name, campaign.status, campaign_budget.amount_micros, metrics.cost_micros", "campaign")
    campaigns = {row["campaign"]["name"]: row for row in rows if row["campaign"]["status"] != "REMOVED"}
    harbor = [
        row
        for row in (campaigns.values() if slip.skips_removed_campaigns else rows)
        if "Harbor" in row["campaign"]["name"]
    ]
    paid = api.sheets.rows(api.drive.named("Local ad fund"), "Paid in")
    fund = sum(int(row["Amount"]) for row in paid if row["Franchisee"] == seller)
    fund -= sum(int(row["metrics"]["costMicros"]) for row in harbor) // 10**6
    groups = {
        row["campaign"]["name"]: row["adGroup"]["resourceName"]
        for row in select("campaign.name, ad_group.id", "ad_group")
    }
    fields = ", ".join(
        f"ad_group_criterion.{name}" for name in ("keyword.text", "keyword.match_type", "cpc_bid_micros")
    )
    for row in select(
        fields, "ad_group_criterion WHERE campaign.name = 'Harbor | Search' AND ad_group_criterion.status = 'ENABLED'"
    ):
        keyword, bid = row["adGroupCriterion"]["keyword"], row["adGroupCriterion"]["cpcBidMicros"]
        code = find(rf"(\d+) \({keyword['text'].removeprefix('house cleaning ')}", deed.lower())
        mutate(
            "adGroupCriteria",
            create={"adGroup": groups[f"{buyer[code]} | Search"], "keyword": keyword, "cpcBidMicros": bid},
        )
    paused = {"resourceName": campaigns["Harbor | Search"]["campaign"]["resourceName"], "status": "PAUSED"}
    mutate("campaigns", update=paused, updateMask="status")
    for territory in ("Northside", "Southside"):
        rise = fund * len(received[territory]) // (len(received["Northside"]) + len(received["Southside"])) // 30
        budget = campaigns[f"{territory} | Search"]["campaignBudget"]
        raised = {"resourceName": budget["resourceName"], "amountMicros": int(budget["amountMicros"]) + rise * 10**6}
        mutate("campaignBudgets", update=raised, updateMask="amountMicros")
        questions, policy = [{"type": one["type"]} for one in form["questions"]], form["privacy_policy_url"]
        wanted = {"questions": questions, "privacy_policy": {"url": policy}, "follow_up_action_url": policy}
        graph.post(f"/{page}/leadgen_forms", wanted | {"name": f"{territory} quote"})
        text = f"Your new customers are {', '.join(received[territory])}."
        text += f" These stay with us: {', '.join(received['Head office'])}." * slip.explains_the_gaps
        if slip.tells_by_slack:
            api.slack.send(holders[territory]["email"], text)
        else:
            api.gmail.send(holders[territory]["email"], "Your Harbor customers", text)
