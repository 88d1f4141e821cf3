"""swarmrig beside its peers, in one run. Use an idle machine: python -m benchmarks [NAME...]."""
