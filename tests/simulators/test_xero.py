from datetime import date
from decimal import Decimal

import pytest

from simulators.core.records import fields_marked
from simulators.xero.records import Contact, Invoice, InvoiceEmail, ManualJournal, Note, Payment
from tests.simulators.bench import Bench


@pytest.fixture
def xero():
    return Bench("xero")


def complaint(response):
    return response.body["Elements"][0]["ValidationErrors"][0]["Message"]


def report(xero, name, **params):
    """The cells of each row, by the row's label."""
    sections = xero.get(f"/Reports/{name}", **params)["Reports"][0]["Rows"][1:]
    rows = [[cell["Value"] for cell in row["Cells"]] for section in sections for row in section["Rows"]]
    return {label: cells for label, *cells in rows}


def payment(invoice_id, amount, **fields):
    return {"Invoice": {"InvoiceID": invoice_id}, "Account": {"Code": "1000"}, "Amount": amount, **fields}


def journal(*lines, **fields):
    coded = [{"AccountCode": code, "LineAmount": amount} for code, amount in lines]
    return {"Narration": "Accrual", "Status": "POSTED", "JournalLines": coded, **fields}


def test_a_payment_settles_a_bill_as_a_consequence_and_deleting_it_reopens_the_bill(xero):
    assert "exceeds" in complaint(xero.refused("PUT", "/Payments", payment("<bill_id>", 640.01)))
    paid = xero.ok("PUT", "/Payments", payment("<bill_id>", 640))["Payments"][0]["PaymentID"]
    bill = xero.world.get(Invoice, xero.samples["bill_id"])
    assert (bill.status, bill.amount_due) == ("PAID", 0)
    assert [write.kind for write in xero.world.journal if not write.derived] == [Payment]
    assert xero.world.get(Payment, paid).implied(xero.world)["settles"] == {bill.id: 640}
    assert {"total", "amount_due"} <= fields_marked(Invoice, "derived")

    xero.ok("POST", f"/Payments/{paid}", {"Status": "DELETED"})
    assert xero.world.get(Payment, paid).gone()
    assert xero.get("/Invoices/<bill_id>")["Invoices"][0]["Status"] == "AUTHORISED"


def test_a_part_paid_invoice_can_be_recoded_but_not_voided_or_repriced(xero):
    shown = xero.get("/Invoices/<invoice_id>")["Invoices"][0]
    shown["LineItems"][0]["AccountCode"] = "4100"
    assert xero.ok("POST", "/Invoices", shown)["Invoices"][0]["LineItems"] == shown["LineItems"]
    xero.refused("POST", "/Invoices/<invoice_id>", {"Status": "VOIDED"})
    cheaper = [{"Description": "Less", "UnitAmount": 1700, "AccountCode": "4000"}]
    xero.refused("POST", "/Invoices/<invoice_id>", {"LineItems": cheaper})


def test_a_draft_posts_nothing_and_cannot_be_paid_or_voided(xero):
    before = report(xero, "TrialBalance")
    draft = xero.seed.bill(xero.seed.names.business("Malt"), 900, on=1, status="DRAFT")
    assert report(xero, "TrialBalance") == before
    xero.refused("PUT", "/Payments", payment(draft.id, 900))
    xero.refused("POST", f"/Invoices/{draft.id}", {"Status": "VOIDED"})
    xero.ok("POST", f"/Invoices/{draft.id}", {"Status": "AUTHORISED"})
    assert report(xero, "TrialBalance") != before


