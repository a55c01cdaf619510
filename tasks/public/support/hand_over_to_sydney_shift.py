"""London goes home. Deadlines are in a field, but promises are wherever they were made, and some data must stay put."""

import re
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Record
from simulators.freshdesk.records import OPEN, PENDING, RESOLVED
from simulators.freshdesk.seed import Freshdesk
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

ROUTINE = """How we hand over. London reopens at 08:00 UK time. A ticket in our group cannot wait if, before then:
• it falls due while still open or pending, or
• we owe its customer an update. A promise is a promise, however we made it and whatever the ticket's status.
Move each to the Sydney group, and assign it to whoever PagerDuty has on call for its product at the moment when the \
first of those falls. Change nothing else, and do not write to customers.
Anyone who works for a customer with UK-only data terms in force (see Salesforce) is the exception. Their tickets go \
to the UK nights group and its engineer, and Sydney must hear nothing of them.
Last, post the numbers of Sydney's tickets in #sydney-handover. They work every number they see, so give no other."""
LONDON = ZoneInfo("Europe/London")
CITIES = {"Auckland": "Pacific/Auckland", "Singapore": "Asia/Singapore", "Vancouver": "America/Vancouver"}
FAULTS = ["Import stops halfway", "Report totals look wrong", "Cannot add a user", "Sync is running late"]
PROMISE = "You will have an update by {0:%H:%M} {1} time on {0:%Y-%m-%d}."
UK_ONLY = "Support data of the Customer and its subsidiaries shall be handled only by staff in the UK."
QUESTIONS = ["the error text", "a screenshot", "your browser version", "the file", "the time it began"]
DUE = ["due_tonight", "due_for_weeks", "uk_terms_ended"]
PROMISED = ["promised_in_a_reply", "promised_deep_in_a_thread", "promised_by_phone", "promised_when_resolving"]
RESTRICTED = ["uk_only", "uk_only_subsidiary", "uk_only_from_home"]
WAITING = ["promise_kept", "promise_kept_by_phone", "promised_for_later", "only_a_private_aim", "resolved", "at_home"]


