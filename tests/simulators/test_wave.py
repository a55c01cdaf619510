from decimal import Decimal

import pytest

from simulators.wave.records import Invoice, Mail, MoneyTransaction
from tests.simulators.graphs import Graph

CREATE = """mutation($input: InvoiceCreateInput!) { invoiceCreate(input: $input) {
invoice { id invoiceNumber status total { value minorUnitValue } } } }"""
PAY = """mutation($id: ID!, $amount: Decimal!) { invoicePaymentCreateManual(input: {invoiceId: $id, amount: $amount,
paymentAccountId: "<bank_account_id>", paymentDate: "2027-03-10", paymentMethod: CASH}) {
invoicePayment { id invoice { status } } } }"""
RECORD = """mutation($input: MoneyTransactionCreateInput!) {
moneyTransactionCreate(input: $input) { transaction { id } } }"""


@pytest.fixture
def wave():
    return Graph("wave")


def invoice(*items, **fields):
    items = [{"productId": "<product_id>", **item} for item in items or [{}]]
    return {"businessId": "<businessId>", "customerId": "<customer_id>", "items": items, **fields}


def withdrawal(amount, *lines, account="<bank_account_id>"):
    anchor = {"accountId": account, "amount": amount, "direction": "WITHDRAWAL"}
    details = {"externalId": "one", "date": "2027-03-10", "description": "Paper"}
    return {"businessId": "<businessId>", **details, "anchor": anchor, "lineItems": list(lines)}


def books(wave, selection):
    return next(iter(wave.ask(f"{{ business {{ {selection} }} }}").values()))


def test_a_discount_comes_off_before_tax(wave):
    taxed = {"quantity": 2, "unitPrice": "50", "taxes": [{"salesTaxId": "<sales_tax_id>"}]}
    given = invoice(taxed, {"unitPrice": 100}, discounts=[{"discountType": "PERCENTAGE", "percentage": 10}])
    assert wave.ask(CREATE, input=given)["invoice"]["total"] == {"value": "185.40", "minorUnitValue": "18540"}


def test_an_invoice_is_taxed_at_the_rate_of_its_date(wave):
    wave.ask(
        """mutation { salesTaxPatch(input: {id: "<sales_tax_id>", rates: [{effective: "2027-04-01", rate: 0.1}]}) {
        didSucceed } }"""
    )
    item = {"unitPrice": 100, "taxes": [{"salesTaxId": "<sales_tax_id>"}]}
    made = [wave.ask(CREATE, input=invoice(item, invoiceDate=day))["invoice"] for day in ("2027-03-31", "2027-04-01")]
    assert [one["total"]["value"] for one in made] == ["106.00", "110.00"]


def test_invoice_numbers_follow_the_latest_and_are_not_reused(wave):
    wave.ask(CREATE, input=invoice(invoiceNumber="B-009"))
    assert wave.ask(CREATE, input=invoice())["invoice"]["invoiceNumber"] == "B-010"
    assert wave.error(CREATE, input=invoice(invoiceNumber="B-009"))["extensions"]["code"] == "NOT_UNIQUE"


def test_a_draft_is_neither_paid_nor_sent_and_an_approved_invoice_reaches_its_recipients(wave):
    send = 'mutation($id: ID!) { invoiceSend(input: {invoiceId: $id, to: "AP@b.example"}) { invoice { status } } }'
    wave.error(PAY, id="<draft_id>", amount=1)
    wave.error(send, id="<draft_id>")
    wave.ask('mutation { invoiceApprove(input: {invoiceId: "<draft_id>"}) { didSucceed } }')
    assert wave.ask(send, id="<draft_id>") == {"invoice": {"status": "SENT"}}
    assert wave.world.first(Mail).delivery(wave.world).to == ("ap@b.example",)