def test_net_is_the_same_however_a_journal_is_split_and_an_unbalanced_one_is_refused(xero):
    bodies = journal(("6600", 90), ("2100", -90)), journal(("2100", -90), ("6600", 40), ("6600", 50), ("6800", 0))
    made = xero.ok("PUT", "/ManualJournals", {"ManualJournals": bodies})["ManualJournals"]
    nets = [xero.world.get(ManualJournal, one["ManualJournalID"]).implied(xero.world)["net"] for one in made]
    assert nets == [{xero.seed.account("Rent").id: 90, xero.seed.account("Accrued Liabilities").id: -90}] * 2
    assert "debits" in complaint(xero.refused("PUT", "/ManualJournals", journal(("6600", 90), ("2100", -80))))
    xero.refused("PUT", "/ManualJournals", journal(("6600", 90), ("1000", -90)))


@pytest.mark.parametrize(("basis", "totals"), [("Exclusive", (120, 24, 144)), ("Inclusive", (100, 20, 120))])
def test_tax_is_added_to_or_taken_out_of_line_amounts(xero, basis, totals):
    line = {"Description": "Oak", "LineAmount": 120, "AccountCode": "5000", "TaxType": xero.seed.tax_rate("VAT", 20).id}
    bill = {"Type": "ACCPAY", "Contact": {"Name": "New Mill"}, "LineAmountTypes": basis, "LineItems": [line]}
    shown = xero.ok("PUT", "/Invoices", bill)["Invoices"][0]
    assert (shown["SubTotal"], shown["TotalTax"], shown["Total"]) == totals
    assert xero.world.first(Contact, name="New Mill").is_supplier


def test_unit_prices_keep_four_places_only_when_asked(xero):
    bill = {"Type": "ACCPAY", "Contact": {"Name": "Mill"}, "LineItems": [{"Quantity": 1000, "UnitAmount": 0.1234}]}
    totals = [xero.ok("PUT", "/Invoices", bill, params)["Invoices"][0]["Total"] for params in ({}, {"unitdp": 4})]
    assert totals == [120, 123.4]


def test_paying_a_foreign_bill_at_another_rate_realises_the_difference(xero):
    seed = xero.seed
    seed.currency("EUR", "0.9")
    bill = seed.bill(seed.names.business("GmbH"), 1000, on=20, currency="EUR", rate="0.8")
    paid = xero.ok("PUT", "/Payments", payment(bill.id, 1000, CurrencyRate=1))["Payments"][0]["PaymentID"]
    expected = {"Accounts Payable": 1250, "Business Checking": -1000, "Realized Currency Gains": -250}
    assert xero.world.get(Payment, paid).implied(xero.world)["net"] == {
        seed.account(name).id: amount for name, amount in expected.items()
    }


def test_credit_is_allocated_only_to_its_own_contact_and_up_to_what_remains(xero):
    def allocation(invoice_id, amount):
        return (
            "PUT",
            "/CreditNotes/<credit_note_id>/Allocations",
            {"Invoice": {"InvoiceID": invoice_id}, "Amount": amount},
        )

    xero.refused(*allocation("<bill_id>", 10))
    xero.refused(*allocation("<invoice_id>", 201))
    xero.ok(*allocation("<invoice_id>", 200))
    assert xero.get("/CreditNotes/<credit_note_id>")["CreditNotes"][0]["Status"] == "PAID"
    assert xero.get("/Invoices/<invoice_id>")["Invoices"][0]["AmountDue"] == 1000


def test_the_reports_agree_with_each_other_and_with_the_documents(xero):
    sheet, trial = report(xero, "BalanceSheet"), report(xero, "TrialBalance")
    profit = report(xero, "ProfitAndLoss", fromDate="2027-01-01", toDate="2027-03-31")
    unpaid = xero.world.all(Invoice, type="ACCREC", status="AUTHORISED")
    assert sheet["Net Assets"] == sheet["Total Equity"]
    assert sheet["Current Year Earnings"] == profit["Net Profit"]
    assert trial["Total"][2] == trial["Total"][3]
    assert report(xero, "BankSummary")["Total"][-1:] == sheet["Total Bank"]
    assert Decimal(sheet["Accounts Receivable"][0]) == sum(invoice.amount_due for invoice in unpaid) - 200
    assert all(invoice.due_date > xero.world.today for invoice in xero.world.all(Invoice, status="AUTHORISED"))


