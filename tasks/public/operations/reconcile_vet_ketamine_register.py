"""A surgery's ketamine is short of its register. Most of the gap is paperwork, and the rest has to be reported."""

import re
from collections import defaultdict
from datetime import datetime
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy
from simulators.quickbooks.seed import QuickBooks

PROCEDURE = """
Our ketamine is 100 mg per mL, in 10 mL vials. The register in Airtable must show every mL that has come into the
building or left it, for whatever reason. What we billed and what the theatre diary says are evidence of a dose given.

# Corrections
Never change or delete an entry. Add one row for each mistake, with the net change to the balance in mL (negative if the
balance goes down). In Source, give the number of the sale, credit or docket that shows what really happened. With no
such record there is no correction, and there is never a balancing entry.

Wastage can be entered only if a second member of staff was there to see it. A name on a form does not prove that.

# Reporting
Set the corrected balance against all the ketamine that we held on the day of the count. The first figure on a count is
not always the last word. Raise one card in Pipefy's Discrepancy reports for what is missing, as a positive number.
"""
TROLLEY = "I forgot the open vial on the theatre trolley when I counted. It had {} mL in it."
PETS = ["Rufus", "Milo", "Pepper", "Ziggy", "Olive", "Bruno", "Tilly", "Juno", "Otis", "Maple", "Nell", "Fig", "Dash"]
OPERATIONS = ["dental", "spay", "lump removal", "wound repair", "hip X-ray"]


