"""Three builders price the same lifts. The cheapest quote should stand for the job, if it is still a quote at all."""

from collections import defaultdict
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Opportunity
from simulators.salesforce.seed import Salesforce

RULES = """
One project, one number

Every quote in Salesforce, open or closed, carries the Key of its project in the Tenders base. Contractors call a job
what they like, so go by planning reference or site. Each phase is a project. One quote on each project is Primary.

Until the main contract is awarded, that is the lowest live quote, forecast as Best Case. The rest are Omitted, live
or not, and keep their stage. A quote is live if it is open, the contractor has been given it and is still bidding,
and its price still holds. Contractors get their quotes only through the Lift quotes folder.

Once it is awarded, the winner's quote is Primary, at Negotiation/Review and Commit, and the rest are Closed Lost. If
an award is rescinded, the winner's quote and any that were closed after the award go back to Proposal/Price Quote,
and the project counts as never awarded.

Mind that reps move a quote to Proposal/Price Quote as soon as it is drafted, and seldom touch it again. Valid Until
is not retyped when the Chief Estimator agrees to hold a price for longer, and the Tenders base's Status lags the
news too. Leave those as they are, with everything else that these rules do not name. Delete nothing.
"""
QUOTE = "Quotation {number} for {firm}. Supply and installation of passenger lifts at {site}: ${amount:,}."
AWARD = "The client confirms that the main contract at {site} has been awarded to {firm}."
RESCINDED = "Our letter about {site} is rescinded, as no bond was lodged. All remaining tenders are under review again."
HELD = "Agreed. We will hold the price of {number} until {day}."
BUILDINGS = ["Apartments", "Tower", "Residences", "Lofts", "Court", "Block", "New Build", "Redevelopment"]
QUOTED, AGREED, LOST = "Proposal/Price Quote", "Negotiation/Review", "Closed Lost"
CASES = ["lapsed", "held_by_mail", "held_on_the_quote", "never_sent", "pulled_out", "awarded", "award_by_phone"]


class Quote(NamedTuple):
    firm: Business
    number: str
    deal: Opportunity
    file: File


