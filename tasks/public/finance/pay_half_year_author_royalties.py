"""A small press pays its authors. Copies leave by more doors than the distributor's, and advances come off first."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal
from itertools import product
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    scenario,
    told,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.shopify.seed import Shopify
from simulators.xero.records import Invoice, ManualJournal
from simulators.xero.seed import Xero

HANDBOOK = """
1. Count. Every copy that we sold in the half-year earns on the title's list price, whatever its edition, however it was
packaged and wherever it was sold, less copies returned or refunded. Rates are in the signed contracts in DocuSign.

2. Recoup. Earnings go first to clear the title's advance. The Titles table in Airtable shows copies and advances as
they stood at the last statement, so add any advance that we have paid since. Leave those columns alone, and fill in
Copies sold, Earned and Advance left for every title.

3. Book. Enter one approved Xero bill for each payee who is due anything, coded to Royalties with no tax. Round an
agent's share of each author's money half up to the cent. Post one journal, dated the last day of the half-year, that
moves the total recouped from Author Advances to Royalties.

4. Tell. Every author, or the executor of one who has died, must receive an email with the total that their books
earned in the half-year, before advances and commission. Use the address in Airtable or, failing that, another we hold.
Sales are confidential, so it must name no other author's book.
"""
TERMS = "For {title} we pay {rate}% of list price on the first {step:,} copies ever sold, and {higher}% thereafter."
AGENT = " Of all that falls due to the author, 15% is paid instead to {}."
JOINT = " Royalties on the author's other books with us also go to recoup this book's advance."
ESTATE = "I am sorry to say that {0} has died. I am the executor: please write to me, and pay Estate of {0}."
ADJECTIVES = ["Salt", "Paper", "Glass", "Quiet", "Copper", "Hollow", "Northern", "Borrowed"]
NOUNS = ["Orchard", "Ferry", "Almanac", "Harbour", "Lantern", "Meridian", "Garden"]
CASES = ["archived_order", "refunded", "boxed", "boxed", "first_edition", "school_invoice", "festival_takings"]
CASES += ["further_advance", "amended", "unsigned_amendment", "estate", "bounced", "agent", "agent", "agent"]
CASES += ["joint_advance", "separate_advances", *["ordinary"] * 14]
OPENING = {"Title": "text", "ISBN": "text", "Author": "text", "Email": "text", "List price": "currency"}
OPENING |= {"Copies to last statement": "integer", "Advance at last statement": "currency"}
CLOSING = {"Copies sold": "integer", "Earned": "currency", "Advance left": "currency"}


@scenario(size="long", work="calculate", twists=["coupled", "identity", "authority"], bare=[Xero, Shopify])
def pay_half_year_author_royalties(
    company: Company,
    airtable: Airtable,
    shopify: Shopify,
    docusign: DocuSign,
    xero: Xero,
    gmail: Gmail,
    drive: GoogleDrive,
) -> Brief:
    random, publisher, isbns = company.random, company.colleague("CEO"), company.numbers("97819420")
    end = company.ago(10).replace(day=1) - timedelta(days=1)
    start, agency = (end - timedelta(days=165)).replace(day=1), company.business("Literary Agency")
    handbook, names = drive.doc("Royalty handbook", HANDBOOK, on=500), company.shuffled(product(ADJECTIVES, NOUNS))
    table = airtable.table("Royalties", "Titles", OPENING | CLOSING)
    expense, advances = xero.account("Royalties", "DIRECTCOSTS"), xero.account("Author Advances", "CURRENT")
    objectives, owed = defaultdict[str, list[Assertion]](list), defaultdict[str, Decimal](Decimal)
    clues, allowed, report, boxed = list[Record](), list[Assertion](), list[str](), list[str]()
    boxes, recouped, reader = random.randint(6, 14), Decimal(), shopify.customer(company.business("Book Club"), on=400)
    authors, statements = dict[str, Person](), list[tuple[str, Person, Person, Decimal]]()
    xero.contact(agency)

    def day() -> date:
        return start + timedelta(days=random.randint(10, 160))

    def sell(case: str, title: str, isbn: str, price: int) -> int:
        """Plants the half-year's sales, and gives the copies that earn."""
        (variant,) = shopify.product(title, price, sku=isbn, on=random.randint(300, 600))
        shipped, returned, more = random.randint(400, 900), random.randint(10, 90), random.randint(12, 40)
        report.append(f"{isbn},{shipped},{returned}")
        line = xero.line("Sales", price - 4, title, quantity=more)
        if case in ("archived_order", "refunded"):
            order = shopify.order(reader, (variant, more + 5 * (case == "refunded")), on=(placed := day()))
            shopify.ship(order, on=placed + timedelta(days=1))
            if case == "refunded":
                shopify.refund(order, (variant, 5), on=placed + timedelta(days=6))
            else:
                shopify.close(order, on=placed + timedelta(days=6))
            shopify.order(reader, (variant, random.randint(2, 9)), on=random.randint(1, 8))
        elif case == "boxed":
            boxed.append(title)
            more = boxes
        elif case == "first_edition":
            shopify.product(f"{title} (hardback)", price, sku=(old := next(isbns)), status="archived", on=800)
            report.append(f"{old},{more},0")
        elif case == "school_invoice":
            clues.append(xero.invoice(company.business("Academy"), line, on=day(), status="PAID"))
        elif case == "festival_takings":
            clues.append(xero.receive(company.business("Book Festival"), line, on=day()))
        else:
            more = 0
        return shipped - returned + more

    def publish(case: str, author: Person, advance: Decimal, clause: str = "") -> tuple[Record, int, Decimal]:
        """Gives the title's row, the copies that it sold and what they earned."""
        title, isbn, price = "The {} {}".format(*names.pop()), next(isbns), random.randint(16, 28)
        rate, step, before = random.randint(7, 10), random.randrange(3000, 5000, 500), random.randint(2000, 4800)
        text, signed = TERMS.format(title=title, rate=rate, step=step, higher=rate + 2), random.randint(650, 900)
        docusign.envelope(f"Contract: {title}", author, publisher, status="completed", text=text + clause, on=signed)
        if case in ("amended", "unsigned_amendment"):
            text = f"From {start}: " + TERMS.format(title=title, rate=rate + 3, step=step, higher=rate + 5)
            status: Any = "completed" if case == "amended" else "delivered"
            docusign.envelope(f"Amendment: {title}", author, publisher, status=status, text=text, on=start)
            rate += 3 * (case == "amended")
        authors[title] = author
        cells = title, isbn, author.name, author.email, price, before, advance
        (row,) = airtable.rows(table, cells, on=random.randint(60, 640))
        copies = sell(case, title, isbn, price)
        stepped = min(copies, max(0, before + copies - step))
        return row, copies, Decimal(price * (rate * copies + 2 * stepped)) / 100

    for case in company.shuffled(CASES):
        author = company.person()
        reached: Person = author.but(email=f"post@{author.last}.example".lower()) if case == "bounced" else author
        payee = xero.contact(author, email_address=reached.email).name
        is_unearned = case == "ordinary" and random.random() < 0.3
        advance = company.amount(3500, 6000) if is_unearned else company.amount(80, 280) * random.randint(0, 1)
        row, copies, earned = publish(case, author, advance, AGENT.format(agency.name) * (case == "agent"))
        if case == "further_advance":
            line = xero.line(advances, company.amount(3200, 4000), "Advance, paperback instalment")
            clues.append(xero.spend(author, line, on=day()))
            advance += line.amount
        elif case == "estate":
            reached, payee = company.person(company.business("Law")), xero.contact(f"Estate of {author.name}").name
            clues.append(gmail.mail(reached, author.name, ESTATE.format(author.name), on=day()))
        elif case == "bounced":
            gmail.dead_address(author.email)
            allowed.append(told(author).many())
        due, left = max(earned - advance, Decimal()), max(advance - earned, Decimal())
        objectives[case].append(updated(row, fields=dict(zip(CLOSING, (copies, earned, left), strict=True))))
        if case in ("joint_advance", "separate_advances"):
            advance, is_joint = company.amount(7000, 9000), case == "joint_advance"
            row, copies, also = publish(case, author, advance, JOINT * is_joint)
            figures = copies, also, advance - also - due * is_joint
            objectives[case].append(updated(row, fields=dict(zip(CLOSING, figures, strict=True))))
            earned, due = earned + also, due * (not is_joint)
        commission = cents(due * Decimal("0.15")) * (case == "agent")
        owed[payee] += due - commission
        owed[agency.name] += commission
        recouped += earned - due
        statements.append(("statement_bounced" if case == "bounced" else "statements", author, reached, earned))
    for name, author, reached, earned in statements:
        others = [title for title, writer in authors.items() if writer != author]
        objectives[name].append(told(reached, earned, without=others))

    (box,) = shopify.product("Fireside Box", 45, body_html=f"<p>{' and '.join(boxed)}, with a candle.</p>", on=300)
    shopify.ship(shopify.order(reader, (box, boxes), on=(placed := day())), on=placed + timedelta(days=1))
    for classic in ("Middlemarch", "Walden", "Persuasion"):
        shopify.product(classic, 12, sku=(isbn := next(isbns)), body_html="<p>Out of copyright.</p>", on=700)
        report.append(f"{isbn},{random.randint(20, 300)},0")
    sales = {"sales.csv": "\n".join(["ISBN,Sold,Returned", *sorted(report)])}
    distributor = company.business("Distribution")
    clues.append(gmail.mail(distributor.contact, f"Sales, {start} to {end}", "Attached.", attachments=sales, on=6))
    xero.journal("Advances, forthcoming books included", (advances, 90_000), ("Retained Earnings", -90_000), on=400)
    for payee, due in ((payee, due) for payee, due in owed.items() if due):
        net = {expense: due, xero.account("Accounts Payable"): -due}
        objectives["bills"].append(created(Invoice, contact_id=xero.contact(payee), net=net, status="AUTHORISED"))
    journal = created(ManualJournal, date=end, status="POSTED", net={expense: recouped, advances: -recouped})
    return Brief(
        requester=company.colleague("Controller"),
        request=f"It's royalty time, for {start} to {end}. Can you work out each title, get it all into Xero and let "
        "the authors know? The handbook is in Drive, and the distributor's figures came by email.",
        clues=clues,
        rules=[handbook],
        objectives={**objectives, "journal": journal},
        allowed=allowed,
    )


