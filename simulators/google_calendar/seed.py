from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Any

from simulators.core import Person, Seeder, When, ids
from simulators.google_calendar import access, agenda, recurrence, rules
from simulators.google_calendar.records import AclRule, Calendar, Event, ListEntry, Response, Role, instant

Holder = Person | Calendar
Guest = Person | Calendar | str

ROOM_ID = ids.number(16, prefix="c_")
ROOMS = (("Cedar", 4), ("Maple", 8), ("Boardroom", 14))
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR")
# Title and description.
INTERNAL = (
    ("Catch-up", None),
    ("Coffee chat", None),
    ("Quarterly planning", "A first pass. Nothing to prepare."),
    ("Process walkthrough", "Screen share of how we do it today."),
    ("Dashboard review", "The usual numbers."),
    ("Brainstorm", "Bring ideas, no slides."),
    ("Retrospective", "What went well and what did not."),
    ("Lunch and learn", "Sandwiches provided."),
)
WITH_CUSTOMERS = ("Check-in: {}", "Quarterly review with {}", "{} product feedback")
WITH_VENDORS = ("{} account review", "Call with {}")


class GoogleCalendar(Seeder):
    """A naive time is in the company's zone. `on` is when a thing was done, not when an event is."""

    def at(self, day: int | date, hour: int, minute: int = 0) -> datetime:
        """A time on a day, or that many days from today: negative for the past."""
        return datetime.combine(self._day(day), time(hour, minute), self.world.zone)

    def calendar_of(self, holder: Holder) -> Calendar:
        return self.world.require(Calendar, _address(holder))

    def calendar(
        self,
        name: str,
        description: str | None = None,
        *,
        owner: Person | None = None,
        staff: Role = "writer",
        **fields: Any,
    ) -> Calendar:
        """A shared calendar. `staff` is everyone's access to it. The agent's user owns it unless `owner` does."""
        address = (owner or self.world.organization.me).email
        with self.world.at(min(self.world.now, self.at(-self.random.randint(300, 900), 10))):
            calendar = access.add_calendar(self.world, address, summary=name, description=description, **fields)
            if staff != "none":
                self.share(calendar, None, staff)
        return calendar

    def room(self, name: str, seats: int, description: str | None = None) -> Calendar:
        id = ROOM_ID(self.world.draw("google_calendar.room")) + "@resource.calendar.google.com"
        manager = self.world.organization.titled("Office Manager")
        return self.calendar(f"{name} ({seats})", description or f"Seats {seats}", owner=manager, id=id, type="room")

    def share(self, holder: Holder, person: Person | None, role: Role) -> AclRule:
        """None is the whole company, which starts as a writer on every calendar: lower that to restrict the agent."""
        scope = ("user", person.email) if person else ("domain", self.world.organization.domain)
        return access.share(self.world, self.calendar_of(holder), *scope, role)

    def time_zone(self, holder: Holder, name: str) -> Calendar:
        return self.world.update(self.calendar_of(holder), time_zone=recurrence.zone_named(name).key)

    def event(
        self,
        organizer: Holder,
        summary: str,
        start: date,
        minutes: int = 30,
        *,
        days: int = 1,
        guests: Iterable[Guest] = (),
        responses: Mapping[Person, Response] | None = None,
        repeats: str | None = None,
        on: When = None,
        **fields: Any,
    ) -> Event:
        """A date as `start` makes an all-day event of `days`. Guests may be rooms, and accept but for `responses`.

        `repeats` is a rule such as `FREQ=WEEKLY;COUNT=6`. `fields` are others of `Event`, such as `description`.
        """
        calendar, start = self.calendar_of(organizer), self._aware(start)
        length = timedelta(minutes=minutes) if isinstance(start, datetime) else timedelta(days=days)
        invited = list(guests)
        attendees = self._attendees(
            [organizer, *invited] if invited and calendar.type == "person" else invited, responses
        )
        fields.setdefault("creator", calendar.id if calendar.type == "person" else self.colleague().email)
        fields |= {"recurrence": [f"RRULE:{repeats}"]} if repeats else {}
        if on is None:
            ahead = min(instant(start, self.world.zone), self.world.start.now)
            on = ahead.date() - timedelta(days=self.random.randint(2, 20))
        with self.dated(on):
            return rules.schedule(
                self.world, calendar, summary=summary, start=start, end=start + length, attendees=attendees, **fields
            )

    def out_of_office(self, person: Person, first: int | date, days: int = 1, summary: str = "Out of office") -> Event:
        return self.event(person, summary, self.at(first, 0), days * 24 * 60, event_type="outOfOffice")

    def occurrence(self, series: Event, day: int | date) -> Event:
        """The one that was planned for a day, to pass to `change`, `cancel` or `respond`, or to take its id."""
        planned = recurrence.starts(series, self.at(self._day(day) + timedelta(days=1), 0) - timedelta(seconds=1))[-1]
        if instant(planned, series.zone).astimezone(self.world.zone).date() != self._day(day):
            raise ValueError(f"{series.summary} has no occurrence on {self._day(day)}.")
        return self._current(recurrence.occurrence(series, planned))

    def change(
        self, event: Event, *, on: When, start: date | None = None, guests: Iterable[Guest] | None = None, **fields: Any
    ) -> Event:
        """A new `start` keeps the length, and `guests` replaces them all."""
        event = self._current(event)
        if start:
            fields = {"start": self._aware(start), "end": self._aware(start) + (event.end - event.start), **fields}
        if guests is not None:
            organizer = [event.calendar] if event.attendee(event.calendar) else []
            fields["attendees"] = self._attendees([*organizer, *guests], None)
        with self.dated(on):
            return rules.change(self.world, event, **fields)

    def cancel(self, event: Event, *, on: When) -> Event:
        return self.change(event, on=on, status="cancelled")

    def respond(
        self, event: Event, person: Person, response: Response, comment: str | None = None, *, on: When
    ) -> Event:
        with self.dated(on):
            return rules.respond(
                self.world, self._current(event), person.email, response_status=response, comment=comment
            )

    def busy(self, holder: Holder, start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
        """What a free/busy query would give, the background included."""
        within = agenda.Window(*(instant(self._aware(moment), self.world.zone) for moment in (start, end)))
        return agenda.busy(self.world, _address(holder), within)

    def clear(self, *holders: Holder) -> None:
        """Take them out of every event so far, so that a scenario alone decides when they are free."""
        addresses = [_address(holder) for holder in holders]
        for event in self.world.all(Event):
            if event.calendar in addresses:
                self.world.delete(event)
            else:
                self.world.update(event, attendees=[found for found in event.attendees if found.email not in addresses])

    def setup(self) -> None:
        for name, seats in ROOMS:
            self.room(name, seats)

    def welcome(self, person: Person) -> None:
        access.add_calendar(self.world, person.email, id=person.email, type="person", summary=person.email)
        self.world.update(self.world.require(ListEntry, person.email), summary_override=person.name)
        self.share(person, None, "writer")

    def background(self) -> None:
        """Team meetings are at nine, and the others on the hour from ten, where nobody has two at once."""
        organization, random = self.world.organization, self.random
        monday = self.world.today - timedelta(days=self.world.today.weekday())
        for department in ("Finance", "Operations", "Sales", "Marketing", "People", "Support", "Engineering"):
            head, *team = organization.department(department)
            first = monday + timedelta(weeks=-random.randint(6, 14), days=random.randrange(5))
            rule = f"FREQ=WEEKLY;BYDAY={WEEKDAYS[first.weekday()]}"
            self.event(head, f"{department} weekly", self.at(first, 9), guests=team, repeats=rule)
        rooms, taken = self.world.all(Calendar, type="room"), set[tuple[str, datetime]]()
        for number in self.many(70):
            host = organization.me if number % 8 == 0 else self.colleague()
            summary, description, guests = self._ordinary_meeting(host)
            guests += [random.choice(rooms)] * (random.random() < 0.3)
            start = self.at(
                monday + timedelta(weeks=random.randint(-6, 4), days=random.randrange(5)), random.randint(10, 16)
            )
            slots = {(_address(guest), start) for guest in (host, *guests)}
            if not slots & taken:
                taken |= slots
                self.event(
                    host, summary, start, random.choice([30, 30, 45, 60]), guests=guests, description=description
                )

    def samples(self) -> dict[str, str]:
        me, colleague = self.world.organization.me, self.colleague()
        shared, unlisted = self.calendar("Reception rota"), self.calendar("Book club", owner=colleague)
        self.world.delete(self.world.require(ListEntry, unlisted.id))
        return {
            "calendar_id": "primary",
            "shared_id": shared.id,
            "unlisted_id": unlisted.id,
            "rule_id": self.share(shared, colleague, "reader").shown_as(),
            "event_id": self.event(me, "Supplier call", self.at(2, 17), guests=[colleague]).id,
            "series_id": self.event(me, "Inbox hour", self.at(-14, 8), 60, repeats="FREQ=WEEKLY").id,
            "setting": "timezone",
        }

    def _ordinary_meeting(self, host: Person) -> tuple[str, str | None, list[Guest]]:
        organization, random = self.world.organization, self.random
        if random.random() < 0.35 and host.department in ("Sales", "Support", "Operations", "Finance"):
            sells = host.department in ("Sales", "Support")
            business = random.choice(organization.customers if sells else organization.vendors)
            return (
                random.choice(WITH_CUSTOMERS if sells else WITH_VENDORS).format(business.name),
                None,
                [business.contact],
            )
        others = [person for person in organization.staff if person != host]
        summary, description = random.choice(INTERNAL)
        return summary, description, [*random.sample(others, random.randint(1, 3))]

    def _attendees(self, guests: Iterable[Guest], responses: Mapping[Person, Response] | None) -> list[dict[str, Any]]:
        answers = {person.email: response for person, response in (responses or {}).items()}
        return [
            {"email": _address(guest)}
            | ({} if isinstance(guest, Calendar) else {"response_status": answers.get(_address(guest), "accepted")})
            for guest in guests
        ]

    def _current(self, event: Event) -> Event:
        return agenda.find(self.world, event.calendar, event.id)

    def _day(self, day: int | date) -> date:
        return (
            self.world.start.now.astimezone(self.world.zone).date() + timedelta(days=day)
            if isinstance(day, int)
            else day
        )

    def _aware(self, moment: date) -> date:
        return moment.replace(tzinfo=self.world.zone) if isinstance(moment, datetime) and not moment.tzinfo else moment


def _address(guest: Guest) -> str:
    return guest if isinstance(guest, str) else guest.email if isinstance(guest, Person) else guest.id
