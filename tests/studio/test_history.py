import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secco import SeccoError
from secco.studio.project.history import History, Layer

SHAPE = (300, 530, 2)
spans = [st.lists(st.integers(0, side), min_size=2, max_size=2, unique=True).map(sorted) for side in SHAPE[:2]]
boxes = st.tuples(*spans).map(lambda ends: tuple(slice(*each) for each in ends))


def layer(history, draft=False):
    return Layer(history, "paint", SHAPE, np.uint16, history.cursor, draft=draft)


@given(st.lists(st.tuples(boxes, st.integers(0, 3), st.integers(0, 2)), max_size=6), boxes)
def test_it_behaves_as_a_list_of_arrays(writes, looked_at):
    history, states = History(":memory:"), [np.zeros(SHAPE, np.uint16)]
    for box, value, undone in writes:
        history.move_to(max(history.cursor - undone, 0))
        wanted, step = states[history.cursor].copy(), history.cursor
        wanted[box] = 300 * value
        with history.adding(step + 1, {}, []):
            layer(history, draft=True)[box] = wanted[box]
            assert np.array_equal(layer(history)[:, :], states[step]), "a draft is not seen"
        if not np.array_equal(wanted, states[step]):
            states[step + 1 :] = [wanted]
        assert np.array_equal(layer(history)[looked_at], wanted[looked_at])
    for step, state in enumerate(states):
        history.move_to(step)
        assert np.array_equal(layer(history)[:, :], state)
        assert sum(layer(history).counts().values()) == np.count_nonzero(state)


def test_a_step_that_fails_leaves_no_trace_and_keeps_the_redo():
    history = History(":memory:")
    with history.adding(1, {"kind": "first"}, []):
        layer(history, draft=True)[0:1, 0:1] = np.ones((1, 1, 2))
    history.move_to(0)
    with pytest.raises(KeyboardInterrupt), history.adding(1, {"kind": "second"}, []):
        layer(history, draft=True)[0:1, 0:1] = np.full((1, 1, 2), 2)
        raise KeyboardInterrupt
    assert (history.cursor, history.about(1)) == (0, {"kind": "first"})
    assert not layer(history, draft=True).counts()


def test_a_shared_newer_or_damaged_file_is_refused(tmp_path):
    first = History(path := tmp_path / "project.sqlite")
    with pytest.raises(SeccoError, match="another studio"):
        History(path)
    first.close()
    (book := sqlite3.connect(path)).execute("PRAGMA user_version = 99")
    book.close()
    with pytest.raises(SeccoError, match="Upgrade"):
        History(path)
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(SeccoError, match="cannot be opened"):
        History(path)
