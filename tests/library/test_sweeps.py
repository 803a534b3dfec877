"""Sweeps: their tables and plots, and the work that they must not lose."""

import importlib
import io
import itertools
import os
import pickle
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import gymnasium as gym
import joblib
import numpy as np
import pandas as pd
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


def test_a_sweeps_plot_keeps_every_curve_in_order(tmp_path):
    sweep = mf.sweep(lambda n, limit: n, n=[4, 1, 2], limit=[None, 3.0])
    assert [list(line.get_xdata()) for line in mf.plot(sweep, Figure().subplots()).lines] == [
        [1, 2, 4]
    ] * 2
    named = mf.plot(mf.sweep(lambda name: 1, name=["$x_$", "b"]), Figure().subplots())
    mf.save(named, tmp_path / "figure.png")
    assert len(named.get_xticks()) == 2


# Outputs


def test_text_arrays_and_results_are_kept_and_the_first_number_is_drawn():
    def experiment(n):
        return {
            "status": "1.5",
            "solved": n > 1,
            "path": np.arange(n),
            "gap": np.array([1 / n]),
            "names": ["a"],
            "values": mf.solve(mf.examples.bandit()),
        }

    sweep = pickle.loads(pickle.dumps(mf.sweep(experiment, n=[1, 2, 4])))
    table = sweep.table
    assert table["status"].tolist() == ["1.5"] * 3 and table["names"][0] == ["a"]
    assert table["solved"].dtype == bool and table["gap"].tolist() == [1, 0.5, 0.25]
    assert [path.tolist() for path in table["path"]] == [[0], [0, 1], [0, 1, 2, 3]]
    assert table["values"][2].value == pytest.approx(10)
    assert sweep.slopes()["slope"][0] == pytest.approx(-1)
    assert sweep.bands("solved")["median"].tolist() == [0, 1, 1]
    assert mf.plot(sweep, Figure().subplots()).get_ylabel() == "gap"
    for name in ("status", "path", "values"):
        with pytest.raises(ValueError, match=f"numeric output, but '{name}' holds"):
            sweep.bands(name)
    with pytest.raises(ValueError, match="numeric output, but 'result' holds 'ok'"):
        mf.plot(mf.sweep(lambda n: "ok", n=[1]), Figure().subplots())


def test_a_run_fails_only_if_all_its_outputs_are_missing():
    answers = [None, np.nan, {}, {"a": None, "b": np.array([np.nan])}, {"a": None, "b": 2}]
    sweep = mf.sweep(lambda n: answers[n], n=range(5))
    assert sweep.failures["n"].tolist() == [0, 1, 2, 3]
    assert sweep.table["error"][0] == "no output: the experiment returned None"
    assert sweep.bands()["runs"].tolist() == [0, 0, 0, 0, 1]
    with pytest.raises(ValueError, match="no run gave a number for 'a'"):
        mf.plot(sweep, Figure().subplots(), y="a")
    with pytest.raises(RuntimeError, match="every run failed.*returned nan"):
        mf.sweep(lambda n: np.nan, n=[1, 2])


def test_an_output_is_kept_as_it_was_when_its_run_ended():
    buffer = np.zeros(2)
    table = mf.sweep(lambda n: np.add(buffer, n, out=buffer), n=[1, 1]).table
    assert [row.tolist() for row in table["result"]] == [[1, 1], [2, 2]]


def test_a_clash_of_names_stops_the_sweep_unless_that_would_lose_work():
    calls = []
    with pytest.raises(ValueError, match=r"already has the columns \['error'\]"):
        mf.sweep(lambda n: calls.append(n) or {"error": 0.1}, n=range(100))
    assert calls == [0]
    late = mf.sweep(lambda n: {"n" if n == 1 else "gap": 1}, n=range(3))
    assert late.failures["n"].tolist() == [1]


