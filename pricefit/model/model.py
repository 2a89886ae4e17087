"""A trained model, and what Python callers can ask of it.

What works on tables is imported when it is called, so that one quote need not load polars.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pricefit.core.moments import Moments
from pricefit.errors import InvalidInputError, counted
from pricefit.features.inputs import InputParser, Inputs
from pricefit.model import answers
from pricefit.model.automatic.sales import Sales
from pricefit.model.covariance.conditional import CACHE_ROOM
from pricefit.model.document import (
    FORMAT_VERSION,
    Document,
    invalid_document,
    pack,
    unpack,
)
from pricefit.model.effects import effects
from pricefit.model.linear import LinearModel
from pricefit.model.predictor import Predictor
from pricefit.model.rarity import common_terms
from pricefit.model.summary import Effect, History, PlotData, PriceIndex, Summary
from pricefit.options.forms import validated
from pricefit.options.pricing import (
    USUAL_LEVEL,
    EvaluationOptions,
    QuoteOptions,
    TablePricingOptions,
)
from pricefit.progress import progress_bar
from pricefit.sources import Source, as_frame_like, as_value, open_source
from pricefit.tables import require_name

if TYPE_CHECKING:
    import polars as pl

    from pricefit.model.evaluation import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`summary` is what the service answers for a model: its theta, metrics and warnings.

    `moments` are those of the line's terms, unless it is an automatic model
    whose `sales` serve in their place.
    """

    summary: Summary
    line: LinearModel
    history: History
    plots: PlotData
    moments: Moments | None
    sales: Sales | None = None

    def quote(
        self,
        features: Mapping[str, Any] | None = None,
        /,
        *,
        interval_level: float = USUAL_LEVEL,
        explain: bool = False,
        comparables: int = 0,
        **more: Any,
    ) -> answers.Quote:
        """One price, from the features that you know."""
        options = validated(
            QuoteOptions, interval_level=interval_level, explain=explain, comparables=comparables
        )
        given = more if features is None else {**features, **more}
        record = {str(name): as_value(value) for name, value in given.items()}
        inputs = self.parser.from_records([record])
        for name in inputs.ignored:
            require_name(name, self.line.design.position, "feature")
        found = answers.quotes(self, inputs, options)
        return answers.Quote.model_validate(answers.only(found))

    def predict(self, table: Source, **options: Any) -> Any:
        """A frame with each row's `prediction`, `lower`, `upper` and `note`.

        It is a pandas frame with the same index for a pandas frame, and otherwise a polars one.
        `explain` and `comparables` add columns, and `as_of` prices every row at one date.
        """
        from pricefit.model.files import TablePricer

        given = TablePricingOptions.of(**options)
        with progress_bar():
            pricer = TablePricer(self, open_source(table, given), given)
            return as_frame_like(table, pricer.frame())

    def evaluate(
        self, table: Source, *, against: Model | None = None, **options: Any
    ) -> Evaluation:
        """The errors, ratio study and interval coverage on a table whose prices are known."""
        from pricefit.model.evaluation import evaluate

        given = EvaluationOptions.of(**options)
        return evaluate(self, open_source(table, given), given, against)

    @property
    def index(self) -> PriceIndex:
        """The price of a like-for-like item over time."""
        if self.plots.index:
            return PriceIndex(periods=self.plots.index)
        detail = "This model has no price index. Train one with the date of sale as a feature."
        raise InvalidInputError("no_index", detail)

    def sales_table(self) -> pl.DataFrame:
        """The kept sales: `row`, `label`, features, price, and held-out `estimate` and `ratio`."""
        from pricefit.model.evaluation.sales import sales_table

        return sales_table(self)

    def report(self, path: str | Path | None = None, *, by: str | Sequence[str] = ()) -> str:
        """One HTML file for a reviewer, also written to any `path`. `by` groups its ratio study."""
        from pricefit.presentation.report import report

        html = report(self, [by] if isinstance(by, str) else by)
        if path is not None:
            Path(path).write_text(html, encoding="utf-8")
        return html

    def save(self, path: str | Path) -> None:
        """Write the document that `pricefit.load` and the service's /models/import read."""
        Path(path).write_bytes(self.to_document().model_dump_json().encode())

    def __repr__(self) -> str:
        summary, validation = self.summary, self.summary.metrics.validation
        error = f", median error {validation.mdape:.1%}" if validation and validation.mdape else ""
        sizes = f"{counted(len(summary.features), 'feature')}, {counted(summary.rows, 'row')}"
        warnings = f", {counted(len(summary.warnings), 'warning')}" * bool(summary.warnings)
        return f"<pricefit.Model {summary.id}: {summary.target} from {sizes}{error}{warnings}>"

    @classmethod
    def from_document(cls, document: Document) -> Self:
        line, moments = document.line, None
        if document.covariance or not (document.sales and line.errors):
            moments = unpack(document.covariance, line)
            line = line if line.spreads else line.with_spreads(moments)
        return cls(
            document.summary, line, document.history, document.plots, moments, document.sales
        )

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        """From a document that may have been damaged."""
        document = Document.parse(text)
        try:
            # These use every number in the model, so one that cannot be used shows now.
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                effects((model := cls.from_document(document)).line)
            if model.line.errors or model.sales:
                rows = Inputs(model.line.design.unknown_rows(1))
                model.predictor.price(rows, QuoteOptions(comparables=bool(model.sales)))
        except ValueError, ArithmeticError, LookupError:
            raise invalid_document("Its numbers overflow, or do not fit together") from None
        return model

    def to_document(self) -> Document:
        return Document.model_construct(
            format_version=FORMAT_VERSION,
            summary=self.summary,
            line=self.line,
            history=self.history,
            plots=self.plots,
            covariance=pack(self.moments),
            sales=self.sales,
        )

    def with_summary(self, **changes: Any) -> Model:
        return replace(self, summary=self.summary.model_copy(update=changes))

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Pickles the data and not the caches."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @property
    def footprint(self) -> int:
        """About the most memory that the model can come to hold."""
        levels = sum(len(each.levels) + len(each.pooled) for each in self.line.design.categories)
        items = 4 * len(self.line.theta) + 4 * levels + 2 * len(self.history.cost)
        covariance = (1 + CACHE_ROOM) * 8 * len(self.line.kept) ** 2 if self.moments else 0
        design = self.line.design
        sales = len(self.sales or ()) * (
            48 * len(design.features) + 64 * len(design.categories) + 100
        )
        return (1 << 20) + covariance + sales + 256 * items

    @property
    def sale_date(self) -> int | None:
        """The position of the feature that is the date of sale."""
        return self.line.design.sale_date(self.summary.options.get("time_column"))

    def work_per_row(self, options: QuoteOptions) -> int:
        """Roughly, in operations on one number."""
        searches = self.line.errors or options.comparables
        return len(self.line.theta) + (len(self.sales or ()) // 50 if searches else 0)

    @cached_property
    def effects(self) -> list[Effect]:
        return self.plots.effects or effects(self.line)

    @cached_property
    def parser(self) -> InputParser:
        ignored = [self.summary.target, *(column.name for column in self.summary.dropped)]
        nameable = common_terms(self.line, self.summary) if self.line.errors else None
        return InputParser(self.line.design, ignored, nameable)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.line, self.moments, self.sales)


def new_identity() -> dict[str, Any]:
    return {"id": secrets.token_hex(8), "created_at": datetime.now(UTC)}
