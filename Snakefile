# Snakemake takes its default target from the file that it starts with.
include: "workflow/Snakefile"


if workflow.is_main_process:
    workflow.default_target = "all"
