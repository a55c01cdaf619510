"""What the account's traffic costs. Days are in UTC."""

import string
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from math import ceil

from dateutil.relativedelta import relativedelta

from simulators.core import World
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Account, BulkUsage, Call, Category, Charge, Message, PhoneNumber

RATES: dict[Category, Decimal] = {
    "sms-inbound": Decimal("0.0083"),
    "sms-outbound": Decimal("0.0083"),
    "calls-inbound": Decimal("0.0085"),
    "calls-outbound": Decimal("0.014"),
    "phonenumbers": Decimal("1.15"),
}
GSM_SINGLE = frozenset(
    string.ascii_letters + string.digits + " \n\r!\"#$%&'()*+,-./:;<=>?@_£¥§¤¡¿èéùìòÇØøÅåÆæßÉÄÖÑÜäöñüàΔΦΓΛΩΠΨΣΘΞ"
)
GSM_DOUBLE = frozenset("^{}\\[~]|€")


def segments(body: str) -> int:
    """One character outside the GSM alphabet makes the whole text Unicode, which fits less into a segment."""
    if set(body) <= GSM_SINGLE | GSM_DOUBLE:
        length, alone, joined = len(body) + sum(character in GSM_DOUBLE for character in body), 160, 153
    else:
        length, alone, joined = len(body.encode("utf-16-le")) // 2, 70, 67
    return 1 if length <= alone else ceil(length / joined)


def charge(day: date, category: Category, usage: int) -> Charge:
    return Charge(day=day, category=category, count=1, usage=usage, price=RATES[category] * usage)


def for_message(message: Message) -> Charge:
    category: Category = "sms-inbound" if message.status == "received" else "sms-outbound"
    return charge(message.date_created.date(), category, segments(message.body))


def for_call(call: Call) -> Charge:
    category: Category = "calls-inbound" if call.direction == "inbound" else "calls-outbound"
    return charge(call.date_created.date(), category, ceil(call.duration / 60))


def charges(world: World) -> list[Charge]:
    return [
        *map(for_message, world.all(Message)),
        *map(for_call, world.all(Call, status="completed")),
        *(rent for number in world.all(PhoneNumber) for rent in _rent(world, number)),
        *world.all(BulkUsage),
    ]


def total(charges: Sequence[Charge], category: Category, start: date, end: date) -> Charge:
    """A category holds those whose names begin with its own, and `totalprice` holds all."""
    found = [
        charge
        for charge in charges
        if start <= charge.day <= end and (category == "totalprice" or charge.category.startswith(category))
    ]
    count, usage = sum(charge.count for charge in found), sum(charge.usage for charge in found)
    price = sum((charge.price for charge in found), Decimal(0))
    return Charge(day=start, category=category, count=count, usage=usage, price=price)


def balance(world: World) -> Decimal:
    return world.require(Account, ACCOUNT_SID).paid_in - sum(charge.price for charge in charges(world))


def _rent(world: World, number: PhoneNumber) -> Iterator[Charge]:
    """Charged monthly, from the day of purchase."""
    bought, months = number.date_created.date(), 0
    while (day := bought + relativedelta(months=months)) <= (number.released_on or world.now.date()):
        yield charge(day, "phonenumbers", 1)
        months += 1
