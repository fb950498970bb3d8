"""Consolidation: bring the observations up to date with the facts that have changed."""
