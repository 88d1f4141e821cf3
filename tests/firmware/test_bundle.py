from support.running import ROOT, on_micropython


def test_mpy_cross_compiles_all_of_the_firmware_and_the_protocol(bundle):
    for top in ("firmware", "protocol"):
        for source in (ROOT / top).rglob("*.py"):
            compiled = bundle / source.relative_to(ROOT / top).with_suffix(".mpy")
            assert compiled.read_bytes()[:2] == b"M\x06"


def test_every_module_loads_together_in_a_boards_heap(micropython, bundle):
    paths = sorted(path.relative_to(bundle) for path in bundle.rglob("*.mpy"))
    names = [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]
    names = [name for name in names if not name.endswith((".board", ".wifi"))]  # these need a board
    code = f"import gc\nfor name in {names}: __import__(name)\ngc.collect(); print(gc.mem_free())"
    assert int(on_micropython(micropython, bundle, code)) > 20_000
