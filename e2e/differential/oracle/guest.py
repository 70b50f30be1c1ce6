"""Random flavors, images and devices."""

import random

from nova import objects

from .chance import IMAGES, PHYSNETS, Json, draw, new_uuid

PCI_IN_PLACEMENT = objects.service.SERVICE_VERSION > 64  # after Zed
AFTER_EPOXY = objects.service.SERVICE_VERSION > 68

MATCHED_SPECS = {
    "capabilities:cpu_info:arch": ["x86_64", "s== aarch64", "s!= aarch64", "<or> x86_64 <or> ppc", "s>= b", "s< b"],
    "capabilities:cpu_info:features": ["<in> aes", "<all-in> aes avx2", "['aes']", "<in> 'aes',"],
    "capabilities:cpu_info:topology": ["{'sockets': 2, 'cores': 8}"],
    "capabilities:cpu_info:topology:cores": [">= 8", "== 8.0", "!= 8"],
    "capabilities:cpu_info:smt": ["True"],
    "capabilities:cpu_info:clock": ["2.0", "2"],
    "capabilities:cpu_info:vendor": ["O'Neil", "s> B", "s<= Intel"],
    "capabilities:free_ram_mb": ["= 20000", "<= 30000", ">="],
    "capabilities:cpu_allocation_ratio": ["16.0", "s== 1.1", "= 2"],
    "capabilities:supported_instances": ["<in> aarch64"],
    "capabilities:host_ip": ["<in> 192.0"],
    "capabilities:boot:mode": ["uefi"],
    "capabilities:stats:rack": ["a1"],
    "hw:maxphysaddr_bits": ["42"],
    "hypervisor_type": ["QEMU", "s!= QEMU"],
    "num_io_ops": ["<= 4"],
    "rack": ["a1", "<or> a1 <or> b2"],
    "ssd": ["true"],
    "aggregate_instance_extra_specs:reservation": ["r1"],
    "blazar:preemptible": ["true"],
}
PLACEMENT_SPECS = {
    "resources:VCPU": ["0", "3", "-1"],
    "resources:MEMORY_MB": ["0", "lots"],
    "resources:DISK_GB": ["0", " 7 "],
    "resources:CUSTOM_BAREMETAL": ["1"],
    "resources:UNKNOWN": ["1"],
    "resources1:VGPU": ["1", "0"],
    "resources_a-b:VCPU": ["2"],
    "resources2:PCPU": ["2"],
    "trait1:CUSTOM_GOLD": ["required"],
    "trait:CUSTOM_GOLD": ["required", "forbidden", "preferred"],
    "trait:HW_CPU_X86_AVX2": ["required"],
    "group_policy": ["none", "isolate", "other"],
    "hw:pmem": ["4GB, small-one,4GB"],
    "hw:tpm_version": ["1.2", "2.0"],
    "hw:tpm_secret_security": ["host", "other"],
    "hw:pci_numa_affinity_policy": ["socket", "preferred"],
    "os:secure_boot": ["required", "optional", "maybe"],
    "hw:maxphysaddr_mode": ["emulate", "passthrough"],
    "hw:virtio_packed_ring": ["true", "no"],
    "hw:ephemeral_encryption": ["true", "false"],
    "hw:ephemeral_encryption_format": ["luks", "plain"],
    "hw:sound_model": ["virtio", "ich9"],
    "accel:device_profile": ["fpga"],
    "quota:vif_inbound_average": ["125000"],
}
IMAGE_PROPERTIES = {
    "hw_architecture": ["x86_64", "amd64", "aarch64", "i386"],
    "img_hv_type": ["kvm", "qemu", "xapi"],
    "hw_vm_mode": ["hvm", "pv", "baremetal"],
    "img_hv_requested_version": [">=6.2", ">6.2.0, <8.0", "==7.0", "!=7.0.0"],
    "hw_qemu_guest_agent": ["yes", "no"],
    "hw_disk_bus": ["virtio", "scsi"],
    "hw_vif_model": ["e1000", "spapr-vlan"],
    "hw_video_model": ["qxl"],
    "hw_emulation_architecture": ["s390x", "i686"],
}
RARE_IMAGE_PROPERTIES = {
    "trait:CUSTOM_GOLD": ["required"],
    "hw_viommu_model": ["intel"],
    "os_secure_boot": ["required", "disabled"],
    "hw_tpm_version": ["2.0"],
    "hw_virtio_packed_ring": ["true", "false"],
    "hw_ephemeral_encryption": ["true"],
    "hw_pci_numa_affinity_policy": ["socket"],
    "hw_cdrom_bus": ["sata"],
}
NEWER_FEATURES: list[tuple[Json, str, list[str]]] = [
    ({"hw:mem_encryption": "true"}, "mem_encryption_model", ["amd-sev", "amd-sev-es", "amd-sev-snp"]),
    ({"hw:tpm_version": "2.0"}, "tpm_secret_security", ["user", "host", "deployment"]),
    ({}, "sound_model", ["virtio", "usb"]),
    ({}, "usb_model", ["qemu-xhci", "nec-xhci"]),
]


