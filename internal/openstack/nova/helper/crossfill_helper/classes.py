"""The filters and weighers that nova.conf names, found and run by nova's own handlers."""

from __future__ import annotations

from typing import Any

import nova.conf
from nova import exception
from nova.scheduler import filters, weights

from . import wire
from .wire import Json

ALL_WEIGHERS = "nova.scheduler.weights.all_weighers"


def path_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"


class Classes:
    def __init__(self, lists: dict[str, list[str]]) -> None:
        for name, value in lists.items():
            nova.conf.CONF.set_override(name, value, "filter_scheduler")
        options = nova.conf.CONF.filter_scheduler
        self.lists = {name: options[name] for name in ("available_filters", "enabled_filters", "weight_classes")}
        # Of two classes with one name, the later counts.
        available = {c.__name__: c for c in filters.HostFilterHandler().get_matching_classes(options.available_filters)}
        if unknown := [name for name in options.enabled_filters if name not in available]:
            raise exception.SchedulerHostFilterNotFound(filter_name=", ".join(unknown))
        self.filter_classes = [available[name] for name in options.enabled_filters]
        self.handler = weights.HostWeightHandler()
        self.weigher_classes: list[type] = []
        for entry in options.weight_classes:
            found = self.handler.get_matching_classes([entry])
            # nova's order is that of a directory listing.
            self.weigher_classes += sorted(found, key=path_of) if entry == ALL_WEIGHERS else found

    def describe(self) -> Json:
        def sees_all(cls: Any) -> bool:
            return cls.filter_all is not filters.BaseHostFilter.filter_all

        return {
            "lists": self.lists,
            "filters": [{"path": path_of(cls), "sees_all": sees_all(cls)} for cls in self.filter_classes],
            "weighers": [{"path": path_of(cls)} for cls in self.weigher_classes],
        }

    def choose(self, chosen: Json) -> None:
        self.filters = [cls() for cls in self.filter_classes if cls.__name__ in chosen["filters"]]
        self.weighers = [cls() for cls in self.weigher_classes if path_of(cls) in chosen["weighers"]]

    def filter(self, states: list[Any], spec: Any, index: int, waived: list[str]) -> dict[str, str]:
        """Return the filter that rejects each host that does not pass, by the host's UUID."""
        rejected = {}
        for each in self.filters:
            name = type(each).__name__
            wire.send(running=f"filter {name}")
            if states and name not in waived and each.run_filter_for_index(index):
                offered = {state.uuid: bool(state.allocation_candidates) for state in states}
                # nova would claim nothing on a host whose last candidate has been taken away.
                passed = each.filter_all(states, spec) or ()
                states = [state for state in passed if state.allocation_candidates or not offered[state.uuid]]
                rejected.update(dict.fromkeys(offered.keys() - {state.uuid for state in states}, name))
        return rejected

    def weigh(self, states: list[Any], spec: Any) -> list[list[float]]:
        """Return each weigher's share of each host's weight."""
        shares = []
        for each in self.weighers:
            wire.send(running=f"weigher {type(each).__name__}")
            weight = {w.obj.uuid: w.weight for w in self.handler.get_weighed_objects([each], states, spec)}
            if not all(abs(share) < float("inf") for share in weight.values()):
                raise ValueError("a weight is not a finite number")
            shares.append([float(weight[state.uuid]) for state in states])
        return shares
