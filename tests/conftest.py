import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public reference files, which are not part of the project."""
    folder = os.environ.get("PRICEFIT_TEST_DATA")
    if not folder:
        pytest.skip("set PRICEFIT_TEST_DATA to the folder of reference files")
    return Path(folder).resolve()
