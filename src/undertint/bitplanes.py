"""A picture inside a picture: the cover's high bits over the secret's high bits.

Integer operators and no imports, so the same functions serve NumPy, torch and numba. Samples are 8-bit values in any
integer type. `k`, from 1 to 7, is a number or an array that broadcasts against them.
"""


def hide_picture(cover, secret, k):  # type: ignore[no-untyped-def]
    """Replace the `k` lowest bits of each cover sample with the `k` highest of the secret's."""
    return (cover >> k << k) | (secret >> (8 - k))


def reveal_picture(stego, k):  # type: ignore[no-untyped-def]
    """The hidden picture, less the `8 - k` low bits that it lost."""
    return (stego - (stego >> k << k)) << (8 - k)
