"""A real browser that fails a test on any console error or outside request."""

import shutil
from contextlib import contextmanager, nullcontext

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

# The default of five seconds is short for training on a busy machine.
expect.set_options(timeout=60_000)


@contextmanager
def open_browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no chromium on the PATH, so the browser tests did not run")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def open_page(server, browser=None, **context):
    """A page with storage of its own; in a new browser, unless one is given."""
    faults = []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    with nullcontext(browser) if browser else open_browser() as running:
        page = running.new_page(base_url=server.url, **context)
        page.route(lambda url: not url.startswith(server.url), refuse)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.faults = faults
        yield page
        page.close()
    assert faults == []


@contextmanager
def offline(page, only="**/*"):
    """Requests fail during the block, which the browser reports on its console."""
    with page.route(only, lambda route: route.abort("internetdisconnected")):
        yield
    page.faults[:] = [fault for fault in page.faults if "INTERNET_DISCONNECTED" not in fault]


@contextmanager
def held(page, pattern):
    """Requests that match do not leave the browser until the block ends."""
    waiting, is_over = [], False
    page.route(pattern, lambda route: route.continue_() if is_over else waiting.append(route))
    yield
    is_over = True
    for route in waiting:
        route.continue_()


@contextmanager
def refused(page, status):
    """The block provokes a response of that status, which the browser reports on its console."""

    def is_report(text):
        return f"responded with a status of {status}" in text

    with page.expect_console_message(lambda line: is_report(line.text)):
        yield
    page.faults[:] = [fault for fault in page.faults if not is_report(fault)]
