"""Random nova.conf files."""

import importlib.util
import random

from nova.scheduler import filters, weights

from .chance import IMAGES, MULTIPLIERS, ZONES, Json, draw, some

BLAZAR = "blazarnova.scheduler.filters.blazar_filter.BlazarFilter"
HAS_BLAZAR = importlib.util.find_spec("blazarnova") is not None
FILTERS = sorted(c.__name__ for c in filters.all_filters()) + ["BlazarFilter"] * HAS_BLAZAR
WEIGHERS = sorted(f"{c.__module__}.{c.__name__}" for c in weights.all_weighers())
SWITCH = ["true", "false"]

OPTIONS = {
    "DEFAULT": {
        "service_down_time": ["10", "25", "120"],
        "default_availability_zone": ZONES,
        "cpu_allocation_ratio": ["2.5"],
        "initial_cpu_allocation_ratio": ["3"],
        "initial_ram_allocation_ratio": ["1.2"],
    },
    "scheduler": dict.fromkeys(
        [
            "limit_tenants_to_placement_aggregate",
            "placement_aggregate_required_for_tenants",
            "query_placement_for_image_type_support",
            "enable_isolated_aggregate_filtering",
            "image_metadata_prefilter",
            "query_placement_for_routed_network_aggregates",
        ],
        ["true"],
    )
    | {"query_placement_for_availability_zone": SWITCH},
    "filter_scheduler": {
        "max_io_ops_per_host": ["2", "6"],
        "max_instances_per_host": ["3", "10"],
        "isolated_hosts": ["Host0", "Host1, Host2"],
        "isolated_images": IMAGES,
        "restrict_isolated_hosts_to_isolated_images": SWITCH,
        "image_properties_default_architecture": ["x86_64", "aarch64"],
        "aggregate_image_properties_isolation_namespace": ["os", "hw"],
        "aggregate_image_properties_isolation_separator": ["_"],
        "image_props_weight_setting": ["os_distro=2.5, hw_disk_bus=-1", "os_distro=0.25, junk"],
    }
    | dict.fromkeys(MULTIPLIERS, ["0", "0.3", "2", "10.7"])
    | dict.fromkeys(MULTIPLIERS[:4], ["-1", "0", "0.3", "7"]),
    "metrics": {
        "weight_setting": ["cpu.percent=-1.5", "cpu.frequency=0.1, cpu.percent=0", "cpu.percent=1, junk"],
        "weight_multiplier": ["0", "-2"],
        "weight_of_unavailable": ["-5"],
    },
    "compute": {"packing_host_numa_cells_allocation_strategy": SWITCH},
    "workarounds": {"disable_fallback_pcpu_query": SWITCH},
    "blazar:physical:host": {"allow_preemptibles": ["true"], "preemptible_aggregate": ["other"]},
}


def make_config(rng: random.Random, wanted: list[str]) -> str:
    """Return the text of a nova.conf that enables at least the wanted filters."""
    sections: dict[str, Json] = {name: draw(rng, options, 0.3) for name, options in OPTIONS.items()}
    sections["metrics"] |= draw(rng, OPTIONS["metrics"], 0.4)
    sections["crossfill"] = {"policy": "nova"}
    if "weight_setting" in sections["metrics"] and rng.random() < 0.95:
        sections["metrics"]["required"] = "false"
    scheduler = sections["filter_scheduler"]
    if wanted or rng.random() < 0.9:
        enabled = sorted({*wanted, *rng.sample(FILTERS, rng.randint(1, 3))})
        scheduler["enabled_filters"] = ", ".join(rng.sample(enabled, len(enabled)))
    if rng.random() < 0.2:
        classes = some(rng, WEIGHERS, 0.5)
        scheduler["weight_classes"] = ",".join(rng.sample(classes, len(classes)))
    lines = []
    for name, options in sections.items():
        lines += [f"[{name}]", *(f"{key} = {value}" for key, value in options.items())]
    if HAS_BLAZAR:
        lines += [
            "[filter_scheduler]",
            "available_filters = nova.scheduler.filters.all_filters",
            f"available_filters = {BLAZAR}",
        ]
    return "\n".join(lines) + "\n"
