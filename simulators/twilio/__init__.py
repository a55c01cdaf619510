"""Twilio's 2010-04-01 API, with number lookup and the list of messaging services."""

from datetime import UTC
from email.utils import format_datetime

from pydantic.alias_generators import to_pascal

from simulators.core import ApiError, Manifest, Paging, Reply

ACCOUNT_SID = "ACcompany" + "0" * 24 + "1"
CODES = {400: 20001, 401: 20003, 405: 20004}


def error(refusal: ApiError) -> Reply:
    code = int(refusal.code or CODES.get(refusal.status, 20_000 + refusal.status))
    more_info = f"https://www.twilio.com/docs/errors/{code}"
    body = {"code": code, "message": refusal.message, "more_info": more_info, "status": refusal.status}
    return Reply(body, refusal.status)


APP = Manifest(
    title="Twilio",
    purpose="Text messages (SMS) and phone calls",
    base_url="https://api.twilio.com/2010-04-01",
    hosts=("messaging.twilio.com", "lookups.twilio.com"),
    error=error,
    paging=Paging("token", "PageToken", "PageSize", default=50, maximum=1000, next="next_page_uri"),
    tenant={"account_sid": ACCOUNT_SID},
    spelling=to_pascal,
    instant=lambda moment: format_datetime(moment.astimezone(UTC)),
    encoding="form",
    left_out=(
        "Media, WhatsApp, conferences, queues, SIP, subaccounts, porting, Verify and Conversations. Webhook and TwiML "
        "URLs are stored and never fetched, and scheduled messages stay scheduled."
    ),
)
