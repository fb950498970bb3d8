"""Read memories for callers: find them by id, quote their sources, describe, link and count them."""
