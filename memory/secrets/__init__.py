"""Keep keys, tokens, passwords and card numbers out of a bank, its replies and its LLM's prompts.

`finding` says where a text has them, `masking` masks what comes in, and `holding` what is stored already.
"""
