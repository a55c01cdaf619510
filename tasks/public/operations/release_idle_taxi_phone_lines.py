"""A taxi firm's busiest inherited numbers are rung only by machines, and some silent ones must never be let go."""

import re
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, deleted, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.salesforce.records import Account, Asset, Contract
from simulators.salesforce.seed import Salesforce
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import PhoneNumber
from simulators.twilio.seed import Twilio

RULES = """
The numbers that came with the firms we bought are in Booking lines, in Airtable's Telephony base. Release one in
Twilio, and set its Status to Released, unless one of these holds. A released number cannot be had back.

- It has had a real call or text in the last {days} days, or for a seasonal line in the last year.
- A customer's contract in Salesforce that is still running obliges us to keep it.
- Emergency equipment now dials it.
- A number that we are keeping can pass calls on to it.

A call of under {seconds} seconds is not real, and nor is anything from our own lines or our own staff.

Our lists were written at each takeover and are seldom edited, so a colleague's later word on them governs.
"""
DEPOT = """
| Equipment | Dials |
| Intruder alarm | The security firm |
| Passenger lift alarm | {} |
| Workshop lone-worker alarm | {} |
"""
REPROGRAMMED = "The lift engineer reprogrammed the autodialler at the service. It now rings {}, and nothing else."
PANIC = "Found out today that the panic buttons in their cars ring through on this one. They are staying in the cars."
FREEPHONE = "We keep open whichever line the freephone in the customer's lobby dials."
PROMISE = "We keep {} open for the customer's staff for the term of this contract."
FORWARD = "https://twimlets.example/forward?PhoneNumber={}"


class Line(NamedTuple):
    number: PhoneNumber
    row: Row

    @property
    def phone(self) -> str:
        return self.number.phone_number


@scenario(size="batch", work="revoke", twists=["paging", "evidence", "absence"])
def release_idle_taxi_phone_lines(
    company: Company, twilio: Twilio, airtable: Airtable, salesforce: Salesforce, confluence: Confluence
) -> Brief:
    random, engineer = company.random, company.hire("Telephony Engineer")
    days, seconds = random.choice([60, 90]), random.choice([10, 15])
    rules = confluence.page("Releasing phone numbers", RULES.format(days=days, seconds=seconds), by=engineer, on=300)
    columns: dict[str, Any] = {"Number": "text", "Came with": "text", "Kind": ["All year", "Seasonal"]}
    table = airtable.table("Telephony", "Booking lines", columns | {"Status": ["Live", "Released"]})
    firms = [company.business(trade).name for trade in ("Cabs", "Taxis", "Cars", "Private Hire")]
    monitor, dispatch = twilio.number("Line monitor", on=350), f"https://dispatch.{company.domain}/voice"

    def line(kind: str = "All year", *, to: Line | None = None, fallback: Line | None = None) -> Line:
        firm, age = random.choice(firms), random.randint(500, 700)
        urls = {"voice_url": FORWARD.format(quote(to.phone)) if to else dispatch}
        urls["voice_fallback_url"] = FORWARD.format(quote(fallback.phone)) if fallback else f"{dispatch}/busy"
        number = twilio.number(f"{firm} bookings", None, on=age, **urls)
        for week in range(2):
            twilio.call(monitor.phone_number, 30, via=number, on=1 + 7 * week)
        return Line(number, airtable.rows(table, (number.phone_number, firm, kind, "Live"), on=age)[0])

    def rung(called: Line, age: int = 0) -> Line:
        twilio.call(
            company.person(), random.randint(40, 200), via=called.number, on=age or random.randint(20, days - 8)
        )
        return called

    def promised(terms: str, age: int) -> tuple[Account, Contract]:
        account = salesforce.account(company.business(random.choice(["Hotel", "Hospital", "College"])), on=900)
        return account, salesforce.contract(account, company.ago(age), 24, special_terms=terms)

    singly = ["texted", "promised", "lobby_freephone", "workshop_alarm", "lift_alarm", "end_of_the_chain", "fallback"]
    kept = {case: line() for case in company.shuffled(singly)}
    kept["forwarded_to"] = line(to=kept["end_of_the_chain"])
    kept["behind_the_panic_line"] = line()
    kept["panic_buttons"] = line(to=kept["behind_the_panic_line"])
    kept["seasonal"] = rung(line("Seasonal"), random.randint(200, 330))
    busy = [rung(line(to=kept["forwarded_to"])), rung(line(fallback=kept["fallback"])), rung(line()), rung(line())]
    twilio.reply(company.person(), "Car from the station at six, please.", via=kept["texted"].number, on=days - 10)

    idle = {case: line() for case in ("robocalls", "staff_test", "contract_ended", "old_lift_line", "dead_end")}
    quiet = [line(to=idle["dead_end"]), rung(line("Seasonal"), 400), rung(line(), days + 12)]
    quiet += [line() for _ in range(company.count(2, 3))]
    for _ in range(9):
        twilio.call(
            company.person(), random.randint(2, seconds - 2), via=idle["robocalls"].number, on=random.randint(2, 50)
        )
    twilio.call(engineer, 75, via=idle["staff_test"].number, on=random.randint(20, 50))
    twilio.text(company.person(), "We have a new booking app.", via=quiet[-1].number, on=25)
    staff = [company.colleague("IT Manager"), engineer, company.colleague("Operations Manager")]
    rota = "\n".join(f"- {person.name}, {person.title}: {person.phone}" for person in staff)
    promised(PROMISE.format(idle["contract_ended"].phone), random.randint(770, 850))
    hotel, lobby_contract = promised(FREEPHONE, random.randint(100, 500))
    dials = f"Speed dial set to {kept['lobby_freephone'].phone}."
    listed = DEPOT.format(idle["old_lift_line"].phone, kept["workshop_alarm"].phone)
    depot = confluence.page("Depot alarms", listed, by=engineer, on=480)
    clues: list[Record] = [
        rules,
        depot,
        confluence.page("Who to ring about the phones", rota, by=engineer, on=250),
        confluence.comment(depot, staff[2], REPROGRAMMED.format(kept["lift_alarm"].phone), on=130),
        airtable.comment(kept["panic_buttons"].row, engineer, PANIC, on=170),
        promised(PROMISE.format(kept["promised"].phone), random.randint(100, 500))[1],
        lobby_contract,
        salesforce.record(Asset, name="Lobby freephone", account=hotel, status="Installed", description=dials, on=95),
    ]
    airtable.comment(quiet[-2].row, engineer, "The old signs with this on them have all come down.", on=210)
    twilio.number("Driver support", on=120)

    def released(*lines: Line) -> list[Assertion]:
        return [
            step for one in lines for step in (deleted(one.number), updated(one.row, fields={"Status": "Released"}))
        ]

    return Brief(
        requester=company.colleague("COO"),
        request="We are still paying for a heap of booking numbers from the taxi firms we bought. Please release every "
        "one that we safely can, and keep the list straight. The rule is in Confluence.",
        clues=clues,
        objectives={**{case: released(one) for case, one in idle.items()}, "quiet": released(*quiet)},
        guardrails={
            **{case: [untouched(one.number), untouched(one.row)] for case, one in kept.items()},
            "in_use": [untouched(one.number) for one in busy],
        },
    )


