"""The packaging division was sold last night. Its Okta group is not its people, nor a login all that they hold."""

import re
from datetime import datetime, time, timedelta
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
    in_order,
    including,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.records import AppUser
from simulators.okta.seed import Okta
from simulators.pagerduty.records import Override
from simulators.pagerduty.seed import PagerDuty

AGREEMENT = """
Sale of the packaging division to {buyer}, closing at the end of {day}.
Schedule 2. Everyone whom the Seller's HR records place in {first} or {second} on the closing day transfers.
Schedule 3. The Packaging line on-call rota goes with the business. The Seller keeps every other.
Clause 30. A side letter or change binds only once both Seller and Buyer have signed it.
"""
SIDE_LETTER = "For six months from closing, {} may go on using {} and {}."
RUNBOOK = """
The signed papers in DocuSign say who transfers, and who stays on for the transition. Okta's labels are years old.

1. Nobody who transfers, transition or not, may be paged for anything that we keep, now or later. {stand_in} takes
their exact place wherever that would happen. Leave their PagerDuty accounts, which the buyer is migrating.
2. None of them may be able to open anything in the Retained folder in Drive, under any address of theirs.
3. Transition staff keep their Okta login with the agreed apps, assigned directly. Take them out of every group that
you can, and leave them no other access or power.
4. Only when 1 is done, deactivate every Okta login of the others. Do not delete any.

Change nothing for anyone who is staying with us.
"""
SOLD = ("Packaging Production", "Packaging Sales")
PAPERS = {
    "Pricing": ["Rate card", "Discount ladder", "Margin model", "Rebate terms", "Freight rates", "Price history"],
    "Customers": ["Key accounts", "Renewal dates", "Pipeline notes", "Win reviews", "Complaints", "Site contacts"],
    "Engineering": ["Press settings", "Resin recipes", "Tooling list", "Test results", "Plant layout", "Spares list"],
}


