"""The work on one picture, and the folder that it lies in."""
