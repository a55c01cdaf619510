from datetime import date, timedelta

import pytest

from simulators.salesforce import ROOT
from simulators.salesforce.records import Account, CaseComment, Contact, Lead, Note, Opportunity
from tests.simulators.bench import Bench


@pytest.fixture
def crm():
    return Bench("salesforce")


def rows(crm, q):
    return crm.get("/query", q=q)["records"]


def code(crm, method, path, body=None, **params):
    return crm.refused(method, path, body, params).body[0]["errorCode"]


def test_a_query_filters_sorts_and_follows_relationships_both_ways(crm):
    seed = crm.seed
    group = seed.account("O'Hara Holdings")
    for name, size in (("Hara_West", 5), ("HaraXEast", None), ("Hara North", 9)):
        seed.account(name, parent=group, number_of_employees=size)
    found = rows(
        crm,
        r"select name, parent.name from account where Parent.Name = 'o\'hara holdings' "
        r"and (NOT Name LIKE '%\_%') order by NumberOfEmployees desc nulls last",
    )
    assert [(row["Name"], row["Parent"]["Name"]) for row in found] == [
        ("Hara North", group.name),
        ("HaraXEast", group.name),
    ]
    children = "(SELECT Name FROM ChildAccounts WHERE NumberOfEmployees > 6), (SELECT Id FROM Contacts)"
    (parent,) = rows(crm, f"SELECT {children} FROM Account a WHERE a.Id IN ('{group.id[:15]}')")
    assert (parent["ChildAccounts"]["totalSize"], parent["Contacts"]) == (1, None)
    lonely = "SELECT COUNT() FROM Account WHERE Id NOT IN (SELECT AccountId FROM Contact)"
    assert crm.get("/query", q=lonely) == {"totalSize": 4, "done": True, "records": []}
    (task,) = rows(crm, "SELECT Who.Type, What.Name FROM Task WHERE Id = '<task_id>'")
    assert (task["Who"]["Type"], task["What"]) == ("Contact", None)


def test_aggregates_group_and_date_literals_follow_the_calendar(crm):
    seed = crm.seed
    account = seed.account("Quill")
    for amount, closes in ((100, date(2027, 2, 1)), (250, date(2027, 2, 28)), (900, date(2027, 3, 1))):
        seed.opportunity(account, "Deal", amount, stage="Closed Won", closes=closes)
    mine = "FROM Opportunity WHERE Account.Name = 'Quill'"
    (total,) = rows(crm, f"SELECT SUM(Amount) total, COUNT(Id) {mine} AND CloseDate = LAST_MONTH")
    assert (total["total"], total["expr0"]) == (350, 2)
    month = "CALENDAR_MONTH(CloseDate)"
    (big,) = rows(crm, f"SELECT {month}, MAX(Amount) {mine} GROUP BY {month} HAVING SUM(Amount) > 400")
    assert (big["expr0"], big["expr1"]) == (3, 900)
    assert len(rows(crm, f"SELECT Id {mine} AND CloseDate = LAST_N_DAYS:10 AND CreatedDate < TODAY")) == 2


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ("SELECT * FROM Lead", "MALFORMED_QUERY"),
        ("SELECT Id FROM Deal", "INVALID_TYPE"),
        ("SELECT Stage FROM Opportunity", "INVALID_FIELD"),
        ("SELECT Id FROM Opportunity WHERE CloseDate > '2027-01-01'", "INVALID_FIELD"),
        ("SELECT Id FROM Opportunity WHERE CreatedDate > 2027-01-01", "INVALID_FIELD"),
        ("SELECT Id FROM Lead WHERE Description LIKE '%x%'", "INVALID_FIELD"),
        ("SELECT Id FROM Lead WHERE City = 'a' AND State = 'b' OR Title = 'c'", "MALFORMED_QUERY"),
        ("SELECT Name, COUNT(Id) FROM Lead GROUP BY Status", "MALFORMED_QUERY"),
    ],
)
def test_queries_that_the_vendor_refuses_are_refused(crm, q, expected):
    assert code(crm, "GET", "/query", q=q) == expected


def test_search_finds_words_in_long_text(crm):
    crm.seed.account("Quill", description="Runs three bakeries")
    crm.seed.account("Quire", description="Closed its bakery")
    found = crm.get("/search", q="FIND {bakeri* OR bakery AND NOT closed} RETURNING Account(Name), Lead")[
        "searchRecords"
    ]
    assert [row["Name"] for row in found] == ["Quill"]


def test_custom_fields_are_checked_queried_described_and_graded_by_name(crm):
    crm.seed.field(Account, "Tier__c", "Gold", "Silver")
    crm.seed.field(Account, "Renews__c", type="date")
    path = "/sobjects/Account/<account_id>"
    assert code(crm, "PATCH", path, {"Tier__c": "Tin"}) == "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST"
    crm.ok("PATCH", path, {"tier__c": "gold", "Renews__c": "2027-05-01"})
    facts = crm.world.get(Account, crm.samples["account_id"]).facts(crm.world)
    assert (facts["Tier__c"], facts["Renews__c"]) == ("Gold", date(2027, 5, 1))
    assert len(rows(crm, "SELECT FIELDS(CUSTOM) FROM Account WHERE Renews__c = NEXT_QUARTER")) == 1
    assert "Tier__c" in [field["name"] for field in crm.get("/sobjects/Account/describe")["fields"]]


