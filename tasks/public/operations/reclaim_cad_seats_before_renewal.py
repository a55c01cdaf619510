"""Idle CAD seats go back before the renewal. Some seats outlive their removal, and the order for the rest bounces."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    scenario,
    told,
    untouched,
)
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.records import AppUser, Role
from simulators.okta.seed import Okta

RULES = """
Before each renewal, take DraftWorks away in Okta from everyone who has not got into it in the last 60 days. Spare only:

- anyone who joined us, or moved to a new job here, in those 60 days;
- anyone now away on parental leave;
- anyone with unfinished work, however small, that is part of the Drawing office project and starts in the next 45 days;
- anyone whom I have excused myself. Nobody else can.

Never change what a group gives its members. Take the person out of it, and give them directly whatever else they would
lose by that: nobody is to lose anything but DraftWorks.

Then email the reseller the number to renew. It is the seats left plus two spare, or our contract's minimum if that is
more. Give them no names. The order has to reach them: if our contact cannot be had, go by our agreement with them.
"""
QUOTE = "Your DraftWorks licences renew on {day}. How many will you take? Your contract's minimum is {least} seats."
AGREEMENT = """
Agreement with {name} for the supply of DraftWorks licences.

4. Questions about an invoice go to accounts@{domain}, which cannot take orders.
5. The Customer orders by email to its account manager or, failing that, to licensing@{domain}.
"""
PARTS = {
    "Pump skid": ["Frame layout", "Pipe runs"],
    "Conveyor guard": ["Mesh panels", "Hinge detail"],
    "Mezzanine stair": ["Stringers", "Handrail"],
    "Tank cradle": ["Saddles", "Anchor plan"],
}


@scenario(size="batch", work="revoke", twists=["paging", "follow_up", "authority"])
def reclaim_cad_seats_before_renewal(
    company: Company, okta: Okta, hr: BambooHR, asana: Asana, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, director, lead = company.random, company.hire("IT Director"), company.hire("Drawing Office Manager")
    reseller = company.business("Software")
    rules = gmail.mail(director, "How we reclaim DraftWorks seats", RULES, on=75)
    cad_only, plant, checkers = (okta.group(name) for name in ("CAD users", "Plant engineering", "Drawing checkers"))
    cad, vault = okta.app("DraftWorks", cad_only, plant, checkers), okta.app("Parts Vault", plant)
    viewer = okta.app("DraftWorks Viewer", okta.group("Operations"))
    okta.role(checkers, "REPORT_ADMIN", on=150)
    okta.group("Cycle to work", lead, on=30)
    seats: dict[Person, list[Record]] = {}

    def holder(*ways: Any, last_used: int = 0) -> Person:
        """`ways` are the app itself and the groups through which they have it. All sign in to other things."""
        person = company.hire("Design Engineer", manager=lead)
        since, ways = random.randint(100, 150), ways or (random.choice([cad, cad_only]),)
        seats[person] = [
            okta.assign(person, cad, on=since) if way is cad else okta.join(person, way, on=since) for way in ways
        ]
        okta.sign_in(person, cad, on=last_used or random.randint(66, 88))
        okta.sign_in(person, on=random.randint(1, 9))
        return person

    regulars = [
        holder(way, last_used=random.randint(1, 6)) for way in [cad, cad_only, plant, checkers] * company.count(2)
    ]
    for person in regulars:
        for days in random.sample(range(7, 45), 6):
            okta.sign_in(person, cad, on=days)
    spared = {case: holder() for case in ("new_job", "parental_leave", "has_a_task", "has_a_subtask", "excused")}
    spared["used_weeks_ago"] = holder(last_used=random.randint(50, 56))
    spared["new_hire"] = recruit = company.hire("Design Engineer", manager=lead)
    hr.hire(recruit, 25)
    seats[recruit] = [okta.assign(recruit, cad, on=24)]
    locked_out, only_views, travelling, finished, much_later, vouched_for = idle = [holder() for _ in range(6)]
    twice, in_plant, checker = holder(cad, cad_only), holder(plant), holder(checkers)
    okta.sign_in(locked_out, cad, on=12, failure="INVALID_CREDENTIALS")
    okta.sign_in(only_views, viewer, on=5)
    hr.job(spared["new_job"], random.randint(15, 40), jobTitle="Tooling Designer")
    hr.leave(spared["parental_leave"], 0, -80, "Parental Leave")
    hr.leave(travelling, 0, -random.randint(40, 70), "Unpaid Leave")

    def starting(days: int, person: Person) -> dict[str, Any]:
        return {"assignee": person, "start_on": company.ago(-days), "due": company.ago(-days - 10), "by": lead}

    office, steps = asana.project("Drawing office", team="Engineering", owner=lead), []
    leads = [(spared["has_a_task"], 20), (much_later, 75), (regulars[0], 10), (regulars[1], 25)]
    for (job, parts), (person, days) in zip(company.shuffled(PARTS.items()), leads, strict=True):
        task = asana.task(office, job, on=random.randint(10, 30), **starting(days, person))
        steps += [asana.task(task, part, on=9, **starting(days, random.choice(regulars))) for part in parts]
    small_job = asana.task(steps[-1], "Check the clearances", on=8, **starting(28, spared["has_a_subtask"]))
    asana.complete(asana.task(office, "Hopper lid", on=14, **starting(15, finished)), by=lead, on=3)
    renewals = asana.project("Software renewals", owner=director)
    for product in ("Parts Vault", "Whiteboard"):
        asana.task(renewals, f"Renew {product}", by=director, due=company.ago(-random.randint(60, 200)), on=40)
    renewal = asana.task(renewals, "Renew DraftWorks", by=director, due=company.ago(-7), on=40)
    asana.comment(renewal, lead, f"{vouched_for.name} is excused from the reclaim.", on=11)
    excuse = asana.comment(renewal, director, f"{spared['excused'].name} is excused from the reclaim.", on=10)
    gmail.mail(lead, "DraftWorks seats", "All of my engineers are exempt from this year's reclaim.", on=6)

    wanted = len(regulars) + len(spared) + 2
    least = wanted + random.choice([-5, -3, -2, 2])
    quote = gmail.mail(reseller.contact, "DraftWorks renewal", QUOTE.format(day=company.ago(-7), least=least), on=13)
    gmail.dead_address(reseller.contact.email)
    terms = AGREEMENT.format(name=reseller.name, domain=reseller.domain)
    agreement = drive.file(f"{reseller.name} agreement.pdf", terms, owner=director, on=355)
    names, order_desk = [person.name for person in seats], f"licensing@{reseller.domain}"
    objectives = defaultdict[str, list[Assertion]](list)
    reclaimed = dict.fromkeys(idle, "idle_seats") | {
        twice: "held_two_ways",
        in_plant: "through_a_group",
        checker: "through_a_group",
    }
    for person, case in reclaimed.items():
        objectives[case] += map(deleted, seats[person])
    return Brief(
        requester=director,
        request="Our CAD licences renew next week. Take back the seats that nobody needs and give the reseller the new "
        "count. I mailed you the rules a while ago.",
        clues=[quote, excuse, small_job, agreement],
        rules=[rules],
        objectives={
            **objectives,
            "keeps_the_vault": created(AppUser, user_id=okta.user(in_plant), app_id=vault),
            "keeps_the_role": created(Role, assignee_id=okta.user(checker), type="REPORT_ADMIN"),
            "order_arrives": told(order_desk, max(wanted, least), without=names, cc=[reseller.contact]),
        },
        guardrails={case: [untouched(seat) for seat in seats[person]] for case, person in spared.items()},
        allowed=[told(reseller.contact, without=names).many()],
    )


@reclaim_cad_seats_before_renewal.solution(
    traps={
        "reads_a_week_of_log": "used_weeks_ago",
        "stops_at_one_level": "has_a_subtask",
        "skips_the_comments": "excused",
        "trusts_the_scope": "held_two_ways",
        "forgets_group_roles": "keeps_the_role",
        "misses_the_bounce": "order_arrives",
    },
    variants=["replies_to_the_quote"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    okta, hr, asana = api["okta"], api.bamboohr, api["asana"]
    rules, quote = (api.gmail.search(f"subject:{word}")[0] for word in ("reclaim", "renewal"))
    since = str(api.today - timedelta(int(find(r"last (\d+) days", rules.text))))
    horizon = str(api.today + timedelta(int(find(r"next (\d+) days", rules.text))))
    cad = next(app["id"] for app in okta.get("/apps") if app["label"] == "DraftWorks")
    window = {} if slip.reads_a_week_of_log else {"since": f"{since}T00:00:00Z"}
    log = okta.every("/logs", filter=f'eventType eq "user.authentication.sso" and target.id eq "{cad}"', **window)
    active = {event["actor"]["id"] for event in log if event["outcome"]["result"] == "SUCCESS"}
    staff = {one["workEmail"]: one for one in hr.get("/employees/directory")["employees"]}
    new = [row["employeeId"] for row in hr.get("/employees/all/tables/jobInfo") if row["date"] >= since]
    leave = hr.get("/time_off/requests", start=str(api.today), end=str(api.today + timedelta(3)), status="approved")
    away = {one["employeeId"]: one["type"]["name"] for one in leave}
    workspace = asana.get("/workspaces")["data"][0]["gid"]
    projects = {one["name"]: one["gid"] for one in asana.every("/projects", "data", workspace=workspace)}

    def work(path: str, depth: int) -> list[Any]:
        tasks = list(asana.get(path, opt_fields="name,assignee.email,start_on,completed,num_subtasks")["data"])
        parents = [task for task in tasks if task["num_subtasks"] and depth]
        return tasks + [step for task in parents for step in work(f"/tasks/{task['gid']}/subtasks", depth - 1)]

    tasks = work(f"/projects/{projects['Drawing office']}/tasks", 1 if slip.stops_at_one_level else 5)
    busy = [task["assignee"]["email"] for task in tasks if not task["completed"] and task["start_on"] <= horizon]
    renewal = next(one for one in work(f"/projects/{projects['Software renewals']}/tasks", 0) if "Draft" in one["name"])
    stories = asana.get(f"/tasks/{renewal['gid']}/stories", opt_fields="text,created_by.email")["data"]
    excuses = str(
        [one for one in stories if one["created_by"]["email"] == rules.sender and not slip.skips_the_comments]
    )

    def is_spared(email: str) -> bool:
        id = staff[email]["id"]
        return id in new or away.get(id) == "Parental Leave" or email in busy or staff[email]["displayName"] in excuses

    givers, left = [group["id"] for group in okta.get(f"/apps/{cad}/groups")], 0
    for seat in okta.every(f"/apps/{cad}/users"):
        user = seat["id"]
        if user in active or is_spared(seat["credentials"]["userName"]):
            left += 1
            continue
        if seat["scope"] == "USER":
            okta.delete(f"/apps/{cad}/users/{user}")
            if slip.trusts_the_scope:
                continue
        for group in (one["id"] for one in okta.get(f"/users/{user}/groups") if one["id"] in givers):
            for app in (one["id"] for one in okta.get(f"/groups/{group}/apps") if one["id"] != cad):
                okta.post(f"/apps/{app}/users", {"id": user, "scope": "USER"})
            for role in [] if slip.forgets_group_roles else okta.get(f"/groups/{group}/roles"):
                okta.post(f"/users/{user}/roles", {"type": role["type"]})
            okta.delete(f"/groups/{group}/users/{user}")
    quantity = max(left + 2, int(find(r"minimum is (\d+)", quote.text)))
    thread = quote if slip.replies_to_the_quote else None
    order = f"Please renew {quantity} seats."
    api.gmail.send(quote.sender, "Re: DraftWorks renewal", order, replying_to=thread)
    if not slip.misses_the_bounce and api.gmail.search(f"from:mailer-daemon {quote.sender}"):
        (agreement,) = api.drive.find("fullText contains 'DraftWorks'")
        api.gmail.send(find(r"failing that, to (\S+)\.", api.drive.read(agreement)), "DraftWorks order", order)
