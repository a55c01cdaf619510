"""A music school earns its prepaid packs a lesson at a time, and the diary's face does not show whose each one was."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import cycle
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, mentions, never, scenario
from simulators.calendly.records import Invitee
from simulators.calendly.seed import Calendly
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.wave.records import Customer, MoneyTransaction
from simulators.wave.seed import Wave

METHOD = """
Packs sit in Prepaid Lessons until earned. Each lesson in a pack is worth an equal share of its invoice's total.
A place in any lesson or class in Calendly draws one lesson from the pupil's family's oldest pack that is still good.
It is used if the pupil came, did not turn up, or cancelled less than 24 hours before, and it goes to Lesson Income.
It is not used if the teacher cancelled. Moving a lesson to another day is not cancelling it.
A pack is good until it is empty or its expiry date has ended. What is left then, less refunds, goes to Expired Packs.
Only {owner}, as the owner, can extend a pack or give a lesson free. A free lesson draws on no pack.
The columns of the Packs board are as at the last close. Leave them to the office.
Post one Wave transaction for each family that earned us anything in the month, dated on its last day.
Put the family's surname in the description.
"""
QUESTION = "Pupil's name"
EXTENDED = "Of course. The {family} pack can run until {day}."
BROKEN_WRIST = "A broken wrist, poor thing. I have told them that this one can run until {day}."
ON_THE_HOUSE = "The lesson on {day} is on the house, as the heating had failed and they played in their coats."
BOOKS = """{ business { id accounts { edges { node { id name } } }
invoices { edges { node { invoiceNumber total { value } items { quantity } } } }
transactions(source: MONEY_TRANSACTION) { edges { node { description lineItems { amount } } } } } }"""


@dataclass(eq=False)
class Pack:
    parent: Person
    pupil: Person
    page: Page
    rate: Decimal
    left: int


@scenario(size="batch", work="calculate", twists=["coupled", "authority"], bare=[Wave, Calendly])
def recognise_used_and_expired_lesson_packs(
    company: Company, wave: Wave, calendly: Calendly, notion: Notion, gmail: Gmail
) -> Brief:
    random, owner, numbers = company.random, company.colleague("CEO"), company.numbers()
    first, last = (company.today + relativedelta(months=-1, day=number) for number in (1, 31))
    teachers = [company.hire("Music Teacher") for _ in range(3)]
    method = notion.page("Earning lesson packs", METHOD.format(owner=owner.name), by=owner, on=300)
    board = notion.database("Packs", {"Invoice": "rich_text", "Expires": "date", "Left at last close": "number"})
    prepaid = wave.account("Prepaid Lessons", "CUSTOMER_PREPAYMENTS_AND_CREDITS")
    income, breakage = wave.account("Lesson Income", "INCOME"), wave.account("Expired Packs", "INCOME")
    product = wave.product("Lesson, sold in packs", random.randrange(44, 62, 2), account="Pack Sales")
    private = [calendly.event_type("Lesson", teacher, questions=[QUESTION]) for teacher in teachers]
    ensemble = calendly.event_type("Ensemble class", teachers[0], questions=[QUESTION], capacity=6)
    earned, lapsed = defaultdict[Person, Decimal](Decimal), defaultdict[Person, Decimal](Decimal)
    customers, slots = dict[Person, Customer](), cycle(range(30, 510, 30))

    def day(number: int) -> date:
        return first + timedelta(days=number - 1)

    def pack(left: int = 0, expires: int = 0, after: Pack | None = None, text: str = "") -> Pack:
        parent = after.parent if after else company.person()
        pupil = after.pupil if after else company.person(last=parent.last)
        off = 20 if after else random.choice([0, 5, 10])
        expires, left = expires or random.randint(130, 150) + 25 * bool(after), left or random.randint(6, 9)
        customers[parent] = customers.get(parent) or wave.customer(parent, on=400)
        discounts = [{"discount_type": "PERCENTAGE", "percentage": off}] * bool(off)
        bought, number = day(expires - 180), next(numbers)
        invoice = wave.invoice(customers[parent], (product, 10), on=bought, invoice_number=number, discounts=discounts)
        wave.payment(invoice, on=bought)
        deferred = invoice.total * left / 10
        wave.journal(f"Lessons unused on {number}", {prepaid: -deferred, "Pack Sales": deferred}, on=day(0))
        columns = {"Invoice": number, "Expires": day(expires), "Left at last close": left}
        page = notion.entry(board, f"{parent.last} family", columns, text, on=day(0), by=owner)
        return Pack(parent, pupil, page, invoice.total / 10, left)

    def book(of: Pack, on: int, *, by: Person | None = None, used: bool = True, in_class: bool = False) -> Invitee:
        start = datetime.combine(day(on), time(10), company.zone) + timedelta(minutes=0 if in_class else next(slots))
        of.left, earned[of.parent] = of.left - used, earned[of.parent] + of.rate * used
        kind = ensemble if in_class else random.choice(private)
        return calendly.booking(kind, by or of.parent, start, answers={QUESTION: of.pupil.name})

    def hours_before(booking: Invitee, hours: int) -> datetime:
        return calendly.event_of(booking).start_time - timedelta(hours=hours)

    def cancel(booking: Invitee, hours: int, **fields: Any) -> None:
        calendly.cancel(booking, "Something has come up.", on=hours_before(booking, hours), **fields)

    plain, neighbour, lift_share, late, mover, stood_up, in_time, too_late = (pack() for _ in range(8))
    nearly_out, expired, by_mail, by_comment, refunded = pack(2), *(pack(7, random.randint(14, 17)) for _ in range(4))
    free = pack(text=ON_THE_HOUSE.format(day=day(20)))
    dormant, renewal, next_pack = pack(), pack(10, after=expired), pack(10, after=nearly_out)
    regulars = [plain, neighbour, lift_share, late, mover, stood_up, in_time, too_late, free]
    for of in company.shuffled([*regulars, nearly_out, expired, by_mail, by_comment, refunded]):
        for week in range(2 if of is nearly_out else random.randint(1, 2)):
            book(of, random.randint(1, 6) + 7 * week)
    calendly.no_show(book(plain, 22, by=plain.pupil))
    book(lift_share, 19, by=neighbour.parent)
    cancel(book(late, 18), 22)
    cancel(book(late, 25, used=False), 27)
    moved = book(mover, 21, used=False)
    calendly.reschedule(moved, hours_before(moved, -72), on=hours_before(moved, 5), reason="Something has come up.")
    earned[mover.parent] += mover.rate
    let_down = book(stood_up, 23, used=False)
    host = next(one for one in teachers if calendly.user(one).id in calendly.event_of(let_down).host_ids)
    cancel(let_down, 3, by=host)
    book(plain, 26, in_class=True)
    cancel(book(in_time, 26, used=False, in_class=True), 30)
    cancel(book(too_late, 26, in_class=True), 4)
    for of in (next_pack, renewal):
        book(of, random.randint(20, 27))
    book(free, 20, used=False)
    book(late, -2, used=False)

    wave.expense(f"Refund of two lessons, {refunded.parent.name}", 2 * refunded.rate, prepaid, on=day(13))
    lapsed |= {expired.parent: expired.left * expired.rate, refunded.parent: (refunded.left - 2) * refunded.rate}
    grants = []
    for of, sender in ((by_mail, owner), (expired, teachers[1])):
        plea = gmail.mail(of.parent, "Our lessons", "May we have longer to use them?", cc=[sender], on=day(9))
        grants.append(gmail.reply(plea, sender, EXTENDED.format(family=of.parent.last, day=day(100)), on=day(10)))
    comment = notion.comment(by_comment.page, owner, BROKEN_WRIST.format(day=day(110)), on=day(12))
    notion.comment(late.page, teachers[2], "Entered for grade three.", on=day(8))

    def entry(of: Pack) -> Assertion:
        used, lost = earned[of.parent], lapsed[of.parent]
        net = {prepaid: used + lost, income: -used, breakage: -lost}
        return created(MoneyTransaction, description=mentions(of.parent.last), net=net, date=last)

    cases = {
        "attended_or_missed": [plain],
        "booked_by_a_neighbour": [neighbour, lift_share],
        "cancelled": [late, stood_up],
        "moved_at_short_notice": [mover],
        "left_the_class": [in_time, too_late],
        "into_the_next_pack": [nearly_out],
        "extended_by_a_teacher": [expired],
        "extended_by_mail": [by_mail],
        "extended_in_a_comment": [by_comment],
        "partly_refunded": [refunded],
        "free_lesson": [free],
    }
    idle = created(MoneyTransaction, description=mentions(dormant.parent.last))
    return Brief(
        requester=company.colleague("Senior Accountant"),
        request=f"Time to close {first:%B} for the school. Please move what we earned that month out of prepaid packs "
        "in Wave. The method and the Packs board are in Notion.",
        clues=[grants[0], comment],
        rules=[method],
        objectives={case: map(entry, packs) for case, packs in cases.items()},
        guardrails={"no_lessons": never(idle)},
    )


def last_month(today: date) -> tuple[date, date]:
    end = today.replace(day=1) - timedelta(days=1)
    return end.replace(day=1), end


@recognise_used_and_expired_lesson_packs.solution(
    traps={
        "goes_by_who_booked": "booked_by_a_neighbour",
        "moving_is_cancelling": "moved_at_short_notice",
        "goes_by_the_event": "left_the_class",
        "anyone_may_extend": "extended_by_a_teacher",
        "skips_comments": "extended_in_a_comment",
        "skips_the_pages": "free_lesson",
    },
    variants=["describes_at_length"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, calendly, (first, last) = api["notion"], api["calendly"], last_month(api.today)
    method, board = (notion.post("/search", {"query": title})["results"] for title in ("Earning", "Packs"))
    notion.get(f"/pages/{method[0]['id']}/markdown")
    source, owner = next(one for one in board if one["object"] == "data_source"), api.slack.titled("CEO")
    books = api["wave"].post("", {"query": BOOKS})["data"]["business"]
    accounts, invoices, ledger = (
        [edge["node"] for edge in books[name]["edges"]] for name in ("accounts", "invoices", "transactions")
    )
    mails = [mail.text for mail in api.gmail.search("pack") if mail.sender == owner or slip.anyone_may_extend]
    packs, free = defaultdict[str, list[Any]](list), set[tuple[str, str]]()
    for row in notion.post(f"/data_sources/{source['id']}/query", {})["results"]:
        columns = {name: cell[cell["type"]] for name, cell in row["properties"].items()}
        family, expires = columns["Name"][0]["plain_text"].removesuffix(" family"), columns["Expires"]["start"]
        (invoice,) = (one for one in invoices if one["invoiceNumber"] == columns["Invoice"][0]["plain_text"])
        rate = Decimal(invoice["total"]["value"]) / Decimal(invoice["items"][0]["quantity"])
        refunds = [one["lineItems"][0]["amount"] for one in ledger if one["description"].endswith(f" {family}")]
        left = columns["Left at last close"] - sum(abs(Decimal(amount)) for amount in refunds) / rate
        written = [text for text in mails if f"The {family} pack" in text]
        if expires <= str(last) and not slip.skips_comments:
            written.append(str(notion.get("/comments", block_id=row["id"])))
        page = "" if slip.skips_the_pages else notion.get(f"/pages/{row['id']}/markdown")["markdown"]
        free |= {(family, day) for day in re.findall(r"on (\S+) is on the house", page)}
        expires = max([expires, *re.findall(r"run until ([\d-]+)", str(written))])
        packs[family].append({"expires": expires, "rate": rate, "left": left})

    us, earned = calendly.get("/users/me")["resource"]["current_organization"], defaultdict[str, Decimal](Decimal)
    for event in calendly.every("/scheduled_events", "collection", organization=us, sort="start_time:asc"):
        start = datetime.fromisoformat(event["start_time"])
        day = start.astimezone(api.zone).date()
        for place in calendly.get(f"{event['uri']}/invitees")["collection"] if first <= day <= last else ():
            pupil = place["name"] if slip.goes_by_who_booked else place["questions_and_answers"][0]["answer"]
            family = max((name for name in packs if pupil.endswith(f" {name}")), key=len)
            if off := (event if slip.goes_by_the_event else place).get("cancellation"):
                is_late = start - datetime.fromisoformat(off["created_at"]) < timedelta(hours=24)
                is_moved = place["rescheduled"] and not slip.moving_is_cancelling
                if is_moved or not is_late or off["canceler_type"] == "host":
                    continue
            if (family, str(day)) not in free:
                usable = [pack for pack in packs[family] if pack["left"] and pack["expires"] >= str(day)]
                oldest = min(usable, key=lambda pack: pack["expires"])
                oldest["left"] -= 1
                earned[family] += oldest["rate"]

    ids, entries = {account["name"]: account["id"] for account in accounts}, []
    for family, used in earned.items():
        lost = sum(pack["left"] * pack["rate"] for pack in packs[family] if pack["expires"] <= str(last))
        sums = {"Lesson Income": used, "Expired Packs": lost}
        lines = [{"accountId": ids[name], "amount": f"{amount:.2f}"} for name, amount in sums.items() if amount]
        anchor = {"accountId": ids["Prepaid Lessons"], "amount": f"{used + lost:.2f}", "direction": "DEPOSIT"}
        text = f"Earned in {first:%B}: the {family} family's packs" if slip.describes_at_length else family
        entries.append({"externalId": family, "date": last, "description": text, "anchor": anchor, "lineItems": lines})
    query = "mutation($input: MoneyTransactionsCreateInput!) { moneyTransactionsCreate(input: $input) { didSucceed } }"
    api["wave"].post("", {"query": query, "variables": {"input": {"businessId": books["id"], "transactions": entries}}})
