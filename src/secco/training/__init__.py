"""Training: data, losses, recipes and the loop that runs them."""
