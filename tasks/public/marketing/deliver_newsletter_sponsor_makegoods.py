"""Sponsors short of clicks queue for the same free positions, so each misjudged claim or hold moves the rest."""

import re
from collections import defaultdict
from itertools import product
from math import ceil
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.mailchimp.seed import Mailchimp

RATE_CARD = """
The Cold Chain Brief: notes for ad sales. Anyone may tidy this page, but only figures that the Publisher put here stand.

Make-goods. A sponsor that falls more than 10% short of its guarantee gets one free slot for every {worth} clicks of the
whole shortfall, rounded up. Serve the largest shortfall first, and give it all its slots before the next. Each slot
goes in the earliest unsent issue that has a free position and no sponsor of the same category, itself included. Take
Top before Middle, and Middle before Footer.

A position is taken by a booking, by an advert that is already laid out there, or by a hold that has not run out. A live
hold counts for its category too. Only the Publisher can extend a hold. The Sponsorship base can lag behind all this.

Enter each slot in Bookings, with its sponsor, issue and position, as a Make-good at a price of 0. Leave other rows as
they are, and leave it to the reps to tell their sponsors.
"""
ORDER = """
Insertion order: {firm.name}, for the Cold Chain Brief, issues {first} to {last}.

We guarantee {clicks} clicks on https://{firm.domain}/brief. We add up the unique clicks of each send, resends included.
Only readers count, and not people who work for either party.
The guarantee can be changed or given up only by whoever signs this order for the sponsor, in writing.
"""
AMENDMENT = "In return for a longer advert, the guarantee to {} becomes {} clicks."
WAIVER = "Sorry that the copy for {} is so late. If you can still run it, forget about the click guarantee."
POSITIONS = ("Top", "Middle", "Footer")
CATEGORIES = ("Sensors", "Packaging", "Haulage", "Software", "Insurance")


