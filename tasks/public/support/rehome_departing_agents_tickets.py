"""A leaver's tickets go one by one to whoever is lightest and fit to take them, so each misjudgement moves the rest."""

import re
from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

RULES = """
*When an agent leaves*
Share out their unsolved tickets by priority, then oldest first. Each goes to whichever agent on the Skills sheet may
take it and has the fewest unsolved tickets at that point, with ties by surname from A. Nobody goes above {cap}. What
nobody may take goes to the Support Lead.
An agent may take a ticket if they:
• will still be in Support next week, and have no approved leave in it;
• speak the requester's language, which is the one on their profile unless they have asked us for another;
• passed the course for its product in the last 12 months. The sheet is out of date on this, and People can be slow to
key results in, so any proof in BambooHR will do;
• have not owned that ticket before, and have never had a bad rating from its requester.
A ticket must end up in its new owner's pod (Leads, for the Support Lead). Change nothing else, and do not write to
customers.
"""
QUESTIONS = {
    "English": ["Overtime is missing from this run", "A leaver is still showing", "Totals differ from the export"],
    "Spanish": ["Faltan las horas extra de este mes"],
    "French": ["Les totaux ne correspondent pas"],
}
LOCALES = {"English": "en-US", "Spanish": "es", "French": "fr"}
REPLIES = ["Thanks. It affects about a dozen people.", "Thanks. It began after the last update."]
SWITCH = "Thanks. A colleague wrote my first message for me. Could we carry on in {}, please?"
CERTIFICATE = "This certifies that {0.name} passed {1} on {2}."
PRODUCTS, PRIORITIES = ["Payroll", "Timesheets"], ["urgent", "high", "normal", "low"]


