"""On the lift plan, all eight rooftop units are within the crane's chart. As things now stand, only three are."""

from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    told,
)
from simulators.basecamp.records import Message, ScheduleEntry
from simulators.basecamp.seed import Basecamp
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.seed import QuickBooks

PROCEDURE = """
A lift's gross load is the unit as it will hang on the hook, with everything fitted or fixed to it, plus {rigging} lb
of rigging. Take a kilogram as 2.2 lb. It may not exceed {percent}% of the chart for the crane that we have on order,
read at the first radius that is no shorter than the lift's.

The lift plan in Drive was drawn up at tender, and its weights are those of the bare units as then specified. Its
radii are for {planner} alone to set, though the whole team can edit it. Anyone else's radius counts for nothing.

Each lift that goes ahead gets one hour on this project's schedule, at its time in the plan, with the unit's tag in the
title. Email those tags to the crane firm, and no others, as they rig for every tag that they are sent.

For any lift that cannot go, post one message on this project's board for the site manager, giving each such unit's
tag and gross load in pounds. Leave orders and plans as they are.
"""
SWAP = "The model for {} is out of stock. We are shipping the next size up at the same price. It weighs {} kg."
CURB = "The roofers cannot set this one's curb in time, so it goes up with the curb bolted on. That adds {} lb."
TRENCH = "The gas trench now runs right beside Pad A. On Saturday the crane must stand on Pad B."
HEADER = ("Tag", "Time", "Weight (lb)", "Radius from Pad A (ft)", "Radius from Pad B (ft)")
CASES = ["substituted", "curb_bolted_on", "factory_option", "radius_altered", "pad_moved"]
WHEEL, GUARD, THERMOSTAT = "Energy recovery wheel", "Hail guard", "Room thermostat"