def test_a_sweep_over_lambdas_pickles():
    sweep = mf.sweep(lambda f: {"y": f(2), "g": lambda: 7}, f=[lambda x: x, lambda x: x * x])
    table = pickle.loads(pickle.dumps(sweep)).table
    assert (table["f"][1](3), table["g"][0]()) == (9, 7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": [1], "seeds": range(10**9)}, "past the limit"),
        ({"n": range(10**30)}, "past the limit"),
        ({"n": range(1001), "m": range(1000)}, "1,001,000 runs is past the limit"),
        ({"n": itertools.count()}, "past the limit"),
        ({"n": iter(range(1001)), "m": iter(range(1000))}, "past the limit"),
        ({"n": iter([])}, "n must be a list"),
        ({"n": np.array(3)}, "n must be a list"),
        ({"n": [(1, [2])]}, "can label a row"),
        ({"n": [1], "workers": 0}, "workers must be"),
        ({"n": [1], "cache": True}, "cache must be the path"),
        ({"n": [1], "cache": __file__}, "cache must be a folder"),
    ],
)
def test_bad_input_is_refused_before_any_run(options, message):
    with pytest.raises(ValueError, match=message):
        mf.sweep(lambda **_: 1, **options)


# Workers that die, and interrupts


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client:
        yield client


@pytest.fixture(params=["loky", "dask"])
def backend(request):
    if request.param == "dask":
        request.getfixturevalue("cluster")
    with joblib.parallel_config(backend=request.param, n_jobs=2):
        yield request.param


def test_a_sweep_is_the_same_on_workers(backend):
    with joblib.parallel_config(backend="sequential"):
        alone = noisy_sweep().table
    assert noisy_sweep().table.equals(alone)
    assert os.getpid() not in mf.sweep(lambda n: os.getpid(), n=[1, 2]).table["result"].tolist()


def test_a_worker_that_dies_is_one_failed_run(backend, tmp_path):
    def experiment(n):
        with open(tmp_path / "starts", "a") as starts:
            starts.write(f"{n}\n")
        time.sleep(0.01)
        if n == 5:
            os._exit(1)
        if n == 30:
            os.kill(os.getpid(), signal.SIGKILL if backend == "dask" else signal.SIGSEGV)
        return n

    sweep = mf.sweep(experiment, n=range(40))
    assert sweep.failures["n"].tolist() == [5, 30] and "the worker died" in repr(sweep)
    assert sweep.table["result"].dropna().tolist() == [n for n in range(40) if n not in (5, 30)]
    starts = (tmp_path / "starts").read_text().split()
    assert starts.count("5") <= 3 and len(starts) <= 52


def test_an_exit_or_a_value_that_cannot_travel_is_one_failed_run(backend):
    class Unreadable:
        def __reduce__(self):
            return int, ("not a number",)

    def experiment(n):
        return sys.exit(3) if n == 0 else threading.Lock() if n == 1 else [Unreadable(), 1][n - 2]

    errors = mf.sweep(experiment, n=range(4)).table["error"]
    assert [error.split(":")[0] for error in errors] == [
        "SystemExit",
        "the output cannot be pickled",
        "the output cannot be unpickled",
        "",
    ]
    lock = threading.Lock()
    with pytest.raises(ValueError, match="cannot be sent to the workers"):
        mf.sweep(lambda n: lock.locked(), n=range(1000))


def python(folder, code, *arguments):
    """Start a script in a process group of its own."""
    (folder / "script.py").write_text(textwrap.dedent(code))
    root = str(Path(mf.__file__).parents[1])
    return subprocess.Popen(
        [sys.executable, "-B", "script.py", *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(folder), root])},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def printed(process):
    try:
        return process.communicate(timeout=60)[0].strip()
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


