"""Imports nova once, and forks a helper for each process whose id comes on a pipe.

The helper runs as it is. Only the clock and nova's databases are played, as they are for the stock scheduler.

usage: python3 forker.py FOLDER
"""

import gc
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any
from unittest import mock

del sys.path[0]  # this folder's modules are not top-level ones

import nova.cmd.scheduler  # noqa: E402, F401
from nova import objects  # noqa: E402
from nova.scheduler import filters, weights  # noqa: E402
from oslo_utils import timeutils  # noqa: E402

from oracle.chance import NOW  # noqa: E402

FOLDER = Path(sys.argv[1])


def fill_metadata(servers: Any) -> None:
    hosts = json.loads((FOLDER / "hosts.json").read_text())
    stored = {uuid: metadata for host in hosts for uuid, metadata in host["Servers"].items()}
    for server in servers:
        server.image_ref, server.system_metadata = "", stored.get(server.uuid, {})


def become_helper(caller: int) -> None:
    for fd, mode in enumerate([os.O_RDONLY, os.O_WRONLY, os.O_WRONLY]):
        os.dup2(os.open(f"/proc/{caller}/fd/{fd}", mode), fd)
    sys.stdin = open(0)
    exec(Path(f"/proc/{caller}/cmdline").read_text().split("\0")[-2], {})


def main() -> None:
    filters.all_filters()
    weights.all_weighers()
    timeutils.set_time_override(NOW)
    for target, replacement in {
        "nova.objects.InstanceList.fill_metadata": fill_metadata,
        "nova.objects.CellMapping.get_by_uuid": lambda *_: None,
        "nova.objects.Service.get_by_compute_host": lambda *_: objects.Service(id=1, disabled_reason=None),
    }.items():
        mock.patch(target, replacement, create=True).start()  # Zed lacks one
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with open(FOLDER / "callers", "r+b", buffering=0) as callers:
        for line in callers:
            if os.fork() == 0:
                become_helper(int(line))


main()
