import pytest

import gpu_starplast as gs
from tests.support.browsers import Reader, start_browser
from tests.support.page_space import page_space


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with start_browser(downloads := tmp_path_factory.mktemp("downloads")) as driver:
        gs.write_page(page_space(), page := tmp_path_factory.mktemp("page") / "page.html")
        yield Reader(driver, downloads, page)


@pytest.fixture
def reader(browser):
    yield browser
    assert browser.troubles() == []
