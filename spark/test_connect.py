"""Runs through a Spark Connect server on loopback, where there are no RDDs. `npm run test:spark` sets it up."""

import datetime
import json
import os
import unittest

import numpy as np
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession

import gramian_spark as gramian

COMMAND = json.loads(os.environ["GRAMIAN_COMMAND"])


class ConnectTest(unittest.TestCase):
    def test_a_fit_of_vectors_levels_and_durations(self):
        spark = (
            SparkSession.builder.remote("local[2]")
            .config("spark.connect.grpc.binding.address", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.log.level", "ERROR")
            .config("spark.sql.shuffle.partitions", "2")
            .getOrCreate()
        )
        self.addCleanup(spark.stop)
        self.assertIn("connect", type(spark).__module__)

        def row(k):
            a, b, wait = k % 5, k * k % 7, k % 11
            vector = Vectors.dense(a, b) if a else Vectors.sparse(2, {1: b})
            return vector, "uv"[k % 2], datetime.timedelta(milliseconds=wait), 1.0 + 2 * a - 3 * b + 4 * (k % 2) + 5 * wait

        gaps = [(vector, "w", datetime.timedelta(0), 0.0) for vector in [None, Vectors.dense(1, float("nan"))]]
        df = spark.createDataFrame([*map(row, range(60)), *gaps], ["v", "kind", "wait", "y"]).repartition(3)
        report = gramian.fit_linear(df, target="y", categories="kind", missing="drop", fan_in=2, command=COMMAND).report
        np.testing.assert_allclose([report["intercept"], *report["coefficients"]], [1, 2, -3, 4, 5], rtol=1e-9)
        self.assertEqual([report["count"], report["diagnostics"]["droppedRows"]], [60, 2])


if __name__ == "__main__":
    unittest.main(verbosity=2, warnings="ignore")
