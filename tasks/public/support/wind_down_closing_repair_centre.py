"""A camera workshop shuts. Each misjudged job takes or frees a bench, and moves the jobs and parts behind it."""

import re
from collections import Counter, defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.shopify.seed import Shopify
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import LANDLINE, Twilio
from simulators.zoho_desk.records import Task, Ticket
from simulators.zoho_desk.seed import ZohoDesk

PLAN = """
Closing Tacoma

Repairs. Statuses there have slipped, so go by what has really happened. A repair that is finished stays, as Ready for
Collection. One whose owner has turned the quote down stays, as Return to Owner. The front desk will ring those owners.

The rest move, oldest ticket first, each to the nearest centre that is authorised for its brand and has a bench free.
Every row in Bench takes one of its centre's benches until its ticket is closed. Nothing goes back to a centre that
has already had that job and passed it on. The Workshops base has the details, though what a centre's manager has told
us since overrides its columns. Change the ticket's department and the centre on its Bench row, and keep its status.

Stock. A Bench row's part is one unit, which Shopify still counts as available at Tacoma. It goes with a job that moves.
Reno depot takes over everything else, so that Shopify leaves Tacoma with nothing on its shelves and nothing to do.

Owners. Text the owner of each job that moves the ticket number and the new centre. Where the text does not arrive, put
a task on the ticket for someone to ring them.
"""
CENTRES = {"Portland": 145, "Boise": 490, "Sacramento": 720}
BRANDS = ["Lumex", "Orion", "Kestrel"]
PARTS = ["Shutter unit", "Lens mount", "Rear screen", "Battery door"]
LETTER = (
    "Thank you for the quote, and for explaining what is wrong with it. The camera was a present and has been all over "
    "the world with me, so I have taken a few days to think and have talked it through with the family at home. {0}"
)
GO_AHEAD = "Please go ahead."
DECLINES = "It is more than I can spend, so please do not do the work."
NOTES = ["Stripped down and cleaned. Part still to fit.", "Fault reproduced on the rig. Part still to fit."]
DONE = "Used a part from a donor body, so the new one is spare. Passed final test, and boxed."
LAPSED = "Our only Kestrel-certified technician has left, and Kestrel have withdrawn our authorisation."
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@scenario(size="long", work="migrate", twists=["ordering", "coupled", "follow_up", "stale"], bare=[Shopify])
def wind_down_closing_repair_centre(
    company: Company, desk: ZohoDesk, shop: Shopify, airtable: Airtable, twilio: Twilio, drive: GoogleDrive
) -> Brief:
    random, director, technician = company.random, company.colleague("COO"), company.hire("Technician", "Support")
    names = company.shuffled(["Tacoma", *CENTRES])
    departments = {name: desk.department(name, company.me, technician) for name in names}
    places = {name: shop.location(name, city=name) for name in names} | {
        "hub": shop.location("Reno depot", city="Reno")
    }
    desk.department("Trade-ins")
    shop.location("Outlet store", on=90)
    for status in ("In Repair", "Ready for Collection", "Return to Owner"):
        desk.status(status, "Open")
    plan = drive.doc("Tacoma closure plan", PLAN, owner=director, on=6)
    parts = [shop.product(name, random.randint(30, 190))[0] for name in PARTS]
    goods = [shop.product(name, random.randint(15, 60))[0] for name in ("Neck strap", "Cleaning kit")]
    free = {"Portland": random.randint(3, 4), "Boise": random.randint(3, 5), "Sacramento": 20}
    authorised = {"Portland": BRANDS[:2], "Boise": BRANDS[:2], "Sacramento": BRANDS}
    columns: dict[str, Any] = {"Centre": "text", "Miles from Tacoma": "integer", "Brands": set(BRANDS)}
    centres = airtable.table("Workshops", "Centres", columns | {"Benches": "integer", "Manager": "text"})
    for name, miles in CENTRES.items():
        manager, listed = company.hire("Centre Manager"), BRANDS if name == "Boise" else authorised[name]
        (entry,) = airtable.rows(centres, (name, miles, listed, free[name] + 2, manager), on=500)
        if name == "Boise":
            lapsed = airtable.comment(entry, manager, LAPSED, on=12)
    bench = airtable.table("Workshops", "Bench", {"Ticket": "text", "Centre": names, "Brand": BRANDS, "Part": "text"})
    jobs = dict[str, tuple[Person, Row, str, Any]]()

    def job(age: int, brand: str = "", at: str = "Tacoma", *, start: str = "", suffix: str = "") -> Ticket:
        """It was booked in at `start`, if that is another centre."""
        owner, brand, part = company.person(), brand or random.choice(BRANDS), random.choice(parts)
        fields: dict[str, Any] = {"department": departments[start or at], "status": "In Repair", "channel": "Web"}
        ticket = desk.ticket(owner, f"{brand} body repair{suffix}", "It has stopped working.", on=age, **fields)
        if start:
            ticket = desk.change(ticket, by=technician, department_id=departments[at].id)
        desk.reply(ticket, technician, f"The repair would come to ${random.randrange(140, 480, 5)}. Shall we go on?")
        (row,) = airtable.rows(bench, (ticket.ticket_number, at, brand, part.sku), on=age)
        jobs[ticket.id] = owner, row, brand, part
        return ticket

    for name in CENTRES:
        *_, collected = [job(random.randint(5, 60), random.choice(BRANDS[:2]), name) for _ in range(3)]
        desk.change(collected, status="Closed")
    # The oldest jobs choose while every centre still has room, so that each of their bars matters.
    first, second, third = company.shuffled([44, 43, 42])
    passed_on, said_so = (
        job(first, "Lumex", start="Portland"),
        job(second, "Orion", start="Portland", suffix=" (ex Portland)"),
    )
    kestrel, ages = job(third, "Kestrel"), company.shuffled(range(8, 41))
    finished, declined, *plain = (job(ages.pop(), BRANDS[number % 3]) for number in range(company.count(2) + 11))
    moving = sorted([passed_on, said_so, kestrel, *plain], key=lambda ticket: ticket.created_time)
    for ticket in (finished, declined, *moving):
        desk.reply(ticket, jobs[ticket.id][0], LETTER.format(DECLINES if ticket is declined else GO_AHEAD), on=7)
        note = DONE if ticket is finished else NOTES[1] if ticket is declined else random.choice(NOTES)
        desk.comment(ticket, technician, note, on=random.randint(2, 5))
    ready = job(ages.pop())
    desk.change(ready, by=technician, status="Ready for Collection", on=3)
    unreachable = random.sample(plain, 2)
    twilio.undeliverable(jobs[unreachable[0].id][0])
    twilio.undeliverable(jobs[unreachable[1].id][0], LANDLINE)

    objectives, gains = defaultdict[str, list[Assertion]](list), Counter[tuple[str, str]]()
    cases = {passed_on.id: "passed_on_before", kestrel.id: "authorisation_withdrawn"}
    for ticket in moving:
        owner, row, brand, part = jobs[ticket.id]
        barred = "Portland" if ticket in (passed_on, said_so) else ""
        centre = next(name for name in CENTRES if brand in authorised[name] and free[name] and name != barred)
        free[centre] -= 1
        gains[part.id, centre] += 1
        gains[part.id, "hub"] -= 1
        objectives[cases.get(ticket.id, "moves")].append(updated(ticket, department_id=departments[centre]))
        objectives["bench"].append(updated(row, fields={"Centre": centre}))
        if ticket in unreachable:
            objectives["calls"].append(created(Task, ticket_id=ticket))
        else:
            rivals = [name for name in CENTRES if name not in (centre, barred)]
            objectives["texts"].append(told(owner.phone, ticket.ticket_number, centre, without=rivals, via=[Message]))

    shop.product("Gift box", 5)
    origins = ["hub", *company.shuffled(["Tacoma", "hub", "hub", "Portland", "hub", "Tacoma"]), "hub", "hub"]
    levels = {}
    for variant in (*parts, *goods):
        reserved = sum(part.id == variant.id for *_, part in jobs.values())
        on_hand = {"Tacoma": reserved + random.randint(1, 6), "hub": random.randint(20, 60)}
        for name, place in places.items():
            levels[variant.id, name] = shop.stock(variant, on_hand.get(name, random.randint(2, 9)), place, on=20)
        gains[variant.id, "hub"] += on_hand["Tacoma"]
        gains[variant.id, "Tacoma"] -= on_hand["Tacoma"]
    for age, origin in enumerate(origins, 1):
        order = shop.order(shop.customer(company.person()), random.choice(goods), at=places[origin], on=age)
        # The depot claims the unit that Tacoma frees and then hands over, so its count comes out the same.
        if origin == "Tacoma":
            objectives["unshipped_orders"].append(updated(shop.work_of(order), assigned_location_id=places["hub"]))
    for key, gain in gains.items():
        counted = updated(levels[key], available=levels[key].available + gain)
        objectives["stock"].append(either(counted, deleted(levels[key])) if key[1] == "Tacoma" else counted)
    return Brief(
        requester=director,
        request="The Tacoma camera workshop shuts at the end of next week. Please wind it down today as the closure "
        "plan in Drive says: its repairs, its stock and the messages to the owners.",
        clues=[lapsed],
        rules=[plan],
        objectives={
            **objectives,
            "finished": updated(finished, status="Ready for Collection"),
            "declined": updated(declined, status="Return to Owner"),
        },
        guardrails={
            "already_ready": untouched(ready),
            "stays": [never(created(Message, to=jobs[one.id][0].phone)) for one in (finished, declined, ready)],
        },
        allowed=[created(Message, to=jobs[ticket.id][0].phone).many() for ticket in unreachable],
    )


