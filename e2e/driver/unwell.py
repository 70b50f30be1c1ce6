"""Hypervisors that are up, and yet build no server."""

import threading
from typing import Any

from nova import exception
from nova.virt import fake


class Hanging(fake.FakeDriver):
    """Ends a build only when its server is deleted."""

    def spawn(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        while instance.task_state != "deleting":
            threading.Event().wait(1)
            instance.refresh()


class Failing(fake.FakeDriver):
    """Fails every build, in the way that lets conductor try an alternate host."""

    def spawn(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        raise exception.ComputeResourcesUnavailable(reason="this hypervisor is broken")
