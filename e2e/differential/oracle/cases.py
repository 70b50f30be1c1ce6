"""Random cases: a nova.conf, a fleet, a RequestSpec, and what Placement and Neutron would say."""

import json
import random

from nova import exception, objects
from nova.virt import hardware

from .chance import CELLS, PHYSNETS, PROJECTS, ZONES, Json, draw, new_uuid, some
from .config import FILTERS, make_config
from .fleet import make_aggregate, make_hosts
from .guest import PCI_IN_PLACEMENT, make_flavor_and_image, make_pci_request

QUERIES: list[list[object]] = [
    [">=", "$free_ram_mb", 20000],
    ["<", "$vcpus_used", 40, 60.5],
    ["=", "$hypervisor_type", "QEMU"],
    ["in", "$host", "Host1", "Host2", 3],
    ["=", "$stats.rack", "a1"],
    ["=", "$service.disabled", False],
    [">", "$num_instances", "$num_io_ops"],
    ["<=", "$nodename", "node2"],
    ["=", "$unknown", 1],
    ["=", 1, True, "", None],
    [],
]


def make_query(rng: random.Random, depth: int = 0) -> list[object]:
    if depth == 2 or rng.random() < 0.5:
        return list(rng.choice(QUERIES))
    return [rng.choice(["and", "or", "not"]), *(make_query(rng, depth + 1) for _ in range(rng.randint(1, 3)))]


def make_hints(rng: random.Random, servers: list[str]) -> Json:
    hints = {
        "same_host": rng.sample(servers, min(len(servers), 4)) + [new_uuid(rng)],
        "different_host": rng.sample(servers, min(len(servers), 2)) or [""],
        "query": [json.dumps(make_query(rng))],
        "build_near_host_ip": [rng.choice(["192.0.2.1", "2001:db8::1"])],
        "reservation": some(rng, ["pool1", "pool2", "freepool"], 0.7),
    }
    hints = {name: hints[name] for name in some(rng, list(hints), 0.5)}
    if hints.get("build_near_host_ip") == ["192.0.2.1"]:
        hints |= draw(rng, {"cidr": [["/25"], ["/4"], ["/255.255.255.128"]]}, 0.5)
    return hints


def make_group(rng: random.Random, hosts: list[Json], own: list[str]) -> objects.InstanceGroup:
    policy = rng.choice(["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"])
    located = {server: host["row"]["host"] for host in hosts for server in host["servers"]}
    members = sorted({*some(rng, list(located), rng.choice([0, 0.3, 0.7])), *own})
    return objects.InstanceGroup(
        uuid=new_uuid(rng),
        name="group",
        policy=policy,
        policies=[policy],
        members=members,
        hosts=sorted({located[m] for m in members if m in located}),
        _rules=draw(rng, {"max_server_per_host": ["1", "2"]}, 0.5),
    )


def add_destination(rng: random.Random, spec: objects.RequestSpec, hosts: list[Json]) -> None:
    row, chance = rng.choice(hosts)["row"], rng.random()
    destination = objects.Destination(allow_cross_cell_move=rng.random() < 0.7)
    if chance < 0.04 and spec.num_instances == 1:
        spec.force_hosts, spec.force_nodes = [row["host"]], [row["hypervisor_hostname"]]
        spec.scheduler_hints["_nova_check_type"] = ["rebuild"]
    elif chance < 0.05:
        spec.force_hosts = [row["host"].upper(), "Host1"]
    elif chance < 0.06:
        spec.force_nodes = [row["hypervisor_hostname"]]
    elif chance < 0.09:
        destination.host, destination.node = row["host"], rng.choice([None, row["hypervisor_hostname"]])
        spec.requested_destination = destination
    elif chance < 0.25:
        spec.ignore_hosts = [row["host"].lower()]
        destination.cell = objects.CellMapping(
            uuid=rng.choice(CELLS),
            name="cell",
            disabled=False,
            transport_url="rabbit://u:secret@mq",
            database_connection="mysql://u:secret@db",
        )
        if rng.random() < 0.3:
            destination.aggregates = [f"{new_uuid(rng)},{new_uuid(rng)}"]
            destination.forbidden_aggregates = {new_uuid(rng)}
        spec.requested_destination = destination


