"""Prints what oslo.config reads from each list of files on standard input."""

import json
import sys
import tempfile
from typing import Any

from oslo_config import cfg


def read(texts: list[str], folder: str) -> Any:
    conf = cfg.ConfigOpts()
    conf.register_opts([cfg.StrOpt("a", default=""), cfg.StrOpt("d", default="")])
    conf.register_opts(
        [
            cfg.StrOpt("text", default="unset", deprecated_name="old"),
            cfg.ListOpt("list", default=[]),
            cfg.MultiStrOpt("multi", default=[]),
            cfg.BoolOpt("flag", default=False),
            cfg.IntOpt("number", default=7),
        ],
        group="s",
    )
    args = []
    for i, text in enumerate(texts):
        with open(f"{folder}/{i}", "w", newline="") as file:
            file.write(text)
        args += ["--config-file", file.name]
    try:
        conf(args, default_config_dirs=[])
        return dict(conf.s) | {"number": 7 if conf.s.number is None else conf.s.number}
    except cfg.Error:
        return None


with tempfile.TemporaryDirectory() as scratch:
    json.dump([read(texts, scratch) for texts in json.load(sys.stdin)], sys.stdout)
