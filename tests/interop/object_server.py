"""A real S3 server on loopback, and a proxy in front of it that notes, delays and spoils requests."""

import contextlib
import http.client
import http.server
import json
import os
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import s3fs

WEED = Path(__file__).resolve().parents[2] / "build/seaweedfs/bin/weed"
KEY_ID, SECRET = "tester", "a-secret/for+tests"
# Anyone may read the second.
BUCKETS = ["private", "public"]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def client_of(port):
    return s3fs.S3FileSystem(
        key=KEY_ID,
        secret=SECRET,
        endpoint_url=f"http://127.0.0.1:{port}",
        use_listings_cache=False,
        config_kwargs={"proxies": {}},
    )


def settings_for(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1,localhost",
    }


@contextlib.contextmanager
def seaweedfs(folder):
    """Give its port."""
    owner = {"name": "owner", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}]}
    identities = [
        {**owner, "actions": ["Admin", "Read", "List", "Write"]},
        {"name": "anonymous", "actions": ["Read:public", "List:public"]},
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"-{part}.port{kind}" for part in ["s3", "master", "volume", "filer"] for kind in ["", ".grpc"]]
    # A new server waits 15 s before it makes its second volume.
    environment = {**os.environ, "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
    ports = free_ports(len(names))
    words = [WEED, "server", "-s3", "-s3.config=s3.json", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    words += [
        "-volume.max=40",
        "-master.volumeSizeLimitMB=1024",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
    ]
    words += ["-master.peers=none", *(f"{name}={port}" for name, port in zip(names, ports, strict=True))]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            for _ in range(1200):
                assert server.poll() is None, (folder / "log").read_text()[-2000:]
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", ports[0])):
                    break
                time.sleep(0.05)
            for bucket in BUCKETS:
                client_of(ports[0]).mkdir(bucket)
                client_of(ports[0]).pipe(f"{bucket}/first", b"It waits until the server has a volume.")
            yield ports[0]
        finally:
            server.kill()


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    upstream = None

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=(), length=None):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body) if length is None else length)]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def relay(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.requests.append(SimpleNamespace(command=self.command, path=self.path, headers=self.headers))
        self.close_connection = True
        fault = proxy.fault_for(self.command, self.path)
        time.sleep(proxy.delay)
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return self.connection.close()
        if fault == "stall":
            return self.rfile.read(1)
        self.close_connection = fault == "short"
        if isinstance(fault, tuple):
            return self.answer(fault[0], f"<Error><Code>{fault[1]}</Code></Error>".encode(), fault[2:])
        self.upstream = self.upstream or http.client.HTTPConnection("127.0.0.1", proxy.behind)
        headers = {name: value for name, value in self.headers.items() if name.lower() not in proxy.dropped}
        self.upstream.request(self.command, proxy.rewrite(self.path), body, headers)
        reply = self.upstream.getresponse()
        body = reply.read()
        kept = [
            each
            for each in reply.getheaders()
            if each[0].lower() in ("etag", "content-range", "last-modified")
        ]
        length = reply.getheader("Content-Length") if fault == "short" or self.command == "HEAD" else None
        return self.answer(
            reply.status, body[: len(body) // 2] if fault in ("short", "cut") else body, kept, length
        )

    do_GET = do_PUT = do_DELETE = do_HEAD = do_POST = relay


class Proxy(http.server.ThreadingHTTPServer):
    """`fault_for(method, path)` gives None, a status with its code and headers, or a word of `Relay`'s."""

    request_queue_size = 256

    def __init__(self, behind, tls=None):
        super().__init__(("127.0.0.1", 0), Relay)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.behind, self.port, self.delay, self.requests = behind, self.server_address[1], 0, []
        self.dropped = {"expect"}
        self.fault_for, self.rewrite = lambda *_: None, lambda path: path
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """A client that is killed or refuses a certificate just hangs up."""

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()
