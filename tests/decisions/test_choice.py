"""Choices too many to solve whole come close to those that are."""

import numpy as np
import pytest

from pricing_nb.decisions import choice


@pytest.mark.parametrize("limits", [1, 3])
def test_settling_the_clear_cases_first_loses_almost_nothing(limits, monkeypatch):
    random, rows = np.random.default_rng(limits), np.arange(120)
    values = np.c_[np.zeros(120), random.uniform(-1, 5, (120, 5))]
    use = random.uniform(0, 3, (limits, 120, 6)) * (values != 0)
    takes, room = use.reshape(limits, -1), np.full(limits, 60.0)
    quick = choice.choose(values, takes, room, known=values == 0)
    monkeypatch.setattr(choice, "_CORE", values.size)
    whole = choice.choose(values, takes, room, known=values == 0)
    assert (use[:, rows, quick].sum(1) <= room).all()
    assert values[rows, quick].sum() > 0.995 * values[rows, whole].sum() > 100
