"""Bags, metrics and result files."""
