"""Exact transport, optimal policies, and the cost of watching for restarts."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import ot
from quantecon.markov import DiscreteDP

import mfbook_lib as mf

from .harness import Race, random_mdp, timed


def _emd(x: Any, y: Any) -> float:
    return ot.emd2([], [], ot.dist(x, y), numItermax=10**9) ** 0.5


def transport() -> Iterator[Race]:
    rng = np.random.default_rng(0)
    for size in (256, 2048):
        x, noise = rng.standard_normal((2, size, 4))
        for name, y in [
            ("near", x + 0.02 * noise),
            ("jumbled", x + 0.3 * noise),
            ("far", 2 + noise),
        ]:
            error = partial(lambda truth, found: abs(found - truth), _emd(x, y))
            ours, peer = (
                timed(n, partial(f, x, y), error)
                for n, f in [("default", mf.wasserstein), ("emd2", _emd)]
            )
            yield Race("exact W₂", f"{size} points, {name}", "POT", 1, 1e-9, ours, [peer])


def optimum() -> Iterator[Race]:
    for states, actions, discount in [(100, 10, 0.95), (1000, 6, 0.95), (2000, 6, 0.999)]:
        mdp = random_mdp(states, states, actions, discount)
        peer = DiscreteDP(np.array(mdp.rewards), np.array(mdp.transitions), discount)
        error = partial(lambda truth, found: np.abs(found.v / truth - 1).max(), peer.solve("pi").v)
        trials = [
            timed(m, partial(peer.solve, m, epsilon=1e-8 / (1 - discount)), error)
            for m in ("pi", "mpi")
        ]
        ours = timed("default", partial(mf.solve, mdp), error)
        yield Race(
            "optimal policy",
            f"{states} × {actions}, γ = {discount}",
            "QuantEcon",
            1,
            1e-8,
            ours,
            trials,
        )


def watching() -> Iterator[Race]:
    chain = mf.examples.chain()
    critic = mf.Critic.initial(chain, 4096, scale=64, amplitude=4, seed=0)
    flow = partial(mf.actor_critic_flow, chain, critic, [20], timescale=512)
    error = partial(lambda truth, run: np.abs(run.policies - truth).max(), flow().policies)
    for threshold in (19.0, 2.2):  # the critic settles near 2
        ours, plain = (
            timed("default", partial(flow, restart_at=threshold), error),
            timed("", flow, error),
        )
        yield Race(
            "watching for restarts",
            f"threshold {threshold:g}",
            "no threshold",
            1 / 1.1,
            1e-4,
            ours,
            [plain],
        )
