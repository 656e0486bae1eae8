"""The link to Snakemake: what the rules ask and call, and the commands that start or watch an edition."""
