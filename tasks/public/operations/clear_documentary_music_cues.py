"""A documentary series is sold to Canada. Its music was cleared for festivals, which is not the same thing."""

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
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.seed import Notion

GUIDE = """
A cue in the locked cut needs a licence from everyone who owns any part of what is heard: recordings and compositions
alike. Nobody owns a composition that is in the public domain. The columns in Music cues and in the cut sheet are not
always corrected when one of us learns better.

A licence counts once one of the holder's own staff has signed it. It must cover the buyer's territory, medium and whole
term, and the time that we use. Uses within one episode add up.

Set each cue's Status to Cleared or Blocked, and leave alone any that is not in the cut. For each holder whose licence a
cue lacks, open one task in the Music clearances project in Asana, with the cue's id and the holder's name in its title,
unless somebody already has an open task for that. Legal approaches the holders, so do not write to them.
"""
DEAL = "We are delighted to take Salt Roads for subscription streaming in Canada, from next month to {}."
LICENCE = """
{holder} licenses its interest in "{song}" (cue {cue}) for the series Salt Roads.
Territory: {territory}. Media: {media}. Term: until {until}. Use: up to {seconds} seconds in any one episode.
"""
COVER = "The director went with the Low Tide Trio's version of this in the end. That recording belongs to {}."
SAMPLE = "Listening notes\nThe horns under the chorus are sampled from an old single, whose recording {} owns."
RUNS_ON = "At picture lock we let {} run on under the end credits, so it goes out 45 seconds later than its row says."
SONGS = [
    *("Harbour Light", "Slow Ferry", "Brine", "Paper Kites", "North Window", "Ash and Amber", "Long Way Down"),
    *("Tin Roof", "Ninth Wave", "Cold Engines", "Marram", "Lantern Walk", "Far Shore", "Dry Season", "Old Rope"),
    "Night Market",
]
CLEARED = ["two_publishers", "public_domain", "two_episodes", "relicensed"]
# What is wrong with the label's licence, where that is the cue's fault.
FLAWS: dict[str, dict[str, Any]] = {
    "task_is_open": {"territory": "the world except Canada"},
    "subtask_is_open": {"territory": "the United States"},
    "festivals_only": {"media": "film festivals"},
    "uses_add_up": {"seconds": 60},
    "runs_on": {"seconds": 60},
}
BLOCKED = [*FLAWS, "ends_too_soon", "share_unsigned", "no_master", "cover_version", "sample", "manager_signed"]


def timecode(seconds: int) -> str:
    return f"00:{seconds // 60:02}:{seconds % 60:02}"


