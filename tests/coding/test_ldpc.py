import hashlib
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from undertint.coding import ldpc, protograph
from undertint.errors import InputError

SPECIFICATION = Path(__file__).parents[2] / "docs" / "format-coding.md"


def random_bits(count):
    return np.random.default_rng(count).integers(0, 2, count, dtype=np.uint8)


def clean(coded):
    return np.where(coded, 10, -10).astype(np.float32)


@pytest.mark.parametrize(
    ("count", "rate", "over_capacity", "trials"),
    [(1300, 1 / 3, 1.2, 100), (8200, 1 / 2, 1.11, 25), (8200, 1 / 3, 1.12, 25), (33_000, 3 / 4, 1.05, 5)],
)
def test_decodes_close_to_the_capacity_of_a_gaussian_channel(gaussian_channel, count, rate, over_capacity, trials):
    bits = random_bits(count)
    coded = ldpc.encode(bits, round(count / rate))
    found = [ldpc.decode(gaussian_channel(coded, over_capacity * rate), count) for _ in range(trials)]
    assert sum(np.array_equal(each, bits) for each in found) >= 0.95 * trials
    assert ldpc.decode(gaussian_channel(coded, 0.9 * rate), count) is None


def test_information_is_the_capacity_of_the_channel(gaussian_channel):
    coded = random_bits(200_000)
    assert ldpc.information(gaussian_channel(coded, 0.4), coded) == pytest.approx(80_000, rel=0.01)
    assert ldpc.information(clean(1 - coded), coded) < 0


@settings(derandomize=True, deadline=None, max_examples=150)
@given(count=st.integers(1, 3000), spare=st.integers(0, 20) | st.integers(0, 20_000))
def test_any_size_comes_back_from_a_perfect_channel(count, spare):
    bits, slots = random_bits(count), ldpc.fewest_slots(count) + spare
    coded = ldpc.encode(bits, slots)
    assert (coded.shape, coded.dtype) == ((slots,), np.uint8)
    assert np.array_equal(ldpc.decode(clean(coded), count), bits)


@pytest.mark.parametrize("count", [ldpc.MAX_BLOCK_BITS, ldpc.MAX_BLOCK_BITS + 1, 2 * ldpc.MAX_BLOCK_BITS + 5])
def test_long_messages_split_into_blocks(count):
    bits = random_bits(count)
    llrs = clean(ldpc.encode(bits, ldpc.fewest_slots(count) + 1))
    assert np.array_equal(ldpc.decode(llrs, count), bits)
    llrs[-20_000:] = 0
    assert ldpc.decode(llrs, count) is None


def test_repeats_add_up(gaussian_channel):
    bits = random_bits(160)
    assert np.array_equal(ldpc.decode(gaussian_channel(ldpc.encode(bits, 32_000), 0.01), 160), bits)


def test_too_few_slots_are_refused():
    with pytest.raises(InputError, match="at least 174 slots"):
        ldpc.encode(random_bits(160), 173)
    assert ldpc.decode(np.full(173, -10.0), 160) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("llr", [0, 1e-30, -1e-30, -0.01, np.nan])
@pytest.mark.parametrize("slots", [174, 800, 8000])
def test_silence_is_not_the_zero_word(llr, slots):
    assert ldpc.decode(np.full(slots, llr, np.float32), 160) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [0.3, 3, 1e30])
def test_noise_is_not_a_message(scale):
    noise = np.random.default_rng(0).standard_normal((20, 1920), np.float32)
    assert all(ldpc.decode(scale * llrs, 160) is None for llrs in noise)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("slots", [3000, 50_000])
def test_infinite_missing_and_confidently_wrong_slots_are_survived(slots):
    bits = random_bits(1000)
    llrs = clean(ldpc.encode(bits, slots)) * np.inf
    llrs[::7] = np.nan
    llrs[::101] *= -1
    assert np.array_equal(ldpc.decode(llrs, 1000), bits)


@pytest.mark.parametrize("lift", [88, 696, 4096])
def test_no_two_checks_share_two_bits(lift):
    graph = protograph.lifted(lift, 54)
    rows = graph.core + graph.extension
    pairs = np.concatenate([a * graph.length + b for row in rows for a, b in itertools.combinations(row, 2)])
    assert len(np.unique(pairs)) == len(pairs)


def specified_checks(lift):
    """Yield each row's {column: shift}, from the text of the specification and with none of the package's code."""
    words = re.search(r"```protograph\n(.*?)```", SPECIFICATION.read_text(encoding="utf-8"), re.S)[1].split()
    stream = hashlib.shake_128(b"undertint ldpc").digest(64 * len(words))
    earlier = []
    for i, word in enumerate(words):
        row = {}
        for j in sorted((int(digit, 16) for digit in word), reverse=True):
            start = int.from_bytes(stream[4 * (16 * i + j) :][:4])
            closing = [(row[c] + old[j] - old[c]) % lift for old in earlier for c in row if c in old and j in old]
            row[j] = min(((start + step) % lift for step in range(lift)), key=closing.count)
            if i < 4 and j >= 12:
                row[j] = int((i, j) in [(0, 12), (3, 12)])
        earlier.append(row)
        yield row | ({12 + i: 0} if i >= 4 else {})


@pytest.mark.parametrize(("count", "lift"), [(40, 8), (160, 14), (1000, 84)])
def test_codewords_satisfy_the_specification(count, lift):
    bits, sent = random_bits(count), count - 2 * lift + 134 * lift
    coded = ldpc.encode(bits, sent + 50)
    assert np.array_equal(coded[: count - 2 * lift], bits[2 * lift :])
    assert np.array_equal(coded[sent:], coded[:50])
    columns = np.concatenate([bits, np.zeros(12 * lift - count, int), coded[count - 2 * lift : sent]]).reshape(
        146, lift
    )
    for row in specified_checks(lift):
        assert not (sum(np.roll(columns[j], -shift) for j, shift in row.items()) % 2).any()
