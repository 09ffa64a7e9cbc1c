import os
import shutil
import subprocess
import sys

import pytest

from transmot_ros.runtime.kernel_cache import PACKAGE

HEAD = "from transmot_ros.runtime.kernels import kernel\n"


@pytest.fixture
def package(tmp_path):
    """A package with only `kernel` in it, for a test to add files to."""
    (tmp_path / "transmot_ros/runtime").mkdir(parents=True)
    for name in ("kernels", "kernel_cache", "output"):
        shutil.copy(PACKAGE / f"runtime/{name}.py", tmp_path / "transmot_ros/runtime")
    (tmp_path / "transmot_ros/__init__.py").touch()
    for name in ("stream", "tracking"):
        (tmp_path / "transmot_ros" / name).mkdir()
    return tmp_path / "transmot_ros"


def call_outer(package, code="print(outer())", **variables):
    unset = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"HOME": str(package.parent / "home"), **variables}
    command = [sys.executable, "-B", "-c", f"from transmot_ros.stream.outer import outer\n{code}"]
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


SUM = f"{HEAD}@kernel\ndef outer(number): return number + 1\n"
# Prints the answers for two signatures, and how many of the two came from the disk.
CALL = "print(outer(1), outer(0.5), len(outer.stats.cache_hits))"


def test_torn_and_garbled_files_are_compiled_again_and_replaced(package):
    (package / "stream/outer.py").write_text(SUM)
    assert call_outer(package, CALL).stdout == "2 1.5 0\n"
    torn, garbled = (package.parent / "home/.cache/transmot_ros").glob("*/*")
    torn.write_bytes(torn.read_bytes()[:1000])
    garbled.write_bytes(garbled.read_bytes().replace(b"\x7fELF", b"\x7fELK"))
    assert [call_outer(package, CALL).stdout for _ in range(2)] == ["2 1.5 0\n", "2 1.5 2\n"]


def test_a_user_with_no_home_starts_and_leaves_no_file(package):
    (package / "stream/outer.py").write_text(SUM)
    files = set(package.parent.rglob("*"))
    no_home = "import os, pwd; del os.environ['HOME']; pwd.getpwuid = {}.__getitem__"
    ran = call_outer(package, f"{no_home}\n{CALL}")
    assert ran.stdout == "2 1.5 0\n" and ran.stderr.count("transmot compile") == 1
    assert set(package.parent.rglob("*")) == files


def test_installed_kernels_serve_a_user_who_can_write_no_cache(package):
    (package / "stream/outer.py").write_text(SUM)
    unwritable = str(package / "__init__.py")  # Permissions would not stop root.
    ran = call_outer(package, CALL, HOME=unwritable)
    assert ran.stdout == "2 1.5 0\n" and "no cache that can be written" in ran.stderr

    call_outer(package, "outer(1)")  # One of the two is then installed from the builder's own cache.
    install = f"from transmot_ros.runtime.kernel_cache import installing\nwith installing(): {CALL}"
    assert call_outer(package, install).stdout == "2 1.5 1\n"
    ran = call_outer(package, CALL, HOME=unwritable)
    assert (ran.stdout, ran.stderr) == ("2 1.5 2\n", "")


def test_a_kernel_is_kept_once_for_each_class_of_object(package):
    classes = "".join(f"class {name}(KernelObject): SIDES = {sides}\n" for name, sides in [("Box", 4), ("Cuboid", 6)])
    head = HEAD.replace("import kernel", "import kernel, KernelObject")
    (package / "stream/outer.py").write_text(f"{head}{classes}@kernel\ndef outer(shape): return shape.SIDES\n")
    code = "from transmot_ros.stream.outer import *; print(outer(Box()), outer(Cuboid()), len(outer.stats.cache_hits))"
    assert [call_outer(package, code).stdout for _ in range(2)] == ["4 6 0\n", "4 6 2\n"]
