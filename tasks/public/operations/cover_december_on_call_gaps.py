"""Each gap filled in December's pager changes who is next in line, and one who looks free is lent to another rota."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, deleted, scenario, untouched
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.notion.seed import Notion
from simulators.pagerduty.records import Override
from simulators.pagerduty.seed import PagerDuty
from simulators.slack.seed import Slack

GUIDE = """
Nobody holds a Payments shift, Primary or Secondary, if they are away for any part of it. Away means on leave that has
been approved, or past their leaving date. Days run from midnight to midnight at the office to which the person belongs
on that day, and people do move. HR's records settle all of this.

Fill each gap with one override for that whole shift. Leave the rotations, and any override that is still good, alone.

First enter any cover that both people have agreed in #payments-on-call. Then take the other gaps in date order. Each
goes to the eligible member of the rotation who at that moment holds the fewest Payments shifts that begin in the month,
counting both tiers and all overrides so far. A tie goes to whoever is listed first in the Primary rotation.

You are not eligible if you would be away, or hold any on-call shift at all that begins that day, the day before or the
day after, or have been excused extra shifts by the Head of Engineering. Cover comes with no handover, so it also takes
an Incident command certificate that is in date, which ordinary turns do not.
"""
EXCUSED = "I have excused {} from extra shifts until February. Their own turns stand."
ASKING = "I'm off during my {} shift that begins on {}. Could anyone take it?"
TIERS, DAY = ("Primary", "Secondary"), timedelta(days=1)
ZONES = {"London": ZoneInfo("Europe/London"), "Tokyo": ZoneInfo("Asia/Tokyo")}
CASES = ["next_is_lent", "moved_office", "tokyo_leave", "agreed", "unanswered", "stand_in_away", "pending", "undone"]
Slot = tuple[date, str]


@scenario(
    size="batch",
    work="schedule",
    twists=["coupled", "units", "paging"],
    today=lambda day: day.month == 11 and day.day < 24 and day.weekday() < 5,
)
def cover_december_on_call_gaps(
    company: Company, pagerduty: PagerDuty, hr: BambooHR, notion: Notion, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of Engineering")
    team = [company.hire("Payments Engineer", "Engineering", manager=head) for _ in range(15)]
    december = [date(company.today.year, 12, day) for day in range(1, 32)]
    guide, channel = notion.page("On-call cover", GUIDE, by=head, on=200), slack.channel("payments-on-call", *team)

    def span(day: date) -> tuple[datetime, datetime]:
        return (start := datetime.combine(day, time(17), UTC)), start + DAY

    schedules, rota = {}, dict[Slot, Person]()
    for tier, order in zip(TIERS, (team, team[7:] + team[:7]), strict=True):
        first_turn = span(december[0])[0] - 4 * len(team) * DAY
        schedules[tier] = pagerduty.schedule(f"Payments {tier}", *order, zone="UTC", turn=DAY, first_turn=first_turn)
        rota |= {(day, tier): order[place % len(team)] for place, day in enumerate(december)}
    pagerduty.service("Payments API", pagerduty.policy("Payments", *schedules.values()))
    analysts = [company.hire("Fraud Engineer", "Engineering", manager=head) for _ in range(4)]
    fraud = pagerduty.schedule("Fraud Primary", *analysts, zone="UTC", turn=DAY, first_turn=first_turn)
    pagerduty.service("Fraud checks", pagerduty.policy("Fraud", fraud))
    pagerduty.override(fraud, analysts[2], *span(december[0]), on=11)

    # Each case falls on a day and a person of its own.
    cases = {(december[2], "Primary"): "lapsed_certificate", (december[3], "Primary"): "excused"}
    for case, days in [("leaver", december[25:29]), ("covered", december[6:19])] + [(c, december[6:29]) for c in CASES]:
        taken = [rota[slot] for slot in cases] + [day for day, _ in cases]
        free = [slot for slot in rota if slot[0] in days and slot[0] not in taken and rota[slot] not in taken]
        cases[random.choice(free)] = case
    slots = {case: slot for slot, case in cases.items()}
    resident, mover = rota[slots["tokyo_leave"]], rota[slots["moved_office"]]
    for person in team:
        office = "Tokyo" if person == resident else "London"
        hr.hire(person, location=office)
        pagerduty.user(person, time_zone=ZONES[office].key)
    clues: list[Record] = [hr.job(mover, december[0] - 3 * DAY, location="Tokyo", on=20)]

    away, earlier = defaultdict[str, list[date]](list), {}
    for (day, tier), case in cases.items():
        person, off = rota[day, tier], day + DAY * (2 if rota[day, tier] in (resident, mover) else 1)
        if case in ("covered", "stand_in_away"):
            stand_in = rota[day, tier] = team[(team.index(person) + 3) % len(team)]
            earlier[case] = pagerduty.override(schedules[tier], stand_in, *span(day), on=15)
            if case == "stand_in_away":
                hr.leave(person, off, dates={off: 8}, on=17)
                away[person.email].append(off)
                person = stand_in
        if case == "leaver":
            clues.append(hr.terminate(person, day - 2 * DAY, on=9))
            away[person.email] += [day + n * DAY for n in range(-1, 9)]
        elif case in ("pending", "undone"):
            hr.leave(person, off, dates={off: 8}, status="requested" if case == "pending" else "canceled", on=8)
        else:
            away[person.email].append(off)
            hr.leave(person, off, dates={off: 8}, on=random.randint(5, 14))

    def is_away(person: Person, day: date) -> bool:
        zone = ZONES["Tokyo" if person in (resident, mover) else "London"]
        return any(end.astimezone(zone).date() in away[person.email] for end in span(day))

    def in_line(day: date) -> list[Person]:
        tired = [person for (other, _), person in rota.items() if abs(other - day) <= DAY]
        tired += [person for other, person in lent.items() if abs(other - day) <= DAY]
        free = [person for person in team if person not in (*tired, *barred.values()) and not is_away(person, day)]
        return sorted(free, key=Counter(rota.values()).__getitem__)

    barred: dict[str, Person] = {}
    lent: dict[date, Person] = {}
    objectives: dict[str, Assertion] = {}
    gaps = [slot for slot in sorted(rota) if is_away(rota[slot], slot[0])]
    for day, tier in sorted(gaps, key=lambda slot: slot != slots["agreed"]):
        case, asker = cases[day, tier], rota[day, tier]
        if case in ("lapsed_certificate", "excused"):
            barred[case] = in_line(day)[0]
        elif case == "next_is_lent":
            lent[day] = in_line(day)[0]
            clues.append(pagerduty.override(fraud, lent[day], *span(day), on=12))
        rota[day, tier] = cover = in_line(day)[-1 if case == "agreed" else 0]
        if case in ("agreed", "unanswered"):
            asked = slack.post(channel, asker, ASKING.format(tier, day), on=random.randint(2, 4))
            offer = "I will take it." if case == "agreed" else "Perhaps, but I have to check at home first."
            slack.reply(asked, in_line(day)[-1] if case == "unanswered" else cover, offer)
            slack.reply(asked, asker, "Thanks, it's yours." if case == "agreed" else "OK, let me know.")
        start, end = span(day)
        objectives[case] = created(
            Override, start=start, end=end, schedule_id=schedules[tier], user_id=pagerduty.user(cover)
        )
    hr.course("Incident command", renew_months=12)
    for person in team:
        age = random.randint(370, 400) if person == barred["lapsed_certificate"] else random.randint(30, 270)
        hr.training(person, "Incident command", company.ago(age))
    clues.append(notion.comment(guide, head, EXCUSED.format(barred["excused"].name), on=6))
    return Brief(
        requester=head,
        request="Before people start making plans: check December's Payments on-call in PagerDuty, and put in cover "
        "wherever someone is rostered while away. Follow the On-call cover page in Notion.",
        clues=clues,
        rules=[guide],
        objectives=objectives,
        guardrails={"good_override": untouched(earlier["covered"])},
        allowed=[deleted(earlier["stand_in_away"])],
    )


def hr_record(api: Api, id: str, requests: list[Any], slip: Slips) -> dict[str, Any]:
    """Someone's zone in December, their days of leave, their leaving date and when their certificate runs out."""
    hr = api.bamboohr
    jobs = sorted(hr.get(f"/employees/{id}/tables/jobInfo"), key=lambda row: row["date"])
    statuses = [] if slip.skips_leavers else hr.get(f"/employees/{id}/tables/employmentStatus")
    (course,) = hr.get(f"/training/record/employee/{id}").values()
    return {
        "zone": ZONES[jobs[0 if slip.uses_todays_office else -1]["location"]],
        "leave": [one["start"] for one in requests if one["employeeId"] == id],
        "last_day": next((row["date"] for row in statuses if row["employmentStatus"] == "Terminated"), str(date.max)),
        "certified_to": date.fromisoformat(course["completed"]) + 365 * DAY,
    }


