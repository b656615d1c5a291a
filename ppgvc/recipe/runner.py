"""Running a recipe's stages in order."""

import logging
from collections.abc import Sequence

from ppgvc.errors import InputError
from ppgvc.recipe.preparation import Preparation
from ppgvc.recipe.stages import CommandRunner, RequiredDirectory, Stage

logger = logging.getLogger(__name__)


def run_stages(stages: Sequence[Stage], run_command: CommandRunner) -> None:
    """Run or resume every stage. The stages' own outputs are the only state.

    Raises:
        InputError: A stage fails, or sources that the user must supply are missing. Those are listed before any work.
    """
    missing_inputs = [
        stage.find_missing_input() for stage in stages if isinstance(stage, Preparation | RequiredDirectory)
    ]
    if any(missing_inputs):
        raise InputError("\n  ".join(["the recipe cannot download these directories:", *filter(None, missing_inputs)]))
    for number, stage in enumerate(stages, 1):
        logger.info("Stage %d of %d: %s", number, len(stages), stage)
        stage.run(run_command)
