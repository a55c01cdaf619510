"""Builders take a person, a business or a number. `via` is one of the company's numbers, by default its first."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from simulators.core import Business, Person, Seeder, When
from simulators.twilio import ACCOUNT_SID, billing, rules
from simulators.twilio.records import (
    Account,
    BulkUsage,
    Call,
    CallStatus,
    Category,
    Line,
    Message,
    MessagingService,
    PhoneNumber,
    Recording,
    ScheduledMessage,
    Transcription,
    UsageTrigger,
)

Party = Person | Business | str

UNREACHABLE, UNKNOWN, LANDLINE, FILTERED = 30003, 30005, 30006, 30007
EXCHANGES = (
    ("Hi {name}, your order has left our warehouse.", "Great, thank you."),
    ("Hi {name}, we have received your payment. Thank you.", None),
    ("Hi {name}, a reminder that we are visiting you tomorrow morning.", "See you then."),
    ("Hi {name}, our driver is about 30 minutes away.", "Someone will be at the door."),
    ("Hi {name}, the documents you asked for are in your inbox.", "Got them, thanks."),
    ("Hi {name}, thanks for your time today.", None),
)


class Twilio(Seeder):
    @property
    def main_number(self) -> PhoneNumber:
        return self.world.all(PhoneNumber)[0]

    def number(self, name: str, phone: str | None = None, *, on: When = None, **fields: Any) -> PhoneNumber:
        """Another of the company's numbers. `fields` are such as `voice_url`, or `sms=False`."""
        with self.dated(self.random.randint(200, 700) if on is None else on):
            return rules.buy(self.world, phone or self.names.phone(), friendly_name=name, **fields)

    def messaging_service(self, name: str, via: PhoneNumber | None = None) -> MessagingService:
        return rules.create(self.world, MessagingService, friendly_name=name, sender=self._ours(via))

    def text(
        self, to: Party, body: str, *, on: When = None, via: PhoneNumber | None = None, error: int | None = None
    ) -> Message:
        """A text that the company sent. With `error`, such as UNREACHABLE, this one alone was not delivered."""
        with self.dated(on):
            message = rules.send(self.world, self._phone(to), self._ours(via), body)
        return self.world.update(message, status="undelivered", error_code=error) if error else message

    def reply(self, sender: Party, body: str, *, on: When = None, via: PhoneNumber | None = None) -> Message:
        """A text to the company. STOP or START alone opts out or back in, in the order in which they are planted."""
        with self.dated(on):
            return rules.receive(self.world, self._phone(sender), self._ours(via), body)

    def scheduled(self, to: Party, body: str, send_at: datetime, *, on: When = 1) -> ScheduledMessage:
        service = self.world.all(MessagingService)[0]
        send_at = send_at if send_at.tzinfo else send_at.replace(tzinfo=self.world.zone)
        with self.dated(on):
            return rules.schedule(self.world, self._phone(to), None, body, service.id, send_at.astimezone(UTC))

    def undeliverable(self, party: Party, error: int = UNKNOWN) -> Line:
        """From now on, texts to them are accepted and then show as undelivered."""
        type = "landline" if error == LANDLINE else "mobile"
        return rules.set_line(self.world, self._phone(party), error_code=error, type=type)

    def opted_out(self, party: Party, *, via: PhoneNumber | None = None) -> Line:
        """Texts to them from that number are refused, with no STOP in the log. `reply` plants one that shows."""
        phone = self._phone(party)
        blocked = {*rules.line(self.world, phone).blocked_senders, self._ours(via)}
        return rules.set_line(self.world, phone, blocked_senders=sorted(blocked))

    def unanswered(self, party: Party, status: CallStatus = "no-answer") -> Line:
        """From now on, calls to them end so."""
        return rules.set_line(self.world, self._phone(party), call_status=status)

    def call(
        self,
        party: Party,
        seconds: int = 90,
        *,
        inbound: bool = True,
        status: CallStatus = "completed",
        transcript: str | None = None,
        via: PhoneNumber | None = None,
        on: When = None,
    ) -> Call:
        """With a `transcript`, it is recorded and transcribed, as a voicemail is."""
        world, theirs, ours = self.world, self._phone(party), self._ours(via)
        to, sender, direction = (ours, theirs, "inbound") if inbound else (theirs, ours, "outbound-api")
        duration = seconds if status == "completed" else 0
        with self.dated(on):
            call = rules.create(
                world, Call, to=to, sender=sender, direction=direction, status=status, duration=duration
            )
            if transcript:
                sid = rules.create(world, Recording, call_sid=call.id, duration=seconds).id
                rules.create(world, Transcription, recording_sid=sid, transcription_text=transcript, duration=seconds)
        return call

    def usage(
        self, category: Category, count: int, *, usage: int | None = None, price: str | None = None, on: When = None
    ) -> BulkUsage:
        """A day's traffic, such as of `sms-outbound` or `calls-inbound`. `usage` is its segments or minutes."""
        units = count if usage is None else usage
        cost = billing.RATES[category] * units if price is None else Decimal(price)
        with self.dated(on):
            day = self.world.now.date()
            return rules.create(self.world, BulkUsage, day=day, category=category, count=count, usage=units, price=cost)

    def balance(self, amount: Decimal | int) -> Account:
        """Make the credit that is left `amount`. Call it after planting the traffic."""
        account = self.world.require(Account, ACCOUNT_SID)
        return self.world.update(account, paid_in=account.paid_in - billing.balance(self.world) + amount)

    def usage_trigger(self, category: Category, value: int, **fields: Any) -> UsageTrigger:
        fields = {"callback_url": f"https://hooks.{self.world.organization.domain}/usage", **fields}
        return rules.create(self.world, UsageTrigger, usage_category=category, trigger_value=value, **fields)

    def setup(self) -> None:
        world, name = self.world, self.world.organization.name
        world.add(Account(id=ACCOUNT_SID, friendly_name=name, paid_in=Decimal(1500), date_created=world.now))
        # No person or business is given a toll-free number, so this one is nobody else's.
        self.number("Main line", f"+183355501{self.random.randrange(100):02}", on=world.now)
        self.messaging_service("Notifications")

    def background(self) -> None:
        random, customers = self.random, self.world.organization.customers
        for _ in self.many(30):
            contact, (wording, answer) = random.choice(customers).contact, random.choice(EXCHANGES)
            sent = self.text(contact, wording.format(name=contact.first))
            if answer and random.random() < 0.5:
                self.reply(contact, answer, on=sent.date_created + timedelta(minutes=random.randint(2, 90)))
        for _ in self.many(12):
            self.call(random.choice(customers).contact, random.randint(25, 600), inbound=random.random() < 0.6)

    def samples(self) -> dict[str, str]:
        world, contact = self.world, self.world.organization.customers[0].contact
        call = self.call(contact, 20, transcript="Just to say that the parcel arrived.", on=1)
        self.usage("sms-outbound", 400, on=10)
        return {
            "number": self.main_number.phone_number,
            "number_sid": self.main_number.id,
            "country_code": "US",
            "message_sid": self.text(contact, "Your parcel is on its way.", on=2).id,
            "scheduled_sid": self.scheduled(contact, "How was your order?", world.now + timedelta(days=3)).id,
            "call_sid": call.id,
            "live_call_sid": self.call(contact, status="in-progress", on=world.now - timedelta(minutes=2)).id,
            "recording_sid": world.all(Recording, call_sid=call.id)[0].id,
            "transcription_sid": world.all(Transcription)[-1].id,
            "trigger_sid": self.usage_trigger("totalprice", 200, trigger_by="price", recurring="monthly").id,
        }

    def _ours(self, via: PhoneNumber | None) -> str:
        return (via or self.main_number).phone_number

    @staticmethod
    def _phone(party: Party) -> str:
        return (rules.e164(party) or party) if isinstance(party, str) else party.phone
