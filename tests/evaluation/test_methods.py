from types import SimpleNamespace

import numpy as np

from secco import runtime
from secco.evaluation import methods


def test_a_model_is_loaded_once_however_many_are_compared(painting, monkeypatch):
    method, damage = methods.network("hmat", "fast", 0, 1), np.eye(32, dtype=bool)
    runtime.session_of.cache_clear()  # as other models would
    monkeypatch.delattr(runtime, "open_session")
    assert method.fill(SimpleNamespace(blanked=lambda: painting(32, 32), damage=damage)).shape == (32, 32, 3)
