#!/usr/bin/env bash
# What the benchmark scripts share. They source it.
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/setup" bench
"$root/scripts/build" bench/microbenchmarks
PATH=$root/build:$root/build/bench:$PATH
export RUNS=${RUNS:-7}

# In the build folder, since /tmp may be memory and not a disk.
work=$(mktemp -d "$root/build/bench-XXXXXX")
trap 'rm -rf "$work"' EXIT

calc() { awk "BEGIN { printf \"%.${2:-2}f\", $1 }"; }

# record NAME VALUE keeps a sample; median, least and most sum a name's samples up.
record() { echo "$2" >>"$work/$1.samples"; }
median() { sort -g "$work/$1.samples" | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }
least() { sort -g "$work/$1.samples" | sed -n 1p; }
most() { sort -g "$work/$1.samples" | tail -n 1; }

# timed NAME COMMAND... records the seconds that the whole process takes.
timed() {
    local name=$1 start=$EPOCHREALTIME
    shift
    "$@" >"$work/stdout" 2>"$work/stderr" || { cat "$work/stderr" >&2 && exit 1; }
    record "$name" "$(calc "$EPOCHREALTIME - $start" 6)"
}

row() { printf '| %s ' "$@" && echo '|'; }
heading() { echo && row "$@" && row "${@/*/---}"; }

# photograph SOURCE TARGET WIDTH HEIGHT DPI tiles a photograph to a size. TARGET may end in vips options.
photograph() {
    local per_mm
    per_mm=$(calc "$5 / 25.4" 6)
    vips embed "$1" "$work/tiled.v" 0 0 "$3" "$4" --extend mirror
    vips copy "$work/tiled.v" "$2" --xres "$per_mm" --yres "$per_mm"
    rm "$work/tiled.v"
}

# write_pdf NAME PAGES "WIDTH HEIGHT" JPEG CONTENT. In the content, /I is the image and @ the page's number.
write_pdf() {
    local page content
    {
        printf '%%PDF-1.7\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count %d/Kids[' "$2"
        seq -f '%.0f0 0 R' "$2"
        printf ']/MediaBox[0 0 %s]/Resources<</XObject<</I 3 0 R>>/ExtGState<</Over<</OP true/OPM 1>>/Half<</ca .5>>>>' "$3"
        printf '/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>>>>>>>endobj\n'
        printf '3 0 obj<</Subtype/Image/Width %d/Height %d' "$(vipsheader -f width "$4")" "$(vipsheader -f height "$4")"
        printf '/BitsPerComponent 8/ColorSpace/DeviceRGB/Filter/DCTDecode/Length %d>>stream\n' "$(stat -c %s "$4")"
        cat "$4"
        printf '\nendstream endobj\n'
        for ((page = 1; page <= $2; page++)); do
            content=${5//@/$page}
            printf '%d0 0 obj<</Type/Page/Parent 2 0 R/Contents %d1 0 R>>endobj\n' "$page" "$page"
            printf '%d1 0 obj<</Length %d>>stream\n%s\nendstream endobj\n' "$page" "${#content}" "$content"
        done
        printf 'trailer<</Size 1/Root 1 0 R>>\n%%%%EOF\n'
    } >loose.pdf
    qpdf --no-warn --warning-exit-0 loose.pdf "$1"
}
