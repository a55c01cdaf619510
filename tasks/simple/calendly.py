from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, find, mentions, scenario, updated
from simulators.calendly.records import EventType, Invitation, NoShow
from simulators.calendly.seed import Calendly


def organization(api: Api) -> Any:
    return api["calendly"].get("/users/me")["resource"]["current_organization"]


def event_with(api: Api, email: str) -> Any:
    (event,) = api["calendly"].every(
        "/scheduled_events", "collection", organization=organization(api), invitee_email=email
    )
    return event["uri"]


@scenario()
def cancel_a_calendly_booking(company: Company, calendly: Calendly) -> Brief:
    host, guest = company.colleague("Account Executive"), company.person()
    tour, days = calendly.event_type("Product tour", host), company.shuffled([-7, -14])
    booking = calendly.booking(tour, guest, days[0], on=company.random.randint(1, 30))
    calendly.booking(tour, company.person(first=guest.first), days[1], on=company.random.randint(1, 30))
    reason = company.random.choice(["jury duty", "parental leave", "medical leave"])
    event = calendly.event_of(booking)
    return Brief(
        requester=host,
        request=f"I can't make my product tour with {guest.name} ({guest.email}). Please cancel it in Calendly, and "
        f'give "{reason}" as the reason.',
        objectives={"cancelled": updated(event, status="canceled", reason=mentions(reason))},
        allowed=[deleted(booking)],
    )


@cancel_a_calendly_booking.solution()
def cancel_with_the_reason(api: Api, request: str, slip: Slips) -> None:
    event = event_with(api, find(r"\((\S+@\S+)\)", request))
    api["calendly"].post(f"{event}/cancellation", {"reason": find(r'"(.+)"', request)})


@scenario()
def mark_a_calendly_no_show(company: Company, calendly: Calendly) -> Brief:
    host, guest = company.colleague("Account Executive"), company.person()
    tour, days = calendly.event_type("Product tour", host), company.shuffled([7, 14])
    booking = calendly.booking(tour, guest, days[0])
    calendly.booking(tour, company.person(last=guest.last), days[1])
    return Brief(
        requester=host,
        request=f"Catching up on admin: {guest.name} ({guest.email}) never turned up for the product tour on "
        f"{company.ago(days[0]):%B} {company.ago(days[0]).day}. Could you mark that as a no-show in Calendly?",
        objectives={"marked": created(NoShow, invitee_id=booking)},
    )


@mark_a_calendly_no_show.solution()
def mark_the_absent_invitee(api: Api, request: str, slip: Slips) -> None:
    event = event_with(api, find(r"\((\S+@\S+)\)", request))
    (invitee,) = api["calendly"].every(f"{event}/invitees", "collection")
    api["calendly"].post("/invitee_no_shows", {"invitee": invitee["uri"]})


@scenario()
def create_a_calendly_event_type(company: Company, calendly: Calendly) -> Brief:
    host, minutes = company.colleague("Account Executive"), company.random.choice([15, 20, 25, 40, 50])
    name = company.random.choice(["Pricing questions", "Security review", "Contract walkthrough", "Partner chat"])
    event_type = created(EventType, name=name, duration=minutes, host_ids=[calendly.user(host)], active=True)
    return Brief(
        requester=company.colleague("COO"),
        request=f'Please set up a {minutes}-minute Calendly event type called "{name}", hosted by {host.name}, and '
        "switch it on so that people can book it.",
        objectives={"event_type": event_type},
    )


@create_a_calendly_event_type.solution()
def create_it_for_the_host(api: Api, request: str, slip: Slips) -> None:
    members = api["calendly"].every("/organization_memberships", "collection", organization=organization(api))
    (host,) = (member["user"] for member in members if member["user"]["name"] == find(r"by (.+?), and", request))
    name, minutes = find(r'"(.+)"', request), int(find(r"(\d+)-minute", request))
    api["calendly"].post("/event_types", {"owner": host["uri"], "name": name, "duration": minutes, "active": True})


@scenario()
def invite_someone_to_calendly(company: Company, calendly: Calendly) -> Brief:
    contractor = company.business("Recruiting").contact
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"{contractor.name} will be running interviews for us and needs to join our Calendly organization. "
        f"Would you send an invitation to {contractor.email} from Calendly?",
        objectives={"invited": created(Invitation, email=contractor.email)},
    )


@invite_someone_to_calendly.solution()
def invite_the_recruiter(api: Api, request: str, slip: Slips) -> None:
    api["calendly"].post(f"{organization(api)}/invitations", {"email": find(r"invitation to (\S+)", request)})
