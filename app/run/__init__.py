"""`cltriage run`: watches a command through an OpenCL layer, and puts proven fixes in at that layer."""
