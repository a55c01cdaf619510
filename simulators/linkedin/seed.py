from datetime import timedelta
from typing import Any

from simulators.core import Business, Person, When
from simulators.families import linkedin
from simulators.families.social import COMPLIMENTS, HEADLINES, THANKS, SocialSeeder
from simulators.linkedin import rules, urns
from simulators.linkedin.records import (
    Comment,
    FollowerGain,
    Member,
    Organization,
    Post,
    Reach,
    Reaction,
    ReactionType,
    Role,
    RoleName,
    RoleState,
)

Actor = Person | Member | Organization

REACTIONS: tuple[ReactionType, ...] = ("LIKE", "LIKE", "LIKE", "PRAISE", "INTEREST")


class LinkedIn(SocialSeeder):
    @property
    def main_page(self) -> Organization:
        return self.world.require(Organization, linkedin.ORGANIZATION_ID)

    def page(
        self,
        name: str,
        *,
        showcase_of: Organization | None = None,
        role: RoleName | None = "ADMINISTRATOR",
        **fields: Any,
    ) -> Organization:
        """`role` is the agent's own on it. `fields` are any others of `Organization`, such as `description`."""
        vanity_name = "-".join("".join(letter if letter.isalnum() else " " for letter in name.lower()).split())
        fields = {"vanity_name": vanity_name, "followers": self.random.randint(300, 9000), **fields}
        page = linkedin.add(self.world, Organization, name=name, parent_id=showcase_of and showcase_of.id, **fields)
        if role:
            self.role(self.world.organization.me, role, page=page)
        return page

    def company(self, business: Business) -> Organization:
        """The page of a customer, a vendor or a rival."""
        known = self.world.first(Organization, name=business.name)
        return known or self.page(business.name, role=None, website=f"https://{business.domain}")

    def member(self, person: Person, headline: str | None = None) -> Member:
        id, headline = linkedin.member_id(person), headline or person.title or self.random.choice(HEADLINES)
        known = self.world.get(Member, id)
        return known or self.world.add(Member(id=id, first_name=person.first, last_name=person.last, headline=headline))

    def role(
        self, person: Person, role: RoleName, *, page: Organization | None = None, state: RoleState = "APPROVED"
    ) -> Role:
        holder = {"organization_id": (page or self.main_page).id, "member_id": self.member(person).id}
        return linkedin.add(self.world, Role, role=role, state=state, **holder)

    def urn(self, actor: Actor) -> str:
        return urns.actor(self.world, self._id(actor))

    def mention(self, page: Organization) -> str:
        """The markup that mentions a page in a post's text."""
        return f"@[{page.name}]({self.urn(page)})"

    def post(self, text: str, *, by: Actor | None = None, on: When = None, **fields: Any) -> Post:
        """By the main page unless `by` says otherwise. `fields` are any others of `Post`, such as `link`."""
        with self.dated(on):
            return rules.publish(self.world, self._id(by), text, **fields)

    def ad_post(self, text: str, landing_page: str, *, on: When = None, **fields: Any) -> Post:
        """A post that is seen only as an ad, for a creative in LinkedIn Ads to refer to."""
        fields = {"ad_account_id": linkedin.ACCOUNT_ID, "call_to_action": "LEARN_MORE", **fields}
        return self.post(text, on=on, in_feed=False, landing_page=landing_page, **fields)

    def edit(self, post: Post, text: str, *, on: When = None) -> Post:
        with self.following(post.created_at, on):
            return rules.edit(self.world, post, text)

    def comment(self, target: Post | Comment, text: str, *, by: Actor | None = None, on: When = None) -> Comment:
        """On a post, or in reply to a comment."""
        with self.following(target.created_at, on):
            return rules.comment(self.world, target, self._id(by), text)

    def reaction(
        self, target: Post | Comment, type: ReactionType = "LIKE", *, by: Actor | None = None, on: When = None
    ) -> Reaction:
        with self.following(target.created_at, on):
            return rules.react(self.world, target, self._id(by), type)

    def reach(self, post: Post, impressions: int, *, clicks: int = 0, shares: int = 0, on: When = None) -> Reach:
        """A day's figures, which add to any others of the post."""
        with self.following(post.created_at, on):
            figures = {"impressions": impressions, "clicks": clicks, "shares": shares}
            return linkedin.add(self.world, Reach, post_id=post.id, day=self.world.now.date(), **figures)

    def followers(self, organic: int, *, paid: int = 0, page: Organization | None = None, on: When) -> FollowerGain:
        page = self.world.require(Organization, (page or self.main_page).id)
        self.world.update(page, followers=page.followers + organic + paid)
        with self.dated(on):
            day = self.world.now.date()
            return linkedin.add(self.world, FollowerGain, organization_id=page.id, day=day, organic=organic, paid=paid)

    def _id(self, actor: Actor | None) -> str:
        return self.member(actor).id if isinstance(actor, Person) else (actor or self.main_page).id

    def setup(self) -> None:
        company = self.world.organization
        self.page(company.name, id=linkedin.ORGANIZATION_ID, website=f"https://{company.domain}")
        self.role(company.titled("Head of Marketing"), "ADMINISTRATOR")
        self.role(company.titled("Content Designer"), "CONTENT_ADMINISTRATOR")
        self.role(company.titled("Campaign Manager"), "DIRECT_SPONSORED_CONTENT_POSTER")

    def welcome(self, person: Person) -> None:
        self.member(person, f"{person.title} at {self.world.organization.name}")

    def background(self) -> None:
        company, random = self.world.organization, self.random
        readers = [*(customer.contact for customer in company.customers), *random.sample(company.staff, 6)]
        for customer in company.customers:
            self.company(customer)
        for flight in linkedin.FLIGHTS:
            self.ad_post(flight.copy, f"https://{company.domain}/{flight.page}", on=160, id=flight.post_id)
        for text, title, link in self.stories(18):
            post = self.post(text, link=link, link_title=title) if random.random() < 0.7 else self.post(text)
            for days in (0, 1):
                seen = random.randint(400, 2400) // (1 + 2 * days)
                clicks, shares = seen // random.randint(25, 70), random.randint(0, 4)
                self.reach(post, seen, clicks=clicks, shares=shares, on=post.created_at + timedelta(days))
            for reader in random.sample(readers, random.randint(1, 7)):
                self.reaction(post, random.choice(REACTIONS), by=reader)
            for reader in random.sample(readers, random.randint(0, 2)):
                comment = self.comment(post, random.choice(COMPLIMENTS), by=reader)
                if random.random() < 0.5:
                    self.comment(comment, random.choice(THANKS))
        for days in range(2, 150, 3):
            self.followers(random.randint(1, 14), paid=random.randint(0, 3), on=days)

    def samples(self) -> dict[str, str]:
        guest = self.world.organization.customers[0].contact
        self.page("Open Days", showcase_of=self.main_page)
        post = self.post("Join us at our open day on Friday.", on=3)
        self.reach(post, 900, clicks=31)
        self.reaction(post)
        self.comment(post, "Is it free?", by=guest)
        return {
            "post_urn": post.id,
            "target_urn": post.id,
            "comment_id": self.comment(post, "Entry is free.").id,
            "person_id": self.member(guest).id,
            "organization_urn": self.urn(self.main_page),
            "actor_urn": self.urn(self.main_page),
            "vanity_name": self.main_page.vanity_name,
        }
