from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

import overlapsim
from conftest import strong_scaling

VARY = {
    "job.nodes": np.array([2, 4, 65]),
    ("schedule.parameters.face", "description"): [("1 MB", "a,b"), ("2 MB", "c")],
}


def test_run_takes_a_dictionary_a_path_or_an_example(program):
    assert overlapsim.run(strong_scaling(), {"job.nodes": 8})["time_s"] == pytest.approx(2e-3)
    assert overlapsim.run(program.folder / program.write("s.json", strong_scaling()))["time_s"] == pytest.approx(5e-3)
    assert overlapsim.run("overlap", timeline_of=[1])["timeline"]["ranks"] == [1]
    with pytest.raises(overlapsim.InputError, match="threads"):
        overlapsim.run("overlap", {"job.thraeds": 2})


def test_sweep_gives_a_frame():
    frame = overlapsim.sweep(strong_scaling(), VARY)
    assert list(frame["time_per_step_s"][:4]) == pytest.approx([5e-3, 6e-3, 3e-3, 4e-3])
    assert list(frame["description"][:2]) == ["a,b", "c"] and frame["reason"].notna().sum() == 2


def test_threads_and_a_dask_cluster_give_the_same_frame():
    expected = overlapsim.sweep(strong_scaling(), VARY)
    with ThreadPoolExecutor(2) as threads:
        pd.testing.assert_frame_equal(overlapsim.sweep(strong_scaling(), VARY, executor=threads), expected)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        pd.testing.assert_frame_equal(
            overlapsim.sweep(strong_scaling(), VARY, executor=client.get_executor()), expected
        )
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 6
