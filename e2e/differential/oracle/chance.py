"""What the generators share: random draws, and the names that make their parts meet."""

import datetime
import random
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

NOW = datetime.datetime(2030, 1, 1, 12)
CELLS = ["c0000000-0000-4000-8000-000000000001", "c0000000-0000-4000-8000-000000000002"]
IMAGES = ["10000000-0000-4000-8000-000000000001", "10000000-0000-4000-8000-000000000002"]
PROJECTS = ["red", "blue"]
ZONES = ["east", "west", "nova"]
PHYSNETS = ["physnet1", "physnet2"]
MULTIPLIERS = [
    f"{name}_weight_multiplier"
    for name in "ram cpu disk io_ops pci soft_affinity soft_anti_affinity build_failure "
    "cross_cell_move hypervisor_version num_instances image_props".split()
]


def new_uuid(rng: random.Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def some(rng: random.Random, items: Sequence[T], chance: float) -> list[T]:
    return [item for item in items if rng.random() < chance]


def draw(rng: random.Random, choices: Mapping[str, Sequence[Any]], chance: float) -> Json:
    """Give some of the keys one of their values each."""
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < chance}
