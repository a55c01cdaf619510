"""A band's share of a full house rests on every ticket, however sold or handed back, and on what they have had."""

import re
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, told
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.slack.seed import Slack
from simulators.stripe.records import Charge
from simulators.stripe.seed import Stripe
from simulators.wave.records import MoneyTransaction
from simulators.wave.seed import Wave

DEAL = """
Performance agreement between {venue} (the Venue) and {band} (the Artist), for the evening of {day}.

1. The Artist's fee is the greater of ${guarantee:,}, or {share}% of what is left of net box office after show costs.
2. Every ticket sells at ${price}, which includes ${tax} of sales tax and a ${facility} facility fee. Net box office is
the price, less those two, of all tickets sold for this show, singly or in blocks. A ticket does not count if it was
handed back, whatever the buyer got in return, or if its price was lost to a chargeback. Card fees fall on the Venue.
3. Show costs are what the Venue spent for this show on sound, security, advertising and catering, and nothing else.
Catering counts up to ${cap}.
4. The balance is the fee, less all that the Venue has paid to the Artist or on its behalf for this show, and less
anything that the Artist still owes the Venue.
5. The settlement goes to the Artist's agent, {agent}. No change holds until both sides have signed it.
"""
RIDER = "The Artist, {band}, is bringing a horn section. Under our agreement, catering now counts up to ${cap}."
OFFER = "As the show is selling so well, the share of {band} under our agreement is to rise to {share}%."
SWEETENER = "Told the agent for {band} that we can go to {share}% on Saturday. Paperwork is out to them."
ADVANCE = "Their tour manager took ${0} in cash from the safe against the fee. It is not in the books yet."


