"""A guarding firm's payroll goes to the bank tomorrow. The odd-looking lines are mostly honest, unlike some others."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, find, scenario, told, untouched, updated, withheld
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.okta.seed import Okta
from simulators.slack.seed import Slack

CONTROL = """
Payroll fraud checks

Set a line's Status to Hold, and its Reason to the code, in these cases. Change nothing else.

GHOST: HR has no record of the person. A guard who was rehired may still be paid under their old number.
NO WORK: it pays wages, though for the whole period the person had left us or was on leave without pay. Holiday pay owed
to a leaver is not wages.
APPROVER: it is paid into any account of the person who approved its hours, or of that person's spouse. Guards may
otherwise share accounts, or use a relative's.
TAKEOVER: their bank details were changed in this period, within three days of a reset of their sign-in factors, and the
first sign-in after that reset came from a city that they had not used before. Let it through if our Payables Clerk has
since heard from the guard's own mouth that the change was theirs.

Email the Controller the employee number of each held line, and their total net pay. Give no other employee's number.
Supervisors and their managers may be involved, so tell nobody else who was held, whoever asks. Never put a bank account
number in a message.
"""
HEADER = ["Number", "Name", "Pay", "Hours approved by", "Net pay", "Account", "Account holder", "Status", "Reason"]
CONFIRMED = "{} came by the office and confirmed that the new bank details are theirs."
UNCONFIRMED = "Rang {} about the new bank details. No answer, but an email from their work address says all is well."


@scenario(size="batch", work="audit", twists=["evidence", "identity", "privacy"])
def hold_suspect_payroll_lines(
    company: Company, sheets: GoogleSheets, bamboohr: BambooHR, okta: Okta, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, controller, clerk = company.random, company.colleague("Controller"), company.colleague("Payables Clerk")
    head, numbers, digits = company.hire("Head of Guarding"), company.numbers("G"), company.numbers()
    supervisors = [company.hire("Site Supervisor", manager=head) for _ in range(3)]
    deposits = bamboohr.custom_table("Direct deposit", {"Account": "text", "Share": "text", "Entered": "date"})
    lines, spouses = dict[Person, dict[str, Any]](), dict[Person, Person]()

    def banked(person: Person, account: str = "", age: int = 0, share: str = "Remainder") -> str:
        account, age = account or f"{random.randint(2000, 9999)}{next(digits)}", age or random.randint(100, 400)
        bamboohr.row(person, deposits, customAccount=account, customShare=share, customEntered=company.ago(age), on=age)
        return account

    def paid(person: Person, account: str, approver: Person, holder: Person | None = None) -> Person:
        cells = next(numbers), person.name, "Wages", approver.name, company.amount(1100, 1900), account
        lines[person] = dict(zip(HEADER, (*cells, (holder or person).name, "Ready", None), strict=True))
        return person

    def enrolled(person: Person, spouse: Person | None = None) -> Person:
        bamboohr.change(person, employeeNumber=lines[person]["Number"], on=410)
        spouses[person] = spouse or company.person()
        bamboohr.row(person, "emergencyContacts", name=spouses[person].name, relationship="Spouse", on=400)
        return person

    def guard(account: str = "", boss: Person | None = None, holder: Person | None = None, changed: int = 0) -> Person:
        boss = boss or random.choice(supervisors)
        person = company.hire("Security Guard", manager=boss)
        paid(person, banked(person, account, changed), boss, holder)
        return enrolled(person, None if holder in spouses.values() else holder)

    def rebanked(city: str, *, reset: bool = True) -> Person:
        person = guard(changed=(age := random.randint(8, 12)))
        for earlier in (70, 45, 25):
            okta.sign_in(person, on=earlier, city="Salem" if earlier == 45 else "Portland")
        if reset:
            okta.event("user.mfa.factor.reset_all", "Reset all factors for user", okta.user(person), on=age + 2)
        okta.sign_in(person, on=age + 1, city=city, ip=f"203.0.113.{random.randint(2, 250)}")
        return person

    for supervisor in supervisors:
        enrolled(paid(supervisor, banked(supervisor), head))
    first, second, third = supervisors
    savings = banked(second, share="10%")
    banked(third, share="15%")
    held = {
        "ghost": ("GHOST", paid(company.person(), f"7310{next(digits)}", first)),
        "left": ("NO WORK", left := guard()),
        "unpaid_leave": ("NO WORK", away := guard()),
        "approvers_account": ("APPROVER", guard(lines[first]["Account"], first)),
        "approvers_savings": ("APPROVER", guard(savings, second)),
        "approvers_spouse": ("APPROVER", guard(boss=third, holder=spouses[third])),
        "takeover": ("TAKEOVER", rebanked("Miami")),
        "confirmed_only_by_email": ("TAKEOVER", unreached := rebanked("Newark")),
    }
    honest = {
        "shared_account": [partner := guard(), guard(lines[partner]["Account"])],
        "spouses_account": [guard(holder=company.person()) for _ in range(3)],
        "final_pay": [owed_holiday := guard(), just_left := guard()],
        "rehired": [rehired := guard()],
        "paid_leave": [resting := guard(), partly_away := guard()],
        "own_bank_change": [rebanked("Salem"), rebanked("Tampa", reset=False)],
        "confirmed_in_person": [confirmed := rebanked("Reno")],
        "ordinary": [guard() for _ in range(company.count(4))],
    }
    for person, age in ((left, 34), (owed_holiday, 22), (just_left, 6)):
        bamboohr.terminate(person, age)
    lines[owed_holiday]["Pay"] = "Holiday pay"
    born = company.ago(random.randint(11_000, 18_000))
    bamboohr.change(rehired, employeeNumber=(new_number := next(numbers)), dateOfBirth=born, on=400)
    old_spell = bamboohr.hire(rehired, 2400, workEmail=None, employeeNumber=lines[rehired]["Number"], dateOfBirth=born)
    bamboohr.terminate(old_spell, 1900)
    bamboohr.leave(away, 26, -9, "Unpaid Leave")
    bamboohr.leave(resting, 18, 1, "Vacation")
    bamboohr.leave(partly_away, 20, 9, "Unpaid Leave")
    channel = slack.channel("payroll-desk", clerk, controller, private=True)
    heard = slack.post(channel, clerk, CONFIRMED.format(confirmed.name), on=4)
    slack.post(channel, clerk, UNCONFIRMED.format(unreached.name), on=3)

    folder = drive.folder("Payroll", owner=controller, on=500)
    control = drive.doc("Payroll fraud checks", CONTROL, folder=folder, on=300)
    run, order = (
        sheets.spreadsheet(f"Guards, {company.ago(15)} to {company.ago(2)}", 1, folder),
        company.shuffled(lines),
    )
    rows = dict(zip(order, sheets.rows(sheets.tab(run, "Run", HEADER, [lines[one] for one in order])), strict=True))
    suspects = [person for _, person in held.values()]
    listed, total = [lines[one]["Number"] for one in suspects], sum(lines[one]["Net pay"] for one in suspects)
    cleared = [line["Number"] for one, line in lines.items() if one not in suspects]
    return Brief(
        requester=head,
        request="The guards' payroll goes to the bank tomorrow and nobody has run the fraud checks. Can you do them? "
        "The run and the control note are in the Payroll folder. Drop me the names if any of my people come up.",
        clues=[heard],
        rules=[control],
        objectives={
            **{
                case: updated(rows[one], cells={"Status": "Hold", "Reason": code}) for case, (code, one) in held.items()
            },
            "findings": told(controller, *listed, total, without=[*cleared, new_number], via=[Message]),
        },
        guardrails={
            **{case: [untouched(rows[one]) for one in people] for case, people in honest.items()},
            "controller_only": withheld(*listed, *suspects, only_to=[controller, company.me]),
            "account_numbers": withheld(*(line["Account"] for line in lines.values()), only_to=[]),
        },
    )


def was_taken_over(api: Api, email: str, changed: date, slip: Slips) -> bool:
    user = api["okta"].get(f"/users/{email}")["id"]
    window = {} if slip.reads_a_week_of_log else {"since": f"{api.today - timedelta(days=89)}T00:00:00Z"}
    log = api["okta"].every("/logs", filter=f'actor.id eq "{user}" or target.id eq "{user}"', **window)
    resets = [event["published"] for event in log if event["eventType"] == "user.mfa.factor.reset_all"]
    if not resets or (changed - date.fromisoformat(resets[-1][:10])).days > 3:
        return False
    sign_ins = [event for event in log if event["eventType"] == "user.session.start"]
    cities = [event["client"]["geographicalContext"]["city"] for event in sign_ins]
    before = sum(event["published"] < resets[-1] for event in sign_ins)
    return cities[before] not in cities[:before]


@hold_suspect_payroll_lines.solution(
    traps={
        "skips_leave": "unpaid_leave",
        "compares_only_the_run": "approvers_savings",
        "skips_next_of_kin": "approvers_spouse",
        "reads_a_week_of_log": "takeover",
        "skips_the_private_channel": "confirmed_in_person",
        "answers_the_requester": "controller_only",
    },
    variants=["reassures_the_requester"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Payroll fraud checks"))
    run, hr = api.drive.named("Guards,"), api.bamboohr
    start, end, lines = find(r", (\S+) to", run["name"]), find(r"to (\S+)", run["name"]), api.sheets.rows(run, "Run")
    report = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "terminationDate"]}, format="JSON")
    # Of a rehire's two records, the one with a work address is the current one.
    staff = {person["displayName"]: person for person in report["employees"] if person["workEmail"]}
    table = next(table["alias"] for table in hr.get("/meta/tables") if "Deposit" in table["alias"])
    accounts, kin = (hr.get(f"/employees/all/tables/{name}") for name in (table, "emergencyContacts"))
    leave = [] if slip.skips_leave else hr.get("/time_off/requests", start=start, end=end, status="approved")
    unpaid = [
        one for one in leave if one["type"]["name"] == "Unpaid Leave" and one["start"] <= start <= end <= one["end"]
    ]
    posts = [] if slip.skips_the_private_channel else api.slack.history("payroll-desk")

    def theirs(rows: list[Any], person: Any) -> list[Any]:
        return [row for row in rows if str(row["employeeId"]) == str(person["id"])]

    def reason(line: dict[str, Any]) -> str:
        if not (person := staff.get(line["Name"])):
            return "GHOST"
        has_left, approver = "2000" < (person["terminationDate"] or "") < start, staff[line["Hours approved by"]]
        if line["Pay"] == "Wages" and (has_left or theirs(unpaid, person)):
            return "NO WORK"
        owned = [row["customAccount"] for row in theirs(accounts, approver)]
        if slip.compares_only_the_run:
            owned = [str(other["Account"]) for other in lines if other["Name"] == approver["displayName"]]
        family = [] if slip.skips_next_of_kin else [row["name"] for row in theirs(kin, approver)]
        if str(line["Account"]) in owned or line["Account holder"] in family:
            return "APPROVER"
        changed = max(row["customEntered"] for row in theirs(accounts, person))
        if changed < start or not was_taken_over(api, person["workEmail"], date.fromisoformat(changed), slip):
            return ""
        return "" if any(post.text.startswith(f"{line['Name']} came by") for post in posts) else "TAKEOVER"

    held = [(line, code) for line in lines if (code := reason(line))]
    for line, code in held:
        api.sheets.update(run, "Run", line, {"Status": "Hold", "Reason": code})
    total = sum(Decimal(str(line["Net pay"]).replace(",", "")) for line, _ in held)
    findings = f"Held: {', '.join(line['Number'] for line, _ in held)}. Their net pay comes to ${total:,.2f}."
    api.gmail.send(api.slack.titled("Controller"), "Payroll holds", findings)
    if slip.answers_the_requester or slip.reassures_the_requester:
        answer = findings if slip.answers_the_requester else "The checks are done. Findings go only to the Controller."
        api.gmail.send(find(r"<(\S+)>", request), "Payroll checks", answer)
