"""Least squares and PCA on a Spark DataFrame, by gramian.

Each partition goes to the `gramian` command as Arrow and comes back as Moments, which are merged as a tree and solved
on the driver. The command must be installed on the driver and on every executor. This file need only be on the driver.
"""

import csv
import io
import itertools
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import functions as F
from pyspark.sql import types as T

__all__ = ["GramianError", "Model", "Moments", "accumulate", "fit_linear", "fit_pca"]

cloudpickle.register_pickle_by_value(sys.modules[__name__])

_NO_ROWS = 4
_MOST_LEVELS = 8192
_COMPLETE = "gramian: complete"
_PARTS = "part long, moments string, dropped long, fault string"


class GramianError(Exception):
    """The data or the options are at fault, so that trying again would not help."""

    def __init__(self, message, exit_code=2):
        super().__init__(message)
        self.exit_code = exit_code


@dataclass(frozen=True)
class Model:
    """`report` is what `gramian fit --json` or `gramian pca --json` prints. `saved` is the text that `load` reads."""

    report: dict
    saved: str = field(repr=False)

    def save(self, path):
        Path(path).write_text(self.saved)


@dataclass(frozen=True)
class Moments:
    """All that a fit needs of the rows. Any number of models can be solved from it without Spark."""

    saved: str = field(repr=False)
    dropped_rows: int
    command: tuple

    def solve_linear(self, *, alpha=None, l1_ratio=None, intercept=True, tolerance=None):
        return self._solve("fit", alpha=alpha, l1_ratio=l1_ratio, no_intercept=not intercept, tolerance=tolerance)

    def solve_pca(self, *, components=None, center=True, scale=False, whiten=False, tolerance=None):
        options = {"components": components, "no_center": not center, "scale": scale, "whiten": whiten}
        return self._solve("pca", **options, tolerance=tolerance)

    def _solve(self, verb, **options):
        with tempfile.TemporaryDirectory() as folder:
            moments, model = Path(folder, "moments.json"), Path(folder, "model.json")
            moments.write_text(self.saved)
            report = json.loads(_run([*self.command, verb, moments, "--json", *_flags(out=model, **options)]))
            # A partition that lost all of its rows has no Moments to count them in.
            report["diagnostics"]["droppedRows"] = self.dropped_rows
            return Model(report, model.read_text())


def _flags(**options):
    """True is a switch, a list repeats its flag, and None or False gives nothing."""
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                yield flag if value is True else f"{flag}={value}"


def _listed(values):
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL, lineterminator="").writerow(values)
    return line.getvalue()


def _run(arguments, **options):
    done = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", **options)
    if done.returncode == 0:
        return done.stdout
    _, said, message = ("\n" + done.stderr).rpartition("\ngramian: ")
    if said and 0 < done.returncode <= _NO_ROWS:
        raise GramianError(message.strip(), done.returncode)
    if done.returncode == 2:
        raise GramianError(done.stderr.strip())
    # A crash or a kill fails the task, which Spark then runs again.
    raise RuntimeError(f"gramian ended with status {done.returncode}: {done.stderr.strip()}")


def _part(part, moments=None, dropped=0, fault=None):
    schema = pa.schema({"part": pa.int64(), "moments": pa.string(), "dropped": pa.int64(), "fault": pa.string()})
    return pa.RecordBatch.from_pylist([{"part": part, "moments": moments, "dropped": dropped, "fault": fault}], schema)


def _accumulate_partition(command, flags, names, batches):
    task = TaskContext.get()
    part, rows = task.partitionId(), 0
    first = next(batches, None)
    if first is None:
        return
    # A file, unlike a pipe, lets an ill-conditioned fit read its rows again. With no name, it goes when the task does.
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as flags_file:
        with pa.ipc.new_stream(spool, first.rename_columns(names).schema) as writer:
            for batch in itertools.chain([first], batches):
                writer.write_batch(batch.rename_columns(names))
                rows += batch.num_rows
        spool.flush()
        # The levels and names can be longer than an argument may be.
        flags_file.write(json.dumps(flags).encode())
        flags_file.seek(0)
        handles = [spool.fileno(), flags_file.fileno()]
        path, flags_path = (f"/dev/fd/{handle}" for handle in handles)
        try:
            moments = _run([*command, "accumulate", path, f"--threads={task.cpus()}", f"--flags-file={flags_path}"], pass_fds=handles)
        except GramianError as error:
            if error.exit_code == _NO_ROWS:
                yield _part(part, dropped=rows)
            else:
                yield _part(part, fault=str(error).replace(path, f"partition {part}"))
        else:
            yield _part(part, moments, json.loads(moments)["value"]["droppedRows"])


