from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Harmless, Map, Part, Record, World, ids

TOKEN = ids.token("", 22)
NUMBER = ids.number(10, prefix="8")

BASIC, LICENSED = 1, 2
AUTOMATIC, MANUAL, NO_REGISTRATION = 0, 1, 2

Addresses = Annotated[tuple[str, ...], AfterValidator(lambda found: tuple(sorted({item.lower() for item in found})))]
RegistrantStatus = Literal["approved", "pending", "denied"]


def instance_uuid(bits: int) -> str:
    return f"{TOKEN(bits)}=="


class User(Record, ids=TOKEN):
    email: str
    first_name: str = ""
    last_name: str = ""
    type: Literal[1, 2] = 2
    status: Literal["active", "inactive", "pending"] = "active"
    role_name: Literal["Owner", "Admin", "Member"] = "Member"
    dept: str = ""
    job_title: str = ""
    timezone: str
    webinar: bool = False
    """Whether they hold a webinar licence."""
    last_login_time: Harmless[AwareDatetime | None] = None
    created_at: AwareDatetime

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class Recurrence(Part):
    type: Literal[1, 2, 3]
    repeat_interval: int = 1
    weekly_days: str | None = None
    monthly_day: int | None = None
    end_times: int | None = None
    end_date_time: AwareDatetime | None = None


class Occurrence(Part):
    occurrence_id: str
    start_time: AwareDatetime
    duration: int
    status: Literal["available", "deleted"] = "available"


class Settings(Part):
    approval_type: Literal[0, 1, 2] = 2
    alternative_hosts: Addresses = ()
    meeting_invitees: Addresses = ()
    auto_recording: Literal["local", "cloud", "none"] = "none"
    audio: str = "both"
    host_video: bool = False
    participant_video: bool = False
    join_before_host: bool = False
    mute_upon_entry: bool = False
    waiting_room: bool = True
    meeting_authentication: bool = False
    close_registration: bool = False
    practice_session: bool = False
    registrants_email_notification: bool = True


class Session(Record, Settings):
    """A meeting or a webinar."""

    host_id: str
    topic: str
    agenda: str = ""
    type: int
    start_time: AwareDatetime | None = None
    duration: int = 60
    timezone: Harmless[str]
    """It only says how to read and show times: the start is held in UTC."""
    password: str
    recurrence: Recurrence | None = None
    exceptions: Map[Occurrence] = EMPTY
    """The occurrences that were moved or deleted, by id."""
    created_at: AwareDatetime

    @property
    def join_url(self) -> str:
        return f"https://us02web.zoom.us/j/{self.id}"

    def implied(self, world: World) -> dict[str, Any]:
        host = world.get(User, self.host_id)
        return {"host_email": host and host.email, "join_url": self.join_url}


class Meeting(Session, ids=NUMBER):
    pass


class Webinar(Session, ids=NUMBER):
    pass


class Answer(Part):
    title: str
    value: str


class Registrant(Record, ids=TOKEN, undo="leaves_trace"):
    session_id: str
    email: str
    first_name: str
    last_name: str = ""
    org: str | None = None
    job_title: str | None = None
    phone: str | None = None
    city: str | None = None
    country: str | None = None
    industry: str | None = None
    comments: str | None = None
    custom_questions: tuple[Answer, ...] = ()
    status: RegistrantStatus
    create_time: AwareDatetime


class Panelist(Record, ids=TOKEN, undo="leaves_trace"):
    session_id: str
    name: str
    email: str


class Instance(Record, ids=instance_uuid):
    """One time that a meeting or webinar was held. It outlives the scheduled one."""

    session_id: str
    is_webinar: bool
    host_id: str
    topic: str
    type: int
    start_time: AwareDatetime
    end_time: AwareDatetime
    summary: str | None = None
    next_steps: tuple[str, ...] = ()


class Attendance(Record, ids=ids.number(8)):
    """One stay in an instance. Someone who rejoins has several."""

    instance_id: str
    name: str
    email: str = ""
    join_time: AwareDatetime
    leave_time: AwareDatetime
    status: Literal["in_meeting", "in_waiting_room"] = "in_meeting"


class Question(Record):
    instance_id: str
    name: str
    email: str
    question: str
    answer: str = ""

    def shown_as(self) -> str:
        return self.question


class Recording(Record):
    instance_id: str
    host_id: str
    transcript: tuple[str, ...] = ()
    """Lines of `Speaker: words`."""
    share_recording: Literal["publicly", "internally", "none"] = "internally"
    password: str = ""
    viewer_download: bool = True
    on_demand: bool = False
    trashed: bool = False

    def gone(self) -> bool:
        return self.trashed
