import pytest

from simulators.okta.records import Membership, Session
from tests.simulators.bench import Bench

USER = "/users/<user_id>"


@pytest.fixture
def okta():
    return Bench("okta")


def ids(items):
    return [item["id"] for item in items]


def test_deactivation_takes_apps_and_own_roles_but_keeps_groups(okta):
    groups = ids(okta.get(f"{USER}/groups"))
    okta.ok("POST", f"{USER}/lifecycle/deactivate")
    assert (okta.get(f"{USER}/appLinks"), ids(okta.get(f"{USER}/groups"))) == ([], groups)
    assert okta.samples["role_id"] not in ids(okta.get(f"{USER}/roles"))
    okta.ok("POST", f"{USER}/lifecycle/activate")
    assert okta.get(USER)["status"] == "PROVISIONED"
    assert okta.get("/apps/<app_id>/users/<user_id>")["scope"] == "GROUP"


def test_deactivated_users_show_only_in_a_search(okta):
    okta.ok("DELETE", USER)
    assert okta.samples["user_id"] not in ids(okta.get("/users"))
    assert okta.samples["user_id"] in ids(okta.get("/users", search='status eq "DEPROVISIONED"'))
    okta.ok("DELETE", USER)
    assert okta.refused("GET", USER).body["errorCode"] == "E0000007"


@pytest.mark.parametrize("step", ["activate", "reactivate", "unsuspend", "unlock"])
def test_an_active_user_refuses_steps_meant_for_other_statuses(okta, step):
    assert okta.refused("POST", f"{USER}/lifecycle/{step}").status in (400, 403)


def test_a_new_users_status_follows_activation_and_password(okta):
    def create(login, password=None, **params):
        profile = {"firstName": "Ada", "lastName": "Quill", "email": login, "login": login}
        credentials = {"password": {"value": password}} if password else None
        return okta.send("POST", "/users", {"profile": profile, "credentials": credentials}, params).body

    assert create("one@mail.example", activate=False)["status"] == "STAGED"
    assert create("two@mail.example")["status"] == "PROVISIONED"
    assert create("three@mail.example", "Long-enough-1")["status"] == "ACTIVE"
    assert "requirements" in str(create("four@mail.example", "short"))
    assert "already exists" in str(create("ONE@mail.example"))


def test_post_merges_a_profile_and_put_replaces_it(okta):
    profile = okta.ok("POST", USER, {"profile": {"badgeNumber": "77"}})["profile"]
    assert (profile["badgeNumber"], profile["department"]) == ("77", "Sales")
    okta.refused("POST", USER, {"profile": {"shoeSize": "9"}})
    least = {name: profile[name] for name in ("login", "email", "firstName", "lastName")}
    assert okta.ok("PUT", USER, {"profile": least})["profile"] == least


def test_access_through_a_group_cannot_be_unassigned_from_the_user(okta):
    okta.ok("DELETE", "/apps/<app_id>/users/<user_id>")
    assert okta.refused("DELETE", "/apps/<app_id>/users/<user_id>").body["errorCode"] == "E0000046"
    okta.ok("DELETE", "/groups/<group_id>/users/<user_id>")
    assert okta.samples["app_id"] not in ids(okta.get("/apps", filter='user.id eq "<user_id>"'))


def test_built_in_and_imported_groups_cannot_be_changed(okta):
    for group in (okta.seed.group("Everyone"), okta.seed.group("Domain Users", type="APP_GROUP")):
        assert okta.refused("PUT", f"/groups/{group.id}/users/<user_id>").status == 403


def test_adding_a_member_twice_makes_one_membership(okta):
    okta.ok("PUT", "/groups/<group_id>/users/<user_id>")
    assert len(okta.world.all(Membership, user_id=okta.samples["user_id"], group_id=okta.samples["group_id"])) == 1


def test_search_binds_and_before_or_and_names_unknown_attributes(okta):
    search = 'profile.title eq "ceo" OR profile.department eq "Finance" and profile.title sw "Senior"'
    found = okta.get("/users", search=search, sortBy="profile.title", sortOrder="desc")
    assert [user["profile"]["title"] for user in found] == ["Senior Accountant", "CEO"]
    assert "profile.colour" in okta.refused("GET", "/users", params={"search": 'profile.colour eq "red"'}).text


def test_the_log_names_who_changed_a_membership(okta):
    okta.ok("DELETE", "/groups/<group_id>/users/<user_id>")
    [event] = okta.get("/logs", filter='eventType eq "group.user_membership.remove" and target.id eq "<user_id>"')
    assert event["actor"]["alternateId"] == okta.world.organization.me.email
    assert event["target"][1]["displayName"] == "Beta Testers"


def test_the_log_covers_a_week_unless_told_otherwise(okta):
    okta.seed.sign_in(okta.world.organization.me, on=20, city="Lisbon", failure="INVALID_CREDENTIALS")
    assert okta.get("/logs", q="lisbon") == []
    assert [event["outcome"]["result"] for event in okta.get("/logs", q="lisbon", since="2027-02-01")] == ["FAILURE"]


def test_suspension_ends_live_sessions(okta):
    assert okta.world.all(Session)
    okta.ok("POST", f"{USER}/lifecycle/suspend")
    assert not okta.world.all(Session)
