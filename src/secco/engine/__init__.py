"""From a picture and its damage to the filled picture: plan windows, fill each, composite."""
