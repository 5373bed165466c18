"""The contact network, and how it is trained."""
