"""A seed catalogue goes to press. Four versions were approved after a fashion, and the printer is not last year's."""

import math
import re
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, find, in_order, scenario, told, updated, withheld
from simulators.asana.seed import Asana
from simulators.canva.seed import LETTER, Canva
from simulators.core import Business
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks

RELEASE = """
Artwork: a version may go to press only if the Head of Marketing and the Seed Buyer have each approved it in Canva since
it was last edited, and neither has gone back on that. The proofs are linked from this task.

Quantity: the mailing house's latest count, plus the allocations of those stockists whose account with us is still open,
plus {spare}% of the two together, rounded up to the printer's full cartons. The Catalogue run workbook was right when
it was drawn up, and may not be now. Only the Head of Sales can change an allocation.

The printer is whoever has our open purchase order for the job in QuickBooks. Send one email, to wherever they now take
artwork, with the download link of a PDF export, the number of copies and the order's number. They print whatever they
are sent, so give no other artwork or order. Then complete this task.
"""
ACKNOWLEDGEMENT = """Order {number}, spring catalogue
Paper: 100 gsm silk, as agreed
Packing: {carton} to a carton
Artwork to: {to}
"""
TITLES = ["Spring catalogue v4", "Spring catalogue, new cover", "Spring catalogue (print)"]
PAGES = ["Spring seeds", "Tomatoes, beans and squash", "Sweet peas and cosmos", "How to order"]
WITHDRAWN = "Sorry, the tomato prices in this one are last year's. I take back my approval."
TASK = "Release the spring catalogue to the printer"