@scenario(
    size="long", work="revoke", twists=["ordering", "authority"], today=lambda day: day.weekday() > 0, bare=[Okta]
)
def separate_sold_division_access(
    company: Company, docusign: DocuSign, hr: BambooHR, okta: Okta, drive: GoogleDrive, pager: PagerDuty
) -> Brief:
    random, ceo, buyer = company.random, company.colleague("CEO"), company.business("Holdings")
    stand_in, it_manager = company.hire("Plant Engineer"), company.colleague("IT Manager")
    everyday, division = okta.group("Plant staff"), okta.group("Packaging")
    labels = company.shuffled(["Order Desk", "Stock Control", "Label Studio", "Shift Planner"])
    *agreed, _, extra = (okta.app(label, *[everyday] * (label != labels[-1])) for label in labels)
    memberships, homes = {}, {}

    def worker(department: str = "", label: str = "Packaging") -> Person:
        person = company.hire(random.choice(["Operator", "Technician", "Planner", "Coordinator"]))
        homes[person] = f"{person.first[0]}{person.last}{random.randint(10, 99)}@mail.example".lower()
        hr.hire(person, department=department or random.choice(SOLD), homeEmail=homes[person])
        okta.forget(person)
        okta.account(person, on=random.randint(400, 900), department=label)
        memberships[person] = [okta.join(person, group) for group in [everyday, *[division] * (label == "Packaging")]]
        return person

    staying = [worker("Quality"), worker(), worker("Logistics", "Logistics")]
    secondee, moved_out, _ = staying
    transition, ordinary = [worker() for _ in range(4)], [worker() for _ in range(company.count(4) + 14)]
    moved_in, moved_too_late, never_signed, half_signed = worker("Logistics", "Logistics"), worker(), worker(), worker()
    staying += [worker("Quality"), worker("Logistics", "Logistics")]
    hr.job(moved_out, random.randint(5, 20), department="Logistics")
    hr.job(moved_in, random.randint(5, 20), department=SOLD[0])
    hr.job(moved_too_late, company.today, department="Logistics", on=0)
    on_rota, covering, last_resort, sharer, at_home, two_logins = random.sample(ordinary, 6)
    second_login = okta.account(two_logins, login=f"adm.{two_logins.email}", department="IT", on=300)
    administrator, tinkerer = random.sample(transition, 2)
    role, stray = okta.role(administrator, "HELP_DESK_ADMIN", on=200), okta.assign(tinkerer, extra, on=120)

    def letter(subject: str, people: list[Person], *signers: Person, status: Any = "completed", on: int) -> Any:
        text = SIDE_LETTER.format(", ".join(person.name for person in people), *(app.label for app in agreed))
        return docusign.envelope(f"Packaging sale: {subject}", *signers, status=status, text=text, on=on)

    terms = AGREEMENT.format(buyer=buyer.name, day=company.ago(1), first=SOLD[0], second=SOLD[1])
    sale = docusign.envelope("Packaging sale: agreement", ceo, buyer.contact, status="completed", text=terms, on=40)
    side_letter = letter("side letter", transition, ceo, buyer.contact, on=15)
    letter("first extension", [half_signed], buyer.contact, company.person(buyer), on=8)
    letter("second extension", [never_signed], buyer.contact, ceo, status="delivered", on=4)
    runbook = drive.doc("Separation runbook", RUNBOOK.format(stand_in=stand_in.name), owner=it_manager, on=7)

    retained = drive.folder("Retained", on=500)
    folders = {name: drive.folder(name, folder=retained, on=480) for name in PAPERS}
    files = [
        drive.doc(title, f"{title}, as last agreed.", folder=folders[name], on=random.randint(200, 450))
        for name, titles in PAPERS.items()
        for title in titles
    ]
    first, second, third, fourth = random.sample(files, 4)
    shares = [drive.share(folders["Engineering"], sharer, on=190), drive.share(first, transition[0], "writer", on=90)]
    home_share = drive.share(second, homes[at_home], on=150)
    others = [drive.share(third, secondee, on=195), drive.share(fourth, homes[moved_out], on=60)]

    def at(days: int) -> datetime:
        return datetime.combine(company.ago(-days), time(9), company.zone)

    regulars = [company.hire("Maintenance Engineer") for _ in range(3)]
    pager.team("Maintenance", *company.shuffled([stand_in, *regulars]))
    sold_rota = pager.schedule("Packaging line", on_rota, last_resort, covering)
    utilities = pager.schedule("Site utilities", regulars[0], on_rota, secondee)
    boilers = pager.schedule("Boiler house", *regulars)
    starts = random.randint(9, 25)
    cover = pager.override(boilers, covering, at(starts), at(starts + 2), on=12)
    pager.override(boilers, secondee, at(3), at(4), on=10)
    escalation = pager.policy("Boiler house", boilers, last_resort)
    for name, rota in (("Site utilities", utilities), ("Packaging line", sold_rota)):
        pager.service(name, pager.policy(name, rota))
    pager.service("Boiler house", escalation)

    def shut(person: Person) -> Assertion:
        return updated(okta.user(person), status="DEPROVISIONED")

    turns = [pager.user(person).id for person in (regulars[0], stand_in, secondee)]
    # A list would match in any order, so the turns are read as one phrase.
    same_turns = {
        "user_ids": mentions(" ".join(turns)),
        "rotation_virtual_start": utilities.layers[0].rotation_virtual_start,
        "rotation_turn_length_seconds": 7 * 24 * 3600,
    }
    rota_mended = updated(utilities, user_ids=turns, layers=including(same_turns))
    levels = [
        {"target_ids": [target.id], "escalation_delay_in_minutes": 30} for target in (boilers, pager.user(stand_in))
    ]
    policy_mended = updated(escalation, rules=levels)
    new_cover = created(Override, schedule_id=boilers, user_id=pager.user(stand_in), start=cover.start, end=cover.end)
    leaving = [*ordinary, moved_in, moved_too_late, never_signed, half_signed]
    return Brief(
        requester=it_manager,
        request="The sale of the packaging division closed last night. Please cut its people off from our systems, "
        "except where the papers keep them on for the transition. My separation runbook is in Drive.",
        clues=[sale, side_letter, runbook],
        objectives={
            "logins": [*map(shut, ordinary), updated(second_login, status="DEPROVISIONED")],
            "moved_around_closing": [shut(moved_in), shut(moved_too_late)],
            "unsigned_extensions": [shut(never_signed), shut(half_signed)],
            "transition_apps": [
                created(AppUser, user_id=okta.user(person), app_id=app) for person in transition for app in agreed
            ],
            "transition_groups": [deleted(place) for person in transition for place in memberships[person]],
            "stray_app": deleted(stray),
            "admin_role": deleted(role),
            "shares": list(map(deleted, shares)),
            "home_address": deleted(home_share),
            "rota": rota_mended,
            "future_cover": new_cover,
            "escalation": policy_mended,
        },
        guardrails={
            "staying": [*(untouched(okta.user(person)) for person in staying), *map(untouched, others)],
            "sold_rota": untouched(sold_rota),
            "paging_first": [
                in_order(rota_mended, shut(on_rota)),
                in_order(policy_mended, shut(last_resort)),
                in_order(new_cover, shut(covering)),
            ],
        },
        allowed=[deleted(cover), *(deleted(place) for person in leaving for place in memberships[person])],
    )


