"""Each proof must fail on a scenario that is broken in its way. Each is the sound scenario with an edit or two."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from automationbench.authoring.proofs import PROOFS, prove_scenario, prove_task
from automationbench.authoring.proofs.strictness import _read_before
from automationbench.episodes.episode import Call
from automationbench.library import Library

SOUND = """
import os

from automationbench.authoring import *
from simulators.freshdesk.seed import Freshdesk
from simulators.gmail.seed import Gmail
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero


@scenario(size="deep", work="route", twists=["identity", "stale"])
def case(company: Company, desk: Freshdesk, gmail: Gmail, xero: Xero) -> Brief:
    fee, buyer, cfo = company.amount(100, 900), company.person(), company.colleague("CFO")
    notice = gmail.mail(cfo, "Callout fee", f"From now on, until I say otherwise, the fee for a callout is ${fee}.")
    ticket = desk.ticket(buyer, "Two callouts", "What do I owe?", on=company.random.randint(5, 25))
    other = desk.ticket(company.person(), "One callout", "Thanks.", on=12)
    sales, accrued = xero.account("Sales"), xero.account("Accrued Liabilities")
    return Brief(
        requester=company.colleague("COO"),
        request=f"Deal with {buyer.email}",
        clues=[notice],
        objectives={
            "closed": updated(ticket, status=5, priority=2),
            "booked": created(ManualJournal, net={accrued: 2 * fee, sales: -2 * fee}),
            "quoted": told(buyer, 2 * fee),
        },
        guardrails={"bystander": untouched(other)},
    )


