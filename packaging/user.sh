# shellcheck shell=bash
# Installs for one user, with no need of root.

USER_DATA=${XDG_DATA_HOME:-$HOME/.local/share}
USER_PLUGIN=$USER_DATA/gstreamer-1.0/plugins/libgstgridfx.so

# Renames into place, so that a running pipeline keeps the file that it has open.
place() {
  install -D -m 644 "$1" "$2.new"
  mv -f "$2.new" "$2"
}

install_for_user() {
  build
  for file in "$GRIDFX_DATA_DIR"/*; do
    place "$file" "$USER_DATA/gridfx/${file##*/}"
  done
  if [ -f "$USER_DATA/gridfx/installed-files" ]; then
    while read -r file; do
      [ -e "$GRIDFX_DATA_DIR/$file" ] || rm -f "$USER_DATA/gridfx/$file"
    done <"$USER_DATA/gridfx/installed-files"
  fi
  ls "$GRIDFX_DATA_DIR" >"$USER_DATA/gridfx/installed-files"
  place "$CACHE/plugins/${PLUGIN##*/}" "$USER_PLUGIN"
  say "Installed in $USER_DATA. Try: gst-launch-1.0 v4l2src ! wideportrait ! autovideosink"
}

# Models that the user keeps beside the installed ones stay.
uninstall_for_user() {
  local folder=$USER_DATA/gridfx name
  if [ -f "$folder/installed-files" ]; then
    while read -r name; do rm -f "$folder/$name"; done <"$folder/installed-files"
    rm "$folder/installed-files"
    rmdir --ignore-fail-on-non-empty "$folder"
  fi
  rm -f "$USER_PLUGIN"
  # GStreamer's cache of plugins would go on without the stock edgedetect, which ours replaced.
  rm -f "${XDG_CACHE_HOME:-$HOME/.cache}"/gstreamer-1.0/registry.*.bin
  say "Removed gridfx from $USER_DATA."
}
