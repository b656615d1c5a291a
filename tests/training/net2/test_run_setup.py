import logging

from ppgvc.config.loader import load_case
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.storage.archive import NetworkSet
from ppgvc.training.net2.task import Net2Task


def test_default_budget_is_selected_and_logged(caplog):
    caplog.set_level(logging.INFO, logger="ppgvc")
    task = Net2Task(load_case("mine", {"train2.data": str(DEMO_CORPUS_DIRECTORY / "john")}), NetworkSet())
    assert task.training.minutes == 3
    assert "taking 3 minutes" in caplog.text