@scenario(size="batch", work="deduplicate", twists=["stale", "paging"], bare=[Salesforce])
def count_multi_bidder_projects_once(
    company: Company,
    salesforce: Salesforce,
    airtable: Airtable,
    drive: GoogleDrive,
    gmail: Gmail,
    calendar: GoogleCalendar,
) -> Brief:
    random, head, estimator = company.random, company.colleague("Head of Sales"), company.hire("Chief Estimator")
    rep, agent = company.hire("New Lifts Rep", "Sales", manager=head), company.business("Surveyors").contact
    keys, references, numbers = company.numbers("PRJ-"), company.numbers("PL/"), company.numbers("LQ-")
    rules, folder = drive.doc("One project, one number", RULES, owner=head, on=100), drive.folder("Lift quotes", on=400)
    salesforce.field(Opportunity, "Project_Key__c")
    salesforce.field(Opportunity, "Primary__c", type="boolean")
    salesforce.field(Opportunity, "Valid_Until__c", type="date")
    columns: dict[str, Any] = {"Key": "text", "Planning reference": "text", "Site": "text"}
    register = airtable.table("Tenders", "Projects", columns | {"Status": ["Out to tender", "Awarded"]})
    builders = {firm: salesforce.account(firm, on=500) for firm in map(company.business, ["Construction"] * 8)}

    def quote(firm: Business, site: str, reference: str, amount: int, *, lapsed: bool, sent: bool) -> Quote:
        number, age = next(numbers), random.randint(50, 80)
        text = QUOTE.format(number=number, firm=firm.name, site=site, amount=amount)
        file = drive.file(f"{number}.pdf", text, folder=folder, on=age)
        drive.share(file, estimator, "commenter", on=age)
        drive.share(file, firm.contact if sent else rep, "commenter", on=age)
        fields: dict[str, Any] = {
            "description": random.choice([f"Planning reference {reference}.", f"Site: {site}."]),
            "Valid_Until__c": company.ago(random.randint(3, 9) if lapsed else -random.randint(10, 40)),
        }
        name = f"{number} {random.choice(BUILDINGS)}"
        deal = salesforce.opportunity(builders[firm], name, amount, stage=QUOTED, owner=rep, on=age, **fields)
        return Quote(firm, number, deal, file)

    objectives, clues, allowed = defaultdict[str, list[Assertion]](list), list[Any](), []
    campus = company.business("Estates")
    for case in company.shuffled([*CASES, "rescinded", "phase 1", "phase 2", *["lowest"] * company.count(1)]):
        key, reference, place = next(keys), next(references), company.business("Estates")
        site = f"{campus.street}, {campus.city}, {case}" if "phase" in case else f"{place.street}, {place.city}"
        status = "Awarded" if case == "rescinded" else "Out to tender"
        (project,) = airtable.rows(register, (key, reference, site, status), on=90)
        firms, price = random.sample(list(builders), 3), random.randrange(180_000, 640_000, 500)
        lapsed = case in ("lapsed", "held_by_mail", "held_on_the_quote")
        low = quote(firms[0], site, reference, price, lapsed=lapsed, sent=case != "never_sent")
        middle, high = (
            quote(firm, site, reference, price + extra, lapsed=False, sent=True)
            for firm, extra in zip(firms[1:], sorted(random.sample(range(2_000, 40_000, 500), 2)), strict=True)
        )
        meeting = calendar.event(
            rep,
            f"Tender queries, {low.number}",
            calendar.at(-random.randint(14, 40), random.randint(9, 16)),
            guests=[low.firm.contact],
            on=45,
        )
        primary, stages = low, [QUOTED] * 3
        held = HELD.format(number=low.number, day=company.ago(-random.randint(20, 45)))
        if case in ("lapsed", "held_on_the_quote"):
            asked = drive.comment(low.file, low.firm.contact, "The client is slow. Can this price stand?", on=14)
            answer = drive.reply(asked, estimator, "Sorry, no: steel is up." if case == "lapsed" else held, on=13)
            clues += [answer] * (case != "lapsed")
        if case == "held_by_mail":
            clues.append(gmail.mail(estimator, f"Re: {low.number}", held, on=12))
        if case == "pulled_out":
            calendar.respond(meeting, low.firm.contact, "declined", "No need: we have withdrawn our tender.", on=42)
        if case in ("lapsed", "never_sent", "pulled_out", "rescinded"):
            primary = middle
        if case in ("awarded", "award_by_phone"):
            primary, stages, news = high, [LOST, LOST, AGREED], AWARD.format(site=site, firm=high.firm.name)
            by_mail = case == "awarded"
            clues.append(
                gmail.mail(agent, "Tender", news, on=6) if by_mail else airtable.comment(project, rep, news, on=8)
            )
        if case == "rescinded":
            stages[0] = LOST
            salesforce.change(low.deal, on=34, stage_name=LOST, close_date=company.ago(34))
            gmail.mail(agent, "Tender", AWARD.format(site=site, firm=high.firm.name), on=25)
            salesforce.change(middle.deal, on=23, stage_name=LOST, close_date=company.ago(23))
            salesforce.change(high.deal, on=23, stage_name=AGREED, Primary__c=True)
            clues.append(
                gmail.mail(
                    agent,
                    "Tender",
                    "Please see the letter.",
                    attachments={"letter.pdf": RESCINDED.format(site=site)},
                    on=4,
                )
            )
        for one, stage in zip((low, middle, high), stages, strict=True):
            forecast = "Omitted" if one is not primary else "Commit" if stage == AGREED else "Best Case"
            state = {"Primary__c": one is primary, "stage_name": stage, "forecast_category_name": forecast}
            objectives["phases" if "phase" in case else case].append(updated(one.deal, Project_Key__c=key, **state))
            if stages != [QUOTED] * 3:
                allowed.append(updated(one.deal, probability=ANY, close_date=ANY))

    return Brief(
        requester=head,
        request="We quote lifts to every contractor who bids for a building, and the Salesforce pipeline counts each "
        "quote as a job of its own. Before I show it to the board, please make each project count once. I wrote "
        "down how in 'One project, one number', in Drive.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
        allowed=allowed,
    )


