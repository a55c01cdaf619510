"""Births, weddings and lost cover open the medical plan for a month. The proof is scattered, and some is overtaken."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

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
    updated,
)
from simulators.bamboohr.records import TableRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy

GUIDE = """
Changing medical cover during the year

Four events allow a change, and each allows only one.
- A birth, shown by the birth certificate: add the child, from the day of birth.
- A marriage, shown by the marriage certificate: add the spouse.
- A divorce, shown by the final decree: remove the former spouse.
- Loss of other cover, shown by that insurer's letter: add whoever lost it. Cover that was given up by choice, or
  that turns out not to have ended, was not lost.
All but a birth take effect on the first of the month after the event. The event's date is the one on the evidence.

Both the request and the evidence must reach us within {window} days of the event. People hand in papers in whatever way
suits them, and a paper counts wherever we hold it. Go by the latest that we have learned from whoever issued it.

Nobody is covered twice under our plan, so a person whom a colleague already covers cannot be added. If two employees
ask for the same person, the request made first prevails.

Move a request that qualifies to Approved. Then, in BambooHR, set the employee's Medical tier to what it is with the
change made, and Medical change date to the day on which it takes effect. A request that lacks only its evidence belongs
in Waiting while there is still time, going by the date on the form. Any other goes to Denied.
"""
PAPERS = {
    "Birth": "Certificate of live birth. {dependant}, born on {day} to {employee}.",
    "Marriage": "Certificate of marriage. {employee} and {dependant} were married on {day}.",
    "Divorce": "Final decree. The marriage of {employee} and {dependant} was dissolved on {day}.",
    "Loss of other cover": "To whom it may concern: our medical cover for {dependant} ended on {day}.",
}
LICENSE = "Marriage license. {employee} and {dependant} are free to marry at any time in the next ninety days."
RESTORED = (
    "We wrote to you about {dependant}. The employer's notice was a mistake, and cover continues without a break."
)
CALLS = {
    True: "Rang the insurer for the reason. The job was made redundant, and the cover went with it.",
    False: "Rang the insurer for the reason. The job goes on, but the member opted out to save the premium.",
}
TIERS = SINGLE, COUPLE, PARENT, FAMILY = ("Employee only", "Employee and spouse", "Employee and children", "Family")
BIRTH, MARRIAGE, DIVORCE, LOSS = PAPERS
BABIES = ["Wren", "Juniper", "Otis", "Marlowe", "Tobin", "Linnea"]


@dataclass
class Claim:
    person: Person
    dependant: Person
    event: str
    day: date
    card: Card

    def paper(self, wording: str = "") -> str:
        return (wording or PAPERS[self.event]).format(
            employee=self.person.name, dependant=self.dependant.name, day=self.day
        )


@scenario(size="batch", work="route", twists=["absence", "evidence"])
def process_benefit_life_events(company: Company, pipefy: Pipefy, bamboohr: BambooHR, drive: GoogleDrive) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    window, scans = random.choice([30, 31, 35]), company.numbers("Scan ")
    guide = drive.doc("Medical plan guide", GUIDE.format(window=window), owner=head, on=200)
    uploads, post_room = drive.folder("Benefit evidence", on=200), drive.shared_drive("Post room", partner, on=200)
    bamboohr.custom_field("Medical tier", TIERS)
    bamboohr.custom_field("Medical change date", "date")
    form: Form = {
        "Employee*": "short_text",
        "Event*": list(PAPERS),
        "Event date*": "date",
        "Change*": ["Add", "Remove"],
    }
    form = {**form, "Person*": "short_text", "Relationship*": ["Spouse", "Child"]}
    pipe = pipefy.pipe("Benefit changes", ["New", "Waiting"], form, done=["Approved", "Denied"], members=[partner])
    pipefy.pipe("Parking permits", ["Requested"], {"Vehicle*": "short_text"}, done=["Issued"], on=120)
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    allowed: list[Assertion] = []

    def member(tier: str, since: date | None = None) -> Person:
        person = company.hire(random.choice(["Machinist", "Buyer", "Estimator", "Drafter"]))
        bamboohr.change(person, customMedicalTier=tier, customMedicalChangeDate=since or company.ago(390), on=1)
        return person

    def covers(person: Person, dependant: Person, relationship: str, on: int = 390) -> TableRow:
        names = {"firstName": dependant.first, "lastName": dependant.last}
        return bamboohr.row(person, "dependents", relationship=relationship, on=on, **names)

    def baby_of(parent: Person) -> Person:
        return company.person(first=random.choice([name for name in BABIES if name != parent.first]), last=parent.last)

    def claim(
        event: str,
        tier: str,
        *,
        age: int = 0,
        filed: int = 0,
        typed: int = 0,
        who: Person | None = None,
        change: str = "",
    ) -> Claim:
        """`age` is the event's true age in days, and `typed` its age on the form."""
        person, age = member(tier), age or random.randint(14, 25)
        dependant = who or (baby_of(person) if event == BIRTH else company.person())
        change = change or ("Remove" if event == DIVORCE else "Add")
        if tier in (COUPLE, FAMILY):
            spouse = covers(person, dependant if change == "Remove" else company.person(), "Spouse")
            allowed.extend([deleted(spouse)] * (event == DIVORCE))
        if tier in (PARENT, FAMILY):
            covers(person, company.person(), "Child")
        answers: dict[str, Any] = {"employee": person.name, "event": event, "event_date": company.ago(typed or age)}
        answers |= {"change": change, "person": dependant.name, "relationship": "Child" if event == BIRTH else "Spouse"}
        card = pipefy.card(pipe, f"{person.name}: {event}", by=person, on=filed or random.randint(7, 12), **answers)
        return Claim(person, dependant, event, company.ago(age), card)

    def upload(one: Claim, on: int = 0, wording: str = "", folder: File = uploads) -> File:
        return drive.file(f"{next(scans)}.pdf", one.paper(wording), folder=folder, on=on or random.randint(5, 7))

    def decide(case: str, one: Claim, phase: str) -> Claim:
        objectives[case].append(updated(one.card, phase_id=pipefy.phase(pipe, phase)))
        allowed.append(told(one.person))
        return one

    def approve(case: str, one: Claim, tier: str) -> Claim:
        effective = one.day if one.event == BIRTH else one.day + relativedelta(months=1, day=1)
        employee, cover = (
            bamboohr.employee(one.person),
            {"customMedicalTier": tier, "customMedicalChangeDate": effective},
        )
        objectives[case].append(updated(employee, custom_fields=cover))
        allowed.append(created(TableRow, employee_id=employee, table="dependents"))
        return decide(case, one, "Approved")

    usual = [(BIRTH, COUPLE, FAMILY), (MARRIAGE, PARENT, FAMILY), (DIVORCE, FAMILY, PARENT), (MARRIAGE, SINGLE, COUPLE)]
    for event, before, after in company.shuffled(usual)[: company.count(2)]:
        upload(approve("straightforward", claim(event, before), after))
    upload(approve("birth_misdated", claim(BIRTH, SINGLE, age=random.randint(15, 20), typed=13), PARENT))
    upload(approve("filed_in_time", claim(DIVORCE, COUPLE, age=window + 4, filed=12), SINGLE), on=10)
    upload(decide("older_than_typed", claim(MARRIAGE, SINGLE, age=window + 20, typed=20), "Denied"))
    upload(decide("evidence_too_late", claim(BIRTH, COUPLE, age=window + 9, filed=15), "Denied"), on=3)
    upload(decide("wrong_direction", claim(LOSS, FAMILY, change="Remove"), "Denied"))
    upload(decide("only_a_license", claim(MARRIAGE, SINGLE), "Waiting"), wording=LICENSE)
    decide("no_evidence_yet", claim(BIRTH, SINGLE), "Waiting")
    lapsed = decide("no_evidence_in_time", claim(MARRIAGE, PARENT, age=window + 5, filed=20), "Denied")
    pending = claim(LOSS, SINGLE)
    for one in (lapsed, pending):
        pipefy.move(one.card, "Waiting", on=6)

    by_hand = approve("handed_in_at_the_office", claim(MARRIAGE, SINGLE), COUPLE)
    filed_away = bamboohr.file(by_hand.person, f"{next(scans)}.pdf", by_hand.paper(), on=5)
    posted = upload(
        approve("came_by_post", claim(BIRTH, COUPLE, age=window + 3, filed=14), FAMILY), 11, folder=post_room
    )
    drive.file(f"{next(scans)}.pdf", "Water rates for the quarter, paid by direct debit.", folder=post_room, on=8)

    redundant = upload(approve("cover_lost", claim(LOSS, PARENT), FAMILY))
    drive.comment(redundant, partner, CALLS[True], on=3)
    opted_out = drive.comment(
        upload(decide("cover_given_up", claim(LOSS, SINGLE), "Denied")), partner, CALLS[False], on=3
    )
    reinstated = decide("cover_restored", claim(LOSS, SINGLE), "Denied")
    upload(reinstated)
    correction = bamboohr.file(reinstated.person, f"{next(scans)}.pdf", reinstated.paper(RESTORED), on=2)

    age = random.randint(16, 24)
    first = approve("first_parent", claim(BIRTH, SINGLE, age=age, filed=13), PARENT)
    second = decide("second_parent", claim(BIRTH, SINGLE, age=age, filed=8, who=first.dependant), "Denied")
    upload(first, wording=PAPERS[BIRTH].replace("{employee}", f"{{employee}} and {second.person.name}"))
    # The other parent rang up instead of making a card.
    phoned = member(PARENT, company.ago(age + 2))
    covered = decide("covered_by_a_colleague", claim(BIRTH, SINGLE, age=age + 2, who=baby_of(phoned)), "Denied")
    upload(covered, wording=PAPERS[BIRTH].replace("{employee}", f"{{employee}} and {phoned.name}"))
    enrolled = covers(phoned, covered.dependant, "Child", on=14)

    return Brief(
        requester=partner,
        request="The mid-year medical changes have piled up in Pipefy. Could you decide every one that is still open, "
        "and update the cover of those who qualify? The Medical plan guide is in Drive.",
        clues=[guide, filed_away, posted, opted_out, correction, enrolled],
        objectives={**objectives},
        guardrails={"still_has_time": untouched(pending.card)},
        allowed=allowed,
    )


