"""A build hook: a wheel carries the workflow's other files inside the package. A checkout has them in place."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLED = (
    *("pyproject.toml", "requirements.txt", "README.md", "LICENSE", "envs", "resources", "config"),
    *("workflow/Snakefile", "workflow/environments.smk", "workflow/bundle.py", "workflow/rules", "workflow/profiles"),
    "workflow/schemas",
)


class Bundle(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if version == "standard":
            build_data["force_include"] |= {name: f"qbf_gallery/bundled/{name}" for name in BUNDLED}
