"""Process-wide settings, for processes that are commands rather than hosts of the library."""

import atexit
import gc
import os

_COLLECTION_THRESHOLD = 100_000  # allocations, in place of 2,000


def configure_command_process() -> None:
    """Tune the garbage collector, and the BLAS threads if NumPy has not been imported yet."""
    # The matrices are small, and an idle BLAS thread spins on the core that the encoder needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_COLLECTION_THRESHOLD)
    freeze_objects()


def freeze_objects() -> None:
    """Exempt the objects that exist now, and all that exist at exit, from garbage collection.

    Otherwise each full collection traverses every imported module, and the one at exit takes 0.1 s.
    """
    atexit.register(gc.freeze)
    gc.freeze()
