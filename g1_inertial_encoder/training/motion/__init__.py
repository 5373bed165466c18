"""Motion capture as training data: reading it, cleaning it and retargeting it to the G1."""
