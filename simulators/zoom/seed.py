from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from simulators.core import Person, Seeder, When
from simulators.core.seeding import moment
from simulators.zoom import rules
from simulators.zoom.present import TRANSCRIPT_SUFFIX
from simulators.zoom.records import (
    AUTOMATIC,
    Answer,
    Attendance,
    Instance,
    Meeting,
    Panelist,
    Question,
    Recording,
    Recurrence,
    Registrant,
    RegistrantStatus,
    Session,
    User,
    Webinar,
)

S = TypeVar("S", bound=Session)
Speaker = Person | str

INTERNAL = ("Team sync", "Project kickoff", "Planning session", "Process walkthrough", "One to one")
# The host's words and the customer's.
CHATS = (
    ("How has the last quarter been for you?", "Steady. Nothing to report, which is how we like it."),
    ("Did the new report reach everyone?", "It did, and the team finds it easier to read."),
    ("Is there anything you need from us?", "Not at the moment. Let us speak again next quarter."),
)
WEBINARS = ("Getting started tour", "Tips from our support team")


class Zoom(Seeder):
    def user(self, person: Person, **fields: Any) -> User:
        """Their user, with any `fields` changed: `status="inactive"`, `type=1`, `webinar=True`, `last_login_time`."""
        known = self.world.first(User, email=person.email) or rules.add_user(
            self.world,
            person.email,
            first_name=person.first,
            last_name=person.last,
            dept=person.department,
            job_title=person.title,
            last_login_time=moment(self.world, self.random, self.random.randint(1, 6)),
        )
        return rules.change_user(self.world, known, **fields)

    def remove(self, person: Person) -> None:
        """Leave a colleague with no user. For someone who hosts nothing."""
        self.world.delete(self.user(person))

    def meeting(self, host: Person, topic: str, at: When, minutes: int = 30, **fields: Any) -> Meeting:
        """`fields` are any others of `Session`, such as `agenda`, and `approval_type=1` for vetted registration."""
        return self._schedule(Meeting, host, at, {"topic": topic, "duration": minutes, "type": 2} | fields)

    def weekly(self, host: Person, topic: str, first: When, times: int, minutes: int = 30, **fields: Any) -> Meeting:
        return self.meeting(
            host, topic, first, minutes, type=8, recurrence=Recurrence(type=2, end_times=times), **fields
        )

    def webinar(self, host: Person, topic: str, at: When, minutes: int = 60, **fields: Any) -> Webinar:
        """The host is given a webinar licence. Registrations are approved at once, unless `approval_type=1`."""
        self.user(host, webinar=True)
        usual = {"topic": topic, "duration": minutes, "type": 5, "approval_type": AUTOMATIC}
        return self._schedule(Webinar, host, at, usual | fields)

    def registrant(
        self,
        session: Session,
        person: Person,
        *,
        status: RegistrantStatus | None = None,
        answers: Mapping[str, str] | None = None,
        on: When = None,
        **fields: Any,
    ) -> Registrant:
        """`fields` are any others of `Registrant`, such as `org` and `phone`."""
        usual: dict[str, Any] = {
            "first_name": person.first,
            "last_name": person.last,
            "job_title": person.title or None,
        }
        usual["custom_questions"] = [Answer(title=title, value=value) for title, value in (answers or {}).items()]
        soon_after = min(session.created_at + timedelta(minutes=self.random.randint(60, 4000)), self.world.now)
        with self.dated(soon_after if on is None else on):
            made = rules.register(self.world, session, person.email, **usual | fields)
        return self.world.update(made, status=status or made.status)

    def panelist(self, webinar: Webinar, person: Person) -> Panelist:
        return rules.add_panelist(self.world, webinar, person.name, person.email)

    def held(
        self,
        session: Session,
        *present: Speaker,
        at: datetime | None = None,
        minutes: int | None = None,
        with_host: bool = True,
        summary: str | None = None,
        next_steps: Iterable[str] = (),
    ) -> Instance:
        """It took place, by default as scheduled, with the host and those `present` there throughout."""
        start = moment(self.world, self.random, at or session.start_time).astimezone(UTC)
        instance = Instance(
            id=self.world.new_id(Instance),
            session_id=session.id,
            is_webinar=isinstance(session, Webinar),
            start_time=start,
            end_time=start + timedelta(minutes=minutes or session.duration),
            summary=summary,
            next_steps=tuple(next_steps),
            **session.model_dump(include={"host_id", "topic", "type"}),
        )
        if instance.end_time > self.world.now:
            raise ValueError(f"{session.topic} would not have ended yet")
        with self.dated(start):
            self.world.add(instance)
        if with_host:
            host = self.world.require(User, session.host_id)
            self.attendance(instance, host.name, email=host.email)
        for person in present:
            self.attendance(instance, person)
        return instance

    def call(self, host: Person, topic: str, at: When, *present: Speaker, minutes: int = 30) -> Instance:
        """A meeting that was scheduled and held."""
        return self.held(self.meeting(host, topic, at, minutes), *present)

    def attendance(
        self, instance: Instance, who: Speaker, joins: float = 0, leaves: float | None = None, **fields: Any
    ) -> Attendance:
        """One stay, in minutes from the start. A bare name or phone number has no address. `fields` may give another
        `name` or `email`, or `status="in_waiting_room"`.
        """
        stay: dict[str, Any] = {
            "join_time": instance.start_time + timedelta(minutes=joins),
            "leave_time": instance.end_time if leaves is None else instance.start_time + timedelta(minutes=leaves),
        }
        stay |= {"name": who} if isinstance(who, str) else {"name": who.name, "email": who.email}
        with self.dated(stay["join_time"]):
            return self.world.add(
                Attendance(id=self.world.new_id(Attendance), instance_id=instance.id, **stay | fields)
            )

    def question(self, instance: Instance, person: Person, text: str, answer: str = "") -> Question:
        asked = {"name": person.name, "email": person.email, "question": text, "answer": answer}
        return self.world.add(Question(id=self.world.new_id(Question), instance_id=instance.id, **asked))

    def recording(self, instance: Instance, *lines: tuple[Speaker, str], **fields: Any) -> Recording:
        """`lines` make its transcript. `fields` are any others of `Recording`, such as `share_recording`."""
        fields["transcript"] = [f"{who if isinstance(who, str) else who.name}: {words}" for who, words in lines]
        with self.dated(instance.end_time):
            id = self.world.new_id(Recording)
            return self.world.add(Recording(id=id, instance_id=instance.id, host_id=instance.host_id, **fields))

    def welcome(self, person: Person) -> None:
        is_me = person == self.world.organization.me
        self.user(person, role_name="Admin" if is_me else "Owner" if person.title == "IT Manager" else "Member")

    def background(self) -> None:
        """All of it is in the past, so that nothing takes a slot that a task needs."""
        organization, random = self.world.organization, self.random
        for _ in self.many(14):
            host, *others = random.sample(organization.staff, random.randint(2, 4))
            self.call(host, random.choice(INTERNAL), None, *others, minutes=random.choice([30, 45, 60]))
        for _ in self.many(14):
            host, customer = random.choice(organization.department("Sales")), random.choice(organization.customers)
            call = self.held(self.meeting(host, f"{customer.name} check-in", None), minutes=random.randint(18, 36))
            self.attendance(call, customer.contact, random.randint(0, 3))
            if random.random() < 0.5:
                self.recording(call, *zip((host, customer.contact), random.choice(CHATS), strict=True))
        for topic in WEBINARS:
            webinar = self.webinar(organization.titled("Campaign Manager"), topic, None)
            held = self.held(webinar)
            for customer in random.sample(organization.customers, len(self.many(7))):
                self.registrant(webinar, customer.contact, org=customer.name)
                if random.random() < 0.6:
                    self.attendance(held, customer.contact, random.randint(0, 6), random.randint(35, 60))

    def samples(self) -> dict[str, str]:
        organization, guest, today = self.world.organization, self.names.person(), self.world.today
        host = organization.titled("Head of Marketing")
        meeting, webinar = self.meeting(host, "Briefing", -5, approval_type=AUTOMATIC), self.webinar(host, "Launch", -9)
        call = self.held(self.meeting(host, "Scoping", 3), guest, summary="They want to start in spring.")
        recording = self.recording(call, (host, "When would you start?"), (guest, "In spring."))
        past_webinar = self.held(self.webinar(host, "Preview", 8), guest)
        self.question(past_webinar, guest, "Will the slides be shared?", "Yes, tomorrow.")
        return {
            "user_id": self.user(host).id,
            "my_email": organization.me.email,
            "meeting_id": meeting.id,
            "webinar_id": webinar.id,
            "meeting_registrant_id": self.registrant(meeting, guest).id,
            "webinar_registrant_id": self.registrant(webinar, guest).id,
            "panelist_id": self.panelist(webinar, self.names.person()).id,
            "past_meeting_id": call.session_id,
            "past_webinar_id": past_webinar.session_id,
            "trashed_uuid": self.recording(past_webinar, trashed=True).instance_id,
            "file_id": recording.id + TRANSCRIPT_SUFFIX,
            "today": str(today),
            "month_ago": str(today - timedelta(weeks=4)),
            "next_week": str(today + timedelta(weeks=1)),
        }

    def _schedule(self, kind: type[S], host: Person, at: When, fields: dict[str, Any]) -> S:
        start, user = moment(self.world, self.random, at), self.user(host)
        if not isinstance(at, datetime):
            start = start.replace(minute=self.random.choice([0, 30]), second=0)
        with self.dated(min(start, self.world.now) - timedelta(days=self.random.randint(4, 14))):
            return rules.schedule(self.world, kind, user, start_time=start, **fields)
