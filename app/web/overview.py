"""The store as one view sees it: which models there are, and which of them answers."""

from functools import cache
from typing import Annotated

from fastapi import Depends

from app.api.dependencies import ServiceOf, ViewerOf
from app.store.aliases import Move, earlier_model
from app.store.search import among
from pricefit.model.summary import Summary


class Overview:
    def __init__(self, service: ServiceOf, viewer: ViewerOf) -> None:
        self._service, self.viewer = service, viewer
        self.catalog = service.registry.refresh()
        self.live = self.catalog.resolve()
        self.summary = cache(self._summary)

    def history(self, alias: str) -> list[Move]:
        return self._service.alias_history(alias).history

    def before(self, alias: str) -> str | None:
        """The model that a rollback would lead to."""
        return earlier_model(self.history(alias), self.catalog.ids, self.catalog.aliases.get(alias))

    def _summary(self, model_id: str) -> Summary | None:
        """None if the model has been deleted."""
        return next(iter(self.viewer.page(1, 0, among([model_id])).models), None)


OverviewOf = Annotated[Overview, Depends()]
