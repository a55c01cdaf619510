from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from simulators.calendly import availability, rules
from simulators.calendly.records import (
    ORGANIZATION_ID,
    Answer,
    BusyTime,
    EventType,
    Hours,
    Invitation,
    Invitee,
    Location,
    NoShow,
    RoutingForm,
    Schedule,
    ScheduledEvent,
    SchedulingLink,
    Submission,
    User,
)
from simulators.calendly.uris import ORGANIZATION, uri
from simulators.core import Person, Seeder, When, iso
from simulators.core.seeding import moment

ZOOM = Location(kind="zoom_conference")
QUESTION = "What would you like to cover?"
TOPICS = ("A general catch-up.", "Our plans for next year.", "A tour for a new colleague.", "The monthly report.")
# The department whose members have it, its name and its minutes.
USUAL_TYPES = (("Sales", "30 Minute Meeting", 30), ("Support", "Account Check-in", 45))


class Calendly(Seeder):
    def user(self, person: Person, *, timezone: str | None = None) -> User:
        """They can be booked from nine to five on weekdays, until `hours` says otherwise."""
        world, organization = self.world, self.world.organization
        if known := world.first(User, email=person.email):
            return world.update(known, timezone=timezone or known.timezone)
        user = User(
            id=world.new_id(User),
            name=person.name,
            email=person.email,
            slug=rules.slug(person.name),
            timezone=timezone or organization.timezone,
            role="admin" if person == organization.me else "owner" if person.title == "IT Manager" else "user",
            created_at=world.now,
        )
        weekly = dict.fromkeys(availability.WEEKDAYS[:5], _hours([(9, 17)]))
        world.add(Schedule(id=world.new_id(Schedule), user_id=user.id, weekly=weekly))
        return world.add(user)

    def remove(self, person: Person) -> User:
        return rules.remove(self.world, self.user(person))

    def invitation(self, person: Person, *, on: When = None) -> Invitation:
        with self.dated(on):
            return rules.invite(self.world, person.email)

    def hours(self, person: Person, day: str | date, *spans: tuple[int, int]) -> Schedule:
        """Bookable hours on a weekday or a date: `hours(dana, "friday", (9, 12))`. With no spans, a day off."""
        schedule = self.world.all(Schedule, user_id=self.user(person).id)[0]
        if isinstance(day, date):
            return self.world.update(schedule, overrides={**schedule.overrides, day.isoformat(): _hours(spans)})
        return self.world.update(schedule, weekly={**schedule.weekly, day.lower(): _hours(spans)})

    def busy(self, person: Person, at: datetime, minutes: int = 60) -> BusyTime:
        """An entry in their own calendar."""
        start, user = self._start(at), self.user(person)
        end = start + timedelta(minutes=minutes)
        return self.world.add(BusyTime(id=self.world.new_id(BusyTime), user_id=user.id, start_time=start, end_time=end))

    def event_type(self, name: str, *hosts: Person, minutes: int = 30, on: When = 300, **fields: Any) -> EventType:
        """Several hosts take turns, unless `pooling_type="collective"`. `fields` are any others of `EventType`, such
        as `questions`, `capacity` and `active`.
        """
        usual = {"duration": minutes, "locations": [ZOOM], "pooling_type": "round_robin" if len(hosts) > 1 else None}
        with self.dated(on):
            return rules.add_event_type(self.world, [self.user(host) for host in hosts], name, **usual | fields)

    def link(self, type: EventType) -> SchedulingLink:
        return rules.make_link(self.world, type)

    def booking(
        self,
        type: EventType,
        person: Person,
        at: When,
        *,
        on: When = None,
        host: Person | None = None,
        answers: Mapping[str, str] | None = None,
        guests: Iterable[Person] = (),
        join_url: str | None = None,
        **fields: Any,
    ) -> Invitee:
        """It is planted whether or not the host is free `at` that time. `event_of` gives its event.

        `on` is when it was booked, by default some days before. `fields` are others of `Invitee`, such as `tracking`.
        """
        start, type = self._start(at), self.world.require(EventType, type.id)
        hosts = [self.user(host)] if host else [self.world.require(User, id) for id in type.host_ids]
        if type.pooling_type == "round_robin":
            hosts = [self.random.choice(hosts)]
        usual = {"name": person.name, "email": person.email.lower(), "timezone": self.world.organization.timezone}
        fields = usual | fields | {"answers": _answers(answers or {})}
        place, copied = ZOOM.but(location=join_url) if join_url else None, [guest.email for guest in guests]
        ahead = timedelta(days=self.random.randint(3, 9))
        with self.dated(min(start, self.world.now).date() - ahead if on is None else on):
            return rules.book(self.world, type, start, hosts, location=place, guests=copied, **fields)

    def event_of(self, booking: Invitee) -> ScheduledEvent:
        return self.world.require(ScheduledEvent, booking.event_id)

    def cancel(self, booking: Invitee, reason: str | None = None, *, on: When, by: Person | None = None) -> Invitee:
        """By the invitee, or `by` a host."""
        with self.dated(on):
            rules.cancel(self.world, self.event_of(booking), self.user(by) if by else booking, reason)
        return self.world.require(Invitee, booking.id)

    def reschedule(self, booking: Invitee, to: When, *, on: When, reason: str | None = None) -> Invitee:
        """The new booking. As at the vendor, the old one stays, cancelled."""
        event, start = self.event_of(booking), self._start(to)
        type, hosts = (
            self.world.require(EventType, event.event_type_id),
            [self.world.require(User, id) for id in event.host_ids],
        )
        kept = {name: getattr(booking, name) for name in ("name", "email", "timezone", "answers", "tracking")}
        with self.dated(on):
            rules.cancel(self.world, event, booking, reason)
            return rules.book(self.world, type, start, hosts, guests=event.guests, old_invitee_id=booking.id, **kept)

    def no_show(self, booking: Invitee) -> NoShow:
        with self.dated(min(self.event_of(booking).end_time, self.world.now)):
            return rules.mark_no_show(self.world, booking)

    def notes(self, booking: Invitee, text: str) -> ScheduledEvent:
        """The host's internal notes on the event."""
        return self.world.update(self.event_of(booking), meeting_notes_plain=text)

    def routing_form(self, name: str, *questions: str) -> RoutingForm:
        id, made = self.world.new_id(RoutingForm), moment(self.world, self.random, 300)
        return self.world.add(RoutingForm(id=id, name=name, questions=questions, created_at=made.astimezone(UTC)))

    def submission(
        self, form: RoutingForm, *answers: str, booking: Invitee | None = None, on: When = None
    ) -> Submission:
        """`answers` are in the order of the form's questions."""
        world, given = self.world, _answers(dict(zip(form.questions, answers, strict=True)))
        with self.dated(booking.created_at if booking else on):
            id, invitee_id = world.new_id(Submission), booking.id if booking else None
            return world.add(
                Submission(id=id, form_id=form.id, answers=given, invitee_id=invitee_id, created_at=world.now)
            )

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        """Every booking is in the past, so that none takes a slot that a task needs."""
        organization, random = self.world.organization, self.random
        types = [
            self.event_type(name, host, minutes=minutes, questions=[QUESTION])
            for department, name, minutes in USUAL_TYPES
            for host in organization.department(department)
        ]
        for _ in self.many(30):
            day = moment(self.world, random, None).date() - timedelta(weeks=1)
            guest, answers = random.choice(organization.customers).contact, {QUESTION: random.choice(TOPICS)}
            booking = self.booking(random.choice(types), guest, day, answers=answers)
            if random.random() < 0.15:
                self.reschedule(booking, day + timedelta(weeks=1), on=day - timedelta(days=1), reason="A clash.")

    def samples(self) -> dict[str, str]:
        host, today = self.world.organization.titled("Account Executive"), self.world.today
        type, form = self.event_type("Demo", host), self.routing_form("Contact sales", "Company size")
        booking, past, missed = (self.booking(type, self.names.person(), at) for at in (-2, 3, 4))
        tomorrow, next_week = (datetime.combine(today + timedelta(days=days), time(), UTC) for days in (1, 7))
        return {
            "organization": ORGANIZATION,
            "organization_id": ORGANIZATION_ID,
            "user": uri(self.user(host)),
            "user_id": self.user(host).id,
            "schedule_id": self.hours(host, "friday", (9, 12)).id,
            "invitation_id": self.invitation(self.names.person(), on=1).id,
            "event_type": uri(type),
            "event_type_id": type.id,
            "link_id": self.link(type).id,
            "event_id": booking.event_id,
            "invitee_id": booking.id,
            "past_invitee": uri(past),
            "no_show_id": self.no_show(missed).id,
            "form": uri(form),
            "form_id": form.id,
            "submission_id": self.submission(form, "40", booking=booking).id,
            "tomorrow": iso(tomorrow),
            "next_week": iso(next_week),
            "free_time": iso(min(availability.open_times(self.world, type, tomorrow, next_week))),
        }

    def _start(self, at: When) -> datetime:
        """A bare day gets some half hour of the working day."""
        start = moment(self.world, self.random, at)
        if not isinstance(at, datetime):
            start = start.replace(hour=self.random.randint(9, 15), minute=self.random.choice([0, 30]), second=0)
        return start.astimezone(UTC)


def _hours(spans: Iterable[tuple[int, int]]) -> tuple[Hours, ...]:
    return tuple(Hours(start=time(start), end=time(end)) for start, end in spans)


def _answers(answers: Mapping[str, str]) -> tuple[Answer, ...]:
    return tuple(Answer(question=question, answer=answer) for question, answer in answers.items())
