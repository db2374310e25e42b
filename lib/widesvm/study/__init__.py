"""The engine of `compare`: many methods on the same splits, resumable."""
