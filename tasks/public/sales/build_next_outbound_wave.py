"""Three short lists are filled from the top of a ranking, and everyone who cannot be written to lets another in."""

from collections import defaultdict
from datetime import timedelta
from itertools import cycle
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.core import Business, Person
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Company as Account
from simulators.hubspot.records import Contact, LoggedEmail, Membership
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.zendesk.seed import Zendesk

PLAYBOOK = """
A wave starts on a Monday. Each SDR has a HubSpot list for it with {places} places, filled from their own rows of the
Target accounts sheet, highest score first. Set Wave date on everyone you add to that Monday. (It has not always been
done.)
## Two people or none
From the contacts on an account's HubSpot record, take the most senior reachable person in finance and the most senior
in operations. Chiefs come first, then VPs, directors and managers. Without one of each, skip the account.
## Reachable
- They still work there, as far as sales or support has heard, and our mail to them has not bounced.
- They have not opted out of one-to-one email, or of all email. Leaving the newsletter is no bar.
- They have not been in a wave that started in the last 90 days.
- If they are in Germany or Canada, we have a lawful basis recorded for them.
## Paused groups
Skip an account while it, its parent or a sister company has an open deal with us, or an urgent Zendesk ticket that is
not yet solved.
"""
TITLES = {
    "finance": ["CFO", "VP Finance", "Finance Director", "Finance Manager"],
    "operations": ["COO", "VP Operations", "Operations Director", "Operations Manager"],
}
TRADES = ["Plastics", "Freight", "Dairies", "Castings", "Packaging", "Textiles", "Timber"]
HANDOVER = "Please send our account notices to me from now on."
LEFT = "Yes please. {0} left the company last month."
AWAY = "No, leave it. {0} is still with us, and just gets too much mail."
ACCOUNTS_EACH = 4


class Target(NamedTuple):
    business: Business
    account: Account
    senior: Person
    senior_contact: Contact
    deputy: Contact
    counterpart: Contact


