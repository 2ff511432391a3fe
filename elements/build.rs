fn main() {
    gst_plugin_version_helper::info();
    let plugins = pkg_config::get_variable("gstreamer-1.0", "pluginsdir")
        .expect("GStreamer's development files are installed");
    println!("cargo::rustc-env=GSTREAMER_PLUGINS_DIR={plugins}");
}
