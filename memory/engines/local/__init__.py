"""The engine that needs no key: it selects and rearranges the sources' own English sentences."""
