"""Fits a workload by each peer for every line that it reads, and prints their times and coefficients."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import HuberRegressor, LogisticRegression

workload, folder = sys.argv[1:]
arrays = {path.stem: np.fromfile(path, path.suffix[1:]) for path in sorted(Path(folder).iterdir())}
y = arrays.pop("y")
if workload == "J":
    names = sorted(arrays, key=lambda name: name[0] == "c")
    x = pd.DataFrame({name: pd.Categorical(arrays[name].astype(int)) if name[0] == "c" else arrays[name] for name in names})
else:
    x = arrays["x"].reshape(len(y), -1)


def glum(family):
    return GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True, gradient_tol=1e-7)


PEERS = dict(
    I={"scikit-learn": LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-7), "glum": glum("binomial")},
    J={"glum": glum("poisson")},
    probe={"scikit-learn": LogisticRegression(C=1, solver="newton-cg", tol=1e-8, max_iter=1000)},
    huber={"scikit-learn": HuberRegressor(alpha=0, tol=1e-7, max_iter=1000)},
)[workload]

for _ in sys.stdin:
    results = {}
    for name, peer in PEERS.items():
        start = time.perf_counter()
        peer.fit(x, y)
        results[name] = dict(ms=1000 * (time.perf_counter() - start), coefficients=peer.coef_.ravel().tolist())
    print(json.dumps(results), flush=True)