def test_a_custom_object_is_upserted_by_external_id_and_related_to_its_parent(crm):
    licence = crm.seed.custom_object("Licence__c", Seats__c="int", Account__c=Account)
    crm.seed.field(licence, "Key__c", external_id=True)
    path = "/sobjects/Licence__c/Key__c/K-1"
    assert crm.ok("PATCH", path, {"Seats__c": 5, "Account__c": "<account_id>"})["created"]
    assert not crm.ok("PATCH", path, {"Seats__c": 8})["created"]
    (account,) = rows(crm, "SELECT (SELECT Seats__c FROM Licences__r) FROM Account WHERE Id = '<account_id>'")
    assert [row["Seats__c"] for row in account["Licences__r"]["records"]] == [8]
    assert code(crm, "POST", "/sobjects/Licence__c", {"Key__c": "k-1"}) == "DUPLICATE_VALUE"


def test_a_stage_sets_the_probability_and_a_validation_rule_can_block_it(crm):
    crm.seed.validation_rule(Opportunity, "IsWon = true AND NextStep = null", "Name the next step.")
    path = "/sobjects/Opportunity/<opportunity_id>"
    assert code(crm, "PATCH", path, {"StageName": "Closed Won"}) == "FIELD_CUSTOM_VALIDATION_EXCEPTION"
    crm.ok("PATCH", path, {"StageName": "Closed Won", "NextStep": "Kickoff"})
    assert [crm.get(path)[name] for name in ("IsClosed", "IsWon", "Probability")] == [True, True, 100]
    assert [write.after.probability for write in crm.world.journal[1:] if not write.derived] == [10]


def test_line_items_set_the_amount(crm):
    crm.ok("PATCH", "/sobjects/OpportunityLineItem/<opportunity_line_item_id>", {"Quantity": 4, "Discount": 25})
    assert crm.get("/sobjects/Opportunity/<opportunity_id>")["Amount"] == 1350
    assert code(crm, "PATCH", "/sobjects/Opportunity/<opportunity_id>", {"Amount": 5}) == "FIELD_INTEGRITY_EXCEPTION"


def test_inactive_owners_converted_leads_and_second_memberships_are_refused(crm):
    seed, get = crm.seed, crm.world.get
    leaver = seed.deactivate(crm.world.organization.titled("Account Executive"))
    assert code(crm, "PATCH", "/sobjects/Lead/<lead_id>", {"OwnerId": leaver.id}) == "INACTIVE_OWNER_OR_USER"
    seed.convert(get(Lead, crm.samples["lead_id"]), get(Contact, crm.samples["contact_id"]), on=1)
    assert code(crm, "PATCH", "/sobjects/Lead/<lead_id>", {"Title": "x"}) == "CANNOT_UPDATE_CONVERTED_LEAD"
    again = {"CampaignId": "<campaign_id>", "ContactId": "<contact_id>"}
    assert code(crm, "POST", "/sobjects/CampaignMember", again) == "DUPLICATE_VALUE"


def test_a_contract_starts_as_a_draft_and_ends_with_its_term(crm):
    body = {"AccountId": "<account_id>", "StartDate": "2027-04-01", "ContractTerm": 12}
    assert code(crm, "POST", "/sobjects/Contract", body | {"Status": "Activated"}) == "FAILED_ACTIVATION"
    assert crm.get(f"/sobjects/Contract/{crm.ok('POST', '/sobjects/Contract', body)['id']}")["EndDate"] == "2028-03-31"


def test_a_deleted_account_takes_its_contacts_to_the_recycle_bin(crm):
    seed = crm.seed
    account = seed.account("Quill")
    contact = seed.contact(seed.names.person(), account)
    seed.call("Hello", contact, on=4)
    assert crm.get(f"/sobjects/Account/{account.id}")["LastActivityDate"] == str(crm.world.today - timedelta(days=4))
    crm.ok("DELETE", f"/sobjects/Account/{account.id}")
    q = f"SELECT IsDeleted FROM Contact WHERE Id = '{contact.id}'"
    assert (rows(crm, q), crm.get("/queryAll", q=q)["records"][0]["IsDeleted"]) == ([], True)
    assert code(crm, "DELETE", "/sobjects/Account/<account_id>") == "DELETE_FAILED"


@pytest.mark.parametrize("all_or_none", [True, False])
def test_one_failure_undoes_the_rest_only_if_asked(crm, all_or_none):
    accounts = [{"attributes": {"type": "Account"}, "Name": name} for name in ("Quill", None)]
    results = crm.ok("POST", "/composite/sobjects", {"allOrNone": all_or_none, "records": accounts})
    assert [result["success"] for result in results] == [not all_or_none, False]
    steps = [
        {"method": "POST", "url": f"{ROOT}/sobjects/Account", "referenceId": "a", "body": {"Name": "Quill"}},
        {"method": "PATCH", "url": f"{ROOT}/sobjects/Account/@{{a.id}}", "referenceId": "b", "body": {"Nome": "x"}},
    ]
    replies = crm.ok("POST", "/composite", {"allOrNone": all_or_none, "compositeRequest": steps})["compositeResponse"]
    assert replies[1]["body"][0]["errorCode"] == "INVALID_FIELD"
    assert len(crm.world.all(Account, name="Quill")) == (0 if all_or_none else 2)


def test_notes_stay_internal_and_a_published_comment_reaches_the_contact(crm):
    note = crm.ok("POST", "/sobjects/Note", {"ParentId": "<lead_id>", "Title": "Called"})
    assert crm.world.get(Note, note["id"]).note_on() == crm.samples["lead_id"]
    made = crm.ok("POST", "/sobjects/CaseComment", {"ParentId": "<case_id>", "CommentBody": "Hi", "IsPublished": True})
    comment = crm.world.get(CaseComment, made["id"])
    assert (comment.note_on(), comment.delivery(crm.world).to) == (None, (crm.samples["contact_email"],))
