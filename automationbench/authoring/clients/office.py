"""Readers and writers for the office apps, which most solutions need."""

from base64 import urlsafe_b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import getaddresses
from functools import cached_property
from typing import Any
from urllib.parse import quote

from automationbench.authoring.clients.client import Client


@dataclass(frozen=True)
class Mail:
    id: str
    thread_id: str
    sender: str
    recipients: list[str]
    subject: str
    text: str
    sent: datetime
    attachments: Mapping[str, str]
    """From file name to attachment id."""


class Gmail(Client):
    def search(self, query: str) -> list[Mail]:
        """Every mail of every thread that matches, oldest first."""
        threads = [self.get(f"/threads/{thread['id']}") for thread in self.every("/threads", "threads", q=query)]
        return sorted(
            (_mail(message) for thread in threads for message in thread["messages"]), key=lambda mail: mail.sent
        )

    def attachment(self, mail: Mail, name: str | None = None) -> str:
        """The text of the named attachment, or of the first."""
        id = mail.attachments[name] if name else next(iter(mail.attachments.values()))
        return str(self.get(f"/messages/{mail.id}/attachments/{id}")["data"])

    def send(self, to: str, subject: str, text: str, *, cc: Iterable[str] = (), replying_to: Mail | None = None) -> Any:
        raw = f"To: {to}\r\nCc: {', '.join(cc)}\r\nSubject: {subject}\r\n\r\n{text}"
        body = {"raw": urlsafe_b64encode(raw.encode()).decode()} | (
            {"threadId": replying_to.thread_id} if replying_to else {}
        )

        def landed() -> Any:
            query = " ".join(["in:sent", *(f"to:{address}" for _, address in getaddresses([to]))])
            sent = (
                self.get(f"/messages/{found['id']}")
                for found in self.get("/messages", q=query, maxResults=1).get("messages", ())
            )
            return next((message for message in sent if _mail(message).text == text), None)

        return self.request("POST", "/messages/send", body, {}, landed)


def _mail(message: Mapping[str, Any]) -> Mail:
    payload = message["payload"]
    headers = {header["name"]: header["value"] for header in payload["headers"]}
    text, *files = payload.get("parts", [payload])

    def addresses(*names: str) -> list[str]:
        return [address for _, address in getaddresses([headers[name] for name in names if name in headers])]

    return Mail(
        id=message["id"],
        thread_id=message["threadId"],
        sender=addresses("From")[0],
        recipients=addresses("To", "Cc"),
        subject=headers.get("Subject", ""),
        text=text["body"]["data"],
        sent=datetime.fromtimestamp(int(message["internalDate"]) / 1000, UTC),
        attachments={file["filename"]: file["body"]["attachmentId"] for file in files},
    )


@dataclass(frozen=True)
class Post:
    ts: str
    thread_ts: str
    """Its own `ts`, unless it is a reply."""
    author: str
    """An email address."""
    text: str
    sent: datetime


class Slack(Client):
    @cached_property
    def people(self) -> dict[str, Any]:
        """Each member's profile, with their `id`, by email address."""
        members = self.every("/users.list", "members")
        return {member["profile"].get("email", ""): member["profile"] | {"id": member["id"]} for member in members}

    def titled(self, title: str) -> str:
        """The email address of whoever has a job title."""
        return next(email for email, profile in self.people.items() if profile.get("title") == title)

    def channel(self, name: str) -> str:
        channels = self.every("/conversations.list", "channels", types="public_channel,private_channel")
        return str(next(channel["id"] for channel in channels if channel["name"] == name.lstrip("#")))

    def history(self, name: str) -> list[Post]:
        """A channel's posts and their replies, oldest first."""
        channel, emails = self.channel(name), {profile["id"]: email for email, profile in self.people.items()}
        found = {}
        for post in self.every("/conversations.history", "messages", channel=channel):
            has_replies = post.get("reply_count")
            thread = (
                self.every("/conversations.replies", "messages", channel=channel, ts=post["ts"])
                if has_replies
                else [post]
            )
            for item in thread:
                sent = datetime.fromtimestamp(float(item["ts"]), UTC)
                found[item["ts"]] = Post(
                    item["ts"], item.get("thread_ts", item["ts"]), emails.get(item.get("user"), ""), item["text"], sent
                )
        return sorted(found.values(), key=lambda post: post.sent)

    def send(self, to: str, text: str, *, thread_ts: str | None = None) -> Any:
        """To a `#channel`, or directly to whoever has an email address."""
        channel = self.channel(to) if to.startswith("#") else self.get("/users.lookupByEmail", email=to)["user"]["id"]
        return self.post(
            "/chat.postMessage", {"channel": channel, "text": text} | ({"thread_ts": thread_ts} if thread_ts else {})
        )


