"""Archives as people make them, each with the tree that it must give or the reason to refuse it.

The "limit" cases swell to gigabytes: do not unpack them with an ordinary tool.
"""
