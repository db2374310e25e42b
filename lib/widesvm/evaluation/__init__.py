"""What both engines share: splits, the held-out loop, intervals, tests, tables, the pool."""
