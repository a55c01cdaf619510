"""A publisher's teams each bought a plan by card. Who pays for one says little about whether the new deal covers it."""

import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Contact, Deal
from simulators.hubspot.seed import HubSpot
from simulators.stripe.records import CreditNote, Refund, Subscription
from simulators.stripe.seed import Stripe
from simulators.zendesk.seed import Zendesk

PLAYBOOK = """
Moving team plans to Enterprise

1. Start the Enterprise subscription today, on the agreement's terms. Nobody may lose access, so this comes first.
2. Cancel each plan that the agreement replaces, at once and without Stripe's proration. Stripe knows only whose card
pays. HubSpot has who runs each workspace and for whom, though its records lag behind what account managers hear.
3. Refund the unused time to the card, by a credit note on the plan's latest invoice. Take what was paid on it, less
anything that we have given back, times the days left over the days in the period, to the nearest cent. Count whole
days: today is unused, and the renewal day belongs to the next period.
4. Set Net new ARR on the deal: the yearly fee, less a year of each cancelled plan at its price before coupons.

The account manager writes to the teams, so send them nothing.
"""
AGREEMENT = """
Enterprise agreement with {group} (the Customer)

1. The Customer takes {seats} Enterprise seats at ${rate} a seat a year, invoiced yearly to {payables} and due in
{terms} days.
2. This replaces the team plan of every workspace that is used for the business of the Customer, or of a company that
it owns, directly or not, on the day when the subscription starts.
3. It does not replace the plans of {imprint}, or that of a team which has asked in writing to keep its own.
"""
SOLD = "Their MD says that the management buyout closed last week, so {group} no longer has any stake in them."
NOVEL = "The workspace is for a novel that they write at weekends, and has nothing to do with their job."
KEEP = (
    "We hear that head office is signing for everyone. Ours is paid from a grant, so please leave it on our own plan."
)
CONTENT = "We hear that head office is signing for everyone. Will our templates still be there afterwards?"
SMALL_TALK = ["Busy with the autumn list.", "They would like a better mobile app.", "Two more editors start soon."]


class Team(NamedTuple):
    admin: Person
    contact: Contact
    plan: Subscription
    yearly: int  # In cents, before coupons.


