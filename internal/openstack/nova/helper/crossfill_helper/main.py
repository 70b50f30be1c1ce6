"""Answers crossfill's calls, one at a time."""

from __future__ import annotations

import gc
import logging
import math
import sys
import traceback
from typing import Any

import nova.conf
from nova import config
from oslo_utils import strutils

from . import lazy, wire
from .classes import Classes
from .hosts import Fleet
from .request import Request
from .wire import Json

LOG = logging.getLogger("crossfill_helper")


class Masking(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = strutils.mask_password(super().format(record)).splitlines()
        return "\n".join(f"{record.levelname} {line}" for line in lines)


def configure(args: list[str]) -> None:
    """Read nova.conf as nova-scheduler does, and log through crossfill."""
    sys.argv = ["nova-scheduler", *args]
    config.parse_args(sys.argv)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(Masking("%(name)s: %(message)s"))
    logging.basicConfig(level=logging.DEBUG if nova.conf.CONF.debug else logging.INFO, handlers=[handler], force=True)
    for item in nova.conf.CONF.default_log_levels:
        name, _, level = item.partition("=")
        logging.getLogger(name).setLevel(int(level) if level.isdigit() else level)


def outcome(state: Any, case: Json) -> Json:
    offered = case["candidates"] or []
    passed: Json = {"candidates": [offered.index(c) for c in state.allocation_candidates if c in offered]}
    if limits := state.limits.get("numa_topology"):
        passed["numa"] = {
            "cpu": limits.cpu_allocation_ratio,
            "ram": limits.ram_allocation_ratio,
            "networks": "network_metadata" in limits,
        }
    return passed


class Court:
    def __init__(self, classes: Classes) -> None:
        self.classes, self.fleet = classes, Fleet()

    def answer(self, call: Json) -> Json:
        self.fleet.update(call)
        if "request" in call:
            lazy.forget_old()
            self.request = Request(call["request"])
        if "turn" in call:
            self.request.begin(call["turn"])
        self.classes.waived = call.get("waived", [])
        return self.hear(call["cases"], call.get("unfiltered", False)) if "cases" in call else {}

    def hear(self, cases: list[Json], unfiltered: bool) -> Json:
        request, states = self.request, {}
        for case in cases:
            states[case["uuid"]] = request.state_of(self.fleet.hosts[case["uuid"]], case)
            if len(states) % 500 == 0:
                wire.send(working=True)
        rejected = {} if unfiltered else self.classes.filter(list(states.values()), request.spec, request.index)
        return {
            "verdicts": [
                {"by": rejected[c["uuid"]]} if c["uuid"] in rejected else outcome(states[c["uuid"]], c) for c in cases
            ],
            "shares": self.classes.weigh([s for uuid, s in states.items() if uuid not in rejected], request.spec),
        }


def serve(args: list[str], lists: dict[str, list[str]], timeout: float) -> None:
    configure(args)
    classes = Classes(lists)
    wire.send(answer=classes.describe())
    if (chosen := wire.receive()) is None:
        return
    classes.choose(chosen)
    gc.freeze()  # nova's modules are large, and not worth scanning again
    court, wire.patience = Court(classes), math.ceil(2 * timeout)
    wire.send(answer={})
    while (call := wire.receive()) is not None:
        try:
            wire.send(answer=court.answer(call))
        except Exception as error:
            LOG.exception("A request failed")
            text = strutils.mask_password(traceback.format_exception_only(type(error), error)[-1].strip())
            wire.send(raised=type(error).__name__, text=text)
