"""The engine that needs no key: small models, and rules for English."""
