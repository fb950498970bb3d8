"""A whole bank as one archive: `tables` says what goes in, `packing` and `unpacking` move it."""
