"""The two optimisers of the colour paper, which SciPy lacks at this size."""

from collections.abc import Callable, Iterator

import numpy as np

from heritage_retrieval.arrays import Floats

_PROBE = 5e-5
_MOST_DAMPING = 1e10


def scaled_conjugate_gradient(
    objective: Callable[[Floats], tuple[float, Floats]], weights: Floats
) -> Iterator[Floats]:
    """Yield the weights after each step of Møller's method, until the gradient vanishes.

    `objective` returns the cost and its gradient. A damped estimate of the curvature along each
    direction takes the place of a line search.
    """
    cost, gradient = objective(weights)
    direction, damping, bend, steps = -gradient, 1e-6, None, 0
    while np.linalg.norm(gradient) > 1e-9 and damping < _MOST_DAMPING:
        length, slope = float(direction @ direction), float(direction @ gradient)
        if bend is None:
            probe = _PROBE / length**0.5
            change = objective(weights + probe * direction)[1] - gradient
            bend = float(direction @ change) / probe
        if bend + damping * length <= 0:
            damping = -2 * bend / length
        curvature = bend + damping * length
        trial = weights - slope / curvature * direction
        trial_cost, trial_gradient = objective(trial)
        # The fall in cost, as a share of what the parabola promised.
        gain = 2 * curvature * (cost - trial_cost) / slope**2
        if gain > 0:
            steps, bend = steps + 1, None
            kept = trial_gradient @ (gradient - trial_gradient) / slope
            direction = (kept if steps % len(weights) else 0) * direction - trial_gradient
            weights, cost, gradient = trial, trial_cost, trial_gradient
        if gain >= 0.75:
            damping /= 4
        elif gain < 0.25:
            damping += curvature * (1 - gain) / length
        yield weights


def levenberg_marquardt(
    cost_of: Callable[[Floats], float],
    linearised: Callable[[Floats], Callable[[float], Floats]],
    weights: Floats,
) -> Iterator[Floats]:
    """Yield the weights after each step that lowers a sum of squares, until none does.

    `linearised(weights)(damping)` is the step -(J'J + damping I)^-1 J'r at those weights.
    """
    cost, damping = cost_of(weights), 1.0
    while True:
        step = linearised(weights)
        while not (trial_cost := cost_of(trial := weights + step(damping))) < cost:
            damping *= 10
            if damping > _MOST_DAMPING:
                return
        del step  # Or its matrices would live on beside the next ones.
        weights, cost, damping = trial, trial_cost, max(damping / 3, 1e-12)
        yield weights
