import pytest

from gpu_starplast.backend import choice
from gpu_starplast.backend.driver import Card
from tests.support.backends import make_backend


@pytest.fixture
def machine(monkeypatch):
    """Pretends to a card and to installed libraries, with the stand-ins behind them."""
    engines = {name: type(make_backend(f"{name}-stand-in")) for name in choice.LIBRARIES}

    def arrange(cuda, installed, broken=(), capability=(9, 0)):
        def load(name):
            if name in broken:
                raise ImportError("libnvrtc.so: cannot open shared object file")
            return engines[name]

        card = cuda and Card("Card", 2**33, cuda, capability)
        monkeypatch.setattr(choice, "find_card", lambda: card)
        monkeypatch.setattr(choice, "find_spec", lambda name: name in installed or None)
        monkeypatch.setattr(choice, "_load", load)
        monkeypatch.setattr(choice, "_gpu_backend", choice._gpu_backend.__wrapped__)

    arrange.engines = engines
    return arrange
