"""The words of a question that say what it is about."""

_LETTERS = 6  # Enough to tell words apart, and few enough to lose most endings.
_GENERIC = """
    a about above after all also among an and any are as at be been before being below between both
    but by can cannot could did do does during each either for from had has have he her here him
    his how if in into is it its may might more most must neither no none nor not of on one only or
    other others s shall she should so such than that the their them then there these they this
    those to was were what when where which who whom whose why will with would you your
    b c d e i ii iii iv v yes maybe true false wrong correct incorrect accurate untrue
    answer answers best choice choices choose define describe described describes except excluding
    explain find following given identify least likely listed mark name next option options pick
    probable question regarding respect select shown statement statements
    appropriate case cause diagnosis drug feature features finding findings image initial
    investigation management patient patients seen step test treatment
"""
GENERIC_WORDS = frozenset(_GENERIC.split())


def telling_words(text: str) -> set[str]:
    """Of lower-case words between spaces, the beginnings of those that not every exam has."""
    return {word.removesuffix("s")[:_LETTERS] for word in set(text.split()) - GENERIC_WORDS}
