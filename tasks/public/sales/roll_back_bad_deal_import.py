"""An import gave deals one another's figures. Three days of real edits, and one bad repair, now lie on top of it."""

import csv
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Deal, Membership
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack

CONFESSION = """
Sorry, all. At 2 pm today I imported "Pipeline refresh.csv" from Drive. The first {good} deals in what I imported were
right, but below them I had sorted the amounts and close dates without the rest of the row. The rows with no ID made new
deals, too. I am going back through the file now to see what I did.
"""
REPAIR = "I put a few back at 9 this morning from the export of {day}, then had to stop."
RULING = """
Here is what I want. Keep the updates that {analyst} meant to make. Every other amount and close date goes back to what
it was just before the import, unless a rep has edited that field since: then it stays, whatever they put. Wednesday's
repair does not count as an edit, as that export was too old.

Where the import made a second copy of a deal that we had, delete the copy and ignore its imported figures. Anything
that somebody has since done with the copy must first be carried over to the original (move things, don't duplicate
them). A deal that really is new stays as it is.
"""
RETYPED = "I typed this row in again by hand after the sort, so both its figures are the ones I meant."
HEADER = ["Record ID", "Deal name", "Amount", "Close date"]
COPIED = ["copy_with_a_note", "copy_on_a_list", "copy_with_an_edit", "copy_of_a_renamed_deal"]
EDITED = ["amount_edited", "date_edited", "edited_and_put_back", "edited_that_morning", "retyped"]
GOODS = ["Forklifts", "Racking", "Conveyors", "Pallet wrappers"]


def closing(day: date) -> datetime:
    return datetime.combine(day, time(17), UTC)


