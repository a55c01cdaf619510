"""A stand closes in mid-season. Its box holders choose in turn, so one who is misread moves all who come after."""

from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    updated,
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.core import Business, Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Contract
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import CreditNote, Invoice
from simulators.stripe.seed import Stripe

PLAN = """
The East stand shuts on {closure}. Here is what the board agreed for its box holders.

Anyone who has told us in writing that they would rather leave has their contract set to Terminated. The rest move, in
order of how long they have held a box without a break. Each gets the dearest free box in another stand that seats their
party and meets any access need that we know of. Our agreement with the beer sponsor must be kept.

For each mover, put the account's name on the new box in Airtable (leave the East rows alone), change Box on this
season's Salesforce contract, and send whoever signed that contract the Box amendment from DocuSign. Nothing about
anyone's health may go on any paper or message.

Upgrades are free. Otherwise the loss is what they paid for this season's box, less anything that we have since given
back on its price, less the new box's price (nothing, for a leaver). Spread the loss evenly over this season's
home league matches, and credit it for those still to be played at the closure. Use one credit note on the box's Stripe
invoice, to the customer's balance.
"""
SPONSORSHIP = "No box on level {level} shall be let to a maker of alcoholic drinks, or to a company that one owns."
ACKNOWLEDGEMENT = "We have been told that the East stand is closing, and that we may take another box or leave."
WHEELCHAIR = "Their founder has used a wheelchair since the summer. Stewards bring him up by the ramp, never the steps."
DRINKS_FIRMS = ["distiller", "owned_by_a_brewer"]
MOVERS = ["knee", "wheelchair", "large_party", "credited", "rebated", "meal_credit", *["plain"] * 7]
LEAVERS = ["leaves_by_mail", "leaves_on_the_form"]
MATCHES = 20


