from itertools import groupby

import numpy as np
import pytest

from ppgvc.dsp.runs import find_runs, measure_run_lengths


def test_runs_may_touch_both_ends():
    assert find_runs(np.array([1, 1, 0, 0, 1, 0, 1], bool)).tolist() == [[0, 2], [4, 5], [6, 7]]


@pytest.mark.parametrize("length", range(12))
def test_run_lengths_match_groupby(length):
    mask = np.random.default_rng(length).random(length) < 0.6
    groups = [list(group) for _, group in groupby(mask)]
    assert measure_run_lengths(mask).tolist() == [len(group) * value for group in groups for value in group]
