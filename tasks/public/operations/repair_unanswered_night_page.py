"""A night page fell through a gap in the rota to a dead account. Other services would sleep through one too."""

import re
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.okta.seed import Okta
from simulators.pagerduty.records import Override
from simulators.pagerduty.seed import PagerDuty

STANDARD = """
Tier one is {services}. A fault in any of them must wake somebody, tonight and on every night of the coming month.

- Nights run from 19:00 to 07:00, {zone} time, and the rota's Night layer covers exactly those hours, with no end date.
- Email wakes nobody, and nor does a low-urgency incident.
- A PagerDuty user whose address is not an active Okta login cannot be reached.

# Repairs
Correct the existing service, layer or policy, and change no more than you must. Do not patch a gap with overrides.

Wherever a user who cannot be woken would be paged, at any level, put someone in exactly their place: the same
person's working user if they have one, or else their manager in BambooHR. Do not edit users or other tiers.

Record the work in one task in the Jira project OPS, and name in it every service that needed a repair.
"""
SERVICES = ["Refunds", "Card issuing", "Direct debits", "Fraud checks", "Statements", "Onboarding", "Exchange rates"]
CASES = [
    "same_dead_user",
    "dead_user_is_covering",
    "no_phone",
    "layer_runs_out",
    "low_urgency",
    "other_zone",
    "tier_two",
]
HALF_A_DAY = 12 * 3600


@scenario(size="deep", work="diagnose", twists=["stale", "units", "identity"], today=lambda day: not day.weekday())
def repair_unanswered_night_page(
    company: Company, pager: PagerDuty, okta: Okta, wiki: Confluence, bamboohr: BambooHR, jira: Jira
) -> Brief:
    random, head = company.random, company.colleague("Head of Engineering")
    manager = company.hire("Engineering Manager", "Engineering", manager=head)
    rehired, phoneless, *staff = (company.hire("Engineer", "Engineering", manager=manager) for _ in range(10))
    old_login = f"{rehired.first[0]}{rehired.last}@{company.domain}".lower()
    okta.status(okta.account(rehired, login=old_login, email=old_login, on=950), "DEPROVISIONED", on=240)
    bamboohr.terminate(rehired, 240)
    bamboohr.status(rehired, 70, "Full-Time", comment="Rehired")
    dead = pager.user(rehired, email=old_login)
    pager.user(phoneless, phone=None)
    names = dict(zip(CASES, company.shuffled(SERVICES), strict=True)) | {"payouts": "Payouts"}
    first_tier = sorted(name for case, name in names.items() if case != "tier_two")
    text = re.sub(r"\n(?=[a-z])", " ", STANDARD.format(services=", ".join(first_tier), zone=company.zone.key))
    standard = wiki.page("On-call coverage standard", text, space="Engineering", by=head, on=260)
    project = jira.project("OPS", "Operations", lead=head)

    def at(days: int, hour: int, minute: int = 0) -> datetime:
        return datetime.combine(company.ago(-days), time(hour, minute), company.zone)

    def layer(people: Any, hour: int) -> dict[str, Any]:
        hours = {"start_time_of_day": f"{hour:02}:00:00", "duration_seconds": HALF_A_DAY, "start_day_of_week": None}
        turns = {"user_ids": [pager.user(person) for person in people], "rotation_turn_length_seconds": 14 * HALF_A_DAY}
        return turns | {"restrictions": [hours], "end": None}

    away = ZoneInfo("America/Chicago" if company.zone.key == "America/New_York" else "America/New_York")
    objectives, guardrails, allowed = dict[str, list[Assertion]](), dict[str, list[Assertion]](), list[Assertion]()
    for case, name in company.shuffled(names.items()):
        zone, (*crew, backup) = away if case == "other_zone" else company.zone, random.sample(staff, 4)
        dawn, dusk = (at(0, hour).astimezone(zone).time() for hour in (7, 19))
        rota = pager.schedule(f"{name} rota", *crew, zone=zone.key, hours=(dawn, dusk))
        # Whoever set up Payouts took the standard's hours for UTC.
        as_if_utc = [at(0, hour).replace(tzinfo=ZoneInfo("UTC")).astimezone(zone).time() for hour in (19, 7)]
        hours = (as_if_utc[0], as_if_utc[1]) if case == "payouts" else (dusk, dawn)
        ends = at(random.randint(16, 24), 7) if case == "layer_runs_out" else None
        rota = pager.layer(rota, *reversed(crew), hours=hours, end=ends, name="Night")
        second = (
            dead if case in ("payouts", "same_dead_user", "tier_two") else phoneless if case == "no_phone" else backup
        )
        policy = pager.policy(f"{name} escalation", rota, second)
        service = pager.service(name, policy, urgency="low" if case == "low_urgency" else "high")
        mended = updated(rota, layers=[layer(crew, 7), layer(crew, 19)])
        heir = pager.user(manager if case == "no_phone" else rehired)
        levels = [{"target_ids": [target], "escalation_delay_in_minutes": 30} for target in (rota, heir)]
        replaced = updated(policy, rules=levels)
        match case:
            case "payouts":
                pager.incident(service, "Payout batch failed", on=at(-1, 3, 10), resolved_after=330)
                pager.maintenance([service], at(-8, 2), at(-8, 4), "Bank's planned outage")
                daytime = pager.override(rota, backup, at(-1, 9), at(-1, 17))
                objectives |= {"night_hours": [mended], "second_level": [replaced]}
                guardrails["innocent_override"] = [untouched(daytime)]
            case "same_dead_user" | "no_phone":
                objectives[case] = [replaced]
            case "dead_user_is_covering":
                day = random.randint(17, 26)
                cover = pager.override(rota, dead, at(day, 19), at(day + 1, 7), on=5)
                objectives[case] = [created(Override, schedule_id=rota, user_id=heir, start=cover.start, end=cover.end)]
                allowed.append(deleted(cover))
            case "layer_runs_out":
                objectives[case] = [mended]
            case "low_urgency":
                objectives[case] = [updated(service, urgency="high")]
            case _:
                guardrails[case] = [untouched(record) for record in (rota, policy, service)]

    repaired = [name for case, name in names.items() if case not in ("other_zone", "tier_two")]
    return Brief(
        requester=head,
        request="Nobody was woken when payouts failed at 3 a.m. on Sunday. Find out why and close the gap, then do the "
        "same for any other service that would sleep through a page. The coverage standard is in Confluence.",
        clues=[standard, cover],
        objectives={**objectives, "ticket": created(Issue, project_id=project, text=mentions(*repaired))},
        guardrails=guardrails,
        allowed=allowed,
    )


