import pytest

from simulators.families.atlassian import SITE, document
from simulators.jira.records import Comment, Issue, Link
from tests.simulators.bench import Bench


@pytest.fixture
def jira():
    return Bench("jira")


def found(jira, jql):
    return [issue["fields"]["summary"] for issue in jira.get("/search/jql", jql=jql, fields="summary")["issues"]]


def new_issue(**fields):
    return {"fields": {"project": {"key": "FAC"}, "issuetype": {"name": "Task"}, "summary": "New", **fields}}


def test_both_versions_of_the_api_store_the_same_text(jira):
    text = f"Over to [~accountid:{jira.samples['account_id']}].\nThanks\n\nBye"
    old = jira.ok("POST", f"{SITE}/rest/api/2/issue/FAC-1/comment", {"body": text})
    new = jira.ok("POST", "/issue/FAC-1/comment", {"body": document(text)})
    assert [jira.world.get(Comment, reply["id"]).body for reply in (old, new)] == [text, text]
    assert new["body"]["content"][0]["content"][1]["type"] == "mention"
    assert "Atlassian Document" in jira.refused("POST", "/issue/FAC-1/comment", {"body": text}).text
    jira.refused("POST", f"{SITE}/rest/api/2/issue/FAC-1/comment", {"body": document(text)})


def test_status_changes_only_by_a_transition_that_the_workflow_allows(jira):
    moves = {"Open": ["Fixing"], "Fixing": ["Closed"], "Closed": ["Open"]}
    project = jira.seed.project("SEC", "Security", statuses=list(moves), moves=moves, requires={"Closed": ["duedate"]})
    jira.seed.issue(project, "Leak")
    jira.refused("PUT", "/issue/SEC-1", {"fields": {"status": {"name": "Closed"}}})
    jira.refused("POST", "/issue/SEC-1/transitions", {"transition": {"id": "31"}})
    jira.ok("POST", "/issue/SEC-1/transitions", {"transition": {"id": "21"}})
    assert "duedate" in jira.refused("POST", "/issue/SEC-1/transitions", {"transition": {"id": "31"}}).body["errors"]
    jira.ok("POST", "/issue/SEC-1/transitions", {"transition": {"id": "31"}, "fields": {"duedate": "2027-04-01"}})
    assert jira.get("/issue/SEC-1")["fields"]["resolution"]["name"] == "Done"
    jira.ok("POST", "/issue/SEC-1/transitions", {"transition": {"id": "11"}})
    assert found(jira, "project = SEC AND resolution = Unresolved AND status WAS Closed") == ["Leak"]


def test_the_inward_issue_blocks_the_outward_one_and_a_repeat_adds_nothing(jira):
    link = {"type": {"name": "Blocks"}, "inwardIssue": {"key": "FAC-2"}, "outwardIssue": {"key": "FAC-3"}}
    jira.ok("POST", "/issueLink", link)
    jira.ok("POST", "/issueLink", link)
    assert len(jira.world.all(Link, type="Blocks")) == 1
    assert jira.get("/issue/FAC-2")["fields"]["issuelinks"][0]["outwardIssue"]["key"] == "FAC-3"
    assert found(jira, 'issue in linkedIssues(FAC-3, "is blocked by")') == ["Issue new badges"]


def test_an_empty_field_is_not_unequal_to_anything(jira):
    jira.ok("PUT", "/issue/FAC-2/assignee", {"accountId": "<account_id>"})
    assert found(jira, "project = FAC AND assignee != currentUser()") == ["Issue new badges"]
    assert len(found(jira, "project = FAC AND assignee IS EMPTY")) == 2


@pytest.mark.parametrize(
    "jql",
    [
        'text ~ "installers call"',
        'summary ~ "read*" and not status = "To Do"',
        'description ~ "\\"three tries\\""',
        "project in (FAC) AND created < startOfDay(-4) AND created > -1w",
        'status CHANGED FROM "To Do" TO "In Progress" BY currentUser() AFTER "2027/03/06"',
        'statusCategory = "In Progress" OR priority > Highest',
        "worklogAuthor = currentUser() AND worklogDate = 2027-03-07",
    ],
)
def test_jql_finds_text_dates_and_history(jira, jql):
    assert found(jira, jql) == ["Door reader is slow"]


@pytest.mark.parametrize("jql", ["ORDER BY created", "colour = red", "status = Gone", "summary = x", "created > soon"])
def test_jql_refuses_what_it_cannot_mean(jira, jql):
    assert jira.refused("GET", "/search/jql", params={"jql": jql}).body["errorMessages"]


def test_priorities_sort_by_rank_and_a_search_gives_only_ids_by_default(jira):
    for key, name in (("FAC-1", "Low"), ("FAC-3", "Highest")):
        jira.ok("PUT", f"/issue/{key}", {"fields": {"priority": {"name": name}}})
    assert found(jira, "project = FAC AND priority >= Medium ORDER BY priority DESC") == [
        "Door sticks",
        "Issue new badges",
    ]
    assert list(jira.get("/search/jql", jql="key = FAC-1")["issues"][0]) == ["id"]


def test_a_custom_field_holds_one_of_its_options(jira):
    id = next(field["id"] for field in jira.get("/field") if field["name"] == "Floor")
    jira.refused("PUT", "/issue/FAC-3", {"fields": {id: {"value": "Roof"}}})
    jira.ok("PUT", "/issue/FAC-3", {"fields": {id: {"value": "First"}}})
    assert found(jira, "Floor = First") == found(jira, f"cf[{id[-5:]}] is not empty") == ["Door sticks"]


def test_a_subtask_needs_a_parent_and_goes_with_it_only_when_asked(jira):
    jira.refused("POST", "/issue", new_issue(issuetype={"name": "Subtask"}))
    jira.refused("POST", "/issue", new_issue(parent={"key": "FAC-1"}))
    made = jira.ok("POST", "/issue", new_issue(issuetype={"name": "Subtask"}, parent={"key": "FAC-1"}))
    jira.refused("DELETE", "/issue/FAC-1")
    jira.ok("DELETE", "/issue/FAC-1?deleteSubtasks=true")
    assert jira.world.get(Issue, made["id"]) is None


def test_a_deactivated_user_cannot_be_assigned(jira):
    leaver = jira.seed.deactivate(jira.world.organization.titled("Engineer"))
    assert "assignee" in jira.refused("PUT", "/issue/FAC-1/assignee", {"accountId": leaver.id}).body["errors"]


def test_releasing_a_version_can_move_its_unfixed_issues(jira):
    later = jira.ok("POST", "/version", {"project": "FAC", "name": "Autumn refit"})
    for key in ("FAC-1", "FAC-2"):
        jira.ok("PUT", f"/issue/{key}", {"update": {"fixVersions": [{"add": {"name": "Spring refit"}}]}})
    jira.ok("POST", "/issue/FAC-1/transitions", {"transition": {"id": "41"}})
    jira.ok("PUT", "/version/<version_id>", {"released": True, "moveUnfixedIssuesTo": later["self"]})
    assert found(jira, "fixVersion in unreleasedVersions(FAC)") == ["Issue new badges"]


def test_a_bulk_create_keeps_the_issues_that_are_valid(jira):
    reply = jira.ok("POST", "/issue/bulk", {"issueUpdates": [new_issue(labels=["two words"]), new_issue()]})
    assert ([issue["key"] for issue in reply["issues"]], reply["errors"][0]["failedElementNumber"]) == (["FAC-4"], 0)
