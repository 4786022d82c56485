"""Array syntax as kernels: in a target region that the user wrote, or under `--offload`."""