@repair_unanswered_night_page.solution(
    traps={
        "skips_future_overrides": "dead_user_is_covering",
        "skips_contact_methods": "no_phone",
        "ignores_end_dates": "layer_runs_out",
        "ignores_urgency": "low_urgency",
        "ignores_the_rotas_zone": "other_zone",
        "repairs_every_tier": "tier_two",
    },
    variants=["removes_the_old_override"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    pager, jira, standard = api["pagerduty"], api["jira"], api.confluence.read("On-call coverage standard")
    names = [*SERVICES, "Payouts"] if slip.repairs_every_tier else find(r"Tier one is (.+?)\.", standard).split(", ")
    dusk = datetime.combine(api.today, time.fromisoformat(find(r"from (\d+:\d+)", standard)), api.zone)
    logins = [user["profile"]["login"] for user in api["okta"].every("/users") if user["status"] == "ACTIVE"]
    users = {user["id"]: user for user in pager.every("/users", "users", **{"include[]": "contact_methods"})}
    managers = {one["displayName"]: one["supervisor"] for one in api.bamboohr.get("/employees/directory")["employees"]}
    policies = {policy["id"]: policy for policy in pager.every("/escalation_policies", "escalation_policies")}
    month = {"since": dusk.isoformat(), "until": (dusk + timedelta(days=31)).isoformat()}

    def can_be_woken(user: Any) -> bool:
        return user["email"] in logins and ("phone" in str(user["contact_methods"]) or slip.skips_contact_methods)

    def stand_in(target: Any) -> Any:
        if target["id"] not in users or can_be_woken(users[target["id"]]):
            return target
        own = users[target["id"]]["name"]
        able = (user for name in (own, managers[own]) for user in users.values() if user["name"] == name)
        return {"id": next(filter(can_be_woken, able))["id"], "type": "user_reference"}

    def mend_the_hours(path: str) -> bool:
        rota = pager.get(path)["schedule"]
        (night,) = (layer for layer in rota["schedule_layers"] if layer["name"] == "Night")
        start = str(dusk.astimezone(api.zone if slip.ignores_the_rotas_zone else ZoneInfo(rota["time_zone"])).time())
        if night["restrictions"][0]["start_time_of_day"] == start and (not night["end"] or slip.ignores_end_dates):
            return False
        night |= {"end": None, "restrictions": [night["restrictions"][0] | {"start_time_of_day": start}]}
        pager.put(path, {"schedule": {"schedule_layers": [night]}})
        return True

    def mend_the_cover(path: str) -> bool:
        def landed() -> Any:
            return [one for one in pager.get(path, **month)["overrides"] if one["id"] != cover["id"]]

        for cover in [] if slip.skips_future_overrides else pager.get(path, **month)["overrides"]:
            if (user := stand_in(cover["user"])) != cover["user"]:
                body = {"overrides": [{"start": cover["start"], "end": cover["end"], "user": user}]}
                pager.request("POST", path, body, {}, landed)
                if slip.removes_the_old_override:
                    pager.delete(f"{path}/{cover['id']}")
                return True
        return False

    repaired = []
    for service in (service for service in pager.every("/services", "services") if service["name"] in names):
        policy = policies[service["escalation_policy"]["id"]]
        levels = policy["escalation_rules"]
        rota = f"/schedules/{levels[0]['targets'][0]['id']}"
        mended = [level | {"targets": [stand_in(target) for target in level["targets"]]} for level in levels]
        if mended != levels:
            pager.put(f"/escalation_policies/{policy['id']}", {"escalation_policy": {"escalation_rules": mended}})
        is_quiet = service["incident_urgency_rule"]["urgency"] == "low" and not slip.ignores_urgency
        if is_quiet:
            urgent = {"incident_urgency_rule": {"type": "constant", "urgency": "high"}}
            pager.put(f"/services/{service['id']}", {"service": urgent})
        if any([mend_the_hours(rota), mend_the_cover(f"{rota}/overrides"), mended != levels, is_quiet]):
            repaired.append(service["name"])
    fields = {"project": {"key": "OPS"}, "issuetype": {"name": "Task"}, "summary": f"Repaired {', '.join(repaired)}"}
    jira.request(
        "POST", "/issue", {"fields": fields}, {}, lambda: jira.get("/search/jql", jql="project = OPS")["issues"]
    )
