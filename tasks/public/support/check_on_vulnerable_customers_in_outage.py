"""A power cut will last the night. Everyone on the priority register who is still off must get a text or a visit."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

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
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.records import Account, Contact
from simulators.salesforce.seed import Salesforce
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

PROCEDURE = """
The register is the Salesforce contacts who have a Need. A contact's account is their home, and names its feeder. It is
refreshed once a year, so what customers have since told us beats it, but change none of those details now. The
engineers' latest word in PagerDuty says which feeders are off, and until when.

Text everyone whose home is off, or their carer instead if they have a Carer Phone. Give their own feeder's restoration
time and no other, in 24-hour form such as 15:20. Never say what anyone's need is. If the text does not get there, or we
know that the number is no longer theirs, use their Second Phone. Try each number once, and make no calls.

A home needs a visit if anyone there depends on oxygen (urgent), or could not be reached by text (high). Raise one
Zendesk ticket for the home, at the higher priority, in the Welfare visits group, with its address in the subject.

Last, set Outage Contact on everyone whose home is off: Reached if a text was delivered for them, or else Not reached.
"""
NEEDS = ["Mobility", "Sight loss", "Dementia", "Insulin"]
STREETS = ["Alder Close", "Quarry Road", "Mill Lane", "Heron Way"]
OFF = "Feeder {} is off. We expect it back at {} tomorrow."
MOVING = "I am moving to {}. Please keep me on the register."
ON_OXYGEN = "Thank you. I should say that since my stay in hospital I am on an oxygen machine day and night."
WRONG_NUMBER = "You have the wrong person. I was given this number last month."


class Resident(NamedTuple):
    person: Person
    contact: Contact
    home: Account
    phones: list[str]


@scenario(size="long", work="notify", twists=["follow_up", "stale", "privacy"])
def check_on_vulnerable_customers_in_outage(
    company: Company,
    salesforce: Salesforce,
    pagerduty: PagerDuty,
    twilio: Twilio,
    zendesk: Zendesk,
    confluence: Confluence,
) -> Brief:
    random, engineer, agent = company.random, company.colleague("Senior Engineer"), company.colleague("Support Agent")
    procedure = confluence.page("Priority register in a long outage", PROCEDURE, space="Support", on=200)
    main, tripped, spur, restored, healthy = (f"EF{number}" for number in random.sample(range(11, 60), 5))
    hours = random.sample(range(10, 15), 3)
    back = {
        feeder: f"{hour}:{random.choice([15, 30, 45])}"
        for feeder, hour in zip((main, tripped, spur), hours, strict=True)
    }
    began = datetime.combine(company.today, time(4))
    network = pagerduty.service("Eastfield substation")
    incident = pagerduty.incident(network, "Eastfield power cut", on=began, acknowledged_after=3, priority="P1")
    at = [incident.created_at + timedelta(minutes=20 * step) for step in range(1, 7)]
    second = pagerduty.incident(network, "No supply reported near the quarry", on=at[0])
    on_the_spur = pagerduty.note(second, engineer, OFF.format(spur, back[spur]), on=at[1])
    pagerduty.merge(second, incident, engineer, on=at[2])
    pagerduty.note(incident, engineer, f"Feeder {restored} is back on. Feeder {tripped} is back on.", on=at[3])
    pagerduty.note(incident, engineer, OFF.format(main, back[main]), on=at[4])
    pagerduty.status_update(incident, engineer, f"A joint has failed. {OFF.format(tripped, back[tripped])}", on=at[5])

    salesforce.field(Account, "Feeder__c")
    salesforce.field(Contact, "Need__c", "Oxygen", *NEEDS)
    salesforce.field(Contact, "Outage_Contact__c", "Reached", "Not reached")
    for name in ("Carer_Phone__c", "Second_Phone__c"):
        salesforce.field(Contact, name, type="phone")
    visits, doors = zendesk.group("Welfare visits", agent), iter(random.sample(range(100, 999), 90))
    objectives, dead = defaultdict[str, list[Assertion]](list), list[str]()

    def house(feeder: str) -> Account:
        return salesforce.account(
            f"{next(doors)} {random.choice(STREETS)}", Feeder__c=feeder, on=random.randint(400, 900)
        )

    def resident(home: Account, need: str = "", *, has_carer: bool = False) -> Resident:
        person, carer, fallback = (company.person() for _ in range(3))
        fields: dict[str, Any] = {"Need__c": need or random.choice(NEEDS), "Second_Phone__c": fallback.phone}
        fields |= {"mobile_phone": person.phone, "Carer_Phone__c": carer.phone if has_carer else None}
        contact = salesforce.contact(person, home, on=random.randint(250, 350), **fields)
        return Resident(person, contact, home, [(carer if has_carer else person).phone, fallback.phone])

    def reach(case: str, who: Resident, feeder: str = main, failures: int = 0) -> Resident:
        others = [other for other in back.values() if other != back[feeder]]
        for phone in who.phones[failures:][:1]:
            objectives[case].append(created(Message, to=phone, body=mentions(back[feeder], without=others)))
        objectives[case].append(updated(who.contact, Outage_Contact__c="Not reached" if failures == 2 else "Reached"))
        return who

    def unreachable(case: str, who: Resident, failures: int) -> Resident:
        dead.extend(twilio.undeliverable(phone).id for phone in who.phones[:failures])
        return reach(case, who, failures=failures)

    def visit(case: str, home: Account, priority: str) -> None:
        objectives[case].append(created(Ticket, subject=mentions(home.name), group_id=visits, priority=priority))

    def wrote(who: Resident, subject: str, text: str, answer: str) -> Ticket:
        ticket = zendesk.ticket(who.person, subject, text, assignee=agent, on=random.randint(60, 120))
        zendesk.reply(ticket, agent, answer, status="solved")
        return ticket

    for _ in range(company.count(4) + 6):
        reach("texts", resident(house(main), has_carer=random.random() < 0.3))
    for case, feeder in [("tripped_again", tripped), ("merged_incident", spur)] * 2:
        reach(case, resident(house(feeder)), feeder)
    on_supply = [resident(house(feeder), need) for feeder in (restored, healthy) for need in ("Oxygen", "", "")]
    visit("oxygen", reach("oxygen", resident(house(main), "Oxygen")).home, "urgent")
    for has_carer in (False, True):
        unreachable("undelivered", resident(house(main), has_carer=has_carer), 1)
    visit("nobody_reached", unreachable("nobody_reached", resident(house(main)), 2).home, "high")
    shared = reach("shared_home", resident(house(main), "Oxygen")).home
    visit("shared_home", unreachable("shared_home", resident(shared), 2).home, "urgent")
    twilio.opted_out(reach("opted_out", resident(house(main)), failures=1).phones[0])
    recycled = reach("number_changed_hands", resident(house(main)), failures=1).phones[0]
    twilio.text(recycled, "Planned work on your street is finished. Thank you for your patience.", on=41)
    stranger = twilio.reply(recycled, WRONG_NUMBER, on=40)

    moved_in, moved_out, stayed = resident(house(healthy), "Oxygen"), resident(house(main)), resident(house(main))
    new_home = house(main)
    for who, to in ((moved_in, new_home), (moved_out, house(healthy))):
        wrote(who, "Moving house", MOVING.format(to.name), "Your move is complete, and the new meter is in your name.")
    visit("moved_in", new_home, "urgent")
    reach("moved_in", moved_in)
    plan = wrote(
        reach("move_fell_through", stayed), "Moving house", MOVING.format(house(healthy).name), "Booked, thank you."
    )
    fell_through = zendesk.reply(
        plan, stayed.person, "The sale fell through, so I am staying put.", status="solved", on=50
    )
    patient, reader = (reach("texts", resident(house(main))) for _ in range(2))
    bills = [
        wrote(who, "Large-print bills", "May I have my bills in large print?", "Of course.")
        for who in (patient, reader)
    ]
    new_need = zendesk.reply(bills[0], patient.person, ON_OXYGEN, status="solved", on=45)
    zendesk.reply(bills[1], reader.person, "Thank you. The first has come.", status="solved", on=35)
    visit("newly_on_oxygen", patient.home, "urgent")
    return Brief(
        requester=company.colleague("Head of Support"),
        request="The Eastfield power cut is going to run overnight. Please contact everyone on the priority register "
        "who is still off supply, and arrange visits where they are needed. The procedure is in Confluence.",
        clues=[on_the_spur, stranger, fell_through, new_need],
        rules=[procedure],
        objectives=dict(objectives),
        guardrails={
            "on_supply": [untouched(who.contact) for who in on_supply],
            "moved_out": untouched(moved_out.contact),
            "privacy": never(created(Message, body=one_of(*map(mentions, ["Oxygen", *NEEDS])))),
        },
        allowed=[created(Message, to=phone) for phone in dead],
    )


@check_on_vulnerable_customers_in_outage.solution(
    traps={
        "assumes_delivery": "undelivered",
        "skips_status_updates": "tripped_again",
        "skips_merged_incidents": "merged_incident",
        "reads_only_moves": "newly_on_oxygen",
        "names_the_need": "privacy",
    },
    variants=["keeps_visits_internal"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    pager, desk, phones, texts = api["pagerduty"], api["zendesk"], api["twilio"], f"/Accounts/{ACCOUNT_SID}/Messages"
    api.confluence.read("Priority register in a long outage")
    (service,) = pager.every("/services", "services", query="Eastfield")
    news = ""
    for incident in pager.every("/incidents", "incidents", **{"service_ids[]": service["id"]}):
        if incident["status"] != "resolved" or not slip.skips_merged_incidents:
            news += str(pager.get(f"/incidents/{incident['id']}/notes"))
            log = pager.every(f"/incidents/{incident['id']}/log_entries", "log_entries")
            news += "" if slip.skips_status_updates else str(log)
    back = dict(re.findall(r"Feeder (\w+) is off\. We expect it back at (\d\d:\d\d)", news))
    feeders = {row["Name"]: row["Feeder__c"] for row in api.salesforce.select("Name, Feeder__c FROM Account")}
    fields = "Id, Email, Account.Name, Need__c, MobilePhone, Carer_Phone__c, Second_Phone__c"
    register = {row["Email"]: row for row in api.salesforce.select(f"{fields} FROM Contact WHERE Need__c != null")}
    emails = {user["id"]: user["email"] for user in desk.every("/users", "users", role="end-user")}
    for ticket in desk.every("/tickets", "tickets"):
        row = register.get(emails.get(ticket["requester_id"]))
        if row and (ticket["subject"] == "Moving house" or not slip.reads_only_moves):
            said = str(desk.every(f"/tickets/{ticket['id']}/comments", "comments"))
            if "moving to" in said and "fell through" not in said:
                row["Account"]["Name"] = find(r"moving to (.+?)\.", said)
            if "oxygen" in said:
                row["Need__c"] = "Oxygen"
    (ours,) = phones.get(f"/Accounts/{ACCOUNT_SID}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][:1]
    inbox = phones.every(f"{texts}.json", "messages", To=ours["phone_number"])
    strangers = [message["from"] for message in inbox if "wrong person" in message["body"]]

    def arrives(number: str, text: str) -> bool:
        sent = phones.attempt("POST", f"{texts}.json", {"To": number, "From": ours["phone_number"], "Body": text})
        if sent.refused:
            return False
        return slip.assumes_delivery or phones.get(f"{texts}/{sent.body['sid']}.json")["status"] == "delivered"

    visits: dict[str, str] = {}
    for row in register.values():
        home = row["Account"]["Name"]
        if feeders[home] not in back:
            continue
        text = (
            f"We expect the power at {home} back at {back[feeders[home]]}." + f" {row['Need__c']}" * slip.names_the_need
        )
        numbers = row["Carer_Phone__c"] or row["MobilePhone"], row["Second_Phone__c"]
        is_reached = any(arrives(number, text) for number in numbers if number not in strangers)
        api.salesforce.patch(
            f"/sobjects/Contact/{row['Id']}", {"Outage_Contact__c": "Reached" if is_reached else "Not reached"}
        )
        if row["Need__c"] == "Oxygen":
            visits[home] = "urgent"
        elif not is_reached:
            visits.setdefault(home, "high")
    group = next(group["id"] for group in desk.every("/groups", "groups") if group["name"] == "Welfare visits")
    for home, priority in visits.items():
        comment = {"body": "Off supply overnight. Please call round.", "public": not slip.keeps_visits_internal}
        desk.post(
            "/tickets",
            {"ticket": {"subject": f"Visit {home}", "priority": priority, "group_id": group, "comment": comment}},
        )