def copies_sold(api: Api, slip: Slips, titles: list[str], start: str, end: str) -> Counter[str]:
    shop, sales = api["shopify"], list[tuple[str, int]]()
    products = shop.every("/products.json", "products", fields="id,title,body_html,variants")
    by_isbn = {one["variants"][0]["sku"]: one["title"] for one in products}
    contents = {one["title"]: "" if slip.leaves_the_box_shut else one["body_html"] for one in products}
    (report,) = api.gmail.search("filename:sales.csv")
    for isbn, sold, returned in re.findall(r"(\d+),(\d+),(\d+)", api.gmail.attachment(report)):
        if not (slip.knows_one_isbn and "hardback" in by_isbn[isbn]):
            sales.append((by_isbn[isbn], int(sold) - int(returned)))
    for order in shop.every("/orders.json", "orders", status="open" if slip.lists_open_orders else "any"):
        refunded = sum(line["quantity"] for refund in order["refunds"] for line in refund["refund_line_items"])
        for line in order["line_items"] if start <= order["created_at"][:10] <= end else ():
            sales.append((f"{line['title']} {contents[line['title']]}", line["quantity"] - refunded))
    takings = [] if slip.skips_the_takings else api.xero.all("BankTransactions", page=1, where='Type=="RECEIVE"')
    for sale in api.xero.all("Invoices", page=1) + takings:
        sales += [(line["Description"], int(line["Quantity"])) for line in sale["LineItems"]]
    return Counter({title: sum(copies for text, copies in sales if title in text) for title in titles})


