"""Means with 95% intervals. The unit is the scenario: its seeds and trials are averaged first."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, sqrt
from statistics import fmean

Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float


def estimate(scores: Sequence[float]) -> Estimate:
    """Wilson's interval, which stays honest near 0 and 1.

    Scores between 0 and 1 vary less than passes and failures do, so each counts for more than one observation. How much
    more is itself estimated, and shrunk towards none while there are few. For 0s and 1s it is Wilson's exactly.
    """
    count, mean = len(scores), fmean(scores)
    widest = mean * (1 - mean)
    spread = sum((score - mean) ** 2 for score in scores) / widest if widest > 1e-12 else count
    effective = count * (count + Z**2) / (spread + Z**2)
    centre = (mean + Z**2 / (2 * effective)) / (1 + Z**2 / effective)
    half = Z * sqrt(max(widest, 0) / effective + Z**2 / (4 * effective**2)) / (1 + Z**2 / effective)
    return Estimate(mean, max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))


def paired_difference(differences: Sequence[float]) -> Estimate:
    """Agresti and Min's interval: half an observation is added to each way that a pair can fall."""
    count = len(differences) + 2
    centre = sum(differences) / count
    half = Z * sqrt((sum(difference**2 for difference in differences) + 1) / count - centre**2) / sqrt(count)
    mean = fmean(differences)
    return Estimate(mean, max(-1.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))


def pass_at(k: int, passes: int, trials: int) -> float:
    """The chance that at least one of k trials passes."""
    return 1 - comb(trials - passes, k) / comb(trials, k)


def pass_all(k: int, passes: int, trials: int) -> float:
    """The chance that all of k trials pass."""
    return comb(passes, k) / comb(trials, k)
