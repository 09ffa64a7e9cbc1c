import os
import shutil
import subprocess
import sys

import pytest

from transmot_ros.runtime.kernels import PACKAGE

HEAD = "from transmot_ros.runtime.kernels import kernel\n"


@pytest.fixture
def package(tmp_path):
    """A package with only `kernel` in it, for a test to add files to."""
    (tmp_path / "transmot_ros/runtime").mkdir(parents=True)
    shutil.copy(PACKAGE / "runtime/kernels.py", tmp_path / "transmot_ros/runtime")
    (tmp_path / "transmot_ros/__init__.py").touch()
    for name in ("stream", "tracking"):
        (tmp_path / "transmot_ros" / name).mkdir()
    return tmp_path / "transmot_ros"


def call_outer(package, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache"), **variables}
    command = [sys.executable, "-B", "-c", "from transmot_ros.stream.outer import outer; print(outer())"]
    return subprocess.run(command, cwd=package.parent, env=environment, text=True, capture_output=True, check=False)


@pytest.mark.parametrize(
    ("definition", "use"),
    [
        (HEAD + "@kernel\ndef inner(): return {}", "inner()"),
        ("inner = {}", "inner"),
        ("import numpy\ninner = numpy.dtype([('cues', 'f4', {})])", "len(numpy.zeros(1, inner)[0].cues)"),
    ],
    ids=["kernel", "constant", "record layout"],
)
def test_a_cached_kernel_follows_a_change_in_another_file(package, definition, use):
    imports = "import numpy\nfrom transmot_ros.tracking.inner import inner\n"
    (package / "stream/outer.py").write_text(f"{HEAD}{imports}@kernel\ndef outer(): return {use}\n")
    for answer in ("2", "33"):
        (package / "tracking/inner.py").write_text(definition.format(answer))
        assert call_outer(package).stdout.strip() == answer


def test_a_kernel_cached_without_bounds_checks_is_not_used_with_them(package):
    source = f"{HEAD}import numpy\n@kernel\ndef outer(): return numpy.ones(4)[:2][3]\n"
    (package / "stream/outer.py").write_text(source)
    assert call_outer(package, NUMBA_BOUNDSCHECK="0").stdout.strip() == "1.0"
    assert "IndexError" in call_outer(package, NUMBA_BOUNDSCHECK="1").stderr
