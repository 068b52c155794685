"""The demo's inputs: synthetic voices, and simulated listeners who judge them."""
