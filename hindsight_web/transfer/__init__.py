"""Archives: of a whole bank (`tables`, `packing`, `unpacking`), or of documents with their rulings."""