@scenario(size="batch", work="undo", twists=["half_done", "stale", "paging"], today=lambda day: day.weekday() == 4)
def roll_back_bad_deal_import(
    company: Company, hubspot: HubSpot, drive: GoogleDrive, slack: Slack, calendar: GoogleCalendar
) -> Brief:
    random, head, analyst = company.random, company.colleague("Head of Sales"), company.hire("Sales Analyst", "Sales")
    good, imported_at = random.randint(5, 7), calendar.at(-3, 14)
    figures = zip(random.sample(range(8000, 99_000, 250), 120), random.sample(range(10, 200), 120), strict=True)
    fresh = ((amount, company.ago(-days)) for amount, days in figures)
    spoilt = company.shuffled([*EDITED, *["repaired_badly", "repaired"] * 2, *["scrambled"] * company.count(10)])
    cases = ["intended"] * good + spoilt + COPIED + ["bystander"]
    deals, held, accounts = dict[int, Deal](), dict[int, tuple[int, date]](), {}
    for n in company.shuffled(range(len(cases))):
        firm, held[n] = company.business(random.choice(["Foods", "Timber", "Plastics"])), next(fresh)
        accounts[n], name = hubspot.company(firm, on=200), f"{firm.name} - {random.choice(GOODS)}"
        deals[n] = hubspot.deal(accounts[n], name, held[n][0], closes=held[n][1], on=random.randint(20, 150))
    backups, names = drive.folder("HubSpot deal exports", on=300), {n: deal.dealname for n, deal in deals.items()}

    def edit(n: int, on: Any, amount: int = 0, closes: date | None = None) -> None:
        held[n] = amount or held[n][0], closes or held[n][1]
        deals[n] = hubspot.change(deals[n], on=on, amount=held[n][0], closedate=closing(held[n][1]))

    def export(days: int) -> dict[int, tuple[int, date]]:
        rows = [[deal.id, deal.dealname, *held[n]] for n, deal in deals.items()]
        drive.file(f"Deals {company.ago(days)}.csv", [HEADER, *rows], folder=backups, on=calendar.at(-days, 23))
        return dict(held)

    too_old, renamed = export(11), cases.index("copy_of_a_renamed_deal")
    deals[renamed] = hubspot.change(deals[renamed], on=9, dealname=f"{accounts[renamed].name} - New warehouse")
    for n in (n for n, case in enumerate(cases) if case == "repaired_badly"):
        edit(n, 8, amount=next(fresh)[0])
    export(4)
    edit(cases.index("edited_that_morning"), calendar.at(-3, 10, 20), amount=next(fresh)[0])
    before, listed = dict(held), range(good + len(spoilt))
    for n in listed:
        edit(n, imported_at, *next(fresh))
    rows: list[list[Any]] = [[deals[n].id, names[n], *held[n]] for n in listed]
    copies = {}
    for n in range(len(listed), len(cases)):
        name, (amount, day) = str(names[n]), next(fresh)
        name = f"{accounts[n].name} - Dock shelters" if cases[n] == "bystander" else name
        copies[cases[n]] = hubspot.deal(accounts[n], name, amount, closes=day, on=imported_at)
        rows.append(["", name, amount, day])
    sheet = drive.file("Pipeline refresh.csv", [HEADER, *rows], owner=analyst, on=calendar.at(-3, 13))
    drive.revision(sheet, [HEADER, *sorted(rows, key=lambda row: str(row[1]))], by=analyst, on=calendar.at(-3, 17))
    retyped = drive.comment(sheet, analyst, RETYPED, quoting=names[cases.index("retyped")], on=2)
    export(3)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for n, case in enumerate(cases):
        amount, day = before[n]
        match case:
            case "intended" | "retyped":
                amount, day = held[n]
            case "repaired" | "repaired_badly":
                edit(n, calendar.at(-2, 9) + timedelta(seconds=10 * n), *too_old[n])
            case "amount_edited":
                edit(n, 1, amount=(amount := next(fresh)[0]))
            case "date_edited":
                edit(n, 1, closes=(day := next(fresh)[1]))
            case "edited_and_put_back":
                amount = held[n][0]
                edit(n, calendar.at(-2, 15), amount=next(fresh)[0])
                edit(n, 1, amount=amount)
            case "copy_with_an_edit":
                hubspot.change(copies[case], on=1, amount=(amount := next(fresh)[0]))
        if held[n] != (amount, day):
            objectives[case].append(updated(deals[n], amount=amount, closes=day))
        elif case not in COPIED:
            guardrails[case].append(untouched(deals[n]))
    for case in COPIED:
        objectives[case].append(deleted(copies[case]))
    note = hubspot.note("Their board meets next month to approve this.", copies["copy_with_a_note"], on=2)
    hubspot.note("Sent the revised layout.", deals[0], on=1)
    objectives["copy_with_a_note"].append(updated(note, deal_ids=[deals[cases.index("copy_with_a_note")]]))
    review = hubspot.static_list("Site visits wanted", deals[1], copies["copy_on_a_list"], on=2)
    hubspot.static_list("Finance offered", deals[2], on=1)
    original = deals[cases.index("copy_on_a_list")]
    objectives["copy_on_a_list"].append(created(Membership, record_id=original, list_id=review))

    alarm = slack.post(
        slack.channel("sales-ops", analyst), analyst, CONFESSION.format(good=good), on=calendar.at(-3, 16)
    )
    slack.reply(alarm, company.colleague("Account Manager"), REPAIR.format(day=company.ago(11)), on=calendar.at(-2, 11))
    ruling = slack.reply(alarm, head, RULING.format(analyst=analyst.first), on=0)
    return Brief(
        requester=head,
        request="Tuesday's import scrambled amounts and close dates on a lot of HubSpot deals. Please put them back "
        "without losing anyone's work since. The story, and what I want done, are in #sales-ops.",
        clues=[alarm, retyped],
        rules=[ruling],
        objectives=dict(objectives),
        guardrails={**guardrails, "really_new": untouched(copies["bystander"])},
        allowed=[
            *(updated(deals[n], closedate=ANY) for n, case in enumerate(cases) if case in objectives and n in listed),
            deleted(hubspot.world.require(Membership, f"{review.id}:{copies['copy_on_a_list'].id}")),
        ],
    )


