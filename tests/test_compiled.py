import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from undertint.compiled import compiled

@compiled
def tail(values):
    return values[1:] * 2

print(tail(np.arange(3)), len(tail.stats.cache_hits), "numba.np.arraymath" in sys.modules)
"""


def test_a_second_process_runs_cached_code_without_setting_up_the_compiler(tmp_path):
    (tmp_path / "loop.py").write_text(SCRIPT)
    said = [subprocess.check_output([sys.executable, "loop.py"], cwd=tmp_path, text=True).strip() for _ in range(2)]
    assert said == ["[2 4] 0 True", "[2 4] 1 False"]
