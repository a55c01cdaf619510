"""A telescope shop closes its affiliates' month. One order in the wrong hands changes the rate on all the others."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    cents,
    created,
    dollars,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks
from simulators.shopify.records import Address, DiscountCode, Order
from simulators.shopify.seed import Shopify

CLOSE = """
Here is how the affiliate close goes. Months run on office time.

An order belongs to the partner whose Shopify discount it used or, failing that, whose ref is in the link that it
landed on. It counts for nobody if it was cancelled, or was a self-purchase: one sent to any home, past or present,
that we have on record for that partner.

Net sales are the goods ordered in the month, less the goods refunded in the month, whenever those were ordered. Take
both after discounts, and without tax or shipping. Net sales of ${tier:,} or more earn the upper rate on the whole, and
less earns the base rate. Round to the cent. Rates and payee are those in force for the month under the partner's
agreement, which only an amendment signed by them and by me can change.

Due is the commission, plus what was last carried out, less anything that we have already paid toward it. Under $50,
it is carried out. Otherwise enter one bill in QuickBooks, to Affiliate Commissions, dated the month's last day, in the
vendor's currency. For this close a Canadian dollar is worth ${rate}; round to the cent there too.

Give each partner a row in Statements, in the Affiliates base, in US dollars and with 0 for nothing. Email each their
commission, also in US dollars, and nothing about any other partner.

