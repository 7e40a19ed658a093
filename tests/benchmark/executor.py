"""Times the CPU executor against Numba's CUDA simulator on one tiled matrix product, and prints the ratios.

usage: python tests/benchmark/executor.py    (needs numba)
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"

import numpy
from numba import cuda, float32

import nvisel

TILE, DEPTH, RUNS = 16, 64, 3

KERNEL = """
target triple = "nvptx64-nvidia-cuda"
@left = internal addrspace(3) global [16 x [16 x float]] undef
@right = internal addrspace(3) global [16 x [16 x float]] undef

define ptx_kernel void @product(ptr %a, ptr %b, ptr %c) {
entry:
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %block.x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %block.y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %first.column = shl i32 %block.x, 4
  %first.row = shl i32 %block.y, 4
  %column = add i32 %first.column, %x
  %row = add i32 %first.row, %y
  %my.left = getelementptr [16 x float], ptr addrspace(3) @left, i32 %y, i32 %x
  %my.right = getelementptr [16 x float], ptr addrspace(3) @right, i32 %y, i32 %x
  br label %tile
tile:
  %start = phi i32 [ 0, %entry ], [ %next.start, %used ]
  %so.far = phi float [ 0.0, %entry ], [ %sum, %used ]
  %a.column = add i32 %start, %x
  %b.row = add i32 %start, %y
  %a.at = getelementptr [64 x float], ptr %a, i32 %row, i32 %a.column
  %b.at = getelementptr [64 x float], ptr %b, i32 %b.row, i32 %column
  %from.a = load float, ptr %a.at
  %from.b = load float, ptr %b.at
  store float %from.a, ptr addrspace(3) %my.left
  store float %from.b, ptr addrspace(3) %my.right
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %step
step:
  %k = phi i32 [ 0, %tile ], [ %next.k, %step ]
  %partial = phi float [ %so.far, %tile ], [ %sum, %step ]
  %left.at = getelementptr [16 x float], ptr addrspace(3) @left, i32 %y, i32 %k
  %right.at = getelementptr [16 x float], ptr addrspace(3) @right, i32 %k, i32 %x
  %l = load float, ptr addrspace(3) %left.at
  %r = load float, ptr addrspace(3) %right.at
  %term = fmul contract float %l, %r
  %sum = fadd contract float %partial, %term
  %next.k = add i32 %k, 1
  %more.steps = icmp ult i32 %next.k, 16
  br i1 %more.steps, label %step, label %used
used:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next.start = add i32 %start, 16
  %more.tiles = icmp ult i32 %next.start, 64
  br i1 %more.tiles, label %tile, label %done
done:
  %c.at = getelementptr [64 x float], ptr %c, i32 %row, i32 %column
  store float %sum, ptr %c.at
  ret void
}
"""


@cuda.jit
def product(a, b, c):
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = numpy.float32(0)
    for start in range(0, DEPTH, TILE):
        left[y, x], right[y, x] = a[row, start + x], b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    c[row, column] = total


def timed(launch, rows):
    """Seconds on the clock and of processor time, for `rows` × 64 threads. Ours include compiling."""
    a, b = (numpy.random.default_rng(size).random((size, DEPTH), "f4") for size in (rows, DEPTH))
    c, start = numpy.zeros_like(a), numpy.array([time.perf_counter(), time.process_time()])
    launch(a, b, c, (DEPTH // TILE, rows // TILE))
    seconds = [time.perf_counter(), time.process_time()] - start
    numpy.testing.assert_allclose(c, a @ b, rtol=1e-5)
    return seconds


def main():
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "product.ll")
        path.write_text(KERNEL)

        def ours(a, b, c, grid):
            nvisel.launch(path, [a, b, c], grid=grid, block=(TILE, TILE), device="cpu", timeout=600)

        def numbas(a, b, c, grid):
            product[grid, (TILE, TILE)](a, b, c)

        timed(ours, TILE)
        print("| Case | nvisel | Peer | Ratio | Ratio of processor time |\n|---|---|---|---|---|")
        for name, rows, peer in (
            ("64×64 against Numba", 64, numbas),
            ("16,384 threads against 4,096", 256, ours),
        ):
            pairs = [(timed(ours, rows), timed(peer, 64)) for _ in range(RUNS)]
            columns = zip(*((mine[0], theirs[0], *mine / theirs) for mine, theirs in pairs), strict=True)
            print(
                "| {} | {:.2f} s | {:.2f} s | {:.2f}× | {:.2f}× |".format(
                    name, *map(statistics.median, columns)
                )
            )


if __name__ == "__main__":
    main()
