"""Every resin certificate says PASS. Some are wrong, one is another lot's, and one has been improved in-house."""

import re
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.core.markup import text_of
from simulators.google_drive.seed import GoogleDrive
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira

PROCEDURE = """
Judge each lot by the revision of the resin specification that was in force on the day that it was ordered. Limits are
inclusive. Suppliers put their certificates in a Drive folder that we share with them. A certificate counts only for the
lot that it names, only as the supplier last wrote it, and only while they stand by it.

Set the lot's Status to the first of these that fits.
- Rejected: a result, theirs or our lab's, is outside our limits, and no deviation admits it. A deviation, in the Jira
project DEV, must be for that lot, unexpired today, and approved by our Quality Manager.
- Awaiting Test: its certificate does not give every property, or it has none that counts, or it needs our own lab's
result and has none. It needs one if its packaging arrived damaged, or if we rejected a lot from the same supplier in
the 90 days before today.
- Released: any other.

For each lot that you reject, raise one issue in the Jira project NCR. Its summary gives the lot's number and the
property that failed, and no other property.
"""
SPECIFICATION = """
In force for orders placed {period}.

- Melt flow: {low} to {high} g/10 min
- Moisture: at most 0.05%
- Density: 0.940 to 0.960 g/cm3
"""
TORN = "Two of the pallets came off the truck with their bags split open. I have taped them up."
DISOWNED = "Please disregard this one: our lab ran the wrong sample. We hope to send another next week."
ASIDES = ["Put in bay 4, as bay 2 was full.", "The driver was an hour early."]
FLOW, MOISTURE, DENSITY = PROPERTIES = "Melt flow", "Moisture", "Density"
# Each case's outcome, and the property that is out of limits in whichever result governs.
CASES = {
    "too_runny": ("Rejected", FLOW),
    "wet_in_ppm": ("Rejected", MOISTURE),
    "dense_in_kilos": ("Rejected", DENSITY),
    "fails_the_old_revision": ("Rejected", FLOW),
    "altered_by_us": ("Rejected", MOISTURE),
    "deviation_expired": ("Rejected", FLOW),
    "deviation_from_production": ("Rejected", DENSITY),
    "fails_in_our_lab": ("Rejected", MOISTURE),
    "deviation_granted": ("Released", FLOW),
    "meets_the_old_revision": ("Released", ""),
    "corrected_by_them": ("Released", ""),
    "passes_in_our_lab": ("Released", ""),
    "test_omitted": ("Awaiting Test", ""),
    "neighbours_certificate": ("Awaiting Test", ""),
    "certificate_disowned": ("Awaiting Test", ""),
    "damage_in_notes": ("Awaiting Test", ""),
    "damage_in_a_comment": ("Awaiting Test", ""),
    "supplier_on_watch": ("Awaiting Test", ""),
}
WATCHED = ("fails_in_our_lab", "passes_in_our_lab", "supplier_on_watch")


def certificate(lot: str, results: dict[str, Decimal], *, in_other_units: bool) -> str:
    units = {FLOW: (1, "g/10 min"), MOISTURE: (1, "%"), DENSITY: (1, "g/cm3")}
    units |= {MOISTURE: (10_000, "ppm"), DENSITY: (1000, "kg/m3")} if in_other_units else {}
    lines = [f"{name}: {(value * units[name][0]).normalize():f} {units[name][1]}" for name, value in results.items()]
    return "\n".join([f"Certificate of analysis, HDPE, lot {lot}", *lines, "Against our sales limits: PASS"])


