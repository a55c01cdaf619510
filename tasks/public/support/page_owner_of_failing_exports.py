"""A freight forwarder's offices report failing customs exports, and every record of whom to wake is a little behind."""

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
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.jira.seed import Jira
from simulators.pagerduty.records import Incident, Note
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

RUNBOOK = """
Judge each of the customer's unsolved tickets about the fault by its own tenant, and set its Severity and priority.

- Sev 1, urgent: a production tenant, with no workaround that works.
- Sev 2, high: a production tenant with one.
- Sev 3, normal: any other tenant.

A tenant is production once the customer files real declarations on it, whatever it was sold as.

Only a Sev 1 goes to PagerDuty. If an open incident already covers failing exports on the tenant's cluster, add a note
to it with the ticket number. Otherwise raise one, with the ticket number in its title, on the service of the team that
owns that cluster now. It is high urgency within the contract's paging hours, and low outside them. It must end up
assigned to just the first person on that service's escalation policy who is not out of the office today. Either way,
put the incident's ID (not its number) in the ticket's Incident field.

Salesforce has each tenant's cluster, though it lags when planned maintenance has moved one. The Cluster catalogue has
each cluster's team, though it lags when a handover has been completed.

Change nothing else. The account manager will speak to the customer.
"""
TERMS = (
    "Premier support. Engineers may be paged from {}:00 to 0{}:00 Singapore time, every day, when manifests are filed."
)
FAILING = ["Customs export fails", "Declarations will not export", "Export stuck since last night", "Cannot export"]
BY_HAND = "Every export has failed since last night. For now we download the CSV and upload it to customs by hand."
NO_WAY = "Every export has failed since last night, and we have found no other way to get the declarations out."
WITHDRAWN = (
    "It is in the same state. Customs has now rejected everything that we uploaded, and will take no more that way."
)
GONE_LIVE = "Thanks. With that sorted we have stopped rehearsing: since Monday this is where our real filings are made."
REHEARSING = "Thanks. With that sorted we can carry on rehearsing, and hope to file for real next quarter."
TEAMS = ["Harbor", "Ledger", "Relay", "Beacon"]
SINGAPORE = ZoneInfo("Asia/Singapore")


