"""What a reference solution is given: the agent's own tools, behind a client for each app."""

from collections.abc import Sequence
from functools import cached_property

from automationbench.authoring.clients.business import Airtable, DocuSign, QuickBooks, Xero
from automationbench.authoring.clients.client import Client, Session
from automationbench.authoring.clients.office import Drive, Gmail, Sheets, Slack
from automationbench.episodes.episode import Episode


class Api:
    """`api["stripe"]` is a client of any connected app. Those that many solutions use have readers of their own."""

    def __init__(self, episode: Episode, claim: str) -> None:
        self.session = Session(episode)
        self.claim = claim
        """What `finish` will be told. A trap may change it."""
        # All that the system prompt says.
        self.today, self.zone, self.me = episode.world.today, episode.world.zone, episode.world.organization.me.email

    def __getitem__(self, app: str) -> Client:
        return Client(self.session, app)

    @cached_property
    def gmail(self) -> Gmail:
        return Gmail(self.session, "gmail")

    @cached_property
    def slack(self) -> Slack:
        return Slack(self.session, "slack")

    @cached_property
    def drive(self) -> Drive:
        return Drive(self.session, "google_drive")

    @cached_property
    def sheets(self) -> Sheets:
        return Sheets(self.session, "google_sheets")

    @cached_property
    def airtable(self) -> Airtable:
        return Airtable(self.session, "airtable")

    @cached_property
    def docusign(self) -> DocuSign:
        return DocuSign(self.session, "docusign")

    @cached_property
    def quickbooks(self) -> QuickBooks:
        return QuickBooks(self.session, "quickbooks")

    @cached_property
    def xero(self) -> Xero:
        return Xero(self.session, "xero")


class Slips:
    """`slip.<name>` is true while that trap or variant is being tried."""

    def __init__(self, declared: Sequence[str], active: str | None) -> None:
        self._declared, self._active = declared, active

    def __getattr__(self, name: str) -> bool:
        if name not in self._declared:
            raise AttributeError(f"slip.{name} is not among the solution's traps or variants.")
        return name == self._active
