"""The versioned document in which a model travels, and the upgrade of older ones."""

from typing import Any, Final, Literal, Self

import numpy as np
import orjson
from pydantic import ConfigDict, Field, ValidationError, model_validator

from pricefit.core.arrays import Floats
from pricefit.core.moments import Moments
from pricefit.errors import InvalidInputError, clip
from pricefit.frozen import Frozen
from pricefit.model.automatic.sales import Sales
from pricefit.model.covariance.coefficients import readable_theta
from pricefit.model.linear import LinearModel
from pricefit.model.summary import History, PlotData, Summary
from pricefit.tables import find_name

FORMAT_VERSION: Final = 2


class Document(Frozen):
    """A whole model as JSON. It is data only: nothing in it is ever run."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal["pricefit-model"] = "pricefit-model"
    format_version: Literal[2]
    summary: Summary
    line: LinearModel
    history: History
    plots: PlotData
    covariance: bytes = Field(
        description="The terms' centred cross-products: the lower triangle, row by row, as "
        "little-endian doubles. If it is shorter, each row without the columns of the largest "
        "category of 200 terms or more. Empty if the sales serve for features that are left out."
    )
    sales: Sales | None = None

    @classmethod
    def parse(cls, text: bytes) -> Self:
        """A document of this or any earlier format."""
        # Checked first, because parsing a large table sent by mistake takes gigabytes.
        if b'"pricefit-model"' not in text:
            raise invalid_document('It has no "format": "pricefit-model"')
        try:
            document = orjson.loads(text)
            if document["format_version"] > FORMAT_VERSION:
                detail = "A newer pricefit wrote this model. Upgrade this one to read it."
                raise InvalidInputError("invalid_document", detail)
            return cls.model_validate(upgraded(document))
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            where = clip(".".join(map(str, first["loc"])) or "JSON")
            raise invalid_document(f"{where}: {clip(first['msg'], 200)}") from None
        except orjson.JSONDecodeError as error:
            raise invalid_document(f"JSON: {error}") from None
        except LookupError, TypeError, AttributeError:
            raise invalid_document("It lacks parts that its format_version has") from None

    @model_validator(mode="after")
    @np.errstate(all="ignore")
    def _is_consistent(self) -> Self:
        terms = len(self.line.kept)
        if self.sales and not (self.line.similarity and self.sales.fit(self.line.design)):
            raise ValueError("the sales do not fit the line")
        is_needless = self.sales and self.line.errors and not self.covariance
        sizes = 4 * terms * (terms + 1), 8 * terms * (terms - len(self.line.design.block))
        if len(self.covariance) not in sizes and not is_needless:
            raise ValueError(f"covariance does not have the size of {terms} terms")
        if not np.isfinite(np.frombuffer(self.covariance, "<f8")).all():
            raise ValueError("covariance is not finite")
        # The summary must describe the model that answers.
        described = {each.name for each in self.summary.features}
        if described != {each.name for each in self.line.needed_features}:
            raise ValueError("summary.features are not the features of the line")
        if find_name(self.summary.target, (each.name for each in self.line.features)):
            raise ValueError("summary.target is also a feature")
        told, used = self.summary.theta, readable_theta(self.line)
        if told.weights.keys() != used.weights.keys() or not np.allclose(
            [told.intercept, *(told.weights[name] for name in used.weights)],
            [used.intercept, *used.weights.values()],
            rtol=1e-6,
        ):
            raise ValueError("summary.theta is not the theta of the line")
        return self


def upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """Format 1 describes the terms by a `degree` and optional `shapes`."""
    if document["format_version"] != 1:
        return document
    line = document["line"]
    degree, shapes = line.pop("degree"), line.pop("shapes")
    terms: list[dict[str, Any]] = [{"kind": "powers", "degree": degree}] if degree else []
    terms.append({"kind": "blanks"})
    if shapes:
        terms += [{"kind": "slopes"}] if shapes["straight"] else []
        terms += [
            {"kind": "curves", "knots": {c["feature"]: c["knots"] for c in shapes["curves"]}},
            {"kind": "products", "pairs": shapes["products"]},
            {"kind": "grids", "grids": shapes["grids"]},
        ]
    else:
        terms.append({"kind": "levels"})
    line |= {"terms": terms, "scores": shapes["scores"] if shapes else []}
    for feature in line["features"]:
        feature.setdefault("blank_is_known", True)
    line["penalties"], document["plots"] = line.pop("strengths"), document.pop("portrait")
    return document | {"format_version": FORMAT_VERSION}


def pack(terms: Moments | None) -> bytes:
    """The lower triangle of the cross-products, unless those outside the block are fewer."""
    if terms is None:
        return b""
    size = len(terms.mean)
    stored = terms.products
    if stored.size >= size * (size + 1) // 2:
        stored = terms.cross[np.tri(size, dtype=bool)]
    return stored.astype("<f8", copy=False).tobytes()


def unpack(packed: bytes, line: LinearModel) -> Moments:
    size, block = len(line.kept), line.design.block
    values: Floats = np.frombuffer(packed, "<f8")
    if len(values) == size * (size + 1) // 2:
        lower, cross = np.tri(size, dtype=bool), np.empty((size, size))
        cross[lower] = cross.T[lower] = values
        values = np.delete(cross, block, axis=1) if block else cross
    return Moments(line.rows, line.rows, np.array(line.term_means), values.reshape(size, -1), block)


def invalid_document(fault: str) -> InvalidInputError:
    detail = f"This is not a model as /export writes it. {fault}."
    return InvalidInputError("invalid_document", detail)
