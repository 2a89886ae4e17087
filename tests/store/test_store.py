"""The store, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from io import BytesIO

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.service.service import Service
from app.service.tasks import read_model
from app.settings import Settings
from app.store.jobs import Job, JobStore
from app.store.opening import open_database
from app.store.schema import VERSION_TABLE, metadata
from app.store.search import matching
from pricefit.errors import ConflictError, InvalidInputError, NotFoundError
from tests.samples import houses, train_here

HOUSES = houses(60)


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return f"sqlite:///{tmp_path}/models.db"


@pytest.fixture
def service(url):
    with closing(Service(Settings(database_url=url))) as opened:
        yield opened


def test_the_migrations_build_the_schema_that_the_code_expects(service):
    with service.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_a_newer_store_is_refused(service, url):
    with service.database.write() as connection:
        connection.exec_driver_sql("UPDATE pricefit_version SET version_num = '9999'")
    with pytest.raises(ConflictError, match="newer pricefit"):
        open_database(url)


@pytest.mark.parametrize("address", ["models.db", "sqlite://", "mysql://host/db", "sqlite:///text"])
def test_a_wrong_address_says_what_a_right_one_is(tmp_path, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("This is no database. " * 100)
    with pytest.raises(InvalidInputError, match="sqlite:///FILE"):
        open_database(address)


def test_a_model_comes_back_exactly(service):
    table = HOUSES.rename({"age": "âge\\'%s"})
    model = service.keep(train_here(table, degree=2, log_target=True))
    loaded = service.store.load(model.summary.id)
    assert loaded.to_document().model_dump_json() == model.to_document().model_dump_json()
    assert (loaded.moments.cross == model.moments.cross).all()
    assert dict(service.store.page(10, 0)) == {"models": [model.summary], "total": 1}


def test_aliases_promote_roll_back_and_protect(service):
    first, second = (service.keep(train_here(HOUSES)).summary.id for _ in range(2))

    def answering(name=None):
        model, notices = service.registry.choose(name)
        return model.summary.id, [notice.code for notice in notices]

    assert answering() == (second, ["newest_model"])
    service.promote("default", first)
    assert service.promote("stable", "default") == first
    assert answering() == answering("stable") == (first, [])
    with pytest.raises(ConflictError, match=r"default, stable|stable, default"):
        service.delete(first)
    service.promote("default", second)
    service.delete_alias("stable")
    service.delete(first)
    assert answering() == (second, [])
    for missing in (
        lambda: answering("stable"),
        lambda: service.promote("a", first),
        lambda: service.delete_alias("a"),
    ):
        with pytest.raises(NotFoundError):
            missing()
    for name in ("import", second, "a/b", "", "\0"):
        with pytest.raises(InvalidInputError):
            service.promote(name, second)


def test_each_rollback_goes_further_back_and_the_history_keeps_every_move(service):
    a, b, c, d = (service.keep(train_here(HOUSES), "live").summary.id for _ in range(4))
    service.promote("live", d)
    assert service.roll_back("live") == c
    service.delete(b)
    assert service.roll_back("live") == a
    with pytest.raises(ConflictError, match="no earlier model"):
        service.roll_back("live")
    service.promote("live", d)
    service.delete_alias("live")
    assert [service.roll_back("live") for _ in range(2)] == [d, a]
    assert service.registry.choose("live").model.summary.id == a
    moves = service.alias_history("live").history[::-1]
    assert [move.model_id for move in moves] == [a, b, c, d, c, a, d, d, a]
    assert [at for at, move in enumerate(moves) if move.rollback] == [4, 5, 7, 8]
    with pytest.raises(NotFoundError):
        service.roll_back("other")


def test_a_unique_start_of_an_id_is_the_id_unless_it_is_an_alias(service):
    first, second = "abc0" * 4, "abd0" * 4
    for each in (first, second):
        service.keep(train_here(HOUSES).with_summary(id=each))
    assert service.promote("abd", "abc") == first
    assert service.registry.choose("abd").model.summary.id == first
    assert service.registry.choose("abd0").model.summary.id == second
    with pytest.raises(ConflictError, match="Several ids"):
        service.delete("ab")


def test_an_import_answers_only_if_the_store_had_nothing_but_the_example(service):
    text = train_here(HOUSES).to_document().model_dump_json().encode()

    def answering():
        return service.registry.choose(None).model.summary.id

    service.train_example_if_empty()
    example = answering()
    first, second, _ = (
        service.keep_imported(read_model(BytesIO(text))).summary.id for _ in range(3)
    )
    assert answering() == first
    for each in (example, first):
        service.delete(each)
    service.keep_imported(read_model(BytesIO(text)))
    assert answering() == second
    assert service.keep(train_here(HOUSES)).summary.id == answering()


def test_search(service):
    def keep(at, alias=None, **about):
        model = train_here(HOUSES).with_summary(trained_at=datetime.fromisoformat(at), **about)
        return service.keep(model, alias).summary.id

    def found(text=None, since=None, until=None):
        page = service.store.page(10, 0, matching(text, since, until))
        assert page.total == len(page.models)
        return [summary.id for summary in page.models]

    may = keep("2024-05-31T23:30Z", "Live", name="CÔTE 100%")
    june = keep("2024-05-31T23:30-02:00", source=["old.csv", "june_1.csv"])
    assert found("côte") == found("%") == found("liv") == found(until="2024-05-31") == [may]
    assert found("june") == found("_") == found(june[:8]) == found(since="2024-06-01") == [june]
    assert found("PRICE", since="2024-05-31T23:30") == found("\0") == [june, may]
    assert found(june[4:]) == []
    with pytest.raises(InvalidInputError, match="since=May"):
        found(since="May")


def test_jobs_are_listed_newest_first(service):
    jobs, added = JobStore(service.database, "owner"), [Job.queued() for _ in range(3)]
    for job in added:
        jobs.add(job)
    jobs.report(added[:1])
    assert jobs.latest(2).jobs == added[:0:-1]


def test_a_cancelled_job_leaves_neither_model_nor_alias(service):
    jobs, model = JobStore(service.database, "owner"), train_here(HOUSES)
    jobs.add(job := Job.queued())
    job.advance("fitting", 0.5)
    assert jobs.report([job]) == []
    assert (jobs.get(job.id).status, jobs.get(job.id).progress) == ("running", 0.5)
    jobs.cancel(job.id)
    assert jobs.report([job]) == [job.id]
    with pytest.raises(ConflictError):
        service.keep(model, "live", lambda db: jobs.succeed(db, job.id, model.summary.id))
    assert service.registry.refresh()[1:] == ({}, {}, None)


def test_writers_take_turns(service):
    models = [train_here(HOUSES) for _ in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda model: service.keep(model, "live"), models))
    catalog = service.registry.refresh()
    assert set(catalog.ids) == {model.summary.id for model in models}
    assert catalog.aliases == {"live": next(iter(catalog.ids))}


@pytest.mark.parametrize(
    ("room", "held"), [(2.5, [True, False, True]), (0.1, [False, False, True])]
)
def test_the_cache_drops_the_least_recently_used_but_always_keeps_one(tmp_path, room, held):
    models = [train_here(HOUSES) for _ in range(3)]
    ids, size = [model.summary.id for model in models], int(room * models[0].footprint)
    settings = Settings(database_url=f"sqlite:///{tmp_path}/models.db", model_cache_bytes=size)
    with closing(Service(settings)) as service:
        for model in models:
            service.store.add(model)
        for at in (0, 1, 0, 2):
            assert service.registry.choose(ids[at]).model.summary == models[at].summary
        assert [service.registry.in_memory(each) is not None for each in ids] == held
