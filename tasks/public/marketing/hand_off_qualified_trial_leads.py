"""Two weeks of trial sign-ups are scored by hand. Each one wrongly passed or held back moves the whole rotation."""

from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from itertools import cycle
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business, Person
from simulators.hubspot import records as crm
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.zoom.seed import Zoom

MODEL = """
# Score
Every contact who is on trial gets a Trial score, even one who can never qualify. Add:
- 30 if their company has 200 or more employees, and otherwise 10.
- 15 if their job title is Director or Head of something.
- 5 for each different guide that they have downloaded, up to 15.
- 15, once, if they spent 20 minutes or more in all at one of our Trial clinic webinars.
- 15, once, if they have asked us anything about price, wherever they asked.

# Who goes to sales
It takes {bar} points. Students never qualify, and we take a person's own word for that, wherever they gave it. Nor does
anyone at one of our partners, or at a customer or any company that a customer owns, however indirectly. Of several who
qualify at one company, only the top scorer goes.

# Handing over
Set the lifecycle stage to Sales Qualified Lead, and give the contact an owner. If a current colleague owns the company,
it is theirs. The rest go round the rotation, oldest contact first: {rota}. Pass over a rep who is on approved leave
today, or who is working out their notice. Change nothing else, on these contacts, the others or their companies.
"""
GUIDES = ["Buyer's checklist", "Migration guide", "Security overview", "Reporting cookbook"]
JUNIOR, SENIOR = ["Analyst", "Team Lead", "Coordinator"], ["Head of Operations", "Finance Director"]
ROLE = "What best describes you?"


class Trial(NamedTuple):
    case: str
    person: Person
    contact: crm.Contact
    score: int
    goes: bool


