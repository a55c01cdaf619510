"""A food bank tells its supporters how much of a match is left. Not all that came by card counts, nor only that."""

import re
from collections import Counter
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    either,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.facebook_pages.records import Post
from simulators.facebook_pages.seed import FacebookPages
from simulators.gmail.seed import Gmail
from simulators.mailchimp.records import Segment
from simulators.mailchimp.seed import Mailchimp
from simulators.stripe.records import Charge, Customer
from simulators.stripe.seed import Stripe

AGREEMENT = """
Matching gift agreement between {funder} and {us} (the Food Bank)

The Foundation will match gifts to the Food Bank dollar for dollar, up to ${pot:,} in all and ${limit:,} for any one
donor. It matches gifts received from 12 noon Eastern time on {opened}, however they are paid. Of monthly giving, it
matches only the first monthly payment that a donor has ever made to the Food Bank.

It does not match a promise, a payment for goods or admission, what a donor adds to cover card fees, money that has
since gone back to the donor, or a gift that the donor has at any time asked to be spent on something other than food.

Only an addendum that both parties have signed changes these terms.
"""
ADDENDUM = "Addendum to the matching gift agreement. The Foundation's total becomes ${:,}. All else stands."
HOPE = "We are thrilled with the response. I am sure that the board will go to ${:,}, and have sent the paper round."
APPEAL = "There is ${left:,} of the match still unclaimed. Give today and your gift is doubled: {url}"
EARMARK = "I saw your old van broken down on Mill Road. Please put what I gave the other day towards a new one."
THANKS = "Thank you for the tour. I hope that what I gave the other day fills a few shelves with tins."
EASTERN = ZoneInfo("America/New_York")


