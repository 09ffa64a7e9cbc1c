"""`transmot compile`."""


def compile_kernels() -> None:
    """Compile the tracker for this processor, so that even its first start is quick, for every user.

    Run it after installing or upgrading, as the user who did that. It writes into the installed package.
    """
    from transmot_ros.formats.rehearsal import rehearse
    from transmot_ros.runtime.kernel_cache import INSTALLED, installing

    with installing():
        print("Compiling, which takes a minute or two.", flush=True)
        rehearse()
    print(f"Compiled into {INSTALLED}")
