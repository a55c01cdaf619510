from datetime import datetime, time, timedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, updated
from simulators.mailchimp.records import Member
from simulators.mailchimp.seed import Mailchimp


def member_path(api: Api, query: str) -> str:
    found = api["mailchimp"].get("/search-members", query=query)
    (member,) = found["exact_matches"]["members"] or found["full_search"]["members"]
    return f"/lists/{member['list_id']}/members/{member['id']}"


@scenario()
def add_a_mailchimp_subscriber(company: Company, mailchimp: Mailchimp) -> Brief:
    reader = company.person(company.business("Interiors"))
    mailchimp.audience("Reseller Updates")
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"Met {reader.name} ({reader.email}) at the expo, and they signed our opt-in sheet. Can you add them "
        "to the newsletter audience in Mailchimp as subscribed, with their first and last name?",
        objectives={
            "subscribed": created(
                Member,
                email_address=reader.email,
                list_id=mailchimp.newsletter,
                status="subscribed",
                merge_fields={"FNAME": reader.first, "LNAME": reader.last},
            )
        },
    )


@add_a_mailchimp_subscriber.solution()
def subscribe_to_the_newsletter(api: Api, request: str, slip: Slips) -> None:
    (audience,) = (item for item in api["mailchimp"].every("/lists", "lists") if "Newsletter" in item["name"])
    first, last = find(r"Met (.+) \(", request).split(" ", 1)
    member = {"email_address": find(r"\((\S+@\S+)\)", request), "merge_fields": {"FNAME": first, "LNAME": last}}
    api["mailchimp"].post(f"/lists/{audience['id']}/members", {**member, "status": "subscribed"})


@scenario()
def unsubscribe_a_mailchimp_contact(company: Company, mailchimp: Mailchimp) -> Brief:
    first = company.person()
    namesakes = [first, company.person(company.business("Dental"), first=first.first, last=first.last)]
    member = company.random.choice([mailchimp.member(person) for person in namesakes])
    return Brief(
        requester=company.colleague("Support Agent"),
        request=f"{member.full_name} phoned and doesn't want our newsletter any more. Please unsubscribe "
        f"{member.email_address} in Mailchimp, but keep the contact.",
        objectives={"unsubscribed": updated(member, status="unsubscribed")},
    )


@unsubscribe_a_mailchimp_contact.solution()
def unsubscribe_by_address(api: Api, request: str, slip: Slips) -> None:
    api["mailchimp"].patch(member_path(api, find(r"unsubscribe (\S+)", request)), {"status": "unsubscribed"})


@scenario()
def tag_a_mailchimp_contact(company: Company, mailchimp: Mailchimp) -> Brief:
    reader = company.person()
    member = mailchimp.member(reader, tags=["Referral"], on=company.random.randint(200, 800))
    mailchimp.member(company.person(first=reader.first))
    tag = mailchimp.tag(company.random.choice(["Beta tester", "Case study", "Advisory board"]))
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'Quick one: {reader.name} said yes, so add the "{tag.name}" tag to their contact in Mailchimp.',
        objectives={"tagged": updated(member, tags=[*member.tags, tag.name])},
    )


@tag_a_mailchimp_contact.solution()
def add_the_tag(api: Api, request: str, slip: Slips) -> None:
    member = member_path(api, find(r"one: (.+) said yes", request))
    api["mailchimp"].post(f"{member}/tags", {"tags": [{"name": find(r'"(.+)"', request), "status": "active"}]})


@scenario()
def schedule_a_mailchimp_campaign(company: Company, mailchimp: Mailchimp) -> Brief:
    cities = company.random.sample(["Denver", "Austin", "Chicago", "Raleigh", "Tampa"], 3)
    draft, *_ = (mailchimp.campaign(f"Join us in {city}", f"Our roadshow is coming to {city}.") for city in cities)
    day = company.today + timedelta(days=company.random.randint(2, 12))
    send_time = datetime.combine(day, time(company.random.randint(8, 11), 30), company.zone)
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'I\'ve signed off the "{draft.title}" draft in Mailchimp. Please schedule it for {day:%B} {day.day}, '
        f"{day.year} at {send_time:%H:%M} office time.",
        objectives={"scheduled": updated(draft, status="schedule", send_time=send_time)},
    )


@schedule_a_mailchimp_campaign.solution()
def schedule_the_draft(api: Api, request: str, slip: Slips) -> None:
    mailchimp, title = api["mailchimp"], find(r'"(.+)"', request)
    (draft,) = (item for item in mailchimp.every("/campaigns", "campaigns") if item["settings"]["title"] == title)
    at = datetime.strptime(find(r"it for (.+) office", request), "%B %d, %Y at %H:%M").replace(tzinfo=api.zone)
    mailchimp.post(f"/campaigns/{draft['id']}/actions/schedule", {"schedule_time": at.isoformat()})
