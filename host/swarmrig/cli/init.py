from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from swarmrig.errors import InputError, suggest

EXAMPLES = Path(__file__).parent.parent / "examples"

_COMMENT = '#" '


def examples() -> dict[str, list[Path]]:
    found = {path.stem: [path] for path in sorted(EXAMPLES.glob("*.toml"))}
    found["rule"] = [*found.pop("my_rule"), EXAMPLES / "my_rule.py"]
    found["body"] = [EXAMPLES / "body.py"]
    return found


def init(
    example: Annotated[str, Argument(metavar="EXAMPLE")] = "experiment",
    only_lists: Annotated[bool, Option("--list", help="list the examples")] = False,
    out: Annotated[Path, Option(metavar="DIR")] = Path(),
) -> None:
    """Write a commented experiment or rule to start from."""
    known = examples()
    if only_lists:
        for name, files in known.items():
            print(f"{name:16}{files[0].read_text('utf-8').splitlines()[0].lstrip(_COMMENT)}")
        return
    name = example.lower().removesuffix(".toml").replace("best-option", "experiment")
    if name not in known:
        raise InputError(f"there is no example {example!r}. {suggest(name, known)}")
    targets = [out / source.name for source in known[name]]
    if taken := [target for target in targets if target.exists()]:
        raise InputError(f"{taken[0]} already exists. Move it, or choose a folder with --out.")
    out.mkdir(parents=True, exist_ok=True)
    for source, target in zip(known[name], targets, strict=True):
        target.write_bytes(source.read_bytes())
    command = "flash --body" if name == "body" else "run"
    print(f"Wrote {' and '.join(map(str, targets))}. Next: swarmrig {command} {targets[0]}")