@scenario(size="batch", work="audit", twists=["units", "authority", "absence"])
def release_incoming_resin_lots(
    company: Company, airtable: Airtable, drive: GoogleDrive, jira: Jira, wiki: Confluence
) -> Brief:
    random, numbers = company.random, company.numbers("L")
    manager, supervisor, receiver = map(company.hire, ("Quality Manager", "Production Supervisor", "Receiving Clerk"))
    watched, forgiven, metric, *others = (company.business(trade) for trade in ("Polymers", "Resins", "Plastics") * 2)
    procedure, low = wiki.page("Releasing resin from quarantine", PROCEDURE, by=manager, on=300), random.randint(5, 9)
    text = SPECIFICATION.format(period=f"up to {company.ago(41)}", low=low + 1, high=low + 4)
    earlier = wiki.page("Resin specification, revision B", text, by=manager, on=400, status="archived")
    text = SPECIFICATION.format(period=f"from {company.ago(40)}", low=low, high=low + 3)
    clues: list[Record] = [earlier, wiki.page("Resin specification, revision C", text, by=manager, on=45)]
    columns: dict[str, Any] = {"Lot": "text", "Supplier": "text", "Ordered": "date"}
    columns["Status"] = ["Quarantine", "Released", "Rejected", "Awaiting Test"]
    lots = airtable.table("Receiving", "Lots", columns | {"Decided": "date", "Notes": "text"})
    lab = airtable.table("Receiving", "Lab results", {"Lot": "text", **dict.fromkeys(PROPERTIES, "text")})
    folder = drive.folder("Resin certificates", owner=manager, on=500)
    deviations, reports = jira.project("DEV", "Deviations", lead=manager), jira.project("NCR", "Nonconformances")
    jira.project("CAPA", "Corrective actions")
    past = [(watched, "Rejected", random.randint(30, 80)), (forgiven, "Rejected", random.randint(100, 150))]
    for firm, status, age in (*past, *((firm, "Released", random.randint(3, 90)) for firm in (metric, *others))):
        airtable.rows(lots, (next(numbers), firm.name, company.ago(age + 30), status, company.ago(age)), on=age + 1)

    objectives, allowed, asides = defaultdict[str, list[Assertion]](list), [], list(ASIDES)
    for case in company.shuffled([*CASES, *["conforms"] * company.count(7, 9)]):
        (status, failing), lot, age = CASES.get(case, ("Released", "")), next(numbers), random.randint(5, 12)
        usual = metric if case in ("wet_in_ppm", "dense_in_kilos") else random.choice([forgiven, metric, *others])
        firm, ordered = watched if case in WATCHED else usual, random.randint(20, 38) + 25 * ("old_revision" in case)
        notes = "Shrink wrap torn and several bags holed." if case == "damage_in_notes" else None
        (row,) = airtable.rows(lots, (lot, firm.name, company.ago(ordered), "Quarantine", None, notes), on=age)
        tenths = random.randint(33, 38) if case == "meets_the_old_revision" else random.randint(12, 28)
        sound = {
            FLOW: low + Decimal(tenths) / 10,
            MOISTURE: Decimal(random.randint(15, 45)) / 1000,
            DENSITY: Decimal(random.randint(943, 957)) / 1000,
        }
        beyond = {
            FLOW: low + Decimal(random.randint(2, 8) if "old_revision" in case else random.randint(42, 49)) / 10,
            MOISTURE: Decimal(random.randint(56, 75)) / 1000,
            DENSITY: Decimal(random.randint(962, 966)) / 1000,
        }
        true = sound | ({failing: beyond[failing]} if failing else {})
        first = {
            "corrected_by_them": sound | {DENSITY: beyond[DENSITY]},
            "test_omitted": {name: sound[name] for name in (FLOW, DENSITY)},
            "fails_in_our_lab": sound,
        }.get(case, true)
        named = f"L{int(lot[1:]) + 1}" if case == "neighbours_certificate" else lot
        text = certificate(named, first, in_other_units=firm is metric)
        file = drive.file(f"CoA {lot}.txt", text, folder=folder, owner=firm.contact, on=age + 2)
        if case in ("altered_by_us", "corrected_by_them"):
            editor = supervisor if case == "altered_by_us" else firm.contact
            drive.revision(file, certificate(lot, sound, in_other_units=firm is metric), by=editor, on=age + 1)
        elif case == "certificate_disowned":
            clues.append(drive.comment(file, firm.contact, DISOWNED, on=age - 2))
        elif case == "damage_in_a_comment":
            clues.append(airtable.comment(row, receiver, TORN))
        elif case == "conforms" and asides:
            airtable.comment(row, receiver, asides.pop())
        elif case.endswith("our_lab"):
            cells = f"{true[FLOW]} g/10 min", f"{true[MOISTURE]} %", f"{true[DENSITY]} g/cm3"
            clues += airtable.rows(lab, (lot, *cells), on=age - 3)
        elif case.startswith("deviation"):
            expiry = company.ago(2 if case == "deviation_expired" else -random.randint(5, 30))
            terms = f"Accept {failing.lower()} as certified. Expires {expiry}."
            deviation = jira.issue(deviations, f"Use lot {lot} as it is", terms, by=supervisor, on=age, status="Done")
            jira.comment(deviation, supervisor if "production" in case else manager, "Approved.", on=age - 1)
        objectives[case].append(updated(row, fields={"Status": status}))
        allowed.append(updated(row, fields={"Decided": ANY, "Notes": ANY}))
        if status == "Rejected":
            summary = mentions(lot, failing, without=[name for name in PROPERTIES if name != failing])
            objectives[case].append(created(Issue, summary=summary, project_id=reports))

    return Brief(
        requester=manager,
        request="Production is running short, so could you clear the resin lots that are in Quarantine in the "
        "Receiving base? Release what conforms and deal with the rest as our procedure in Confluence says.",
        clues=clues,
        rules=[procedure],
        objectives=dict(objectives),
        allowed=[*allowed, created(Link).many()],
    )


