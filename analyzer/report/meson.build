chart_js = get_option('chart_js')
if not import('fs').is_file(chart_js)
  error('Chart.js 3 is not at @0@. Install libjs-chart.js, or set -Dchart_js=PATH/chart.min.js.'.format(chart_js))
endif

report_page = custom_target(
  'report_page',
  input: ['page.html', 'page.css', 'basics.js', 'charts.js', 'flame.js', 'tables.js', 'verdict.js', 'page.js', chart_js],
  output: 'page.c',
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'],
)