CTRL_C = """
    import os, signal, sys, time
    import joblib
    import mfbook_lib as mf

    def experiment(n):
        if n == 0 and sys.argv[1] != "sequential":
            time.sleep(100)
        if n == 6:
            time.sleep(0.5 if sys.argv[1] == "dask" else 0)
            os.killpg(0, signal.SIGINT)
            time.sleep(100)
        return n

    if __name__ == "__main__":
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if sys.argv[1] == "dask":
            from distributed import Client
            client = Client(
                host="127.0.0.1", n_workers=1, threads_per_worker=2, dashboard_address=None
            )
        with joblib.parallel_config(backend=sys.argv[1], n_jobs=2):
            sweep = mf.sweep(experiment, n=range(7))
        print(sweep, sweep.interrupted, sweep.table["n"].tolist())
"""


@pytest.mark.parametrize(("name", "first"), [("sequential", 0), ("loky", 1), ("dask", 1)])
def test_ctrl_c_returns_every_finished_run(tmp_path, name, first):
    finished = list(range(first, 6))
    assert printed(python(tmp_path, CTRL_C, name)) == (
        f"Sweep(interrupted after {len(finished)} of 7 runs, 0 failed) True {finished}"
    )


def interrupt(n):
    raise KeyboardInterrupt


def test_an_interrupt_before_any_success_gives_a_sweep_too(capsys):
    sweep = pickle.loads(pickle.dumps(mf.sweep(interrupt, n=[1, 2])))
    assert repr(sweep) == "Sweep(interrupted after 0 of 2 runs, 0 failed)"
    assert list(sweep.table) == ["n", "error"] and "0 of 2" in capsys.readouterr().err
    with pytest.raises(ValueError, match="before any run succeeded"):
        sweep.bands()
    assert len(mf.sweep(lambda n: interrupt(n) if n else 1 / n, n=[0, 1]).failures) == 1


def test_an_interrupt_in_an_inner_sweep_stops_the_outer_one():
    assert mf.sweep(lambda m: len(mf.sweep(interrupt, n=[1]).table), m=[1, 2]).table.empty


# The cache

CELL = """
import dataclasses, enum, functools, typing
import numpy as np
import pandas as pd
import mfbook_lib as mf

frame = pd.DataFrame({"a": [24], "b": ["text"]})
rng = np.random.default_rng(25)
lake = mf.examples.bandit([1, 0.5])
weights = np.array([1.0, 2.0])
order = {"a": 1, "b": 2}
tags = {"x", "y", "z"}

class Kind(enum.Enum):
    ONE = 21

class Pair(typing.NamedTuple):
    left: int = 22

@dataclasses.dataclass
class Model:
    size: int
    offset = 3
    @property
    def double(self):
        return 2 * self.size
    def __call__(self, n):
        return self.double + self.offset + n

@functools.cache
def helper(n):
    return 4 if n <= 0 else helper(n - 1)

@np.errstate(all="ignore")
def quiet():
    return 23

def make(shift):
    return lambda: shift

model, shifted = Model(5), make(6)

def run(n, extra, default=7, *, keyword=8):
    total = sum(w * n for w in weights) + mf.solve(lake).value + next(iter(order.values()))
    total += Kind.ONE.value + Pair().left + quiet() + len(tags)
    total += frame["a"][0] + rng.bit_generator.seed_seq.entropy
    return total + model(n) + helper(n) + shifted() + extra + default + keyword + 9

experiment = functools.partial(run, extra=10)
"""


def defined(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    return namespace["experiment"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[1, 0.5]", "[2, 0.5]"),
        ("[1.0, 2.0]", "[1.0, 3.0]"),
        ('"a": 1, "b": 2', '"b": 2, "a": 1'),
        ('"y", "z"', '"y"'),
        ("[24]", "[0]"),
        ("rng(25)", "rng(0)"),
        ("= 21", "= 0"),
        ("= 22", "= 0"),
        ("return 23", "return 0"),
        ("offset = 3", "offset = 0"),
        ("2 * self", "3 * self"),
        ("return 4", "return 0"),
        ("Model(5)", "Model(0)"),
        ("make(6)", "make(0)"),
        ("default=7", "default=0"),
        ("keyword=8", "keyword=0"),
        ("+ 9", "- 9"),
        ("extra=10", "extra=0"),
    ],
)
def test_the_cache_sees_any_change_to_the_experiment(tmp_path, old, new):
    before = mf.sweep(defined(CELL), n=[1], cache=tmp_path)
    after = mf.sweep(defined(CELL.replace(old, new)), n=[1], cache=tmp_path)
    assert after.reused == 0 and after.table["result"][0] != before.table["result"][0]


