"""nova-compute with a fake driver of the class and size in the [lab] section.

Its live migrations wait for as long as HOLD exists, and one fails for each time that FAIL is made.
"""

import pathlib
import time
from typing import Any

from nova.cmd import compute
from nova.virt import fake
from oslo_config import cfg
from oslo_utils import importutils

CONF = cfg.CONF
SIZES = ("vcpus", "memory_mb", "local_gb")
HOLD = pathlib.Path("/srv/lab/hold-migrations")
FAIL = pathlib.Path("/srv/lab/fail-a-migration")


def take(path: pathlib.Path) -> bool:
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    return True


def make_driver(virtapi: Any) -> Any:
    base: Any = importutils.import_class(CONF.lab.driver)
    aborted: set[str] = set()

    class LabDriver(base):
        vcpus, memory_mb, local_gb = (CONF.lab[size] for size in SIZES)

        def get_available_resource(self, nodename: str) -> Any:
            resources = super().get_available_resource(nodename)
            # The fake draws a new UUID at each start, and reports a disk with nothing free.
            resources.update(uuid=CONF.lab.node_uuid, disk_available_least=None)
            return resources

        def get_nodenames_by_uuid(self, refresh: bool = False) -> dict[str, str]:
            return {CONF.lab.node_uuid: CONF.host}

        def live_migration(
            self, context: Any, instance: Any, dest: str, post: Any, recover: Any, block: bool, data: Any
        ) -> None:
            aborted.discard(instance.uuid)
            while HOLD.exists() and instance.uuid not in aborted:
                time.sleep(0.1)
            if instance.uuid in aborted:
                recover(context, instance, dest, data, migration_status="cancelled")
            elif instance.uuid not in self.instances or take(FAIL):
                recover(context, instance, dest, data)
            else:
                super().live_migration(context, instance, dest, post, recover, block, data)

        def live_migration_abort(self, instance: Any) -> None:
            aborted.add(instance.uuid)

        def post_live_migration(
            self, context: Any, instance: Any, block_device_info: Any, migrate_data: Any = None
        ) -> None:
            self.destroy(context, instance, None, block_device_info)

    return LabDriver(virtapi)


def main() -> None:
    CONF.register_opts([cfg.StrOpt("driver"), cfg.StrOpt("node_uuid"), *map(cfg.IntOpt, SIZES)], "lab")
    fake.LabDriver = make_driver  # nova loads drivers only from under nova.virt
    compute.main()
