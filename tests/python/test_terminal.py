import os
import pty
import subprocess
import sys

import pytest


@pytest.mark.parametrize("device", ["opencl", "cuda"], indirect=True)
def test_a_terminal_is_told_once_that_kernels_are_compiled(device, tmp_path):
    program = f"import spargo; x = spargo.Vector([1.0, 2], device='{device}'); print((x * x)[1], (x + x)[1])"

    def said():
        screen, terminal = pty.openpty()
        environment = os.environ | {"SPARGO_CACHE": str(tmp_path)}
        subprocess.run([sys.executable, "-c", program], stderr=terminal, env=environment, check=True)
        os.write(terminal, b"end")
        text = b""
        while not text.endswith(b"end"):
            text += os.read(screen, 1000)
        os.close(screen)
        os.close(terminal)
        return text.decode()

    assert said().count("compiling kernels") == 1
    assert "compiling" not in said()
