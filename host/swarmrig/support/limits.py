"""The largest input accepted. docs/experiments.md lists these."""

ROBOTS = 10_000_000
VIRTUAL_ROBOTS = 200_000
MQTT_ROBOTS = 20_000
MICROPYTHON_PROCESSES = 1_000
EDGES = 50_000_000
OPTIONS = 255  # an opinion is one byte
SAMPLES = 100_001
SERIES_VALUES = 2_000_000  # samples times opinions
MEMORY_VALUES = 1_000_000_000  # robots times the numbers that each remembers
REPLICATES = 10_000_000
WAKES_PER_ROBOT = 100_000_000
EXPERIMENT_BYTES = 32 << 20
TOPOLOGY_BYTES = 256 << 20
# A packed file may unpack to this much, or to so many times its own size if that is more.
UNPACKED_BYTES = 16 << 20
PACKING_RATIO = 50
SPARSE_BYTES = 64 << 20  # a sparse matrix packs far better, and takes less memory to read
COLUMNS = 20_000  # more than the widest matrix that fits in a topology file
SHEET_CELLS = 10_000_000
DECLARED_ROBOTS = 1_000_000  # that a file counts but does not list
RULE_BYTES = 256 << 10
