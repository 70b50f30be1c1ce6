"""Runs OpenStack Watcher's vm_workload_consolidation on the cloud on stdin, and prints what it plans."""

import json
import sys
import time
import uuid
from typing import Any

from watcher.decision_engine.model import element, model_root
from watcher.decision_engine.strategy.strategies import vm_workload_consolidation

# Watcher divides by a host's disk, which these clouds do not have.
HOST_DISK_GB = 1_000_000


class FullyBusy:
    """The telemetry of VMs that use all that their flavors give, so that Watcher packs by flavor."""

    def get_instance_cpu_usage(self, **_: Any) -> int:
        return 100

    def get_instance_ram_usage(self, resource: Any, **_: Any) -> Any:
        return resource.memory

    def get_instance_root_disk_size(self, resource: Any, **_: Any) -> Any:
        return resource.disk


def model_of(hosts: list[dict[str, Any]]) -> Any:
    model = model_root.ModelRoot()
    for host in hosts:
        node = element.ComputeNode(
            uuid=str(uuid.uuid4()),
            hostname=host["name"],
            vcpus=host["vcpus"],
            memory=host["ram_mb"],
            disk=HOST_DISK_GB,
            vcpu_reserved=0,
            memory_mb_reserved=0,
            disk_gb_reserved=0,
            vcpu_ratio=1.0,
            memory_ratio=1.0,
            disk_ratio=1.0,
        )
        model.add_node(node)
        for vm in host["vms"] or []:
            instance = element.Instance(
                uuid=str(uuid.uuid4()), name=vm["name"], vcpus=vm["vcpus"], memory=vm["ram_mb"], disk=1
            )
            model.add_instance(instance)
            model.map_instance(instance, node)
    return model


def main() -> None:
    model = model_of(json.load(sys.stdin))
    strategy = vm_workload_consolidation.VMWorkloadConsolidation(config=None)
    strategy._compute_model, strategy._datasource_backend = model, FullyBusy()
    began = time.process_time()
    strategy.do_execute()
    seconds = time.process_time() - began
    moved = [
        model.get_instance_by_uuid(action["input_parameters"]["resource_id"])
        for action in strategy.solution.actions
        if action["action_type"] == "migrate"
    ]
    in_use = sum(bool(model.get_node_instances(node)) for node in model.get_all_compute_nodes().values())
    ram_mb = sum(instance.memory for instance in moved)
    json.dump({"hosts": in_use, "moves": len(moved), "ram_mb": ram_mb, "seconds": seconds}, sys.stdout)


main()
