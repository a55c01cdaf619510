"""A subscription's calendar of billing periods."""

from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

from dateutil.relativedelta import relativedelta

from simulators.stripe.parts import Recurring

STEPS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
MEAN_DAYS = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}


@dataclass(frozen=True)
class Cycle:
    """Every boundary is counted from the anchor, so that one on the 31st returns to the 31st after February."""

    anchor: datetime
    recurring: Recurring

    def boundary(self, number: int) -> datetime:
        return self.anchor + STEPS[self.recurring.interval] * (number * self.recurring.interval_count)

    def number_at(self, moment: datetime) -> int:
        length = MEAN_DAYS[self.recurring.interval] * self.recurring.interval_count
        number = int((moment - self.anchor).days // length) + 1
        while self.boundary(number) > moment:
            number -= 1
        return number

    def end_after(self, moment: datetime) -> datetime:
        return self.boundary(self.number_at(moment) + 1)

    def share(self, start: datetime, end: datetime) -> Fraction:
        """How many periods lie between two moments, to the second."""
        return max(self._position(end) - self._position(start), Fraction())

    def _position(self, moment: datetime) -> Fraction:
        number = self.number_at(moment)
        start, end = self.boundary(number), self.boundary(number + 1)
        return number + Fraction(int((moment - start).total_seconds()), int((end - start).total_seconds()))
