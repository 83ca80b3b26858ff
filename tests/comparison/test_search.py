"""The search, against an oracle that knows which ops matter."""

import pytest

from castopt.comparison.search import Suspects, pruned, search

BUDGET = 1.0


class Oracle:
    """Ops are numbers. Each fault adds its error unless all of its ops are wide."""

    def __init__(self, faults, explained=(), expensive=(), floor=0.1):
        self.errors, self._faults, self._floor = {}, faults, floor
        self._suspects = Suspects(range(9), [op for op in range(100) if op not in expensive], expensive, explained)

    def error(self, wide):
        self.errors[wide] = self._floor + sum(error for ops, error in self._faults.items() if not wide >= set(ops))
        return self.errors[wide]

    def suspects(self, wide):
        return Suspects(*([op for op in ops if op not in wide] for ops in self._suspects))


def chosen(oracle, needed=(), most_trials=40):
    return set(search(oracle, frozenset(needed), BUDGET, most_trials))


def test_needed_ops_that_are_enough_take_one_trial():
    oracle = Oracle({(7, 8): 5})
    assert (chosen(oracle, needed=[7, 8]), len(oracle.errors)) == ({7, 8}, 1)


def test_needed_ops_stay_though_the_outputs_do_not_show_why():
    assert chosen(Oracle({(2,): 5}), needed=[50]) == {2, 50}


def test_what_the_values_explain_takes_one_more_trial():
    oracle = Oracle({(7,): 5, (60, 61): 5}, explained=[60, 61])
    assert (chosen(oracle, needed=[7]), len(oracle.errors)) == ({7, 60, 61}, 2)


def test_a_wrong_explanation_is_dropped():
    assert chosen(Oracle({(4,): 5}, explained=[60, 61])) == {4}


@pytest.mark.parametrize("ops", [(0,), (99,), (3, 20), (10, 11, 12)])
def test_only_the_ops_that_matter_are_left(ops):
    assert chosen(Oracle({ops: 5})) == set(ops)


def test_the_choice_leaves_a_margin_where_it_can():
    assert chosen(Oracle({(0,): 5, (4,): 0.8})) == {0, 4}
    assert chosen(Oracle({(0,): 5}, floor=0.9)) == {0}


def test_of_two_ops_that_would_do_the_cheap_one_stays():
    faults = {(0,): 0.6, (1,): 0.6}
    assert chosen(Oracle(faults)) == {0}
    assert chosen(Oracle(faults, expensive=[0])) == {1}


def test_few_trials_give_a_larger_choice_that_is_still_enough():
    oracle = Oracle({(3, 20): 5})
    assert {3, 20} < chosen(oracle, most_trials=4) < set(range(50))
    assert len(oracle.errors) == 4 + 4


def test_an_error_from_all_over_the_model_takes_few_expensive_ops():
    faults = {(op,): 0.02 for op in range(50)} | {(op,): 0.5 / (op - 49) ** 2 for op in range(50, 100)}
    oracle = Oracle(faults, expensive=range(50, 100), floor=0.5)
    assert chosen(oracle, most_trials=4) & set(range(50, 100)) == {50, 51}


def test_if_nothing_is_enough_all_is_chosen():
    oracle = Oracle({}, floor=2)
    assert chosen(oracle) == set(range(100))
    assert min(oracle.errors.values()) > BUDGET


def test_the_stretches_that_bear_rounding_are_taken_back():
    oracle = Oracle({(op,): 1 for op in (*range(20), *range(70, 80))})
    found = pruned(oracle, frozenset(range(80)), [range(80)], 0.8 * BUDGET, most_trials=14)
    assert found == {*range(20), *range(70, 80)}
    assert len(oracle.errors) <= 14
