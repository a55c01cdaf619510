from datetime import date
from decimal import Decimal

import pytest

from simulators.quickbooks.entities import OFFERS
from simulators.quickbooks.records import Bill, BillPayment, Invoice, JournalEntry, Payment, SentEmail
from tests.simulators.bench import Bench

COMPANY = "/company/<realmId>"


class Books(Bench):
    def read(self, entity, id):
        return self.get(f"{COMPANY}/{entity.lower()}/{id}")[entity]

    def save(self, entity, body, **params):
        return self.ok("POST", f"{COMPANY}/{entity.lower()}", body, params)[entity]

    def fault(self, entity, body, **params):
        """The error code of a write that must be refused."""
        return self.refused("POST", f"{COMPANY}/{entity.lower()}", body, params).body["Fault"]["Error"][0]["code"]

    def latest(self, entity, id, **changes):
        return {"Id": id, "SyncToken": self.read(entity, id)["SyncToken"], "sparse": True, **changes}

    def query(self, text):
        return self.get(f"{COMPANY}/query", query=text)["QueryResponse"]

    def report(self, name, **params):
        """The cells of each row and summary, by its label."""

        def cells(row):
            for inner in row.get("Rows", {}).get("Row", ()):
                yield from cells(inner)
            if data := row.get("Summary", row).get("ColData"):
                yield [cell["value"] for cell in data]

        return {label: rest for label, *rest in cells(self.get(f"{COMPANY}/reports/{name}", **params))}


@pytest.fixture
def books():
    return Books("quickbooks")


def payment(total, *shares, **fields):
    lines = [{"Amount": amount, "LinkedTxn": [{"TxnId": id, "TxnType": type}]} for type, id, amount in shares]
    return {"CustomerRef": {"value": "<customer_id>"}, "TotalAmt": total, "Line": lines, **fields}


def journal(*lines, **fields):
    details = [
        (abs(amount), {"PostingType": "Debit" if amount > 0 else "Credit", "AccountRef": {"value": id}})
        for id, amount in lines
    ]
    return {"Line": [{"Amount": amount, "JournalEntryLineDetail": detail} for amount, detail in details], **fields}


def test_a_sparse_update_keeps_what_a_full_one_clears_and_a_stale_token_is_refused(books):
    first = books.latest("Customer", "<customer_id>", Notes="Pays by check")
    assert "PrimaryEmailAddr" in books.save("Customer", first)
    assert books.fault("Customer", first) == "5010"
    full = books.save("Customer", books.latest("Customer", "<customer_id>", DisplayName="Renamed", sparse=False))
    assert not {"PrimaryEmailAddr", "Notes"} & full.keys()


def test_sending_any_record_back_whole_changes_only_its_token(books):
    books.seed.vendor(books.read("Vendor", "<vendor_id>")["DisplayName"], tax_identifier="12-3456789")
    assert books.read("Vendor", "<vendor_id>")["TaxIdentifier"] == "XXXXX6789"
    for offer in (offer for offer in OFFERS if offer.body):
        for record in books.world.all(offer.kind)[-12:]:
            books.save(offer.name, books.read(offer.name, record.id))
            saved = books.world.get(offer.kind, record.id)
            assert saved == record.but(sync_token=record.sync_token + 1, updated_at=saved.updated_at)


def test_a_payment_uses_credit_and_leaves_the_rest_unapplied(books):
    assert books.fault("Payment", payment(1301, ("Invoice", "<invoice_id>", 1301))) == "6000"
    made = books.save(
        "Payment", payment(1100, ("Invoice", "<invoice_id>", 1300), ("CreditMemo", "<credit_memo_id>", 300))
    )
    assert made["UnappliedAmt"] == 100
    assert books.world.get(Payment, made["Id"]).settles == {books.samples["invoice_id"]: 1300}
    assert [write.kind for write in books.world.journal if not write.derived] == [Payment]
    assert (
        books.read("Invoice", "<invoice_id>")["Balance"] == books.read("CreditMemo", "<credit_memo_id>")["Balance"] == 0
    )
    assert books.read("Customer", "<customer_id>")["Balance"] == -100


def test_voiding_a_payment_reopens_the_invoice_and_deleting_a_bill_unapplies_its_payment(books):
    voided = books.save("Payment", books.latest("Payment", "<payment_id>"), operation="update", include="void")
    assert (voided["TotalAmt"], voided["PrivateNote"]) == (0, "Voided")
    assert books.world.get(Payment, voided["Id"]).gone()
    assert books.read("Invoice", "<invoice_id>")["Balance"] == 1800

    books.fault("Bill", books.latest("Bill", "<bill_id>"), operation="void")
    books.save("Bill", books.latest("Bill", "<bill_id>"), operation="delete")
    assert books.world.get(Bill, books.samples["bill_id"]).gone()
    assert books.refused("GET", f"{COMPANY}/bill/<bill_id>").body["Fault"]["Error"][0]["code"] == "610"
    assert books.world.get(BillPayment, books.samples["bill_payment_id"]).unapplied == 140


