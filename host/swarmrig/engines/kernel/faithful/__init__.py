"""Compiles a user's rule so that it does what Python would, or raises with the rule's line.

numba alone does not: its whole numbers wrap, its slices are views, and its `math` never raises.
So the rule's source is rewritten until each operation is a call of a function in this package.
Whatever `expressions` and `statements` have no rewriting for is refused.
"""