def test_the_cache_serves_the_same_cell_again_on_a_larger_grid(tmp_path):
    experiment = defined(CELL)
    first = mf.sweep(experiment, n=[1, 2], cache=tmp_path)
    assert mf.sweep(experiment, n=[1, 2], cache=tmp_path).reused == 2
    again = mf.sweep(defined("\n# moved\n" + CELL), n=[0, 1, 2], cache=str(tmp_path))
    assert repr(again) == "Sweep(3 runs, 0 failed, 2 reused)"
    assert again.table["result"][1:].tolist() == first.table["result"].tolist()


def test_the_cache_keeps_equal_arguments_and_repeats_apart(tmp_path):
    def experiment(n):
        return f"{n!r} {os.urandom(8).hex()}"

    for n in (1, 1.0, True, "1", np.int64(1)):
        assert mf.sweep(experiment, n=[n], cache=tmp_path).reused == 0
    first, again = (mf.sweep(experiment, n=[2, 2], cache=tmp_path) for _ in range(2))
    assert again.reused == 2 and again.table.equals(first.table)


def test_failures_and_damaged_entries_are_run_again(tmp_path, caplog):
    def experiment(n):
        return 1 / n

    counts = [mf.sweep(experiment, n=[0, 1, 2], cache=tmp_path).reused for _ in range(2)]
    entry = next(tmp_path.rglob("output.pkl"))
    entry.write_bytes(entry.read_bytes()[:20])
    counts += [mf.sweep(experiment, n=[0, 1, 2], cache=tmp_path).reused for _ in range(2)]
    assert counts == [0, 2, 1, 2] and not caplog.records


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("import threading; lock = threading.Lock(); experiment = lambda n: lock", "'lock'"),
        ("experiment = lambda n: globals()['size']", "uses globals"),
    ],
)
def test_an_experiment_that_cannot_be_fingerprinted_is_refused(tmp_path, cell, cause):
    with pytest.raises(ValueError, match=f"cannot tell whether the experiment.*{cause}"):
        mf.sweep(defined(cell), n=[1], cache=tmp_path)


def test_a_new_process_goes_on_from_a_killed_one_unless_the_library_changed(tmp_path):
    ending = """
import os, sys
def deadly(n):
    if n == 2 and sys.argv[1] == "killed":
        os.kill(os.getpid(), 9)
    return experiment(n)
print(mf.sweep(deadly, n=range(4), cache="runs").reused)
"""
    library = tmp_path / "mfbook_lib"
    shutil.copytree(Path(mf.__file__).parent, library)
    assert printed(python(tmp_path, CELL + ending, "killed")) == ""
    assert printed(python(tmp_path, CELL + ending, "spared")) == "2"
    with open(library / "rates.py", "a") as file:
        file.write("CHANGED = True\n")
    assert printed(python(tmp_path, CELL + ending, "spared")) == "0"