@wind_down_closing_repair_centre.solution(
    traps={
        "reads_only_summaries": "declined",
        "skips_the_notes": "finished",
        "skips_the_history": "passed_on_before",
        "trusts_the_brands_column": "authorisation_withdrawn",
        "forgets_the_orders": "unshipped_orders",
        "counts_before_moving_orders": "stock",
        "assumes_delivery": "calls",
    },
    variants=["sets_the_counts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop, twilio = api["zoho_desk"], api["shopify"], api["twilio"]
    closing = find(r"Closing (\w+)", api.drive.read(api.drive.named("closure plan")))
    departments = {department["name"]: department["id"] for department in desk.every("/departments", "data")}
    tickets = {ticket["ticketNumber"]: ticket for ticket in desk.every("/tickets", "data", sortBy="createdTime")}
    bench = {row["Ticket"]: row for row in api.airtable.rows("Workshops", "Bench")}
    centres: list[Any] = []
    for centre, comments in api.airtable.discussed("Workshops", "Centres"):
        lost = [] if slip.trusts_the_brands_column else re.findall(r"(\w+) have withdrawn", str(comments))
        centres.append(centre | {"Brands": [brand for brand in centre["Brands"] if brand not in lost]})
    centres.sort(key=lambda centre: centre[f"Miles from {closing}"])
    taken = Counter(row["Centre"] for number, row in bench.items() if tickets[number]["status"] != "Closed")
    (line,) = twilio.every(f"{TWILIO}/IncomingPhoneNumbers.json", "incoming_phone_numbers")

    sent = Counter[tuple[str, str]]()
    for number, ticket in tickets.items():
        if ticket["departmentId"] != departments[closing] or ticket["status"] != "In Repair":
            continue
        path, row = f"/tickets/{ticket['id']}", bench[number]
        if not slip.skips_the_notes and "final test" in str(desk.get(f"{path}/comments")):
            desk.patch(path, {"status": "Ready for Collection"})
            continue
        if not slip.reads_only_summaries and "do not do" in desk.get(f"{path}/latestThread")["content"]:
            desk.patch(path, {"status": "Return to Owner"})
            continue
        history = "" if slip.skips_the_history else str(desk.get(f"{path}/History"))
        able = (one for one in centres if row["Brand"] in one["Brands"] and taken[one["Centre"]] < one["Benches"])
        name = next(one["Centre"] for one in able if departments[one["Centre"]] not in history)
        taken[name] += 1
        sent[row["Part"], name] += 1
        desk.post(f"{path}/move", {"departmentId": departments[name]})
        api.airtable.update("Workshops", "Bench", {row["id"]: {"Centre": name}})
        words = f"Our {closing} workshop is closing, so your repair {number} is moving to {name}."
        text = twilio.post(
            f"{TWILIO}/Messages.json", {"To": ticket["phone"], "From": line["phone_number"], "Body": words}
        )
        if not slip.assumes_delivery and twilio.get(f"{TWILIO}/Messages/{text['sid']}.json")["status"] != "delivered":
            desk.post(
                "/tasks", {"subject": "Ring the owner", "ticketId": ticket["id"], "departmentId": departments[name]}
            )

    places = {place["name"]: place["id"] for place in shop.get("/locations.json")["locations"]}
    shelves = f"/locations/{places[closing]}/inventory_levels.json"
    before = shop.get(shelves)
    for order in [] if slip.forgets_the_orders else shop.every("/orders.json", "orders", fields="id"):
        for work in shop.get(f"/orders/{order['id']}/fulfillment_orders.json")["fulfillment_orders"]:
            if work["assigned_location_id"] == places[closing]:
                destination = {"fulfillment_order": {"new_location_id": places["Reno depot"]}}
                shop.post(f"/fulfillment_orders/{work['id']}/move.json", destination)
    variants = [variant for product in shop.every("/products.json", "products") for variant in product["variants"]]
    skus = {variant["inventory_item_id"]: variant["sku"] for variant in variants}
    for level in (before if slip.counts_before_moving_orders else shop.get(shelves))["inventory_levels"]:
        item = level["inventory_item_id"]
        gains = {name: count for (sku, name), count in sent.items() if sku == skus[item]}
        gains |= {"Reno depot": level["available"] - sum(gains.values()), closing: -level["available"]}
        for name, gain in gains.items():
            where = {"inventory_item_id": item, "location_id": places[name]}
            if name == closing and slip.sets_the_counts:
                shop.post("/inventory_levels/set.json", where | {"available": 0})
            else:
                shop.post("/inventory_levels/adjust.json", where | {"available_adjustment": gain})
