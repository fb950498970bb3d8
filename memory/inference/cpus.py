"""How many CPUs this process may use. In a container or under systemd, that is fewer than the machine has."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cpus(root: Path = Path("/")) -> int:
    """Count the CPUs that we may run on, or fewer if a control group's quota allows fewer."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return min([len(os.sched_getaffinity(0)), *map(math.ceil, _quotas(root))])


def _quotas(root: Path) -> Iterator[float]:
    """The quota, in CPUs, of our control group and of each above it, in versions 1 and 2."""
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers:
            mount, files = root / "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = root / "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError):  # a container sees only its own group, at the top
                quota, period = " ".join((mount / folder / name).read_text() for name in files).split()
                if quota.isdecimal():  # else "max" or -1
                    yield int(quota) / int(period)
