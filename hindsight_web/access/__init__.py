"""One gate for every request: it finds who calls, and enforces the access that the view declares."""
