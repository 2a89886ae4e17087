"""What someone should know before trusting a model. Each warning quotes any option that helps."""

from dataclasses import replace

from pricefit.core.moments import Moments
from pricefit.errors import Notice
from pricefit.training.config import FitConfig
from pricefit.training.data.batch import Batch
from pricefit.training.diagnostics.fit import collinearity, convergence
from pricefit.training.diagnostics.outliers import outliers
from pricefit.training.diagnostics.table import placeholder_warnings, table_warnings
from pricefit.training.fit.regression import Regression
from pricefit.training.fit.solve import FittedLine


def diagnose(
    plain: Regression,
    moments: Moments,
    sample: Batch,
    fitted: FittedLine | None,
    config: FitConfig,
) -> list[Notice]:
    """`moments` are the plain design's. With no `fitted` line, only the data is judged."""
    schema, design = plain.dataset.schema, plain.design
    sample = replace(sample, rows=schema.recoder(design)(sample.rows))
    found = [*schema.notices, *table_warnings(plain.dataset, sample)]
    placeholders = placeholder_warnings(plain.dataset, design, sample, config)
    found += placeholders.values()
    if fitted:
        found += outliers(plain, moments, sample, fitted, config, placeholders)
        found += convergence(fitted, config)
        if not fitted.method.alpha and fitted.regression.design is design:
            found += collinearity(design, moments)
    return found
