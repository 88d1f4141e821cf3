"""Node-link JSON, as networkx and D3 write it."""

import json

from swarmrig.experiment.topology.parsed import Edge, ParsedGraph, by_id


def parse_node_link(text: str) -> ParsedGraph:
    data = json.loads(text)
    if not isinstance(data, dict) or "nodes" not in data or not {"links", "edges"} & data.keys():
        raise ValueError('node-link data have "nodes", and "links" or "edges"')
    listed = (node if isinstance(node, dict) else {"id": node} for node in data["nodes"])
    links = (
        link if isinstance(link, dict) else dict(zip(("source", "target", "weight"), link))  # noqa: B905
        for link in data["links" if "links" in data else "edges"]
    )
    edges: list[Edge] = [
        (_key(link.pop("source")), _key(link.pop("target")), link, None) for link in links
    ]
    # Without ids, D3's links give a node's place in the list or else its name.
    by_name = any(not edge[0].isdecimal() for edge in edges[:1])
    nodes = by_id(
        (_key(node.get("id", node.get("name") if by_name else place)), node)
        for place, node in enumerate(listed)
    )
    return ParsedGraph(nodes, edges, data.get("directed") in (True, "true"))


def _key(node: object) -> str:
    if isinstance(node, dict):  # D3 puts the node itself in a link once it has run
        return _key(node["id"])
    return str(tuple(node) if isinstance(node, list) else node)