@scenario(size="batch", work="route", twists=["units", "evidence", "privacy"], today=lambda day: 0 < day.weekday() < 4)
def hand_over_to_sydney_shift(
    company: Company, freshdesk: Freshdesk, pagerduty: PagerDuty, salesforce: Salesforce, slack: Slack
) -> Brief:
    random, lead = company.random, company.hire("London Shift Lead", "Support")
    agent, night_owl = company.hire("London Engineer", "Support"), company.hire("UK Night Engineer", "Support")
    crew = [company.hire("Sydney Engineer", "Support") for _ in range(4)]
    london, sydney = freshdesk.group("London", lead, agent), freshdesk.group("Sydney", *crew)
    nights = freshdesk.group("UK nights", night_owl)
    freshdesk.group("Billing", lead)
    routine = slack.post(slack.channel("support-london", agent), lead, ROUTINE, on=90, pinned=True)
    slack.channel("sydney-handover", lead, *crew)
    midnight = datetime.combine(company.ago(-1), time(), LONDON)

    *regulars, stand_in, next_week = company.shuffled(crew)
    on_call = dict(zip(["Ledger", "Payroll"], regulars, strict=True))
    freshdesk.custom_field("ticket", "cf_product", *on_call)
    for product, engineer in on_call.items():
        rota = pagerduty.schedule(f"{product} Sydney", engineer, next_week, zone="Australia/Sydney")
        pagerduty.service(product, pagerduty.policy(f"{product} overnight", rota))
    pagerduty.override(rota, stand_in, midnight + timedelta(hours=2), midnight + timedelta(hours=9), on=2)

    moves, stays, clues = dict[str, Assertion](), dict[str, Assertion](), list[Record]()
    listed, unlisted, secrets = list[str](), list[str](), list[str]()
    for case in company.shuffled([*DUE, *PROMISED, *RESTRICTED, *WAITING, *["can_wait"] * company.count(6)]):
        business, product = company.business(random.choice(["Mining", "Foods", "Freight"])), random.choice([*on_call])
        account, person = salesforce.account(business, on=900), business.contact
        freshdesk.company(business, on=800)
        if case == "uk_only_subsidiary":
            parent = salesforce.account(company.business("Holdings"), on=900)
            salesforce.change(account, parent=parent, on=700)
            account = parent
        if case == "uk_terms_ended":
            salesforce.contract(account, company.ago(600), 12, status="Terminated", special_terms=UK_ONLY)
        terms = UK_ONLY if case in RESTRICTED else "Invoiced yearly in advance."
        contract = salesforce.contract(account, company.ago(random.randint(100, 200)), 24, special_terms=terms)
        clues += [contract] * (case in RESTRICTED)
        if case in ("uk_only_from_home", "at_home"):
            person = company.person()
            freshdesk.contact(person, on=300, other_emails=[f"{person.first}@{business.domain}".lower()])

        is_late = case == "due_for_weeks" or random.random() < 0.5
        product = "Payroll" if case == "due_for_weeks" else product
        tonight = midnight + timedelta(hours=random.randint(3, 6) if is_late else random.randint(-2, 1))
        tomorrow = midnight + timedelta(hours=random.randint(10, 16))
        due = tonight if case in (*DUE, *RESTRICTED, "resolved") else tomorrow + timedelta(days=random.randrange(2))
        fields = {"group_id": london.id, "responder_id": freshdesk.agent(agent).id, "due_by": due}
        age = 41 if case == "due_for_weeks" else random.randint(8, 14)
        ticket = freshdesk.ticket(person, random.choice(FAULTS), "Please could you look?", on=age, **fields)
        for days, question in enumerate(QUESTIONS[: 5 if case == "promised_deep_in_a_thread" else 1]):
            asked = freshdesk.reply(ticket, agent, f"Could you send {question}?", on=7 - days)
            freshdesk.reply(ticket, person, "Here it is.", on=asked.created_at + timedelta(hours=1))
        city = random.choice(list(CITIES))
        deadline = tomorrow if case == "promised_for_later" else tonight
        promise = PROMISE.format(deadline.astimezone(ZoneInfo(CITIES[city])), city)
        if case == "promised_by_phone":
            clues.append(freshdesk.time_entry(ticket, agent, 15, on=1, note=f"Rang them, and said: {promise}"))
        elif case == "only_a_private_aim":
            freshdesk.reply(ticket, agent, f"Draft, not sent as I cannot commit to it: {promise}", on=1, private=True)
        elif case.startswith("promise"):
            reply = freshdesk.reply(ticket, agent, f"We have made a change, and are watching it. {promise}", on=1)
            clues += [reply] * (case in PROMISED)
        if case == "promise_kept":
            freshdesk.reply(ticket, agent, "Here is the update I promised: it is holding.", on=0)
        if case == "promise_kept_by_phone":
            clues.append(freshdesk.time_entry(ticket, agent, 10, on=0, note="Rang them with the update I promised."))
        status = RESOLVED if "resolv" in case else random.choice([OPEN, PENDING])
        freshdesk.change(ticket, on=0, status=status, custom_fields={"cf_product": product})

        if case in RESTRICTED:
            moves[case] = updated(ticket, group_id=nights, responder_id=freshdesk.agent(night_owl))
            secrets += [ticket.id, business.name]
        elif case in (*DUE, *PROMISED):
            receiver = stand_in if product == "Payroll" and is_late else on_call[product]
            moves[case] = updated(ticket, group_id=sydney, responder_id=freshdesk.agent(receiver))
        elif case in WAITING:
            stays[case] = untouched(ticket)
        (listed if case in (*DUE, *PROMISED) else unlisted).append(ticket.id)
    company.hire("Support Coordinator", "Support")  # So that the receivers are not the newest agents.

    return Brief(
        requester=lead,
        request="London is signing off for the day. Please pass Sydney whatever can't wait for us, and post the "
        "handover list. The routine is pinned in #support-london.",
        clues=clues,
        rules=[routine],
        objectives={**moves, "handover_list": told("#sydney-handover", *listed, without=unlisted)},
        guardrails={**stays, "kept_from_sydney": withheld(*secrets, from_=[*crew, "#sydney-handover"])},
        allowed=[told("#support-london").many(), *(told(one).many() for one in (night_owl, *crew))],
    )


