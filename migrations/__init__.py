"""The history of the database schema, run by `app.store.migrate`."""
