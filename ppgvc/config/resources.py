"""The paths of packaged files, and the expansion of paths in the settings."""

import os
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent.parent
SHIPPED_DIRECTORY = PACKAGE_DIRECTORY / "shipped"
DEMO_CLIP_PATH = PACKAGE_DIRECTORY / "demo" / "clip.opus"
DEMO_CORPUS_DIRECTORY = PACKAGE_DIRECTORY / "demo" / "corpus"
PACKAGED_CASES_PATH = PACKAGE_DIRECTORY / "config" / "cases.yaml"
SAMPLE_FILE_NAME = "sample.wav"  # The audio sample that Net2 training writes for a voice.


def resolve_data_path(setting: str) -> Path:
    """Return a path setting with `~` expanded to the home directory and `{package}` to `PACKAGE_DIRECTORY`."""
    return Path(os.path.expanduser(setting.replace("{package}", str(PACKAGE_DIRECTORY))))
