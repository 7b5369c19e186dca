"""Alembic runs this file to migrate the ledger, on the connection that `database.py` passes to it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
