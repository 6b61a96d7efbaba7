# Sourced by the scripts beside it. Makes .venv in the checkout, and keeps it in step with pyproject.toml.
root=$(cd "$(dirname "$0")/.." && pwd)
venv="$root/.venv"
# Modules are compiled on first use. Were that not kept, each of Ray's processes would do it again.
unset PYTHONDONTWRITEBYTECODE

# install NAME [EXTRAS]: NAME marks in .venv what has been installed.
install() {
    cmp -s "$root/pyproject.toml" "$venv/$1.installed" && return
    if [ ! -x "$venv/bin/pip" ]; then
        for python in ${PYTHON:-} python3 python3.13 python3.12 python3.11 none; do
            "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
        done
        [ "$python" != none ] || { echo "gridsolve needs Python 3.11 or later. Set PYTHON to one." >&2; exit 1; }
        "$python" -m venv "$venv"
    fi
    echo "Installing into $venv, once. This takes a minute." >&2
    "$venv/bin/python" -m pip install --quiet --no-compile --editable "$root${2:-}" >&2
    cp "$root/pyproject.toml" "$venv/$1.installed"
}