def test_net_is_the_same_however_a_journal_is_split_and_bad_journals_are_refused(books):
    travel, accrued = books.samples["account_id"], books.samples["accrued_id"]
    for lines in ([(travel, 90), (accrued, -90)], [(accrued, -90), (travel, 100), (travel, -10)]):
        entry = books.world.get(JournalEntry, books.save("JournalEntry", journal(*lines))["Id"])
        assert entry.implied(books.world)["net"] == {travel: 90, accrued: -90}
    books.fault("JournalEntry", journal((travel, 90), (accrued, -80)))
    books.fault("JournalEntry", journal((travel, 90), (books.seed.account("Accounts Receivable").id, -90)))


def test_an_invoice_takes_tax_and_discount_and_checks_its_arithmetic(books):
    detail = {"ItemRef": {"value": "<item_id>"}, "Qty": 2, "UnitPrice": 100, "TaxCodeRef": {"value": "TAX"}}
    sold = {"Amount": 200, "DetailType": "SalesItemLineDetail", "SalesItemLineDetail": detail}
    discount = {"DetailType": "DiscountLineDetail", "DiscountLineDetail": {"PercentBased": True, "DiscountPercent": 10}}
    body = {"CustomerRef": {"value": "<customer_id>"}, "TxnTaxDetail": {"TxnTaxCodeRef": {"value": "<tax_code_id>"}}}
    made = books.save("Invoice", body | {"Line": [sold, discount]})
    expected = {"Accounts Receivable": 192, "Sales": -200, "Discounts Given": 20, "Sales Tax Payable": -12}
    assert books.world.get(Invoice, made["Id"]).implied(books.world)["net"] == {
        books.seed.account(name).id: amount for name, amount in expected.items()
    }
    assert books.fault("Invoice", body | {"Line": [sold | {"Amount": 250}]}) == "6070"
    assert books.fault("Invoice", body | {"Line": [sold], "DocNumber": made["DocNumber"]}) == "6140"


def test_a_deposit_clears_undeposited_funds_and_locks_its_payment(books):
    held = books.save("Payment", payment(250))["Id"]
    line = {"Amount": 250, "LinkedTxn": [{"TxnId": held, "TxnType": "Payment"}]}
    deposit = {"DepositToAccountRef": {"value": "<bank_id>"}, "Line": [line]}
    assert books.seed.balance("Undeposited Funds") == 250
    books.save("Deposit", deposit)
    assert books.seed.balance("Undeposited Funds") == 0
    books.fault("Deposit", deposit)
    assert books.fault("Payment", books.latest("Payment", held), operation="delete") == "6540"


def test_billing_an_order_in_full_closes_it_until_the_bill_is_deleted(books):
    order = books.read("PurchaseOrder", "<purchase_order_id>")
    link = {"TxnId": order["Id"], "TxnType": "PurchaseOrder"}
    bill = books.save("Bill", {"VendorRef": order["VendorRef"], "Line": order["Line"], "LinkedTxn": [link]})
    assert books.read("PurchaseOrder", order["Id"])["POStatus"] == "Closed"
    books.save("Bill", books.latest("Bill", bill["Id"]), operation="delete")
    assert books.read("PurchaseOrder", order["Id"])["POStatus"] == "Open"


def test_paying_a_foreign_bill_at_another_rate_posts_the_difference(books):
    seed = books.seed
    bill = seed.bill(seed.vendor("Rhein Werke", currency="EUR"), 1000, on=20, rate="1.1")
    assert books.read("Vendor", bill.vendor_id)["Balance"] == 1000
    expected = {"Accounts Payable": 1100, "Checking": -1200, "Exchange Gain or Loss": 100}
    assert seed.bill_payment(bill, on=1, rate="1.2").implied(books.world)["net"] == {
        seed.account(name).id: amount for name, amount in expected.items()
    }


