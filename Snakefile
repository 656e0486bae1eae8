# The workflow is in workflow/Snakefile. Unlike `include:`, this call also takes over its default target.
workflow.include("workflow/Snakefile", overwrite_default_target=True)
