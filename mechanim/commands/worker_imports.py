"""The imports of the fork server, which is the only process that may import this module."""

import gc
import os
import signal
from importlib import import_module

# None of these may start a thread. Those that only some jobs need cost more here than in a worker.
_MODULE_NAMES = (
    "mechanim.clip",
    "mechanim_physics.systems.mechanism",
    "mechanim.picture",
    "mechanim.storyboard.builder",
    "mechanim.derivation.deriver",
)

signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command's process handles it
_parent_id = os.getppid()
for _module_name in _MODULE_NAMES:
    if os.getppid() != _parent_id:  # the command has ended, and its output pipes are open until this exits
        os._exit(0)
    import_module(_module_name)
gc.freeze()