Three self-purchases in the month end a partnership. Settle the month as usual, set the partner's Status to Ended, and
end their discount at once. Do not delete it.
"""
AGREEMENT = "Affiliate agreement with {name}, of {home}. The base rate is {base}% and the upper rate is {upper}%."
RAISE = "With effect from {day}, the base rate is {base}% and the upper rate is {upper}%."
GOODS = {
    "Plossl eyepiece set": 200,
    "Star diagonal": 240,
    "Field binoculars": 290,
    "Steel tripod": 330,
    "Guide camera": 400,
}
HALIFAX = {"country_code": "CA", "city": "Halifax", "province_code": "NS", "zip": "B3H 4R2"}
CASES = ["code_beats_link", "link_lost_to_code", "second_code", "last_evening", "refunded", "advance", "canadian"]
CASES += ["amended", "not_amended", "new_payee", "small", "carried_in", "two_at_home", "three_at_home", "moved_house"]
CASES += ["former_home"]


@dataclass
class Partner:
    person: Person
    home: Address
    code: DiscountCode
    ref: str
    row: Row
    base: int
    carried: Decimal
    sales: Decimal = Decimal(0)


def written(home: Address) -> str:
    return f"{home.address1}, {home.city}"


@scenario(size="long", work="calculate", twists=["coupled", "units", "authority"], today=lambda day: 4 <= day.day <= 12)
def settle_monthly_affiliate_commissions(
    company: Company, shopify: Shopify, airtable: Airtable, docusign: DocuSign, books: QuickBooks, gmail: Gmail
) -> Brief:
    random, head, manager = (
        company.random,
        company.colleague("Head of Marketing"),
        company.colleague("Campaign Manager"),
    )
    last = company.ago(company.today.day)
    first, tier, exchange = (
        last.replace(day=1),
        random.randrange(1500, 1801, 100),
        Decimal(random.randint(71, 78)) / 100,
    )
    month, month_before = f"{last:%Y-%m}", f"{first - timedelta(days=1):%Y-%m}"
    clues: list[Record] = [gmail.mail(head, "The affiliate close", CLOSE.format(tier=tier, rate=exchange), on=2)]
    expense = books.account("Affiliate Commissions", "Expense")
    texts = dict.fromkeys(["Name", "Email", "Home", "Discount", "Ref"], "text")
    roster = airtable.table("Affiliates", "Partners", {**texts, "Status": ["Active", "Ended"]})
    figures = dict.fromkeys(["Net sales", "Commission", "Carried out"], "currency")
    statements = airtable.table("Affiliates", "Statements", {"Month": "text", "Partner": roster, **figures})
    airtable.table("Affiliates", "Applicants", {"Name": "text", "Channel": "url"})
    shopify.sales_tax(random.randint(5, 8))
    goods = [shopify.product(title, price)[0] for title, price in GOODS.items()]
    (telescope,), refs = shopify.product("Ten-inch Dobsonian", 1400), company.numbers("p")
    buyers, former_home = [shopify.customer(company.person()) for _ in range(10)], shopify.address(company.person())

    def rates(base: int) -> dict[str, int]:
        return {"base": base, "upper": base + 4}

    def enrol(case: str) -> Partner:
        person, base, ref, age = company.person(), random.randint(8, 11), next(refs), random.randint(250, 400)
        home = shopify.address(person, **(HALIFAX if case == "canadian" else {}))
        title = f"Affiliate: {person.name}"
        code = shopify.discount(f"SKY{ref[1:]}", percent=10, title=title, starts=age - 2)
        text = AGREEMENT.format(
            name=person.name, home=written(former_home if case == "former_home" else home), **rates(base)
        )
        docusign.envelope(f"Affiliate agreement: {person.name}", person, head, status="completed", text=text, on=age)
        books.vendor(person, currency="CAD" if case == "canadian" else "USD")
        (row,) = airtable.rows(roster, [person.name, person.email, written(home), title, ref, "Active"], on=age)
        sales = Decimal(random.randrange(650, 1400))
        sales = Decimal(3700 // base + random.randrange(60)) if case == "carried_in" else sales
        carried = sales * base / 100 if case == "carried_in" else Decimal(0)
        airtable.rows(
            statements, [month_before, [row], sales, sales * base / 100, carried], on=first + timedelta(days=4)
        )
        return Partner(person, home, code, ref, row, base, carried)

    def order(credit: Partner | None, item: Any = None, *, on: date | None = None, **fields: Any) -> Order:
        """An order that adds to the net sales of `credit`, if anyone's."""
        day = on or first + timedelta(days=random.randint(2, 22))
        placed = shopify.order(random.choice(buyers), item or random.choice(goods), on=day, postage=15, **fields)
        shopify.ship(placed, on=day + timedelta(days=1))
        if credit:
            credit.sales += placed.subtotal_price
        return shopify.close(placed, on=day + timedelta(days=2)) if random.random() < 0.6 else placed

    def link(partner: Partner) -> str:
        return f"/collections/all?ref={partner.ref}"

    partners = {
        case: enrol(case) for case in company.shuffled([*CASES, *(f"plain_{n}" for n in range(company.count(1)))])
    }
    for case, partner in partners.items():
        order(partner, code=partner.code)
        if case not in ("small", "carried_in"):
            order(partner, landing_site=link(partner))
            order(partner, code=partner.code, landing_site=link(partner))
        if case in ("advance", "canadian", "new_payee", "amended"):
            order(partner, telescope, code=partner.code)

    winner, loser, podcaster = partners["code_beats_link"], partners["link_lost_to_code"], partners["second_code"]
    order(winner, telescope, code=winner.code, landing_site=link(loser))
    order(loser, code=shopify.discount("WELCOME5", percent=5, starts=500), landing_site=link(loser))
    shopify.cancel(
        shopify.order(buyers[0], telescope, code=loser.code, on=first + timedelta(days=8)), on=first + timedelta(days=9)
    )
    on_air = shopify.code(shopify.rule_of(podcaster.code), "CLEARSKIES", on=90)
    order(podcaster, telescope, code=on_air)
    owl, returner = partners["last_evening"], partners["refunded"]
    order(owl, telescope, code=owl.code, on=datetime.combine(last, time(23, 20), company.zone))
    order(None, code=owl.code, on=datetime.combine(first - timedelta(days=1), time(23, 40), company.zone))
    earlier = order(None, goods[1], code=returner.code, on=first - timedelta(days=12))
    shopify.refund(earlier, goods[1], on=first + timedelta(days=6), note="Returned unused")
    returner.sales -= earlier.subtotal_price
    shopify.refund(order(returner, goods[2], code=returner.code), goods[2], on=1, note="Returned unused")

    new_home = shopify.address(partners["moved_house"].person)
    news = f"Has moved to {written(new_home)}. Send review samples there."
    clues.append(airtable.comment(partners["moved_house"].row, manager, news, on=first - timedelta(days=15)))
    airtable.comment(winner.row, manager, "Would like a review sample of the new tripod.", on=20)
    for case, others in {
        "two_at_home": [],
        "three_at_home": [partners["three_at_home"].home],
        "moved_house": [new_home],
        "former_home": [former_home],
    }.items():
        for home in (partners[case].home, partners[case].home, *others):
            alias = company.person()
            order(
                None, code=partners[case].code, shipping_address=home.but(first_name=alias.first, last_name=alias.last)
            )

    def amend(case: str, text: str, signer: Person = head, *, is_signed: bool = True) -> None:
        person, day = partners[case].person, first - timedelta(days=random.randint(6, 20))
        subject = f"Affiliate amendment: {person.name}"
        docusign.envelope(subject, person, signer, status="completed" if is_signed else "delivered", text=text, on=day)

    partners["amended"].base += 2
    amend("amended", RAISE.format(day=first, **rates(partners["amended"].base)))
    amend("not_amended", RAISE.format(day=first, **rates(14)), manager)
    amend("plain_0", RAISE.format(day=first, **rates(13)), is_signed=False)
    amend("canadian", RAISE.format(day=last + timedelta(days=1), **rates(12)))
    promise = f"You have earned it: from {first} I am putting both of your rates up by three points."
    gmail.mail(head, "Your rates", promise, to=[loser.person], cc=[company.me], on=first - timedelta(days=5))
    studio, advance = company.business("Media"), random.randrange(40, 81, 5)
    amend("new_payee", f"With effect from {first}, all commission is payable to {studio.name}.")
    ahead = books.line(expense, advance, f"Toward commission for {month}")
    clues.append(books.expense(partners["advance"].person, ahead, on=first + timedelta(days=17)))

    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    now = datetime.combine(company.today, time(9, 30), company.zone)
    for case, partner in partners.items():
        person, rule = partner.person, shopify.rule_of(partner.code)
        commission = cents(partner.sales * rates(partner.base)["upper" if partner.sales >= tier else "base"] / 100)
        due = commission + partner.carried - (advance if case == "advance" else 0)
        row = {"Partner": [partner.row], "Month": month, "Net sales": partner.sales, "Commission": commission}
        names = [other.person.name for other in partners.values() if other is not partner]
        objectives[case] += [
            created(Row, fields=row | {"Carried out": due if due < 50 else 0}, table=statements),
            told(person, commission, without=names, via=[Message]),
        ]
        if due >= 50:
            rate = exchange if case == "canadian" else 1
            total, vendor = cents(due / rate), books.vendor(studio if case == "new_payee" else person)
            net = {expense: cents(total * rate), books.account("Accounts Payable"): -cents(total * rate)}
            objectives[case].append(created(Bill, vendor_id=vendor, date=last, total=total, net=net))
        if case in ("three_at_home", "moved_house", "former_home"):
            ended = updated(rule, ends_at=between(now - timedelta(days=1), now + timedelta(hours=1)))
            objectives[case] += [ended, updated(partner.row, fields={"Status": "Ended"})]
        else:
            guardrails[f"discount_{case}"] = untouched(rule)
    return Brief(
        requester=head,
        request=f"Please run the affiliate close for {last:%B}: work out what each partner earned, enter the bills, "
        "and deal with anyone who broke the terms. I emailed you the steps the other day.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=guardrails,
    )


