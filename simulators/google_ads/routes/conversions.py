from typing import Annotated, Literal

from simulators.core import ApiError, Json, Money, World, doc
from simulators.google_ads import CUSTOMER_ID, Message, conversions
from simulators.google_ads.mutation import Batch
from simulators.google_ads.records import ConversionAction
from simulators.google_ads.routes import api
from simulators.google_ads.views import VIEWS

ACTION = f"customers/{CUSTOMER_ID}/conversionActions/<conversion_action_id>"

Moment = Annotated[str, doc("yyyy-mm-dd hh:mm:ss+|-hh:mm")]
Amount = Annotated[Money, doc("In units of currency, not micros", ge=0)]


class ClickConversion(Message):
    # Consent bears only on how Google may use the data.
    ignored = frozenset({"consent"})

    gclid: str
    conversion_action: str
    conversion_date_time: Moment
    conversion_value: Amount | None = None
    currency_code: Annotated[str | None, doc(pattern="^[A-Z]{3}$")] = None
    order_id: str | None = None


class Upload(Batch):
    partial_failure: Literal[True]


class ClickUpload(Upload):
    conversions: Annotated[list[ClickConversion], doc(min_length=1, max_length=2000)]


class ClickAndTime(Message):
    gclid: str
    conversion_date_time: Moment


class Restatement(Message):
    adjusted_value: Amount


class Adjustment(Message):
    conversion_action: str
    adjustment_type: Literal["RETRACTION", "RESTATEMENT"]
    adjustment_date_time: Moment
    order_id: str | None = None
    gclid_date_time_pair: ClickAndTime | None = None
    restatement_value: Restatement | None = None


class AdjustmentUpload(Upload):
    conversion_adjustments: Annotated[list[Adjustment], doc(min_length=1, max_length=2000)]


def _action(world: World, resource_name: str) -> ConversionAction:
    return world.require(ConversionAction, VIEWS["conversion_action"].find(world, resource_name).id)


def _upload(world: World, given: ClickConversion) -> Json:
    conversions.upload(
        world,
        given.gclid,
        _action(world, given.conversion_action),
        conversions.moment(given.conversion_date_time),
        value=given.conversion_value,
        currency_code=given.currency_code,
        order_id=given.order_id,
    )
    return given.model_dump(by_alias=True, include={"gclid", "conversion_action", "conversion_date_time"})


def _adjust(world: World, given: Adjustment) -> Json:
    if (given.adjustment_type == "RESTATEMENT") != (given.restatement_value is not None):
        raise ApiError("restatementValue goes with a RESTATEMENT, and only with one.", reason="missing")
    action, at = _action(world, given.conversion_action), conversions.moment(given.adjustment_date_time)
    value = given.restatement_value.adjusted_value if given.restatement_value else None
    if given.order_id:
        conversions.adjust(world, action, at, value, order_id=given.order_id)
    elif pair := given.gclid_date_time_pair:
        conversions.adjust(world, action, at, value, gclid=pair.gclid, at=conversions.moment(pair.conversion_date_time))
    else:
        raise ApiError("Give orderId or gclidDateTimePair.", reason="missing")
    return given.model_dump(by_alias=True, exclude_none=True, exclude={"restatement_value"})


@api.post(
    "/customers/{customer_id}:uploadClickConversions",
    example={
        "conversions": [
            {"gclid": "<gclid>", "conversionAction": ACTION, "conversionDateTime": "<time>", "conversionValue": 250}
        ],
        "partialFailure": True,
    },
)
def upload_click_conversions(world: World, body: ClickUpload) -> Json:
    """Upload offline conversions (sales, signed deals) against ad click ids. Rejected rows come back in a 200: their
    result is empty, and partialFailureError gives each one's index and reason.
    """
    return body.run(world, "conversions", body.conversions, _upload, "results")


@api.post(
    "/customers/{customer_id}:uploadConversionAdjustments",
    example={
        "conversionAdjustments": [
            {
                "conversionAction": ACTION,
                "adjustmentType": "RETRACTION",
                "adjustmentDateTime": "<time>",
                "orderId": "A-17",
            }
        ],
        "partialFailure": True,
    },
)
def upload_conversion_adjustments(world: World, body: AdjustmentUpload) -> Json:
    """Retract an uploaded conversion, as after a refund, or restate its value. Rejected rows come back in a 200."""
    return body.run(world, "conversion_adjustments", body.conversion_adjustments, _adjust, "results")
