import asyncio

from okta.client import Client
from okta.models import CreateUserRequest, UpdateUserRequest
from okta.pagination import paginate_all


def test_the_client_creates_reads_pages_and_updates_users(serve, monkeypatch):
    monkeypatch.setenv("OKTA_TESTING_TESTINGDISABLEHTTPSCHECK", "true")
    vendor = serve("okta")
    client = Client({"orgUrl": vendor.url("company.okta.com"), "token": "dummy"})
    samples = vendor.bench.samples

    async def ok(call):
        result, _, error = await call
        assert error is None
        return result

    async def run():
        profile = {"firstName": "Ada", "lastName": "Quill", "email": "ada@mail.example", "login": "ada@mail.example"}
        made = await ok(client.create_user(CreateUserRequest.from_dict({"profile": profile}), activate=False))
        assert (await ok(client.get_user(made.id))).status == "STAGED"
        users = [user.id async for user in paginate_all(client.list_users, limit=10)]
        assert len(set(users)) == len(users) > 30
        changed = await ok(client.update_user(made.id, UpdateUserRequest.from_dict({"profile": {"title": "Chef"}})))
        assert changed.profile.title == "Chef"

        await client.assign_user_to_group(samples["group_id"], made.id)
        assert len(await ok(client.list_user_groups(made.id))) == 2
        assert "Survey Studio" in [app.label for app in await ok(client.list_applications())]
        assert made.id in [user.id for user in await ok(client.list_application_users(samples["app_id"]))]
        assert len(await ok(client.list_factors(samples["user_id"]))) == 2
        assert (await ok(client.list_log_events(sort_order="DESCENDING")))[0].event_type == "group.user_membership.add"
        *_, error = await client.get_user("nobody")
        assert error.error_code == "E0000007"

    asyncio.run(run())
