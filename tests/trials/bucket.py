"""A trial with a real S3 server and uneven Ray nodes.

Everything is killed half way, and the bucket alone is enough to go on.
"""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import botocore.exceptions
import botocore.session

from cluster.trial import trial_cluster
from tests.trials.common import (
    GRID,
    finish,
    lines,
    paced,
    plain_solve,
    require_only_loopback,
    say,
    start,
    wait_until,
)

require_only_loopback()
folder, secret = Path(sys.argv[1]), secrets.token_hex(20)
data, store = folder / "data", ("--store", "s3://tables/run one")
os.environ |= {
    "AWS_ACCESS_KEY_ID": "trial",
    "AWS_SECRET_ACCESS_KEY": secret,
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:8333",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
    "GRIDSOLVE_DATA": str(data),
}
client = botocore.session.get_session().create_client("s3")


def start_server():
    user = {
        "name": "trial",
        "credentials": [{"accessKey": "trial", "secretKey": secret}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    (folder / "server").mkdir()
    options = (
        "-ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=20 "
        "-s3 -s3.port.iceberg=0"
    )
    paths = f"-dir={folder}/server", f"-s3.config={folder}/s3.json"
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            ["weed", "server", *options.split(), *paths], cwd=folder, stdout=log, stderr=log
        )
    wait_until(takes_an_object, server)
    return server


def takes_an_object():
    with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket="tables")
        return client.put_object(
            Bucket="tables", Key=f"run one/shards/{'-'.join(GRID)}/keys/notes.txt", Body=b"mine"
        )


def objects():
    pages = client.get_paginator("list_objects_v2").paginate(Bucket="tables")
    return {
        one["Key"]: (one["ETag"], one["LastModified"])
        for page in pages
        for one in page.get("Contents", ())
    }


def shards():
    return {name: version for name, version in objects().items() if "/0" in name or "/1" in name}


def step_of(name):
    kind, shard = name.removesuffix(".gridsolve").split("/")[-2:]
    return f"{'discover' if kind == 'keys' else 'solve'} {int(shard, 16)}"


digest, tasks = plain_solve(folder)
server = start_server()
foreign = objects()

with trial_cluster() as trial:
    trial.start_head()
    first = paced(folder / "first.log", HOLD_AFTER_TASKS=tasks * 2 // 3)
    trial.start_worker(cores=1, memory="1500MB", **first)
    trial.start_worker(cores=2, memory="3GB", **first)
    run = start("solve", *GRID, *store, "--address", trial.address, env=trial.environment)
    wait_until((folder / "first.log.held").exists, run)
    assert finish(start("status", *store))["state"] == "running"
    run.kill()
    log = run.communicate()[1]
shutil.rmtree(data)
before = shards()
assert tasks // 3 < len(before) < tasks
say(f"Killed the driver and every node with {len(before)} of {tasks} steps stored. Its log:\n{log}")
assert finish(start("status", *store))["state"] == "interrupted"

with trial_cluster() as trial:
    trial.start_head()
    trial.start_worker(cores=2, **paced(folder / "second.log"))
    resumed = finish(start("resume", *store, "--address", trial.address, env=trial.environment))
    assert finish(
        start("verify", *GRID, *store, "--address", trial.address, env=trial.environment)
    )["ok"]
    catalog, on_cluster = "s3://catalogs/run one", ("--address", trial.address)
    client.create_bucket(Bucket="catalogs")
    exported = finish(
        start("export", *GRID, *store, "--out", catalog, *on_cluster, env=trial.environment)
    )
redone = [line for line in lines(folder / "second.log") if line.startswith(("discover", "solve"))]
assert resumed["digest"] == digest
assert before.items() <= shards().items()
assert len(redone) == tasks - len(before) and not set(redone) & set(map(step_of, before))
assert (data / "export" / "manifest.json").exists() and not (data / "tables").exists()
assert "states" in exported["datasets"]
loaded = finish(start("download", *GRID, "--from", catalog, "--data", folder / "loaded"))
assert loaded["outcome"]["digest"] == digest
say(
    f"Resumed from the bucket alone, with digest {digest}. "
    "No finished step ran again, and no object changed."
)

answer = finish(start("query", *GRID, "b2-c2", "--no-search", *store))
assert answer == finish(start("query", *GRID, "b2-c2", "--no-search", "--data", folder / "plain"))
assert (
    finish(start("copy", *GRID, *store))["digest"]
    == finish(start("verify", *GRID, "--no-ray"))["digest"]
    == digest
)
say("It answers as the plain table does, and its copy as LMDB is sound.")

twins = [
    start("solve", *GRID, "--store", "s3://tables/twins", "--no-ray", "--no-export")
    for _ in range(2)
]
assert [finish(twin)["digest"] for twin in twins] == [digest, digest]
assert finish(start("verify", *GRID, "--store", "s3://tables/twins", "--no-ray"))["ok"]
say("Two drivers at once made one sound table.")

wrong = secrets.token_hex(20)
refusal = finish(start("status", *store, env=os.environ | {"AWS_SECRET_ACCESS_KEY": wrong}), code=5)
absent = finish(start("status", "--store", "s3://no-such-bucket"), code=2)
server.send_signal(signal.SIGSTOP)
silence = finish(start("status", *store, env=os.environ | {"GRIDSOLVE_STORE_SECONDS": "2"}), code=5)
server.send_signal(signal.SIGCONT)
say(f"With a wrong key, no bucket and a frozen server:\n{refusal}{absent}{silence}")
kept = [client.get_object(Bucket="tables", Key=name)["Body"].read() for name in objects()]
kept += [path.read_bytes() for path in data.rglob("*") if path.is_file()] + [
    f"{log}{refusal}{silence}".encode()
]
assert not any(key.encode() in content for content in kept for key in (secret, wrong))

for place in (store, ("--store", "s3://tables/twins")):
    finish(start("remove", *GRID, "--yes", *place))
assert objects() == foreign
say("No secret was stored or shown, and `remove` left only what was not ours.")
server.kill()
