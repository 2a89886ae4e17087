"""The web page."""

from fastapi import FastAPI
from fastapi.responses import RedirectResponse


def install(app: FastAPI) -> None:
    app.add_api_route("/", lambda: RedirectResponse("docs"), include_in_schema=False)
