"""Each wind technician's travel claim adds up by itself. Where they slept, ate and sat in the truck is elsewhere."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.core.markup import text_of
from simulators.google_calendar.seed import GoogleCalendar
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks

POLICY = """
Each day away earns the daily rate that applied on that day in the town where the technician lodged. The first and last
days of a trip earn three quarters, and a personal day nothing. Where the claim and the technician's calendar differ on
dates, the calendar is right. A day is paid once, on the claim for the earlier trip, and that leaves the other days of
the later trip as they were.

Take off ${breakfast} for each breakfast, ${lunch} for each lunch and ${dinner} for each dinner that was provided,
whether by us, a course or the lodging. Breakfast follows the night.

Mileage is ${mile} a mile, and only for driving one's own vehicle: not for riding along, nor in one of our trucks.

On each submitted card, fill in Approved amount (allowance plus mileage) and move it to Approved. Then enter one bill
a technician in QuickBooks, charging their approved amounts to Travel. On that bill, take off whatever they still hold
of any cash advance, crediting Employee Advances. Payables sends the money and the remittance advice.
"""
RATES = "We edit this table on the day that a new rate takes effect.\n\n|Town|Daily rate|\n"
TOWNS = ["Sweetwater", "Limon", "Rawlins", "Tehachapi", "Woodward"]
ADVANCES = "Employee Advances"


@dataclass
class Trip:
    who: Person
    card: Card
    left: date
    rate: int
    mileage: Decimal
    owed: Decimal


@scenario(size="batch", work="calculate", twists=["evidence", "coupled"])
def settle_field_crew_per_diems(
    company: Company, pipefy: Pipefy, calendar: GoogleCalendar, books: QuickBooks, confluence: Confluence
) -> Brief:
    random, controller, boss = company.random, company.colleague("Controller"), company.hire("Field Supervisor")
    meals = {"breakfast": random.randint(9, 12), "lunch": random.randint(14, 17), "dinner": random.randint(22, 28)}
    mile, (raised, *towns) = Decimal(random.randint(55, 70)) / 100, company.shuffled(TOWNS)
    rates = dict(zip(TOWNS, random.sample(range(60, 96, 4), len(TOWNS)), strict=True))
    policy = confluence.page("Field travel claims", POLICY.format(mile=mile, **meals), space="Finance", on=300)

    def table(figures: dict[str, int]) -> str:
        return RATES + "\n".join(f"|{town}|${rate}|" for town, rate in figures.items())

    page = confluence.page("Daily rates", table(rates), parent=policy, by=controller, on=290)
    confluence.revise(page, table(rates | {raised: rates[raised] + 8}), on=7)
    places = pipefy.table(
        "Lodgings", {"Name": "short_text", "Town": TOWNS, "Room rate covers": ["Room", "Room and breakfast"]}
    )

    def lodging(town: str, covers: str = "Room") -> Any:
        return pipefy.record(places, name=company.business("Motel").name, town=town, room_rate_covers=covers, on=200)

    motels = {town: lodging(town) for town in TOWNS}
    dates: Form = {"Left": "date", "Returned": "date"}
    form: Form = {"Site": "short_text", **dates, "Lodging": places, "Miles": "number", "Claimed": "currency"}
    claims = pipefy.pipe("Travel claims", ["Submitted", "Approved"], form, done=["Paid"])
    pipefy.field(pipefy.phase(claims, "Submitted"), "Approved amount", "currency")
    trucks = pipefy.pipe("Yard requests", ["Asked"], {"For": "short_text", **dates}, done=["Back in the yard"])
    advances, travel = books.account(ADVANCES, "Other Current Asset"), books.account("Travel")

    def trip(
        who: Person | None = None, left: date | None = None, town: str = "", away: int = 0, **answers: Any
    ) -> Trip:
        """The claim is for four days, and `away` is how many it really took."""
        who, town = who or company.hire("Wind Technician", manager=boss), town or random.choice(towns)
        left, miles = left or company.ago(random.randint(20, 36)), random.randint(140, 420)
        calendar.event(who, f"Away: {town} Wind Farm", left, days=away or 4)
        books.vendor(who)
        answers |= {"site": f"{town} Wind Farm", "left": left, "returned": left + timedelta(3)}
        answers.setdefault("lodging", motels[town])
        claimed = Decimal("3.5") * rates[town] + miles * mile
        card = pipefy.card(claims, who.name, by=who, on=left + timedelta(5), miles=miles, claimed=claimed, **answers)
        return Trip(who, card, left, rates[town], miles * mile, claimed)

    def less(one: Trip, amount: Decimal | int) -> Trip:
        one.owed -= amount
        return one

    early, personal, trained, driver, in_a_truck, first, settled = trip(away=3), *(trip() for _ in range(6))
    guest, dined = trip(), trip()
    passenger = trip(left=driver.left, town=driver.card.values["site"].split()[0])
    second, repeated = trip(first.who, first.left + timedelta(3)), trip(settled.who, settled.left + timedelta(3))
    dear, cheap = max(towns, key=rates.__getitem__), min(towns, key=rates.__getitem__)
    cases = {
        "rate_raised_since": [trip(town=raised)],
        "breakfast_included": [
            less(trip(town=dear, lodging=lodging(dear, "Room and breakfast")), 3 * meals["breakfast"])
        ],
        "lodged_elsewhere": [
            less(trip(town=dear, lodging=motels[cheap]), Decimal("3.5") * (rates[dear] - rates[cheap]))
        ],
        "calendar": [less(early, early.rate), less(personal, personal.rate), less(trained, meals["lunch"])],
        "dinner_on_the_card": [less(dined, meals["dinner"])],
        "dinner_with_the_boss": [less(guest, meals["dinner"])],
        "passenger": [driver, less(passenger, passenger.mileage)],
        "our_truck": [less(in_a_truck, in_a_truck.mileage)],
        "same_day_twice": [first, less(second, second.rate * 3 // 4), less(repeated, repeated.rate * 3 // 4)],
        "as_claimed": [trip() for _ in range(2 + company.count(1))],
    }
    calendar.event(personal.who, "Personal day", personal.left + timedelta(2))
    course = calendar.at(trained.left + timedelta(1), 9)
    calendar.event(trained.who, "Rope rescue course", course, 420, description="Lunch is provided.")
    for one, text in ((dined, f"Dinner, {boss.name} with {dined.who.name}"), (guest, f"Dinner, {boss.name}")):
        line = books.line("Meals", company.amount(60, 95), text)
        books.expense(company.business("Grill"), line, bank="Company Card", on=one.left + timedelta(1))
    evening = calendar.at(guest.left + timedelta(1), 19)
    dinner = calendar.event(boss, "Site visit", evening, 90, description=f"Dinner with {guest.who.name}, on my card.")
    lift = pipefy.comment(driver.card, driver.who, f"{passenger.who.name} rode with me, there and back.", on=12)
    for one, before in ((early, 30), (in_a_truck, 0), (dined, 40)):
        out = one.left - timedelta(before)
        booking: dict[str, Any] = {"for": "Pool truck", "left": out, "returned": out + timedelta(3)}
        pipefy.card(trucks, one.who.name, phase="Back in the yard", by=one.who, on=out - timedelta(2), **booking)
    pipefy.move(settled.card, "Paid", on=settled.left + timedelta(7), approved_amount=settled.owed)

    holder, returner, *_ = (one.who for one in cases["as_claimed"])
    held = {who: Decimal(random.randrange(100, 200, 10)) for who in (holder, returner, settled.who)}
    for who, cash in held.items():
        books.expense(who, books.line(advances, cash, "Travel advance"), on=random.randint(40, 50))
    held[returner] -= (back := random.randrange(30, 80, 5))
    repaid = books.deposit(books.line(advances, back, "Cash", books.vendor(returner)), on=11)
    netted = books.line(travel, settled.owed), books.line(advances, -held.pop(settled.who))
    books.bill_payment(books.bill(settled.who, *netted, on=settled.left + timedelta(7)), on=9)

    owed = defaultdict[Person, Decimal](Decimal)
    for one in (one for trips in cases.values() for one in trips):
        owed[one.who] += one.owed

    def approved(one: Trip) -> Assertion:
        return updated(one.card, phase_id=pipefy.phase(claims, "Approved"), values={"approved_amount": one.owed})

    def billed(who: Person) -> Assertion:
        net = {travel: owed[who], books.account("Accounts Payable"): held.get(who, 0) - owed[who]}
        return created(Bill, vendor_id=books.vendor(who), net=net | ({advances: -held[who]} if who in held else {}))

    return Brief(
        requester=controller,
        request="The wind technicians' travel claims have been sitting in Pipefy for weeks and they are getting "
        "restless. Go through them and set up what we owe each one. The rules are on the Finance wiki.",
        clues=[policy, dinner, lift, repaid],
        objectives={case: [*map(approved, trips)] for case, trips in cases.items()} | {"bills": [*map(billed, owed)]},
    )


def ask(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


def entries(listed: Any) -> list[Any]:
    return [entry | {one["name"]: one["date_value"] or one["value"] for one in entry["fields"]} for entry in listed]


@settle_field_crew_per_diems.solution(
    traps={
        "reads_todays_rates": "rate_raised_since",
        "skips_the_lodgings": "breakfast_included",
        "skips_the_supervisor": "dinner_with_the_boss",
        "skips_the_comments": "passenger",
        "skips_the_yard": "our_truck",
    },
    variants=["a_line_a_claim"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    policy, books, fields = (
        api.confluence.read("Field travel claims"),
        api.quickbooks,
        "fields { name value date_value }",
    )
    meals = {meal: int(find(rf"\$(\d+) for each {meal}", policy)) for meal in ("breakfast", "lunch", "dinner")}
    (page,) = api.confluence.get("/api/v2/pages", title="Daily rates")["results"]
    versions = api.confluence.get(f"/api/v2/pages/{page['id']}/versions", **{"body-format": "storage"})["results"]
    (firm,) = ask(api, "{ organizations { pipes { id name phases { id name } } tables { nodes { id name } } } }")[
        "organizations"
    ]
    repos = {repo["name"]: repo for repo in firm["pipes"] + firm["tables"]["nodes"]}
    nodes = f"nodes {{ id title current_phase {{ name }} createdBy {{ email }} comments {{ id text }} {fields} }}"
    cards, bookings = (
        entries(ask(api, f"{{ allCards(pipeId: {repos[name]['id']}) {{ {nodes} }} }}")["allCards"]["nodes"])
        for name in ("Travel claims", "Yard requests")
    )
    motels = entries(
        ask(api, f"{{ table_records(table_id: {repos['Lodgings']['id']}) {{ nodes {{ fields: record_{fields} }} }} }}")[
            "table_records"
        ]["nodes"]
    )
    spent = books.query("Purchase")
    dinners = [one for one in spent if "Dinner" in str(one)]
    dinners += (
        [] if slip.skips_the_supervisor else api.calendar.events(api.slack.titled("Field Supervisor"), q="Dinner")
    )

    def worth(card: Any) -> Decimal:
        name, events = (
            card["title"],
            api.calendar.events(card["createdBy"]["email"], timeMin=f"{card['Left']}T12:00:00Z"),
        )
        motel = next(one for one in motels if one["Name"] in card["Lodging"])
        known = [one for one in versions if slip.reads_todays_rates or one["createdAt"][:10] <= card["Left"]]
        rate = dollars(
            text_of(max(known, key=lambda one: one["number"])["page"]["body"]["storage"]["value"]), motel["Town"]
        )
        away = next(one for one in events if one["start"].get("date") == card["Left"] and "Away" in one["summary"])
        nights = (date.fromisoformat(away["end"]["date"]) - date.fromisoformat(card["Left"])).days - 1
        is_repeat = any((other["title"], other["Returned"]) == (name, card["Left"]) for other in cards)
        total = rate * (nights + Decimal("0.5") - Decimal("0.75") * is_repeat - str(events).count("Personal day"))
        total -= meals["lunch"] * str(events).count("Lunch is provided") + meals["dinner"] * (name in str(dinners))
        total -= (
            meals["breakfast"] * nights * ("breakfast" in motel["Room rate covers"] and not slip.skips_the_lodgings)
        )
        rode = f"{name} rode with me" in str(cards) and not slip.skips_the_comments
        in_ours = (
            any((one["title"], one["Left"]) == (name, card["Left"]) for one in bookings) and not slip.skips_the_yard
        )
        return total if rode or in_ours else total + Decimal(card["Miles"]) * dollars(policy, "Mileage")

    owed = defaultdict[str, list[Decimal]](list)
    approved = next(phase["id"] for phase in repos["Travel claims"]["phases"] if phase["name"] == "Approved")
    for card in (card for card in cards if card["current_phase"]["name"] == "Submitted"):
        owed[card["title"]].append(amount := round(worth(card), 2))
        fill = f'updateCardField(input: {{card_id: {card["id"]}, field_id: "approved_amount", new_value: "{amount}"}})'
        move = f"moveCardToPhase(input: {{card_id: {card['id']}, destination_phase_id: {approved}}})"
        ask(api, f"mutation {{ {fill} {{ success }} {move} {{ card {{ id }} }} }}")
    ids = {
        one.get("DisplayName") or one["Name"]: one["Id"] for kind in ("Vendor", "Account") for one in books.query(kind)
    }
    signed = [(1, one) for one in spent + books.query("Bill")] + [(-1, one) for one in books.query("Deposit")]
    detail = "AccountBasedExpenseLineDetail"
    for name, amounts in owed.items():
        theirs = [(sign, line) for sign, one in signed if name in str(one) for line in one["Line"]]
        held = sum(sign * line["Amount"] for sign, line in theirs if ADVANCES in str(line))
        shares = [("Travel", amount) for amount in (amounts if slip.a_line_a_claim else [sum(amounts)])]
        lines = [
            {"Amount": amount, "DetailType": detail, detail: {"AccountRef": {"value": ids[account]}}}
            for account, amount in (*shares, (ADVANCES, -held))
            if amount
        ]
        books.save("Bill", {"VendorRef": {"value": ids[name]}, "Line": lines})
