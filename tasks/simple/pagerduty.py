from datetime import datetime, time, timedelta

from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, find, mentions, scenario, updated
from simulators.pagerduty.records import Incident, MaintenanceWindow, Override
from simulators.pagerduty.seed import PagerDuty


def id_of(api: Api, collection: str, name: str) -> str:
    (found,) = (item for item in api["pagerduty"].every(f"/{collection}", collection) if item["name"] == name)
    return str(found["id"])


def moment(api: Api, day: str, clock: str) -> str:
    return datetime.strptime(f"{day} {clock}", "%B %d, %Y %H:%M").replace(tzinfo=api.zone).isoformat()


@scenario()
def resolve_a_pagerduty_incident(company: Company, pagerduty: PagerDuty) -> Brief:
    service = pagerduty.service("Orders Database")
    hosts = [f"db-{number}" for number in company.random.sample(range(10, 60), 3)]
    ages = company.random.sample(range(1, 10), 3)
    fixed, *_ = (
        pagerduty.incident(service, f"Replication lag on {host}", on=age, acknowledged_after=5)
        for host, age in zip(hosts, ages, strict=True)
    )
    return Brief(
        requester=company.colleague("Senior Engineer"),
        request=f"{hosts[0]} has finally caught up. Can you resolve its replication lag incident in PagerDuty? "
        "The other replicas are still behind.",
        objectives={"resolved": updated(fixed, status="resolved")},
        allowed=[updated(fixed, assignee_ids=ANY)],
    )


@resolve_a_pagerduty_incident.solution()
def resolve_the_hosts_incident(api: Api, request: str, slip: Slips) -> None:
    pagerduty, host = api["pagerduty"], find(r"(db-\d+)", request)
    (incident,) = (item for item in pagerduty.every("/incidents", "incidents") if item["title"].endswith(host))
    pagerduty.put(f"/incidents/{incident['id']}", {"incident": {"type": "incident_reference", "status": "resolved"}})


@scenario()
def open_a_pagerduty_incident(company: Company, pagerduty: PagerDuty) -> Brief:
    name = company.random.choice(["Checkout", "Customer Portal", "Billing API"])
    services = {label: pagerduty.service(label) for label in company.shuffled([name, f"{name} Staging"])}
    title = f"Requests time out for {company.business('Outfitters').name}"
    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"We need engineering on this now. Open a high-urgency PagerDuty incident on the {name} service, "
        f'titled "{title}".',
        objectives={"opened": created(Incident, service_id=services[name], title=mentions(title), urgency="high")},
    )


@open_a_pagerduty_incident.solution()
def trigger_on_the_service(api: Api, request: str, slip: Slips) -> None:
    service = {"id": id_of(api, "services", find(r"on the (.+) service", request)), "type": "service_reference"}
    incident = {"title": find(r'"(.+)"', request), "service": service, "urgency": "high"}
    api["pagerduty"].post("/incidents", {"incident": incident})


@scenario()
def cover_a_pagerduty_shift(company: Company, pagerduty: PagerDuty) -> Brief:
    away, cover = company.colleague("Senior Engineer"), company.hire("Platform Engineer", "Engineering")
    company.hire("QA Engineer", "Engineering", first=cover.first)
    rotas = {tier: pagerduty.schedule(f"Platform {tier}", away) for tier in ("Primary", "Secondary")}
    tier, day = company.random.choice(list(rotas)), company.today + timedelta(days=company.random.randint(2, 12))
    start, end = (datetime.combine(day, time(hour), company.zone) for hour in (company.random.randint(8, 13), 18))
    return Brief(
        requester=away,
        request=f"I'm out on {day:%B} {day.day}, {day.year} from {start:%H:%M} to {end:%H:%M} office time, and "
        f"{cover.name} has agreed to cover. Could you put that override on the Platform {tier} schedule in PagerDuty?",
        objectives={
            "covered": created(Override, schedule_id=rotas[tier], user_id=pagerduty.user(cover), start=start, end=end)
        },
    )


@cover_a_pagerduty_shift.solution()
def add_the_override(api: Api, request: str, slip: Slips) -> None:
    day = find(r"out on (.+?) from", request)
    start, end = (moment(api, day, find(rf"{word} (\d\d:\d\d)", request)) for word in ("from", "to"))
    user = {"id": id_of(api, "users", find(r"and (.+) has agreed", request)), "type": "user_reference"}
    rota = id_of(api, "schedules", find(r"on the (.+) schedule", request))
    api["pagerduty"].post(f"/schedules/{rota}/overrides", {"overrides": [{"start": start, "end": end, "user": user}]})


@scenario()
def book_pagerduty_maintenance(company: Company, pagerduty: PagerDuty) -> Brief:
    names = company.shuffled(["Warehouse East", "Warehouse West", "Warehouse Central"])
    services = {name: pagerduty.service(name) for name in sorted(names)}
    day, hour = company.today + timedelta(days=company.random.randint(2, 12)), company.random.randint(18, 21)
    start, end = (datetime.combine(day, time(hour + offset), company.zone) for offset in (0, 2))
    return Brief(
        requester=company.colleague("IT Manager"),
        request=f"We're swapping switches on {day:%B} {day.day}, {day.year} from {start:%H:%M} to {end:%H:%M} office "
        f"time. Please set a PagerDuty maintenance window for the {names[0]} service so that nobody gets paged.",
        objectives={
            "booked": created(MaintenanceWindow, service_ids=[services[names[0]]], start_time=start, end_time=end)
        },
    )


@book_pagerduty_maintenance.solution()
def create_the_window(api: Api, request: str, slip: Slips) -> None:
    day = find(r"switches on (.+?) from", request)
    start, end = (moment(api, day, find(rf"{word} (\d\d:\d\d)", request)) for word in ("from", "to"))
    service = {"id": id_of(api, "services", find(r"for the (.+) service", request)), "type": "service_reference"}
    window = {"start_time": start, "end_time": end, "services": [service]}
    api["pagerduty"].post("/maintenance_windows", {"maintenance_window": window})
