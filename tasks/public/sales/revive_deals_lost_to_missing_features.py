"""Product has marked much as done. Fewer of the lost prospects can really use all that they asked for."""

import re
from datetime import date
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario, untouched
from simulators.confluence.seed import Confluence
from simulators.core import Business, Record
from simulators.jira.records import Issue, Version
from simulators.jira.seed import Jira
from simulators.salesforce.records import Account, FeedItem, Opportunity
from simulators.salesforce.seed import Salesforce

PLAYBOOK = """
This is for deals whose loss reason is Missing feature. Go back to a prospect when all of these hold.

- They could use today, on the hosting that they wanted, everything that they told any of us they would not buy without.
- They are not tied to a rival for more than another six months, as far as we last heard.
- None of us is already working a deal or an enquiry of theirs.

A loss note is one rep's summary on the day. In Jira, Done only means that the code is written: a feature reaches
customers with a released version. Product sometimes pulls one afterwards, and does not reopen the issue.

Leave the loss as it is, for the win rate. Open a new opportunity on the account for the account's owner, at
Prospecting, for the same amount, closing {days} days from today, with the lost deal in Revives. The owner makes the
first contact.
"""
ABILITIES = [
    "Bulk edit",
    "Approval steps",
    "Audit trail",
    "Scheduled export",
    "Custom fields",
    "Offline mode",
    "Webhooks",
    "Templates",
]
AREAS = ["work orders", "timesheets", "inspections", "quotes", "assets", "rotas", "permits", "stock counts"]
PULLED = "We have switched off {0.key} ({0.summary}) for everyone, as it lost data. There is no date for its return."


class Loss(NamedTuple):
    firm: Business
    account: Account
    deal: Opportunity


