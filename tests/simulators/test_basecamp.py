from datetime import date

import pytest

from simulators.basecamp.records import Comment, Message, Todolist
from tests.simulators.bench import Bench


@pytest.fixture
def camp():
    return Bench("basecamp")


def titles(camp, path, **params):
    return [item["title"] for item in camp.get(path, **params)]


def test_an_update_clears_the_fields_that_it_leaves_out(camp):
    camp.ok("PUT", "/todos/<todo_id>.json", {"content": "Van", "assignee_ids": ["<person_id>"], "due_on": "2027-04-01"})
    todo = camp.ok("PUT", "/todos/<todo_id>.json", {"content": "Van", "description": "A big one"})
    assert (todo["assignees"], todo["due_on"]) == ([], None)


def test_only_people_on_the_project_can_be_assigned(camp):
    todo = {"content": "Pack", "assignee_ids": ["<outsider_id>"]}
    assert camp.refused("POST", "/todolists/<todolist_id>/todos.json", todo).status == 422
    camp.ok("PUT", "/projects/<project_id>/people/users.json", {"grant": ["<outsider_id>"]})
    made = camp.ok("POST", "/todolists/<todolist_id>/todos.json", todo)
    assert camp.get(f"/recordings/{made['id']}/subscription.json")["count"] == 2


def test_completed_todos_are_listed_apart_and_say_who_ticked_them(camp):
    assert titles(camp, "/todolists/<todolist_id>/todos.json") == ["Book the van"]
    [done] = camp.get("/todolists/<todolist_id>/todos.json", completed=True)
    assert done["completion"]["creator"]["id"] == int(camp.samples["person_id"])
    camp.ok("DELETE", "/todos/<done_todo_id>/completion.json")
    assert camp.get("/todolists/<todolist_id>.json")["completed_ratio"] == "0/2"


def test_the_older_routes_need_the_right_project(camp):
    assert camp.get("/buckets/<project_id>/todos/<todo_id>.json") == camp.get("/todos/<todo_id>")
    assert camp.refused("GET", "/buckets/<archived_project_id>/todos/<todo_id>.json").status == 404


def test_what_a_trashed_list_holds_is_trashed_with_it(camp):
    camp.ok("PUT", "/recordings/<todolist_id>/status/trashed.json")
    assert camp.get("/comments/<comment_id>.json")["status"] == "trashed"
    assert titles(camp, "/search.json", q="book van") == []
    camp.refused("POST", "/todolists/<todolist_id>/todos.json", {"content": "Pack"})


def test_an_archived_project_is_read_only(camp):
    camp.ok("PUT", "/projects/<project_id>/status/archived.json")
    assert camp.refused("POST", "/todos/<todo_id>/completion.json").status == 403


def test_a_message_reaches_the_project_once_published_and_a_comment_is_a_note(camp):
    draft = {"subject": "Date", "content": "<b>The 9th</b>", "status": "drafted"}
    id = str(camp.ok("POST", "/message_boards/<board_id>/messages.json", draft)["id"])
    assert camp.world.get(Message, id).delivery(camp.world) is None
    camp.ok("PUT", f"/messages/{id}.json", {"status": "active"})
    delivery = camp.world.get(Message, id).delivery(camp.world)
    assert (delivery.to, delivery.text) == ((camp.world.organization.titled("Office Manager").email,), "Date\nThe 9th")
    assert camp.world.get(Comment, camp.samples["comment_id"]).note_on() == camp.samples["todo_id"]


def test_an_all_day_entry_keeps_its_dates_and_none_ends_before_it_starts(camp):
    entry = {"summary": "Move", "starts_at": "2027-04-09", "ends_at": "2027-04-10T00:00:00Z", "all_day": True}
    made = camp.ok("POST", "/schedules/<schedule_id>/entries.json", entry)
    assert (made["starts_at"], made["ends_at"]) == ("2027-04-09", "2027-04-10")
    camp.refused("POST", "/schedules/<schedule_id>/entries.json", entry | {"ends_at": "2027-04-08"})


def test_overdue_todos_are_grouped_by_lateness(camp):
    todolist, seed = camp.world.get(Todolist, camp.samples["todolist_id"]), camp.seed
    for title, day in (("Today", 10), ("Late", 9), ("Later", 1)):
        seed.todo(todolist, title, due=date(2027, 3, day))
    report = camp.get("/reports/todos/overdue.json")
    assert [[todo["title"] for todo in todos] for todos in report.values()] == [["Late"], ["Later"], [], []]
