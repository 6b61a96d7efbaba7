"""`python -m gridsolve.runtime.node IP OPTIONS...` is `ray start`, kept from reaching outside the cluster."""

import sys

from gridsolve.runtime.confine import confined_ray


def main(node_ip: str, *options: str) -> None:
    with confined_ray({}) as ray:
        from ray.scripts.scripts import start

        ray._private.ray_constants.ENABLE_RAY_CLUSTER = True
        ray._private.services.node_ip_address_from_perspective = lambda address=None: node_ip
        start([f"--node-ip-address={node_ip}", "--disable-usage-stats", "--num-gpus=0", *options])


if __name__ == "__main__":
    main(*sys.argv[1:])