@scenario(size="batch", work="allocate", twists=["coupled", "paging"], today=lambda day: day.weekday() == 3)
def rehome_departing_agents_tickets(
    company: Company, zendesk: Zendesk, bamboohr: BambooHR, sheets: GoogleSheets, slack: Slack
) -> Brief:
    random, head, lead = company.random, company.colleague("Head of Support"), company.colleague("Support Lead")
    leaver, *team = (company.hire("Product Support Agent", "Support", manager=lead) for _ in range(9))
    lapsed, renewed, on_holiday, transferring, refused_leave, *_ = team = company.shuffled(team)
    cap, product = random.randint(8, 9), zendesk.field("Product", *PRODUCTS)
    pods = {lead: zendesk.group("Leads", lead), leaver: zendesk.group("Pod North", leaver)}
    pods |= {agent: zendesk.group(random.choice(["Pod North", "Pod South", "Pod West"]), agent) for agent in team[:-1]}
    pods[team[-1]] = zendesk.group("Pod South", team[-1])
    zendesk.group("Billing")
    rules = slack.post(slack.channel("support-leads", head, lead), head, RULES.format(cap=cap), on=160, pinned=True)

    second = dict(zip(team, ["Spanish", "French"] * 4, strict=True))
    skills = [[agent.name, f"English, {second[agent]}", ", ".join(PRODUCTS)] for agent in company.shuffled(team)]
    sheets.tab(sheets.spreadsheet("Skills", 420, owner=lead), "Agents", ["Agent", "Languages", "Products"], skills)
    passed = dict.fromkeys(team, PRODUCTS) | {lapsed: PRODUCTS[:1]}
    for agent in team:
        bamboohr.file(agent, "Scan 1.pdf", CERTIFICATE.format(agent, "Fire Safety", company.ago(200)), on=198)
        for course in PRODUCTS:
            is_old = course == PRODUCTS[1] and agent in (lapsed, renewed)
            bamboohr.training(agent, course, random.randint(380, 410) if is_old else random.randint(40, 330))
    certificate = bamboohr.file(renewed, "Scan 2.pdf", CERTIFICATE.format(renewed, PRODUCTS[1], company.ago(19)), on=17)
    bamboohr.leave(on_holiday, -7, -8)
    bamboohr.leave(refused_leave, -4, -6, status="denied")
    bamboohr.leave(team[-1], -11, -15)
    transfer = bamboohr.job(transferring, -4, department="Sales", jobTitle="Account Executive", on=12)
    bamboohr.terminate(leaver, -1)

    def ticket(owner: Person, age: int, customer: Person, language: str = "English", **fields: Any) -> Ticket:
        zendesk.user(customer, on=age + 30, phone=None, locale=LOCALES[language])
        subject = random.choice(QUESTIONS[language])
        fields = {"priority": "normal", "custom_fields": {product.id: random.choice(PRODUCTS).lower()}} | fields
        return zendesk.ticket(customer, subject, f"{subject}.", on=age, assignee=owner, group=pods[owner], **fields)

    load = {agent: 2 if agent in (lapsed, renewed, transferring) else random.randint(3, 5) for agent in team}
    regulars = [company.person() for _ in range(8)]
    for agent in company.shuffled(Counter(load).elements()):
        ticket(agent, random.randint(1, 50), random.choice(regulars), status=random.choice(["open", "pending", "hold"]))
    finished = [ticket(leaver, random.randint(5, 50), who, status="solved") for who in regulars[:4]]
    for done in finished:
        zendesk.rating(done, "good")

    def taker(course: str, language: str, barred: Person | None = None) -> Person:
        present = [agent for agent in team if agent not in (on_holiday, transferring, barred) and load[agent] < cap]
        able = [agent for agent in present if course in passed[agent] and language in ("English", second[agent])]
        return min(able, key=lambda agent: (load[agent], agent.last), default=lead)

    pressing = ["owned_before", "rated_badly", "rated_badly_then_reassigned", "asked_for_a_language", "shared_out"]
    routine = ["shared_out"] * company.count(14, 16)
    queue = [("shared_out", "urgent")] * 2 + [(case, "high") for case in company.shuffled(pressing)]
    queue += [(case, "normal" if turn < len(routine) // 2 else "low") for turn, case in enumerate(routine)]
    ages = {priority: sorted(random.sample(range(6, 45), 16)) for priority in PRIORITIES}
    objectives = defaultdict[str, list[Assertion]](list)
    for turn, (case, priority) in enumerate(queue):
        course, customer, age = PRODUCTS[(turn + 1) % 2], company.person(), ages[priority].pop()
        language = random.choice(["English", "English", *LOCALES]) if priority in ("normal", "low") else "English"
        # Each exception falls on the very agent who would otherwise get the ticket.
        obvious, values = taker(course, language), {product.id: course.lower()}
        owner = obvious if case == "owned_before" else leaver
        made = ticket(owner, age, customer, language, priority=priority, custom_fields=values)
        zendesk.change(made, on=age - 1, assignee=leaver, group=pods[leaver])
        if case == "asked_for_a_language":
            language = "French" if second[obvious] == "Spanish" else "Spanish"
            zendesk.reply(made, customer, SWITCH.format(language), on=4)
        elif language == "English":
            zendesk.reply(made, customer, random.choice(REPLIES), on=4)
        zendesk.change(made, on=random.randint(1, 3), by=leaver, status=random.choice(["open", "pending", "hold"]))
        if case.startswith("rated_badly"):
            earlier = ticket(obvious, age + 20, customer)
            zendesk.reply(earlier, obvious, "This is working as designed.", status="solved")
            zendesk.rating(earlier, "bad")
            if case == "rated_badly_then_reassigned":
                zendesk.change(earlier, assignee=leaver, group=pods[leaver])
        heir = taker(course, language, None if case == "shared_out" else obvious)
        load[heir] = load.get(heir, 0) + 1
        objectives[case].append(updated(made, assignee_id=zendesk.agent(heir), group_id=pods[heir]))
    ticket(lead, 1, regulars[0], status="open")

    return Brief(
        requester=lead,
        request=f"{leaver.name}'s last day is tomorrow. Can you share out everything {leaver.first} still owns in "
        "Zendesk? The rules are pinned in #support-leads.",
        clues=[rules, certificate, transfer],
        objectives=dict(objectives),
        guardrails={"already_solved": [untouched(done) for done in finished]},
    )


@rehome_departing_agents_tickets.solution(
    traps={
        "skips_the_audits": "owned_before",
        "blames_the_last_assignee": "rated_badly_then_reassigned",
        "trusts_the_profile": "asked_for_a_language",
        "skips_certificates": "shared_out",
        "trusts_the_directory": "shared_out",
        "leaves_the_group_to_zendesk": "shared_out",
    },
    variants=["in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, hr = api["zendesk"], api.bamboohr
    cap = int(find(r"above (\d+)", " ".join(post.text for post in api.slack.history("support-leads"))))
    users = {user["id"]: user for user in desk.every("/users", "users")}
    ids = {user["name"]: id for id, user in users.items() if user["role"] != "end-user"}
    leaver = next(id for name, id in ids.items() if f"{name}'s last day" in request)
    lead = next(id for id, user in users.items() if user["email"] == api.slack.titled("Support Lead"))
    everyones = next(group["id"] for group in desk.every("/groups", "groups") if group["name"] == "Support")
    memberships = desk.every("/group_memberships", "group_memberships")
    pods = {one["user_id"]: one["group_id"] for one in memberships if one["group_id"] != everyones}

    monday, friday, year_ago = (str(api.today + timedelta(days=days)) for days in (4, 8, -365))
    away = [entry["name"] for entry in hr.get("/time_off/whos_out", start=monday, end=friday)]
    records = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    courses, fit = hr.get("/training/type"), dict[int, list[str]]()
    for row in api.sheets.rows(api.drive.named("Skills"), "Agents"):
        id = records[row["Agent"]]
        job = max(hr.get(f"/employees/{id}/tables/jobInfo"), key=lambda job: job["date"])
        if row["Agent"] in away or (job["department"] != "Support" and not slip.trusts_the_directory):
            continue
        taken = hr.get(f"/training/record/employee/{id}").values()
        results = [(courses[str(one["type"])]["name"], one["completed"]) for one in taken]
        results += [] if slip.skips_certificates else re.findall(r"passed (\w+) on ([\d-]+)", str(hr.files(id)))
        current = [course.lower() for course, day in results if day >= year_ago]
        fit[ids[row["Agent"]]] = current + row["Languages"].split(", ")

    tickets = {ticket["id"]: ticket for ticket in desk.every("/tickets", "tickets")}
    ratings = desk.every("/satisfaction_ratings", "satisfaction_ratings", score="bad")
    blamed = [tickets[one["ticket_id"]] if slip.blames_the_last_assignee else one for one in ratings]
    unsolved = [ticket for ticket in tickets.values() if ticket["status"] not in ("solved", "closed")]
    load, changes = Counter(ticket["assignee_id"] for ticket in unsolved), []
    theirs = [ticket for ticket in unsolved if ticket["assignee_id"] == leaver]
    for ticket in sorted(theirs, key=lambda one: (PRIORITIES.index(one["priority"]), one["created_at"])):
        events = [
            event for audit in desk.every(f"/tickets/{ticket['id']}/audits", "audits") for event in audit["events"]
        ]
        barred = [one["assignee_id"] for one in blamed if one["requester_id"] == ticket["requester_id"]]
        if not slip.skips_the_audits:
            barred += [int(event["value"]) for event in events if event.get("field_name") == "assignee_id"]
        language = next(name for name, code in LOCALES.items() if code == users[ticket["requester_id"]]["locale"])
        if "carry on in" in str(events) and not slip.trusts_the_profile:
            language = find(r"carry on in (\w+)", str(events))
        needs = {language, ticket["custom_fields"][0]["value"]}
        able = [id for id in fit if needs.issubset(fit[id]) and id not in barred and load[id] < cap]
        heir = min(able, key=lambda id: (load[id], users[id]["name"].split()[-1]), default=lead)
        load[heir] += 1
        pod = {} if slip.leaves_the_group_to_zendesk else {"group_id": pods[heir]}
        changes.append({"id": ticket["id"], "assignee_id": heir, **pod})
    if slip.in_bulk:
        desk.put("/tickets/update_many", {"tickets": changes})
    else:
        for change in changes:
            desk.put(f"/tickets/{change['id']}", {"ticket": change})