@scenario(size="deep", work="calculate", twists=["authority", "evidence"], today=lambda day: day.weekday() == 1)
def settle_sold_out_concert(company: Company, wave: Wave, stripe: Stripe, docusign: DocuSign, slack: Slack) -> Brief:
    random, booker, manager = company.random, company.hire("Talent Booker"), company.hire("Night Manager")
    band, matinee, agent = company.business("Quartet"), company.business("Trio"), company.business("Artists").contact
    price, tax, facility = random.randrange(96, 135), random.randint(4, 6), random.randint(2, 3)
    share, cap = random.choice([70, 75, 80]), random.randrange(300, 450, 25)
    terms = {"venue": company.name, "band": band.name, "day": company.ago(3), "agent": agent.mailbox}
    terms |= {"price": price, "tax": tax, "facility": facility, "share": share, "cap": cap}
    text = DEAL.format(guarantee=random.randrange(2500, 3500, 250), **terms)
    deal = docusign.envelope(f"{band.name}: agreement", booker, agent, status="completed", text=text, on=95)
    text = RIDER.format(band=band.name, cap=cap + 150)
    rider = docusign.envelope(f"{band.name}: rider", booker, agent, status="completed", text=text, on=30)
    text = OFFER.format(band=band.name, share=share + 5)
    docusign.envelope(f"{band.name}: revised split", booker, agent, status="delivered", text=text, on=12)
    shows = slack.channel("shows", booker, manager, company.me)
    slack.post(shows, booker, SWEETENER.format(band=band.name, share=share + 5), on=12)
    report = slack.post(shows, manager, f"{band.name} played to a full house. Curfew kept, no incidents.", on=2)
    advance = random.randrange(200, 600, 20)
    cash = slack.reply(report, manager, ADVANCE.format(advance), on=2)

    def sell(act: Business, seats: int) -> Charge:
        buyer, day = stripe.customer(company.person(), on=random.randint(70, 400)), random.randint(25, 65)
        return stripe.charge(buyer, 100 * price * seats, f"{seats} tickets, {act.name}", on=day)

    def hand_back(act: Business, seats: int) -> Any:
        buyer = stripe.customer(company.person(), on=random.randint(70, 400))
        stripe.charge(buyer, 400 * price, f"4 tickets, {act.name}", on=random.randint(25, 65))
        return stripe.credit(buyer, 100 * price * seats, on=9, description=f"{seats} tickets back, {act.name}")

    def block(act: Business, seats: int) -> Any:
        club, line = stripe.customer(company.business("Social Club"), card=False), f"Tickets, {act.name}"
        return stripe.pay(stripe.invoice(club, (line, 100 * price, seats), on=random.randint(30, 50)), on=21)

    parties = [random.randint(2, 6) for _ in range(company.count(24, 28))]
    refunded, contested, *_ = [sell(band, seats) for seats in parties]
    stripe.refund(refunded, 100 * price, on=15)
    stripe.dispute(contested, on=20, status="won")
    stripe.dispute(sell(band, 3), on=18, status="lost")
    for _ in range(company.count(8)):
        sell(matinee, random.randint(1, 5))
    returned, club_seats, firm_seats = random.randint(2, 4), random.randint(14, 24), random.randint(10, 20)
    credit, club = hand_back(band, returned), block(band, club_seats)
    hand_back(matinee, 2)
    block(matinee, random.randint(10, 20))
    hospitality, firm = wave.product("Group booking", price, account="Ticket Sales"), company.business("Partners")
    for act, seats in company.shuffled([(band, firm_seats), (matinee, 8)]):
        line = wave.line(hospitality, seats, description=f"Tickets, {act.name}")
        customer = wave.customer(firm if act == band else company.business("Dental"))
        wave.payment(wave.invoice(customer, line, on=random.randint(25, 40)), on=14)
    net = (sum(parties) - 1 + 4 - returned + club_seats + firm_seats) * (price - tax - facility)

    def spend(payee: str, category: str, *parts: tuple[str, int]) -> MoneyTransaction:
        """One payment, whose lines say what each part was for."""
        total = sum(amount for _, amount in parts)
        paid = wave.expense(company.business(payee).name, total, category, on=random.randint(1, 3))
        bank, spent = paid.postings
        lines = [spent.but(amount=amount, description=purpose) for purpose, amount in company.shuffled(parts)]
        return wave.world.update(paid, postings=[bank, *lines])

    costs = {category: random.randint(380, 900) for category in ("Sound", "Security", "Advertising")}
    for category, cost in costs.items():
        spend(category, category, (band.name, cost), (matinee.name, random.randint(150, 350)))
    spend("Kitchen", "Catering", (band.name, cap + random.randint(200, 330)))
    spend("Cleaning", "Cleaning", (band.name, random.randint(150, 250)))
    rooms, deposit = random.randint(420, 780), random.randrange(1000, 1500, 50)
    hotel = spend("Hotel", "Travel Expense", (f"Rooms for {band.name} on Saturday, booked on their behalf", rooms))
    spend("Inn", "Travel Expense", ("Our booker's room at the promoters' fair", random.randint(150, 300)))
    wave.expense(f"Deposit to {band.name} for {company.ago(3)}", deposit, "Artist Fees", on=80)
    wave.expense(f"Deposit to {matinee.name} for {company.ago(2)}", 600, "Artist Fees", on=75)
    owing = random.randint(140, 390)
    breakage = wave.line(
        wave.product("Recharge", 0), price=owing + 100, description="Monitor broken on last year's tour"
    )
    wave.payment(wave.invoice(wave.customer(band, on=340), breakage, on=330), 100, on=280)

    fee = Decimal(net - sum(costs.values()) - cap - 150) * share / 100
    balance = fee - deposit - advance - rooms - owing
    entry = {wave.account("Artist Fees"): balance, wave.account("Business Checking"): -balance}
    return Brief(
        requester=company.colleague("Controller"),
        request=f"Can you settle Saturday's show with {band.name}, on the deal that we signed? In Wave, record the "
        "balance as one payment today from Business Checking to Artist Fees, and leave the rest of the books for me "
        "to square. Then email their agent the net box office and the balance.",
        clues=[deal, rider, cash, credit, club, hotel],
        objectives={
            "balance": created(MoneyTransaction, date=company.today, net=entry),
            "settlement": told(agent, net, balance),
        },
    )


