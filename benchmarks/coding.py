"""Count the messages lost at exactly `information_needed`, and time the error correction.

python benchmarks/coding.py                  # a few minutes
python benchmarks/coding.py --effort 0.05    # a quick look
"""

import argparse
import time

import numpy as np

from undertint.coding import concatenated

# Signal-to-noise ratios of the slots, up to a factor: all alike, or spread over 30 dB as in a photo.
CHANNELS = {"even": np.ones(1), "uneven": np.geomspace(0.001, 1, 16)}
RATES = (0.88, 0.8, 0.65, 0.45, 0.3, 0.2, 0.1, 0.02)
# Message length in bytes: trials at rate 1/2. Low rates cost more and get fewer.
TRIALS = {16: 600, 128: 400, 1024: 100, 4096: 20, 32_768: 3}
# (bytes, rate, information over what is needed)
TIMED = ((16, 0.1, 0.2), (1024, 0.3, 1.1), (4096, 0.3, 1.1), (4096, 0.3, 0.7), (375_000, 0.75, 1.2))


def mean_llrs(shape: np.ndarray, information: float) -> np.ndarray:
    """Scale `shape` so that Gaussian slots with these mean LLRs hold `information` bits each, on average."""
    noise, weights = np.polynomial.hermite_e.hermegauss(64)
    means = np.geomspace(1e-3, 1e5, 1500)[:, None] * shape
    llrs = means[..., None] + np.sqrt(2 * means)[..., None] * noise
    held = 1 - (np.logaddexp(0, -llrs) @ weights).mean(1) / weights.sum() / np.log(2)
    return np.interp(information, held, means[:, -1]) * shape


def trial(length: int, slots: int, means: np.ndarray, rng: np.random.Generator) -> tuple[bool, bool, float, float]:
    """Send one random message. Return (lost, wrong, CPU seconds to encode, CPU seconds to decode)."""
    data = rng.bytes(length)
    start = time.process_time()
    coded = concatenated.encode(data, slots)
    encoding = time.process_time() - start
    mean = rng.choice(means, slots).astype(np.float32)
    llrs = np.where(coded, mean, -mean) + np.sqrt(2 * mean) * rng.standard_normal(slots, np.float32)
    start = time.process_time()
    found = concatenated.decode(llrs, length)
    return found is None, found not in (None, data), encoding, time.process_time() - start


def losses(effort: float, rng: np.random.Generator) -> None:
    print("| Bytes | Rate | Needed / message bits |", *(f"Lost, {name} |" for name in CHANNELS), "Wrong |")
    for length, count in TRIALS.items():
        for rate in RATES:
            slots = round(8 * length / rate)
            if slots < concatenated.fewest_slots(length):
                continue
            needed = concatenated.information_needed(length, slots)
            trials = max(1, round(effort * count * min(1, 2 * max(rate, 0.1))))
            cells, wrong = [], 0
            for shape in CHANNELS.values():
                means = mean_llrs(shape, needed / slots)
                totals = np.sum([trial(length, slots, means, rng) for _ in range(trials)], axis=0)
                cells.append(f"{totals[0]:.0f}/{trials} |")
                wrong += int(totals[1])
            print(f"| {length} | {rate} | {needed / (8 * length):.3f} |", *cells, f"{wrong} |", flush=True)


def speed(rng: np.random.Generator) -> None:
    print("| Bytes | Rate | Information / needed | Decoded | Encode, ms | Decode, ms |")
    for length, rate, share in TIMED:
        slots = round(8 * length / rate)
        means = mean_llrs(CHANNELS["uneven"], share * concatenated.information_needed(length, slots) / slots)
        lost, _, encoding, decoding = np.median([trial(length, slots, means, rng) for _ in range(3)], axis=0)
        print(f"| {length} | {rate} | {share} | {not lost} | {1000 * encoding:.1f} | {1000 * decoding:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--effort", type=float, default=1, help="scales the number of trials")
    effort = parser.parse_args().effort
    losses(effort, np.random.default_rng(0))
    speed(np.random.default_rng(0))


if __name__ == "__main__":
    main()
