#!/usr/bin/python3
"""Filters a source, and streams it as H.264 to an srt:// or rtmp:// address."""

from urllib.parse import urlsplit

from player import Gst, arguments, play

RTMP = ("flvmux streamable=true ! rtmp2sink", "location")
# For each scheme: the muxer and sink, and the sink's property for the address.
TRANSPORTS = {"srt": ("mpegtsmux alignment=7 ! srtsink", "uri"), "rtmp": RTMP, "rtmps": RTMP}

parser = arguments(__doc__, source="v4l2src", effect="wideportrait ! hdrnetenhance")
parser.add_argument("address")
parser.add_argument("--kbits", type=int, default=3000, help="the bit rate (default: %(default)s)")
args = parser.parse_args()
if (scheme := urlsplit(args.address).scheme) not in TRANSPORTS:
    parser.error(f"the address must begin with one of: {', '.join(TRANSPORTS)}")
transport, address_property = TRANSPORTS[scheme]
pipeline = Gst.parse_launch(
    f"{args.source} ! {args.effect} ! video/x-raw,format=I420 ! queue ! "
    f"x264enc tune=zerolatency speed-preset=veryfast key-int-max=30 bitrate={args.kbits} ! "
    f"h264parse config-interval=-1 ! {transport} name=out"
)
# As a property, the address needs no quoting.
pipeline.get_by_name("out").set_property(address_property, args.address)
play(pipeline)
