"""Stripe says which new customers left or shrank. What a rep owes turns on their HR record, and on a signature."""

from collections import defaultdict
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, cents, created, find, never, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.seed import HubSpot
from simulators.stripe.seed import Stripe

PLAN = """
Commission plan, part 4: clawback

If a customer's monthly fee falls within 120 days of their first payment, we recover the same share of the commission
that was paid on the deal. The fee is what they are set to pay us each month after discounts. Compare it with that
first payment. Leaving is a fall to nothing.

Each person who was paid bears it on their own share, less anything that we have already taken back from them for that
deal, whether in this workbook or straight from their pay. We do not pursue someone who has left us, or who has
never signed this plan: their amount is written off.

Only the CFO can waive recovery, in writing, whether for one deal or as one of a rep's personal terms.

Add one row to Adjustments for each deal and person: the HubSpot deal ID as its reference, the rep's name, the type
(Clawback or Write-off) and the amount, positive and to the cent. Add none where it is waived or nothing is left to
recover, and leave the earlier rows alone. Payroll tells the reps.
"""
LETTER = "Dear {rep.first},\n\nWe are glad to offer you the post of Account Executive. {terms}\n\n{cfo.name}, CFO"
SHELTERED = "No commission that you earn in your first twelve months will be clawed back, whatever the customer does."
USUAL_TERMS = ["You will have 25 days of holiday.", "We will pay for your move."]
UNTITLED = "Complete with DocuSign: Plan.pdf"
WAIVER = "{name} left because of our outage. There is to be no clawback on that deal."
# How many days ago each began to be billed, where that matters, and the share of its fee that it lost in time.
CASES: dict[str, tuple[int, Decimal]] = {
    **dict.fromkeys(["left", "split", "leaver", "sales_waived", "part_in_the_sheet"], (0, Decimal(1))),
    **dict.fromkeys(["never_asked_to_sign", "never_signed", "signed_separately"], (0, Decimal(1))),
    **dict.fromkeys(["cfo_waived", "personal_terms", "part_from_pay"], (0, Decimal(1))),
    "dropped_seats": (0, Decimal("0.3")),
    "given_a_discount": (0, Decimal("0.2")),
    "began_with_a_trial": (165, Decimal(1)),
    "left_late": (200, Decimal()),
    "shrank_late": (200, Decimal()),
    "stayed": (0, Decimal()),
}
DAY = 86_400


