import json
from pathlib import Path

import numpy as np
import pytest

import ppgvc
from ppgvc.config.loader import load_case
from ppgvc.storage.archive import load_networks
from ppgvc.storage.case_lock import lock_case_directory
from ppgvc.storage.metadata import NET2
from ppgvc.voices.library import export_voice, import_voice
from tests.support.files import write_wav
from tests.support.signals import SAMPLE_RATE
from tests.voices.checkpoints import write_checkpoint

ONE_STEP_ARGUMENTS = ("--data", "corpus/john", "--steps", 1, "--hparams", "train2.batch_size=1")


def test_exported_voice_converts_identically_without_reading_hparams(cli, voice, clip):
    assert cli("export", "slt", "my voice.ppgvc").status == 0
    Path("hparams.yaml").write_text("{ invalid YAML")
    converted, _ = ppgvc.load(Path("my voice.ppgvc")).convert(clip, SAMPLE_RATE)
    np.testing.assert_array_equal(converted, voice.convert(clip, SAMPLE_RATE)[0])


def test_commands_accept_voice_file_without_reading_hparams(cli, clip, tiny):
    assert cli("export", "slt", "my voice.ppgvc").status == 0
    Path("hparams.yaml").write_text("{ invalid YAML")
    assert cli("convert", "my voice.ppgvc", write_wav(Path("a.wav"), clip), "-o", "b.wav").status == 0
    assert cli("export", "my voice.ppgvc", "copies/no_suffix").status == 0
    assert cli("eval1", "copies/no_suffix", "--data", "corpus/john").status == 0


def test_voice_file_initializes_training_but_is_not_a_case(cli, tiny):
    path = "copies/no_suffix"
    assert cli("export", "slt", path).status == 0
    assert cli("train2", "mine", "--init", path, "--net1", path, *ONE_STEP_ARGUMENTS).status == 0
    assert "pass --init" in cli("train2", path, *ONE_STEP_ARGUMENTS).stderr


@pytest.mark.parametrize("path", [Path("notes.txt"), Path("logdir/mine/voice.npz")])
def test_export_replaces_existing_file_only_with_overwrite(cli, voice, path):
    Path("notes.txt").write_text("mine")
    voice.save("logdir/mine/voice.npz")
    original_bytes = path.read_bytes()
    assert "--overwrite" in cli("export", "bdl", path).stderr
    assert path.read_bytes() == original_bytes
    assert cli("export", "bdl", path, "--overwrite").status == 0
    assert ppgvc.load(path).f0_range == ppgvc.load("bdl").f0_range


def test_repeated_export_of_same_voice_succeeds(cli):
    assert [cli("export", "slt", "voice.npz").status for _ in range(2)] == [0, 0]


def test_exported_checkpoint_holds_no_path_or_optimizer_state(cli, voice):
    write_checkpoint(voice, Path("step-1.npz"), Path("secret-recordings"))
    assert cli("export", "step-1.npz", "shared.npz").status == 0
    assert b"secret-recordings" not in Path("shared.npz").read_bytes()
    assert ppgvc.load("shared.npz").networks[NET2].digest == voice.networks[NET2].digest


def test_export_does_not_replace_checkpoint_by_its_own_weights(cli, voice):
    write_checkpoint(voice, Path("step-1.npz"), Path("recordings"))
    assert "--overwrite" in cli("export", "step-1.npz", "step-1.npz").stderr


def test_forgotten_voice_argument_is_explained(cli, clip):
    stderr = cli("export", write_wav(Path("in.wav"), clip), "out.npz").stderr
    assert "in.wav: not a voice file. The voice comes before the other arguments" in stderr


@pytest.mark.parametrize("value", [None, 3, b"slt", "", "a\0.npz"])
def test_calls_reject_invalid_name(voice, value):
    for function in (ppgvc.load, ppgvc.clone, ppgvc.install, ppgvc.remove, ppgvc.blend, voice.save):
        with pytest.raises(ppgvc.InputError):
            function(value)


def test_installed_voice_is_found_from_another_directory(cli, voice, monkeypatch):
    voice.save("Mum's voice.npz")
    assert cli("install", "Mum's voice.npz").status == 0
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert ppgvc.load("Mum's voice").f0_range == voice.f0_range


