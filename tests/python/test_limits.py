"""Each stated limit is refused quickly and in little memory, and output is whole or absent."""

import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from conftest import SANITIZED, needs_plain_build, plain, strong_scaling
from overlapsim.program import find_program

CAPS = {resource.RLIMIT_CPU: 300} if SANITIZED else {resource.RLIMIT_AS: 2 << 30, resource.RLIMIT_CPU: 30}
HUGE = "platform.network.nodes=16000000"


@pytest.mark.parametrize(
    "settings",
    [
        ["schedule.ranks=[4096,4097]"],
        ["schedule.ranks=[1,1,1,1,1,1,1,1,2]"],
        ["job.nodes=16777217"],
        ["platform.node.cores=65537"],
        ["schedule.steps=1000000001"],
        ["schedule.parameters.cost=1e25 s"],
        ['schedule.tasks=[{"repeat":2000001,"tasks":[]}]'],
        ['schedule.tasks=[{"repeat":2000000,"tasks":[{"repeat":2000000,"index":"j","tasks":[]}]}]'],
        [
            'schedule.tasks=[{"repeat":5000,"tasks":[{"id":"a","op":"barrier"}]},'
            '{"repeat":5000,"tasks":[{"op":"barrier","after":"a"}]}]'
        ],
        ['schedule={"kind":"pf3d","cells":[1,1,1000000000]}'],
        ['schedule={"kind":"gkv","grid":[64,64,2,2,100000000]}'],
        ['schedule={"kind":"fft3d","grid":64,"overlap":"partial","inverse":1000,"chunks":100000}'],
        [
            HUGE,
            "job.nodes=100000",
            "job.noise.jitter=0.1",
            "job.collectives=messages",
            'schedule.tasks=[{"op":"allgather","bytes":"1 MB"}]',
        ],
        [
            HUGE,
            "job.nodes=200000",
            "job.noise.jitter=0.1",
            'schedule.tasks=[{"op":"alltoall","bytes":"1 B","algorithm":"ring"}]',
        ],
        ["schedule.parameters.cost=" + "1+" * 2000 + "1 s"],
        ["job" + ".a" * 40 + "=1"],
    ],
    ids=lambda settings: settings[-1][:50],
)
def test_a_size_past_its_limit_is_refused(program, settings):
    name = program.write("s.json", strong_scaling())
    assert "limit" in program.refusal("run", name, *(f"--set={setting}" for setting in settings), limits=CAPS)


def test_files_and_studies_past_their_limits_are_refused(program):
    with (program.folder / "large.json").open("wb") as file:
        file.truncate(257 << 20)
    for index in range(40):
        program.write(f"p{index}.json", {"extends": f"p{index + 1}.json"})
    for arguments in [
        ["run", "large.json"],
        ["run", program.write("deep.json", "[" * 100_000)],
        ["run", program.write("wide.json", {f"k{index}": 1 for index in range(1001)})],
        ["describe", "p0.json"],
        ["sweep", "cg", "--vary", "job.nodes=1..1000", "--vary", "job.threads=1..1000"],
        ["run", "cg", "--timeline", "--ranks", "0..64"],
        ["run", "overlap", "--timeline", "--set", "schedule.steps=1000000", "--trace-steps", "1000000"],
    ]:
        assert "limit" in program.refusal(*arguments, limits=CAPS), arguments


@needs_plain_build
def test_a_run_that_cannot_fit_is_refused_up_front(program):
    settings = ["--set", HUGE, "--set", "job.nodes=8000000", "--set", "job.noise.jitter=0.1", "--exact"]
    assert "of memory" in program.refusal("run", program.write("s.json", strong_scaling()), *settings, limits=CAPS)


@needs_plain_build
def test_long_chains_and_many_steps_fit_under_the_caps(program):
    chain = plain([{"repeat": 500_000, "tasks": [{"id": "a", "op": "compute", "work": "8 ms"}]}])
    assert "500 s" in program.call("run", program.write("chain.json", chain), limits=CAPS).stdout
    many = ["run", program.write("s.json", strong_scaling()), "--set", "schedule.steps=1000000000"]
    assert "5000000 s" in program.call(*many, limits=CAPS).stdout


def test_a_full_disk_is_an_error_and_keeps_the_old_file(program):
    program.write("g.json", "old")
    done = program.call("emit", "gkv-fx10", "-o", "g.json", limits={resource.RLIMIT_FSIZE: 4096})
    assert done.returncode == 1 and "g.json" in done.stderr
    assert program.read("g.json") == "old" and [path.name for path in program.folder.iterdir()] == ["g.json"]
    with Path("/dev/full").open("w") as full:
        assert program.call("run", "overlap", stdout=full).returncode == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "JSON"),
        ("[]", "object"),
        ('{"a": 1,}', "comma"),
        ("{}".encode("utf-16"), "UTF-16"),
        (b'{"\xe9": 1}', "UTF-8"),
        ("{}", "platform"),
    ],
)
def test_a_broken_file_is_refused_with_its_name(program, content, cause):
    said = program.refusal("run", program.write("broken.json", content))
    assert "broken.json" in said and cause in said


def test_a_scenario_from_windows_in_capitals_reads_alike(program):
    text = '\ufeff{"Platform": "K",\r\n"SCHEDULE": {"Kind": "Graph", "Ranks": 1,'
    text += ' "Tasks": [{"OP": "Compute", "Work": "8 MS"}]}}\r\n'
    # K forks 8 threads in 1.6 us.
    assert program.json("run", program.write("s.json", text))["time_s"] == pytest.approx(1e-3 + 1.6e-6)


def test_a_terminal_shows_progress_and_ctrl_c_stops_at_once(program):
    reader, writer = pty.openpty()
    endless = ["run", "halo-noise", "--set", "schedule.steps=100000", "--set", "job.nodes=64", "--exact"]
    with subprocess.Popen([find_program(), *endless], stderr=writer) as process:
        os.close(writer)
        assert b"left" in os.read(reader, 200)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
    os.close(reader)