@scenario(size="deep", work="route", twists=["evidence", "stale", "units"])
def page_owner_of_failing_exports(
    company: Company,
    zendesk: Zendesk,
    salesforce: Salesforce,
    confluence: Confluence,
    pagerduty: PagerDuty,
    jira: Jira,
    calendar: GoogleCalendar,
) -> Brief:
    random, agent, chief = company.random, company.colleague("Support Agent"), company.colleague("Head of Engineering")
    clusters, teams = [f"sg-{number}" for number in random.sample(range(1, 10), 6)], company.shuffled(TEAMS)
    handed_over, left, arrived_at, covered, quiet, elsewhere = clusters
    listed = dict(zip(clusters, [teams[0], teams[0], teams[2], teams[3], teams[3], teams[1]], strict=True))
    crews = {team: [company.hire("Site Reliability Engineer", "Engineering") for _ in range(2)] for team in TEAMS}
    services = {
        team: pagerduty.service(f"{team} exports", pagerduty.policy(team, *crew, team=pagerduty.team(team, *crew)))
        for team, crew in crews.items()
    }
    pagerduty.service("Status page")
    absent, deputy = crews[teams[1]]
    away = calendar.out_of_office(absent, -1, 3)
    calendar.out_of_office(crews[teams[2]][0], 3, 2)

    runbook = confluence.page("Escalating a customer's outage", RUNBOOK, space="Support", by=chief, on=150)
    table = "\n".join(f"| {cluster} | {team} |" for cluster, team in sorted(listed.items()))
    catalogue = confluence.page("Cluster catalogue", f"| Cluster | Team |\n{table}", space="Engineering", on=120)
    platform = jira.project("PLAT", "Platform", lead=chief)
    handover = jira.issue(platform, f"Hand {handed_over} over to {teams[1]}", on=30, status="Done", resolution="Done")
    jira.issue(platform, f"Hand {arrived_at} over to {teams[0]}", on=24, status="Done", resolution="Won't Do")
    jira.issue(platform, f"Hand {handed_over} over to {teams[3]}", on=6, status="In Progress")

    customer, ids = company.business("Freight"), company.numbers("TN-")
    account = salesforce.account(customer, on=600)
    terms = TERMS.format(random.randint(18, 19), random.randint(4, 6))
    salesforce.contract(account, company.ago(200), 24, special_terms=terms)
    zendesk.organization(customer, on=600)
    tenants = salesforce.custom_object("Tenant__c", Account__c=Account, Cluster__c="string", Sold_As__c="string")
    tenant_field, incident_field = zendesk.field("Tenant"), zendesk.field("Incident")
    severity = zendesk.field("Severity", "Sev 1", "Sev 2", "Sev 3")

    def at(days_ago: int, hour: int) -> datetime:
        return datetime.combine(company.ago(days_ago), time(hour, random.randrange(60)), company.zone)

    def office(cluster: str, sold_as: str, text: str) -> tuple[Ticket, Person]:
        tenant, who = next(ids), company.person(customer)
        salesforce.custom_record(tenants, tenant, on=300, Account__c=account, Cluster__c=cluster, Sold_As__c=sold_as)
        zendesk.user(who, on=280)
        values = {tenant_field.id: tenant}
        ticket = zendesk.ticket(who, random.choice(FAILING), text, on=at(0, 2), custom_fields=values)
        zendesk.reply(ticket, agent, "Sorry to hear it. Does a single declaration fail too?")
        zendesk.reply(ticket, who, "Yes, with error E-417.")
        return ticket, who

    offices = {
        "workaround_withdrawn": (handed_over, "Production", BY_HAND),
        "tenant_moved": (left, "Production", NO_WAY),
        "already_covered": (covered, "Production", NO_WAY),
        "gone_live": (quiet, "Sandbox", BY_HAND),
        "sandbox": (quiet, "Sandbox", NO_WAY),
    }
    tickets, staff = dict[str, Ticket](), dict[str, Person]()
    for case in company.shuffled(offices):
        tickets[case], staff[case] = office(*offices[case])
    withdrawal = zendesk.reply(tickets["workaround_withdrawn"], staff["workaround_withdrawn"], WITHDRAWN)
    for case, last_word in (("sandbox", REHEARSING), ("gone_live", GONE_LIVE)):
        values = dict(tickets[case].custom_fields)
        earlier = zendesk.ticket(staff[case], "Tariff codes", "Where do I load ours?", on=18, custom_fields=values)
        zendesk.reply(earlier, agent, "Under Settings, Tariffs.")
        news = zendesk.reply(earlier, staff[case], last_word, on=15, status="solved")
    unrelated = zendesk.ticket(customer.contact, "Logo on our invoices", "Can it be larger?", on=at(0, 6))

    moved = tickets["tenant_moved"].custom_fields[tenant_field.id]
    plan = f"Rebalancing: {next(ids)} and {moved} move from {left} to {arrived_at}."
    move = pagerduty.maintenance([services[teams[0]]], at(9, 21), at(9, 23), plan)
    lookalike = pagerduty.incident(services[teams[1]], f"Customs exports failing on {elsewhere}", on=at(1, 22))
    pagerduty.note(lookalike, deputy, f"Only {elsewhere} has this bad certificate.", on=at(1, 23))
    backlog = pagerduty.incident(services[teams[3]], "Queue depth above 5,000", on=at(1, 21), acknowledged_after=4)
    cause = f"The signing worker on {covered} is wedged, so every export there fails. Rebuilding it."
    finding = pagerduty.note(backlog, crews[teams[3]][0], cause, on=at(1, 23))
    pagerduty.incident(services[teams[0]], "Disk 80% full", on=at(0, 4), urgency="low")

    def judged(case: str, level: int, incident: Incident | Assertion | None = None) -> Assertion:
        values = {severity.id: f"sev_{level}", incident_field.id: incident}
        return updated(tickets[case], priority=["urgent", "high", "normal"][level - 1], custom_fields=values)

    def paged(case: str, team: str, person: Person) -> list[Assertion]:
        title, assignees = mentions(tickets[case].id), [pagerduty.user(person)]
        incident = created(Incident, service_id=services[team], title=title, urgency="high", assignee_ids=assignees)
        return [incident, judged(case, 1, incident)]

    joined = created(Note, incident_id=backlog, content=mentions(tickets["already_covered"].id))
    return Brief(
        requester=company.colleague("Account Manager"),
        request=f"{customer.name} say that customs exports have been failing since last night, and I am about to "
        "call them. Please escalate it properly, whatever that turns out to mean. The runbook is in "
        "Confluence.",
        clues=[catalogue, handover, withdrawal, news, move, finding, away],
        rules=[runbook],
        objectives={
            "workaround_withdrawn": paged("workaround_withdrawn", teams[1], deputy),
            "tenant_moved": paged("tenant_moved", teams[2], crews[teams[2]][0]),
            "already_covered": [joined, judged("already_covered", 1, backlog)],
            "gone_live": judged("gone_live", 2),
            "sandbox": judged("sandbox", 3),
        },
        guardrails={"another_cluster": untouched(lookalike), "another_matter": untouched(unrelated)},
    )