def _merge(command, parts):
    """In the order of the partitions, so that the bits do not depend on which task finished first."""
    parts = sorted(parts, key=lambda part: part["part"])
    dropped = sum(part["dropped"] for part in parts)
    fault = next((part["fault"] for part in parts if part["fault"]), None)
    texts = [part["moments"] for part in parts if part["moments"]]
    if fault or len(texts) < 2:
        return (None if fault or not texts else texts[0]), dropped, fault
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.json") for index in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_text(text)
        return _run([*command, "merge", *paths]), dropped, None


def _merge_level(command, parts, groups, fan_in):
    def merge_groups(batches):
        rows = (row for batch in batches for row in batch.to_pylist())
        for group, members in itertools.groupby(rows, key=lambda row: row["part"] // fan_in):
            yield _part(group, *_merge(command, members))

    return parts.repartition(groups, F.floor(F.col("part") / fan_in)).sortWithinPartitions("part").mapInArrow(merge_groups, _PARTS)


def _merge_all(command, parts, fan_in):
    # Spark Connect cannot tell how many partitions there are, so their Moments are kept and counted.
    kept = parts = parts.persist()
    try:
        count = (parts.agg(F.max("part")).first()[0] or 0) + 1
        while count > fan_in:
            count = math.ceil(count / fan_in)
            parts = _merge_level(command, parts, count, fan_in)
        return _merge(command, [row.asDict() for row in parts.collect()])
    finally:
        kept.unpersist()


def _column(name):
    return F.col("`" + name.replace("`", "``") + "`")


def _is_vector(kind):
    return isinstance(kind, VectorUDT) or (isinstance(kind, T.ArrayType) and isinstance(kind.elementType, T.NumericType))


def _as_vector(name, kind):
    """A vector with a missing value is missing."""
    values = _column(name).cast("array<double>") if isinstance(kind, T.ArrayType) else vector_to_array(_column(name))
    # vector_to_array fails on a null.
    return F.when(_column(name).isNull(), None).when(~F.exists(values, lambda value: value.isNull() | F.isnan(value)), values)


def _as_number(name, kind):
    """As gramian reads a file: a time is its milliseconds since 1970, a duration its milliseconds, and NaN is missing."""
    column = _column(name)
    if isinstance(kind, T.DateType):
        return F.unix_date(column) * 86_400_000.0
    if isinstance(kind, T.TimestampType):
        return F.unix_micros(column) / 1000.0
    if isinstance(kind, T.TimestampNTZType):
        return F.timestamp_diff("MICROSECOND", F.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'"), column) / 1000.0
    if isinstance(kind, T.DayTimeIntervalType):
        return (column.cast("interval second").cast("decimal(24, 6)") * 1000).cast("double")
    if _is_vector(kind):
        return _as_vector(name, kind)
    if isinstance(kind, (T.NumericType, T.BooleanType)):
        return F.nanvl(column.cast("double"), F.lit(None).cast("double"))
    raise GramianError(f'Column "{name}" has the type {kind.simpleString()}. Cast it, or list it in categories.')


def _as_level(name, kind):
    if not isinstance(kind, (T.StringType, T.IntegralType, T.BooleanType)):
        raise GramianError(f'The category "{name}" has the type {kind.simpleString()}. Cast it to a string or an integer.')
    return F.nullif(_column(name).cast("string"), F.lit(""))


def _sorted_levels(levels):
    """gramian's own order, so that the reference level is the one that a single machine would take."""
    try:
        if all(repr(float(level)).removesuffix(".0") == level and math.isfinite(float(level)) for level in levels):
            return sorted(levels, key=float)
    except ValueError:
        pass
    return sorted(levels, key=lambda level: level.encode("utf-16-be"))


def _emptied_if_incomplete(rows):
    """A row that is dropped must bring no level, and stretch no range."""
    complete = ~F.exists(F.array(*[_column(name).isNull() for name in rows.columns]), lambda null: null)
    return rows.select("*", complete.alias(_COMPLETE)).select(
        *[F.when(_column(_COMPLETE), _column(name)).alias(name) for name in rows.columns]
    )


def _survey(rows, categories, ranged):
    """Flags that give every partition the levels and ranges of all the rows."""
    for name in categories:
        levels = [level for (level,) in rows.select(_column(name)).filter(_column(name).isNotNull()).distinct().limit(_MOST_LEVELS + 1).collect()]
        if not 0 < len(levels) <= _MOST_LEVELS:
            raise GramianError(f'The category "{name}" must have from 1 to {_MOST_LEVELS} levels in complete rows.', 1)
        yield f"--levels={_listed([name])}={_listed(_sorted_levels(levels))}"
    if ranged:
        ends = rows.agg(*[F.array(F.min(_column(name)), F.max(_column(name))) for name in ranged]).first()
        for name, (least, greatest) in zip(ranged, ends):
            if least is None or not math.isfinite(greatest - least):
                raise GramianError(f'Column "{name}" has an infinity, or there are no complete rows.', 1)
            yield f"--range={_listed([name])}={least!r},{greatest!r}"


def accumulate(
    df, *, target=None, features=None, weights=None, categories=(), basis=None, missing="error", tolerance=None,
    backend=None, command=("gramian",), fan_in=16,
):  # fmt: skip
    """The Moments of a DataFrame. `basis` is a string as `gramian fit --basis` takes it, or a list of them."""
    as_list = lambda names: [] if names is None else [names] if isinstance(names, str) else list(names)
    targets, categories, bases, command = as_list(target), as_list(categories), as_list(basis), tuple(as_list(command))
    others = [*targets, *as_list(weights)]
    features = as_list(features) or [name for name in df.columns if name not in others]
    kinds = {column.name: column.dataType for column in df.schema}
    for name in [*features, *others, *categories]:
        if name not in kinds or (name in categories and name not in features):
            raise GramianError(f'"{name}" is not among the {"features" if name in kinds else "columns"}.')
    vectors = [name for name in features if _is_vector(kinds[name])]
    if bases and vectors:
        raise GramianError(f'Column "{vectors[0]}" holds vectors, which cannot be used beside a basis.')
    if fan_in < 2:
        raise GramianError("fan_in must be at least 2.")

    convert = lambda name: (_as_level if name in categories else _as_number)(name, kinds[name]).alias(name)
    rows = df.select(*map(convert, dict.fromkeys([*features, *others])))
    if weights:
        rows = rows.filter(~_column(weights).eqNullSafe(0))
    if missing == "drop" and (categories or bases):
        rows = _emptied_if_incomplete(rows)
    ranged = [name for name in features if bases and name not in categories]
    flags = [
        *_flags(target=_listed(targets) or None, features=_listed(features), weights=weights, basis=bases),
        *_flags(missing=missing, tolerance=tolerance, backend=backend),
        *_survey(rows, categories, ranged),
    ]

    # mapInArrow fails on a name with a dot.
    names = rows.columns
    numbered = rows.toDF(*(f"c{index}" for index in range(len(names))))
    parts = numbered.mapInArrow(lambda batches: _accumulate_partition(command, flags, names, batches), _PARTS)
    saved, dropped, fault = _merge_all(command, parts, fan_in)
    if saved is None:
        raise GramianError(fault or "There are no rows to use.", 1 if fault else _NO_ROWS)
    return Moments(saved, dropped, command)


def fit_linear(df, *, target, alpha=None, l1_ratio=None, intercept=True, tolerance=None, **options):
    """A linear model of `target`. The other options are those of `accumulate`."""
    moments = accumulate(df, target=target, tolerance=tolerance, **options)
    return moments.solve_linear(alpha=alpha, l1_ratio=l1_ratio, intercept=intercept, tolerance=tolerance)


def fit_pca(df, *, components=None, center=True, scale=False, whiten=False, tolerance=None, **options):
    """Principal components. The other options are those of `accumulate`."""
    moments = accumulate(df, tolerance=tolerance, **options)
    return moments.solve_pca(components=components, center=center, scale=scale, whiten=whiten, tolerance=tolerance)
