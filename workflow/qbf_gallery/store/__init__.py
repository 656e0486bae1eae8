"""The store: the record of every run, and the files that runs read and make."""
