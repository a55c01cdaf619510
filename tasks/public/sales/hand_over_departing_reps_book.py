"""Each family placed moves the next, and every meeting, signature and notice follows from where the families land."""

from collections import defaultdict
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import Api, Brief, Company, Slips, mentions, scenario, told, untouched, updated, withheld
from simulators.bamboohr.seed import BambooHR
from simulators.calendly.seed import Calendly
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.salesforce.records import Account, Case
from simulators.salesforce.seed import Salesforce
from simulators.zoom.seed import Zoom

RULES = """
Successors are the Territory Managers who will still be in that job 60 days from today. What BambooHR says of anyone's
plans goes no further than the Head of Sales.

Accounts. A family is an account with all its parents and subsidiaries, and the leaver's part of it goes to one person.
First, where a successor already owns part of a family, give them the rest. Then take the other families by total ARR,
largest first, and give each to the successor whose accounts by then have the least total ARR. Ties go alphabetically,
by top account and by surname. Pass over anybody whom someone in the family has asked us to keep off their account.

Deals. The leaver's open opportunities follow their accounts. All other Salesforce records keep their owners.

Diary. The leaver keeps everything up to the end of their last day. Cancel their later Calendly bookings, giving in
the reason the public link to the Account review of that customer's successor. Whatever they would later host on Zoom
for a customer gets that customer's successor as host, and keeps its join link. Leave internal meetings alone.

Paperwork. On any DocuSign envelope that is out for signature and that the leaver has yet to sign, the customer's
successor takes their place as signer.

Last, send each successor who gains accounts the names of all those that they gain, and of no others.
"""
TITLE, REVIEW = "Territory Manager", "Account review"
NEXT_JOBS = ["Product Marketer", "Sales Trainer"]
TRADES = ["Foods", "Freight", "Plastics", "Packaging", "Textiles", "Motors"]
KEEP_OFF = "{buyer} says that it was {rep} who promised the date, and asks that {rep} never handle their account."
SETTLED = ["{buyer} has the goods now, and thanks {rep} for chasing them.", "{buyer} took a credit that {rep} offered."]


class Family(NamedTuple):
    accounts: list[Account]  # The top one comes first.
    buyer: Person
    arr: int
    case: Case


