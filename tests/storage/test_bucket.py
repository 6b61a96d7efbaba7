"""`--store s3://`, against a small server on loopback that can misbehave."""

import io
import os
import pickle
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import tenacity
import urllib3
from botocore.awsrequest import AWSResponse
from botocore.httpsession import URLLib3Session

import gridsolve
from gridsolve.storage.place import open_objects
from tests.support.bucket import SECRET

GRID, PLAIN = ("straight", "4x4"), {"export": False, "ray": False, "store": "s3://bucket/a run"}


def test_faults_that_pass_change_nothing(bucket, solved):
    faults = {
        "PUT": [(503, "SlowDown"), "hang up", (500, "InternalError")],
        "GET": ["flip", (429, "TooMany"), "hang up"],
    }

    def fault(method, name):
        wanted = "/keys/" in name and (method == "PUT" or name in bucket.objects)
        return faults[method].pop() if wanted and faults[method] else None

    bucket.fault = fault
    assert (
        gridsolve.solve(*GRID, workers=1, **PLAIN).digest
        == gridsolve.solve(*GRID, data=solved, export=False).digest
    )
    assert faults == {"PUT": [], "GET": []}
    assert gridsolve.query(*GRID, store=PLAIN["store"], search=False) == gridsolve.query(
        *GRID, data=solved
    )
    travelling = pickle.dumps(open_objects(PLAIN["store"]))
    assert not any(SECRET.encode() in content for content in [travelling, *bucket.objects.values()])


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ((507, "InsufficientStorage"), "is full"),
        ((503, "SlowDown"), "keeps failing .*503 SlowDown"),
        ("hang up", "keeps failing"),
        ((403, SECRET), "refuses .*403"),
    ],
)
def test_a_fault_that_stays_is_named_and_loses_nothing(fault, words, bucket, monkeypatch):
    monkeypatch.setenv("GRIDSOLVE_STORE_SECONDS", "0")
    bucket.fault = lambda method, name: fault if method == "PUT" and "/values/" in name else None
    with pytest.raises(gridsolve.Unavailable, match=words) as error:
        gridsolve.solve(*GRID, workers=1, **PLAIN)
    assert SECRET not in str(error.value)
    written = []
    bucket.fault = lambda method, name: written.append(name) if method == "PUT" else None
    (resumed,) = gridsolve.resume(store=PLAIN["store"])
    assert resumed.winner == "flats"
    assert written and not [name for name in written if "/keys/" in name]


def test_missing_keys_and_a_password_in_the_endpoint_are_named(bucket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(gridsolve.Unavailable, match="has no keys"):
        gridsolve.status(store=PLAIN["store"])
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://me:{SECRET}@127.0.0.1:{bucket.server_port}")
    with pytest.raises(gridsolve.BadInput, match="user name") as error:
        gridsolve.status(store=PLAIN["store"])
    assert SECRET not in str(error.value)


def test_a_worker_follows_amazon_to_the_buckets_region(bucket, monkeypatch):
    """No request leaves this process."""

    def amazon(session, request):
        if urlsplit(request.url).hostname == "bucket.s3.eu-west-1.amazonaws.com":
            status, body = 200, b"found"
        else:
            status, body = 301, b"<Error><Code>PermanentRedirect</Code></Error>"
        raw = urllib3.HTTPResponse(io.BytesIO(body), preload_content=False)
        return AWSResponse(request.url, status, {"x-amz-bucket-region": "eu-west-1"}, raw)

    monkeypatch.setattr(URLLib3Session, "send", amazon)
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    travelling = pickle.dumps(open_objects("s3://bucket"))
    monkeypatch.setenv(
        "AWS_ENDPOINT_URL", f"http://127.0.0.1:{bucket.server_port}"
    )  # the worker's own
    assert pickle.loads(travelling).read("name") == b"found"


def test_a_worker_uses_the_endpoint_that_the_driver_was_given(bucket, monkeypatch):
    bucket.objects["name"], endpoint = b"found", os.environ["AWS_ENDPOINT_URL"]
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"{endpoint}/elsewhere")
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", endpoint)
    travelling = pickle.dumps(open_objects("s3://bucket"))
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3")
    assert pickle.loads(travelling).read("name") == b"found"


def test_a_damaged_tls_record_is_read_again(bucket, monkeypatch):
    bucket.objects["name"] = b"found"
    faults, read = [urllib3.exceptions.SSLError("bad record mac")], urllib3.HTTPResponse.read

    def faulty(*arguments, **options):
        if faults:
            raise faults.pop()
        return read(*arguments, **options)

    monkeypatch.setattr(urllib3.HTTPResponse, "read", faulty)
    assert (open_objects("s3://bucket").read("name"), faults) == (b"found", [])


def test_a_server_without_conditional_writes_is_named(bucket):
    bucket.fault = lambda method, name: (501, "NotImplemented") if method == "PUT" else None
    with pytest.raises(gridsolve.BadInput, match="If-None-Match"):
        gridsolve.solve(*GRID, **PLAIN)


@pytest.mark.parametrize(
    ("fault", "least", "most"), [((503, "SlowDown"), 600, 630), ((500, "InternalError"), 20, 24)]
)
def test_only_a_server_that_asks_for_patience_gets_minutes(fault, least, most, bucket, monkeypatch):
    pauses = []
    monkeypatch.setattr(tenacity, "time", SimpleNamespace(monotonic=lambda: sum(pauses)))
    monkeypatch.setattr(tenacity.nap, "time", SimpleNamespace(sleep=pauses.append))
    bucket.fault = lambda method, name: fault
    with pytest.raises(gridsolve.Unavailable, match=fault[1]):
        open_objects("s3://bucket").read("name")
    assert least <= sum(pauses) <= most


def test_a_proof_is_kept_in_a_bucket_and_removed_from_it(bucket, tmp_path):
    store = PLAIN["store"]
    first = gridsolve.prove(*GRID, margin=True, store=store, data=tmp_path / "one")
    again = gridsolve.prove(*GRID, margin=True, store=store, data=tmp_path / "other")
    assert (first.margin, again.margin, again.nodes) == (2, 2, 0)
    gridsolve.remove(*GRID, store=store)
    assert not bucket.objects