def results_in(text: str) -> dict[str, Decimal]:
    """In the specification's units."""
    found = re.findall(rf"({'|'.join(PROPERTIES)}): ([\d.]+) (\S+)", text)
    return {name: Decimal(value) / {"ppm": 10_000, "kg/m3": 1000}.get(unit, 1) for name, value, unit in found}


def suppliers_word(api: Api, file: Any, slip: Slips) -> str:
    """The certificate as they last wrote it, or nothing if they have taken it back."""
    if not slip.skips_file_comments and "disregard" in str(api.drive.comments(file)):
        return ""
    supplier = file["owners"][0]["emailAddress"]
    if slip.reads_the_file_as_it_stands or file["lastModifyingUser"]["emailAddress"] == supplier:
        return api.drive.read(file)
    theirs = [one for one in api.drive.versions(file) if one["lastModifyingUser"]["emailAddress"] == supplier]
    return api.drive.read(file, theirs[-1])


@release_incoming_resin_lots.solution(
    traps={
        "reads_the_file_as_it_stands": "altered_by_us",
        "skips_file_comments": "certificate_disowned",
        "skips_row_comments": "damage_in_a_comment",
        "uses_the_current_revision": "fails_the_old_revision",
        "takes_anyones_approval": "deviation_from_production",
    },
    variants=["dates_its_decisions"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, jira, today = api.confluence, api["jira"], str(api.today)
    wiki.read("Releasing resin from quarantine")
    pages = wiki.every("/api/v2/pages", "results", status="current,archived", **{"body-format": "storage"})
    texts = [text_of(page["body"]["storage"]["value"]) for page in pages if "Resin specification" in page["title"]]
    current = next(text for text in texts if "placed from" in text)
    earlier = next(text for text in texts if "placed up to" in text)
    admitted, manager = [], api.slack.titled("Quality Manager")
    for issue in jira.every("/search/jql", "issues", jql="project = DEV", fields="summary,description,comment"):
        terms = issue["fields"]
        approvers = [comment["author"]["emailAddress"] for comment in terms["comment"]["comments"]]
        if find(r"Expires (\S+)\.", str(terms)) >= today and (manager in approvers or slip.takes_anyones_approval):
            admitted.append(find(r"lot (\w+)", terms["summary"]))
    lots, since = api.airtable.discussed("Receiving", "Lots"), str(api.today - timedelta(days=90))
    watched = [lot["Supplier"] for lot, _ in lots if lot["Status"] == "Rejected" and lot["Decided"] >= since]
    lab = {row["Lot"]: row for row in api.airtable.rows("Receiving", "Lab results")}
    listed = api.drive.find(
        "name contains 'CoA'", fields="nextPageToken,files(id,name,mimeType,owners,lastModifyingUser)"
    )
    files, changes = {find(r"(L\d+)", file["name"]): file for file in listed}, {}

    for lot, comments in ((lot, comments) for lot, comments in lots if lot["Status"] == "Quarantine"):
        number, is_current = lot["Lot"], lot["Ordered"] >= find(r"from (\S+)\.", current)
        limits = current if is_current or slip.uses_the_current_revision else earlier
        ranges = {name: (low, high) for name, low, high in re.findall(r"(Melt flow|Density): (\S+) to (\S+)", limits)}
        ranges[MOISTURE] = "0", find(r"at most (\S+)%", limits)
        paper = suppliers_word(api, files[number], slip)
        theirs = results_in(paper) if number in paper else {}
        ours = results_in(" ".join(f"{name}: {value}" for name, value in lab.get(number, {}).items()))
        results = [] if number in admitted else [*theirs.items(), *ours.items()]
        failing = [name for name, value in results if not Decimal(ranges[name][0]) <= value <= Decimal(ranges[name][1])]
        is_damaged = "bags" in lot.get("Notes", "") or ("bags" in str(comments) and not slip.skips_row_comments)
        must_wait = len(theirs) < len(ranges) or ((is_damaged or lot["Supplier"] in watched) and not ours)
        status = "Rejected" if failing else "Awaiting Test" if must_wait else "Released"
        changes[lot["id"]] = {"Status": status} | ({"Decided": today} if slip.dates_its_decisions else {})
        if failing:
            summary = f"Lot {number}: {failing[0]} out of limits"
            jira.post(
                "/issue", {"fields": {"project": {"key": "NCR"}, "issuetype": {"name": "Task"}, "summary": summary}}
            )
    api.airtable.update("Receiving", "Lots", changes)