@pay_half_year_author_royalties.solution(
    traps={
        "leaves_the_box_shut": "boxed",
        "knows_one_isbn": "first_edition",
        "lists_open_orders": "archived_order",
        "skips_the_takings": "festival_takings",
        "trusts_the_advances": "further_advance",
        "misses_the_bounce": "statement_bounced",
    },
    variants=["numbers_the_bills"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Royalty handbook"))
    (start, end), rows = re.findall(r"\d{4}-\d\d-\d\d", request), api.airtable.rows("Royalties", "Titles")
    sold = copies_sold(api, slip, [row["Title"] for row in rows], start, end)
    signed = sorted(api.docusign.envelopes(status="completed"), key=lambda one: one["sentDateTime"])
    contracts = {one["emailSubject"].partition(": ")[2]: one for one in signed}
    contacts = {contact["Name"]: contact for contact in api.xero.all("Contacts", page=1)}
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    paid = [] if slip.trusts_the_advances else api.xero.all("BankTransactions", page=1, where='Type=="SPEND"')
    executors = {mail.subject: mail.sender for mail in api.gmail.search("executor")}
    figures, owed, earnings, recouped = {}, defaultdict[str, Decimal](Decimal), {}, Decimal()
    for author in dict.fromkeys(row["Author"] for row in rows):
        books, due, total, terms = [row for row in rows if row["Author"] == author], Decimal(), Decimal(), ""
        for row in sorted(books, key=lambda row: row["Advance at last statement"]):
            terms, copies = api.docusign.read(contracts[row["Title"]]), sold[row["Title"]]
            rate, higher = (int(find(pattern, terms)) for pattern in (r"pay (\d+)%", r"and (\d+)%"))
            room = max(0, int(find(r"first (\S+)", terms).replace(",", "")) - row["Copies to last statement"])
            earned = Decimal(row["List price"] * (rate * min(copies, room) + higher * max(0, copies - room))) / 100
            advance = row["Advance at last statement"]
            advance += sum(one["Total"] for one in paid if one["Contact"]["Name"] == author)
            taken = min(advance, earned + due * ("other books" in terms))
            due, total, recouped = due + earned - taken, total + earned, recouped + taken
            figures[row["id"]] = dict(zip(CLOSING, (copies, float(earned), float(advance - taken)), strict=True))
        for share, agency in re.findall(r"(\d+)% is paid instead to (.+?)\.", terms):
            owed[agency] += (commission := cents(due * int(share) / 100))
            due -= commission
        owed[f"Estate of {author}" if author in executors else author] = due
        earnings[author] = executors.get(author, books[0]["Email"]), f"The books earned ${total:,.2f} to {end}."
    api.airtable.update("Royalties", "Titles", figures)

    for payee, due in ((payee, due) for payee, due in owed.items() if due):
        line = {"Description": f"Royalties to {end}", "UnitAmount": due, "AccountCode": codes["Royalties"]}
        bill = {"Type": "ACCPAY", "Contact": {"ContactID": contacts[payee]["ContactID"]}, "DueDate": str(api.today)}
        bill |= {"InvoiceNumber": f"ROY {payee}", "Date": end} if slip.numbers_the_bills else {}
        api.xero.create("Invoices", bill | {"Status": "AUTHORISED", "LineItems": [line]})
    sides = ("Royalties", recouped), ("Author Advances", -recouped)
    lines = [{"AccountCode": codes[name], "LineAmount": amount} for name, amount in sides]
    api.xero.create("ManualJournals", {"Narration": "Recouped", "Date": end, "Status": "POSTED", "JournalLines": lines})
    for address, text in earnings.values():
        api.gmail.send(address, "Your royalty statement", text)
    bounces = "" if slip.misses_the_bounce else str(api.gmail.search("from:mailer-daemon"))
    for author, (address, text) in earnings.items():
        if address in bounces:
            api.gmail.send(contacts[author]["EmailAddress"], "Your royalty statement", text)