def test_logdir_hides_installed_voice_which_hides_shipped_voice(cli, voice):
    assert "--overwrite" in cli("install", "slt", "--name", "bdl").stderr
    assert cli("install", "slt", "--name", "bdl", "--overwrite").status == 0
    assert ppgvc.load("bdl").f0_range == voice.f0_range
    assert "hides the shipped 'bdl'" in cli("voices").stdout
    voice.save("logdir/bdl/voice.npz")
    listing = [(entry["name"], entry["source"], entry["hides"]) for entry in ppgvc.list_voices()]
    assert listing == [
        ("bdl", "logdir", ["installed", "shipped"]),
        *[(name, "shipped", []) for name in ("flemish24", "kathleen24", "slt")],
    ]


def test_install_replaces_another_voice_only_with_overwrite(voice):
    ppgvc.install(voice, "mine")
    with pytest.raises(ppgvc.InputError, match="exists"):
        ppgvc.install("bdl", "mine")
    ppgvc.install("bdl", "mine", overwrite=True)
    assert ppgvc.load("mine").f0_range != voice.f0_range


def test_rename_moves_case_directory_and_installed_copy(cli, voice):
    voice.save("logdir/old/voice.npz")
    Path("logdir/old/notes.txt").write_text("mine")
    ppgvc.install("old")
    assert cli("rename", "old", "new").status == 0
    assert Path("logdir/new/notes.txt").read_text() == "mine"
    listing = [(entry["name"], entry["hides"]) for entry in ppgvc.list_voices() if not entry["shipped"]]
    assert listing == [("new", ["installed"])]


def test_rename_points_checkpoint_at_moved_recordings(voice, clip):
    write_wav(Path("logdir/old/recordings/a.wav"), clip)
    write_checkpoint(voice, Path("logdir/old/train2/step-1.npz"), Path("logdir/old/recordings"))
    ppgvc.rename("old", "new")
    checkpoint = load_networks(Path("logdir/new/train2/step-1.npz"))[NET2].checkpoint
    assert Path(checkpoint.data_path).samefile("logdir/new/recordings")


@pytest.mark.parametrize(
    ("name", "new_name", "expected_message"),
    [
        ("mine", "slt", "is taken"),
        ("mine", "mine", "is taken"),
        ("mine", "broken", "is taken"),
        ("mine", "../outside", "outside"),
        ("slt", "new", "shipped voice"),
        ("missing", "new", "there is no voice"),
    ],
)
def test_invalid_rename_changes_nothing(populated_logdir, name, new_name, expected_message):
    with pytest.raises(ppgvc.InputError, match=expected_message):
        ppgvc.rename(name, new_name)
    assert sorted(path.name for path in Path("logdir").iterdir()) == ["broken", "mine"]


@pytest.mark.parametrize(
    "arguments",
    [("rename", "mine", "new"), ("remove", "mine", "--yes"), ("blend", "mine", "slt=1", "bdl=1", "--overwrite")],
)
def test_voice_in_training_is_not_changed(cli, populated_logdir, arguments):
    original_bytes = Path("logdir/mine/voice.npz").read_bytes()
    with lock_case_directory(Path("logdir/mine")):
        assert "another process is training" in cli(*arguments).stderr
    assert Path("logdir/mine/voice.npz").read_bytes() == original_bytes


def test_imported_voice_loads_by_name():
    export_voice(load_case("bdl"), Path("voice.npz"))
    import_voice(Path("voice.npz"), load_case("mine"))
    assert ppgvc.load("mine").f0_range == ppgvc.load("bdl").f0_range


@pytest.mark.parametrize("name", ["slt", "existing"])
def test_import_rejects_name_in_use(name):
    Path("logdir/existing").mkdir(parents=True)
    export_voice(load_case("bdl"), Path("voice.npz"))
    with pytest.raises(ppgvc.InputError, match=f"'{name}' is taken"):
        import_voice(Path("voice.npz"), load_case(name))


@pytest.fixture
def populated_logdir():
    export_voice(load_case("bdl"), Path("logdir/mine/voice.npz"))
    Path("logdir/broken").mkdir()
    Path("logdir/broken/voice.npz").write_text("x")


def test_json_listing_has_trained_damaged_and_shipped_voices(cli, populated_logdir):
    voices = {entry["name"]: entry for entry in json.loads(cli("voices", "--json").stdout)}
    assert list(voices) == ["broken", "mine", "bdl", "flemish24", "kathleen24", "slt"]
    assert "damaged" in voices["broken"]["error"]
    assert voices["mine"]["pitch_hz"] == voices["bdl"]["pitch_hz"]
    assert not voices["mine"]["shipped"]


def test_text_listing_has_sample_rate_and_credits(cli, populated_logdir):
    stdout = cli("voices").stdout
    assert "slt: 16 kHz" in stdout
    assert "Carnegie Mellon" in stdout
    assert "A woman with an American accent" in stdout
