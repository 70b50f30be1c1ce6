"""A Cinder back end for hosts that run no guests. Cinder's own fake needs the libraries of its unit tests."""

from typing import Any

from cinder.volume import driver


class StoreNothing(driver.VolumeDriver):
    def get_volume_stats(self, refresh: bool = False) -> dict[str, object]:
        return {
            "volume_backend_name": "lab",
            "vendor_name": "lab",
            "driver_version": "1",
            "storage_protocol": "iSCSI",
            "total_capacity_gb": 10000,
            "free_capacity_gb": 10000,
        }

    def clone_image(self, *args: Any) -> tuple[None, bool]:
        return None, True

    def initialize_connection(self, *args: Any) -> dict[str, object]:
        return {"driver_volume_type": "iscsi", "data": {}}

    def do_nothing(self, *args: Any, **kwargs: Any) -> None:
        pass

    check_for_setup_error = create_volume = delete_volume = do_nothing
    create_export = ensure_export = remove_export = terminate_connection = do_nothing
