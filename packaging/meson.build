install_headers('../include/gcprof.h')

import('pkgconfig').generate(
  name: 'gcprof',
  description: 'Switches the gcprof heap monitor from C',
  libraries: ['-L${libdir}', '-lgcprof'],
  variables: ['agent=${libdir}/libgcprof.so'],
)

install_man(configure_file(input: 'gcprof.1.in', output: 'gcprof.1', configuration: {'VERSION': meson.project_version()}))
install_data('gcprof.bash', rename: 'gcprof', install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('../LICENSE', install_dir: get_option('datadir') / 'doc/gcprof')
