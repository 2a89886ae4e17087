"""A model as it may be described to someone who must not see its training rows.

Text is left out unless it is listed here as safe, so whatever a model gains starts hidden.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import count

from pydantic import JsonValue

from pricefit.errors import Notice
from pricefit.features.columns import Category
from pricefit.model.covariance.coefficients import Coefficient, coefficient_table, readable_theta
from pricefit.model.linear import LinearModel
from pricefit.model.model import Model
from pricefit.model.rarity import common_terms
from pricefit.model.summary import Effect, PlotData, Summary

# A hidden level or word keeps its place under a numbered name that starts with this.
HIDDEN = "\U000f0000"
WITHHELD = "This may quote the training data, so its text needs the full key."

SAFE_FIELDS = {
    *("id", "name", "source", "created_at", "trained_at", "target", "synthetic"),
    *("rows", "rows_skipped", "rows_filtered", "metrics", "solver", "auto", "promotion"),
}
# Options that name columns or methods. Numbers and flags are always safe.
SAFE_OPTIONS = {
    *("columns", "delimiter", "decimal", "encoding", "sheet", "date_order"),
    *("target", "features", "exclude", "categorical", "numeric", "weight", "time_column"),
    *("solver", "init", "penalty", "loss", "std_errors", "alias"),
    *("group", "label", "increasing", "decreasing", "name", "like", "promote"),
}
# Warnings that quote nothing but column names, row numbers and aggregate figures.
SAFE_WARNINGS = {
    *("not_converged", "no_validation", "collinear_features", "target_leak"),
    *("rows_skipped", "constant_target", "code_as_number", "duplicate_rows"),
    *("grouped_rows", "items_recur"),
}


class RedactedModel(Model):
    """For describing only: it does not know the rare levels, so it cannot price them."""

    @classmethod
    def of(cls, model: Model) -> RedactedModel:
        line = redacted_line(model.line, model.summary)
        hides_terms = any(HIDDEN in name for name in line.design.term_names)
        plots = PlotData(
            points=None,
            bowl=model.plots.bowl,
            index=model.plots.index,
            gaps=model.plots.gaps,
            effects=model.plots.effects and _visible_effects(model.plots.effects, line),
        )
        history = model.history.model_copy(update={"theta": None} if hides_terms else {})
        return cls(redacted_summary(model.summary, line), line, history, plots, model.moments)

    @cached_property
    def effects(self) -> list[Effect]:
        return _visible_effects(super().effects, self.line)


def visible(labels: Iterable[str]) -> list[str]:
    return [label for label in labels if HIDDEN not in label]


def offered_levels(category: Category) -> list[str]:
    """The levels to suggest to someone who asks for a price."""
    return visible(filter(None, (*category.levels, *category.pooled)))


def visible_coefficients(model: Model, level: float) -> list[Coefficient]:
    table = coefficient_table(model.line, model.moments, level)
    return [each for each in table if HIDDEN not in each.term]


def redacted_line(line: LinearModel, summary: Summary) -> LinearModel:
    """With the levels, phrases and words of too few rows renamed."""
    common, numbers = common_terms(line, summary), count()

    def redact(category: Category) -> Category:
        def hide(labels: Iterable[str], relation: str) -> tuple[str, ...]:
            return tuple(
                label
                if not label or (category.name, category.name + relation + label) in common
                else f"{HIDDEN}{next(numbers)}"
                for label in labels
            )

        hidden = {
            "levels": hide(category.levels, "="),
            # Pooled levels have no term to count their rows by.
            "pooled": (f"{HIDDEN}{next(numbers)}",) * bool(category.pooled),
            "phrases": hide(category.phrases, " starts "),
            "words": hide(category.words, " has "),
        }
        return category.model_copy(update=hidden)

    features = tuple(redact(each) if isinstance(each, Category) else each for each in line.features)
    fields = {name: getattr(line, name) for name in LinearModel.model_fields}
    return LinearModel.model_validate(fields | {"features": features})


def redacted_summary(summary: Summary, redacted: LinearModel) -> Summary:
    levels = {each.name: visible(each.levels) for each in redacted.design.categories}
    theta = readable_theta(redacted)
    weights = {term: theta.weights[term] for term in visible(theta.weights)}
    # A dropped term of a category is named after its level, phrase or word.
    term_starts = tuple(name + each for name in levels for each in ("=", " has ", " starts "))
    return Summary(
        **{name: getattr(summary, name) for name in SAFE_FIELDS},
        features=[
            each.model_copy(update={"levels": levels.get(each.name)}) for each in summary.features
        ],
        dropped=[
            each
            for each in summary.dropped
            if each.name in redacted.design.term_names
            or not any(start in each.name for start in term_starts)
        ],
        theta=theta.model_copy(update={"weights": weights}),
        options={name: x for name, x in summary.options.items() if _is_safe_option(name, x)},
        warnings=[
            each if each.code in SAFE_WARNINGS else Notice(each.code, f"{each.code}: {WITHHELD}")
            for each in summary.warnings
        ],
    )


def _is_safe_option(name: str, value: JsonValue) -> bool:
    return name in SAFE_OPTIONS or not value or isinstance(value, int | float)


def _visible_effects(effects: list[Effect], redacted: LinearModel) -> list[Effect]:
    shown = {each.name: {*visible(each.level_names)} for each in redacted.design.categories}

    def without_hidden(effect: Effect) -> Effect:
        kept = [at for at, level in enumerate(effect.values) if level in shown[effect.feature]]
        values, changes = ([each[at] for at in kept] for each in (effect.values, effect.effect))
        return effect.model_copy(update={"values": values, "effect": changes})

    return [without_hidden(each) if each.type == "category" else each for each in effects]