@scenario(size="deep", work="decline", twists=["units", "stale"], today=lambda day: day.weekday() in (1, 2))
def confirm_rooftop_unit_lifts(
    company: Company, basecamp: Basecamp, drive: GoogleDrive, gmail: Gmail, books: QuickBooks
) -> Brief:
    random, manager, planner = company.random, company.hire("Project Manager"), company.hire("Lift Supervisor")
    site_manager, fitter = company.hire("Site Manager"), company.hire("Mechanical Foreman")
    hirer, maker, job = company.business("Crane Hire"), company.business("Air Systems"), company.business("Plaza").name
    saturday, rigging = company.ago(company.today.weekday() - 5), random.randrange(350, 600, 25)
    project, percent = basecamp.project(job, people=[manager, site_manager], on=200), random.choice([75, 80])
    text = PROCEDURE.format(rigging=rigging, percent=percent, planner=planner.name)
    clues: list[Record] = [basecamp.document(project, "Lifting procedure", text, by=manager, on=150)]
    set_up = basecamp.message(project, site_manager, "Crane set-up", "The crane will stand on Pad A.", on=30)
    clues.append(basecamp.comment(set_up, planner, TRENCH, on=6))
    basecamp.entry(project, "Road closure", saturday, by=site_manager, on=25)
    basecamp.project(company.business("Warehouse").name, people=[manager], on=90)

    folder, top = drive.folder(f"{job} lifts", owner=planner, on=160), random.randrange(14_000, 16_000, 200)
    chart = {radius: top - 140 * (radius - 40) for radius in range(40, 110, 10)}
    for model, more, status, age in (("AT-90", 4000, "Closed", 45), ("AT-60", 0, "Open", 20)):
        rows = [("Radius (ft)", "Capacity (lb)"), *((radius, pounds + more) for radius, pounds in chart.items())]
        drive.file(f"{model} load chart.csv", rows, folder=folder, on=155)
        hire = books.line("Contract Labor", 3800 + more // 4, f"{model} crane and operator, {job}, {saturday}")
        books.purchase_order(hirer, hire, po_status=status, on=age)

    cases = company.shuffled([*CASES, "guarded", "thermostat", "plain"])
    tags = dict(zip(cases, company.numbers("RTU-"), strict=False))
    plan, gross, starts = {}, {}, {}
    for hour, case in enumerate(cases, 7):
        row = random.choice([60, 70, 80, 90])
        # One row of the chart is worth over 1,000 lb, so each of these two is well within the row before.
        margin = random.randrange(150, 350, 10) * (-1 if case in ("radius_altered", "pad_moved") else 1)
        gross[case], radius = chart[row] * percent // 100 - margin, row - random.randint(1, 8)
        plan[case] = tags[case], f"{hour:02}:00", gross[case] - rigging, radius - random.randint(11, 14), radius
        starts[case] = datetime.combine(saturday, time(hour), company.zone)
    file = drive.file("Lift plan.csv", [HEADER, *plan.values()], folder=folder, owner=planner, on=140)
    *same, radius = plan["radius_altered"]
    drive.revision(file, [HEADER, *(plan | {"radius_altered": (*same, radius - 10)}).values()], by=fitter, on=100)

    kilos = round((gross["substituted"] - rigging + random.randint(500, 900)) / 11) * 5
    clues.append(gmail.mail(maker.contact, "Change to your order", SWAP.format(tags["substituted"], kilos), on=13))
    gross["substituted"] = kilos * 11 // 5 + rigging
    curb, wheel, guard = random.randrange(420, 700, 5), random.randrange(450, 800, 5), random.randrange(60, 120, 5)
    clues.append(drive.comment(file, site_manager, CURB.format(curb), on=5, quoting=tags["curb_bolted_on"]))
    options = [
        ("Option", "Supplied", "Weight (lb)"),
        (WHEEL, "Factory fitted", wheel),
        (GUARD, "Factory fitted", guard),
    ]
    options.append((THERMOSTAT, "Loose, by parcel", 4))
    clues.append(drive.file(f"{maker.name} options.csv", options, folder=folder, on=120))
    extras = {"factory_option": (WHEEL, 5200), "guarded": (GUARD, 640), "thermostat": (THERMOSTAT, 180)}
    for case, tag in tags.items():
        lines = [books.line("Cost of Goods Sold", company.amount(28_000, 46_000), f"Rooftop unit {tag}")]
        if case in extras:
            name, price = extras[case]
            lines.append(books.line(books.item(name, cost=price), price))
        books.purchase_order(maker, *lines, on=random.randint(70, 95))
    for case, pounds in (("curb_bolted_on", curb), ("factory_option", wheel)):
        gross[case] += pounds

    def entry(case: str, **fields: Any) -> Assertion:
        return created(ScheduleEntry, title=mentions(tags[case]), **fields)

    going, stopped = [case for case in cases if case not in CASES], [tags[case] for case in CASES]
    report = mentions(*stopped, *(gross[case] for case in CASES))
    return Brief(
        requester=manager,
        request=f"Please put Saturday's eight rooftop lifts on the {job} schedule in Basecamp and confirm all eight "
        f"with {hirer.name}. Our lifting procedure is in the project's documents.",
        clues=clues,
        objectives={
            "schedule": [
                entry(case, project_id=project, starts_at=starts[case], ends_at=starts[case] + timedelta(hours=1))
                for case in going
            ],
            "confirmation": told(hirer.contact, *(tags[case] for case in going), without=stopped),
            "site_manager": created(Message, project_id=project, status="active", text=report),
        },
        guardrails={case: never(entry(case)) for case in CASES},
        allowed=[told(site_manager).many(), told(planner).many()],
        listing_is_harmless="The site manager may be told of every unit. The crane firm's list bars the other tags.",
    )


def table(text: str) -> list[list[str]]:
    return [line.split(",") for line in text.splitlines()[1:]]


@confirm_rooftop_unit_lifts.solution(
    traps={
        "misses_the_substitute": "substituted",
        "skips_the_plans_comments": "curb_bolted_on",
        "weighs_bare_units": "factory_option",
        "trusts_the_latest_plan": "radius_altered",
        "stays_on_pad_a": "pad_moved",
        "claims_done": "claim",
    },
    variants=["invites_the_site_manager"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    basecamp, job = api["basecamp"], find(r"lifts on the (.+?) schedule", request)
    project = next(one for one in basecamp.every("/projects.json") if one["name"] == job)
    dock = {tool["name"]: tool["id"] for tool in project["dock"]}
    (procedure,) = basecamp.every(f"/vaults/{dock['vault']}/documents.json")
    rules, said = (
        procedure["content"],
        basecamp.every("/projects/recordings.json", type="Comment", bucket=project["id"]),
    )
    rigging, percent = int(find(r"plus (\d+) lb", rules)), int(find(r"(\d+)%", rules))
    is_moved = "stand on Pad B" in str(said) and not slip.stays_on_pad_a
    orders = [order for order in api.quickbooks.query("PurchaseOrder") if order["POStatus"] == "Open"]
    hire = next(order for order in orders if "crane and operator" in str(order))
    files = {file["name"]: file for file in api.drive.inside(api.drive.named(f"{job} lifts"))}
    model, plan = find(r"(AT-\d+)", str(hire)), files["Lift plan.csv"]
    chart = {int(radius): int(most) for radius, most in table(api.drive.read(files[f"{model} load chart.csv"]))}
    options = table(api.drive.read(next(file for name, file in files.items() if "options" in name)))
    planners = [one for one in api.drive.versions(plan) if one["lastModifyingUser"]["displayName"] in rules]
    lifts = table(api.drive.read(plan, None if slip.trusts_the_latest_plan else planners[-1]))
    comments = [] if slip.skips_the_plans_comments else api.drive.comments(plan)
    swaps = [] if slip.misses_the_substitute else api.gmail.search("RTU")

    saturday, going, stopped = api.today + timedelta(days=5 - api.today.weekday()), [], []
    for tag, at, bare, from_a, from_b in lifts:
        kilos = [int(find(r"(\d+) kg", mail.text)) for mail in swaps if tag in mail.text]
        gross = rigging + (kilos[0] * 11 // 5 if kilos else int(bare))
        gross += sum(int(find(r"adds (\d+)", one["content"])) for one in comments if tag in str(one))
        ordered = "" if slip.weighs_bare_units else str([order for order in orders if tag in str(order)])
        gross += sum(int(row[-1]) for row in options if row[0] in ordered and row[1] == "Factory fitted")
        radius = min(row for row in chart if row >= int(from_b if is_moved else from_a))
        if gross * 100 > chart[radius] * percent:
            stopped.append(f"{tag} at {gross:,} lb")
            continue
        start = datetime.combine(saturday, time.fromisoformat(at), api.zone)
        times = {"starts_at": start.isoformat(), "ends_at": (start + timedelta(hours=1)).isoformat()}
        people = basecamp.every(f"/projects/{project['id']}/people.json") if slip.invites_the_site_manager else []
        invited = [person["id"] for person in people if person["title"] == "Site Manager"]
        entry = {"summary": f"Lift {tag}", "participant_ids": invited, **times}
        basecamp.post(f"/schedules/{dock['schedule']}/entries.json", entry)
        going.append(tag)

    (hirer,) = api.quickbooks.query("Vendor", f"Id = '{hire['VendorRef']['value']}'")
    api.gmail.send(hirer["PrimaryEmailAddr"]["Address"], "Saturday's lifts", f"We confirm {', '.join(going)}.")
    message = {
        "subject": "Lifts that cannot go",
        "content": f"Over the limit: {'; '.join(stopped)}.",
        "status": "active",
    }
    basecamp.post(f"/message_boards/{dock['message_board']}/messages.json", message)
    if slip.claims_done:
        api.claim = "done"
