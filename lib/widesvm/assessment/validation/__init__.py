"""A frozen model on new samples: their checks, their classes, and how right those are."""
