# Builds tools outside any edition, for `make setup`, `tools check` and `certify`.
import os

FILES = os.environ["QBF_GALLERY_ENVIRONMENTS"].splitlines()


rule all:
    input:
        environments=expand("{index}.built", index=range(len(FILES))),


for index, file in enumerate(FILES):

    rule:
        output:
            marker=touch(f"{index}.built"),
        conda:
            file
        shell:
            "true"
