"""Runs the scripts of `children`, each in a process of its own."""

import contextlib
import json
import multiprocessing
import os
import runpy
import socket
import subprocess
import sys
import unittest
import warnings

from support import ROOT

only_on_linux = unittest.skipUnless(
    sys.platform == "linux", "It needs Linux's /proc, memory caps or preloading."
)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def in_a_fork(function):
    """Returns what `function` returns in a forked child, or the text of its error."""
    receiver, sender = multiprocessing.Pipe()

    def run():
        try:
            sender.send(function())
        except Exception as error:
            sender.send(str(error))

    child = multiprocessing.get_context("fork").Process(target=run)
    # Python warns of a fork beside threads, which is what a DataLoader does too.
    with warnings.catch_warnings(action="ignore"):
        child.start()
    try:
        assert receiver.poll(60), "The child hangs."
        return receiver.recv()
    finally:
        child.kill()
        child.join()


def child_command(script, *arguments):
    return [
        sys.executable,
        str(ROOT / "tests" / "support" / "children" / script),
        *map(str, arguments),
    ]


def child_environment(**variables):
    paths = filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths), **variables}


def _run_script(arguments, variables, output):
    os.environ.update(variables)
    os.dup2(output.fileno(), sys.stdout.fileno())
    sys.argv = arguments
    runpy.run_path(arguments[0], run_name="__main__")


class _WarmChild:
    """Like a `Popen`, but forked from a server that has only imported TensorFlow."""

    def __init__(self, arguments, variables):
        # On macOS, the system's libraries do not survive a fork.
        method = "forkserver" if sys.platform == "linux" else "spawn"
        context = multiprocessing.get_context(method)
        context.set_forkserver_preload(["tensorflow"])
        receiver, sender = context.Pipe(duplex=False)
        with receiver, sender:
            self._process = context.Process(
                target=_run_script, args=(arguments, variables, sender)
            )
            self._process.start()
            self.stdout = os.fdopen(os.dup(receiver.fileno()))

    def kill(self):
        self._process.kill()

    def wait(self):
        self._process.join()
        return self._process.exitcode


@contextlib.contextmanager
def running_child(script, *arguments, fresh=False, **variables):
    """Starts a script of `children`, and kills that very process afterwards.

    A new interpreter takes seconds to import TensorFlow. So a script gets one only
    if it must be `fresh`, or if an import may read its `variables`.
    """
    command = child_command(script, *arguments)
    if fresh or variables.keys() - {"TF_CONFIG"}:
        environment = child_environment(**variables)
        process = subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, text=True
        )
    else:
        process = _WarmChild(command[1:], variables)
    with process.stdout:
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def run_child(script, *arguments, **options):
    """Runs a script of `children`, and returns the JSON that it prints last."""
    with running_child(script, *arguments, **options) as process:
        output, status = process.stdout.read(), process.wait()
    assert status == 0, (status, output)
    return json.loads(output.splitlines()[-1])
