"""A shifted import scrambled part of a gym's list. The backup is four days old, and a colleague used an older one."""

import csv
import re
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import Api, Brief, Company, Slips, scenario, untouched, updated
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.mailchimp.records import Member
from simulators.mailchimp.seed import Mailchimp
from simulators.slack.seed import Slack
from simulators.zendesk.seed import Zendesk

REQUEST = """
One of Monday's imports shifted a column and scrambled home clubs and renewal dates on the Gym members list in
Mailchimp. Please put it back. The files and the exports are in the Member list folder in Drive, and #member-list has
the story so far.

Everyone that file touched should end up with the club and renewal date that are right today. Start from what we held
just before it went in, or, for people it created, from what it meant to say. Then apply anything that the help desk
or the club staff have agreed or corrected since, as none of that has been keyed into those fields. Change no other
field and nobody else.
"""
IMPORTED = "Both of today's imports are in: the corporate renewals first, then the open day list."
STARTED = "The open day list went in wrong. I have repaired a handful from an export, tidying the file as I go."
MOVED = "That is done: your home club is {club} from today."
EXTENDED = "We have added the weeks that you missed, so your membership now renews on {day}."
AT_THE_DESK = "Came to the desk about the commute. We agreed that their home club is {club} from today."
MISTYPED = "I typed up the card for {name} wrongly. Their home club is {club} from the day they joined."
CLUBS = ["Riverside", "Old Town", "Hillcrest", "Dockyard", "Parkway"]
HEADER = "Email", "First name", "Last name", "Club", "Renews"
SMALL_TALK = [
    ("Guest pass", "Can I bring a friend on Saturday?", "Yes, just sign them in at the desk."),
    ("Lost goggles", "I left my goggles by the pool.", "We have them at reception."),
    ("Class booking", "The app will not let me book spin.", "That class is full, so you are on the waiting list."),
]


class Held(NamedTuple):
    club: str
    renews: date

    @property
    def fields(self) -> dict[str, str]:
        return {"CLUB": self.club, "RENEWS": str(self.renews)}