@scenario(size="deep", work="reconcile", twists=["units", "identity", "absence"])
def reconcile_vet_ketamine_register(
    company: Company,
    airtable: Airtable,
    books: QuickBooks,
    calendar: GoogleCalendar,
    confluence: Confluence,
    pipefy: Pipefy,
) -> Brief:
    random, head, vet = company.random, company.hire("Clinical Director"), company.hire("Veterinary Surgeon")
    nurse, absent = company.hire("Veterinary Nurse"), company.hire("Veterinary Nurse")
    sales, dockets, pets = company.numbers("S"), company.numbers("DK-"), iter(company.shuffled(PETS))
    ages = iter(company.shuffled(age for age in range(3, 34) if company.ago(age).weekday() < 5))
    procedure = confluence.page("Controlled drugs register", PROCEDURE, by=head, on=400)
    columns: dict[str, Any] = {"Details": "text", "Date": "date", "Change (mL)": "number", "Source": "text"}
    register, theatre = airtable.table("Pharmacy", "Ketamine register", columns), calendar.calendar("Theatre diary")
    entries: list[tuple[int, str, Decimal]] = [(35, "Brought forward, count agreed", Decimal(random.randint(40, 60)))]

    def tenths(low: int, high: int) -> Decimal:
        return Decimal(random.randint(low, high)) / 10

    def treat(logged: str = "right", *, sale: Any = books.invoice) -> tuple[str, Decimal]:
        """An operation. Gives the number of its sale, and the correction that the register needs."""
        pet, owner, age, dose = next(pets), company.person(), next(ages), tenths(12, 38)
        title = f"{pet} ({owner.last}), {random.choice(OPERATIONS)}"
        calendar.event(theatre, title, calendar.at(-age, 10), 60, on=age + 3)
        sale(
            owner,
            books.line("Sales", 340, f"{title}. Ketamine {dose * 100:.0f} mg"),
            on=age,
            number=(number := next(sales)),
        )
        written = {
            "right": [(pet, dose)],
            "twice": [(pet, dose), (f"The {owner.last} dog", dose)],
            "a_tenth": [(pet, dose / 10)],
            "never": [],
        }[logged]
        entries.extend((age, name, -volume) for name, volume in written)
        return number, sum(volume for _, volume in written) - dose

    corrections = {
        "never_logged": treat("never"),
        "paid_at_the_desk": treat("never", sale=books.sales_receipt),
        "logged_twice": treat("twice"),
        "decimal_point": treat("a_tenth"),
    }
    for _ in range(company.count(3, 4)):
        treat()
    age, dose, owner = next(ages), tenths(12, 38), company.person()
    books.invoice(
        owner, books.line("Sales", 340, f"Bella, spay. Ketamine {dose * 100:.0f} mg"), on=age, number=next(sales)
    )
    calendar.event(theatre, f"Bella ({owner.last}), spay", calendar.at(-age, 9), 60, on=age + 3)
    free = f"No charge. Ketamine {dose * 100:.0f} mg given."
    charity = calendar.event(theatre, "Bella (dog rescue), spay", calendar.at(-age, 14), 60, description=free, on=age)
    entries += [(age, "Bella", -dose)] * 2
    quote = books.line("Sales", 380, f"{next(pets)}, dental. Ketamine 220 mg")
    books.estimate(company.person(), quote, on=6, number=next(sales))

    wholesaler, vials = company.business("Veterinary Supply"), random.randint(4, 6)
    ordered = books.line("Cost of Goods Sold", 24 * vials, f"Ketamine, {vials} vials")
    bill = books.bill(wholesaler, ordered, on=30, number=next(sales))
    short = books.line("Cost of Goods Sold", 24, "Ketamine: 1 vial invoiced but not delivered")
    credit = books.vendor_credit(wholesaler, short, on=22, number=next(sales))
    entries.append((30, f"Received from {wholesaler.name}", Decimal(10 * vials)))
    corrections["vial_short"] = str(credit.number), Decimal(-10)

    form: Form = {"Docket": "short_text", "Volume mL": "number", "Wasted by": "short_text", "Witness": "short_text"}
    wastage = pipefy.pipe("Ketamine wastage", ["Reported"], form, done=["Filed"])

    def waste(witness: Person | None, age: int) -> tuple[str, Decimal]:
        docket, volume = next(dockets), tenths(4, 16)
        values: dict[str, Any] = {"docket": docket, "volume_ml": volume, "witness": witness and witness.name}
        pipefy.card(wastage, "Drawn up and not used", phase="Filed", by=vet, wasted_by=vet.name, on=age, **values)
        return docket, -volume

    docket, volume = waste(absent, age := next(ages))
    entries.append((age, f"Wasted, docket {docket}", volume))
    corrections["witnessed_wastage"] = waste(nurse, next(ages))
    calendar.out_of_office(absent, company.ago(day_off := next(ages)), summary="Day off, out of town")
    unseen = {"no_witness": waste(None, next(ages)), "witness_was_away": waste(absent, day_off)}
    form = {"Docket": "short_text", "Drug": "short_text", "Vials": "number", "Lent to": "short_text", "Date": "date"}
    loans, neighbour = pipefy.table("Loans to other practices", form), company.business("Animal Hospital").name
    for drug, age in (("Propofol", 90), ("Ketamine", 15), ("Meloxicam", 8)):
        docket = next(dockets)
        pipefy.record(loans, docket=docket, drug=drug, vials=1, lent_to=neighbour, date=company.ago(age), on=age)
        if drug == "Ketamine":
            corrections["vial_lent"] = docket, Decimal(-10)

    rows = [
        airtable.rows(register, (details, company.ago(age), change), on=age)[0]
        for age, details, change in sorted(entries, key=lambda entry: -entry[0])
    ]
    missing, on_trolley = tenths(20, 60) - sum(volume for _, volume in unseen.values()), tenths(11, 19)
    balance = sum(change for *_, change in entries) + sum(change for _, change in corrections.values())
    counts = pipefy.pipe("Cabinet counts", ["Counted"], {"Found mL": "number"})
    count = pipefy.card(counts, "Ketamine", by=nurse, found_ml=balance - missing - on_trolley, on=1)
    recount = pipefy.comment(count, nurse, TROLLEY.format(on_trolley), on=0)
    reports = pipefy.pipe("Discrepancy reports", ["Raised"], {"Unexplained mL": "number", "Notes": "long_text"})

    def correction(source: str, change: Decimal) -> Any:
        cited = one_of(source, bill.number) if source == credit.number else source
        return created(Row, fields={"Source": mentions(cited), "Change (mL)": change}, table=register)

    return Brief(
        requester=head,
        request="Yesterday's ketamine count, which is in Pipefy, does not match the register. Account for what you "
        "can and report whatever is left. The controlled drugs page in Confluence says how. An inspector may read "
        "this one day, so it has to be right.",
        clues=[procedure, recount, credit],
        rules=[charity],
        objectives={case: correction(*found) for case, found in corrections.items()}
        | {"report": created(Card, repo_id=reports, values={"unexplained_ml": missing})},
        guardrails={
            case: never(created(Row, fields={"Source": mentions(docket)})) for case, (docket, _) in unseen.items()
        }
        | {"original_entries": [untouched(row) for row in rows]},
    )


