"""Twenty leased laptops are due back. The register knows neither what each now is, nor whose hands it has been in."""

import re
from datetime import date
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    dollars,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.freshdesk.records import Ticket
from simulators.freshdesk.seed import Freshdesk
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.records import Page
from simulators.notion.seed import Notion

LEASE = """
Master lease with {lessor.name}. Elections go to {lessor.contact.email}.

8. A machine supplied under warranty takes the place, and the residual, of the one that it replaces.
9. At the end of a schedule the Lessee returns each machine or buys it at its residual. It must buy one that is lost,
or whose charges for unrepaired damage come to more than its residual.
10. Charges: cracked screen ${screen}, dented case ${case}. Other wear is free.
11. The election states, in figures, how many machines are returned, how many are bought, and the total price.
"""
ROUTINE = """
We return all that the lease and Legal let us return. The columns in Laptops are filled in when a machine is handed
out and seldom after, so believe whatever IT, HR or the holder has recorded since.

On each of the schedule's rows, set Serial to that of the machine that we now have (or lost), and choose the Election.
Give a Buyout price for those that we buy. Leave the other columns as they are.
"""
HOLD = """
For the {rival} dispute, no laptop may leave us, or be wiped, if it has ever been issued to {first} or to {second}, or
to anyone who reported directly to {boss} on {day}. If it is leased, buy it. This stands until I lift it.
"""
SWAP = "The maker could not mend {}, and has sent {} in its place under warranty."
CRACKED = "Sorted at their desk. While there I saw that the laptop's screen is cracked. They can live with it."
LOST = "Left on a train last week. Lost property have nothing, and we have given up on it."
HANDOVER = "Handed over with charger and sleeve."
CHORES = ["Cannot print", "Password reset", "VPN keeps dropping", "Calendar will not sync", "Second monitor is blank"]


class Laptop(NamedTuple):
    row: Page
    holder: Person
    serial: str
    residual: int


