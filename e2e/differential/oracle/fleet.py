"""Random compute nodes and aggregates, as nova stores them."""

import json
import random

from nova import objects

from .chance import CELLS, MULTIPLIERS, PHYSNETS, PROJECTS, ZONES, Json, draw, new_uuid, some

CPU_INFOS = [
    {
        "arch": "x86_64",
        "vendor": "Intel",
        "features": ["aes", "avx2"],
        "maxphysaddr": {"bits": 46},
        "topology": {"sockets": 2, "cores": 8},
    },
    {"arch": "aarch64", "vendor": "O'Neil", "features": ["aes"], "maxphysaddr": {"bits": 40}, "smt": True},
    {"arch": "x86_64", "vendor": "AMD", "features": [], "clock": 2.0},
]
PLATFORMS = [["x86_64", "kvm", "hvm"], ["i686", "qemu", "hvm"], ["aarch64", "kvm", "hvm"], ["x86_64", "xen", "xen"]]
METADATA = {
    "availability_zone": [*ZONES, "blazar_pool"],
    "filter_tenant_id": [*PROJECTS, "green", "green, red"],
    "filter_tenant_id_2": PROJECTS,
    "instance_type": ["small", "small, large", "other"],
    "ssd": ["true", "false", "true,false"],
    "os_distro": ["debian", "fedora, debian", "windows"],
    "hw_qemu_guest_agent": ["True", "yes"],
    "max_io_ops_per_host": ["2", " 6 ", "many"],
    "max_instances_per_host": ["3", "1_0", "2.5"],
    "trait:CUSTOM_GOLD": ["required", "forbidden"],
    "trait:HW_CPU_HYPERTHREADING": ["required"],
    "blazar:owner": PROJECTS,
    "red": ["blazar:tenant"],
}
OVERRIDES = {key: ["0", "2.5", "-1", "1e3", "0.1", "big"] for key in [*MULTIPLIERS, "metrics_weight_multiplier"]}


def make_aggregate(rng: random.Random, name: str, hosts: list[str]) -> Json:
    metadata = draw(rng, METADATA, 0.25) | draw(rng, OVERRIDES, 0.15)
    metadata |= draw(rng, {"speed": ["10", "25", "10, 40"]}, 0.8)
    return {"uuid": new_uuid(rng), "name": name, "metadata": metadata, "hosts": some(rng, hosts, 0.4)}


def make_cell(rng: random.Random, index: int, threads: int, overlap: bool) -> objects.NUMACell:
    cores = [{index * 100 + core + 20 * t for t in range(threads)} for core in range(rng.choice([2, 4, 6, 8]))]
    cpus = sorted(set().union(*cores))
    shared = cpus if overlap else cpus[: rng.choice([0, 2, 3, 4])]
    dedicated = set(cpus if overlap else cpus[len(shared) :])
    sizes = [4, *some(rng, [2048, 1048576], 0.7)] if rng.random() < 0.9 else []
    pages = []
    for size in rng.sample(sizes, len(sizes)):
        total = rng.choice([2, 4, 8]) * 1048576 // size
        used, reserved = total * rng.choice([0, 0, 1, 3]) // 4, total // rng.choice([4, 10**9])
        pages.append(objects.NUMAPagesTopology(size_kb=size, total=total, used=used, reserved=reserved))
    cell = objects.NUMACell(
        id=index,
        socket=index // 2 if rng.random() < 0.95 else None,
        cpuset=set(shared),
        pcpuset=dedicated,
        cpu_usage=rng.choice([0, 0, 2, 7]),
        pinned_cpus=set(some(rng, sorted(dedicated), rng.choice([0, 0.3, 0.6]))),
        siblings=[core & dedicated for core in cores if core & dedicated],
        memory=rng.choice([4096, 8192]),
        memory_usage=rng.choice([0, 0, 1024, 3584]),
        mempages=pages,
    )
    if rng.random() < 0.7:
        cell.network_metadata = objects.NetworkMetadata(
            physnets=set(some(rng, PHYSNETS, 0.3)), tunneled=rng.random() < 0.3
        )
    return cell


