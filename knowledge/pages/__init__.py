"""Mental models and pages: their tree, revisions, editing, trash, search and export."""
