from datetime import UTC, datetime
from urllib.parse import quote

import pytest

from simulators.families import linkedin
from simulators.linkedin.records import Comment, Post
from tests.simulators.bench import Bench

PAGE = "urn:li:organization:<organization_id>"
STATISTICS = "/organizationalEntityShareStatistics"


@pytest.fixture
def site():
    return Bench("linkedin")


def draft(text, author=PAGE, **more):
    fixed = {"visibility": "PUBLIC", "distribution": {"feedDistribution": "MAIN_FEED"}, "lifecycleState": "PUBLISHED"}
    return {"author": author, "commentary": text, **fixed, **more}


def test_a_post_reaches_the_public_as_readers_see_it(site):
    customer = site.seed.company(site.world.organization.customers[0])
    article = {"article": {"source": "https://news.example/win", "title": "A win"}}
    text = rf"Welcome {site.seed.mention(customer)} \(at last\) {{hashtag|\#|news}}"
    response = site.send("POST", "/posts", draft(text, content=article))
    post = site.world.get(Post, response.headers["x-restli-id"])
    assert (response.status, response.body) == (201, None)
    assert post.delivery(site.world).to == ("public",)
    assert post.delivery(site.world).text == f"Welcome {customer.name} (at last) #news\nA win\nhttps://news.example/win"
    assert post.facts(site.world)["mentions"] == [customer.id]


def test_publishing_needs_a_publishing_role_on_the_page(site):
    watched = site.seed.page("Watched", role="ANALYST")
    assert site.refused("POST", "/posts", draft("Hello", site.seed.urn(watched))).status == 403
    assert site.refused("POST", "/posts", draft("Hello", "urn:li:person:<person_id>")).status == 403
    assert site.get(f"/organizations/{watched.id}")["localizedName"] == "Watched"


def test_the_same_post_twice_in_a_row_is_a_duplicate(site):
    site.ok("POST", "/posts", draft("Hello"))
    assert site.refused("POST", "/posts", draft("Hello")).body["code"] == "DUPLICATE_POST"


def test_a_partial_update_changes_only_what_may_be_edited(site):
    site.ok("POST", "/posts/<post_urn>", {"patch": {"$set": {"commentary": "Moved to Monday."}}})
    post = site.get("/posts/<post_urn>", fields="commentary,lifecycleStateInfo")
    assert post == {"commentary": "Moved to Monday.", "lifecycleStateInfo": {"isEditedByAuthor": True}}
    assert site.refused("POST", "/posts/<post_urn>", {"patch": {"$set": {"visibility": "LOGGED_IN"}}}).status == 422
    assert "$set" in site.refused("POST", "/posts/<post_urn>", {"patch": {"commentary": "Bare"}}).text


def test_replies_are_read_under_their_comment_and_nest_no_deeper(site):
    comments = "/socialActions/<post_urn>/comments"
    question = site.get(comments)["elements"][0]["commentUrn"]
    answer = {"actor": PAGE, "message": {"text": "Yes."}}
    reply = site.ok("POST", comments, answer | {"parentComment": question})
    deeper = site.ok("POST", f"/socialActions/{quote(reply['commentUrn'])}/comments", answer)
    assert deeper["parentComment"] == question
    assert site.get(comments)["paging"]["total"] == 2
    assert site.get(f"/socialActions/{question}/comments")["paging"]["total"] == 2


def test_a_page_may_remove_but_not_edit_a_visitors_comment(site):
    comment = site.seed.comment(site.world.get(Post, site.samples["post_urn"]), "Spam", by=site.seed.names.person())
    url = f"/socialActions/<post_urn>/comments/{comment.id}"
    site.refused("POST", url, {"patch": {"message": {"$set": {"text": "Ham"}}}}, {"actor": PAGE})
    site.refused("DELETE", url)
    site.ok("DELETE", url, params={"actor": PAGE})
    assert site.world.get(Comment, comment.id) is None


def test_closing_comments_deletes_them_as_a_consequence(site):
    site.ok("POST", "/socialMetadata/<post_urn>", {"patch": {"$set": {"commentsState": "CLOSED"}}}, {"actor": PAGE})
    assert [(write.kind, write.derived) for write in site.world.journal] == [(Comment, True)] * 2 + [(Post, False)]
    site.refused("POST", "/socialActions/<post_urn>/comments", {"actor": PAGE, "message": {"text": "Late"}})


def test_statistics_count_each_post_and_each_interval(site):
    page = site.seed.page("Quiet")
    post = site.seed.post("Hello", by=page, on=datetime(2027, 1, 31, 12, tzinfo=UTC))
    site.seed.reach(post, 100, clicks=8)
    site.seed.reach(post, 300, shares=1, on=datetime(2027, 2, 1, 12, tzinfo=UTC))
    site.seed.reaction(post)
    asked = {"q": "organizationalEntity", "organizationalEntity": site.seed.urn(page)}
    [lifetime] = site.get(STATISTICS, **asked, shares=f"List({quote(post.id)})")["elements"]
    assert lifetime["totalShareStatistics"]["engagement"] == 10 / 400
    start = linkedin.millis(datetime(2027, 1, 15, tzinfo=UTC))
    months = site.get(STATISTICS, **asked, timeIntervals=f"(timeRange:(start:{start}),timeGranularityType:MONTH)")
    assert [month["totalShareStatistics"]["impressionCount"] for month in months["elements"]] == [100, 300, 0]


def test_a_mention_by_an_outsider_is_found_through_notifications(site):
    seed = site.seed
    seed.post(f"Thanks {seed.mention(seed.main_page)}!", by=seed.names.person(), on=1)
    asked = {"q": "criteria", "organizationalEntity": PAGE, "actions": "List(SHARE_MENTION)"}
    [found] = site.get("/organizationalEntityNotifications", **asked)["elements"]
    assert site.get(f"/posts/{found['sourcePost']}")["commentary"].startswith("Thanks")


def test_a_batch_get_reports_unknown_ids_one_by_one(site):
    found = site.get("/posts", ids="List(<post_urn>,urn:li:share:1)")
    assert (list(found["results"]), found["statuses"]) == ([site.samples["post_urn"]], {"urn:li:share:1": 404})


@pytest.mark.parametrize(
    "params",
    [{"q": "author"}, {"author": PAGE}, {"ids": "<post_urn>"}, {"ids": "List(a"}, {"q": "author", "author": "1"}],
)
def test_a_malformed_finder_is_refused(site, params):
    assert site.refused("GET", "/posts", params=params).status == 400


def test_a_compound_key_is_read_in_either_order(site):
    site.ok("DELETE", f"/reactions/(entity:<post_urn>,actor:{PAGE})")
    assert site.get("/socialActions/<post_urn>")["likesSummary"]["totalLikes"] == 0
