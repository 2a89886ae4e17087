"""What a user does on the page."""

from playwright.sync_api import expect

from tests.servers import as_file


def as_upload(table, name="sales.csv"):
    return {"name": name, "mimeType": "text/csv", "buffer": as_file(table)}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def field(page, name):
    return page.get_by_label(name, exact=True)


def error_beside(control):
    return control.locator("xpath=following-sibling::*[@role='alert']")


def choose_file(page, table):
    page.goto("/")
    page.get_by_label("Choose a file").set_input_files(as_upload(table))


def train(page):
    """Press the button and wait for the model's page. Returns the model, as far as its id."""
    button(page, "Train the model").click()
    expect(page.get_by_role("heading", name="Get a price")).to_be_visible()
    return {"id": page.url.rpartition("/")[2]}


def expect_price(page, answer):
    expect(page.locator("output")).to_have_text(f"{answer['prediction']:,.0f}")


def downloaded(page, act):
    with page.expect_download() as waiting:
        act()
    return waiting.value.path()


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
