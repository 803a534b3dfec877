"""Sweeps: their tables and plots, and the work that they must not lose."""

import pickle

import joblib
import numpy as np
import pytest
from distributed import Client
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import mfbook_lib as mf


def noisy_sweep(**options):
    def experiment(width, scale, seed):
        if (width, scale, seed) == (64, 1, 3):
            raise RuntimeError("unlucky")
        cloud = np.random.default_rng(seed).standard_normal((200, width))
        return {"spread": scale * cloud.mean(axis=1).std()}

    return mf.sweep(experiment, width=[4, 16, 64], scale=[1, 2], seeds=range(5), **options)


def test_a_sweep_keeps_the_other_runs_when_one_fails():
    sweep = noisy_sweep()
    assert sweep.failures[["width", "seed", "error"]].values.tolist() == [
        [64, 3, "RuntimeError: unlucky"]
    ]
    assert sweep.bands()["runs"].tolist() == [5, 5, 5, 5, 4, 5]
    assert_allclose(sweep.slopes()["slope"], -0.5, atol=0.04)
    assert pickle.loads(pickle.dumps(sweep)).table.equals(sweep.table)
    assert len(mf.plot(sweep, Figure().subplots()).lines) == 2
    with pytest.raises(RuntimeError, match="every run failed.*ZeroDivision"):
        mf.sweep(lambda n: 1 / n, n=[0])


def test_a_sweep_is_the_same_on_two_workers_and_on_dask(capfd):
    alone = noisy_sweep().table
    assert capfd.readouterr() == ("", "")
    assert noisy_sweep(workers=2).table.equals(alone)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client, joblib.parallel_config(backend="dask"):
        assert noisy_sweep().table.equals(alone)
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 0


def test_a_sweeps_plot_keeps_every_curve_in_order(tmp_path):
    sweep = mf.sweep(lambda n, limit: n, n=[4, 1, 2], limit=[None, 3.0])
    assert [list(line.get_xdata()) for line in mf.plot(sweep, Figure().subplots()).lines] == [
        [1, 2, 4]
    ] * 2
    named = mf.plot(mf.sweep(lambda name: 1, name=["$x_$", "b"]), Figure().subplots())
    mf.save(named, tmp_path / "figure.png")
    assert len(named.get_xticks()) == 2
