"""Runs the jobs' Python peers. It answers the requests of host.ts, one line of JSON each.

Its argument is the folder with the data's files. The functions are what the peers' code calls.
"""
import json
import pickle
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

# A peer that needs a missing package fails, and the table says so.
with suppress(ImportError):
    import sklearn
    from scipy.interpolate import make_lsq_spline
    from scipy.special import expit
    from sklearn import linear_model as lm
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import PolynomialFeatures, SplineTransformer

    sklearn.set_config(assume_finite=True)
with suppress(ImportError):
    import pandas as pd
with suppress(ImportError):
    import pyarrow as pa
    from pyarrow import csv, parquet
with suppress(ImportError):
    import statsmodels.api as sm
    from statsmodels.regression.rolling import RollingOLS, RollingWLS
with suppress(ImportError):
    import glum

warnings.simplefilter("ignore")


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def weights_of(y):
    return 1.0 + np.arange(len(y)) % 7


def keys_of(y, group_rows):
    return np.arange(len(y)) % -(-len(y) // group_rows)


def batches(x, y, rows, *more):
    return [[column[start : start + rows] for column in (x, y, *more)] for start in range(0, len(y), rows)]


def frame(x, codes=np.empty((0, 0))):
    categories = {f"c{j}": pd.Categorical(column.astype(int)) for j, column in enumerate(codes.T)}
    return pd.DataFrame(x).add_prefix("x").assign(**categories)


def file_of(write, table, **options):
    sink = pa.BufferOutputStream()
    write(pa.table(table), sink, **options)
    return sink.getvalue()


def complete_rows(x, y):
    kept = ~np.isnan(x @ np.ones(x.shape[1]) + y)
    return x[kept], y[kept]


def squared_lengths(x):
    return np.einsum("ij,ij->i", x, x)


def ols(x, y, weights=None):
    """The fastest of scikit-learn's solvers."""
    return lm.Ridge(0, solver="cholesky").fit(x, y, weights)


def ols_by_name(table):
    return ols(table.drop(columns="y"), table["y"])


def glm(family):
    return glum.GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True, gradient_tol=1e-7)


def pca(x, components):
    solver = "covariance_eigh" if len(x) > 10 * x.shape[1] else "randomized"
    return PCA(components, svd_solver=solver, random_state=0).fit(x)


def pcr(x, y, components):
    model = pca(x, components)
    return ols(model.transform(x), y).coef_ @ model.components_


def ridge_path(x, y, alphas):
    x = x - x.mean(0)
    values, vectors = np.linalg.eigh(x.T @ x)
    return (y @ x @ vectors / np.add.outer(alphas, values)) @ vectors.T


def exact_lasso_path(x, y, least_alpha):
    return lm.lars_path(x - x.mean(0), y - y.mean(), method="lasso", alpha_min=least_alpha, max_iter=10 * len(y))[2]


def ridge_search(x, y, alphas, alpha):
    """Leave-one-out may choose another α than GCV, so the coefficients are compared at gramian's."""
    lm.RidgeCV(alphas).fit(x, y)
    return lambda: lm.Ridge(alpha).fit(x, y).coef_


def variances_of(parts):
    """Several times faster than scikit-learn's IncrementalPCA."""
    count, total, products = map(sum, zip(*((len(x), x.sum(0), x.T @ x) for x, _ in parts)))
    return np.linalg.eigh((products - np.outer(total, total) / count) / (count - 1))[0][::-1]


def variance_gradient(x, w):
    scores = x @ w
    return 2 / len(x) * ((scores - scores.mean()) @ x)


def leverages(x, y):
    x = x - x.mean(0)
    inverse = np.linalg.inv(np.linalg.cholesky(x.T @ x))
    coefficients = inverse.T @ (inverse @ (y @ x))  # The job includes the fit.
    return 1 / len(x) + squared_lengths(x @ inverse.T)


def powers(x, degree):
    return PolynomialFeatures(degree, include_bias=False, order="F").fit_transform(x)


def harmonics(x, count):
    angles = x * (2 * np.pi * np.arange(1, count + 1))
    return np.hstack([np.sin(angles), np.cos(angles)])


def splines(x, count):
    knots = np.linspace(np.zeros(x.shape[1]), 1, count - 1)
    return SplineTransformer(knots=knots, include_bias=False, extrapolation="continue").fit_transform(x)


def spline_curve(x, y, count):
    order = np.argsort(x)
    return make_lsq_spline(x[order], y[order], np.r_[[0] * 3, np.linspace(0, 1, count - 1), [1] * 3])


def crossed(a, b):
    return np.hstack([a, b, (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)])


def first_fitted(design, y):
    model = ols(design, y)
    return lambda: model.predict(design[:200])


def sums_of(x, y):
    z = np.column_stack([np.ones(len(y)), x, y])
    return z.T @ z


def sums_by_key(groups, x, y, keys, weights=1):
    z = [np.ones(len(y)), *x.T, y]
    sums = np.empty((groups, len(z), len(z)))
    for i, j in zip(*np.triu_indices(len(z))):
        sums[:, i, j] = sums[:, j, i] = np.bincount(keys, weights * z[i] * z[j], groups)
    return sums


def solve_sums(sums):
    return np.linalg.solve(sums[..., :-1, :-1], sums[..., :-1, -1:])[..., 1:, 0]


def split_by_key(keys, *columns):
    order = np.argsort(keys, kind="stable")
    ends = np.flatnonzero(np.diff(keys[order])) + 1
    return zip(*(np.split(column[order], ends) for column in columns))


def group_fits(x, y, keys):
    return np.array([np.linalg.lstsq(a, b)[0] for a, b in split_by_key(keys, with_ones(x), y)])


def lstsq_loop(x, y, keys):
    return group_fits(x, y, keys)[:, 1:]


def predict_by_key(fits, x, keys):
    rows = fits[keys]
    return rows[:, 0] + np.einsum("ij,ij->i", rows[:, 1:], x)


def errors_by_key(x, y, keys, kind):
    return [sm.OLS(b, a).fit(cov_type=kind).bse for a, b in split_by_key(keys, with_ones(x), y)]


def lower_bounds_by_key(x, y, keys):
    lower = np.empty(len(y))
    for a, b, places in split_by_key(keys, with_ones(x), y, np.arange(len(y))):
        lower[places] = sm.OLS(b, a).fit().get_prediction().conf_int(obs=True)[:, 0]
    return lower


def revive(value):
    if "file" in value:
        return np.fromfile(Path(sys.argv[1], value["file"]), value["type"].removesuffix("Array").lower())
    return value["data"].reshape(value["rows"], value["cols"]) if "data" in value else value


class Host:
    def load(self, peer, packed, shared):
        self.names = globals() | json.loads(packed["json"], object_hook=revive) | shared
        exec(peer["setup"], self.names)
        self.call = compile(peer["call"], peer["name"], "eval")

    def repeat(self, ms):
        start, calls = time.perf_counter(), 0
        while not calls or 1000 * (time.perf_counter() - start) < ms:
            self.result = eval(self.call, self.names)
            calls += 1
        return 1000 * (time.perf_counter() - start) / calls

    def answer(self, count):
        values = np.ravel(self.result() if callable(self.result) else self.result)
        return np.nan_to_num(values[:: max(1, len(values) // count)]).tolist()


host = Host()
for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = {"value": getattr(host, request["method"])(*request["args"])}
    except Exception as error:
        reply = {"error": repr(error)}
    print(json.dumps(reply), flush=True)
