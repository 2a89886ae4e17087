"""Small generated tables."""

from io import BytesIO

import numpy as np
import polars as pl

from pricefit.options.training import TrainOptions
from pricefit.tables import open_table
from pricefit.training.pipeline import train
from tests.servers import as_file


def houses(rows=300, seed=0):
    random = np.random.default_rng(seed)
    size = random.uniform(600, 4000, rows).round()
    rooms = (size / 900 + random.normal(1, 0.7, rows)).round().clip(1)
    age = random.uniform(0, 80, rows).round(1)
    city = random.choice(["Austin", "Boise", "Côte"], rows, p=[0.5, 0.3, 0.2])
    worth = 150_000 + 120 * size + 4000 * rooms - 600 * age + 30_000 * (city == "Boise")
    price = (worth + random.normal(0, 20_000, rows)).round()
    return pl.DataFrame({"size": size, "rooms": rooms, "age": age, "city": city, "price": price})


def with_buyers(rows=600):
    """Houses bought by an agency, and by 250 people who are in two or three rows each."""
    buyers = [f"person{at % 250}@example.org" if at >= 40 else "Agency" for at in range(rows)]
    return houses(rows).with_columns(buyer=pl.Series(buyers))


def design_of(table, model):
    """The model's terms for a table, built independently from their names."""

    def column(term):
        name, _, level = term.partition("=")
        name, _, power = name.partition("^")
        if level:
            return table[name].is_null() if level == "(blank)" else table[name] == level
        return table[name].cast(pl.Float64) ** int(power or 1)

    return np.column_stack([column(term) for term in model["theta"]["weights"]]).astype(float)


def theta_of(model):
    return np.array([model["theta"]["intercept"], *model["theta"]["weights"].values()])


def scores_of(validation):
    return validation.model_dump(exclude={"ratio_study"})


def raw_of(table, options):
    return open_table(BytesIO(as_file(table)), options, max_bytes=1 << 30)


def train_here(table, **options):
    """Train in this process."""
    options = TrainOptions(**options)
    return train(raw_of(table, options), options)


def monthly_sales(levels, rows=60, seed=0):
    """Houses sold month by month from January 2024, at these levels of the market.

    Later houses are larger, so that the average price overstates the market.
    """
    months = []
    for month, level in enumerate(levels):
        random = np.random.default_rng([seed, month])
        size = random.uniform(800 + 50 * month, 3000 + 50 * month, rows).round()
        city = random.choice(["Austin", "Boise", "Côte"], rows)
        worth = level * 150_000 * np.exp(size / 2500) * np.where(city == "Boise", 1.2, 1)
        price = (worth * np.exp(random.normal(0, 0.03, rows))).round()
        days = random.integers(1, 29, rows)
        sold = [f"{2024 + month // 12}-{month % 12 + 1:02}-{day:02}" for day in days]
        months.append(pl.DataFrame({"sold": sold, "size": size, "city": city, "price": price}))
    return months


def warned(table, **options):
    return {notice.code: notice.message for notice in train_here(table, **options).summary.warnings}


def dropped(table, **options):
    return {column.name: column.reason for column in train_here(table, **options).summary.dropped}
