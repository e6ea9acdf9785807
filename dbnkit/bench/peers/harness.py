"""Times one peer: harness.py SCRIPT FUNCTION, with the inputs as JSON on standard input.

The function gets the inputs as attributes, rectangular lists as numpy arrays. It
returns the package that it uses, the call to time, and a function that turns the
call's result into the numbers to compare. The first call, which may compile, is
not counted. A further function may count what the call produced, such as effective
draws; the time is then for one of those.
"""

import importlib
import json
import os
import statistics
import sys
import time
import types

os.environ["JAX_ENABLE_X64"] = "1"

# Whole jobs get one core, and are timed by the CPU's clock.
clock = time.perf_counter
if os.environ.get("BENCH_ONE_THREAD"):
    clock = time.process_time
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def as_array(numpy, value):
    try:
        return numpy.array(value) if isinstance(value, list) else value
    except ValueError:
        return value


def measure(script, function):
    import numpy

    inputs = {key: as_array(numpy, value) for key, value in json.load(sys.stdin).items()}
    prepare = getattr(importlib.import_module(script), function)
    package, call, answer, *count = prepare(types.SimpleNamespace(**inputs))
    times = []
    while len(times) < 2 or len(times) < 4 and sum(times) < 4 or sum(times[1:]) < 0.5:
        before = clock()
        result = call()
        times.append(clock() - before)
    return {
        "Milliseconds": 1000 * statistics.median_low(times[1:]) / (float(count[0](result)) if count else 1),
        "Answer": numpy.asarray(answer(result), dtype=float).ravel().tolist(),
        "Version": package.__version__,
    }


if __name__ == "__main__":
    try:
        print(json.dumps(measure(*sys.argv[1:])))
    except ModuleNotFoundError as error:
        print(json.dumps({"Missing": error.name}))
