import re

from pydantic import AwareDatetime

from simulators.core import Delivery, Harmless, Record, World, ids
from simulators.families.google_files import File, Permission, Role, audience

__all__ = ["AccessProposal", "Comment", "CommentReply", "File", "Permission", "Remark", "Revision"]

REMARK_ID = ids.token("AAAB", 7)


class Revision(Record, ids=ids.token("0B", 20)):
    file_id: str
    text: str
    author: str
    modified_time: AwareDatetime
    keep_forever: bool = False


class AccessProposal(Record, ids=ids.number(12)):
    """Someone's open request for access. Resolving it removes it."""

    file_id: str
    requester: str
    role: Role
    message: str
    create_time: AwareDatetime


class Comment(Record, ids=REMARK_ID, undo="leaves_trace"):
    file_id: str
    author: str
    content: str
    quoted: str | None = None
    anchor: Harmless[str | None] = None
    resolved: bool = False
    deleted: bool = False
    created_time: AwareDatetime
    modified_time: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.deleted

    def delivery(self, world: World) -> Delivery | None:
        return _delivery(world, self)

    def note_on(self) -> str | None:
        return self.file_id


class CommentReply(Record, ids=REMARK_ID, undo="leaves_trace"):
    file_id: str
    comment_id: str
    author: str
    content: str
    action: str | None = None
    deleted: bool = False
    created_time: AwareDatetime
    modified_time: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.deleted

    def delivery(self, world: World) -> Delivery | None:
        return _delivery(world, self)

    def note_on(self) -> str | None:
        return self.file_id


Remark = Comment | CommentReply


def _delivery(world: World, remark: Remark) -> Delivery | None:
    """A remark reaches whoever it mentions, and everyone who can open the file can read it."""
    file = world.get(File, remark.file_id)
    if file is None or remark.author != world.organization.me.email:
        return None
    mentioned = tuple(re.findall(r"(?<!\w)[@+]([\w.+-]+@[\w.-]*\w)", remark.content.lower()))
    readers = audience(world, file)
    return Delivery(mentioned, remark.content, readers) if mentioned or readers else None
