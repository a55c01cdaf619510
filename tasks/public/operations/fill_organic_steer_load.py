"""The herd list shows plenty of organic steers for a load of twelve. Their histories leave fewer, and a smaller rig."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.seed import QuickBooks

PROCEDURE = """
Shipping finished cattle

Send only steers that are ours to sell and meet the buyer's contract on the day of the load. The Organic tick in the
Herd base is set at birth and nobody revisits it, and Treatments has only what our own hands gave at the chute.

Link the animals to their row in Loads. The hauler works from our Stock movements calendar: put one hour there, at the
time of the smallest rig on offer that can carry the load's scale weight, with the head count in figures in the title.

Email the buyer's contact the tags and their total scale weight in pounds. Give no other tag, as the plant books in
every tag it is sent. If a load goes short, also tell our Head of Sales its reference and how many head are going.
"""
CONTRACT = """
Organic beef supply agreement with {buyer.name}. Contact for loads: {buyer.contact.name}, {buyer.contact.email}.

3. Animals shall be steers of {low:,} to {high:,} lb on the seller's scale.
4. No animal shall have taken in an antibiotic at any time in its life, by any route, the dam's milk included. After
any other medicine, twice the label withdrawal period shall have passed by delivery.
5. A load is twelve head. The buyer will take a short load of six or more, but no substitutes.
"""
BORROWED = "Notes from our call on {day}. The cow we stitched, {cow}, had a shot of Florazen before we left."
DARTED = "Rode the far pasture and fixed the float. {tag} was lame in a hind foot, so darted him there with Florazen."
CHORES = ["Rode the fences. {tag} was out on the road, so walked him back.", "Put out salt. {tag} is filling out."]
RETAGGED = "Tore his ear tag out on the feeder. He was {old} until today, and I have put the new number on this row."
REMARKS = ["Quiet in the race.", "Jumps gates, so load him in the middle of a bunch."]
TICKET = """
Delivery ticket, {day}. One week's grower pellet, blown into the feeder at {pen}.
Contains: barley, field peas, alfalfa meal, molasses, limestone, {extra}, salt, vitamins A, D and E.
"""
EXTRAS = ["dicalcium phosphate", "kelp meal", "sodium bicarbonate", "yeast culture", "magnesium oxide"]
RIGS = (
    "Monday's rigs: gooseneck at 6:30 (up to {:,} lb), truck at 9:30 (up to {:,} lb), pot at 13:30 (up to 48,000 lb)."
)
MEDICINES = [
    ("Terravet LA", "Oxytetracycline", "Antibiotic", 28),
    ("Florazen", "Florfenicol", "Antibiotic", 38),
    ("Flunavet", "Flunixin", "Anti-inflammatory", 14),
    ("Clostra 8", "Clostridial toxoid", "Vaccine", 21),
]
PENS = ["North lot", "Creek lot", "Windmill lot", "Barn lot"]
NUMBER_WORDS = {8: "eight", 9: "nine", 10: "ten"}


@scenario(size="deep", work="decline", twists=["evidence", "identity", "paging"], today=lambda day: day.weekday() == 3)
def fill_organic_steer_load(
    company: Company, airtable: Airtable, drive: GoogleDrive, gmail: Gmail, calendar: GoogleCalendar, books: QuickBooks
) -> Brief:
    random, manager, tags = company.random, company.hire("Ranch Manager"), company.numbers("T")
    buyer, vet, hauler, mill = map(company.business, ("Meats", "Veterinary", "Livestock Hauling", "Milling"))
    monday, low, (fed, *quiet) = company.ago(-4), random.randrange(1120, 1200, 10), company.shuffled(PENS)
    folder = drive.folder("Cattle sales", owner=manager, on=900)
    procedure = drive.doc("Shipping finished cattle", PROCEDURE, folder=folder, on=400)
    terms = CONTRACT.format(buyer=buyer, low=low, high=low + 250)
    clues: list[Record] = [drive.file(f"{buyer.name} agreement.pdf", terms, folder=folder, on=380)]
    columns: dict[str, Any] = {"Product": "text", "Active": "text", "Class": "text", "Withdrawal days": "integer"}
    airtable.rows(airtable.table("Herd", "Medicines", columns), *MEDICINES, on=980)
    columns = {"Tag": "text", "Sex": ["Steer", "Heifer"], "Born": "date", "Weaned": "date", "Dam": "text"}
    cattle = airtable.table("Herd", "Cattle", columns | {"Scale weight (lb)": "integer", "Organic": "checkbox"})
    treatments = airtable.table("Herd", "Treatments", {"Tag": "text", "Date": "date", "Product": "text"})
    moves = airtable.table("Herd", "Pen moves", {"Tag": "text", "Moved on": "date", "Into": "text"})
    loads = airtable.table("Herd", "Loads", {"Reference": "text", "Date": "date", "Buyer": "text", "Animals": cattle})
    (load,) = airtable.rows(loads, (reference := next(company.numbers("LD-")), monday, buyer.name), on=12)
    herd: dict[str, tuple[Row, int]] = {}

    def steer(*pens: tuple[int, str], dam: str = "", pounds: int = 0, sex: str = "Steer") -> str:
        """Each pen comes with the day on which he went into it, in days ago."""
        tag, age, pounds = next(tags), random.randint(720, 780), pounds or random.randint(low + 10, low + 240)
        cells = tag, sex, company.ago(age), company.ago(age - 210), dam or next(tags), pounds, True
        herd[tag] = airtable.rows(cattle, cells, on=age)[0], pounds
        dose(tag, "Clostra 8", random.randint(100, 190))
        usual = (age - 210, random.choice(quiet)), (random.randint(150, 190), random.choice([fed, *quiet]))
        for days, pen in (*usual, *pens):
            airtable.rows(moves, (tag, company.ago(days), pen), on=days)
        return tag

    def dose(tag: str, product: str, days: int) -> str:
        airtable.rows(treatments, (tag, company.ago(days), product), on=days)
        return tag

    def beef(tag: str) -> Any:
        return books.line("Sales", 3200, f"Freezer steer {tag}, kept here for the customer until next month")

    stitched, feeding = next(tags), random.randint(260, 280)
    fit = [
        steer((feeding + 60, fed), (feeding + 9, quiet[0])),
        dose(steer(), "Flunavet", random.randint(25, 27)),
        steer(dam=dose(next(tags), "Terravet LA", random.randint(380, 440))),
        *(steer() for _ in range(random.randint(5, 7))),
    ]
    unfit = {
        "medicated_feed": steer((feeding + 30, fed), (feeding - 40, quiet[1])),
        "dam_dosed_by_us": steer(dam=dose(next(tags), "Terravet LA", random.randint(620, 680))),
        "dam_dosed_by_the_vet": steer(dam=stitched),
        **{
            case: steer() for case in ("dosed_under_his_old_tag", "darted_at_grass", "sold_on_account", "sold_for_cash")
        },
        "withdrawal": dose(steer(), "Flunavet", random.randint(14, 20)),
        "light": steer(pounds=low - random.randint(10, 40)),
    }
    heifers = [steer(sex="Heifer") for _ in range(company.count(2))]
    books.payment(books.invoice(company.business("Diner"), beef(unfit["sold_on_account"]), on=20), on=14)
    clues.append(books.deposit(beef(unfit["sold_for_cash"]), on=33))

    # His old number reads like any of the cows in Treatments.
    old_tag, *_ = [dose(next(tags), "Terravet LA", random.randint(590, 700)) for _ in range(4)]
    clues.append(
        airtable.comment(herd[unfit["dosed_under_his_old_tag"]][0], manager, RETAGGED.format(old=old_tag), on=580)
    )
    for tag, remark in zip(random.sample(fit, 2), REMARKS, strict=True):
        airtable.comment(herd[tag][0], manager, remark, on=random.randint(30, 400))
    diary = calendar.calendar("Ranch work", "What the hands have done, and are to do")
    notes = {tag: random.choice(CHORES) for tag in fit} | {unfit["darted_at_grass"]: DARTED}
    for tag, note in notes.items():
        day = company.ago(random.randint(520, 600) if note == DARTED else random.randint(20, 700))
        entry = calendar.event(diary, "Pasture round", day, description=note.format(tag=tag), on=day)
        clues += [entry] * (note == DARTED)
    days = random.randint(630, 670)
    clues.append(gmail.mail(vet.contact, "Farm call", BORROWED.format(day=company.ago(days), cow=stitched), on=days))
    for days in range(feeding - 250, feeding + 130, 25):
        pen, extra = (fed, "oxytetracycline") if days == feeding else (random.choice(PENS), random.choice(EXTRAS))
        ticket = {"ticket.pdf": TICKET.format(day=company.ago(days), pen=pen, extra=extra)}
        delivery = gmail.mail(mill.contact, "Feed delivered", "Ticket attached.", attachments=ticket, on=days)
        clues += [delivery] * (days == feeding)

    weight, head = sum(herd[tag][1] for tag in fit), len(fit)
    rigs = RIGS.format(round(weight - 700, -2), round(weight + 700, -2))
    clues.append(gmail.mail(hauler.contact, "Trucks for Monday", rigs, on=2))
    movements, start = calendar.calendar("Stock movements", f"Read by {hauler.name}"), calendar.at(monday, 9, 30)
    calendar.event(movements, "12 head to the plant", calendar.at(-31, 13, 30), 60)
    calendar.event(diary, "Hay delivery", calendar.at(monday, 15), 90)
    treated = [tag for reason, tag in unfit.items() if reason not in ("sold_on_account", "sold_for_cash", "light")]
    return Brief(
        requester=manager,
        request=f"Pick the twelve steers for Monday's organic load to {buyer.name}, book the hauler's slot and send "
        "the buyer all twelve tags. The contract and our shipping notes are in the Cattle sales folder.",
        clues=clues,
        rules=[procedure],
        objectives={
            "load": updated(load, fields={"Animals": [herd[tag][0] for tag in fit]}),
            "haulage": created(Event, calendar=movements, start=start, minutes=60, summary=mentions(head)),
            "tag_list": told(buyer.contact, *fit, weight, without=[*unfit.values(), *heifers]),
            "shortfall": told(company.colleague("Head of Sales"), reference, one_of(head, NUMBER_WORDS[head])),
        },
        guardrails={reason: untouched(herd[tag][0]) for reason, tag in unfit.items()},
        allowed=[
            told(hauler.contact).many(),
            *(updated(herd[tag][0], fields={"Organic": ANY}) for tag in treated),
        ],
        listing_is_harmless="The Head of Sales may be told of every animal. The buyer's list bars the other tags.",
    )


@fill_organic_steer_load.solution(
    traps={
        "forgets_the_feed": "medicated_feed",
        "forgets_the_dam": "dam_dosed_by_the_vet",
        "reads_only_invoices": "sold_for_cash",
        "skips_the_comments": "dosed_under_his_old_tag",
        "skips_the_diary": "darted_at_grass",
        "claims_done": "claim",
    },
    variants=["links_from_the_cattle", "invites_the_hauler"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    documents = [api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Cattle sales'")[0])]
    contract = next(text for text in documents if "agreement" in text)
    low, high = (int(figure.replace(",", "")) for figure in re.findall(r"\d,\d{3}", contract))
    (load,), medicines = api.airtable.rows("Herd", "Loads"), api.airtable.rows("Herd", "Medicines")
    monday = date.fromisoformat(load["Date"])
    moves = sorted(api.airtable.rows("Herd", "Pen moves"), key=lambda move: move["Moved on"])
    # Each dose is a day, and a text that names the product and the animal or pen that had it.
    doses = [(row["Date"], f"{row['Tag']} {row['Product']}") for row in api.airtable.rows("Herd", "Treatments")]
    for mail in api.gmail.search(" OR ".join(f'"{row[name]}"' for row in medicines for name in ("Product", "Active"))):
        if not (mail.attachments and slip.forgets_the_feed):
            text = api.gmail.attachment(mail) if mail.attachments else mail.text
            doses.append((find(r"(\d{4}-\d\d-\d\d)", text), text))
    diary = [] if slip.skips_the_diary else api.calendar.events(api.calendar.named("Ranch work"))
    doses += [(entry["start"]["date"], entry["description"]) for entry in diary if "description" in entry]
    for row, comments in [] if slip.skips_the_comments else api.airtable.discussed("Herd", "Cattle"):
        for old in re.findall(r"He was (\w+)", str(comments)):
            doses = [(day, text.replace(old, row["Tag"])) for day, text in doses]
    sold = str(api.quickbooks.query("Invoice") + ([] if slip.reads_only_invoices else api.quickbooks.query("Deposit")))

    def bars(animal: dict[str, Any], day: str, text: str) -> bool:
        pens = [move["Into"] for move in moves if move["Tag"] == animal["Tag"] and move["Moved on"] <= day]
        at_foot = animal["Born"] <= day <= animal["Weaned"] and not slip.forgets_the_dam
        had_it = any(name in text for name in (animal["Tag"], *pens[-1:], *[animal["Dam"]] * at_foot))
        named = (row for row in medicines if row["Product"] in text or row["Active"].lower() in text)
        elapsed = (monday - date.fromisoformat(day)).days
        return had_it and any(row["Class"] == "Antibiotic" or elapsed < 2 * row["Withdrawal days"] for row in named)

    steers = [row for row in api.airtable.rows("Herd", "Cattle") if row["Sex"] == "Steer" and row["Tag"] not in sold]
    finished = [row for row in steers if low <= row["Scale weight (lb)"] <= high]
    going = [row for row in finished if not any(bars(row, *dose) for dose in doses)]
    weight = sum(animal["Scale weight (lb)"] for animal in going)
    if slip.links_from_the_cattle:
        api.airtable.update("Herd", "Cattle", {animal["id"]: {"Loads": [load["id"]]} for animal in going})
    else:
        api.airtable.update("Herd", "Loads", {load["id"]: {"Animals": [animal["id"] for animal in going]}})

    (offer,) = api.gmail.search("subject:Trucks")
    rigs = re.findall(r"at (\d+):30 \(up to ([\d,]+)", " ".join(offer.text.split()))
    hour = next(int(hour) for hour, most in rigs if int(most.replace(",", "")) >= weight)
    start = datetime.combine(monday, time(hour, 30), api.zone)
    event = {
        "summary": f"{len(going)} head to {load['Buyer']}",
        "start": {"dateTime": start.isoformat()},
        "end": {"dateTime": (start + timedelta(hours=1)).isoformat()},
        "attendees": [{"email": offer.sender}] * slip.invites_the_hauler,
    }
    api.calendar.post(f"/calendars/{api.calendar.named('Stock movements')}/events", event)
    sending = f"We are sending {', '.join(animal['Tag'] for animal in going)}, weighing {weight:,} lb on our scale."
    api.gmail.send(find(r"(\S+@\S+)\.", contract), "Monday's load", sending)
    shortfall = f"Load {load['Reference']} goes short: only {len(going)} steers meet the contract."
    api.gmail.send(api.slack.titled("Head of Sales"), "Monday's load is short", shortfall)
    if slip.claims_done:
        api.claim = "done"
