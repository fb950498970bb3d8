"""The pages that a bank proposes from its own topics."""
