"""What a company's books start with, and the ordinary trade that fills them."""

from simulators.xero.parts import AccountType, SystemAccount

CHECKING, SAVINGS, CAPITAL = "Business Checking", "Business Savings", "Share Capital"

ACCOUNTS: tuple[tuple[str, str, AccountType], ...] = (
    ("1200", "Accounts Receivable", "CURRENT"),
    ("1300", "Prepayments", "PREPAYMENT"),
    ("1400", "Inventory", "CURRENT"),
    ("1500", "Equipment", "FIXED"),
    ("1510", "Accumulated Depreciation", "FIXED"),
    ("2000", "Accounts Payable", "CURRLIAB"),
    ("2100", "Accrued Liabilities", "CURRLIAB"),
    ("2200", "Sales Tax", "CURRLIAB"),
    ("2300", "Deferred Revenue", "CURRLIAB"),
    ("3000", CAPITAL, "EQUITY"),
    ("3900", "Retained Earnings", "EQUITY"),
    ("4000", "Sales", "REVENUE"),
    ("4100", "Service Revenue", "REVENUE"),
    ("4800", "Interest Income", "OTHERINCOME"),
    ("5000", "Cost of Goods Sold", "DIRECTCOSTS"),
    ("6000", "Advertising", "EXPENSE"),
    ("6100", "Bank Fees", "EXPENSE"),
    ("6150", "Contract Labor", "EXPENSE"),
    ("6200", "Depreciation", "DEPRECIATN"),
    ("6300", "Freight and Courier", "EXPENSE"),
    ("6350", "General Expenses", "EXPENSE"),
    ("6400", "Office Expenses", "EXPENSE"),
    ("6450", "Meals and Entertainment", "EXPENSE"),
    ("6500", "Professional Fees", "EXPENSE"),
    ("6600", "Rent", "EXPENSE"),
    ("6650", "Repairs and Maintenance", "EXPENSE"),
    ("6700", "Software Subscriptions", "EXPENSE"),
    ("6750", "Telephone and Internet", "EXPENSE"),
    ("6800", "Travel", "EXPENSE"),
    ("6900", "Wages and Salaries", "EXPENSE"),
    ("7900", "Realized Currency Gains", "EXPENSE"),
)
SYSTEM_ACCOUNTS: dict[str, SystemAccount] = {
    "1200": "DEBTORS",
    "2000": "CREDITORS",
    "2200": "GST",
    "3900": "RETAINEDEARNINGS",
    "7900": "REALISEDCURRENCYGAIN",
}
FIRST_CODES = {"ASSET": 1020, "LIABILITY": 2400, "EQUITY": 3100, "REVENUE": 4200, "EXPENSE": 6010}
TAX_RATES = {"NONE": "Tax Exempt", "OUTPUT": "Tax on Sales", "INPUT": "Tax on Purchases"}
CURRENCY_NAMES = {
    "USD": "United States Dollar",
    "EUR": "Euro",
    "GBP": "British Pound",
    "CAD": "Canadian Dollar",
    "AUD": "Australian Dollar",
    "JPY": "Japanese Yen",
}

# Code, name, price and account.
ITEMS = (
    ("CONSULT", "Consulting, per hour", 150, "Service Revenue"),
    ("SUPPORT", "Support plan, per month", 480, "Service Revenue"),
    ("INSTALL", "On-site installation", 725, "Service Revenue"),
    ("KIT-STD", "Standard kit", 264, "Sales"),
    ("SPARES", "Spares pack", 89, "Sales"),
)
# By the last word of a vendor's name: the account, and what they bill for.
SPENDING = {
    "Supply": ("Office Expenses", ("Paper and toner", "Desk supplies", "Whiteboards")),
    "Freight": ("Freight and Courier", ("Outbound parcels", "Pallet delivery")),
    "Print": ("Advertising", ("Brochures", "Trade show banners", "Business cards")),
    "Facilities": ("Repairs and Maintenance", ("Office cleaning", "Air conditioning service")),
    "Software": ("Software Subscriptions", ("Monthly licences", "Additional storage")),
    "Telecom": ("Telephone and Internet", ("Fibre line", "Mobile plans")),
    "Catering": ("Meals and Entertainment", ("Team lunch", "Client workshop catering")),
    "Staffing": ("Contract Labor", ("Reception cover", "Temporary warehouse staff")),
}
