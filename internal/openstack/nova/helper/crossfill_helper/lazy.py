"""nova's objects, with what crossfill does not keep read from nova's database when a class first asks."""

from __future__ import annotations

import collections
import functools
import itertools
import time
import weakref
from typing import Any

from nova import context, objects
from nova.objects import instance
from nova.scheduler import host_manager

from . import wire

objects.register_all()

# One query for each server would be too slow for a weigher.
READ_TOGETHER = 200
KEPT_SECONDS = 30

_read: collections.deque[tuple[float, Any, str]] = collections.deque()
_instances: dict[str, weakref.WeakValueDictionary[int, Instance]] = collections.defaultdict(weakref.WeakValueDictionary)


@functools.lru_cache(maxsize=None)
def in_cell(cell: str) -> Any:
    targeted = context.get_admin_context()
    context.set_target_cell(targeted, objects.CellMapping.get_by_uuid(targeted, cell))
    return targeted


def _complete(partial: Any, stored: Any) -> None:
    for field in stored.fields:
        if field in stored and field not in partial:
            _keep(partial, field, getattr(stored, field))


def _keep(partial: Any, field: str, value: Any) -> None:
    setattr(partial, field, value)
    _read.append((time.monotonic(), partial, field))


def forget_old() -> None:
    """Nothing tells crossfill when these fields change."""
    while _read and _read[0][0] < time.monotonic() - KEPT_SECONDS:
        _, partial, field = _read.popleft()
        if field in partial:
            delattr(partial, field)


class Instance(instance.Instance):
    @classmethod
    def on(cls, cell: str, **fields: Any) -> Instance:
        server = cls(in_cell(cell), **fields)
        server._cell, _instances[cell][id(server)] = cell, server
        return server

    def obj_load_attr(self, name: str) -> None:
        # Another thread may add one meanwhile.
        others = (kept for ref in _instances[getattr(self, "_cell", "")].valuerefs() if (kept := ref()) is not None)
        lacking = [self, *itertools.islice((other for other in others if name not in other), READ_TOGETHER)]
        found = objects.InstanceList.get_by_filters(
            self._context,
            {"uuid": [server.uuid for server in lacking]},
            expected_attrs=[name] if name in instance.INSTANCE_OPTIONAL_ATTRS else [],
        )
        wire.send(working=True)
        stored = {server.uuid: server for server in found}
        for server in lacking:
            if server.uuid in stored:
                _complete(server, stored[server.uuid])
        if self.uuid not in stored:
            _keep(self, name, self._blank(name))
        elif name not in self:
            _keep(self, name, getattr(stored[self.uuid], name))

    def _blank(self, name: str) -> Any:
        """The server has no row yet, or no longer."""
        if name == "flavor":
            sizes = {size: getattr(self, size) or 0 for size in ("vcpus", "memory_mb", "root_gb", "ephemeral_gb")}
            return objects.Flavor(name="", flavorid="", swap=0, extra_specs={}, **sizes)
        return {} if name in ("metadata", "system_metadata") else None


class Aggregate(objects.Aggregate):
    def obj_load_attr(self, name: str) -> None:
        _complete(self, objects.Aggregate.get_by_uuid(context.get_admin_context(), self.uuid))


class Service(host_manager.ReadOnlyDict):
    data: dict[str, Any]

    def __init__(self, known: dict[str, Any], cell: str) -> None:
        super().__init__(known)
        self.cell = cell

    def __missing__(self, key: str) -> Any:
        if key in objects.Service.fields and "id" not in self.data:
            stored = objects.Service.get_by_compute_host(in_cell(self.cell), self.data["host"])
            self.data = {**dict(stored), **self.data}
        return self.data[key]

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default
