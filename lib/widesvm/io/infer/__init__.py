"""From a grid of cells to samples, features, labels and metadata."""