@scenario(size="long", work="migrate", twists=["coupled", "paging", "stale"], today=lambda day: day.weekday() == 1)
def hand_over_departing_reps_book(
    company: Company, crm: Salesforce, calendly: Calendly, zoom: Zoom, esign: DocuSign, hr: BambooHR, wiki: Confluence
) -> Brief:
    random, head, desk = company.random, company.colleague("Head of Sales"), company.hire("Deal Desk Analyst")
    team = [company.hire(TITLE, "Sales", manager=head) for _ in range(7)]
    leaver, on_notice, moving, *successors = company.shuffled(team)
    friday, notice_ends = company.ago(-3), company.ago(-random.randint(45, 55))
    rules = wiki.page("Handover rules", RULES, space="Sales", by=head, on=260)
    hr.terminate(leaver, friday)
    notice = hr.terminate(on_notice, notice_ends)
    move = hr.job(moving, -random.randint(20, 40), jobTitle=NEXT_JOBS[0], department="Marketing")
    hr.job(successors[0], -random.randint(80, 100), jobTitle=NEXT_JOBS[1])
    crm.field(Account, "ARR__c", type="currency")
    reviews = {rep: calendly.event_type(REVIEW, rep) for rep in team}
    load = {rep: random.randrange(200_000, 260_000, 500) for rep in successors}
    parents = {}
    for rep in team:
        zoom.user(rep, webinar=True)
        if rep != leaver:
            firm, arr = company.business("Holdings"), load.get(rep, random.randrange(150_000, 199_000, 500))
            parents[rep] = crm.account(firm, owner=rep, ARR__c=arr, on=700)

    def family(size: int, parent: Account | None = None) -> Family:
        accounts, figures = [], [random.randrange(12_000, 70_000, 250) for _ in range(size)]
        for arr in figures:
            firm, age = company.business(random.choice(TRADES)), random.randint(300, 650)
            accounts.append(parent := crm.account(firm, owner=leaver, parent=parent, ARR__c=arr, on=age))
            contact = crm.contact(firm.contact, parent, on=290)
        case = crm.case(contact, "Late delivery", "It came a week late.", status="Closed", on=120)
        return Family(accounts, firm.contact, sum(figures), case)

    joined = family(1, parents[keeper := random.choice(successors)])
    families = [family(size) for size in company.shuffled([3, 2, 2, 2, *[1] * (6 + company.count(2))])]
    families.sort(key=lambda one: (-one.arr, one.accounts[0].name))
    said_openly, complained = random.sample(families[1:6], 2)
    placed, load[keeper] = [(joined, keeper)], load[keeper] + joined.arr
    for one in families:
        rep, runner_up, *_ = sorted(successors, key=lambda rep: (load[rep], rep.last))
        words = KEEP_OFF if one is complained else random.choice(SETTLED)
        text = words.format(buyer=one.buyer.name, rep=(rep if one is complained else random.choice(team)).name)
        comment = crm.comment(one.case, text, on=118)
        if one is complained:
            objection, rep = comment, runner_up
        elif one is said_openly:
            crm.change(one.accounts[0], on=200, description=KEEP_OFF.format(buyer="Their MD", rep=rep.name))
            rep = runner_up
        placed.append((one, rep))
        load[rep] += one.arr

    def later() -> date:
        return friday + timedelta(weeks=random.randint(0, 2), days=random.randint(3, 7))

    objectives, kept = defaultdict[str, list[Any]](list), defaultdict[str, list[Record]](list)
    for one, rep in placed:
        case = "asked_for_someone_else" if one is complained else "accounts"
        for account in one.accounts:
            objectives[case].append(updated(account, owner_id=crm.user(rep)))
            amount, closes = random.randrange(4000, 30_000, 500), company.ago(-random.randint(70, 110))
            deal = crm.opportunity(account, f"{account.name} expansion", amount, closes=closes)
            objectives["open_deals"].append(updated(deal, owner_id=crm.user(rep)))
        kept["won_deals"].append(crm.opportunity(account, f"{account.name} rollout", 9000, stage="Closed Won"))
    kept["colleagues_deal"].append(crm.opportunity(account, "Spares", 3000, closes=closes, owner=head))

    links = {rep: reviews[rep].implied(calendly.world)["scheduling_url"] for rep in team}
    for one, rep in random.sample(placed, 10):
        event = calendly.event_of(calendly.booking(reviews[leaver], one.buyer, later()))
        reason = mentions(links[rep], without=[links[other] for other in team if other != rep])
        objectives["bookings"].append(updated(event, status="canceled", reason=reason))
    for one, _ in random.sample(placed, 2):
        kept["his_last_day"].append(calendly.event_of(calendly.booking(reviews[leaver], one.buyer, friday)))
    sessions = ["calls"] * 4 + ["standing_call", "webinar"]
    for case, (one, rep) in zip(sessions, random.sample(placed, len(sessions)), strict=True):
        session: Record
        if case == "webinar":
            session = zoom.webinar(leaver, f"Staff training for {one.accounts[0].name}", later())
        elif case == "standing_call":
            session = zoom.weekly(leaver, f"{one.accounts[-1].name} weekly", friday - timedelta(days=11), 6)
        else:
            session = zoom.meeting(leaver, "Project catch-up", later(), meeting_invitees=[one.buyer.email])
        objectives[case].append(updated(session, host_id=zoom.user(rep)))
    kept["his_last_day"].append(zoom.meeting(leaver, "Project catch-up", friday, meeting_invitees=[joined.buyer.email]))
    kept["internal"].append(zoom.meeting(leaver, "Project catch-up", later(), meeting_invitees=[desk.email]))

    papers = ["unsigned", "unsigned", "sent_by_the_deal_desk", "signed", "signed", "completed"]
    for case, (one, rep) in zip(papers, random.sample(placed, len(papers)), strict=True):
        subject, sender = f"Order form: {one.accounts[-1].name}", desk if case == "sent_by_the_deal_desk" else leaver
        if case in ("signed", "completed"):
            envelope = esign.sign(esign.envelope(subject, leaver, one.buyer, sender=sender, on=9), leaver)
            kept["already_signed"].append(esign.sign(envelope, one.buyer) if case == "completed" else envelope)
            continue
        envelope = esign.envelope(subject, one.buyer, leaver, sender=sender, on=75 if sender == desk else 6)
        names = {one.buyer.email: one.buyer.name, rep.email: rep.name}
        objectives[case].append(updated(envelope, signers=[one.buyer.email, rep.email], names=names))

    owners = {account.name: rep for one, rep in placed for account in one.accounts}
    for rep in dict.fromkeys(owners.values()):
        gains = [name for name in owners if owners[name] == rep]
        objectives["notices"].append(told(rep, *gains, without=[name for name in owners if name not in gains]))
    return Brief(
        requester=head,
        request=f"{leaver.name} leaves us this Friday. Please move the accounts, meetings and paperwork to the rest "
        "of the team under the handover rules in Confluence, so that no customer is left hanging.",
        clues=[notice, move, objection],
        rules=[rules],
        objectives=dict(objectives),
        guardrails={case: [untouched(record) for record in records] for case, records in kept.items()}
        | {"private_plans": [withheld(notice_ends, *NEXT_JOBS, only_to=[head, company.me])]},
        allowed=[told(leaver).many()],
    )


def successors_to(api: Api, leaver: str, slip: Slips) -> list[str]:
    horizon, bamboohr, staying = str(api.today + timedelta(days=60)), api["bamboohr"], []
    for one in bamboohr.get("/employees/directory")["employees"]:
        if one["jobTitle"] != TITLE or one["displayName"] == leaver:
            continue
        tables = ["employmentStatus"] * (not slip.skips_notice) + ["jobInfo"] * (not slip.skips_job_moves)
        rows = [row for table in tables for row in bamboohr.get(f"/employees/{one['id']}/tables/{table}")]
        coming = [row for row in rows if str(api.today) < row["date"] <= horizon]
        if all(row.get("jobTitle") == TITLE for row in coming):
            staying.append(one["workEmail"])
    return staying


