"""What values and operations mean, for any stage and any target."""
