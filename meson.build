project(
  'omicsurv', 'c', 'cython',
  meson_version: '>=1.3',
  default_options: ['c_std=c11', 'buildtype=release'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
libm = cc.find_library('m', required: false)
openmp = dependency('openmp', language: 'c', required: get_option('openmp'))

subdir('csrc')
subdir('src/omicsurv/_kernels')

install_subdir(
  'src/omicsurv',
  install_dir: py.get_install_dir(),
  exclude_directories: ['_kernels'],
  install_tag: 'python-runtime',
)