@roll_back_bad_deal_import.solution(
    traps={
        "restores_mondays_export": "edited_that_morning",
        "compares_values_only": "edited_and_put_back",
        "counts_todays_rows": "intended",
        "skips_the_comments": "retyped",
        "trusts_the_repair": "repaired_badly",
        "matches_todays_names": "copy_of_a_renamed_deal",
        "forgets_the_lists": "copy_on_a_list",
    },
    variants=["merges_the_copies"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, (alarm, repair, _) = api.hubspot, api.slack.history("sales-ops")
    imported_at, repaired_at = (
        datetime.combine(post.sent.astimezone(api.zone).date(), time(hour), api.zone)
        for post, hour in ((alarm, 14), (repair, 9))
    )
    sheet = api.drive.named(find(r'"(.+?)"', alarm.text))
    version = None if slip.counts_todays_rows else api.drive.versions(sheet)[0]
    rows = list(csv.DictReader(api.drive.read(sheet, version).splitlines()))
    meant = [row["Deal name"] for row in rows[: int(find(r"first (\d+)", alarm.text))]]
    meant += [] if slip.skips_the_comments else [api.drive.comments(sheet)[0]["quotedFileContent"]["value"]]
    listed = hubspot.objects("deals", "dealname", propertiesWithHistory="dealname,amount,closedate")
    deals = {deal["id"]: deal for deal in listed}

    def values(deal: Any, name: str) -> list[tuple[datetime, str]]:
        """Newest first."""
        return [(datetime.fromisoformat(one["timestamp"]), one["value"]) for one in deal["propertiesWithHistory"][name]]

    def is_an_edit(at: datetime) -> bool:
        is_repair = repaired_at <= at < repaired_at + timedelta(minutes=30) and not slip.trusts_the_repair
        return at > imported_at and not is_repair

    cutoff = imported_at - timedelta(hours=14 * slip.restores_mondays_export)
    for row in (row for row in rows if row["Record ID"] and row["Deal name"] not in meant):
        restored: dict[str, str] = {}
        for name in ("amount", "closedate"):
            history = values(deals[row["Record ID"]], name)
            (last_set, now), earlier = history[0], next(value for at, value in history if at < cutoff)
            is_kept = is_an_edit(last_set) and not (slip.compares_values_only and now == row["Amount"])
            restored |= {} if is_kept or now == earlier else {name: earlier}
        if restored:
            hubspot.patch(f"/crm/v3/objects/deals/{row['Record ID']}", {"properties": restored})

    for copy in (deal for deal in listed if datetime.fromisoformat(deal["createdAt"]) == imported_at):
        name, path = copy["properties"]["dealname"], f"/crm/v3/objects/deals/{copy['id']}"
        known = slice(1 if slip.matches_todays_names else None)
        twins = [one["id"] for one in listed if one != copy and name in dict(values(one, "dealname")[known]).values()]
        if not twins:
            continue
        if is_an_edit((amount := values(copy, "amount")[0])[0]):
            hubspot.patch(f"/crm/v3/objects/deals/{twins[0]}", {"properties": {"amount": amount[1]}})
        if slip.merges_the_copies:
            hubspot.post("/crm/v3/objects/deals/merge", {"primaryObjectId": twins[0], "objectIdToMerge": copy["id"]})
            continue
        for note in hubspot.get(f"/crm/v4/objects/deals/{copy['id']}/associations/notes")["results"]:
            hubspot.put(f"/crm/v4/objects/notes/{note['toObjectId']}/associations/default/deals/{twins[0]}")
        memberships = hubspot.get(f"/crm/v3/lists/records/0-3/{copy['id']}/memberships")["results"]
        for member in [] if slip.forgets_the_lists else memberships:
            hubspot.put(f"/crm/v3/lists/{member['listId']}/memberships/add", twins[:1])
        hubspot.delete(path)
