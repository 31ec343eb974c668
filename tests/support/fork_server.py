"""Runs the project's commands without importing the compiler again for each.

A server imports it once. Each command is then a tiny script, which hands its arguments, folder,
environment and standard streams to a fork of the server.
"""

import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import traceback
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

COMMANDS = ("hfusion", "hfusion-opt", "xdsl-opt", "run-script")
"""`run-script FILE ARGS` stands for `python FILE ARGS`."""

_WARM_UP = Path(__file__).parents[2] / "examples" / "flip.mlir"
_CLIENT = """\
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect(os.path.join(os.path.dirname(__file__), "socket"))
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    sys.exit((server.recv(1) or [1])[0])
"""


@contextmanager
def serving():
    """Gives an environment whose `PATH` leads to the served commands."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        Path(folder, "client.py").write_text(_CLIENT)
        for name in COMMANDS:
            line = f'exec "{sys.executable}" -IS "{folder}/client.py" {name} "$@"'
            Path(folder, name).write_text(f"#!/bin/sh\n{line}\n")
            Path(folder, name).chmod(0o755)
        listener.bind(f"{folder}/socket")
        listener.listen()
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        path = [folder, sysconfig.get_path("scripts"), os.environ["PATH"]]
        environment |= {"PATH": os.pathsep.join(path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, __file__, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()], env=environment) as server:
            listener.close()  # If the server dies, commands then fail, and do not wait for it.
            try:
                yield environment
            finally:
                server.terminate()


def _run_script():
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")


@cache
def _main_of(name):
    return _run_script if name == "run-script" else entry_points(name=name)[name].load()


def _answer(connection):
    """Becomes the client's command, and gives its exit status."""
    for number, stream in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, encoding="utf-8")
    sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, encoding="utf-8") for n in (1, 2))
    sys.argv, folder, environment = json.loads(connection.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.path.insert(0, folder)
    try:
        return int(_main_of(sys.argv[0])() or 0)
    except SystemExit as stop:
        return int(bool(stop.code))
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def _serve(listener):
    del sys.path[0]  # This folder, whose files would hide modules of the same names.
    gc.disable()
    for package in map(import_module, ("hfusion_xdsl", "hfusion_passes")):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            # These are slow to import, and seldom needed.
            if not found.name.endswith(("gui_app", "pytest_plugin")):
                import_module(found.name)
    for name in COMMANDS:
        _main_of(name)
    # A first run loads the dialects and the passes, and fills their caches.
    import_module("hfusion_xdsl").run(_WARM_UP.read_text(encoding="utf-8"))
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    signal.signal(signal.SIGCHLD, lambda *_: os.wait())  # So `time` counts the commands too.
    while True:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                try:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    connection.send(bytes([_answer(connection)]))
                finally:
                    os._exit(0)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
