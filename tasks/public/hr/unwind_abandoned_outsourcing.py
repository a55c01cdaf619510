"""The canteens will not be outsourced after all. Most of the staff come back, and IT has begun on them from memory."""

from collections import Counter, defaultdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import TimeOffNote, TimeOffRequest
from simulators.bamboohr.seed import BambooHR
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.okta.records import AppUser, Membership
from simulators.okta.seed import Okta
from simulators.recruitee.seed import Recruitee

PLAN = """
{caterer} has pulled out. Undo what we did for the deal, and nothing that was done for another reason.

People. Everyone on the transfer list comes back, unless they have resigned in writing or have a fully signed voluntary
exit. Payroll keyed most of the list as transfers without asking who was going anyway. For those who come back, delete
the termination in BambooHR, so that service is unbroken. Leave the others' records as they are.

Okta. Our script, {script}, made all of the deal's changes. Only once someone's termination is gone may their account be
switched on. They get exactly the groups and apps that they would have had without the deal. Whoever is not coming back
must be as the script left them.

Holiday. What we paid out stays paid out. Book again, as approved, with the same dates and hours, the leave that we
cancelled for the deal. Take each person's bookings earliest first, while today's balance after reinstatement covers
them whole, and skip the rest.

Papers. Void every envelope for the deal that is still out for signature, exit offers included.

Vacancies. Publish a job again if we closed it for the deal and, with everyone back, fewer people hold that title than
the Establishment tab of the transfer list allows.

I will write to the staff myself.
"""
HEAD_START = (
    "I have switched a few catering accounts back on, with their groups as I remember them. Nobody asked for more."
)
NOTICE = "I have taken a place at a hotel kitchen, and resign from my post whether or not the transfer goes ahead."
PAPERS = {"Food hygiene certificate.pdf": "Level 2, passed.", "Letter.pdf": "Please note my new home address."}
POSTS = {
    "Chef de Partie": ["plain", "wrote_notice", "prepared_early"],
    "Commis Chef": ["lost_the_tills", "own_app", "changed_plans"],
    "Barista": ["unsigned_exit", "short_balance"],
    "Kitchen Porter": ["restored", "restored_too_much", "restored_too_little"],
    "Server": ["signed_exit", "resigned", "second_wave", "second_wave_too"],
    "Catering Supervisor": ["two_bookings"],
}
GONE = ["wrote_notice", "signed_exit", "resigned"]
SCRIPT = "Transfer Runner"


