"""The bundle's entry point. PyInstaller needs a script outside the package."""

from policy_studio.__main__ import main

main()
