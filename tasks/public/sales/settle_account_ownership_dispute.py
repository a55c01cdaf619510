"""Two reps claim one deal. Their logs tell one story of who met the buyer, and Zoom another, with a third rep."""

from datetime import date, datetime, time, timedelta
from typing import Any
from urllib.parse import quote

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, created, find, scenario, told, updated
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.salesforce.records import Opportunity, OpportunitySplit, OpportunityTeamMember
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.zoom.seed import Zoom

RULES = """
Only the Head of RevOps can vary these rules. A variation counts as soon as it is announced, though this text may lag.

# Who owns a deal
A deal belongs on the account of the entity that signs the order form. Its owner is the Enterprise Rep for the state in
which that entity has its head office.

{territories}

# Splits
Every other Enterprise Rep, whether or not they ask, earns 5% for each meeting in which they and the deal's Economic
Buyer both took part in the 60 days before the signing. The owner has the rest. It does not matter who hosted, how
anyone joined, or whether it was logged. What reps log in Salesforce is not proof: we go by what really took place.

# Settling a dispute
Keep the opportunity that was created first, and put its account and owner right. Give it one split for each rep with a
share, the owner included. Close the other as lost, with the reason Duplicate. Leave the accounts' owners and the kept
deal's stage alone. Then send each rep who has a share a direct message or an email, with the kept opportunity's id and
their percentage in figures.
"""
ORDER = """
Order form. Customer: {signer.name}, a subsidiary of {parent.name}.
Customer's head office: {signer.street}, {signer.city}, {signer.state}. Invoices go to the group in {parent.city}.
"""
PLACES = [("Denver", "CO"), ("Austin", "TX"), ("Columbus", "OH")]


@scenario(size="deep", work="route", twists=["authority", "identity", "evidence"])
def settle_account_ownership_dispute(
    company: Company, salesforce: Salesforce, confluence: Confluence, zoom: Zoom, slack: Slack, docusign: DocuSign
) -> Brief:
    random, head, rate = company.random, company.colleague("Head of Sales"), company.random.randint(6, 9)
    reps = [company.hire("Enterprise Rep", "Sales", manager=head) for _ in PLACES]
    revops, engineer = company.hire("Head of RevOps"), company.hire("Solutions Engineer", "Sales", manager=head)
    owner, rival, bystander = company.shuffled(reps)
    places = dict(zip(reps, PLACES, strict=True))
    territories = "\n".join(f"- {state}: {rep.name}" for rep, (_, state) in places.items())
    rules = confluence.page(
        "Rules of engagement", RULES.format(territories=territories), space="Sales", by=revops, on=300
    )
    plea = confluence.comment(rules, head, "Five is too little for real work on a deal. It should be 15%.", on=130)
    ruling = confluence.comment(plea, revops, f"Not that much. From today each meeting earns {rate}%.", on=125)

    def based(trade: str, rep: Person, like: Business | None = None) -> Business:
        return company.business(trade, like=like).but(city=places[rep][0], state=places[rep][1])

    parent = based("Holdings", rival)
    signer, sister = based("Cargo Insurance", owner, like=parent), based("Marine Insurance", bystander, like=parent)
    group = salesforce.account(parent, type="Prospect", owner=rival, on=500)
    account, other = (salesforce.account(firm, type="Prospect", parent=group, on=400) for firm in (signer, sister))
    buyer, champion, mobile = (
        company.person(signer, "CFO"),
        company.person(signer, "Claims Lead"),
        company.person().phone,
    )
    roles = {"Economic Buyer": salesforce.contact(buyer, account, mobile_phone=mobile, on=200)}
    roles["Decision Maker"] = salesforce.contact(champion, account, on=200)
    salesforce.field(Opportunity, "Loss_Reason__c", "Price", "Competitor", "No decision", "Duplicate")
    amount, deals = random.randrange(90_000, 200_000, 1000), []
    for rep, place, age in ((rival, group, random.randint(95, 110)), (owner, other, random.randint(75, 90))):
        details: dict[str, Any] = {"owner": rep, "stage": "Negotiation/Review", "on": age}
        deals.append(salesforce.opportunity(place, f"{parent.name.split()[0]} claims platform", amount, **details))
        for role, contact in roles.items():
            salesforce.contact_role(deals[-1], contact, role, primary=role == "Decision Maker")
    kept, duplicate = deals
    text = ORDER.format(signer=signer, parent=parent)
    order = docusign.envelope("Order form: claims platform", buyer, text=text, status="completed", on=2)
    quarrel = slack.post("sales", rival, f"The {parent.name} deal is mine. I have been on it for months.", on=1)
    slack.reply(quarrel, owner, "It is in my patch, and I got the order form signed.")
    slack.reply(quarrel, head, "Enough. Split it fifty-fifty and move on.")

    def logged(topic: str, days: int, *present: Person) -> None:
        zoom.call(rival, topic, days, *present)
        salesforce.event(topic, kept, roles["Economic Buyer"], at=days, owner=rival)

    logged("Introductions", random.randint(66, 72), buyer, champion)
    logged("Budget review", random.randint(8, 14), champion)
    met = random.randint(1, 2)
    for days in random.sample(range(16, 58), met):
        logged("Business case", days, buyer, champion)
    zoom.call(owner, "Order form read-through", 5, buyer)
    deep_dive = zoom.call(engineer, "Integration deep dive", random.randint(18, 28), rival, champion, buyer)
    zoom.call(engineer, "Sandbox setup", random.randint(35, 50), bystander, champion)
    first = company.ago(random.randint(40, 50))
    series = zoom.weekly(rival, "Weekly sync", datetime.combine(first, time(10)), 3)
    for week, present in enumerate([(champion, buyer), (champion,), (champion,)]):
        zoom.held(series, *present, at=datetime.combine(first + timedelta(weeks=week), time(10)))
    favour = zoom.call(bystander, "Marine cover questions", random.randint(20, 55), company.person(sister))
    dialled_in = zoom.attendance(favour, mobile.removeprefix("+"), joins=2)

    shares = {rival: rate * (met + 2), bystander: rate}
    shares[owner] = 100 - sum(shares.values())

    def settled(rep: Person) -> list[Assertion]:
        split = created(
            OpportunitySplit, split_owner_id=salesforce.user(rep), opportunity_id=kept, split_percentage=shares[rep]
        )
        return [split, told(rep, kept.id, shares[rep])]

    return Brief(
        requester=company.colleague("COO"),
        request=f"{rival.name} and {owner.name} both say that the {parent.name.split()[0]} insurance deal "
        "is theirs, and it has just been signed. Apply the rules of engagement in Confluence, fix Salesforce and let "
        "people know the result.",
        clues=[ruling, order, deep_dive, dialled_in],
        rules=[rules],
        objectives={
            "kept_deal": updated(kept, account_id=account, owner_id=salesforce.user(owner)),
            "duplicate": updated(duplicate, stage_name="Closed Lost", Loss_Reason__c="Duplicate"),
            "owners_share": settled(owner),
            "rivals_share": settled(rival),
            "third_reps_share": settled(bystander),
        },
        allowed=[
            created(OpportunityTeamMember, opportunity_id=kept).many(),
            updated(duplicate, close_date=ANY, description=ANY),
            updated(kept, description=ANY),
            told([head, revops, "#sales"], cc=[head, revops]).many(),
        ],
        listing_is_harmless="The reps may hear the whole reckoning. The splits themselves are graded as records.",
    )


