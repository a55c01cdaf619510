import asana
import pytest
from asana.rest import ApiException


def test_the_client_creates_reads_pages_and_updates_tasks(serve):
    vendor, configuration = serve("asana"), asana.Configuration()
    configuration.host, configuration.access_token = vendor.url(), "dummy"
    tasks, project = asana.TasksApi(asana.ApiClient(configuration)), vendor.bench.samples["project_gid"]

    made = tasks.create_task({"data": {"name": "Oil the hinge", "notes": "The left one.", "projects": [project]}}, {})
    assert tasks.get_task(made["gid"], {"opt_fields": "notes"}) == {"gid": made["gid"], "notes": "The left one."}
    assert len({task["gid"] for task in tasks.get_tasks_for_project(project, {"limit": 2})}) == 5
    assert tasks.update_task({"data": {"completed": True}}, made["gid"], {})["completed_at"]
    with pytest.raises(ApiException, match="due_on"):
        tasks.update_task({"data": {"due_on": "soon"}}, made["gid"], {})
