"""Runs the scripts of `children`, each in a process of its own."""

import contextlib
import json
import multiprocessing
import os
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


def run_child(script, *arguments, timeout=300, **variables):
    """Runs a script of `children`, and returns the JSON that it prints last."""
    result = subprocess.run(
        child_command(script, *arguments),
        env=child_environment(**variables),
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )
    assert result.returncode == 0, (result.returncode, result.stdout, result.stderr)
    return json.loads(result.stdout.splitlines()[-1])


@contextlib.contextmanager
def running_child(script, *arguments, **variables):
    """Starts a script of `children`, and kills that very process afterwards."""
    with subprocess.Popen(
        child_command(script, *arguments),
        env=child_environment(**variables),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