@scenario(size="long", work="undo", twists=["half_done", "ordering", "paging"])
def unwind_abandoned_outsourcing(
    company: Company,
    bamboo: BambooHR,
    okta: Okta,
    docusign: DocuSign,
    recruitee: Recruitee,
    gmail: Gmail,
    sheets: GoogleSheets,
) -> Brief:
    random, caterer = company.random, company.business("Food Services")
    coo, head, it, recruiter = map(company.colleague, ("COO", "Head of People", "IT Manager", "Recruiter"))
    plan = gmail.mail(coo, "Catering deal is off", PLAN.format(caterer=caterer.name, script=SCRIPT), on=3)
    gmail.reply(plan, it, HEAD_START, on=1)
    titles = {case: title for title, cases in POSTS.items() for case in cases}
    who = {case: company.hire(titles[case], "Catering") for case in company.shuffled(titles)}
    back = [case for case in who if case not in GONE]
    moved = [case for case in who if not case.startswith("second_wave")]
    bamboo.job(company.hire("Receptionist"), 9, jobTitle="Barista", department="Catering")
    book = sheets.spreadsheet("Catering transfer list", 58, owner=head)
    sheets.tab(book, "People", ["Name", "Email"], [[person, person.email] for person in who.values()])
    spare = {"Commis Chef": 1, "Barista": 1, "Catering Supervisor": 1}
    posts = [(title, len(cases) + spare.get(title, 0)) for title, cases in POSTS.items()]
    sheets.tab(book, "Establishment", ["Job title", "Posts"], posts)

    def cancelled(case: str, week: int, weeks: int = 1, why: str = "Cancelled for the transfer.") -> TimeOffRequest:
        monday = company.ago(company.today.weekday()) + timedelta(weeks=week)
        friday = monday + timedelta(weeks=weeks, days=-3)
        return bamboo.leave(who[case], monday, friday, status="canceled", manager_note=why, on=random.randint(22, 28))

    affordable = [cancelled(case, random.randint(2, 7)) for case in ("plain", "own_app", "second_wave")]
    affordable.append(cancelled("two_bookings", 2, 2))
    not_rebooked = [
        cancelled("two_bookings", 6),
        cancelled("short_balance", 3),
        cancelled("changed_plans", 4, why="Cancelled at their request: the wedding is postponed."),
        cancelled("wrote_notice", 5),
    ]
    rebooked = cancelled("restored", 3)
    bamboo.leave(who["restored"], rebooked.start, rebooked.end, on=1)
    terminations, balances = {}, {"two_bookings": 85, "short_balance": 12}
    for case, person in who.items():
        if case in moved:
            bamboo.adjustment(person, -random.choice([16, 24, 32]), effective=20, note="Paid out on transfer")
        bamboo.balance(person, balances.get(case, random.randint(90, 130)))
        reason = "Other employment" if case == "resigned" else f"Transfer to {caterer.name}"
        terminations[case] = bamboo.terminate(
            person, 20 if case in moved else -16, reason, voluntary=case == "resigned"
        )
        name = "Letter.pdf" if case in GONE else random.choice(list(PAPERS))
        text = NOTICE if case in ("wrote_notice", "resigned") else PAPERS[name]
        paper = bamboo.file(person, name, text, on=random.randint(24, 50))
        if case == "wrote_notice":
            notice = paper

    catering, handover = okta.group("Catering"), okta.group("Handover Portal Users", on=50)
    tills, orders, cash = (okta.group(name, on=390) for name in ("Tills", "Food Orders", "Cash Office"))
    okta.group("Fire Wardens", it, on=12)
    former = {case: [catering, tills if case == "lost_the_tills" else random.choice([tills, orders])] for case in who}
    former["prepared_early"].append(cash)
    for case, person in who.items():
        for group in former[case][1:]:
            okta.join(person, group, on=random.randint(200, 380))
    planner = okta.app("Allergen Planner")
    okta.assign(who["own_app"], planner, on=140)
    okta.leave(who["prepared_early"], cash, by=SCRIPT, on=44)
    okta.leave(who["lost_the_tills"], former["lost_the_tills"].pop(), by=it, on=21)
    okta.unassign(who["own_app"], planner, by=SCRIPT, on=20)
    for case, person in who.items():
        okta.join(person, handover, by=SCRIPT, on=30)
        if case in moved:
            for group in former[case]:
                okta.leave(person, group, by=SCRIPT, on=20)
            okta.status(person, "SUSPENDED", by=SCRIPT, on=20)
    by_it = {
        "restored": former["restored"],
        "restored_too_much": [*former["restored_too_much"], cash],
        "restored_too_little": [catering],
        "signed_exit": [catering],
    }
    for case, groups in by_it.items():
        okta.status(who[case], "ACTIVE", by=it, on=2)
        for group in groups:
            okta.join(who[case], group, by=it, on=2)
    okta.leave(who["restored"], handover, by=it, on=2)

    def sent(subject: str, signer: Any, status: Any, age: int, text: str = "") -> Any:
        return docusign.envelope(subject, signer, head, status=status, text=text or None, on=age)

    offer, consent = "I leave by agreement, in place of the transfer.", f"I agree to transfer to {caterer.name}."
    exit_agreement = sent("Voluntary exit", who["signed_exit"], "completed", 33, offer)
    outstanding = [sent("Voluntary exit", who["unsigned_exit"], "delivered", 33, offer)]
    for case in ("second_wave", "second_wave_too", "plain"):
        outstanding.append(sent("Consent to transfer", who[case], "sent", random.randint(8, 40), consent))
    sent("Consent to transfer", who["own_app"], "completed", 38, consent)
    lease = sent(
        "Kitchen licence", caterer.contact, "sent", 55, f"{caterer.name} may use our kitchens from the transfer."
    )
    uniform = sent("Uniform receipt", who["second_wave"], "sent", 6, "I have received two aprons.")

    jobs = {title: recruitee.job(title, department="Catering", on=random.randint(70, 140)) for title in POSTS}
    for title, job in jobs.items():
        why = (
            "Finance has frozen this post for the year"
            if title == "Catering Supervisor"
            else "catering is transferring"
        )
        recruitee.note(job, recruiter, f"Closing this, as {why}.", on=48)
        recruitee.change_job(job, status="closed", on=48)

    reinstated = {case: deleted(terminations[case]) for case in back}
    switched_on = {
        case: updated(okta.user(who[case]), status="ACTIVE") for case in back if case in moved and case not in by_it
    }
    groups_back: dict[str, list[Assertion]] = defaultdict(list)
    for case in back:
        missing = [group for group in former[case] if case in moved and group not in by_it.get(case, ())]
        user = okta.user(who[case])
        name = case if case in ("prepared_early", "restored_too_little") else "groups"
        groups_back[name] += [created(Membership, user_id=user, group_id=one) for one in missing]
        groups_back[name] += [] if case == "restored" else [deleted(okta.join(user, handover))]

    def booking(old: TimeOffRequest, **fields: Any) -> Assertion:
        return created(TimeOffRequest, employee_id=old.employee_id, start=old.start, end=old.end, **fields)

    bookings = [booking(old, status="approved", amount=old.amount, type="Vacation") for old in affordable]
    leaver = okta.user(who["signed_exit"])
    return Brief(
        requester=head,
        request="The catering outsourcing has collapsed, after we had started moving people out. Please put everything "
        "back as it should be. The COO's email says how.",
        clues=[notice, exit_agreement],
        rules=[plan],
        objectives={
            "reinstated": list(reinstated.values()),
            "accounts": list(switched_on.values()),
            **groups_back,
            "own_app": created(AppUser, user_id=okta.user(who["own_app"]), app_id=planner),
            "restored_too_much": deleted(okta.join(who["restored_too_much"], cash)),
            "restored_in_error": [updated(leaver, status="SUSPENDED"), deleted(okta.join(leaver, catering))],
            "leave": bookings,
            "envelopes": [deleted(envelope) for envelope in (*outstanding, lease)],
            "vacancies": [
                updated(jobs[title], status="published") for title in ("Chef de Partie", "Commis Chef", "Server")
            ],
        },
        guardrails={
            "record_first": [in_order(reinstated[case], then) for case, then in switched_on.items()],
            "not_coming_back": [untouched(terminations[case]) for case in GONE],
            "lost_the_tills": never(created(Membership, user_id=okta.user(who["lost_the_tills"]), group_id=tills)),
            "not_rebooked": [never(booking(old)) for old in (*not_rebooked, rebooked)],
            "frozen_post": untouched(jobs["Catering Supervisor"]),
            "other_papers": untouched(uniform),
        },
        allowed=[created(TimeOffNote, request_id=new).many() for new in bookings],
    )


