"""Sets the cloud up through its APIs, in a fraction of the time that `openstack` takes to start."""

import sys

from keystoneauth1 import identity, session

KEYSTONE = "http://127.0.0.1:15000/v3"
GLANCE = "http://127.0.0.1:19292"
NEUTRON = "http://127.0.0.1:19696"
NOVA = "http://127.0.0.1:18774/v2.1"
CATALOG = {"placement": "http://127.0.0.1:18778", "image": GLANCE, "network": NEUTRON, "compute": NOVA}

api = session.Session(
    identity.Password(
        KEYSTONE,
        username="admin",
        password="lab",
        project_name="admin",
        user_domain_name="Default",
        project_domain_name="Default",
    )
)


def create(collection: str, kind: str, **fields: object) -> str:
    return str(api.post(collection, json={kind: fields}).json()[kind]["id"])


def list_service(kind: str, url: str) -> None:
    service = create(f"{KEYSTONE}/services", "service", type=kind, name=kind)
    for interface in ("public", "internal"):
        create(
            f"{KEYSTONE}/endpoints", "endpoint", service_id=service, interface=interface, url=url,
            region_id="RegionOne",
        )  # fmt: skip


def unlist_service(kind: str) -> None:
    for service in api.get(f"{KEYSTONE}/services", params={"type": kind}).json()["services"]:
        api.delete(f"{KEYSTONE}/services/{service['id']}")


def catalog() -> None:
    for kind, url in CATALOG.items():
        list_service(kind, url)

    create(f"{KEYSTONE}/roles", "role", name="cross-cell")
    roles = api.get(f"{KEYSTONE}/roles?name=service").json()["roles"]  # Zed has none
    role = roles[0]["id"] if roles else create(f"{KEYSTONE}/roles", "role", name="service")
    api.put(f"{KEYSTONE}/projects/{api.get_project_id()}/users/{api.get_user_id()}/roles/{role}")


def populate() -> None:
    image = {"name": "blank", "visibility": "public", "disk_format": "raw", "container_format": "bare"}
    file = api.post(f"{GLANCE}/v2/images", json=image).json()["file"]
    api.put(GLANCE + file, data=bytes(4096), headers={"Content-Type": "application/octet-stream"})

    create(f"{NOVA}/flavors", "flavor", id="small", name="small", vcpus=2, ram=4096, disk=20)

    network = create(f"{NEUTRON}/v2.0/networks", "network", name="public", shared=True)
    create(f"{NEUTRON}/v2.0/subnets", "subnet", network_id=network, ip_version=4, cidr="10.0.0.0/16")

    project = api.get_project_id()
    limits = ("instances", "cores", "ram", "server_groups", "server_group_members")
    api.put(f"{NOVA}/os-quota-sets/{project}", json={"quota_set": dict.fromkeys(limits, -1)})
    api.put(f"{NEUTRON}/v2.0/quotas/{project}", json={"quota": {"port": -1}})


def forget(host: str) -> None:
    """Deleting a compute's service also deletes its node, its mapping and its provider."""
    headers = {"OpenStack-API-Version": "compute 2.53"}
    found = api.get(f"{NOVA}/os-services", params={"host": host, "binary": "nova-compute"}, headers=headers)
    for service in found.json()["services"]:
        api.delete(f"{NOVA}/os-services/{service['id']}", headers=headers)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["catalog"]:
            catalog()
        case ["populate"]:
            populate()
        case ["forget", host]:
            forget(host)
        case ["list", kind, url]:
            list_service(kind, url)
        case ["unlist", kind]:
            unlist_service(kind)
        case _:
            sys.exit("usage: lab_admin catalog | populate | forget HOST | list TYPE URL | unlist TYPE")
