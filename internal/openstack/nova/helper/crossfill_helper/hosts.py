"""The hosts as crossfill last described them."""

from __future__ import annotations

import datetime
import functools
from typing import Any

from nova import objects
from nova.scheduler import host_manager

from . import lazy
from .wire import Json

UNREAD = {**dict.fromkeys(objects.ComputeNode.fields), "id": 0, "deleted": 0, "memory_mb_used": 0}


class Host:
    def __init__(self, cell: str, row: Json) -> None:
        self.cell, self.row = cell, row
        # These replace the row's, which know nothing of claims in flight.
        self.attributes: dict[str, Any] = {}
        self.instances: dict[str, Any] = {}

    @functools.cached_property
    def reported(self) -> Any:
        """The HostState of the row alone."""
        context = lazy.in_cell(self.cell)
        node = objects.ComputeNode._from_db_object(context, objects.ComputeNode(), {**UNREAD, **self.row})
        state = host_manager.HostState(node.host, node.hypervisor_hostname, self.cell)
        state.update(compute=node)
        return state


class Fleet:
    def __init__(self) -> None:
        self.hosts: dict[str, Host] = {}
        self.aggregates: dict[str, Any] = {}

    def update(self, changes: Json) -> None:
        for given in changes.get("aggregates", ()):
            # Hosts that have not changed hold this very object.
            aggregate = self.aggregates.setdefault(given["uuid"], lazy.Aggregate(uuid=given["uuid"]))
            aggregate.name, aggregate.metadata = given["name"], given["metadata"] or {}
            aggregate.hosts = given["hosts"] or []
        for change in changes.get("hosts", ()):
            self._update_host(change)

    def _update_host(self, change: Json) -> None:
        uuid = change["uuid"]
        if "row" in change:
            host, before = Host(change["cell"], change["row"]), self.hosts.get(uuid)
            if before and "whole" not in change:
                host.attributes, host.instances = before.attributes, before.instances
            self.hosts[uuid] = host
        host = self.hosts[uuid]
        host.attributes.update(change.get("load", ()))
        if "aggregates" in change:
            host.attributes["aggregates"] = [self.aggregates[each] for each in change["aggregates"]]
        if "service" in change:
            seen = datetime.datetime.fromtimestamp(change["service"]["last_seen_up"], datetime.timezone.utc)
            host.attributes["service"] = lazy.Service(
                {**change["service"], "last_seen_up": seen, "host": host.row["host"]}, host.cell
            )
        place = {"host": host.row["host"], "node": host.row["hypervisor_hostname"]}
        for server in change.get("servers", ()):
            host.instances[server["uuid"]] = lazy.Instance.on(host.cell, **server, **place)
        for gone in change.get("gone", ()):
            del host.instances[gone]
