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
    return shown_model(page)


def shown_model(page):
    return {"id": page.locator("[data-view=model]").get_attribute("data-id")}


def set_option(page, name, value):
    page.locator("#more-options").evaluate("folded => folded.open = true")
    field(page, name).fill(value)
    field(page, name).blur()


def settled(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def open_model(page, model, query=""):
    page.goto(f"/#/models/{model['id']}{query}")
    expect(page.locator(f"[data-id='{model['id']}']")).to_be_visible()


def shown(value, answer):
    """To three digits of the price, or to two of its error if that is finer."""
    price = answer["prediction"]
    digits = min(len(f"{price:.0f}") - 3, len(f"{int(price * answer['fsd'])}") - 2)
    return f"{round(value, -digits):,.0f}"


def expect_price(page, answer):
    settled(page)
    expect(page.locator("output")).to_have_text(shown(answer["prediction"], answer))


def row_of(page, model):
    return page.locator(".models > li", has_text=model["id"][:8])


def dialog(page):
    return page.locator("#confirm-dialog")


def make_default(api, model):
    api.put("/aliases/default", json={"model_id": model["id"]}).raise_for_status()


def downloaded(page, act):
    with page.expect_download() as waiting:
        act()
    return waiting.value.path()


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
