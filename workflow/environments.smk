# Builds tools outside any edition, for `qbf-gallery tools check`, `certify` and the like.
import os
import sys

FILES = os.environ["QBF_GALLERY_ENVIRONMENTS"].splitlines()


rule all:
    input:
        environments=expand("{index}.adopted", index=range(len(FILES))),


for index, file in enumerate(FILES):

    rule:
        name:
            f"adopt_{index}"
        output:
            marker=touch(f"{index}.adopted"),
        conda:
            file
        params:
            python=sys.executable,
            file=file,
        shell:
            "{params.python:q} -m qbf_gallery.tools.environments {params.file:q}"