def numa_specs(rng: random.Random, vcpus: int) -> Json:
    specs = draw(
        rng, {"hw:numa_nodes": ["1", "2", "2"], "hw:mem_page_size": ["small", "large", "any", "2048", "1GB"]}, 0.5
    )
    if specs.get("hw:numa_nodes") == "2" and vcpus > 2 and rng.random() < 0.4:
        specs |= {
            "hw:numa_cpus.0": "0",
            "hw:numa_cpus.1": f"1-{vcpus - 1}",
            "hw:numa_mem.0": "512",
            "hw:numa_mem.1": "1536",
        }
    policy = rng.choice(["shared", "dedicated", "dedicated", "mixed"])
    specs["hw:cpu_policy"] = policy
    if policy != "shared":
        specs |= draw(
            rng,
            {
                "hw:cpu_thread_policy": ["prefer", "isolate", "require"],
                "hw:emulator_threads_policy": ["isolate", "share"],
            },
            0.45,
        )
    if policy == "mixed":
        mask = rng.choice(["0", "^0", "1", f"0-{vcpus - 1},^1"])
        specs |= rng.choice([{"hw:cpu_dedicated_mask": mask}, {"hw:cpu_realtime": "yes", "hw:cpu_realtime_mask": mask}])
    return specs


def add_newer_features(rng: random.Random, specs: Json, properties: Json) -> None:
    """Ask for one of the things that came after Epoxy, in the flavor, the image or both."""
    needs, key, values = rng.choice(NEWER_FEATURES)
    specs |= needs | draw(rng, {f"hw:{key}": values}, 0.7)
    # nova ignores a property that it does not know, and refuses a value that it does not know.
    if (field := objects.ImageMetaProps.fields.get(f"hw_{key}")) is not None:
        properties |= draw(rng, {f"hw_{key}": [value for value in values if value in field.valid_values]}, 0.4)
    if key == "mem_encryption_model":
        properties |= {"hw_firmware_type": "uefi", "hw_firmware_stateless": "true"}


def make_flavor_and_image(rng: random.Random, numa: bool) -> tuple[objects.Flavor, Json]:
    """The image is as Glance gives it."""
    vcpus = rng.choice([2, 2, 4, 6])
    specs = draw(rng, MATCHED_SPECS, rng.choice([0, 0.05, 0.1])) | draw(
        rng, PLACEMENT_SPECS, rng.choice([0, 0.08, 0.2])
    )
    specs |= draw(rng, {"aggregate_instance_extra_specs:speed": [">= 20", "10", "<or> 25 <or> 40", "s!= 25"]}, 0.5)
    properties = draw(rng, IMAGE_PROPERTIES, 0.25) | draw(rng, {"os_distro": ["debian", "fedora"]}, 0.5)
    properties |= draw(rng, RARE_IMAGE_PROPERTIES, 0.04)
    if numa:
        specs |= numa_specs(rng, vcpus)
        # Either may come from the image instead.
        for key in ("cpu_policy", "cpu_thread_policy"):
            if f"hw:{key}" in specs and rng.random() < 0.2:
                properties[f"hw_{key}"] = specs.pop(f"hw:{key}")
    if specs.get("hw:tpm_version") == "2.0":
        specs |= draw(rng, {"hw:tpm_model": ["tpm-crb", "tpm-tis"]}, 0.5)
    if rng.random() < 0.3:
        properties |= {"hw_firmware_type": "uefi"} | draw(rng, {"hw_firmware_stateless": ["true", "false"]}, 0.2)
        specs |= draw(rng, {"hw:mem_encryption": ["true", "false"], "hw:mem_encryption_model": ["amd-sev-es"]}, 0.2)
    if AFTER_EPOXY and rng.random() < 0.2:
        add_newer_features(rng, specs, properties)
    flavor = objects.Flavor(
        id=1,
        flavorid="f1",
        name=rng.choice(["small", "large"]),
        vcpus=vcpus,
        memory_mb=2048,
        root_gb=rng.choice([0, 20]),
        ephemeral_gb=rng.choice([0, 5]),
        swap=rng.choice([0, 1, 1024, 1500]),
        extra_specs=specs,
        rxtx_factor=1.0,
        vcpu_weight=0,
        disabled=False,
        is_public=True,
        description=None,
        created_at="2029-05-06T07:08:09Z",
        updated_at=None,
        deleted_at=None,
        deleted=False,
    )
    image = {
        "id": rng.choice(IMAGES),
        "name": "image",
        "disk_format": rng.choice(["qcow2", "raw", "gpt"]),
        "min_ram": 0,
        "created_at": "2029-01-02T03:04:05Z",
        "tags": ["base"],
        "properties": properties,
    }
    return flavor, image


def make_pci_request(rng: random.Random) -> objects.InstancePCIRequest:
    policy = rng.choice([None, "legacy", "required", "preferred", "socket"])
    request = objects.InstancePCIRequest(
        request_id=new_uuid(rng), numa_policy=policy, count=1, requester_id=None, alias_name=None
    )
    kind = draw(rng, {"dev_type": ["type-VF", "type-PF", "vdpa"]}, 0.2)
    if rng.random() < 0.4:
        request.requester_id = new_uuid(rng)
        request.spec = [
            {"physical_network": rng.choice([*PHYSNETS, None]), "remote_managed": str(rng.random() < 0.2)} | kind
        ]
    else:
        tags: dict[str, list[str | None]] = {
            "vendor_id": ["8086", "10de"],
            "product_id": ["1520"],
            "resource_class": ["gpu" if PCI_IN_PLACEMENT else None],
            "live_migratable": ["true"],
        }
        request.alias_name, request.count = "device", rng.choice([1, 1, 2, 3])
        request.spec = [draw(rng, tags, 0.35) | kind for _ in range(rng.choice([1, 1, 2]))]
    return request