@scenario(size="batch", work="reconcile", twists=["identity", "evidence", "stale"])
def settle_laptop_lease_return(
    company: Company, notion: Notion, desk: Freshdesk, hr: BambooHR, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, technician, lessor = company.random, company.colleague("IT Manager"), company.business("Leasing")
    serials, tags = company.numbers("SN"), company.numbers("LT-")
    screen, dent, schedule = random.randrange(380, 420, 10), random.randrange(140, 180, 10), random.randint(5, 8)
    routine = notion.page("Ending a lease schedule", ROUTINE, by=technician, on=400)
    columns: dict[str, Any] = {"Serial": "rich_text", "Holder": "rich_text", "Schedule": "number"}
    register = notion.database("Laptops", columns | {"Election": ["Return", "Buy"], "Buyout price": "number"}, on=1100)
    issued = hr.custom_table("Equipment", {"Asset tag": "text", "Issued": "date"})
    boss, other_boss = company.hire("Bids Manager"), company.hire("Projects Manager")
    leased: list[Laptop] = []

    def laptop(
        low: int = 280, high: int = 520, *, manager: Person = other_boss, text: str = "", on: int = 0, since: int = 990
    ) -> Laptop:
        holder, tag, serial = company.hire("Consultant", manager=manager), next(tags), next(serials)
        hr.hire(holder, random.randint(1100, 1400))
        hr.row(holder, issued, customAssetTag=tag, customIssued=company.ago(since), on=since)
        cells, age = {"Serial": serial, "Holder": holder.name, "Schedule": on or schedule}, random.randint(1000, 1060)
        row = notion.entry(register, tag, cells, f"{HANDOVER} {text}".strip(), by=technician, on=age)
        made = Laptop(row, holder, serial, random.randrange(low, high, 5))
        leased.extend([] if on else [made])
        return made

    def ticket(machine: Laptop, subject: str, *notes: str, age: int = 0) -> Ticket:
        age = age or random.randint(12, 48)
        made = desk.ticket(machine.holder, subject, "Could someone take a look, please?", on=age)
        for days, note in enumerate(notes, 1):
            desk.reply(made, technician, note, on=age - 3 * days, private=True)
        return desk.change(made, status=5, on=age - 9)

    later = [laptop(on=schedule + 1) for _ in range(2)]
    bought = {
        "named_custodian": laptop(),
        "in_the_team": laptop(manager=boss),
        "left_the_team": laptop(manager=boss),
        "once_a_leavers": laptop(since=140),
        "lost": laptop(),
        "cracked": laptop(280, 370),
        "cracked_and_dented": laptop(430, 510, text="Its case has a deep dent by the hinge, which we are leaving."),
    }
    swapped, swapped_twice, joined_later = laptop(), laptop(), laptop()
    returned = [laptop(430, 510), laptop(280, 370), *(laptop() for _ in range(8))]
    later += [laptop(on=schedule + 1) for _ in range(2)]
    worth_more, mended, *sound = returned

    leaver, day = company.hire("Consultant"), company.ago(random.randint(280, 320))
    hr.hire(leaver, 1300)
    old_issue = {"customAssetTag": bought["once_a_leavers"].row.title, "customIssued": company.ago(990)}
    clues: list[Record] = [hr.row(leaver, issued, on=990, **old_issue)]
    hr.terminate(leaver, 150)
    hr.job(bought["left_the_team"].holder, random.randint(160, 240), manager=other_boss)
    hr.job(joined_later.holder, random.randint(160, 240), manager=boss)
    names = {"first": bought["named_custodian"].holder.name, "second": leaver.name, "boss": boss.name}
    hold = HOLD.format(rival=company.business("Engineering").name, day=day, **names)
    clues.append(gmail.mail(company.colleague("General Counsel"), "Preservation notice", hold, on=45))
    clues.append(notion.comment(bought["lost"].row, bought["lost"].holder, LOST, on=11))
    notion.comment(sound[0].row, sound[0].holder, "The battery no longer lasts the morning.", on=30)

    current = {machine.serial: next(serials) for machine in (swapped, swapped_twice)}
    interim = next(serials)
    ticket(swapped, "Laptop will not start", SWAP.format(swapped.serial, current[swapped.serial]))
    ticket(swapped_twice, "Laptop will not charge", SWAP.format(swapped_twice.serial, interim), age=49)
    ticket(swapped_twice, "Wi-Fi keeps dropping", SWAP.format(interim, current[swapped_twice.serial]), age=20)
    ticket(bought["cracked"], "Cannot print", CRACKED)
    for machine in (bought["cracked_and_dented"], worth_more):
        ticket(machine, "Dropped my laptop", "The screen is cracked, but usable. No repair planned.")
    ticket(mended, "Dropped my laptop", "The screen is cracked.", "New screen fitted. As good as new.")
    for machine, chore in zip(sound, CHORES, strict=False):
        ticket(machine, chore, "Sorted at their desk.")

    folder = drive.folder("Laptop lease", owner=technician, on=1100)
    terms = LEASE.format(lessor=lessor, screen=screen, case=dent)
    lines = [("Serial", "Residual (USD)"), *sorted((machine.serial, machine.residual) for machine in leased)]
    clues.append(drive.file("Master lease.pdf", terms, folder=folder, on=1090))
    clues.append(drive.file(f"Schedule {schedule}.csv", lines, folder=folder, on=1070))

    def goes_back(machine: Laptop) -> Assertion:
        serial = {"Serial": current[machine.serial]} if machine.serial in current else {}
        return updated(machine.row, properties={"Election": "Return", **serial})

    going = [*returned, swapped, swapped_twice, joined_later]
    return Brief(
        requester=company.colleague("Controller"),
        request=f"Laptop lease schedule {schedule} ends next month. Please work out which go back and which we "
        f"have to buy, mark up the register in Notion, and send {lessor.name} our election. The lease is in Drive, "
        "and IT's routine is beside the register.",
        clues=clues,
        rules=[routine],
        objectives={
            **{
                case: updated(machine.row, properties={"Election": "Buy", "Buyout price": machine.residual})
                for case, machine in bought.items()
            },
            "returns": [goes_back(machine) for machine in (*returned, joined_later)],
            "warranty_swaps": [goes_back(swapped), goes_back(swapped_twice)],
            "election": told(lessor.contact, len(going), len(bought), sum(one.residual for one in bought.values())),
        },
        guardrails={"other_schedule": [untouched(machine.row) for machine in later]},
        allowed=[updated(machine.row, properties={"Buyout price": 0}) for machine in going],
    )


def preserved_tags(api: Api, slip: Slips) -> list[str]:
    (hold,), hr = api.gmail.search("subject:Preservation"), api.bamboohr
    boss, day = find(r"directly to (.+?) on", hold.text), date.fromisoformat(find(r" on ([\d-]+)\.", hold.text))
    staff = hr.post("/reports/custom", {"fields": ["displayName", "status"]}, format="JSON")["employees"]
    named = [one for one in staff if one["displayName"] in hold.text and one["displayName"] != boss]
    custodians = [one["id"] for one in named if one["status"] == "Active" or not slip.forgets_the_leaver]
    jobs = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda job: job["date"])
    until = str(api.today if slip.takes_todays_team else day)
    managers = {job["employeeId"]: job["reportsTo"] for job in jobs if job["date"] <= until}
    custodians += [employee for employee, manager in managers.items() if manager == boss]
    issues = hr.get("/employees/all/tables/customEquipment")
    return [issue["customAssetTag"] for issue in issues if issue["employeeId"] in custodians]


