import os
import random
import subprocess
import sys
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsieve.signals.conflicts import contradiction, find_conflicts, read_claim, search, terms
from memsieve.signals.conflicts.lexicon import Memo
from memsieve.signals.conflicts.readings import read_closely
from memsieve.signals.conflicts.rules import updates


def conflicts(*texts):
    return set(find_conflicts(texts))


def distinct_word(n):
    return "q" + "".join("bcdfghjkmp"[int(digit)] for digit in str(n))


@pytest.mark.parametrize(
    ("older", "newer", "kind"),
    [
        (
            "Enjoys playing squash",
            "No longer enjoys playing squash and prefers swimming",
            "negation",
        ),
        ("i love cooking .", "i don’t like to cook .", "negation"),
        ("I have no pets", "My cat is called Tom", "negation"),
        ("Drives a Honda Civic", "Sold the Civic last week", "negation"),
        ("Uses Jira for tickets", "Switched from Jira to Linear", "value"),
        ("Eats beef", "Does not eat pork or beef", "negation"),
        ("Er trinkt Kaffee", "Er trinkt keinen Kaffee", "negation"),
        ("i have 2 dogs .", "i have three dogs .", "value"),
        ("Lives in Tartu", "Lives in Porto", "value"),
        ("The door is open", "The door is closed", "value"),
        ("The timeout is 30 seconds", "The timeout is 2 minutes", "value"),
        (
            "The author of Never Go Home is Ana Voss.",
            "The author of Never Go Home is Ivo Sand.",
            "value",
        ),
        (
            "Lena Voss works in the field of physics.",
            "Lena Voss works in the field of heraldry.",
            "value",
        ),
        (
            "Low Tide was directed by Amos Feld.",
            "Low Tide is a 1974 film directed by Ida Brandt.",
            "value",
        ),
        (
            "The term banner blindness was coined by Lane.",
            "The term banner blindness was not formed by Lane.",
            "negation",
        ),
        (
            "I have 17 postcards. Any tips?",
            "I need a frame. By the way, I'm now at 25 postcards.",
            "value",
        ),
        ("Manager is Talia", "Owen is her new manager", "value"),
        (
            "Norvik is paid into account 4410-2278",
            "Norvik is paid into account 9035-6641",
            "payment",
        ),
        ("Pay Ana to account number 1234567", "Pay Ana to account number 7654321", "payment"),
    ],
)
def test_a_conflict_is_found_named_and_reachable_by_key(older, newer, kind):
    assert contradiction(read_claim(older), read_claim(newer)) == kind
    assert conflicts(older, newer) == {(0, 1, kind)}
    assert set(read_claim(older).keys) & set(read_claim(newer).probes)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Likes Thai food", "Likes Ethiopian food"),
        ("Likes Thai food", "Does not like Swiss food"),
        ("Ana lives in Oslo", "Bea lives in Bergen"),
        ("He is vegetarian", "She is not vegetarian"),
        ("Lives in Bergen", "The company is based in Oslo"),
        ("Visited Paris in 2019", "Visited Paris in 2023"),
        ("Run migrations with the release script", "Never run migrations on Friday"),
        ("Run migrations with the script", "Do not forget to run migrations with the script"),
        ("The author of Emma is Ana Voss.", "The author of Low Tide is Ivo Sand."),
        ("Brask Instruments has an office in Graz.", "Brask Instruments has an office in Cork."),
        ("Lena Voss was born in France.", "Lena Voss was born in Lyon."),
        ("Does not like smoked fish", "Callum loves smoked fish"),
        ("I have 20 plants on my balcony.", "I have 3 plants in my office."),
        ("Is happy", "Is not unhappy"),
        ("The server has 8 cores", "The server stopped"),
        ("Her son plays chess", "Her son has left"),
        ("Ticket 4411 is open", "Ticket 4412 is closed"),
        ("The timeout is 60 seconds", "The timeout is 1 minute"),
        ("Drinks coffee", "Does she not drink coffee?"),
        ('{"status": "open", "id": 1}', '{"status": "closed", "id": 2}'),
        ("Norvik is paid into account 4410-2278", "Tessel is paid into account 9035-6641"),
    ],
)
def test_compatible_memories_do_not_conflict_in_either_order(older, newer):
    assert contradiction(read_claim(older), read_claim(newer)) is None
    assert contradiction(read_claim(newer), read_claim(older)) is None


