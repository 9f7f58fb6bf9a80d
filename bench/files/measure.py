"""Runs a command, and prints its output, seconds and peak resident memory, which Node cannot get of a child."""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
output = subprocess.check_output(sys.argv[1:], text=True)
seconds = time.perf_counter() - start
kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps({"output": json.loads(output), "seconds": seconds, "megabytes": kilobytes / 1024}))
