"""Lines of JSON to and from crossfill. This is the first module to run."""

from __future__ import annotations

import json
import os
import signal
import threading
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
# Each thread answers in the lane of its call.
local = threading.local()
local.lane = 0
_busy: set[int] = set()
_writing = threading.Lock()


def receive() -> Json:
    """Return None once crossfill has gone."""
    if not (line := _in.readline()):
        return None
    call = json.loads(line)
    local.lane = call.get("lane", 0)
    with _writing:
        _busy.add(local.lane)
        signal.alarm(patience)
    return call


def send(last: bool = False, **message: Json) -> None:
    """Each message restarts crossfill's timeout. The alarm ends a process that hangs after crossfill has gone."""
    # A thread that a class has started speaks for no call.
    if (lane := getattr(local, "lane", None)) is None:
        return
    line = json.dumps({"lane": lane, **message}, allow_nan=False).encode() + b"\n"
    with _writing:
        if last:
            _busy.discard(lane)
        signal.alarm(patience if _busy else 0)
        _out.write(line)
        _out.flush()


def finish(**message: Json) -> None:
    send(last=True, **message)
