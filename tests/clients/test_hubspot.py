import pytest
from hubspot import HubSpot
from hubspot.crm.contacts import (
    ApiException,
    PublicObjectSearchRequest,
    SimplePublicObjectInput,
    SimplePublicObjectInputForCreate,
)


def test_the_client_creates_reads_pages_and_updates_contacts(serve):
    vendor = serve("hubspot")
    crm = HubSpot(access_token="dummy", host=vendor.url()).crm
    contacts, new = crm.contacts.basic_api, SimplePublicObjectInputForCreate(properties={"email": "ada@mail.example"})

    made = contacts.create(new)
    contacts.update(made.id, SimplePublicObjectInput(properties={"city": "Boise"}))
    assert contacts.get_by_id(made.id, properties=["city", "email"]).properties["city"] == "Boise"

    first = contacts.get_page(limit=20)
    second = contacts.get_page(limit=20, after=first.paging.next.after)
    assert len({contact.id for contact in first.results + second.results}) == 40
    assert crm.contacts.search_api.do_search(PublicObjectSearchRequest(query="ada@mail.example")).total == 1

    company = vendor.bench.samples["company_id"]
    crm.associations.v4.basic_api.create_default("contacts", made.id, "companies", company)
    assert contacts.get_by_id(made.id, associations=["companies"]).associations["companies"].results[0].id == company
    with pytest.raises(ApiException, match="Contact already exists"):
        contacts.create(new)
