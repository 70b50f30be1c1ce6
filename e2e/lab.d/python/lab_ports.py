"""A Neutron mechanism driver for hosts that have no switch."""

from typing import Any

from neutron_lib.plugins.ml2 import api


class BindEverything(api.MechanismDriver):
    connectivity = "l2"

    def initialize(self) -> None:
        pass

    def bind_port(self, context: Any) -> None:
        segment = context.segments_to_bind[0][api.ID]
        context.set_binding(segment, "bridge", {"port_filter": True}, status="ACTIVE")
