"""The base of all that a model stores."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Immutable data that may come from an imported document, and so is checked strictly."""

    # Building a validator takes milliseconds, and most commands use few of them.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
