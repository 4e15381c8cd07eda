"""A library of phonetics: IPA, the other alphabets, eSpeak NG, and dropping pauses.

Its modules are all public, and it has no hooks.
"""
