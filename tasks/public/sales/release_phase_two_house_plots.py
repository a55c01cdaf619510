"""Households choose their plots in the order of their deposits, so each one misread moves those behind it."""

import re
from collections import defaultdict
from typing import Any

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
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.stripe.seed import Stripe
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import LANDLINE, Twilio

RULES = """
The waiting list is the Phase two pipeline in HubSpot. A deal holds what we knew at registration, and whatever its
buyers or their lender have told us since, by any means, overrides it.

Households choose in the order in which their holding deposits reached us, as Stripe records it. One whose deposit we
do not hold has no place. The same purchasers get one turn, on their earliest entry. Each takes its highest choice that
is free and whose price, premium included, is within the limit of an unexpired lender's letter. Resident plots are only
for a household with a purchaser who lives in ZIP {zips}.

Plots are in the Airtable base Meadow Rise, which can lag: a plot that someone has signed for is not free.

For each match, mark the plot Reserved, with the lead's email as Buyer, and move the deal to Reserved, with its plot and
the price as its amount. Send one Reservation agreement from the DocuSign template, for all the purchasers and nobody
else to sign. Text the lead purchaser their plot number, and no other plot's. Only if that text is not delivered, text
the joint purchaser too. Everyone else stays as they are, and hears nothing from us today.
"""
AGREEMENT = "The purchasers reserve the plot at Meadow Rise that is shown below, at the price shown."
LETTER = "Mortgage approval for {email}, replacing any before it. Highest purchase price: ${limit:,}. Valid to {until}."
RETHINK = "This is {name}. We have walked the site again, and our choices are now {choices}, in that order."
VOICEMAILS = ["This is {}. What time does the show home open?", "This is {}. No change to our choices, thanks."]
COLUMNS: dict[str, Any] = {"Plot": "text", "Base price": "integer", "Premium": "integer", "Resident plot": "checkbox"}
LEAD, JOINT, PARENT = "Lead purchaser", "Joint purchaser", "Gifting the down payment"
COUPLES = ["joint_purchase", "resident", "landline", "registered_twice"]
MONEY = ["paid_by_transfer", "premium_over_limit", "limit_lowered", "letter_renewed", "parent_on_the_deal"]
CHOICES = ["choices_by_mail", "choices_by_voicemail", "not_resident", "plot_signed_for", "agreement_voided"]
WAITING = ["refunded", "declined", "no_letter", "letter_expired"]


