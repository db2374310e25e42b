"""The standard methods that every comparison includes, each tuned inside its own `fit`."""
