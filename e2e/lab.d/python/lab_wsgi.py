"""The WSGI application of the API that LAB_API names."""

import os
from importlib import import_module, util
from typing import Any


def load(api: str) -> Any:
    match api:
        case "keystone":
            return import_module("keystone.server.wsgi").initialize_public_application()
        case "placement":
            return import_module("placement.wsgi").init_application()
        case "glance":
            return import_module("glance.common.wsgi_app").init_app()
        case "neutron" if util.find_spec("neutron.server.api_eventlet"):  # Zed
            return import_module("neutron.cmd.eventlet.server").main_api_eventlet()
        case "neutron":
            return import_module("neutron.wsgi.api").application
        case "nova-api":
            import_module("nova.monkey_patch")
            import_module("lab_rpc").patch()
            return import_module("nova.api.openstack.compute.wsgi").init_application()
    raise ValueError(f"no API is named {api}")


application = load(os.environ["LAB_API"])