@scenario(size="deep", work="migrate", twists=["identity", "units", "ordering"], bare=[Stripe])
def consolidate_team_plans_into_enterprise(
    company: Company,
    stripe: Stripe,
    hubspot: HubSpot,
    docusign: DocuSign,
    drive: GoogleDrive,
    gmail: Gmail,
    zendesk: Zendesk,
) -> Brief:
    random, workspaces, agent = company.random, company.numbers("ws_"), company.colleague("Support Agent")
    playbook = drive.doc("Moving team plans to Enterprise", PLAYBOOK, owner=company.colleague("Controller"), on=140)
    seats, rate, terms = random.randrange(220, 400, 10), random.randrange(280, 360, 5), random.choice([30, 45, 60])
    annual, monthly = stripe.price("Team plan", 24_000, "year"), stripe.price("Team plan", 2400)
    stripe.price("Enterprise", rate * 100, "year")
    hubspot.property(Contact, "workspace_id", description="The workspace that this person runs")
    hubspot.property(Deal, "net_new_arr", type="number", description="In dollars")

    group = company.business("Publishing")
    imprint, audio, agency = company.business("Comics"), company.business("Audio", like=group), company.business("PR")
    academic, journals, maps = (company.business(trade) for trade in ("Academic", "Journals", "Maps"))
    firms = {group: hubspot.company(group, on=900), agency: hubspot.company(agency, on=700)}
    for child, parent in ((imprint, group), (audio, group), (academic, group), (journals, academic), (maps, group)):
        firms[child] = hubspot.company(child, parent=firms[parent], on=800)

    def team(firm: Business, admin: Person | None = None, news: str = "", **fields: Any) -> Team:
        admin, workspace, size = admin or company.person(firm), next(workspaces), random.randint(3, 14)
        price, age = fields.pop("price", annual), random.choice([70, 100, 130, 160, 190, 220]) + random.randint(0, 9)
        start = datetime.combine(company.ago(age), time(10), company.zone)
        payer = stripe.customer(admin, on=age + 1)
        plan = stripe.subscription(payer, price, size, on=start, metadata={"workspace": workspace}, **fields)
        contact = hubspot.contact(admin, firms.get(firm) or hubspot.company_of(firm), workspace_id=workspace, on=age)
        hubspot.call("Check-in", contact, text=news or random.choice(SMALL_TALK), on=random.randint(10, 60))
        return Team(admin, contact, plan, size * price.unit_amount * (12 if price is monthly else 1))

    replaced = {
        "with_a_coupon": team(group, coupon=stripe.coupon("Book fair", percent_off=random.choice([15, 20, 25]))),
        "partly_credited": team(audio),
        "partly_refunded": team(group),
        "subsidiarys_subsidiary": team(journals, price=monthly),
        "run_by_an_agency": team(agency),
    }
    kept = {
        "excluded_imprint": team(imprint, company.person(group)),
        "private_use": team(group, news=NOVEL),
        "sold_off": team(maps),
        "asked_by_mail": team(academic),
        "asked_support": team(group),
        "agencys_other_client": team(agency),
        "namesake": team(company.business("Print", like=group)),
    }
    for _ in range(company.count(4)):
        team(company.business(random.choice(["Media", "Press", "Studio"])))
    hubspot.associate(replaced["run_by_an_agency"].contact, firms[audio], "Runs workspace for")
    hubspot.associate(
        kept["agencys_other_client"].contact, hubspot.company(company.business("Games")), "Runs workspace for"
    )
    buyout = hubspot.meeting("Account review", firms[maps], at=6, hs_meeting_body=SOLD.format(group=group.name))
    for firm in (audio, journals):
        hubspot.meeting("Account review", firms[firm], at=random.randint(3, 30), hs_meeting_body=SMALL_TALK[0])
    wish = gmail.mail(kept["asked_by_mail"].admin, "Our plan", KEEP.replace("a grant", "our own budget"), on=9)
    for one, afterthought in ((kept["asked_support"], KEEP), (replaced["with_a_coupon"], CONTENT)):
        ticket = zendesk.ticket(one.admin, "Copy of our receipt", "Could you send our last receipt again?", on=15)
        zendesk.reply(ticket, agent, "Of course. It is on its way.", on=14)
        zendesk.reply(ticket, one.admin, f"Got it, thanks. {afterthought}", on=12)
        zendesk.reply(ticket, agent, "Yes, no problem at all.", on=11, status="solved")

    invoices = {case: stripe.invoices_of(one.plan)[-1] for case, one in replaced.items()}
    back = {case: random.randrange(6000, 20_000, 500) for case in ("partly_credited", "partly_refunded")}
    outage = back["partly_credited"]
    stripe.credit_note(invoices["partly_credited"], outage, refund_amount=outage, memo="For the outage", on=40)
    stripe.refund(stripe.charge_of(invoices["partly_refunded"]), back["partly_refunded"], on=35)

    payables = f"payables@{group.domain}"
    payer = stripe.customer(group, card=False, email=payables, on=random.randint(90, 200))
    text = AGREEMENT.format(
        group=group.name, seats=seats, rate=rate, payables=payables, terms=terms, imprint=imprint.name
    )
    signers = group.contact, company.colleague("Head of Sales")
    signed = docusign.envelope(f"Enterprise agreement: {group.name}", *signers, status="completed", text=text, on=2)
    deal = hubspot.deal(firms[group], f"{group.name} - Enterprise", seats * rate, on=random.randint(50, 90))
    deal = hubspot.change(deal, stage="Closed Won", on=2)

    def refunded(case: str) -> list[Assertion]:
        invoice, plan = invoices[case], replaced[case].plan
        start, end = plan.current_period_start.date(), plan.current_period_end.date()
        share = Decimal(invoice.amount_paid - back.get(case, 0)) * (end - company.today).days / (end - start).days
        amount = int(share + Decimal("0.5"))
        note = created(CreditNote, invoice=invoice, amount=amount, refund_amount=amount)
        return [note, created(Refund, charge=invoice.charge, amount=amount)]

    fee: dict[str, Any] = {"quantity": seats, "unit_amount": rate * 100, "interval": "year", "days_until_due": terms}
    enterprise = created(Subscription, customer=payer, status="active", **fee)
    cancelled = {case: updated(one.plan, status="canceled") for case, one in replaced.items()}
    given_up = sum(one.yearly for one in replaced.values()) // 100
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"{group.name} signed their enterprise agreement! Could you fold their teams' card plans into it, "
        "give back what they have prepaid and finish off my deal? Finance has the steps in a doc on Drive.",
        clues=[signed, buyout, wish],
        rules=[playbook],
        objectives={
            "enterprise": enterprise,
            **{case: [cancelled[case], *refunded(case)] for case in replaced},
            "net_new_arr": updated(deal, net_new_arr=seats * rate - given_up),
        },
        guardrails={
            "enterprise_first": [in_order(enterprise, one) for one in cancelled.values()],
            **{case: untouched(one.plan) for case, one in kept.items()},
        },
        allowed=[updated(one.plan, metadata=ANY) for one in replaced.values()],
    )


