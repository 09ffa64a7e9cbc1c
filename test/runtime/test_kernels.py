import os
import subprocess
import sys
from pathlib import Path

HEAD = "from transmot_ros.runtime.kernels import kernel\n"


def test_a_cached_kernel_follows_a_change_in_one_that_it_calls(tmp_path):
    (tmp_path / "outer.py").write_text(HEAD + "from inner import inner\n@kernel\ndef outer(): return inner()\n")
    path = os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])])
    environment = os.environ | {"PYTHONPATH": path, "XDG_CACHE_HOME": str(tmp_path)}
    for answer in ("1", "22"):
        (tmp_path / "inner.py").write_text(HEAD + f"@kernel\ndef inner(): return {answer}\n")
        command = [sys.executable, "-c", "import outer; print(outer.outer())"]
        assert subprocess.check_output(command, env=environment, text=True).strip() == answer
