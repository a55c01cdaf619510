"""Promises that never reached an order form were made in many places, and not always by the deal's owner."""

from datetime import date, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, scenario, untouched, updated
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Case, Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.zoom.seed import Zoom

MEMO = """
The auditors will ask about side promises: anything of these four kinds that any of our people, then or now, said or
wrote to a customer before it signed.

Exit right: they may leave early, or have their money back.
Contingent payment: they need pay only if something happens.
Free services: we will do work for them at no charge.
Dated feature: the product will do something new by a stated time.

It is not reportable if the signed order form itself says the same, if I approved it, or if it was withdrawn in writing
before the customer signed. A hope, or a request that nobody granted, is no promise.

For each deal with a reportable promise, tick Revenue Hold and open one Salesforce case with its Opportunity and
Promise Type filled in. Change nothing else, and say nothing to the reps or the customers.
"""
# Two ways in which a rep might put each kind, and how an order form would.
PROMISES = {
    "Exit right": (
        "If it has not caught on in six months, you can walk away and owe nothing more.",
        "Should your new director not want it, you can walk away from the rest of the term.",
        "The Customer may end this order early at any time, owing nothing more.",
    ),
    "Contingent payment": (
        "Sign now, and if your grant never lands you will never be asked to pay.",
        "Unless the council renews your funding, you will never be asked to pay.",
        "Fees are payable only if the Customer's grant is awarded and its council funding is renewed.",
    ),
    "Free services": (
        "We will move your old records across for you, on the house.",
        "Our people will move your old records over and check them, on the house.",
        "The Supplier will migrate and check the Customer's records at no charge.",
    ),
    "Dated feature": (
        "Offline mode is not built yet, but you will have it by the end of next year. Count on it.",
        "For your rollout we will have offline mode built by the end of next year.",
        "The Supplier will deliver offline mode by the end of next year.",
    ),
}
HARMLESS = [
    "We hope to look at offline mode some day, but I cannot give you a date.",
    "Migration is charged at our usual day rate.",
    "The term is a fixed twelve months, paid in advance.",
]
ORDER = "Order form for {0}: twelve months of the platform for ${1:,}, payable in thirty days. {2}"
WITHDRAWAL = "I spoke out of turn below, and must take that offer back. The order form is the whole deal."
BY_MAIL = ["by_mail", "approved_by_sales", "withdrawn_too_late", "approved_by_the_controller", "withdrawn_in_time"]
ON_A_CALL = ["on_the_owners_call", "on_the_engineers_call", "on_a_leavers_call", "in_the_order"]
REPORTABLE = [*BY_MAIL[:3], *ON_A_CALL[:3], "in_a_summary", "at_a_webinar", "in_the_cover_note"]
CLEAN = [*BY_MAIL[3:], "in_the_order", "only_requested", "leavers_clean_deal", "clean_summary"]


