"""The work that a file takes. None of it touches the store, so it can run in any process."""

from io import BytesIO
from typing import BinaryIO

from app.service.example import example_csv, is_example
from app.store.registry import Choice
from pricefit.model import evaluation, files
from pricefit.model.model import Model
from pricefit.options.pricing import EvaluationOptions, PricingOptions
from pricefit.options.training import TrainOptions
from pricefit.tables import open_table
from pricefit.training import inspection
from pricefit.training.pipeline import train


def train_file(file: BinaryIO, options: TrainOptions, max_bytes: int) -> Model:
    synthetic = is_example(file)
    return train(open_table(file, options, max_bytes=max_bytes), options).with_summary(
        synthetic=synthetic
    )


def train_example() -> Model:
    return train_file(BytesIO(example_csv()), TrainOptions(), max_bytes=1 << 20)


def inspect_file(file: BinaryIO, options: TrainOptions, max_bytes: int) -> inspection.Inspection:
    return inspection.inspect(open_table(file, options, max_bytes=max_bytes), options)


def price_file(
    file: BinaryIO, out: BinaryIO, choice: Choice, options: PricingOptions, max_bytes: int
) -> None:
    sheet = open_table(file, options, max_bytes=max_bytes)
    files.price_file(choice.model, sheet, options.interval_level, out, choice.notices)


def evaluate_file(
    file: BinaryIO, model: Model, options: EvaluationOptions, max_bytes: int
) -> evaluation.Evaluation:
    sheet = open_table(file, options, max_bytes=max_bytes)
    return evaluation.evaluate(model, sheet, options.interval_level)
