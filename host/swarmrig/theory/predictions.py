"""What the theory says about an experiment."""

from swarmrig.record.folder import RunFolder


def predict_for(folder: RunFolder) -> list[object]:
    return []
