"""The definition of error."""

import math
import tracemalloc

import numpy as np
import pytest

from castopt.comparison.errors import differing_share, model_error
from castopt.comparison.measures import measure
from castopt.comparison.program import read_program

LOGITS = np.random.default_rng(0).normal(size=256)
IDENTITY = read_program("func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }")


def error(found, wanted):
    return model_error([[np.array(found)]], [[np.array(wanted)]])


@pytest.mark.parametrize("mask", [-100, -1e4, -65504, -1e9, -3e38, -math.inf])
@pytest.mark.parametrize("masked", [1, 128, 250])
@pytest.mark.parametrize("is_added", [False, True])
def test_a_mask_hides_no_logit(mask, masked, is_added):
    def with_mask(logits):
        return np.where(np.arange(256) < masked, mask + is_added * logits, logits)

    assert error(with_mask(0 * LOGITS), with_mask(LOGITS)) == pytest.approx(1, rel=0.4)
    assert error(with_mask(1.001 * LOGITS), with_mask(LOGITS)) == pytest.approx(1e-3, rel=0.4)
    before, after = ([[with_mask(factor * LOGITS)]] for factor in (1.001, 0))
    assert measure(IDENTITY, before, after, [[with_mask(LOGITS)]], 0.1).faults


@pytest.mark.parametrize("mask", [-100, -1e4, 1e4, 65504])
def test_a_mask_hides_no_single_logit(mask):
    assert error([12.0, *[mask] * 4000], [10.0, *[mask] * 4000]) == pytest.approx(0.2)


def test_a_ramp_of_biases_hides_no_logit():
    ramp = 4 * np.maximum(np.arange(256) - 15, 0)
    assert error(-ramp, LOGITS - ramp) > 0.04


def test_a_logit_near_zero_is_judged_by_its_absolute_error():
    assert error([2e-4, -1e9], [1e-4, -1e9]) == pytest.approx(1e-4)


@pytest.mark.parametrize("distance", [256, 20_000])
def test_the_diagonal_of_squared_distances_is_not_measured_alone(distance):
    distances, diagonal = distance * (1 + LOGITS / 8), np.ones(16)
    assert error([*distances, *diagonal * distance / 1000], [*distances, *diagonal * 1e-4]) < 1e-3


def test_an_output_that_is_only_noise_takes_its_scale_from_the_others():
    right = [[LOGITS, 1e-7 * LOGITS]]
    assert model_error([[LOGITS, 1e-3 * LOGITS[::-1]]], right) == pytest.approx(1e-3, rel=0.01)
    assert model_error([[LOGITS, 0 * LOGITS]], right) == 1  # A small gradient that underflows is no noise.


@pytest.mark.parametrize("wanted", [-np.inf, np.inf, np.nan, -1e9])
def test_a_number_in_the_place_of_a_mask_or_a_nan_is_wrong(wanted):
    assert error([1.0, 0.0], [1.0, wanted]) == 1


@pytest.mark.parametrize("found", [-65504, -1e4])
@pytest.mark.parametrize("wanted", [-np.inf, -3.4e38, -1e9])
def test_a_mask_that_fits_f16_is_the_same_mask(found, wanted):
    assert error([1.0, found], [1.0, wanted]) == 0


def test_a_value_that_saturates_is_no_mask():
    assert error([1.0, -65504], [1.0, -1e6]) > 0.9


def test_probabilities_that_underflow_are_no_error():
    assert error([1.0, 0, 0], [1, 1e-12, 1e-13]) < 1e-9


def test_a_large_output_hides_no_small_one():
    assert model_error([[1e6 * LOGITS, 1.01 * LOGITS]], [[1e6 * LOGITS, LOGITS]]) == pytest.approx(0.01)


def test_a_large_sample_hides_no_small_one_unless_that_has_few_elements():
    assert model_error([[9 * LOGITS], [1.01 * LOGITS]], [[9 * LOGITS], [LOGITS]]) == pytest.approx(0.01)
    assert model_error([[np.array(1.0)], [np.array(2e-4)]], [[np.array(1.0)], [np.array(1e-4)]]) < 2e-4


def test_a_ruined_sample_counts_though_it_has_few_elements():
    few = LOGITS[:10]
    assert model_error([[few], [0 * few]], [[few], [1e-8 * few]]) == 1


@pytest.mark.parametrize(("found", "wanted"), [(np.nan, np.nan), (np.nan, 1), (np.inf, np.inf), (-np.inf, -1e9)])
def test_an_element_that_is_not_finite_is_past_any_budget(found, wanted):
    assert error([1.0, found], [1.0, wanted]) == math.inf


@pytest.mark.parametrize("floats", [[], [LOGITS]])
@pytest.mark.parametrize("dtype", [bool, np.int32])
@pytest.mark.parametrize(("flipped", "expected"), [(4, 0), (23, 0.23)])
def test_integers_count_by_the_share_that_differs(floats, dtype, flipped, expected):
    found, right = [[*floats, (np.arange(100) < flipped).astype(dtype)]], [[*floats, np.zeros(100, dtype)]]
    assert (model_error(found, right), differing_share(found, right)) == (expected, flipped / 100)


def test_quantised_data_may_be_one_step_off():
    assert (error(np.int8([1, 3, 5]), np.int8([0, 4, 5])), error(np.int8([2, 4]), np.int8([0, 4]))) == (0, 0.5)


def test_measuring_needs_less_memory_than_a_large_output():
    output = np.ones(1 << 23, np.float32)
    tracemalloc.start()
    measure(IDENTITY, [[output]], [[output]], [[output]], 0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < output.nbytes
