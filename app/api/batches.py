"""A JSON batch: its limits, and its pricing in a child process when it is large."""

from typing import NamedTuple, cast

import numpy as np
import orjson

from app.api.schemas import MOST_BATCH_ROWS, Batch, QueryOptions, check_length, parse_json
from app.service.background import channel
from app.service.predictions import predict_many, tally_of
from app.store.registry import Choice
from pricefit.errors import InvalidInputError
from pricefit.model.answers import Tally
from pricefit.model.model import Model
from pricefit.options.reading import MAX_CELL_LENGTH, MAX_COLUMNS

# A body of this size parses in moments, whatever it holds.
UNSCANNED_BYTES = 1 << 22
PUNCTUATION = b'"{[,:'

_last_model: Model | None = None


class PricedBatch(NamedTuple):
    json: bytes
    model_id: str
    tally: Tally


def parse_batch(body: bytes) -> Batch:
    if len(body) > UNSCANNED_BYTES:
        _check_counts(body)
    batch = parse_json(Batch, body)
    if _may_hold_long_text(body):
        for at, row in enumerate(batch.rows):
            for name, value in row.items():
                check_length(name, value, f"In rows[{at}], ")
    return batch


def price_batch(batch: Batch, choice: Choice) -> PricedBatch:
    answer = predict_many(choice, batch.rows, batch)
    return PricedBatch(orjson.dumps(answer), answer["model_id"], tally_of(answer["predictions"]))


def price_in_child(body: bytes) -> PricedBatch:
    """Only the body says which model it is for, and only the parent has the models.

    The parent sends None for the model that this child priced last, which keeps its caches.
    """
    global _last_model
    batch = parse_batch(body)
    options = QueryOptions(**batch.model_dump(exclude={"rows"}, exclude_unset=True))
    model, notices = channel.ask_parent(options, _last_model and _last_model.summary.id)
    model = _last_model = model or _last_model
    return price_batch(batch, Choice(cast(Model, model), notices))


def _check_counts(body: bytes) -> None:
    """Refuse too many rows or values by the punctuation outside strings, before any is built."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    others = bytes(set(range(256)) - set(PUNCTUATION))
    marks = np.frombuffer(unescaped.translate(None, others), np.uint8)
    outside = marks[~np.logical_xor.accumulate(marks == ord('"'))].tobytes()
    objects, lists, commas, colons = map(outside.count, PUNCTUATION[1:])
    # Each member of an object has a colon, so the other commas are between the items of lists.
    if max(objects - 1, lists, commas - colons) > MOST_BATCH_ROWS:
        detail = f"rows: A batch takes at most {MOST_BATCH_ROWS:,} rows, each one a flat object."
        raise InvalidInputError("invalid_request", f"{detail} Split it, or use /predict/file.")
    if colons > MAX_COLUMNS * objects:
        raise InvalidInputError("invalid_request", f"A row takes at most {MAX_COLUMNS:,} values.")


def _may_hold_long_text(body: bytes) -> bool:
    """Long text leaves a stretch with no quote, which is quicker to find than the value."""
    step = MAX_CELL_LENGTH // 2
    stretches = range(0, len(body) - step, step)
    return b'\\"' in body or any(body.find(b'"', at, at + step) < 0 for at in stretches)
