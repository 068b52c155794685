"""Debian's Firefox, driven through its own Marionette port. Playwright needs a newer one."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from running import eventually
from running_fixtures import installed

# Without names to look up or a proxy, Firefox can reach nothing but the address that it is given.
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}


@contextmanager
def firefox(folder):
    """Gives a function that sends one WebDriver command, and returns its value."""
    folder.mkdir()
    settings = OFFLINE | {"marionette.port": 0}
    (folder / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items())
    )
    speaker, announced = folder / "pulse", folder / "MarionetteActivePort"
    own = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder / "run"), "PULSE_SERVER": f"unix:{speaker}"}
    (folder / "run").mkdir(0o700)
    with ExitStack() as stack:

        def start(program, *options):
            process = subprocess.Popen([installed(program), *options], env=os.environ | own)
            stack.callback(stack.enter_context(process).terminate)

        # Firefox plays nothing without an output, so it gets one that discards the sound.
        modules = ("module-null-sink", f"module-native-protocol-unix auth-anonymous=1 socket={speaker}")
        start("pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={each}" for each in modules))
        eventually(speaker.exists)
        start("firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder)
        port = eventually(lambda: announced.exists() and announced.read_text())
        link = stack.enter_context(socket.create_connection(("127.0.0.1", int(port)), 120))
        replies = stack.enter_context(link.makefile("rb"))

        def receive():
            length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
            return json.loads(replies.read(int(length)))

        def send(command, **parameters):
            message = json.dumps([0, 0, f"WebDriver:{command}", parameters])
            link.sendall(f"{len(message)}:{message}".encode())
            _, _, error, result = receive()
            assert not error, error
            return result.get("value")

        receive()
        send("NewSession", timeouts={"implicit": 60_000})
        yield send
