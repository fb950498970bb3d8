"""Extract facts from a passage."""
