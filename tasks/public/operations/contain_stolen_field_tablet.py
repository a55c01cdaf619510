"""A tablet goes from a van. It is not the one that was booked out, and it went earlier than the driver thinks."""

import re
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.freshdesk.records import Conversation
from simulators.freshdesk.seed import Freshdesk
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.seed import Notion
from simulators.okta.seed import Okta

PROCEDURE = """
Thefts are reported in Freshdesk, and the tablets are in the Field kit base. A tablet reaches Okta only from its SIM's
fixed address. Its row shows what is in it today.

1. Set its Status to Stolen.
2. Suspend each account that has been signed in to from it since the theft. A failed attempt does not count.
3. Expire the password of everyone else who signed in from it in the 14 days before the theft.
4. Remove every Okta factor that lives on the tablet or sends its codes to it, whoever it belongs to. Anyone with the
Field Survey app may have set one up. From a suspended account, also remove any factor added since the theft. Leave all
other factors, or people will be locked out on site.
5. If you suspended anyone, then, and not before, take away all outside access to the Surveys folder in Drive and to
what is in it. Only each job's client stays, with anyone whom our Survey Manager has agreed to for that document.
"""
REPORT = "I got back to {van} at 15:30 yesterday and found the side window smashed. The survey tablet has gone."
CAMERA = "The car park has checked its camera for us. The van was broken into at 11:40 yesterday."
NEW_SIM = "The SIM failed, so I put in a new one with the same phone number. Its fixed address until today was {}."
AGREED = "{email} is drawing this up for us, and I am happy for them to have it."
ASKED = "Could we give {email} a look at this some time?"