@settle_sold_out_concert.solution(
    traps={
        "takes_the_better_split": "balance",
        "counts_only_card_sales": "settlement",
        "counts_only_refunds": "settlement",
        "misses_the_hotel": "balance",
        "forgets_the_old_debt": "balance",
    },
    variants=["shows_the_working"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def listed(name: str, fields: str, page: int = 1) -> list[Any]:
        listing = f"{name}(page: {page}, pageSize: 200) {{ pageInfo {{ totalPages }} edges {{ node {{ {fields} }} }} }}"
        reply = wave.post("", {"query": f"{{ business {{ {listing} }} }}"})["data"]["business"][name]
        rest = listed(name, fields, page + 1) if page < reply["pageInfo"]["totalPages"] else []
        return [edge["node"] for edge in reply["edges"]] + rest

    band, stripe, wave = find(r"show with (.+?),", request), api["stripe"], api["wave"]
    envelopes = api.docusign.envelopes(search_text=band)
    signed = [one for one in envelopes if one["status"] == "completed" or slip.takes_the_better_split]
    deal, *changes = (api.docusign.read(one) for one in sorted(signed, key=lambda one: one["sentDateTime"]))
    terms = " ".join([*changes, deal])
    price, tax, facility = (dollars(deal, after) for after in ("sells at", "includes", "sales tax and"))

    lost = [dispute["charge"] for dispute in stripe.every("/disputes", "data") if dispute["status"] == "lost"]
    charges = [one for one in stripe.every("/charges", "data") if band in (one["description"] or "")]
    takings = sum(one["amount"] - one["amount_refunded"] for one in charges if one["id"] not in lost)
    for customer in [] if slip.counts_only_refunds else stripe.every("/customers", "data"):
        if customer["balance"]:
            entries = stripe.every(f"/customers/{customer['id']}/balance_transactions", "data")
            takings += sum(entry["amount"] for entry in entries if band in entry["description"])
    for invoice in [] if slip.counts_only_card_sales else stripe.every("/invoices", "data", status="paid"):
        takings += sum(line["amount"] for line in invoice["lines"]["data"] if band in line["description"])
    invoices = listed("invoices", "customer { name } amountDue { value } items { description quantity }")
    items = [item for invoice in invoices for item in invoice["items"] if band in (item["description"] or "")]
    net = (takings / price / 100 + sum(Decimal(item["quantity"]) for item in items)) * (price - tax - facility)

    spent: dict[str, Decimal] = {}
    for entry in listed("transactions", "id description lineItems { account { name } amount description }"):
        for line in entry["lineItems"]:
            if band in f"{entry['description']} {line['description']}":
                spent[line["account"]["name"]] = Decimal(line["amount"])
    costs = spent["Sound"] + spent["Security"] + spent["Advertising"] + min(spent["Catering"], dollars(terms, "up to"))
    fee = max(dollars(deal, "greater of"), (net - costs) * int(find(r"(\d+)%", terms)) / 100)
    advances = re.findall(r"took \$(\d+) in cash", " ".join(post.text for post in api.slack.history("shows")))
    balance = fee - spent["Artist Fees"] - sum(map(Decimal, advances))
    balance -= 0 if slip.misses_the_hotel else spent["Travel Expense"]
    if not slip.forgets_the_old_debt:
        balance -= sum(Decimal(one["amountDue"]["value"]) for one in invoices if one["customer"]["name"] == band)

    accounts = {account["name"]: account["id"] for account in listed("accounts", "id name")}
    payment = {
        "businessId": wave.post("", {"query": "{ business { id } }"})["data"]["business"]["id"],
        "externalId": f"settlement-{api.today}",
        "date": str(api.today),
        "description": f"Balance to {band}",
        "anchor": {"accountId": accounts["Business Checking"], "amount": balance, "direction": "WITHDRAWAL"},
        "lineItems": [{"accountId": accounts["Artist Fees"], "amount": balance}],
    }
    mutation = "mutation($input: MoneyTransactionCreateInput!) { moneyTransactionCreate(input: $input) { didSucceed } }"
    wave.post("", {"query": mutation, "variables": {"input": payment}})
    working = f" Show costs were ${costs:,.2f}, and the fee is ${fee:,.2f}." * slip.shows_the_working
    text = f"Net box office was ${net:,.2f}.{working} The balance to {band} is ${balance:,.2f}."
    api.gmail.send(find(r"<(.+?)>", deal), "Saturday's settlement", text)
