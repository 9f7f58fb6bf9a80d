"""Reads a workload's rows from a folder. Then, for each line of input, fits them and prints the time and some results."""

import json
import sys
import time

import numpy as np
from statsmodels.regression.rolling import RollingOLS

workload, folder, size = sys.argv[1], sys.argv[2], int(sys.argv[3])
y = np.fromfile(f"{folder}/y")
x = np.fromfile(f"{folder}/x").reshape(len(y), -1)
keys = np.arange(len(y)) % (len(y) // size)


def with_constant():
    return np.column_stack([np.ones(len(y)), x])


def groups():
    design, order = with_constant(), np.argsort(keys, kind="stable")
    ends = np.flatnonzero(np.diff(keys[order])) + 1
    parts = zip(np.split(design[order], ends), np.split(y[order], ends))
    return [np.linalg.lstsq(a, b, rcond=None)[0] for a, b in parts]


def rolling():
    return RollingOLS(y, with_constant(), window=size).fit(params_only=True).params


for _ in sys.stdin:
    start = time.perf_counter()
    last = dict(N=groups, N2=rolling)[workload]()[-1]
    print(json.dumps(dict(ms=1000 * (time.perf_counter() - start), last=last[1:].tolist())), flush=True)
