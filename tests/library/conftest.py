"""Random problems that nothing in the library was tuned on."""

import numpy as np
import pytest

import mfbook_lib as mf


@pytest.fixture
def random_mdp():
    def make(seed, states=4, actions=3, discount=0.9):
        rng = np.random.default_rng(seed)
        points = rng.standard_normal((states, actions, 3))
        return mf.MDP(
            rng.dirichlet(np.full(states, 0.4), (states, actions)),
            rng.random((states, actions)),
            discount,
            initial=rng.dirichlet(np.ones(states)),
            points=points / np.linalg.norm(points, axis=2).max(),
            reference=rng.dirichlet(np.full(actions, 4), states),
        )

    return make


@pytest.fixture
def random_problem(random_mdp):
    def make(seed, dimension=1, noise=1.0, discount=0.7):
        rng = np.random.default_rng(seed + 1000)
        mdp = random_mdp(seed, 3, 2, discount)
        neuron = mf.TanhNeuron(rng.standard_normal((3, 2, dimension)), rng.normal(0, 2, (3, 2)))
        return mf.LangevinProblem(mdp, neuron, temperature=0.2, noise=noise, confinement=3.0)

    return make
