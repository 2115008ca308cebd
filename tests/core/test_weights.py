"""The header that every file of learned numbers has."""

import numpy as np
import pytest
import safetensors.numpy

from pf_cad import InputError
from pf_cad.weights import arrays_as_bytes, read_arrays

HEADER = {"format": "sample", "version": 2, "width": 3}


def test_arrays_and_their_header_round_trip(tmp_path):
    arrays = {"transposed": np.arange(6.0).reshape(2, 3).T, "scalar": np.array(7)}
    (path := tmp_path / "a.safetensors").write_bytes(arrays_as_bytes(arrays, HEADER))
    found, header = read_arrays(path, "sample", 2, "learn")
    assert header == HEADER
    assert {k: v.tolist() for k, v in found.items()} == {k: v.tolist() for k, v in arrays.items()}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (arrays_as_bytes({}, HEADER | {"format": "checkpoint"}), "is a checkpoint file"),
        (arrays_as_bytes({}, HEADER | {"version": 3}), "newer pfcad"),
        (arrays_as_bytes({}, HEADER | {"version": 1}), "train again"),
        (arrays_as_bytes({}, HEADER | {"version": "2"}), "states no version"),
        (arrays_as_bytes({"a": np.ones(9)}, HEADER)[:-8], "cannot be read"),
        (safetensors.numpy.save({"a": np.ones(9)}), "cannot be read"),
        (b"", "cannot be read"),
    ],
    ids=["format", "newer", "older", "unversioned", "cut off", "foreign", "empty"],
)
def test_any_other_file_is_refused_by_name(tmp_path, content, cause):
    (path := tmp_path / "a.safetensors").write_bytes(content)
    with pytest.raises(InputError, match=f"a.safetensors: .*{cause}"):
        read_arrays(path, "sample", 2, "learn")