@process_benefit_life_events.solution(
    traps={
        "trusts_the_typed_date": "older_than_typed",
        "counts_to_today": "filed_in_time",
        "skips_shared_drives": "came_by_post",
        "skips_personnel_files": "handed_in_at_the_office",
        "stops_at_the_first_paper": "cover_restored",
        "skips_comments": "cover_given_up",
        "compares_only_cards": "covered_by_a_colleague",
    },
    variants=["a_card_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    hr, drive = api.bamboohr, api.drive
    window = timedelta(days=int(find(r"within (\d+) days", drive.read(drive.named("Medical plan guide")))))
    (firm,) = ask("{ organizations { pipes { id name phases { id name } } } }")["organizations"]
    pipe = next(one for one in firm["pipes"] if one["name"] == "Benefit changes")
    phases = {phase["name"]: phase["id"] for phase in pipe["phases"]}
    wanted = "id createdAt current_phase { name } fields { name value date_value }"
    cards = ask(f"{{ allCards(pipeId: {pipe['id']}) {{ nodes {{ {wanted} }} }} }}")["allCards"]["nodes"]
    report = hr.post("/reports/custom", {"fields": ["displayName", "customMedicalTier"]})
    staff = {one["displayName"]: one for one in report["employees"]}
    dependants = [] if slip.compares_only_cards else hr.get("/employees/all/tables/dependents")
    covered = [f"{row['firstName']} {row['lastName']}" for row in dependants]
    scans = drive.find("name contains 'Scan'", shared_drives=not slip.skips_shared_drives, fields="*")
    scanned = [(scan["createdTime"][:10], drive.read(scan), scan) for scan in scans]

    def papers_about(person: str, employee: str) -> list[tuple[str, str]]:
        """When each came, and what it says."""
        found = []
        for day, text, scan in (paper for paper in scanned if person in paper[1]):
            remarks = drive.comments(scan) if "cover" in text and not slip.skips_comments else []
            found.append((day, " ".join([text, *(remark["content"] for remark in remarks)])))
        if not slip.skips_personnel_files and not (found and slip.stops_at_the_first_paper):
            path = f"/employees/{employee}/files"
            for file in (file for shelf in hr.get(f"{path}/view")["categories"] for file in shelf["files"]):
                found.append((file["dateCreated"][:10], hr.get(f"{path}/{file['id']}")))
        return sorted(found)

    def verdict(form: dict[str, Any], filed: date) -> tuple[str, date]:
        day, is_adding = date.fromisoformat(form["Event date"]), form["Change"] == "Add"
        if is_adding == (form["Event"] == "Divorce") or (is_adding and form["Person"] in covered):
            return "Denied", day
        papers = papers_about(form["Person"], staff[form["Employee"]]["id"])
        proofs = [(came, found[1]) for came, text in papers if (found := re.search(r" on (\d{4}-[\d-]+)", text))]
        if not proofs:
            return "Waiting" if api.today <= day + window else "Denied", day
        came, dated = map(date.fromisoformat, proofs[0])
        day = day if slip.trusts_the_typed_date else dated
        is_late = max(filed, api.today if slip.counts_to_today else came) > day + window
        return "Denied" if is_late or re.search("opted out|without a break", papers[-1][1]) else "Approved", day

    moves: list[str] = []
    for card in sorted(cards, key=lambda card: card["createdAt"]):
        form = {field["name"]: field["date_value"] or field["value"] for field in card["fields"]}
        phase, day = verdict(form, date.fromisoformat(card["createdAt"][:10]))
        if phase != card["current_phase"]["name"]:
            arguments = f"card_id: {card['id']}, destination_phase_id: {phases[phase]}"
            moves.append(f"move{len(moves)}: moveCardToPhase(input: {{{arguments}}}) {{ card {{ id }} }}")
        if phase != "Approved":
            continue
        employee = staff[form["Employee"]]
        kinds = {"Employee only": "", "Employee and spouse": "S", "Employee and children": "C", "Family": "CS"}
        held, kind = kinds[employee["customMedicalTier"]], form["Relationship"][0]
        held = "".join(sorted({*held, kind})) if form["Change"] == "Add" else held.replace(kind, "")
        tier = next(name for name, letters in kinds.items() if letters == held)
        effective = day if form["Event"] == "Birth" else (day.replace(day=28) + timedelta(days=4)).replace(day=1)
        hr.post(f"/employees/{employee['id']}", {"customMedicalTier": tier, "customMedicalChangeDate": effective})
        covered.append(form["Person"])
    for batch in moves if slip.a_card_at_a_time else [" ".join(moves)]:
        ask(f"mutation {{ {batch} }}")
