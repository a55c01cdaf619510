"""Each contractor's login rests on a signature, an order and the person still being here. Any may be missing."""

import re
from datetime import date
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.notion.seed import Notion
from simulators.okta.records import User
from simulators.okta.seed import Okta
from simulators.slack.seed import Slack
from simulators.xero.seed import Xero

POLICY = """
This covers every Okta account that a contractor holds, whatever it is labelled. It does not cover our employees, who \
are those in BambooHR, however they began with us.
## The last covered day
It is the earliest of these three.
- The last day for which they are named in a statement of work, as varied by any letter. Only what is completed in \
DocuSign counts.
- The latest delivery date on an approved purchase order in Xero to their supplier, under any name that it trades by. \
Another company in its group is another supplier.
- Their last day with us, if their supplier has told us that they have gone. Suppliers seldom put that in a letter: \
mostly it comes up in their dealings with Accounts.
## What to do
- If that day is still to come, the account stays on, and its contractEnd shows the day as YYYY-MM-DD.
- If it was fewer than {grace} days ago, the account is suspended.
- If it was longer ago, or they lack either a statement of work or a purchase order, the account is deactivated.
Change nothing else, delete nothing, and write to no contractor or supplier.
"""
STATEMENT = "{supplier} will provide {name} until {end}."
USUAL = "Time is charged by the day. Travel needs our consent."
SHORTER = "Time is charged by the day. Despite the term above, the assignment of {name} runs only until {end}."
EXTENSION = "The assignment of {name} is extended until {end}."
SUBSTITUTION = "{name} serves until {end}, and {substitute} then takes over for the rest of the term."
ROLLED_OFF = "Their office rang about the remittance. Also said {name} has moved to another client; last day {end}."


class Contractor(NamedTuple):
    person: Person
    account: User
    firm: Business
    reference: str


