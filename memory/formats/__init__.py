"""One reader for each kind of file or text. Files become Markdown; texts become segments."""