@page_owner_of_failing_exports.solution(
    traps={
        "trusts_the_catalogue": "workaround_withdrawn",
        "pages_whoever_is_on_call": "workaround_withdrawn",
        "skips_maintenance": "tenant_moved",
        "goes_by_titles": "already_covered",
        "skips_solved_tickets": "gone_live",
    },
    variants=["assigns_directly"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, pager, name = api["zendesk"], api["pagerduty"], find(r"(\w+ Freight) say", request)
    api.confluence.read("Escalating a customer's outage")
    owners = dict(re.findall(r"(sg-\d)\W+(\w+)", api.confluence.read("Cluster catalogue")))
    handovers = api["jira"].every("/search/jql", "issues", jql="project = PLAT AND resolution = Done", fields="summary")
    owners |= [] if slip.trusts_the_catalogue else re.findall(r"Hand (\S+) over to (\w+)", str(handovers))
    rows = api.salesforce.select(f"Name, Cluster__c, Sold_As__c FROM Tenant__c WHERE Account__r.Name = '{name}'")
    tenants = {row["Name"]: row for row in rows}
    (contract,) = api.salesforce.select(f"SpecialTerms FROM Contract WHERE Account.Name = '{name}'")
    opens, closes = map(int, re.findall(r"(\d\d):00", contract["SpecialTerms"]))
    morning = datetime.combine(api.today, time(9), api.zone)
    urgency = "low" if closes <= morning.astimezone(SINGAPORE).hour < opens else "high"
    windows = [] if slip.skips_maintenance else pager.every("/maintenance_windows", "maintenance_windows")
    services = {service["name"].split()[0]: service for service in pager.every("/services", "services")}
    burning = pager.every("/incidents", "incidents", **{"statuses[]": ["triggered", "acknowledged"]})
    notes = {
        one["id"]: "" if slip.goes_by_titles else str(pager.get(f"/incidents/{one['id']}/notes")) for one in burning
    }
    on_call = pager.every("/oncalls", "oncalls", **{"include[]": "users"})

    def is_in(user: Any) -> bool:
        span = {"timeMin": morning.isoformat(), "timeMax": (morning + timedelta(hours=1)).isoformat()}
        return slip.pages_whoever_is_on_call or "outOfOffice" not in str(api.calendar.events(user["email"], **span))

    def escalate(ticket: Any, tenant: Any) -> str:
        moves = [find(r"to (sg-\d)", one["description"]) for one in windows if tenant["Name"] in one["description"]]
        cluster = next(iter(moves), tenant["Cluster__c"])
        for id in (id for id, said in notes.items() if cluster in said):
            pager.post(f"/incidents/{id}/notes", {"note": {"content": f"Also reported in ticket {ticket['id']}."}})
            return str(id)
        service = services[owners[cluster]]
        chain = [one for one in on_call if one["escalation_policy"]["id"] == service["escalation_policy"]["id"]]
        first = next(one for one in sorted(chain, key=lambda one: one["escalation_level"]) if is_in(one["user"]))
        title = f"Exports failing on {cluster}, ticket {ticket['id']}"
        new: dict[str, Any] = {"type": "incident", "title": title, "service": {"id": service["id"]}, "urgency": urgency}
        new |= {"assignments": [{"assignee": {"id": first["user"]["id"]}}]} if slip.assigns_directly else {}
        id = pager.post("/incidents", {"incident": new})["incident"]["id"]
        if first["escalation_level"] > 1 and not slip.assigns_directly:
            pager.put(
                f"/incidents/{id}", {"incident": {"type": "incident", "escalation_level": first["escalation_level"]}}
            )
        return str(id)

    fields = {field["title"]: field["id"] for field in desk.every("/ticket_fields", "ticket_fields")}
    tickets = desk.every("/search", "results", query=f'type:ticket organization:"{name}"')
    for tenant in tenants.values():
        theirs = [one for one in tickets if tenant["Name"] in str(one["custom_fields"])]
        (ticket,) = (one for one in theirs if one["status"] != "solved")
        said = str(
            [desk.get(f"/tickets/{one['id']}/comments") for one in ([ticket] if slip.skips_solved_tickets else theirs)]
        )
        is_production = tenant["Sold_As__c"] == "Production" or "real filings" in said
        level = 3 if not is_production else 2 if "by hand" in said and "rejected" not in said else 1
        values = [{"id": fields["Severity"], "value": f"sev_{level}"}]
        values += [{"id": fields["Incident"], "value": escalate(ticket, tenant)}] if level == 1 else []
        change = {"priority": ["urgent", "high", "normal"][level - 1], "custom_fields": values}
        desk.put(f"/tickets/{ticket['id']}", {"ticket": change})
