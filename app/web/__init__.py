"""The web page: a public shell, and views that it fetches like any other client."""

from fastapi import FastAPI

from app.web import shell, views


def install(app: FastAPI) -> None:
    app.include_router(shell.router)
    app.add_api_route("", shell.add_slash, include_in_schema=False)
    app.include_router(views.router)
    app.mount("/static", shell.Assets(packages=[(__name__, "static")]))
