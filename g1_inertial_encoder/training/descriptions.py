"""Plain words from the names and notes that come with motion capture, CMU's above all. The rules are model-written."""

from __future__ import annotations

import re

# Notes on a take's quality, or a subject's, which say nothing of the motion.
_NO_MOTION = re.compile(r"amc\b|lost marker|movie and trial|no movie|^clean$|^bonus$|general subject|^assorted|^actor")
_NOISE = re.compile(r"\([^)]*subject[^)]*\)|cleaned ?grs|vignettes - |navigate - |exact footfalls|\(repeated\)", re.I)
_SPELLING = {
    "bannana": "banana",
    "bck": "back",
    "bkwd": "backward",
    "bwk": "backward",
    "chip monk": "chipmunk",
    "deoderant": "deodorant",
    "digital 8": "in a figure of eight",
    "flp": "flip",
    "fwd": "forward",
    "laying": "lying",
    "martinee": "martini",
    "motorcycle( pose)?": "standing in a calibration pose",
    "sequesnce|sequnce": "sequence",
    "sraight": "straight",
    "stop ang go": "stop and go",
    "summersult": "somersault",
    "tigher": "tighter",
    "twst": "twist",
    "xtra fanc y": "extra fancy",
}
# Some takes are named only by their variation, such as "Happy", and the subject's description names the activity.
_ACTIVITIES = {
    "golf": "golf",
    "swimming": "swimming",
    "skateboard": "skateboarding",
    "martial arts": "karate",
    "stylized walks": "walk",
    "flips; breakdance": "breakdance",
    "charleston|charelston": "dance",
}


def tidy(description: str, subject_description: str = "") -> str:
    """Lower-case words for training; empty where nothing is known. Retrieval is scored on the untidied text."""
    subject = _words(subject_description)
    if re.match(r"[A-Z]_", description):  # a file name in G1 Moves, whose category says more
        return subject
    words = _words(description)
    if not re.search("[a-z]", words):
        return subject
    if "(human subject)" in description:
        return f"imitating {'an' if words[0] in 'aeiou' else 'a'} {words}"
    for pattern, activity in _ACTIVITIES.items():
        if re.search(pattern, subject) and not re.search(f"{activity}|calibration|range of motion", words):
            return f"{activity}, {words}"
    return words


def _words(text: str) -> str:
    if _NO_MOTION.search(text.lower()):
        return ""
    text = re.sub(r"(?<=[a-z])(?=[A-Z\d])|_|(?<=\d)(?=[A-Z])", " ", _NOISE.sub("", text)).lower()
    for wrong, right in _SPELLING.items():
        text = re.sub(rf"\b({wrong})\b", right, text)
    text = re.sub(r" (0\d+|[1-3])$", "", text.strip())  # the number of a take
    return " ".join(text.replace("/", " or ").replace(" - ", ", ").split()).strip(" ,.")
