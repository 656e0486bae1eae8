"""Makes `executor: qbf-slurm` known to Snakemake, which finds executors by the names of their packages."""

from snakemake_interface_executor_plugins.settings import CommonSettings

from qbf_gallery.cluster.slurm_executor import Executor

__all__ = ["Executor", "common_settings"]

common_settings = CommonSettings(
    non_local_exec=True,
    implies_no_shared_fs=False,
    job_deploy_sources=False,
    auto_deploy_default_storage_provider=False,
    pass_default_storage_provider_args=True,
    pass_default_resources_args=True,
    pass_envvar_declarations_to_cmd=False,
)
