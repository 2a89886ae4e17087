"""Finding stored models by their words and training times."""

from collections.abc import Collection
from datetime import UTC, date, datetime, time

from sqlalchemy import ColumnElement, func, select

from app.store.schema import aliases, models
from pricefit.errors import InvalidInputError, clip
from pricefit.model.summary import Summary
from pricefit.tables import name_key


def keywords(summary: Summary) -> str:
    return "\n".join(map(name_key, [summary.name or "", *summary.source, summary.target]))


def among(ids: Collection[str]) -> list[ColumnElement[bool]]:
    return [models.c.id.in_(ids)]


def matching(text: str | None, since: str | None, until: str | None) -> list[ColumnElement[bool]]:
    """A date stands for the whole of its day. Times are in UTC unless they say otherwise."""
    conditions: list[ColumnElement[bool]] = []
    if key := name_key(text or ""):
        aliased = func.lower(aliases.c.name).contains(key, autoescape=True)
        conditions.append(
            models.c.keywords.contains(key, autoescape=True)
            | models.c.id.startswith(key, autoescape=True)
            | models.c.id.in_(select(aliases.c.model_id).where(aliased))
        )
    if since:
        conditions.append(models.c.trained_at >= _seconds("since", since, time.min))
    if until:
        conditions.append(models.c.trained_at <= _seconds("until", until, time.max))
    return conditions


def _seconds(option: str, text: str, time_of_day: time) -> float:
    try:
        if len(text) > len("2024-05-31"):
            moment = datetime.fromisoformat(text)
        else:
            moment = datetime.combine(date.fromisoformat(text), time_of_day)
    except ValueError:
        detail = f"{option}={clip(text)}: give a date or time, such as 2024-05-31T12:00Z."
        raise InvalidInputError("invalid_request", detail) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
