"""Refresh: find which mental models are stale, and bring their text up to date."""