def make_pool(rng: random.Random, cells: int) -> Json:
    return {
        "vendor_id": rng.choice(["8086", "10DE"]),
        "product_id": rng.choice(["1520", "1521"]),
        "numa_node": rng.choice([None, *range(cells)]),
        "count": rng.choice([1, 1, 2, 4, 60]),
        "dev_type": rng.choice(["type-VF"] * 4 + ["type-PF", "type-PCI", "vdpa"]),
        "remote_managed": rng.choice(["false"] * 4 + ["true"]),
        "rp_uuid": new_uuid(rng),
    } | draw(rng, {"physical_network": [*PHYSNETS, None], "live_migratable": ["true", "false"]}, 0.7)


def make_metrics(rng: random.Random) -> list[Json]:
    values = {"cpu.frequency": rng.randrange(800, 4000), "cpu.percent": rng.randrange(100) / 100}
    return [
        {"name": name, "value": values[name], "timestamp": "2030-01-01T00:00:00.000000", "source": "driver"}
        for name in some(rng, list(values), 0.8)
    ]


def make_host(rng: random.Random, name: str, node: str) -> Json:
    cells, threads, overlap = rng.choice([0, 1, 2, 2, 2, 4, 4]), rng.choice([1, 2, 2, 4]), rng.random() < 0.2
    topology = objects.NUMATopology(cells=[make_cell(rng, i, threads, overlap) for i in range(cells)])
    pools = [make_pool(rng, cells) for _ in range(rng.choice([0, 2, 5, 8]))]
    pool_list = objects.PciDevicePoolList(objects=[objects.PciDevicePool.from_dict(pool) for pool in pools])
    stats = draw(
        rng,
        {
            "num_instances": ["0", "2", "9", "60"],
            "io_workload": ["0", "1", "5", "9"],
            "failed_builds": ["0", "0", "0", "1", "3"],
            "rack": ["a1", "b2"],
            "boot": ['{"mode": "uefi"}'],
        },
        0.8,
    )
    row = {
        "uuid": new_uuid(rng),
        "host": name,
        "hypervisor_hostname": node,
        "vcpus": rng.choice([8, 31, 64]),
        "vcpus_used": rng.randrange(80),
        "memory_mb": rng.choice([16384, 65536]),
        "free_ram_mb": rng.randrange(-4000, 60000),
        "local_gb": 2000,
        "local_gb_used": rng.randrange(900),
        "free_disk_gb": rng.randrange(-50, 1100),
        "disk_available_least": rng.choice([None, rng.randrange(-50, 1100)]),
        "cpu_allocation_ratio": rng.choice([None, 0.0, 1.0, 1.1, 16.0]),
        "ram_allocation_ratio": rng.choice([None, 0.9, 1.5]),
        "disk_allocation_ratio": rng.choice([None, 1.0]),
        "host_ip": rng.choice(["192.0.2.5", "192.0.2.200", "198.51.100.7", "2001:db8::7"]),
        "hypervisor_type": rng.choice(["QEMU", "ironic"]),
        "hypervisor_version": rng.choice([0, 6002000, 7000000, 8001002]),
        "cpu_info": rng.choice(["", *map(json.dumps, CPU_INFOS)]),
        "supported_instances": json.dumps(some(rng, PLATFORMS, 0.7)),
        "stats": json.dumps(stats),
        "metrics": json.dumps(make_metrics(rng)),
        "numa_topology": json.dumps(topology.obj_to_primitive()) if cells else None,
        "pci_stats": json.dumps(pool_list.obj_to_primitive() if rng.random() < 0.9 else pools),
    }
    images = {
        "image_os_distro": ["debian", "fedora"],
        "image_hw_qemu_guest_agent": ["yes", "False"],
        "image_hw_disk_bus": ["virtio", "scsi"],
        "image_architecture": ["amd64", "x86_64"],
        "image_hw_numa_nodes": ["2"],
    }
    return {
        "row": row,
        "cell": rng.choice(CELLS),
        "pools": pools,
        "servers": {new_uuid(rng): draw(rng, images, 0.6) for _ in range(rng.randrange(4))},
        "service": {
            "disabled": rng.random() < 0.05,
            "forced_down": rng.random() < 0.03,
            "silent_for": rng.choice([3] * 20 + [25, 26, 60, 61, -61]),
        },
    }


def make_hosts(rng: random.Random) -> list[Json]:
    hosts = [make_host(rng, f"Host{i}", f"node{i}") for i in range(rng.randint(3, 7))]
    if rng.random() < 0.1:
        # As under Ironic, one service has two nodes.
        shared = {key: hosts[0][key] for key in ("cell", "servers", "service")}
        hosts.append(make_host(rng, "Host0", "second") | shared)
    return hosts
