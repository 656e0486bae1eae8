usage:
  mandatory-flags:
    desc: Snakemake must run where qbf-gallery is installed; `make setup` makes such an environment. Choose an edition with --configfile.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: false
