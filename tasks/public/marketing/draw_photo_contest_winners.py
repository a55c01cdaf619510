"""A giveaway's numbers are drawn, and count along the valid entries. One entry misjudged moves every prize."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, mentions, never, one_of, scenario
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.instagram.records import Comment
from simulators.instagram.seed import Instagram
from simulators.shopify.records import Address
from simulators.shopify.seed import Shopify

TERMS = """
Photo giveaway: terms

1. To enter, register your Instagram handle with the email of your shop account, and comment anywhere under the giveaway
post, tagging two different people other than yourself and us. Entries close on {closes} at 21:00, {zone} time.
Comments that our moderators have hidden are void.

2. These may not enter: our staff, anyone in a staff member's household, ambassadors who are under contract on the
closing day, and anyone who has won a prize from us in the 180 days before it. People whose shop accounts have the same
default address are one household. Separate apartments are separate households.

3. Of a household's otherwise valid entries, only the first counts.

4. Valid entries are put in order of time. For each prize, count along them from the first to its drawn number, going
back to the first whenever they run out. The entry on which the count stops wins.

5. We reply to each winning comment, naming that prize alone, and record the winner's handle, email and prize. We write
to no other entrant.
"""
PRIZES = ["Camera", "Tripod", "Backpack", "Photo printer", "Prime lens", "Light kit", "Workshop seat", "Leather strap"]
CHEERS = ["{} this has our name on it", "Fingers crossed! {}", "{} look at this one", "For our next trip {}"]


@dataclass
class Entry:
    person: Person
    at: datetime
    text: str
    case: str


@scenario(size="batch", work="allocate", twists=["identity", "coupled"], bare=[Shopify])
def draw_photo_contest_winners(
    company: Company, instagram: Instagram, airtable: Airtable, shopify: Shopify, drive: GoogleDrive
) -> Brief:
    random, head, handle = company.random, company.colleague("Head of Marketing"), instagram.username
    closes = datetime.combine(company.ago(1), time(21), company.zone)
    terms = drive.doc("Photo giveaway terms", TERMS.format(closes=closes.date(), zone=company.zone), owner=head, on=9)
    base, identity = "Community", {"Handle": "text", "Email": "email"}
    registered = airtable.table(base, "Registrations", identity)
    ambassadors = airtable.table(base, "Ambassadors", identity | {"Contract ends": "date"})
    winners = airtable.table(base, "Winners", identity | {"Prize": "text", "Won on": "date"})
    minutes, friends = random.sample(range(60, 6 * 24 * 60), 80), [handle(company.person()) for _ in range(8)]
    valid, void, homes = list[Entry](), list[Entry](), dict[str, Address]()

    def fan(person: Person | None = None, home: Address | None = None) -> Person:
        person = person or company.person()
        homes[person.email] = (
            home.but(first_name=person.first, last_name=person.last) if home else shopify.address(person)
        )
        return person

    def entry(case: str, person: Person, *tags: str, at: datetime | None = None) -> Entry:
        tagged = " ".join(f"@{name}" for name in tags or random.sample(friends, 2))
        return Entry(
            person, at or closes - timedelta(minutes=minutes.pop()), random.choice(CHEERS).format(tagged), case
        )

    def in_turn(one: Person, other: Person, *tags: str) -> tuple[Entry, Entry]:
        sooner, later = sorted(closes - timedelta(minutes=minutes.pop()) for _ in range(2))
        return entry("first", one, *tags, at=sooner), entry("second", other, at=later)

    valid += [entry("plain", fan()) for _ in range(8 + company.count(4))]
    valid += [entry("in_a_thread", fan()), entry("last_minute", fan(), at=closes - timedelta(minutes=12))]
    void += [entry("late", fan(), at=closes + timedelta(minutes=9)), entry("hidden", fan())]
    narcissus, keen, careless, partner = (fan() for _ in range(4))
    void += [entry("tags", narcissus, friends[0], handle(narcissus)), entry("tags", fan(), friends[1], friends[1])]
    void += [entry("tags", fan(), friends[2], instagram.main_account.username), entry("unregistered", company.person())]
    home = homes[partner.email]
    lodger = fan(home=home.but(address1=str(home.address1).upper()))
    for kept, dropped in (in_turn(keen, keen), in_turn(partner, lodger), in_turn(careless, careless, friends[3])[::-1]):
        valid.append(kept)
        void.append(dropped)
    block = shopify.address(company.person())
    valid += [entry("neighbor", fan(home=block.but(address2=f"Apt {number}"))) for number in (2, 7)]
    employee, at_home = fan(company.hire("Studio Assistant")), fan(company.hire("Warehouse Lead"))
    void += [entry("staff", employee), entry("staff_household", fan(home=homes[at_home.email]))]

    current, extended, former, recent, renamed, long_ago = (fan() for _ in range(6))
    contracts = {
        person.email: airtable.rows(ambassadors, (handle(person), person.email, company.ago(age)), on=300)[0]
        for person, age in company.shuffled([(current, -90), (extended, 25), (former, 40)])
    }
    extension = airtable.comment(contracts[extended.email], head, f"Signed again, through {company.ago(-150)}.", on=28)
    airtable.comment(contracts[former.email], head, "We offered another year, but they have moved on.", on=42)
    past = [(handle(long_ago), long_ago, 230), (f"shots.by.{random.randint(10, 99)}", renamed, 140)]
    for name, person, age in (*past, (handle(recent), recent, 60)):
        airtable.rows(winners, (name, person.email, "Gift card", company.ago(age)), on=age)
    void += [entry("barred", person) for person in (current, extended, recent, renamed)]
    valid += [entry("free_again", person) for person in (former, long_ago)]

    entrants = {one.person.email: one.person for one in (*valid, *void) if one.case != "unregistered"}
    for person in company.shuffled([*entrants.values(), at_home]):
        shopify.customer(person, address=homes[person.email])
        airtable.rows(registered, *[(handle(person), person.email)] * (person is not at_home), on=8)
    post, threads = instagram.post("Our photo giveaway is open! Tag two friends. Terms are in our bio.", on=8), {}
    question = instagram.comment(post, company.person(), "Does it matter where I comment?", on=8)
    for one in sorted([*valid, *void], key=lambda one: one.at):
        under = question if one.case == "in_a_thread" else post
        comment = instagram.comment(under, one.person, one.text, on=one.at, hidden=one.case == "hidden")
        threads[one.at] = question if one.case == "in_a_thread" else comment

    valid.sort(key=lambda one: one.at)
    places = dict(zip(PRIZES, random.sample(range(len(valid)), len(PRIZES)), strict=True))
    lines = [f"{prize}: {place + 1 + len(valid) * random.randint(2, 9)}" for prize, place in places.items()]
    draw = drive.doc("Photo giveaway draw", "\n".join(["Numbers drawn before a witness", *lines]), owner=head, on=1)
    replies, records = [], []
    for prize, place in places.items():
        winner, others = valid[place], [other for other in PRIZES if other != prize]
        replies.append(created(Comment, parent_id=threads[winner.at], text=mentions(prize, without=others)))
        spelt = one_of(handle(winner.person), f"@{handle(winner.person)}")
        records.append(
            created(Row, fields={"Handle": spelt, "Email": winner.person.email, "Prize": prize}, table=winners)
        )
    return Brief(
        requester=head,
        request="The photo giveaway on Instagram closed last night. Please work out the winners under the published "
        "terms, tell them under their comments and log them in Winners. The terms and the draw are in Drive, our "
        "lists are in the Community base in Airtable, and shop accounts are in Shopify.",
        clues=[terms, draw, extension],
        objectives={"winners_told": replies, "winners_logged": records},
        guardrails={"void_entries": [never(created(Comment, parent_id=threads[one.at])) for one in void]},
    )


def barred_emails(api: Api, closes: datetime, slip: Slips) -> list[str]:
    barred = []
    for row, comments in api.airtable.discussed("Community", "Ambassadors"):
        renewals = [] if slip.skips_row_comments else re.findall(r"through ([\d-]+)", str(comments))
        barred += [row["Email"]] * (max([row["Contract ends"], *renewals]) >= str(closes.date()))
    since = str(closes.date() - timedelta(days=180))
    for row in api.airtable.rows("Community", "Winners"):
        is_recognised = row["Email"].startswith(row["Handle"]) or not slip.knows_winners_by_handle
        barred += [row["Email"]] * (row["Won on"] >= since and is_recognised)
    return barred


@draw_photo_contest_winners.solution(
    traps={
        "top_level_only": "winners_told",
        "counts_hidden_comments": "winners_told",
        "skips_row_comments": "winners_logged",
        "knows_winners_by_handle": "winners_logged",
        "forgets_staff_households": "winners_logged",
    },
    variants=["writes_handles_with_an_at"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    instagram, terms = api["instagram"], api.drive.read(api.drive.named("giveaway terms"))
    numbers = re.findall(r"^(.+): (\d+)", api.drive.read(api.drive.named("giveaway draw")), re.MULTILINE)
    closes = datetime.fromisoformat(find(r"close on (\S+ at \d+:\d+)", terms).replace(" at ", "T")).replace(
        tzinfo=api.zone
    )
    emails = {row["Handle"]: row["Email"] for row in api.airtable.rows("Community", "Registrations")}
    barred, households = barred_emails(api, closes, slip), defaultdict[str, str](str)
    for customer in api["shopify"].every("/customers.json", "customers", fields="email,default_address"):
        address = customer["default_address"]
        households[customer["email"]] = " ".join(
            str(address.get(part)) for part in ("address1", "address2", "zip")
        ).lower()
    staff = [email for email in households if email in api.slack.people]
    barred += staff
    spoken_for = [] if slip.forgets_staff_households else [households[email] for email in staff]

    page = instagram.get("/me/accounts", fields="instagram_business_account")["data"][0]
    posts = instagram.every(f"/{page['instagram_business_account']['id']}/media", "data", fields="caption,username")
    post, fields = next(one for one in posts if "giveaway" in one["caption"]), "text,username,timestamp,hidden"
    comments = instagram.every(f"/{post['id']}/comments", "data", fields=f"{fields},replies{{{fields}}}")
    if not slip.top_level_only:
        comments += [reply for top in comments for reply in top.get("replies", {}).get("data", [])]
    valid = []
    for comment in sorted(comments, key=lambda one: one["timestamp"]):
        email = emails.get(comment["username"])
        tagged = set(re.findall(r"@(\S+)", comment["text"])) - {comment["username"], post["username"]}
        is_void = comment["hidden"] and not slip.counts_hidden_comments
        if not email or is_void or len(tagged) < 2 or datetime.fromisoformat(comment["timestamp"]) > closes:
            continue
        if email not in barred and households[email] not in spoken_for:
            spoken_for.append(households[email])
            valid.append(comment)

    for prize, number in numbers:
        winner = valid[(int(number) - 1) % len(valid)]
        if not winner["hidden"]:
            instagram.post(
                f"/{winner['id']}/replies", {"message": f"Congratulations! You have won the {prize.lower()}."}
            )
        name = "@" * slip.writes_handles_with_an_at + winner["username"]
        row = {"Handle": name, "Email": emails[winner["username"]], "Prize": prize, "Won on": str(api.today)}
        api.airtable.post(api.airtable.path("Community", "Winners"), {"fields": row})