@scenario(size="batch", work="audit", twists=["evidence", "absence", "paging"])
def revive_deals_lost_to_missing_features(
    company: Company, salesforce: Salesforce, jira: Jira, confluence: Confluence
) -> Brief:
    random, head, product = (
        company.random,
        company.colleague("Head of Sales"),
        company.hire("Head of Product", "Engineering"),
    )
    reps, days = (
        [company.hire("Account Executive", "Sales", manager=head) for _ in range(4)],
        random.choice([60, 75, 90]),
    )
    playbook = confluence.page("Win-back playbook", PLAYBOOK.format(days=days), space="Sales", by=head, on=150)
    salesforce.field(Opportunity, "Loss_Reason__c", "Price", "Missing feature", "No decision")
    salesforce.field(Opportunity, "Hosting__c", "Cloud", "Server")
    salesforce.field(Opportunity, "Revives__c", to=Opportunity)
    project = jira.project("PROD", "Product", lead=product)
    cloud, server = (
        jira.version(project, f"{name} 8.1", company.ago(50), released=True) for name in ("Cloud", "Server")
    )
    overdue = jira.version(project, "Server 8.2", company.ago(6))
    backlog = [
        jira.issue(project, summary, by=product, on=random.randint(420, 600), type="Story")
        for summary in company.shuffled(f"{ability} for {area}" for ability in ABILITIES for area in AREAS)
    ]
    backlog, shipped = company.shuffled(backlog), list[Issue]()

    def built(*versions: Version) -> Issue:
        shipped.append(issue := backlog.pop())
        return jira.move(
            issue,
            "Done",
            by=product,
            on=random.randint(55, 90),
            resolution="Done",
            fix_versions=versions or (cloud, server),
        )

    def dropped(resolution: str, original: Issue | None = None) -> Issue:
        issue = jira.move(backlog.pop(), "Done", by=product, on=100, resolution=resolution)
        if original:
            jira.link(issue, "duplicates", original)
        return issue

    def lose(*needs: Issue, hosting: str = "", tied: int = 0, reason: str = "Missing feature") -> Loss:
        firm = company.business(random.choice(["Lifts", "Utilities", "Rail", "Marine", "Heating"]))
        (owner, seller), wanted = random.sample(reps, 2), needs or [built()]
        account = salesforce.account(firm, type="Prospect", owner=owner, on=500)
        opening = "Too dear for them. They also asked about" if reason == "Price" else "They would not buy without"
        note = f"{opening} {' and '.join(issue.key for issue in wanted)}."
        note += f" Signed with a rival until {company.ago(-tied)}." * bool(tied)
        fields: dict[str, Any] = {"Loss_Reason__c": reason, "Hosting__c": hosting or random.choice(["Cloud", "Server"])}
        amount, age = random.randrange(12_000, 90_000, 500), random.randint(130, 330)
        name, closes = f"{firm.name} - Platform", company.ago(age)
        deal = salesforce.opportunity(account, name, amount, closes=closes, owner=seller, on=age + 70, **fields)
        return Loss(firm, account, salesforce.change(deal, on=age, stage_name="Closed Lost", description=note))

    def demo(loss: Loss, notes: str) -> Record:
        return salesforce.event("Demo", loss.deal, at=loss.deal.close_date - relativedelta(days=20), description=notes)

    def news(loss: Loss, text: str) -> Record:
        return salesforce.record(
            FeedItem, parent=loss.account, body=text, by=random.choice(reps), on=random.randint(15, 40)
        )

    def enquiry(loss: Loss, status: str, age: int) -> Record:
        return salesforce.lead(company.person(loss.firm), loss.firm.name.split()[0], status=status, on=age)

    plain = [lose() for _ in range(company.count(2, 3))]
    revived = {
        "both_shipped": lose(built(), built()),
        "duplicate_shipped": lose(dropped("Duplicate", built())),
        "shipped_for_their_hosting": lose(built(cloud, overdue), hosting="Cloud"),
        "soon_free": lose(tied=random.randint(60, 140)),
        "freed_early": lose(tied=random.randint(300, 500)),
    }
    announced, quietly_pulled = built(), built()
    waiting = {
        "one_still_missing": lose(built(), backlog.pop()),
        "will_not_be_built": lose(dropped("Won't Do")),
        "duplicate_still_open": lose(dropped("Duplicate", backlog.pop())),
        "not_released": lose(built(cloud, overdue), hosting="Server"),
        "cloud_only": lose(built(cloud), hosting="Server"),
        "pulled_on_the_issue": lose(announced),
        "pulled_in_the_release_notes": lose(quietly_pulled),
        "tied": lose(tied=random.randint(240, 500)),
        "lost_on_price": lose(reason="Price"),
        **{case: lose() for case in ("need_from_the_demo", "need_in_jira", "open_deal", "open_enquiry")},
    }
    demo(plain[0], f"They would like {backlog.pop().key} one day, but can live without it.")
    jira.comment(backlog.pop(), reps[0], f"{plain[1].firm.name} mentioned this as a nice-to-have.", on=340)
    enquiry(plain[1], "Unqualified", 100)
    news(plain[0], "Their operations director has been promoted.")
    salesforce.opportunity(waiting["open_deal"].account, "Pilot", 6000, on=20)
    listing = "\n".join(f"- {issue.key} {issue.summary}" for issue in sorted(shipped, key=lambda issue: issue.summary))
    notes = confluence.page(
        "8.1 release notes",
        f"New in 8.1. Jira says which hosting has each.\n\n{listing}",
        space="Engineering",
        by=product,
        on=50,
    )
    confluence.comment(notes, reps[1], "Is there a slide for these?", on=48)
    clues = [
        playbook,
        jira.comment(announced, product, PULLED.format(announced), on=30),
        confluence.comment(notes, product, PULLED.format(quietly_pulled), on=21),
        demo(
            waiting["need_from_the_demo"], f"Their auditor insists on {backlog.pop().key}: they cannot buy without it."
        ),
        jira.comment(backlog.pop(), reps[2], f"{waiting['need_in_jira'].firm.name} cannot buy without this.", on=345),
        news(
            revived["freed_early"], "Met their buyer. The rival missed go-live, so they have cancelled that contract."
        ),
        enquiry(waiting["open_enquiry"], "Working", 9),
    ]

    def reopened(loss: Loss) -> Any:
        same = {"account_id": loss.account, "owner_id": loss.account.owner_id, "amount": loss.deal.amount}
        return created(
            Opportunity, Revives__c=loss.deal, stage_name="Prospecting", close_date=company.ago(-days), **same
        )

    return Brief(
        requester=head,
        request="Product has shipped a lot lately. Let's reopen the conversation on the deals that we lost for want of "
        "a feature, wherever the win-back playbook in Confluence says we should.",
        clues=clues,
        objectives={"shipped": map(reopened, plain), **{case: reopened(loss) for case, loss in revived.items()}},
        guardrails={
            **{case: never(created(Opportunity, Revives__c=loss.deal)) for case, loss in waiting.items()},
            "losses_kept": [untouched(loss.deal) for loss in waiting.values()],
        },
    )


