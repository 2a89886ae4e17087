"""The web page: a public shell, and views that it fetches like any other client."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from app.web import views
from app.web.rendering import render


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """Revalidated on each visit, so that a cached script never runs against a newer view."""
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def install(app: FastAPI) -> None:
    app.add_api_route("/", lambda: render("shell.html"), include_in_schema=False)
    app.add_api_route("", _add_slash, include_in_schema=False)
    app.include_router(views.router)
    app.mount(
        "/static", Assets(packages=[(__name__, "static"), ("pricefit.presentation", "static")])
    )


def _add_slash(request: Request) -> Response:
    """The page's addresses are relative, so a root path must end in a slash."""
    return RedirectResponse(request.scope["root_path"] + "/")