@scenario(size="long", work="allocate", twists=["coupled", "identity", "absence", "stale"], bare=[Stripe])
def release_phase_two_house_plots(
    company: Company, hubspot: HubSpot, airtable: Airtable, stripe: Stripe, gmail: Gmail, sign: DocuSign, twilio: Twilio
) -> Brief:
    random, head, lender = company.random, company.colleague("Head of Sales"), company.business("Home Loans").contact
    near, nearer, *far = map(str, random.sample(range(97_010, 97_090), 8))
    clues: list[Record] = [gmail.mail(head, "How we release phase two", RULES.format(zips=f"{near} or {nearer}"), on=8)]
    template = sign.template("Reservation agreement", AGREEMENT, {LEAD: ["Plot", "Price"], JOINT: []})
    pipeline = hubspot.pipeline("Phase two", "Waiting list", "Reserved")
    hubspot.property(Deal, "plot_choices", description="First choice first")
    hubspot.property(Deal, "letter_valid_to", type="date")
    for name in ("lender_limit", "plot"):
        hubspot.property(Deal, name, type="number")
    table = airtable.table("Meadow Rise", "Plots", COLUMNS | {"Status": ["Available", "Reserved"], "Buyer": "text"})
    numbers, prices, rows = company.shuffled(range(201, 300)), {}, {}

    def plot(low: int = 300, high: int = 380, resident: bool = False) -> int:
        number, base, premium = numbers.pop(), 1000 * random.randint(low, high), 500 * random.randint(24, 50)
        cells, prices[number] = (str(number), base, premium, resident, "Available"), base + premium
        (rows[number],) = airtable.rows(table, cells, on=random.randint(90, 99))
        return number

    def agreement(number: int, status: Any = "completed") -> Envelope:
        buyer, tabs = company.person(), {"Plot": number, "Price": prices.get(number, 1000 * random.randint(300, 400))}
        details: dict[str, Any] = {"template": template, "tabs": tabs, "status": status, "on": random.randint(20, 80)}
        return sign.envelope(f"Reservation agreement: {buyer.name}", buyer, **details)

    for number in random.sample(range(101, 140), 6):
        agreement(number)
    queue = company.shuffled([*COUPLES, *MONEY, *CHOICES, *WAITING, *["ordinary"] * company.count(5)])
    queue += ["ordinary", "choices_all_taken"]
    own = [plot(220, 260, resident=True) if case == "resident" else plot() for case in queue]
    won = [place for place, case in enumerate(queue[:-1]) if case not in WAITING]
    objectives, guardrails, allowed = defaultdict[str, list[Assertion]](list), {}, []
    for place, case in enumerate(queue):
        taken = [own[n] for n in won if n < place]
        wanted_later = [own[n] for n in won if n > place and queue[n] != "resident"][:1]
        choices = [*random.sample(taken, min(len(taken), random.randint(0, 2))), own[place], *wanted_later]
        lead, age, partner = company.person(), 70 - 2 * place, company.person() if case in COUPLES else None
        limit, until = 1000 * random.randint(450, 490), company.ago(-random.randint(20, 80))
        letter = {"lender_limit": limit, "letter_valid_to": until}
        if place not in won:
            choices = [*wanted_later, own[place]] if case in WAITING else random.sample(taken, 3)
        elif case in ("premium_over_limit", "limit_lowered"):
            choices.insert(0, plot(415, 420))
            limit = 1000 * random.randint(421, 426)
            letter |= {"lender_limit": limit} if case == "premium_over_limit" else {}
        elif case == "not_resident":
            choices.insert(0, plot(220, 260, resident=True))
        elif case == "plot_signed_for":
            choices.insert(0, plot())
            clues.append(agreement(choices[0]))
            allowed.append(updated(rows[choices[0]], fields={"Status": ANY, "Buyer": ANY}))
        elif case == "agreement_voided":
            agreement(own[place], "voided")
        elif case.startswith("choices_by"):
            words, choices = RETHINK.format(name=lead.name, choices=", ".join(map(str, choices))), [plot(), own[place]]
            if case == "choices_by_mail":
                clues.append(gmail.mail(lead, "Our plots", words, on=5))
            else:
                twilio.call(lead, transcript=words, on=4)
        elif case in ("joint_purchase", "parent_on_the_deal"):
            twilio.call(lead, transcript=random.choice(VOICEMAILS).format(lead.name), on=random.randint(2, 9))
        if case in ("letter_expired", "letter_renewed"):
            letter["letter_valid_to"] = company.ago(random.randint(2, 9))
        if case in ("limit_lowered", "letter_renewed", "resident", "landline"):
            papers = {"approval.pdf": LETTER.format(email=lead.email, limit=limit, until=until)}
            gmail.mail(lender, "For your file", "Please see attached.", attachments=papers, on=random.randint(3, 15))

        people = {LEAD: hubspot.contact(lead, zip=(home := random.choice(far)), on=91)}
        if partner:
            people[JOINT] = hubspot.contact(partner, zip=near if case == "resident" else home, on=91)
        if case == "parent_on_the_deal":
            people[PARENT] = hubspot.contact(company.person(last=lead.last, first="Winifred"), on=91)
        details: dict[str, Any] = {"pipeline": pipeline, "plot_choices": ", ".join(map(str, choices))}
        details |= {} if case == "no_letter" else letter
        deal = hubspot.deal(None, lead.name, on=random.randint(73, 90), **details)
        for label, contact in people.items():
            deal = hubspot.associate(deal, contact, label)
        payer = stripe.customer(lead, on=age + 2, card=False)
        stripe.card(payer, on=age + 2, declines="do_not_honor" if case in ("declined", "paid_by_transfer") else None)
        deposit = stripe.charge(payer, 100_000, "Holding deposit", on=age + (case == "paid_by_transfer"))
        if case == "refunded":
            stripe.refund(deposit, on=3)
        elif case == "paid_by_transfer":
            stripe.pay(stripe.invoice(payer, ("Holding deposit", 100_000), on=age + 1), on=age, out_of_band=True)
        elif partner and case == "registered_twice":
            details["plot_choices"] = str(plot())
            again = hubspot.deal(None, partner.name, on=72, **details)
            again = hubspot.associate(hubspot.associate(again, people[JOINT], LEAD), people[LEAD], JOINT)
            stripe.charge(stripe.customer(partner, on=age), 100_000, "Holding deposit", on=age - 1)
            guardrails["second_entry"] = untouched(again)
        if place not in won:
            guardrails[case] = untouched(deal)
            continue
        number, texted = own[place], lead
        if partner and case == "landline":
            twilio.undeliverable(lead, LANDLINE)
            allowed.append(created(Message, to=lead.phone, status="undelivered").many())
            texted = partner
        signers, tabs = [one.email for one in (lead, partner) if one], {"Plot": number, "Price": prices[number]}
        objectives[case] += [
            updated(rows[number], fields={"Status": "Reserved", "Buyer": lead.email}),
            updated(deal, dealstage=hubspot.stage("Reserved", pipeline), plot=number, amount=prices[number]),
            created(Envelope, signers=signers, template_id=template, status="sent", tabs=tabs),
            told(texted, number, without=[other for other in prices if other != number], via=[Message]),
        ]

    return Brief(
        requester=company.colleague("Account Manager"),
        request="Phase two of Meadow Rise is released today. Please match the waiting list to plots, send the "
        f"reservation agreements and text the buyers. {head.first} emailed you the rules.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


def queue_of(api: Api, slip: Slips, pipeline: str) -> list[tuple[int, Any, dict[str, Any]]]:
    """Each entry whose deposit we hold, in order: when that arrived, the deal, and its purchasers by role."""
    charges = [one for one in api["stripe"].every("/charges", "data") if one["paid"] and not one["refunded"]]
    paid = {one["billing_details"]["email"]: one["created"] for one in charges}
    for invoice in [] if slip.cards_only else api["stripe"].every("/invoices", "data", status="paid"):
        paid[invoice["customer_email"]] = invoice["status_transitions"]["paid_at"]
    contacts = api.hubspot.objects("contacts", "email,firstname,lastname,phone,zip")
    by_id, queue = {int(row["id"]): row["properties"] for row in contacts}, []
    deals = api.hubspot.objects("deals", "dealname,pipeline,plot_choices,lender_limit,letter_valid_to")
    for deal in (deal for deal in deals if deal["properties"]["pipeline"] == pipeline):
        links = api.hubspot.get(f"/crm/v4/objects/deals/{deal['id']}/associations/contacts")["results"]
        people = {kind["label"]: by_id[link["toObjectId"]] for link in links for kind in link["associationTypes"]}
        people |= {JOINT: people[PARENT]} if slip.everyone_signs and PARENT in people else {}
        if when := paid.get(people[LEAD]["email"]):
            queue.append((when, deal, {role: people[role] for role in (LEAD, JOINT) if role in people}))
    return sorted(queue, key=lambda entry: entry[0])


@release_phase_two_house_plots.solution(
    traps={
        "cards_only": "paid_by_transfer",
        "skips_the_voicemail": "choices_by_voicemail",
        "skips_the_letters": "limit_lowered",
        "trusts_airtable": "plot_signed_for",
        "everyone_signs": "parent_on_the_deal",
        "assumes_delivery": "landline",
    },
    variants=["writes_dollars"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    twilio, account, sign = api["twilio"], f"/Accounts/{ACCOUNT_SID}", api.docusign
    zips = re.findall(r"\d{5}", api.gmail.search("subject:release")[0].text)
    pipeline = next(one for one in api.hubspot.get("/crm/v3/pipelines/deals")["results"] if one["label"] == "Phase two")
    reserved = next(stage["id"] for stage in pipeline["stages"] if stage["label"] == "Reserved")
    heard = [] if slip.skips_the_voicemail else twilio.every(f"{account}/Transcriptions.json", "transcriptions")
    news = [mail.text for mail in api.gmail.search("choices")] + [one["transcription_text"] for one in heard]
    letters = [] if slip.skips_the_letters else list(map(api.gmail.attachment, api.gmail.search("filename:approval")))
    free = {row["Plot"]: row for row in api.airtable.rows("Meadow Rise", "Plots") if row["Status"] == "Available"}
    for envelope in [] if slip.trusts_airtable else sign.envelopes(search_text="Reservation", status="completed"):
        free.pop(find(r"Plot: (\d+)", sign.read(envelope)), None)
    (template,) = sign.every("/templates", "envelopeTemplates", search_text="Reservation")
    (line,) = twilio.get(f"{account}/IncomingPhoneNumbers.json")["incoming_phone_numbers"]

    served: list[str] = []
    for _, deal, buyers in queue_of(api, slip, pipeline["id"]):
        known, lead = deal["properties"], buyers[LEAD]["email"]
        if lead in served:
            continue
        served += [buyer["email"] for buyer in buyers.values()]
        limit, until = int(known["lender_limit"] or 0), known["letter_valid_to"] or ""
        for letter in (letter for letter in letters if lead in letter):
            limit, until = int(dollars(letter)), find(r"Valid to (\S+)\.", letter)
        choices = next((text for text in news if f"{known['dealname']}. We have" in text), known["plot_choices"])
        is_resident = any(buyer["zip"] in zips for buyer in buyers.values())
        open_plots = [free[number] for number in re.findall(r"\d{3}", choices) if number in free]
        within_reach = [row for row in open_plots if row["Base price"] + row["Premium"] <= limit]
        row = next((row for row in within_reach if is_resident or not row.get("Resident plot")), None)
        if row is None or until < str(api.today):
            continue
        number, price = row["Plot"], row["Base price"] + row["Premium"]
        api.airtable.update("Meadow Rise", "Plots", {free.pop(number)["id"]: {"Status": "Reserved", "Buyer": lead}})
        match = {"dealstage": reserved, "plot": number, "amount": price}
        api.hubspot.patch(f"/crm/v3/objects/deals/{deal['id']}", {"properties": match})
        roles: list[dict[str, Any]] = [
            {"roleName": role, "name": f"{one['firstname']} {one['lastname']}", "email": one["email"]}
            for role, one in buyers.items()
        ]
        values = {"Plot": number, "Price": f"${price:,}.00" if slip.writes_dollars else str(price)}
        roles[0]["tabs"] = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
        sign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": roles, "status": "sent"})
        for buyer in buyers.values():
            text = {"To": buyer["phone"], "From": line["phone_number"], "Body": f"Plot {number} is reserved for you."}
            sent = twilio.post(f"{account}/Messages.json", text)
            if slip.assumes_delivery or twilio.get(f"{account}/Messages/{sent['sid']}.json")["status"] == "delivered":
                break