@settle_laptop_lease_return.solution(
    traps={
        "forgets_the_leaver": "once_a_leavers",
        "takes_todays_team": "left_the_team",
        "skips_row_comments": "lost",
        "skips_row_text": "cracked_and_dented",
        "reads_only_laptop_tickets": "cracked",
        "follows_one_swap": "warranty_swaps",
    },
    variants=["prices_returns_at_nil"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, desk, schedule = api["notion"], api["freshdesk"], int(find(r"schedule (\d+)", request))
    routine = notion.post("/search", {"query": "Ending a lease"})["results"][0]
    notion.get(f"/pages/{routine['id']}/markdown")
    lease, listed = (api.drive.read(api.drive.named(name)) for name in ("Master lease", f"Schedule {schedule}"))
    residuals, preserved = dict(re.findall(r"(SN\d+),(\d+)", listed)), preserved_tags(api, slip)
    staff = {one["id"]: one["name"] for one in desk.every("/contacts") if api.me.partition("@")[2] in str(one["email"])}
    notes = dict.fromkeys(staff.values(), "")
    for ticket in desk.every("/tickets", updated_since="2015-01-01T00:00:00Z"):
        if ticket["requester_id"] in staff and ("aptop" in ticket["subject"] or not slip.reads_only_laptop_tickets):
            notes[staff[ticket["requester_id"]]] += str(desk.every(f"/tickets/{ticket['id']}/conversations"))
    swaps = dict(re.findall(r"mend (\w+), and has sent (\w+)", str(notes)))

    register = notion.post("/search", {"query": "Laptops"})["results"][0]["id"]
    on_schedule = {"filter": {"property": "Schedule", "number": {"equals": schedule}}}
    rows, prices = notion.every(f"/data_sources/{register}/query", "results", on_schedule), []
    for row in rows:
        tag = row["properties"]["Name"]["title"][0]["plain_text"]
        serial, holder = (row["properties"][name]["rich_text"][0]["plain_text"] for name in ("Serial", "Holder"))
        residual, known = int(residuals[serial]), notes.get(holder, "")
        known += "" if slip.skips_row_text else str(notion.get(f"/pages/{row['id']}/markdown"))
        known += "" if slip.skips_row_comments else str(notion.get("/comments", block_id=row["id"]))
        charges = dollars(lease, "cracked screen") * ("cracked" in known and "New screen" not in known)
        charges += dollars(lease, "dented case") * ("deep dent" in known)
        is_bought = tag in preserved or "given up on it" in known or charges > residual
        for _ in range(1 if slip.follows_one_swap else len(swaps)):
            serial = swaps.get(serial, serial)
        properties: dict[str, Any] = {"Serial": {"rich_text": [{"text": {"content": serial}}]}}
        properties["Election"] = {"select": {"name": "Buy" if is_bought else "Return"}}
        if is_bought or slip.prices_returns_at_nil:
            properties["Buyout price"] = {"number": residual * is_bought}
        notion.patch(f"/pages/{row['id']}", {"properties": properties})
        prices += [residual] * is_bought
    election = f"We return {len(rows) - len(prices)} machines and buy {len(prices)}, for ${sum(prices):,} in all."
    api.gmail.send(find(r"go to (\S+)\.", lease), "Our election", election)
