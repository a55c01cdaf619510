from datetime import datetime
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.wave.records import Customer, Invoice, InvoicePayment
from simulators.wave.seed import BANK, Wave


def graphql(api: Api, query: str) -> Any:
    return api["wave"].post("", {"query": query})["data"]


def business_id(api: Api) -> Any:
    return graphql(api, "{ businesses { edges { node { id } } } }")["businesses"]["edges"][0]["node"]["id"]


def id_of(api: Api, kind: str, value: str, field: str = "name") -> Any:
    listing = f"{kind}(pageSize: 100) {{ edges {{ node {{ id {field} }} }} }}"
    edges = graphql(api, f'{{ business(id: "{business_id(api)}") {{ {listing} }} }}')["business"][kind]["edges"]
    return next(edge["node"]["id"] for edge in edges if edge["node"][field] == value)


def mutate(api: Api, mutation: str, fields: str) -> None:
    graphql(api, f"mutation {{ {mutation}(input: {{{fields}}}) {{ didSucceed }} }}")


@scenario()
def add_a_wave_customer(company: Company, wave: Wave) -> Brief:
    firm = company.business("Kennels")
    email = f"accounts@{firm.domain}"
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"We've landed {firm.name}! Could you set them up as a customer in Wave, with {email} as their email?",
        objectives={"customer": created(Customer, name=firm.name, email=email)},
    )


@add_a_wave_customer.solution()
def set_up_the_customer(api: Api, request: str, slip: Slips) -> None:
    name, email = find(r"landed (.+)!", request), find(r"with (\S+@\S+)", request)
    mutate(api, "customerCreate", f'businessId: "{business_id(api)}", name: "{name}", email: "{email}"')


@scenario()
def draft_a_wave_invoice(company: Company, wave: Wave) -> Brief:
    firm, hours = company.business("Vineyards"), company.random.randint(3, 18)
    customer, product = wave.customer(firm), wave.product("Photo retouching", company.random.randrange(60, 140, 5))
    wave.customer(company.business("Cellars", like=firm))
    amount = hours * product.unit_price
    return Brief(
        requester=company.colleague("Controller"),
        request=f"Please draft a Wave invoice to {firm.name} for {hours} hours of {product.name} at its list price of "
        f"${product.unit_price:.2f}, no tax. Leave it as a draft for me to check.",
        objectives={
            "draft": created(Invoice, customer_id=customer, by_product={product: amount}, total=amount, status="DRAFT")
        },
    )


@draft_a_wave_invoice.solution()
def draft_for_the_hours(api: Api, request: str, slip: Slips) -> None:
    customer = id_of(api, "customers", find(r"invoice to (.+?) for", request))
    product, hours = id_of(api, "products", find(r"hours of (.+?) at its", request)), find(r"(\d+) hours", request)
    items = f'[{{productId: "{product}", quantity: {hours}}}]'
    mutate(api, "invoiceCreate", f'businessId: "{business_id(api)}", customerId: "{customer}", items: {items}')


@scenario()
def record_a_wave_payment(company: Company, wave: Wave) -> Brief:
    firm, numbers = company.business("Stables"), company.numbers("INV-")
    customer, product = wave.customer(firm), wave.product("Site maintenance", company.amount(400, 1800))
    invoice = company.random.choice(
        [wave.invoice(customer, product, on=age, invoice_number=next(numbers)) for age in (52, 22)]
    )
    day = company.ago(company.random.randint(1, 5))
    bank = company.random.choice([wave.account(name, "CASH_AND_BANK") for name in (BANK, "Reserve Savings")])
    payment = created(
        InvoicePayment,
        invoice_id=invoice,
        amount=invoice.total,
        payment_date=day,
        payment_account_id=bank,
        payment_method="BANK_TRANSFER",
    )
    return Brief(
        requester=company.colleague("Controller"),
        request=f"{firm.name} paid ${invoice.total:,} by bank transfer into {bank.name} "
        f"on {day:%B} {day.day}, {day.year}. Record it "
        f"against invoice {invoice.invoice_number} in Wave, please. No receipt needed.",
        objectives={"payment": payment},
    )


@record_a_wave_payment.solution()
def record_the_transfer(api: Api, request: str, slip: Slips) -> None:
    invoice = id_of(api, "invoices", find(r"invoice (\S+)", request), "invoiceNumber")
    account = id_of(api, "accounts", find(r"into (.+?) on ", request))
    day = datetime.strptime(find(r" on (.+?)\.", request), "%B %d, %Y").replace(tzinfo=api.zone).date()
    payment = f'amount: "{dollars(request)}", paymentDate: "{day}", paymentMethod: BANK_TRANSFER, exchangeRate: 1'
    mutate(api, "invoicePaymentCreateManual", f'invoiceId: "{invoice}", paymentAccountId: "{account}", {payment}')


@scenario()
def reprice_a_wave_product(company: Company, wave: Wave) -> Brief:
    names, price = company.shuffled(["Weekday call-out", "Weekend call-out"]), company.random.randrange(160, 260, 5)
    products = [wave.product(name, company.random.randrange(100, 150, 5), on=None) for name in names]
    product = company.random.choice(products)
    return Brief(
        requester=company.colleague("CFO"),
        request=f'"{product.name}" goes up to ${price} from today. Update the product\'s price in Wave, would you?',
        objectives={"price": updated(product, unit_price=price)},
    )


@reprice_a_wave_product.solution()
def raise_the_call_out_price(api: Api, request: str, slip: Slips) -> None:
    product = id_of(api, "products", find(r'"(.+)"', request))
    mutate(api, "productPatch", f'id: "{product}", unitPrice: "{dollars(request)}"')
