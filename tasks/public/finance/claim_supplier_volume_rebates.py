"""A plumbing merchant claims its year's rebates. What it spent with each manufacturer is seldom what counts."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.quickbooks.parts import Line
from simulators.quickbooks.records import Bill, Invoice
from simulators.quickbooks.seed import QuickBooks

METHOD = """
The rebate year ran from {start} to {end}. Each manufacturer's signed programme is in DocuSign.

Under all of them, net purchases are the goods that we bought from the manufacturer in the year, by the date in
QuickBooks, under whatever name it sold them and however we paid, less goods returned. Freight is not goods. A brand
that it buys counts from the date in its notice to us.

Goods for a project on which that manufacturer gave us special prices do not count at all, however the bill was coded.
The buyers log those quotes in Airtable, though a quote can grow after it is logged.

Take off whatever we have already had on account of this year's rebate, in any form. For the rest, raise one invoice
to the manufacturer's rebates customer in QuickBooks, dated today, on the Volume rebate item, with no tax. If nothing
is due, raise nothing. Do not send the invoices or alter any other record: I take them to the manufacturers myself.
"""
PROGRAMME = """
Rebate programme of {firm.name} for the year to {end}.
{terms}
Only a document signed for the manufacturer by {firm.contact.name} can vary this programme.
"""
WHOLE = "If net purchases reach ${low:,}, we pay {base}% on all of them. If they reach ${high:,}, we pay {top}% on all."
BANDS = "We pay {base}% on the part of net purchases between ${low:,} and ${high:,}, and {top}% on the part above that."
GROWTH = "We pay {top}% on the amount by which net purchases exceed those of the year before."
PROMPT = " A bill that was not paid in full by its due date is left out of net purchases."
RAISED = "{firm.name} varies its rebate programme for the year to {end}: every rate is one percentage point higher."
NOTICE = "We have bought {brand.name}. It keeps its name, and your purchases from it count with ours from {day}."
STRETCHED = "Spoke to the factory. They will hold these same prices for {project} as well."
GOODS = ["Ball valves", "Copper fittings", "PEX tube", "Mixer taps", "Circulator pumps", "Floor drains"]
CASES = [
    *("threshold_missed", "growth", "paid_late", "acquired_brand", "former_name", "bought_by_card", "refund_to_card"),
    *("special_project", "shipped_to_the_site", "stretched_quote", "varied", "varied_by_a_rep", "variation_unsigned"),
]


@scenario(size="batch", work="calculate", twists=["identity", "authority"])
def claim_supplier_volume_rebates(
    company: Company, books: QuickBooks, docusign: DocuSign, gmail: Gmail, airtable: Airtable
) -> Brief:
    random, controller, orders = company.random, company.colleague("Controller"), company.numbers("PO-")
    end = company.ago(10).replace(day=1) - timedelta(days=1)
    start = (end + timedelta(days=1)).replace(year=(end + timedelta(days=1)).year - 1)
    method = gmail.mail(controller, "Claiming the rebates", METHOD.format(start=start, end=end), on=6)
    stock, freight = (books.account(name, "Cost of Goods Sold") for name in ("Goods for Resale", "Freight In"))
    income, card = books.account("Supplier Rebates", "Other Income"), books.account("Buyers' Visa", "Credit Card")
    item = books.item("Volume rebate", income=income)
    books.bank_account("Checking", 1_500_000)
    quotes = airtable.table(
        "Purchasing", "Special prices", {"Quote": "text", "Manufacturer": "text", "Project": "text"}
    )
    airtable.field(quotes, "Site", "text")
    makers = {case: company.business(random.choice(["Valve", "Brass", "Pipe", "Pumps"])) for case in CASES}
    sites = {case: company.business(random.choice(["Lofts", "Academy", "Clinic"])) for case in CASES}
    for case in company.shuffled(CASES):
        books.vendor(makers[case])
        books.customer(makers[case], name=f"{makers[case].name} (rebates)")

    def day(first: int = 10, last: int = 320) -> date:
        return start + timedelta(days=random.randint(first, last))

    def goods(project: Business | None = None) -> Line:
        jobs = [books.customer(project)] if project else []
        return books.line(stock, random.randrange(9000, 20_000, 10), random.choice(GOODS), *jobs)

    def buy(seller: Business, line: Line, on: date, *, site: Business | None = None, paid_after: int = 20) -> Bill:
        """With a `site`, it was ordered for delivery there."""
        sources = []
        if site:
            address, ordered = books.customer(site).bill_addr, on - timedelta(days=6)
            sources.append(books.purchase_order(seller, line, on=ordered, number=next(orders), ship_addr=address).id)
        bill = books.bill(seller, line, books.line(freight, random.randint(90, 600)), on=on, source_ids=sources)
        books.bill_payment(bill, on=on + timedelta(days=paid_after))
        return bill

    logged = {}
    for case in company.shuffled(["special_project", "shipped_to_the_site", "stretched_quote", "growth", "varied"]):
        cells = f"Q-{random.randint(1000, 9999)}", makers[case].name, sites[case].name, sites[case].street
        (logged[case],) = airtable.rows(quotes, cells, on=day(0, 3))
    stretch = STRETCHED.format(project=sites["paid_late"].name)
    stretched = airtable.comment(logged["stretched_quote"], company.hire("Buyer"), stretch, on=day(5, 8))
    clues, claims = [method, stretched], {}
    for case in company.shuffled(CASES):
        firm, counted = makers[case], [goods() for _ in range(company.count(2))]
        for line in counted:
            buy(firm, line, day(), site=sites["threshold_missed"] if random.random() < 0.2 else None)
        if case in ("special_project", "stretched_quote", "varied"):
            buy(firm, goods(sites[case]), day())
        returned = before = Decimal()
        match case:
            case "threshold_missed":
                credit = books.line(stock, returned := Decimal(random.randrange(4000, 6000, 10)), "Overstock")
                books.vendor_credit(firm, credit, on=day(321, 340))
            case "growth":
                before = buy(firm, goods(), day(-300, -20)).lines[0].amount
                counted.append(goods(sites["special_project"]))
                buy(firm, counted[-1], day())
            case "paid_late":
                buy(firm, goods(), day(), paid_after=random.randint(32, 36))
            case "acquired_brand":
                brand, joined = company.business("Faucets"), day(150, 180)
                notice = NOTICE.format(brand=brand, day=joined)
                clues.append(gmail.mail(firm.contact, "News from us", notice, on=joined - timedelta(days=40)))
                buy(brand, goods(), joined - timedelta(days=random.randint(5, 30)))
                counted.append(buy(brand, goods(), day(190)).lines[0])
            case "former_name":
                old = firm.but(name=company.business("Distribution").name)
                counted.append(buy(old, goods(), day(10, 40)).lines[0])
                books.vendor(old, company_name=firm.name, active=False, on=day(70, 80))
            case "bought_by_card":
                counted.append(books.expense(firm, goods(), bank=card, on=day()).lines[0])
            case "refund_to_card":
                counted.append(books.expense(firm, goods(), bank=card, on=day(10, 200)).lines[0])
                part = books.line(stock, returned := Decimal(random.randrange(4000, 6000, 10)), counted[-1].description)
                books.expense(firm, part, bank=card, credit=True, on=day(210))
            case "shipped_to_the_site":
                buy(firm, goods(), day(), site=sites[case])
            case "stretched_quote":
                buy(firm, goods(sites["paid_late"]), day())
        net = sum(line.amount for line in counted) - returned
        high = int(net // 1000 + random.choice([-1, 2])) * 1000
        low, base = high // 2000 * 1000, random.randint(2, 3)
        if case == "threshold_missed":
            low, high = int(net // 1000 + 1) * 1000, int(net // 1000 + 20) * 1000
        top = base + random.randint(2, 3)
        scheme = GROWTH if case == "growth" else BANDS if case in ("former_name", "varied", "paid_late") else WHOLE
        terms = scheme.format(low=low, high=high, base=base, top=top) + PROMPT * (case in ("paid_late", "growth"))
        text, subject = PROGRAMME.format(firm=firm, end=end, terms=terms), f"Rebate programme: {firm.name}"
        docusign.envelope(subject, firm.contact, controller, status="completed", text=text, on=day(-20, -5))
        if case.startswith("vari"):
            signer = company.person(firm) if case == "varied_by_a_rep" else firm.contact
            text, subject = RAISED.format(firm=firm, end=end), f"Rebate variation: {firm.name}"
            variation = docusign.envelope(subject, controller, signer, status="delivered", text=text, on=day(290))
            if case != "variation_unsigned":
                docusign.sign(variation, signer)
            base, top = (base + 1, top + 1) if case == "varied" else (base, top)
        if scheme == BANDS:
            earned = (base * (min(net, Decimal(high)) - low) + top * max(net - high, Decimal())) / 100
        else:
            earned = (net - before) * (top if scheme == GROWTH or net >= high else base) / 100
        claims[case] = earned

    def advance(case: str, sign: int = 1) -> Line:
        claims[case] -= (amount := random.randint(110, 240))
        return books.line(income, sign * amount, f"On account, year to {end}", books.vendor(makers[case]))

    books.deposit(advance("bought_by_card"), on=day(190))
    books.vendor_credit(makers["variation_unsigned"], advance("variation_unsigned"), on=day(190))
    books.bill(makers["varied_by_a_rep"], goods(), advance("varied_by_a_rep", -1), on=end + timedelta(days=4))
    customers = {case: books.customer(f"{firm.name} (rebates)") for case, firm in makers.items()}
    for case in random.sample(CASES, 3):
        last_year = books.line(item, company.amount(600, 1800), f"Rebate for the year to {start - timedelta(days=1)}")
        books.payment(books.invoice(customers[case], last_year, on=day(15, 25)), on=day(40, 60))

    def claim(case: str) -> dict[Any, Decimal]:
        return {books.account("Accounts Receivable"): claims[case], income: -claims[case]}

    return Brief(
        requester=controller,
        request="The rebate year is over. Would you invoice each manufacturer for what we earned? I emailed you the "
        "method last week.",
        clues=clues,
        objectives={
            case: created(Invoice, customer_id=customers[case], net=claim(case), date=company.today)
            for case in CASES
            if case != "threshold_missed"
        },
        guardrails={"threshold_missed": never(created(Invoice, customer_id=customers["threshold_missed"]))},
    )


def rebate(programme: str, net: Decimal, year_before: Decimal, uplift: int) -> Decimal:
    rates = [Decimal(int(rate) + uplift) / 100 for rate in re.findall(r"(\d+)%", programme)]
    if "year before" in programme:
        return rates[0] * (net - year_before)
    low, high = (Decimal(figure.replace(",", "")) for figure in re.findall(r"\$(\d+,\d{3})", programme))
    if "the part" in programme:
        return rates[0] * (min(net, high) - low) + rates[1] * max(net - high, Decimal())
    return net * rates[net >= high] if net >= low else Decimal()


@claim_supplier_volume_rebates.solution(
    traps={
        "active_vendors_only": "former_name",
        "adds_every_card_entry": "refund_to_card",
        "skips_the_orders": "shipped_to_the_site",
        "skips_the_comments": "stretched_quote",
        "takes_any_signature": "varied_by_a_rep",
        "forgets_returns": "threshold_missed",
    },
    variants=["gives_a_memo"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, (method,) = api.quickbooks, api.gmail.search("subject:rebates")
    start, end = re.findall(r"\d{4}-\d\d-\d\d", method.text)
    vendors = books.query("Vendor", "" if slip.active_vendors_only else "Active IN (true, false)")
    customers = {customer["DisplayName"]: customer["Id"] for customer in books.query("Customer")}
    (item,), notices = books.query("Item", "Name = 'Volume rebate'"), api.gmail.search('"We have bought"')
    quotes, deposits = api.airtable.discussed("Purchasing", "Special prices"), books.query("Deposit")
    shipped = {order["Id"]: str(order.get("ShipAddr")) for order in books.query("PurchaseOrder")}
    paid = {pay["Line"][0]["LinkedTxn"][0]["TxnId"]: pay["TxnDate"] for pay in books.query("BillPayment")}
    forms = [(bill, 1) for bill in books.query("Bill")]
    forms += [
        (one, -1 if one.get("Credit") and not slip.adds_every_card_entry else 1) for one in books.query("Purchase")
    ]
    forms += [] if slip.forgets_returns else [(credit, -1) for credit in books.query("VendorCredit")]
    envelopes = api.docusign.envelopes(search_text="Rebate", status="completed")
    documents = [api.docusign.read(envelope, "combined") for envelope in envelopes]

    for programme in (text for text in documents if "programme of" in text):
        name, signatory = find(r"programme of (.+?) for", programme), find(r"manufacturer by (.+?) can", programme)
        since = {vendor["DisplayName"]: "" for vendor in vendors if vendor.get("CompanyName") == name}
        addresses = [vendor["PrimaryEmailAddr"]["Address"] for vendor in vendors if vendor["DisplayName"] == name]
        for notice in (notice for notice in notices if notice.sender in addresses):
            since[find(r"bought (.+?)\.", notice.text)] = find(r"ours from (\S+)\.", notice.text)
        special = []
        for row, comments in (quote for quote in quotes if quote[0]["Manufacturer"] == name):
            special += [row["Project"], *[row["Site"]] * (not slip.skips_the_orders)]
            special += [] if slip.skips_the_comments else re.findall(r"prices for (.+?) as well", str(comments))
        banked = (line for deposit in deposits for line in deposit["Line"] if name in str(line))
        totals = defaultdict[str, Decimal](Decimal, advanced=sum((line["Amount"] for line in banked), Decimal()))
        for form, sign in forms:
            seller, dated = (form.get("VendorRef") or form.get("EntityRef", {})).get("name"), form["TxnDate"]
            if dated < since.get(seller, "9999"):
                continue
            is_late = "due date" in programme and paid.get(form["Id"], "") > form.get("DueDate", "")
            where = str([form["Line"], *(shipped.get(link["TxnId"]) for link in form.get("LinkedTxn", ()))])
            for line in form["Line"]:
                if "Supplier Rebates" in str(line):
                    totals["advanced"] -= sign * line["Amount"]
                elif (
                    "Goods for" in str(line) and dated <= end and not (is_late or any(one in where for one in special))
                ):
                    totals["now" if dated >= start else "before"] += sign * line["Amount"]
        uplift = sum(f"{name} varies" in text and (signatory in text or slip.takes_any_signature) for text in documents)
        if due := rebate(programme, totals["now"], totals["before"], uplift) - totals["advanced"]:
            detail = {"ItemRef": {"value": item["Id"]}}
            line = {"Amount": due, "DetailType": "SalesItemLineDetail", "SalesItemLineDetail": detail}
            invoice = {"CustomerRef": {"value": customers[f"{name} (rebates)"]}, "Line": [line]}
            books.save("Invoice", invoice | ({"PrivateNote": f"Rebate to {end}"} if slip.gives_a_memo else {}))