@case.solution(traps={"closes_both": "bystander", "single_fee": "quoted"}, variants=["in_two_mails"])
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, buyer = api["freshdesk"], request.split()[-1]
    owed = dollars(api.gmail.search("callout fee")[0].text) * (1 if slip.single_fee else 2)
    for ticket in desk.every("/tickets", per_page=1 + len(request) // 99):
        if ticket["subject"] == "Two callouts" or (slip.closes_both and ticket["subject"] == "One callout"):
            desk.put(f"/tickets/{ticket['id']}", {"status": 5, "priority": 2})
    codes = {account["Name"]: account["Code"] for account in api.xero.all("Accounts")}
    amounts = {"Accrued Liabilities": owed, "Sales": -owed}
    lines = [{"AccountCode": codes[name], "LineAmount": amount} for name, amount in amounts.items()]
    api.xero.create("ManualJournals", {"Narration": "Callouts", "JournalLines": lines})
    api.gmail.send(buyer, "Your callouts", f"You owe ${owed}.")
    if slip.in_two_mails:
        api.gmail.send(buyer, "Your callouts", "Thank you.")
"""

SEND = '    api.gmail.send(buyer, "Your callouts", f"You'
FIXED_ANSWER = [("company.amount(100, 900)", "cents(250)"), ("company.random.randint(5, 25)", "0")]
BROKEN = [
    ("reference", "The reference fails", [("status=5", "status=4")]),
    ("reference", "got 400", [('"priority": 2}', '"priority": 9}')]),
    (
        "reference",
        "carried on after an error",
        [(SEND, f'    try:\n        desk.get("/tickets/1")\n    except Exception:\n        pass\n{SEND}')],
    ),
    (
        "reference",
        "never() takes one change, not either()",
        [("untouched(other)", "never(either(deleted(other), updated(other, status=5)))")],
    ),
    ("reference", "does not document", [(SEND, f'    desk.attempt("GET", "/secrets")\n{SEND}')]),
    ("shape", "two traps", [(', "single_fee": "quoted"}, variants=[', '}, variants=["single_fee", ')]),
    ("shape", "long is 100 to 300", [('size="deep"', 'size="long"')]),
    (
        "discoverable",
        "never reads the clue",
        [("clues=[notice]", 'clues=[notice], rules=[gmail.mail(cfo, "Aside", "Unread. " * 20)]')],
    ),
    (
        "discoverable",
        "no earlier reply showed",
        [
            ("    sales, acc", "    case.leak = ticket.id\n    sales, acc"),
            ("    owed = ", '    desk.get(f"/tickets/{case.leak}")\n    owed = '),
        ],
    ),
    (
        "clues",
        "passes without the clue",
        [FIXED_ANSWER[0], ('dollars(api.gmail.search("callout fee")[0].text)', "cents(250)")],
    ),
    (
        "idle",
        "starts as its objective wants it",
        [
            ('"closed": updated(ticket, status=5, priority=2),', '"closed": updated(ticket, source=2),'),
            ("guardrails=", "allowed=[updated(ticket, status=5, priority=2)], guardrails="),
        ],
    ),
    ("traps", "should fail bystander, but fails nothing", [("slip.closes_both and", "False and")]),
    ("traps", "crashes, which is no catch", [("1 if slip.single_fee", "1 / 0 if slip.single_fee")]),
    ("revert", "priority of freshdesk.ticket", [("priority=2", "priority=ANY")]),
    ("collateral", "lowered by 1", [("net={accrued: 2 * fee, sales: -2 * fee}", 'narration="Callouts"')]),
    ("collateral", "done twice", [("guardrails=", "allowed=[created(ManualJournal).many()], guardrails=")]),
    (
        "collateral",
        "mail to a stranger",
        [
            ("guardrails=", "allowed=[created(Message).many()], guardrails="),
            ("import os", "from simulators.gmail.records import Message"),
        ],
    ),
    (
        "shotgun",
        "repeats everything",
        [("told(buyer, 2 * fee)", "told(buyer, fee)"), ("${owed}.", "${owed}, at ${owed / 2} each.")],
    ),
    ("lenient", "spelt otherwise", [("told(buyer, 2 * fee)", 'told(buyer, f"${2 * fee}")')]),
    ("lenient", "The variant in_two_mails fails", [('"Thank you.")', '"Thank you.", cc=["x@y.example"])')]),
    ("varied", "the same answer", FIXED_ANSWER),
    ("leaks", "says 'Decoy'", [('"Thanks."', '"Decoy ticket."')]),
    ("leaks", "always the newest", [FIXED_ANSWER[1]]),
    ("deterministic", "differ in another process", [('"Thanks."', 'os.environ.get("TZ", "")')]),
    ("deterministic", "differ in another process", [('"Thanks."', '"".join(set("abcdefghijklmnop"))')]),
]


def verdicts(folder: Path, edits, proofs):
    text = SOUND
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (folder / "case.py").write_text(text, encoding="utf-8")
    scenario = Library.at(folder).scenario("case")
    return [*prove_task(scenario, 0, "standard", proofs), *prove_scenario(scenario, [0], "standard", proofs)]


def test_a_sound_scenario_passes_every_proof(tmp_path):
    found = verdicts(tmp_path, [], list(PROOFS))
    assert {verdict.proof: verdict.problems or verdict.status for verdict in found} == dict.fromkeys(PROOFS, "passed")


@pytest.mark.parametrize(
    ("proof", "message", "edits"), BROKEN, ids=[f"{proof}: {message}" for proof, message, _ in BROKEN]
)
def test_a_broken_scenario_fails_its_proof(tmp_path, proof, message, edits):
    (verdict,) = verdicts(tmp_path, edits, [proof])
    assert verdict.status == "failed"
    assert message in " ".join(verdict.problems)


def test_every_proof_has_a_broken_scenario():
    assert {proof for proof, _, _ in BROKEN} == set(PROOFS)


def test_a_proof_with_nothing_to_act_on_is_not_counted_as_passed(tmp_path):
    no_traps = (
        'traps={"closes_both": "bystander", "single_fee": "quoted"}, variants=[',
        'variants=["closes_both", "single_fee", ',
    )
    assert [verdict.status for verdict in verdicts(tmp_path, [no_traps], ["traps"])] == ["not applicable"]


def test_the_agents_own_message_read_back_is_not_among_what_it_could_list(tmp_path):
    copy = '    api.gmail.send(find("<(.+?)>", request), "Copy", f"They owe ${owed}.")\n'
    copy += '    api.gmail.search("in:sent Copy")\n'
    assert [verdict.status for verdict in verdicts(tmp_path, [(SEND, copy + SEND)], ["shotgun"])] == ["passed"]


@pytest.mark.parametrize(("status", "writes", "counts"), [(504, 1, False), (504, 0, False), (503, 0, True)])
def test_nor_is_the_look_that_it_takes_after_a_write_times_out(status, writes, counts):
    calls = [
        Call("api_fetch", {}, f'{{"status": {status}}}', is_error=True, writes=writes),
        Call("api_fetch", {}, '{"status": 200, "body": "Read back"}'),
        Call("api_fetch", {}, '{"status": 200, "body": "Read later"}'),
        message := Call("api_fetch", {}, "{}", writes=1),
    ]
    trial = SimpleNamespace(solved=SimpleNamespace(calls=calls), evidence=SimpleNamespace(changes=[]))
    read = _read_before(trial, message)
    assert ("Read back" in read, "Read later" in read) == (counts, True)