@scenario(size="batch", work="allocate", twists=["coupled", "authority"])
def deliver_newsletter_sponsor_makegoods(
    company: Company, mailchimp: Mailchimp, airtable: Airtable, docusign: DocuSign, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, publisher, rep = (
        company.random,
        company.hire("Publisher", "Marketing"),
        company.colleague("Account Manager"),
    )
    editor, worth, first = company.hire("Editor", "Marketing"), random.choice([4, 5]), random.randint(110, 180)
    card = drive.doc("Ad sales notes", RATE_CARD.format(worth=3), owner=publisher, on=400)
    figure = drive.revision(card, RATE_CARD.format(worth=worth), by=publisher, on=150)
    drive.revision(card, RATE_CARD.format(worth=worth + 3), by=rep, on=60)

    kinds = company.shuffled(CATEGORIES)
    category = {company.business(kind): kind for kind in [*kinds[:3] * 2, *kinds[1:]]}
    two_issues, junior_waived, junior_signed, amended, we_tested, own_staff, met, resent, waived, nearly = category
    short = dict(zip(list(category)[:5], random.sample(range(5, 12), 5), strict=True)) | {own_staff: 4}
    clicks = {firm: random.randint(20, 24) if firm is nearly else random.randint(12, 20) for firm in category}
    gaps = short | {met: -3, resent: 0, waived: 9, nearly: 2}
    orders = []
    for firm in company.shuffled(category):
        guarantee = clicks[firm] + gaps[firm]
        text = ORDER.format(firm=firm, first=first, last=first + 3, clicks=guarantee + 6 * (firm is amended))
        signed: dict[str, Any] = {"sender": rep, "on": random.randint(50, 70), "status": "completed"}
        orders.append(docusign.envelope(f"Insertion order: {firm.name}", firm.contact, publisher, text=text, **signed))
    for firm, lowered in ((amended, clicks[amended] + short[amended]), (junior_signed, clicks[junior_signed])):
        text = AMENDMENT.format(firm.name, lowered)
        change = docusign.envelope(f"Amendment: {firm.name}", firm.contact, text=text, sender=rep, on=44)
        signer = company.person(firm) if firm is junior_signed else firm.contact
        docusign.sign(
            change if firm is amended else docusign.reassign(change, firm.contact, signer, on=43), signer, on=42
        )
    waiver = gmail.mail(waived.contact, "Late copy", WAIVER.format(waived.name), on=38, cc=[rep])
    gmail.mail(company.person(junior_waived), "Late copy", WAIVER.format(junior_waived.name), on=37, cc=[rep])
    gmail.mail(editor, "Link check", f"That was me clicking the {we_tested.name} link, as it looked broken.", on=1)

    sponsors = airtable.table("Sponsorship", "Sponsors", {"Name": "text", "Category": list(CATEGORIES)})
    issues = airtable.table("Sponsorship", "Issues", {"Issue": "text", "Sends on": "date"})
    columns: dict[str, Any] = {"Note": "text", "Sponsor": sponsors, "Issue": issues, "Position": list(POSITIONS)}
    columns |= {"Type": ["Paid", "Hold", "Make-good"], "Price": "currency", "Held until": "date"}
    bookings = airtable.table("Sponsorship", "Bookings", columns)
    sponsor = {firm: airtable.rows(sponsors, (firm.name, category[firm]))[0] for firm in company.shuffled(category)}
    past = airtable.rows(issues, *((f"Issue {first + n}", company.ago(24 - 7 * n)) for n in range(4)), on=200)
    coming = airtable.rows(issues, *((f"Issue {first + 4 + n}", company.ago(-4 - 7 * n)) for n in range(14)), on=200)

    audience = mailchimp.audience("Cold Chain Brief")
    readers = [mailchimp.member(company.person(), audience=audience, on=200) for _ in range(48)]
    insiders = {own_staff: [company.person(own_staff) for _ in range(4)], we_tested: [editor]}
    staff = {firm: [mailchimp.member(one, audience=audience, on=200) for one in insiders[firm]] for firm in insiders}
    others = company.shuffled(firm for firm in category if firm not in (two_issues, met))
    for n, issue in enumerate(past):
        firms = company.shuffled([[two_issues, met][n % 2], *others[2 * n : 2 * n + 2]])
        links, age = {firm: f"https://{firm.domain}/brief" for firm in firms}, 24 - 7 * n
        text = "\n".join(f"{place}: {link}" for place, link in zip(POSITIONS, links.values(), strict=True))
        sent = mailchimp.send(mailchimp.campaign(f"Issue {first + n}", text, to=audience, on=age + 1), on=age)
        for place, firm in zip(POSITIONS, firms, strict=True):
            airtable.rows(bookings, (None, sponsor[firm], issue, place, "Paid", 900), on=random.randint(45, 70))
            now = (clicks[firm] + n // 2) // 2 if firm in (two_issues, met) else clicks[firm] - 5 * (firm is resent)
            mailchimp.clicked(
                sent, links[firm], *company.shuffled(random.sample(readers[5:], now) + staff.get(firm, []))
            )
        if resent in firms:
            mailchimp.clicked(mailchimp.resend(sent, on=age - 2), links[resent], *readers[:5])

    taken, carried = [(0, "Middle")], defaultdict[int, list[str]](list)
    house = f"Top: to come\nMiddle: Join us at our Cold Chain Summit, https://{company.domain}/summit\nFooter: to come"
    layout = mailchimp.campaign(f"Issue {first + 4}", house, to=audience, on=2)
    mailchimp.campaign(f"Issue {first + 5}", "Top: to come\nMiddle: to come\nFooter: to come", to=audience, on=1)

    def book(n: int, place: str, kind: str, held_until: int | None = None, *, stands: bool = True) -> Row:
        """`held_until` is in days ago."""
        (advertiser,) = airtable.rows(sponsors, (company.business(kind).name, kind))
        terms = ("Paid", 900) if held_until is None else ("Hold", 900, company.ago(held_until))
        if stands:
            taken.append((n, place))
            carried[n].append(kind)
        return airtable.rows(bookings, (None, advertiser, coming[n], place, *terms), on=random.randint(15, 30))[0]

    extended, not_extended = book(1, "Top", kinds[3], 6), book(2, "Top", kinds[4], 5, stands=False)
    extension = airtable.comment(extended, publisher, f"They can keep this until {company.ago(-3)}.", on=7)
    airtable.comment(not_extended, rep, f"They can keep this until {company.ago(-3)}.", on=6)
    existing = [
        extended,
        not_extended,
        book(0, "Top", kinds[0]),
        book(2, "Middle", kinds[1]),
        book(3, "Top", kinds[2], -5),
    ]
    existing += [book(3, "Footer", kinds[0], 9, stands=False), book(4, "Top", kinds[4]), book(6, "Middle", kinds[3])]

    slots = list[Assertion]()
    for firm in sorted(short, key=lambda firm: -short[firm]):
        for _ in range(ceil(short[firm] / worth)):
            free = (spot for spot in product(range(len(coming)), POSITIONS) if spot not in taken)
            n, place = next(spot for spot in free if category[firm] not in carried[spot[0]])
            taken.append((n, place))
            carried[n].append(category[firm])
            cells = {
                "Sponsor": [sponsor[firm]],
                "Issue": [coming[n]],
                "Position": place,
                "Type": "Make-good",
                "Price": 0,
            }
            slots.append(created(Row, table=bookings, fields=cells))
    return Brief(
        requester=publisher,
        request=f"Some of the sponsors in issues {first} to {first + 3} of the Brief did not get the clicks that we "
        "guaranteed in their signed orders. Book their make-goods, please. The rules are in Ad sales notes.",
        clues=[figure, waiver, layout, extension],
        rules=orders,
        objectives={"make_goods": slots},
        guardrails={"existing_bookings": [untouched(row) for row in existing]},
    )


def shortfalls(api: Api, campaigns: list[Any], slip: Slips) -> dict[str, int]:
    """By sponsor, where it is large enough to make good."""
    mailchimp, clicks, owed = api["mailchimp"], defaultdict[str, int](int), {}
    for campaign in (campaign for campaign in campaigns if campaign["status"] == "sent"):
        details = f"/reports/{campaign['id']}/click-details"
        for link in mailchimp.every(details, "urls_clicked"):
            parties = () if slip.counts_everyone else (find(r"//(.+?)/", link["url"]), api.me.partition("@")[2])
            people = mailchimp.every(f"{details}/{link['id']}/members", "members")
            clicks[link["url"]] += sum(not one["email_address"].endswith(parties) for one in people)
    envelopes = {
        one["emailSubject"]: one for one in api.docusign.envelopes(search_text="Insertion", include="recipients")
    }
    changes = api.docusign.envelopes(search_text="Amendment", include="recipients")
    waivers = [mail.sender for mail in api.gmail.search('"forget about the click guarantee"')]
    for subject, order in envelopes.items():
        name, text, signer = subject.partition(": ")[2], api.docusign.read(order), order["recipients"]["signers"][0]
        guarantee = int(find(r"guarantee (\d+)", text))
        for change in (change for change in changes if change["emailSubject"].endswith(name)):
            if change["recipients"]["signers"][0]["email"] == signer["email"] or slip.takes_any_signature:
                guarantee = int(find(r"becomes (\d+)", api.docusign.read(change)))
        gap = guarantee - clicks[find(r"(https\S+)\.", text)]
        if 10 * gap > guarantee and signer["email"] not in waivers:
            owed[name] = gap
    return owed


@deliver_newsletter_sponsor_makegoods.solution(
    traps={
        "trusts_the_page": "make_goods",
        "counts_everyone": "make_goods",
        "takes_any_signature": "make_goods",
        "skips_the_layout": "make_goods",
        "skips_the_comments": "make_goods",
        "takes_any_extension": "make_goods",
    },
    variants=["adds_a_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    publisher, notes, base = find(r"<(.+?)>", request), api.drive.named("Ad sales notes"), api.airtable
    versions = [one for one in api.drive.versions(notes) if publisher in str(one) or slip.trusts_the_page]
    worth = int(find(r"every (\d+) clicks", api.drive.read(notes, versions[-1])))
    campaigns = [
        one for one in api["mailchimp"].every("/campaigns", "campaigns") if "Issue " in one["settings"]["title"]
    ]
    owed = shortfalls(api, campaigns, slip)
    sponsors = {row["id"]: row for row in base.rows("Sponsorship", "Sponsors")}
    issues = [row for row in base.rows("Sponsorship", "Issues") if row["Sends on"] > str(api.today)]
    carried = {issue["id"]: dict[str, str]() for issue in sorted(issues, key=lambda issue: issue["Sends on"])}
    for row, comments in base.discussed("Sponsorship", "Bookings"):
        valid = [one["text"] for one in comments if one["author"]["email"] == publisher or slip.takes_any_extension]
        later = [] if slip.skips_the_comments else re.findall(r"until ([\d-]+)", str(valid))
        if row["Issue"][0] in carried and (row["Type"] == "Paid" or max([row["Held until"], *later]) >= str(api.today)):
            carried[row["Issue"][0]][row["Position"]] = sponsors[row["Sponsor"][0]]["Category"]
    for draft in (one for one in campaigns if one["status"] == "save" and not slip.skips_the_layout):
        issue = next(issue for issue in issues if issue["Issue"] == draft["settings"]["title"])
        content = api["mailchimp"].get(f"/campaigns/{draft['id']}/content")["plain_text"]
        carried[issue["id"]] |= dict.fromkeys(re.findall(r"(Top|Middle|Footer): (?!to come)", content), "Our own")

    for name in sorted(owed, key=lambda name: -owed[name]):
        sponsor = next(row for row in sponsors.values() if row["Name"] == name)
        for _ in range(-(-owed[name] // worth)):
            id = next(id for id, ads in carried.items() if len(ads) < 3 and sponsor["Category"] not in ads.values())
            position = next(position for position in POSITIONS if position not in carried[id])
            carried[id][position] = sponsor["Category"]
            cells = {"Sponsor": [sponsor["id"]], "Issue": [id], "Position": position, "Type": "Make-good", "Price": 0}
            cells |= {"Note": f"{owed[name]} clicks short"} if slip.adds_a_note else {}
            base.post(base.path("Sponsorship", "Bookings"), {"records": [{"fields": cells}]})
