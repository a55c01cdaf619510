from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, dollars, find, scenario, updated
from simulators.quickbooks.records import Invoice, Payment, Vendor
from simulators.quickbooks.seed import QuickBooks


def named(api: Api, entity: str, name: str) -> dict[str, str]:
    """A reference to the record of that name."""
    field = "DisplayName" if entity in ("Customer", "Vendor") else "Name"
    (found,) = api.quickbooks.query(entity, f"{field} = '{name}'")
    return {"value": found["Id"]}


@scenario()
def raise_a_quickbooks_invoice(company: Company, books: QuickBooks) -> Brief:
    client, price = company.business("Architects"), company.random.randrange(120, 300, 5)
    customer, item = books.customer(client), books.item("Onsite workshop", price=price)
    books.customer(company.business("Interiors", like=client))
    quantity = company.random.randint(2, 9)
    return Brief(
        requester=company.colleague("Account Manager"),
        request=f'Please invoice {client.name} in QuickBooks for {quantity} of "{item.name}" at ${price} each, no tax. '
        "Just save it, as I want to send it myself.",
        objectives={
            "invoice": created(Invoice, customer_id=customer, quantities={item: quantity}, total=quantity * price)
        },
    )


@raise_a_quickbooks_invoice.solution()
def save_the_invoice(api: Api, request: str, slip: Slips) -> None:
    quantity, price = int(find(r"for (\d+) of", request)), dollars(request)
    detail = {"ItemRef": named(api, "Item", find('"(.+)"', request)), "Qty": quantity, "UnitPrice": price}
    line = {"Amount": quantity * price, "DetailType": "SalesItemLineDetail", "SalesItemLineDetail": detail}
    customer = named(api, "Customer", find("invoice (.+) in QuickBooks", request))
    api.quickbooks.save("Invoice", {"CustomerRef": customer, "Line": [line]})


@scenario()
def record_a_quickbooks_payment(company: Company, books: QuickBooks) -> Brief:
    client, numbers, amount = company.business("Nurseries"), company.numbers(), company.amount(400, 3000)
    invoice, _ = (
        books.invoice(client, amount, number=next(numbers), on=company.random.randint(5, 60)) for _ in range(2)
    )
    return Brief(
        requester=company.colleague("Treasurer"),
        request=f"{client.name} paid ${amount:,} into Checking today for invoice {invoice.number}. Can you record that "
        "against the invoice in QuickBooks?",
        objectives={
            "paid": created(
                Payment,
                settles={invoice: amount},
                total=amount,
                account_id=books.account("Checking"),
                date=company.today,
            )
        },
    )


@record_a_quickbooks_payment.solution()
def receive_the_payment(api: Api, request: str, slip: Slips) -> None:
    (invoice,) = api.quickbooks.query("Invoice", "DocNumber = '{}'".format(find(r"invoice (\d+)", request)))
    amount, bank = dollars(request), named(api, "Account", find(r"into (\w+)", request))
    line = {"Amount": amount, "LinkedTxn": [{"TxnId": invoice["Id"], "TxnType": "Invoice"}]}
    payment = {"CustomerRef": invoice["CustomerRef"], "DepositToAccountRef": bank, "TotalAmt": amount, "Line": [line]}
    api.quickbooks.save("Payment", payment)


@scenario()
def add_a_quickbooks_vendor(company: Company, books: QuickBooks) -> Brief:
    firm = company.business("Locksmiths")
    books.vendor(company.business("Glazing", like=firm))
    return Brief(
        requester=company.colleague("Payables Clerk"),
        request=f"New vendor for QuickBooks when you get a minute: {firm.name}, email {firm.contact.email}, "
        f"phone {firm.phone}.",
        objectives={"vendor": created(Vendor, name=firm.name, email=firm.contact.email, phone=firm.phone)},
    )


@add_a_quickbooks_vendor.solution()
def save_the_vendor(api: Api, request: str, slip: Slips) -> None:
    vendor = {
        "DisplayName": find("minute: (.+), email", request),
        "PrimaryEmailAddr": {"Address": find(r"email (\S+),", request)},
        "PrimaryPhone": {"FreeFormNumber": find(r"phone (.+)\.", request)},
    }
    api.quickbooks.save("Vendor", vendor)


@scenario()
def reprice_a_quickbooks_item(company: Company, books: QuickBooks) -> Brief:
    item, *_ = (
        books.item(f"{speed} calibration", price=company.random.randrange(100, 200, 5))
        for speed in company.shuffled(["Standard", "Express", "Weekend"])
    )
    price = company.amount(210, 290)
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f'"{item.name}" goes up to ${price} as of today. Update its sales price in QuickBooks, please.',
        objectives={"repriced": updated(item, unit_price=price)},
    )


@reprice_a_quickbooks_item.solution()
def set_the_sales_price(api: Api, request: str, slip: Slips) -> None:
    (item,) = api.quickbooks.query("Item", "Name = '{}'".format(find('"(.+)"', request)))
    change = {"Id": item["Id"], "SyncToken": item["SyncToken"], "sparse": True, "UnitPrice": dollars(request)}
    api.quickbooks.save("Item", change)


@scenario()
def delete_a_quickbooks_bill(company: Company, books: QuickBooks) -> Brief:
    vendor, numbers = company.business("Landscaping"), company.numbers("L-")
    bill, *_ = (
        books.bill(vendor, company.amount(200, 900), number=next(numbers), on=company.random.randint(2, 25))
        for _ in range(3)
    )
    return Brief(
        requester=company.colleague("Controller"),
        request=f"Bill {bill.number} from {vendor.name} was meant for our landlord and should never have been entered. "
        "Please delete it from QuickBooks.",
        objectives={"deleted": deleted(bill)},
    )


@delete_a_quickbooks_bill.solution()
def remove_the_bill(api: Api, request: str, slip: Slips) -> None:
    (bill,) = api.quickbooks.query("Bill", "DocNumber = '{}'".format(find(r"Bill (\S+)", request)))
    api.quickbooks.save("Bill", {"Id": bill["Id"], "SyncToken": bill["SyncToken"]}, operation="delete")
