import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secco.damage.simulate import KINDS, simulate

REAL = [np.random.default_rng(0).random((40, 300)) < 0.1]


@given(st.sampled_from(KINDS), st.integers(16, 200), st.integers(16, 200), st.floats(0, 0.7), st.integers(0, 2**32))
def test_coverage_is_as_requested_and_seeded(kind, height, width, coverage, seed):
    first, second = (simulate(kind, (height, width), coverage, np.random.default_rng(seed), real=REAL) for _ in "ab")
    assert first.shape == (height, width)
    assert first.dtype == bool
    assert abs(first.sum() - coverage * first.size) <= max(height, width) + 1
    assert np.array_equal(first, second)


@pytest.mark.parametrize(("kind", "coverage"), [("mould", 0.1), ("brush", 1.0), ("real", 0.1)])
def test_what_cannot_be_drawn_is_refused(kind, coverage):
    with pytest.raises(ValueError, match=r"kind|coverage"):
        simulate(kind, (32, 32), coverage, np.random.default_rng(0))