def read_terms(api: Api, partners: list[Any], head: str, first: date, slip: Slips) -> None:
    """Adds each partner's rates and payee, and the home in their agreement."""
    envelopes = api.docusign.envelopes(search_text="Affiliate", status="completed", include="recipients")
    for envelope in sorted(envelopes, key=lambda envelope: envelope["sentDateTime"]):
        theirs, ours = (signer["email"] for signer in envelope["recipients"]["signers"])
        partner, text = next(one for one in partners if one["Email"] == theirs), api.docusign.read(envelope)
        is_early = any(day > str(first) for day in re.findall(r"effect from ([\d-]+)", text))
        if is_early or (ours != head and not slip.anyone_may_sign):
            continue
        partner["rates"] = re.findall(r"(\d+)%", text) or partner["rates"]
        partner["payee"] = find(r"payable to (.+?)\.", text) if "payable to" in text else partner["Name"]
        partner["homes"] += "" if slip.reads_only_rates else text


def net_sales(api: Api, partners: list[Any], month: str, slip: Slips) -> None:
    """Adds each partner's discount, net sales and number of self-purchases."""

    def in_month(record: Any) -> bool:
        return f"{datetime.fromisoformat(record['created_at']).astimezone(api.zone):%Y-%m}" == month

    shop, by_code, by_ref = api["shopify"], {}, {partner["Ref"]: partner for partner in partners}
    rules = {rule["title"]: rule["id"] for rule in shop.every("/price_rules.json", "price_rules")}
    for partner in partners:
        partner |= {"rule": rules[partner["Discount"]], "sales": Decimal(0), "own": 0}
        for code in shop.get(f"/price_rules/{partner['rule']}/discount_codes.json")["discount_codes"]:
            if code["code"].startswith("SKY") or not slip.one_code_each:
                by_code[code["code"]] = partner
    fields = "created_at,cancelled_at,subtotal_price,discount_codes,landing_site,shipping_address,refunds"
    for order in shop.every("/orders.json", "orders", status="any", fields=fields):
        coded = next((by_code.get(code["code"]) for code in order["discount_codes"]), None)
        linked = by_ref.get((order.get("landing_site") or "").partition("ref=")[2])
        owner = (linked or coded) if slip.link_beats_code else (coded or linked)
        if not owner or order.get("cancelled_at") or (slip.this_months_orders and not in_month(order)):
            continue
        if "{address1}, {city}".format(**order["shipping_address"]) in owner["homes"]:
            owner["own"] += in_month(order)
            continue
        returned = [line for refund in order["refunds"] if in_month(refund) for line in refund["refund_line_items"]]
        owner["sales"] += Decimal(order["subtotal_price"]) * in_month(order)
        owner["sales"] -= sum(Decimal(line["subtotal"]) for line in returned)


