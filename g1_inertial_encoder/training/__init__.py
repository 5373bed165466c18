"""Making a model: the only place that imports torch."""