@pytest.fixture
def helpers(tmp_path, monkeypatch):
    """A reader's module, which uses a second one, and a function that rewrites the second."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "my_helpers.py").write_text("import my_sizes\ndef f(): return my_sizes.size\n")
    (tmp_path / "my_sizes.py").write_text("size = 1\n")
    yield (tmp_path / "my_sizes.py").write_text
    del sys.modules["my_helpers"], sys.modules["my_sizes"]


@pytest.mark.parametrize(
    ("cell", "workers"),
    [
        ("import my_helpers\ndef experiment(n): return my_helpers.f()", 2),
        ("from my_helpers import f\ndef experiment(n): return f()", 1),
        ("def experiment(n):\n    from my_helpers import f\n    return f()", 1),
    ],
)
def test_the_cache_sees_an_edit_to_a_readers_module(tmp_path, helpers, cell, workers):
    def run(workers):
        sweep = mf.sweep(defined(cell), n=[1], workers=workers, cache=tmp_path)
        return sweep.reused, sweep.table["result"][0]

    assert [run(workers), run(1)] == [(0, 1), (1, 1)]
    helpers("size = 200\n")
    assert run(1) == (0, 1)  # this process still holds the old module
    importlib.reload(sys.modules["my_sizes"])
    assert run(workers) == (0, 200)


def test_a_cluster_with_an_old_module_cannot_fill_the_cache(tmp_path, helpers, cluster):
    experiment = defined("import my_helpers\ndef experiment(n): return my_helpers.f()")
    cluster.wait_for_workers(2)
    cluster.run(lambda: sys.path.append(str(tmp_path)))
    with joblib.parallel_config(backend="dask"):
        assert mf.sweep(experiment, n=[1], cache=tmp_path).table["result"][0] == 1
        helpers("size = 200\n")
        importlib.reload(sys.modules["my_sizes"])
        with pytest.raises(ValueError, match=r"my_sizes.*client.restart\(\)"):
            mf.sweep(experiment, n=[1], cache=tmp_path)


# The progress bar


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("screen", "static", "shown"),
    [(Terminal, "", True), (Terminal, "1", False), (io.StringIO, "", False)],
)
def test_the_bar_appears_during_the_first_run(monkeypatch, screen, static, shown):
    monkeypatch.setenv("MFBOOK_STATIC", static)
    monkeypatch.setattr("mfbook_lib.studies.progress.DELAY", 0.1)
    monkeypatch.setattr(sys, "stderr", screen())
    sweep = mf.sweep(lambda n: time.sleep(0.6) or sys.stderr.getvalue(), n=[1])
    assert ("0/1" in sweep.table["result"][0]) == shown
    assert bool(sys.stderr.getvalue()) == shown


def test_a_quick_sweep_prints_nothing(capfd):
    noisy_sweep()
    assert capfd.readouterr() == ("", "")


def test_a_sweep_over_seeds_alone():
    assert mf.sweep(lambda seed: 2 * seed, seeds=range(3)).bands()["median"].tolist() == [0, 2, 4]


@pytest.mark.parametrize("make", ["gym.make", "make"])
def test_the_cache_sees_an_environment_that_is_registered_anew(tmp_path, monkeypatch, make):
    source = f"lambda g: mf.solve(mf.MDP.from_gymnasium({make}('Mine-v0'), g)).value"
    experiment = eval(source, {"mf": mf, "gym": gym, "make": gym.make})

    def sweep(is_slippery):
        entry, kwargs = gym.spec("FrozenLake-v1").entry_point, {"is_slippery": is_slippery}
        spec = gym.envs.registration.EnvSpec("Mine-v0", entry, kwargs=kwargs)
        monkeypatch.setitem(gym.registry, "Mine-v0", spec)
        return mf.sweep(experiment, g=[0.9], cache=tmp_path)

    assert [sweep(slips).reused for slips in (False, True, True)] == [0, 0, 1]


def test_the_cache_sees_a_variable_in_a_pandas_query(tmp_path):
    namespace = {"frame": pd.DataFrame({"a": [1, 2, 3]}), "least": 1}
    experiment = eval("lambda x: len(frame.query('a > @least'))", namespace)
    mf.sweep(experiment, x=[1], cache=tmp_path)
    namespace["least"] = 2
    assert mf.sweep(experiment, x=[1], cache=tmp_path).bands()["median"].tolist() == [1]
