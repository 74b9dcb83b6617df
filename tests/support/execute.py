"""Run a test's own kernel on the PoCL that pip installs, to see what it computes. The product never runs kernels.

The kernel `k` gets a buffer holding 1 to 8 and is run as one group of four. PoCL lives in a child process, so that
its LLVM meets no other.
"""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def execute(program, arguments=(), element="float32"):
    """The first four items of the buffer afterwards. `arguments` are pairs of a NumPy type's name and a value."""
    from tests.support import needs  # Not at the top: the child runs this file alone.

    needs.program("ld")  # PoCL links with it.
    child = _child()
    job = [program.source, program.options, dict(program.headers), list(arguments), element]
    print(json.dumps(job), file=child.stdin, flush=True)
    answer = json.loads(child.stdout.readline())
    assert isinstance(answer, list), answer
    return answer


@functools.cache
def _child():
    folder = tempfile.mkdtemp()
    environment = os.environ | {"OCL_ICD_VENDORS": folder, "POCL_CACHE_DIR": folder, "POCL_MAX_PTHREAD_COUNT": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, "-I", __file__], cwd=folder, env=environment, text=True, **pipes)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(child.communicate)
    return child


def _serve():
    import numpy
    import pyopencl as cl

    from worker.sandbox.compilers import pocl_cpu

    context = cl.Context(cl.get_platforms()[0].get_devices())
    pocl_cpu.name_if_unknown(context.devices[0])
    queue = cl.CommandQueue(context)
    for line in sys.stdin:
        source, options, headers, arguments, element = json.loads(line)
        for name, text in headers.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        data = numpy.arange(1, 9, dtype=element)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
        try:
            kernel = cl.Kernel(cl.Program(context, source).build(f"-I . {options}", cache_dir=False), "k")
            kernel.set_args(buffer, *(numpy.dtype(kind).type(value) for kind, value in arguments))
            cl.enqueue_nd_range_kernel(queue, kernel, (4,), (4,))
            cl.enqueue_copy(queue, data, buffer)
            print(json.dumps(data[:4].tolist()), flush=True)
        except cl.Error as error:
            print(json.dumps(str(error)), flush=True)


if __name__ == "__main__":
    _serve()
