"""What decides whether samples are used, and whether the estimate can be believed."""