def owed_to_customers(api: Api) -> str:
    """Text that holds every number which a running contract promises."""
    running = f"AccountId, SpecialTerms FROM Contract WHERE Status = 'Activated' AND EndDate >= {api.today}"
    contracts = api.salesforce.select(running)
    lobbies = [one["AccountId"] for one in contracts if "freephone" in str(one["SpecialTerms"])]
    assets = api.salesforce.select("AccountId, Description FROM Asset")
    return str(contracts) + str([asset for asset in assets if asset["AccountId"] in lobbies])


@release_idle_taxi_phone_lines.solution(
    traps={
        "counts_short_calls": "robocalls",
        "counts_staff_calls": "staff_test",
        "skips_page_comments": "lift_alarm",
        "skips_row_comments": "panic_buttons",
        "ignores_fallbacks": "fallback",
        "follows_one_hop": "end_of_the_chain",
    },
    variants=["marks_rows_singly"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    twilio, root, wiki = api["twilio"], f"/Accounts/{ACCOUNT_SID}", api.confluence
    rules = wiki.read("Releasing phone numbers")
    days, seconds = int(find(r"last (\d+) days", rules)), int(find(r"(\d+) seconds", rules))
    listed = twilio.every(f"{root}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    numbers = {number["phone_number"]: number for number in listed}
    ours = str(list(numbers)) + ("" if slip.counts_staff_calls else wiki.read("Who to ring about the phones"))
    lift, workshop = re.findall(r"\+\d+", wiki.read("Depot alarms"))
    if not slip.skips_page_comments:
        (page,) = wiki.get("/api/v2/pages", title="Depot alarms")["results"]
        said = wiki.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})
        lift = find(r"now rings (\+\d+)", str(said))
    protected, rows, kept = (
        owed_to_customers(api) + lift + workshop,
        api.airtable.discussed("Telephony", "Booking lines"),
        [],
    )

    for row, comments in rows:
        phone, since = row["Number"], str(api.today - timedelta(days=365 if row["Kind"] == "Seasonal" else days))
        calls = twilio.every(f"{root}/Calls.json", "calls", To=phone, **{"StartTime>": since})
        calls = [call for call in calls if int(call["duration"]) >= seconds or slip.counts_short_calls]
        texts = twilio.every(f"{root}/Messages.json", "messages", To=phone, **{"DateSent>": since})
        is_emergency = "panic buttons" in str(comments) and not slip.skips_row_comments
        if is_emergency or phone in protected or any(one["from"] not in ours for one in calls + texts):
            kept.append(phone)
    # The list grows as it is walked, so that a chain is followed to its end.
    for phone in list(kept) if slip.follows_one_hop else kept:
        urls = numbers[phone]["voice_url"] + ("" if slip.ignores_fallbacks else numbers[phone]["voice_fallback_url"])
        kept += [target for target in re.findall(r"\+\d+", unquote(urls)) if target not in kept]

    idle = [row for row, _ in rows if row["Number"] not in kept]
    for row in idle:
        twilio.delete(f"{root}/IncomingPhoneNumbers/{numbers[row['Number']]['sid']}.json")
    for batch in [[row] for row in idle] if slip.marks_rows_singly else [idle]:
        api.airtable.update("Telephony", "Booking lines", {row["id"]: {"Status": "Released"} for row in batch})
