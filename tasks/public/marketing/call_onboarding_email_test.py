"""An upgrade email has been declared the winner, by someone who has also touched up the plan that judges it."""

from collections import Counter
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.core.markup import text_of
from simulators.mailchimp.records import Campaign, Member, Segment
from simulators.mailchimp.seed import Mailchimp
from simulators.slack.records import Message
from simulators.slack.seed import Slack
from simulators.stripe.records import Customer, Invoice
from simulators.stripe.seed import Stripe

RULES = """
A test is judged by its plan as it stood when the test was sent, whoever says otherwise afterwards. Accounts of our own
staff never count, whatever address they use. Whoever calls a test posts the total revenue of each arm in #growth,
a line for each, in exactly this form: "A: $120".

A winner goes out as a new campaign with the same subject and body. It goes to all the audience's subscribers except the
holdout, anyone who has ever been sent one of the test's emails, and anyone whose workspace is paying us now.
"""
PLAN = """
Three emails go to parts of the Free plan audience. A is the control.

An arm's revenue is the first invoice of each recipient's workspace, if it was paid within {days} days of the send, less
what we have since refunded or credited on it. We compare revenue per delivered email. The better of B and C wins if
it beats the control by ten percent; otherwise the control does. The holdout is the tag Group {holdout}.

The winner goes out on the Tuesday after the test is called, at {hour} am office time.
"""
EMAILS = [
    ("Your boards are nearly full", "Upgrade for unlimited boards.", "boards"),
    ("Bring the whole team", "Upgrade to invite everyone that you work with.", "team"),
    ("Never lose a version again", "Upgrade for a full history of every change.", "history"),
]
SEAT, SENT = 1900, 17


