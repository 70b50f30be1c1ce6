"""Runs an OpenStack command by its module, since Debian's library packages have no scripts.

Usage: python3 -m lab_run nova.cmd.scheduler --config-file nova.conf
"""

import importlib
import sys

NOVA_SERVICES = {
    "nova.cmd.conductor": "nova-conductor",
    "nova.cmd.scheduler": "nova-scheduler",
    "lab_compute": "nova-compute",
}


def main() -> None:
    module = sys.argv.pop(1)
    # nova names a service after its script.
    sys.argv[0] = NOVA_SERVICES.get(module, module.split(".")[0] + "-manage")
    if module in NOVA_SERVICES:
        importlib.import_module("nova.monkey_patch")
        importlib.import_module("lab_rpc").patch()
    sys.exit(importlib.import_module(module).main())


if __name__ == "__main__":
    main()
