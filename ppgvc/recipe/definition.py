"""Reading and validating a recipe file."""

import reprlib
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

from ppgvc.config.resources import PACKAGE_DIRECTORY
from ppgvc.config.yaml_parser import parse_yaml
from ppgvc.errors import InputError
from ppgvc.recipe.preparation import CommonVoiceSubset, CorpusCopy, Esc10Subset, NoiseExtraction, TrimmedSubset
from ppgvc.recipe.shipping import ShippedFile, get_file_kind
from ppgvc.recipe.stages import AlignStage, CommandStage, DownloadStage, RequiredDirectory, Stage
from ppgvc.storage.metadata import NET1
from ppgvc.system.files import read_text

PACKAGED_RECIPE_PATH = PACKAGE_DIRECTORY / "config" / "recipe.yaml"
STAGE_TYPES: dict[str, type[Any]] = {
    "run": CommandStage,
    "download": DownloadStage,
    "require": RequiredDirectory,
    "align": AlignStage,
    "copy": CorpusCopy,
    "common_voice": CommonVoiceSubset,
    "trim": TrimmedSubset,
    "extract_noise": NoiseExtraction,
    "esc10": Esc10Subset,
}


@dataclass(frozen=True)
class Recipe:
    """The stages in order, and the resulting files by their paths in the shipped directory."""

    stages: list[Stage]
    files: dict[str, ShippedFile]


def load_recipe(path: Path = PACKAGED_RECIPE_PATH) -> Recipe:
    """Read a recipe, or raise an `InputError` that names its first invalid entry."""
    document = parse_yaml(read_text(path), str(path))
    match document:
        case {"stages": list(stage_entries), "files": dict(file_entries), **other_entries} if not other_entries:
            pass
        case _:
            raise InputError(f"{path}: must have only a list 'stages' and a mapping 'files'")
    stages = []
    files = {}
    try:
        for number, entry in enumerate(stage_entries, 1):
            location = f"stage {number}"
            stages.append(_parse_stage(entry))
        for name, entry in file_entries.items():
            location = name
            get_file_kind(name)
            files[name] = _parse_record(ShippedFile, entry)
    except InputError as error:
        raise InputError(f"{path}: {location}: {error}") from None
    if NET1.file_name not in files:
        raise InputError(f"{path}: 'files' must include {NET1.file_name}")
    return Recipe(stages, files)


def _parse_stage(entry: object) -> Stage:
    """Parse `{type: parameters}`. A type that has one parameter takes its value alone."""
    if not isinstance(entry, dict) or len(entry) != 1 or not entry.keys() <= STAGE_TYPES.keys():
        raise InputError(f"must have one key out of {', '.join(STAGE_TYPES)}, got {reprlib.repr(entry)}")
    ((type_name, parameters),) = entry.items()
    stage_type = STAGE_TYPES[type_name]
    first_field, *other_fields = fields(stage_type)
    return _parse_record(stage_type, parameters if other_fields else {first_field.name: parameters})


def _parse_record(record_type: type[Any], parameters: object) -> Any:
    """Create the dataclass `record_type`, whose fields are strings, positive integers or lists of strings."""
    fields_by_name = {field.name: field for field in fields(record_type)}
    if not isinstance(parameters, dict) or not parameters.keys() <= fields_by_name.keys():
        raise InputError(f"takes only the keys {', '.join(fields_by_name)}, got {reprlib.repr(parameters)}")
    for name, field in fields_by_name.items():
        if name in parameters:
            _check_value(name, parameters[name], field.type)
        elif field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f"lacks '{name}'")
    return record_type(**parameters)


def _check_value(name: str, value: object, value_type: object) -> None:
    if value_type is int:
        requirement = "a positive integer"
        is_valid = type(value) is int and value > 0
    elif value_type is str:
        requirement = "a non-empty string"
        is_valid = isinstance(value, str) and bool(value.strip())
    else:
        requirement = "a list of non-empty strings"
        is_valid = isinstance(value, list) and all(isinstance(item, str) and item for item in value)
    if not is_valid:
        raise InputError(f"{name} must be {requirement}, got {reprlib.repr(value)}")
