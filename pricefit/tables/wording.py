"""Quoting a file in messages, briefly whatever it holds."""

from collections.abc import Sequence

from pricefit.errors import clip, listing


def quote(text: str, limit: int = 40) -> str:
    return repr(clip(text.strip(), limit))


def quote_all(texts: Sequence[str]) -> str:
    return listing([quote(text) for text in texts])
