"""pandas and scikit-learn at their best: only the columns that are needed, and the fastest solver. Prints as `gramian fit --json`."""

import json
import sys

import pandas as pd
from sklearn.linear_model import Ridge

target, features, *files = sys.argv[1:]
features = features.split(",")


def read(path):
    if path.endswith(".csv"):
        return pd.read_csv(path, usecols=[target, *features], engine="pyarrow")
    return pd.read_parquet(path, columns=[target, *features])


table = pd.concat(map(read, files)) if len(files) > 1 else read(files[0])
model = Ridge(alpha=0, solver="cholesky").fit(table[features], table[target])
print(json.dumps({"intercept": model.intercept_, "coefficients": model.coef_.tolist()}))
