"""Scoring fills against the truth, through `secco.restore`, so that what is measured is what ships."""
