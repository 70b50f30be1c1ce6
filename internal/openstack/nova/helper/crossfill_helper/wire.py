"""Lines of JSON to and from crossfill. This is the first module to run."""

from __future__ import annotations

import json
import os
import signal
from typing import Any

# It must patch the standard library before anything else of nova's is imported.
import nova.cmd.scheduler  # noqa: F401

Json = Any

# A class that prints or reads must not reach these. Under eventlet, a class's own threads run while they wait.
_in, _out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)

# systemd and a terminal signal all of crossfill's processes, and crossfill still needs this one to finish its calls.
for _signal in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
    signal.signal(_signal, signal.SIG_IGN)

patience = 0


def receive() -> Json:
    """Return None once crossfill has gone."""
    signal.alarm(0)
    line = _in.readline()
    signal.alarm(patience)
    return json.loads(line) if line else None


def send(**message: Json) -> None:
    """Each message restarts crossfill's timeout. The alarm ends a process that hangs after crossfill has gone."""
    signal.alarm(patience)
    _out.write(json.dumps(message, allow_nan=False).encode() + b"\n")
    _out.flush()
