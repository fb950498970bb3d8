"""Accounts, keys, and what each may reach. `hindsight_web.access` applies them to requests."""
