"""The child process: pickled jobs in on standard input; the buffers after each, or its fault, out.

Only this module touches CUDA. A fault leaves CUDA unusable for the rest of the process, so the first one
ends it. The first reply, before any job, describes the GPU.
"""

from __future__ import annotations

import ctypes
import faulthandler
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any

from cuda.bindings import driver as cuda

from nvisel.device.job import (
    TENSOR_MAP_BYTES,
    Address,
    DeviceFailure,
    Encoding,
    Geometry,
    Gpu,
    Job,
    Parameter,
    Stage,
)

_LOG_BYTES = 1 << 14
_ORPHAN_GRACE_SECONDS = 30


class _RefusedError(Exception):
    """Holds a DeviceFailure."""


class _Driver:
    def __init__(self) -> None:
        self.stage: Stage = "starting"
        self.log = bytearray(_LOG_BYTES)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        status, *results = function(*arguments)
        if status != cuda.CUresult.CUDA_SUCCESS:
            meaning = (cuda.cuGetErrorString(status)[1] or b"").decode()
            log = self.log.partition(b"\0")[0].decode(errors="replace").strip()
            raise _RefusedError(DeviceFailure(self.stage, status.name, meaning, log))
        return results[0] if results else None

    def start(self) -> Gpu:
        self.call(cuda.cuInit, 0)
        device = self.call(cuda.cuDeviceGet, 0)
        self.call(cuda.cuCtxSetCurrent, self.call(cuda.cuDevicePrimaryCtxRetain, device))
        kinds = cuda.CUdevice_attribute
        major = self.call(
            cuda.cuDeviceGetAttribute, kinds.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device
        )
        minor = self.call(
            cuda.cuDeviceGetAttribute, kinds.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device
        )
        name = self.call(cuda.cuDeviceGetName, 256, device).partition(b"\0")[0].decode()
        version = self.call(cuda.cuDriverGetVersion)
        return Gpu(name, major * 10 + minor, f"{version // 1000}.{version % 1000 // 10}")

    def run(self, job: Job) -> list[bytes]:
        self.stage = "loading the PTX"
        option = cuda.CUjit_option
        options = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        image = job.ptx.encode(errors="surrogateescape") + b"\0"
        module = self.call(cuda.cuModuleLoadDataEx, image, len(options), options, [self.log, _LOG_BYTES])
        function = self.call(cuda.cuModuleGetFunction, module, job.kernel.encode())

        self.stage = "preparing the launch"
        addresses = [self.upload(content) for content in job.buffers]
        values = [ctypes.create_string_buffer(self.value(each, addresses)) for each in job.parameters]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))

        self.stage = "launching"
        self.launch(function, job.geometry, ctypes.addressof(pointers) if values else 0)

        self.stage = "running"
        self.call(cuda.cuCtxSynchronize)
        results = [self.take_back(at, len(each)) for at, each in zip(addresses, job.buffers, strict=True)]
        self.call(cuda.cuModuleUnload, module)
        return results

    def upload(self, content: bytes) -> int:
        address = int(self.call(cuda.cuMemAlloc, len(content)))
        self.call(cuda.cuMemcpyHtoD, address, content, len(content))
        return address

    def take_back(self, address: int, size: int) -> bytes:
        content = bytearray(size)
        self.call(cuda.cuMemcpyDtoH, content, address, size)
        self.call(cuda.cuMemFree, address)
        return bytes(content)

    def value(self, parameter: Parameter, addresses: list[int]) -> bytes:
        if isinstance(parameter, Address):
            return addresses[parameter.buffer].to_bytes(8, "little")
        if isinstance(parameter, Encoding):
            return self.tensor_map(parameter, addresses[parameter.buffer])
        return parameter

    def tensor_map(self, given: Encoding, address: int) -> bytes:
        def member(enumeration: Any, prefix: str, size: int) -> Any:
            return getattr(enumeration, f"CU_TENSOR_MAP_{prefix}_{size}B") if size else enumeration(0)

        tensor = (
            getattr(cuda.CUtensorMapDataType, f"CU_TENSOR_MAP_DATA_TYPE_{given.type.upper()}"),
            len(given.dims),
            address,
            [*map(cuda.cuuint64_t, given.dims)],
            # The driver wants an array even where a single dimension leaves no stride to put in it.
            [*map(cuda.cuuint64_t, given.strides or (0,))],
        )
        layout = (
            [*map(cuda.cuuint32_t, given.element_strides)],
            member(cuda.CUtensorMapInterleave, "INTERLEAVE", given.interleave),
            member(cuda.CUtensorMapSwizzle, "SWIZZLE", given.swizzle),
            member(cuda.CUtensorMapL2promotion, "L2_PROMOTION_L2", given.l2_promotion),
            cuda.CUtensorMapFloatOOBfill(int(given.nan_fill)),
        )
        if given.corners:
            made = self.call(cuda.cuTensorMapEncodeIm2col, *tensor, *given.corners, *given.box, *layout)
        else:
            made = self.call(
                cuda.cuTensorMapEncodeTiled, *tensor, [*map(cuda.cuuint32_t, given.box)], *layout
            )
        return ctypes.string_at(made.getPtr(), TENSOR_MAP_BYTES)

    def launch(self, function: Any, geometry: Geometry, parameters: int) -> None:
        config = cuda.CUlaunchConfig()
        config.gridDimX, config.gridDimY, config.gridDimZ = geometry.grid
        config.blockDimX, config.blockDimY, config.blockDimZ = geometry.block
        config.sharedMemBytes = geometry.shared_bytes
        if geometry.shared_bytes:  # A kernel gets more than 48 KiB only if it asks.
            limit = cuda.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            self.call(cuda.cuFuncSetAttribute, function, limit, geometry.shared_bytes)
        if geometry.cluster:
            beyond_eight = cuda.CUfunction_attribute.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED
            self.call(cuda.cuFuncSetAttribute, function, beyond_eight, 1)
            attribute = cuda.CUlaunchAttribute()
            attribute.id = cuda.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
            size = attribute.value.clusterDim
            size.x, size.y, size.z = geometry.cluster
            config.attrs, config.numAttrs = [attribute], 1
        self.call(cuda.cuLaunchKernelEx, config, function, parameters, 0)


def serve() -> None:
    # A kernel's printf writes to standard output, so the replies take that over under another number.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(answer: object) -> None:
        pickle.dump(answer, replies)
        replies.flush()

    driver = _Driver()
    try:
        reply(driver.start())
        while True:
            job = pickle.load(sys.stdin.buffer)
            # The parent keeps the time limit. This is for a kernel that outlives its parent.
            faulthandler.dump_traceback_later(job.timeout + _ORPHAN_GRACE_SECONDS, exit=True)
            results = driver.run(job)
            faulthandler.cancel_dump_traceback_later()
            reply(results)
    except _RefusedError as refusal:
        reply(refusal.args[0])
    except EOFError:
        pass
