from typing import Annotated, Literal

from simulators.core import ApiError, Body, Json, Text, World, doc
from simulators.recruitee import present, rules
from simulators.recruitee.records import Note, Offer
from simulators.recruitee.routes import api


class Visibility(Body):
    level: Annotated[Literal["public", "private"], doc("public: the hiring team. private: only you")]


class Wording(Body):
    body: Text
    visibility: Visibility | None = None

    def stored(self) -> Json:
        return {"body": self.body} | ({"visibility": self.visibility.level} if self.visibility else {})


def _listed(world: World, **subject: str) -> Json:
    mine = rules.me(world).id
    notes = [note for note in world.all(Note, **subject)[::-1] if note.visibility == "public" or note.admin_id == mine]
    return {"notes": [present.note(world, note) for note in notes], "references": present.references(world, notes)}


def _added(world: World, body: Wording, **subject: str) -> Json:
    return {
        "note": present.note(world, rules.create(world, Note, admin_id=rules.me(world).id, **subject, **body.stored()))
    }


def _own(world: World, note_id: str) -> Note:
    note = world.require(Note, note_id)
    if note.admin_id != rules.me(world).id:
        raise ApiError("Only its author can change a note.", status=403, reason="forbidden")
    return note


@api.get("/candidates/{candidate_id}/notes")
def list_candidate_notes(world: World, candidate_id: str) -> Json:
    """Read the hiring team's notes on a candidate, newest first."""
    return _listed(world, candidate_id=rules.live_candidate(world, candidate_id).id)


@api.post(
    "/candidates/{candidate_id}/notes", example={"note": {"body": "Left a voicemail."}}, wrapper="note", status=201
)
def add_candidate_note(world: World, candidate_id: str, body: Wording) -> Json:
    """Leave an internal note on a candidate. The candidate never sees it."""
    return _added(world, body, candidate_id=rules.live_candidate(world, candidate_id).id)


@api.get("/offers/{offer_id}/notes")
def list_offer_notes(world: World, offer_id: str) -> Json:
    """Read the hiring team's notes on a job opening, newest first."""
    return _listed(world, offer_id=world.require(Offer, offer_id).id)


@api.post("/offers/{offer_id}/notes", example={"note": {"body": "Budget confirmed."}}, wrapper="note", status=201)
def add_offer_note(world: World, offer_id: str, body: Wording) -> Json:
    """Leave an internal note on a job opening."""
    return _added(world, body, offer_id=world.require(Offer, offer_id).id)


@api.patch("/notes/{note_id}", example={"note": {"body": "She called back."}}, wrapper="note")
def update_note(world: World, note_id: str, body: Wording) -> Json:
    """Edit one of your own notes on a candidate or job."""
    return {"note": present.note(world, rules.change(world, _own(world, note_id), **body.stored()))}


@api.delete("/notes/{note_id}")
def delete_note(world: World, note_id: str) -> Json:
    """Delete one of your own notes on a candidate or job."""
    note = _own(world, note_id)
    world.delete(note)
    return {"note": present.note(world, note)}