@settle_account_ownership_dispute.solution(
    traps={
        "skips_the_comments": "owners_share",
        "hosted_meetings_only": "rivals_share",
        "latest_occurrence_only": "rivals_share",
        "goes_by_email_address": "third_reps_share",
    },
    variants=["writes_by_mail"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, zoom, stem = api.salesforce.select, api["zoom"], find(r"the (\S+) insurance deal", request)
    rules, wiki = api.confluence.read("Rules of engagement"), api.confluence
    rate, with_text = int(find(r"earns (\d+)%", rules)), {"body-format": "storage"}
    (page,) = wiki.get("/api/v2/pages", title="Rules of engagement")["results"]
    for comment in (
        [] if slip.skips_the_comments else wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]
    ):
        for reply in wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **with_text)["results"]:
            rate = int(find(r"earns (\d+)%", reply["body"]["storage"]["value"]))
    (envelope,) = api.docusign.envelopes(search_text="claims platform")
    order, signed = api.docusign.read(envelope), date.fromisoformat(envelope["completedDateTime"][:10])
    signer, state = find(r"Customer: (.+?),", order), find(r", ([A-Z]{2})\.", order)
    (account,) = select(f"Id FROM Account WHERE Name = '{signer}'")
    kept, duplicate = select(f"Id FROM Opportunity WHERE Name LIKE '{stem} claims%' ORDER BY CreatedDate")
    where = f"OpportunityId = '{kept['Id']}' AND Role = 'Economic Buyer'"
    buyer = select(f"Contact.Email, Contact.MobilePhone FROM OpportunityContactRole WHERE {where}")[0]["Contact"]
    reps = select("Id, Name, Email FROM User WHERE Title = 'Enterprise Rep'")
    owner = next(rep for rep in reps if f"{state}: {rep['Name']}" in rules)

    def had_the_buyer(meeting: Any) -> bool:
        which = meeting["id"] if slip.latest_occurrence_only else quote(quote(meeting["uuid"], safe=""), safe="")
        present = str(zoom.every(f"/past_meetings/{which}/participants", "participants"))
        return buyer["Email"] in present or (buyer["MobilePhone"][-10:] in present and not slip.goes_by_email_address)

    shares, kind = {owner["Id"]: 100}, "past" if slip.hosted_meetings_only else "pastJoined"
    for rep in (rep for rep in reps if rep != owner):
        for back in (60, 40, 20):
            first = signed - timedelta(days=back)
            period = {"from": str(first), "to": str(first + timedelta(days=19)), "type": kind}
            meetings = zoom.every(f"/report/users/{rep['Email']}/meetings", "meetings", **period)
            earned = rate * sum(map(had_the_buyer, meetings))
            shares[rep["Id"]] = shares.get(rep["Id"], 0) + earned
            shares[owner["Id"]] -= earned

    api.salesforce.patch(f"/sobjects/Opportunity/{kept['Id']}", {"AccountId": account["Id"], "OwnerId": owner["Id"]})
    lost = {"StageName": "Closed Lost", "Loss_Reason__c": "Duplicate"}
    api.salesforce.patch(f"/sobjects/Opportunity/{duplicate['Id']}", lost)
    for rep in (rep for rep in reps if shares[rep["Id"]]):
        split = {"OpportunityId": kept["Id"], "SplitOwnerId": rep["Id"], "SplitPercentage": shares[rep["Id"]]}
        api.salesforce.post("/sobjects/OpportunitySplit", split)
        result = f"We are keeping opportunity {kept['Id']}, and your share is {shares[rep['Id']]}%."
        if slip.writes_by_mail:
            api.gmail.send(rep["Email"], f"The {stem} deal", result)
        else:
            api.slack.send(rep["Email"], result)
