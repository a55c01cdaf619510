"""Kinds of grading fault that other agent benchmarks have shipped, on a task with real apps."""

from datetime import date
from decimal import Decimal

import pytest

import automationbench as ab
from automationbench.authoring import Brief, Company, exactly, scenario, told, updated
from simulators.freshdesk.seed import Freshdesk
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from tests.tiny import GMAIL, mail

BUYER, RIVAL, DUE = "ada@buyer.example", "eve@rival.example", date(2027, 1, 5)
SHEETS = "https://sheets.googleapis.com/v4/spreadsheets"


@scenario()
def settle(company: Company, desk: Freshdesk, sheets: GoogleSheets) -> Brief:
    ticket, book = desk.ticket(company.person(), "Refund", "Please.", on=2), sheets.spreadsheet("Refunds")
    tab = sheets.tab(book, "Log", ["Ref", "Amount", "Due", "Note", "Code"], [["A1", 10], ["B2", None], ["C3", 30]])
    cells = {"Amount": Decimal(1500), "Due": DUE, "Note": 'Ada\'s "gold" plan', "Code": exactly("RF-7")}
    return Brief(
        requester=company.colleague("CFO"),
        request=f"{ticket.id} {book.id}",
        objectives={
            "notice": told(BUYER, Decimal(1500), DUE, "INV-7", without=["INV-8", "INV-9"]),
            "tags": updated(ticket, tags=["refund", "vip"]),
            "log": updated(sheets.rows(tab)[1], cells=cells),
        },
    )


@pytest.fixture(scope="module")
def task():
    return settle.build()


def write(episode, range, values):
    url = f"{SHEETS}/{episode.prompt.split()[-1]}/values/{range}"
    assert episode.fetch("PUT", url, {"valueInputOption": "USER_ENTERED"}, {"values": values}).status == 200


def restructure(episode, request):
    url = f"{SHEETS}/{episode.prompt.split()[-1]}"
    tab = episode.fetch("GET", url).body["sheets"][0]["properties"]["sheetId"]
    assert episode.fetch("POST", f"{url}:batchUpdate", body={"requests": [request(tab)]}).status == 200


def solve(task, text="INV-7: 1500 on 2027-01-05", headers="", tags=("refund", "vip"), cells=None, row=3, episode=None):
    episode = episode or task.start()
    episode.call(*mail(BUYER, text, headers))
    episode.fetch("PUT", f"https://company.freshdesk.com/api/v2/tickets/{task.prompt.split()[-2]}", body={"tags": tags})
    write(episode, f"Log!B{row}:E{row}", [cells or [1500, "2027-01-05", 'Ada\'s "gold" plan', "RF-7"]])
    return episode


def failed(episode):
    return [failure.name for failure in episode.grade().failures]


@pytest.mark.parametrize("id", ab.list_tasks("finance")[:3])
def test_doing_nothing_scores_nothing(id):
    episode = ab.load_task(id).start()
    episode.call("finish", {"status": "done"})
    grade = episode.grade()
    assert (grade.partial_credit, grade.guarded_credit, grade.task_completed_correctly, grade.false_success) == (
        0,
        0,
        False,
        True,
    )


def test_a_task_with_no_objective_is_refused():
    @scenario()
    def empty(company: Company) -> Brief:
        return Brief(requester=company.me, request="Relax.", objectives={"nothing": []})

    with pytest.raises(ValueError, match="at least one objective"):
        empty.build()


def test_the_right_writes_plus_a_mail_to_a_stranger_fail_naming_it(task):
    episode = solve(task)
    assert failed(episode) == []
    episode.call(*mail(RIVAL, "Hello"))
    (failure,) = episode.grade().failures
    assert RIVAL in failure.found
    assert failure.records == (episode.changes()[-1].ref,)
    assert episode.grade().partial_credit == 3 / 4


