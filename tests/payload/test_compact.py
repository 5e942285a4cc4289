import hashlib
import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from undertint.errors import InputError
from undertint.payload import compact
from undertint.payload.compact import arithmetic, cloud, samples, surface
from undertint.payload.compact.sample_files import Layout
from undertint.payload.fields import Reader

VECTORS = json.loads(Path(__file__).with_name("compact-vectors.json").read_text())
quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)
coordinates = st.integers(0, 9) | st.integers(0, 65535)


@pytest.mark.parametrize("name", VECTORS)
def test_stored_streams_expand_to_the_same_file_for_ever(name):
    assert hashlib.sha256(compact.expand(bytes.fromhex(VECTORS[name]["stream"]))).hexdigest() == VECTORS[name]["sha256"]


@pytest.mark.parametrize("name", VECTORS)
def test_damaged_streams_give_a_file_or_our_error(name):
    stream, generator, refused = bytes.fromhex(VECTORS[name]["stream"]), random.Random(0), 0
    for _ in range(100):
        damaged = bytearray(stream[: generator.choice([len(stream), generator.randrange(1, len(stream))])])
        damaged[generator.randrange(min(len(damaged), generator.choice([20, 999])))] = generator.randrange(256)
        try:
            assert isinstance(compact.expand(bytes(damaged)), bytes)
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    "stream", ["01ffff03ffff0300aabbcc", "02000000803f000000ffffff7fffffff7f", "03ec00ffff03ffff03ffff03" + "00" * 30]
)
def test_huge_claims_are_refused_before_any_work(stream):
    with pytest.raises(InputError, match=r"claims|impossible"):
        compact.expand(bytes.fromhex(stream))


@quick
@given(
    arrays.arrays(np.int64, (9, 3), elements=coordinates),
    st.lists(st.permutations(range(9)).map(lambda order: order[:3]), min_size=1, max_size=40),
)
def test_any_triangles_come_back_facing_the_same_way(positions, triangles):
    used, triangles = np.unique(triangles, return_inverse=True)
    positions, triangles = positions[used], triangles.reshape(-1, 3)
    coder = arithmetic.writer(9999)
    origins = surface.write(coder, positions, triangles).origins
    read = surface.read(arithmetic.reader(arithmetic.written(coder)), len(positions), len(triangles))

    def turned(rows):
        return sorted(np.roll(row, -row.argmin()).tolist() for row in rows)

    assert np.array_equal(read.positions, positions[origins])
    assert turned(origins[read.triangles]) == turned(triangles)


@settings(quick, max_examples=40)
@given(st.sets(st.tuples(coordinates, coordinates, coordinates), min_size=1, max_size=40))
def test_any_points_come_back(points):
    coder = arithmetic.writer(9999)
    cloud.code(coder, 16, len(points), np.array(list(points)))
    read = cloud.code(arithmetic.reader(arithmetic.written(coder)), 16, len(points))
    assert set(map(tuple, read.tolist())) == points


@settings(quick, max_examples=60)
@given(arrays.arrays("<i2", arrays.array_shapes(min_dims=2, max_dims=4, max_side=7)), st.integers(0, 3))
def test_a_fine_step_gives_any_grid_back(values, series):
    layout = Layout("npy", series if series < values.ndim else None)
    stream = samples.Encoder(layout, values.dtype, values.astype(float), None).encode(0.25, 99_999)
    np.testing.assert_allclose(samples.decode(Reader(stream[1:]))[1], values, atol=2)


def test_a_zero_comes_back_positive_whichever_way_numpy_clips():
    values = -np.random.default_rng(0).normal(size=(16, 16)).clip(0)
    stream = samples.Encoder(Layout("npy", None), values.dtype, values, None).encode(0.5, 99_999)
    copy = samples.decode(Reader(stream[1:]))[1]
    assert set(np.signbit(copy[copy == 0])) == {False}