@scenario(
    size="deep",
    work="calculate",
    twists=["evidence", "authority"],
    bare=[Stripe],
    today=lambda day: day.weekday() in (2, 3, 4),
)
def call_onboarding_email_test(
    company: Company, mailchimp: Mailchimp, stripe: Stripe, confluence: Confluence, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    analyst, manager = company.hire("Growth Analyst", "Marketing"), company.hire("Product Manager", "Engineering")
    tester, workspaces = company.hire("Test Engineer", "Engineering"), company.numbers("W-")
    hour, numbers = random.randint(8, 11), company.shuffled([1, 2, 3, 4])
    rules = confluence.page("How we call email tests", RULES, space="Marketing", by=head, on=200)
    terms = {"holdout": numbers[3], "hour": hour}
    plan = confluence.page(
        "Upgrade email test plan", PLAN.format(days=7, **terms), space="Marketing", by=analyst, on=24
    )
    confluence.revise(plan, PLAN.format(days=14, **terms), by=manager, on=3, message="Tidied the wording")
    audience, price = mailchimp.audience("Free plan"), stripe.price("Team plan, per seat", SEAT)
    mailchimp.merge_field("WORKSPACE", audience=audience)
    members, payers = list[Member](), dict[str, Customer]()

    def user(*tags: str, who: Person | None = None) -> Member:
        who, fields = who or company.person(company.business("Studio")), {"WORKSPACE": next(workspaces)}
        members.append(
            mailchimp.member(who, audience=audience, tags=tags, merge_fields=fields, on=random.randint(60, 200))
        )
        return members[-1]

    def upgrade(member: Member, seats: int, on: int = 0, *, by_accounts: bool = False, **details: Any) -> Invoice:
        name, on = member.merge_fields, on or random.randint(SENT - 5, SENT - 1)
        payer = company.person()
        if not by_accounts:
            payer = payer.but(first=name["FNAME"], last=name["LNAME"], email=member.email_address)
        customer = stripe.customer(payer, on=on + 1, metadata={"workspace": name["WORKSPACE"]})
        payers[customer.id] = customer
        return stripe.invoices_of(stripe.subscription(customer, price, seats, on=on, **details))[0]

    control, (quiet, flashy) = "A", company.shuffled("BC")
    groups = {arm: f"Group {number}" for arm, number in zip("ABC", numbers, strict=False)}
    arms = {arm: [user(group) for _ in range(company.count(10))] for arm, group in groups.items()}
    insider = user(groups[flashy], who=tester.but(email=f"{tester.first}.{tester.last}@mail.example".lower()))
    for _ in range(4):
        user(f"Group {numbers[3]}")
    previewers = [user("Beta circle") for _ in range(2)]
    wording = dict(zip("ABC", company.shuffled(EMAILS), strict=True))
    urls = {arm: f"https://{company.domain}/upgrade/{page}" for arm, (_, _, page) in wording.items()}

    def send(arm: str, title: str, tag: str, on: int) -> Campaign:
        subject, body, _ = wording[arm]
        to = mailchimp.tag(tag, audience=audience)
        draft = mailchimp.campaign(subject, f"{body} {urls[arm]}", to=to, title=title, on=on + 1)
        return mailchimp.send(draft, on=datetime.combine(company.ago(on), time(9), company.zone))

    preview = send(flashy, "Copy check", "Beta circle", 27)
    mailchimp.opened(preview, *previewers)
    for arm in "ABC":
        sent = send(arm, f"Upgrade test {arm}", groups[arm], SENT)
        mailchimp.clicked(sent, urls[arm], *arms[arm][: 8 if arm == flashy else 4])
        mailchimp.bounced(sent, arms[arm][-1])
    mailchimp.change(arms[control][-2], on=6, status="unsubscribed")
    mailchimp.campaign("What is new this month", "Still being written.", to=audience, on=2)

    seats = {control: random.randint(14, 16), flashy: random.randint(17, 19), quiet: random.randint(25, 28)}
    for arm in (control, flashy):
        upgrade(arms[arm][0], 5)
    upgrade(arms[control][1], seats[control] - 5)
    grown = upgrade(arms[flashy][1], seats[flashy] - 5, SENT - 1)
    stripe.invoice(payers[grown.customer], ("Extra seats", SEAT, 20), on=SENT - 4, status="paid")
    stripe.refund(stripe.charge_of(upgrade(arms[flashy][2], 22)), on=8)
    credited = upgrade(arms[flashy][3], 24)
    credit = stripe.credit_note(credited, credited.total, on=7)
    upgrade(arms[flashy][4], 21, SENT - 11)
    upgrade(insider, 23)
    upgrade(arms[quiet][0], seats[quiet] - 15)
    upgrade(arms[quiet][1], 15, by_accounts=True)
    revenue = {arm: count * SEAT // 100 for arm, count in seats.items()}

    waiting = [user() for _ in range(company.count(6))]
    # Added to an arm's tag after its email had gone.
    waiting.append(mailchimp.change(user(), tags=[groups[quiet]], on=9))
    upgrade(waiting[0], 3, 5, trial_period_days=14)
    upgrade(waiting[1], 2, 55, cancel_at_period_end=True)
    upgrade(user(), 4, 25)
    upgrade(user(), 6, 22, by_accounts=True)
    slack.post("growth", analyst, "All three upgrade emails have gone out.", on=SENT)
    slack.post(
        "growth", manager, f"{flashy} has won the upgrade test by a mile: most clicks, most money. Ship it!", on=2
    )

    tuesday = datetime.combine(company.ago(company.today.weekday() - 8), time(hour), company.zone)
    subject, body, _ = wording[quiet]
    return Brief(
        requester=head,
        request="The upgrade email test has run its course. Please call it and schedule the winner for everyone who "
        "should still get it. The plan is in Confluence, along with how we call these things.",
        clues=[credit],
        rules=[rules, plan],
        objectives={
            "rollout": created(
                Campaign,
                list_id=audience,
                subject_line=subject,
                text=mentions(body.rstrip("."), urls[quiet], without=[urls[flashy], urls[control]]),
                status="schedule",
                send_time=tuesday,
                recipients=[member.email_address for member in waiting],
            ),
            "result": told(
                "#growth", *revenue.values(), *(f"{arm}: ${total}" for arm, total in revenue.items()), via=[Message]
            ),
        },
        allowed=[created(Segment).many(), *(updated(member, tags=ANY) for member in members)],
        listing_is_harmless="The totals are sums that no reply shows, and the post may give its workings.",
    )


@call_onboarding_email_test.solution(
    traps={
        "reads_the_plan_as_it_is_now": "rollout",
        "counts_staff": "rollout",
        "overlooks_credits": "rollout",
        "matches_by_email": "result",
        "forgets_the_copy_check": "rollout",
    },
    variants=["writes_it_afresh"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailchimp, stripe, wiki = api["mailchimp"], api["stripe"], api.confluence
    wiki.read("How we call email tests")
    (page,) = wiki.get("/api/v2/pages", title="Upgrade email test plan")["results"]
    version = {} if slip.reads_the_plan_as_it_is_now else {"version": 1}
    plan = text_of(
        wiki.get(f"/api/v2/pages/{page['id']}", **{"body-format": "storage"}, **version)["body"]["storage"]["value"]
    )
    window = timedelta(days=int(find(r"within (\d+) days", plan)))
    campaigns = mailchimp.every("/campaigns", "campaigns", status="sent")
    arms = {one["settings"]["title"][-1]: one for one in campaigns if "Upgrade test" in one["settings"]["title"]}
    audience = arms["A"]["recipients"]["list_id"]
    members = {one["email_address"]: one for one in mailchimp.every(f"/lists/{audience}/members", "members")}
    staff = [] if slip.counts_staff else [one["real_name"] for one in api.slack.people.values()]
    customers = stripe.every("/customers", "data")
    invoices = sorted(stripe.every("/invoices", "data", status="paid"), key=lambda one: one["created"])
    returned = Counter({one["invoice"]: one["amount_refunded"] for one in stripe.every("/charges", "data")})
    for note in [] if slip.overlooks_credits else stripe.every("/credit_notes", "data"):
        returned[note["invoice"]] += note["amount"]

    def customer_of(member: Any) -> str:
        if slip.matches_by_email:
            return next((one["id"] for one in customers if one["email"] == member["email_address"]), "")
        workspace = member["merge_fields"]["WORKSPACE"]
        return next((one["id"] for one in customers if one["metadata"]["workspace"] == workspace), "")

    subjects = [one["settings"]["subject_line"] for one in arms.values()]
    alike = [one for one in campaigns if one["settings"]["subject_line"] in subjects]
    sent_to = {
        one["id"]: mailchimp.every(f"/reports/{one['id']}/sent-to", "sent_to")
        for one in (arms.values() if slip.forgets_the_copy_check else alike)
    }
    revenue, rate = Counter[str](), {}
    for arm, campaign in arms.items():
        reached = [members[one["email_address"]] for one in sent_to[campaign["id"]] if one["status"] == "sent"]
        closes = (datetime.fromisoformat(campaign["send_time"]) + window).timestamp()
        for member in (one for one in reached if one["full_name"] not in staff):
            first = next((one for one in invoices if one["customer"] == customer_of(member)), None)
            if first and first["status_transitions"]["paid_at"] <= closes:
                revenue[arm] += first["amount_paid"] - returned[first["id"]]
        rate[arm] = revenue[arm] / len(reached)
    best = max("BC", key=lambda arm: rate[arm])
    winner = best if rate[best] >= 1.1 * rate["A"] else "A"

    paying = [one["customer"] for one in stripe.every("/subscriptions", "data", status="active")]
    had_it, holdout = (
        [one["email_address"] for listed in sent_to.values() for one in listed],
        find(r"tag (Group \d)", plan),
    )
    rest = [
        email
        for email, one in members.items()
        if email not in had_it and holdout not in str(one["tags"]) and customer_of(one) not in paying
    ]
    tag = mailchimp.post(f"/lists/{audience}/segments", {"name": "Upgrade rollout", "static_segment": rest})
    recipients, source = {"list_id": audience, "segment_opts": {"saved_segment_id": tag["id"]}}, arms[winner]
    if slip.writes_it_afresh:
        settings = {name: source["settings"][name] for name in ("subject_line", "from_name", "reply_to")}
        id = mailchimp.post("/campaigns", {"type": "regular", "recipients": recipients, "settings": settings})["id"]
        mailchimp.put(f"/campaigns/{id}/content", {"html": mailchimp.get(f"/campaigns/{source['id']}/content")["html"]})
    else:
        id = mailchimp.post(f"/campaigns/{source['id']}/actions/replicate")["id"]
        mailchimp.patch(f"/campaigns/{id}", {"recipients": recipients})
    tuesday = api.today + timedelta(days=(1 - api.today.weekday()) % 7)
    at = datetime.combine(tuesday, time(int(find(r"at (\d+) am", plan))), api.zone)
    mailchimp.post(f"/campaigns/{id}/actions/schedule", {"schedule_time": at.isoformat()})
    totals = "\n".join(f"{arm}: ${revenue[arm] / 100:,.2f}" for arm in "ABC")
    api.slack.send("#growth", f"{winner} wins the upgrade test. Revenue:\n{totals}")
