"""Signs in with openstacksdk for each case on standard input, and prints what the test's cloud saw of it."""

import importlib
import json
import os
import pathlib
import sys
import tempfile
import urllib.request
from typing import Any

import openstack
from openstack.config import loader

# The openstack command passes these variables on as arguments, so they also apply to a cloud of a file.
ARGUMENTS = ["region_name", "interface", "cacert", "cert", "key"]


def use(case: dict[str, Any], root: str) -> None:
    os.environ.clear()
    os.environ["HOME"] = f"{root}/home"
    for variable in case["Environ"].replace("ROOT", root).split():
        name, value = variable.split("=", 1)
        os.environ[name] = value
    for name, text in case["Files"].items():
        path = pathlib.Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    os.chdir(root)
    importlib.reload(loader)  # It lists the places to search when it is imported.
    arguments = {key: os.environ[f"OS_{key.upper()}"] for key in ARGUMENTS if f"OS_{key.upper()}" in os.environ}
    connection = openstack.connection.Connection(config=loader.OpenStackConfig().get_one(**arguments))
    connection.compute.get("/limits", raise_exc=True)
    connection.network.get("/quotas/p/details.json", raise_exc=True)
    connection.image.get("/images/00000000-0000-0000-0000-000000000000", raise_exc=True)


def outcome(case: dict[str, Any], log: str) -> dict[str, str]:
    refusal = ""
    with tempfile.TemporaryDirectory() as root:
        try:
            use(case, root)
        except Exception as error:
            refusal = repr(error)
        os.chdir("/")
    with urllib.request.urlopen(log) as seen:
        return {"Seen": seen.read().decode(), "Refusal": refusal}


asked = json.load(sys.stdin)
json.dump([outcome(case, asked["Log"]) for case in asked["Cases"]], sys.stdout)
