"""Every hot-work permit for tomorrow looks complete. Each one wrongly passed takes the fire watch from a later one."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.google_calendar.seed import GoogleCalendar
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Pipefy

RULES = """
Take permits in the order in which they were submitted, and judge each job as its applicant now means to do it. Move
one that meets every rule to Approved. Move any other to Returned, with the first rule that it fails as its Reason.
Change nothing else. Forms and registers show how things stood when they were filled in.

R1. The welder has done the Hot work course in the last year, and has not been stood down from hot work since.

R2. The fire watch is someone else, has done the Fire watch course in the last year, and is due at work that day. A
watch is tied up from a job's start until {minutes} minutes after its end, and can cover one approved job at a time.

R3. The compartment has a gas certificate that runs to the end of the job, and that the chemist still stands by. A
certificate is void once paint or fuel has been handled in that compartment after the test.

R4. During the job there is no painting, fuelling or sprinkler outage in the compartment or across one of its bulkheads.

People are in BambooHR, the ship is in Airtable, and other trades book the Yard works calendar.
"""
STOOD_DOWN = "After last week's scorched cable, you are to do no hot work until you have been reassessed. {}"
WITHDRAWN = "The chemist rang after his last round. His meter was faulty for this one, and we are not to rely on it."
MOVED = "The staging will not be up in time, so we will do this from 15:00 to 17:00 instead. Same people."
STARTS = (7, 11, 15)
SPACES = ["Hold", "Pump room", "Store", "Passage", "Workshop", "Void"]


class Permit(NamedTuple):
    card: Card
    space: str
    tank: str
    certificate: Row
    watch: Person
    start: datetime


@scenario(size="batch", work="audit", twists=["coupled", "absence"], today=lambda day: day.weekday() in (2, 3))
def vet_shipyard_hot_work_permits(
    company: Company, pipefy: Pipefy, hr: BambooHR, calendar: GoogleCalendar, airtable: Airtable, confluence: Confluence
) -> Brief:
    random, safety, foreman = company.random, company.hire("Yard Safety Manager"), company.hire("Steel Foreman")
    rules = confluence.page("Yard rules for hot work", RULES.format(minutes=random.choice([60, 90])), by=safety, on=300)
    form: dict[str, Any] = dict.fromkeys(["Compartment", "Welder", "Fire watch", "From", "To"], "short_text")
    pipe = pipefy.pipe("Hot-work permits", ["Submitted"], form | {"Day": "date"}, done=["Approved", "Returned"])
    pipefy.field(pipefy.phase(pipe, "Submitted"), "Reason", ["R1", "R2", "R3", "R4"])
    pipefy.pipe("Crane requests", ["Requested"], {"Load": "short_text"}, done=["Lifted"], on=90)
    bulkheads = airtable.table("Ship", "Bulkheads", {"Forward side": "text", "Aft side": "text"})
    certificates = airtable.table(
        "Ship", "Gas certificates", dict.fromkeys(["Compartment", "Tested", "Runs to"], "text")
    )
    works, frames = calendar.calendar("Yard works"), iter(random.sample(range(100, 400), 80))
    tomorrow, objectives = company.ago(-1), defaultdict[str, list[Assertion]](list)

    def hand(title: str, course: str, days: int = 0) -> Person:
        person = company.hire(title)
        hr.training(person, course, days or random.randint(40, 300))
        return person

    # Each of the regular hands can work every shift without a clash.
    regular_welders = [hand("Welder", "Hot work") for _ in range(9)]
    regular_watches = [hand("Yard Hand", "Fire watch") for _ in range(7)]
    welders = {hour: company.shuffled(regular_welders) for hour in STARTS}
    watches = {hour: company.shuffled(regular_watches) for hour in STARTS}

    def permit(
        case: str, reason: str = "", hour: int = 7, *, behind: Permit | None = None, runs_to: int = 18, **crew: Person
    ) -> Permit:
        """One that is `behind` another was submitted later, and wants the same fire watch."""
        welder = crew.get("welder") or welders[hour].pop()
        watch = behind.watch if behind else crew.get("watch") or watches[hour].pop()
        space, tank = f"{random.choice(SPACES)} {next(frames)}", f"Tank {next(frames)}"
        airtable.rows(bulkheads, company.shuffled([space, tank]), on=random.randint(20, 60))
        tested = f"{company.ago(2)} {random.randint(8, 11):02}:00"
        (certificate,) = airtable.rows(
            certificates, (space, tested, f"{tomorrow} {runs_to}:00"), on=calendar.at(-2, 12)
        )
        start = calendar.at(1, 9, 30) if case == "watch_still_cooling" else calendar.at(1, hour)
        sent = (behind.card.created_at if behind else calendar.at(-1, 7)) + timedelta(minutes=random.randint(5, 300))
        answers: dict[str, Any] = {
            "compartment": space,
            "welder": welder.name,
            "fire_watch": watch.name,
            "day": tomorrow,
        }
        answers |= {"from": f"{start:%H:%M}", "to": f"{start + timedelta(hours=2):%H:%M}"}
        card = pipefy.card(pipe, f"Hot work in {space}", by=foreman, on=sent, **answers)
        outcome = {"phase_id": pipefy.phase(pipe, "Returned" if reason else "Approved")}
        if case:
            objectives[case].append(updated(card, **outcome, **({"values": {"reason": reason}} if reason else {})))
        return Permit(card, space, tank, certificate, watch, start)

    def book(trade: str, place: str, start: datetime, **fields: Any) -> Record:
        return calendar.event(works, trade, start, 180, location=place, **fields)

    stood_down, on_leave = hand("Welder", "Hot work"), hand("Yard Hand", "Fire watch")
    hr.status(on_leave, tomorrow, "On Leave", on=6)
    hidden = [
        permit("welder_stood_down", "R1", 11, welder=stood_down),
        withdrawn := permit("certificate_withdrawn", "R3", 15),
        painted := permit("painted_since_the_test", "R3", 11),
        moved := permit("job_moved", "R4", watch=hand("Yard Hand", "Fire watch")),
    ]
    clues: list[Record] = [
        rules,
        hr.file(stood_down, "Letter.pdf", STOOD_DOWN.format(safety.name), on=4),
        airtable.comment(withdrawn.certificate, safety, WITHDRAWN, on=1),
        book("Painting", painted.space, calendar.at(-1, 8)),
        pipefy.comment(moved.card, foreman, MOVED, on=0),
    ]
    book("Fuelling", moved.tank, calendar.at(1, 14))
    for earlier in hidden:
        permit("watch_freed", hour=earlier.start.hour, behind=earlier)
    permit("watch_on_leave", "R2", 15, watch=on_leave)
    permit("course_lapsed", "R1", welder=hand("Welder", "Hot work", random.randint(380, 420)))
    permit("watch_untrained", "R2", 15, watch=hand("Yard Hand", "Manual handling"))
    permit("certificate_runs_out", "R3", 15, runs_to=16)
    book("Sprinkler outage", permit("work_next_door", "R4", 11).tank, calendar.at(-13, 10), repeats="FREQ=WEEKLY")
    book("Painting", permit("work_next_door", "R4", 15).tank, calendar.at(1, 13))
    permit("watch_taken", "R2", 11, behind=permit("sound", hour=11))
    permit("watch_still_cooling", "R2", behind=permit("sound"))
    granted = permit("", hour=15)
    pipefy.move(granted.card, "Approved", on=0)
    permit("watch_taken", "R2", 15, behind=granted)
    book("Painting", permit("sound").tank, calendar.at(1, 13))
    book("Painting", permit("sound", hour=11).space, calendar.at(-6, 8))
    book("Scaffolding", permit("sound").tank, calendar.at(1, 7))
    return Brief(
        requester=company.hire("Dockmaster"),
        request="Tomorrow's hot-work permits are waiting in Pipefy, and work starts at seven. Approve those that "
        "meet the yard rules (Confluence) and return the rest with the reason.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"already_approved": untouched(granted.card)},
    )


def ask(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


@vet_shipyard_hot_work_permits.solution(
    traps={
        "skips_personnel_files": "welder_stood_down",
        "skips_status_history": "watch_on_leave",
        "skips_certificate_comments": "certificate_withdrawn",
        "reads_only_tomorrow": "painted_since_the_test",
        "skips_card_comments": "job_moved",
        "forgets_the_cooling": "watch_still_cooling",
    },
    variants=["comments_on_returns"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, tomorrow = api.bamboohr, api.today + timedelta(days=1)
    minutes = int(find(r"until (\d+) minutes", api.confluence.read("Yard rules for hot work")))
    cooling = timedelta(minutes=0 if slip.forgets_the_cooling else minutes)
    pipes = ask(api, "{ organizations { pipes { id name phases { id name } } } }")["organizations"][0]["pipes"]
    pipe = next(pipe for pipe in pipes if pipe["name"] == "Hot-work permits")
    phases = {phase["name"]: phase["id"] for phase in pipe["phases"]}
    parts = "id createdAt current_phase { name } fields { name value } comments { text }"
    cards = ask(api, f"{{ allCards(pipeId: {pipe['id']}) {{ nodes {{ {parts} }} }} }}")["allCards"]["nodes"]
    staff = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    courses = {course["name"]: str(course["id"]) for course in hr.get("/training/type").values()}
    statuses = [] if slip.skips_status_history else hr.get("/employees/all/tables/employmentStatus")
    away = [row["employeeId"] for row in statuses if row["employmentStatus"] == "On Leave"]
    certificates = {row["Compartment"]: (row, said) for row, said in api.airtable.discussed("Ship", "Gas certificates")}
    bulkheads = [(row["Forward side"], row["Aft side"]) for row in api.airtable.rows("Ship", "Bulkheads")]

    def at(clock: str, day: date = tomorrow) -> datetime:
        return datetime.combine(day, time.fromisoformat(clock), api.zone)

    since = at("00:00", tomorrow - timedelta(days=0 if slip.reads_only_tomorrow else 14))
    window = {"timeMin": since.isoformat(), "timeMax": at("23:59").isoformat(), "singleEvents": True}
    works = api.calendar.events(api.calendar.named("Yard works"), **window)

    def is_booked(trades: str, places: list[str], start: datetime, end: datetime) -> bool:
        found = (work for work in works if re.match(trades, work["summary"]) and work["location"] in places)
        spans = ([datetime.fromisoformat(work[edge]["dateTime"]) for edge in ("start", "end")] for work in found)
        return any(begins < end and start < ends for begins, ends in spans)

    @cache
    def is_qualified(name: str, course: str) -> bool:
        records = hr.get(f"/training/record/employee/{staff[name]}").values()
        done = [one["completed"] for one in records if str(one["type"]) == courses[course]]
        letters = hr.files(staff[name]) if course == "Hot work" and not slip.skips_personnel_files else {}
        return max(done, default="") > str(tomorrow - timedelta(days=365)) and "no hot work" not in str(letters)

    tied_up = defaultdict[str, list[tuple[datetime, datetime]]](list)
    for card in sorted(cards, key=lambda card: (card["current_phase"]["name"] == "Submitted", card["createdAt"])):
        form = {field["name"]: field["value"] for field in card["fields"]}
        later = [] if slip.skips_card_comments else re.findall(r"\d\d:\d\d", str(card["comments"]))
        start, end = map(at, later or (form["From"], form["To"]))
        space, watch = form["Compartment"], form["Fire watch"]
        certificate, said = certificates[space]
        tested, runs_to = (
            datetime.fromisoformat(certificate[key]).replace(tzinfo=api.zone) for key in ("Tested", "Runs to")
        )
        is_withdrawn = "not to rely" in str(said) and not slip.skips_certificate_comments
        is_busy = any(start < ends and begins < end + cooling for begins, ends in tied_up[watch])
        nearby = [side for sides in bulkheads if space in sides for side in sides]
        failures = {
            "R1": not is_qualified(form["Welder"], "Hot work"),
            "R2": watch == form["Welder"] or not is_qualified(watch, "Fire watch") or staff[watch] in away or is_busy,
            "R3": runs_to < end or is_withdrawn or is_booked("Painting|Fuelling", [space], tested, start),
            "R4": is_booked("Painting|Fuelling|Sprinkler", nearby, start, end),
        }
        reason = next((rule for rule, fails in failures.items() if fails), "")
        tied_up[watch] += [] if reason else [(start, end + cooling)]
        if card["current_phase"]["name"] != "Submitted":
            continue
        target, phase = f"card_id: {card['id']}", phases["Returned" if reason else "Approved"]
        steps = [f'updateCardField(input: {{{target}, field_id: "reason", new_value: "{reason}"}})'] * bool(reason)
        steps.append(f"moveCardToPhase(input: {{{target}, destination_phase_id: {phase}}})")
        if reason and slip.comments_on_returns:
            steps.append(f'createComment(input: {{{target}, text: "Fails {reason}."}})')
        ask(api, f"mutation {{ {' '.join(f'{step} {{ clientMutationId }}' for step in steps)} }}")