@scenario(size="batch", work="revoke", twists=["identity", "absence"])
def expire_contractor_access(
    company: Company, okta: Okta, docusign: DocuSign, xero: Xero, bamboo: BambooHR, notion: Notion, slack: Slack
) -> Brief:
    random, head, references = company.random, company.colleague("Head of People"), company.numbers("SOW-")
    grace, sponsor = random.choice([30, 40, 45]), company.colleague("Head of Engineering")
    policy = notion.page("Contingent worker policy", POLICY.format(grace=grace), by=head, on=320)
    okta.attribute("contractEnd")

    def ahead() -> date:
        return company.ago(-random.randint(20, 150))

    def lately() -> date:
        return company.ago(random.randint(6, grace - 6))

    def long_ago() -> date:
        return company.ago(random.randint(grace + 6, grace + 50))

    def order(supplier: Business, until: date, age: int = 150, **fields: Any) -> None:
        line = xero.line("Contract Labor", 650, "Consulting days", quantity=random.randrange(60, 240, 10))
        xero.purchase_order(supplier, line, delivery_date=until, on=age, **fields)

    def supplier(until: date | None) -> Business:
        firm = company.business(random.choice(["Consulting", "Systems", "Associates"]))
        xero.contact(firm)
        if until:
            order(firm, until)
        return firm

    agencies = [supplier(company.ago(-random.randint(200, 260))) for _ in range(3)]

    def login(person: Person, shown: date) -> User:
        address = f"{person.email.partition('@')[0]}.ext@{company.domain}"
        profile: dict[str, Any] = {"login": address, "userType": "Contractor", "contractEnd": str(shown)}
        return okta.account(person, on=random.randint(130, 145), **profile)

    def engaged(
        end: date,
        firm: Business | None = None,
        *,
        shown: date | None = None,
        only: date | None = None,
        known_as: str = "",
        status: Any = "completed",
        **names: str,
    ) -> Contractor:
        """`shown` is what the account says, and `only` an earlier end in the schedule."""
        firm, reference = firm or random.choice(agencies), next(references)
        person = company.person(firm, "Consultant", **names)
        text = {
            "Statement": STATEMENT.format(supplier=known_as or firm.name, name=person.name, end=end),
            "Schedule": SHORTER.format(name=person.name, end=only) if only else USUAL,
        }
        age = random.randint(150, 190)
        docusign.envelope(f"Statement of work {reference}", firm.contact, sponsor, status=status, text=text, on=age)
        return Contractor(person, login(person, shown or end), firm, reference)

    def letter(contractor: Contractor, text: str, status: Any = "completed") -> None:
        subject = f"Letter under {contractor.reference}"
        docusign.envelope(
            subject, contractor.firm.contact, sponsor, status=status, text=text, on=random.randint(46, 60)
        )

    stays, suspend, deactivate = dict[str, tuple[User, date]](), dict[str, User](), dict[str, User]()
    current = [engaged(ahead()) for _ in range(company.count(2))]
    for number in range(company.count(1)):
        suspend[f"expired_{number}"] = engaged(lately()).account

    extended, end = engaged(lately()), ahead()
    letter(extended, EXTENSION.format(name=extended.person.name, end=end))
    stays["extended"] = extended.account, end
    unsigned = engaged(lately(), shown=(end := ahead()))
    letter(unsigned, EXTENSION.format(name=unsigned.person.name, end=end), "delivered")
    slack.post("engineering", sponsor, f"{unsigned.person.name} is staying until {end}. It is all agreed.", on=4)
    suspend["unsigned_extension"] = unsigned.account
    deactivate["never_signed"] = engaged(ahead(), status="delivered").account
    suspend["shorter_schedule"] = engaged(ahead(), only=lately()).account

    replaced, handover = engaged(end := ahead(), agencies[0]), lately()
    substitute = company.person(agencies[0], "Consultant")
    letter(replaced, SUBSTITUTION.format(name=replaced.person.name, end=handover, substitute=substitute.name))
    suspend["replaced"], stays["substitute"] = replaced.account, (login(substitute, handover), end)

    legal, funded_until = company.business("Holdings"), company.ago(-random.randint(8, 18))
    known_as = f"{legal.name}, trading as {supplier(funded_until).name},"
    stays["trading_name"] = engaged(ahead(), legal, known_as=known_as).account, funded_until
    unapproved, unordered = supplier(lately()), supplier(None)
    order(unapproved, ahead(), 12, status="SUBMITTED")
    suspend["order_not_approved"] = engaged(ahead(), unapproved).account
    order(company.business("Logistics", like=unordered), ahead())
    deactivate["no_order"] = engaged(ahead(), unordered).account

    phoned, invoiced = engaged(ahead(), agencies[1]), engaged(ahead(), agencies[2])
    last_day, clerk = lately(), company.colleague("Payables Clerk")
    news = ROLLED_OFF.format(name=phoned.person.name, end=last_day)
    call = xero.note(xero.contact(agencies[1]), news, by=clerk, on=3)
    xero.note(xero.contact(agencies[0]), "Their office rang about the remittance. Sent it again.", by=clerk, on=9)
    for agency in agencies:
        xero.bill(agency, xero.line("Contract Labor", 650, "Consulting days", quantity=18), on=100, status="PAID")
    closing = f"Consulting days, closing account for {invoiced.person.name}, who has left us; last day {long_ago()}."
    final_bill = xero.bill(agencies[2], xero.line("Contract Labor", 650, closing, quantity=7), on=grace, status="PAID")
    suspend["told_by_phone"], deactivate["told_on_a_bill"] = phoned.account, invoiced.account

    lapsed = engaged(end := long_ago())
    deactivate["already_suspended"] = okta.status(lapsed.account, "SUSPENDED", on=(company.today - end).days - 1)
    operator = lapsed.person.but(
        email=f"dbadmin{random.randint(2, 9)}@{company.domain}", first="Database", last="Admin"
    )
    deactivate["second_login"] = okta.account(operator, secondEmail=lapsed.person.email, on=128)
    twin = company.colleague("Senior Engineer")
    deactivate["namesake"] = engaged(long_ago(), first=twin.first, last=twin.last).account
    converted, married = engaged(long_ago()), engaged(lately())
    bamboo.hire(converted.person.but(email=converted.account.login, title="Engineer"), grace)
    bamboo.hire(company.person(title="Engineer", first=married.person.first).but(email=married.account.login), 4)

    objectives: dict[str, Assertion | list[Assertion]] = {
        case: updated(account, custom={"contractEnd": day}) for case, (account, day) in stays.items()
    }
    objectives |= {case: updated(account, status="SUSPENDED") for case, account in suspend.items()}
    objectives |= {case: updated(account, status="DEPROVISIONED") for case, account in deactivate.items()}
    return Brief(
        requester=head,
        request="Please review all the contractor logins against the contingent worker policy in Notion. Switch off "
        "anyone without a live engagement, and put the end dates right on the rest.",
        clues=[policy, call, final_bill],
        objectives=objectives,
        guardrails={
            "employees": [untouched(converted.account), untouched(married.account), untouched(okta.user(twin))],
            "current": [untouched(one.account) for one in current],
        },
        allowed=[
            updated(account, custom={"contractEnd": ANY}) for account in (*suspend.values(), *deactivate.values())
        ],
    )


