"""From samples to tokens, and from tokens to what the trained networks read in them."""
