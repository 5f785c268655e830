import pytest


@pytest.fixture(autouse=True)
def no_public_download(monkeypatch, tmp_path):
    """A name that is no file must never reach TUDataset, nor the user's own cache."""
    monkeypatch.setenv("GPU_STARPLAST_TU_URL", (tmp_path / "no-server").as_uri())
    monkeypatch.setenv("GPU_STARPLAST_CACHE", str(tmp_path / "cache"))
