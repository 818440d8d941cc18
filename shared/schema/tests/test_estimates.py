import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from proving_ground_schema import Estimate

DRAWS = 2000


def coverage(draw, truth):
    rng = np.random.default_rng(0)
    estimates = [draw(rng) for _ in range(DRAWS)]
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


def ratio(rng):
    bottom = rng.gamma(9, size=60)
    return Estimate.of_ratio(0.7 * bottom + rng.normal(size=60), bottom)


def difference(rng):
    shared = rng.normal(scale=10, size=15)
    return Estimate.of_difference(shared + 2 + rng.normal(size=15), shared)


def clustered_values(rng):
    labels = np.repeat(np.arange(30), rng.integers(2, 8, size=30))
    return rng.normal(size=30)[labels] + rng.normal(scale=0.5, size=labels.size), labels


def clustered_mean(rng):
    values, labels = clustered_values(rng)
    return Estimate.of_mean(values, clusters=labels)


def clustered_rate(tasks, trials, a, b):
    def draw(rng):
        labels = np.repeat(np.arange(tasks), trials)
        passes = rng.random(labels.size) < rng.beta(a, b, size=tasks)[labels]
        return Estimate.of_rate(passes, clusters=labels)

    return draw


@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        pytest.param(lambda rng: Estimate.of_mean(rng.normal(3, 2, size=4)), 3, id="small mean"),
        pytest.param(lambda rng: Estimate.of_mean(rng.exponential(size=200)), 1, id="skewed mean"),
        pytest.param(
            lambda rng: Estimate.of_proportion(rng.binomial(50, 0.3), 50), 0.3, id="wilson"
        ),
        pytest.param(lambda rng: Estimate.of_rate(rng.beta(2, 6, size=300)), 0.25, id="rate"),
        pytest.param(ratio, 0.7, id="ratio"),
        pytest.param(difference, 2, id="paired"),
        pytest.param(clustered_mean, 0, id="clustered mean"),
        pytest.param(clustered_rate(50, 4, 0.4, 0.6), 0.4, id="clustered rate"),
    ],
)
def test_each_interval_covers_the_truth_95_times_in_100(draw, truth):
    assert 0.935 <= coverage(draw, truth) <= 0.98


def some_always_fail(tasks, trials, share, rate):
    def draw(rng):
        labels = np.repeat(np.arange(tasks), trials)
        rates = np.where(rng.random(tasks) < share, 0, rate)
        return Estimate.of_rate(rng.random(labels.size) < rates[labels], clusters=labels.tolist())

    return draw, (1 - share) * rate


@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (clustered_rate(10, 10, 3, 1), 0.75),
        some_always_fail(10, 10, 0.1, 0.98),
        some_always_fail(10, 50, 0.15, 0.8),
        some_always_fail(30, 20, 0.05, 0.9),
    ],
)
def test_a_rate_over_few_tasks_allows_for_one_that_always_fails(draw, truth):
    assert coverage(draw, truth) >= 0.95


def test_a_first_failure_does_not_raise_the_lower_end():
    tasks = list(range(10)) * 100
    clean = Estimate.of_rate([1] * 1000, clusters=tasks)
    assert Estimate.of_rate([0] + [1] * 999, clusters=tasks).low < clean.low


def test_wilson_covers_rates_near_1_on_average():
    # A count is discrete, so coverage swings a point or two about 95% from one rate to the next.
    intervals = [Estimate.of_proportion(count, 200) for count in range(201)]
    exact = [
        stats.binom.pmf(range(201), 200, rate) @ [e.low <= rate <= e.high for e in intervals]
        for rate in np.linspace(0.9, 0.99, 50)
    ]
    assert np.mean(exact) == pytest.approx(0.95, abs=0.005)
    assert min(exact) > 0.92


def test_ignoring_clusters_does_not_cover():
    assert coverage(lambda rng: Estimate.of_mean(clustered_values(rng)[0]), 0) < 0.8


def test_mean_and_proportion_equal_scipys():
    values = [1.0, 4.0, 2.5, 8.0, 3.0]
    mean, share = Estimate.of_mean(values), Estimate.of_proportion(7, 20)
    student = stats.ttest_1samp(values, 0).confidence_interval()
    wilson = stats.binomtest(7, 20).proportion_ci(method="wilson")
    assert (mean.low, mean.high) == pytest.approx(tuple(student))
    assert (share.low, share.high) == pytest.approx(tuple(wilson))


def test_a_rate_with_no_failures_keeps_the_width_of_its_clusters():
    rate = Estimate.of_rate([1] * 40, clusters=list(range(8)) * 5)
    assert rate == Estimate.of_proportion(8, 8)
    assert rate.low < 0.7


def test_one_unit_gives_no_interval():
    single = Estimate.of_mean([1, 2, 3], clusters="aaa")
    assert json.loads(single.model_dump_json()) == {"mean": 2, "low": None, "high": None, "n": 1}
    assert Estimate.of_rate([1]).low is None
    assert single.scaled(2).mean == 4


def test_scaling_by_a_negative_factor_swaps_the_ends():
    cost = Estimate(mean=0.3, low=0.25, high=0.5, n=9)
    assert cost.scaled(-1, 1) == Estimate(mean=0.7, low=0.5, high=0.75, n=9)


def test_bounds_cut_the_interval():
    assert Estimate.of_mean([0, 0, 1], bounds=(0, 1)).low == 0


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Estimate.of_mean([]), "at least one"),
        (lambda: Estimate.of_mean([1, float("nan")]), "finite"),
        (lambda: Estimate.of_mean([1, 2], clusters="a"), "labels"),
        (lambda: Estimate.of_difference([1, 2], [1]), "differ in size"),
        (lambda: Estimate.of_ratio([1, 2], [1, -1]), "sum to 0"),
        (lambda: Estimate.of_proportion(3, 2), "successes"),
        (lambda: Estimate.of_rate([0.5, 2]), "from 0 to 1"),
    ],
)
def test_a_sample_that_has_no_estimate_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4)), min_size=1, max_size=30))
def test_a_rate_lies_inside_its_interval_and_the_interval_inside_0_to_1(pairs):
    values, clusters = zip(*pairs, strict=True)
    rate = Estimate.of_rate(values, clusters=clusters)
    assert rate.n == len(set(clusters))
    if rate.n > 1:
        assert 0 <= rate.low <= rate.mean <= rate.high <= 1
