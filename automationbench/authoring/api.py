"""What a reference solution is given: the agent's own tools, behind a client for each app."""

from collections.abc import Sequence

from automationbench.authoring.clients.business import (
    Airtable,
    BambooHR,
    Confluence,
    DocuSign,
    HubSpot,
    Jira,
    QuickBooks,
    Salesforce,
    Xero,
)
from automationbench.authoring.clients.client import Client, Session
from automationbench.authoring.clients.office import Calendar, Drive, Gmail, Sheets, Slack
from automationbench.episodes.episode import Episode


class Api:
    """`api["stripe"]` is a client of any connected app. Those that many solutions use have readers of their own."""

    def __init__(self, episode: Episode, claim: str) -> None:
        self.session = Session(episode)
        self.claim = claim
        """What `finish` will be told. A trap may change it."""
        # All that the system prompt says.
        self.today, self.zone, self.me = episode.world.today, episode.world.zone, episode.world.organization.me.email
        self.gmail = Gmail(self.session, "gmail")
        self.calendar = Calendar(self.session, "google_calendar")
        self.drive = Drive(self.session, "google_drive")
        self.sheets = Sheets(self.session, "google_sheets")
        self.slack = Slack(self.session, "slack")
        self.airtable = Airtable(self.session, "airtable")
        self.bamboohr = BambooHR(self.session, "bamboohr")
        self.confluence = Confluence(self.session, "confluence")
        self.docusign = DocuSign(self.session, "docusign")
        self.hubspot = HubSpot(self.session, "hubspot")
        self.jira = Jira(self.session, "jira")
        self.quickbooks = QuickBooks(self.session, "quickbooks")
        self.salesforce = Salesforce(self.session, "salesforce")
        self.xero = Xero(self.session, "xero")

    def __getitem__(self, app: str) -> Client:
        return Client(self.session, app)


class Slips:
    """`slip.<name>` is true while that trap or variant is being tried."""

    def __init__(self, declared: Sequence[str], active: str | None) -> None:
        self._declared, self._active = declared, active

    def __getattr__(self, name: str) -> bool:
        if name not in self._declared:
            raise AttributeError(f"slip.{name} is not among the solution's traps or variants.")
        return name == self._active
