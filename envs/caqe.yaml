channels:
  - conda-forge
dependencies:
  - _openmp_mutex=4.5=20_gnu
  - kernel-headers_linux-64=5.14.0=he073ed8_3
  - libgcc=16.2.0=ha9f2e26_7
  - libgomp=16.2.0=he0feb66_7
  - libstdcxx=16.2.0=h934c35e_7
  - patchelf=0.19.2=hee9eb32_0
  - sysroot_linux-64=2.34=he3f20f0_3
  - tzdata=2026c=h151e31d_0
