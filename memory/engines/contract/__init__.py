"""The language tasks: what each is given, and what it proposes. The server checks every proposal."""
