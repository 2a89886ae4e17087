"""Quick commands stay quick by not importing what they do not use."""

from tests.samples import houses
from tests.servers import run_cli


def test_listing_loads_no_numpy_and_a_quote_no_polars(tmp_path, monkeypatch):
    houses().write_csv(tmp_path / "houses.csv")
    run_cli(tmp_path, "train", "houses.csv").check_returncode()
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    listed, quoted = run_cli(tmp_path, "models"), run_cli(tmp_path, "predict", "size=900")
    assert (listed.returncode, quoted.returncode) == (0, 0)
    assert "sqlalchemy" in listed.stderr
    assert "numpy" not in listed.stderr
    assert "polars" not in quoted.stderr
