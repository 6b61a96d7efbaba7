import shutil
import subprocess

import pytest


def _allowed():
    if not (shutil.which("unshare") and shutil.which("ip")):
        return False
    probe = ["unshare", "--net", "--mount", "ip", "link", "add", "probe", "type", "veth"]
    return subprocess.run(probe, capture_output=True, check=False).returncode == 0


needs_namespaces = pytest.mark.skipif(
    not _allowed(), reason="network and mount namespaces need Linux, root and iproute2"
)

# Runs a command in a network of its own that has only loopback.
OFFLINE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
