"""A light stemmer for Ukrainian, which Snowball lacks. It takes one inflection off a word."""

import re

_ENDINGS = """
    а я о е є и і ї у ю ь й
    ом ем єм ам ям ах ях ою ею єю ів їв ей ові еві єві ами ями ьми ю ія ію ії ією іями іях іям
    ий ій ої ьої ого ього ому ьому им ім их іх ими іми ьою
    ти ать ять уть ють ить їть ете ите емо имо еш иш ла ло ли
    ати яти ити іти увати ювати ає аю ають аєш аємо аєте ує ую ують уєш уємо уєте ює юють
    ав ала ало али ив ила ило или ував увала увало ували
"""
# The shortest stem of at least three letters wins, and so the longest ending.
_WORD = re.compile(rf"([а-яіїєґ]{{3,}}?)(?:{'|'.join(_ENDINGS.split())})(?:ся|сь)?")
# A closed last syllable changes its vowel: договір and договору, будинок and будинку.
_CLOSED_I = re.compile(r"(?<=[а-яіїєґ]{3})і(?=[^аеєиіїоуюя]{1,2}$)")
_FLEETING = re.compile(r"(?<=[а-яіїєґ]{3})(?:о(?=к$)|е(?=ц$))")


def stem(word: str) -> str:
    bare = found[1] if (found := _WORD.fullmatch(word)) else word
    return _FLEETING.sub("", _CLOSED_I.sub("о", bare))
