import pytest
from jira import JIRA, JIRAError

from simulators.families.atlassian import SITE


def test_the_client_creates_reads_pages_and_moves_issues(serve):
    client = JIRA(serve("jira").url(SITE), basic_auth=("ada@mail.example", "dummy"), max_retries=0)

    issue = client.create_issue(project="FAC", issuetype="Bug", summary="Broken hinge", description="The left one.")
    assert client.issue(issue.key).fields.description == "The left one."
    first = client.enhanced_search_issues("created >= -365d", maxResults=20)
    second = client.enhanced_search_issues("created >= -365d", nextPageToken=first.nextPageToken, maxResults=20)
    assert len({found.key for found in [*first, *second]}) == len(first) + len(second) > 30
    issue.update(priority={"name": "High"})
    client.add_comment(issue, "Ordered.")
    client.add_worklog(issue, "2h")
    client.create_issue_link("Blocks", issue.key, "FAC-1")
    client.transition_issue(issue, "Done")
    fields = client.issue(issue.key).fields
    assert (fields.priority.name, fields.status.name, fields.timespent) == ("High", "Done", 7200)
    with pytest.raises(JIRAError, match="Urgent"):
        issue.update(priority={"name": "Urgent"})
