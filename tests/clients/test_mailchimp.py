import pytest
from mailchimp_marketing import Client
from mailchimp_marketing.api_client import ApiClientError


def test_the_client_creates_reads_pages_and_updates_members(serve):
    client = Client({"api_key": "dummy-us1"})
    client.api_client.host = serve("mailchimp").url()
    lists = client.lists
    audience = lists.get_all_lists()["lists"][0]["id"]
    ada = {"email_address": "ada@mail.example", "status": "subscribed"}

    made = lists.add_list_member(audience, ada)
    assert lists.get_list_member(audience, made["id"], fields=["email_address", "status"]) == ada
    pages = [lists.get_list_members_info(audience, count=25, offset=offset) for offset in (0, 25)]
    assert len({member["id"] for page in pages for member in page["members"]}) == pages[0]["total_items"] > 25
    assert lists.update_list_member(audience, made["id"], {"vip": True})["vip"]
    with pytest.raises(ApiClientError) as refusal:
        lists.add_list_member(audience, ada)
    assert refusal.value.text["title"] == "Member Exists"
