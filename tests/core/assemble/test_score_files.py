"""Score files of another version are refused."""

import json

import pytest
import safetensors.numpy

from pf_cad import InputError
from pf_cad.assemble import ScoreWeights
from pf_cad.assemble.fragments.weights import SHIPPED_SCORE, VERSION_KEY, load_score_models
from pf_cad.assemble.rooms.weights import GEOMETRIC_WEIGHTS


@pytest.mark.parametrize(
    ("version", "cause"), [(1, "version 1"), (3, "version 3"), (None, "not a")]
)
def test_a_score_file_of_another_version_is_refused(tmp_path, version, cause):
    numbers = {**json.loads(GEOMETRIC_WEIGHTS.read_text()), "version": version}
    (tmp_path / "score.json").write_text(json.dumps(numbers))
    with pytest.raises(InputError, match=f"{cause}.* reads version 2"):
        ScoreWeights.load(tmp_path / "score.json")


def test_a_fragment_score_of_another_version_is_refused(tmp_path):
    arrays, path = safetensors.numpy.load_file(SHIPPED_SCORE), tmp_path / "score.safetensors"
    safetensors.numpy.save_file(arrays, path, {VERSION_KEY: "2"})
    with pytest.raises(InputError, match=r"version 2.* reads version 1"):
        load_score_models(path)
    assert load_score_models()
