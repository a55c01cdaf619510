"""Readers and writers for the business apps that many solutions use."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

from automationbench.authoring.clients.client import Answer, Client
from simulators.core.markup import text_of
from simulators.families.atlassian import Node, document

AIRTABLE_BATCH = 10
QUICKBOOKS_PAGE = 100


class Airtable(Client):
    @cached_property
    def _bases(self) -> dict[str, str]:
        return {base["name"]: base["id"] for base in self.every("/meta/bases", "bases")}

    def path(self, base: str, table: str) -> str:
        return f"/{self._bases[base]}/{table}"

    def rows(self, base: str, table: str, **params: Any) -> list[dict[str, Any]]:
        """Each row's fields by name, with its `id`. Empty fields are absent."""
        return [row["fields"] | {"id": row["id"]} for row in self.every(self.path(base, table), "records", **params)]

    def comments(self, base: str, table: str, row: Mapping[str, Any]) -> list[Any]:
        return self.every(f"{self.path(base, table)}/{row['id']}/comments", "comments")

    def discussed(self, base: str, table: str) -> list[tuple[dict[str, Any], list[Any]]]:
        """Each of the `rows` with its comments, which are fetched only where there are some."""
        listed = self.every(self.path(base, table), "records", recordMetadata=["commentCount"])
        return [
            (row["fields"] | {"id": row["id"]}, self.comments(base, table, row) if row["commentCount"] else [])
            for row in listed
        ]

    def update(self, base: str, table: str, fields_by_id: Mapping[str, Mapping[str, Any]]) -> None:
        records = [{"id": id, "fields": fields} for id, fields in fields_by_id.items()]
        for start in range(0, len(records), AIRTABLE_BATCH):
            self.patch(self.path(base, table), {"records": records[start : start + AIRTABLE_BATCH]})


class BambooHR(Client):
    def files(self, employee: str) -> dict[str, str]:
        """The text of each of an employee's files, by name."""
        path = f"/employees/{employee}/files"
        listed = [file for category in self.get(f"{path}/view")["categories"] for file in category["files"]]
        return {file["name"]: self.get(f"{path}/{file['id']}") for file in listed}


class Confluence(Client):
    def read(self, title: str) -> str:
        """The text of the one page with this title, without its markup."""
        (page,) = self.get("/api/v2/pages", title=title, **{"body-format": "storage"})["results"]
        return text_of(page["body"]["storage"]["value"])


class DocuSign(Client):
    def envelopes(self, **params: Any) -> list[Any]:
        return self.every("/envelopes", "envelopes", from_date="2015-01-01", **params)

    def read(self, envelope: Mapping[str, Any], document: str = "1") -> str:
        """The text of one of its documents, or of all as `combined`."""
        return str(self.get(f"/envelopes/{envelope['envelopeId']}/documents/{document}"))


class HubSpot(Client):
    def objects(self, kind: str, properties: str, **params: Any) -> list[Any]:
        """Every one of a kind, such as `deals`, with these comma-separated properties."""
        return self.every(f"/crm/v3/objects/{kind}", "results", properties=properties, **params)


class Jira(Client):
    """Version 3, which every toolset has. Each document in a reply becomes its text."""

    document = staticmethod(document)
    """Text in the form that a description or a comment must take."""

    def attempt(self, *arguments: Any, **named: Any) -> Answer:
        answer = super().attempt(*arguments, **named)
        return replace(answer, body=_with_text_for_documents(answer.body))


def _with_text_for_documents(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_text_for_documents(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "doc":
        return Node.model_validate(value).as_text().strip()
    return {key: _with_text_for_documents(item) for key, item in value.items()}


class QuickBooks(Client):
    def query(self, entity: str, where: str = "") -> list[Any]:
        """Every page of `SELECT * FROM entity WHERE ...`."""
        found: list[Any] = []
        while True:
            statement = f"SELECT * FROM {entity} {'WHERE ' * bool(where)}{where}"
            paging = f"STARTPOSITION {len(found) + 1} MAXRESULTS {QUICKBOOKS_PAGE}"
            page = self.get(self.path("query"), query=f"{statement} {paging}")["QueryResponse"].get(entity, [])
            found += page
            if len(page) < QUICKBOOKS_PAGE:
                return found

    def save(self, entity: str, body: Mapping[str, Any], **params: Any) -> Any:
        """Create one or, with its Id and SyncToken, update it. `operation="delete"` deletes it."""
        return self.post(self.path(entity.lower()), body, **params)[entity]

    def path(self, rest: str) -> str:
        return f"/company/{next(iter(self._manifest.tenant.values()))}/{rest}"


class Salesforce(Client):
    def select(self, statement: str) -> list[Any]:
        """The rows of `SELECT statement`. There is never a second page, as a full one is over the limit on replies."""
        return list(self.get("/query", q=f"SELECT {statement}")["records"])


class Xero(Client):
    def all(self, collection: str, **params: Any) -> list[Any]:
        return self.every(f"/{collection}", collection, **params)

    def create(self, collection: str, item: Mapping[str, Any]) -> Any:
        return self.put(f"/{collection}", {collection: [item]})[collection][0]

    def history(self, collection: str, id: str) -> str:
        """A record's notes and changes, a line each."""
        return "\n".join(
            entry.get("Details", "") for entry in self.get(f"/{collection}/{id}/History")["HistoryRecords"]
        )

    def report(self, name: str, **params: Any) -> dict[str, Decimal]:
        """The first figure on each line of a report, by the line's label."""
        sections = self.get(f"/Reports/{name}", **params)["Reports"][0]["Rows"]
        figures = {}
        for label, figure, *_ in (row["Cells"] for section in sections for row in section.get("Rows", ())):
            with suppress(InvalidOperation):
                figures[label["Value"]] = Decimal(figure["Value"])
        return figures
