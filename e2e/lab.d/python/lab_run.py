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
OTHER_RPC_SERVICES = ("cinder.cmd.scheduler", "cinder.cmd.volume", "heat.cmd.engine", "masakari.cmd.engine")


def main() -> None:
    module = sys.argv.pop(1)
    # nova names a service after its script.
    sys.argv[0] = NOVA_SERVICES.get(module, module.split(".")[0] + "-manage")
    if module in NOVA_SERVICES:
        importlib.import_module("nova.monkey_patch")
        importlib.import_module("lab_rpc").patch()
    command = importlib.import_module(module)
    if module in OTHER_RPC_SERVICES:  # after the import, in which each sets eventlet up
        importlib.import_module("lab_rpc").patch()
    sys.exit(command.main())


if __name__ == "__main__":
    main()
