#!/usr/bin/env bash
# The checks of `./dev test camera`, which runs this in its emulated machine. The argument is a portrait.
# GRIDFX_CAMERA_CHECKS is a pattern that picks checks by their titles.
# shellcheck disable=SC2317 # `check` calls the functions
set -u
export HOME=/run XDG_RUNTIME_DIR=/run GST_REGISTRY=/run/registry GST_REGISTRY_FORK=no DISPLAY=:0
LOG=/run/log
SMALL=video/x-raw,format=NV12,width=320,height=180
SILENCE=120
failures=0
chmod go-w /run

# check TITLE COMMAND...
check() {
  [[ $1 =~ ${GRIDFX_CAMERA_CHECKS:-.} ]] || return 0
  if "${@:2}"; then
    echo "ok      $1"
  else
    echo "FAILED  $1"
    grep -v 'caps = ' $LOG | tail -n 12
    failures=$((failures + 1))
  fi
}

# plays ARG...: the pipeline reaches its end. Under emulation a network takes seconds a frame, so the
# limit is on silence, not on the whole run.
plays() {
  local player
  gst-launch-1.0 -v "$@" >$LOG 2>&1 &
  player=$!
  while kill -0 $player 2>/dev/null; do
    sleep 1
    ((EPOCHSECONDS - $(stat -c %Y $LOG) < SILENCE)) && continue
    echo "It stalled: nothing happened for $SILENCE seconds" >>$LOG
    kill -KILL $player
  done
  wait $player
}

# opens WIDTHxHEIGHT@RATE SOURCE ARG...: the pipeline plays to its end, with its source in that mode.
opens() {
  local caps field mode=()
  plays "$2" name=camera num-buffers=3 "${@:3}" || return
  caps=$(grep 'camera.GstPad:src: caps' $LOG | tail -n 1)
  for field in width height framerate; do
    mode+=("$(sed -E "s/.* $field=\([a-z]+\)([0-9/]+).*/\1/; s,/1$,," <<<"$caps")")
  done
  echo "It opened ${mode[0]}x${mode[1]}@${mode[2]}" >>$LOG
  [ "${mode[0]}x${mode[1]}@${mode[2]}" = "$1" ]
}

# opens_fluidly SOURCE ARG...: as `opens`, for any mode of 24 frames a second or more.
opens_fluidly() {
  plays "$1" name=camera num-buffers=3 "${@:2}" &&
    [ "$(sed -nE '/camera.GstPad:src: caps/ s/.*framerate=\(fraction\)([0-9]+).*/\1/p' $LOG | tail -n 1)" -ge 24 ]
}

# More frames than x264 holds back, and than the camera has buffers. `identity` logs each one.
never_stalls() { plays v4l2src num-buffers=70 "$@" ! identity silent=false ! x264enc ! fakesink; }

# stalls ARG...: frames pass, and then the pipeline stops. It shows that `never_stalls` can fail.
stalls() { ! SILENCE=15 plays "$@" && grep -q 'last-message = chain' $LOG && grep -q '^It stalled' $LOG; }

# wait_for COMMAND...
wait_for() {
  for _ in {1..120}; do
    "$@" >/dev/null 2>&1 && return
    sleep 0.5
  done
  return 1
}

# shows_in SINK ARG...: the pipeline opens the best mode, and autovideosink has chosen that sink.
shows_in() { opens "$BEST" "${@:2}" && grep -qE "Gst($1)[A-Za-z]*:" $LOG; }

# The manual's recipe, and a second process that opens the device as an application would.
# Under emulation every frame is late, so the sink is told not to drop them.
feeds_a_virtual_camera() {
  local status=0 feeder
  gst-launch-1.0 -v v4l2src ! wideportrait ! hdrnetenhance ! video/x-raw,format=YUY2 ! \
    identity drop-allocation=true ! v4l2sink device=/dev/video10 sync=false >/run/feeder 2>&1 &
  feeder=$!
  # The device has a format once the first frame has been written.
  wait_for grep -q 640x480 /sys/class/video4linux/video10/format &&
    plays v4l2src device=/dev/video10 num-buffers=3 ! filesink location=/run/frames &&
    [ "$(stat -c %s /run/frames)" = $((3 * 640 * 480 * 2)) ] || status=1
  kill $feeder || {
    status=1
    cat /run/feeder >>$LOG
  }
  wait $feeder
  return $status
}

has_pipewire_camera() { pw-cli ls Node | grep -q Video/Source; }

has_default_camera() { pw-metadata | grep -q default.video.source; }

