# Sourced by the scripts beside it. Makes .venv in the checkout, and keeps it in step with pyproject.toml.
root=$(cd "$(dirname "$0")/.." && pwd)
venv="$root/.venv"
# Modules are compiled on first use. Were that not kept, each of Ray's processes would do it again.
unset PYTHONDONTWRITEBYTECODE

refuse() {
    echo "$*" >&2
    exit 1
}

# Prints what tells one Python from another. Fails for one that Ray has no build for.
describe() {
    "$1" -c '
import platform, sys
print(sys.base_prefix, platform.python_version())
on_intel_mac = (sys.platform, platform.machine()) == ("darwin", "x86_64")
sys.exit(on_intel_mac or not (3, 11) <= sys.version_info[:2] <= (3, 14))' 2>/dev/null
}

make_venv() {
    wanted="gridsolve needs Python 3.11 to 3.14, on Linux or on a Mac with Apple silicon."
    if [ -n "${PYTHON:-}" ]; then
        python=$PYTHON
        describe "$python" >/dev/null || refuse "$wanted PYTHON=$PYTHON is not that."
    else
        for python in python3 python3.14 python3.13 python3.12 python3.11 ""; do
            describe "$python" >/dev/null && break
        done
        [ -n "$python" ] || refuse "$wanted Set PYTHON to one."
    fi
    if [ -e "$venv" ]; then
        [ -e "$venv/made-by-gridsolve" ] || refuse "$venv is broken or has another Python. Remove it, and run this again."
        rm -rf "$venv"
    fi
    mkdir "$venv" && : >"$venv/made-by-gridsolve"
    "$python" -m venv "$venv" || refuse "$python could not make $venv. On Debian and Ubuntu, install python3-venv."
}

# install NAME [EXTRAS]: NAME marks in .venv what has been installed.
install() {
    if [ -z "${PYTHON:-}" ] && [ -x "$venv/bin/python" ] && cmp -s "$root/pyproject.toml" "$venv/$1.installed"; then
        return
    fi
    if ! [ -x "$venv/bin/pip" ] || ! has=$(describe "$venv/bin/python"); then
        make_venv
    elif [ -n "${PYTHON:-}" ] && [ "$has" != "$(describe "$PYTHON")" ]; then
        make_venv
    fi
    cmp -s "$root/pyproject.toml" "$venv/$1.installed" && return
    echo "Installing into $venv, once. This takes a minute." >&2
    "$venv/bin/python" -m pip install --quiet --no-compile --editable "$root${2:-}" >&2
    cp "$root/pyproject.toml" "$venv/$1.installed"
}
