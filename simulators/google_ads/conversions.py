"""Rules for offline conversions, which tie a sale back to the click that led to it."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from simulators.core import ApiError, World
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import Click, Conversion, ConversionAction, Customer

SETTLING_TIME = timedelta(hours=6)


def moment(text: str) -> datetime:
    try:
        return datetime.strptime(text, "%Y-%m-%d %H:%M:%S%z").astimezone(UTC)
    except ValueError:
        message = f"'{text}' is not a time as yyyy-mm-dd hh:mm:ss+|-hh:mm."
        raise ApiError(message, code="dateError.INVALID_STRING_DATE_TIME_SECONDS_WITH_OFFSET") from None


def upload(
    world: World,
    gclid: str,
    action: ConversionAction,
    at: datetime,
    *,
    value: Decimal | None = None,
    currency_code: str | None = None,
    order_id: str | None = None,
) -> Conversion:
    click = world.get(Click, gclid)
    if action.type != "UPLOAD_CLICKS" or action.gone():
        raise _refusal("INVALID_CONVERSION_ACTION_TYPE", "The conversion action is not set up for uploads of clicks.")
    if click is None:
        raise _refusal("UNPARSEABLE_GCLID", "The gclid could not be decoded.")
    if at > world.now:
        raise ApiError("The conversion's time is in the future.", code="dateError.LATER_THAN_MAXIMUM_DATE")
    if at < click.at:
        raise _refusal("CONVERSION_PRECEDES_EVENT", "The conversion's time is before its click.")
    if world.now - click.at < SETTLING_TIME:
        raise _refusal("TOO_RECENT_EVENT", "The click is less than 6 hours old. Try again later.")
    if at - click.at > timedelta(days=action.click_through_lookback_window_days):
        raise _refusal("EXPIRED_EVENT", "The click is older than the conversion action's click-through window.")
    if world.first(Conversion, gclid=gclid, conversion_action_id=action.id, at=at):
        raise _refusal("CLICK_CONVERSION_ALREADY_EXISTS", "This click already has a conversion at this time.")
    if order_id and world.first(Conversion, order_id=order_id, conversion_action_id=action.id):
        raise _refusal("ORDER_ID_ALREADY_IN_USE", "A conversion with this order id was already recorded.")
    conversion = Conversion(
        id=world.new_id(Conversion),
        gclid=gclid,
        conversion_action_id=action.id,
        at=at,
        value=Decimal(str(action.default_value)) if value is None else value,
        currency_code=currency_code or world.require(Customer, CUSTOMER_ID).currency_code,
        order_id=order_id or None,
    )
    return world.add(conversion)


def adjust(
    world: World, action: ConversionAction, at: datetime, value: Decimal | None, /, **key: str | datetime
) -> Conversion:
    """Restate the conversion that `key` identifies, or without a value retract it."""
    conversion = world.first(Conversion, conversion_action_id=action.id, **key)
    family = "conversionAdjustmentUploadError"
    if conversion is None:
        raise _refusal("CONVERSION_NOT_FOUND", "No conversion of this action matches.", family)
    if conversion.retracted:
        raise _refusal("CONVERSION_ALREADY_RETRACTED", "The conversion was already retracted.", family)
    if at < conversion.at:
        raise _refusal("ADJUSTMENT_PRECEDES_CONVERSION", "The adjustment's time is before the conversion's.", family)
    return world.update(conversion, retracted=True) if value is None else world.update(conversion, value=value)


def _refusal(code: str, message: str, family: str = "conversionUploadError") -> ApiError:
    return ApiError(message, code=f"{family}.{code}")
