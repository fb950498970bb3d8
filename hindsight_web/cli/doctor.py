"""Name what is wrong with this installation, and the remedy. The server may be running or not."""

import argparse
import sys

import django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Give it the server's settings. It mends nothing, and makes one small call to the LLM."


def run(options: argparse.Namespace) -> None:
    django.setup()
    from hindsight_web.doctor import examine

    problems = 0
    for finding in examine():
        problems += finding.is_problem
        print(f"{'FAIL' if finding.is_problem else 'ok':<5}{finding.subject:<11}{finding.text}", flush=True)
    sys.exit(1 if problems else 0)
