"""The workers of the command's own process, which are forked from a server."""

import subprocess
import sys

from mechanim.clip.lecture import load_lecture
from mechanim.commands.derive import derive_lecture

ENTRY = '[[clips]]\nsystem = "cannon"\nphysics = {{ speed = {}, angle = 30 }}\nfind.t = "final.time"\n'


def test_forked_workers_derive_a_lecture_as_one_process_does(write_file, capsys):
    path = write_file("".join(map(ENTRY.format, (10, 20, 30, 40))))
    command = [sys.executable, "-c", "from mechanim.commands.cli import main; main()", "derive", path]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    derive_lecture(load_lecture(path), "text")
    assert (process.stdout, process.stderr) == (capsys.readouterr().out, "")


def test_the_server_has_no_python_thread_when_it_forks():
    code = "import threading, mechanim.commands.worker_imports; print(threading.active_count())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"
