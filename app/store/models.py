"""Models in the database. A stored model never changes."""

from sqlalchemy import delete, func, insert, select

from app.errors import NotFoundError, clip
from app.model.line import Line
from app.model.model import FORMAT_VERSION, Model
from app.model.summary import History, Portrait, Summary
from app.store.database import Database
from app.store.schema import models

NEWEST_FIRST = models.c.position.desc()


class ModelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, model: Model) -> None:
        row = {
            "id": model.summary.id,
            "created_at": model.summary.created_at,
            "format_version": FORMAT_VERSION,
            "summary": model.summary.model_dump_json(),
            "line": model.line.model_dump_json(),
            "history": model.history.model_dump_json(),
            "portrait": model.portrait.model_dump_json(),
            "covariance": model.packed_covariance(),
        }
        with self._database.write() as connection:
            connection.execute(insert(models), row)

    def load(self, model_id: str) -> Model:
        with self._database.read() as connection:
            row = connection.execute(select(models).where(models.c.id == model_id)).first()
        if row is None:
            raise no_such_model(model_id)
        return Model.unpack(
            Summary.model_validate_json(row.summary),
            Line.model_validate_json(row.line),
            History.model_validate_json(row.history),
            Portrait.model_validate_json(row.portrait),
            row.covariance,
        )

    def exists(self, model_id: str) -> bool:
        with self._database.read() as connection:
            return connection.scalar(select(models.c.id).where(models.c.id == model_id)) is not None

    def newest_ids(self, limit: int) -> list[str]:
        with self._database.read() as connection:
            return list(connection.scalars(select(models.c.id).order_by(NEWEST_FIRST).limit(limit)))

    def page(self, limit: int, offset: int) -> tuple[list[Summary], int]:
        """Some summaries, newest first, and how many there are in all."""
        query = select(models.c.summary).order_by(NEWEST_FIRST).limit(limit).offset(offset)
        with self._database.read() as connection:
            found = connection.scalars(query).all()
            total = connection.scalar(select(func.count()).select_from(models))
        return [Summary.model_validate_json(text) for text in found], total or 0

    def delete(self, model_id: str) -> None:
        with self._database.write() as connection:
            if not connection.execute(delete(models).where(models.c.id == model_id)).rowcount:
                raise no_such_model(model_id)


def no_such_model(name: str) -> NotFoundError:
    return NotFoundError("model_not_found", f"No model '{clip(name)}'. GET /models lists them.")