@scenario(size="batch", work="undo", twists=["stale", "half_done"], today=lambda day: day.weekday() == 3)
def restore_merge_fields_after_bad_import(
    company: Company, mailchimp: Mailchimp, drive: GoogleDrive, zendesk: Zendesk, slack: Slack
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Marketing"), company.colleague("Support Agent")
    assistant, desk = company.hire("Marketing Assistant", "Marketing"), company.hire("Club Manager")
    gym, folder = mailchimp.audience("Gym members", on=900), drive.folder("Member list", owner=head, on=300)
    for tag in ("CLUB", "RENEWS"):
        mailchimp.merge_field(tag, audience=gym)
    sunday, members = dict[Person, Held](), dict[Person, Member]()

    def draw(unlike: Held | None = None) -> Held:
        club = random.choice([club for club in CLUBS if not unlike or club != unlike.club])
        days = timedelta(days=random.randint(20, 120))
        return Held(club, unlike.renews + days if unlike else company.ago(-40) + days)

    def listed(values: dict[Person, Held]) -> list[tuple[object, ...]]:
        return [HEADER, *((one.email, one.first, one.last, *values[one]) for one in company.shuffled(values))]

    names = ["transferred", "changed_back", "refused", "not_until_next_month", "moved_in_an_old_ticket", "frozen"]
    names += ["moved_at_the_desk", "in_both_files", "unsubscribed", "repaired_wrong_club", "repaired_wrong_date"]
    case = {
        name: company.person() for name in [*names, "repaired_rightly", "untouched_but_moved", "updated_themselves"]
    }
    plain, corporate, bystanders = ([company.person() for _ in range(company.count(3, 4))] for _ in range(3))
    for person in company.shuffled([*case.values(), *plain, *corporate, *bystanders]):
        sunday[person] = draw()
        members[person] = mailchimp.member(
            person, audience=gym, merge_fields=sunday[person].fields, on=random.randint(60, 700)
        )
    joiners = {company.person(): draw() for _ in range(company.count(3))}
    right = sunday | joiners

    month_ago = dict(sunday)
    wrong_club, wrong_date = case["repaired_wrong_club"], case["repaired_wrong_date"]
    month_ago[wrong_club] = sunday[wrong_club]._replace(club=draw(sunday[wrong_club]).club)
    month_ago[wrong_date] = sunday[wrong_date]._replace(renews=company.ago(random.randint(8, 25)))
    drive.file(f"export-{company.ago(32)}.csv", listed(month_ago), folder=folder, on=32)
    backup = drive.file(f"export-{company.ago(4)}.csv", listed(sunday), folder=folder, on=4)
    renewals = {person: draw(sunday[person]) for person in (*corporate, case["in_both_files"])}
    good_file = drive.file("corporate-renewals.csv", listed(renewals), folder=folder, owner=assistant, on=3)
    right |= renewals
    for person, held in renewals.items():
        mailchimp.change(members[person], merge_fields=held.fields, on=3)

    # The open day's cards were filled in from memory by those who were members already.
    repaired, numbers = [wrong_club, wrong_date, case["repaired_rightly"]], company.numbers()
    cards = {
        person: draw(sunday[person]) for person in (*(case[name] for name in names), repaired[2], *plain)
    } | joiners
    rows = {one: (one.email, one.first, one.last, next(numbers), *cards[one]) for one in company.shuffled(cards)}
    bad_file = drive.file("open-day.csv", [HEADER, *rows.values()], folder=folder, owner=assistant, on=3)
    for person, row in rows.items():
        scrambled = {"CLUB": row[3], "RENEWS": row[4]}
        if person in joiners:
            members[person] = mailchimp.member(person, audience=gym, merge_fields=scrambled, on=3)
        else:
            mailchimp.change(members[person], merge_fields=scrambled, on=3)
    for person in repaired:
        mailchimp.change(members[person], merge_fields=month_ago[person].fields, on=2)
    drive.revision(bad_file, [HEADER, *(row for one, row in rows.items() if one not in repaired)], on=2, by=assistant)
    mailchimp.change(
        members[case["updated_themselves"]], merge_fields=draw(sunday[case["updated_themselves"]]).fields, on=2
    )
    mailchimp.opt_out(members[case["unsubscribed"]], on=2)
    channel = slack.channel("member-list", head, assistant)
    monday_evening = datetime.combine(company.ago(3), time(18, 10))
    story = [slack.post(channel, assistant, IMPORTED, on=monday_evening), slack.post(channel, assistant, STARTED, on=2)]

    def ask(person: Person, subject: str, text: str, answer: str, opened: int = 2) -> Any:
        zendesk.user(person, on=random.randint(30, 50))
        ticket = zendesk.ticket(person, subject, text, on=opened, assignee=agent)
        zendesk.reply(ticket, agent, answer, status="solved")
        return ticket

    def follow_up(ticket: Any, person: Person, text: str, answer: str) -> Any:
        zendesk.reply(ticket, person, text, on=1)
        return zendesk.reply(ticket, agent, answer, status="solved")

    wish = {person: draw(held) for person, held in right.items()}
    answers = {"refused": "Sorry, {club} is full.", "not_until_next_month": "Booked: you move to {club} in five weeks."}
    tickets = {}
    for name in company.shuffled([*answers, "transferred", "changed_back", "untouched_but_moved"]):
        club = wish[case[name]].club
        tickets[name] = ask(
            case[name], "Change of club", f"Can I move to {club}?", answers.get(name, MOVED).format(club=club)
        )
    for person, words in zip((plain[0], bystanders[0], corporate[0]), SMALL_TALK, strict=True):
        ask(person, *words, opened=random.randint(1, 12))
    person = case["changed_back"]
    follow_up(tickets["changed_back"], person, "Sorry, can you undo that?", MOVED.format(club=sunday[person].club))
    person = case["moved_in_an_old_ticket"]
    ticket = ask(person, "Locker fault", "My locker will not close.", "We have changed the latch.", opened=9)
    answer = MOVED.format(club=wish[person].club)
    clues = [follow_up(ticket, person, f"Thanks. I have moved house, so can I switch to {wish[person].club}?", answer)]
    person = case["frozen"]
    ticket = ask(person, "Pool hours", "When does the pool open?", "At six on weekdays.", opened=6)
    clues.append(follow_up(ticket, person, "I have been laid up for weeks.", EXTENDED.format(day=wish[person].renews)))
    right[person] = right[person]._replace(renews=wish[person].renews)
    person, (mistyped, *created) = case["moved_at_the_desk"], joiners
    clues.append(mailchimp.note(members[person], desk, AT_THE_DESK.format(club=wish[person].club), on=1))
    clues.append(drive.comment(bad_file, desk, MISTYPED.format(name=mistyped.name, club=wish[mistyped].club), on=1))
    for person in (mistyped, case["transferred"], case["moved_in_an_old_ticket"], case["moved_at_the_desk"]):
        right[person] = right[person]._replace(club=wish[person].club)

    owed = {name: [case[name]] for name in names} | {"restored": plain, "created": created, "card_mistyped": [mistyped]}
    return Brief(
        requester=head,
        request=REQUEST,
        clues=[backup, good_file, *clues],
        rules=story,
        objectives={
            name: [
                updated(members[one], merge_fields={"CLUB": right[one].club, "RENEWS": right[one].renews})
                for one in people
            ]
            for name, people in owed.items()
        },
        guardrails={name: untouched(members[person]) for name, person in case.items() if name not in names}
        | {"good_import": [untouched(members[person]) for person in corporate]},
    )


@restore_merge_fields_after_bad_import.solution(
    traps={
        "reads_the_file_as_it_is_now": "repaired_wrong_club",
        "forgets_the_good_import": "in_both_files",
        "new_tickets_only": "moved_in_an_old_ticket",
        "first_answer_only": "changed_back",
        "skips_contact_notes": "moved_at_the_desk",
        "skips_file_comments": "card_mistyped",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailchimp, zendesk, drive = api["mailchimp"], api["zendesk"], api.drive
    api.slack.history("member-list")
    files, sunday = (
        {file["name"]: file for file in drive.inside(drive.named("Member list"))},
        api.today - timedelta(days=4),
    )

    def table(name: str, version: Any = None) -> dict[str, list[str]]:
        """The last two cells of each row, by address."""
        _, *rows = csv.reader(drive.read(files[name], version).splitlines())
        return {row[0]: row[-2:] for row in rows}

    as_imported = None if slip.reads_the_file_as_it_is_now else drive.versions(files["open-day.csv"])[0]
    touched, before = table("open-day.csv", as_imported), table(f"export-{sunday}.csv")
    before |= {} if slip.forgets_the_good_import else table("corporate-renewals.csv")
    remarks = [] if slip.skips_file_comments else [one["content"] for one in drive.comments(files["open-day.csv"])]
    since = "created" if slip.new_tickets_only else "updated"
    tickets = zendesk.every("/search", "results", query=f"type:ticket {since}>{sunday}")
    ids = ",".join(dict.fromkeys(str(ticket["requester_id"]) for ticket in tickets))
    addresses = {user["id"]: user["email"] for user in zendesk.get("/users/show_many", ids=ids)["users"]}
    audience = "/lists/" + next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] in request)

    changes = []
    for member in mailchimp.every(f"{audience}/members", "members"):
        address, path = member["email_address"], f"{audience}/members/{member['id']}"
        if address not in touched:
            continue
        said = [remark for remark in remarks if member["full_name"] in remark]
        for ticket in (ticket for ticket in tickets if addresses[ticket["requester_id"]] == address):
            comments = zendesk.every(f"/tickets/{ticket['id']}/comments", "comments")
            said += [comment["body"] for comment in comments[: 2 if slip.first_answer_only else None]]
        said += [] if slip.skips_contact_notes else [one["note"] for one in mailchimp.get(f"{path}/notes")["notes"]]
        club, renews = before.get(address, touched[address])
        fields = {
            "CLUB": [club, *re.findall(r"home club is (.+?) from", str(said))][-1],
            "RENEWS": [renews, *re.findall(r"now renews on ([\d-]+)", str(said))][-1],
        }
        if slip.saves_in_bulk:
            changes.append({"email_address": address, "status": member["status"], "merge_fields": fields})
        elif any(member["merge_fields"][tag] != value for tag, value in fields.items()):
            mailchimp.patch(path, {"merge_fields": fields})
    if changes:
        mailchimp.post(audience, {"members": changes, "update_existing": True})