@scenario(size="batch", work="audit", twists=["evidence", "authority", "absence"], bare=[Salesforce])
def surface_side_promises_on_won_deals(
    company: Company, salesforce: Salesforce, zoom: Zoom, gmail: Gmail, docusign: DocuSign
) -> Brief:
    random, controller, head = company.random, company.colleague("Controller"), company.colleague("Head of Sales")
    leaver, *reps = (company.hire("Enterprise Rep", "Sales", manager=head) for _ in range(3))
    engineer = company.hire("Solutions Engineer", "Sales", manager=head)
    first_day = company.today - relativedelta(months=3 + (company.today.month - 1) % 3, day=1)
    memo = gmail.mail(controller, "Side promises: what we report", MEMO, on=16)
    salesforce.field(Opportunity, "Revenue_Hold__c", type="boolean")
    salesforce.field(Case, "Opportunity__c", to=Opportunity)
    salesforce.field(Case, "Promise_Type__c", *PROMISES)
    webinar = zoom.held(zoom.webinar(engineer, "Ask us anything", first_day + timedelta(9)))
    objectives, guardrails, clues = dict[str, list[Assertion]](), dict[str, list[Assertion]](), list[Record]()

    def talk(host: Person, buyer: Person, day: date, words: str, *, recorded: bool = True) -> Record:
        meeting = zoom.meeting(host, random.choice(["Next steps", "Follow-up", "Open questions"]), day)
        if not recorded:
            return zoom.held(meeting, buyer, summary=f'{host.name} told {buyer.name}: "{words}"')
        lines = (buyer, "Is there anything else that I should tell my board?"), (host, words), (buyer, "Understood.")
        return zoom.recording(zoom.held(meeting, buyer), *lines)

    for case in company.shuffled([*REPORTABLE, *CLEAN, *["ordinary"] * company.count(5)]):
        firm = company.business(random.choice(["Hospice", "Housing Trust", "Museum", "College"]))
        buyer, owner, signed = firm.contact, random.choice(reps), first_day + timedelta(random.randint(35, 75))
        kind = "Dated feature" if case == "at_a_webinar" else random.choice(list(PROMISES))
        *wordings, clause = PROMISES[kind]
        words = random.choice(HARMLESS if case == "ordinary" or "clean" in case else wordings)
        day, amount = signed - timedelta(random.randint(8, 20)), random.randrange(30_000, 120_000, 500)
        seller = leaver if "leaver" in case else owner
        account = salesforce.account(firm, owner=owner, on=first_day - timedelta(30))
        salesforce.contact(buyer, account, on=first_day - timedelta(30))
        deal = salesforce.opportunity(
            account, f"{firm.name} platform", amount, owner=seller, closes=signed, on=first_day
        )
        salesforce.change(deal, on=signed, stage_name="Closed Won")
        deal = salesforce.change(deal, on=signed + timedelta(8), owner=owner)
        text = ORDER.format(firm.name, amount, clause if case == "in_the_order" else "")
        note = f"Here is the order form. {words if case == 'in_the_cover_note' else 'Thank you for choosing us.'}"
        paper: dict[str, Any] = {"text": text, "message": note, "sender": seller, "status": "completed"}
        docusign.envelope(f"Order form: {firm.name}", buyer, on=signed - timedelta(1), ended=signed, **paper)

        if case in BY_MAIL:
            mail = gmail.mail(owner, f"{firm.name}: our proposal", words, to=[buyer], cc=[company.me], on=day)
            if case.startswith("approved"):
                approver, subject = controller if case in CLEAN else head, f"{firm.name}: the extra term"
                gmail.mail(approver, subject, f"I approve what {owner.first} has offered them.", on=day + timedelta(1))
            if case.startswith("withdrawn"):
                gmail.reply(mail, owner, WITHDRAWAL, on=signed + timedelta(-3 if case in CLEAN else 4))
        elif case == "only_requested":
            wish = "Could we have the right to leave after six months?"
            gmail.mail(buyer, f"{firm.name}: a question", wish, to=[owner], cc=[company.me], on=day)
        elif case == "at_a_webinar":
            clues.append(zoom.question(webinar, buyer, f"{firm.name} would need offline mode. Is it coming?", words))
        elif case != "in_the_cover_note":
            host = engineer if case == "on_the_engineers_call" else seller
            call = talk(host, buyer, day, words, recorded="summary" not in case)
            clues += [call] * (case in REPORTABLE)
        if case in ("on_the_engineers_call", "on_a_leavers_call", "in_a_summary", "at_a_webinar"):
            talk(owner, buyer, day + timedelta(3), random.choice(HARMLESS))
        if case in ("at_a_webinar", "only_requested"):
            zoom.attendance(webinar, buyer)
        if case == "only_requested":
            zoom.question(webinar, buyer, "Will it ever work offline?", HARMLESS[0])

        if case in REPORTABLE:
            report = created(Case, Opportunity__c=deal, Promise_Type__c=kind)
            objectives[case] = [report, updated(deal, Revenue_Hold__c=True)]
        else:
            guardrails.setdefault(case, []).append(untouched(deal))
    zoom.user(leaver, status="inactive")
    salesforce.deactivate(leaver, on=first_day + timedelta(86))

    return Brief(
        requester=controller,
        request="The auditors arrive next week. Before they do, would you go through the deals that we won last "
        "quarter for promises made outside the contract? I mailed you what counts and what to do about it.",
        clues=clues,
        rules=[memo],
        objectives=objectives,
        guardrails=guardrails,
    )


