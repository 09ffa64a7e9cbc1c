"""`python -m transmot_ros` is the `transmot` command."""

from transmot_ros.cli import main

if __name__ == "__main__":
    main()
