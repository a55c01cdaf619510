import pytest

from simulators.canva.records import Design, Thread
from tests.simulators.bench import Bench


@pytest.fixture
def canva():
    return Bench("canva")


def finished(canva, path, body):
    job = canva.ok("POST", path, body)["job"]
    assert job["status"] == "in_progress"
    return canva.get(f"{path}/{job['id']}")["job"]


def exported(canva, design_id, **format):
    return [canva.get(url) for url in finished(canva, "/exports", {"design_id": design_id, "format": format})["urls"]]


def test_autofill_makes_a_design_that_says_what_was_filled_in(canva):
    body = {"brand_template_id": "<brand_template_id>", "data": {"name": {"type": "text", "text": "Ada"}}}
    made = finished(canva, "/autofills", body)["result"]["design"]
    design = canva.world.get(Design, made["id"])
    assert (design.title, design.source_id, design.data) == (
        "Welcome card",
        canva.samples["brand_template_id"],
        {"name": "Ada"},
    )
    assert exported(canva, design.id, type="pdf") == ["Welcome, Ada"]


def test_autofill_data_must_fit_the_templates_fields(canva):
    for data, code in (
        ({"surname": {"type": "text", "text": "Byron"}}, "autofill_data_invalid"),
        ({"photo": {"type": "text", "text": "Ada"}}, "autofill_data_invalid"),
        ({"photo": {"type": "image", "asset_id": "MAG0"}}, "asset_not_found"),
    ):
        assert (
            canva.refused("POST", "/autofills", {"brand_template_id": "<brand_template_id>", "data": data}).body["code"]
            == code
        )
    plain = {"brand_template_id": canva.seed.template("Plain").id, "data": {}}
    assert canva.refused("POST", "/autofills", plain).body["code"] == "design_not_fillable"


def test_images_export_a_file_for_each_page_in_the_order_asked(canva):
    assert exported(canva, "<design_id>", type="png", pages=[2, 1]) == ["Doors open at nine", "Come and see us"]
    for format in ({"type": "png", "pages": [3]}, {"type": "jpg"}, {"type": "pdf", "width": 100}):
        canva.refused("POST", "/exports", {"design_id": "<design_id>", "format": format})


def test_an_export_can_fail_after_it_is_accepted(canva):
    design = canva.seed.design("Poster", export_block="approval_required")
    job = finished(canva, "/exports", {"design_id": design.id, "format": {"type": "pdf"}})
    assert (job["status"], job["error"]["code"]) == ("failed", "approval_required")


def test_merge_operations_apply_in_order(canva):
    deck = canva.seed.design("Deck", "a", "b", "c", "d")
    operations = [
        {"type": "move_pages", "from_page_numbers": [1], "to_after_page_number": 3},
        {"type": "delete_pages", "page_numbers": [4]},
    ]
    finished(canva, "/merges", {"type": "modify_existing_design", "design_id": deck.id, "operations": operations})
    assert exported(canva, deck.id, type="png") == ["b", "c", "a"]


def test_a_resize_is_a_copy(canva):
    body = {"design_id": "<design_id>", "design_type": {"type": "preset", "name": "presentation"}}
    copy = finished(canva, "/resizes", body)["result"]["design"]["id"]
    assert [canva.get(f"/designs/{id}/pages")["items"][0]["dimensions"]["width"] for id in ("<design_id>", copy)] == [
        1080,
        1920,
    ]


def test_moving_a_design_does_not_modify_it_and_a_folder_cannot_hold_itself(canva):
    before = canva.get("/designs/<design_id>")["design"]
    inner = canva.ok("POST", "/folders", {"name": "Old", "parent_folder_id": "<folder_id>"})["folder"]["id"]
    canva.ok("POST", "/folders/move", {"item_id": "<design_id>", "to_folder_id": inner})
    assert canva.get(f"/folders/{inner}/items")["items"] == [{"type": "design", "design": before}]
    canva.refused("POST", "/folders/move", {"item_id": "<folder_id>", "to_folder_id": inner})


def test_deleting_a_folder_trashes_only_your_own_work(canva):
    seed = canva.seed
    folder = seed.folder("Drafts")
    mine, theirs = (seed.design("Draft", folder=folder, owner=owner) for owner in (canva.world.organization.me, None))
    canva.ok("DELETE", f"/folders/{folder.id}")
    assert canva.refused("GET", f"/designs/{mine.id}").body["code"] == "design_not_found"
    assert canva.world.get(Design, theirs.id).folder_id == "root"


def test_an_assignee_must_be_mentioned_and_a_mention_reaches_them(canva):
    seed, path = canva.seed, "/designs/<design_id>/comments"
    reviewer = seed.colleague()
    body = {"message_plaintext": "Please check.", "assignee_id": seed.user(reviewer).id}
    canva.refused("POST", path, body)
    made = canva.ok("POST", path, body | {"message_plaintext": f"{seed.mention(reviewer)} Please check."})["thread"]
    assert made["thread_type"]["assignee"]["display_name"] == reviewer.name
    assert canva.world.get(Thread, made["id"]).delivery(canva.world).to == (reviewer.email,)
