"""A build hook: a wheel carries the workflow's other files inside the package. A checkout has them in place."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Bundle(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        root, lists = Path(self.root), self.metadata.config["tool"]["qbf-gallery"]
        for pattern in lists["source"] + lists["examples"] if version == "standard" else ():
            for path in root.glob(pattern):
                build_data["force_include"][str(path)] = f"qbf_gallery/bundled/{path.relative_to(root)}"