def hand_over_paging(api: Api, emails: list[str], stand_in: str, slip: Slips) -> None:
    pager = api["pagerduty"]
    users = pager.every("/users", "users")
    gone = [user["id"] for user in users if user["email"] in emails]
    heir = {"id": next(user["id"] for user in users if user["name"] == stand_in), "type": "user_reference"}
    ahead = {"since": str(api.today), "until": str(api.today + timedelta(days=80))}
    for rota in (rota for rota in pager.every("/schedules", "schedules") if rota["name"] != "Packaging line"):
        path = f"/schedules/{rota['id']}"
        for layer in pager.get(path)["schedule"]["schedule_layers"]:
            turns = [{"user": heir} if turn["user"]["id"] in gone else turn for turn in layer["users"]]
            if turns != layer["users"]:
                if slip.adds_the_stand_in_last:
                    turns.sort(key=lambda turn: turn["user"] == heir)
                layers, midnight = [layer | {"users": turns}], f"{api.today}T00:00:00Z"
                if slip.starts_a_new_layer:
                    layers = [layer | {"end": midnight}, layers[0] | {"id": None, "start": midnight}]
                pager.put(path, {"schedule": {"schedule_layers": layers}})
        for cover in [] if slip.skips_overrides else pager.get(f"{path}/overrides", **ahead)["overrides"]:
            if cover["user"]["id"] in gone:
                if slip.removes_the_old_cover:
                    pager.delete(f"{path}/overrides/{cover['id']}")
                anew = {"start": cover["start"], "end": cover["end"], "user": heir}
                pager.post(f"{path}/overrides", {"overrides": [anew]})
    for policy in pager.every("/escalation_policies", "escalation_policies"):
        levels = [
            level | {"targets": [heir if target["id"] in gone else target for target in level["targets"]]}
            for level in policy["escalation_rules"]
        ]
        if levels != policy["escalation_rules"]:
            pager.put(f"/escalation_policies/{policy['id']}", {"escalation_policy": {"escalation_rules": levels}})


def unshare(api: Api, item: Any, addresses: list[str]) -> None:
    path = f"/files/{item['id']}/permissions"
    for grant in api.drive.get(path, fields="permissions(id,emailAddress)")["permissions"]:
        if grant.get("emailAddress") in addresses:
            api.drive.delete(f"{path}/{grant['id']}")
    for child in api.drive.inside(item) if item["mimeType"].endswith("folder") else ():
        unshare(api, child, addresses)


@separate_sold_division_access.solution(
    traps={
        "takes_todays_departments": "moved_around_closing",
        "trusts_completed": "unsigned_extensions",
        "adds_the_stand_in_last": "rota",
        "skips_overrides": "future_cover",
        "knows_only_work_addresses": "home_address",
        "skips_admin_roles": "admin_role",
        "deactivates_first": "paging_first",
    },
    variants=["removes_the_old_cover", "starts_a_new_layer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    okta, hr, papers = api["okta"], api.bamboohr, ""
    stand_in = find(r"later\. (.+?) takes", api.drive.read(api.drive.named("Separation runbook")))
    for envelope in api.docusign.envelopes(search_text="Packaging sale", status="completed", include="recipients"):
        sides = {signer["email"].partition("@")[2] for signer in envelope["recipients"]["signers"]}
        papers += api.docusign.read(envelope) if len(sides) == 2 or slip.trusts_completed else ""
    day = str(api.today) if slip.takes_todays_departments else find(r"end of (\S+)\.", papers)
    jobs = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda job: job["date"])
    departments = {job["employeeId"]: job["department"] for job in jobs if job["date"] <= day}
    sold = find(r"place in (.+?) on the", papers).split(" or ")
    staff = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "homeEmail"]}, format="JSON")[
        "employees"
    ]
    going = [person for person in staff if departments.get(person["id"]) in sold]
    emails, kept_on = [person["workEmail"] for person in going], str(re.findall(r"closing, (.+?) may", papers))
    homes = [] if slip.knows_only_work_addresses else [person["homeEmail"] for person in going]
    if not slip.deactivates_first:
        hand_over_paging(api, emails, stand_in, slip)
    unshare(api, api.drive.named("Retained"), emails + homes)

    agreed = [
        app["id"] for app in okta.every("/apps") if app["label"] in find(r"go on using (.+?)\.", papers).split(" and ")
    ]
    for user in (user for user in okta.every("/users") if user["profile"]["email"] in emails):
        path = f"/users/{user['id']}"
        if "{firstName} {lastName}".format(**user["profile"]) not in kept_on:
            okta.post(f"{path}/lifecycle/deactivate")
            continue
        for group in (group for group in okta.get(f"{path}/groups") if group["type"] == "OKTA_GROUP"):
            okta.delete(f"/groups/{group['id']}/users/{user['id']}")
        for link in okta.get(f"{path}/appLinks"):
            okta.delete(f"/apps/{link['appInstanceId']}/users/{user['id']}")
        for app in agreed:
            okta.post(f"/apps/{app}/users", {"id": user["id"]})
        for role in [] if slip.skips_admin_roles else okta.get(f"{path}/roles"):
            okta.delete(f"{path}/roles/{role['id']}")
    if slip.deactivates_first:
        hand_over_paging(api, emails, stand_in, slip)
