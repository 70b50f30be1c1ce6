"""nova's own scheduler, with a case in place of its cell databases, Placement and Neutron."""

import datetime
import logging
import os
import tempfile
import types
import urllib.parse
import warnings
from collections.abc import Iterator
from typing import Any
from unittest import mock

import nova.conf
import oslo_messaging
from nova import config, context, objects, rpc
from nova.db.api import api as api_db
from nova.db.api import models
from nova.notifications.objects.request_spec import RequestSpecPayload
from nova.scheduler import host_manager, manager
from oslo_serialization import jsonutils
from oslo_utils import timeutils

from .chance import CELLS, NOW, Json

CONF = nova.conf.CONF
BASE_CONF = """
[api_database]
connection = sqlite://
[oslo_messaging_notifications]
driver = test
[notifications]
notification_format = both
"""
walk = os.walk


def sorted_walk(path: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """nova adds weights up in the order of a directory listing, which differs between file systems."""
    for folder, folders, files in walk(path):
        yield folder, folders, sorted(files)


def fill_metadata(servers: Any) -> None:
    """A server of the same batch has no row yet, and so no image."""
    for server in servers:
        if "system_metadata" not in server:
            server.image_ref, server.system_metadata = "", {}


def configure(text: str, first: bool = False) -> None:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text + BASE_CONF)
        file.flush()
        if first:
            config.parse_args(["oracle"], default_config_files=[file.name])
        CONF([], default_config_files=[file.name], default_config_dirs=[])
    CONF.clear_override("service_down_time")  # ComputeFilter's own correction of the last case


def start() -> None:
    warnings.simplefilter("ignore")
    logging.disable()
    timeutils.set_time_override(NOW)
    configure("[DEFAULT]\ntransport_url = fake:/\n", first=True)
    models.BASE.metadata.create_all(api_db.get_engine())
    for target, replacement in {
        "os.walk": sorted_walk,
        "nova.db.main.api.compute_node_update": lambda *_: None,
        "nova.objects.InstanceList.fill_metadata": fill_metadata,
        "nova.objects.CellMapping.get_by_uuid": lambda *_: None,
        "nova.objects.service.get_minimum_version_all_cells": lambda *_: objects.service.SERVICE_VERSION,
        "nova.scheduler.utils.claim_resources": lambda *_, **__: True,
        "nova.compute.utils.notify_about_scheduler_action": lambda **_: None,
    }.items():
        mock.patch(target, replacement, create=True).start()  # Zed lacks some


def store_aggregates(aggregates: list[Json]) -> None:
    tables = [m.__table__ for m in (models.Aggregate, models.AggregateMetadata, models.AggregateHost)]
    rows = [
        [{"id": i, "uuid": a["uuid"], "name": a["name"]} for i, a in enumerate(aggregates)],
        [{"aggregate_id": i, "key": k, "value": v} for i, a in enumerate(aggregates) for k, v in a["metadata"].items()],
        [{"aggregate_id": i, "host": host} for i, a in enumerate(aggregates) for host in a["hosts"]],
    ]
    with api_db.get_engine().begin() as db:
        for table, content in zip(tables, rows, strict=True):
            db.execute(table.delete())
            if content:
                db.execute(table.insert(), content)


class Hosts(host_manager.HostManager):
    """Reads the case's rows, and records each round's weights."""

    def __init__(self, case: Json) -> None:
        self.case = case
        self.rounds: list[dict[str, float]] = []
        self.instances: dict[str, Json] = {}
        super().__init__()

    def refresh_cells_caches(self) -> None:
        self.cells = {uuid: objects.CellMapping(uuid=uuid) for uuid in CELLS}
        self.enabled_cells = list(self.cells.values())

    def _init_instance_info(self) -> None:
        pass

    def get_compute_nodes_by_host_or_node(self, *_: object, **__: object) -> list[None]:
        return [None, None]  # several matches, so that the query is left as it is

    def _get_computes_for_cells(self, ctxt: Any, cells: list[Any], compute_uuids: object) -> tuple[Json, Json]:
        nodes: Json = {cell.uuid: [] for cell in cells}
        services = {}
        for host in self.case["hosts"]:
            if host["cell"] not in nodes:
                continue
            unread = dict.fromkeys(objects.ComputeNode.fields) | {"id": 1, "deleted": 0, "memory_mb_used": 0}
            nodes[host["cell"]].append(
                objects.ComputeNode._from_db_object(ctxt, objects.ComputeNode(), unread | host["row"])
            )
            state = host["service"]
            services[host["row"]["host"]] = objects.Service(
                host=host["row"]["host"],
                disabled=state["disabled"],
                forced_down=state["forced_down"],
                last_seen_up=NOW - datetime.timedelta(seconds=state["silent_for"]),
            )
        return nodes, services

    def _get_host_states(self, *args: object) -> Iterator[Any]:
        order = [host["row"]["uuid"] for host in self.case["hosts"]]
        return iter(sorted(super()._get_host_states(*args), key=lambda state: order.index(state.uuid)))

    def _get_instance_info(self, _: object, node: Any) -> Json:
        servers = next(host["servers"] for host in self.case["hosts"] if host["row"]["uuid"] == node.uuid)
        instances = {
            uuid: objects.Instance(uuid=uuid, image_ref="", system_metadata=dict(servers[uuid])) for uuid in servers
        }
        # The nodes of one host share the list, as they do in nova's cache.
        return self.instances.setdefault(node.host, instances)

    def get_weighed_hosts(self, hosts: list[Any], spec: Any) -> list[Any]:
        weighed: list[Any] = super().get_weighed_hosts(hosts, spec)
        self.rounds.append({w.obj.uuid: w.weight for w in weighed})
        return weighed


