"""Fisher linear discriminants on random subspaces, voting (Kodovský, Fridrich and Holub, 2012)."""

from dataclasses import dataclass

import numpy as np

from undertint.experiments.detection.accuracy import FOLDS, Accuracy, accuracy, best_threshold, folds

LEARNERS = 51
TRIAL_LEARNERS = 9
SUBSPACES = (50, 150, 400)


@dataclass(frozen=True)
class Learner:
    columns: np.ndarray
    weights: np.ndarray
    threshold: float
    unseen: np.ndarray  # which training pairs its bootstrap sample left out

    def votes(self, features: np.ndarray) -> np.ndarray:
        """+1 for stego and -1 for cover, for (features, pictures)."""
        return np.where(self.weights @ features[self.columns] > self.threshold, 1, -1)


def cross_validate(covers: np.ndarray, stegos: np.ndarray, photos: np.ndarray) -> Accuracy:
    """Test every pair once, on an ensemble trained without its photo. Features are (pairs, features)."""
    fold = folds(photos)
    varying = (covers.std(axis=0) > 0) | (stegos.std(axis=0) > 0)
    flagged = np.zeros((2, len(photos)), bool)
    random = np.random.default_rng(0)
    if varying.any():
        sides = covers.T[varying], stegos.T[varying]
        for held_out in (fold == number for number in range(FOLDS)):
            learners = train(sides[0].compress(~held_out, axis=1), sides[1].compress(~held_out, axis=1), random)
            for answers, side in zip(flagged, sides, strict=True):
                tested = side.compress(held_out, axis=1)
                answers[held_out] = sum(learner.votes(tested) for learner in learners) > 0
    return accuracy(flagged[0], flagged[1], photos)


def train(covers: np.ndarray, stegos: np.ndarray, random: np.random.Generator) -> list[Learner]:
    """Choose the subspace's size by out-of-bag error, then grow the ensemble. Features are (features, pairs)."""
    trials = [[_fit(covers, stegos, size, random) for _ in range(TRIAL_LEARNERS)] for size in SUBSPACES]
    best = max(trials, key=lambda learners: _out_of_bag_margin(learners, covers, stegos))
    return best + [_fit(covers, stegos, len(best[0].columns), random) for _ in range(LEARNERS - len(best))]


def _fit(covers: np.ndarray, stegos: np.ndarray, size: int, random: np.random.Generator) -> Learner:
    features, pairs = covers.shape
    columns = random.permutation(features)[:size]
    # A cover and its stego are drawn together; a pair drawn twice counts once, which only makes the fit cheaper.
    drawn = np.bincount(random.integers(pairs, size=pairs), minlength=pairs) > 0
    sides = [side[columns].compress(drawn, axis=1).astype(float) for side in (covers, stegos)]
    means = [side.mean(axis=1, keepdims=True) for side in sides]
    centred = np.hstack([side - mean for side, mean in zip(sides, means, strict=True)])
    scatter = centred @ centred.T
    scatter[np.diag_indices_from(scatter)] += 1e-5 * scatter.diagonal().mean() + 1e-12
    weights = np.linalg.solve(scatter, (means[1] - means[0]).ravel())
    return Learner(columns, weights, best_threshold(weights @ sides[0], weights @ sides[1]), ~drawn)


def _out_of_bag_margin(learners: list[Learner], covers: np.ndarray, stegos: np.ndarray) -> int:
    """Right answers less wrong ones, each pair judged only by the learners that never saw it."""
    on_covers, on_stegos = (sum(each.votes(side) * each.unseen for each in learners) for side in (covers, stegos))
    return int(np.sign(on_stegos).sum() - np.sign(on_covers).sum())
