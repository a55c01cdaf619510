"""Coupons, and the discounts that redeeming them gives."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from dateutil.relativedelta import relativedelta

from simulators.core import ApiError, NotFound, World, ids
from simulators.stripe.parts import Discount
from simulators.stripe.records import Coupon, PromotionCode
from simulators.stripe.rules.amounts import percent

DISCOUNT_ID = ids.token("di_", 24)


def is_redeemable(world: World, offer: Coupon | PromotionCode) -> bool:
    if isinstance(offer, Coupon):
        is_live, until = not offer.deleted, offer.redeem_by
    else:
        is_live, until = offer.active and is_redeemable(world, world.require(Coupon, offer.coupon)), offer.expires_at
    is_spent = offer.max_redemptions is not None and offer.times_redeemed >= offer.max_redemptions
    return is_live and not is_spent and (until is None or world.now <= until)


def redeem(world: World, wanted: Discount | Mapping[str, str], held: Iterable[Discount], customer: str) -> Discount:
    """`wanted` names a coupon, a promotion code, or a discount that is held already and is to be kept."""
    if isinstance(wanted, Discount):
        return wanted
    if id := wanted.get("discount"):
        if kept := next((discount for discount in held if discount.id == id), None):
            return kept
        raise NotFound("discount", id, field="discounts")
    id = wanted.get("promotion_code")
    code = world.require(PromotionCode, id, field="promotion_code") if id else None
    coupon = world.require(Coupon, code.coupon if code else wanted.get("coupon") or "", field="coupon")
    if code and code.customer not in (None, customer):
        raise ApiError("This promotion code is for another customer.", field="promotion_code")
    if not is_redeemable(world, code or coupon):
        raise ApiError(f"Coupon expired: {code.code if code else coupon.id}", code="coupon_expired", field="coupon")
    with world.consequences():
        for offer in (coupon, code) if code else (coupon,):
            world.update(offer, times_redeemed=offer.times_redeemed + 1)
    months = coupon.duration_in_months
    return Discount(
        id=DISCOUNT_ID(world.draw("stripe.discount")),
        coupon=coupon.id,
        promotion_code=code.id if code else None,
        start=world.now,
        end=world.now + relativedelta(months=months) if months else None,
    )


def running(discounts: Iterable[Discount], moment: datetime) -> tuple[Discount, ...]:
    return tuple(discount for discount in discounts if discount.end is None or moment < discount.end)


def reductions(world: World, discounts: Iterable[Discount], amount: int, currency: str) -> tuple[int, ...]:
    """What each discount takes off what the ones before it left."""
    taken: list[int] = []
    for discount in discounts:
        coupon, left = world.require(Coupon, discount.coupon), max(amount - sum(taken), 0)
        if coupon.amount_off and coupon.currency != currency:
            raise ApiError(f"The coupon {coupon.id} is in {coupon.currency}, not {currency}.", field="coupon")
        taken.append(percent(left, coupon.percent_off) if coupon.percent_off else min(coupon.amount_off or 0, left))
    return tuple(taken)
