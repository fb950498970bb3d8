"""Answer a question from sources."""
