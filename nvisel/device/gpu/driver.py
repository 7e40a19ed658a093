"""The child process: pickled jobs in on standard input; the buffers after each, or its LaunchError, out.

Only this module touches CUDA. A fault leaves CUDA unusable for the rest of the process, so the first one
ends it. The first reply, before any job, describes the GPU. A job has one more once its kernel is running.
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

from nvisel.device.gpu.worker import DRIVER_LIBRARY, Gpu
from nvisel.device.job import (
    TENSOR_MAP_ALIGNMENT,
    TENSOR_MAP_BYTES,
    Address,
    Encoding,
    Geometry,
    Job,
    LaunchError,
    Parameter,
    launch_error,
)
from nvisel.diagnostics import note

_LOG_BYTES = 1 << 14
_ORPHAN_GRACE_SECONDS = 30


def _call(function: Callable[..., Any], *arguments: object) -> Any:
    status, *results = function(*arguments)
    if status != cuda.CUresult.CUDA_SUCCESS:
        raise launch_error(status.name, (cuda.cuGetErrorString(status)[1] or b"").decode())
    return results[0] if results else None


def _start() -> Gpu:
    _call(cuda.cuInit, 0)
    device = _call(cuda.cuDeviceGet, 0)
    _call(cuda.cuCtxSetCurrent, _call(cuda.cuDevicePrimaryCtxRetain, device))
    kinds = cuda.CUdevice_attribute
    major = _call(cuda.cuDeviceGetAttribute, kinds.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device)
    minor = _call(cuda.cuDeviceGetAttribute, kinds.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)
    name = _call(cuda.cuDeviceGetName, 256, device).partition(b"\0")[0].decode()
    version = _call(cuda.cuDriverGetVersion)
    return Gpu(name, major * 10 + minor, f"{version // 1000}.{version % 1000 // 10}")


def _run(job: Job, reply: Callable[[object], None]) -> list[bytes]:
    stage, log = "loading the PTX", bytearray(_LOG_BYTES)
    try:
        option = cuda.CUjit_option
        options = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        image = job.ptx.encode(errors="surrogateescape") + b"\0"
        module = _call(cuda.cuModuleLoadDataEx, image, len(options), options, [log, _LOG_BYTES])
        function = _call(cuda.cuModuleGetFunction, module, job.kernel.encode())

        stage = "preparing the launch"
        addresses = [*map(_upload, job.buffers)]
        values = [_aligned(_value(each, addresses)) for each in job.parameters]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))

        stage = "launching"
        _launch(function, job.geometry, ctypes.addressof(pointers) if values else 0)

        stage = "running"
        # The parent keeps the time limit. This is for a kernel that outlives its parent.
        faulthandler.dump_traceback_later(job.timeout + _ORPHAN_GRACE_SECONDS, exit=True)
        reply(stage)
        _call(cuda.cuCtxSynchronize)
        faulthandler.cancel_dump_traceback_later()
        _call(cuda.cuModuleUnload, module)
        return [*map(_take_back, addresses, map(len, job.buffers))]
    except LaunchError as problem:
        lines = log.partition(b"\0")[0].decode(errors="replace").strip().splitlines()
        notes = [note("\n  ".join(["the driver's JIT log:", *lines]))] if lines else []
        raise job.failure(stage, problem.name, problem.diagnostic.message, notes) from None


def _upload(content: bytes) -> int:
    address = int(_call(cuda.cuMemAlloc, len(content)))
    _call(cuda.cuMemcpyHtoD, address, content, len(content))
    return address


def _take_back(address: int, size: int) -> bytes:
    content = bytearray(size)
    _call(cuda.cuMemcpyDtoH, content, address, size)
    _call(cuda.cuMemFree, address)
    return bytes(content)


def _value(parameter: Parameter, addresses: list[int]) -> bytes:
    if isinstance(parameter, Address):
        return addresses[parameter.buffer].to_bytes(8, "little")
    if isinstance(parameter, Encoding):
        return _tensor_map(parameter, addresses[parameter.buffer])
    return parameter


def _aligned(content: bytes) -> ctypes.Array[ctypes.c_char]:
    room = ctypes.create_string_buffer(len(content) + TENSOR_MAP_ALIGNMENT)
    aligned = (ctypes.c_char * len(content)).from_buffer(room, -ctypes.addressof(room) % TENSOR_MAP_ALIGNMENT)
    aligned.raw = content
    return aligned


def _tensor_map(given: Encoding, address: int) -> bytes:
    """By ctypes, since the bindings leave the map wherever Python puts it and cuda.h wants it aligned."""

    def array(type: Any, numbers: tuple[int, ...]) -> object:
        return (type * 5)(*numbers)

    library, made = ctypes.CDLL(DRIVER_LIBRARY), _aligned(bytes(TENSOR_MAP_BYTES))
    type = int(getattr(cuda.CUtensorMapDataType, f"CU_TENSOR_MAP_DATA_TYPE_{given.type.upper()}"))
    tensor = (
        ctypes.c_void_p(address),
        array(ctypes.c_uint64, given.dims),
        array(ctypes.c_uint64, given.strides),
    )
    if given.corners:
        encode = library.cuTensorMapEncodeIm2col
        box = [*(array(ctypes.c_int, each) for each in given.corners), *given.box]
    else:
        encode, box = library.cuTensorMapEncodeTiled, [array(ctypes.c_uint32, given.box)]
    # Each of these enumerations counts the doublings of its least size.
    sizes = given.interleave // 16, given.swizzle // 32, given.l2_promotion // 64
    layout = array(ctypes.c_uint32, given.element_strides), *map(int.bit_length, sizes), int(given.nan_fill)
    _call(lambda: [cuda.CUresult(encode(made, type, len(given.dims), *tensor, *box, *layout))])
    return made.raw


def _launch(function: Any, geometry: Geometry, parameters: int) -> None:
    config = cuda.CUlaunchConfig()
    config.gridDimX, config.gridDimY, config.gridDimZ = geometry.grid
    config.blockDimX, config.blockDimY, config.blockDimZ = geometry.block
    config.sharedMemBytes = geometry.shared_bytes
    if geometry.shared_bytes:  # A kernel gets more than 48 KiB only if it asks.
        limit = cuda.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        _call(cuda.cuFuncSetAttribute, function, limit, geometry.shared_bytes)
    if geometry.cluster:
        beyond_eight = cuda.CUfunction_attribute.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED
        _call(cuda.cuFuncSetAttribute, function, beyond_eight, 1)
        attribute = cuda.CUlaunchAttribute()
        attribute.id = cuda.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
        size = attribute.value.clusterDim
        size.x, size.y, size.z = geometry.cluster
        config.attrs, config.numAttrs = [attribute], 1
    _call(cuda.cuLaunchKernelEx, config, function, parameters, 0)


def serve() -> None:
    # A kernel's printf writes to standard output, so the replies take that over under another number.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(answer: object) -> None:
        pickle.dump(answer, replies)
        replies.flush()

    try:
        reply(_start())
        while True:
            reply(_run(pickle.load(sys.stdin.buffer), reply))
    except LaunchError as problem:
        reply(problem)
    except EOFError:
        pass
