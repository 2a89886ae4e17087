"""Where a quote's comparable sales lie, with the model's other sales in place of a map."""

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.model.model import Model
from pricefit.presentation.charts import axes
from pricefit.presentation.charts.plot import Plot

KM_PER_DEGREE = 111.2
LEAST_KM = 0.1
MOST_OTHERS = 400


@np.errstate(all="ignore")
def positions(model: Model, item: Floats, places: Floats) -> Plot | None:
    """From latitudes and longitudes, which are NaN where they are not known."""
    design, sales = model.line.design, model.sales
    assert sales
    (known,) = np.isfinite(places).all(axis=1).nonzero()
    if not len(known):
        return None
    is_placed = bool(np.isfinite(item).all())
    centre = item if is_placed else places[known].mean(axis=0)

    def in_km(degrees: Floats) -> Floats:
        north, east = (KM_PER_DEGREE * (degrees - centre)).T
        return np.array([east * np.cos(np.radians(centre[0])), north])

    near = in_km(places[known])
    reach = 1.15 * float(np.abs(near).max(initial=LEAST_KM))
    rows = [design.position[name] for name in design.coordinates or ()]
    others = in_km(sales.numeric.reshape(-1, len(sales))[rows].T)
    others = others[:, (np.abs(others) <= reach).all(axis=0)]
    every = others.shape[1] // MOST_OTHERS + 1
    middle = "The ring is this one." if is_placed else "This one's position was not given."
    plot = Plot(
        "Where they are",
        f"{middle} The small dots are other sales.",
        axes.linear("km east", [-reach, reach]),
        axes.linear("km north", [-reach, reach]),
    )
    plot.scatter("others", others[0, ::every], others[1, ::every], radius=1.5)
    # The most similar is drawn last, so that no other hides it.
    ranks = [str(at + 1) for at in known[::-1]]
    plot.scatter("ranked", near[0, ::-1], near[1, ::-1], radius=9, labels=ranks)
    if is_placed:
        plot.scatter("item", [0], [0], radius=12)
    return plot
