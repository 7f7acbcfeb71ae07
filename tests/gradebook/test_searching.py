import polars as pl

from peerage.gradebook.anonymity.searching import candidates, rewritten, roughly


def test_a_rough_edge_keeps_every_true_one_in_any_script_and_none_within_an_ascii_word():
    texts = pl.Series(["we met", "(we)", "это я", "ça, c'est moi", "voilà moi", "answer", "weed"])
    found = texts.str.contains(roughly(r"\b(?:we|я|ça|voilà)\b"))
    assert found.to_list() == [True] * 5 + [False] * 2


def test_each_expression_comes_with_every_text_that_has_it():
    texts, words = (
        pl.Series(["one", None, "seven and two", "nothing"]),
        ["one", "two", "three", "four", "five", "six", "seven"],
    )
    likely = {word: at.to_list() for together, at in candidates(texts, words, 3) for word in together}
    assert 0 in likely["one"] and 2 in likely["two"] and 2 in likely["seven"]
    assert not any({1, 3} & set(at) for at in likely.values())


def test_replacements_are_made_in_turn_and_only_at_true_edges():
    texts = pl.Series(["a cat", "écat", "dog", ""])
    assert rewritten(texts, {r"\bcat": "dog", "a dog": "it"}).to_list() == ["it", "écat", "dog", ""]
