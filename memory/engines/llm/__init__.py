"""The language tasks, done by an LLM through `banks.llm`."""
