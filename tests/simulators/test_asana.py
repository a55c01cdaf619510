from datetime import date

import pytest

from simulators.asana.records import Project, Task
from tests.simulators.bench import Bench


@pytest.fixture
def asana():
    return Bench("asana")


def update(asana, **data):
    return asana.ok("PUT", "/tasks/<task_gid>", {"data": data})["data"]


def found(asana, filters):
    return sorted(task["name"] for task in asana.get("/workspaces/<workspace_gid>/tasks/search", **filters)["data"])


def test_lists_are_compact_unless_fields_are_chosen(asana):
    assert list(asana.get("/tags/<tag_gid>/tasks")["data"][0]) == ["gid", "resource_type", "name", "resource_subtype"]
    [task] = asana.get("/tags/<tag_gid>/tasks", opt_fields="assignee.email,num_subtasks")["data"]
    assert (task["assignee"]["email"], task["num_subtasks"]) == (asana.world.organization.me.email, 1)
    assert "name" not in task


def test_completing_a_task_records_who_did_and_takes_it_off_the_open_list(asana):
    assert update(asana, completed=True)["completed_by"]["name"] == asana.world.organization.me.name
    assert asana.get("/tasks/<task_gid>/stories")["data"][-1]["resource_subtype"] == "marked_complete"
    assert asana.get("/tasks", assignee="me", workspace="<workspace_gid>", completed_since="now")["data"] == []
    assert update(asana, completed=False)["completed_at"] is None


def test_a_task_is_in_one_section_of_each_of_its_projects(asana):
    asana.ok("POST", "/tasks/<task_gid>/addProject", {"data": {"project": "<other_project_gid>"}})
    asana.ok("POST", "/sections/<section_gid>/addTask", {"data": {"task": "<task_gid>"}})
    places = asana.get("/tasks/<task_gid>")["data"]["memberships"]
    assert sorted(place["section"]["name"] for place in places) == ["Done", "Untitled section"]
    asana.refused("DELETE", "/sections/<section_gid>")
    asana.ok("DELETE", "/projects/<project_gid>")
    assert asana.world.get(Task, asana.samples["task_gid"]).dependency_ids == ()
    assert asana.world.get(Task, asana.samples["other_gid"]) is None


def test_a_custom_field_must_be_on_the_project_and_takes_an_options_gid(asana):
    gid, fields = asana.samples["custom_field_gid"], asana.get("/workspaces/<workspace_gid>/custom_fields")["data"]
    first = next(field for field in fields if field["gid"] == gid)["enum_options"][1]["gid"]
    asana.refused("PUT", "/tasks/<task_gid>", {"data": {"custom_fields": {gid: first}}})
    asana.ok("POST", "/projects/<project_gid>/addCustomFieldSetting", {"data": {"custom_field": gid}})
    asana.refused("PUT", "/tasks/<task_gid>", {"data": {"custom_fields": {gid: "First"}}})
    assert update(asana, custom_fields={gid: first})["custom_fields"][0]["display_value"] == "First"
    assert found(asana, {f"custom_fields.{gid}.value": first}) == ["Book the van"]


def test_every_type_of_custom_field_reads_back(asana):
    seed, me = asana.seed, asana.world.organization.me
    values = {"text": "A7", "number": 12.345, "date": date(2027, 5, 1), "people": [me], "multi_enum": ["B", "A"]}
    fields = [seed.custom_field(type, *"AB" * (type == "multi_enum"), type=type, precision=1) for type in values]
    task = seed.task(seed.project("Stock", custom_fields=fields), "Count", custom=values)
    shown = asana.get(f"/tasks/{task.id}")["data"]["custom_fields"]
    assert [field["display_value"] for field in shown] == ["A7", "12.3", "2027-05-01", me.name, "A, B"]


def test_neither_dependencies_nor_subtasks_can_form_a_loop(asana):
    asana.refused("POST", "/tasks/<blocker_gid>/addDependencies", {"data": {"dependencies": ["<blocked_gid>"]}})
    subtask = asana.get("/tasks/<task_gid>/subtasks")["data"][0]["gid"]
    asana.refused("POST", "/tasks/<task_gid>/setParent", {"data": {"parent": subtask}})


def test_a_start_needs_a_due_date_which_a_due_time_sets_in_local_time(asana):
    asana.refused("PUT", "/tasks/<task_gid>", {"data": {"start_on": "2027-04-01"}})
    assert update(asana, start_on="2027-04-01", due_at="2027-04-03T01:00:00Z")["due_on"] == "2027-04-02"
    assert update(asana, due_on="2027-04-09")["due_at"] is None


def test_an_approval_is_complete_once_decided(asana):
    asana.refused("PUT", "/tasks/<task_gid>", {"data": {"approval_status": "approved"}})
    assert update(asana, resource_subtype="approval")["approval_status"] == "pending"
    assert update(asana, approval_status="rejected")["completed"]
    assert update(asana, completed=False)["approval_status"] == "pending"


def test_search_combines_its_filters(asana):
    update(asana, due_on="2027-03-20")
    assert found(asana, {"is_blocked": True, "assignee.not": "me"}) == ["Load the racks"]
    assert found(asana, {"projects.any": "<project_gid>", "due_on.before": "2027-03-21"}) == ["Book the van"]
    assert found(asana, {"text": "gate measure", "is_subtask": True}) == ["Measure the gate"]


def test_a_removed_user_gets_no_tasks_and_only_its_author_edits_a_comment(asana):
    leaver, seed = asana.world.organization.titled("Engineer"), asana.seed
    story = seed.comment(asana.world.get(Task, asana.samples["task_gid"]), leaver, "Bye.", on=1)
    seed.remove(leaver)
    asana.refused("PUT", "/tasks/<task_gid>", {"data": {"assignee": leaver.email}})
    assert asana.refused("DELETE", f"/stories/{story.id}").status == 403


def test_a_project_needs_a_team_and_the_one_workspace(asana):
    asana.refused("POST", "/projects", {"data": {"name": "Fair", "workspace": "<workspace_gid>"}})
    asana.refused("POST", "/projects", {"data": {"name": "Fair", "workspace": "1", "team": "<team_gid>"}})
    assert asana.world.first(Project, name="Fair") is None