@scenario(
    size="deep",
    work="calculate",
    twists=["units", "authority", "stale"],
    bare=[Stripe],
    today=lambda day: day.weekday() < 4,
)
def schedule_matched_giving_appeal(
    company: Company, stripe: Stripe, docusign: DocuSign, gmail: Gmail, mailchimp: Mailchimp, facebook: FacebookPages
) -> Brief:
    random, head, funder = company.random, company.colleague("Head of Marketing"), company.business("Foundation")
    ceo, trustee = company.colleague("CEO"), company.person(funder, "Trustee")
    pot, limit = random.randrange(30_000, 40_000, 2500), random.randrange(1500, 2750, 250)
    opened = datetime.combine(company.ago(40), time(12), EASTERN)
    terms = AGREEMENT.format(funder=funder.name, us=company.name, pot=pot, limit=limit, opened=opened.date())
    parties = funder.contact, ceo
    agreement = docusign.envelope("Matching gift agreement", *parties, status="completed", text=terms, on=52)
    pot += random.randrange(5000, 10_001, 2500)
    addendum = docusign.envelope(
        "Matching gift addendum", *parties, status="completed", text=ADDENDUM.format(pot), on=21
    )
    hoped = ADDENDUM.format(pot + 10_000)
    docusign.envelope("Matching gift addendum", ceo, funder.contact, status="delivered", text=hoped, on=4)
    gmail.mail(trustee, "The match", HOPE.format(pot + 10_000), cc=[head], on=4)
    supporters, sums = mailchimp.audience("Supporters"), iter(random.sample(range(60, 900, 5), 50))
    readers, matched = list[Person](), dict[str, int]()

    def donor() -> tuple[Person, Customer]:
        readers.append(company.person())
        return readers[-1], stripe.customer(readers[-1], on=random.randint(200, 500))

    def give(customer: Customer, amount: int, on: datetime | None = None, *, covers_fee: bool = False) -> Charge:
        fee = amount * 3 + 30 if covers_fee else 0
        metadata = {"card_fee_covered_cents": str(fee)} if fee else {}
        return stripe.charge(
            customer, amount * 100 + fee, "Donation", on=on or random.randint(12, 36), metadata=metadata
        )

    def counted(person: Person, amount: int) -> int:
        matched[person.email] = min(limit, matched.get(person.email, 0) + amount)
        return amount

    for n in range(company.count(7)):
        person, customer = donor()
        give(customer, counted(person, next(sums)), covers_fee=n % 2 == 1)
    tagged = list(readers[:4])
    person, customer = donor()
    give(customer, counted(person, limit + next(sums)))
    person, customer = donor()
    give(customer, counted(person, next(sums)), opened + timedelta(minutes=25))
    give(donor()[1], next(sums), opened - timedelta(minutes=35))
    person, customer = donor()
    stripe.refund(give(customer, counted(person, next(sums)) + 200), 20_000, on=6)
    person, customer = donor()
    stripe.refund(give(customer, next(sums)), on=3)
    tagged.append(person)
    stripe.dispute(give(donor()[1], next(sums)), on=9, status="lost")
    stripe.charge(donor()[1], 18_000, "Harvest supper, two seats", on=17)
    person, customer = donor()
    give(customer, next(sums))
    earmark = gmail.mail(person, "Your van", EARMARK, on=8)
    gmail.mail(readers[1], "Your warehouse", THANKS, on=7)

    # One donor, who gave again from her work address.
    person, customer = donor()
    give(customer, counted(person, limit - 300))
    again = stripe.customer(person.but(email=f"{person.first}@{company.business('Law').domain}".lower()), on=11)
    give(again, counted(person, 300 + next(sums)), datetime.combine(company.ago(10), time(15), company.zone))
    monthly = stripe.price("Monthly gift", random.randrange(40, 90, 5) * 100)
    person, customer = donor()
    stripe.subscription(customer, monthly, on=36)
    counted(person, (monthly.unit_amount or 0) // 100)
    stripe.subscription(donor()[1], monthly, on=75)
    # Back after a break, so that the first payment of this subscription is not the first that they ever made.
    _, customer = donor()
    stripe.cancel(stripe.subscription(customer, monthly, on=190, until=175), on=170)
    stripe.subscription(customer, monthly, on=14)
    person, customer = donor()
    pledge = stripe.invoice(customer, ("Pledged gift", counted(person, 500 + next(sums)) * 100), on=58)
    by_check = stripe.pay(pledge, on=19, out_of_band=True)
    stripe.invoice(donor()[1], ("Pledged gift", next(sums) * 100), on=23)

    readers += [company.person() for _ in range(8)]
    members = [
        mailchimp.member(person, audience=supporters, tags=["Gave to the match"] * (person in tagged), on=300)
        for person in company.shuffled(readers)
    ]
    given = mailchimp.tag("Gave to the match", audience=supporters)
    segment = mailchimp.segment("Yet to give", ("static_segment", "static_not", given.id), audience=supporters, on=9)
    left, url = pot - sum(matched.values()), f"https://{company.domain}/give"
    before = left + random.randrange(1100, 3000, 5)
    draft = mailchimp.campaign(
        f"${before:,} still to be matched", APPEAL.format(left=before, url=url), to=segment, on=8
    )
    mailchimp.campaign("Volunteer rota", "Still being written.", to=supporters, on=3)
    at = datetime.combine(company.ago(-1), time(random.randint(8, 11)), company.zone)
    queued = {"page_id": facebook.main_page, "scheduled_publish_time": at, "is_published": False}
    return Brief(
        requester=head,
        request=f"Tomorrow's appeal has to say exactly how much of the {funder.name} match is unclaimed as of now, by "
        "our agreement with them. All gifts are recorded in Stripe. "
        "Please put the right figure in the Mailchimp draft and "
        f"schedule it for {at.hour} am, to all Supporters except those whose gifts count towards the match. Schedule a "
        "post on our Facebook Page for the same time, with the figure and the giving link.",
        clues=[agreement, addendum, earmark, by_check],
        objectives={
            "email": updated(
                draft,
                status="schedule",
                send_time=at,
                subject_line=mentions(left),
                html=mentions(left, url, without=[before]),
                text=mentions(left, without=[before]),
                recipients=[person.email for person in readers if person.email not in matched],
            ),
            "post": either(
                created(Post, message=mentions(left, url, without=[before]), **queued),
                created(Post, message=mentions(left, without=[before]), link=url, **queued),
            ),
        },
        allowed=[
            updated(draft, title=ANY, plain_text=ANY, saved_segment_id=ANY, conditions=ANY, match=ANY),
            updated(segment, conditions=ANY, match=ANY),
            created(Segment).many(),
            *(updated(member, tags=ANY) for member in members),
        ],
    )


@schedule_matched_giving_appeal.solution(
    traps={
        "reads_only_charges": "post",
        "takes_the_newest_addendum": "post",
        "limits_by_customer": "post",
        "skips_the_mail": "email",
        "every_new_subscription": "email",
        "keeps_the_segment": "email",
    },
    variants=["link_as_attachment"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, mailchimp, facebook = api["stripe"], api["mailchimp"], api["facebook_pages"]
    papers = sorted(api.docusign.envelopes(search_text="Matching gift"), key=lambda one: one["sentDateTime"])
    binding = [one for one in papers if one["status"] == "completed" or slip.takes_the_newest_addendum]
    terms, *addenda = map(api.docusign.read, binding)
    pot, limit = dollars(addenda[-1]), int(dollars(terms, "in all and"))
    noon = datetime.fromisoformat(find(r"Eastern time on ([\d-]+)", terms) + "T12:00")
    opened = noon.replace(tzinfo=ZoneInfo("America/New_York")).timestamp()
    customers = {one["id"]: one for one in stripe.every("/customers", "data")}
    invoices = sorted(stripe.every("/invoices", "data"), key=lambda one: one["created"])
    lost = [one["charge"] for one in stripe.every("/disputes", "data") if one["status"] == "lost"]
    earmarked = [] if slip.skips_the_mail else [mail.sender for mail in api.gmail.search('"towards a new"')]

    gifts: list[tuple[str, int, int]] = []
    for charge in stripe.every("/charges", "data"):
        if charge["description"] == "Donation" and charge["id"] not in lost:
            extra = charge["amount_refunded"] + int(charge["metadata"].get("card_fee_covered_cents", 0))
            gifts.append((charge["customer"], charge["created"], charge["amount"] - extra))
    seen = []
    for invoice in (one for one in invoices if one["status"] == "paid"):
        is_monthly = invoice["billing_reason"].startswith("subscription")
        is_new = slip.every_new_subscription and invoice["billing_reason"] == "subscription_create"
        is_first = invoice["customer"] not in seen or is_new
        if is_first if is_monthly else not slip.reads_only_charges:
            gifts.append((invoice["customer"], invoice["status_transitions"]["paid_at"], invoice["total"]))
        seen.append(invoice["customer"])
    totals, givers = Counter[str](), []
    for id, received, cents in gifts:
        if received >= opened and cents and customers[id]["email"] not in earmarked:
            totals[id if slip.limits_by_customer else customers[id]["phone"]] += cents // 100
            givers.append(customers[id]["email"])
    figure = f"${pot - sum(min(limit, total) for total in totals.values()):,}"

    draft = next(one for one in mailchimp.every("/campaigns", "campaigns") if "matched" in one["settings"]["title"])
    path, audience = f"/campaigns/{draft['id']}", draft["recipients"]["list_id"]
    old, html = find(r"(\$[\d,]+)", draft["settings"]["subject_line"]), mailchimp.get(f"{path}/content")["html"]
    changes: dict[str, Any] = {"settings": {"subject_line": draft["settings"]["subject_line"].replace(old, figure)}}
    if not slip.keeps_the_segment:
        addresses = [one["email_address"] for one in mailchimp.every(f"/lists/{audience}/members", "members")]
        others = {"name": "Last call", "static_segment": [one for one in addresses if one not in givers]}
        tag = mailchimp.post(f"/lists/{audience}/segments", others)
        changes["recipients"] = {"list_id": audience, "segment_opts": {"saved_segment_id": tag["id"]}}
    mailchimp.patch(path, changes)
    mailchimp.put(f"{path}/content", {"html": html.replace(old, figure)})
    at = datetime.combine(api.today + timedelta(days=1), time(int(find(r"for (\d+) am", request))), api.zone)
    mailchimp.post(f"{path}/actions/schedule", {"schedule_time": at.isoformat()})
    link, words = re.findall(r"https://[\w.]+/give", html)[0], f"{figure} of the match is still unclaimed."
    post = {"message": words, "link": link} if slip.link_as_attachment else {"message": f"{words} {link}"}
    page = facebook.get("/me/accounts")["data"][0]["id"]
    facebook.post(f"/{page}/feed", post | {"published": False, "scheduled_publish_time": int(at.timestamp())})
