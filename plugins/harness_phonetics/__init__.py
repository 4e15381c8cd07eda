"""Phonetics that several plugins share: IPA, the other alphabets, and eSpeak NG. It has no hooks."""