class Services:
    """Placement and Neutron. Placement offers every host, and records what it was asked."""

    def __init__(self, case: Json) -> None:
        self.hosts, self.networks = case["hosts"], case["networks"]
        self.queries: list[str] = []

    def get_allocation_candidates(self, _: object, resources: Any) -> tuple[list[Json], Json, str]:
        pairs = urllib.parse.parse_qsl(resources.to_querystring())
        self.queries.append(urllib.parse.urlencode([pair for pair in pairs if pair[0] != "limit"]))
        hosts = self.hosts if len(self.queries) == 1 else []
        candidates = [
            {"allocations": {m[""][0]: {"resources": {"VCPU": 1}}}, "mappings": m}
            for host in hosts
            for m in host["candidates"]
        ]
        return candidates, {host["row"]["uuid"]: {} for host in hosts}, "1.36"

    def delete_allocation_for_instance(self, *_: object, **__: object) -> None:
        pass

    def _get_provider_aggregates(self, _: object, segment: str) -> object:
        return types.SimpleNamespace(aggregates=self.networks["segments"][segment])

    def show_port(self, _: object, uuid: str) -> Json:
        port = self.networks["ports"][uuid]
        return {
            "port": {
                "network_id": port["network"],
                "fixed_ips": [{"subnet_id": port["subnet"]}] if port["subnet"] else [],
            }
        }

    def is_remote_managed_port(self, _: object, uuid: str) -> bool:
        return bool(self.networks["ports"][uuid]["remote"])

    def get_segment_id_for_subnet(self, _: object, uuid: str) -> object:
        return self.networks["subnets"][uuid]["segment"]

    def get_segment_ids_for_network(self, _: object, uuid: str) -> list[str]:
        return sorted(
            {s["segment"] for s in self.networks["subnets"].values() if s["network"] == uuid and s["segment"]}
        )


def payloads(spec: Any) -> Json:
    legacy = rpc.JsonPayloadSerializer().serialize_entity(None, {"request_spec": spec.to_legacy_request_spec_dict()})
    return {
        "legacy": jsonutils.loads(jsonutils.dumps(legacy)),
        "versioned": RequestSpecPayload(spec).obj_to_primitive(),
    }


def answer(case: Json) -> Json:
    configure(case["conf"])
    store_aggregates(case["aggregates"])
    services, hosts = Services(case), Hosts(case)
    scheduler = manager.SchedulerManager.__new__(manager.SchedulerManager)
    scheduler.host_manager, scheduler.notifier = hosts, mock.Mock()
    spec = objects.RequestSpec.obj_from_primitive(case["spec"])
    result: Json = {"service_version": objects.service.SERVICE_VERSION, "source": manager.__file__}
    result |= {"payloads": payloads(spec.obj_clone()), "queries": services.queries, "rounds": hosts.rounds}
    consume = host_manager.HostState._locked_consume_from_request

    def consume_a_copy(state: Any, spec: Any) -> None:
        # nova lets one server's fitted topology stand in for the next one's request, and hides errors here.
        try:
            consume(state, spec.obj_clone())
        except Exception:
            if len(hosts.rounds) < len(case["servers"]):
                result.setdefault("sound_rounds", len(hosts.rounds))
            raise

    with (
        mock.patch.object(manager.SchedulerManager, "placement_client", services, create=True),
        mock.patch("nova.scheduler.client.report.report_client_singleton", lambda: services),
        mock.patch("nova.network.neutron.API", lambda: services),
        mock.patch.object(host_manager.HostState, "_locked_consume_from_request", consume_a_copy),
    ):
        try:
            selections = scheduler.select_destinations(
                context.get_admin_context(),
                spec_obj=spec,
                instance_uuids=case["servers"],
                return_objects=True,
            )
            result["selections"] = [s[0].obj_to_primitive() for s in selections]
        except oslo_messaging.ExpectedException as refusal:
            result["refusal"] = refusal.exc_info[1].kwargs["reason"]
        except Exception as error:
            result["error"] = f"{type(error).__name__}: {error}"
    return result