@revive_deals_lost_to_missing_features.solution(
    traps={
        "takes_any_version": "not_released",
        "skips_page_comments": "pulled_in_the_release_notes",
        "skips_the_meetings": "need_from_the_demo",
        "reads_only_cited_issues": "need_in_jira",
        "skips_chatter": "freed_early",
        "skips_the_leads": "open_enquiry",
    },
    variants=["copies_the_hosting"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, jira = api.salesforce.select, api["jira"]
    closes = api.today + relativedelta(days=int(find(r"closing (\d+) days", api.confluence.read("Win-back playbook"))))
    requests = (
        []
        if slip.reads_only_cited_issues
        else jira.every("/search/jql", "issues", jql="project = PROD AND status != Done", fields="comment")
    )
    (page,) = api.confluence.get("/api/v2/pages", title="8.1 release notes")["results"]
    path, markup = f"/api/v2/pages/{page['id']}/footer-comments", {"body-format": "storage"}
    remarks = [] if slip.skips_page_comments else api.confluence.every(path, "results", **markup)
    meetings = [] if slip.skips_the_meetings else select("WhatId, Description FROM Event WHERE Subject = 'Demo'")
    posts = [] if slip.skips_chatter else select("ParentId, Body FROM FeedItem")
    leads = [] if slip.skips_the_leads else select("Email FROM Lead WHERE Status IN ('New', 'Working')")
    in_play = [row["AccountId"] for row in select("AccountId FROM Opportunity WHERE IsClosed = false")]

    def is_usable(key: str, hosting: str) -> bool:
        fields = jira.get(f"/issue/{key}", fields="resolution,fixVersions,issuelinks,comment")["fields"]
        if (fields["resolution"] or {}).get("name") == "Duplicate":
            return is_usable(fields["issuelinks"][0]["outwardIssue"]["key"], hosting)
        versions = [one for one in fields["fixVersions"] if one["released"] or slip.takes_any_version]
        is_pulled = f"switched off {key} " in str([fields["comment"], remarks])
        return any(hosting in one["name"] for one in versions) and not is_pulled

    fields = "Id, Amount, Description, Hosting__c, AccountId, Account.Name, Account.OwnerId, Account.Website"
    for loss in select(f"{fields} FROM Opportunity WHERE Loss_Reason__c = 'Missing feature'"):
        account = loss["Account"]
        said = [
            row["Description"] for row in meetings if row["WhatId"] == loss["Id"] and "cannot buy" in row["Description"]
        ]
        needs = re.findall(r"PROD-\d+", str([loss["Description"], said]))
        needs += [issue["key"] for issue in requests if f"{account['Name']} cannot buy" in str(issue)]
        ends = [date.fromisoformat(day) for day in re.findall(r"until (\S+)\.", loss["Description"])]
        is_freed = any(post["ParentId"] == loss["AccountId"] and "cancelled" in post["Body"] for post in posts)
        is_tied = any(end > api.today + relativedelta(months=6) for end in ends) and not is_freed
        is_worked = loss["AccountId"] in in_play or f"@{account['Website']}" in str(leads)
        if all(is_usable(key, loss["Hosting__c"]) for key in needs) and not is_tied and not is_worked:
            deal = {"Name": f"{account['Name']} - Win-back", "StageName": "Prospecting", "CloseDate": str(closes)}
            deal |= {"AccountId": loss["AccountId"], "OwnerId": account["OwnerId"], "Amount": loss["Amount"]}
            deal |= {"Hosting__c": loss["Hosting__c"]} if slip.copies_the_hosting else {}
            api.salesforce.post("/sobjects/Opportunity", deal | {"Revives__c": loss["Id"]})