def dose_corrections(api: Api, register: list[Any], strength: int, slip: Slips) -> dict[str, Decimal]:
    """By the number of the sale. No two sales of ketamine fall on one day."""
    logged = defaultdict[str, Decimal](Decimal)
    for row in (row for row in register if not re.match("Brought|Received|Wasted", row["Details"])):
        logged[row["Date"]] -= row["Change (mL)"]
    for event in api.calendar.events(api.calendar.named("Theatre diary")):
        for milligrams in re.findall(r"(\d+) mg given", event.get("description", "")):
            logged[event["start"]["dateTime"][:10]] -= Decimal(milligrams) / strength
    kinds = ["Invoice"] if slip.reads_only_invoices else ["Invoice", "SalesReceipt"]
    sales = [sale for kind in kinds for sale in api.quickbooks.query(kind, f"TxnDate >= '{register[0]['Date']}'")]
    return {
        sale["DocNumber"]: logged[sale["TxnDate"]] - Decimal(milligrams) / strength
        for sale in sales
        for milligrams in re.findall(r"Ketamine (\d+) mg", str(sale))
    }


@reconcile_vet_ketamine_register.solution(
    traps={
        "reads_only_invoices": "paid_at_the_desk",
        "believes_the_form": "witness_was_away",
        "reads_only_pipes": "vial_lent",
        "takes_the_first_count": "report",
    },
    variants=["explains_the_card"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    def cards(pipe: str) -> list[Any]:
        wanted = "nodes { createdAt fields { name value } comments { text } }"
        found = ask(f"{{ allCards(pipeId: {pipes[pipe]}) {{ {wanted} }} }}")["allCards"]["nodes"]
        return [card | {field["name"]: field["value"] for field in card["fields"]} for card in found]

    procedure = api.confluence.read("Controlled drugs register")
    strength, vial = int(find(r"(\d+) mg per", procedure)), int(find(r"(\d+) mL vials", procedure))
    register = api.airtable.rows("Pharmacy", "Ketamine register")
    corrections = dose_corrections(api, register, strength, slip)
    for credit in (credit for credit in api.quickbooks.query("VendorCredit") if "Ketamine" in str(credit)):
        corrections[credit["DocNumber"]] = Decimal(-vial)
    (us,) = ask("{ organizations { pipes { id name } tables { nodes { id name } } } }")["organizations"]
    pipes = {one["name"]: one["id"] for one in (*us["pipes"], *us["tables"]["nodes"])}
    emails = {one["real_name"]: email for email, one in api.slack.people.items()}
    for card in (card for card in cards("Ketamine wastage") if card.get("Witness")):
        day = datetime.fromisoformat(card["createdAt"]).astimezone(api.zone).date()
        leave = api.calendar.events(emails[card["Witness"]], eventTypes="outOfOffice")
        was_away = any(one["start"]["dateTime"].startswith(str(day)) for one in leave) and not slip.believes_the_form
        if not was_away and card["Docket"] not in str(register):
            corrections[card["Docket"]] = -Decimal(card["Volume mL"])
    table = f'table_records(table_id: "{pipes["Loans to other practices"]}")'
    for loan in ask(f"{{ {table} {{ nodes {{ title record_fields {{ value }} }} }} }}")["table_records"]["nodes"]:
        if "Ketamine" in str(loan) and not slip.reads_only_pipes:
            corrections[loan["title"]] = Decimal(-vial)
    rows = [
        {"fields": {"Details": "Correction", "Date": str(api.today), "Change (mL)": float(change), "Source": source}}
        for source, change in corrections.items()
        if change
    ]
    api["airtable"].post(api.airtable.path("Pharmacy", "Ketamine register"), {"records": rows})

    (count,) = cards("Cabinet counts")
    elsewhere = [] if slip.takes_the_first_count else re.findall(r"had ([\d.]+) mL", str(count["comments"]))
    held = sum(map(Decimal, [count["Found mL"], *elsewhere]))
    missing = sum(row["Change (mL)"] for row in register) + sum(corrections.values()) - held
    answers = f'{{field_id: "unexplained_ml", field_value: "{missing}"}}'
    answers += ', {field_id: "notes", field_value: "Includes wastage that nobody saw."}' * slip.explains_the_card
    card = f'pipe_id: {pipes["Discrepancy reports"]}, title: "Ketamine", fields_attributes: [{answers}]'
    ask(f"mutation {{ createCard(input: {{{card}}}) {{ card {{ id }} }} }}")
