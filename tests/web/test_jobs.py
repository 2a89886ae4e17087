"""A training that takes a while."""

import pytest
from playwright.sync_api import expect

from tests.browser import offline
from tests.samples import houses
from tests.web.steps import button, choose_file, field, set_option, settled

CANCELLED = "Cancelled. Nothing was saved."


@pytest.fixture
def endless(page):
    """A form set to take a million steps on hundreds of terms: far longer than any wait here."""
    choose_file(page, houses(2000).with_columns(street=houses(2000, seed=1)["age"]))
    page.get_by_label("Straight line").check()
    options = {"learning_rate": "1e-9", "max_iterations": "1000000", "tolerance": "0"}
    for name, value in {**options, "categorical": "street", "min_level_rows": "1"}.items():
        set_option(page, name, value)
    settled(page)


def latest_job(store):
    return next(iter(store.get("/jobs").json()["jobs"]), None)


@pytest.mark.usefixtures("endless")
def test_a_double_click_trains_once_and_locks_the_form_until_cancelled(page, store):
    before = len(store.get("/jobs").json()["jobs"])
    button(page, "Train the model").dblclick()
    expect(page.locator("#stage")).to_have_text("Fitting…")
    assert 0 < float(page.get_by_role("progressbar").get_attribute("value")) < 1
    expect(page.locator("#editable :is(input, select, button):enabled")).to_have_count(0)
    assert len(store.get("/jobs").json()["jobs"]) == before + 1

    button(page, "Cancel").click()
    expect(page.locator("#stage")).to_have_text(CANCELLED)
    expect(button(page, "Train the model")).to_be_focused()
    expect(field(page, "learning_rate")).to_be_enabled()
    assert latest_job(store)["status"] == "cancelled"


@pytest.mark.usefixtures("endless")
def test_a_reload_finds_the_job(page, store):
    button(page, "Train the model").click()
    expect(page.locator("#stage")).to_have_text("Fitting…")
    page.reload()
    expect(page.locator("#job")).to_contain_text("Training on sales.csv")
    expect(page.locator("#stage")).to_have_text("Fitting…")
    button(page, "Cancel").click()
    expect(page.locator("#stage")).to_have_text(CANCELLED)
    assert latest_job(store)["status"] == "cancelled"
    page.reload()
    expect(page.get_by_text("Drop a file here")).to_be_visible()
    expect(page.locator("#job")).to_be_hidden()


@pytest.mark.parametrize(("rate", "said"), [("0.1", "See the model"), ("50", "diverge")])
def test_a_job_that_ended_during_a_reload_says_how(page, rate, said):
    choose_file(page, houses())
    set_option(page, "learning_rate", rate)
    with offline(page, only="**/jobs/*"):
        button(page, "Train the model").click()
        expect(page.locator("#stage")).to_contain_text("Still trying")
        page.reload()
        expect(page.locator("#stage")).to_contain_text("Still trying")
    expect(page.get_by_text(said)).to_be_visible()


def test_failed_polls_do_not_fail_the_job(page, store):
    choose_file(page, houses())
    with offline(page, only="**/jobs/*"):
        button(page, "Train the model").click()
        expect(page.locator("#stage")).to_contain_text("Still trying")
    expect(page.get_by_role("heading", name="Get a price")).to_be_visible()


def test_cancelling_stops_an_upload(page, store):
    choose_file(page, houses(20_000))
    expect(button(page, "Train the model")).to_be_visible()
    before = latest_job(store)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 2000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    button(page, "Train the model").click()
    expect(page.locator("#stage")).to_have_text("Sending the file…")
    button(page, "Cancel").click()
    expect(page.locator("#stage")).to_have_text(CANCELLED)
    assert latest_job(store) == before
