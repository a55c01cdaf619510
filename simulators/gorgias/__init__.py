"""Gorgias REST API."""

from datetime import UTC

from simulators.core import ApiError, Manifest, Paging, Reply


def error(refusal: ApiError) -> Reply:
    details = {"data": {refusal.field: [refusal.message]}} if refusal.field else {}
    return Reply({"error": {"msg": refusal.message, **details}}, refusal.status)


APP = Manifest(
    title="Gorgias",
    purpose="Support tickets for an online shop's customers",
    base_url="https://company.gorgias.com/api",
    hosts=("*.gorgias.com",),
    error=error,
    paging=Paging("token", "cursor", "limit", default=30, maximum=100, next="meta.next_cursor"),
    instant=lambda moment: moment.astimezone(UTC).isoformat(timespec="seconds"),
    numeric_ids=True,
    left_out="Attachments, rules, events, jobs, statistics, widgets, voice calls, shop integrations' data, "
    "customers' custom fields, and editing views, teams and integrations.",
)