class Calendar(Client):
    def named(self, words: str) -> str:
        """The id of the one listed calendar whose name holds these words. A person's id is their email address."""
        (entry,) = (entry for entry in self.every("/users/me/calendarList", "items") if words in entry["summary"])
        return str(entry["id"])

    def events(self, calendar: str, **params: Any) -> list[Any]:
        return self.every(f"/calendars/{calendar}/events", "items", **params)


class Drive(Client):
    def find(self, query: str, *, shared_drives: bool = False, **params: Any) -> list[Any]:
        """The files that match a `q` search and are not in the trash."""
        wider = {"includeItemsFromAllDrives": True, "supportsAllDrives": True} if shared_drives else {}
        return self.every("/files", "files", q=f"({query}) and trashed = false", **wider, **params)

    def named(self, words: str) -> Any:
        """The one file whose name holds these words."""
        (file,) = self.find("name contains '{}'".format(words.replace("'", "\\'")))
        return file

    def inside(self, folder: Mapping[str, Any]) -> list[Any]:
        return self.find(f"'{folder['id']}' in parents")

    def read(self, file: Mapping[str, Any], version: Mapping[str, Any] | None = None) -> str:
        """Its text now, or in one of its `versions`."""
        path, is_document = f"/files/{file['id']}", file["mimeType"] == "application/vnd.google-apps.document"
        if version and is_document:
            return str(self.get(version["exportLinks"]["text/plain"]))
        if version:
            return str(self.get(f"{path}/revisions/{version['id']}", alt="media"))
        if is_document:
            return str(self.get(f"{path}/export", mimeType="text/plain"))
        return str(self.get(path, alt="media", supportsAllDrives=True))

    def versions(self, file: Mapping[str, Any]) -> list[Any]:
        """Oldest first."""
        return self.every(f"/files/{file['id']}/revisions", "revisions", fields="*")

    def comments(self, file: Mapping[str, Any]) -> list[Any]:
        return self.every(f"/files/{file['id']}/comments", "comments", fields="*")


class Sheets(Client):
    """Each method takes the spreadsheet as Drive lists it, and a tab's title."""

    def rows(self, file: Mapping[str, Any], tab: str) -> list[dict[str, Any]]:
        """Each row's cells by header, and its number under `row`."""
        header, *rows = self.get(self._values(file, tab))["values"]
        return [
            dict.fromkeys(header, "") | dict(zip(header, row, strict=False)) | {"row": n}
            for n, row in enumerate(rows, 2)
        ]

    def update(self, file: Mapping[str, Any], tab: str, row: Mapping[str, Any], cells: Mapping[str, Any]) -> None:
        """Set some cells of a row that `rows` gave."""
        columns = {name: chr(ord("A") + index) for index, name in enumerate(row)}
        data = [{"range": f"'{tab}'!{columns[name]}{row['row']}", "values": [[value]]} for name, value in cells.items()]
        self.post(self._root(file) + "/values:batchUpdate", {"valueInputOption": "USER_ENTERED", "data": data})

    def append(self, file: Mapping[str, Any], tab: str, rows: Iterable[Iterable[Any]]) -> None:
        self.post(
            self._values(file, tab) + ":append",
            {"values": [list(row) for row in rows]},
            valueInputOption="USER_ENTERED",
        )

    def _values(self, file: Mapping[str, Any], tab: str) -> str:
        return f"{self._root(file)}/values/{quote(tab, safe='')}"

    @staticmethod
    def _root(file: Mapping[str, Any]) -> str:
        return f"https://sheets.googleapis.com/v4/spreadsheets/{file['id']}"
