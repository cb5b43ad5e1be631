"""Compiles the Cython kernels. Everything else about the package is in pyproject.toml."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup

# Fused multiply-adds would make a score depend on the processor that computed it.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-Wno-unused-function", "-Wno-sign-compare"]
DIRECTIVES = {"boundscheck": False, "wraparound": False, "cdivision": True, "auto_pickle": False}

setup(
    ext_modules=cythonize(
        [Extension("*", ["src/findry/**/*.pyx"], extra_compile_args=FLAGS)],
        build_dir="build",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
