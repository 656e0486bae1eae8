# The workflow keeps its own lock, which ends with its process, and its own record of finished runs.
nolock: true
rerun-incomplete: true
drop-metadata: true
rerun-triggers: mtime
keep-going: true
scheduler: greedy
