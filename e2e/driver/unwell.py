"""Hypervisors that are up, and yet fail their servers."""

import pathlib
import threading
from typing import Any

from nova import exception
from nova.virt import fake

HOLD = pathlib.Path("/srv/lab/hold-builds")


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


class FailingLate(fake.FakeDriver):
    """Holds each build for as long as HOLD exists, and then fails it. It takes live migrations."""

    def spawn(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        if instance.vm_state == "building":
            while HOLD.exists():
                threading.Event().wait(0.1)
            raise exception.ComputeResourcesUnavailable(reason="this hypervisor is broken")
        super().spawn(context, instance, *args, **kwargs)


class Refusing(fake.FakeDriver):
    """Turns away every live migration, before it has begun."""

    def check_can_live_migrate_destination(self, *args: Any, **kwargs: Any) -> Any:
        raise exception.MigrationPreCheckError(reason="this hypervisor takes no guest")


class HalfStarted(fake.FakeDriver):
    """Fails at the end of every live migration to it, which leaves the server in ERROR."""

    def post_live_migration_at_destination(self, *args: Any, **kwargs: Any) -> None:
        raise exception.HypervisorUnavailable()
