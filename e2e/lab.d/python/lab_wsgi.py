"""The WSGI application of the API that LAB_API names."""

import os
from importlib import import_module, util
from typing import Any


def zed_neutron() -> Any:
    server = import_module("neutron.cmd.eventlet.server")
    # The lab has no agents to tell of a change. Under uwsgi, that thread can break a later request's transaction.
    handler = import_module("neutron.plugins.ml2.ovo_rpc")._ObjectChangeHandler
    handler.handle_event = lambda *args, **kwargs: None
    return server.main_api_eventlet()


def load(api: str) -> Any:
    match api:
        case "keystone":
            return import_module("keystone.server.wsgi").initialize_public_application()
        case "placement":
            return import_module("placement.wsgi").init_application()
        case "glance":
            return import_module("glance.common.wsgi_app").init_app()
        case "neutron" if util.find_spec("neutron.server.api_eventlet"):  # Zed
            return zed_neutron()
        case "neutron":
            return import_module("neutron.wsgi.api").application
        case "nova-api":
            import_module("nova.monkey_patch")
            import_module("lab_rpc").patch()
            return import_module("nova.api.openstack.compute.wsgi").init_application()
    raise ValueError(f"no API is named {api}")


application = load(os.environ["LAB_API"])
