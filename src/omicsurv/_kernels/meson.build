kernels = [
  'runtime',
  'moments',
  'concordance',
  'eigen',

  # factors
  'products',
  'shrinkage',
  'admm',

  # index model
  'smoothing',
  'hazard_slope',
  'index_equations',
  'index_solver',

  # continuum regression
  'continuum',
  'standardised',

  # accelerated failure time
  'buckley_james',
  'gehan',
  'generalized_f',
  'residual_sets',

  # screening
  'cox',
  'gene_batch',
  'gene_likelihood',
  'gene_aft',
  'gene_score',

]

checked = get_option('bounds_checks') ? 'True' : 'False'
cython_args = [
  '-3',
  '-X', 'boundscheck=' + checked,
  '-X', 'initializedcheck=' + checked,
  '-X', 'wraparound=False',
  '-X', 'cdivision=True',
  '-I', meson.project_source_root() / 'src',
  '--shared=omicsurv._kernels._cython_support',
]

# One copy of the memoryview code serves every kernel, which shortens builds and imports.
support = custom_target(
  output: '_cython_support.c',
  command: [meson.get_compiler('cython').cmd_array(), '-3', '--generate-shared=@OUTPUT@'],
)
py.extension_module('_cython_support', support, subdir: 'omicsurv/_kernels', install: true)

foreach name : kernels
  py.extension_module(
    name, name + '.pyx',
    cython_args: cython_args,
    dependencies: [loops, openmp],
    subdir: 'omicsurv/_kernels',
    install: true,
  )
endforeach

py.install_sources('__init__.py', 'memory.py', 'threads.py', subdir: 'omicsurv/_kernels')
