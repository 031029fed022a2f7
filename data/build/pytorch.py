"""Lets a setup.py that was written for nvcc build with PyTorch for ROCm. Written by gpuport.

PyTorch renames CUDA's names and its own as it builds, but hands nvcc's flags to hipcc as they
are. With PyTorch for CUDA, this file does nothing.
"""

import os
import subprocess

import torch
from torch.utils import cpp_extension

TOOLKIT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "cuda")


def hip_flags(flags):
    """PyTorch names the GPUs itself, from PYTORCH_ROCM_ARCH, so NVIDIA's are dropped."""
    flags = [str(flag).replace("__CUDA_NO_", "__HIP_NO_") for flag in flags or []]
    command = ["sh", os.path.join(TOOLKIT, "bin", "nvcc"), "--hip-flags", *flags]
    return subprocess.check_output(command, text=True).splitlines()


def host_flags(flags):
    names = os.path.join(TOOLKIT, "include")
    return list(flags or []) + (["-I" + names] if os.path.isdir(names) else [])


def port_extension(original):
    def extension(*args, **options):
        given = options.get("extra_compile_args") or []
        if not isinstance(given, dict):
            given = {"cxx": given, "nvcc": given}
        options["extra_compile_args"] = dict(
            given, cxx=host_flags(given.get("cxx")), nvcc=hip_flags(given.get("nvcc"))
        )
        options["library_dirs"] = [os.path.join(TOOLKIT, "lib64"), *options.get("library_dirs", [])]
        return original(*args, **options)

    return extension


def port_load(original):
    def load(*args, **options):
        options["extra_cuda_cflags"] = hip_flags(options.get("extra_cuda_cflags"))
        return original(*args, **options)

    return load


if getattr(torch.version, "hip", None) and getattr(cpp_extension, "CUDA_HOME", None) != TOOLKIT:
    # Scripts run CUDA_HOME/bin/nvcc to learn CUDA's release.
    cpp_extension.CUDA_HOME = TOOLKIT
    cpp_extension.CUDAExtension = port_extension(cpp_extension.CUDAExtension)
    for name in "load", "load_inline":
        if hasattr(cpp_extension, name):
            setattr(cpp_extension, name, port_load(getattr(cpp_extension, name)))
