"""Run the small models once for each input: tests give them the same few sentences again and again."""

from functools import cache

from memory.inference import networks, parser


def remember_model_outputs(monkeypatch):
    """Each caller gets a copy of what the real model gave for the same input, earlier in this process."""
    run, language = cache(networks.Network.run), parser._language
    parse = cache(lambda text: language()(text))

    class Parser:
        def pipe(self, texts):
            return [parse(text).copy() for text in texts]

        def __getattr__(self, name):
            return getattr(language(), name)

    # By whole batch, since an int8 network's output for a row depends a little on the other rows.
    monkeypatch.setattr(networks.Network, "run", lambda network, rows: run(network, tuple(rows)).copy())
    monkeypatch.setattr(parser, "_language", Parser)
