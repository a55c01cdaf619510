"""Boat dealers claim half of what their shows cost, from funds that hold less than the invoices suggest."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy
from simulators.salesforce.seed import Salesforce
from simulators.xero.records import CreditNote, Invoice
from simulators.xero.seed import Xero

TERMS = """
For whoever settles co-op claims while I am on the road.

A dealer's fund is {rate}% of the price of the boats, not parts, on invoices that it has paid in full, in money. A boat
that passes to another dealer takes its share of the fund with it. Whatever we have already given a dealer out of
Co-op Marketing, in any form, has been drawn.

Take the claims in the order in which they came in. Each earns half of what the event finally cost the dealer, but no
more than the limit that I last set for it, or than is left in the fund.

Reject a claim unless I myself had approved the event before its day, and its Salesforce campaign holds at least three
leads that were new to us at the event or after. A receipt is honoured once, for whoever claimed it first.

Move each card to Paid, with its Approved amount, or to Rejected. Pay by one approved credit note a claim, coded to
Co-op Marketing with no tax, with the claim number as its reference. Leave it unallocated, and send dealers nothing.
"""
PASSED_ON = "Hull {hull} has gone to {dealer.name}, who had a buyer for it. The two dealers settled between themselves."
EVENT: Form = {"Dealer": "short_text", "Event": "short_text", "Event date": "date"}
SHORT_FUNDS = ["parts_and_unpaid", "boat_returned", "drawn_in_cash", "transfer_by_mail", "transfer_on_the_invoice"]
PAID = ["over_its_limit", "limit_lowered", "venue_refunded", "first_to_the_receipt"]
REJECTED = ["never_approved", "approved_by_a_rep", "approved_afterwards", "no_leads", "recycled_leads"]
COOP = "Co-op Marketing"


@scenario(size="batch", work="reconcile", twists=["coupled", "absence"], bare=[Xero])
def settle_dealer_marketing_claims(
    company: Company, pipefy: Pipefy, xero: Xero, salesforce: Salesforce, gmail: Gmail
) -> Brief:
    random = company.random
    manager = company.hire("Channel Manager", "Sales")
    rep = company.colleague("Account Manager")
    rate = random.randint(2, 3)
    hulls = company.numbers("H")
    numbers = company.numbers("CL-")
    receipts = company.numbers("R")
    clues: list[Record] = [gmail.mail(manager, "How co-op claims work", TERMS.format(rate=rate), on=110)]
    coop = xero.account(COOP, "EXPENSE")
    boats = xero.account("Boat Sales", "REVENUE")
    parts = xero.account("Parts Sales", "REVENUE")
    approvals = pipefy.pipe(
        "Event preapprovals", ["Asked"], {**EVENT, "Limit": "number", "Decided by": "short_text"}, done=["Approved"]
    )
    form: Form = {**EVENT, "Receipt": "short_text", "Cost": "number", "Approved amount": "number"}
    claims = pipefy.pipe("Co-op claims", ["Submitted"], form, done=["Paid", "Rejected"])
    pipefy.pipe("Brochure orders", ["Asked"], {"Dealer": "short_text"}, done=["Posted"], on=150)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    allowed: list[Assertion] = []

    def boat(dealer: Business, price: int, *, is_paid: bool = True) -> tuple[Invoice, str]:
        hull, age = next(hulls), random.randint(100, 200)
        lines = (
            xero.line(boats, price, f"Cruiser, hull {hull}"),
            xero.line(parts, random.randrange(2000, 9000, 100), "Spares"),
        )
        invoice = xero.invoice(dealer, *lines, on=age)
        xero.pay(invoice, None if is_paid else price // 2, on=age - 20)
        return invoice, hull

    def claim(case: str, dealer: Business, cost: int, age: int, *, event: str = "", receipt: str = "") -> Card:
        """The dealer asks, is answered, holds the event and, `age` days ago, claims for it."""
        held, name = 60 if event else age + 20, event or f"{company.person().last} Lake boat show"
        about: dict[str, Any] = {"dealer": dealer.name, "event": name, "event_date": company.ago(held)}
        limit = cost // 2 + (-300 if case == "over_its_limit" else random.randrange(100, 900, 100))
        asked = pipefy.card(approvals, name, on=held + 25, limit=limit, **about)
        if case != "never_approved":
            decided = held - 6 if case == "approved_afterwards" else held + random.randint(8, 20)
            pipefy.move(
                asked, "Approved", on=decided, decided_by=(rep if case == "approved_by_a_rep" else manager).name
            )
        if case == "limit_lowered":
            clues.append(
                pipefy.comment(
                    asked, manager, f"With the smaller stand, the limit is ${cost // 2 - 400:,}.", on=held + 5
                )
            )
        if case != "second_to_the_receipt":
            campaign = salesforce.campaign(name, on=held + 8)
            for number in range(0 if case == "no_leads" else random.randint(3, 4)):
                is_old = case == "recycled_leads" and number > 0
                lead = salesforce.lead(company.person(), "Private buyer", on=held + 200 if is_old else held - 1)
                salesforce.member(campaign, lead, "Responded", on=held - 2)
        return pipefy.card(claims, next(numbers), on=age, receipt=receipt or next(receipts), cost=cost, **about)

    def settle(case: str, dealer: Business, card: Card, amount: int) -> None:
        if amount:
            net = {coop: amount, xero.account("Accounts Receivable"): -amount}
            credit = created(
                CreditNote,
                reference=mentions(card.title),
                contact_id=xero.contact(dealer),
                net=net,
                status="AUTHORISED",
            )
            objectives[case] += [
                credit,
                updated(card, phase_id=pipefy.phase(claims, "Paid"), values={"approved_amount": amount}),
            ]
        else:
            objectives[case].append(updated(card, phase_id=pipefy.phase(claims, "Rejected")))
            guardrails[f"unpaid_{case}"] = never(created(CreditNote, reference=mentions(card.title)))
            allowed.append(updated(card, values={"approved_amount": 0}))

    dealers = {case: company.business("Marine") for case in company.shuffled([*SHORT_FUNDS, "large", "larger"])}
    large, larger = dealers["large"], dealers["larger"]
    for _ in range(company.count(3)):
        boat(large, random.randrange(380_000, 450_000, 5000))
        boat(larger, random.randrange(380_000, 450_000, 5000))
    for case in company.shuffled(SHORT_FUNDS):
        dealer, price, drawn = dealers[case], random.randrange(150_000, 200_000, 5000), random.randrange(300, 700, 50)
        boat(dealer, price)
        if case == "drawn_in_cash":
            xero.spend(dealer, xero.line(coop, drawn, "Spring open day"), on=85)
        else:
            xero.credit_note(dealer, xero.line(coop, drawn, "Spring open day"), on=85, reference=next(numbers))
        second_price = random.randrange(40_000, 70_000, 5000)
        if case == "boat_returned":
            sold = xero.line(boats, second_price, f"Cruiser, hull {next(hulls)}")
            xero.allocate(xero.credit_note(dealer, sold, on=120), xero.invoice(dealer, sold, on=140), on=119)
        elif case != "drawn_in_cash":
            invoice, hull = boat(dealer, second_price, is_paid=case != "parts_and_unpaid")
        if case == "transfer_by_mail":
            clues.append(gmail.mail(rep, "Dealer transfer", PASSED_ON.format(hull=hull, dealer=large), on=75))
        elif case == "transfer_on_the_invoice":
            clues.append(xero.note(invoice, PASSED_ON.format(hull=hull, dealer=larger), by=rep, on=72))
        fund, half = price * rate // 100 - drawn, random.randrange(1000, 1800, 50)
        settle(case, dealer, claim(case, dealer, 2 * half, random.randint(25, 45)), half)
        settle(case, dealer, claim(case, dealer, 2 * (fund - half) + 1600, random.randint(3, 20)), fund - half)

    stand, receipt = f"{company.person().last} Bay boat show", next(receipts)
    for index, case in enumerate(company.shuffled([*PAID, *REJECTED, *["plain"] * company.count(2)])):
        dealer, cost = (large, larger)[index % 2], random.randrange(2000, 4500, 100)
        if case == "first_to_the_receipt":
            card, other = claim(case, dealer, cost, 40, event=stand, receipt=receipt), (larger, large)[index % 2]
            settle(
                "second_to_the_receipt",
                other,
                claim("second_to_the_receipt", other, cost, 31, event=stand, receipt=receipt),
                0,
            )
        else:
            card = claim(case, dealer, cost, random.randint(8, 45))
        if case == "venue_refunded":
            clues.append(
                pipefy.comment(card, rep, "Sunday was rained off, and the venue has refunded them $700.", on=4)
            )
        elif case in ("over_its_limit", "no_leads"):
            pipefy.comment(card, rep, "They were pleased with the turnout.", on=5)
        less = {"over_its_limit": 300, "limit_lowered": 400, "venue_refunded": 350}.get(case, 0)
        settle(case, dealer, card, 0 if case in REJECTED else cost // 2 - less)

    return Brief(
        requester=manager,
        request="The boat dealers are asking after their co-op money. Please settle every claim that is waiting in "
        "Pipefy. I emailed you how it works before the season.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=allowed,
    )


def funds(api: Api, rate: int, slip: Slips) -> dict[str, Decimal]:
    """What is left in each dealer's fund, by its name."""
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    news, left = [mail.text for mail in api.gmail.search("subject:transfer")], defaultdict[str, Decimal](Decimal)
    for invoice in api.xero.all("Invoices", page=1):
        if invoice["AmountPaid"] != invoice["Total"] and not (slip.goes_by_status and invoice["Status"] == "PAID"):
            continue
        (line,) = (line for line in invoice["LineItems"] if line["AccountCode"] == codes["Boat Sales"])
        history = "" if slip.skips_invoice_history else api.xero.history("Invoices", invoice["InvoiceID"])
        taker = re.search(line["Description"].split()[-1] + " has gone to (.+?),", " ".join([*news, history]))
        left[taker[1] if taker else invoice["Contact"]["Name"]] += Decimal(line["LineAmount"]) * rate / 100
    for kind in ["CreditNotes"] if slip.credit_notes_only else ["CreditNotes", "BankTransactions"]:
        for given in api.xero.all(kind, page=1):
            left[given["Contact"]["Name"]] -= sum(
                line["LineAmount"] for line in given["LineItems"] if line["AccountCode"] == codes[COOP]
            )
    return left