def add_networks(rng: random.Random, spec: objects.RequestSpec, aggregates: list[Json]) -> Json:
    """Attach ports and networks, and return what Neutron and Placement know of them."""
    segments = {new_uuid(rng): [a["uuid"] for a in some(rng, aggregates, 0.9)] for _ in range(2)}
    networks = [new_uuid(rng), new_uuid(rng)]
    subnets = {new_uuid(rng): {"network": networks[i // 2], "segment": rng.choice([None, *segments])} for i in range(4)}
    remote = {
        r.requester_id: r.spec[0]["remote_managed"] == "True" for r in spec.pci_requests.requests if r.requester_id
    }
    remote |= {new_uuid(rng): False for _ in range(rng.choice([0, 0, 1, 2]))}
    ports = {
        port: {"network": rng.choice(networks), "subnet": rng.choice([None, *subnets]), "remote": remote[port]}
        for port in remote
    }
    nics = [objects.NetworkRequest(port_id=port) for port in ports]
    nics += [objects.NetworkRequest(network_id=network) for network in some(rng, networks, 0.3)]
    spec.requested_networks = objects.NetworkRequestList(objects=nics)
    if rng.random() < 0.6:
        spec.network_metadata = objects.NetworkMetadata(
            physnets=set(some(rng, PHYSNETS, 0.5)), tunneled=rng.random() < 0.4
        )
    limited = some(rng, list(ports), 0.4)
    for port in limited:
        wanted = {"resources": {"NET_BW_EGR_KILOBIT_PER_SEC": rng.choice([0, 1000])}, "required": ["CUSTOM_PHYSNET_1"]}
        spec.requested_resources.append(objects.RequestGroup.from_port_request(None, port, wanted))
    if limited:
        spec.request_level_params = objects.RequestLevelParams(
            root_required={"CUSTOM_ROOT"},
            root_forbidden={"CUSTOM_OLD"},
            same_subtree=[limited],
        )
    return {"segments": segments, "subnets": subnets, "ports": ports}


def add_candidates(rng: random.Random, spec: objects.RequestSpec, hosts: list[Json]) -> None:
    """Give each host its candidates' mappings, which for tracked devices name some of its pools."""
    tracked = [r for r in spec.pci_requests.requests if r.alias_name] if rng.random() < 0.5 and PCI_IN_PLACEMENT else []
    suffixes = [f"{r.request_id}-{i}" for r in tracked for i in range(r.count)]
    for suffix in suffixes:
        group = objects.RequestGroup(requester_id=suffix, resources={"CUSTOM_GPU": 1})
        group.obj_set_defaults()
        spec.requested_resources.append(group)
    for host in hosts:
        root = host["row"]["uuid"]
        providers = [pool["rp_uuid"] for pool in host.pop("pools")] or [root]
        on_root = {"": [root]} | {group.requester_id: [root] for group in spec.requested_resources}
        host["candidates"] = [
            on_root | {suffix: [rng.choice(providers)] for suffix in suffixes} for _ in range(4 if suffixes else 1)
        ]


def make_spec(rng: random.Random, servers: list[str], numa: bool) -> objects.RequestSpec:
    groups = objects.SecurityGroupList()
    groups.objects = [objects.SecurityGroup(name="default"), objects.SecurityGroup(uuid=servers[0])]
    while True:
        flavor, in_glance = make_flavor_and_image(rng, numa)
        image = objects.ImageMeta.from_dict(in_glance)
        try:
            topology = hardware.numa_get_constraints(flavor, image)
        except exception.NovaException:
            continue  # nova-api would have refused it
        return objects.RequestSpec(
            instance_uuid=servers[0],
            num_instances=len(servers),
            project_id=rng.choice(PROJECTS),
            user_id="user",
            flavor=flavor,
            image=image,
            numa_topology=topology,
            is_bfv=rng.random() < 0.2,
            availability_zone=rng.choice([None, *ZONES]),
            pci_requests=objects.InstancePCIRequests(requests=[]),
            ignore_hosts=None,
            force_hosts=None,
            force_nodes=None,
            requested_destination=None,
            instance_group=None,
            requested_resources=[],
            retry=None,
            limits=objects.SchedulerLimits.from_dict({}),
            security_groups=groups,
        )


def make_case(rng: random.Random) -> Json:
    hosts = make_hosts(rng)
    names = sorted({host["row"]["host"] for host in hosts})
    aggregates = [make_aggregate(rng, name, names) for name in some(rng, ["pool1", "pool2", "freepool", "other"], 0.7)]
    existing = sorted({server for host in hosts for server in host["servers"]})
    servers = [new_uuid(rng) for _ in range(rng.choice([1, 1, 2, 4]))]
    if len(servers) == 1 and existing and rng.random() < 0.3:
        servers = [rng.choice(existing)]

    numa, pci = rng.random() < 0.35, rng.random() < 0.25
    wanted = ["NUMATopologyFilter"] * numa + ["PciPassthroughFilter"] * pci
    spec = make_spec(rng, servers, numa)
    spec.scheduler_hints = make_hints(rng, existing)
    if pci:
        spec.pci_requests.requests = [make_pci_request(rng) for _ in range(rng.choice([1, 1, 2]))]
    if rng.random() < 0.35:
        spec.instance_group = make_group(rng, hosts, servers)
        wanted += some(rng, ["ServerGroupAffinityFilter", "ServerGroupAntiAffinityFilter"], 0.8)
    add_destination(rng, spec, hosts)
    networks = add_networks(rng, spec, aggregates)
    add_candidates(rng, spec, hosts)
    return {
        "conf": make_config(rng, wanted),
        "filters": FILTERS,
        "hosts": hosts,
        "aggregates": aggregates,
        "networks": networks,
        "servers": servers,
        "spec": json.loads(json.dumps(spec.obj_to_primitive())),
    }
