"""crossfill's helper. Its modules come on standard input, so that it needs no file."""

import json
import os
import sys
import traceback
import types


def run() -> None:
    if not sys.path[0]:
        del sys.path[0]  # the working directory, from which nova-scheduler imports nothing
    start = json.loads(sys.stdin.buffer.readline())
    package = sys.modules["crossfill_helper"] = types.ModuleType("crossfill_helper")
    package.__path__ = []
    for name, source in start["modules"]:
        module = sys.modules[f"crossfill_helper.{name}"] = types.ModuleType(f"crossfill_helper.{name}")
        module.__package__ = package.__name__
        setattr(package, name, module)
        exec(compile(source, f"<crossfill_helper.{name}>", "exec"), vars(module))
    package.main.serve(start["args"], start["lists"] or {}, start["timeout"])


# An orderly exit would wait for a class's threads, and print eventlet's errors after the one that matters.
try:
    run()
except BaseException:
    traceback.print_exc()
    sys.stderr.flush()
    os._exit(1)
os._exit(0)
