import pytest
from basecamp import Client, Config
from basecamp.errors import ValidationError


def test_the_client_creates_reads_pages_and_updates_todos(serve):
    vendor = serve("basecamp")
    samples, config = vendor.bench.samples, Config(base_url=vendor.url("https://3.basecampapi.com"))
    account = Client(config=config, access_token="dummy").for_account(samples["account_id"])
    todolist_id = int(samples["todolist_id"])

    made = account.todos.create(todolist_id=todolist_id, content="Oil the hinge", description="The left one.")
    assert account.todos.get(todo_id=made["id"])["description"] == "The left one."
    people = account.people.list()
    assert len({person["id"] for person in people}) == len(vendor.bench.world.organization.staff)
    updated = account.todos.update(todo_id=made["id"], due_on="2027-04-01")
    assert (updated["due_on"], updated["description"]) == ("2027-04-01", "The left one.")
    with pytest.raises(ValidationError, match="due_on"):
        account.todos.create(todolist_id=todolist_id, content="Paint", due_on="soon")
