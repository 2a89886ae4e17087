"""The kinds of term, one to a file. A new kind is a `TermKind` that is added to this list."""

from typing import Annotated

from pydantic import Field

from pricefit.features.terms.blanks import Blanks
from pricefit.features.terms.curves import Curves
from pricefit.features.terms.grids import Grids
from pricefit.features.terms.levels import Levels
from pricefit.features.terms.powers import Powers
from pricefit.features.terms.products import Products
from pricefit.features.terms.slopes import Slopes
from pricefit.features.terms.steps import Steps

AnyKind = Annotated[
    Powers | Blanks | Slopes | Curves | Products | Steps | Levels | Grids,
    Field(discriminator="kind"),
]