@settle_monthly_affiliate_commissions.solution(
    traps={
        "link_beats_code": "link_lost_to_code",
        "one_code_each": "second_code",
        "this_months_orders": "refunded",
        "skips_row_comments": "moved_house",
        "reads_only_rates": "former_home",
        "anyone_may_sign": "not_amended",
        "skips_checks": "advance",
    },
    variants=["ends_at_midnight"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    (steps,), books = api.gmail.search("subject:affiliate subject:close"), api.quickbooks
    last = api.today - timedelta(days=api.today.day)
    month, partners = f"{last:%Y-%m}", api.airtable.rows("Affiliates", "Partners")
    for partner in partners:
        remarks = [] if slip.skips_row_comments else api.airtable.comments("Affiliates", "Partners", partner)
        partner["homes"] = " ".join([partner["Home"], *(remark["text"] for remark in remarks)])
    read_terms(api, partners, steps.sender, last.replace(day=1), slip)
    net_sales(api, partners, month, slip)
    carried = {row["Partner"][0]: row["Carried out"] for row in api.airtable.rows("Affiliates", "Statements")}
    vendors = {vendor["DisplayName"]: vendor for vendor in books.query("Vendor")}
    (account,), paid = books.query("Account", "Name = 'Affiliate Commissions'"), Counter[str]()
    for check in [] if slip.skips_checks else books.query("Purchase", f"TxnDate >= '{last.replace(day=1)}'"):
        paid[check["EntityRef"]["name"]] += check["TotalAmt"] if month in str(check["Line"]) else 0

    for partner in partners:
        base, upper = map(int, partner["rates"])
        commission = cents(partner["sales"] * (upper if partner["sales"] >= dollars(steps.text) else base) / 100)
        due = commission + carried[partner["id"]] - paid[partner["Name"]]
        if due >= dollars(steps.text, "Under"):
            vendor = vendors[partner["payee"]]
            rate = dollars(steps.text, "Canadian") if vendor["CurrencyRef"]["value"] == "CAD" else 1
            line = {"Amount": cents(due / rate), "DetailType": "AccountBasedExpenseLineDetail"}
            line["AccountBasedExpenseLineDetail"] = {"AccountRef": {"value": account["Id"]}}
            bill = {"VendorRef": {"value": vendor["Id"]}, "TxnDate": last, "Line": [line]}
            books.save("Bill", bill | {"CurrencyRef": vendor["CurrencyRef"], "ExchangeRate": rate})
            due = Decimal(0)
        row = {"Month": month, "Partner": [partner["id"]], "Net sales": partner["sales"], "Commission": commission}
        api.airtable.post(
            api.airtable.path("Affiliates", "Statements"), {"records": [{"fields": row | {"Carried out": due}}]}
        )
        api.gmail.send(partner["Email"], f"Your commission for {last:%B}", f"You earned ${commission:,}.")
        if partner["own"] >= 3:
            ends = datetime.combine(api.today, time(0 if slip.ends_at_midnight else 9), api.zone)
            api["shopify"].put(f"/price_rules/{partner['rule']}.json", {"price_rule": {"ends_at": ends.isoformat()}})
            api.airtable.update("Affiliates", "Partners", {partner["id"]: {"Status": "Ended"}})