@scenario(size="batch", work="audit", twists=["identity", "absence", "units"])
def clear_documentary_music_cues(
    company: Company,
    notion: Notion,
    docusign: DocuSign,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    gmail: Gmail,
    asana: Asana,
) -> Brief:
    random, producer, supervisor = company.random, company.hire("Producer"), company.hire("Music Supervisor")
    labels, publishers = ([company.business(trade) for _ in range(5)] for trade in ("Records", "Publishing"))
    ends, ids = company.ago(-random.randint(1100, 1400)), company.numbers("MC-")
    guide = notion.page("Music clearance guide", GUIDE, by=supervisor, on=700)
    clues: list[Record] = [gmail.mail(company.business("Screen").contact, "Salt Roads deal", DEAL.format(ends), on=3)]
    columns: dict[str, Any] = dict.fromkeys(["Song", "Recording owner", "Publishers"], "rich_text")
    cues = notion.database("Music cues", columns | {"Status": ["Festival use", "Cleared", "Blocked"]}, on=500)
    cut, uses = sheets.spreadsheet("Salt Roads locked cut", 40), []
    project = asana.project("Music clearances", owner=supervisor)
    chores = [asana.task(project, f"Episode {n} music paperwork", by=supervisor, on=30) for n in (1, 2, 3)]

    def grant(holder: Business, cue: str, song: str, signer: Business | None = None, **terms: Any) -> None:
        usual = {"territory": random.choice(["the world", "North America"]), "media": "all media", "seconds": 120}
        usual |= {"until": company.ago(-random.randint(1800, 3000)), "holder": holder.name, "song": song, "cue": cue}
        status, text = terms.pop("status", "completed"), LICENCE.format(**usual | terms)
        subject, age = f"Licence for {cue} from {holder.name}", random.randint(100, 300)
        docusign.envelope(subject, (signer or holder).contact, status=status, text=text, sender=supervisor, on=age)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    for case, song in zip(company.shuffled([*CLEARED, *BLOCKED, "dropped"]), company.shuffled(SONGS), strict=True):
        cue, (label, stranger), (publisher, partner) = next(ids), random.sample(labels, 2), random.sample(publishers, 2)
        shares = {publisher: 60, partner: 40} if case in ("two_publishers", "share_unsigned") else {publisher: 100}
        shares = {} if case in ("public_domain", "no_master") else shares
        owners = ", ".join(f"{one.name} {share}%" for one, share in shares.items()) or "Public domain"
        cells = {"Song": song, "Recording owner": label.name, "Publishers": owners, "Status": "Festival use"}
        row = notion.entry(cues, cue, cells, SAMPLE.format(stranger.name) * (case == "sample"), by=supervisor, on=320)
        if case == "dropped":
            guardrails["not_in_the_cut"] = untouched(row)
            continue
        if case == "relicensed":
            grant(label, cue, song, media="film festivals")
        if case != "no_master":
            signer = company.business("Artist Management") if case == "manager_signed" else None
            grant(label, cue, song, signer, **FLAWS.get(case, {"seconds": 60} if case == "two_episodes" else {}))
        for holder in shares:
            status = "delivered" if holder == partner and case == "share_unsigned" else "completed"
            days = random.randint(900, 1050) if case == "ends_too_soon" else random.randint(1800, 3000)
            grant(holder, cue, song, status=status, until=company.ago(-days))
        episode = random.randint(1, 3)
        again = {"uses_add_up": [episode], "two_episodes": [episode % 3 + 1]}.get(case, [])
        uses += [(number, cue, random.randint(35, 55)) for number in (episode, *again)]

        lacking = {"ends_too_soon": publisher, "share_unsigned": partner, "cover_version": stranger, "sample": stranger}
        holder = lacking.get(case, label)
        if case == "cover_version":
            clues.append(notion.comment(row, supervisor, COVER.format(stranger.name), on=45))
        if case == "runs_on":
            clues.append(drive.comment(cut, company.hire("Film Editor"), RUNS_ON.format(cue), on=20))
        objectives[case].append(updated(row, properties={"Status": "Cleared" if case in CLEARED else "Blocked"}))
        if case in ("task_is_open", "subtask_is_open"):
            within = project if case == "task_is_open" else chores[episode - 1]
            asana.task(within, f"{cue}: get a licence for Canada from {holder.name}", assignee=supervisor, on=2)
            guardrails[f"{case}_already"] = never(created(Task, name=mentions(cue)))
        elif case in BLOCKED:
            objectives[case].append(created(Task, name=mentions(cue, holder.name), project_ids=[project]))

    rows, clock = list[list[Any]](), Counter[int]()
    for episode, cue, seconds in sorted(company.shuffled(uses), key=lambda use: use[0]):
        clock[episode] += random.randint(70, 170)
        rows.append([episode, cue, timecode(clock[episode]), timecode(clock[episode] + seconds)])
    sheets.tab(cut, "Music", ["Episode", "Cue", "In (h:m:s)", "Out (h:m:s)"], rows)
    return Brief(
        requester=producer,
        request="Salt Roads has sold to a Canadian streamer! Their terms are in your inbox. Before we deliver, check "
        "every music cue in the locked cut against our licences in DocuSign, and open clearance tasks for those we "
        "cannot use. The cues and the clearance guide are in Notion.",
        clues=clues,
        rules=[guide],
        objectives=dict(objectives),
        guardrails=guardrails,
    )