def test_queries_filter_sort_page_and_hide_inactive_names(books):
    books.seed.vendor("O'Hara Signs", active=False)
    named = r"select DisplayName from vendor where DisplayName LIKE 'o\'hara%'"
    assert books.query(named) == {}
    assert books.query(f"{named} AND Active IN (true, false)")["Vendor"][0].keys() == {"Id", "DisplayName", "sparse"}
    everything = books.query("SELECT * FROM Bill ORDERBY TotalAmt DESC")["Bill"]
    assert (
        books.query("SELECT * FROM Bill ORDER BY TotalAmt DESC STARTPOSITION 3 MAXRESULTS 2")["Bill"] == everything[2:4]
    )
    unpaid = "SELECT COUNT(*) FROM Bill WHERE VendorRef = '<vendor_id>' AND Balance > '0' AND TxnDate >= '2027-03-01'"
    assert books.query(unpaid) == {"totalCount": 1}
    for bad in ("Balance > '0' OR Id = '1'", "PrivateNote = 'x'", "CustomerRef = '1'"):
        books.refused("GET", f"{COMPANY}/query", params={"query": f"SELECT * FROM Bill WHERE {bad}"})


def test_the_reports_agree_with_each_other_and_with_the_accounts(books):
    sheet, trial = books.report("BalanceSheet"), books.report("TrialBalance")
    assert sheet["Total Assets"] == sheet["Total Liabilities and Equity"]
    assert sheet["Net Income"] == books.report("ProfitAndLoss", summarize_column_by="Month")["Net Income"][-1:]
    assert trial["TOTAL"][0] == trial["TOTAL"][1]
    assert books.report("AgedReceivables")["TOTAL"][-1:] == sheet["Accounts Receivable"]
    assert books.report("AgedPayableDetail")["TOTAL"][-1:] == sheet["Accounts Payable"]
    assert books.report("GeneralLedger", account="<bank_id>")["Total Checking"][-1:] == sheet["Checking"]
    assert Decimal(str(books.read("Account", "<bank_id>")["CurrentBalance"])) == Decimal(sheet["Checking"][0])
    assert all(not found.balance or found.due_date > books.world.today for found in books.world.all(Invoice))


def test_reports_look_back_to_a_date_and_split_by_class_or_job(books):
    seed = books.seed
    invoice = seed.invoice("Late Payer", 700, on=100, due=30)
    seed.payment(invoice, on=5)
    assert books.report("AgedReceivables", report_date="2027-03-01")["Late Payer"][3] == "700.00"
    assert "Late Payer" not in books.report("AgedReceivables")
    job = seed.job("Late Payer", "Library")
    bill = seed.bill("Airline", seed.line("Travel", 70, "Fares", seed.class_("Retail"), job), on=1)
    assert bill.implied(books.world)["net_by_customer"] == {job.id: {books.samples["account_id"]: 70}}
    assert books.report("ProfitAndLoss", summarize_column_by="Classes")["Travel"] == ["70.00", "0.00", "70.00"]
    assert books.report("ProfitAndLoss", customer=job.id)["Net Income"] == ["-70.00"]


def test_closed_books_refuse_changes_to_amounts_but_not_to_memos(books):
    books.seed.close_books(date(2027, 3, 8))
    assert (
        books.fault("JournalEntry", journal(("<account_id>", 9), ("<accrued_id>", -9), TxnDate="2027-03-08")) == "6200"
    )
    assert books.fault("Bill", books.latest("Bill", "<bill_id>"), operation="delete") == "6200"
    assert books.save("Bill", books.latest("Bill", "<bill_id>", PrivateNote="Checked"))["PrivateNote"] == "Checked"


def test_a_request_id_runs_a_write_once_and_batch_items_fail_one_by_one(books):
    first, again = (books.save("Vendor", {"DisplayName": "Once"}, requestid="r-1") for _ in range(2))
    assert first == again
    items = [{"bId": name, "operation": "create", "Customer": {"DisplayName": name}} for name in ("once", "Twice")]
    taken, made = books.ok("POST", f"{COMPANY}/batch", {"BatchItemRequest": items})["BatchItemResponse"]
    assert (taken["Fault"]["Error"][0]["code"], made["Customer"]["DisplayName"]) == ("6240", "Twice")


def test_a_sent_invoice_shows_the_customers_message_and_not_the_private_note(books):
    notes = {"CustomerMemo": {"value": "Thank you"}, "PrivateNote": "Slow payer"}
    books.save("Invoice", books.latest("Invoice", "<invoice_id>", **notes))
    books.ok("POST", f"{COMPANY}/invoice/<invoice_id>/send", params={"sendTo": "ada@mail.example"})
    delivery = books.world.all(SentEmail)[-1].delivery(books.world)
    assert delivery.to == ("ada@mail.example",)
    assert "Thank you" in delivery.text
    assert "Slow payer" not in delivery.text
