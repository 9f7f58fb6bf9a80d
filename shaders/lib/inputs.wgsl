// The block's rows of x, which start at row `parameters.firstX` of their segment.
#include "cells.wgsl"

@group(0) @binding(1) var<storage, read> x: array<u32>;

fn inputBits(column: Column, row: u32) -> vec2u {
  let address = addressOf(column, parameters.firstX, row);
  return alignedBits(column, address, x[address / 4u], x[(address + column.bytes - 1u) / 4u]);
}
