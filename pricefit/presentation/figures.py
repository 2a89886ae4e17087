"""Numbers as people read them."""

from math import floor, inf, log10

UNDEFINED = "–"
SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


def number(value: float | None, digits: int = 4) -> str:
    """To at least `digits` significant digits; the whole part is never rounded off."""
    if value is None:
        return UNDEFINED
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e15:
        return _true_minus(f"{value:.3g}")
    text = f"{value:,.{max(digits - 1 - floor(log10(abs(value))), 0)}f}"
    return _true_minus(text.rstrip("0").rstrip(".") if "." in text else text)


def fixed(value: float | None, places: int) -> str:
    return UNDEFINED if value is None else _true_minus(f"{value:z,.{places}f}")


def percent(fraction: float | None, places: int = 1) -> str:
    return UNDEFINED if fraction is None else fixed(100 * fraction, places) + "%"


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else fixed(value, 3)


def precision(*sizes: float | None) -> float:
    """The power of ten that leaves two digits of the least size, such as a price's error."""
    least = min((abs(size) for size in sizes if size and abs(size) < inf), default=0)
    return 10.0 ** (floor(log10(least)) - 1) if least > 1e-100 else 0


def rounded(value: float, step: float) -> float:
    return round(value, -round(log10(step))) if step else value


def roughly(value: float) -> float:
    return float(f"{value:.3g}")


def signed(value: float) -> str:
    return "+" * (value > 0) + number(value, 3)


def amount(value: float | None, unit: str | None = None) -> str:
    """With the unit that the file wrote it in: a sign before the number, a word after it."""
    if value is None or not unit:
        return number(value)
    if unit[-1] in "$€£¥₹₩₽₺":
        return "−" * (value < 0) + unit + number(abs(value))
    return f"{number(value)}\N{NO-BREAK SPACE}{unit}"


def compact(value: float, largest: float) -> str:
    """A tick among others up to `largest`. Below 10,000 it may be a year, so it is left whole."""
    if 1e4 <= largest < 1e15:
        for size, suffix in SUFFIXES:
            if abs(value) >= size:
                return _true_minus(f"{value / size:.6g}{suffix}")
    return _true_minus(f"{value:z.6g}")


def cell(value: float | str | None) -> str:
    """A value from a file, without separators, since it may be a year or a code."""
    return f"{value:.10g}" if isinstance(value, float) else value or ""


def _true_minus(text: str) -> str:
    return text.replace("-", "−")