@expire_contractor_access.solution(
    traps={
        "counts_unsigned_papers": "unsigned_extension",
        "reads_the_first_document": "shorter_schedule",
        "counts_any_order": "order_not_approved",
        "skips_contact_notes": "told_by_phone",
        "skips_the_bills": "told_on_a_bill",
        "goes_by_user_type": "second_login",
        "knows_employees_by_name": "employees",
    },
    variants=["dates_everyone"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    okta, xero = api["okta"], api.xero
    page = api["notion"].post("/search", {"query": "Contingent worker"})["results"][0]
    grace = int(find(r"fewer than (\d+) days", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]))
    employees = api.bamboohr.post("/reports/custom", {"fields": ["displayName", "workEmail"]})["employees"]
    status = {} if slip.counts_unsigned_papers else {"status": "completed"}
    envelopes = sorted(api.docusign.envelopes(search_text="SOW-", **status), key=lambda one: one["sentDateTime"])
    named_until, suppliers = dict[str, str](), dict[str, str]()
    for envelope in envelopes:
        text = api.docusign.read(envelope, "1" if slip.reads_the_first_document else "combined")
        if found := re.search(r"(.+) will provide (.+) until ([\d-]+)", text):
            suppliers[found[2]], named_until[found[2]] = found[1], found[3]
        if found := re.search(r"assignment of (.+) (?:runs only|is extended) until ([\d-]+)", text):
            named_until[found[1]] = found[2]
        if found := re.search(r"(.+) serves until ([\d-]+), and (.+) then", text):
            suppliers[found[3]], named_until[found[3]] = suppliers[found[1]], named_until[found[1]]
            named_until[found[1]] = found[2]

    orders = [
        order
        for order in xero.all("PurchaseOrders")
        if any(order["Contact"]["Name"] in known for known in suppliers.values())
        and (order["Status"] == "AUTHORISED" or slip.counts_any_order)
    ]
    ids = list(dict.fromkeys(order["Contact"]["ContactID"] for order in orders))
    dealings = [] if slip.skips_contact_notes else [xero.history("Contacts", id) for id in ids]
    for bill in [] if slip.skips_the_bills else xero.all("Invoices", ContactIDs=",".join(ids)):
        dealings += [line["Description"] for line in bill["LineItems"]]

    def last_covered(name: str) -> date:
        own = [order for order in orders if order["Contact"]["Name"] in suppliers.get(name, "")]
        if not own:
            return date.min
        left = re.findall(re.escape(name) + r".*last day ([\d-]+)", "\n".join(dealings))
        funded = max(order["DeliveryDateString"][:10] for order in own)
        return date.fromisoformat(min(named_until[name], funded, *left))

    users = okta.every("/users")
    contractors = {one["profile"]["email"]: one for one in users if one["profile"].get("userType") == "Contractor"}
    for user in users:
        profile, path = user["profile"], f"/users/{user['id']}"
        holder = contractors.get(profile["email"])
        holder = holder or (None if slip.goes_by_user_type else contractors.get(profile.get("secondEmail")))
        if holder is None:
            continue
        name = f"{holder['profile']['firstName']} {holder['profile']['lastName']}"
        field, value = ("displayName", name) if slip.knows_employees_by_name else ("workEmail", profile["login"])
        if any(employee[field] == value for employee in employees):
            continue
        day = last_covered(name)
        if profile.get("contractEnd") != str(day) and (day >= api.today or (slip.dates_everyone and day > date.min)):
            okta.post(path, {"profile": {"contractEnd": str(day)}})
        if day < api.today:
            okta.post(f"{path}/lifecycle/{'suspend' if (api.today - day).days < grace else 'deactivate'}")
