"""What anyone may fetch without a key. None of it comes from the store."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from app.web.rendering import render

router = APIRouter(include_in_schema=False)


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """Revalidated on each visit, so that an old script never meets a new view."""
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


@router.get("/")
def page() -> Response:
    return render("shell.html")


def add_slash(request: Request) -> Response:
    """The page's addresses are relative, so a root path must end in a slash."""
    return RedirectResponse(request.scope["root_path"] + "/")
