#!/usr/bin/env bash
# Gradescope runs this once, to build the image.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
[ -d "$here/source" ] && root=$here || root=$(dirname "$here")

python=python3
if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    # Ubuntu 22.04's own python3 is 3.10.
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || python=python3.11
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y "$python" "$python-venv" libseccomp2
fi
"$python" -m venv "$root/venv"
cd "$root/source"
"$root/venv/bin/pip" install --quiet -r requirements.txt -c constraints.txt
"$root/venv/bin/pip" install --quiet -r requirements.txt -r lab-requirements.txt -r course-requirements.txt
"$root/venv/bin/python" -c 'import matplotlib.pyplot'  # Builds the font cache once.
