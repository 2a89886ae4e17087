import csv
import io
import json

import numpy as np
import pytest

import pricefit
from tests.tables.reading import plain, raw_of, refusal, table_of, write_priced

# Its last five rows are unlabelled aggregates, which the reference leaves out.
WITH_AGGREGATES = "messy/london_borough_profiles.csv"
REFUSED = "messy/bengaluru_merge_conflict.csv"


def test_row_counts_and_target_means(data):
    for case in json.loads((data / "expected.json").read_text(encoding="utf-8")):
        name, target = case["file"], case["target"]
        content = (data / name).read_bytes()
        if name == REFUSED:
            assert refusal(content).detail.startswith("Line 13322 ")
            continue
        columns = [str(i) for i in range(case["columns"])] if isinstance(target, int) else None
        table = table_of(content, columns=columns)
        assert table.rows == case["rows"] + 5 * (name == WITH_AGGREGATES), name
        assert not any(column.problem for column in table.columns.values()), name
        if target is not None:
            parts = [chunk.values[str(target)] for chunk in table.chunks()]
            prices = np.concatenate(parts)[: case["rows"]]
            assert np.count_nonzero(~np.isnan(prices)) == case["rows_with_target"], name
            assert np.nanmean(prices) == pytest.approx(case["target_mean"], rel=1e-12), name


def test_every_row_of_a_training_file_is_priced(data):
    for case in json.loads((data / "expected.json").read_text(encoding="utf-8")):
        name, target = case["file"], case["target"]
        if isinstance(target, str) and name not in (REFUSED, WITH_AGGREGATES):
            model = pricefit.train(data / name, target=target, auto=False, allow_negative=True)
            assert model.predict(data / name)["prediction"].count() == case["rows"], name


def test_padding_changes_nothing(data):
    files = [data / "messy" / name for name in ("quikr_car.csv", "quikr_car_padded.csv")]
    clean, padded = (plain(table_of(file.read_bytes())) for file in files)
    assert clean == padded


def test_a_test_file_reads_by_the_formats_of_its_training_file(data):
    train = table_of((data / "prices/ames_kaggle_train.csv").read_bytes())
    learned = {name: column.format for name, column in train.columns.items()}
    test = table_of((data / "prices/ames_kaggle_test.csv").read_bytes(), learned=learned)
    assert test.rows == 1459
    assert next(test.chunks()).unreadable == {}


def test_csv_spectrum(data):
    files = sorted((data / "csv_spectrum").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        out = io.BytesIO()
        write_priced(raw_of(file.read_bytes()), {}, out)
        records = list(csv.DictReader(io.StringIO(out.getvalue().decode(), newline="")))
        assert records == json.loads(file.with_suffix(".json").read_bytes()), file.name
