"""The networks, in PyTorch. Pictures span [-1, 1]; `known` is 1 where paint is intact."""
