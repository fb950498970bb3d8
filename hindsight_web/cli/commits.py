"""Date the files of a git checkout by their last commits."""

import os
import subprocess
from pathlib import Path

LOG = ["log", "--format=%x01%aI %P", "--name-status", "--find-renames=100%", "--relative", "-z", "--", "."]


def commit_times(folder: Path) -> dict[Path, str]:
    """When each file below a folder was last changed. One that was edited since its commit has no time."""
    is_shallow = _git(folder, "rev-parse", "--is-shallow-repository").strip() == "true"
    times: dict[str, str] = {}
    later_names: dict[str, str] = {}  # a file that was only moved is as old as it was before
    for commit in _git(folder, *LOG).split("\x01")[1:]:
        header, *rest = commit.split("\0")
        time, *parents = header.split()
        if is_shallow and not parents:
            continue  # where the history was cut off, every file looks new
        fields = iter(rest)
        for status in filter(None, map(str.strip, fields)):
            name = next(fields)
            if status.startswith("R"):
                new_name = next(fields)
                later_names[name] = later_names.get(new_name, new_name)
            elif status != "D":
                times.setdefault(later_names.get(name, name), time)
    edited = _git(folder, "diff", "HEAD", "--name-only", "--no-renames", "--relative", "-z").split("\0")
    return {folder / name: times[name] for name in times.keys() - edited}


def _git(folder: Path, *arguments: str) -> str:
    """What git prints. Nothing, outside a checkout or on a machine with no git."""
    command = ["git", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false", *arguments]
    try:
        return os.fsdecode(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    except (OSError, subprocess.CalledProcessError):
        return ""