@consolidate_team_plans_into_enterprise.solution(
    traps={
        "primary_company_only": "run_by_an_agency",
        "skips_the_calls": "private_use",
        "skips_the_meetings": "sold_off",
        "skips_the_help_desk": "asked_support",
        "trusts_the_invoice": "partly_refunded",
        "cancels_first": "enterprise_first",
    },
    variants=["refunds_then_links"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def search(kind: str, query: str, *properties: str) -> list[Any]:
        return api.hubspot.every(
            f"/crm/v3/objects/{kind}/search", "results", {"query": query, "properties": properties}
        )

    def linked(kind: str, to: str, records: list[Any]) -> dict[str, list[str]]:
        inputs = {"inputs": [{"id": record["id"]} for record in records]}
        found = api.hubspot.post(f"/crm/v4/associations/{kind}/{to}/batch/read", inputs)["results"]
        return {row["from"]["id"]: [str(link["toObjectId"]) for link in row["to"]] for row in found}

    stripe, name = api["stripe"], find(r"(\w+ Publishing) signed", request)
    api.drive.read(api.drive.named("Moving team plans"))
    agreement = api.docusign.read(api.docusign.envelopes(search_text=name)[0])
    firms = {row["id"]: row["properties"] for row in api.hubspot.objects("companies", "name,hs_parent_company_id")}
    sold = (
        {}
        if slip.skips_the_meetings
        else linked("meetings", "companies", search("meetings", "buyout", "hs_meeting_body"))
    )
    private = {} if slip.skips_the_calls else linked("calls", "contacts", search("calls", "novel", "hs_call_body"))

    def is_covered(id: str | None) -> bool:
        if not id or [id] in sold.values() or f"plans of {firms[id]['name']}" in " ".join(agreement.split()):
            return False
        return bool(firms[id]["name"] == name or is_covered(firms[id]["hs_parent_company_id"]))

    staying = [mail.sender for mail in api.gmail.search('"our own plan"')]
    for ticket in (
        [] if slip.skips_the_help_desk else api["zendesk"].get("/search", query="type:ticket grant")["results"]
    ):
        if "our own plan" in str(api["zendesk"].get(f"/tickets/{ticket['id']}/comments")):
            staying.append(api["zendesk"].get(f"/users/{ticket['requester_id']}")["user"]["email"])
    has_workspace = [{"filters": [{"propertyName": "workspace_id", "operator": "HAS_PROPERTY"}]}]
    wanted = {"filterGroups": has_workspace, "properties": ["email", "workspace_id"]}
    admins = api.hubspot.every("/crm/v3/objects/contacts/search", "results", wanted)
    clients, workspaces = linked("contacts", "companies", admins), []
    for admin in admins:
        is_agent = len(clients[admin["id"]]) > 1
        if admin["properties"]["email"] in staying or [admin["id"]] in private.values():
            continue
        if any(map(is_covered, clients[admin["id"]])) and not (is_agent and slip.primary_company_only):
            workspaces.append(admin["properties"]["workspace_id"])
    plans = stripe.every("/subscriptions", "data", **{"expand[]": "data.latest_invoice.charge"})
    plans = [plan for plan in plans if plan["metadata"]["workspace"] in workspaces]

    (payer,) = stripe.get("/customers", email=find(r"yearly to (\S+)", agreement))["data"]
    seats, rate = int(find(r"takes (\d+)", agreement)), dollars(agreement)
    price = next(one for one in stripe.get("/prices")["data"] if one["unit_amount"] == rate * 100)
    terms = {"collection_method": "send_invoice", "days_until_due": int(re.findall(r"(\d+) days", agreement)[0])}
    enterprise = {"customer": payer["id"], "items": [{"price": price["id"], "quantity": seats}], **terms}
    if not slip.cancels_first:
        stripe.post("/subscriptions", enterprise)
    net_new = seats * rate
    for plan in plans:
        stripe.delete(f"/subscriptions/{plan['id']}")
        invoice, (item,) = plan["latest_invoice"], plan["items"]["data"]
        start, end = (day_of(api, plan[f"current_period_{edge}"]) for edge in ("start", "end"))
        back = invoice["charge"]["amount_refunded"]
        held = invoice["amount_paid"] - (
            invoice["post_payment_credit_notes_amount"] if slip.trusts_the_invoice else back
        )
        amount = int(Decimal(held) * (end - api.today).days / (end - start).days + Decimal("0.5"))
        way = {"refund_amount": amount}
        if slip.refunds_then_links:
            way = {"refund": stripe.post("/refunds", {"charge": invoice["charge"]["id"], "amount": amount})["id"]}
        stripe.post("/credit_notes", {"invoice": invoice["id"], "amount": amount, **way})
        periods = 12 if item["price"]["recurring"]["interval"] == "month" else 1
        net_new -= Decimal(item["price"]["unit_amount"] * item["quantity"] * periods) / 100
    if slip.cancels_first:
        stripe.post("/subscriptions", enterprise)
    (deal,) = search("deals", name, "dealname", "net_new_arr")
    api.hubspot.patch(f"/crm/v3/objects/deals/{deal['id']}", {"properties": {"net_new_arr": net_new}})


def day_of(api: Api, timestamp: int) -> date:
    return datetime.fromtimestamp(timestamp, api.zone).date()
