# A machine that others use too: take this much of it, and no more.
cores: 4
resources:
  mem_mb: 36000  # batches start only while their memory limits fit into this together
