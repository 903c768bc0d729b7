"""The independent checker. It uses only the standard library, and shares no code with the reasoner.

`kernel.py` lists every way in which a step can be valid; `certificate.py` is the way in.
"""
