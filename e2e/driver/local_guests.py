"""A hypervisor for the lab, whose guests are local processes that run their user data.

A guest is the user nobody, in process and network namespaces of its own: it reaches no network, and
nothing of it outlives its server or its compute. Of a cloud-config it knows runcmd alone.
"""

import base64
import pathlib
import shlex
import shutil
import subprocess
import threading
import time
from typing import Any

import yaml
from nova import exception
from nova.compute import power_state
from nova.virt import event, fake
from oslo_config import cfg

NOBODY = 65534
CONSOLE_BYTES = 100 * 1024  # as much as libvirt's driver serves
CONFINE = (
    *("setpriv", "--pdeathsig=KILL", "unshare", "--pid", "--net", "--kill-child"),
    *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--no-new-privs", "--pdeathsig=KILL"),
)
# The first process of a namespace takes the others with it when it exits.
INIT = 'trap exit TERM; "$1" & wait'
POWEROFF = "#!/bin/sh\nkill -TERM 1\nexec sleep 60\n"


def boot_script(user_data: str) -> str | None:
    """What cloud-init would run last, or None if the user data has nothing to run."""
    if user_data.startswith("#!"):
        return user_data
    if not user_data.startswith("#cloud-config"):
        return None
    commands = (yaml.safe_load(user_data) or {}).get("runcmd")
    if not commands:
        return None
    lines = (line if isinstance(line, str) else shlex.join(map(str, line)) for line in commands)
    return "\n".join(("#!/bin/sh", *lines, ""))


def folder_of(instance: Any) -> pathlib.Path:
    return pathlib.Path(cfg.CONF.instances_path, instance.uuid)


def start_guest(folder: pathlib.Path, script: str) -> subprocess.Popen[bytes]:
    home = folder / "home"
    home.mkdir(parents=True, exist_ok=True)
    shutil.chown(home, NOBODY, NOBODY)
    for name, text in (("user-data", script), ("poweroff", POWEROFF)):
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    with (folder / "console.log").open("wb") as console:
        return subprocess.Popen(
            (*CONFINE, "sh", "-c", INIT, "init", folder / "user-data"),
            cwd=home,
            env={"PATH": f"{folder}:/usr/bin", "HOME": str(home), "TMPDIR": str(home)},
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
        )


class Driver(fake.FakeDriver):
    def __init__(self, virtapi: Any, read_only: bool = False) -> None:
        super().__init__(virtapi, read_only)
        self.guests: dict[str, subprocess.Popen[bytes]] = {}

    def spawn(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        super().spawn(context, instance, *args, **kwargs)
        script = boot_script(base64.b64decode(instance.user_data or "").decode(errors="replace"))
        if script:
            self.guests[instance.uuid] = guest = start_guest(folder_of(instance), script)
            threading.Thread(target=self.report_power_off, args=(instance, guest), daemon=True).start()

    def report_power_off(self, instance: Any, guest: subprocess.Popen[bytes]) -> None:
        # nova ignores the event until it has finished the build.
        while self.guests.get(instance.uuid) is guest:
            ended = guest.poll() is not None and instance.task_state is None
            time.sleep(0.2)
            if ended and self.guests.get(instance.uuid) is guest:
                self.power_off(instance)
                self.emit_event(event.LifecycleEvent(instance.uuid, event.EVENT_LIFECYCLE_STOPPED))

    def end_guest(self, instance: Any) -> None:
        if guest := self.guests.pop(instance.uuid, None):
            guest.kill()
            guest.wait()

    def power_off(self, instance: Any, timeout: int = 0, retry_interval: int = 0) -> None:
        self.end_guest(instance)
        super().power_off(instance, timeout, retry_interval)

    def destroy(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        self.end_guest(instance)
        shutil.rmtree(folder_of(instance), ignore_errors=True)
        super().destroy(context, instance, *args, **kwargs)

    def get_console_output(self, context: Any, instance: Any) -> bytes:
        # libvirt's driver finds the log by the domain's terminal, and a stopped domain has none.
        guest = self.guests.get(instance.uuid)
        if self.get_info(instance).state != power_state.RUNNING or (guest and guest.poll() is not None):
            raise exception.ConsoleNotAvailable()
        log = folder_of(instance) / "console.log"
        return log.read_bytes()[-CONSOLE_BYTES:] if log.exists() else b""