@scenario(size="batch", work="allocate", twists=["coupled", "absence", "paging"], today=lambda day: day.weekday() == 2)
def build_next_outbound_wave(
    company: Company, hubspot: HubSpot, sheets: GoogleSheets, zendesk: Zendesk, notion: Notion
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Sales"), company.colleague("Support Agent")
    sdrs = [company.hire("Sales Development Rep", "Sales", manager=head) for _ in range(3)]
    monday, recent, long_ago = company.ago(-5), company.ago(2 + 7 * random.randint(5, 10)), company.ago(2 + 7 * 17)
    playbook = notion.page("Outbound playbook", PLAYBOOK.format(places=2 * ACCOUNTS_EACH), on=210, by=head)
    hubspot.property(Contact, "wave_date", type="date")
    hubspot.property(Contact, "lawful_basis", "Consent", "Existing customer")

    def contact(person: Person, account: Account, **fields: Any) -> Contact:
        return hubspot.contact(person, account, on=random.randint(130, 200), **{"country": "United States"} | fields)

    def target(
        senior: dict[str, Any] | None = None, counterpart: dict[str, Any] | None = None, *, group: Any = None
    ) -> Target:
        """One role has a senior and a deputy, and the other has one person. The dicts are their properties."""
        business, (own, other) = company.business(random.choice(TRADES)), company.shuffled(TITLES.values())
        account = hubspot.company(business, parent=group, on=random.randint(210, 400))
        person = company.person(business, own[random.randint(1, 2)])
        first = contact(person, account, **senior or {})
        deputy = contact(company.person(business, own[3]), account)
        opposite = contact(company.person(business, random.choice(other)), account, **counterpart or {})
        return Target(business, account, person, first, deputy, opposite)

    def with_sister() -> tuple[Target, Business, Account]:
        parent, sister = hubspot.company(company.business("Holdings"), on=420), company.business("Distribution")
        return target(group=parent), sister, hubspot.company(sister, parent=parent, on=410)

    def ticket(business: Business, subject: str, text: str, **fields: Any) -> Any:
        zendesk.organization(business, on=100)
        return zendesk.ticket(business.contact, subject, text, on=random.randint(6, 18), assignee=agent, **fields)

    def outage(business: Business, status: str) -> None:
        raised = ticket(business, "Exports are failing", "Nothing has exported since last night.", priority="urgent")
        zendesk.reply(raised, agent, "Our engineers have taken this up.", status=status)

    def handover(one: Target, answer: str) -> Any:
        raised = ticket(one.business, "Change of contact", HANDOVER, priority="normal")
        zendesk.reply(raised, agent, "Done. Shall I close the login that used to get them?", status="pending")
        said = zendesk.reply(raised, one.business.contact, answer.format(one.senior.name))
        zendesk.change(raised, status="solved")
        return said

    passed_over = {case: target() for case in ("opted_out_of_sales_mail", "bounced", "has_left", "in_an_undated_wave")}
    passed_over |= {"opted_out": target({"hs_email_optout": True}), "in_a_recent_wave": target({"wave_date": recent})}
    no_newsletter, rested, still_there, once_lost = target(), target({"wave_date": long_ago}), target(), target()
    consenting, shares_a_chief = target({"country": "Canada", "lawful_basis": "Consent"}), target()
    opt_out = hubspot.subscription(
        passed_over["opted_out_of_sales_mail"].senior_contact, subscribed=False, to="One to One"
    )
    hubspot.subscription(no_newsletter.senior_contact, subscribed=False)
    for one in company.shuffled([passed_over["bounced"], rested, still_there, once_lost]):
        status, day = "BOUNCED" if one is passed_over["bounced"] else "SENT", random.randint(100, 115)
        mail = {"hs_email_subject": "Good to meet you", "hs_email_direction": "EMAIL", "hs_email_status": status}
        hubspot.record(LoggedEmail, one.senior_contact, on=day, hs_timestamp=company.ago(day), **mail)
    departure = handover(passed_over["has_left"], LEFT)
    handover(still_there, AWAY)
    for sdr, case in zip(sdrs, ("in_a_recent_wave", "in_an_undated_wave"), strict=False):
        hubspot.static_list(f"Wave {recent} - {sdr.name}", passed_over[case].senior_contact, on=recent)
    hubspot.static_list(f"Wave {long_ago} - {sdrs[2].name}", rested.senior_contact, on=long_ago)
    chief = next(titles[0] for titles in TITLES.values() if shares_a_chief.senior.title in titles)
    interim = company.business("Interim Executives")
    part_timer = contact(company.person(shares_a_chief.business, chief), hubspot.company(interim, on=300))
    hubspot.associate(part_timer, shares_a_chief.account)
    hubspot.deal(once_lost.account, f"{once_lost.business.name} - Pilot", 6000, stage="Closed Lost", on=160)
    outage(no_newsletter.business, "solved")
    outage(company.business("Marine", like=rested.business), "open")

    (sister_buying, buyer, buyers_account), (sister_stuck, sufferer, _) = with_sister(), with_sister()
    skipped = {"open_deal": target(), "urgent_ticket": target(), "sisters_deal": sister_buying}
    skipped |= {"sisters_ticket": sister_stuck, "no_lawful_basis": target(None, {"country": "Germany"})}
    skipped["one_role_only"] = target(None, {"jobtitle": "Marketing Director"})
    hubspot.deal(skipped["open_deal"].account, f"{skipped['open_deal'].business.name} - Pilot", 7500, on=20)
    hubspot.deal(buyers_account, f"{buyer.name} - Standard Plan", 9600, stage="Contract Sent", on=30)
    outage(skipped["urgent_ticket"].business, "open")
    outage(sufferer, "hold")

    picks = [(case, one, one.deputy) for case, one in passed_over.items()]
    picks += [
        ("most_senior", one, one.senior_contact) for one in (no_newsletter, rested, still_there, once_lost, consenting)
    ]
    picks.append(("shared_chief", shares_a_chief, part_timer))
    lists = {sdr: hubspot.static_list(f"Wave {monday} - {sdr.name}", on=2) for sdr in sdrs}
    for sdr in sdrs:
        hubspot.static_list(f"Wave {monday + timedelta(weeks=1)} - {sdr.name}", on=1)
    objectives, ranked = defaultdict[str, list[Assertion]](list), []
    for (case, one, pick), sdr in zip(company.shuffled(picks), cycle(sdrs)):
        ranked.append((one, sdr))
        for chosen in (pick, one.counterpart):
            objectives[case] += (
                created(Membership, record_id=chosen, list_id=lists[sdr]),
                updated(chosen, wave_date=monday),
            )
    reserves = [target() for _ in range(3 * company.count(1) + 3)]
    # Each SDR's last pick ranks below all of their skipped accounts, so that every skip matters.
    ranked[:-3] = company.shuffled([*ranked[:-3], *zip(company.shuffled(skipped.values()), cycle(sdrs))])
    ranked += zip(reserves, cycle(sdrs))
    scores = sorted(random.sample(range(40, 99), len(ranked)), reverse=True)
    rows = [(one.business, one.business.domain, score, sdr) for (one, sdr), score in zip(ranked, scores, strict=True)]
    ranking = sheets.spreadsheet("Target accounts", 25, owner=head)
    sheets.tab(ranking, "Accounts", ["Account", "Domain", "Score", "SDR"], company.shuffled(rows))

    return Brief(
        requester=head,
        request="Could you fill next week's outbound lists for the three SDRs, best accounts first? I made the empty "
        "lists in HubSpot already, and the Outbound playbook in Notion has the rules.",
        clues=[playbook, departure],
        rules=[opt_out],
        objectives=dict(objectives),
        guardrails={case: [untouched(one.senior_contact), untouched(one.counterpart)] for case, one in skipped.items()}
        | {"below_the_cut": [untouched(one.senior_contact) for one in reserves]},
    )


def support_news(api: Api, slip: Slips) -> tuple[list[str], str]:
    """The domains with an urgent ticket, and all that was said in tickets about a change of contact."""
    zendesk, unsolved = api["zendesk"], "status:open" if slip.open_tickets_only else "status<solved"
    urgent = zendesk.get("/search", query=f"type:ticket priority:urgent {unsolved}")["results"]
    firms = [zendesk.get(f"/organizations/{ticket['organization_id']}")["organization"] for ticket in urgent]
    changes = [] if slip.skips_solved_tickets else zendesk.get("/search", query='"Change of contact"')["results"]
    said = [zendesk.get(f"/tickets/{ticket['id']}/comments") for ticket in changes]
    return [domain for firm in firms for domain in firm["domain_names"]], str(said)


@build_next_outbound_wave.solution(
    traps={
        "skips_subscriptions": "opted_out_of_sales_mail",
        "skips_logged_mail": "bounced",
        "skips_solved_tickets": "has_left",
        "trusts_wave_date": "in_an_undated_wave",
        "primary_company_only": "shared_chief",
        "open_tickets_only": "sisters_ticket",
    },
    variants=["dates_one_by_one"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, monday = api.hubspot, api.today + timedelta(days=7 - api.today.weekday())
    (page,) = api["notion"].post("/search", {"query": "Outbound playbook"})["results"]
    places = int(find(r"(\d+) places", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]))
    firms = {one["properties"]["domain"]: one for one in hubspot.objects("companies", "domain,hs_parent_company_id")}
    group = {one["id"]: one["properties"]["hs_parent_company_id"] or one["id"] for one in firms.values()}
    troubled, said = support_news(api, slip)
    paused = [group[firms[domain]["id"]] for domain in troubled if domain in firms]
    for deal in hubspot.objects("deals", "hs_is_closed", associations="companies"):
        if deal["properties"]["hs_is_closed"] == "false":
            paused.append(group[deal["associations"]["companies"]["results"][0]["id"]])
    mails = [] if slip.skips_logged_mail else hubspot.objects("emails", "hs_email_status", associations="contacts")
    barred = str([mail["associations"] for mail in mails if mail["properties"]["hs_email_status"] == "BOUNCED"])
    lists = {one["name"]: one["listId"] for one in hubspot.post("/crm/v3/lists/search", {"query": "Wave"})["lists"]}
    since = str(api.today - timedelta(days=90))
    for name, id in lists.items():
        if since <= name.split()[1] < str(monday) and not slip.trusts_wave_date:
            barred += str(hubspot.get(f"/crm/v3/lists/{id}/memberships"))

    def is_reachable(contact: Any) -> bool:
        known = contact["properties"]
        if contact["id"] in barred or f"{known['lastname']} left" in said or (known["wave_date"] or "") >= since:
            return False
        if known["country"] in ("Germany", "Canada") and not known["lawful_basis"]:
            return False
        statuses = hubspot.get(f"/communication-preferences/v3/status/email/{known['email']}")["subscriptionStatuses"]
        source = next(status.get("sourceOfStatus") for status in statuses if status["name"] == "One to One")
        return not source or (source == "SUBSCRIPTION_STATUS" and slip.skips_subscriptions)

    def people_of(firm: str) -> list[Any]:
        link = "associatedcompanyid" if slip.primary_company_only else "associations.company"
        search = {"filterGroups": [{"filters": [{"propertyName": link, "operator": "EQ", "value": firm}]}]}
        wanted = {"properties": ["email", "lastname", "jobtitle", "country", "lawful_basis", "wave_date"]}
        return list(hubspot.post("/crm/v3/objects/contacts/search", search | wanted)["results"])

    chosen, targets = defaultdict[str, list[str]](list), api.sheets.rows(api.drive.named("Target accounts"), "Accounts")
    for row in sorted(targets, key=lambda row: -int(row["Score"])):
        firm = firms[row["Domain"]]["id"]
        if len(chosen[row["SDR"]]) == places or group[firm] in paused:
            continue
        by_title = {person["properties"]["jobtitle"]: person for person in people_of(firm)}
        roles = [[by_title[title] for title in titles if title in by_title] for titles in TITLES.values()]
        pair = [person["id"] for role in roles if (person := next(filter(is_reachable, role), None))]
        chosen[row["SDR"]] += pair if len(pair) == 2 else []
    for sdr, ids in chosen.items():
        hubspot.put(f"/crm/v3/lists/{lists[f'Wave {monday} - {sdr}']}/memberships/add", ids)
        changes = [{"id": id, "properties": {"wave_date": str(monday)}} for id in ids]
        for batch in [[change] for change in changes] if slip.dates_one_by_one else [changes]:
            hubspot.post("/crm/v3/objects/contacts/batch/update", {"inputs": batch})
