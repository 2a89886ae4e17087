"""What the read key may do. Whatever is not listed here is refused to it."""

import re
from collections.abc import Sequence

from fastapi import Request, Response
from pydantic import BaseModel
from sqlalchemy import ColumnElement
from starlette.types import Scope

from app.api.problems import as_problem, problem
from app.service.service import Service
from app.store.jobs import Job, JobError
from pricefit.errors import ForbiddenError
from pricefit.model.model import Model
from pricefit.model.redaction import WITHHELD, RedactedModel
from pricefit.model.summary import ModelPage
from pricefit.options.reading import ReadOptions

POSTS = ["/predict", "/predict/file", "/models/{id}/evaluate", "/ui/models/{id}/(priced|verdict)"]
# With PRICEFIT_READ_KEY_SEES_SALES, every GET and every option is allowed, and nothing is redacted.
GETS = [
    "",
    "/aliases",
    "/aliases/{id}/history",
    "/jobs",
    "/jobs/{id}",
    "/metrics",
    "/models",
    "/models/{id}",
    "/models/{id}/(coefficients|docs|effects|history|index|openapi.json|predict|report)",
    "/predict",
    "/ui/(compare|models|revision|succession|train)",
    "/ui/aliases/{id}",
    "/ui/models/{id}",
    "/ui/models/{id}/(quote|standing)",
]
OPTIONS = {
    *("model_id", "interval_level", "explain", "as_of", "rows"),
    *("where", "by", "against"),
    *ReadOptions.model_fields,
}

_POST, _GET = (re.compile("|".join(paths).format(id="[^/]+")) for paths in (POSTS, GETS))


def refusal(scope: Scope, path: str) -> Response | None:
    if scope["method"] in ("GET", "HEAD"):
        allowed = scope["sees_sales"] or _GET.fullmatch(path)
        return None if allowed else as_problem(_needs_full_key("This"))
    allowed = scope["method"] == "POST" and _POST.fullmatch(path)
    return None if allowed else problem(403, "read_only_key", "This key may only predict and read.")


def check_options(scope: Scope, options: BaseModel) -> None:
    if not scope["sees_sales"]:
        for name in options.model_fields_set - OPTIONS:
            if getattr(options, name) != type(options).model_fields[name].default:
                raise _needs_full_key(name)


def require_sales(scope: Scope, option: str) -> None:
    if not scope["sees_sales"]:
        raise _needs_full_key(option)


class Viewer:
    """The store as this request's key may see it. Routes read models and jobs through it."""

    def __init__(self, request: Request) -> None:
        self.sees_sales: bool = request.scope["sees_sales"]
        self.read_only: bool = request.scope["read_only"]
        self._service: Service = request.state.service

    def model(self, name: str) -> Model:
        model = self._service.registry.choose(name).model
        return model if self.sees_sales else RedactedModel.of(model)

    def page(self, limit: int, offset: int, where: Sequence[ColumnElement[bool]] = ()) -> ModelPage:
        return self._service.page(limit, offset, where, redacted=not self.sees_sales)

    def job(self, job: Job) -> Job:
        if self.sees_sales or not job.error:
            return job
        return job.model_copy(update={"error": JobError(code=job.error.code, detail=WITHHELD)})


def _needs_full_key(what: str) -> ForbiddenError:
    detail = f"{what} needs the full key, unless PRICEFIT_READ_KEY_SEES_SALES=true on the server."
    return ForbiddenError("read_only_key", detail)
