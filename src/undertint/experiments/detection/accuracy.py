"""A detector's accuracy on held-out photos, with its uncertainty."""

from typing import NamedTuple

import numpy as np

FOLDS = 4
FEWEST_PHOTOS = 8


class Accuracy(NamedTuple):
    """The share of right answers on equally many covers and stegos, and its 95% interval. A coin scores 0.5."""

    value: float
    low: float
    high: float
    photos: int  # that it was tested on

    def __str__(self) -> str:
        return f"{self.value:.1%} ({100 * self.low:.1f} to {100 * self.high:.1f})"


def folds(photos: np.ndarray) -> np.ndarray:
    """Each pair's fold. It depends on the photo's number alone, so no detector is ever tested on a photo it knows."""
    return photos % FOLDS


def enough_photos(photos: np.ndarray) -> bool:
    return len(set(photos)) >= FEWEST_PHOTOS and len(set(folds(photos))) == FOLDS


def accuracy(covers_flagged: np.ndarray, stegos_flagged: np.ndarray, photos: np.ndarray) -> Accuracy:
    """Score the answers for each pair. The interval is a bootstrap over photos, not over pairs."""
    _, which = np.unique(photos, return_inverse=True)
    right = np.bincount(which, (1.0 - covers_flagged + stegos_flagged) / 2)
    pairs = np.bincount(which)
    draws = np.random.default_rng(0).integers(len(pairs), size=(2000, len(pairs)))
    low, high = np.quantile(right[draws].sum(axis=1) / pairs[draws].sum(axis=1), [0.025, 0.975])
    return Accuracy(float(right.sum() / pairs.sum()), float(low), float(high), len(pairs))


def best_threshold(cover_scores: np.ndarray, stego_scores: np.ndarray) -> float:
    """The score above which calling a picture stego makes the fewest errors on these."""
    scores = np.concatenate([cover_scores, stego_scores])
    order = np.argsort(scores, kind="stable")
    gain = np.cumsum(np.where(order < len(cover_scores), 1, -1))
    best = int(np.argmax(gain[:-1]))
    return float(scores[order[best : best + 2]].mean())
