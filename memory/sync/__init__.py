"""Keep a bank in step with a folder. plan.py needs no database, so `ingest` and the server share it."""
