import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def test_a_search_imports_nothing_heavy(make):
    script = """
import sys
from findry.cli import main
main(["search", "solar", "--index", sys.argv[1]])
print(*sys.modules)
"""
    imported = set(run(sys.executable, "-c", script, make("solar").path, cwd=ROOT).split())
    assert "numpy" in imported
    assert not imported & {
        "chardet",
        "ir_measures",
        "markdown_it",
        "onnxruntime",
        "py3langid",
        "rich",
        "scipy",
        "yaml",
    }


@pytest.mark.slow
def test_a_wheel_built_from_the_sdist_works_outside_the_checkout(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=ROOT)
    run(sys.executable, "-m", "venv", "fresh", cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    run("fresh/bin/pip", "install", wheel, "-c", ROOT / "constraints.txt", cwd=tmp_path)
    run("fresh/bin/findry", "index", ROOT / "docs", cwd=tmp_path)
    assert "queries.md#typos" in run("fresh/bin/findry", "search", "typos", cwd=tmp_path)
    (installed,) = tmp_path.glob("fresh/lib/*/site-packages/findry")
    source, built = ROOT / "src/findry", {".c", ".pxd", ".pyc", ".pyx", ".so"}
    needed = [path.relative_to(source) for path in source.rglob("*.*") if path.suffix not in built]
    assert [path for path in needed if not (installed / path).exists()] == []
