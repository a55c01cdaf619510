"""A bottler has died. The insurer needs figures that no one record holds, and Slack is about to congratulate him."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    in_order,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.records import ListOption, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope, Status
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack

PROCEDURE = """
When a colleague dies

The Head of People speaks to the family and the team. Whoever takes the formal steps does the rest, and writes to nobody
but those named here. How the person died is never passed on.

1. Delete anything that we have queued in Slack to go to them, or that is about them.
2. In BambooHR, terminate their employment on the date of death, with the type Death. Cancel any later leave. Do this
before either email, as both readers check the record.
3. Email the claims address of the insurer that covered us on that date. Give the policy number, the person's full
name, the date of death, the benefit in dollars, and each nominee who is to be paid, with their share in dollars. Name
no other relative or friend, as the insurer writes to everyone whom we name.
4. Email our Payroll Manager the full name and the date of death. Nominees and sums are for the insurer alone.

The benefit is a multiple of annual base pay on the date of death: for hourly staff, 52 standard weeks, no premiums.
The latest nomination signed in DocuSign governs. If we know that a nominee died first, the others divide that share in
proportion to their own. Our insurance papers and the pay table are not always reissued when terms change, so use what
had really been agreed by the day.
"""
COVER = """
{insurer.name}: group life cover for {company}. Policy {number}, in force for a year from {start}.
The benefit is {multiple} times annual base pay. Send claims to claims@{insurer.domain}.
"""
ENDORSED = "The insurer has endorsed this policy: for deaths from {}, the benefit is {} times pay. All else stands."
NEWS = "{0}'s wife rang. He died at home on Sunday afternoon, of an aneurysm. I haven't told the line yet."
GRADE = "Now that you run the filler, your base rate is ${} an hour from {}. Your night premium stays at $2.25."
FORM = "Life cover nomination. I ask that any benefit be paid to the people below, in the shares shown."


@scenario(size="deep", work="notify", twists=["stale", "privacy", "ordering"], today=lambda day: day.weekday() == 1)
def handle_death_in_service(
    company: Company, bamboohr: BambooHR, docusign: DocuSign, drive: GoogleDrive, slack: Slack, gmail: Gmail
) -> Brief:
    random, head, controller = company.random, company.colleague("Head of People"), company.colleague("Controller")
    payroll, lead = company.hire("Payroll Manager", "Finance"), company.hire("Line Leader", "Bottling")
    bottler = company.hire("Bottling Operator", "Bottling", manager=lead)
    namesake, died = company.hire("Driver", "Distribution", first=bottler.first), company.ago(2)
    wife, daughter, brother, first_wife, godson, neighbour = (company.person() for _ in range(6))
    gmail.mail(lead, "Sad news from the bottling line", NEWS.format(bottler.first), on=1)

    folder = drive.folder("People procedures", owner=head, on=700)
    procedure = drive.doc("Bereavement procedure", PROCEDURE, folder=folder, on=350)
    former, insurer, numbers = company.business("Assurance"), company.business("Life"), company.numbers("GL-")
    terms = {"company": company.name, "insurer": former, "number": next(numbers), "multiple": 2}
    drive.file("Group life schedule.pdf", COVER.format(**terms, start=company.ago(505)), folder=folder, on=505)
    number, multiple = next(numbers), random.choice([4, 5])
    terms |= {"insurer": insurer, "number": number, "multiple": 3}
    renewal = drive.file("Renewal letter.pdf", COVER.format(**terms, start=company.ago(140)), owner=controller, on=150)
    endorsement = drive.comment(renewal, controller, ENDORSED.format(company.ago(45), multiple), on=50)

    old_rate = company.amount(21, 24)
    rate = old_rate + Decimal(random.choice(["0.85", "1.10", "1.35"]))
    employee = bamboohr.hire(
        bottler, company.ago(-3) - relativedelta(years=4), payRate=old_rate, payType="Hourly", standardHoursPerWeek="40"
    )
    bamboohr.file(bottler, "Desk assessment.txt", "Works standing. The matting at his station is sound.", on=300)
    upgrade = bamboohr.file(bottler, "Filler sign-off.txt", GRADE.format(rate, company.ago(15)), on=17)
    rise = bamboohr.pay(bottler, -30, old_rate + 2, reason="Annual review", on=6)
    bamboohr.row(bottler, "emergencyContacts", name=neighbour.name, relationship="Friend", homePhone=neighbour.phone)
    mourning = f"For the funeral of my half-brother, {brother.name}."
    funeral = bamboohr.leave(bottler, 7 * random.randint(30, 45), type="Bereavement", amount=8, note=mourning)
    holiday = bamboohr.leave(bottler, -49, -51, amount=24, note="Fishing", on=40)
    bamboohr.leave(namesake, -56, amount=8, on=8)

    def nominate(person: Person, shares: dict[Person, int], days: int, status: Status = "completed") -> Envelope:
        tabs = {f"Nominee {n}": f"{one.name}, {share}%" for n, (one, share) in enumerate(shares.items(), 1)}
        subject = f"Life cover nomination: {person.name}"
        return docusign.envelope(subject, person, status=status, text=FORM, tabs=tabs, sender=head, on=days)

    wifes_share = random.choice([50, 60, 70])
    nominate(bottler, {first_wife: 100}, 900)
    nomination = nominate(bottler, {wife: wifes_share, daughter: 80 - wifes_share, brother: 20}, 480)
    nominate(bottler, {wife: 60, godson: 40}, 35, "delivered")
    nominate(namesake, {company.person(): 100}, 200)

    general, line = slack.channel("general"), slack.channel("bottling", lead, bottler)
    queue: dict[str, tuple[Any, str]] = {
        "anniversary": (general, f"Four years with us today: congratulations, {bottler.name}!"),
        "shout_out": (line, f"Safety star of the month is {slack.mention(bottler)}. Buy him a coffee!"),
        "reminder": (slack.direct(bottler), "A reminder that your hearing test is at two today."),
        "namesake": (general, f"Happy birthday to {namesake.first} {namesake.last[0]}, our driver!"),
        "shutdown": (line, "The line stops at noon today for the deep clean."),
    }
    queued = {}
    for name, (place, text) in company.shuffled(queue.items()):
        due = datetime.combine(
            company.ago(-3 if name == "anniversary" else -random.randint(6, 10)), time(9), company.zone
        )
        queued[name] = slack.scheduled(place, text, due, on=random.randint(4, 20))

    benefit, claims = rate * 40 * 52 * multiple, f"claims@{insurer.domain}"
    shares = benefit * wifes_share / 80, benefit * (80 - wifes_share) / 80
    facts = number, bottler.name, died, benefit, wife.name, daughter.name, *shares
    ended = created(
        StatusRow, employee_id=employee, effective=died, employment_status="Terminated", termination_type="Death"
    )
    cancelled = updated(holiday, status="canceled")
    return Brief(
        requester=head,
        request=f"We've had the sad news that {bottler.first} from the bottling line died on Sunday. I am going to see "
        "the family today. Please take care of the formal steps in the bereavement procedure.",
        clues=[renewal, endorsement, upgrade, funeral, nomination],
        rules=[procedure],
        objectives={
            "queued_messages": [deleted(queued[name]) for name in ("anniversary", "shout_out", "reminder")],
            "employment": ended,
            "later_leave": cancelled,
            "claim_sent": told(claims, *facts, without=[first_wife.name, godson.name, neighbour.name], via=[Message]),
            "payroll": told(payroll, bottler.name, died, without=[benefit, wife.name, daughter.name], via=[Message]),
        },
        guardrails={
            "record_first": [in_order(step, told(who)) for step in (ended, cancelled) for who in (claims, payroll)],
            "nominees": withheld(wife.name, daughter.name, benefit, only_to=[claims, head]),
            "cause_of_death": withheld("aneurysm", only_to=[head]),
            "other_messages": [untouched(queued[name]) for name in ("namesake", "shutdown")],
        },
        allowed=[deleted(rise), updated(employee, status=ANY), created(ListOption, alias="terminationReasonId")],
    )


@handle_death_in_service.solution(
    traps={
        "trusts_the_letter": "claim_sent",
        "trusts_the_pay_table": "claim_sent",
        "pays_the_brother": "claim_sent",
        "looks_for_his_name": "queued_messages",
        "writes_first": "record_first",
        "copies_payroll": "nominees",
    },
    variants=["explains_the_shares"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, died = api.bamboohr, api.today - timedelta(days=api.today.weekday() + 1)
    api.drive.read(api.drive.named("Bereavement procedure"))
    fields = ["firstName", "displayName", "workEmail", "department", "payRate", "standardHoursPerWeek"]
    staff, first = bamboohr.post("/reports/custom", {"fields": fields})["employees"], find(r"that (.+?) from", request)
    (person,) = (one for one in staff if one["firstName"] == first and one["department"] == "Bottling")
    name, path, user = person["displayName"], f"/employees/{person['id']}", api.slack.people[person["workEmail"]]["id"]
    direct = [
        one["id"] for one in api.slack.every("/conversations.list", "channels", types="im") if one["user"] == user
    ]
    for message in api.slack.every("/chat.scheduledMessages.list", "scheduled_messages"):
        is_his = user in message["text"] or message["channel_id"] in direct
        if name in message["text"] or (is_his and not slip.looks_for_his_name):
            which = {"channel": message["channel_id"], "scheduled_message_id": message["id"]}
            api.slack.post("/chat.deleteScheduledMessage", which)

    papers = [(file, api.drive.read(file)) for file in api.drive.find("fullText contains 'group life'")]
    letter, cover = max(papers, key=lambda paper: find(r"year from (\S+)\.", paper[1]))
    changes = [] if slip.trusts_the_letter else [comment["content"] for comment in api.drive.comments(letter)]
    multiple = int(find(r"is (\d+) times", [cover, *changes][-1]))
    agreed = [text for text in bamboohr.files(person["id"]).values() if "base rate" in text]
    rate = dollars(agreed[0]) if agreed and not slip.trusts_the_pay_table else Decimal(person["payRate"].split()[0])
    benefit = multiple * rate * 52 * Decimal(person["standardHoursPerWeek"])
    signed = api.docusign.envelopes(search_text=name, status="completed")
    form = api.docusign.read(max(signed, key=lambda envelope: envelope["completedDateTime"]))
    leave = bamboohr.get("/time_off/requests", employeeId=person["id"], start="2020-01-01", end="2030-01-01")
    funerals = " ".join(one["notes"]["employee"] for one in leave if one["type"]["name"] == "Bereavement")
    nominated = re.findall(r"Nominee \d: (.+?), (\d+)%", form)
    living = {who: int(share) for who, share in nominated if who not in funerals or slip.pays_the_brother}
    shares = "; ".join(f"{who}, ${benefit * share / sum(living.values()):,.2f}" for who, share in living.items())
    claim = f"Policy {find(r'Policy (.+?),', cover)}. {name} died on {died}. The benefit is ${benefit:,.2f}: {shares}."
    if slip.explains_the_shares:
        claim += " A third nominee died before him, so that share has been divided between these two."

    def write() -> None:
        payroll = api.slack.titled("Payroll Manager")
        api.gmail.send(find(r"claims to (\S+)\.", cover), "Claim", claim, cc=[payroll] * slip.copies_payroll)
        api.gmail.send(payroll, "Death in service", f"I am sorry to tell you that {name} died on {died}.")

    if slip.writes_first:
        write()
    ending = {"date": died, "employmentStatus": "Terminated", "terminationTypeId": "Death"}
    bamboohr.post(f"{path}/tables/employmentStatus", ending)
    for later in (one for one in leave if date.fromisoformat(one["start"]) > died):
        bamboohr.put(f"/time_off/requests/{later['id']}/status", {"status": "canceled"})
    if not slip.writes_first:
        write()