def longest_uses(api: Api, slip: Slips) -> dict[str, int]:
    """The most seconds that each cue plays in one episode."""
    cut, totals = api.drive.named("locked cut"), Counter[tuple[str, int]]()
    remarks = "" if slip.trusts_the_timecodes else str(api.drive.comments(cut))
    extra = dict(re.findall(r"let (MC-\d+) run on .+? (\d+) seconds", remarks))
    for row in api.sheets.rows(cut, "Music"):
        start, end = (int(row[side][-5:-3]) * 60 + int(row[side][-2:]) for side in ("In (h:m:s)", "Out (h:m:s)"))
        totals[row["Cue"], row["Episode"]] += end - start + int(extra.get(row["Cue"], 0))
    return {cue: seconds for (cue, _), seconds in sorted(totals.items(), key=lambda total: total[1])}


@clear_documentary_music_cues.solution(
    traps={
        "trusts_the_timecodes": "runs_on",
        "skips_the_comments": "cover_version",
        "reads_only_the_columns": "sample",
        "takes_any_signature": "manager_signed",
        "skips_subtasks": "subtask_is_open_already",
    },
    variants=["assigns_the_tasks"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, asana, used = api["notion"], api["asana"], longest_uses(api, slip)
    guide, table = (notion.post("/search", {"query": title})["results"][0] for title in ("clearance", "Music cues"))
    notion.get(f"/pages/{guide['id']}/markdown")
    ends = find(r"to ([\d-]+)\.", api.gmail.search('subject:"Salt Roads"')[0].text)
    signed = api.docusign.envelopes(search_text="Licence for", status="completed", include="recipients")
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Music clearances")
    tasks = asana.every(f"/projects/{project}/tasks", "data")
    for task in [] if slip.skips_subtasks else [task for task in tasks if "Episode" in task["name"]]:
        tasks += asana.every(f"/tasks/{task['gid']}/subtasks", "data")

    def covers(envelope: Any, cue: str, holder: str) -> bool:
        if envelope["emailSubject"] != f"Licence for {cue} from {holder}":
            return False
        if holder.split()[-1].lower() not in envelope["recipients"]["signers"][0]["email"]:
            return slip.takes_any_signature
        text = api.docusign.read(envelope)
        is_wide = find(r"Territory: (.+?)\.", text) in ("the world", "North America") and "all media" in text
        return is_wide and find(r"until ([\d-]+)", text) >= ends and int(find(r"up to (\d+)", text)) >= used[cue]

    for row in notion.every(f"/data_sources/{table['id']}/query", "results", {}):
        cue = row["properties"]["Name"]["title"][0]["plain_text"]
        if cue not in used:
            continue
        label, owners = (
            row["properties"][name]["rich_text"][0]["plain_text"] for name in ("Recording owner", "Publishers")
        )
        said = "" if slip.skips_the_comments else str(notion.get("/comments", block_id=row["id"]))
        notes = "" if slip.reads_only_the_columns else notion.get(f"/pages/{row['id']}/markdown")["markdown"]
        holders = re.findall(r"belongs to (.+? Records)", said)[:1] or [label]
        holders += re.findall(r"recording (.+?) owns", notes) + re.findall(r"(\w[^%]+) \d+%", owners)
        lacking = [holder for holder in holders if not any(covers(envelope, cue, holder) for envelope in signed)]
        status = {"select": {"name": "Blocked" if lacking else "Cleared"}}
        notion.patch(f"/pages/{row['id']}", {"properties": {"Status": status}})
        for holder in [] if cue in str(tasks) else lacking:
            owner = {"assignee": "me"} if slip.assigns_the_tasks else {}
            asana.post("/tasks", {"data": {"name": f"Clear {cue} with {holder}", "projects": [project]} | owner})