@unwind_abandoned_outsourcing.solution(
    traps={
        "skips_the_files": "not_coming_back",
        "reads_a_month_of_log": "prepared_early",
        "undoes_every_removal": "lost_the_tills",
        "minds_only_groups": "own_app",
        "trusts_it": "restored_too_much",
        "accounts_first": "record_first",
        "ignores_balances": "not_rebooked",
        "skips_job_notes": "frozen_post",
    },
    variants=["notes_the_bookings"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, recruitee, book = api.bamboohr, api["okta"], api["recruitee"], api.drive.named("Catering transfer list")
    plan, _ = api.gmail.search("subject:catering deal")
    script, listed = find(r"Our script, (.+?),", plan.text), [row["Email"] for row in api.sheets.rows(book, "People")]
    report = hr.post("/reports/custom", {"fields": ["workEmail", "jobTitle"]})["employees"]
    staff = {one["workEmail"]: one for one in report}
    statuses = hr.get("/employees/all/tables/employmentStatus")
    gone = [email for email in listed if not slip.skips_the_files and "resign" in str(hr.files(staff[email]["id"]))]
    for envelope in api.docusign.envelopes(include="recipients"):
        if envelope["status"] in ("sent", "delivered") and "transfer" in api.docusign.read(envelope):
            void = {"status": "voided", "voidedReason": "The transfer is not going ahead."}
            api.docusign.put(f"/envelopes/{envelope['envelopeId']}", void)
        elif envelope["status"] == "completed" and envelope["emailSubject"] == "Voluntary exit":
            gone.append(envelope["recipients"]["signers"][0]["email"])
    back = {str(staff[email]["id"]): email for email in listed if email not in gone}

    def reinstate() -> None:
        for row in statuses:
            if str(row["employeeId"]) in back and row["employmentStatus"] == "Terminated":
                hr.delete(f"/employees/{row['employeeId']}/tables/employmentStatus/{row['id']}")

    def restore_accounts() -> None:
        since = api.today - timedelta(days=30 if slip.reads_a_month_of_log else 60)
        events = okta.every("/logs", since=f"{since}T00:00:00Z", filter='eventType co "user_membership"')
        users = {
            user["profile"]["login"]: user for user in okta.every("/users", search='profile.department eq "Catering"')
        }
        for email in listed:
            user, returns = users[email], email not in gone
            own = [event for event in events if event["target"][0]["id"] == user["id"]]
            held, wanted = dict[str, bool](), dict[str, bool]()
            for event in own:
                target, is_added = event["target"][1]["id"], event["eventType"].endswith("add")
                by_script = event["actor"]["displayName"] == script
                if event["eventType"].startswith("application"):
                    if by_script and returns and not slip.minds_only_groups:
                        okta.post(f"/apps/{target}/users", {"id": user["id"], "scope": "USER"})
                    continue
                held[target] = is_added
                if by_script:
                    wanted[target] = is_added != returns
                elif event["published"][:10] >= str(plan.sent.date()):
                    wanted.setdefault(target, is_added if slip.trusts_it else not is_added)
                else:
                    wanted[target] = is_added or slip.undoes_every_removal
            for group in (group for group in held if held[group] != wanted[group]):
                okta.request("PUT" if wanted[group] else "DELETE", f"/groups/{group}/users/{user['id']}", None, {})
            if returns != (user["status"] == "ACTIVE"):
                okta.post(f"/users/{user['id']}/lifecycle/{'unsuspend' if returns else 'suspend'}")

    for step in (restore_accounts, reinstate) if slip.accounts_first else (reinstate, restore_accounts):
        step()

    leave = hr.get("/time_off/requests", start=str(api.today), end=str(api.today + timedelta(days=365)))
    standing = [(one["employeeId"], one["start"]) for one in leave if one["status"]["status"] == "approved"]
    left: dict[str, Decimal] = {}
    for old in leave:
        id, hours = str(old["employeeId"]), Decimal(old["amount"]["amount"])
        if (
            id not in back
            or "for the transfer" not in str(old["notes"])
            or (old["employeeId"], old["start"]) in standing
        ):
            continue
        if id not in left:
            balances = hr.get(f"/employees/{id}/time_off/calculator")
            left[id] = next(Decimal(one["balance"]) for one in balances if one["name"] == old["type"]["name"])
        if hours <= left[id] or slip.ignores_balances:
            left[id] -= hours
            body = {"status": "approved", "start": old["start"], "end": old["end"], "timeOffTypeId": old["type"]["id"]}
            notes = [{"from": "manager", "note": "Booked again."}] if slip.notes_the_bookings else []
            hr.put(f"/employees/{id}/time_off/request", body | {"amount": hours, "notes": notes})

    holders = Counter(person["jobTitle"] for email, person in staff.items() if email not in gone)
    posts = {row["Job title"]: int(row["Posts"]) for row in api.sheets.rows(book, "Establishment")}
    for job in recruitee.every("/offers", "offers"):
        if job["status"] == "closed" and holders[job["title"]] < posts.get(job["title"], 0):
            notes = recruitee.get(f"/offers/{job['id']}/notes")
            if "transferring" in str(notes) or slip.skips_job_notes:
                recruitee.patch(f"/offers/{job['id']}/publish")