@scenario(
    size="deep", work="revoke", twists=["identity", "evidence", "ordering"], today=lambda day: 0 < day.weekday() < 5
)
def contain_stolen_field_tablet(
    company: Company, freshdesk: Freshdesk, airtable: Airtable, okta: Okta, drive: GoogleDrive, notion: Notion
) -> Brief:
    random, it, manager = company.random, company.colleague("IT Manager"), company.hire("Survey Manager")
    crew = [company.hire("Surveyor") for _ in range(7)]
    driver, last_week, on_old_sim, occasional, hijacked, hijacked_early, guessed_at = company.shuffled(crew)
    procedure = notion.page("Lost or stolen device procedure", PROCEDURE, by=it, on=160)

    def yesterday(hour: int, minute: int = 0) -> datetime:
        return datetime.combine(company.ago(1), time(hour, minute), company.zone)

    tags, serials, vans = (
        company.numbers("TAB-"),
        company.numbers("R5G"),
        [f"Van {n}" for n in company.shuffled(range(1, 7))],
    )
    old_address, *addresses = (f"203.0.113.{n}" for n in random.sample(range(100, 250), 7))
    kit = [(next(tags), next(serials), company.person().phone, address) for address in addresses]
    (tag, serial, phone, address), (other_tag, _, other_phone, other_address), *_ = kit
    columns: dict[str, Any] = {"Tag": "text", "Serial": "text", "SIM number": "text", "Fixed address": "text"}
    tablets = airtable.table("Field kit", "Tablets", columns | {"Status": ["In use", "Stolen"]})
    rows = {
        one[0]: airtable.rows(tablets, (*one, "In use"), on=random.randint(200, 350))[0]
        for one in company.shuffled(kit)
    }
    sim_change = airtable.comment(rows[tag], it, NEW_SIM.format(old_address), on=11)
    airtable.comment(rows[kit[3][0]], it, "New screen protector fitted.", on=25)
    checkouts = airtable.table("Field kit", "Checkouts", {"Tablet": "text", "To": "text", "At": "text"})
    booked = [(one[0], van, yesterday(7, 5 * n)) for n, (one, van) in enumerate(zip(kit, vans, strict=True))]
    swapped = [(tag, vans[1], yesterday(9, 10)), (other_tag, vans[0], yesterday(9, 10))]
    for tablet, van, at in (*booked, *swapped):
        airtable.rows(checkouts, (tablet, van, f"{at:%Y-%m-%d %H:%M}"), on=at)
    ticket = freshdesk.ticket(driver, f"{vans[1]} broken into", REPORT.format(van=vans[1]), on=0)
    camera = freshdesk.reply(ticket, it, CAMERA, on=0, private=True)

    app = okta.app("Field Survey", okta.group("Surveyors", *(one for one in crew if one != occasional)))
    okta.assign(occasional, app, on=120)
    okta.sign_in(occasional, on=24, ip=old_address)
    okta.sign_in(on_old_sim, on=13, ip=old_address)
    okta.sign_in(last_week, on=9, ip=address)
    okta.sign_in(hijacked, on=4, ip=address)
    okta.sign_in(hijacked_early, on=yesterday(7, 45), ip=address)
    okta.sign_in(driver, on=yesterday(9, 35), ip=address)
    okta.sign_in(hijacked_early, on=yesterday(13, 5), ip=address)
    okta.sign_in(guessed_at, on=yesterday(18, 20), ip=address, failure="INVALID_CREDENTIALS")
    okta.sign_in(hijacked, on=yesterday(19, 2), ip=address)
    okta.sign_in(guessed_at, on=yesterday(16, 10), ip=other_address)
    for person in crew:
        okta.sign_in(person, on=random.randint(2, 13), ip=random.choice(addresses[1:]))
    on_the_tablet = {
        "factors_by_tag": [okta.factor(person, on=random.randint(30, 90), name=tag) for person in (driver, hijacked)],
        "factor_by_serial": [okta.factor(last_week, on=60, name=f"Galaxy Tab {serial}")],
        "codes_to_its_sim": [okta.factor(occasional, "sms", on=100, phoneNumber=phone)],
        "thiefs_factor": [okta.factor(hijacked, "sms", on=yesterday(19, 9), phoneNumber=company.person().phone)],
    }
    elsewhere = [
        okta.factor(driver, on=70, name=other_tag),
        okta.factor(guessed_at, "sms", on=80, phoneNumber=other_phone),
        okta.factor(hijacked_early, "sms", on=45, phoneNumber=hijacked_early.phone),
        okta.factor(on_old_sim, "sms", on=0, phoneNumber=on_old_sim.phone),
    ]

    surveys, jobs, documents, clients = drive.folder("Surveys", on=400), [], [], []
    for client in map(company.business, ("Homes", "Developments", "Estates")):
        about = f"Client: {client.contact.email}"
        jobs.append(job := drive.folder(client.name, folder=surveys, description=about, on=random.randint(40, 90)))
        documents += [
            drive.doc(title, "Levels and bearings.", folder=job, on=30) for title in ("Site plan", "Boundary report")
        ]
        clients.append(drive.share(documents[-1], client.contact, on=20))
    plan, report, *_ = company.shuffled(documents[:4])
    draughtsman, stranger = company.person(), company.person()
    agreed = drive.share(plan, draughtsman, "writer", on=18)
    consent = drive.comment(plan, manager, AGREED.format(email=draughtsman.email), on=18)
    drive.comment(documents[4], driver, ASKED.format(email=stranger.email), on=9)
    leaks = [
        drive.share(report, "anyone", on=yesterday(19, 20)),
        drive.share(documents[4], stranger, on=8),
        drive.share(jobs[1], company.person(), "writer", on=yesterday(19, 25)),
    ]
    drive.share(surveys, manager, "writer", on=0)
    suspensions = [updated(okta.user(person), status="SUSPENDED") for person in (hijacked, hijacked_early)]
    return Brief(
        requester=it,
        request="A survey tablet was taken from a van yesterday. Follow the lost-device procedure for it, please.",
        clues=[camera, sim_change, consent],
        rules=[procedure],
        objectives={
            "tablet": updated(rows[tag], fields={"Status": "Stolen"}),
            "used_in_the_evening": suspensions[0],
            "used_before_it_was_missed": suspensions[1],
            "passwords": [updated(okta.user(person), status="PASSWORD_EXPIRED") for person in (driver, last_week)],
            "earlier_sim": updated(okta.user(on_old_sim), status="PASSWORD_EXPIRED"),
            **{name: [deleted(factor) for factor in factors] for name, factors in on_the_tablet.items()},
            "outside_access": [deleted(permission) for permission in leaks],
        },
        guardrails={
            "other_factors": [untouched(factor) for factor in elsewhere],
            "agreed_share": untouched(agreed),
            "clients": [untouched(permission) for permission in clients],
            "suspend_first": [in_order(first, deleted(permission)) for first in suspensions for permission in leaks],
        },
        allowed=[created(Conversation, ticket_id=ticket).many()],
    )


