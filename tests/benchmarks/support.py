"""Score the local stage of the judge of support on labelled claims: `make bench-support DATA=FILE`."""

import argparse
import json
import os

import django

from tests.training.labelled_claims import read_claims


def measure(rows):
    """Shares of the false claims, of the true ones, and of all."""
    from memory.support import Claim
    from memory.support.screening import screen

    verdicts = list(zip(rows, screen([Claim(row.claim, [row.evidence]) for row in rows]), strict=True))
    accepted = [bool(verdict and verdict.is_supported) for row, verdict in verdicts if not row.is_true]
    refused = [bool(verdict and not verdict.is_supported) for row, verdict in verdicts if row.is_true]
    left = [verdict is None for _, verdict in verdicts]
    counted = {"false_accepted": accepted, "true_refused": refused, "left_to_llm": left}
    shares = {name: round(sum(it) / len(it), 4) if it else None for name, it in counted.items()}
    return shares | {"false_claims": len(accepted), "true_claims": len(refused)}


def main():
    from hindsight_web.embedded.downloads import fetch_models

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="lines of JSON, each with `claim`, `evidence` and `label`")
    try:
        rows = read_claims(parser.parse_args().file)
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"cannot read the claims: {error!r}")
    fetch_models(for_llm=True)
    print(json.dumps(measure(rows)))


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    django.setup()
    main()
