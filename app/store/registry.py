"""Which model answers to a name, from memory whenever the database has not changed.

SQLite tells of a commit in microseconds, so it is asked at every request and no answer is
stale. PostgreSQL is polled; while it is away, what was last known is served.
"""

from contextlib import suppress
from itertools import islice
from threading import Event, Lock
from typing import NamedTuple

from pricefit.lru import SizedCache

from app.store.database import Database
from app.store.models import Catalog, ModelStore, no_such_model
from pricefit.errors import NotFoundError, Notice, PricefitError, UnavailableError
from pricefit.model.model import Model

DEFAULT_ALIAS = "default"
POLL_SECONDS = 0.2
PRELOADED = 16

SYNTHETIC = Notice(
    "synthetic_example",
    "This model was trained on the bundled example, which is made up. Train on your own sales.",
)
NEWEST = Notice(
    "newest_model",
    "No model_id was given and the alias 'default' is not set, so the newest model answered.",
)


class Choice(NamedTuple):
    """A model, and what a prediction should say about how it was chosen."""

    model: Model
    notices: tuple[Notice, ...]


class Registry:
    def __init__(self, database: Database, store: ModelStore, cache_bytes: int) -> None:
        self._database, self._store = database, store
        self._loaded: SizedCache[str, Model] = SizedCache(cache_bytes)
        self._refreshing, self._loading = Lock(), Lock()
        self._known = database.last_commit(), store.catalog()

    def in_memory(self, name: str | None) -> Choice | None:
        """The choice, if it can be made without waiting for anything."""
        commit, catalog = self._known
        if commit != self._database.last_commit():
            return None
        model = self._loaded.get(resolve(catalog, name) or "")
        return None if model is None else _choice(model, catalog, name)

    def choose(self, name: str | None) -> Choice:
        """The model with that id or alias; with none, the default or else the newest."""
        if choice := self.in_memory(name):
            return choice
        catalog = self._known[1]
        try:
            catalog = self.refresh()
        except UnavailableError:
            if not resolve(catalog, name):
                raise
        model_id = resolve(catalog, name)
        if model_id is None and name is None:
            raise NotFoundError("no_models", "There is no model yet. POST a table to /train.")
        if model_id is None:
            raise no_such_model(name or "")
        try:
            return _choice(self._load(model_id), catalog, name)
        except NotFoundError:
            # Deleted this instant. An alias has moved on by now, and an id is gone.
            return self.choose(name)

    def refresh(self) -> Catalog:
        with self._refreshing:
            self._known = self._database.last_commit(), self._store.catalog(self._known[1])
            return self._known[1]

    def remember(self, model: Model) -> Model:
        self._loaded.put(model.summary.id, model, model.footprint)
        return model

    def follow(self, stopping: Event) -> None:
        """Poll until `stopping`, and load the models likeliest to be asked for while that works."""
        offered: set[str] = set()
        while self._database.last_commit() is None and not stopping.wait(POLL_SECONDS):
            with suppress(PricefitError):
                catalog = self.refresh()
                likely = [*catalog.aliases.values(), *islice(catalog.ids, PRELOADED)]
                offered &= set(likely)
                # One a round, so that loading does not hold up the next poll.
                if model_id := next((each for each in likely if each not in offered), None):
                    offered.add(model_id)
                    self._load(model_id)

    def _load(self, model_id: str) -> Model:
        if model := self._loaded.get(model_id):
            return model
        # One at a time: a burst of requests for a large model must not each load a copy.
        with self._loading:
            return self._loaded.get(model_id) or self.remember(self._store.load(model_id))


def resolve(catalog: Catalog, name: str | None) -> str | None:
    if name is None:
        return catalog.aliases.get(DEFAULT_ALIAS) or next(iter(catalog.ids), None)
    return name if name in catalog.ids else catalog.aliases.get(name)


def _choice(model: Model, catalog: Catalog, name: str | None) -> Choice:
    guessed = name is None and len(catalog.ids) > 1 and DEFAULT_ALIAS not in catalog.aliases
    return Choice(model, (NEWEST,) * guessed + (SYNTHETIC,) * model.summary.synthetic)
