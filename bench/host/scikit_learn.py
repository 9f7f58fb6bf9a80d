"""The host that holds scikit-learn. It answers the requests of host.ts, one line of JSON each.

Its argument is the folder with the problem's files. Each job takes the fastest solver that scikit-learn has for it.
"""
import json
import sys
import time
from pathlib import Path

import numpy as np
import sklearn
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import PolynomialFeatures

WARM_UP_SECONDS = 1
SAMPLE_SECONDS = 0.03
# BLAS threads spin for a while after a call, which would slow the next contender.
SETTLE_SECONDS = 0.1
TYPES = {"Float64Array": np.float64, "Float32Array": np.float32, "Uint8Array": np.uint8}

sklearn.set_config(assume_finite=True)


def revive(value):
    if "file" in value:
        return np.fromfile(Path(sys.argv[1], value["file"]), TYPES[value["type"]])
    return value["data"].reshape(value["rows"], value["cols"]) if "data" in value else value


def ridge(problem, columns):
    model = Ridge(problem.get("alpha", 0), solver="cholesky", copy_X=columns is problem["x"])
    model.fit(columns, problem["y"], problem.get("weights"))
    return {"intercept": float(model.intercept_), "coefficients": model.coef_}


def fit_polynomial(problem, degree):
    domain = [problem["x"].min(), problem["x"].max()]
    unit = np.polynomial.polyutils.mapdomain(problem["x"], domain, [-1, 1])
    fit = ridge(problem, PolynomialFeatures(degree, include_bias=False, order="F").fit_transform(unit))
    powers = np.polynomial.Polynomial([fit["intercept"], *fit["coefficients"]], domain).convert().coef
    return {"intercept": powers[0], "coefficients": powers[1:]}


def fit_linear(problem):
    x, basis = problem["x"], problem.get("basis")
    if "family" in problem:
        model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(x, problem["y"])
        return {"intercept": float(model.intercept_[0]), "coefficients": model.coef_[0]}
    if not basis:
        return ridge(problem, x)
    if basis["kind"] == "polynomial":
        return fit_polynomial(problem, basis["degree"])
    if basis["kind"] == "gaussian":
        return ridge(problem, rbf_kernel(x, np.array(basis["centers"])[:, None], 0.5 / basis["width"] ** 2))
    # What RBFSampler.transform does, with the problem's own frequencies.
    waves = x @ (2 * np.pi * np.array(basis["frequencies"]).T)
    waves += 2 * np.pi * np.array(basis["phases"])
    np.cos(waves, waves)
    waves *= (2 / len(basis["phases"])) ** 0.5
    return ridge(problem, waves)


def fit_pca(problem):
    x = problem["x"]
    rows, cols = x.shape
    solver = "covariance_eigh" if rows > 10 * cols else "randomized"
    pca = PCA(problem["components"], svd_solver=solver, random_state=0).fit(x)
    components = {"data": pca.components_.ravel(), "rows": pca.n_components_, "cols": cols}
    return {"components": components, "explainedVariance": pca.explained_variance_, "mean": pca.mean_}


class Host:
    warm = False

    def load(self, _name, _settings, packed):
        problem = json.loads(packed["json"], object_hook=revive)
        fit = {"fitLinear": fit_linear, "fitPca": fit_pca}[problem["task"]]
        self.call = lambda: fit(problem)

    def repeat(self, seconds):
        start, calls = time.perf_counter(), 0
        while not calls or time.perf_counter() - start < seconds:
            self.fit = self.call()
            calls += 1
        mean = (time.perf_counter() - start) / calls
        time.sleep(SETTLE_SECONDS)
        return 1000 * mean

    def firstCall(self):
        return self.repeat(0)

    def firstAnswer(self):
        return {"fit": self.fit}

    def sample(self):
        ms = self.repeat(SAMPLE_SECONDS)
        if self.warm or ms >= 1000 * WARM_UP_SECONDS:
            return ms
        self.warm = True
        self.repeat(WARM_UP_SECONDS)
        return self.repeat(SAMPLE_SECONDS)


host = Host()
for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = {"value": getattr(host, request["method"])(*request["args"])}
    except Exception as error:
        reply = {"error": repr(error)}
    print(json.dumps(reply, default=lambda array: array.tolist()), flush=True)