start_pipewire() {
  DBUS_SESSION_BUS_ADDRESS=$(dbus-daemon --session --fork --print-address)
  export DBUS_SESSION_BUS_ADDRESS
  # PipeWire finds cameras through udev, which does not run here.
  mkdir -p /run/.config/pipewire/pipewire.conf.d
  echo 'context.objects = [{ factory = spa-node-factory, args = { factory.name = api.v4l2.source,
    node.name = webcam, media.class = Video/Source, api.v4l2.path = /dev/video0 } }]' \
    >/run/.config/pipewire/pipewire.conf.d/webcam.conf
  pipewire >/run/pipewire.log 2>&1 &
  wait_for has_pipewire_camera
  # WirePlumber exits without the folders of logind.
  mkdir -p /run/systemd/{seats,sessions,users}
  wireplumber >>/run/pipewire.log 2>&1 &
  wait_for has_default_camera
}

Xvfb :0 -screen 0 1280x720x24 -nolisten tcp >/run/xvfb.log 2>&1 &
gst-launch-1.0 --version | sed -n 2p
wait_for test -S /tmp/.X11-unix/X0

# The webcam has 320x180 at 60, 640x360 at 40, 640x480 at 25, 1280x720 at 12.5, 1920x1080 at 5 and 4K at 2.
BEST=640x480@25
check "the headline line shows the largest fluid mode" shows_in 'XImage|GLImage' v4l2src ! wideportrait ! autovideosink
check "so does a chain" opens $BEST v4l2src ! queue ! wideportrait ! hdrnetenhance ! rsedgedetect ! ximagesink
check "so does a GL element" opens $BEST v4l2src ! glupload ! glwideportrait ! glimagesink
check "a mode that is asked for before is granted" opens 1920x1080@5 v4l2src ! video/x-raw,width=1920 ! wideportrait ! fakesink
check "a mode that is asked for after is granted" opens 1920x1080@5 v4l2src ! wideportrait ! video/x-raw,width=1920 ! fakesink
check "a rate that is asked for is granted" opens 320x180@60 v4l2src ! wideportrait ! video/x-raw,framerate=60/1 ! fakesink
check "with no fluid mode, the fastest is taken" opens 1280x720@25/2 v4l2src ! 'video/x-raw,width=[1280,4096]' ! wideportrait ! fakesink
check "a capture card stays at 60" opens 1280x720@60 v4l2src device=/dev/video1 ! wideportrait ! fakesink

# Late frames leave gaps, and gaps have the detector look in every frame, which takes seconds here.
# So an element that looks for faces gets frames that are stamped 1/60 s apart.
EVENLY=(identity datarate=$((320 * 180 * 3 * 60 / 2)))
check "a queue that holds more buffers than are asked for does stall" stalls v4l2src num-buffers=70 ! $SMALL ! \
  "${EVENLY[@]}" silent=false ! queue min-threshold-buffers=50 ! x264enc tune=zerolatency ! fakesink
for element in hdrnetenhance rsedgedetect; do
  check "no stall in $element strength=0 ! x264enc" never_stalls ! $SMALL ! $element strength=0
done
for element in wideportrait "wideportrait ! queue ! hdrnetenhance strength=0" \
  "wideportrait ! identity drop-allocation=true" "glupload ! glwideportrait ! gldownload ! videoconvert"; do
  read -ra words <<<"$element"
  check "no stall in $element ! x264enc" never_stalls ! $SMALL ! "${EVENLY[@]}" ! "${words[@]}"
done
check "no stall with DMABuf buffers" never_stalls io-mode=dmabuf ! $SMALL ! "${EVENLY[@]}" ! wideportrait
check "no stall in motionanimate ! x264enc" never_stalls ! $SMALL ! "${EVENLY[@]}" ! motionanimate source-image="$1"

if [ -c /dev/video10 ]; then
  check "the v4l2loopback recipe feeds an application" feeds_a_virtual_camera
else
  echo "skipped the v4l2loopback recipe, which has no module"
fi

start_pipewire
check "pipewiresrc opens the largest fluid mode" opens $BEST pipewiresrc ! wideportrait ! fakesink
check "pipewiresrc does so for a GL element" opens $BEST pipewiresrc ! glupload ! glwideportrait ! fakesink
check "pipewiresrc grants a size that is asked for" opens 640x360@40 pipewiresrc ! wideportrait ! video/x-raw,width=640,height=360 ! fakesink
check "pipewiresrc grants a slow size" opens 1920x1080@5 pipewiresrc ! video/x-raw,width=1920 ! wideportrait ! fakesink
check "pipewiresrc grants a rate that is asked for" opens 640x360@30 pipewiresrc ! video/x-raw,framerate=30/1 ! wideportrait ! fakesink
check "pipewiresrc steers a camera that it names" opens $BEST pipewiresrc target-object=webcam ! wideportrait ! fakesink
# PIPEWIRE_NODE may choose any camera, so the element does not look for its modes.
PIPEWIRE_NODE=webcam check "pipewiresrc opens a fluid mode where the modes are not known" opens_fluidly pipewiresrc ! wideportrait ! fakesink

if [ $failures = 0 ]; then echo "All checks passed"; else echo "$failures checks failed"; fi