@scenario(size="batch", work="route", twists=["evidence", "coupled"])
def hand_off_qualified_trial_leads(
    company: Company, hubspot: HubSpot, zoom: Zoom, bamboohr: BambooHR, notion: Notion
) -> Brief:
    random, host = company.random, company.colleague("Campaign Manager")
    *reps, leaver = [company.hire("Inbound Rep", "Sales") for _ in range(7)]
    on_leave, under_notice, turned_down, *_ = reps
    rota = company.shuffled(reps)
    text = MODEL.format(bar=random.choice([55, 60]), rota=", ".join(rep.name for rep in rota))
    model = notion.page("Trial scoring model", text, by=company.colleague("Head of Marketing"), on=140)
    bamboohr.leave(on_leave, company.ago(1), company.ago(-6), amount=40)
    bamboohr.leave(turned_down, company.today, status="denied", amount=8)
    resignation = bamboohr.terminate(under_notice, company.ago(-random.randint(18, 25)))
    hubspot.property(crm.Contact, "on_trial", "Yes", "No")
    hubspot.property(crm.Contact, "trial_score", type="number")
    hubspot.property(crm.Contact, "guide_downloaded", description="Set by the form each time that they take a guide.")
    trials, accounts = list[Trial](), dict[Business, crm.Company]()
    hours = random.sample(range(96), 60)

    def firm(*, large: bool = True, **properties: Any) -> Business:
        business = company.business(random.choice(["Freight", "Clinics", "Foods", "Energy", "Lettings"]))
        size = random.randrange(200, 900, 10) if large else random.randrange(20, 190, 10)
        usual: dict[str, Any] = {"numberofemployees": size, "owner": None}
        accounts[business] = hubspot.company(business, on=random.randint(20, 300), **usual | properties)
        return business

    def trial(case: str, score: int, at: Business, *downloads: int, senior: bool = True, goes: bool = True) -> Trial:
        """`downloads` pick from the guides."""
        person, guides = company.person(at, random.choice(SENIOR if senior else JUNIOR)), company.shuffled(GUIDES)
        joined = datetime.combine(company.ago(14), time(8)) + timedelta(hours=hours.pop())
        contact = hubspot.contact(person, accounts[at], owner=None, on_trial="Yes", on=joined)
        for n, pick in enumerate(downloads):
            contact = hubspot.change(contact, guide_downloaded=guides[pick], on=8 - n)
        trials.append(Trial(case, person, contact, score, goes))
        return trials[-1]

    for _ in range(company.count(2)):
        trial("downloads", 60, firm(), 0, 1, 2)
        trial("low_score", 15, firm(large=False), 0, senior=False, goes=False)
    trial("downloads", 60, firm(), 0, 1, 2, 3)
    trial("repeat_download", 40, firm(), 0, 1, 0, senior=False, goes=False)
    trial("owned_account", 60, firm(owner=company.colleague("Account Executive")), 0, 1, 2)
    trial("owner_has_left", 60, firm(owner=leaver), 0, 1, 2)
    hubspot.deactivate(leaver)
    attended, rejoined = trial("attended", 65, firm(), 0), trial("attended", 60, firm())
    dropped_in, absent = (trial("did_not_attend", 50, firm(), 0, goes=False) for _ in range(2))
    by_phone = trial("asked_by_phone", 60, firm())
    asked = hubspot.call("Trial welcome", by_phone.contact, text="They asked what fifty seats would cost.", on=5)
    hubspot.call("Trial welcome", absent.contact, text="They asked how to import a spreadsheet.", on=6)
    in_the_clinic = trial("asked_in_the_clinic", 60, firm(), senior=False)
    trial("outscored", 60, shared := firm(), 0, 1, 2, goes=False)
    colleague = trial("top_scorer", 70, shared, 0, 1)
    student = trial("student", 60, firm(), 0, 1, 2, senior=False, goes=False)
    trial("partner", 60, firm(type="PARTNER"), 0, 1, 2, goes=False)
    trial("listed_partner", 60, reseller := firm(), 0, 1, 2, goes=False)
    hubspot.static_list("Trade show stands", accounts[shared], accounts[firm()], on=15)
    partners = hubspot.static_list("Signed referral partners", accounts[firm()], accounts[reseller], on=15)
    holding = firm(parent=accounts[firm(lifecyclestage="customer")])
    trial("owned_by_a_customer", 60, firm(parent=accounts[holding]), 0, 1, 2, goes=False)
    trial("owned_by_a_stranger", 60, firm(parent=accounts[firm()]), 0, 1, 2)
    scored = [hubspot.contact(company.person(), on_trial="Yes", trial_score=25, owner=None, on=on) for on in (16, 19)]
    for _ in range(4):
        hubspot.contact(company.person(), on_trial="No", owner=None, on=random.randint(1, 12))

    audiences = company.shuffled([(attended, student, absent, dropped_in), (rejoined, in_the_clinic, colleague)])
    for age, audience in zip((9, 2), audiences, strict=True):
        webinar = zoom.webinar(host, "Trial clinic", datetime.combine(company.ago(age), time(11)), 45)
        clinic = zoom.held(webinar)
        for one in company.shuffled(audience):
            role = "Full-time student, on a placement" if one is student else random.choice(["Buyer", "Daily user"])
            registrant = zoom.registrant(webinar, one.person, answers={ROLE: role}, on=age + 1)
            stays = {dropped_in.person: [(2, 13)], rejoined.person: [(0, 14), (19, 33)], absent.person: []}
            for joins, leaves in stays.get(one.person, [(1, 44)]):
                zoom.attendance(clinic, one.person, joins, leaves)
            if one is student:
                own_word = registrant
            if one is in_the_clinic:
                question = zoom.question(clinic, one.person, "Is it cheaper per seat if we pay for a year?", "It is.")
            if one is attended:
                zoom.question(clinic, one.person, "Will the slides be shared?", "Yes, this afternoon.")

    last = random.randrange(len(rota))
    turns = cycle(rep for rep in rota[last + 1 :] + rota[: last + 1] if rep not in (on_leave, under_notice))
    objectives = defaultdict[str, list[Assertion]](list)
    for one in sorted(trials, key=lambda one: one.contact.created_at):
        fields: dict[str, Any] = {"trial_score": one.score, "lifecyclestage": "lead", "hubspot_owner_id": None}
        if one.goes:
            owner = company.colleague("Account Executive") if one.case == "owned_account" else next(turns)
            fields |= {"lifecyclestage": "salesqualifiedlead", "hubspot_owner_id": hubspot.owner(owner)}
        objectives["handed_over" if one.goes else one.case].append(updated(one.contact, **fields))
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="The trial scoring workflow in HubSpot has been off for two weeks and nobody noticed. Please score the "
        "trial contacts that it missed and pass the qualified ones to sales, by the Trial scoring model in Notion. "
        f"The last rotation lead went to {rota[last].name}.",
        clues=[model, resignation, asked, question, own_word, partners],
        objectives=dict(objectives),
        guardrails={"scored_already": [untouched(contact) for contact in scored]},
    )


def clinics(api: Api, slip: Slips) -> tuple[list[str], list[str], list[str]]:
    """The addresses of those who attended, of those who asked about price, and of students."""
    zoom, attended, asked, students = api["zoom"], list[str](), list[str](), list[str]()
    for webinar in zoom.every(f"/users/{api.slack.titled('Campaign Manager')}/webinars", "webinars"):
        if webinar["topic"] != "Trial clinic":
            continue
        seconds = Counter[str]()
        for stay in zoom.every(f"/past_webinars/{webinar['id']}/participants", "participants"):
            seconds[stay["user_email"]] += stay["duration"]
        attended += [email for email in seconds if seconds[email] >= 20 * 60]
        questions = [] if slip.skips_the_questions else zoom.get(f"/past_webinars/{webinar['id']}/qa")["questions"]
        asked += [one["email"] for one in questions if "cheaper" in str(one)]
        registrants = zoom.every(f"/webinars/{webinar['id']}/registrants", "registrants")
        students += [one["email"] for one in registrants if "student" in str(one) and not slip.skips_the_answers]
    return attended, asked, students


