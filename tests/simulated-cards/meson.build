simulated_cards = shared_module('simulated-cards', 'module.c', 'queues.c', dependencies: [core_dep, quick_kernels_dep])

# These programs run again with their card's tests on the simulated ones.
foreach entry : ['device/peers', 'device/table', 'engine/failures', 'engine/methods', 'engine/operations', 'engine/placements',
                 'engine/ranks', 'engine/shares', 'prepare/feed', 'run/run', 'setup/dataset', 'cli/placement', 'engine/convolution']
  cli = entry in repeats_kernels ? quick_cli : conifer_cli # the same kernels as the test's, to the last bit
  test(entry.split('/')[1] + '-on-simulated-cards', find_program('env'),
    args: ['CONIFER_CUDA_MODULE=' + simulated_cards.full_path(), core_programs[entry], test_seed],
    suite: entry.split('/')[0], protocol: 'tap', env: test_variables + {'CONIFER_CLI': cli.full_path()},
    depends: [simulated_cards, cli], timeout: 900,
  )
endforeach