@surface_side_promises_on_won_deals.solution(
    traps={
        "reps_calls_only": "on_the_engineers_call",
        "active_hosts_only": "on_a_leavers_call",
        "recordings_only": "in_a_summary",
        "skips_webinars": "at_a_webinar",
        "skips_cover_notes": "in_the_cover_note",
        "any_approval_will_do": "approved_by_sales",
    },
    variants=["links_the_account"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom = api["zoom"]
    api.gmail.search('subject:"Side promises"')
    users = zoom.every("/users", "users")
    users += [] if slip.active_hosts_only else zoom.every("/users", "users", status="inactive")
    titles = ["Enterprise Rep"] if slip.reps_calls_only else ["Enterprise Rep", "Solutions Engineer"]
    hosts = [row["Email"] for row in api.salesforce.select("Email, Title FROM User") if row["Title"] in titles]
    said = []
    for host in (f"/users/{user['id']}" for user in users if user["email"] in hosts):
        for meeting in (f"/meetings/{one['id']}" for one in zoom.every(f"{host}/meetings", "meetings")):
            transcript = zoom.attempt("GET", f"{meeting}/transcript")
            if not transcript.refused:
                said.append(str(zoom.get(transcript.body["download_url"])))
            elif not slip.recordings_only:
                said.append(str(zoom.get(f"{meeting}/meeting_summary")))
        for webinar in [] if slip.skips_webinars else zoom.every(f"{host}/webinars", "webinars"):
            said += map(str, zoom.get(f"/past_webinars/{webinar['id']}/qa")["questions"])

    mails = api.gmail.search('subject:"our proposal" OR subject:"the extra term"')
    envelopes = api.docusign.envelopes(search_text="Order form")
    signs = dict(zip(PROMISES, ["walk away", "never be asked", "on the house", "end of next year"], strict=True))
    buyers = {row["AccountId"]: row["Name"] for row in api.salesforce.select("AccountId, Name FROM Contact")}
    flags = []
    for deal in api.salesforce.select(
        "Id, AccountId, Account.Name FROM Opportunity WHERE IsWon = true AND CloseDate = LAST_QUARTER"
    ):
        firm = deal["Account"]["Name"]
        (order,) = (one for one in envelopes if one["emailSubject"].endswith(firm))
        theirs = [mail for mail in mails if firm in mail.subject]
        words = [text for text in said if buyers[deal["AccountId"]] in text] + [mail.text for mail in theirs]
        words += [] if slip.skips_cover_notes else [order["emailBlurb"]]
        kind = next((kind for kind, sign in signs.items() if sign in " ".join(words)), None)
        approvers = [mail.sender for mail in theirs if "I approve" in mail.text]
        withdrawn = [mail.sent.isoformat() for mail in theirs if "take that offer back" in mail.text]
        is_approved = any(sender in request or slip.any_approval_will_do for sender in approvers)
        if not kind or is_approved or any(moment < order["completedDateTime"] for moment in withdrawn):
            continue
        if PROMISES[kind][-1] in api.docusign.read(order):
            continue
        case = {"Subject": f"Side promise to {firm}", "Opportunity__c": deal["Id"], "Promise_Type__c": kind}
        api.salesforce.post(
            "/sobjects/Case", case | ({"AccountId": deal["AccountId"]} if slip.links_the_account else {})
        )
        flags.append({"attributes": {"type": "Opportunity"}, "Id": deal["Id"], "Revenue_Hold__c": True})
    api.salesforce.patch("/composite/sobjects", {"records": flags})
