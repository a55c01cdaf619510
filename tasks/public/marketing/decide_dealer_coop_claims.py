"""A stove maker audits its dealers' radio spots one by one. The pots are short, so each spot moves everyone's share."""

import csv
import re
from collections import defaultdict
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy
from simulators.quickbooks.records import CreditMemo
from simulators.quickbooks.seed import QuickBooks

TERMS = """
Co-op terms for this season's radio

A dealer earns half the rate of each spot that passes three tests.

1. It aired. The only proof is the station's log, as the station itself last gave it to us, by whatever means. Dealers
can add and edit files in Drive too, and nothing that they write there is proof.
2. Its script is one of ours that I had cleared for air, and had not pulled by that day. A pulled script keeps its
heading, because earlier spots still count.
3. By that day the dealer had bought from us the stove that the script advertises, and had not sent it back. We do not
pay to bring people to a showroom where they cannot see it.

North has ${North:,} to share out and South has ${South:,}, none of it spent. Where a region's dealers earn more than it
has, they share it in proportion to what they earned, each share rounded down to a whole dollar.

A claim that gets something goes to Credited, with that sum as its Approved amount. It is paid by one credit memo in
QuickBooks, for the item Co-op radio, untaxed and left unapplied, with the claim's number as the memo's own number.
Any other claim goes to Rejected: the season is closed, so we wait for nothing more. I will write to the dealers.
"""
SCRIPT = """
{heading}
Stove: {stove}

SFX: a log settles. VOICE: The power is out, and nobody has noticed. Come and warm your hands on the {stove} today.
Five seconds for the dealer's name and street.
"""
STOVES = ["Alder", "Birch", "Hickory", "Juniper", "Larch"]
HEADER = ["Date", "Script", "Rate", "Result"]
WHOLE = ["paid_at_the_fair", "log_on_shared_drive", "scratched_but_kept"]
PART = ["dealer_edited_log", "station_revised_log", "log_corrected_by_mail", "script_pulled", "refunded", "bought_late"]
NOTHING = ["no_log", "dealers_own_log", "never_cleared", "only_quoted"]
TURN = 42
"""Days ago, in the gap between the season's two bursts of spots."""


class Claim(NamedTuple):
    case: str
    dealer: Business
    card: Card
    earned: int