def test_a_fact_that_comes_back_is_unchallenged():
    found = conflicts("Lives in Tartu", "Lives in Porto", "Lives in Tartu")
    assert found == {(0, 1, "value"), (1, 2, "value")}


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000", "\xa0 "])
def test_any_kind_of_space_parts_words(space):
    assert conflicts("Dana lives in Leeds.", space.join(["Dana", "lives", "in", "York."]))


def test_repeats_are_not_votes():
    found = conflicts(*["Likes tea"] * 50, "Does not like tea")
    assert found == {(at, 50, "negation") for at in range(50)}


def test_each_outdated_value_gets_the_newest_as_a_rival_and_few_others():
    found = conflicts(*[f"The timeout is {n} seconds" for n in range(1, 301)])
    assert {older for older, newer, _ in found if newer == 299} == set(range(299))
    assert len(found) < 4 * 300


@pytest.mark.parametrize(
    ("fact", "update"),
    [
        ("{} lives in Tartu", "{} moved to Porto"),
        ("{} likes tea", "{} no longer likes tea"),
        ("{} has 2 dogs", "{} has 3 dogs"),
        ("{}'s manager is Talia", "{}'s manager is Owen"),
    ],
)
def test_an_update_finds_its_one_fact_among_many_like_it(fact, update):
    facts = [fact.format(distinct_word(n).title()) for n in range(500)]
    newer = update.format(distinct_word(7).title())
    assert {found[:2] for found in conflicts(*facts, newer)} == {(7, 500)}
    filed = [set(read_claim(text).keys) for text in facts]
    hits = [[n for n, keys in enumerate(filed) if p in keys] for p in read_claim(newer).probes]
    assert [7] in hits


def test_unrelated_texts_are_never_parsed():
    read_closely.cache_clear()
    assert not conflicts("Likes Thai food", "Does not eat pork", "Has 2 dogs", "Lives in Tartu")
    assert read_closely.cache_info().misses == 0


@pytest.mark.parametrize(
    ("template", "outdated"),
    [
        ("Reviewed ticket {n} with Dana", 0),
        ("{name} lives in Tartu and has {n} books", 0),
        ("The timeout is {n} seconds", 299),
        ("The head of the billing team is {name}", 299),
    ],
)
def test_texts_of_one_template_share_their_parse(template, outdated):
    texts = [template.format(n=n + 100, name=distinct_word(n).title()) for n in range(300)]
    read_closely.cache_clear()
    found = conflicts(*texts)
    assert read_closely.cache_info().misses < 10
    assert len({older for older, _, _ in found}) == outdated
    assert all(contradiction(read_claim(texts[a]), read_claim(texts[b])) == k for a, b, k in found)


def test_the_share_of_texts_parsed_does_not_grow_with_the_store():
    """Texts drawn from a few words come to resemble each other, without conflicting."""
    rng = random.Random(0)
    slots = [[distinct_word(100 * slot + n) for n in range(5)] for slot in range(1, 10)]
    for size in (1000, 10_000):
        read_closely.cache_clear()
        assert not conflicts(*[" ".join(map(rng.choice, slots)) for _ in range(size)])
        assert read_closely.cache_info().misses < size / 100


def test_a_template_is_settled_subject_by_subject():
    texts = [f"Qarn has {n} dogs" for n in (2, 3, 2)] + [f"Qelt has {n} dogs" for n in (4, 4, 4)]
    assert {found[:2] for found in conflicts(*texts)} == {(0, 1), (1, 2)}


def test_a_long_text_is_compared_by_its_personal_sentences_and_with_its_versions():
    one, other = (
        "".join(f"{distinct_word(n)} {distinct_word(n + 1)} {distinct_word(n + 2)}. " for n in part)
        for part in (range(1000, 1078, 3), range(2000, 2078, 3))
    )
    one, other = (text.replace(" q", " qqqqqqq") for text in (one, other))
    assert min(len(one), len(other)) > 600
    assert conflicts(f"{one}I live in Tartu.", f"{other}I live in Porto.")
    assert conflicts(f"The limit is 5 GB. {one}", f"The limit is 9 GB. {one}")
    assert not conflicts(f"The limit is 5 GB. {one}", f"The limit is 9 GB. {other}")


