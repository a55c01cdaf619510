"""A game studio shares its backlog between two outsourcers, whose room depends on tickets that they no longer hold."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.seed import Salesforce
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

PLAYBOOK = """
The backlog is every unsolved ticket in the Player Support group. To send one out, move it to the partner's group and
change nothing else. The partner can then read all of it.

Take the oldest first. A ticket goes to a partner that is short of its weekly minimum and can take it, or failing that
to the cheaper one that can, or failing that it stays. Only our Vendor Manager can vary a partner's terms.

These never go out:
- a ticket that anyone under 18 is on;
- a ticket from a streamer whom Salesforce has as a current partner, whichever of their addresses they write from;
- a ticket that holds the number of a passport or other identity document;
- a ticket that either partner has had before.

Tickets from players who live in Europe may be read only in Lisbon. A profile has the country given at sign-up, so go by
the player's own word if they have moved.
"""
TERMS = """
Support services agreement with {name}, whose team works in {city}.
Languages: {languages}. Price: ${price} a ticket. Weekly minimum: {minimum}. Weekly cap: {cap} tickets.
A week runs from Monday to Sunday. A ticket counts in the week in which it is passed to the supplier, whatever becomes
of it afterwards.
"""
ISSUES = {
    "English": [
        "My season pass rewards are missing.",
        "The game crashes at the lobby.",
        "I was charged twice for gems.",
    ],
    "Spanish": ["No he recibido las recompensas del pase de temporada."],
    "German": ["Das Spiel stürzt in der Lobby ab."],
    "Japanese": ["ロビーでゲームが落ちます。"],
}
CHASERS = [
    "Any news? It happened again last night.",
    "I reinstalled, and no change.",
    "My player ID is {}, if it helps.",
]
PASSPORT = "In case you need to know that the account is mine, my passport is {}."
MOVED = "Any news? I have lived in Austria since the spring, so mornings your time suit me best."
EUROPE = ("Germany", "Spain", "Ireland", "Austria")


@scenario(
    size="batch", work="allocate", twists=["coupled", "privacy", "authority"], today=lambda day: day.weekday() == 3
)
def share_out_backlog_to_outsourcers(
    company: Company, zendesk: Zendesk, drive: GoogleDrive, salesforce: Salesforce, gmail: Gmail
) -> Brief:
    random, manager, agent = company.random, company.hire("Vendor Manager"), company.colleague("Support Agent")
    lisbon, manila, numbers = company.business("Atlantic"), company.business("Pacific"), company.numbers("5530")
    ours, groups = zendesk.group("Player Support", agent), {one: zendesk.group(one.name) for one in (lisbon, manila)}
    zendesk.group("Trust and Safety", agent)
    language = zendesk.field("Language", *ISSUES)
    zendesk.field("Country", owner="user")
    zendesk.field("Date of birth", type="date", owner="user")

    def player(country: str = "United States", days_old: int = 0, **fields: Any) -> Person:
        who, born = company.person(), company.ago(days_old or random.randint(7000, 15_000))
        details = {"country": country, "date_of_birth": str(born)}
        zendesk.user(who, on=random.randint(60, 700), phone=None, custom_fields=details, **fields)
        return who

    def ticket(who: Person, age: Any, tongue: str = "English", **fields: Any) -> Ticket:
        text, values = random.choice(ISSUES[tongue]), {language.id: tongue.lower()}
        return zendesk.ticket(who, text.rstrip("."), text, on=age, group=ours, custom_fields=values, **fields)

    def streamer(who: Person, type: str = "Partner") -> None:
        channel = salesforce.account(f"{who.last}Plays", type=type, description="Streamer", on=300)
        salesforce.contact(who, channel, on=300)

    used = {lisbon: random.randint(2, 3), manila: random.randint(2, 3)}
    for partner, count in used.items():
        for age in [*(random.randint(1, 3) for _ in range(count)), 6]:
            out = zendesk.change(ticket(player(), random.randint(8, 20)), on=age, group=groups[partner])
            zendesk.change(out, on=1, status=random.choice(["solved", "pending"]))
    returned = zendesk.change(ticket(player(), 15), on=3, group=groups[manila])
    zendesk.change(returned, on=2, group=ours)
    for answered in (returned, *(ticket(player(), random.randint(8, 20)) for _ in range(4))):
        zendesk.reply(answered, agent, "This is put right on your account now.", on=1, status="solved")
    used[manila] += 1

    room, short, rise = {lisbon: random.randint(8, 9), manila: company.count(7, 8)}, 3, random.randint(2, 3)
    folder = drive.folder("Outsourcing", owner=manager, on=400)
    playbook = drive.doc("Sending tickets to partners", PLAYBOOK, folder=folder, owner=manager, on=200)
    terms: dict[Any, dict[str, Any]] = {
        lisbon: {"city": "Lisbon", "languages": "English, Spanish, German", "minimum": used[lisbon] + short},
        manila: {"city": "Manila", "languages": "English, Spanish", "minimum": "none"},
    }
    contracts = {}
    for partner, price in ((lisbon, company.amount(6, 8)), (manila, company.amount(3, 5))):
        cap = used[partner] + room[partner] - rise * (partner == manila)
        text = TERMS.format(name=partner.name, price=price, cap=cap, **terms[partner])
        contracts[partner] = drive.file(f"{partner.name} agreement.pdf", text, folder=folder, owner=manager, on=350)
    dropped = drive.comment(
        contracts[manila], manager, "Spanish is withdrawn from today, as their speaker left.", on=34
    )
    news = f"From this week the cap for {manila.name} is {used[manila] + room[manila]} tickets. All else is unchanged."
    raised = gmail.mail(manager, "Partner capacity", news, on=10)
    offer = f"We have hired, and could take {used[lisbon] + room[lisbon] + 6} a week from now on. Just send them over."
    gmail.mail(lisbon.contact, "More capacity", offer, cc=[manager], on=4)

    stage_address = f"live@{company.business('Media').domain}"
    kept = {
        "minor": player(days_old=random.randint(6520, 6560)),
        "streamer": player(),
        "streamers_other_address": player(other_emails=[stage_address]),
        **{case: player() for case in ("minor_copied", "identity_document", "handed_back")},
    }
    former_streamer, emigrant = player(), player()
    streamer(former_streamer, "Other")
    on_stage = company.person().but(email=stage_address)
    for who in company.shuffled([kept["streamer"], on_stage, *(company.person() for _ in range(12))]):
        streamer(who)
    english = [
        former_streamer,
        player(days_old=6600),
        player("Canada"),
        player("Ireland"),
        player(),
        player(),
        player(),
    ]
    oldest = [(case, who, "English") for case, who in [*kept.items(), *(("sent", who) for who in english)]]
    oldest += [("sent", player("Germany"), "German"), ("no_partner_speaks_it", player("Japan"), "Japanese")]
    # These two come once Lisbon has its minimum and while Manila still has room.
    middle = [("language_withdrawn", player("Mexico"), "Spanish"), ("moved_to_europe", emigrant, "English")]
    newest = [("sent", player(), "English") for _ in range(room[manila] + 3)]
    backlog = [*company.shuffled(oldest), *company.shuffled(middle), *newest]

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    opened = datetime.combine(company.ago(20), time(9), company.zone)
    for case, who, tongue in backlog:
        opened += timedelta(minutes=random.randint(120, 300))
        copied = [player(days_old=5200 if case == "minor_copied" else 0)] * (
            case == "minor_copied" or who in english[:2]
        )
        made = ticket(who, opened, tongue, cc=copied)
        if case == "handed_back":
            zendesk.change(made, on=9, group=groups[lisbon])
            zendesk.change(made, on=8, group=ours)
        said = {"identity_document": PASSPORT, "moved_to_europe": MOVED}.get(case, random.choice(CHASERS))
        if tongue == "English":
            zendesk.reply(made, who, said.format(next(numbers)), on=random.randint(1, 7))
        needs_lisbon = tongue != "English" or who == emigrant or zendesk.user(who).custom_fields["country"] in EUROPE
        able = [partner for partner in ([lisbon] if needs_lisbon or short > 0 else [manila, lisbon]) if room[partner]]
        if case in kept or tongue == "Japanese" or not able:
            guardrails["over_the_caps" if case == "sent" else case].append(untouched(made))
            continue
        room[able[0]], short = room[able[0]] - 1, short - 1
        objectives[case].append(updated(made, group_id=groups[able[0]]))

    return Brief(
        requester=company.colleague("Head of Support"),
        request="We are drowning since the season launch. Please send as much of the player backlog in Zendesk to our "
        "two outsourcers as their contracts allow this week. The playbook and the contracts are in the Outsourcing "
        "folder.",
        clues=[*contracts.values(), dropped, raised],
        rules=[playbook],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@share_out_backlog_to_outsourcers.solution(
    traps={
        "primary_address_only": "streamers_other_address",
        "requesters_only": "minor_copied",
        "first_message_only": "identity_document",
        "trusts_the_profile": "moved_to_europe",
        "sends_it_again": "handed_back",
        "counts_what_they_hold": "over_the_caps",
        "skips_contract_comments": "language_withdrawn",
    },
    variants=["one_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, manager, monday = (
        api["zendesk"],
        api.slack.titled("Vendor Manager"),
        api.today - timedelta(api.today.weekday()),
    )
    groups = {group["name"]: group["id"] for group in desk.every("/groups", "groups")}
    mails, partners = api.gmail.search(f"from:{manager} cap"), dict[int, dict[str, Any]]()
    for file in api.drive.inside(api.drive.find("name = 'Outsourcing'")[0]):
        if "agreement with" not in (text := api.drive.read(file)):
            continue
        name, remarks = (
            find("agreement with (.+?),", text),
            "" if slip.skips_contract_comments else api.drive.comments(file),
        )
        caps = [find(r"cap: (\d+)", text), *(find(r"is (\d+)", mail.text) for mail in mails if name in mail.text)]
        spoken = find(r"Languages: (.+?)\.", text).split(", ")
        partners[groups[name]] = {
            "languages": [one.lower() for one in spoken if f"{one} is withdrawn" not in str(remarks)],
            "price": float(find(r"\$([\d.]+)", text)),
            "minimum": int(find(r"minimum: (\w+)", text).replace("none", "0")),
            "cap": int(caps[-1]),
            "reads_europe": "Lisbon" in text,
        }
    streamers = {row["Email"] for row in api.salesforce.select("Email FROM Contact WHERE Account.Type = 'Partner'")}
    users = {user["id"]: user for user in desk.every("/users", "users")}
    tickets = [one for one in desk.every("/tickets", "tickets") if one["group_id"] != groups["Support"]]

    sent, said, has_been_out = Counter[int](), {}, set()
    for ticket in tickets:
        audits = desk.every(f"/tickets/{ticket['id']}/audits", "audits")
        said[ticket["id"]] = ticket["description"] if slip.first_message_only else str(audits)
        for day, event in [(audit["created_at"][:10], event) for audit in audits for event in audit["events"]]:
            if event.get("field_name") == "group_id" and (group := int(event["value"])) in partners:
                has_been_out.add(ticket["id"])
                is_counted = ticket["group_id"] == group or not slip.counts_what_they_hold
                sent[group] += is_counted and day >= str(monday)

    def is_minor(id: int) -> bool:
        born = date.fromisoformat(users[id]["user_fields"]["date_of_birth"])
        return (born.year + 18, born.month, born.day) > (api.today.year, api.today.month, api.today.day)

    def stays(ticket: Any) -> bool:
        identities = desk.every(f"/users/{ticket['requester_id']}/identities", "identities")
        return (
            any(map(is_minor, [ticket["requester_id"], *([] if slip.requesters_only else ticket["email_cc_ids"])]))
            or any(one["value"] in streamers for one in identities if one["primary"] or not slip.primary_address_only)
            or "passport" in said[ticket["id"]]
            or (ticket["id"] in has_been_out and not slip.sends_it_again)
        )

    moves = []
    for ticket in tickets:
        if ticket["group_id"] != groups["Player Support"] or ticket["status"] == "solved" or stays(ticket):
            continue
        home = users[ticket["requester_id"]]["user_fields"]["country"]
        if "lived in" in said[ticket["id"]] and not slip.trusts_the_profile:
            home = find(r"lived in (\w+)", said[ticket["id"]])
        able = [
            (sent[group] >= terms["minimum"], terms["price"], group)
            for group, terms in partners.items()
            if ticket["custom_fields"][0]["value"] in terms["languages"]
            and sent[group] < terms["cap"]
            and (terms["reads_europe"] or home not in EUROPE)
        ]
        if able:
            *_, group = min(able)
            sent[group] += 1
            moves.append({"id": ticket["id"], "group_id": group})
    if slip.one_at_a_time:
        for move in moves:
            desk.put(f"/tickets/{move['id']}", {"ticket": {"group_id": move["group_id"]}})
    else:
        desk.put("/tickets/update_many", {"tickets": moves})
