from random import Random
from statistics import fmean

import pytest

from automationbench.reports.statistics import estimate, paired_difference, pass_all, pass_at


def bounds(found):
    return pytest.approx((found.mean, found.low, found.high), abs=5e-4)


@pytest.mark.parametrize(
    ("passes", "count", "expected"), [(8, 10, (0.8, 0.4902, 0.9433)), (0, 20, (0, 0, 0.1611)), (50, 50, (1, 0.9287, 1))]
)
def test_passes_and_failures_get_wilsons_interval(passes, count, expected):
    assert bounds(estimate([1] * passes + [0] * (count - passes))) == expected


def test_steady_scores_get_a_narrower_interval_but_never_none():
    steady, split = estimate([0.5] * 40), estimate([0, 1] * 20)
    assert split.low < steady.low < 0.5 < steady.high < split.high


def test_a_paired_difference_is_agresti_and_mins():
    # 12 gained and 4 lost of 50: (12.5 - 4.5) / 52 ± 1.96 * sqrt(17 - 64 / 52) / 52.
    assert bounds(paired_difference([1] * 12 + [-1] * 4 + [0] * 34)) == (0.16, 0.0042, 0.3035)


def test_pass_at_k_and_pass_all_k():
    assert [pass_at(k, 2, 4) for k in (1, 2, 3)] == pytest.approx([1 / 2, 5 / 6, 1])
    assert [pass_all(k, 2, 4) for k in (1, 2, 3)] == pytest.approx([1 / 2, 1 / 6, 0])


def scenario_score(random, mean, trials):
    """Scenarios differ in difficulty, so their trials are not independent."""
    chance = random.betavariate(2 * mean, 2 * (1 - mean))
    return fmean(random.random() < chance for _ in range(trials))


@pytest.mark.parametrize("mean", [0.03, 0.3, 0.5, 0.95])
@pytest.mark.parametrize(("scenarios", "trials"), [(10, 1), (20, 5), (100, 3)])
def test_intervals_cover_the_true_mean_about_95_percent_of_the_time(mean, scenarios, trials):
    random = Random(0)
    runs = [
        estimate([scenario_score(random, mean, trials) for _ in range(scenarios)]) for _ in range(20_000 // scenarios)
    ]
    assert 0.9 <= fmean(run.low <= mean <= run.high for run in runs) <= 0.995


@pytest.mark.parametrize(("first", "second"), [(0.4, 0.4), (0.3, 0.5), (0.05, 0.1)])
def test_paired_intervals_cover_the_true_difference(first, second):
    random = Random(0)
    runs = [
        paired_difference([scenario_score(random, second, 2) - scenario_score(random, first, 2) for _ in range(40)])
        for _ in range(500)
    ]
    assert 0.92 <= fmean(run.low <= second - first <= run.high for run in runs) <= 0.995
