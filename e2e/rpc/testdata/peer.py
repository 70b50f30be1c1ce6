"""oslo.messaging as a peer. Run with a topic, and nova.conf's text in CONF.

Each line of input is a JSON command, and gets a line of JSON in answer.
"""

import json
import os
import sys
import tempfile
from typing import Any

import oslo_messaging as messaging
from oslo_config import cfg
from oslo_context import context


class Serializer(messaging.NoOpSerializer):
    def serialize_context(self, ctxt: Any) -> Any:
        return ctxt.to_dict()


class Endpoint:
    target = messaging.Target(version="4.5")

    def echo(self, ctxt: Any, text: str) -> str:
        return f"{text} for {ctxt['request_id']}"

    def fail(self, ctxt: Any) -> None:
        raise ValueError("from Python")

    def info(self, ctxt: Any, publisher: str, event: str, payload: Any, metadata: Any) -> None:
        answer({"result": [publisher, event, payload, ctxt.get("request_id"), ctxt.get("auth_token")]})


def answer(value: Any) -> None:
    print(json.dumps(value), flush=True)


def run(transport: Any, topic: str, command: Any) -> Any:
    if command["do"] == "knows":
        return command["method"] in cfg.CONF.oslo_messaging_rabbit
    if command["do"] == "serve":
        target = messaging.Target(topic=topic, server="host")
        messaging.get_rpc_server(transport, target, [Endpoint()], executor="threading").start()
        return None
    if command["do"] == "listen":
        notifications = messaging.get_notification_transport(cfg.CONF)
        targets = [messaging.Target(topic=topic)]
        messaging.get_notification_listener(notifications, targets, [Endpoint()], executor="threading").start()
        return None
    client = messaging.RPCClient(transport, messaging.Target(topic=topic, version="4.5"), serializer=Serializer())
    ctxt = context.RequestContext(request_id="req-python", user_id="user", project_id="project", auth_token="token")
    send = getattr(client.prepare(**command["prepare"] or {}), command["do"])
    return send(ctxt, command["method"], **command["args"] or {})


def main() -> None:
    with tempfile.NamedTemporaryFile("w") as conf:
        conf.write(os.environ["CONF"])
        conf.flush()
        cfg.CONF(["--config-file", conf.name])
    transport = messaging.get_rpc_transport(cfg.CONF, allowed_remote_exmods=["nova.exception"])
    for line in sys.stdin:
        try:
            answer({"result": run(transport, sys.argv[1], json.loads(line))})
        except Exception as error:
            answer({"class": type(error).__name__, "error": str(error)})
    os._exit(0)


main()
