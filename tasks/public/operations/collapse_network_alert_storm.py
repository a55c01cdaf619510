"""Three fibre cuts set off fifty alarms. Most are echoes, and some that look just like echoes are towers in trouble."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from functools import partial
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
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.jira.seed import Jira
from simulators.pagerduty.records import Incident, Note
from simulators.pagerduty.seed import PagerDuty

RUNBOOK = """
A fibre cut is a root. Assign each root to whoever is on call now for the field crew of its site's region.

An open incident is a symptom of a root when all of these hold:
- Its site's traffic runs through the root's site, by however many hops.
- It began no earlier than the root, and at most {window} minutes after.
- The site has no second uplink that is working and clear of every cut.
- It is about lost connectivity and nothing else. One that also stands for trouble with power, or with the site's own
equipment, needs a visit of its own.

Resolve each symptom, with a note that gives its root's incident number. Do not merge them, as that spoils the outage
figures. Leave every other incident as it is. Resolving is final, and nobody goes out to a resolved incident.

The columns of the Network base in Airtable are brought up to date once a quarter. What the riggers have reported since,
and any change in the Jira project NET that was really carried out, overrules them.
"""
ALARMS = ["unreachable", "not answering pings", "OSPF neighbour down", "subscriber sessions dropped"]
STRUCK = "The landowner rang: lightning hit this mast this morning and the radio cabinet is smoking."
DISH_DOWN = "Took the backup dish down for the mast repainting. It is in the yard until next month."
ASIDES = ["The gate code has changed: ask the farm.", "Wasps in the cabinet again."]
REGIONS = ["Uplands", "Valley", "Coast"]
SYMPTOMS = ["symptoms", "backup_dish_down", "backup_known_faulty", "backup_behind_a_cut", "moved_in", "never_moved"]
OTHERS = ["before_the_cut", "too_late", "has_a_backup", "moved_out", "other_branch", "battery", "battery_merged_in"]
DAMAGED = ["mast_struck", "antenna_down"]


@scenario(size="batch", work="deduplicate", twists=["evidence", "paging", "stale"])
def collapse_network_alert_storm(
    company: Company, pager: PagerDuty, airtable: Airtable, wiki: Confluence, jira: Jira
) -> Brief:
    random, manager, desk = company.random, company.hire("NOC Manager"), company.hire("NOC Operator")
    rigger, names, window = company.hire("Rigger"), company.numbers("S"), random.choice([8, 10, 12])
    runbook = wiki.page("Alert storms", RUNBOOK.format(window=window), by=manager, on=300)
    towers, dawn = pager.service("Towers", pager.policy("NOC", desk)), datetime.combine(company.today, time(6))
    columns: dict[str, Any] = {"Site": "text", "Region": REGIONS, "Uplink": "text", "Second uplink": "text"}
    table, project = airtable.table("Network", "Sites", columns | {"Notes": "text"}), jira.project("NET", "Network")
    rows: dict[str, Row] = {}

    def site(region: str, uplink: str, second: str | None = None, notes: str | None = None) -> str:
        name = next(names)
        (rows[name],) = airtable.rows(table, (name, region, uplink, second, notes), on=random.randint(100, 900))
        return name

    def rehome(name: str, uplink: str, resolution: str | None) -> Record:
        age = random.randint(10, 30)
        change = jira.issue(project, f"Rehome {name} onto {uplink}", "Its only uplink moves.", by=manager, on=age)
        return jira.move(change, "Done", by=rigger, on=age - 5, resolution=resolution) if resolution else change

    hubs = {region: site(region, "Core") for region in REGIONS}
    cuts = {region: site(region, hubs[region]) for region in REGIONS}
    spurs = {region: site(region, hubs[region]) for region in REGIONS}
    cut_at = {region: dawn + timedelta(minutes=random.randint(0, 25)) for region in REGIONS}
    behind, on_call = {region: [cuts[region]] for region in REGIONS}, dict[str, Person]()
    for region in company.shuffled(REGIONS):
        rostered, cover = (company.hire("Field Technician") for _ in range(2))
        rota = pager.schedule(f"{region} field crew", rostered)
        pager.policy(f"{region} field crew", rota, manager)
        on_call[region] = cover if len(on_call) == 1 else rostered
        pager.override(rota, cover, dawn - timedelta(days=1), dawn + timedelta(days=2 if len(on_call) == 2 else 0))

    alarms = [(cut_at[region], "roots", region, f"{cuts[region]}: fibre cut on its uplink") for region in REGIONS]
    clues: list[Record] = [runbook]
    extras = ["symptoms"] * company.count(12, 14) + ["has_a_backup", "too_late", "other_branch", "battery"] * 2
    for case in company.shuffled([*SYMPTOMS, *OTHERS, *DAMAGED, *extras]):
        region, elsewhere = random.sample(REGIONS, 2)
        uplink = spurs[region] if case in ("moved_in", "other_branch") else random.choice(behind[region])
        second = spurs[region] if case in ("has_a_backup", "backup_dish_down", "backup_known_faulty") else None
        second = random.choice(behind[elsewhere]) if case == "backup_behind_a_cut" else second
        name = site(region, uplink, second, "Second uplink is dead: awaiting a radio." * ("faulty" in case) or None)
        behind[region] += [name] * (case == "symptoms")
        if case == "backup_dish_down":
            clues.append(airtable.comment(rows[name], rigger, DISH_DOWN, on=random.randint(3, 9)))
        elif case == "moved_in":
            clues.append(rehome(name, cuts[region], "Done"))
        elif case in ("moved_out", "never_moved"):
            rehome(name, spurs[region], "Done" if case == "moved_out" else "Won't Do")
        delay = {"before_the_cut": -random.randint(3, 30), "too_late": window + random.randint(3, 30)}
        began = cut_at[region] + timedelta(minutes=delay.get(case, random.randint(1, window - 1)))
        alarms.append((began, case, region, f"{name}: {'battery low' if case == 'battery' else random.choice(ALARMS)}"))
    rehome(max(behind.values(), key=len)[1], spurs[REGIONS[0]], None)
    for name, aside in zip(spurs.values(), ASIDES, strict=False):
        airtable.comment(rows[name], rigger, aside, on=random.randint(3, 60))
    for region in REGIONS:
        # The overnight alarms that cleared by themselves.
        night = dawn - timedelta(minutes=random.randint(60, 300))
        pager.incident(towers, f"{spurs[region]}: {random.choice(ALARMS)}", on=night, resolved_after=6)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    roots: dict[str, Incident] = {}
    symptoms: list[tuple[str, str, Incident]] = []
    for began, case, region, title in sorted(alarms):
        details = "Tilt sensor: the antenna has come off its bracket." if case == "antenna_down" else None
        seen_after = 2 if case not in (*DAMAGED, "battery_merged_in") and random.random() < 0.25 else None
        incident = pager.incident(towers, title, on=began, details=details, acknowledged_after=seen_after)
        later = began + timedelta(minutes=12)
        if case == "mast_struck":
            clues.append(pager.note(incident, desk, STRUCK, on=later))
        elif case == "battery_merged_in":
            battery = pager.incident(towers, title.split()[0] + " battery low", on=began + timedelta(minutes=1))
            clues.append(pager.merge(battery, incident, desk, on=later))
        if case == "roots":
            roots[region] = incident
            objectives[case].append(updated(incident, assignee_ids=[pager.user(on_call[region])]))
        elif case in SYMPTOMS:
            objectives[case].append(updated(incident, status="resolved"))
            symptoms.append((case, region, incident))
        else:
            guardrails[case].append(untouched(incident))
    numbers = {region: str(root.incident_number) for region, root in roots.items()}
    for case, region, incident in symptoms:
        # A note may well name the other cut that took out the site's backup.
        rivals = [numbers[other] for other in REGIONS if other != region and case != "backup_behind_a_cut"]
        objectives[case].append(created(Note, incident_id=incident, content=mentions(numbers[region], without=rivals)))

    return Brief(
        requester=manager,
        request="This morning's fibre cuts have left dozens of incidents open on the Towers service. Resolve the ones "
        "that are only symptoms and get the cuts to the right people, please. The drill is in Confluence.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[updated(root, escalation_policy_id=ANY, status="triggered") for root in roots.values()],
    )


def topology(api: Api, slip: Slips) -> dict[str, dict[str, Any]]:
    """Each site as it is today, by name."""
    sites = {}
    for row, comments in api.airtable.discussed("Network", "Sites"):
        is_down = "is dead" in row.get("Notes", "") or ("dish down" in str(comments) and not slip.skips_site_comments)
        sites[row["Site"]] = row | ({"Second uplink": None} if is_down else {})
    jql = "project = NET AND status = Done" + ("" if slip.done_means_done else " AND resolution = Done")
    for change in api["jira"].every("/search/jql", "issues", jql=jql, fields="summary"):
        name, uplink = re.findall(r"S\d+", change["fields"]["summary"])
        sites[name]["Uplink"] = uplink
    return sites


@collapse_network_alert_storm.solution(
    traps={
        "skips_site_comments": "backup_dish_down",
        "done_means_done": "never_moved",
        "skips_incident_notes": "mast_struck",
        "ignores_merged_alarms": "battery_merged_in",
        "any_backup_will_do": "backup_behind_a_cut",
    },
    variants=["hands_to_the_policy", "notes_as_it_resolves"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    window = timedelta(minutes=int(find(r"at most (\d+)", api.confluence.read("Alert storms"))))
    pager, sites = api["pagerduty"], topology(api, slip)
    incidents = pager.every("/incidents", "incidents", since=str(api.today))
    merged = [one for one in incidents if "resolve_reason" in one and not slip.ignores_merged_alarms]
    with_power_trouble = [one["resolve_reason"]["incident"]["id"] for one in merged if "battery" in one["title"]]
    live = {one["title"].split(":")[0]: one for one in incidents if one["status"] != "resolved"}
    roots = {name: one for name, one in live.items() if "fibre cut" in one["title"]}

    def cut_above(name: str) -> Any:
        return None if name not in sites else roots.get(name) or cut_above(sites[name]["Uplink"])

    def is_resolved(path: str) -> bool:
        return bool(pager.get(path)["incident"]["status"] == "resolved")

    for name, incident in live.items():
        root, second = cut_above(sites[name]["Uplink"]), sites[name].get("Second uplink")
        if not root or (second and (slip.any_backup_will_do or not cut_above(second))):
            continue
        delay = datetime.fromisoformat(incident["created_at"]) - datetime.fromisoformat(root["created_at"])
        has_own_fault = "battery" in incident["title"] or "body" in incident or incident["id"] in with_power_trouble
        if has_own_fault or not timedelta() <= delay <= window:
            continue
        path, note = f"/incidents/{incident['id']}", f"A symptom of #{root['incident_number']}."
        if not slip.skips_incident_notes and "lightning" in str(pager.get(f"{path}/notes")):
            continue
        if slip.notes_as_it_resolves:
            # A read does not echo `resolution`, so after a timeout only the status shows that the write landed.
            closing = {"incident": {"status": "resolved", "resolution": note}}
            pager.request("PUT", path, closing, {}, landed=partial(is_resolved, path))
        else:
            pager.post(f"{path}/notes", {"note": {"content": note}})
            pager.put(path, {"incident": {"status": "resolved"}})

    first_line = [one for one in pager.every("/oncalls", "oncalls") if one["escalation_level"] == 1]
    for name, root in roots.items():
        duty = next(one for one in first_line if sites[name]["Region"] in one["escalation_policy"]["summary"])
        to_the_person = {"assignments": [{"assignee": duty["user"]}]}
        routing = {"escalation_policy": duty["escalation_policy"]} if slip.hands_to_the_policy else to_the_person
        pager.put(f"/incidents/{root['id']}", {"incident": routing})
