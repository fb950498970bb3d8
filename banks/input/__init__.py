"""What callers send: the kinds of value, their limits, and the lookup of ids."""
