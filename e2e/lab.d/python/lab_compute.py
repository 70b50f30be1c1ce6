"""nova-compute with a fake driver of the class and size in the [lab] section."""

from typing import Any

from nova.cmd import compute
from nova.virt import fake
from oslo_config import cfg
from oslo_utils import importutils

CONF = cfg.CONF
SIZES = ("vcpus", "memory_mb", "local_gb")


def make_driver(virtapi: Any) -> Any:
    base: Any = importutils.import_class(CONF.lab.driver)

    class LabDriver(base):
        vcpus, memory_mb, local_gb = (CONF.lab[size] for size in SIZES)

        def get_available_resource(self, nodename: str) -> Any:
            resources = super().get_available_resource(nodename)
            # The fake draws a new UUID at each start, and reports a disk with nothing free.
            resources.update(uuid=CONF.lab.node_uuid, disk_available_least=None)
            return resources

        def get_nodenames_by_uuid(self, refresh: bool = False) -> dict[str, str]:
            return {CONF.lab.node_uuid: CONF.host}

        def post_live_migration(
            self, context: Any, instance: Any, block_device_info: Any, migrate_data: Any = None
        ) -> None:
            self.destroy(context, instance, None, block_device_info)

    return LabDriver(virtapi)


def main() -> None:
    CONF.register_opts([cfg.StrOpt("driver"), cfg.StrOpt("node_uuid"), *map(cfg.IntOpt, SIZES)], "lab")
    fake.LabDriver = make_driver  # nova loads drivers only from under nova.virt
    compute.main()
