import numpy as np
import reedsolo
from hypothesis import given, settings
from hypothesis import strategies as st

from undertint.coding import reed_solomon


def test_parity_matches_reedsolo_word_by_word():
    data = np.random.default_rng(0).bytes(700)
    parity = reed_solomon.encode(data)[700:]
    for word in range(3):
        assert parity[word::3] == reedsolo.RSCodec(4).encode((data + bytes(2))[word::3])[-4:]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(length=st.integers(0, 2000), choices=st.data())
def test_any_two_wrong_bytes_are_mended(length, choices):
    data = np.random.default_rng(length).bytes(length)
    received = bytearray(reed_solomon.encode(data))
    assert len(received) == reed_solomon.coded_length(length)
    for _ in range(2):
        received[choices.draw(st.integers(0, len(received) - 1))] ^= choices.draw(st.integers(0, 255))
    assert reed_solomon.decode(bytes(received), length) == data


def test_a_burst_is_shared_among_the_words():
    data = np.random.default_rng(0).bytes(10 * 251)
    coded = reed_solomon.encode(data)
    assert reed_solomon.decode(coded[:500] + bytes(20) + coded[520:], len(data)) == data
    assert reed_solomon.decode(coded[:500] + bytes(200) + coded[700:], len(data)) is None
