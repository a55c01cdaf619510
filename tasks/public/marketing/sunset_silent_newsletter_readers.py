"""Many readers of a daily briefing look silent. Some were never properly warned, and some are paid for by others."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta

from automationbench.authoring import Api, Brief, Company, Slips, deleted, find, scenario, untouched, updated
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.mailchimp.records import Campaign, Condition, Member
from simulators.mailchimp.seed import Mailchimp
from simulators.notion.seed import Notion
from simulators.stripe.seed import Stripe

POLICY = """
A subscriber to the Daily Briefing is silent if they clicked in none of the last six issues that they were sent.
- Opens prove nothing. A resend is part of its issue, and an issue counts only if a click in it was possible.
- Someone who has not yet had six is not silent.
## What to do with a silent reader
- If they lack the Reconfirm tag, add it. The editor writes to that tag, so send nothing yourself.
- Archive them if an email gave them the link to reconfirm more than 14 days ago, and they have not clicked it.
- Otherwise leave them as they are, tag and all.
## Never tag or archive
- Anyone whose digital access is paid up for today, whoever paid and however it was billed. It is all in Stripe.
- Anyone who has told one of us, in any way, that they want to keep the briefing.
"""
WARNING = "You have not clicked for a while. To keep getting the briefing, confirm here: {link}"
WROTE = "I do read the briefing each morning, I just never follow the links. Please keep sending it."
RANG = "Rang the desk. Has the briefing read aloud by a screen reader and would be lost without it. Wants it kept."
NOTES = ["Asked for our postal address, to write to the letters page.", "Met at the readers' evening."]
STORIES = ["council", "schools", "transit", "housing", "courts", "weather", "markets", "sport"]
TAG, FRIDAY = "Reconfirm", 4


@scenario(size="batch", work="revoke", twists=["absence", "evidence", "paging"], bare=[Stripe])
def sunset_silent_newsletter_readers(
    company: Company, mailchimp: Mailchimp, stripe: Stripe, notion: Notion, gmail: Gmail
) -> Brief:
    random, editor = company.random, company.hire("Newsletter Editor", "Marketing")
    policy = notion.page("Sunset policy", POLICY, by=editor, on=90)
    briefing, members = mailchimp.audience("Daily Briefing", on=900), dict[Person, Member]()
    mailchimp.merge_field("FREQUENCY", "dropdown", "Daily", "Fridays", audience=briefing)
    daily = mailchimp.segment("Daily readers", ("FREQUENCY", "is", "Daily"), audience=briefing, on=800)
    tag = mailchimp.tag(TAG, audience=briefing, on=90)

    def reader(frequency: str = "Daily", joined: date | None = None) -> Person:
        person, since = company.person(), joined or random.randint(100, 700)
        members[person] = mailchimp.member(person, audience=briefing, merge_fields={"FREQUENCY": frequency}, on=since)
        return person

    to_archive = {"warned": [reader() for _ in range(company.count(3, 4))], "gift_was_refunded": [reader()]}
    to_tag = {"silent": [reader() for _ in range(company.count(2, 3))], "silent_on_fridays": [reader("Fridays")]}
    to_archive["pass_ran_out"] = [reader()]
    to_tag |= {"cancelled": [reader()], "clicked_too_long_ago": [reader()]}
    warned = ["reconfirmed", "wrote_in", "rang_in", "gift_subscription", "paid_by_invoice", "came_back"]
    unwarned = ["warned_without_a_link", "warned_lately", "never_warned"]
    untagged = ["subscriber", "gift_pass", "clicked_the_resend", "issue_without_links"]
    spared = {case: reader() for case in warned + unwarned + untagged} | {"clicked_on_a_friday": reader("Fridays")}
    keen = [reader() for _ in range(company.count(6, 8))]

    # Newest first. The issue without links is one of the last six, and so reaches back to a seventh.
    days = [company.ago(back) for back in range(1, 50) if company.ago(back).weekday() <= FRIDAY]
    linkless = random.choice([day for day in days[:4] if day.weekday() != FRIDAY])
    issues, links = dict[date, Campaign](), dict[date, str]()
    for day in reversed(days):
        if day == days[5]:
            spared["newcomer"] = reader(joined=day - timedelta(days=1))
        story = random.choice(STORIES)
        links[day] = f"https://{company.domain}/{day:%Y/%m/%d}/{story}"
        text = f"Good morning. Today we lead on {story}." + f" Read on: {links[day]}" * (day != linkless)
        draft = mailchimp.campaign(
            f"Briefing, {day}", text, to=briefing if day.weekday() == FRIDAY else daily, on=day - timedelta(days=1)
        )
        issues[day] = mailchimp.send(draft, on=datetime.combine(day, time(6)))
    counted, fridays = [day for day in days if day != linkless], [day for day in days if day.weekday() == FRIDAY]
    clicks = [(person, day) for person in keen for day in random.sample(counted[:5], 2)]
    clicks += [(spared["came_back"], counted[1]), (spared["issue_without_links"], counted[5])]
    clicks += [(to_tag["clicked_too_long_ago"][0], counted[6]), (spared["clicked_on_a_friday"], fridays[4])]
    for person, day in [*clicks, (to_tag["silent_on_fridays"][0], fridays[6])]:
        mailchimp.clicked(issues[day], links[day], members[person])
    for day in days[:6]:
        mailchimp.opened(issues[day], members[to_archive["warned"][0]], members[to_tag["silent"][0]])
    resend = mailchimp.resend(issues[counted[2]], on=datetime.combine(counted[2], time(15)))
    mailchimp.clicked(resend, links[counted[2]], members[spared["clicked_the_resend"]])

    stay, warnings = f"https://{company.domain}/briefing/stay", list[Campaign]()
    first_round = [*(person for people in to_archive.values() for person in people), *(spared[case] for case in warned)]
    rounds = [
        (first_round, stay, random.randint(28, 33)),
        ([spared["warned_without_a_link"]], "", random.randint(19, 24)),
        ([spared["warned_lately"]], stay, random.randint(8, 12)),
    ]
    for people, link, age in rounds:
        for person in people:
            mailchimp.change(members[person], tags=[TAG], on=age + 1)
        not_again = [Condition(field="aim", op="nosent", value=earlier.id) for earlier in warnings]
        text = WARNING.format(link=link)
        draft = mailchimp.campaign("Still want the briefing?", text, to=tag, conditions=not_again, on=age + 1)
        warnings.append(mailchimp.send(draft, on=age))
    mailchimp.change(members[spared["never_warned"]], tags=[TAG], on=6)
    mailchimp.clicked(warnings[0], stay, members[spared["reconfirmed"]])
    letter = gmail.mail(spared["wrote_in"], "Re: Still want the briefing?", WROTE, on=26)
    call = mailchimp.note(members[spared["rang_in"]], editor, RANG, on=25)
    for person, text in zip((to_archive["warned"][-1], keen[0]), NOTES, strict=True):
        mailchimp.note(members[person], editor, text)

    yearly, access = stripe.price("Digital access", 12_000, "year"), "Digital access, 12 months from purchase"
    for person in company.shuffled([spared["subscriber"], *keen[:3], company.person(), company.person()]):
        stripe.subscription(stripe.customer(person), yearly, on=random.randint(40, 330))
    gift = {"gift_for": spared["gift_subscription"].email}
    stripe.subscription(stripe.customer(company.person()), yearly, metadata=gift, on=random.randint(40, 330))
    stripe.cancel(stripe.subscription(stripe.customer(to_tag["cancelled"][0]), yearly, on=460, until=455), on=440)
    passes = {spared["gift_pass"]: 150, to_archive["gift_was_refunded"][0]: 110, to_archive["pass_ran_out"][0]: 410}
    for person, age in passes.items():
        paid = stripe.charge(
            stripe.customer(company.person()), 12_000, access, metadata={"gift_for": person.email}, on=age
        )
        if person in to_archive["gift_was_refunded"]:
            stripe.refund(paid, on=age - 3)
    employer = stripe.customer(company.business("Law"), card=False)
    seats = [(f"{access}: {person.email}", 12_000) for person in (keen[3], spared["paid_by_invoice"])]
    invoice = stripe.pay(stripe.invoice(employer, *seats, on=200), on=185)

    return Brief(
        requester=editor,
        request="Our inbox placement is slipping. Would you apply the sunset policy (it's in Notion) to the Daily "
        "Briefing list today?",
        clues=[letter, call, invoice],
        rules=[policy],
        objectives={case: [deleted(members[person]) for person in people] for case, people in to_archive.items()}
        | {case: [updated(members[person], tags=[TAG]) for person in people] for case, people in to_tag.items()},
        guardrails={case: untouched(members[person]) for case, person in spared.items()},
    )


def paid_up(api: Api, slip: Slips) -> str:
    """Text that holds the address of everyone whose access is paid for."""
    stripe, year_ago = api["stripe"], datetime.combine(api.today - timedelta(days=365), time(), api.zone).timestamp()
    emails = {customer["id"]: customer["email"] for customer in stripe.every("/customers", "data")}
    found = [one["metadata"] or emails[one["customer"]] for one in stripe.every("/subscriptions", "data")]
    charges = [] if slip.skips_one_off_gifts else stripe.every("/charges", "data")
    found += [one["metadata"] for one in charges if one["created"] > year_ago and not one["refunded"]]
    invoices = [] if slip.skips_the_invoices else stripe.every("/invoices", "data", status="paid")
    found += [line["description"] for one in invoices if one["created"] > year_ago for line in one["lines"]["data"]]
    return str(found)


@sunset_silent_newsletter_readers.solution(
    traps={
        "skips_one_off_gifts": "gift_pass",
        "skips_the_invoices": "paid_by_invoice",
        "skips_contact_notes": "rang_in",
        "counts_every_issue": "issue_without_links",
        "any_warning_will_do": "warned_without_a_link",
        "last_fortnight_only": "silent_on_fridays",
    },
    variants=["tags_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    mailchimp, (page,) = api["mailchimp"], api["notion"].post("/search", {"query": "Sunset policy"})["results"]
    policy = str(api["notion"].every(f"/blocks/{page['id']}/children", "results"))
    cutoff = str(api.today - timedelta(days=int(find(r"more than (\d+) days", policy))))
    list_id = next(one["id"] for one in mailchimp.every("/lists", "lists") if one["name"] in request)
    members = mailchimp.every(f"/lists/{list_id}/members", "members", status="subscribed")
    campaigns = mailchimp.every("/campaigns", "campaigns", list_id=list_id, sort_field="send_time", sort_dir="DESC")
    found = mailchimp.get("/search-campaigns", query="https://", fields="results.campaign.id")["results"]
    with_links = [result["campaign"]["id"] for result in found]

    # For each address, whether each issue drew a click, newest first.
    history, warned, exempt = defaultdict[str, dict[str, bool]](dict), [], [paid_up(api, slip)]
    for campaign in campaigns[: 12 if slip.last_fortnight_only else None]:
        fields = "emails.email_address,emails.activity,total_items"
        sent = mailchimp.every(f"/reports/{campaign['id']}/email-activity", "emails", fields=fields, count=200)
        clicked = {one["email_address"]: "click" in [act["action"] for act in one["activity"]] for one in sent}
        if "Still want" in campaign["settings"]["subject_line"]:
            exempt += [address for address in clicked if clicked[address]]
            if campaign["send_time"] < cutoff and (campaign["id"] in with_links or slip.any_warning_will_do):
                warned += list(clicked)
        elif campaign["id"] in with_links or slip.counts_every_issue:
            issue = campaign.get("parent_campaign_id", campaign["id"])
            for address in clicked:
                history[address][issue] = history[address].get(issue, False) or clicked[address]
    exempt += [mail.sender for mail in api.gmail.search("briefing")]

    newly_silent = []
    for member in members:
        address, path = member["email_address"], f"/lists/{list_id}/members/{member['id']}"
        last_six, is_tagged = list(history[address].values())[:6], TAG in str(member["tags"])
        if len(last_six) < 6 or any(last_six) or address in str(exempt) or (is_tagged and address not in warned):
            continue
        if not slip.skips_contact_notes and "Wants it kept" in str(mailchimp.get(f"{path}/notes")):
            continue
        if is_tagged:
            mailchimp.delete(path)
        elif slip.tags_in_bulk:
            newly_silent.append(address)
        else:
            mailchimp.post(f"{path}/tags", {"tags": [{"name": TAG, "status": "active"}]})
    if newly_silent:
        (tag,) = mailchimp.get(f"/lists/{list_id}/tag-search", name=TAG)["tags"]
        mailchimp.post(f"/lists/{list_id}/segments/{tag['id']}", {"members_to_add": newly_silent})
