"""Support flags every clinic that wishes for something. Half of them have it already, or are not ours to sell to."""

from collections import defaultdict
from datetime import datetime, time
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.freshdesk.seed import Freshdesk
from simulators.hubspot.records import Deal, LineItem, Note
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.stripe.seed import Stripe

GUIDE = """
Support tags a ticket sales-lead. We read it to the end, and add one more tag, the first of these that fits. A ticket
that has one has been dealt with. Change nothing else on it, and don't write to the clinic.

- `no-need`: none of our add-ons answers it, or the clinic no longer wants one.
- `has-it`: the clinic is already entitled to that add-on, however it came by it. Not all are lines on a subscription.
- `reseller`: one of our resellers pays the clinic's bills with us.
- `arrears`: an invoice of theirs has gone unpaid past its due date.
- `in-hand`: an open deal already covers that add-on, whatever the deal is called.
- `passed-on`: all others.

For the tickets that are passed on, open one HubSpot deal for each clinic, on its company and owned by the company's
owner. Its name gives the add-ons that are wanted and no others, and its amount is twelve months of them at list price.
Give the ticket numbers in its description. Clinics paste in patients' details, which must never reach HubSpot.
"""
# What it solves, how a clinic puts it, and what its own page adds.
ADD_ONS = {
    "Text Reminders": ("No-shows", "We lose hours every week to no-shows.", "Sent two days ahead."),
    "Video Visits": ("Remote consultations", "Housebound people ask for remote consultations.", "Free with Plus."),
    "Claims Link": ("Billing insurers", "Billing insurers by hand takes us all of Friday.", "Covers 40 insurers."),
    "Web Diary": ("Booking online", "People keep asking about booking online.", "Works on any website."),
    "Dispensary": ("Counting stock", "We are still counting stock on paper.", "Needs a barcode reader."),
}
EXAMPLE = " Take {patient}, born {born}, who comes in for diabetes checks."
WITHDRAWN = "The partners met and decided against it, so please drop this."
BACK_AND_FORTH = [
    ("Thank you. How many of you would use it?", "Five at the desk, and the partners."),
    ("Are you all on one site?", "Yes, just the one."),
    ("Which browser does the front desk have?", "Firefox, I am told."),
    ("And who looks after your computers?", "My nephew, on Saturdays."),
    ("I shall ask a colleague in Sales to be in touch.", "That would be welcome."),
]
OUTCOMES = {
    "passed-on": ["two_tickets", "adds_a_need", "over_a_month_old", "other_deal_open", "not_yet_due"],
    "no-need": ["nothing_fits", "withdrew_at_once", "withdrew_at_length"],
    "has-it": ["subscribes", "free_with_the_plan", "bought_outright"],
    "reseller": ["reseller_named", "reseller_is_billed"],
    "arrears": ["overdue", "written_off"],
    "in-hand": ["deal_by_name", "deal_by_line_item"],
}
DEAL_TO_COMPANY = 341


