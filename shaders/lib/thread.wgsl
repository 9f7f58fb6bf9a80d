// A kernel is a line of workgroups of 64 threads, which the host may cut into several dispatches.

fn threadOf(id: vec3u) -> u32 {
  return parameters.firstGroup * 64u + id.x;
}
