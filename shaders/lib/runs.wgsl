// A thread takes one of `parameters.width` columns over a run of rows. Neighbouring threads take neighbouring columns.
#include "thread.wgsl"

const RUN_ROWS = 128u;

struct Run { column: u32, first: u32, end: u32 }

fn runOf(id: vec3u) -> Run {
  let thread = threadOf(id);
  let first = thread / parameters.width * RUN_ROWS;
  return Run(thread % parameters.width, first, min(first + RUN_ROWS, parameters.rows));
}
