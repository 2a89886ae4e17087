"""Pictures of how a model was fitted."""

import numpy as np

from pricefit.errors import counted
from pricefit.model.model import Model
from pricefit.model.summary import Bowl, History, PenaltyPath
from pricefit.presentation.charts import axes
from pricefit.presentation.charts.plot import Plot
from pricefit.presentation.figures import compact, number

# The contours' radii, as shares of the one on which descent started.
RINGS = (0.08, 0.2, 0.35, 0.55, 0.77, 1, 1.3, 1.65, 2.05, 2.5)
MOST_STEP_DOTS = 30


def plots(model: Model) -> list[Plot]:
    history, bowl, found = model.history, model.plots.bowl, []
    descended = model.summary.solver.name == "gradient_descent"
    if descended and len(history.cost) > 1:
        found.append(_cost_curve(history))
    if bowl and bowl.x_variance > 0 and history.theta and len(history.theta[0]) == 2:
        path = history.theta if descended else history.theta[-1:]
        found.append(_contours(bowl, path, model.summary.features[0].name))
    if history.penalty_path:
        found.append(_penalty_path(history.penalty_path, model.summary.options.get("alpha")))
    return found


def _cost_curve(history: History) -> Plot:
    steps, cost = history.iteration, history.cost
    first, last = (compact(float(f"{x:.3g}"), x) for x in (cost[0], cost[-1]))
    plot = Plot(
        "The cost curve",
        f"The cost measures how far the model is from the data. It went from {first} to {last} "
        f"in {counted(steps[-1], 'step')}.",
        axes.linear("Step", steps, whole=True),
        axes.fitting("Cost", cost) if min(cost) > 1e-9 * max(cost) else axes.linear("Cost", cost),
    )
    plot.line("curve", steps, cost)
    if len(steps) <= MOST_STEP_DOTS:
        plot.scatter("steps", steps, cost)
    return plot


@np.errstate(all="ignore")
def _contours(bowl: Bowl, path: list[list[float]], feature: str) -> Plot:
    """Lines of equal cost are circles in (height at the mean of x, slope × sd of x)."""
    intercepts, slopes = np.array(path).T
    spread, best_slope = np.sqrt(bowl.x_variance), bowl.covariance / bowl.x_variance
    heights = intercepts + slopes * bowl.x_mean
    farthest = np.hypot(heights - bowl.y_mean, (slopes - best_slope) * spread).max()
    radius = farthest if len(path) > 1 else max(farthest, np.sqrt(bowl.y_variance))
    turn, radii = np.linspace(0, 2 * np.pi, 97), radius * np.array(RINGS)[:, None]
    ring_slopes = best_slope + radii * np.sin(turn) / spread
    ring_intercepts = bowl.y_mean + radii * np.cos(turn) - ring_slopes * bowl.x_mean

    route = "Descent went from the hollow dot to" if len(path) > 1 else "This model is"
    plot = Plot(
        "The cost of every line",
        f"Lines on one ring fit equally well; the best is at the centre. {route} the solid dot.",
        axes.linear("Intercept", np.append(intercepts, ring_intercepts[3])),
        axes.linear(f"Weight of {feature}", np.append(slopes, ring_slopes[3])),
    )
    for ring in zip(ring_intercepts, ring_slopes, strict=True):
        plot.line("contour", *ring)
    plot.line("curve", intercepts, slopes)
    plot.scatter("steps", intercepts[:MOST_STEP_DOTS], slopes[:MOST_STEP_DOTS])
    plot.scatter("start", intercepts[:1], slopes[:1])
    plot.scatter("chosen", intercepts[-1:], slopes[-1:])
    return plot


def _penalty_path(path: PenaltyPath, chosen: object) -> Plot:
    alphas, errors = np.array(path.alpha), np.sqrt(path.mse)
    at = np.abs(alphas - chosen).argmin() if isinstance(chosen, float) else errors.argmin()
    plot = Plot(
        "The penalty path",
        f"The error on unseen rows for each strength of penalty. The dot marks the one chosen, "
        f"alpha = {number(alphas[at])}.",
        axes.fitting("alpha", alphas),
        axes.linear("Root mean squared error", errors),
    )
    plot.line("curve", alphas, errors)
    plot.scatter("chosen", [alphas[at]], [errors[at]])
    return plot