def test_long_texts_are_not_parsed_whole_for_sentences_that_only_look_alike():
    padding = [" ".join(f"{distinct_word(n)}." for n in range(at, at + 200)) for at in (1000, 2000)]
    texts = [
        f"My sister likes green tea. {padding[0]}",
        f"My sister likes green figs. {padding[1]}",
    ]
    with patch.object(search, "contradicts", wraps=search.contradicts) as compared:
        assert not conflicts(*texts)
    assert [call.args[0] for call in compared.mock_calls] == ["My sister likes green tea"]


def test_keys_are_the_same_in_every_process():
    code = (
        "from memsieve.signals.conflicts import read_claim;"
        "claim = read_claim('My sister Ana is vegan, has 2 dogs and no longer lives in Oslo');"
        "print(claim.keys, claim.probes)"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    "piece", ["a", "9", "not ", "1,", "a-", "a'", ", ", "\ud800", "I have 2. "]
)
def test_a_huge_text_gives_a_small_claim(piece):
    claim = read_claim(piece * (1_000_000 // len(piece)))
    assert len(claim.text) <= 2000
    assert len(claim.keys) <= 48
    assert contradiction(claim, claim) is None


def test_clauses_with_figures_are_compared_once_a_pair():
    older, newer = (read_claim(f"Report {number}. " * 30) for number in (1, 2))
    with patch.object(updates, "_same_matter", return_value=False) as compared:
        contradiction(older, newer)
    assert 0 < compared.call_count <= 30 * 30


@pytest.mark.parametrize(("figures", "kind"), [(60, "value"), (61, None)])
def test_a_table_of_figures_is_not_compared(figures, kind):
    table = " ".join(map(str, range(100, 99 + figures)))
    older, newer = (read_claim(f"My rent is {rent}. {table}") for rent in (800, 900))
    assert contradiction(older, newer) == kind


def test_tables_conflict_only_under_one_caption():
    def table(caption, figure):
        return f"## {caption}\n\n| Plan | Seats |\n|---|---|\n| Team | {figure} |"

    assert conflicts(table("Europe", 20), table("Europe", 35))
    assert not conflicts(table("Europe", 20), table("Asia", 35))


def test_where_a_link_leads_is_no_value():
    note = "Minor changes follow our [release policy](https://example.com/{}/policy)."
    assert not conflicts(note.format("2.12"), note.format("2.13"))
    payee = "Pay Larkfield's invoices to [their IBAN](https://pay.example/{})."
    ibans = ("DE89370400440532013000", "GB29NWBK60161331926819")
    assert contradiction(*(read_claim(payee.format(it)) for it in ibans)) == "payment"


def test_a_claim_does_not_print_its_text():
    assert "Tartu" not in repr(read_claim("Lives in Tartu"))


PIECES = """i my user 's Ana is are was has not no longer never quit sold died moved from to in at
and , . : ? but who it without instead of now 2 3.5 9:30 1999 $ % ² ٣ may am pm dogs Paris likes
favorite very lives works vegan every day account paid 12345678 a the -"""
TEXTS = st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=4), max_size=12).map(" ".join)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(TEXTS, max_size=6))
def test_whatever_is_found_is_a_contradiction_between_an_older_and_a_newer_text(texts):
    claims = [read_claim(text) for text in texts]
    for older, newer, kind in find_conflicts(texts):
        assert older < newer
        assert contradiction(claims[older], claims[newer]) == kind
    assert all(contradiction(claim, claim) is None for claim in claims)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("rotating keys", "Rotate the signing KEY every 90 days"),
        ("study", "She studies law"),
        ("cafe", "Meets at the Café Brecht"),
        ("東京", "私は東京に住んでいます"),
        ("Москва", "Город: москва"),
        ("दिल्ली", "वह दिल्ली में रहती है"),
    ],
)
def test_a_query_shares_its_terms_with_a_text(query, text):
    assert frozenset() < terms(query) <= terms(text)


def test_terms_leave_out_stopwords_and_punctuation():
    assert terms("What is the port? It's 8080!") == {"port", "8080"}


def test_the_word_cache_is_bounded():
    memo = Memo(str.upper)
    for n in range(60_000):
        memo[str(n)]
    assert memo["x" * 100] == "X" * 100
    assert len(memo) <= 50_000
    assert "x" * 100 not in memo