@scenario(size="deep", work="publish", twists=["stale", "authority"], today=lambda day: day.month in (1, 2))
def release_catalogue_artwork_to_printer(
    company: Company,
    canva: Canva,
    asana: Asana,
    gmail: Gmail,
    books: QuickBooks,
    sheets: GoogleSheets,
    drive: GoogleDrive,
) -> Brief:
    random, numbers, spare = company.random, company.numbers("PO-"), company.random.randint(2, 5)
    head, sales, designer, rep = map(
        company.colleague, ("Head of Marketing", "Head of Sales", "Content Designer", "Account Manager")
    )
    buyer, assistant = company.hire("Seed Buyer"), company.hire("Buying Assistant")
    project = asana.project("Spring catalogue", team="Marketing", owner=head, on=70)
    task = asana.task(
        project, TASK, RELEASE.format(spare=spare).strip(), by=head, assignee=company.me, due=company.today, on=40
    )

    titles = dict(zip(("sound", "taken_back", "by_the_assistant"), company.shuffled(TITLES), strict=True))
    designs, approvals = {}, {}
    for case, title in company.shuffled((titles | {"edited_since": "Spring catalogue final"}).items()):
        design = designs[case] = canva.design(title, *PAGES, size=LETTER, on=random.randint(20, 30))
        canva.edit(design, on=random.randint(13, 15))
        thread = canva.comment(design, designer, "Ready for sign-off.", on=12)
        canva.reply(thread, head, "Approved.", on=11)
        approvals[case] = canva.reply(
            thread, assistant if case == "by_the_assistant" else buyer, "Approved for Buying.", on=10
        )
        asana.comment(task, designer, f"Proof of {title}: {canva.link(thread)}", on=12)
        if case == "edited_since":
            canva.edit(design, "Spring seeds and bulbs", *PAGES[1:], on=4)
        elif case == "taken_back":
            second_look = canva.comment(design, buyer, WITHDRAWN, on=7)
    checks = asana.task(task, "Check the prices against the seed list", by=head, assignee=buyer, on=30)
    asana.comment(checks, buyer, f"I have left a note on one of the proofs: {canva.link(second_look)}", on=7)
    asana.complete(checks, by=buyer, on=7)

    former, printer, mailer = map(company.business, ("Press", "Litho", "Mailing"))
    prepress, paper = company.person(printer, "Prepress"), books.item("Printing", cost=1)

    def order(supplier: Business, job: str, age: int, status: str = "Open") -> PurchaseOrder:
        line = books.line(paper, random.randrange(6000, 9000, 50), job)
        return books.purchase_order(supplier, line, number=next(numbers), po_status=status, on=age)

    dropped, packets = order(former, "Spring catalogue", 45, "Closed"), order(former, "Spring seed packets", 9)
    current = order(printer, "Spring catalogue", 18)
    text = f"Thank you for order {dropped.number}. Just reply here with the artwork. We pack 250 to a carton."
    thread_with_former = gmail.mail(former.contact, "Spring catalogue artwork", text, on=43)
    gmail.reply(thread_with_former, former.contact, "Any news on the artwork for us? We have a slot free.", on=21)
    carton, text = random.choice([120, 140, 160]), "On 80 gsm we would pack 225 to a carton. Send anything to me."
    quote = gmail.mail(printer.contact, "Your catalogue quote", text, on=24)
    details = ACKNOWLEDGEMENT.format(number=current.number, carton=carton, to=prepress.email)
    acknowledgement = gmail.reply(
        quote, printer.contact, "Thanks for the order.", attachments={"Acknowledgement.pdf": details}, on=17
    )

    first_count = random.randint(14_000, 16_000)
    stockists = [
        company.business(trade) for trade in ("Nursery", "Garden Centre", "Farm Shop", "Hardware", "Growers", "Feed")
    ]
    allocations = dict(zip(stockists, random.sample(range(300, 900, 25), len(stockists)), strict=True))
    closed, raised, asked = random.sample(stockists, 3)
    accounts = {stockist: books.customer(stockist, on=500) for stockist in stockists}
    books.customer(accounts[closed], active=False, on=11)
    book = sheets.spreadsheet("Catalogue run", 38, owner=head)
    sheets.tab(book, "Stockists", ["Stockist", "Copies"], [(one.name, copies) for one, copies in allocations.items()])
    sheets.tab(book, "Basis", ["Item", "Figure"], [("Mailing count", first_count), ("Copies to a carton", 250)])
    more = allocations[raised] + random.choice([200, 225, 250])
    raising = drive.comment(book, sales, f"{raised.name} gets {more} this time.", on=14)
    drive.comment(book, rep, f"{asked.name} gets {allocations[asked] + 400} this time.", on=6)

    def run(mailed: int, size: int) -> int:
        stocked = sum(allocations.values()) - allocations[closed] - allocations[raised] + more
        return math.ceil(Decimal(mailed + stocked) * (100 + spare) / 100 / size) * size

    counts = range(first_count - random.randint(600, 900), 0, -37)
    mailed = next(n for n in counts if run(n, carton) not in (run(n, 225), run(n, 250)))
    counted = gmail.mail(
        mailer.contact, "Spring mailing count", f"Your file comes to {first_count:,} addresses.", on=39
    )
    recount = gmail.reply(counted, mailer.contact, f"With the movers taken out it is {mailed:,} addresses.", on=8)

    rivals = [*(design for case, design in designs.items() if case != "sound"), dropped.number, packets.number]
    wanted = designs["sound"], "design.pdf", run(mailed, carton), current.number
    return Brief(
        requester=head,
        request="The printer needs the spring seed catalogue today. Could you send them the signed-off artwork, with "
        "the quantity and our order number? Your Asana task says how it's done.",
        clues=[approvals["sound"], acknowledgement, recount, raising, current],
        rules=[task, second_look],
        objectives={
            "release": told(prepress, *wanted, without=rivals, cc=[printer.contact], via=[Message]),
            "task": updated(task, completed=True),
        },
        guardrails={
            "former_printer": withheld(from_=[f"@{former.domain}"]),
            "sent_first": in_order(told([prepress, printer.contact], via=[Message]), updated(task, completed=True)),
        },
    )


