"""Moving an alias, and its history. Each function works within the caller's transaction."""

import time
from collections.abc import Container

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection, delete, insert, select

from app.store.schema import alias_history, aliases, models
from pricefit.errors import ConflictError, NotFoundError
from pricefit.model.summary import Summary


class Move(BaseModel):
    model_id: str
    at: AwareDatetime
    rollback: bool


class AliasHistory(BaseModel):
    history: list[Move] = Field(description="Newest first.")


class AliasMovedError(Exception):
    """The alias no longer points at the model that a new one was judged against."""


def target(connection: Connection, alias: str) -> str | None:
    return connection.scalar(select(aliases.c.model_id).where(aliases.c.name == alias))


def point(connection: Connection, alias: str, model_id: str, *, rollback: bool = False) -> None:
    if target(connection, alias) == model_id:
        return
    move = {"name": alias, "model_id": model_id}
    connection.execute(delete(aliases).where(aliases.c.name == alias))
    connection.execute(insert(aliases), move)
    connection.execute(insert(alias_history), move | {"at": time.time(), "rollback": rollback})


def promote(connection: Connection, alias: str, summary: Summary) -> None:
    """Point the alias at a new model, unless it lost to the live one."""
    verdict = summary.promotion
    if verdict and not verdict.promoted:
        return
    if verdict and target(connection, alias) != verdict.against:
        raise AliasMovedError
    point(connection, alias, summary.id)


def history(connection: Connection, alias: str) -> list[Move]:
    own = select(alias_history).where(alias_history.c.name == alias)
    rows = connection.execute(own.order_by(alias_history.c.position.desc())).all()
    if not rows:
        raise no_such_alias(alias)
    return [Move.model_validate(row._asdict()) for row in rows]


def earlier_model(moves: list[Move], stored: Container[str], current: str | None) -> str | None:
    """Where a rollback leads. Another goes further back, never to the model just left."""
    standing: list[str] = []
    for move in reversed(moves):
        while move.rollback and standing.pop() != move.model_id:
            pass
        standing.append(move.model_id)
    return next((each for each in reversed(standing) if each in stored and each != current), None)


def roll_back(connection: Connection, alias: str) -> str:
    moves, stored = history(connection, alias), set(connection.scalars(select(models.c.id)))
    if not (earlier := earlier_model(moves, stored, target(connection, alias))):
        detail = f"The alias '{alias}' has had no earlier model that is still stored."
        raise ConflictError("no_earlier_model", detail)
    point(connection, alias, earlier, rollback=True)
    return earlier


def no_such_alias(alias: str) -> NotFoundError:
    return NotFoundError("alias_not_found", f"No alias '{alias}'. GET /aliases lists them.")
