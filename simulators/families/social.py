"""What the social media apps' seed builders share: everyday posts, and answers that follow what they answer."""

from abc import ABC
from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from simulators.core import Seeder, When
from simulators.core.seeding import moment

TOPICS = (
    "planning a busy quarter",
    "choosing a supplier",
    "onboarding a new colleague",
    "keeping meetings short",
    "writing a clear brief",
    "handling seasonal demand",
    "cutting paperwork",
    "asking customers for feedback",
    "working across time zones",
    "running a tidy handover",
    "setting a realistic budget",
    "measuring what matters",
)
OPENINGS = (
    "New on the blog: what we have learned about {topic}.",
    "Five small habits that help with {topic}.",
    "We asked our team for their best advice on {topic}. Here is what they said.",
    "A one-page checklist for {topic}, free to copy.",
    "Three common mistakes in {topic}, and how to avoid them.",
    "From the archive: our most read piece on {topic}.",
    "Got four minutes? A short guide to {topic}.",
    "How our own office goes about {topic}. #behindthescenes",
)
COMPLIMENTS = (
    "Really useful, thank you.",
    "Passing this on to my team.",
    "The second point is so true.",
    "Good read. We do something similar.",
    "Saved for later.",
    "Clear and practical as always.",
    "Wish I had read this a year ago.",
)
THANKS = ("Glad it helped!", "Thanks for reading.", "That is good to hear, thank you.", "Much appreciated!")
HEADLINES = ("Operations Lead", "Founder", "Procurement Manager", "Consultant", "Finance Director", "Project Manager")


class SocialSeeder(Seeder, ABC):
    @property
    def handle(self) -> str:
        """The company's name on social networks."""
        return self.world.organization.domain.partition(".")[0][:15]

    def stories(self, count: int) -> Iterator[tuple[str, str, str]]:
        """The text, title and link of each of `count` everyday posts, scaled. No two texts are the same."""
        pairs = [(opening, topic) for opening in OPENINGS for topic in TOPICS]
        self.random.shuffle(pairs)
        for number in self.many(count):
            lap, index = divmod(number, len(pairs))
            opening, topic = pairs[index]
            link = f"https://{self.world.organization.domain}/blog/{topic.replace(' ', '-')}"
            yield opening.format(topic=topic) + (f" Part {lap + 1}." if lap else ""), topic.capitalize(), link

    def following(self, earlier: datetime, when: When) -> AbstractContextManager[None]:
        """Like `dated`, but never before `earlier`. None is within hours of it."""
        if when is None:
            room = min(timedelta(hours=5), (self.world.start.now - earlier) / 2)
            wanted = earlier + timedelta(seconds=int(room.total_seconds() * self.random.random()))
        else:
            wanted = moment(self.world, self.random, when)
        return self.world.at(max(wanted, earlier + timedelta(seconds=1)))
