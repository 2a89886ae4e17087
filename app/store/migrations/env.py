"""Alembic's entry point. The caller supplies the connection, inside its own transaction."""

from alembic import context

from app.store.schema import VERSION_TABLE

connection = context.config.attributes["connection"]
context.configure(connection=connection, transactional_ddl=True, version_table=VERSION_TABLE)
context.run_migrations()
