"""Results as text for people."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import orjson
import typer
from pydantic import BaseModel
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from app.cli.common import printable
from app.store.aliases import AliasHistory
from app.store.models import Catalog
from pricefit.errors import Notice
from pricefit.model.summary import Dropped, Errors, ModelPage, PriceIndex, Summary
from pricefit.presentation.figures import fixed, p_value

if TYPE_CHECKING:
    from pricefit.model.evaluation import Evaluation
    from pricefit.training.inspection import Inspection

Parts = Iterator[RenderableType]
MOST_WEIGHTS = 25


def show[Result: BaseModel | dict[str, Any]](
    result: Result, describe: Callable[[Result], Parts], as_json: bool
) -> None:
    if as_json:
        typer.echo(
            result.model_dump_json() if isinstance(result, BaseModel) else orjson.dumps(result)
        )
        return
    console = Console(highlight=False)
    for at, part in enumerate(describe(result)):
        console.print(*[""] * bool(at), part, sep="\n")


def model(summary: Summary) -> Parts:
    solver = summary.solver
    ending = "converged" if solver.converged else "not converged"
    yield _text(f"Model {summary.id}", "bold") + _text(
        f": {summary.target} from {len(summary.features)} features and {summary.rows:,} rows "
        f"({solver.iterations:,} steps, {ending})"
    )
    scored: list[tuple[str, Errors | None]]
    scored = [("training", summary.metrics.train), ("validation", summary.metrics.validation)]
    if summary.auto:
        yield _text(f"auto chose: {', '.join(summary.auto.chosen) or 'the plain line'}")
        scored.append(("plain line", summary.auto.plain_line))
    yield _table(
        ["", "typical error", "within 10%", "RMSE", "R²"],
        [[name, *_figures(errors)] for name, errors in scored if errors],
    )
    weights = [("intercept", summary.theta.intercept), *summary.theta.weights.items()]
    if len(weights) <= MOST_WEIGHTS:
        yield _table(["term", "weight"], [[term, _number(weight)] for term, weight in weights])
    else:
        yield _text(f"{len(weights):,} terms; --json lists them.")
    yield from _dropped(summary.dropped)
    yield from _warnings(summary.warnings)
    if verdict := summary.promotion:
        outcome = "Promoted. " if verdict.promoted else "Not promoted. "
        yield _text(outcome, "bold") + _text(verdict.reason)


def models(page: ModelPage, catalog: Catalog) -> Parts:
    if not catalog.ids:
        yield _text("No models yet. Train one with: pricefit train FILE")
        return
    answering = catalog.resolve()
    rows = [
        [
            summary.id + "*" * (summary.id == answering),
            " ".join(catalog.aliases_of(summary.id)),
            summary.name or "",
            _time(summary.trained_at),
            summary.target,
            f"{summary.rows:,}",
            _percent(summary.metrics.validation.mdape if summary.metrics.validation else None),
        ]
        for summary in page.models
    ]
    headings = ["id", "aliases", "name", "trained", "target", "rows", "error"]
    yield _table(headings, rows, text_columns=5)
    yield _text(f"{len(page.models)} of {page.total}. * answers when no model is named.")


def alias(moved: dict[str, Any]) -> Parts:
    yield _text(f"{moved['name']} now points at {moved['model_id']}.")


def alias_history(found: AliasHistory) -> Parts:
    rows = [[_time(x.at), x.model_id, "rollback" * x.rollback] for x in found.history]
    yield _table(["since", "model", ""], rows, text_columns=3)


def inspection(report: Inspection) -> Parts:
    layout = report.layout.model_dump(exclude_defaults=True)
    yield _text(f"{report.rows:,} rows; " + ", ".join(f"{key} {layout[key]!r}" for key in layout))
    roles = dict.fromkeys(report.features, "feature") | {report.target: "target"}
    rows = [
        [
            column.name,
            roles.get(column.name, "dropped"),
            column.type,
            ", ".join(x if isinstance(x, str) else f"{x:.10g}" for x in column.examples[:3]),
            f"{column.blanks + column.unreadable:,}",
        ]
        for column in report.columns
    ]
    yield _table(["column", "use", "type", "examples", "blank"], rows, text_columns=4)
    yield from _dropped(report.dropped)
    yield from _warnings([*report.warnings, *filter(None, [report.obstacle])])


def prediction(answer: dict[str, Any]) -> Parts:
    line = _text(f"{answer['target']}: {_number(answer['prediction'])}", "bold")
    if interval := answer["interval"]:
        ends = f"{_number(interval['lower'])} to {_number(interval['upper'])}"
        line += _text(f" ({interval['level'] * 100:g}% interval: {ends})")
    yield line + _text(f", as of {answer['as_of']}" if answer.get("as_of") else "")
    if parts := answer.get("explanation"):
        amounts = sorted(parts["contributions"].items(), key=lambda item: -abs(item[1]))
        rows = [
            [name, _number(amount)] for name, amount in [("typical", parts["baseline"]), *amounts]
        ]
        yield _table(["", "amount"], rows)
    if sales := answer.get("comparables"):
        rows = [
            [
                sale["label"] or f"row {sale['row']}",
                *map(_number, (sale["price"], sale["adjusted_price"])),
                _percent(sale["weight"]),
            ]
            for sale in sales
        ]
        yield _table(["comparable", "price", "adjusted", "weight"], rows)
    yield from _warnings(answer["warnings"])


def evaluation(result: Evaluation) -> Parts:
    from pricefit.model.evaluation.groups import Group

    yield _text(f"Model {result.model_id}", "bold") + _text(
        f": {result.rows:,} rows ({result.rows_skipped:,} skipped, "
        f"{result.rows_filtered:,} filtered out)"
    )
    yield _table(
        ["typical error", "within 10%", "RMSE", "R²", "bias", "in interval"],
        [[*_figures(result), _number(result.bias), _percent(result.coverage)]],
        text_columns=0,
    )
    whole = Group(by="", group="all", **dict(result), **dict(result.ratio_study or {}))
    rows = [
        [
            f"{each.by} {each.group}".strip(),
            f"{each.rows:,}",
            _percent(each.mdape),
            *(fixed(ratio, 3) for ratio in (each.median_ratio, each.prd, each.prb)),
            fixed(each.cod, 1),
            _percent(each.coverage),
        ]
        for each in (whole, *result.groups)
    ]
    yield _table(["", "rows", "error", "ratio", "PRD", "PRB", "COD", "in interval"], rows)
    if other := result.against:
        yield _text(f"Against {other.model_id}: {other.verdict}", "bold") + _text(
            f" ({_percent(other.own_mdape)} to its {_percent(other.mdape)} on {other.rows:,} rows, "
            f"p-value {p_value(other.p_value)})"
        )
    yield from _warnings(result.warnings)


def index(prices: PriceIndex) -> Parts:
    rows = [[each.period, fixed(each.index, 1), f"{each.rows:,}"] for each in prices.periods]
    yield _table(["period", "index", "rows"], rows)


def _figures(errors: Errors) -> list[str]:
    r2 = "–" if errors.r2 is None else f"{errors.r2:.4f}"
    return [_percent(errors.mdape), _percent(errors.within_10), _number(errors.rmse), r2]


def _dropped(columns: Sequence[Dropped]) -> Parts:
    if columns:
        yield _table(["dropped", "reason"], [[each.name, each.reason] for each in columns], 2)


def _warnings(notices: Iterable[Notice]) -> Parts:
    for notice in notices:
        yield _text("Warning: ", "yellow") + _text(notice.message)


def _table(headings: list[str], rows: list[list[str]], text_columns: int = 1) -> Table:
    table = Table(box=None, pad_edge=False)
    for at, heading in enumerate(headings):
        table.add_column(heading, justify="left" if at < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def _text(text: str, style: str = "") -> Text:
    return Text.assemble((printable(text), style))


def _time(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M")


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.2f}" if 100 <= abs(value) < 1e15 else f"{value:.5g}"


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"
