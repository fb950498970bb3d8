"""Passages: a document's sections as its author wrote them, with the facts that each block holds."""
