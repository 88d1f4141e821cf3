import os
import sys
from importlib import import_module
from pathlib import Path

NAMES = (
    "mqtt",
    "kernel",
    "virtual",
    "commands",
    "rules",
    "sweep",
    "verdict",
    "audit",
    "firmware",
    "topologies",
    "features",
)

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its planted bugs and its rigs
os.environ["OPENBLAS_NUM_THREADS"] = "1"
for name in sys.argv[1:] or NAMES:
    if name not in (*NAMES, "soak"):  # that one takes twenty minutes, so it must be asked for
        sys.exit(f"There is no benchmark {name}. Use any of: {', '.join(NAMES)}, soak.")
    print(f"\n## {name}\n")
    import_module(f"benchmarks.{name}").main()