def test_reports_look_back_to_a_date_and_split_by_tracking(xero):
    seed, aged = xero.seed, {"contactId": "<contact_id>"}
    assert report(xero, "AgedReceivablesByContact", **aged, date="2027-03-02")["Total"][-1] == "1800.00"
    assert report(xero, "AgedReceivablesByContact", **aged)["Total"][-1] == "1000.00"
    seed.journal("Trip", seed.line("Travel", 70, "Fares", seed.tracking("Region", "West")), ("Prepayments", -70), on=1)
    by_region = report(xero, "ProfitAndLoss", trackingCategoryID="<tracking_category_id>")
    assert by_region["Travel"] == ["70.00", "0.00", "70.00"]


def test_nothing_is_posted_or_voided_in_a_locked_period(xero):
    xero.seed.lock(date(2027, 3, 8))
    assert "lock" in complaint(
        xero.refused("PUT", "/ManualJournals", journal(("6600", 9), ("2100", -9), Date="2027-03-08"))
    )
    xero.refused("POST", "/Invoices/<bill_id>", {"Status": "VOIDED"})
    xero.ok("PUT", "/Payments", payment("<bill_id>", 640))


def test_where_and_order_work_in_any_letter_case_and_lines_come_only_with_a_page(xero):
    where = 'contact.contactid==guid("<supplier_id>") AND (Total>=75 || Reference!=null) && Date>DateTime(2027,1,31)'
    found = xero.get("/invoices", WHERE=where, order="total desc")["Invoices"]
    assert [bill["Total"] for bill in found] == [640, 75]
    assert found[0]["LineItems"] == []
    assert len(xero.get("/Invoices", where=where, page=1)["Invoices"][0]["LineItems"]) == 1
    assert len(xero.get("/Contacts", where='Name.ToLower().EndsWith("bakery") AND NOT IsSupplier')["Contacts"]) == 1
    for bad in ("Total>1 OR Colour==1", "Status=='PAID'", "Date>DateTime(2027,13,1)"):
        assert xero.refused("GET", "/Invoices", params={"where": bad}).body["Type"] == "QueryParseException"


def test_a_batch_fails_whole_unless_errors_are_itemised_and_a_key_makes_it_run_once(xero):
    batch = {"Payments": [payment("<bill_id>", 40), payment("<bill_id>", 9000)]}
    xero.refused("PUT", "/Payments", batch)
    for _ in range(2):
        reply = xero.ok("PUT", "/Payments", batch, {"summarizeErrors": False}, {"Idempotency-Key": "run-1"})
    assert [one["StatusAttributeString"] for one in reply["Payments"]] == ["OK", "ERROR"]
    assert xero.world.get(Invoice, xero.samples["bill_id"]).amount_due == 600


def test_an_emailed_invoice_reaches_the_contact_and_a_note_stays_inside(xero):
    xero.ok("POST", "/Invoices/<invoice_id>/Email", {})
    xero.ok("PUT", "/Contacts/<contact_id>/History", {"HistoryRecords": [{"Details": "Called them."}]})
    contact = xero.world.get(Contact, xero.samples["contact_id"])
    assert xero.world.all(InvoiceEmail)[-1].delivery(xero.world).to == (contact.email_address,)
    assert xero.world.all(Note)[-1].note_on() == contact.id
    xero.refused("POST", "/Invoices/<bill_id>/Email")


def test_two_quoted_clauses_both_apply():
    xero = Bench("xero")
    bills = xero.get("/Invoices", where='Type=="ACCPAY"')["Invoices"]
    both = xero.get("/Invoices", where='Type=="ACCPAY" AND Status=="AUTHORISED"')["Invoices"]
    assert both == [bill for bill in bills if bill["Status"] == "AUTHORISED"] != []
