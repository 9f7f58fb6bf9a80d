// Tests the adapter against conda-forge's Spark, which is installed on first use. Needs Linux and micromamba.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { bundle } from '../scripts/bundle.ts';
import { condaEnvironment } from '../scripts/conda-environment.ts';
import { sampleOf } from '../test/support/manual.ts';

const CONNECT_CLIENT = ['grpcio', 'grpcio-status', 'googleapis-common-protos', 'zstandard'];
const tools = condaEnvironment(process.env.SPARK_TOOLS ?? '.cache/spark', [
  'pyspark=4.1',
  'openjdk=17',
  ...CONNECT_CLIENT,
]);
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
// A process can have a cluster or a Connect session, but not both.
for (const file of ['spark/test_gramian_spark.py', 'spark/test_connect.py']) {
  const { status } = spawnSync(python, [file, ...process.argv.slice(2)], { stdio: 'inherit', env });
  if (status !== 0) process.exitCode = 1;
}
