from functools import partial

from swarmrig.engines.mqtt import engine


def limit(monkeypatch, **limits):
    """Gives the mqtt engine other `Limits`, so that a test need not wait for the real ones."""
    monkeypatch.setattr(engine, "run", partial(engine.run, limits=engine.Limits(**limits)))
