from collections.abc import Mapping
from typing import Annotated

from simulators.core import ApiError, CamelBody, Request, World, doc
from simulators.families import google
from simulators.gmail import APP

# "To: ada@mail.example\r\nSubject: Hello\r\n\r\nHi Ada."
EXAMPLE_MAIL = "VG86IGFkYUBtYWlsLmV4YW1wbGUNClN1YmplY3Q6IEhlbGxvDQoNCkhpIEFkYS4="

Query = Annotated[str, doc('As in the search box: from:ada subject:invoice "exact phrase" after:2027/01/31 -is:read')]


class Outgoing(CamelBody):
    ignored = frozenset({"id", "labelIds"})

    raw: Annotated[str, doc("Headers (To, Cc, Subject), a blank line and the text, all encoded as base64url")]
    thread_id: Annotated[str | None, doc("To reply: the thread to join")] = None


class Relabelling(CamelBody):
    add_label_ids: tuple[str, ...] = ()
    remove_label_ids: tuple[str, ...] = ()


def own_mailbox_only(world: World, request: Request, path: Mapping[str, str]) -> None:
    me = world.organization.me.email
    if path["user_id"].lower() not in ("me", me):
        raise ApiError(f"Delegation denied for {me}", status=403, reason="forbidden")


api = google.router(APP, "/gmail/v1/users/{user_id}", before=own_mailbox_only)
