"""A page as a reader meets it: a file opened in a real browser, with real clicks and keys.

PAGE_BROWSER=chromium or PAGE_BROWSER=firefox chooses the browser, and makes a missing program a
failure. Without it the tests take the first that is installed, or skip.
"""

import os
import shutil
import time
from urllib.parse import parse_qsl, urlencode

import pytest

LAPTOP, PHONE = (1366, 900), (360, 740)
# Each browser's programs, and its driver.
BROWSERS = {
    "chromium": (("chromium", "chromium-browser"), "chromedriver"),
    "firefox": (("firefox-esr", "firefox"), "geckodriver"),
}
CHOSEN = os.environ.get("PAGE_BROWSER")
CHROMIUM_FLAGS = (
    *("headless", "disable-smooth-scrolling"),
    # Containers have little shared memory.
    "disable-dev-shm-usage",
    # The tests change the address faster than a page is usually allowed to.
    "disable-ipc-flooding-protection",
    # The browser stays offline.
    *("disable-background-networking", "disable-component-update", "no-proxy-server"),
    "host-resolver-rules=MAP * ~NOTFOUND",
)
FIREFOX_PREFERENCES = {
    "general.smoothScroll": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.viewableInternally.enabledTypes": "",
    # No limit on changes of address, under that setting's old and new names.
    "dom.navigation.locationChangeRateLimit.count": 0,
    "dom.navigation.navigationRateLimit.count": 0,
    # The browser stays offline.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
# A script error, or any attempt to load something, is noted here.
LISTEN = """
window.troubles = [];
for (const name of ["error", "unhandledrejection", "securitypolicyviolation"]) {
  addEventListener(name, (event) => troubles.push(`${name}: ${event.message ?? event.blockedURI}`));
}"""


def missing(what):
    (pytest.fail if CHOSEN else pytest.skip)(f"needs {what}")


def start_browser(downloads):
    try:
        from selenium import webdriver
    except ImportError:
        missing("selenium")
    for name in [CHOSEN] if CHOSEN else BROWSERS:
        programs, driver = BROWSERS[name]
        program = next(filter(None, map(shutil.which, programs)), None)
        # Given the driver's path, Selenium does not go looking for one to download.
        if program and (driver := shutil.which(driver)):
            start = _chromium if name == "chromium" else _firefox
            return start(webdriver, program, driver, str(downloads))
    return missing("Chromium with chromedriver, or Firefox with geckodriver, on PATH")


def _chromium(webdriver, program, driver, downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in CHROMIUM_FLAGS:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": downloads})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def _firefox(webdriver, program, driver, downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("--headless")
    for name, value in (FIREFOX_PREFERENCES | {"browser.download.dir": downloads}).items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


class Reader:
    """It keeps a page open between tests, as all that a page shows follows from its address."""

    def __init__(self, driver, downloads, page):
        self.driver, self.downloads, self.page = driver, downloads, page
        self.loaded = self.size = None

    def open(self, view, name="", *, size=LAPTOP, page=None, **options):
        page = page or self.page
        if size != self.size:
            self._resize(*size)
        address = urlencode({view: name} | options)
        if page == self.loaded:
            # A place that is no view comes between, or the same address would change nothing.
            self.run("history.pushState(null, '', '#-'); location.hash = arguments[0]", address)
            return self.settle()
        assert not self.troubles()
        self.driver.get(f"{page.as_uri()}#{address}")
        self.loaded = page
        return self._ready()

    def _resize(self, width, height):
        """A window cannot be as narrow as a phone. BiDi is slower, and only Firefox needs it."""
        driver, viewport = self.driver, {"width": width, "height": height}
        if driver.name == "firefox":
            window = driver.current_window_handle
            driver.browsing_context.set_viewport(context=window, viewport=viewport)
        else:
            metrics = viewport | {"deviceScaleFactor": 1, "mobile": False}
            driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.until(lambda: self.run("return innerWidth") == width)
        self.size = width, height

    def reload(self):
        self.driver.refresh()
        return self._ready()

    def back(self):
        before = self.run("return location.hash")
        self.run("history.back()")
        self.until(lambda: self.run("return location.hash") != before)
        return self.settle()

    def _ready(self):
        self.until(lambda: self.run("return document.querySelector('nav [aria-current=page]')"))
        self.run(LISTEN)
        return self.settle()

    def settle(self):
        """Until what the page does about the last event has been drawn."""
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        return self

    def troubles(self):
        return self.run("return window.troubles?.splice(0) ?? []")

    def until(self, holds):
        deadline = time.monotonic() + 30
        while not holds():
            assert time.monotonic() < deadline, "The page did not get there."
            time.sleep(0.01)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()
        return self.settle()

    def type(self, selector, text):
        self.run("arguments[0].select()", box := self.find(selector))
        box.send_keys(text)
        return self.settle()

    def press(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key) for key in keys)).perform()
        return self

    def point_at(self, x, y):
        """A click at this point of the screen, on whatever lies there."""
        from selenium.webdriver.common.actions.action_builder import ActionBuilder

        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(round(x), round(y)).click()
        actions.perform()
        return self.settle()

    def each(self, selector, value):
        script = f"return [...document.querySelectorAll(arguments[0])].map((it) => {value})"
        return self.run(script, selector)

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def shows(self, selector):
        return any(self.each(selector, "it.getClientRects().length"))

    def has_focus(self, selector):
        return self.run("return document.activeElement.matches(arguments[0])", selector)

    def genes(self, selector):
        """The ids to which these links lead."""
        address = "new URLSearchParams(it.getAttribute('href').slice(1))"
        return self.each(selector, f"{address}.get('gene')")

    def gap_rows(self):
        ends = self.genes("#gaps-table a")
        return list(zip(ends[::2], ends[1::2], strict=True))

    def pair(self):
        """The pair whose evidence is in the panel."""
        return tuple(self.genes("section:not([hidden]) .ends a"))

    def place(self):
        return dict(parse_qsl(self.run("return location.hash")[1:], keep_blank_values=True))

    def download(self, holder, format, name):
        (path := self.downloads / name).unlink(missing_ok=True)
        self.click(f"{holder} [title$={format}]")
        # Until it is whole, a download has another name, or an empty file holds its place.
        self.until(lambda: path.exists() and path.stat().st_size)
        return path


def pairs_of(frame):
    return list(zip(frame["gene_a"], frame["gene_b"], strict=True))


def number(text):
    """Of a probability, a chance or a bar as the page words it."""
    plain = text.replace("\N{MINUS SIGN}", "-").lstrip("<>")
    return float(plain.removesuffix("%")) / (100 if plain.endswith("%") else 1)
