project('gridfx', 'c', version: '0.1.0', license: 'MPL-2.0', meson_version: '>= 1.0',
  default_options: ['buildtype=release'])

fs = import('fs')
python = find_program('python3')
cargo = find_program('cargo')
helper = [python, files('packaging/meson_helper.py')]

gst = dependency('gstreamer-1.0', version: '>= 1.22')
video = dependency('gstreamer-video-1.0', version: '>= 1.22')
gl = dependency('gstreamer-gl-1.0', version: '>= 1.22', required: get_option('gl'))

prefix = get_option('prefix')
plugins_dir = get_option('libdir') / 'gstreamer-1.0'
runtime_dir = get_option('libdir') / 'gridfx'
models_dir = get_option('datadir') / 'gridfx'
licences_dir = get_option('datadir') / 'licenses/gridfx'
library_name = {'windows': '@0@.dll', 'darwin': 'lib@0@.dylib'}.get(host_machine.system(), 'lib@0@.so')

plugin = custom_target('plugin',
  output: library_name.format('gstgridfx'),
  depfile: 'gstgridfx.d',
  command: [helper, 'cargo', cargo, '@SOURCE_ROOT@', '@OUTPUT@', '@DEPFILE@', prefix / models_dir,
    get_option('optimization') == '0' ? 'dev' : 'release', gl.found() ? 'gl' : ''],
  depend_files: files('Cargo.lock', 'Cargo.toml', 'elements/Cargo.toml'),
  console: true,
  install: true, install_dir: plugins_dir, install_tag: 'runtime')

custom_target(output: 'NOTICES.crates', command: [helper, 'notices', cargo, '@SOURCE_ROOT@', '@OUTPUT@'],
  depend_files: 'Cargo.lock', depends: plugin, install: true, install_dir: licences_dir, install_tag: 'runtime')

# Files that come from wheels, and where each goes.
fetched = {
  'face-detector.onnx': models_dir,
  'face-landmarks.onnx': models_dir,
  'person-segmenter.onnx': models_dir,
  'LICENSE.mediapipe': licences_dir,
}
runtime = library_name.format('onnxruntime')
test_data = []
if get_option('onnxruntime') == 'system'
  system_runtime = dependency('libonnxruntime', version: '>= 1.24.4').get_variable('libdir') / runtime
  # The name without a version belongs to a development package.
  link = fs.exists(system_runtime + '.1') ? system_runtime + '.1' : system_runtime
  test_data += custom_target(output: runtime, command: [helper, 'link', link, '@OUTPUT@'], build_by_default: true)
else
  fetched += {
    runtime: runtime_dir,
    library_name.format('onnxruntime_providers_webgpu'): runtime_dir,
    'LICENSE.onnxruntime': licences_dir,
    'NOTICES.onnxruntime': licences_dir,
    'NOTICES.onnxruntime-webgpu': licences_dir,
  }
  link = run_command(helper, 'relative', prefix / runtime_dir / runtime, prefix / models_dir, check: true).stdout()
endif
# So one folder leads to everything, also for an application that links the plugin in.
install_symlink(runtime, pointing_to: link, install_dir: models_dir, install_tag: 'runtime')

if get_option('models') == ''
  names = []
  folders = []
  foreach name, folder : fetched
    names += name
    folders += folder
  endforeach
  test_data += custom_target('downloads', output: names, command: [find_program('dev'), 'models', '@OUTDIR@'],
    console: true, install: true, install_dir: folders, install_tag: 'runtime')
else
  foreach name, folder : fetched
    test_data += fs.copyfile(get_option('models') / name, install: true, install_dir: folder, install_tag: 'runtime')
  endforeach
endif

# The models that are trained here. Each one's card gives its terms.
trained = {'fomm': 'runtime'}
if get_option('non-commercial-models')
  trained += {'edges': 'non-commercial', 'portrait': 'non-commercial'}
endif
foreach folder, tag : trained
  foreach file : run_command(helper, 'list', meson.project_source_root() / 'models' / folder, check: true).stdout().split()
    test_data += fs.copyfile('models' / folder / file, install: true, install_dir: models_dir, install_tag: tag)
  endforeach
  install_data('models' / folder / 'README.md', rename: folder + '-model.md', install_dir: licences_dir, install_tag: tag)
endforeach
install_data('LICENSE', 'models/enhance/README.md', rename: ['LICENSE', 'enhance-model.md'],
  install_dir: licences_dir, install_tag: 'runtime')

import('pkgconfig').generate(
  name: 'gstgridfx',
  description: 'GStreamer video filters on small, temporally smoothed grids',
  requires: [gst, video],
  libraries: ['-L${pluginsdir}', '-lgstgridfx'],
  variables: {'pluginsdir': '${prefix}' / plugins_dir, 'modelsdir': '${prefix}' / models_dir})

launch = find_program('gst-launch-1.0', required: false)
if launch.found()
  build = meson.project_build_root()
  environment = {'GRIDFX_DATA_DIR': build, 'GST_REGISTRY': build / 'registry.bin', 'ORT_DISABLE_TELEMETRY': '1'}
  portrait = 'source-image=docs/images/motionanimate.jpg'
  foreach element : [['wideportrait'], ['hdrnetenhance'], ['rsedgedetect'], ['motionanimate', portrait]]
    test(element[0], launch,
      args: ['--gst-plugin-load', plugin.full_path(), 'videotestsrc', 'num-buffers=10', '!', element, '!', 'fakesink'],
      workdir: meson.project_source_root(), env: environment, depends: [plugin, test_data], timeout: 300)
  endforeach
endif
