"""The kinds of account, and the chart that a new business starts with."""

TYPES = {
    "ASSET": "CASH_AND_BANK MONEY_IN_TRANSIT RECEIVABLE RECEIVABLE_INVOICES INVENTORY PROPERTY_PLANT_EQUIPMENT "
    "DEPRECIATION_AND_AMORTIZATION VENDOR_PREPAYMENTS_AND_CREDITS OTHER_CURRENT_ASSETS OTHER_LONG_TERM_ASSETS",
    "LIABILITY": "CREDIT_CARD LOANS PAYABLE SALES_TAX DUE_FOR_PAYROLL DUE_TO_YOU_AND_OTHER_OWNERS "
    "CUSTOMER_PREPAYMENTS_AND_CREDITS OTHER_CURRENT_LIABILITY OTHER_LONG_TERM_LIABILITY",
    "EQUITY": "NON_RETAINED_EARNINGS RETAINED_EARNINGS",
    "INCOME": "INCOME DISCOUNTS OTHER_INCOME UNCATEGORIZED_INCOME",
    "EXPENSE": "EXPENSE COST_OF_GOODS_SOLD PAYMENT_PROCESSING_FEES PAYROLL_EXPENSES UNCATEGORIZED_EXPENSE",
}
TYPE_OF = {subtype: type for type, subtypes in TYPES.items() for subtype in subtypes.split()}
SYSTEM = ("RECEIVABLE_INVOICES", "SALES_TAX", "UNCATEGORIZED_INCOME", "UNCATEGORIZED_EXPENSE")
"""Subtypes whose accounts only Wave makes."""
BANKING = ("CASH_AND_BANK", "CREDIT_CARD")

STARTER = {
    "Business Checking": "CASH_AND_BANK",
    "Cash on Hand": "CASH_AND_BANK",
    "Transfer Clearing": "MONEY_IN_TRANSIT",
    "Accounts Receivable": "RECEIVABLE_INVOICES",
    "Business Credit Card": "CREDIT_CARD",
    "Owner Investment / Drawings": "NON_RETAINED_EARNINGS",
    "Sales": "INCOME",
    "Sales Discounts": "DISCOUNTS",
    "Uncategorized Income": "UNCATEGORIZED_INCOME",
    "Bank Service Charges": "EXPENSE",
    "Computer – Software": "EXPENSE",
    "Meals and Entertainment": "EXPENSE",
    "Office Supplies": "EXPENSE",
    "Postage and Delivery": "EXPENSE",
    "Professional Fees": "EXPENSE",
    "Rent Expense": "EXPENSE",
    "Telephone – Wireless": "EXPENSE",
    "Travel Expense": "EXPENSE",
    "Uncategorized Expense": "UNCATEGORIZED_EXPENSE",
}


def normal_balance(type: str) -> str:
    return "DEBIT" if type in ("ASSET", "EXPENSE") else "CREDIT"
