"""The engine that asks an LLM, and checks what it proposes."""
