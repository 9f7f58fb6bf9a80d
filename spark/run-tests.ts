// Tests the adapter against conda-forge's Spark, which is installed on first use. Needs Linux and micromamba.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { bundle } from '../scripts/bundle.ts';
import { condaEnvironment } from '../scripts/conda-environment.ts';
import { sampleOf } from '../test/support/manual.ts';

const tools = condaEnvironment(process.env.SPARK_TOOLS ?? '.cache/spark', ['pyspark=4.1', 'openjdk=17']);
const python = join(tools, 'bin/python');
const env = {
  ...process.env,
  GRAMIAN_COMMAND: JSON.stringify([process.execPath, await bundle('src/cli/main.ts')]),
  GRAMIAN_SAMPLE: sampleOf('docs/spark.md', 'python'),
  JAVA_HOME: join(tools, 'lib/jvm'),
  PYSPARK_PYTHON: python,
  SPARK_LOCAL_IP: '127.0.0.1',
  SPARK_LOCAL_HOSTNAME: 'localhost',
  // A local cluster starts its executors without the scripts that would find this.
  SPARK_SCALA_VERSION: '2.13',
};
const { status } = spawnSync(python, ['spark/test_gramian_spark.py', ...process.argv.slice(2)], {
  stdio: 'inherit',
  env,
});
process.exitCode = status ?? 1;
