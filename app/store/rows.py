"""A model as a row of its table, and back. Listing models needs none of this, nor numpy."""

from typing import Any

import orjson
from sqlalchemy import Row

from app.store.search import keywords
from pricefit.errors import ConflictError
from pricefit.model.document import FORMAT_VERSION, Document, pack, upgraded
from pricefit.model.linear import LinearModel
from pricefit.model.model import Model


def as_row(model: Model) -> dict[str, Any]:
    return {
        "id": model.summary.id,
        "created_at": model.summary.created_at,
        "format_version": FORMAT_VERSION,
        "summary": model.summary.model_dump_json(),
        "line": model.line.model_dump_json(),
        "history": model.history.model_dump_json(),
        "portrait": model.plots.model_dump_json(),
        "covariance": pack(model.moments),
        "sales": model.sales and model.sales.model_dump_json(),
        "keywords": keywords(model.summary),
        "trained_at": model.summary.trained_at.timestamp(),
    }


def as_model(row: Row[*tuple[Any, ...]]) -> Model:
    if row.format_version > FORMAT_VERSION:
        raise ConflictError("newer_model", "A newer pricefit wrote this model. Upgrade this one.")
    parts = {name: orjson.loads(getattr(row, name)) for name in ("summary", "line", "history")}
    parts["portrait" if row.format_version == 1 else "plots"] = orjson.loads(row.portrait)
    parts |= {"format_version": row.format_version, "covariance": row.covariance}
    parts["sales"] = row.sales and orjson.loads(row.sales)
    return Model.from_document(Document.model_validate(upgraded(parts)))


def as_line(row: Row[*tuple[Any, ...]]) -> LinearModel:
    parts = {
        "format_version": row.format_version,
        "line": orjson.loads(row.line),
        "portrait": None,
    }
    return LinearModel.model_validate(upgraded(parts)["line"])
