import shutil
from pathlib import Path

import mechanim_physics


def test_kernel_cache_is_invalidated_by_a_change_in_an_imported_module(run_process, tmp_path):
    package_copy = shutil.copytree(Path(mechanim_physics.__file__).parent, tmp_path / "mechanim_physics")
    (package_copy / "dependency.py").write_text("def scale_value(x):\n    return 2 * x\n")
    (package_copy / "caller.py").write_text(
        "from mechanim_physics import dependency\nfrom mechanim_physics.numerics.jit import compile_kernel\n"
        "scale_value = compile_kernel()(dependency.scale_value)\n"
        "@compile_kernel()\ndef run_kernel():\n    return scale_value(3)\n"
    )
    command = "python", "-B", "-c", "from mechanim_physics.caller import run_kernel; print(run_kernel())"
    assert run_process(*command).stdout == "6\n"
    (package_copy / "dependency.py").write_text("def scale_value(x):\n    return 20 * x\n")
    assert run_process(*command).stdout == "60\n"
