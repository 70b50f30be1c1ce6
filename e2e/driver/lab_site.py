"""Filters and weighers such as a site might write. The stock scheduler and crossfill's helper both run them."""

import logging
import os
import threading
import time
from typing import Any

import nova.conf
from nova.scheduler import filters, weights
from oslo_config import cfg

CONF = nova.conf.CONF
CONF.register_opt(cfg.FloatOpt("digit_weight_multiplier", default=1.0), group="lab_site")


def last_digit(host: Any) -> int:
    return int(host.host[-1])


class EvenFilter(filters.BaseHostFilter):
    RUN_ON_REBUILD = True

    def host_passes(self, host: Any, spec: Any) -> bool:
        return last_digit(host) % 2 == 0


class QuietFilter(filters.BaseHostFilter):
    """Takes only a host that has no server, but asks just once for a batch."""

    run_filter_once_per_request = True

    def host_passes(self, host: Any, spec: Any) -> bool:
        return not spec.get_scheduler_hint("quiet") or host.num_instances == 0


class ButTheFirstFilter(filters.BaseHostFilter):
    run_filter_once_per_request = True

    def filter_all(self, hosts: Any, spec: Any) -> Any:
        return sorted(hosts, key=lambda host: host.host)[1:]


class NeighbourFilter(filters.BaseHostFilter):
    """Reads what crossfill does not keep in memory."""

    def host_passes(self, host: Any, spec: Any) -> bool:
        if not (name := spec.get_scheduler_hint("beside")):
            return True
        return (
            any(s.display_name == name and s.flavor.name and "x" not in s.metadata for s in host.instances.values())
            and any(aggregate.id and host.host in aggregate.hosts for aggregate in host.aggregates)
            and host.service["version"] > 0
            and spec._context.project_id == spec.project_id
        )


class MoodFilter(filters.BaseHostFilter):
    def host_passes(self, host: Any, spec: Any) -> bool:
        mood = spec.get_scheduler_hint("mood")
        print("what a class prints is not an answer")
        if mood == "raise":
            raise KeyError("password=hunter2")
        if mood == "hang":
            time.sleep(3600)
        if mood == "exit":
            os._exit(3)
        time.sleep(0.002)
        # No request may see what another has changed.
        return host.stats.pop("num_instances", None) is not None


class ComputeFilter(filters.BaseHostFilter):
    """Has the name of one of nova's."""

    def host_passes(self, host: Any, spec: Any) -> bool:
        return last_digit(host) != 1


def replacements() -> list[type]:
    return [ComputeFilter]


class DigitWeigher(weights.BaseHostWeigher):
    def weight_multiplier(self, host: Any) -> float:
        return float(CONF.lab_site.digit_weight_multiplier)

    def _weigh_object(self, host: Any, spec: Any) -> float:
        return float(last_digit(host) - host.num_instances * 1.5)


class SlowFilter(filters.BaseHostFilter):
    """Rejects every host after 2 ms, which it spends waiting as for another service, or else computing."""

    def host_passes(self, host: Any, spec: Any) -> bool:
        if spec.get_scheduler_hint("slow") == "computing":
            until = time.process_time() + 0.002
            while time.process_time() < until:
                pass
        else:
            time.sleep(0.002)
        return False


class CrowdFilter(filters.BaseHostFilter):
    """Logs each question, and rejects every host once so many requests are in this process at once."""

    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.complete = threading.Event()

    def host_passes(self, host: Any, spec: Any) -> bool:
        logging.getLogger(__name__).info("asked about %s", host.host)
        self.seen.add(spec.instance_uuid)
        if len(self.seen) == int(spec.get_scheduler_hint("crowd")):
            self.complete.set()
        if not self.complete.wait(20):
            raise TimeoutError("the other requests did not come")
        return False
