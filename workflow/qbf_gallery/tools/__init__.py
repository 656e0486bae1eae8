"""Tools as data: the catalogue, what a tool consists of, and its conda environment."""
