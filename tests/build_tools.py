"""Build the catalogue's tools and compile the checker, so that no test has to wait for that."""

from qbf_gallery.certificates.warm import warm_up
from qbf_gallery.locations import ENVS
from qbf_gallery.tools import environments

if __name__ == "__main__":
    environments.build(ENVS.glob("*.yaml"))
    warm_up()
