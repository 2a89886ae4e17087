"""The service: everything that needs the store. The engine loads only once it is needed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, Connection

from app.settings import Settings
from app.store.aliases import AliasHistory, AliasMovedError
from app.store.models import ModelStore, no_such_model
from app.store.opening import open_database
from app.store.registry import Registry
from pricefit.errors import NotFoundError
from pricefit.model.summary import ModelPage, Summary
from pricefit.options.forms import conflict
from pricefit.options.inheriting import inherit
from pricefit.options.training import TrainOptions, check_alias

if TYPE_CHECKING:
    from pricefit.model.model import Model

REDACTED_SUMMARIES = 256


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = open_database(settings.database_url.get_secret_value())
        self.store = ModelStore(self.database)
        self.registry = Registry(self.database, self.store, settings.model_cache_bytes)

    def close(self) -> None:
        self.database.close()

    def keep(
        self,
        model: Model,
        alias: str | None = None,
        along_with: Callable[[Connection], None] = lambda _: None,
    ) -> Model:
        """Store the model, and point the alias at it unless its `promotion` was refused."""
        promotion = model.summary.promotion
        try:
            self.store.add(model, alias, along_with)
        except AliasMovedError:
            assert promotion
            reason = "The alias was moved while this model was being trained."
            refused = promotion.model_copy(update={"promoted": False, "reason": reason})
            return self.keep(model.with_summary(promotion=refused), alias, along_with)
        return self.registry.remember(model)

    def with_inherited(self, options: TrainOptions) -> TrainOptions:
        """The options, with those of the model in `like` for the ones that were not set."""
        like = self.named(options.like)
        return inherit(options, like.summary.options) if like else options

    def model_to_beat(self, options: TrainOptions) -> Model | None:
        if options.promote == "always":
            return None
        if not options.alias:
            raise conflict("promote=if_better needs an alias to move. Add alias=default.")
        return self.named(self.registry.refresh().aliases.get(options.alias))

    def named(self, name: str | None) -> Model | None:
        """The model that an option names, if it is set."""
        return self.registry.choose(name).model if name else None

    def train_example_if_empty(self) -> None:
        from app.service.tasks import train_example

        if not self.registry.refresh().ids:
            self.keep(train_example())

    def keep_imported(self, model: Model) -> Model:
        self.store.add(model, imported=True)
        return self.registry.remember(model)

    def page(
        self, limit: int, offset: int, where: Sequence[ColumnElement[bool]], *, redacted: bool
    ) -> ModelPage:
        page = self.store.page(limit, offset, where)
        if not redacted:
            return page
        summaries = []
        for summary in page.models:
            with suppress(NotFoundError):  # deleted since it was listed
                summaries.append(self._redacted(summary))
        return ModelPage(models=summaries, total=page.total)

    def delete(self, name: str) -> None:
        self.store.delete(self._id_of(name))

    def promote(self, alias: str, name: str) -> str:
        """Point an alias at the model of that id or alias. Returns the model's id."""
        model_id = self._id_of(name)
        self.store.set_alias(check_alias(alias), model_id)
        return model_id

    def delete_alias(self, alias: str) -> None:
        self.store.delete_alias(check_alias(alias))

    def alias_history(self, alias: str) -> AliasHistory:
        return self.store.alias_history(check_alias(alias))

    def roll_back(self, alias: str) -> str:
        """Point an alias at the model that it had before. Returns that model's id."""
        return self.store.roll_back(check_alias(alias))

    @cached(LRUCache(REDACTED_SUMMARIES), lambda _, summary: summary.id, Lock())
    def _redacted(self, summary: Summary) -> Summary:
        from pricefit.model.redaction import redacted_line, redacted_summary

        return redacted_summary(summary, redacted_line(self.store.load_line(summary.id), summary))

    def _id_of(self, name: str) -> str:
        if model_id := self.registry.refresh().resolve(name):
            return model_id
        raise no_such_model(name)
