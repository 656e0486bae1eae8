"""The JSON schema of an edition file, for editors: python -m qbf_gallery.edition.schema"""

import json
from typing import Any

from qbf_gallery.edition.model import Edition


def schema() -> dict[str, Any]:
    return _lenient({**Edition.model_json_schema(), "required": ["sets"]})


def _lenient(part: Any) -> Any:
    """Most values have short forms, such as `8G` or `5..75`, so only the keys and their nesting are described."""
    if "properties" in part:
        kept = {key: part[key] for key in ("additionalProperties", "required") if key in part}
        inner = {
            key: {name: _lenient(own) for name, own in part[key].items()}
            for key in ("properties", "$defs")
            if key in part
        }
        return kept | inner
    if isinstance(part.get("additionalProperties"), dict):
        return {"additionalProperties": _lenient(part["additionalProperties"])}
    for inner in (*part.get("anyOf", ()), *([part["items"]] if "items" in part else ())):
        if "$ref" in inner:
            return {**inner, "items": inner}
    return {key: part[key] for key in ("$ref",) if key in part}


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
