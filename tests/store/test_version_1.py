"""What the first version stored, from generated tables, opens and answers as it did then."""

import gzip
import json
from pathlib import Path

from tests.servers import Server, assert_holds

FIXTURE = Path(__file__).with_name("version_1")


def test_the_first_version_s_store_and_export_still_answer_the_same(tmp_path):
    (tmp_path / "models_store").mkdir()
    stored = gzip.decompress((FIXTURE / "models.db.gz").read_bytes())
    (tmp_path / "models_store/models.db").write_bytes(stored)
    then = json.loads(gzip.decompress((FIXTURE / "answers.json.gz").read_bytes()))
    for answer in then.values():
        # The two coordinates are now explained as one.
        if "Latitude" in (parts := answer.get("explanation", {}).get("contributions", {})):
            parts["location"] = parts.pop("Latitude") + parts.pop("lon")
    with Server(tmp_path) as server:
        for path, answer in then.items():
            if not path.endswith("/export"):
                assert_holds(server.api.get(path).json(), answer, rel=1e-9)
        # An export is now written in the current format; the old one and the new both import.
        for document in then["/models/plain/export"], server.api.get("/models/plain/export").json():
            copy = server.api.post("/models/import", json=document).json()
            expected = then["/models/plain/predict?size=2000"]["interval"]
            assert_holds(server.api.ask(copy, size=2000)["interval"], expected, rel=1e-9)
