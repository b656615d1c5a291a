"""The queue and batch functions of the public `data_load` module."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import data_load
from hparams import load_case
from ppgvc import InputError
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.training.backend import tf, v1
from tests.support.files import REPOSITORY_DIRECTORY


@pytest.fixture
def demo_settings():
    return load_case("demo").settings


def test_load_vocab_does_not_import_tensorflow():
    script = "import sys, data_load; print(len(data_load.load_vocab()[0]), 'tensorflow' in sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY_DIRECTORY)}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output == "61 False\n"


def test_producer_func_fills_fifo_queue_from_registered_runner():
    @data_load.producer_func
    def repeat_count(count):
        return np.full(count, count), count / 2

    with tf.Graph().as_default():
        (count,) = v1.train.slice_input_producer([[1, 2, 3]], shuffle=False)
        dequeue = repeat_count(inputs=count, dtypes=[tf.int32, tf.float32], capacity=2, num_threads=1)
        assert dequeue[0].op.inputs[0].op.type == "FIFOQueueV2"
        with v1.train.SingularMonitoredSession() as session:
            examples = [session.run(dequeue) for _ in range(4)]
    actual = [(repeats.tolist(), half) for repeats, half in examples]
    assert actual == [([1], 0.5), ([2, 2], 1), ([3, 3, 3], 1.5), ([1], 0.5)]


def test_queue_output_equals_function_output():
    path = str(DEMO_CORPUS_DIRECTORY / "john" / "01.opus")
    with tf.Graph().as_default():
        dequeue = data_load.get_mfccs_and_phones_queue(tf.constant(path), [tf.float32, tf.int32], 2, 2)
        with v1.train.SingularMonitoredSession() as session:
            arrays = session.run(dequeue)
    for actual, expected in zip(arrays, data_load.get_mfccs_and_phones(path), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_batch_holds_whole_examples_padded_with_zeros(demo_settings):
    paths = data_load.load_data("test1", demo_settings)
    examples = [data_load.get_mfccs_and_phones(path, demo_settings) for path in paths]
    batch_mfccs, batch_phones = data_load.get_batch("test1", 5, demo_settings)
    assert batch_mfccs.shape == (5, batch_phones.shape[1], 40)
    for padded_mfccs, padded_phones in zip(batch_mfccs, batch_phones, strict=True):
        (expected_phones,) = [
            phones
            for mfccs, phones in examples
            if len(mfccs) <= len(padded_mfccs) and np.allclose(padded_mfccs[: len(mfccs)], mfccs, atol=1e-3)
        ]
        frame_count = len(expected_phones)
        np.testing.assert_array_equal(padded_phones[:frame_count], expected_phones)
        assert not padded_mfccs[frame_count:].any()


@pytest.mark.parametrize(("mode", "batch_count"), [("train2", 9), ("test2", 1), ("convert", 1)])
def test_spectrogram_batch_shapes_and_count(demo_settings, mode, batch_count):
    mfccs, log_magnitude, log_mel = data_load.get_batch(mode, 2, demo_settings)
    assert log_magnitude.shape == (*mfccs.shape[:2], 321)
    assert log_mel.shape == (*mfccs.shape[:2], 80)
    with tf.Graph().as_default():
        assert data_load.get_batch_queue(mode, 2, demo_settings)[-1] == batch_count


def test_unreadable_file_is_named_and_leaks_no_thread():
    shutil.copytree(DEMO_CORPUS_DIRECTORY / "john", "corpus/train")
    shutil.copytree(DEMO_CORPUS_DIRECTORY / "cori", "corpus/test")
    Path("corpus/train/07.opus").write_text("not audio")
    initial_threads = set(threading.enumerate())
    with pytest.raises(InputError, match=r"07\.opus: not audio"):
        data_load.get_batch("train1", 40, load_case("mine", {"train1.data": "corpus"}).settings)
    assert set(threading.enumerate()) <= initial_threads
