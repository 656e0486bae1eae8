__use_yte__: true
__definitions__:
  - from qbf_gallery.tools.environments import environments_folder

# All editions share the tools' environments.
conda-prefix: ?str(environments_folder())
# Planning and judging are short steps, which would spend most of their time starting a Snakemake of their own.
force-use-threads: true
# The workflow keeps its own lock, which ends with its process, so a killed one leaves nothing to clean up.
nolock: true
rerun-incomplete: true
# The workflow compares what each file was made from by content, and tells Snakemake through an input.
rerun-triggers: mtime
keep-going: true
scheduler: greedy
