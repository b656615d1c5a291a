"""Time the steps of train1 and train2: their input wait, and their FLOP/s relative to one large matrix product.

python benchmarks/training.py [--hparams train1.data=PATH,train2.data=PATH,precision=bfloat16]
"""

import argparse
import math
import tempfile
from functools import partial
from multiprocessing import get_context
from timeit import repeat, timeit

from threadpoolctl import threadpool_limits

from ppgvc.config.loader import load_case, parse_overrides
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.storage.archive import NetworkSet
from ppgvc.system.thread_pool import resolve_thread_count
from ppgvc.training.backend import make_session_config, tf, v1
from ppgvc.training.engine.cluster import Cluster
from ppgvc.training.engine.replication import Replicator
from ppgvc.training.engine.task import Task
from ppgvc.training.net1.task import Net1Task
from ppgvc.training.net2.task import Net2Task

WARMUP_STEP_COUNT = 5
TIMED_STEP_COUNT = 20
MATRIX_SIZE = 2048

type FeedDict = dict[tf.Tensor, float]


def find_dependencies(op: tf.Operation) -> set[tf.Operation]:
    """Return `op` and all operations that it depends on."""
    visited = {op}
    stack = [op]
    while stack:
        current = stack.pop()
        unvisited = {tensor.op for tensor in current.inputs}.union(current.control_inputs) - visited
        visited |= unvisited
        stack += unvisited
    return visited


def count_flops(op: tf.Operation) -> int:
    """Return the multiplications and additions of a matrix product or convolution, and 0 for any other `op`."""
    if op.type in ("MatMul", "BatchMatMulV2"):
        is_transposed = op.type == "MatMul" and op.get_attr("transpose_a")
        inner_size = op.inputs[0].shape[-2 if is_transposed else -1]
        return 2 * inner_size * op.outputs[0].shape.num_elements()
    if op.type in ("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"):
        kernel = op.outputs[0] if op.type.endswith("Filter") else op.inputs[1]
        output = op.outputs[0] if op.type == "Conv2D" else op.inputs[2]
        return 2 * kernel.shape.num_elements() * math.prod(output.shape[:-1])
    return 0


def measure_peak_flop_rate(thread_count: int, precision: str) -> float:
    """Return the FLOP/s of a square matrix product. Run it in its own process: TensorFlow keeps its first pool."""
    config = v1.ConfigProto(intra_op_parallelism_threads=thread_count)
    with tf.Graph().as_default():
        matrix = tf.Variable(tf.random.normal((MATRIX_SIZE, MATRIX_SIZE), dtype=precision))
        product = (matrix @ matrix)[0, 0]
        with v1.train.SingularMonitoredSession(config=config) as session:
            times = repeat(partial(session.run, product), number=1, repeat=TIMED_STEP_COUNT)
    return 2 * MATRIX_SIZE**3 / min(times)


def measure_dequeue_seconds(session: v1.Session, train_op: tf.Operation, feed_dict: FeedDict) -> float:
    """Return the mean time that a step waits for its batch. Tracing slows a step, so these are not the timed steps."""
    (dequeue_name,) = [op.name for op in session.graph.get_operations() if op.type == "QueueDequeueManyV2"]
    run_options = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE)
    total_microseconds = 0
    for _ in range(TIMED_STEP_COUNT):
        metadata = v1.RunMetadata()
        session.run(train_op, feed_dict, run_options, metadata)
        nodes = [node for device in metadata.step_stats.dev_stats for node in device.node_stats]
        total_microseconds += sum(node.all_end_rel_micros for node in nodes if node.node_name == dequeue_name)
    return total_microseconds / 1e6 / TIMED_STEP_COUNT


def measure_stage(
    title: str, session: v1.Session, train_op: tf.Operation, feed_dict: FeedDict, peak_flop_rate: float
) -> None:
    run_step = partial(session.run, train_op, feed_dict)
    for _ in range(WARMUP_STEP_COUNT):
        run_step()
    step_seconds = timeit(run_step, number=TIMED_STEP_COUNT) / TIMED_STEP_COUNT
    dequeue_seconds = measure_dequeue_seconds(session, train_op, feed_dict)
    flop_rate = sum(map(count_flops, find_dependencies(train_op))) / step_seconds
    print(
        f"{title}: {step_seconds:.3f} s per step, {dequeue_seconds / step_seconds:.1%} waiting for input, "
        f"{flop_rate / 1e9:.0f} GFLOP/s, {flop_rate / peak_flop_rate:.0%} utilization",
        flush=True,
    )


def measure_task(name: str, task: Task, peak_flop_rate: float) -> None:
    with tf.Graph().as_default():
        progress = v1.placeholder(tf.float32, ())
        objective = Replicator(task, Cluster(task.settings)).build_objective(progress, seed=0)
        with v1.train.SingularMonitoredSession(config=make_session_config(task.settings)) as monitored_session:
            session = monitored_session.raw_session()
            for number, stage in enumerate(objective.stages, 1):
                measure_stage(f"{name}, stage {number}", session, stage.train_op, {progress: 0.5}, peak_flop_rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hparams", default="")
    overrides = parse_overrides(parser.parse_args().hparams)
    with tempfile.TemporaryDirectory() as logdir, threadpool_limits(1):
        defaults = {
            "logdir": logdir,
            "train1.data": str(DEMO_CORPUS_DIRECTORY),
            "train2.data": str(DEMO_CORPUS_DIRECTORY / "ljspeech"),
        }
        case = load_case("benchmark", defaults | overrides)
        thread_count = resolve_thread_count(case.settings.threads)
        with get_context("spawn").Pool(1) as pool:
            peak_flop_rate = pool.apply(measure_peak_flop_rate, (thread_count, case.settings.precision))
        print(f"matrix product, {case.settings.precision}: {peak_flop_rate / 1e9:.0f} GFLOP/s")
        measure_task("train1", Net1Task(case, NetworkSet()), peak_flop_rate)
        measure_task("train2", Net2Task(case, NetworkSet()), peak_flop_rate)


if __name__ == "__main__":
    main()
