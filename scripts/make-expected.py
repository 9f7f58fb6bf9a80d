"""Writes test/data/expected.json: LAPACK's float64 answers on the flights and on Fashion-MNIST.

Run it from the project's root, with numpy installed, then `npx biome format --write test/data`.
"""

import gzip
import json
import os
from pathlib import Path

import numpy as np


def variances(x, count):
    """By the SVD of the data, so that no Gram matrix is formed."""
    singular = np.linalg.svd(x - x.mean(axis=0), compute_uv=False)
    return (singular[:count] ** 2 / (len(x) - 1)).tolist()


def flights():
    records = json.loads(Path("node_modules/vega-datasets/data/flights-200k.json").read_text())
    table = np.array([[row["delay"], row["distance"], row["time"]] for row in records])
    delay, time = table[:, 0], table[:, 2]
    centers, width = np.linspace(0, 24, 17), 1.5
    gaussians = np.exp(-((time[:, None] - centers) ** 2) / (2 * width**2))
    design = np.column_stack([np.ones(len(time)), gaussians])
    terms, (residual_sum,), _, _ = np.linalg.lstsq(design, delay, rcond=None)
    return {
        "centers": centers.tolist(),
        "width": width,
        "terms": terms.tolist(),
        "residualSumOfSquares": residual_sum,
        "r2": 1 - residual_sum / (len(delay) * delay.var()),
        "scaledVariances": variances(table / table.std(axis=0, ddof=1), 3),
    }


def fashion_mnist():
    folder = Path(os.environ.get("FASHION_MNIST_DIR", "/usr/share/datasets/fashion-mnist"))
    raw = gzip.decompress((folder / "train-images-idx3-ubyte.gz").read_bytes())
    pixels = np.frombuffer(raw, np.uint8, offset=16).reshape(-1, 784).astype(np.float64)
    return {rows: variances(pixels[:rows], 50) for rows in (2000, 60000)}


expected = {"flights": flights(), "fashionMnistVariances": fashion_mnist()}
Path("test/data/expected.json").write_text(json.dumps(expected) + "\n")
