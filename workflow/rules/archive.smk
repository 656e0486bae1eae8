rule archive:
    input:
        unpack(gallery.for_archive),
    output:
        archive=gallery.target("archive.tar.zst"),
    log:
        gallery.target("work/logs/archive.log"),
    localrule: True
    conda:
        jobs.no_environment
    params:
        step=jobs.STEP,
        edition=gallery.edition_name,
    shell:
        "exec {params.step} archive {params.edition:q} 2> {log:q}"