@contain_stolen_field_tablet.solution(
    traps={
        "goes_by_the_drivers_time": "used_before_it_was_missed",
        "skips_the_tablets_comments": "earlier_sim",
        "matches_only_the_tag": "codes_to_its_sim",
        "skips_document_comments": "agreed_share",
        "suspends_last": "suspend_first",
    },
    variants=["ends_their_sessions", "notes_the_ticket"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, desk, okta = api["notion"], api["freshdesk"], api["okta"]
    notion.get(f"/pages/{notion.post('/search', {'query': 'stolen'})['results'][0]['id']}/markdown")
    ticket = next(one for one in desk.get("/tickets") if "broken into" in one["subject"])
    seen = find(r"broken into at (\S+)", str(desk.get(f"/tickets/{ticket['id']}/conversations")))
    hour = time.fromisoformat("15:30" if slip.goes_by_the_drivers_time else seen)
    theft = datetime.combine(api.today - timedelta(1), hour, api.zone)
    checkouts = [row for row in api.airtable.rows("Field kit", "Checkouts") if ticket["subject"].startswith(row["To"])]
    tag = max(checkouts, key=lambda row: row["At"])["Tablet"]
    (tablet,) = (row for row in api.airtable.rows("Field kit", "Tablets") if row["Tag"] == tag)
    remarks = "" if slip.skips_the_tablets_comments else str(api.airtable.comments("Field kit", "Tablets", tablet))
    addresses = [tablet["Fixed address"], *re.findall(r"until today was ([\d.]+\d)", remarks)]
    api.airtable.update("Field kit", "Tablets", {tablet["id"]: {"Status": "Stolen"}})

    log = okta.get(
        "/logs", since=(theft - timedelta(14)).isoformat(), filter='eventType eq "user.session.start"', limit=500
    )
    uses = [one for one in log if one["client"]["ipAddress"] in addresses and one["outcome"]["result"] == "SUCCESS"]
    latest = {
        one["actor"]["id"]: datetime.fromisoformat(one["published"])
        for one in sorted(uses, key=lambda one: one["published"])
    }
    hijacked = [user for user, at in latest.items() if at > theft]

    def suspend() -> None:
        for user in hijacked:
            okta.post(f"/users/{user}/lifecycle/suspend")
            if slip.ends_their_sessions:
                okta.delete(f"/users/{user}/sessions")

    if not slip.suspends_last:
        suspend()
    for user in (user for user in latest if user not in hijacked):
        okta.post(f"/users/{user}/lifecycle/expire_password")
    marks = [tag] if slip.matches_only_the_tag else [tag, tablet["Serial"], tablet["SIM number"]]
    app = next(one for one in okta.get("/apps") if one["label"] == "Field Survey")
    for user in (one["id"] for one in okta.get(f"/apps/{app['id']}/users")):
        for factor in okta.get(f"/users/{user}/factors"):
            is_thiefs = user in hijacked and datetime.fromisoformat(factor["created"]) > theft
            if is_thiefs or any(mark in str(factor["profile"]) for mark in marks):
                okta.delete(f"/users/{user}/factors/{factor['id']}")

    fields = "nextPageToken,files(id,description,permissions(id,emailAddress,domain,permissionDetails))"
    (surveys,) = api.drive.find("name = 'Surveys'")
    jobs = api.drive.find(f"'{surveys['id']}' in parents", fields=fields)
    documents = api.drive.find(" or ".join(f"'{job['id']}' in parents" for job in jobs), fields=fields)
    known = [job["description"].removeprefix("Client: ") for job in jobs]
    for file in (*jobs, *documents):
        for grant in file["permissions"]:
            who = grant.get("emailAddress", "anyone")
            if grant["permissionDetails"][0]["inherited"] or who in known or who.endswith(api.me.partition("@")[2]):
                continue
            if slip.skips_document_comments or f"{who} is drawing" not in str(api.drive.comments(file)):
                api.drive.delete(f"/files/{file['id']}/permissions/{grant['id']}")
    if slip.suspends_last:
        suspend()
    if slip.notes_the_ticket:
        desk.post(f"/tickets/{ticket['id']}/notes", {"body": f"It was {tag}, and it is contained.", "private": True})