@count_multi_bidder_projects_once.solution(
    traps={
        "skips_quote_comments": "held_on_the_quote",
        "takes_quoted_for_sent": "never_sent",
        "skips_the_meetings": "pulled_out",
        "skips_project_comments": "award_by_phone",
        "reopens_every_quote": "rescinded",
    },
    variants=["saves_one_by_one"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("One project, one number"))
    fields = "Id, Name, Amount, Description, StageName, CloseDate, Valid_Until__c, Account.Name, Account.Website"
    deals = api.salesforce.select(f"{fields}, Owner.Email FROM Opportunity ORDER BY Amount")
    files = {file["name"]: file for file in api.drive.inside(api.drive.named("Lift quotes"))}
    mails = api.gmail.search("subject:Tender OR subject:LQ")
    news = [(str(mail.sent), api.gmail.attachment(mail) if mail.attachments else mail.text) for mail in mails]
    news = [(day, " ".join(text.split())) for day, text in news]
    meetings = [] if slip.skips_the_meetings else api.calendar.events(deals[0]["Owner"]["Email"], q="Tender")

    def is_live(deal: Any) -> bool:
        number = deal["Name"].split()[0]
        file = files[f"{number}.pdf"]
        readers = api.drive.get(f"/files/{file['id']}/permissions", fields="permissions(emailAddress)")
        if deal["Account"]["Website"] not in str(readers) and not slip.takes_quoted_for_sent:
            return False
        if any(number in event["summary"] and "withdrawn" in str(event) for event in meetings):
            return False
        comments = [] if slip.skips_quote_comments else api.drive.comments(file)
        return deal["Valid_Until__c"] >= str(api.today) or f"hold the price of {number}" in str([news, comments])

    changes = {}
    for project, comments in api.airtable.discussed("Tenders", "Projects"):
        signs = f"Planning reference {project['Planning reference']}.", f"Site: {project['Site']}."
        quotes = [deal for deal in deals if deal["Description"] in signs]
        remarks = [] if slip.skips_project_comments else [(one["createdTime"], one["text"]) for one in comments]
        told = [(day, text) for day, text in news + remarks if f" {project['Site']}" in text]
        stages = {deal["Id"]: deal["StageName"] for deal in quotes}
        if told and "rescinded" in told[-1][1]:
            reopened = [deal["Id"] for deal in quotes if deal["CloseDate"] > told[0][0] or slip.reopens_every_quote]
            stages |= dict.fromkeys(reopened, QUOTED)
        if winner := next((deal for deal in quotes if told and deal["Account"]["Name"] in told[-1][1]), None):
            stages = dict.fromkeys(stages, LOST) | {winner["Id"]: AGREED}
        primary = winner or next(deal for deal in quotes if stages[deal["Id"]] != LOST and is_live(deal))
        for id, stage in stages.items():
            forecast = "Omitted" if id != primary["Id"] else "Commit" if winner else "Best Case"
            state = {"Primary__c": id == primary["Id"], "StageName": stage, "ForecastCategoryName": forecast}
            changes[id] = {"Project_Key__c": project["Key"], **state}
    if slip.saves_one_by_one:
        for id, change in changes.items():
            api.salesforce.patch(f"/sobjects/Opportunity/{id}", change)
    else:
        records = [{"attributes": {"type": "Opportunity"}, "Id": id, **change} for id, change in changes.items()]
        api.salesforce.patch("/composite/sobjects", {"records": records})
