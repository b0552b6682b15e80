# Each file is compiled once per instruction set; variant.h says how one copy is chosen.
loop_sources = files(
  'moments.c',

  # factors
  'products.c',
  'shrinkage.c',

  # index model
  'smoothing.c',
  'hazard_slope.c',

  # continuum regression
  'continuum.c',
  'secular.c',
  'standardise.c',

  # accelerated failure time
  'buckley_james.c',
  'gehan.c',
  'generalized_f.c',

  # screening
  'cox.c',
  'concordance_regression.c',
  'gene_batch.c',
  'permutation_moments.c',
  'proportional_odds.c',
  'residual_scores.c',

)

msvc = cc.get_argument_syntax() == 'msvc'
variants = {'baseline': []}
variant_args = []
if host_machine.cpu_family() == 'x86_64'
  variant_args = ['-DOSV_X86_VARIANTS']
  variants += {
    'avx2': msvc ? ['/arch:AVX2'] : ['-mavx2', '-mfma'],
    'avx512': msvc ? ['/arch:AVX512'] : [
      '-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mfma', '-mprefer-vector-width=512',
    ],
  }
endif

# None of these changes what a sum or product means, as fast-math would.
vector_args = cc.get_supported_arguments(
  '-fopenmp-simd', '-fno-trapping-math', '-fno-math-errno', '-ffp-contract=fast',
)

loop_libraries = [static_library('cpu', 'cpu.c', c_args: variant_args)]
foreach name, flags : variants
  loop_libraries += static_library(
    'loops_' + name, loop_sources,
    c_args: flags + vector_args + variant_args + ['-DOSV_VARIANT=' + name],
    gnu_symbol_visibility: 'hidden',
  )
endforeach

loops = declare_dependency(
  link_with: loop_libraries,
  include_directories: '.',
  compile_args: variant_args,
  dependencies: libm,
)
