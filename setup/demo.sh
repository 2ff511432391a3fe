# shellcheck shell=bash
# Shows an element: live if there is a camera and a screen, else on a generated clip.

camera_offers() {
  timeout 10 gst-launch-1.0 -q v4l2src device="$1" num-buffers=1 ! "$2" ! fakesink >/dev/null 2>&1
}

# Over USB 2, a large and fluid picture comes only as MJPEG.
demo_live() {
  local device mjpeg='image/jpeg,width=[1280,1920],framerate=[24/1,60/1]'
  [ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ] || return 0
  for device in /dev/video*; do
    [ -c "$device" ] || continue
    say "Trying $device. Press Ctrl+C to stop."
    if camera_offers "$device" "$mjpeg"; then
      exec gst-launch-1.0 v4l2src device="$device" ! "$mjpeg" ! jpegdec ! "$@" ! autovideosink
    elif camera_offers "$device" video/x-raw; then
      exec gst-launch-1.0 v4l2src device="$device" ! "$@" ! autovideosink
    elif camera_offers "$device" image/jpeg; then
      exec gst-launch-1.0 v4l2src device="$device" ! image/jpeg ! jpegdec ! "$@" ! autovideosink
    fi
  done
}

# demo_clip CLIP ELEMENT [PROPERTY...]
demo_clip() {
  local video=$CACHE/demo-${2#rs}.webm
  say "No camera and screen found, so writing a video: before on the left, after on the right."
  in_root cargo run --release --locked -p gridfx-scenes --example clip -- "$1" |
    gst-launch-1.0 -q fdsrc ! rawvideoparse format=rgb width=960 height=540 framerate=30/1 ! tee name=input \
      compositor name=both sink_1::xpos=960 ! videoconvert ! vp8enc deadline=1 target-bitrate=8000000 ! \
      webmmux ! fdsink fd=3 \
      input. ! queue ! both.sink_0 \
      input. ! queue ! "${@:2}" ! both.sink_1 3>"$video"
  echo "$video"
}

demo() {
  case ${1:-wideportrait} in
    wideportrait)
      demo_live wideportrait
      demo_clip wide wideportrait fov=110
      ;;
    hdrnetenhance)
      demo_live hdrnetenhance
      demo_clip dim hdrnetenhance
      ;;
    edgedetect)
      demo_live rsedgedetect mask=false temporal-smoothing=0.8
      demo_clip wide rsedgedetect method=hed mask=false
      ;;
    motionanimate)
      demo_live motionanimate source-image="$CACHE/pictures/astronaut.png"
      demo_clip talk motionanimate source-image="$CACHE/pictures/astronaut.png"
      ;;
    *) fail "There is no demo of '$1'. The README lists the elements." ;;
  esac
}
