"""Layout of viewports and panels in the frame."""
