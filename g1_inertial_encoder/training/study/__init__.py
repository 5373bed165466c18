"""The paper's three analyses: ablations, a map of the representation, and scaling."""
