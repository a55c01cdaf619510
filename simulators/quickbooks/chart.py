"""What a company's books start with, and the ordinary trade that fills them."""

from simulators.quickbooks.parts import AccountType, Role

CHECKING, SAVINGS, CARD, CAPITAL = "Checking", "Savings", "Company Card", "Opening Balance Equity"
UNDEPOSITED, GENERAL = "Undeposited Funds", "General Expenses"

# Number, name, type, subtype, and what QuickBooks itself posts there.
ACCOUNTS: tuple[tuple[str, str, AccountType, str, Role | None], ...] = (
    ("1000", CHECKING, "Bank", "Checking", None),
    ("1010", SAVINGS, "Bank", "Savings", None),
    ("1200", "Accounts Receivable", "Accounts Receivable", "AccountsReceivable", "receivable"),
    ("1250", UNDEPOSITED, "Other Current Asset", "UndepositedFunds", "undeposited"),
    ("1300", "Prepaid Expenses", "Other Current Asset", "PrepaidExpenses", None),
    ("1400", "Inventory Asset", "Other Current Asset", "Inventory", None),
    ("1500", "Equipment", "Fixed Asset", "MachineryAndEquipment", None),
    ("1510", "Accumulated Depreciation", "Fixed Asset", "AccumulatedDepreciation", None),
    ("2000", "Accounts Payable", "Accounts Payable", "AccountsPayable", "payable"),
    ("2050", CARD, "Credit Card", "CreditCard", None),
    ("2100", "Accrued Liabilities", "Other Current Liability", "OtherCurrentLiabilities", None),
    ("2200", "Sales Tax Payable", "Other Current Liability", "SalesTaxPayable", "sales_tax"),
    ("2300", "Deferred Revenue", "Other Current Liability", "OtherCurrentLiabilities", None),
    ("3000", CAPITAL, "Equity", "OpeningBalanceEquity", None),
    ("3900", "Retained Earnings", "Equity", "RetainedEarnings", "retained_earnings"),
    ("4000", "Sales", "Income", "SalesOfProductIncome", None),
    ("4100", "Service Revenue", "Income", "ServiceFeeIncome", None),
    ("4700", "Discounts Given", "Income", "DiscountsRefundsGiven", "discounts"),
    ("4800", "Interest Earned", "Other Income", "InterestEarned", None),
    ("5000", "Cost of Goods Sold", "Cost of Goods Sold", "SuppliesMaterialsCogs", None),
    ("6000", "Advertising", "Expense", "AdvertisingPromotional", None),
    ("6100", "Bank Charges", "Expense", "BankCharges", None),
    ("6150", "Contract Labor", "Expense", "CostOfLabor", None),
    ("6300", "Shipping and Delivery", "Expense", "ShippingFreightDelivery", None),
    ("6350", GENERAL, "Expense", "OtherMiscellaneousServiceCost", None),
    ("6400", "Office Supplies", "Expense", "OfficeGeneralAdministrativeExpenses", None),
    ("6450", "Meals", "Expense", "EntertainmentMeals", None),
    ("6500", "Legal and Professional Fees", "Expense", "LegalProfessionalFees", None),
    ("6600", "Rent", "Expense", "RentOrLeaseOfBuildings", None),
    ("6650", "Repairs and Maintenance", "Expense", "RepairMaintenance", None),
    ("6700", "Dues and Subscriptions", "Expense", "DuesSubscriptions", None),
    ("6750", "Utilities", "Expense", "Utilities", None),
    ("6800", "Travel", "Expense", "Travel", None),
    ("6900", "Payroll Expenses", "Expense", "PayrollExpenses", None),
    ("7000", "Depreciation", "Other Expense", "Depreciation", None),
    ("7900", "Exchange Gain or Loss", "Other Expense", "ExchangeGainOrLoss", "exchange"),
)
TERM_DAYS = (0, 15, 30, 60)
PAYMENT_METHODS = {
    "Check": "NON_CREDIT_CARD",
    "ACH": "NON_CREDIT_CARD",
    "Cash": "NON_CREDIT_CARD",
    "Card": "CREDIT_CARD",
}

# Name, price and income account.
ITEMS = (
    ("Design hours", 135, "Service Revenue"),
    ("Maintenance visit", 320, "Service Revenue"),
    ("Staff workshop", 950, "Service Revenue"),
    ("Starter bundle", 410, "Sales"),
    ("Refill pack", 58, "Sales"),
)
# By the last word of a vendor's name: the account, and what they charge for.
SPENDING = {
    "Supply": ("Office Supplies", ("Printer ink", "Notebooks and pens", "Monitor arms")),
    "Freight": ("Shipping and Delivery", ("Ground shipments", "Overnight courier")),
    "Print": ("Advertising", ("Postcard mailing", "Window signs", "Catalog reprint")),
    "Facilities": ("Repairs and Maintenance", ("Janitorial service", "Lighting repairs")),
    "Software": ("Dues and Subscriptions", ("User seats", "Backup service")),
    "Telecom": ("Utilities", ("Internet service", "Phone lines")),
    "Catering": ("Meals", ("All-hands breakfast", "Customer lunch")),
    "Staffing": ("Contract Labor", ("Data entry temp", "Event staff")),
}
