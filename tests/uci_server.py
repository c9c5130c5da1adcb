"""A loopback stand-in for the UCI API, with faults on request."""

import gzip
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        kind = "api" if self.path.startswith("/api/dataset?id=") else "csv"
        uci_id = int(self.path.rpartition("=" if kind == "api" else "/")[2])
        if kind == "csv":
            body = server.datasets[uci_id][1]
        elif uci_id in server.datasets:
            metadata, table = server.datasets[uci_id]
            url = f"{server.url}/data/{uci_id}" if table else None
            body = json.dumps({"status": 200, "data": {**metadata, "data_url": url}}).encode()
        else:
            body = b'{"status": 404, "message": "Dataset not found in repository"}'
        fault = server.faults[kind].pop(0) if server.faults[kind] else None
        if fault == "stall":
            time.sleep(1)
        if fault in ("stall", "drop"):
            return
        if fault == "busy":
            body = b'{"status": 500, "message": "Internal server error"}'
        body = {"html": b"<html>\n<p>Down</p>\n</html>", "empty": b""}.get(fault, body)
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.datasets, self.requests, self.faults = {}, [], {"api": [], "csv": []}

    def add(self, uci_id, table, **roles):
        """Serve a CSV text. Columns are features unless `roles` says otherwise."""
        names = table.partition("\n")[0].split(",")
        metadata = {
            "uci_id": uci_id,
            "name": f"Test set {uci_id}",
            "creators": ["The test suite"],
            "dataset_doi": "10.0000/test",
            "additional_info": None,
            "intro_paper": None,
            "variables": [{"name": name, "role": roles.get(name, "Feature")} for name in names],
        }
        self.datasets[uci_id] = metadata, table.encode()

    def add_copy(self, folder, uci_id):
        metadata = json.loads((folder / f"api/dataset/{uci_id}.json").read_bytes())["data"]
        table = gzip.decompress((folder / f"static/public/{uci_id}/data.csv.gz").read_bytes())
        self.datasets[uci_id] = metadata, table


@contextmanager
def serving(tls=None):
    with Server() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
