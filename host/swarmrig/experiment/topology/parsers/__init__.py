"""Parsers of files that declare nodes and edges. Each raises ValueError or KeyError at a flaw.

networkx's take several times as long, and refuse or drop parts of files that other programs write.
"""
