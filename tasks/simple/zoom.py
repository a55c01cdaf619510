from datetime import datetime, time
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, find, scenario, updated
from simulators.zoom.records import Meeting, Registrant
from simulators.zoom.seed import Zoom


def user_path(api: Api, name: str) -> str:
    users = api["zoom"].every("/users", "users")
    (user,) = (user for user in users if f"{user['first_name']} {user['last_name']}" == name)
    return f"/users/{user['id']}"


def hosted(api: Api, host: str, kind: str, topic: str) -> Any:
    (session,) = (each for each in api["zoom"].every(f"{user_path(api, host)}/{kind}", kind) if each["topic"] == topic)
    return session["id"]


@scenario()
def schedule_a_zoom_meeting(company: Company, zoom: Zoom) -> Brief:
    host, topic = company.colleague("Account Executive"), f"{company.business('Foods').name} kickoff"
    day, minutes = company.ago(-7 * company.random.randint(1, 3)), company.random.choice([25, 30, 45, 50])
    start = datetime.combine(day, time(company.random.randint(9, 16)), company.zone)
    return Brief(
        requester=company.colleague("COO"),
        request=f'Please schedule a Zoom meeting called "{topic}" with {host.name} as host, on '
        f"{start:%B} {start.day}, {start.year} at {start.hour % 12 or 12} {start:%p} our time, for {minutes} minutes. "
        "I'll pass the link around myself.",
        objectives={
            "meeting": created(Meeting, topic=topic, host_id=zoom.user(host), start_time=start, duration=minutes)
        },
    )


@schedule_a_zoom_meeting.solution()
def schedule_the_kickoff(api: Api, request: str, slip: Slips) -> None:
    when = find(r"host, on (.+) our time", request)
    start = datetime.strptime(when, "%B %d, %Y at %I %p").replace(tzinfo=api.zone)
    meeting = {
        "topic": find(r'"(.+)"', request),
        "start_time": f"{start:%Y-%m-%dT%H:%M:%S}",
        "timezone": str(api.zone),
        "duration": int(find(r"(\d+) minutes", request)),
    }
    api["zoom"].post(user_path(api, find(r"with (.+) as host", request)) + "/meetings", meeting)


@scenario()
def delete_a_zoom_meeting(company: Company, zoom: Zoom) -> Brief:
    host, firm = company.colleague("Account Executive"), company.business("Timber")
    meeting, _ = (
        zoom.meeting(host, f"{firm.name} {purpose}", days)
        for purpose, days in zip(company.shuffled(["demo", "pricing review"]), company.shuffled([-7, -14]), strict=True)
    )
    return Brief(
        requester=company.colleague("COO"),
        request=f'{host.name} is hosting "{meeting.topic}" on Zoom, but it\'s off. Everyone already knows, so just '
        "delete the meeting, please.",
        objectives={"deleted": deleted(meeting)},
    )


@delete_a_zoom_meeting.solution()
def delete_the_called_off_meeting(api: Api, request: str, slip: Slips) -> None:
    meeting = hosted(api, find(r"> (.+) is hosting", request), "meetings", find(r'"(.+)"', request))
    api["zoom"].delete(f"/meetings/{meeting}")


@scenario()
def register_for_a_zoom_webinar(company: Company, zoom: Zoom) -> Brief:
    host, guest = company.colleague("Campaign Manager"), company.business("Outfitters").contact
    webinars = [zoom.webinar(host, f"Forecasting, part {part}", -7 * part) for part in (1, 2, 3)]
    webinar = company.random.choice(webinars)
    seat = created(Registrant, email=guest.email, session_id=webinar, first_name=guest.first, last_name=guest.last)
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"Hi! Could you register {guest.name} ({guest.email}) for the Zoom webinar "
        f'"{webinar.topic}"? The host is {host.name}.',
        objectives={"registered": seat},
    )


@register_for_a_zoom_webinar.solution()
def register_the_guest(api: Api, request: str, slip: Slips) -> None:
    webinar = hosted(api, find(r"host is (.+)\.", request), "webinars", find(r'"(.+)"', request))
    first, last = find(r"register (.+) \(", request).split(" ", 1)
    guest = {"email": find(r"\((\S+@\S+)\)", request), "first_name": first, "last_name": last}
    api["zoom"].post(f"/webinars/{webinar}/registrants", guest)


@scenario()
def deactivate_a_zoom_user(company: Company, zoom: Zoom) -> Brief:
    first = company.hire("Analyst")
    leaver = company.random.choice([first, company.hire("Coordinator", first=first.first)])
    user = zoom.user(leaver)
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"{leaver.name} has started a sabbatical. Please deactivate their Zoom user, but don't delete it.",
        objectives={"deactivated": updated(user, status="inactive")},
    )


@deactivate_a_zoom_user.solution()
def deactivate_for_the_sabbatical(api: Api, request: str, slip: Slips) -> None:
    api["zoom"].put(user_path(api, find(r"> (.+) has started", request)) + "/status", {"action": "deactivate"})
