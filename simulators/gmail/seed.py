from collections.abc import Iterable, Mapping
from datetime import timedelta

from simulators.core import Person, Seeder, When
from simulators.gmail import present, rules
from simulators.gmail.records import Attachment, DeadAddress, Draft, Label, Mail, Message

Address = Person | str

# Subject, text and reply. None asks anything of the reader that a task could be about.
FROM_COLLEAGUES = (
    ("Notes from {day}'s team meeting", "Short one this week. Nothing was decided that affects other teams.", ""),
    ("Desk moves on the second floor", "Facilities will shift the window desks on {day} evening.", "Thanks, noted."),
    ("Lunch for the visitors", "I ordered sandwiches for {count} people, to arrive at noon.", "Perfect, thank you."),
    ("Out on {day} afternoon", "Dentist. I will be back online in the evening if anything is urgent.", ""),
    ("Visitor policy reminder", "Guests sign in at reception and wear a badge. The rules have not changed.", ""),
    ("Call with {customer}", "It went well. They are happy, and we speak again next quarter.", "Good to hear."),
    ("Laptop updates", "Your machine will restart once on {day} night. Save your work before you leave.", ""),
    ("Slides for the all-hands", "I have cut the deck to {count} slides. No need to review it again.", "Looks good."),
    ("Thank you", "That summary was just what I needed for the board pack.", "Glad it helped."),
    ("Survey results", "{count} people answered the office survey. Coffee was the top complaint, again.", ""),
    ("Approval for the team offsite", "The venue is approved and booked. I will handle the invoice myself.", ""),
)
FROM_VENDORS = (
    ("Your order has shipped", "Order {number} left our warehouse today and should reach you on {day}.", ""),
    ("Payment received", "Thank you for your payment. Receipt {number} is for your records.", ""),
    ("Holiday opening hours", "Our office closes early on {day}. Deliveries are not affected.", ""),
    ("Your new account manager", "I have taken over your account. Nothing else changes.", "Welcome, and thanks."),
    ("Planned maintenance", "Our customer portal will be down for about {count} minutes on {day} night.", ""),
)
FROM_CUSTOMERS = (
    ("Thanks for the visit", "Our team enjoyed the tour on {day}. Please pass on our thanks.", "I will, thank you."),
    ("Directions to your office", "Is there parking near you? Two of us are coming.", "Yes, behind the building."),
    ("Copy of our order {number}", "Found it after all, so please ignore my voicemail.", ""),
)


class Gmail(Seeder):
    def mail(
        self,
        sender: Address,
        subject: str,
        text: str,
        *,
        on: When = None,
        to: Iterable[Address] = (),
        cc: Iterable[Address] = (),
        attachments: Mapping[str, str] | None = None,
        labels: Iterable[str] | None = None,
    ) -> Message:
        """A mail in the mailbox, to its owner unless `to` says otherwise. `attachments` maps file names to text."""
        mail = self._written(sender, text, to, cc, attachments).but(subject=subject)
        return self._file(mail, on, labels)

    def reply(
        self,
        message: Message,
        sender: Address,
        text: str,
        *,
        on: When,
        cc: Iterable[Address] = (),
        attachments: Mapping[str, str] | None = None,
    ) -> Message:
        """A later mail in a thread, to everyone who was on `message`."""
        others = [mailbox for mailbox in (message.sender, *message.to) if mailbox != _mailbox(sender)]
        mail = self._written(sender, text, others, [*message.cc, *cc], attachments).but(**rules.reply_to(message))
        reply = self._file(mail, on, None)
        if reply.date > message.date:
            return reply
        return self.world.update(reply, date=message.date + timedelta(minutes=self.random.randint(2, 25)))

    def label(self, name: str) -> Label:
        rules.check_label_name(self.world, name)
        return self.world.add(Label(id=self.world.new_id(Label), name=name))

    def draft(self, to: Address, subject: str, text: str, *, on: When = None) -> Draft:
        mail = self._written(self.world.organization.me, text, [to], (), None).but(subject=subject)
        with self.dated(on):
            message = rules.compose(self.world, mail, ["DRAFT"])
            return self.world.add(Draft(id=self.world.new_id(Draft), message=message))

    def dead_address(self, address: str) -> DeadAddress:
        """Mail to this address bounces from now on, also mail that is planted later."""
        return self.world.add(DeadAddress(id=self.world.new_id(DeadAddress), address=address.lower()))

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        for _ in self.many(45):
            sender, kinds = random.choice(
                [
                    (self.colleague(), FROM_COLLEAGUES),
                    (self.colleague(), FROM_COLLEAGUES),
                    (random.choice(organization.vendors).contact, FROM_VENDORS),
                    (random.choice(organization.customers).contact, FROM_CUSTOMERS),
                ]
            )
            details = {
                "day": random.choice(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]),
                "count": random.randint(8, 40),
                "number": random.randint(10000, 99999),
                "customer": random.choice(organization.customers).name,
            }
            subject, text, answer = (line.format(**details) for line in random.choice(kinds))
            age = random.choice([random.randint(0, 14), random.randint(15, 200)])
            message = self.mail(sender, subject, f"Hi {organization.me.first},\n\n{text}\n\n{sender.first}", on=age)
            if answer and age:
                self.reply(message, organization.me, answer, on=age - 1)

    def samples(self) -> dict[str, str]:
        message = self.mail(self.colleague(), "Seating", "Attached.", on=1, attachments={"seats.csv": "name,desk\n"})
        return {
            "message_id": message.id,
            "thread_id": message.thread_id,
            "attachment_id": present.attachment_id(message, 1),
            "trashed_id": self.mail(self.colleague(), "Cake", "In the kitchen.", on=2, labels=["TRASH"]).id,
            "draft_id": self.draft(self.colleague(), "Agenda", "To follow.").id,
            "label_id": self.label("Receipts").id,
        }

    def _written(
        self,
        sender: Address,
        text: str,
        to: Iterable[Address],
        cc: Iterable[Address],
        attachments: Mapping[str, str] | None,
    ) -> Mail:
        return Mail(
            sender=_mailbox(sender),
            to=tuple(map(_mailbox, to)) or (self.world.organization.me.mailbox,),
            cc=tuple(map(_mailbox, cc)),
            text=text.strip(),
            attachments=tuple(
                Attachment(filename=name, media_type="text/csv" if name.endswith(".csv") else "text/plain", text=body)
                for name, body in (attachments or {}).items()
            ),
        )

    def _file(self, mail: Mail, on: When, labels: Iterable[str] | None) -> Message:
        with self.dated(on):
            if mail.sender == self.world.organization.me.mailbox:
                return rules.send(self.world, mail)
            is_recent = self.world.start.now - self.world.now < timedelta(days=3)
            usual = ["INBOX", "UNREAD"] if is_recent else ["INBOX"]
            return self.world.add(rules.compose(self.world, mail, usual if labels is None else labels))


def _mailbox(address: Address) -> str:
    return address if isinstance(address, str) else address.mailbox
