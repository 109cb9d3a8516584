if not have_opencl
  subdir_done()
endif

mock_drivers = shared_module('mock-drivers', 'mock-drivers.c', c_args: '-DCL_TARGET_OPENCL_VERSION=300',
                             dependencies: [glib_dep, opencl_loader_dep.partial_dependency(compile_args: true)])
test('choosing', executable('test-opencl-choosing', 'test-choosing.c', dependencies: test_support_dep),
     suite: 'device', protocol: 'tap', env: test_environment, depends: [opencl_module, mock_drivers, simulated_cards])

# Real drivers are not instrumented.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

# The part of the device suite that reaches every kernel, on the first OpenCL device: PoCL where there is no card.
opencl_cases = {
  'engine/methods': ['methods/every-pairing'],
  'engine/convolution': ['convolution/volume', 'convolution/views'],
  'device/transforms': ['transforms/wide-rows', 'transforms/tall-frames'],
  'engine/failures': ['failures/each-operation'],
  'engine/operations': ['operations/steps', 'operations/small-arrays', 'operations/filter-convolves', 'operations/preview'],
  'engine/shares': ['shares/beside-the-cpu', 'shares/half-has-any-range', 'shares/repeats-exactly'],
  'prepare/feed': ['fill/every-correction', 'fill/cylinder', 'fill/phase-retrieval'],
}
# With several threads, PoCL 3.1 miscounts the uses of a kernel that two queues run at once, and aborts.
pocl_variables = {'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl', 'POCL_MAX_PTHREAD_COUNT': '1'}
on_opencl = {
  'suite': 'device', 'protocol': 'tap', 'depends': opencl_module, 'timeout': 900,
  'env': test_variables + pocl_variables + {'CONIFER_TEST_DEVICE': 'opencl:0'},
}
foreach entry, paths : opencl_cases
  foreach path : paths
    test(path.split('/')[1] + '-on-opencl', core_programs[entry], args: [test_seed, '-p', '/@0@/opencl'.format(path)],
         kwargs: on_opencl)
  endforeach
endforeach
test('operator-on-opencl', operator_test, args: test_seed, kwargs: on_opencl)
