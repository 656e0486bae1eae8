channels:
  - conda-forge
dependencies:
  - _openmp_mutex=4.5=20_gnu
  - binutils_impl_linux-64=2.46.1=default_hfdba357_103
  - binutils_linux-64=2.46.1=default_h4852527_103
  - gcc_impl_linux-64=14.4.0=h4b2a866_7
  - gcc_linux-64=14.4.0=hc469d41_2
  - kernel-headers_linux-64=3.10.0=he073ed8_18
  - ld_impl_linux-64=2.46.1=default_hbd61a6d_103
  - libgcc-devel_linux-64=14.4.0=hd9a9cd0_107
  - libgcc=16.2.0=ha9f2e26_7
  - libgomp=16.2.0=he0feb66_7
  - libsanitizer=14.4.0=hf39dbba_7
  - libstdcxx-devel_linux-64=14.4.0=ha5b54cb_107
  - libstdcxx=16.2.0=h934c35e_7
  - libzlib=1.3.2=h25fd6f3_3
  - sysroot_linux-64=2.17=h0157908_18
  - tzdata=2026c=h151e31d_0
  - zstd=1.5.7=hb78ec9c_7
