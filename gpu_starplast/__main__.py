"""`python -m gpu_starplast`."""

from gpu_starplast.cli.app import main

main()
