"""Two engines, `local` and `llm`, with a module for each language task. `contract` has their shapes."""
