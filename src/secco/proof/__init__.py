"""Evidence for a result: that nothing else changed, and what was done, by whom and why."""
