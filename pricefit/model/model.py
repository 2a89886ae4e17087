"""A model, and the versioned document in which it travels."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Final, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from pricefit.core.arrays import Floats
from pricefit.core.moments import Moments
from pricefit.features.asking import InputParser
from pricefit.features.kinds import Frozen
from pricefit.model.coefficients import readable_theta
from pricefit.model.effects import effects
from pricefit.model.line import Line
from pricefit.model.pricing import Predictor
from pricefit.model.summary import Effect, History, Portrait, Summary
from pricefit.tables import find_name

FORMAT_VERSION: Final = 1


class Document(Frozen):
    """A whole model as JSON. It is data only: nothing in it is ever run."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal["pricefit-model"]
    format_version: Literal[1]
    summary: Summary
    line: Line
    history: History
    portrait: Portrait
    covariance: bytes = Field(
        description="The terms' centred cross-products: the lower triangle, row by row, as "
        "little-endian doubles."
    )

    @model_validator(mode="after")
    @np.errstate(all="ignore")
    def _is_consistent(self) -> Self:
        terms = len(self.line.kept)
        if len(self.covariance) != 4 * terms * (terms + 1):
            raise ValueError(f"covariance does not have the size of {terms} terms")
        if not np.isfinite(np.frombuffer(self.covariance, "<f8")).all():
            raise ValueError("covariance is not finite")
        # What the model says of itself must be what it does.
        if {each.name for each in self.summary.features} != {
            each.name for each in self.line.needed_features
        }:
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


@dataclass(frozen=True)
class Model:
    """`cross` holds the centred cross-products of the line's terms."""

    summary: Summary
    line: Line
    history: History
    portrait: Portrait
    cross: Floats

    @classmethod
    def unpack(
        cls, summary: Summary, line: Line, history: History, portrait: Portrait, covariance: bytes
    ) -> Self:
        lower = np.tri(len(line.kept), dtype=bool)
        cross = np.empty(lower.shape)
        cross[lower] = cross.T[lower] = np.frombuffer(covariance, "<f8")
        return cls(summary, line, history, portrait, cross)

    @classmethod
    def from_document(cls, document: Document) -> Self:
        """The document's model, under a new id."""
        summary = document.summary.model_copy(update=new_identity())
        return cls.unpack(
            summary, document.line, document.history, document.portrait, document.covariance
        )

    def to_document(self) -> Document:
        return Document(
            format="pricefit-model",
            format_version=FORMAT_VERSION,
            summary=self.summary,
            line=self.line,
            history=self.history,
            portrait=self.portrait,
            covariance=self.packed_covariance(),
        )

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Between processes, the data goes and the caches stay."""
        return type(self), (self.summary, self.line, self.history, self.portrait, self.cross)

    def packed_covariance(self) -> bytes:
        return self.cross[np.tri(len(self.cross), dtype=bool)].astype("<f8", copy=False).tobytes()

    @property
    def footprint(self) -> int:
        """About the most memory that the model can come to hold."""
        levels = sum(len(each.levels) + len(each.pooled) for each in self.line.design.categories)
        items = 4 * len(self.cross) + levels + 2 * len(self.history.cost)
        return self.cross.nbytes + self.predictor.room + 256 * items

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.line.rows, np.array(self.line.term_means), self.cross)

    @cached_property
    def effects(self) -> list[Effect]:
        return self.portrait.effects or effects(self.line, self.cross)

    @cached_property
    def parser(self) -> InputParser:
        ignored = [self.summary.target, *(column.name for column in self.summary.dropped)]
        return InputParser(self.line.design, ignored)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.line, self.moments)


def new_identity() -> dict[str, Any]:
    return {"id": secrets.token_hex(8), "created_at": datetime.now(UTC)}
