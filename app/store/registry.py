"""Which model answers to a name, from memory whenever the database has not changed.

SQLite reports a commit in microseconds, so it is asked at every request and no answer is
stale. PostgreSQL is polled; while it is away, what was last known is served.
"""

from contextlib import suppress
from itertools import islice
from threading import Event, Lock
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache

from app.store.database import Database
from app.store.models import Catalog, ModelStore, no_such_model
from pricefit.errors import NotFoundError, Notice, PricefitError, UnavailableError

if TYPE_CHECKING:
    from pricefit.model.model import Model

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
        # A model larger than the cache counts as filling it, so it is still kept, alone.
        self._cache: LRUCache[str, Model] = LRUCache(
            cache_bytes, lambda m: min(m.footprint, cache_bytes)
        )
        self._caching, self._refreshing, self._loading = Lock(), Lock(), Lock()
        self._known = self._version(), store.catalog()

    def in_memory(self, name: str | None) -> Choice | None:
        """The choice, if it can be made without waiting for anything."""
        version, catalog = self._known
        if version != self._version():
            return None
        model = self._cached(catalog.resolve(name) or "")
        return None if model is None else _choice(model, catalog, name)

    def choose(self, name: str | None) -> Choice:
        """The model with that id or alias; with none, the default or else the newest."""
        if choice := self.in_memory(name):
            return choice
        catalog = self._known[1]
        try:
            catalog = self.refresh()
        except UnavailableError:
            if not catalog.resolve(name):
                raise
        model_id = catalog.resolve(name)
        if model_id is None:
            raise no_such_model(name)
        try:
            return _choice(self._load(model_id), catalog, name)
        except NotFoundError:
            # The model was deleted since the refresh, so resolve the name again.
            return self.choose(name)

    def refresh(self) -> Catalog:
        with self._refreshing:
            self._known = self._version(), self._store.catalog(self._known[1])
            return self._known[1]

    def last_known(self) -> Catalog:
        """Without waiting for a database that is polled, or failing if it is away."""
        if self._known[0] != self._version():
            with suppress(PricefitError):
                self.refresh()
        return self._known[1]

    def remember(self, model: Model) -> Model:
        with self._caching:
            self._cache[model.summary.id] = model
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

    def _version(self) -> int:
        return self._database.last_commit() or self._store.changes

    def _cached(self, model_id: str) -> Model | None:
        with self._caching:
            return self._cache.get(model_id)

    def _load(self, model_id: str) -> Model:
        if model := self._cached(model_id):
            return model
        # One at a time: a burst of requests for a large model must not each load a copy.
        with self._loading:
            return self._cached(model_id) or self.remember(self._store.load(model_id))


def _choice(model: Model, catalog: Catalog, name: str | None) -> Choice:
    guessed = name is None and len(catalog.ids) > 1 and not catalog.has_default
    return Choice(model, (NEWEST,) * guessed + (SYNTHETIC,) * model.summary.synthetic)