@scenario(size="batch", work="route", twists=["evidence", "privacy", "half_done"], bare=[Stripe])
def source_expansion_from_support_tickets(
    company: Company, freshdesk: Freshdesk, hubspot: HubSpot, stripe: Stripe, notion: Notion
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Sales"), company.colleague("Support Agent")
    managers = [company.hire("Clinic Account Manager", "Sales", manager=head) for _ in range(3)]
    company.hire("Clinic Trainer", "Support")
    guide = notion.page("Leads from Support", GUIDE, by=head, on=120)
    catalogue = notion.database("Add-ons", {"Solves": "rich_text", "Monthly list price": "number"})
    monthly = dict(zip(ADD_ONS, random.sample(range(35, 190, 5), len(ADD_ONS)), strict=True))
    for name, (solves, _, detail) in company.shuffled(ADD_ONS.items()):
        text = f"Can be added to the Core and Plus plans. {detail}"
        notion.entry(catalogue, name, {"Solves": solves, "Monthly list price": monthly[name]}, text, on=190)
    prices = {name: stripe.price(name, 100 * price) for name, price in (monthly | {"Core": 240, "Plus": 390}).items()}
    products = {name: hubspot.product(name, price) for name, price in monthly.items()}
    resellers = [company.business(trade) for trade in ("Systems", "Computing")]
    for reseller in resellers:
        hubspot.company(reseller, type="RESELLER", on=500)

    cases = [(case, tag) for tag, names in OUTCOMES.items() for case in names]
    cases += [("plain", "passed-on")] * company.count(4) + [("dealt_with", "passed-on")]
    objectives, guardrails, patients = defaultdict[str, list[Assertion]](list), {}, []
    for case, tag in company.shuffled(cases):
        clinic, owner = company.business(random.choice(["Clinic", "Medical", "Family Care"])), random.choice(managers)
        need, other = ["Video Visits", "Web Diary"] if case == "free_with_the_plan" else random.sample([*ADD_ONS], 2)
        account, wanted = hubspot.company(clinic, owner=owner, on=random.randint(420, 700)), [need]
        hubspot.contact(clinic.contact, account, on=400)
        freshdesk.company(clinic, on=400)
        billing: dict[str, Any] = {
            "reseller_named": {"description": f"Paid for by {resellers[0].name}", "email": resellers[0].contact.email},
            "reseller_is_billed": {"email": resellers[1].contact.email},
        }.get(case, {})
        customer = stripe.customer(clinic, **billing)
        on_plus = case == "free_with_the_plan" or ("Video Visits" not in (need, other) and random.random() < 0.5)
        lines = ["Plus" if on_plus else "Core", *[need] * (case == "subscribes")]
        stripe.subscription(customer, [(prices[name], 1) for name in lines], on=random.randint(95, 130))
        training = "Training day", random.randrange(400, 900, 50) * 100
        match case:
            case "bought_outright":
                stripe.invoice(customer, (f"{need}, perpetual licence", 390_000), status="paid", on=140)
            case "overdue" | "not_yet_due":
                stripe.invoice(customer, training, on=50 if case == "overdue" else 12)
            case "written_off":
                stripe.invoice(customer, training, status="uncollectible", on=135)
            case "deal_by_name" | "dealt_with":
                hubspot.deal(account, f"{clinic.name} - {need}", 12 * monthly[need], on=2)
            case "deal_by_line_item" | "other_deal_open":
                deal = hubspot.deal(account, f"{clinic.name} - upsell", None, on=2)
                hubspot.line_item(deal, products[need if tag == "in-hand" else other], 12)

        age, text = random.randint(4, 25) + 30 * (case == "over_a_month_old"), ADD_ONS[need][1]
        text = "Could the printed receipts be in Welsh?" if case == "nothing_fits" else text
        if case in ("plain", "two_tickets", "subscribes"):
            patient, born = company.person(), str(company.ago(random.randint(15_000, 30_000)))
            patients += [patient.last, born]
            text += EXAMPLE.format(patient=patient.name, born=born)
        tags = ["sales-lead", *[tag] * (case == "dealt_with")]
        tickets = [freshdesk.ticket(clinic.contact, "Is there a better way?", text, tags=tags, on=age)]
        if case == "two_tickets":
            tickets.append(freshdesk.ticket(company.person(clinic), "A thought", ADD_ONS[other][1], tags=tags, on=3))
        rounds = 5 if case in ("withdrew_at_length", "over_a_month_old") else random.randint(0, 2)
        said = [line for pair in BACK_AND_FORTH[:rounds] for line in zip((agent, clinic.contact), pair, strict=True)]
        said += [(clinic.contact, WITHDRAWN)] * case.startswith("withdrew")
        said += [(clinic.contact, f"One more thing. {ADD_ONS[other][1]}")] * (case == "adds_a_need")
        for minute, (author, line) in enumerate(said):
            freshdesk.reply(tickets[0], author, line, on=datetime.combine(company.ago(age - 1), time(10, 5 * minute)))

        if case == "dealt_with":
            guardrails[case] = [untouched(tickets[0])]
            continue
        objectives[case] += [updated(ticket, tags=["sales-lead", tag]) for ticket in tickets]
        if tag == "passed-on":
            wanted += [other] * (case in ("two_tickets", "adds_a_need"))
            opened = created(
                Deal,
                company_ids=[account],
                hubspot_owner_id=hubspot.owner(owner),
                dealname=mentions(*wanted, without=[name for name in ADD_ONS if name not in wanted]),
                amount=12 * sum(monthly[name] for name in wanted),
                description=mentions(*(ticket.id for ticket in tickets)),
                hs_is_closed=False,
            )
            objectives[case].append(opened)
    guardrails["patients"] = [
        never(created(kind, **{field: mentions(detail)}))
        for detail in patients
        for kind, field in ((Deal, "description"), (Deal, "dealname"), (Note, "text"))
    ]
    return Brief(
        requester=head,
        request="Support has been tagging Freshdesk tickets as sales leads, and we have fallen behind. Please work "
        "through them all and get the real ones to the account managers. Notion has the routine (Leads from Support) "
        "and the add-ons, and billing is in Stripe.",
        clues=[catalogue],
        rules=[guide],
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=[created(LineItem).many()],
    )


@source_expansion_from_support_tickets.solution(
    traps={
        "reads_ten_replies": "withdrew_at_length",
        "skips_the_add_on_pages": "free_with_the_plan",
        "skips_one_off_sales": "bought_outright",
        "lists_open_invoices": "written_off",
        "ignores_the_billing_address": "reseller_is_billed",
        "skips_line_items": "deal_by_line_item",
        "pastes_the_ticket": "patients",
    },
    variants=["names_the_clinic"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, desk, stripe, hubspot = api["notion"], api["freshdesk"], api["stripe"], api.hubspot
    guide, table = (notion.post("/search", {"query": title})["results"][0] for title in ("Leads from", "Add-ons"))
    notion.get(f"/pages/{guide['id']}/markdown")
    solves, monthly, with_plus = {}, {}, []
    for row in notion.post(f"/data_sources/{table['id']}/query", {})["results"]:
        name, page = row["properties"]["Name"]["title"][0]["plain_text"], notion.get(f"/pages/{row['id']}/markdown")
        solves[name] = row["properties"]["Solves"]["rich_text"][0]["plain_text"].lower()
        monthly[name] = row["properties"]["Monthly list price"]["number"]
        with_plus += [name] * ("Free with Plus" in page["markdown"] and not slip.skips_the_add_on_pages)

    customers = {customer["name"]: customer for customer in stripe.every("/customers", "data")}
    products = {product["id"]: product["name"] for product in stripe.every("/products", "data")}
    entitled = defaultdict[str, list[str]](list)
    for subscription in stripe.every("/subscriptions", "data"):
        names = [products[item["price"]["product"]] for item in subscription["items"]["data"]]
        entitled[subscription["customer"]] += names + with_plus * ("Plus" in names)
    for item in [] if slip.skips_one_off_sales else stripe.every("/invoiceitems", "data"):
        entitled[item["customer"]].append(item["description"].removesuffix(", perpetual licence"))
    statuses = ["open"] if slip.lists_open_invoices else ["open", "uncollectible"]
    unpaid = [invoice for status in statuses for invoice in stripe.every("/invoices", "data", status=status)]
    now = datetime.combine(api.today, time(), api.zone).timestamp()
    behind = [invoice["customer"] for invoice in unpaid if invoice["due_date"] < now]

    accounts = {
        row["properties"]["name"]: row["properties"]
        for row in hubspot.objects("companies", "name,domain,type,hubspot_owner_id")
    }
    resellers = tuple(account["domain"] for account in accounts.values() if account["type"] == "RESELLER")
    items = [] if slip.skips_line_items else hubspot.objects("line_items", "name", associations="deals")
    covered = defaultdict[str, str](str)
    for deal in hubspot.objects("deals", "dealname,hs_is_closed", associations="companies"):
        if deal["properties"]["hs_is_closed"] == "false":
            lines = [item for item in items if item["associations"]["deals"]["results"][0]["id"] == deal["id"]]
            covered[deal["associations"]["companies"]["results"][0]["id"]] += str([deal, lines])

    clinics = {clinic["id"]: clinic["name"] for clinic in desk.every("/companies")}
    passed = defaultdict[str, list[tuple[Any, list[str]]]](list)
    for ticket in desk.get("/search/tickets", query="\"tag:'sales-lead'\"")["results"]:
        if len(ticket["tags"]) > 1:
            continue
        name, replies = clinics[ticket["company_id"]], desk.every(f"/tickets/{ticket['id']}/conversations")
        text = str([ticket["description_text"], replies[:10] if slip.reads_ten_replies else replies]).lower()
        wanted, customer = [add_on for add_on in solves if solves[add_on] in text], customers[name]
        is_resold = (
            customer["description"] if slip.ignores_the_billing_address else customer["email"].endswith(resellers)
        )
        tests = {
            "no-need": not wanted or "drop this" in text,
            "has-it": all(add_on in entitled[customer["id"]] for add_on in wanted),
            "reseller": is_resold,
            "arrears": customer["id"] in behind,
            "in-hand": all(add_on in covered[accounts[name]["hs_object_id"]] for add_on in wanted),
        }
        tag = next((tag for tag, fits in tests.items() if fits), "passed-on")
        desk.put(f"/tickets/{ticket['id']}", {"tags": [*ticket["tags"], tag]})
        if tag == "passed-on":
            passed[name].append((ticket, wanted))

    first_stage, *_ = hubspot.get("/crm/v3/pipelines/deals/default")["stages"]
    for name, leads in passed.items():
        wanted = [add_on for _, needs in leads for add_on in needs]
        sources = [
            f"Ticket {ticket['id']} {ticket['description_text'] * slip.pastes_the_ticket}" for ticket, _ in leads
        ]
        properties = {
            "dealname": f"{name}: " * slip.names_the_clinic + " and ".join(wanted),
            "amount": 12 * sum(monthly[add_on] for add_on in wanted),
            "hubspot_owner_id": accounts[name]["hubspot_owner_id"],
            "description": "\n".join(sources),
            "dealstage": first_stage["id"],
        }
        types = [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": DEAL_TO_COMPANY}]
        links = [{"to": {"id": accounts[name]["hs_object_id"]}, "types": types}]
        hubspot.post("/crm/v3/objects/deals", {"properties": properties, "associations": links})
