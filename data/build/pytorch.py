"""Lets a setup.py that was written for nvcc build with PyTorch for ROCm. Written by gpuport.

PyTorch renames CUDA's names and its own as it builds, but hands nvcc's flags to hipcc as they
are. With PyTorch for CUDA, this file does nothing.
"""

import os
import re
import subprocess

import torch
from torch.utils import cpp_extension

COMPAT = os.path.dirname(os.path.abspath(__file__))
TOOLKIT = os.path.join(COMPAT, "cuda")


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


def restrain_renamer():
    from torch.utils.hipify import hipify_python as renamer

    # It makes ::max of std::max, which takes no list and is no constant. Clang takes std::max.
    renamer.MATH_TRANSPILATIONS.clear()
    # The compatibility headers are HIP already. It would rename what they define, and their files.
    paths = ["gpuport_compat/" + name for name in os.listdir(COMPAT) if name.endswith(".h")]
    renamer.PYTORCH_MAP.update(zip(paths, paths))
    patterns = [*map(re.escape, paths), renamer.RE_PYTORCH_PREPROCESSOR.pattern]
    renamer.RE_PYTORCH_PREPROCESSOR = re.compile("|".join(patterns))
    original = renamer.hipify

    def hipify(*args, ignores=(), **options):
        return original(*args, ignores=[*ignores, os.path.join(COMPAT, "*")], **options)

    renamer.hipify = hipify


if getattr(torch.version, "hip", None) and getattr(cpp_extension, "CUDA_HOME", None) != TOOLKIT:
    # Scripts run CUDA_HOME/bin/nvcc to learn CUDA's release.
    cpp_extension.CUDA_HOME = TOOLKIT
    restrain_renamer()
    cpp_extension.CUDAExtension = port_extension(cpp_extension.CUDAExtension)
    for name in "load", "load_inline":
        if hasattr(cpp_extension, name):
            setattr(cpp_extension, name, port_load(getattr(cpp_extension, name)))
