"""Run one of Django's commands, as manage.py does."""

import argparse
import os
import sys
from contextlib import nullcontext

from django.core.management import execute_from_command_line

from hindsight_web.embedded import StartupError, downloads, services

NEED_NO_SERVICES = {"help", "--help", "-h", "version", "--version", "check", "diffsettings", "spectacular"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def run(options: argparse.Namespace) -> None:
    main(["hindsight-web manage", *options.arguments])


def main(argv: list[str] | None = None) -> None:
    argv = argv or sys.argv
    os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    command = argv[1] if argv[1:] else "help"
    try:
        if command == "runserver":
            downloads.fetch_models()
        with nullcontext() if command in NEED_NO_SERVICES or services.are_running() else services.running():
            execute_from_command_line(argv)
    except StartupError as error:
        sys.exit(f"hindsight-web: {error}")
