"""What could make the samples of one class alike, besides the biology."""
