"""Random boots, each with the RequestSpec that nova-api makes of it. `crossfill try` must make the same."""

import copy
import json
import random

import nova.conf
from nova import exception, objects
from nova.pci import request as pci
from nova.virt import hardware

from .chance import Json, draw
from .guest import PCI_IN_PLACEMENT, make_flavor_and_image

CONF = nova.conf.CONF
GPU = {"name": "gpu", "vendor_id": "10de", "product_id": "1eb8", "device_type": "type-PF"}
NIC = {"name": " nic", "vendor_id": "8086", "product_id": "1520", "numa_policy": "preferred"}
ALIASES = [
    GPU,
    NIC | ({"resource_class": "fast nic", "traits": "HW_NIC_SRIOV,gold,custom_a"} if PCI_IN_PLACEMENT else {}),
]
SPECS = {
    "pci_passthrough:alias": ["gpu:1", "nic:2", "gpu:2, nic:1"],
    "hw:pci_numa_affinity_policy": ["required"],
    "trait:HW_CPU_HYPERTHREADING": ["required", "forbidden"],
}
PROPERTIES = {"hw_mem_page_size": ["2MB", "small", "1048576"], "architecture": ["amd64"], "unknown": ["1"]}


def make_boot(rng: random.Random) -> tuple[objects.Flavor, Json]:
    flavor, image = make_flavor_and_image(rng, rng.random() < 0.7)
    specs, properties = flavor.extra_specs, image["properties"]
    specs.update(draw(rng, SPECS, 0.4))
    properties.update(draw(rng, PROPERTIES, 0.2))
    if specs.get("hw:cpu_policy") == "dedicated" and rng.random() < 0.4:
        del specs["hw:cpu_policy"]
        specs["resources:PCPU"] = str(flavor.vcpus)
    if rng.random() < 0.3:
        properties.update({key.replace(":", "_"): specs.pop(key) for key in list(specs) if key.startswith("hw:numa_")})
    return flavor, image


def make_draft(rng: random.Random) -> Json:
    in_placement = PCI_IN_PLACEMENT and rng.random() < 0.5
    aliases = [json.dumps(alias) for alias in ALIASES]
    if not in_placement:
        aliases.append(json.dumps(GPU | {"product_id": "20b5"}))
    CONF.set_override("alias", aliases, "pci")
    if hasattr(pci, "get_alias_from_config"):  # a newer nova reads the aliases only once
        pci.get_alias_from_config.cache_clear()
    if PCI_IN_PLACEMENT:
        CONF.set_override("pci_in_placement", in_placement, "filter_scheduler")
    while True:
        flavor, in_glance = make_boot(rng)
        image = objects.ImageMeta.from_dict(copy.deepcopy(in_glance))
        try:
            topology = hardware.numa_get_constraints(flavor, image)
            devices = pci.get_pci_requests_from_flavor(flavor, hardware.get_pci_numa_policy_constraint(flavor, image))
            break
        except exception.NovaException:
            continue  # nova-api would have refused it
    spec = objects.RequestSpec(
        flavor=flavor, image=image, numa_topology=topology, pci_requests=devices, requested_resources=[]
    )
    if PCI_IN_PLACEMENT:
        spec.generate_request_groups_from_pci_requests()
        CONF.clear_override("pci_in_placement", "filter_scheduler")
    return {
        "properties": in_glance["properties"],
        "pci": {"aliases": aliases, "inplacement": in_placement},
        "spec": spec.obj_to_primitive(),
    }