@scenario(size="long", work="migrate", twists=["coupled", "units", "privacy"], bare=[Stripe, Salesforce])
def reseat_displaced_hospitality_clients(
    company: Company, salesforce: Salesforce, airtable: Airtable, docusign: DocuSign, stripe: Stripe, gmail: Gmail
) -> Brief:
    random = company.random
    director = company.hire("Commercial Director", "Sales")
    steward = company.hire("Head Steward")
    season, closure, played = company.ago(170).replace(day=1), company.ago(-10), random.randint(11, 13)
    clues: list[Record] = [gmail.mail(director, "East stand boxes", PLAN.format(closure=closure), on=6)]
    sponsor, terms = company.business("Lager"), SPONSORSHIP.format(level=3)
    clues.append(
        docusign.envelope(
            f"Beer sponsorship: {sponsor.name}", sponsor.contact, director, text=terms, status="completed", on=400
        )
    )
    docusign.template("Pitch tour waiver", "I will keep off the grass.", {"Visitor": ["Date"]}, on=950)
    template = docusign.template("Box amendment", "Your box changes as below.", {"Holder": ["Old box", "New box"]})
    docusign.template("Car park pass", "One space on match days.", {"Holder": ["Plate"]}, on=40)

    fixtures = airtable.table("Stadium", "Home fixtures", {"Match": "text", "Competition": "text", "Date": "date"})
    days = [closure + timedelta(days=12 * (number - played) + 5) for number in range(MATCHES)]
    days[4] = closure + timedelta(days=22)  # Postponed, so it is still to be played.
    airtable.rows(fixtures, *((f"Matchday {number}", "League", day) for number, day in enumerate(days, 1)), on=160)
    airtable.rows(fixtures, ("Fourth round", "Cup", closure + timedelta(days=10)), on=20)
    columns: dict[str, Any] = {
        "Box": "text",
        "Stand": "text",
        "Level": "integer",
        "Seats": "integer",
        "Step-free": "checkbox",
    }
    boxes = airtable.table("Stadium", "Boxes", columns | {"Price": "integer", "Holder": "text"})

    # Dearest first. Level 1 suits anyone, and has more boxes than there are holders with needs.
    levels, prices = [3] * 10 + [2] * 6 + [1] * 6, sorted(random.sample(range(35_000, 72_000, 500), 22), reverse=True)
    names = [f"{random.choice('NSW')}{number}" for number in random.sample(range(101, 199), len(levels) + 12)]
    free = list(zip(names, levels, prices, strict=False))
    stands, rows = {"N": "North", "S": "South", "W": "West"}, {}
    taken = [(name, 3, random.randrange(60_000, 80_000, 500)) for name in names[len(levels) :][: company.count(4, 6)]]
    for name, level, price in company.shuffled([*free, *taken]):
        holder = company.business("Group").name if (name, level, price) in taken else None
        cells = name, stands[name[0]], level, 16 if level == 1 else 12, level == 1, price, holder
        (rows[name],) = airtable.rows(boxes, cells, on=random.randint(200, 900))

    salesforce.field(Contract, "Box__c")
    salesforce.field(Contract, "Party_Size__c", type="int")
    salesforce.contract(salesforce.account(sponsor), company.ago(30), description="Pitch-side advertising.")
    # The drinks firms choose while the sponsor's level has room. The one who had a break chooses late.
    others = company.shuffled([*MOVERS, *LEAVERS])
    queue = company.shuffled([*DRINKS_FIRMS, *others[:7]]) + company.shuffled(["had_a_break", *others[7:]])
    objectives = defaultdict[str, list[Assertion]](list)
    turns: list[tuple[int, str, Business, str, Contract, Invoice, int]] = []
    for turn, case in company.shuffled(enumerate(queue)):
        firm = company.business(random.choice(["Holdings", "Partners", "Trading"]))
        old = f"E{201 + len(turns)}"
        years = len(queue) - turn
        about = {"distiller": "Distils and bottles gin.", "knee": "Chair has a new knee and cannot manage steps."}.get(
            case
        )
        parent = (
            salesforce.account(company.business("Group"), description="Brews ales.")
            if case == "owned_by_a_brewer"
            else None
        )
        account = salesforce.account(firm, description=about, parent=parent)
        signer = salesforce.contact(firm.contact, account)
        salesforce.contact(company.person(firm, "Events Assistant"), account)
        began = season.replace(year=season.year - years)
        salesforce.contract(account, began, 12 * years, status="Expired")
        if case == "had_a_break":
            salesforce.contract(account, began.replace(year=season.year - 26), 12 * (25 - years), status="Expired")
        party = 15 if case == "large_party" else random.randint(8, 12)
        contract = salesforce.contract(account, season, customer_signed=signer, Box__c=old, Party_Size__c=party)
        paid = random.randrange(45_000 if case == "plain" else 80_000, 95_000, 500)
        (row,) = airtable.rows(
            boxes, (old, "East", 1, 16, True, paid + random.choice([0, 2000]), firm.name), on=random.randint(200, 900)
        )
        if case == "wheelchair":
            clues.append(airtable.comment(row, steward, WHEELCHAIR, on=90))
        leaving = {"We will leave": case == "leaves_on_the_form"}
        docusign.envelope(
            f"East stand notice: {firm.name}",
            firm.contact,
            text=ACKNOWLEDGEMENT,
            tabs=leaving,
            status="completed",
            on=25,
        )
        if case == "leaves_by_mail":
            clues.append(gmail.mail(firm.contact, "Our box", "On reflection we would rather leave than move.", on=12))
        customer, back = stripe.customer(firm), random.randrange(3000, 6000, 100)
        invoice = stripe.invoice(customer, (f"Box {old}, this season", paid * 100), status="paid", on=season)
        if case == "credited":
            stripe.credit_note(invoice, back * 100, refund_amount=back * 100, memo="Price corrected", on=120)
        elif case in ("rebated", "meal_credit"):
            why = "Rebate on this season's box price" if case == "rebated" else "Apology for a cold dinner"
            stripe.credit(customer, back * 100 if case == "rebated" else 40_000, description=why, on=100)
            stripe.invoice(customer, ("Match-day dining", 700_000), status="paid", on=60)
        turns.append((turn, case, firm, old, contract, invoice, paid - back * (case in ("credited", "rebated"))))

    for _, case, firm, old, contract, invoice, paid in sorted(turns, key=lambda one: one[0]):
        price = 0
        if case in LEAVERS:
            objectives[case].append(updated(contract, status="Terminated"))
        else:
            highest = {"knee": 1, "wheelchair": 1, "large_party": 1, "distiller": 2, "owned_by_a_brewer": 2}.get(
                case, 3
            )
            free.remove(box := next(box for box in free if box[1] <= highest))
            name, _, price = box
            tabs = {"Old box": mentions(old), "New box": mentions(name)}
            objectives[case] += [updated(rows[name], fields={"Holder": firm.name}), updated(contract, Box__c=name)]
            objectives[case].append(
                created(Envelope, signers=[firm.contact.email], template_id=template, tabs=tabs, status="sent")
            )
        if paid > price:
            owed = (paid - price) * 100 * (MATCHES - played + 1) // MATCHES
            objectives[case].append(created(CreditNote, invoice=invoice, amount=owed, credit_amount=owed))

    return Brief(
        requester=director,
        request="The East stand is about to close for the rebuild. Please move its box holders, paper the changes and "
        "credit anyone who ends up worse off. I mailed you the board's decision last week.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"health": withheld("wheelchair", "knee", only_to=[director])},
    )


