"""Prints whether keystoneauth reaches the URL of each case on standard input."""

import json
import os
import sys
import tempfile
from typing import Any
from unittest import mock

from keystoneauth1 import exceptions, loading
from oslo_config import cfg


def reaches(case: dict[str, Any]) -> bool:
    conf = cfg.ConfigOpts()
    loading.register_session_conf_options(conf, "placement")
    environ = dict(entry.split("=") for entry in case["Environ"])
    with tempfile.NamedTemporaryFile("w") as file, mock.patch.dict(os.environ, environ):
        file.write(case["Conf"])
        file.flush()
        conf(["--config-file", file.name], default_config_dirs=[])
        try:
            loading.load_session_from_conf_options(conf, "placement").get(case["URL"])
        except (exceptions.ClientException, OSError):
            return False
    return True


json.dump([reaches(case) for case in json.load(sys.stdin)], sys.stdout)
