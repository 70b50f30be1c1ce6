"""The lab's two changes to oslo.messaging. Neither shows on the wire."""

import functools
import queue
from typing import Any

import oslo_messaging
from oslo_messaging._drivers import amqpdriver
from oslo_messaging.rpc import server


def patch() -> None:
    start = server.RPCServer.start

    @functools.wraps(start)
    def start_and_tell(self: Any, *args: Any, **kwargs: Any) -> None:
        start(self, *args, **kwargs)
        print("lab: serving RPC", flush=True)

    server.RPCServer.start = start_and_tell
    amqpdriver.ReplyWaiters.get = wait_for_reply


def wait_for_reply(self: Any, msg_id: str, timeout: float) -> Any:
    """Epoxy looks for a reply every 0.5 s, and a compute makes dozens of calls for each boot."""
    try:
        return self._queues[msg_id].get(timeout=timeout)
    except queue.Empty:
        raise oslo_messaging.MessagingTimeout(f"No reply to message ID {msg_id}") from None