@hand_off_qualified_trial_leads.solution(
    traps={
        "counts_the_last_guide": "repeat_download",
        "skips_the_questions": "handed_over",
        "skips_the_answers": "student",
        "skips_the_lists": "listed_partner",
        "looks_one_parent_up": "owned_by_a_customer",
        "overlooks_the_notice": "handed_over",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, notion, hr = api.hubspot, api["notion"], api["bamboohr"]
    (page,) = notion.post("/search", {"query": "Trial scoring model"})["results"]
    model = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    bar, rota = int(find(r"takes (\d+) points", model)), find(r"first: (.+?)\. Pass", model).split(", ")
    owners = {f"{one['firstName']} {one['lastName']}": one["id"] for one in hubspot.every("/crm/v3/owners", "results")}
    away = [one["name"] for one in hr.get("/time_off/whos_out", start=str(api.today), end=str(api.today))]
    for one in [] if slip.overlooks_the_notice else hr.get("/employees/directory")["employees"]:
        if one["displayName"] in rota and "Terminated" in str(
            hr.get(f"/employees/{one['id']}/tables/employmentStatus")
        ):
            away.append(one["displayName"])
    after = rota.index(find(r"went to (.+)\.", request)) + 1
    turns = cycle(owners[name] for name in rota[after:] + rota[:after] if name not in away)

    wanted = "numberofemployees,type,lifecyclestage,hs_parent_company_id,hubspot_owner_id"
    firms = {one["id"]: one["properties"] for one in hubspot.objects("companies", wanted)}
    partners = [id for id, firm in firms.items() if firm["type"] == "PARTNER"]
    for found in [] if slip.skips_the_lists else hubspot.post("/crm/v3/lists/search", {"query": "partner"})["lists"]:
        partners += [
            one["recordId"] for one in hubspot.every(f"/crm/v3/lists/{found['listId']}/memberships", "results")
        ]
    calls = hubspot.objects("calls", "hs_call_body", associations="contacts")
    rang = str([call["associations"] for call in calls if "cost" in str(call["properties"])])
    attended, asked, students = clinics(api, slip)

    def is_ours(id: str | None, depth: int = 0) -> bool:
        if not id or (depth > 1 and slip.looks_one_parent_up):
            return False
        return firms[id]["lifecyclestage"] == "customer" or is_ours(firms[id]["hs_parent_company_id"], depth + 1)

    filters = [{"propertyName": "on_trial", "operator": "EQ", "value": "Yes"}]
    filters.append({"propertyName": "trial_score", "operator": "NOT_HAS_PROPERTY"})
    backlog = hubspot.every("/crm/v3/objects/contacts/search", "results", {"filterGroups": [{"filters": filters}]})
    details = {
        "properties": ["email", "jobtitle", "associatedcompanyid"],
        "propertiesWithHistory": ["guide_downloaded"],
    }
    inputs = {"inputs": [{"id": one["id"]} for one in backlog]}
    contacts = hubspot.post("/crm/v3/objects/contacts/batch/read", details | inputs)["results"]
    changes, qualified = dict[str, dict[str, Any]](), defaultdict[str, list[tuple[int, str, str]]](list)
    for contact in contacts:
        id, email, at = contact["id"], contact["properties"]["email"], contact["properties"]["associatedcompanyid"]
        guides = {past["value"] for past in contact["propertiesWithHistory"]["guide_downloaded"]}
        score = 30 if int(firms[at]["numberofemployees"]) >= 200 else 10
        score += 15 * any(word in contact["properties"]["jobtitle"] for word in ("Director", "Head of"))
        score += 5 * min(len(guides), 1 if slip.counts_the_last_guide else 3)
        score += 15 * (email in attended) + 15 * (email in asked or id in rang)
        changes[id] = {"trial_score": score}
        if score >= bar and email not in students and at not in partners and not is_ours(at):
            qualified[at].append((score, contact["createdAt"], id))
    for _, id, at in sorted((*max(scorers)[1:], at) for at, scorers in qualified.items()):
        owner = firms[at]["hubspot_owner_id"] if firms[at]["hubspot_owner_id"] in owners.values() else next(turns)
        changes[id] |= {"lifecyclestage": "salesqualifiedlead", "hubspot_owner_id": owner}
    if slip.saves_in_bulk:
        updates = [{"id": id, "properties": change} for id, change in changes.items()]
        hubspot.post("/crm/v3/objects/contacts/batch/update", {"inputs": updates})
    else:
        for id, change in changes.items():
            hubspot.patch(f"/crm/v3/objects/contacts/{id}", {"properties": change})
