"""Models and their aliases in the database. A stored model never changes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from app.store.aliases import AliasHistory, history, no_such_alias, point, promote, roll_back
from app.store.database import Database
from app.store.schema import aliases, models, revision
from pricefit.errors import ConflictError, NotFoundError, clip, listing
from pricefit.model.summary import ModelPage, Summary

if TYPE_CHECKING:
    from pricefit.model.linear import LinearModel
    from pricefit.model.model import Model

DEFAULT_ALIAS = "default"
NEWEST_FIRST = models.c.position.desc()


class Catalog(NamedTuple):
    """The ids, newest first, with whether each is on standby; and each alias's model.

    `newest` answers while there is no default: the last model that was trained here.
    """

    revision: int
    ids: dict[str, bool]
    aliases: dict[str, str]
    newest: str | None

    @classmethod
    def of(cls, revision: int, ids: dict[str, bool], aliases: dict[str, str]) -> Catalog:
        # If only imports are left, the first answers, so that another import changes nothing.
        trained = (model_id for model_id, standby in ids.items() if not standby)
        return cls(revision, ids, aliases, next(trained, next(reversed(ids), None)))

    def without(self, model_id: str) -> Catalog:
        ids = {each: standby for each, standby in self.ids.items() if each != model_id}
        return Catalog.of(self.revision, ids, self.aliases)

    @property
    def has_default(self) -> bool:
        return DEFAULT_ALIAS in self.aliases

    def resolve(self, name: str | None = None) -> str | None:
        """The id for an alias, or an id or its start; with no name, the default's or newest's."""
        if name is None:
            return self.aliases.get(DEFAULT_ALIAS) or self.newest
        if found := name if name in self.ids else self.aliases.get(name):
            return found
        matches = [each for each in self.ids if name and each.startswith(name)]
        if len(matches) > 1:
            detail = f"Several ids start with '{name}': {listing(matches, 3)}. Give more of it."
            raise ConflictError("ambiguous_id", detail)
        return matches[0] if matches else None

    def aliases_of(self, model_id: str) -> list[str]:
        return [name for name, target in self.aliases.items() if target == model_id]


class ModelStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.changes = 0
        """Counts this process's own, which the registry must not wait for a poll to see."""

    def add(
        self,
        model: Model,
        alias: str | None = None,
        along_with: Callable[[Connection], None] = lambda _: None,
        *,
        imported: bool = False,
    ) -> None:
        """The model, its alias and whatever is done `along_with` them: all, or none."""
        from app.store.rows import as_row

        row = as_row(model)
        with self._change() as connection:
            along_with(connection)
            standby = imported and _holds_more_than_examples(connection)
            connection.execute(insert(models), row | {"standby": standby})
            if alias:
                promote(connection, alias, model.summary)

    def load(self, model_id: str) -> Model:
        from app.store.rows import as_model

        with self._database.read() as connection:
            row = connection.execute(select(models).where(models.c.id == model_id)).first()
        if row is None:
            raise no_such_model(model_id)
        return as_model(row)

    def load_line(self, model_id: str) -> LinearModel:
        """Without the covariance and the sales, which are most of a model."""
        from app.store.rows import as_line

        query = select(models.c.format_version, models.c.line).where(models.c.id == model_id)
        with self._database.read() as connection:
            row = connection.execute(query).first()
        if row is None:
            raise no_such_model(model_id)
        return as_line(row)

    def catalog(self, known: Catalog | None = None) -> Catalog:
        """The current catalog, which is `known` itself if nothing has changed."""
        with self._database.read() as connection:
            # Read first, so that a commit in between causes a reload and never a stale catalog.
            number = connection.execute(select(revision.c.number)).scalar_one()
            if known and known.revision == number:
                return known
            # One statement, so that no alias is seen without its model.
            both = select(models.c.id, models.c.standby, aliases.c.name).outerjoin(aliases)
            rows = connection.execute(both.order_by(NEWEST_FIRST)).all()
        named = {row.name: row.id for row in rows if row.name}
        ids = {row.id: bool(row.standby) for row in rows}
        return Catalog.of(number, ids, dict(sorted(named.items())))

    def page(self, limit: int, offset: int, where: Sequence[ColumnElement[bool]] = ()) -> ModelPage:
        query = select(models.c.summary).where(*where).order_by(NEWEST_FIRST)
        with self._database.read() as connection:
            found = connection.scalars(query.limit(limit).offset(offset)).all()
            total = connection.scalar(select(func.count()).select_from(models).where(*where))
        return ModelPage(models=list(map(Summary.model_validate_json, found)), total=total or 0)

    def delete(self, model_id: str) -> None:
        with self._change() as connection:
            pointing = select(aliases.c.name).where(aliases.c.model_id == model_id)
            if names := connection.scalars(pointing).all():
                detail = f"The model has the alias {listing(names)}. Move or delete that first."
                raise ConflictError("model_in_use", detail)
            if not connection.execute(delete(models).where(models.c.id == model_id)).rowcount:
                raise no_such_model(model_id)
        self._database.erase_deleted()

    def set_alias(self, name: str, model_id: str) -> None:
        with self._change() as connection:
            if not connection.scalar(select(models.c.id).where(models.c.id == model_id)):
                raise no_such_model(model_id)
            point(connection, name, model_id)

    def delete_alias(self, name: str) -> None:
        with self._change() as connection:
            if not connection.execute(delete(aliases).where(aliases.c.name == name)).rowcount:
                raise no_such_alias(name)

    def alias_history(self, name: str) -> AliasHistory:
        with self._database.read() as connection:
            return AliasHistory(history=history(connection, name))

    def roll_back(self, name: str) -> str:
        with self._change() as connection:
            return roll_back(connection, name)

    @contextmanager
    def _change(self) -> Iterator[Connection]:
        with self._database.write() as connection:
            yield connection
            connection.execute(update(revision).values(number=revision.c.number + 1))
        self.changes += 1


def _holds_more_than_examples(connection: Connection) -> bool:
    # One at a time: summaries are large, and the first usually settles it.
    ids = connection.scalars(select(models.c.id).order_by(NEWEST_FIRST)).all()
    reads = (select(models.c.summary).where(models.c.id == each) for each in ids)
    return not all(orjson.loads(connection.execute(x).scalar_one())["synthetic"] for x in reads)


def no_such_model(name: str | None) -> NotFoundError:
    if name is None:
        return NotFoundError("no_models", "There is no model yet. POST a table to /train.")
    return NotFoundError("model_not_found", f"No model '{clip(name)}'. GET /models lists them.")