@scenario(size="batch", work="reconcile", twists=["authority", "half_done", "absence"], bare=[Stripe])
def claw_back_commission_on_early_churn(
    company: Company,
    stripe: Stripe,
    hubspot: HubSpot,
    sheets: GoogleSheets,
    bamboohr: BambooHR,
    drive: GoogleDrive,
    gmail: Gmail,
    docusign: DocuSign,
) -> Brief:
    random, cfo, head = company.random, company.colleague("CFO"), company.colleague("Head of Sales")
    reps = company.shuffled(company.hire("Account Executive", "Sales", manager=head) for _ in range(10))
    leaver, sheltered, docked, overlooked, reluctant, latecomer, *others = reps
    payees = {"leaver": leaver, "personal_terms": sheltered, "part_from_pay": docked}
    payees |= {"never_asked_to_sign": overlooked, "never_signed": reluctant, "signed_separately": latecomer}
    bamboohr.terminate(leaver, 20)
    bamboohr.hire(sheltered, 230)
    letters = [
        bamboohr.file(rep, "Offer letter", LETTER.format(rep=rep, terms=terms, cfo=cfo), on=240)
        for rep, terms in zip((sheltered, *others), (SHELTERED, *USUAL_TERMS), strict=False)
    ]
    team = company.shuffled([leaver, sheltered, docked, *others])
    signed: dict[str, Any] = {"status": "completed", "sender": cfo}
    docusign.envelope("Commission plan: sales team", *team, text=PLAN, on=220, **signed)
    separate = docusign.envelope(UNTITLED, latecomer, text=PLAN, on=205, **signed)
    docusign.envelope(UNTITLED, reluctant, text=PLAN, on=204, status="declined", sender=cfo)
    car = "Company car plan. The driver pays for private fuel."
    docusign.envelope(UNTITLED, overlooked, text=car, on=206, **signed)
    seat, manager = stripe.price("Seat", random.randrange(40, 90, 5) * 100), company.colleague("Account Manager")
    paid: list[list[Any]] = []
    earlier: list[list[Any]] = []
    owed, clear, clues = [], {}, []
    for case in company.shuffled([*CASES, *["stayed"] * company.count(4)]):
        firm, seats = (
            company.business(random.choice(["Studios", "Surveyors", "Lettings"])),
            random.randrange(20, 70, 10),
        )
        began, share = CASES[case][0] or random.randint(95, 112), CASES[case][1]
        account = hubspot.company(firm, owner=manager, on=began + 40)
        deal = hubspot.deal(account, f"{firm.name} - {seats} seats", seats * 700, stage="Closed Won", on=began + 2)
        trial = {"trial_period_days": 30} if case == "began_with_a_trial" else {}
        changed = random.randint(22, 28)
        subscription = stripe.subscription(
            stripe.customer(firm, on=began + 1), seat, seats, on=began, until=80, **trial
        )
        if case.startswith("part"):
            stripe.amend(subscription, quantity=seats * 3 // 5, on=75)
        stripe.renew(subscription, until=changed + 1)
        if case in ("dropped_seats", "shrank_late"):
            stripe.amend(subscription, quantity=seats * 7 // 10, on=changed)
        elif case == "given_a_discount":
            stripe.amend(subscription, coupon=stripe.coupon("Loyalty", percent_off=20), on=changed)
        elif case != "stayed":
            stripe.cancel(subscription, on=changed)
        stripe.renew(subscription)

        for rep in [payees[case]] if case in payees else random.sample(others, 2 if case == "split" else 1):
            commission = random.randrange(1200, 4800, 10)
            paid.append([int(deal.id), rep.name, commission, company.ago(began - 32)])
            taken = commission * Decimal("0.4") if case.startswith("part") else 0
            if case == "part_in_the_sheet":
                earlier.append([stripe.invoices_of(subscription)[0].number, rep.name, "Clawback", taken, "Fewer seats"])
            if case == "part_from_pay":
                comment = f"Taken back from pay: {firm.name} cut its seats"
                row = bamboohr.row(rep, "commission", date=company.ago(45), amount=-taken, comment=comment, on=45)
                clues.append(row)
            if share and case not in ("cfo_waived", "personal_terms"):
                kind = "Write-off" if rep in (leaver, overlooked, reluctant) else "Clawback"
                cells = {"Reference": int(deal.id), "Rep": rep.name, "Type": kind, "Amount": commission * share - taken}
                owed.append((case, cells))
            else:
                clear[int(deal.id)] = case
        if case.endswith("waived"):
            gmail.mail(cfo if case == "cfo_waived" else head, firm.name, WAIVER.format(name=firm.name), on=changed - 4)
    for _ in range(3):
        walk_in = company.business("Design")
        stripe.subscription(
            stripe.customer(walk_in, on=50), seat, random.randrange(20, 70, 10), on=random.randint(9, 45)
        )

    folder = drive.folder("Commission", owner=cfo, on=400)
    plan, book = (
        drive.doc("Commission plan", PLAN, folder=folder, on=300),
        sheets.spreadsheet("Commissions", 250, folder),
    )
    sheets.tab(book, "Paid", ["Deal ID", "Rep", "Commission", "Paid on"], sorted(paid, key=lambda line: line[3]))
    adjustments = sheets.tab(book, "Adjustments", ["Reference", "Rep", "Type", "Amount", "Note"], earlier)
    sheets.tab(book, "Contacts", ["For", "Ask"], [["The plan", cfo.name], ["Quotas", head.name]])
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for case, cells in owed:
        objectives[case].append(created(Row, cells=cells, tab=adjustments))
    for reference, case in clear.items():
        guardrails[case].append(never(created(Row, cells={"Reference": reference}, tab=adjustments)))
    return Brief(
        requester=company.colleague("Controller"),
        request="Payroll closes soon. Please go through the deals on the Paid tab of the Commissions workbook, work "
        "out the clawbacks for customers who left or shrank early, and add them to Adjustments. The plan is in the "
        "same folder.",
        clues=[plan, letters[0], separate, *clues],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@claw_back_commission_on_early_churn.solution(
    traps={
        "skips_the_personnel_files": "personal_terms",
        "assumes_that_all_signed": "never_asked_to_sign",
        "counts_unsigned_copies": "never_signed",
        "reads_the_teams_envelope": "signed_separately",
        "skips_the_commission_table": "part_from_pay",
        "counts_seats_only": "given_a_discount",
        "takes_any_waiver": "sales_waived",
    },
    variants=["explains_each_row"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, hubspot, hr, book = api["stripe"], api.hubspot, api.bamboohr, api.drive.named("Commissions")
    window = DAY * int(find(r"within (\d+) days", api.drive.read(api.drive.named("Commission plan"))))
    paid, earlier = api.sheets.rows(book, "Paid"), api.sheets.rows(book, "Adjustments")
    names = {row["id"]: row["properties"]["name"] for row in hubspot.objects("companies", "name")}
    accounts = {
        deal["id"]: deal["associations"]["companies"]["results"][0]["id"]
        for deal in hubspot.objects("deals", "dealname", associations="companies")
    }
    customers, invoices = stripe.every("/customers", "data"), stripe.every("/invoices", "data")[::-1]
    running = {subscription["customer"] for subscription in stripe.every("/subscriptions", "data")}
    staff = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "jobTitle", "status"]})["employees"]
    cfo = next(person["workEmail"] for person in staff if person["jobTitle"] == "CFO")
    waivers = [mail.subject for mail in api.gmail.search("clawback") if mail.sender == cfo or slip.takes_any_waiver]
    signatories = [
        signer["email"]
        for envelope in api.docusign.envelopes(
            search_text="Commission plan" if slip.reads_the_teams_envelope else "plan", include="recipients"
        )
        if "Commission plan" in api.docusign.read(envelope)
        for signer in envelope["recipients"]["signers"]
        if signer["status"] == "completed" or slip.counts_unsigned_copies
    ]
    docked = [] if slip.skips_the_commission_table else hr.get("/employees/all/tables/commission")
    figure, now = (
        "subtotal" if slip.counts_seats_only else "total",
        datetime.combine(api.today, time(), api.zone).timestamp(),
    )

    for line in paid:
        name = names[accounts[str(line["Deal ID"])]]
        rep = next(person for person in staff if person["displayName"] == line["Rep"])
        ids = [one["id"] for one in customers if one["name"] == name]
        first, *later = (invoice for invoice in invoices if invoice["customer"] in ids and invoice["amount_paid"])
        deadline = first["created"] + window
        billed = [invoice for invoice in later if invoice["created"] > deadline][:1] if deadline < now else []
        billed = billed or [stripe.get("/invoices/upcoming", customer=id) for id in ids if id in running]
        share = 1 - Decimal(sum(invoice[figure] for invoice in billed)) / first["total"]
        if share <= 0 or name in waivers:
            continue
        if not slip.skips_the_personnel_files and "will be clawed back" in str(hr.files(rep["id"])):
            continue
        numbers = [invoice["number"] for invoice in (first, *later)]
        amount = share * Decimal(line["Commission"])
        amount -= sum(Decimal(row["Amount"]) for row in earlier if row["Reference"] in numbers)
        amount += sum(Decimal(row["amount"]["value"]) for row in docked if name in row["comment"])
        has_signed = rep["workEmail"] in signatories or slip.assumes_that_all_signed
        is_written_off = rep["status"] != "Active" or not has_signed
        row = [line["Deal ID"], line["Rep"], "Write-off" if is_written_off else "Clawback", cents(amount)]
        api.sheets.append(book, "Adjustments", [row + [f"{name} lost {share:.0%}"] * slip.explains_each_row])