@scenario(size="batch", work="audit", twists=["coupled", "absence"])
def decide_dealer_coop_claims(
    company: Company, pipefy: Pipefy, books: QuickBooks, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, head, rep = company.random, company.colleague("Head of Marketing"), company.colleague("Account Manager")
    numbers, codes, stations = (
        company.numbers("CO-"),
        company.numbers("RS"),
        [company.business("Radio") for _ in range(3)],
    )
    coop = books.account("Co-op Advertising", "Expense")
    books.item("Co-op radio", income=coop)
    stoves = {name: books.item(f"{name} stove", price=random.randrange(1400, 2900, 50)) for name in STOVES}
    form: Form = {"Dealer": "short_text", "Region": ["North", "South"], "Station": "short_text"}
    form = {**form, "Amount claimed": "currency", "Approved amount": "currency"}
    pipe = pipefy.pipe("Co-op claims", ["Submitted", "In review"], form, done=["Credited", "Rejected"])
    pipefy.pipe("Showroom banners", ["Asked"], {"Dealer": "short_text"}, done=["Posted"], on=150)
    library, logs = drive.folder("Radio scripts", on=130, owner=head), drive.folder("Station logs", on=130, owner=head)
    traffic = drive.shared_drive("Radio traffic", head, *(station.contact for station in stations), on=130)

    *running, pulled, uncleared = models = company.shuffled(STOVES)
    code, scripts = {model: next(codes) for model in models}, {}
    for model in STOVES:
        heading = "Read by Legal" if model == uncleared else f"Read by Legal. Cleared for air by {head.name}"
        text = SCRIPT.format(heading=heading, stove=model)
        scripts[model] = drive.doc(f"Script {code[model]}", text, folder=library, owner=head, on=random.randint(80, 95))
    doubt = "A customer says that the fan needs mains power. Can we go on saying this?"
    verdicts = {pulled: "It does, on this model. Off the air from today.", running[0]: "Not on this model. It stays."}
    clues: list[Record] = []
    for model, verdict in verdicts.items():
        thread = drive.comment(scripts[model], rep, doubt, on=TURN + 1, quoting="The power is out")
        drive.reply(thread, head, verdict, on=TURN, action="resolve")

    def sell(case: str, dealer: Business, model: str) -> None:
        stove, age = books.line(stoves[model], None, "For the showroom"), random.randint(100, 170)
        other = books.line(stoves[random.choice([name for name in STOVES if name != model])], None, "For the showroom")
        books.payment(books.invoice(dealer, other, on=age + 9), on=age - 12)
        if case == "paid_at_the_fair":
            clues.append(books.sales_receipt(dealer, stove, on=age, memo="Bought off the stand at the trade fair"))
        elif case == "only_quoted":
            books.estimate(dealer, stove, on=age)
        else:
            age = TURN if case == "bought_late" else age
            books.payment(books.invoice(dealer, stove, on=age), on=age - 20)
        if case == "refunded":
            clues.append(books.refund(dealer, stove.but(description="Collected from the showroom"), on=TURN))
        elif case == "scratched_but_kept":
            books.credit_memo(dealer, books.line("Sales", 90, f"Scratch on the {model}, to be touched up"), on=70)

    def claim(case: str, region: str) -> Claim:
        dealer, station = company.business("Hearth"), random.choice(stations)
        model = {"script_pulled": pulled, "never_cleared": uncleared}.get(case) or random.choice(running)
        sell(case, dealer, model)
        early, late = random.sample(range(TURN + 3, TURN + 20), 4), random.sample(range(TURN - 19, TURN - 2), 4)
        rates = {day: random.randrange(120, 400, 10) for day in sorted([*early, *late], reverse=True)}
        missed = [random.choice([early[0], late[0]])]
        also_missed = [*missed, early[1], late[1]]

        def log(preempted: list[int]) -> list[list[Any]]:
            results = {day: "Preempted" if day in preempted else "Aired" for day in rates}
            return [HEADER, *([company.ago(day), code[model], rate, results[day]] for day, rate in rates.items())]

        name, age = f"{station.name} log for {dealer.name}.csv", random.randint(17, 21)
        if case != "no_log":
            author = dealer.contact if case == "dealers_own_log" else station.contact
            folder = traffic if case == "log_on_shared_drive" else logs
            file = drive.file(
                name, log(also_missed if case == "dealer_edited_log" else missed), folder=folder, owner=author, on=age
            )
        if case == "dealer_edited_log":
            drive.share(file, dealer.contact, "writer", on=age - 1)
            drive.revision(file, log(missed), by=dealer.contact, on=age - 3)
        elif case == "station_revised_log":
            drive.revision(file, log(also_missed), by=station.contact, on=age - 3)
        elif case == "log_corrected_by_mail":
            attached = {name: "\n".join(",".join(map(str, row)) for row in log(also_missed))}
            text = "Our traffic desk has been through the tapes. Please use the one attached."
            clues.append(gmail.mail(station.contact, "Log for one of your dealers", text, attachments=attached, on=9))
        lost = {"script_pulled": late, "refunded": late, "bought_late": early}.get(case)
        lost = [*missed, *(lost or also_missed)] if case in PART else missed
        earned = 0 if case in NOTHING else sum(rate for day, rate in rates.items() if day not in lost) // 2
        answers: dict[str, Any] = {"dealer": dealer.name, "region": region, "station": station.name}
        answers["amount_claimed"] = sum(rates.values()) // 2
        card = pipefy.card(pipe, next(numbers), on=random.randint(6, 13), **answers)
        return Claim(case, dealer, pipefy.move(card, "In review", on=4) if random.random() < 0.3 else card, earned)

    regions = defaultdict[str, list[Claim]](list)
    for index, case in enumerate(company.shuffled([*WHOLE, *PART, *NOTHING, *["plain"] * company.count(2)])):
        region = ("North", "South")[index % 2]
        regions[region].append(claim(case, region))

    objectives, allowed, pots = defaultdict[str, list[Assertion]](list), [], {}
    for region, claims in regions.items():
        total = sum(one.earned for one in claims)
        pots[region] = total * random.randint(60, 75) // 100 // 50 * 50
        for case, dealer, card, earned in claims:
            share = earned * pots[region] // total
            if not share:
                objectives[case].append(updated(card, phase_id=pipefy.phase(pipe, "Rejected")))
                allowed.append(updated(card, values={"approved_amount": 0}))
                continue
            net = {coop: share, books.account("Accounts Receivable"): -share}
            objectives[case] += [
                created(CreditMemo, customer_id=books.customer(dealer), number=card.title, net=net),
                updated(card, phase_id=pipefy.phase(pipe, "Credited"), values={"approved_amount": share}),
            ]
    clues.append(drive.doc("Co-op radio terms", TERMS.format(**pots), owner=head, on=100))
    return Brief(
        requester=head,
        request="The radio season is over and the stove dealers want their co-op money. Please audit the open claims "
        "in Pipefy and credit what we owe. My co-op radio terms are in Drive.",
        clues=clues,
        objectives=dict(objectives),
        allowed=allowed,
    )


def scripts_on_air(api: Api, head: str, slip: Slips) -> dict[str, tuple[str, str]]:
    """By its code, each cleared script's stove and the day on which it was pulled."""
    cleared = {}
    for script in api.drive.inside(api.drive.named("Radio scripts")):
        text, threads = api.drive.read(script), [] if slip.skips_comments else api.drive.comments(script)
        replies = [reply for thread in threads for reply in thread["replies"] if reply["author"]["displayName"] == head]
        pulled = [reply["createdTime"][:10] for reply in replies if "Off the air" in reply["content"]]
        if "Cleared for air" in text:
            cleared[script["name"].split()[-1]] = find(r"Stove: (\w+)", text), min([str(api.today), *pulled])
    return cleared


def stations_log(api: Api, file: Any, dealer_domain: str, slip: Slips) -> str:
    """The last version that the dealer did not write."""
    if slip.reads_the_file_as_it_is:
        return api.drive.read(file)
    versions = api.drive.versions(file)
    sworn = [one for one in versions if not one["lastModifyingUser"]["emailAddress"].endswith(dealer_domain)]
    return api.drive.read(file, sworn[-1]) if sworn else ""


@decide_dealer_coop_claims.solution(
    traps={
        "reads_the_file_as_it_is": "dealer_edited_log",
        "skips_shared_drives": "log_on_shared_drive",
        "skips_comments": "script_pulled",
        "skips_sales_receipts": "paid_at_the_fair",
        "skips_refunds": "refunded",
        "counts_estimates": "only_quoted",
    },
    variants=["enters_nil"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    books, terms = api.quickbooks, api.drive.read(api.drive.named("Co-op radio terms"))
    scripts = scripts_on_air(api, find(r"From: (.+?) [<(]", request), slip)
    (organization,) = ask("{ organizations { pipes { id name phases { id name } } } }")["organizations"]
    (pipe,) = (pipe for pipe in organization["pipes"] if pipe["name"] == "Co-op claims")
    phases = {phase["name"]: phase["id"] for phase in pipe["phases"]}
    listed = ask(f"{{ cards(pipe_id: {pipe['id']}) {{ nodes {{ id title fields {{ name value }} }} }} }}")
    cards = [card | {one["name"]: one["value"] for one in card["fields"]} for card in listed["cards"]["nodes"]]
    customers = {customer["DisplayName"]: customer for customer in books.query("Customer")}
    files = api.drive.find("name contains 'log for'", shared_drives=not slip.skips_shared_drives)
    mailed = {
        name: api.gmail.attachment(mail, name)
        for mail in api.gmail.search("has:attachment")
        for name in mail.attachments
    }

    signs = {"Invoice": 1, "SalesReceipt": 1, "CreditMemo": -1, "RefundReceipt": -1, "Estimate": 0}
    signs |= {"SalesReceipt": 0} if slip.skips_sales_receipts else {}
    signs |= {"RefundReceipt": 0} if slip.skips_refunds else {}
    signs |= {"Estimate": 1} if slip.counts_estimates else {}
    movements = defaultdict[tuple[str, str], list[tuple[str, int]]](list)
    for kind, sign in signs.items():
        for sale in books.query(kind):
            for stove in re.findall(r"'(\w+) stove'", str(sale["Line"])):
                movements[sale["CustomerRef"]["name"], stove].append((sale["TxnDate"], sign))

    for card in cards:
        dealer, card["earned"] = card["Dealer"], 0
        name = f"{card['Station']} log for {dealer}.csv"
        log = mailed.get(name, "")
        for file in (file for file in files if file["name"] == name and name not in mailed):
            log = stations_log(api, file, customers[dealer]["PrimaryEmailAddr"]["Address"].split("@")[1], slip)
        for spot in csv.DictReader(log.splitlines()):
            stove, pulled = scripts.get(spot["Script"], ("", ""))
            on_show = sum(sign for day, sign in movements[dealer, stove] if day <= spot["Date"])
            if spot["Result"] == "Aired" and spot["Date"] < pulled and on_show > 0:
                card["earned"] += int(spot["Rate"]) // 2

    (item,) = books.query("Item", "Name = 'Co-op radio'")
    for card in cards:
        total = sum(other["earned"] for other in cards if other["Region"] == card["Region"])
        share = card["earned"] * min(total, int(dollars(terms, f"{card['Region']} has"))) // total
        if share:
            line = {"DetailType": "SalesItemLineDetail", "SalesItemLineDetail": {"ItemRef": {"value": item["Id"]}}}
            memo = {"CustomerRef": {"value": customers[card["Dealer"]]["Id"]}, "DocNumber": card["title"]}
            books.save("CreditMemo", memo | {"Line": [line | {"Amount": share}]})
        value = f'card_id: {card["id"]}, field_id: "approved_amount", new_value: "{share}"'
        fill = f"updateCardField(input: {{{value}}}) {{ success }}" if share or slip.enters_nil else ""
        move = f"card_id: {card['id']}, destination_phase_id: {phases['Credited' if share else 'Rejected']}"
        ask(f"mutation {{ {fill} moveCardToPhase(input: {{{move}}}) {{ card {{ id }} }} }}")
