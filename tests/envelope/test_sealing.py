import numpy as np
import pytest

from undertint.envelope.keys import Key, Keyring
from undertint.envelope.sealing import fresh_nonce, seal, unseal

KEY, NONCE = Key(bytes(range(32))), bytes(12)


def test_a_sealed_message_opens():
    assert unseal(KEY, "neural", NONCE, b"header", seal(KEY, "neural", NONCE, b"header", b"hello")) == b"hello"


@pytest.mark.parametrize(
    "other",
    [
        (Key(bytes(32)), "neural", NONCE, b"header"),
        (KEY, "lsb", NONCE, b"header"),
        (KEY, "neural", fresh_nonce(), b"header"),
        (KEY, "neural", NONCE, b"Header"),
    ],
)
def test_key_method_nonce_and_header_are_all_bound(other):
    assert unseal(*other, seal(KEY, "neural", NONCE, b"header", b"hello")) is None


def test_any_flipped_bit_is_noticed():
    sealed = seal(KEY, "neural", NONCE, b"", b"hello")
    for bit in range(8 * len(sealed)):
        damaged = (int.from_bytes(sealed) ^ 1 << bit).to_bytes(len(sealed))
        assert unseal(KEY, "neural", NONCE, b"", damaged) is None


def test_masters_differ_by_passphrase_and_salt_and_from_the_published_key():
    salts = bytes(16), bytes([1] * 16)
    masters = {Keyring(passphrase).master(salt) for passphrase in (b"one", b"", None) for salt in salts}
    assert len(masters) == 6


def test_streams_are_independent_and_extend_each_other():
    assert np.array_equal(KEY.stream("a", 100, "u2")[:10], KEY.stream("a", 10, "u2"))
    assert abs(np.corrcoef(KEY.fractions("a", 10_000), KEY.fractions("b", 10_000))[0, 1]) < 0.04
    assert np.array_equal(np.sort(KEY.permutation("a", 1000)), np.arange(1000))


def test_a_key_does_not_show_in_its_repr():
    assert "x01" not in repr(KEY)


def test_a_keyring_keeps_the_salt_in_use_and_forgets_old_ones():
    keys = Keyring(None)
    constant, old = keys.prepare(b"constant"), keys.prepare(b"old")
    for salt in range(100):
        keys.master(bytes([salt]))
        assert keys.prepare(b"constant") is constant
    assert keys.prepare(b"old") is not old
    assert keys.master(b"old") == old.result()
