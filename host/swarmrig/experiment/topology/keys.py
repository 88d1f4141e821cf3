"""Which keys of [topology] have a meaning for each kind, source and format of graph."""

# The keys that each generated kind takes besides `n`
KIND_KEYS = {
    "grid": ("width",),
    "torus": ("width",),
    "random-regular": ("degree",),
    "erdos-renyi": ("degree", "p"),
    "small-world": ("degree", "rewire"),
    "scale-free": ("degree",),
    "geometric": ("radius",),
    "cliques": ("size",),
}
# The keys that only some formats of file take. A list of edges takes them all.
FILE_KEYS = {"weight", "columns", "header", "exact_names", "sheet", "ignore_times", "ignore_counts"}
FORMAT_KEYS = {
    "edges": FILE_KEYS,
    "adjacency-list": {"header", "exact_names", "sheet", "ignore_counts"},
    "matrix": {"weight", "header", "sheet"},
    "matrix-market": {"weight"},
    "graphml": {"weight"},
    "gexf": {"weight", "ignore_times"},
    "gml": {"weight"},
    "pajek": {"weight"},
    "json": {"weight"},
}
# Each key that gives the user's own graph, with the keys that may accompany it
SOURCE_KEYS = {
    "edges": {"n", "directed", "exact_names"},
    "file": {"directed", "format", *FILE_KEYS},
    "positions": {"radius", "columns", "header", "sheet"},
}
