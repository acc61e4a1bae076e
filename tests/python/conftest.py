import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

from overlapsim.program import find_program

ROOT = Path(__file__).parents[2]
SANITIZED = os.environ.get("OVERLAPSIM_SANITIZE") == "ON"
needs_plain_build = pytest.mark.skipif(SANITIZED, reason="sanitizers need more memory and time than this allows")


class Program:
    """The program, run in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8", newline="")
        return name

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def call(self, *arguments, limits=None, stdout=subprocess.PIPE):
        def set_limits():
            for kind, most in (limits or {}).items():
                resource.setrlimit(kind, (most, most))

        return subprocess.run(
            [find_program(), *map(str, arguments)],
            cwd=self.folder,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=set_limits,
            check=False,
        )

    def text(self, *arguments):
        done = self.call(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def refusal(self, *arguments, limits=None):
        done = self.call(*arguments, limits=limits)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)


def plain(tasks, **schedule):
    """On 8 cores and 1 GB/s without latency, so that times follow from the sizes alone."""
    return {
        "platform": {
            "node": {"cores": 8, "core_speed": "1 Gflop/s"},
            "network": {"topology": "crossbar", "nodes": 64, "link_bandwidth": "1 GB/s"},
        },
        "job": {"nodes": 2},
        "schedule": {"kind": "graph", "tasks": tasks, **schedule},
    }


def strong_scaling():
    """A step takes 8 ms / nodes + 1 ms."""
    return plain(
        [{"id": "sweep", "op": "compute", "work": "cost / ranks"}, {"id": "halo", "op": "exchange", "bytes": "face"}],
        parameters={"cost": "64 ms", "face": "1 MB"},
    )
