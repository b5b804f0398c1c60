"""Times voxkern beside its peers. perf/compare runs it."""
