"""usage: debuginfod-mock.py DIRECTORY|--stall PORT_FILE LOG

Serves a directory on the loopback, or never answers, and logs the paths that are asked for.
"""

import http.server
import pathlib
import sys
import threading

directory, port_file, log = sys.argv[1:]


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        with open(log, "a", encoding="utf-8") as out:
            print(self.path, file=out)
        if directory == "--stall":
            threading.Event().wait()
        self.directory = directory
        super().do_GET()


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
pathlib.Path(log).touch()
pathlib.Path(port_file).write_text(str(server.server_port), encoding="utf-8")
server.serve_forever()
