"""Which model answers to a name, from memory whenever the database has not changed."""

from typing import NamedTuple

from app.errors import NotFoundError, Notice
from app.lru import SizedCache
from app.model.model import Model
from app.store.database import Database
from app.store.models import ModelStore, no_such_model

SYNTHETIC = Notice(
    "synthetic_example",
    "This model was trained on the bundled example, which is made up. Train on your own sales.",
)


class Choice(NamedTuple):
    """A model, and what a prediction should say about how it was chosen."""

    model: Model
    notices: tuple[Notice, ...]


class Registry:
    def __init__(self, database: Database, store: ModelStore, cache_bytes: int) -> None:
        self._database, self._store = database, store
        self._loaded: SizedCache[str, Model] = SizedCache(cache_bytes)
        # The id behind each name that was asked for, valid for one revision of the database.
        self._names: tuple[int, dict[str | None, tuple[str, tuple[Notice, ...]]]] = (-1, {})

    def in_memory(self, name: str | None) -> Choice | None:
        """The choice, if it can be made without waiting for anything."""
        revision, names = self._names
        found = names.get(name)
        if found is None or revision != self._database.revision():
            return None
        model = self._loaded.get(found[0])
        return None if model is None else Choice(model, found[1])

    def choose(self, name: str | None) -> Choice:
        """The model of that id; with none, the newest."""
        if choice := self.in_memory(name):
            return choice
        # Read first: should a commit come between this and the look-up, the entry is just stale.
        revision = self._database.revision()
        model_id, notices = self._look_up(name)
        model = self._loaded.get(model_id) or self.remember(self._store.load(model_id))
        if model.summary.synthetic:
            notices += (SYNTHETIC,)
        known_at, names = self._names
        names = names if known_at == revision else {}
        names[name] = model_id, notices
        self._names = revision, names
        return Choice(model, notices)

    def remember(self, model: Model) -> Model:
        self._loaded.put(model.summary.id, model, model.footprint)
        return model

    def _look_up(self, name: str | None) -> tuple[str, tuple[Notice, ...]]:
        if name is not None:
            if not self._store.exists(name):
                raise no_such_model(name)
            return name, ()
        newest = self._store.newest_ids(2)
        if not newest:
            raise NotFoundError("no_models", "There is no model yet. POST a table to /train.")
        message = "No model_id was given, so the newest of several models answered."
        return newest[0], (Notice("newest_model", message),) if len(newest) > 1 else ()