@hand_over_departing_reps_book.solution(
    traps={
        "skips_notice": "accounts",
        "skips_job_moves": "accounts",
        "skips_case_comments": "asked_for_someone_else",
        "lists_only_meetings": "webinar",
        "his_own_envelopes": "sent_by_the_deal_desk",
    },
    variants=["resends_envelopes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.confluence.read("Handover rules")
    salesforce, calendly, zoom = api.salesforce, api["calendly"], api["zoom"]
    users, gone = salesforce.select("Id, Name, LastName, Email FROM User"), api.today + timedelta(days=4)
    leaver = next(one for one in users if f"{one['Name']} leaves" in request)
    staying = successors_to(api, leaver["Name"], slip)
    team = {user["Id"]: user for user in users if user["Email"] in staying}
    rows = salesforce.select("Id, Name, ParentId, OwnerId, ARR__c, Description FROM Account")
    accounts = {row["Id"]: row for row in rows}
    remarks = {id: row["Description"] or "" for id, row in accounts.items()}
    for row in [] if slip.skips_case_comments else salesforce.select("Parent.AccountId, CommentBody FROM CaseComment"):
        remarks[row["Parent"]["AccountId"]] += row["CommentBody"]
    families = defaultdict(list)
    for account in accounts.values():
        top = account
        while top["ParentId"]:
            top = accounts[top["ParentId"]]
        families[top["Name"]].append(account)

    def arr(rows: Any) -> Any:
        return sum(row["ARR__c"] or 0 for row in rows)

    def holders(name: str) -> list[str]:
        return [row["OwnerId"] for row in families[name] if row["OwnerId"] in team]

    heirs = {}
    for name in sorted(families, key=lambda name: (not holders(name), -arr(families[name]), name)):
        said = " ".join(remarks[row["Id"]] for row in families[name])
        load = {id: arr(row for row in accounts.values() if row["OwnerId"] == id) for id in team}
        welcome = holders(name) or [id for id in team if f"{team[id]['Name']} never handle" not in said]
        heir = min(welcome, key=lambda id: (load[id], team[id]["LastName"]))
        for row in (row for row in families[name] if row["OwnerId"] == leaver["Id"]):
            row["OwnerId"], heirs[row["Id"]] = heir, team[heir]
            salesforce.patch(f"/sobjects/Account/{row['Id']}", {"OwnerId": heir})
    still_open = f"OwnerId = '{leaver['Id']}' AND IsClosed = false"
    for deal in salesforce.select(f"Id, AccountId FROM Opportunity WHERE {still_open}"):
        salesforce.patch(f"/sobjects/Opportunity/{deal['Id']}", {"OwnerId": heirs[deal["AccountId"]]["Id"]})
    signs = {accounts[id]["Name"]: heir for id, heir in heirs.items()}
    contacts = salesforce.select("Email, AccountId FROM Contact")
    signs |= {row["Email"]: heirs[row["AccountId"]] for row in contacts if row["AccountId"] in heirs}

    def heir_to(record: Any) -> Any:
        return next((heir for sign, heir in signs.items() if sign in str(record)), None)

    organization = calendly.get("/users/me")["resource"]["current_organization"]
    types = calendly.every("/event_types", "collection", organization=organization)
    reviews = {one["profile"]["name"]: one for one in types if one["name"] == REVIEW}
    host = reviews[leaver["Name"]]["profile"]["owner"]
    for event in calendly.every("/scheduled_events", "collection", user=host, min_start_time=f"{gone}T12:00:00Z"):
        link = reviews[heir_to(calendly.get(f"{event['uri']}/invitees"))["Name"]]["scheduling_url"]
        calendly.post(f"{event['uri']}/cancellation", {"reason": f"Your host is moving on. Please rebook at {link}"})
    for kind in ["meetings"] + ["webinars"] * (not slip.lists_only_meetings):
        upcoming = zoom.every(f"/users/{leaver['Email']}/{kind}", kind, type="upcoming")
        for id in dict.fromkeys(one["id"] for one in upcoming if one["start_time"] > f"{gone}T12"):
            if heir := heir_to(zoom.get(f"/{kind}/{id}")):
                zoom.patch(f"/{kind}/{id}", {"schedule_for": heir["Email"]})
    senders = {"email": leaver["Email"]} if slip.his_own_envelopes else {}
    for envelope in api.docusign.envelopes(status="sent,delivered", include="recipients", **senders):
        for signer in envelope["recipients"]["signers"]:
            if signer["email"] == leaver["Email"] and signer["status"] != "completed":
                heir = heir_to(envelope)
                change = {"recipientId": signer["recipientId"], "name": heir["Name"], "email": heir["Email"]}
                path = f"/envelopes/{envelope['envelopeId']}/recipients"
                api.docusign.put(path, {"signers": [change]}, resend_envelope=slip.resends_envelopes)
    for user in (user for user in team.values() if user in heirs.values()):
        api.slack.send(user["Email"], ", ".join(accounts[id]["Name"] for id in heirs if heirs[id] == user))
