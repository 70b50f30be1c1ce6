"""One request: its RequestSpec, and its own copy of each HostState."""

from __future__ import annotations

import copy
import dataclasses
from typing import Any

from nova import context, exception, objects
from nova.pci import request as pci_request
from nova.scheduler import host_manager
from nova.virt import hardware

from . import lazy
from .hosts import Host
from .wire import Json


def drafted(caller: Any, draft: Json) -> Any:
    """Return the RequestSpec that nova-api would make for a boot that an operator has in mind."""
    flavor = objects.Flavor(id=0, rxtx_factor=1, vcpu_weight=0, disabled=False, is_public=True, **draft["flavor"])
    image = objects.ImageMeta.from_dict(draft["image"])
    try:
        devices = pci_request.get_pci_requests_from_flavor(flavor)
    except exception.PciRequestAliasNotDefined:
        devices = None  # crossfill has warned of it
    return objects.RequestSpec(
        caller,
        flavor=flavor,
        image=image,
        numa_topology=hardware.numa_get_constraints(flavor, image),
        pci_requests=devices,
        requested_resources=[],
        **dict.fromkeys(["user_id", "instance_group", "requested_destination", "retry", "limits"]),
        **draft["spec"],
    )


def numa_limits(spec: Any, given: Json) -> Any:
    limits = objects.NUMATopologyLimits(cpu_allocation_ratio=given["cpu"], ram_allocation_ratio=given["ram"])
    if given["networks"]:
        limits.network_metadata = spec.network_metadata
    return limits


class HostState(host_manager.HostState):
    """One request's own, as under nova-scheduler. The large parts are copied when a class first reads them."""

    LARGE = ("numa_topology", "pci_stats", "metrics", "stats", "supported_instances")

    def __init__(self, reported: Any) -> None:
        self.__dict__.update({name: value for name, value in vars(reported).items() if name not in self.LARGE})
        self._reported = reported

    def __getattr__(self, name: str) -> Any:
        if name not in self.LARGE:
            raise AttributeError(f"'HostState' object has no attribute '{name}'")
        return self.__dict__.setdefault(name, copy.deepcopy(getattr(self._reported, name)))


@dataclasses.dataclass
class Copy:
    state: Any
    of: Host
    picks: int = 0


class Request:
    def __init__(self, given: Json) -> None:
        values = {key[len("_context_") :]: value for key, value in given.get("context", {}).items()}
        caller = context.RequestContext.from_dict(values) if values else context.get_admin_context()
        self.caller = caller
        if "draft" in given:
            self.spec = drafted(caller, given["draft"])
        else:
            self.spec = objects.RequestSpec.obj_from_primitive(given["spec"], caller)
        # An unpatched nova-api lets a tenant send this hint, which would skip the filters.
        if not given["rebuild"] and "scheduler_hints" in self.spec and self.spec.scheduler_hints:
            self.spec.scheduler_hints.pop("_nova_check_type", None)
        self.copies: dict[str, Copy] = {}

    def begin(self, turn: Json) -> None:
        spec, self.index, self.members = self.spec, turn["index"], turn["members"] or {}
        for field, value in turn["spec"].items():
            setattr(spec, field, value)
        if "group" not in turn:
            spec.instance_group = None
            return
        if "instance_group" not in spec or spec.instance_group is None:
            spec.instance_group = objects.InstanceGroup(spec._context, name="", project_id=spec.project_id)
        for field, value in turn["group"].items():
            setattr(spec.instance_group, field, value)

    def state_of(self, host: Host, case: Json) -> Any:
        own, picks = self.copies.get(case["uuid"]), case.get("picks", [])
        if own is None or own.of is not host or own.picks > len(picks):
            own = self.copies[case["uuid"]] = Copy(HostState(host.reported), host)
        state = own.state
        for pick in picks[own.picks :]:
            self._consume(state, pick)
        own.picks = len(picks)
        vars(state).update(
            host.attributes, instances=dict(host.instances), aggregates=list(host.attributes["aggregates"])
        )
        state.limits = self._limits(case)
        state.allocation_candidates = list(case["candidates"] or ())
        for member in self.members.get(state.host, ()):
            if member not in state.instances:
                state.instances[member] = lazy.Instance.on(host.cell, uuid=member)
        return state

    def _limits(self, given: Json) -> dict[str, Any]:
        return {"numa_topology": numa_limits(self.spec, given["numa"])} if "numa" in given else {}

    def _consume(self, state: Any, pick: Json) -> None:
        """Take an earlier server's NUMA cells and PCI devices."""
        spec = self.spec.obj_clone()
        for group in spec.requested_resources or ():
            group.provider_uuids = pick["mappings"].get(group.requester_id, [])
        state.limits = self._limits(pick)
        state.consume_from_request(spec)
