"""`python -m invaract`."""

from invaract.command import main

main()
