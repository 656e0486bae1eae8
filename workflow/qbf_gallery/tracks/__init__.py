"""A module for each kind of track, with its keys, the runs that it asks for, and its tables."""
