"""Quoting a file in messages, briefly whatever it holds."""

from collections.abc import Sequence


def quote(text: str, limit: int = 40) -> str:
    text = text.strip()
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")


def listing(texts: Sequence[str], limit: int = 12) -> str:
    shown = ", ".join(map(quote, texts[:limit]))
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