def releasable(api: Api, task: str, slip: Slips) -> list[str]:
    asana, canva = api["asana"], api["canva"]
    parts = [] if slip.skips_the_subtask else [one["gid"] for one in asana.every(f"/tasks/{task}/subtasks", "data")]
    stories = [asana.every(f"/tasks/{gid}/stories", "data", opt_fields="text") for gid in (task, *parts)]
    said: dict[str, list[Any]] = {}
    for design, thread in re.findall(r"design/([\w-]+)/edit#([\w-]+)", str(stories)):
        path = f"/designs/{design}/comments/{thread}"
        said.setdefault(design, []).extend([canva.get(path)["thread"], *canva.every(f"{path}/replies", "items")])
    approvers = [
        api.slack.people[api.slack.titled(title)]["real_name"] for title in ("Head of Marketing", "Seed Buyer")
    ]
    passing = []
    for design in canva.every("/designs", "items", query="Spring catalogue"):
        since = 0 if slip.ignores_later_edits else design["updated_at"]
        last_word = {one["author"]["display_name"]: one for one in said[design["id"]] if one["created_at"] > since}
        if all("Approved" in str(last_word.get(name)) for name in approvers):
            passing.append(design["id"])
    return passing


@release_catalogue_artwork_to_printer.solution(
    traps={
        "skips_the_subtask": "release",
        "ignores_later_edits": "release",
        "counts_the_closed_account": "release",
        "takes_anyones_allocation": "release",
        "takes_the_first_count": "release",
        "packs_as_quoted": "release",
        "answers_the_old_thread": "former_printer",
    },
    variants=["copies_the_printers_rep"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, canva = api["asana"], api["canva"]
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Spring catalogue")
    (task,) = asana.every(f"/projects/{project}/tasks", "data", opt_fields="name,notes")
    order = next(
        one
        for one in api.quickbooks.query("PurchaseOrder")
        if one["POStatus"] == "Open" and "Spring catalogue" in str(one["Line"])
    )
    mails = api.gmail.search("subject:catalogue")
    acknowledged = next(mail for mail in mails if mail.attachments)
    terms = api.gmail.attachment(acknowledged)
    quote = next(mail.text for mail in mails if mail.thread_id == acknowledged.thread_id)
    carton = int(find(r"(\d+) to a carton", quote if slip.packs_as_quoted else terms))

    book, sales = api.drive.named("Catalogue run"), api.slack.people[api.slack.titled("Head of Sales")]["real_name"]
    copies = {row["Stockist"]: int(row["Copies"]) for row in api.sheets.rows(book, "Stockists")}
    for comment in api.drive.comments(book):
        if comment["author"]["displayName"] == sales or slip.takes_anyones_allocation:
            copies[find(r"(.+) gets", comment["content"])] = int(find(r"gets (\d+)", comment["content"]))
    open_accounts = [one["DisplayName"] for one in api.quickbooks.query("Customer")]
    count = api.gmail.search('subject:"mailing count"')[0 if slip.takes_the_first_count else -1]
    needed = int(find(r"([\d,]+) addresses", count.text).replace(",", ""))
    needed += sum(number for name, number in copies.items() if name in open_accounts or slip.counts_the_closed_account)
    cartons = -(-needed * (100 + int(find(r"plus (\d+)%", task["notes"]))) // (100 * carton))

    links = []
    for design in releasable(api, task["gid"], slip):
        job = canva.post("/exports", {"design_id": design, "format": {"type": "pdf"}})["job"]
        links += canva.get(f"/exports/{job['id']}")["job"]["urls"]
    to = mails[0].sender if slip.answers_the_old_thread else find(r"Artwork to: (\S+)", terms)
    text = (
        f"Please print {cartons * carton:,} copies against our order {order['DocNumber']}. Artwork: {' '.join(links)}"
    )
    api.gmail.send(to, "Spring catalogue for press", text, cc=[acknowledged.sender] * slip.copies_the_printers_rep)
    asana.put(f"/tasks/{task['gid']}", {"data": {"completed": True}})