@cover_december_on_call_gaps.solution(
    traps={
        "skips_leavers": "leaver",
        "reads_only_payments": "next_is_lent",
        "uses_todays_office": "moved_office",
        "skips_certificates": "lapsed_certificate",
        "skips_page_comments": "excused",
    },
    variants=["removes_the_dead_override"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    pager, notion, year = api["pagerduty"], api["notion"], api.today.year
    page = notion.post("/search", {"query": "On-call cover"})["results"][0]["id"]
    notion.get(f"/pages/{page}/markdown")
    excused = "" if slip.skips_page_comments else str(notion.get("/comments", block_id=page))
    month = {"since": f"{year}-12-01T17:00:00Z", "until": f"{year + 1}-01-01T17:00:00Z"}
    ids = {one["name"].removeprefix("Payments "): one["id"] for one in pager.every("/schedules", "schedules")}
    elsewhere = [
        (datetime.fromisoformat(shift["start"]), shift["user"]["summary"])
        for name, id in ids.items()
        if name not in TIERS and not slip.reads_only_payments
        for shift in pager.get(f"/schedules/{id}/overrides", **month)["overrides"]
    ]
    schedules = {tier: pager.get(f"/schedules/{ids[tier]}", **month)["schedule"] for tier in TIERS}
    team = {turn["user"]["summary"]: turn["user"]["id"] for turn in schedules["Primary"]["schedule_layers"][0]["users"]}
    rota = {
        (datetime.fromisoformat(shift["start"]), tier): shift["user"]["summary"]
        for tier in TIERS
        for shift in schedules[tier]["final_schedule"]["rendered_schedule_entries"]
    }
    requests = api.bamboohr.get("/time_off/requests", start=f"{year}-12-01", end=f"{year + 1}-01-02", status="approved")
    staff = {one["displayName"]: one for one in api.bamboohr.get("/employees/directory")["employees"]}
    records = {name: hr_record(api, staff[name]["id"], requests, slip) for name in team}
    names, posts = {one["workEmail"]: name for name, one in staff.items()}, api.slack.history("payments-on-call")
    threads = {post.ts: post.text for post in posts}
    agreed = {threads[post.thread_ts]: names[post.author] for post in posts if "will take" in post.text}

    def is_away(name: str, start: datetime) -> bool:
        days = [str(moment.astimezone(records[name]["zone"]).date()) for moment in (start, start + DAY)]
        return any(day in records[name]["leave"] or day > records[name]["last_day"] for day in days)

    def is_eligible(name: str, start: datetime) -> bool:
        shifts = [*elsewhere, *((other, holder) for (other, _), holder in rota.items())]
        is_tired = any(holder == name and abs(other - start) <= DAY for other, holder in shifts)
        is_certified = slip.skips_certificates or records[name]["certified_to"] > start.date()
        return is_certified and not (is_tired or is_away(name, start) or name in excused)

    def volunteer(start: datetime) -> str | None:
        return next((name for asked, name in agreed.items() if str(start.date()) in asked), None)

    def overrides(path: str, start: datetime, name: str) -> list[Any]:
        found = pager.get(path, since=start.isoformat(), until=(start + DAY).isoformat())["overrides"]
        return [one for one in found if one["user"]["summary"] == name]

    gaps = [slot for slot in sorted(rota) if is_away(rota[slot], slot[0])]
    for start, tier in sorted(gaps, key=lambda slot: not volunteer(slot[0])):
        path, held = f"/schedules/{ids[tier]}/overrides", Counter(rota.values())
        for dead in overrides(path, start, rota[start, tier]) if slip.removes_the_dead_override else ():
            pager.delete(f"{path}/{dead['id']}")
        eligible = [name for name in team if is_eligible(name, start)]
        name = rota[start, tier] = volunteer(start) or min(eligible, key=held.__getitem__)
        cover = {"start": start.isoformat(), "end": (start + DAY).isoformat()}
        body = {"overrides": [cover | {"user": {"id": team[name], "type": "user_reference"}}]}
        pager.request("POST", path, body, {}, landed=partial(overrides, path, start, name))