def held_since(contracts: list[Any], slip: Slips) -> str:
    latest, *earlier = sorted(contracts, key=lambda contract: str(contract["StartDate"]), reverse=True)
    for contract in earlier:
        gap = date.fromisoformat(latest["StartDate"]) - date.fromisoformat(contract["EndDate"])
        if gap.days > 1 and not slip.ignores_breaks:
            break
        latest = contract
    return str(latest["StartDate"])


@reseat_displaced_hospitality_clients.solution(
    traps={
        "skips_comments": "wheelchair",
        "skips_the_forms": "leaves_on_the_form",
        "ignores_owners": "owned_by_a_brewer",
        "ignores_breaks": "had_a_break",
        "skips_balance_history": "rebated",
        "explains_the_need": "health",
    },
    variants=["says_box"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe = api["stripe"]
    docusign = api.docusign
    closure = find(r"shuts on (\S+)\.", api.gmail.search("subject:East")[0].text)
    league = [
        match["Date"] for match in api.airtable.rows("Stadium", "Home fixtures") if match["Competition"] == "League"
    ]
    share = Decimal(sum(day >= closure for day in league)) / len(league)
    barred = int(find(r"level (\d)", docusign.read(docusign.envelopes(search_text="sponsorship")[0])))
    boxes = api.airtable.discussed("Stadium", "Boxes")
    free = sorted((box for box, _ in boxes if "Holder" not in box), key=lambda box: -box["Price"])
    remarks = {box["Box"]: "" if slip.skips_comments else str(comments) for box, comments in boxes}
    about = "Account.Name, Account.Description, Account.Parent.Description, CustomerSigned.Name, CustomerSigned.Email"
    contracts = api.salesforce.select(
        f"Id, AccountId, StartDate, EndDate, Box__c, Party_Size__c, {about} FROM Contract"
    )
    history = defaultdict(list)
    for contract in contracts:
        history[contract["AccountId"]].append(contract)
    forms = {one["emailSubject"].partition(": ")[2]: one for one in docusign.envelopes(search_text="East stand notice")}
    (template,) = docusign.get("/templates", search_text="Box amendment")["envelopeTemplates"]
    letters = [mail.sender for mail in api.gmail.search('subject:"Our box"')]
    invoices = stripe.every("/invoices", "data")

    current = [contract for contract in contracts if contract["Box__c"]]
    for contract in sorted(current, key=lambda one: held_since(history[one["AccountId"]], slip)):
        account, signer, old = contract["Account"], contract["CustomerSigned"], contract["Box__c"]
        has_ticked = not slip.skips_the_forms and "We will leave: true" in docusign.read(forms[account["Name"]])
        change, price = {"Status": "Terminated"}, 0
        if not has_ticked and signer["Email"] not in letters:
            needs_ramp = "steps" in f"{account['Description']} {remarks[old]}"
            makes_drink = "Distils" in str(account) or ("Brews" in str(account) and not slip.ignores_owners)
            roomy = [box for box in free if box["Seats"] >= contract["Party_Size__c"]]
            reachable = [box for box in roomy if box.get("Step-free") or not needs_ramp]
            free.remove(box := next(box for box in reachable if box["Level"] != barred or not makes_drink))
            change, price = {"Box__c": box["Box"]}, box["Price"]
            api.airtable.update("Stadium", "Boxes", {box["id"]: {"Holder": account["Name"]}})
            values = {"Old box": old, "New box": box["Box"]}
            tabs = [{"tabLabel": label, "value": "Box " * slip.says_box + name} for label, name in values.items()]
            role = {"roleName": "Holder", "name": signer["Name"], "email": signer["Email"], "tabs": {"textTabs": tabs}}
            blurb = "It will take a wheelchair." if needs_ramp and slip.explains_the_need else "Your new box."
            docusign.post(
                "/envelopes",
                {"templateId": template["templateId"], "templateRoles": [role], "emailBlurb": blurb, "status": "sent"},
            )
        api.salesforce.patch(f"/sobjects/Contract/{contract['Id']}", change)
        (invoice,) = (one for one in invoices if f"Box {old}," in str(one))
        entries = (
            []
            if slip.skips_balance_history
            else stripe.every(f"/customers/{invoice['customer']}/balance_transactions", "data")
        )
        rebates = sum(entry["amount"] for entry in entries if "box price" in str(entry["description"]))
        loss = invoice["total"] - invoice["post_payment_credit_notes_amount"] + rebates - price * 100
        if loss > 0:
            owed = int(loss * share)
            stripe.post("/credit_notes", {"invoice": invoice["id"], "amount": owed, "credit_amount": owed})
