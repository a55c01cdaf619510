from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.xero.records import Account, BankTransfer, Payment
from simulators.xero.seed import Xero


def named(api: Api, collection: str, name: str) -> Any:
    (found,) = api.xero.all(collection, where=f'Name=="{name}"')
    return found


@scenario()
def approve_a_xero_bill(company: Company, xero: Xero) -> Brief:
    supplier, numbers = company.business("Roofing"), company.numbers("RF-")
    bill, _ = (
        xero.bill(
            supplier, company.amount(500, 4000), number=next(numbers), status="DRAFT", on=company.random.randint(2, 25)
        )
        for _ in range(2)
    )
    return Brief(
        requester=company.colleague("Controller"),
        request=f"I've checked draft bill {bill.number} from {supplier.name} and it's fine. Please approve it in Xero.",
        objectives={"approved": updated(bill, status="AUTHORISED")},
    )


@approve_a_xero_bill.solution()
def authorise_the_bill(api: Api, request: str, slip: Slips) -> None:
    (bill,) = api.xero.all("Invoices", InvoiceNumbers=find(r"bill (\S+)", request))
    api.xero.post(f"/Invoices/{bill['InvoiceID']}", {"Invoices": [{"Status": "AUTHORISED"}]})


@scenario()
def change_a_xero_contacts_email(company: Company, xero: Xero) -> Brief:
    client = company.business("Cycles")
    contact, _ = xero.contact(client), xero.contact(company.business("Motors", like=client))
    address = f"{company.random.choice(['payables', 'invoices', 'finance'])}@{client.domain}"
    return Brief(
        requester=company.colleague("Account Manager"),
        request=f"{client.name} want their invoices to go to {address} from now on. Could you change the email on "
        "their Xero contact?",
        objectives={"changed": updated(contact, email_address=address)},
    )


@change_a_xero_contacts_email.solution()
def set_the_email_address(api: Api, request: str, slip: Slips) -> None:
    contact = named(api, "Contacts", find("> (.+) want", request))
    api.xero.post(f"/Contacts/{contact['ContactID']}", {"Contacts": [{"EmailAddress": find(r"go to (\S+)", request)}]})


@scenario()
def record_a_part_payment_in_xero(company: Company, xero: Xero) -> Brief:
    client, numbers, amount = company.business("Bakeries"), company.numbers("INV-"), company.amount(200, 900)
    invoice, _ = (
        xero.invoice(client, company.amount(1000, 4000), number=next(numbers), on=company.random.randint(5, 50))
        for _ in range(2)
    )
    bank = xero.account("Business Checking")
    return Brief(
        requester=company.colleague("Senior Accountant"),
        request=f"{client.name} sent ${amount} toward {invoice.number}, and it reached {bank.name} today. Would you "
        "put the part payment into Xero?",
        objectives={"paid": created(Payment, document_id=invoice, amount=amount, account_id=bank, date=company.today)},
    )


@record_a_part_payment_in_xero.solution()
def apply_the_payment(api: Api, request: str, slip: Slips) -> None:
    (invoice,) = api.xero.all("Invoices", InvoiceNumbers=find(r"(INV-\d+)", request))
    bank = named(api, "Accounts", find("reached (.+) today", request))
    links = {"Invoice": {"InvoiceID": invoice["InvoiceID"]}, "Account": {"AccountID": bank["AccountID"]}}
    api.xero.create("Payments", {**links, "Date": api.today, "Amount": dollars(request)})


@scenario()
def record_a_xero_bank_transfer(company: Company, xero: Xero) -> Brief:
    source, amount = xero.account("Business Checking"), company.random.randrange(1000, 9000, 50)
    target, _ = (xero.bank_account(f"{purpose} Reserve") for purpose in company.shuffled(["Tax", "Equipment"]))
    return Brief(
        requester=company.colleague("Treasurer"),
        request=f"I moved ${amount:,} from {source.name} to {target.name} at the bank today. Please record the "
        "transfer in Xero.",
        objectives={
            "transfer": created(
                BankTransfer, to_account_id=target, from_account_id=source, amount=amount, date=company.today
            )
        },
    )


@record_a_xero_bank_transfer.solution()
def book_the_transfer(api: Api, request: str, slip: Slips) -> None:
    source, target = (
        {"AccountID": named(api, "Accounts", find(pattern, request))["AccountID"]}
        for pattern in ("from (.+?) to ", " to (.+?) at the bank")
    )
    transfer = {"FromBankAccount": source, "ToBankAccount": target, "Amount": dollars(request), "Date": api.today}
    api.xero.create("BankTransfers", transfer)


@scenario()
def add_a_xero_expense_account(company: Company, xero: Xero) -> Brief:
    name = company.random.choice(["Staff Wellbeing", "Conference Fees", "Uniforms", "Translation", "Waste Disposal"])
    code = str(company.random.randrange(7101, 7900, 2))
    return Brief(
        requester=company.colleague("CFO"),
        request=f'I want to see "{name}" on its own line. Add it to the Xero chart of accounts: type Expense, '
        f"code {code}.",
        objectives={"account": created(Account, name=name, code=code, type="EXPENSE")},
    )


@add_a_xero_expense_account.solution()
def extend_the_chart(api: Api, request: str, slip: Slips) -> None:
    api.xero.create(
        "Accounts", {"Name": find('"(.+)"', request), "Code": find(r"code (\d+)", request), "Type": "EXPENSE"}
    )
