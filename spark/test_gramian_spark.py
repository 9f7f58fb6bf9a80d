"""Runs on a real cluster of two executors, on loopback. `npm run test:spark` sets it up."""

import contextlib
import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.ml.feature import PCA, VectorAssembler
from pyspark.ml.regression import LinearRegression
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import gramian_spark as gramian

COMMAND = json.loads(os.environ["GRAMIAN_COMMAND"])
ROWS, PARTITIONS = 20_000, 5
NUMBERS = ["x", "b.c", "z"]

# Runs the command. The first two partitions to finish then lose their work: one with its Node process, the other with
# the Python worker that runs its task.
SABOTEUR = """
import os, signal, subprocess, sys
folder, *command = sys.argv[1:]
done = subprocess.run(command, capture_output=True, close_fds=False)
if "accumulate" in command:
    open(f"{folder}/run-{os.getpid()}", "w").close()
    for name, victim in [("node", os.getpid()), ("worker", os.getppid())]:
        try:
            open(f"{folder}/killed-{name}", "x").close()
        except FileExistsError:
            continue
        sys.stdout.buffer.write(done.stdout[:100])
        sys.stdout.flush()
        os.kill(victim, signal.SIGKILL)
        sys.exit(1)
sys.stdout.buffer.write(done.stdout)
sys.exit(done.returncode)
"""


def make_table():
    """Sorted by x, with a level that only the last rows have, so that no partition looks like the whole."""
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(0, 10, ROWS))
    b, z = random.normal(size=(2, ROWS)) * [[3], [0.5]]
    kind = np.where(x > 9.5, "a, rare", random.choice(["b", "c"], ROWS))
    y = 2 + np.sin(x) + 0.5 * b - z + (kind == "c") + random.normal(size=ROWS)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 10**12, ROWS), "us")
    return pd.DataFrame({"x": x, "b.c": b, "z": z, "kind": kind, "when": when.as_unit("us"), "w": random.uniform(0, 2, ROWS), "y": y})


class SparkTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        # The manual's sample uses relative paths and the command on the PATH. The cluster takes both as it starts.
        cls.enterClassContext(contextlib.chdir(cls.folder))
        launcher = cls.folder / "gramian"
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
        launcher.chmod(0o755)
        os.environ["PATH"] = f"{cls.folder}{os.pathsep}{os.environ['PATH']}"
        cls.spark = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.log.level", "ERROR")
            .config("spark.scheduler.minRegisteredResourcesRatio", "1")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.execution.arrow.maxRecordsPerBatch", "1500")
            .config("spark.sql.warehouse.dir", str(cls.folder / "warehouse"))
            .getOrCreate()
        )
        cls.addClassCleanup(cls.spark.stop)
        cls.table = make_table()
        cls.files = [cls.folder / f"part{index}.parquet" for index in range(PARTITIONS)]
        for rows, path in zip(np.array_split(np.arange(ROWS), PARTITIONS), cls.files):
            cls.table.iloc[rows].to_parquet(path, index=False)
        cls.spark.conf.set("spark.sql.files.minPartitionNum", PARTITIONS)
        cls.df = cls.spark.read.parquet(*map(str, cls.files)).cache()

    def fit(self, df=None, **options):
        return gramian.fit_linear(self.df if df is None else df, **{"target": "y", "command": COMMAND, **options}).report

    def on_one_machine(self, *flags):
        return json.loads(subprocess.check_output([*COMMAND, "fit", *self.files, "--target=y", "--json", *flags]))

    def assert_same_fit(self, report, intercept, coefficients, tolerance=1e-9, absolute=0):
        np.testing.assert_allclose([report["intercept"], *report["coefficients"]], [intercept, *coefficients], rtol=tolerance, atol=absolute)

    def assembled(self):
        renamed = self.df.withColumnRenamed("b.c", "b")
        return VectorAssembler(inputCols=["x", "b", "z"], outputCol="features").transform(renamed)

    def test_the_cluster_has_two_executors_and_several_partitions(self):
        self.assertEqual(self.df.rdd.getNumPartitions(), PARTITIONS)
        self.assertEqual(self.df.count(), ROWS)
        # The driver is listed too.
        self.assertEqual(len(self.spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()), 3)

    def test_a_weighted_fit_equals_mllibs_and_one_machines(self):
        report = self.fit(features=NUMBERS, weights="w", fan_in=2)
        mllib = LinearRegression(labelCol="y", weightCol="w", solver="normal").fit(self.assembled())
        self.assert_same_fit(report, mllib.intercept, mllib.coefficients)
        alone = self.on_one_machine("--features=x,b.c,z", "--weights=w")
        self.assert_same_fit(report, alone["intercept"], alone["coefficients"])
        self.assertEqual(report["count"], ROWS)

    def test_a_pca_equals_mllibs(self):
        report = gramian.fit_pca(self.df, features=NUMBERS, components=2, command=COMMAND).report
        mllib = PCA(k=2, inputCol="features").fit(self.assembled())
        np.testing.assert_allclose(report["explainedVarianceRatio"], mllib.explainedVariance, rtol=1e-6)
        np.testing.assert_allclose(np.abs(report["components"]), np.abs(mllib.pc.toArray().T), atol=1e-6)

    def test_bases_and_levels_are_fixed_before_sharding(self):
        report = self.fit(features=["x", "z", "kind", "when"], categories="kind", basis=["gaussian:12@x", "polynomial:2@z"])
        alone = self.on_one_machine("--features=x,z,kind,when", "--basis=gaussian:12@x", "--basis=polynomial:2@z")
        self.assertEqual(report["featureNames"], alone["featureNames"])
        self.assert_same_fit(report, alone["intercept"], alone["coefficients"], 1e-6)

    def test_an_ill_conditioned_basis_fits(self):
        report = self.fit(features="x", basis="gaussian:32,width=0.65")
        self.assertAlmostEqual(report["r2"], self.on_one_machine("--features=x", "--basis=gaussian:32,width=0.65")["r2"], 6)

    def test_a_killed_task_changes_nothing(self):
        marks = self.folder / "marks"
        marks.mkdir()
        sabotaged = self.fit(features=NUMBERS, command=[sys.executable, "-c", SABOTEUR, str(marks), *COMMAND])
        self.assertEqual(len(list(marks.glob("killed-*"))), 2)
        self.assertEqual(len(list(marks.glob("run-*"))), PARTITIONS + 2)
        self.assertEqual(sabotaged, self.fit(features=NUMBERS))

    def test_missing_values_are_named_or_counted(self):
        # This empties the first partition, and the filter leaves the last with no rows at all.
        holed = self.df.filter("x < 7.5").withColumn("z", F.when(F.col("x") > 2.5, F.col("z")))
        with self.assertRaisesRegex(gramian.GramianError, r'Row 1 of partition \d, column "z", is missing'):
            self.fit(holed, features=["z"])
        report = self.fit(holed, features=["z"], missing="drop")
        kept = self.table.query("2.5 < x < 7.5")
        slope, intercept = np.polyfit(kept.z, kept.y, 1)
        self.assert_same_fit(report, intercept, [slope])
        self.assertEqual(report["diagnostics"]["droppedRows"], (self.table.x <= 2.5).sum())

    def test_mllibs_vectors_are_features(self):
        assembled = self.assembled()
        mllib = LinearRegression(labelCol="y", solver="normal").fit(assembled)
        self.assert_same_fit(self.fit(assembled, features="features"), mllib.intercept, mllib.coefficients)

    def test_levels_may_be_longer_than_an_argument(self):
        levels = [f"{index:03}" + "é" * 700 for index in range(200)]
        rows = self.spark.createDataFrame([(level, float(index)) for index, level in enumerate(levels)] * 2, "kind string, y double")
        self.assert_same_fit(self.fit(rows, categories="kind", features="kind"), 0, range(1, 200), absolute=1e-7)

    def test_text_is_a_category_only_if_listed(self):
        with self.assertRaisesRegex(gramian.GramianError, '"kind" has the type string'):
            self.fit(features=["kind"])

    def test_the_manuals_sample_prints_and_saves_its_model(self):
        # Cubic splines hold a parabola exactly.
        delay = lambda rows: 5 + (rows.distance / 500) ** 2 + 7 * (rows.origin == "SFO")
        flights = pd.DataFrame({"distance": np.linspace(0, 3000, 200), "origin": ["JFK", "SFO"] * 100})
        self.spark.createDataFrame(flights.assign(delay=delay)).write.parquet("flights")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(os.environ["GRAMIAN_SAMPLE"], {"spark": self.spark})
        coefficients = json.loads(printed.getvalue().split(" ", 1)[1])
        self.assertEqual(len(coefficients), 8 + 1)
        self.assertAlmostEqual(coefficients[-1], 7, 5)
        predicted = subprocess.check_output([*COMMAND, "predict", "model.json"], input=flights.to_csv(index=False).encode())
        np.testing.assert_allclose(pd.read_csv(io.BytesIO(predicted)).prediction, delay(flights), rtol=1e-6)


if __name__ == "__main__":
    unittest.main(verbosity=2, warnings="ignore")