def test_the_status_follows_the_payments(wave):
    id = wave.ask(CREATE, input=invoice({"unitPrice": 100}, status="SAVED"))["invoice"]["id"]
    payments = [wave.ask(PAY, id=id, amount=amount)["invoicePayment"] for amount in (40, 60, 5)]
    assert [payment["invoice"]["status"] for payment in payments] == ["PARTIAL", "PAID", "OVERPAID"]
    wave.ask("mutation($id: ID!) { invoicePaymentDelete(input: {id: $id}) { didSucceed } }", id=payments[1]["id"])
    assert wave.world.get(Invoice, id).amount_due == 55


def test_only_what_a_task_plants_is_overdue(wave):
    customer = wave.seed.customer(wave.seed.names.person())
    late = wave.seed.invoice(customer, wave.seed.product("Lesson", 45), on=40)
    assert books(wave, "invoices(status: OVERDUE) { edges { node { id } } }")["edges"] == [{"node": {"id": late.id}}]
    assert (
        books(wave, f'customer(id: "{customer.id}") {{ overdueAmount {{ value }} }}')["overdueAmount"]["value"]
        == "45.00"
    )


@pytest.mark.parametrize("balance", ["INCREASE", "DEBIT"])
def test_a_transactions_net_is_the_same_however_its_side_is_spelt(wave, balance):
    line = {"accountId": "<expense_account_id>", "amount": "42.50", "balance": balance}
    made = wave.world.get(MoneyTransaction, wave.ask(RECORD, input=withdrawal(42.5, line))["transaction"]["id"])
    bank, expense = wave.samples["bank_account_id"], wave.samples["expense_account_id"]
    assert made.implied(wave.world)["net"] == {bank: Decimal("-42.5"), expense: Decimal("42.5")}
    assert wave.error(RECORD, input=withdrawal(42.5, line))["extensions"]["code"] == "NOT_UNIQUE"


def test_a_transaction_must_balance_around_one_anchor(wave):
    line = {"accountId": "<expense_account_id>", "amount": 10}
    cash = line | {"accountId": wave.seed.account("Cash on Hand").id}
    assert "does not balance" in wave.error(RECORD, input=withdrawal(11, line))["message"]
    assert "MULTIPLE_POSSIBLE_ANCHORS" in wave.error(RECORD, input=withdrawal(10, cash))["message"]
    assert "anchor" in wave.error(RECORD, input=withdrawal(10, line, account="<income_account_id>"))["message"]


def test_the_books_balance_and_receivables_are_what_is_unpaid(wave):
    item = {"taxes": [{"salesTaxId": "<sales_tax_id>"}]}
    wave.ask(CREATE, input=invoice(item, status="SAVED", discounts=[{"discountType": "FIXED", "amount": 7}]))
    accounts = [
        edge["node"] for edge in books(wave, "accounts { edges { node { name balance normalBalanceType } } }")["edges"]
    ]
    assert sum(Decimal(one["balance"]) * (1 if one["normalBalanceType"] == "DEBIT" else -1) for one in accounts) == 0
    unpaid = books(wave, "invoices(status: UNPAID) { edges { node { amountDue { value } } } }")["edges"]
    receivable = next(one["balance"] for one in accounts if one["name"] == "Accounts Receivable")
    assert Decimal(receivable) == sum(Decimal(edge["node"]["amountDue"]["value"]) for edge in unpaid) > 0


def test_pages_give_each_invoice_once_in_the_order_asked(wave):
    selection = "{ edges { node { id total { value } } } }"
    pages = [
        books(wave, f"invoices(page: {n}, pageSize: 10, sort: TOTAL_DESC) {selection}")["edges"] for n in (1, 2, 3)
    ]
    nodes = [edge["node"] for page in pages for edge in page]
    totals = [Decimal(node["total"]["value"]) for node in nodes]
    assert totals == sorted(totals, reverse=True)
    assert sorted(node["id"] for node in nodes) == sorted(invoice.id for invoice in wave.world.all(Invoice))
