"""Guided patch synthesis: a fill says what goes where, and intact paint supplies its surface."""
