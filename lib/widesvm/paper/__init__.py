"""What only the papers' notebooks need. Nothing else in widesvm imports it."""
