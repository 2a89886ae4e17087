from tests.samples import houses
from tests.servers import Server, eventually, problem

HOUSES = houses()


def test_replicas_agree_and_keep_answering_while_the_database_is_away(tmp_path, postgres):
    url = postgres.new_database()
    folders = [tmp_path / name for name in "ab"]
    for folder in folders:
        folder.mkdir()
    starting = [Server(folder, database_url=url) for folder in folders]
    with starting[0] as first, starting[1] as second:

        def answering():
            return second.api.get("/predict?size=1000").json().get("model_id")

        old = first.api.train(HOUSES, alias="default")
        assert second.api.ask(old, size=1000) == first.api.ask(old, size=1000)
        new = first.api.train(HOUSES, degree=2)
        promoted = first.api.put("/aliases/default", json={"model_id": new["id"]})
        assert promoted.json() == {"name": "default", "model_id": new["id"]}
        eventually(lambda: answering() == new["id"])
        assert second.api.get("/aliases").json() == {"aliases": [promoted.json()]}
        assert problem(second.api.delete(f"/models/{new['id']}"), 409)["code"] == "model_in_use"

        postgres.stop()
        try:
            assert answering() == new["id"]
            assert second.api.ask(old, age=3)["prediction"] > 0
            assert len(first.api.price_file(new, HOUSES)) == 300
            assert second.api.get("/health").status_code == 200
            for away in (second.api.get("/ready"), first.api.upload("/train", HOUSES)):
                assert problem(away, 503)["code"] == "store_unavailable"
                assert away.headers["retry-after"]
        finally:
            postgres.start()
        assert second.api.get("/ready").status_code == 200
        assert first.api.delete(f"/models/{old['id']}").status_code == 204
        eventually(lambda: second.api.get(f"/models/{old['id']}/predict?age=3").status_code == 404)