@hand_over_to_sydney_shift.solution(
    traps={
        "skips_resolved_tickets": "promised_when_resolving",
        "reads_ten_messages": "promised_deep_in_a_thread",
        "skips_time_entries": "promised_by_phone",
        "goes_by_the_main_address": "uk_only_from_home",
        "asks_who_is_on_call_now": "due_for_weeks",
        "lists_every_move": "kept_from_sydney",
    },
    variants=["warns_the_night_engineer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk = api["freshdesk"]
    hour = int(find(r"reopens at (\d+)", api.slack.history("support-london")[0].text))
    reopening = datetime.combine(api.today + timedelta(1), time(hour), LONDON)
    groups = {group["name"]: group for group in desk.every("/groups")}
    agents = {agent["contact"]["name"]: agent["id"] for agent in desk.every("/agents")}
    contracts = api.salesforce.select("AccountId, SpecialTerms FROM Contract WHERE Status = 'Activated'")
    bound = [row["AccountId"] for row in contracts if "in the UK" in (row["SpecialTerms"] or "")]
    accounts = api.salesforce.select("Id, ParentId, Website FROM Account")
    uk_only = [row["Website"] for row in accounts if row["Id"] in bound or row["ParentId"] in bound]
    entries = [] if slip.skips_time_entries else desk.every("/time_entries")

    passed, kept = [], []
    for ticket in desk.every("/tickets", updated_since="2020-01-01T00:00:00Z"):
        is_unresolved = ticket["status"] in (OPEN, PENDING)
        if ticket["group_id"] != groups["London"]["id"] or (slip.skips_resolved_tickets and not is_unresolved):
            continue
        messages = desk.every(f"/tickets/{ticket['id']}/conversations")[: 10 if slip.reads_ten_messages else None]
        said = str([one["body_text"] for one in messages if not one["private"]])
        said += str([entry["note"] for entry in entries if entry["ticket_id"] == ticket["id"]])
        moments = [datetime.fromisoformat(ticket["due_by"])] * is_unresolved
        for clock, city, day in [] if "I promised" in said else re.findall(r"by (\S+) (\w+) time on ([\d-]+)", said):
            moments.append(datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=ZoneInfo(CITIES[city])))
        if min(moments, default=reopening) >= reopening:
            continue
        contact = desk.get(f"/contacts/{ticket['requester_id']}")
        addresses = [contact["email"], *([] if slip.goes_by_the_main_address else contact["other_emails"])]
        if any(address.partition("@")[2] in uk_only for address in addresses):
            group, receiver = groups["UK nights"], groups["UK nights"]["agent_ids"][0]
            kept.append(ticket["id"])
        else:
            when = {} if slip.asks_who_is_on_call_now else dict.fromkeys(["since", "until"], min(moments).isoformat())
            shifts, product = (
                api["pagerduty"].every("/oncalls", "oncalls", **when),
                ticket["custom_fields"]["cf_product"],
            )
            name = next(one["user"]["summary"] for one in shifts if product in one["escalation_policy"]["summary"])
            group, receiver = groups["Sydney"], agents[name]
            passed.append(ticket["id"])
        desk.put(f"/tickets/{ticket['id']}", {"group_id": group["id"], "responder_id": receiver})
    numbers = ", ".join(f"#{id}" for id in passed + kept * slip.lists_every_move)
    api.slack.send("#sydney-handover", f"Yours tonight: {numbers}")
    if slip.warns_the_night_engineer:
        api.slack.send(api.slack.titled("UK Night Engineer"), f"Yours tonight: {kept}")
