from collections.abc import Mapping
from typing import Annotated, Literal

from simulators.core import ApiError, Csv, Request, Router, World
from simulators.docusign import ACCOUNT_ID, APP
from simulators.docusign.inputs import ANY_CASE

ENVELOPE = "/envelopes/{envelope_id}"

Include = Csv[Annotated[Literal["recipients", "tabs", "documents", "custom_fields", "notifications"], ANY_CASE]] | None


def check_account(world: World, request: Request, path: Mapping[str, str]) -> None:
    if path["account_id"] != ACCOUNT_ID:
        raise ApiError(f"Your account's id is {ACCOUNT_ID}.", code="USER_DOES_NOT_BELONG_TO_SPECIFIED_ACCOUNT")


api = Router(APP, "/restapi/v2.1/accounts/{account_id}", before=check_account)
