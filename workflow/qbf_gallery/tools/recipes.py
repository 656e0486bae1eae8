"""Which recipes describe the same build.

A recipe's hash is part of a tool's identity, so any edit would discard the tool's stored runs. Where an edit of a
catalogue's recipe leaves the build as it was, the new text continues the old one, and keeps its hash.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.files import write_bytes
from qbf_gallery.locations import ENVS
from qbf_gallery.tools.environments import recipe


class Continuation(NamedTuple):
    present: str
    """The SHA-256 of the recipe in envs/."""
    first: str
    """The SHA-256 of the first recipe that built the same tool from the same sources with the same compiler."""


# After an edit that leaves the build alone, update `present`. After any other edit, delete the entry.
CONTINUED = {
    "bloqqer": Continuation(
        present="febedada9cdacbf9794b4f4141cc60b59d852e72ca13e517441985cce7c53af4",
        first="7fe2633313deaebd41c5f19e7d6ccdaaaf3aa1a8f794326a55c99322c31eca5a",
    ),
    "caqe": Continuation(
        present="e1e952d3ff605eb453cb71543bcec5bf5b1755c1e47f561378a46d4337819c0c",
        first="fb2f86173064ed7c2b25cd42459000ee8f3aa84e352811c4a418de4bffd67f7c",
    ),
    "cvc5": Continuation(
        present="3c27dd90045f174a2f1eb155dcf043258349a47b7d757dcf40790cd05d788875",
        first="838b454182c52a5ef9c49d6c352eedd815efd735b8630d4d346ac078e7f520fc",
    ),
    "depqbf": Continuation(
        present="966cdaa4dca70d1da8f4e75361cefe21ff7aef482d8e7f773c0234fd06093211",
        first="949b206f3aed62fa5a6419bd5d807ee13d887ff6d114a07f237c6f174bc3529d",
    ),
    "nenofex": Continuation(
        present="69d96f6029415bd0fb0e76c3bb4e64c54de41d74bfbcd9b9efaf373e451c7578",
        first="bc802316c54184bd0e794c6d4b88718c2fefdda98e124913de32b741e9fb3544",
    ),
    "qfun": Continuation(
        present="00ef0f99b9145bc3cc1606b897b9ab5660a9d5e17c0fa1c3d6ed8232a4d1e802",
        first="b0a852cef50a9300dae6cada5e229f964baeef08d0b84d4f0671b5ac364e6104",
    ),
    "qute": Continuation(
        present="9ee0a54a49773a5d16ba1040d65515b366251025de77f5447808e1e8975f3cfd",
        first="595dcd6e720f5aa87bf396a8a0e831b328f2c3e0e3c697c34816e2219ac2a8d0",
    ),
    "rareqs": Continuation(
        present="b087d1d244523195826b201cdee7be7d60d7ce2137d2cb867c3d16420eea0edf",
        first="b839864f83dab922a1b21d43b78f2bf6b38d09534974302108974fcf021abde4",
    ),
    "z3": Continuation(
        present="b37c0297ea4ecc60df01e71b9ed12f55edde82ae1de24affeab5788412b48362",
        first="1a92e40085610236401c9577e514c12c534368a06447b1d46432162ad3403ff0",
    ),
}


def build_hash(file: Path) -> str:
    """What a recipe contributes to the identity of its tools."""
    digest = hashlib.sha256(recipe(file)).hexdigest()
    for continuation in CONTINUED.values():
        if digest == continuation.present:
            return continuation.first
    return digest


def revive(file: Path) -> Path:
    """The recipe to build in place of one that was unpacked from an archive, which may be rewritten for that."""
    digest = build_hash(file)
    for name, continuation in CONTINUED.items():
        present = ENVS / f"{name}.yaml"
        if digest == continuation.first and present.exists() and build_hash(present) == digest:
            return present
    # Recipes in archives of format 1 fetch their sources through a module that has moved since.
    script = file.with_suffix(".post-deploy.sh")
    if script.exists():
        write_bytes(script, script.read_bytes().replace(b"qbf_gallery.running.release", b"qbf_gallery.tools.release"))
    return file
