"""The main journey in Firefox, on a virtual screen, with the file dragged from another window."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest

from tests.samples import houses
from tests.servers import eventually, free_port
from tests.web.steps import shown

PROGRAMS = ("firefox", "geckodriver", "Xvfb", "xdotool")
# A GTK window that offers one file for dragging, as a file manager does. For the system's Python.
FILE_WINDOW = """
import sys, gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, Gtk
window = Gtk.Window(default_width=100, default_height=100)
window.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
window.drag_source_add_uri_targets()
window.connect("drag-data-get", lambda _, drag, data, *rest: data.set_uris(sys.argv[1:]))
window.connect("map-event", lambda *_: print("ready", flush=True))
window.move(1250, 300)
window.show()
Gtk.main()
"""


class Firefox:
    """As little of WebDriver as the journey needs."""

    def __init__(self, port):
        self._http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
        eventually(self._is_listening)
        options = {"moz:firefoxOptions": {"binary": os.path.realpath(shutil.which("firefox"))}}
        session = self.call("session", capabilities={"alwaysMatch": options})
        self._http.base_url = self._http.base_url.join(f"session/{session['sessionId']}")

    def _is_listening(self):
        with suppress(httpx.TransportError):
            return self._http.get("status").is_success

    def close(self):
        self._http.delete(str(self._http.base_url).rstrip("/"))
        self._http.close()

    def call(self, path, **body):
        response = self._http.post(path, json=body)
        assert response.is_success, response.text
        return response.json()["value"]

    def text(self, selector):
        script = "const it = document.querySelector(arguments[0]);"
        script += "return it?.checkVisibility() && !it.closest('[aria-busy]') ? it.innerText : '';"
        return self.call("execute/sync", script=script, args=[selector])

    def wait_for(self, selector, text):
        eventually(lambda: text in self.text(selector))

    def act(self, selector, action="click", **body):
        (found,) = self.call("element", using="css selector", value=selector).values()
        self.call(f"element/{found}/{action}", **body)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_drag_a_file_in_train_price_and_promote(own_server, store, tmp_path):
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        pytest.skip(f"no {', '.join(missing)} on the PATH, so the Firefox journey did not run")
    houses().write_csv(sales := tmp_path / "sales.csv")

    with ExitStack() as stack:
        screen = stack.enter_context(
            running("Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24")
        )
        display = f":{screen.stdout.readline().strip()}"
        env = os.environ | {"DISPLAY": display, "HOME": str(tmp_path)}
        port = free_port()
        driver = ("geckodriver", f"--port={port}", f"--websocket-port={free_port()}", "--log=fatal")
        stack.enter_context(running(*driver, env=env))
        stack.callback((firefox := Firefox(port)).close)
        firefox.call("window/rect", x=0, y=0, width=1200, height=900)
        firefox.call("url", url=own_server.url)
        firefox.wait_for(".drop", "Drop a file here")

        window = running("/usr/bin/python3", "-c", FILE_WINDOW, sales.as_uri(), env=env)
        if not stack.enter_context(window).stdout.readline():
            pytest.skip("no python3-gi with GTK 3, so the Firefox journey did not run")

        def mouse(steps):
            subprocess.run(["xdotool", *steps.split()], env=env, check=True)

        def is_over_the_page():
            for place in ("1270 350", "700 420", "600 400"):
                mouse(f"mousemove {place} sleep 0.1")
            return firefox.text(".dropping")

        mouse("mousemove 1300 350 mousedown 1")
        eventually(is_over_the_page)
        mouse("mouseup 1")
        firefox.wait_for("#reading", "300 rows, 5 columns")

        firefox.act("[type=checkbox][value=rooms]")
        firefox.act("#start")
        firefox.wait_for("#whatif-title", "Get a price")
        (model,) = store.get("/models").json()["models"]
        assert (model["source"], model["options"]["exclude"]) == (["sales.csv"], ["rooms"])

        firefox.act("[data-feature=size]", "value", text="2500")
        answer = store.ask(model, size=2500)
        firefox.wait_for("output", shown(answer["prediction"], answer))
        firefox.wait_for("#comparables", "Sold for")
        firefox.act("#to-price", "value", text=str(sales))
        firefox.wait_for("#priced", "300 of 300 rows priced")

        firefox.act("[data-change^=promote]")
        firefox.wait_for("#question", "Make this the default?")
        firefox.act("#question [value=yes]")
        firefox.wait_for(".standing a", "default")
        firefox.act(".masthead [href='#/models']")
        firefox.wait_for(".pinned", "sales.csv")
