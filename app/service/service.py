"""The service: everything that needs the store."""

from typing import BinaryIO

from pydantic import ValidationError

from app.errors import InvalidInputError, clip
from app.model.model import Document, Model
from app.service.example import example_table
from app.settings import Settings
from app.store.database import Database
from app.store.models import ModelStore
from app.store.registry import Registry
from app.tables import ReadOptions, Sheet, open_sheet
from app.training.options import TrainOptions
from app.training.train import train


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._database = Database(settings.database_url)
        self.store = ModelStore(self._database)
        self.registry = Registry(self._database, self.store, settings.model_cache_bytes)

    def close(self) -> None:
        self._database.close()

    def open(self, file: BinaryIO, options: ReadOptions) -> Sheet:
        return open_sheet(file, options, max_bytes=self.settings.max_upload_bytes)

    def train(self, file: BinaryIO, options: TrainOptions, *, synthetic: bool = False) -> Model:
        return self._keep(train(self.open(file, options), options, synthetic=synthetic))

    def train_example_if_empty(self) -> None:
        if not self.store.newest_ids(1):
            self.train(example_table(), TrainOptions(), synthetic=True)

    def import_model(self, text: bytes) -> Model:
        try:
            document = Document.model_validate_json(text)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            where = clip(".".join(map(str, first["loc"])) or "the document")
            detail = (
                f"This is not a model as /export writes it. In {where}: {clip(first['msg'], 200)}."
            )
            raise InvalidInputError("invalid_document", detail) from None
        return self._keep(Model.from_document(document))

    def _keep(self, model: Model) -> Model:
        self.store.add(model)
        return self.registry.remember(model)
