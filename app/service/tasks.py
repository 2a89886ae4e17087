"""The use cases that read or write a file. None needs the store, so any process can run it."""

from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from app.service.example import example_csv, is_example
from app.store.registry import Choice
from pricefit import parallel
from pricefit.errors import TooLargeError, clip
from pricefit.model import evaluation, files
from pricefit.model.model import Model, new_identity
from pricefit.options.pricing import EvaluationOptions, PricingOptions
from pricefit.options.reading import MAX_CELL_LENGTH, ReadOptions
from pricefit.options.training import TrainOptions
from pricefit.tables import RawTable, open_files, open_table
from pricefit.training import inspection
from pricefit.training.pipeline import train as train_table

MOST_SUMMARY_BYTES = 1 << 24
Source = BinaryIO | list[Path]
"""An upload, or the command line's files."""

max_upload_bytes = 1 << 30
"""Bounds an upload's unpacked size. A child process sets it once, from the settings."""


def train(source: Source, options: TrainOptions) -> Model:
    synthetic = is_example(source[0] if isinstance(source, list) else source)
    return train_table(_open(source, options), options).with_summary(synthetic=synthetic)


def train_example() -> Model:
    return train(BytesIO(example_csv()), TrainOptions())


def inspect(source: Source, options: TrainOptions) -> inspection.Inspection:
    return inspection.inspect(_open(source, options), options)


def price(source: Source, options: PricingOptions, choice: Choice, out: BinaryIO) -> None:
    table = _open(source, options)
    files.price_file(choice.model, table, options.interval_level, out, choice.notices)


def evaluate(
    source: Source, options: EvaluationOptions, model: Model, against: Model | None
) -> evaluation.Evaluation:
    return evaluation.evaluate(model, _open(source, options), options, against)


def read_model(document: BinaryIO) -> Model:
    """An exported model, under a new id."""
    model = Model.from_json(document.read())
    # Every listing carries the summary, so one import must not be able to swell them all.
    if len(model.summary.model_dump_json()) > MOST_SUMMARY_BYTES:
        raise TooLargeError("too_large", "The model's summary is larger than the limit of 16 MiB.")
    for category in model.line.design.categories:
        if max(map(len, category.levels + category.pooled)) > MAX_CELL_LENGTH:
            detail = f"A level of '{clip(category.name)}' is over {MAX_CELL_LENGTH:,} characters."
            raise TooLargeError("cell_too_long", detail)
    return model.with_summary(**new_identity(), promotion=None)


def export(model: Model) -> bytes:
    return model.to_document().model_dump_json().encode()


def _open(source: Source, options: ReadOptions) -> RawTable:
    if not isinstance(source, list):
        return open_table(source, options, max_bytes=max_upload_bytes)
    # A cluster's workers read the parts themselves.
    keep = False if parallel.cluster.get() else None
    return open_files(source, options, max_bytes=None, keep=keep)