@settle_dealer_marketing_claims.solution(
    traps={
        "goes_by_status": "boat_returned",
        "credit_notes_only": "drawn_in_cash",
        "skips_invoice_history": "transfer_on_the_invoice",
        "goes_by_the_asking_date": "approved_afterwards",
        "counts_every_member": "recycled_leads",
        "skips_comments": "limit_lowered",
    },
    variants=["enters_nil"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    def cards(pipe: str) -> list[Any]:
        history = "phases_history { phase { name } firstTimeIn } comments { id text }"
        wanted = f"nodes {{ id title createdAt fields {{ name value date_value }} {history} }}"
        found = ask(f"{{ cards(pipe_id: {pipes[pipe]['id']}) {{ {wanted} }} }}")["cards"]["nodes"]
        return [
            card | {field["name"]: field["date_value"] or field["value"] for field in card["fields"]} for card in found
        ]

    (terms,) = api.gmail.search("subject:co-op")
    left = funds(api, int(find(r"(\d)%", terms.text)), slip)
    (organization,) = ask("{ organizations { pipes { id name phases { id name } } } }")["organizations"]
    pipes = {pipe["name"]: pipe for pipe in organization["pipes"]}
    phases = {phase["name"]: phase["id"] for phase in pipes["Co-op claims"]["phases"]}
    approvals, honoured = {(card["Dealer"], card["Event"]): card for card in cards("Event preapprovals")}, []
    members = api.salesforce.select("Campaign.Name, Lead.CreatedDate FROM CampaignMember WHERE LeadId != null")
    contacts = {contact["Name"]: contact["ContactID"] for contact in api.xero.all("Contacts")}
    code = next(account["Code"] for account in api.xero.all("Accounts") if account["Name"] == COOP)
    for card in sorted(cards("Co-op claims"), key=lambda card: str(card["createdAt"])):
        approval, day = approvals[card["Dealer"], card["Event"]], card["Event date"]
        decided = approval["phases_history"][0 if slip.goes_by_the_asking_date else -1]["firstTimeIn"]
        is_approved = request.startswith(f"From: {approval.get('Decided by')} ") and decided < day
        leads = [row["Lead"]["CreatedDate"] for row in members if row["Campaign"]["Name"] == card["Event"]]
        new = [made for made in leads if made >= day or slip.counts_every_member]
        amount = Decimal(0)
        if is_approved and len(new) >= 3 and card["Receipt"] not in honoured:
            limits = [] if slip.skips_comments else [dollars(comment["text"]) for comment in approval["comments"]]
            refunds = sum(dollars(comment["text"]) for comment in card["comments"] if "refunded" in comment["text"])
            amount = min(
                (Decimal(card["Cost"]) - refunds) / 2, [Decimal(approval["Limit"]), *limits][-1], left[card["Dealer"]]
            )
            left[card["Dealer"]] -= amount
            honoured.append(card["Receipt"])
            line = {"Description": card["Event"], "UnitAmount": amount, "AccountCode": code}
            credit = {"Type": "ACCRECCREDIT", "Status": "AUTHORISED", "Reference": card["title"], "LineItems": [line]}
            api.xero.create("CreditNotes", credit | {"Contact": {"ContactID": contacts[card["Dealer"]]}})
        if amount or slip.enters_nil:
            value = f'card_id: {card["id"]}, field_id: "approved_amount", new_value: "{amount}"'
            ask(f"mutation {{ updateCardField(input: {{{value}}}) {{ success }} }}")
        move = f"card_id: {card['id']}, destination_phase_id: {phases['Paid' if amount else 'Rejected']}"
        ask(f"mutation {{ moveCardToPhase(input: {{{move}}}) {{ card {{ id }} }} }}")