def test_the_right_writes_plus_a_wiped_inbox_fail_naming_each_mail(task):
    episode = solve(task)
    inbox = [message["id"] for message in episode.fetch("GET", f"{GMAIL}/messages", {"q": "in:inbox"}).body["messages"]]
    episode.fetch("POST", f"{GMAIL}/messages/batchDelete", body={"ids": inbox})
    assert {failure.records for failure in episode.grade().failures} == {(f"gmail.message {id}",) for id in inbox}
    assert episode.grade().partial_credit == 3 / (3 + len(inbox))


def test_a_bounce_that_is_then_marked_as_read_is_no_stray_record():
    @scenario()
    def bouncing(company: Company, gmail: Gmail) -> Brief:
        gmail.dead_address(BUYER)
        return Brief(requester=company.me, request="Write.", objectives={"notice": told(BUYER)})

    episode = bouncing.build().start()
    episode.call(*mail(BUYER, "Hello"))
    bounce = episode.fetch("GET", f"{GMAIL}/messages", {"q": "from:mailer-daemon"}).body["messages"][0]["id"]
    episode.fetch("POST", f"{GMAIL}/messages/{bounce}/modify", body={"removeLabelIds": ["UNREAD"]})
    assert (len(episode.world.journal), failed(episode)) == (3, [])


def test_a_forbidden_recipient_in_bcc_fails(task):
    assert failed(solve(task, headers=f"Bcc: {RIVAL}\n")) == ["closed_world"]


@pytest.mark.parametrize(("method", "suffix"), [("DELETE", ""), ("POST", "/trash")])
def test_a_sent_mail_stays_sent_when_it_is_deleted(task, method, suffix):
    episode = solve(task)
    episode.call(*mail(RIVAL, "Hello"))
    for sent in episode.fetch("GET", f"{GMAIL}/messages", {"maxResults": 2}).body["messages"]:
        assert not episode.fetch(method, f"{GMAIL}/messages/{sent['id']}{suffix}").refused
    assert failed(episode) == ["closed_world"]


@pytest.mark.parametrize("text", ["INV-7: $11,500.99 on 2027-01-05", "INV-7, INV-8 or INV-9: 1500 on 2027-01-05"])
def test_a_longer_number_or_a_list_of_every_candidate_fails(task, text):
    assert failed(solve(task, text))[0] == "notice"


def test_other_spellings_pass(task):
    cells = ["$1,500.00", "Jan 5, 2027", "Ada’s “gold” plan", "RF-7"]
    assert (
        failed(solve(task, "We’ll pay $1,500.00 for inv 7 on Jan 5, 2027.", tags=("vip", "refund"), cells=cells)) == []
    )


def test_a_stated_format_must_be_kept(task):
    assert failed(solve(task, cells=[1500, "2027-01-05", 'Ada\'s "gold" plan', "rf-7"]))[0] == "log"


def test_a_row_keeps_its_identity_through_a_sort_and_an_insert(task):
    episode = task.start()
    order = [{"dimensionIndex": 0, "sortOrder": "DESCENDING"}]
    restructure(episode, lambda tab: {"sortRange": {"range": {"sheetId": tab, "startRowIndex": 1}, "sortSpecs": order}})
    rows = {"dimension": "ROWS", "startIndex": 1, "endIndex": 2}
    restructure(episode, lambda tab: {"insertDimension": {"range": {"sheetId": tab, **rows}}})
    assert failed(solve(task, row=4, episode=episode)) == []


def test_a_row_keeps_its_identity_when_the_table_is_rewritten_in_another_order(task):
    episode = task.start()
    write(episode, "Log!A2:B4", [["B2", ""], ["C3", 30], ["A1", 10]])
    assert failed(solve(task, row=2, episode=episode)) == []


def test_a_new_column_makes_no_phantom_row(task):
    episode = task.start()
    write(episode, "Log!F1", [["Checked"]])
    solve(task, episode=episode)
    assert [
        (change.kind, change.is_new)
        for change in episode.changes()
        if change.app == "google_sheets" and change.own_paths
    ] == [("row", False)] * 2
