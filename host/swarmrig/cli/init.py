from argparse import Namespace
from pathlib import Path

from swarmrig.errors import InputError, suggest

EXAMPLES = Path(__file__).parent.parent / "examples"

_COMMENT = '#" '


def examples() -> dict[str, list[Path]]:
    found = {path.stem: [path] for path in sorted(EXAMPLES.glob("*.toml"))}
    found["rule"] = [*found.pop("my_rule"), EXAMPLES / "my_rule.py"]
    found["body"] = [EXAMPLES / "body.py"]
    return found


def main(options: Namespace) -> int:
    known = examples()
    if options.list:
        for name, files in known.items():
            print(f"{name:16}{files[0].read_text('utf-8').splitlines()[0].lstrip(_COMMENT)}")
        return 0
    name = options.example.lower().removesuffix(".toml").replace("best-option", "experiment")
    if name not in known:
        raise InputError(f"there is no example {options.example!r}. {suggest(name, known)}")
    targets = [options.out / source.name for source in known[name]]
    for target in filter(Path.exists, targets):
        raise InputError(f"{target} already exists. Move it, or choose a folder with --out.")
    options.out.mkdir(parents=True, exist_ok=True)
    for source, target in zip(known[name], targets, strict=True):
        target.write_bytes(source.read_bytes())
    command = "flash --body" if name == "body" else "run"
    print(f"Wrote {' and '.join(map(str, targets))}. Next: swarmrig {command} {targets[0]}")
    return 0
