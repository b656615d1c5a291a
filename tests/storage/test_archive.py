import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.schema import Settings
from ppgvc.config.validation import apply_overrides
from ppgvc.errors import InputError
from ppgvc.storage.archive import (
    FORMAT_VERSION,
    StoredNetwork,
    find_structure_difference,
    get_weight,
    load_networks,
    save_networks,
)
from ppgvc.storage.metadata import F0_TRACKER, NET1, NET2, Net1Metadata

FORMATS_DIRECTORY = Path(__file__).parents[1] / "formats"
FORMAT_1_VOICE_PATH = FORMATS_DIRECTORY / "voice-1.npz"


@pytest.fixture
def stored():
    settings = apply_overrides(Settings(), {"net1.width": 24, "train1.data": "private/corpus"})
    arrays = {"stem/bias": np.linspace(0, 1, 24, dtype=np.float32)}
    return StoredNetwork(NET1, settings, Net1Metadata(phones=("h#", "aa"), credits="A corpus"), arrays)


def test_network_round_trips(stored):
    save_networks(Path("a.npz"), stored)
    loaded = load_networks(Path("a.npz"), NET1)[NET1]
    assert loaded.metadata == stored.metadata
    assert loaded.structure == stored.structure
    np.testing.assert_array_equal(loaded.arrays["stem/bias"], stored.arrays["stem/bias"], strict=True)


def test_file_contains_no_training_path(stored):
    save_networks(Path("a.npz"), stored)
    assert b"private/corpus" not in Path("a.npz").read_bytes()


def test_digest_depends_only_on_weights(stored):
    assert replace(stored, settings=Settings()).digest == stored.digest
    assert replace(stored, arrays={"stem/bias": stored.arrays["stem/bias"] + 1}).digest != stored.digest


def test_structure_difference_names_the_setting(stored):
    assert "net1.width" in find_structure_difference(stored, Settings())


def test_structure_ignores_settings_of_other_networks(stored):
    assert find_structure_difference(stored, apply_overrides(stored.settings, {"net2.width": 24})) is None


def test_float16_weight_is_read_as_float32(stored):
    arrays = stored.to_float16().arrays
    assert arrays["stem/bias"].dtype == np.float16
    assert get_weight(arrays, "stem/bias", (24,)).dtype == np.float32


def test_missing_required_network_is_rejected(stored):
    save_networks(Path("a.npz"), stored)
    with pytest.raises(InputError, match=r"a\.npz: .*no .*tracker"):
        load_networks(Path("a.npz"), NET1, F0_TRACKER)


@pytest.mark.parametrize("array", [np.array([print]), np.arange(3)], ids=["pickled", "integer"])
def test_non_float_array_is_rejected(stored, array):
    save_networks(Path("a.npz"), replace(stored, arrays={"stem/bias": array}))
    with pytest.raises(InputError, match=r"a\.npz: damaged"):
        load_networks(Path("a.npz"))


def test_newer_format_is_rejected():
    header = json.dumps({"format": FORMAT_VERSION + 1}).encode()
    np.savez("a.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(InputError, match=rf"a\.npz: .*format {FORMAT_VERSION + 1}.* upgrade"):
        load_networks(Path("a.npz"))


def test_truncated_file_is_rejected():
    data = FORMAT_1_VOICE_PATH.read_bytes()
    Path("a.npz").write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match=r"a\.npz: damaged"):
        load_networks(Path("a.npz"))


def test_file_with_flipped_bits_is_rejected():
    data = np.fromfile(FORMAT_1_VOICE_PATH, np.uint8)
    data[len(data) // 2 :][:500] ^= 1
    data.tofile("a.npz")
    with pytest.raises(InputError, match=r"a\.npz: damaged"):
        load_networks(Path("a.npz"))


def test_excessive_compression_ratio_is_rejected():
    with zipfile.ZipFile("a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", bytes(10**7))
    with pytest.raises(InputError, match=r"a\.npz: unpacks"):
        load_networks(Path("a.npz"))


def test_missing_file_is_rejected():
    with pytest.raises(InputError, match=r"a\.npz: No such"):
        load_networks(Path("a.npz"))


@pytest.mark.parametrize(("file_name", "kind"), [("train1-1.npz", NET1), ("train2-1.npz", NET2)])
def test_format_1_checkpoint_metadata_round_trips(file_name, kind):
    networks = load_networks(FORMATS_DIRECTORY / file_name, kind)
    assert networks[kind].checkpoint.step > 0
    save_networks(Path("a.npz"), *networks)
    assert load_networks(Path("a.npz"))[kind].checkpoint == networks[kind].checkpoint


@pytest.mark.parametrize("file_name", ["train1-1.npz", "train2-1.npz", "voice-1.npz"])
def test_rewritten_format_1_file_keeps_its_metadata_keys(file_name):
    save_networks(Path("a.npz"), *load_networks(FORMATS_DIRECTORY / file_name))
    original = read_header(FORMATS_DIRECTORY / file_name)["parts"]
    rewritten = read_header("a.npz")["parts"]
    assert rewritten.keys() == original.keys()
    for name, entry in original.items():
        assert select_keys(rewritten[name]["info"], entry["info"]) == entry["info"]


@pytest.mark.parametrize("version", [1, 2])
def test_voice_is_written_in_the_oldest_format_that_holds_it(version):
    save_networks(Path("a.npz"), *load_networks(FORMATS_DIRECTORY / f"voice-{version}.npz"))
    header = read_header("a.npz")
    assert header["format"] == version
    assert ("net1.file_delay_ms" in header["parts"]["net1"]["settings"]) == (version == 2)


def select_keys(value, template):
    """Return `value` with only the keys that `template` has, at every depth."""
    if not isinstance(template, dict):
        return value
    return {key: select_keys(value.get(key), nested_template) for key, nested_template in template.items()}


def read_header(path):
    with np.load(path) as archive:
        return json.loads(archive["header"].tobytes())
