"""The use cases that read or write a file. None needs the store, so any process can run it."""

from collections.abc import Sequence
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from app.service.example import EXAMPLE_NAME, example_csv, is_example
from app.store.registry import Choice
from pricefit import parallel
from pricefit.errors import TooLargeError, clip
from pricefit.model import evaluation, files
from pricefit.model.model import Model, new_identity
from pricefit.options.pricing import EvaluationOptions, PricingOptions
from pricefit.options.reading import MAX_CELL_LENGTH, ReadOptions
from pricefit.options.training import TrainOptions
from pricefit.tables import RawTable, open_files, open_uploads, write_frame
from pricefit.training import inspection
from pricefit.training.origin import origin
from pricefit.training.succession import train_successor

MOST_SUMMARY_BYTES = 1 << 24
Uploads = Sequence[tuple[str, BinaryIO]]
"""Open files, each with the name that the client gave it."""
Source = Uploads | Sequence[Path]

max_upload_bytes = 1 << 30
"""Bounds an upload's unpacked size. A child process sets it once, from the settings."""


def train(source: Source, options: TrainOptions, live: Model | None = None) -> Model:
    """`live` is the model to beat, with promote=if_better."""
    named = [(str(each), each) if isinstance(each, Path) else each for each in source]
    synthetic = any(is_example(file) for _, file in named)
    model = train_successor(_open(source, options), options, live)
    return model.with_summary(
        **origin((name for name, _ in named), options.name), synthetic=synthetic
    )


def train_example() -> Model:
    return train([(EXAMPLE_NAME, BytesIO(example_csv()))], TrainOptions())


def inspect(source: Source, options: TrainOptions) -> inspection.Inspection:
    return inspection.inspect(_open(source, options), options)


def price(source: Source, options: PricingOptions, choice: Choice, out: BinaryIO) -> files.Priced:
    return files.price_file(choice.model, _open(source, options), options, out, choice.notices)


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
    texts = [category.levels + category.pooled for category in model.line.design.categories]
    texts += [model.sales.labels, *model.sales.levels] if model.sales else []
    if len(longest := max(chain(*texts), key=len, default="")) > MAX_CELL_LENGTH:
        detail = f"The level or label '{clip(longest)}' is over {MAX_CELL_LENGTH:,} characters."
        raise TooLargeError("cell_too_long", detail)
    return model.with_summary(**new_identity(), promotion=None)


def export(model: Model) -> bytes:
    return model.to_document().model_dump_json().encode()


def write_sales(model: Model, out: BinaryIO) -> None:
    write_frame(model.sales_table(), out)


def _open(source: Source, options: ReadOptions) -> RawTable:
    if not (paths := [each for each in source if isinstance(each, Path)]):
        return open_uploads(cast(Uploads, source), options, max_bytes=max_upload_bytes)
    # A cluster's workers read the parts themselves.
    keep = False if parallel.cluster.get() else None
    return open_files(paths, options, max_bytes=None, keep=keep)
