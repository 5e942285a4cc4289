import hashlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from undertint.coding import concatenated, ldpc, reed_solomon


def message(length):
    return hashlib.shake_128(b"").digest(length)


def clean(coded):
    return np.where(coded, 10, -10).astype(np.float32)


def test_known_short_codewords():
    header = ldpc.encode(np.unpackbits(np.arange(20, dtype=np.uint8)), 256)
    assert np.packbits(header).tobytes().hex() == "30405060708090a0b0c0d0e0f10111213fef9878bf4f46332604ecb60336ffdf"
    text = concatenated.encode(b"meet at noon", 256)
    assert np.packbits(text).tobytes().hex() == "5d08185d081b9bdbdb80d07caf00b8754b14f4457908ed9d925f3597d4141718"


@pytest.mark.parametrize(
    ("length", "slots", "digest"),
    [
        (128, 60_000, "0dd3a9ace3879109e3a749459b6d9d02"),
        (1024, 30_001, "94b4433f52b2099fb06d622245a6a504"),
        (20_000, 220_003, "488cfb6553a2cbb793efaa1d71c70c9e"),
    ],
)
def test_known_long_codewords(length, slots, digest):
    assert hashlib.sha256(np.packbits(concatenated.encode(message(length), slots))).hexdigest()[:32] == digest


def test_the_outer_code_mends_what_the_inner_one_leaves(gaussian_channel):
    data, slots = message(16), 240
    coded, protected = concatenated.encode(data, slots), reed_solomon.encode(data)
    mended = 0
    for _ in range(500):
        llrs = gaussian_channel(coded, 0.75)
        inner = ldpc.estimate(llrs, 8 * len(protected))
        if inner is not None and np.packbits(inner.bits).tobytes()[: len(data)] != data:
            found = concatenated.decode(llrs, len(data))
            assert found in (data, None)
            mended += found == data
    assert mended >= 3


def test_a_word_mended_wrongly_is_not_returned():
    # A full-length word with three wrong bytes looks like another word with two about half of the time.
    data = message(251)
    misled = 0
    for flip in range(1, 9):
        damaged = np.frombuffer(reed_solomon.encode(data), np.uint8).copy()
        damaged[[3, 90, 200]] ^= np.array([flip, 5, 77], np.uint8)
        misled += reed_solomon.decode(damaged.tobytes(), len(data)) is not None
        assert concatenated.decode(clean(ldpc.encode(np.unpackbits(damaged), 4000)), len(data)) is None
    assert misled


@settings(derandomize=True, deadline=None, max_examples=60)
@given(length=st.integers(0, 600) | st.integers(0, 15_000), spare=st.integers(0, 5000))
def test_any_size_comes_back_from_a_perfect_channel(length, spare):
    slots = concatenated.fewest_slots(length) + spare
    assert concatenated.decode(clean(concatenated.encode(message(length), slots)), length) == message(length)


@pytest.mark.parametrize("length", [1004, 375_000, 8_000_000])
def test_a_tenth_more_slots_than_bits_is_about_enough(length):
    assert concatenated.fewest_slots(length) < 1.102 * 8 * length


@pytest.mark.parametrize("llr", [0, -1e-6, np.nan])
def test_silence_is_not_a_message_of_zeros(llr):
    assert concatenated.decode(np.full(4000, llr, np.float32), 128) is None


def test_a_message_of_zeros_is_a_message():
    assert concatenated.decode(clean(concatenated.encode(bytes(128), 4000)), 128) == bytes(128)


def test_a_length_that_the_slots_cannot_hold_is_not_tried():
    assert concatenated.decode(np.ones(4000, np.float32), 2**40) is None


@pytest.mark.parametrize(
    ("length", "slots", "trials"), [(16, 8000, 50), (128, 1170, 100), (128, 3500, 100), (1024, 10_000, 30)]
)
def test_the_information_said_to_be_needed_is_enough_and_not_lavish(gaussian_channel, length, slots, trials):
    data = message(length)
    coded, needed = concatenated.encode(data, slots), concatenated.information_needed(length, slots)

    def losses(information, count):
        return sum(
            concatenated.decode(gaussian_channel(coded, information / slots), length) != data for _ in range(count)
        )

    assert losses(needed, trials) <= 0.04 * trials
    assert losses((needed + 8 * length) / 2, 20) >= 1


@settings(derandomize=True, deadline=None)
@given(length=st.integers(0, 300) | st.integers(0, 8_000_000), stretch=st.floats(1, 50))
def test_information_needed_is_possible_and_grows_with_the_message(length, stretch):
    fewest = concatenated.fewest_slots(length)
    slots = int(fewest * stretch)
    needed = concatenated.information_needed(length, slots)
    assert 8 * length < needed <= slots
    assert needed <= concatenated.information_needed(length + 1, slots)
    assert concatenated.information_needed(length, fewest - 1) == math.inf
